#include "jobs/stream/key_fields.h"

#include "common/value/hadoop_hash.h"
#include "common/value/key.h"

#define SPACES " \t\n\r\f"

static const struct mr_key_range whole_key = {{1, 1}};

static bool take_count(const char **at, uint32_t *count)
{
    const char *start = *at;
    uint64_t number = 0;
    for (; mr_is_digit(**at) && number <= INT32_MAX; ++*at)
        number = number * 10 + (uint64_t)(**at - '0');
    *count = (uint32_t)number;
    return *at > start && number <= INT32_MAX;
}

static bool take_position(const char **at, struct mr_key_position *position,
                          struct mr_key_range *range)
{
    if (!take_count(at, &position->field))
        return false;
    if (**at == '.' && (++*at, !take_count(at, &position->character)))
        return false;
    for (; **at == 'n' || **at == 'r'; ++*at)
        *(**at == 'n' ? &range->is_numeric : &range->is_reversed) = true;
    return true;
}

static bool parse_range(const char *at, struct mr_key_range *range)
{
    *range = whole_key;
    if (!take_position(&at, &range->first, range) ||
        (*at == ',' && (at++, !take_position(&at, &range->last, range))))
        return false;
    return *at == '\0' && range->first.field > 0 && range->first.character > 0;
}

static int add_range(struct mr_arena *arena, const char *text, struct mr_key_fields *fields,
                     struct mr_error *error)
{
    if (fields->ranges.count == MR_KEY_RANGES_MAX)
        return mr_fail(error, MR_ERROR_USAGE, "there are more -k options than the limit of %d",
                       MR_KEY_RANGES_MAX);
    if (text != NULL && parse_range(text, MR_PUSH(arena, fields->ranges)))
        return 0;
    return mr_fail(error, MR_ERROR_USAGE,
                   "-k takes FIELD[.CHARACTER][nr][,FIELD[.CHARACTER][nr]], counted from 1; not %s",
                   MR_SHOW(mr_slice_of(text != NULL ? text : "")));
}

/* Letters that stand alone go to each range that has none, or else to the whole key. */
static void spread_letters(struct mr_arena *arena, struct mr_key_range letters,
                           struct mr_key_fields *fields)
{
    if (fields->ranges.count == 0)
        *MR_PUSH(arena, fields->ranges) = whole_key;
    MR_EACH(range, fields->ranges) {
        if (!range->is_numeric && !range->is_reversed) {
            range->is_numeric = letters.is_numeric;
            range->is_reversed = letters.is_reversed;
        }
    }
}

int mr_key_fields_parse(struct mr_arena *arena, const char *options, struct mr_slice separator,
                        struct mr_key_fields *fields, struct mr_error *error)
{
    struct mr_key_range letters = {0};
    char *rest;
    const char *word = strtok_r(mr_arena_text(arena, options), SPACES, &rest);
    *fields = (struct mr_key_fields){separator};
    if (word == NULL)
        return 0;
    for (; word != NULL; word = strtok_r(NULL, SPACES, &rest)) {
        if (strcmp(word, "-n") == 0 || strcmp(word, "-r") == 0 || strcmp(word, "-nr") == 0) {
            letters.is_numeric |= strchr(word, 'n') != NULL;
            letters.is_reversed |= strchr(word, 'r') != NULL;
        } else if (!mr_starts_with(word, "-k")) {
            *MR_PUSH(arena, fields->ignored) = word;
        } else if (add_range(arena, word[2] != '\0' ? word + 2 : strtok_r(NULL, SPACES, &rest),
                             fields, error) != 0) {
            return -1;
        }
    }
    spread_letters(arena, letters, fields);
    return 0;
}

/* Where the field that starts at `at` ends. */
static size_t field_end(struct mr_slice key, size_t at, struct mr_slice separator)
{
    const char *found = memmem(key.data + at, key.size - at, separator.data, separator.size);
    return found != NULL ? (size_t)(found - key.data) : key.size;
}

/* Where a field starts, or past the key's end if there is no such field. */
static size_t field_start(struct mr_slice key, uint32_t field, struct mr_slice separator)
{
    size_t at = 0;
    for (; field > 1 && at <= key.size; field--)
        at = field_end(key, at, separator) + separator.size;
    return at;
}

/* False if the key ends before the range starts. Characters are bytes, and count on past their
 * field's end. */
static bool find_range(const struct mr_key_range *range, struct mr_slice separator,
                       struct mr_slice key, struct mr_slice *text)
{
    size_t start = field_start(key, range->first.field, separator) + range->first.character - 1;
    size_t end = range->last.field > 0 ? field_start(key, range->last.field, separator) : key.size;
    if (start > key.size)
        return false;
    if (end < key.size)
        end = range->last.character > 0 ? end + range->last.character
                                        : field_end(key, end, separator);
    end = MR_MIN(end, key.size);
    *text = (struct mr_slice){key.data + start, MR_MAX(end, start) - start};
    return true;
}

