#include "common/format/parquet/thrift.h"

enum { DEPTH_MAX = 16, SHORT_MAX = 15 };

bool mr_take_varint(struct mr_slice *from, uint64_t *number)
{
    *number = 0;
    for (size_t at = 0; at < from->size && 7 * at < 64; at++) {
        *number |= (uint64_t)(from->data[at] & 0x7f) << (7 * at);
        if ((from->data[at] & 0x80) == 0) {
            *from = mr_slice_from(*from, at + 1);
            return true;
        }
    }
    return false;
}

bool mr_take_zigzag(struct mr_slice *from, int64_t *number)
{
    uint64_t folded;
    bool is_whole = mr_take_varint(from, &folded);
    *number = (int64_t)(folded >> 1 ^ -(folded & 1));
    return is_whole;
}

static bool take_bytes(struct mr_slice *from, uint64_t size, struct mr_slice *bytes)
{
    if (size > from->size)
        return false;
    *bytes = (struct mr_slice){from->data, size};
    *from = mr_slice_from(*from, size);
    return true;
}

static bool take_byte(struct mr_slice *from, unsigned *byte)
{
    struct mr_slice taken;
    if (!take_bytes(from, 1, &taken))
        return false;
    *byte = (unsigned char)taken.data[0];
    return true;
}

static bool take_value(struct mr_slice *from, unsigned type, int depth,
                       struct mr_thrift_value *value);

/* Each item takes a byte at least, so a count that lies runs out of them. */
static bool skip_item(struct mr_slice *from, unsigned type, int depth)
{
    struct mr_thrift_value item;
    return take_value(from, type == MR_THRIFT_TRUE || type == MR_THRIFT_FALSE ? MR_THRIFT_I8 : type,
                      depth, &item);
}

static bool take_list(struct mr_slice *from, int depth, struct mr_thrift_value *value)
{
    unsigned head;
    if (!take_byte(from, &head))
        return false;
    uint64_t count = head >> 4;
    if (count == SHORT_MAX && !mr_take_varint(from, &count))
        return false;
    const char *start = from->data;
    for (; count > 0; count--)
        if (!skip_item(from, head & 0xf, depth))
            return false;
    if ((head & 0xf) == MR_THRIFT_STRUCT)
        value->structs = mr_slice_between(start, from->data);
    return true;
}

static bool skip_map(struct mr_slice *from, int depth)
{
    uint64_t count;
    unsigned types = 0;
    if (!mr_take_varint(from, &count) || (count > 0 && !take_byte(from, &types)))
        return false;
    for (; count > 0; count--)
        if (!skip_item(from, types >> 4, depth) || !skip_item(from, types & 0xf, depth))
            return false;
    return true;
}

/* `taken` may be NULL. */
static bool take_fields(struct mr_slice *from, int depth, struct mr_thrift_struct *taken)
{
    uint64_t id = 0;
    for (unsigned head; take_byte(from, &head);) {
        struct mr_thrift_value unwanted;
        int64_t stated = 0;
        if (head == MR_THRIFT_STOP)
            return true;
        if (head >> 4 == 0 && !mr_take_zigzag(from, &stated))
            return false;
        id = head >> 4 == 0 ? (uint64_t)stated : id + (head >> 4);
        if (!take_value(from, head & 0xf, depth,
                        taken != NULL && id < MR_THRIFT_FIELDS ? &taken->at[id] : &unwanted))
            return false;
    }
    return false;
}

static bool take_value(struct mr_slice *from, unsigned type, int depth,
                       struct mr_thrift_value *value)
{
    const char *start = from->data;
    struct mr_slice passed;
    uint64_t size;
    value->is_present = true;
    switch (depth < DEPTH_MAX ? type : MR_THRIFT_STOP) {
    case MR_THRIFT_TRUE:
    case MR_THRIFT_FALSE:
        value->integer = type == MR_THRIFT_TRUE;
        return true;
    case MR_THRIFT_I8:
    case MR_THRIFT_DOUBLE:
        return take_bytes(from, type == MR_THRIFT_I8 ? 1 : sizeof(double), &passed);
    case MR_THRIFT_I16:
    case MR_THRIFT_I32:
    case MR_THRIFT_I64:
        return mr_take_zigzag(from, &value->integer);
    case MR_THRIFT_BYTES:
        return mr_take_varint(from, &size) && take_bytes(from, size, &value->bytes);
    case MR_THRIFT_LIST:
    case MR_THRIFT_SET:
        return take_list(from, depth + 1, value);
    case MR_THRIFT_MAP:
        return skip_map(from, depth + 1);
    case MR_THRIFT_STRUCT:
        if (!take_fields(from, depth + 1, NULL))
            return false;
        value->fields = mr_slice_between(start, from->data);
        return true;
    default:
        return false;
    }
}

