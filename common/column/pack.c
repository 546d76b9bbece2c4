#include "common/column/pack.h"

enum { MORE = 0x80, TYPE_DEPTH_MAX = 1000 };

void mr_pack_number(struct mr_buffer *into, uint64_t number)
{
    for (; number >= MORE; number >>= 7)
        mr_buffer_append_byte(into, (char)(number | MORE));
    mr_buffer_append_byte(into, (char)number);
}

static uint64_t damage(struct mr_unpacker *from)
{
    from->is_damaged = true;
    return 0;
}

uint64_t mr_unpack_number(struct mr_unpacker *from)
{
    uint64_t number = 0;
    for (int shift = 0; !from->is_damaged && from->rest.size > 0 && shift < 64; shift += 7) {
        uint64_t byte = (unsigned char)from->rest.data[0];
        from->rest = mr_slice_from(from->rest, 1);
        number |= byte % MORE << shift;
        if (byte < MORE)
            return number;
    }
    return damage(from);
}

uint64_t mr_unpack_at_most(struct mr_unpacker *from, uint64_t limit)
{
    uint64_t number = mr_unpack_number(from);
    return number <= limit ? number : damage(from);
}

size_t mr_unpack_count(struct mr_unpacker *from)
{
    uint64_t count = mr_unpack_number(from);
    return count <= from->rest.size ? count : damage(from);
}

void mr_pack_bytes(struct mr_buffer *into, struct mr_slice bytes)
{
    mr_pack_number(into, bytes.size);
    if (bytes.size > 0)
        mr_buffer_append(into, bytes);
}

struct mr_slice mr_unpack_bytes(struct mr_unpacker *from)
{
    size_t size = mr_unpack_count(from);
    const char *copy = mr_arena_copy(from->arena, (struct mr_slice){from->rest.data, size});
    from->rest = mr_slice_from(from->rest, size);
    return (struct mr_slice){copy, size};
}

void mr_pack_text(struct mr_buffer *into, const char *text)
{
    mr_pack_number(into, text == NULL);
    if (text != NULL)
        mr_pack_bytes(into, mr_slice_of(text));
}

const char *mr_unpack_text(struct mr_unpacker *from)
{
    return mr_unpack_at_most(from, 1) ? NULL : mr_unpack_bytes(from).data;
}

void mr_pack_type(struct mr_buffer *into, struct mr_type type)
{
    mr_pack_number(into, type.kind);
    if (type.kind == MR_TYPE_NUMBER)
        mr_pack_number(into, type.is_quotient);
    if (type.kind == MR_TYPE_TIMESTAMP)
        mr_pack_number(into, type.has_zone);
    if (!mr_type_is_nested(type))
        return;
    mr_pack_number(into, type.member_count);
    for (size_t i = 0; i < type.member_count; i++) {
        mr_pack_text(into, type.members[i].name);
        mr_pack_type(into, type.members[i].type);
    }
}

static struct mr_type unpack_type(struct mr_unpacker *from, int depth)
{
    from->is_damaged |= depth > TYPE_DEPTH_MAX;
    struct mr_type type = {(enum mr_type_kind)mr_unpack_at_most(from, MR_TYPE_MAP)};
    type.is_quotient = type.kind == MR_TYPE_NUMBER && mr_unpack_at_most(from, 1);
    type.has_zone = type.kind == MR_TYPE_TIMESTAMP && mr_unpack_at_most(from, 1);
    if (!mr_type_is_nested(type))
        return type;
    type.member_count = mr_unpack_count(from);
    struct mr_column *members = MR_NEW_ARRAY(from->arena, struct mr_column, type.member_count);
    for (size_t i = 0; i < type.member_count; i++) {
        members[i].name = mr_unpack_text(from);
        members[i].type = unpack_type(from, depth + 1);
    }
    type.members = members;
    return type;
}

struct mr_type mr_unpack_type(struct mr_unpacker *from)
{
    return unpack_type(from, 0);
}

void mr_pack_scalar(struct mr_buffer *into, struct mr_scalar value)
{
    mr_pack_number(into, value.form * 2 + value.is_null);
    if (value.is_null)
        return;
    switch (value.form) {
    case MR_FORM_BOOLEANS:
        mr_pack_number(into, value.boolean);
        break;
    case MR_FORM_INTEGERS:
    case MR_FORM_DOUBLES:
        mr_pack_number(into, (uint64_t)value.integer);
        break;
    case MR_FORM_DECIMALS:
        mr_pack_number(into, (uint64_t)value.decimal.units);
        mr_pack_number(into, (uint64_t)(value.decimal.units >> 64));
        mr_pack_number(into, (uint64_t)value.decimal.scale);
        break;
    case MR_FORM_INTERVALS:
        mr_pack_number(into, (uint32_t)value.interval.months);
        mr_pack_number(into, (uint32_t)value.interval.days);
        mr_pack_number(into, (uint64_t)value.interval.microseconds);
        break;
    case MR_FORM_TEXTS:
        mr_pack_bytes(into, value.text);
        break;
    }
}

struct mr_scalar mr_unpack_scalar(struct mr_unpacker *from)
{
    uint64_t head = mr_unpack_at_most(from, MR_FORM_TEXTS * 2 + 1);
    struct mr_scalar value = {(enum mr_vector_form)(head / 2), head % 2};
    if (value.is_null)
        return value;
    switch (value.form) {
    case MR_FORM_BOOLEANS:
        value.boolean = mr_unpack_at_most(from, 1);
        break;
    case MR_FORM_INTEGERS:
    case MR_FORM_DOUBLES:
        value.integer = (int64_t)mr_unpack_number(from);
        break;
    case MR_FORM_DECIMALS: {
        uint64_t low = mr_unpack_number(from);
        value.decimal.units = (mr_int128)((mr_uint128)mr_unpack_number(from) << 64 | low);
        value.decimal.scale = (int)mr_unpack_at_most(from, MR_DECIMAL_PLACES_MAX);
        break;
    }
    case MR_FORM_INTERVALS:
        value.interval.months = (int32_t)mr_unpack_number(from);
        value.interval.days = (int32_t)mr_unpack_number(from);
        value.interval.microseconds = (int64_t)mr_unpack_number(from);
        break;
    case MR_FORM_TEXTS:
        value.text = mr_unpack_bytes(from);
        break;
    }
    return value;
}