uint32_t mr_key_fields_hash(const struct mr_key_fields *fields, struct mr_slice key)
{
    uint32_t hash = 0;
    struct mr_slice text;
    if (fields->ranges.count == 0)
        return mr_java_string_hash(key);
    MR_EACH(range, fields->ranges)
        if (find_range(range, fields->separator, key, &text))
            hash = mr_hadoop_hash(hash, text);
    return hash;
}

/* The first byte of a compiled range. */
enum rank { MISSING, EMPTY, NEGATIVE, ZERO, PRESENT };

static void invert_from(struct mr_buffer *buffer, size_t start)
{
    for (size_t at = start; at < buffer->size; at++)
        buffer->data[at] = (char)~buffer->data[at];
}

static struct mr_slice take_digits(struct mr_slice *text)
{
    struct mr_slice digits = {text->data, 0};
    while (digits.size < text->size && mr_is_digit(text->data[digits.size]))
        digits.size++;
    *text = mr_slice_from(*text, digits.size);
    return digits;
}

static size_t skip_zeros(struct mr_slice *digits)
{
    size_t count = 0;
    while (mr_slice_skip(digits, "0"))
        count++;
    return count;
}

static void drop_last_zeros(struct mr_slice *digits)
{
    while (digits->size > 0 && digits->data[digits->size - 1] == '0')
        digits->size--;
}

/* True for a minus. */
static bool take_sign(struct mr_slice *text, bool allows_plus)
{
    return !(allows_plus && mr_slice_skip(text, "+")) && mr_slice_skip(text, "-");
}

static int64_t take_exponent(struct mr_slice *text)
{
    if (!mr_slice_skip(text, "e") && !mr_slice_skip(text, "E"))
        return 0;
    bool has_minus = take_sign(text, true);
    struct mr_slice digits = take_digits(text);
    int64_t exponent = 0;
    for (size_t at = 0; at < digits.size; at++)
        exponent = MR_MIN(exponent * 10 + (digits.data[at] - '0'), INT32_MAX);
    return has_minus ? -exponent : exponent;
}

/* A number of any length: its rank, the place of its first significant digit, those digits, and
 * whether other text follows it. Text with no digits counts as 0.
 * True if the text is a number and no more. */
static bool put_number(struct mr_slice text, bool is_strict, struct mr_buffer *into)
{
    text = is_strict ? mr_slice_trim(text) : text;
    bool has_minus = take_sign(&text, is_strict);
    struct mr_slice whole = take_digits(&text);
    struct mr_slice fraction = mr_slice_skip(&text, ".") ? take_digits(&text) : MR_EMPTY;
    bool has_digits = whole.size + fraction.size > 0;
    skip_zeros(&whole);
    int64_t place = whole.size > 0 ? (int64_t)whole.size : -(int64_t)skip_zeros(&fraction);
    place += is_strict ? take_exponent(&text) : 0;
    drop_last_zeros(&fraction);
    if (fraction.size == 0)
        drop_last_zeros(&whole);
    enum rank rank = whole.size + fraction.size == 0 ? ZERO : has_minus ? NEGATIVE : PRESENT;
    mr_buffer_append_byte(into, (char)rank);
    size_t start = into->size;
    mr_key_put_integer(into, rank == ZERO ? 0 : place, MR_ASCENDING);
    mr_buffer_append(into, whole);
    mr_buffer_append(into, fraction);
    mr_buffer_append_byte(into, (char)(text.size > 0)); /* below any digit, so it also ends them */
    if (rank == NEGATIVE)
        invert_from(into, start);
    return has_digits && text.size == 0;
}

int mr_key_fields_compile(const struct mr_key_fields *fields, struct mr_slice key,
                          struct mr_buffer *into, struct mr_error *error)
{
    if (fields->ranges.count == 0)
        mr_key_put_text(into, key, MR_ASCENDING);
    MR_EACH(range, fields->ranges) {
        size_t start = into->size;
        struct mr_slice text;
        if (!find_range(range, fields->separator, key, &text)) {
            mr_buffer_append_byte(into, MISSING);
        } else if (text.size == 0) {
            mr_buffer_append_byte(into, EMPTY);
        } else if (range->is_numeric) {
            if (!put_number(text, range->is_strict, into) && range->is_strict)
                return mr_fail(error, MR_ERROR_INPUT, "order_by needs a number in field %u, not %s",
                               range->first.field, MR_SHOW(text));
        } else {
            mr_buffer_append_byte(into, PRESENT);
            mr_key_put_text(into, text, MR_ASCENDING);
        }
        if (range->is_reversed)
            invert_from(into, start);
    }
    return 0;
}
