#include "common/storage/layout.h"

enum kind { FLAG, NUMBER, DATE_ORDER, TEXT, TEXTS, NUMBERS };

#define FIELD(name, kind)                                                                          \
    {                                                                                              \
        offsetof(struct mr_layout, name), kind                                                     \
    }

static const struct field {
    size_t offset;
    enum kind kind;
} fields[] = {
    FIELD(encoding, TEXT),         FIELD(skip_lines, NUMBER),
    FIELD(is_exact, FLAG),         FIELD(width, NUMBER),
    FIELD(names, TEXTS),           FIELD(separator, TEXT),
    FIELD(pattern, TEXT),          FIELD(quotes, FLAG),
    FIELD(header, TEXT),           FIELD(marks, TEXT),
    FIELD(date_order, DATE_ORDER), FIELD(keeps_totals, FLAG),
    FIELD(drops_totals, FLAG),     FIELD(escape, TEXT),
    FIELD(backticks, TEXT),        FIELD(time_zone, TEXT),
    FIELD(nulls, TEXTS),           FIELD(currencies, NUMBERS),
    FIELD(skip_footer, NUMBER),    FIELD(keeps_padding, FLAG),
    FIELD(pads_rows, FLAG),        FIELD(mixes_currencies, FLAG),
    FIELD(doubts_quotes, FLAG),    FIELD(is_mark_known, FLAG),
    FIELD(has_subtotals, FLAG),
};

/* Seven bits to a byte, the lowest first. */
static void put_number(struct mr_buffer *into, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        mr_buffer_append_byte(into, (char)(number | 0x80));
    mr_buffer_append_byte(into, (char)number);
}

/* Its size plus one, since 0 stands for NULL. */
static void put_text(struct mr_buffer *into, const char *text)
{
    put_number(into, text != NULL ? strlen(text) + 1 : 0);
    mr_buffer_append_text(into, text != NULL ? text : "");
}

static void put_field(struct mr_buffer *into, enum kind kind, const void *value)
{
    switch (kind) {
    case FLAG:
        put_number(into, *(const bool *)value);
        break;
    case NUMBER:
        put_number(into, *(const uint64_t *)value);
        break;
    case DATE_ORDER:
        put_number(into, *(const enum mr_date_order *)value);
        break;
    case TEXT:
        put_text(into, *(const char *const *)value);
        break;
    case TEXTS:
        put_number(into, ((const mr_texts *)value)->count);
        MR_EACH(text, *(const mr_texts *)value)
            put_text(into, *text);
        break;
    case NUMBERS:
        put_number(into, ((const mr_numbers *)value)->count);
        MR_EACH(number, *(const mr_numbers *)value)
            put_number(into, *number);
        break;
    }
}

void mr_layout_pack(const struct mr_layout *layout, struct mr_buffer *into)
{
    for (size_t i = 0; i < MR_COUNT(fields); i++)
        put_field(into, fields[i].kind, (const char *)layout + fields[i].offset);
}

struct unpacker {
    struct mr_arena *arena;
    struct mr_slice rest;
    bool has_failed;
};

static uint64_t take_number(struct unpacker *from)
{
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && from->rest.size > 0; shift += 7) {
        unsigned char byte = (unsigned char)from->rest.data[0];
        from->rest = mr_slice_from(from->rest, 1);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    from->has_failed = true;
    return 0;
}

static const char *take_text(struct unpacker *from)
{
    uint64_t size = take_number(from);
    if (size-- == 0)
        return NULL;
    from->has_failed |= size > from->rest.size;
    struct mr_slice text = {from->rest.data, MR_MIN(size, from->rest.size)};
    from->rest = mr_slice_from(from->rest, text.size);
    return mr_arena_copy(from->arena, text);
}

static void take_field(struct unpacker *from, enum kind kind, void *value)
{
    switch (kind) {
    case FLAG:
        *(bool *)value = take_number(from) != 0;
        break;
    case NUMBER:
        *(uint64_t *)value = take_number(from);
        break;
    case DATE_ORDER:
        *(enum mr_date_order *)value = (enum mr_date_order)take_number(from);
        break;
    case TEXT:
        *(const char **)value = take_text(from);
        break;
    case TEXTS:
        for (uint64_t left = take_number(from); left > 0 && !from->has_failed; left--)
            *MR_PUSH(from->arena, *(mr_texts *)value) = take_text(from);
        break;
    case NUMBERS:
        for (uint64_t left = take_number(from); left > 0 && !from->has_failed; left--)
            *MR_PUSH(from->arena, *(mr_numbers *)value) = take_number(from);
        break;
    }
}

bool mr_layout_unpack(struct mr_arena *arena, struct mr_slice *packed, struct mr_layout *layout)
{
    struct unpacker from = {arena, *packed};
    *layout = (struct mr_layout){0};
    for (size_t i = 0; i < MR_COUNT(fields); i++)
        take_field(&from, fields[i].kind, (char *)layout + fields[i].offset);
    *packed = from.rest;
    return !from.has_failed;
}

bool mr_layout_equal(const struct mr_layout *a, const struct mr_layout *b)
{
    struct mr_buffer first = {0}, second = {0};
    mr_layout_pack(a, &first);
    mr_layout_pack(b, &second);
    bool is_equal = mr_slice_equal(mr_buffer_slice(&first), mr_buffer_slice(&second));
    mr_buffer_free(&first);
    mr_buffer_free(&second);
    return is_equal;
}

struct mr_layout mr_layout_copy(struct mr_arena *arena, const struct mr_layout *layout)
{
    struct mr_buffer bytes = {0};
    struct mr_layout copy;
    mr_layout_pack(layout, &bytes);
    struct mr_slice packed = mr_buffer_slice(&bytes);
    (void)mr_layout_unpack(arena, &packed, &copy);
    mr_buffer_free(&bytes);
    return copy;
}