bool mr_thrift_take(struct mr_slice *from, struct mr_thrift_struct *taken)
{
    *taken = (struct mr_thrift_struct){0};
    return take_fields(from, 0, taken);
}

struct mr_thrift_struct mr_thrift_open(const struct mr_thrift_value *value)
{
    struct mr_thrift_struct opened;
    struct mr_slice fields = value->fields;
    (void)mr_thrift_take(&fields, &opened); /* it was whole when it was passed over */
    return opened;
}

bool mr_thrift_take_item(struct mr_slice *structs, struct mr_thrift_value *item)
{
    *item = (struct mr_thrift_value){0};
    return take_value(structs, MR_THRIFT_STRUCT, 0, item);
}

void mr_put_varint(struct mr_buffer *into, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        mr_buffer_append_byte(into, (char)(number | 0x80));
    mr_buffer_append_byte(into, (char)number);
}

/* No id of Parquet's that we write is more than 15 past the one before. */
static void put_head(struct mr_thrift_writer *writer, int id, enum mr_thrift_type type)
{
    if (id == 0)
        return;
    mr_buffer_append_byte(writer->into, (char)((id - writer->last_id) << 4 | (int)type));
    writer->last_id = id;
}

static void put_zigzag(struct mr_buffer *into, int64_t number)
{
    mr_put_varint(into, (uint64_t)number << 1 ^ -(uint64_t)(number < 0));
}

void mr_thrift_put_i32(struct mr_thrift_writer *writer, int id, int64_t number)
{
    put_head(writer, id, MR_THRIFT_I32);
    put_zigzag(writer->into, number);
}

void mr_thrift_put_i64(struct mr_thrift_writer *writer, int id, int64_t number)
{
    put_head(writer, id, MR_THRIFT_I64);
    put_zigzag(writer->into, number);
}

void mr_thrift_put_boolean(struct mr_thrift_writer *writer, int id, bool truth)
{
    put_head(writer, id, truth ? MR_THRIFT_TRUE : MR_THRIFT_FALSE);
}

void mr_thrift_put_bytes(struct mr_thrift_writer *writer, int id, struct mr_slice bytes)
{
    put_head(writer, id, MR_THRIFT_BYTES);
    mr_put_varint(writer->into, bytes.size);
    mr_buffer_append(writer->into, bytes);
}

void mr_thrift_put_list(struct mr_thrift_writer *writer, int id, enum mr_thrift_type items,
                        size_t count)
{
    put_head(writer, id, MR_THRIFT_LIST);
    mr_buffer_append_byte(writer->into, (char)(MR_MIN(count, SHORT_MAX) << 4 | items));
    if (count >= SHORT_MAX)
        mr_put_varint(writer->into, count);
}

struct mr_thrift_writer mr_thrift_begin(struct mr_thrift_writer *writer, int id)
{
    put_head(writer, id, MR_THRIFT_STRUCT);
    return (struct mr_thrift_writer){writer->into};
}

void mr_thrift_end(struct mr_thrift_writer *writer)
{
    mr_buffer_append_byte(writer->into, MR_THRIFT_STOP);
}

void mr_thrift_put_empty(struct mr_thrift_writer *writer, int id)
{
    put_head(writer, id, MR_THRIFT_STRUCT);
    mr_thrift_end(writer);
}

void mr_thrift_put_shifted(struct mr_thrift_writer *writer, int id, struct mr_slice fields,
                           uint32_t ids, int64_t shift)
{
    struct mr_thrift_writer copy = mr_thrift_begin(writer, id);
    for (unsigned head; take_byte(&fields, &head) && head >> 4 != 0;) {
        const char *start = fields.data;
        struct mr_thrift_value value = {0};
        if (!take_value(&fields, head & 0xf, 0, &value))
            break;
        put_head(&copy, copy.last_id + (int)(head >> 4), head & 0xf);
        if (copy.last_id < MR_THRIFT_FIELDS && (ids >> copy.last_id & 1) != 0)
            put_zigzag(copy.into, (int64_t)((uint64_t)value.integer + (uint64_t)shift));
        else
            mr_buffer_append(copy.into, mr_slice_between(start, fields.data));
    }
    mr_thrift_end(&copy);
}
