/* Input: lines of options, a separator, and two keys. The compiled keys must sort as a plain
 * comparison of the ranges does, and keys that tie as text must hash alike. */
#include "jobs/stream/key_fields.h"
#include "tests/fuzz/fuzz.h"

static int sign_of(int number)
{
    return (number > 0) - (number < 0);
}

struct field {
    size_t start, end;
};

typedef MR_LIST(struct field) fields;

static fields cut(struct mr_arena *arena, struct mr_slice key, struct mr_slice separator)
{
    fields all = {0};
    size_t start = 0;
    for (size_t at = 0; at + separator.size <= key.size; at++) {
        if (at >= start && memcmp(key.data + at, separator.data, separator.size) == 0) {
            *MR_PUSH(arena, all) = (struct field){start, at};
            start = at + separator.size;
        }
    }
    *MR_PUSH(arena, all) = (struct field){start, key.size};
    return all;
}

/* With no data if it is missing. */
static struct mr_slice text_of(const struct mr_key_range *range, struct mr_slice key, fields all)
{
    if (range->first.field > all.count)
        return (struct mr_slice){0};
    size_t start = all.items[range->first.field - 1].start + range->first.character - 1;
    size_t end = key.size;
    if (range->last.field > 0 && range->last.field <= all.count) {
        struct field last = all.items[range->last.field - 1];
        end =
            range->last.character > 0 ? MR_MIN(last.start + range->last.character, end) : last.end;
    }
    return start > key.size ? (struct mr_slice){0}
                            : (struct mr_slice){key.data + start, end > start ? end - start : 0};
}

/* A number as digits of a fixed width on both sides of the point, and a mark if text follows. */
static char *widen(struct mr_arena *arena, struct mr_slice text, size_t width, bool *is_negative)
{
    char *wide = mr_arena_allocate(arena, 2 * width + 2, 1);
    memset(wide, '0', 2 * width + 1);
    const char *at = mr_arena_copy(arena, text), *end = at + text.size;
    bool has_minus = *at == '-';
    size_t digits = strspn(at += has_minus, "0123456789");
    memcpy(wide + width - digits, at, digits);
    if (*(at += digits) == '.') {
        digits = strspn(++at, "0123456789");
        memcpy(wide + width, at, digits);
        at += digits;
    }
    *is_negative = has_minus && strspn(wide, "0") <= 2 * width;
    wide[2 * width] = at < end ? '1' : '0';
    return wide;
}

static int compare_range(struct mr_arena *arena, const struct mr_key_range *range,
                         struct mr_slice a, struct mr_slice b)
{
    if (a.data == NULL || b.data == NULL)
        return (a.data != NULL) - (b.data != NULL);
    if (!range->is_numeric || a.size == 0 || b.size == 0)
        return sign_of(mr_slice_compare(a, b));
    bool is_a_negative, is_b_negative;
    int order = sign_of(strcmp(widen(arena, a, a.size + b.size, &is_a_negative),
                               widen(arena, b, a.size + b.size, &is_b_negative)));
    return is_a_negative != is_b_negative ? is_b_negative - is_a_negative
           : is_a_negative                ? -order
                                          : order;
}

static int compare(struct mr_arena *arena, const struct mr_key_fields *options, struct mr_slice a,
                   struct mr_slice b)
{
    fields of_a = cut(arena, a, options->separator), of_b = cut(arena, b, options->separator);
    MR_EACH(range, options->ranges) {
        int order = compare_range(arena, range, text_of(range, a, of_a), text_of(range, b, of_b));
        if (order != 0)
            return range->is_reversed ? -order : order;
    }
    return options->ranges.count > 0 ? 0 : sign_of(mr_slice_compare(a, b));
}

/* What follows a compiled key must not disturb its order, so the smaller gets the larger tail. */
static struct mr_slice compile(struct mr_arena *arena, const struct mr_key_fields *options,
                               struct mr_slice key, bool is_smaller)
{
    struct mr_buffer *compiled = mr_buffer_new(arena);
    struct mr_error error;
    REQUIRE(mr_key_fields_compile(options, key, compiled, &error) == 0);
    mr_buffer_append_byte(compiled, (char)(is_smaller ? 0xff : 0));
    return mr_buffer_slice(compiled);
}

void fuzz(struct mr_arena *arena, struct mr_slice input)
{
    const char *text = mr_arena_copy(arena, take_line(&input));
    struct mr_slice separator = take_line(&input), a = take_line(&input), b = take_line(&input);
    struct mr_key_fields options;
    struct mr_error error = {0};
    if (is_refused(mr_key_fields_parse(arena, text,
                                       separator.size > 0 ? separator : mr_slice_of("\t"), &options,
                                       &error),
                   &error))
        return;
    int order = compare(arena, &options, a, b);
    REQUIRE(order == sign_of(mr_slice_compare(compile(arena, &options, a, order < 0),
                                              compile(arena, &options, b, order > 0))));
    bool may_differ = order != 0;
    MR_EACH(range, options.ranges)
        may_differ |= range->is_numeric;
    REQUIRE(mr_key_fields_hash(&options, a) == mr_key_fields_hash(&options, b) || may_differ);
}
