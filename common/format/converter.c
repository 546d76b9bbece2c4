#include "common/format/converter.h"

#include "common/format/plain_values.h"
#include "common/format/text/cell.h"
#include "common/text/scanner.h"

/* A row's scale is WIDE if its number is among the decimals. */
enum { WIDE = 31 };
enum { SPELLING_SLOTS = 1 << 16, SPELLING_SLOTS_OF_A_SMALL_FILE = 1 << 12 };
#define INTEGER_LIMIT INT64_C(1000000000000000000)

void mr_converter_init(struct mr_converter *converter, struct mr_file_scan *scan,
                       const struct mr_file_column *column, const struct mr_layout *layout,
                       size_t place)
{
    enum mr_vector_form form = mr_form_of(column->type);
    *converter = (struct mr_converter){
        mr_cell_reader_of(scan, column, layout, place),
        column,
        .cells = MR_NEW_ARRAY(scan->arena, struct mr_slice, scan->capacity),
        .nulls = MR_NEW_ARRAY(scan->arena, uint8_t, scan->capacity),
    };
    if (column->type.kind == MR_TYPE_NUMBER)
        converter->scales = MR_NEW_ARRAY(scan->arena, uint64_t, scan->capacity);
    converter->values = form == MR_FORM_TEXTS
                            ? converter->cells
                            : mr_arena_allocate(scan->arena, scan->capacity, mr_form_size(form));
}

/* False if it is NULL, which it then notes in the vector. */
static bool read_by_rules(struct mr_converter *converter, size_t row, struct mr_vector *vector,
                          struct mr_scalar *value)
{
    struct mr_cell_reader *reader = &converter->reader;
    struct mr_slice cell = converter->cells[row];
    if (mr_cell_may_need_cleaning(cell))
        cell = mr_cell_clean(reader->layout, reader->place, cell);
    if (cell.size > 0) {
        *value = mr_read_cell(reader, converter->column->type, cell, row);
        if (!value->is_null)
            return true;
    }
    if (vector->nulls == NULL)
        vector->nulls = memset(converter->nulls, 0, converter->reader.scan->count);
    vector->nulls[row] = 1;
    return false;
}

static void need_decimals(struct mr_converter *converter)
{
    const struct mr_file_scan *scan = converter->reader.scan;
    if (converter->decimals == NULL)
        converter->decimals = MR_NEW_ARRAY(scan->arena, struct mr_decimal, scan->capacity);
}

/* Returns the bit of the row's scale, or 0 for NULL. */
static uint32_t read_number_by_rules(struct mr_converter *converter, size_t row,
                                     struct mr_vector *vector)
{
    struct mr_scalar value;
    vector->integers[row] = 0;
    converter->scales[row] = 0;
    if (!read_by_rules(converter, row, vector, &value))
        return 0;
    if (mr_decimal_magnitude(value.decimal) < INTEGER_LIMIT &&
        value.decimal.scale <= MR_DECIMAL_SCALE_MAX) {
        vector->integers[row] = (int64_t)value.decimal.units;
        converter->scales[row] = (uint64_t)value.decimal.scale;
    } else {
        need_decimals(converter);
        converter->decimals[row] = value.decimal;
        converter->scales[row] = WIDE;
    }
    return 1U << converter->scales[row];
}

static struct mr_decimal number_as_read(const struct mr_converter *converter, size_t row)
{
    int scale = (int)converter->scales[row];
    return scale == WIDE ? converter->decimals[row]
                         : (struct mr_decimal){((const int64_t *)converter->values)[row], scale};
}

/* Brings all rows to the greatest scale, or else makes them decimals. */
static void unify_scales(struct mr_converter *converter, size_t count, struct mr_vector *vector)
{
    const uint64_t *scales = converter->scales;
    int64_t *integers = vector->integers, product;
    bool overflows = vector->scale == WIDE;
    for (size_t row = 0; row < count && !overflows; row++)
        overflows = __builtin_mul_overflow(
            integers[row], (int64_t)mr_powers_of_ten[vector->scale - scales[row]], &product);
    if (!overflows) {
        for (size_t row = 0; row < count; row++)
            integers[row] *= (int64_t)mr_powers_of_ten[vector->scale - scales[row]];
        return;
    }
    need_decimals(converter);
    for (size_t row = 0; row < count; row++)
        converter->decimals[row] = number_as_read(converter, row);
    *vector = (struct mr_vector){MR_FORM_DECIMALS, .nulls = vector->nulls,
                                 .decimals = converter->decimals};
}

static void check_spellings(struct mr_converter *converter, size_t count,
                            const struct mr_vector *vector)
{
    struct mr_file_scan *scan = converter->reader.scan;
    const struct mr_scan_listener *listener = &scan->request->listener;
    size_t slots =
        scan->file->stored.size > SPELLING_SLOTS ? SPELLING_SLOTS : SPELLING_SLOTS_OF_A_SMALL_FILE;
    const char *clash = converter->column->facts->two_spellings;
    /* While all numbers have one scale none can clash, so only the first are remembered. */
    if ((converter->scales_seen & (converter->scales_seen - 1)) == 0 &&
        converter->spelled_rows > SPELLING_SLOTS / 4)
        count = 0;
    converter->spelled_rows += converter->scales_seen > 1 ? count : 0;
    for (size_t row = 0; clash == NULL && converter->scales_seen > 1 && row < count; row++) {
        if (!mr_is_null(vector, row) && scan->faults[row].kind == MR_NO_FAULT)
            mr_spellings_add(scan->arena, &converter->spellings, slots,
                             number_as_read(converter, row));
        clash = converter->spellings.clash;
    }
    converter->has_warned = clash != NULL;
    if (clash == NULL || listener->warn == NULL)
        return;
    const char *name = converter->column->name;
    listener->warn(listener->owner, NULL, 0,
                   mr_arena_format(scan->arena,
                                   "warning: column %s holds %s, which are one number and so one "
                                   "key; to keep them apart, read it with types = {'%s': 'text'}",
                                   name, clash, name));
}

/* Where the mark is not settled, three places could as well be a group of thousands. */
MR_INLINE bool is_plain_number(struct mr_slice cell, char mark, int64_t *units, int *scale)
{
    return mr_plain_number(cell, mark == ',' ? ',' : '.', units, scale) &&
           (mark != MR_MARK_UNSETTLED || *scale != 3);
}

/* Reads the numbers of up to eight bytes that have no sign, and marks the rest. Returns the scale
 * that all have, or else the mark. The loads have a loop of their own, which leaves the other one
 * all arithmetic. */
MR_WIDEST_VECTORS static uint64_t read_short_numbers(const struct mr_slice *restrict cells,
                                                     size_t count, char mark,
                                                     uint64_t *restrict units,
                                                     uint64_t *restrict scales)
{
    const char point = mark == ',' ? ',' : '.';
    const uint64_t doubtful = mark == MR_MARK_UNSETTLED ? 3 : MR_NOT_PLAIN;
    uint64_t in_any = 0, in_all = MR_NOT_PLAIN;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        units[row] = mr_load64(cells[row].data);
        scales[row] = cells[row].size;
    }
    for (size_t row = 0; row < count; row++) {
        uint64_t word = units[row], size = scales[row], scale;
        units[row] = mr_plain_digits(word, size, point, &scale);
        scale = mr_needless_zero(word, size, point) != 0 ? MR_NOT_PLAIN : scale;
        scales[row] = scale = scale == doubtful ? MR_NOT_PLAIN : scale;
        in_any |= scale;
        in_all &= scale;
    }
    return in_any == in_all ? in_all : MR_NOT_PLAIN;
}

/* In a workbook, a cell that looks like a plain number may be text. */
static bool may_be_plain(const struct mr_converter *converter)
{
    return converter->reader.layout->sheet == NULL || converter->reader.is_declared;
}

/* Returns a bit for each scale that it met. */
static uint32_t read_numbers(struct mr_converter *converter, size_t count, char mark,
                             struct mr_vector *vector)
{
    uint64_t *scales = converter->scales;
    uint32_t seen = 0;
    if (!may_be_plain(converter)) {
        for (size_t row = 0; row < count; row++)
            seen |= read_number_by_rules(converter, row, vector);
        return seen;
    }
    uint64_t shared =
        read_short_numbers(converter->cells, count, mark, (uint64_t *)vector->integers, scales);
    if (shared != MR_NOT_PLAIN)
        return 1U << shared;
    for (size_t row = 0; row < count; row++) {
        int scale;
        if (MR_LIKELY(scales[row] != MR_NOT_PLAIN)) {
            seen |= 1U << scales[row];
        } else if (is_plain_number(converter->cells[row], mark, &vector->integers[row], &scale)) {
            scales[row] = (uint64_t)scale;
            seen |= 1U << scale;
        } else {
            seen |= read_number_by_rules(converter, row, vector);
        }
    }
    return seen;
}

static char mark_of(const struct mr_converter *converter)
{
    return mr_layout_mark(converter->reader.layout, converter->reader.place);
}

static void convert_numbers(struct mr_converter *converter, size_t count, struct mr_vector *vector)
{
    uint32_t seen = read_numbers(converter, count, mark_of(converter), vector);
    converter->scales_seen |= seen;
    if (converter->column->wanted->is_key && !converter->has_warned)
        check_spellings(converter, count, vector);
    vector->scale = seen != 0 ? 31 - __builtin_clz(seen) : 0;
    if (vector->scale == WIDE || (seen & (seen - 1)) != 0)
        unify_scales(converter, count, vector);
}

/* Below 2^53 both numbers are exact as doubles, so their quotient is rounded once. */
static void convert_doubles(struct mr_converter *converter, size_t count, struct mr_vector *vector)
{
    const int64_t exact_limit = INT64_C(1) << 53;
    char mark = mark_of(converter);
    for (size_t row = 0; row < count; row++) {
        struct mr_scalar value;
        int64_t units;
        int scale;
        if (may_be_plain(converter) &&
            is_plain_number(converter->cells[row], mark, &units, &scale) && units < exact_limit &&
            units > -exact_limit)
            vector->doubles[row] = (double)units / (double)mr_powers_of_ten[scale];
        else
            vector->doubles[row] = read_by_rules(converter, row, vector, &value) ? value.real : 0;
    }
}

/* Returns whether all were plain. In two loops, as the short numbers are. */
MR_WIDEST_VECTORS static bool read_plain_dates(const struct mr_slice *restrict cells, size_t count,
                                               int64_t *restrict days)
{
    uint32_t years[MR_CHUNK_ROWS], months[MR_CHUNK_ROWS], ends[MR_CHUNK_ROWS], misses = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        years[row] = mr_load32(cells[row].data);
        months[row] = cells[row].size == strlen("2023-05-12") ? mr_load32(cells[row].data + 4) : 0;
        ends[row] = mr_load32(cells[row].data + 6);
    }
    for (size_t row = 0; row < count; row++) {
        int32_t day = mr_plain_day(years[row], months[row], ends[row]);
        misses |= day == MR_NO_PLAIN_DAY;
        days[row] = day;
    }
    return misses == 0;
}

static void convert_dates(struct mr_converter *converter, size_t count, struct mr_vector *vector)
{
    int64_t *days = vector->integers;
    if (read_plain_dates(converter->cells, count, days))
        return;
    for (size_t row = 0; row < count; row++) {
        struct mr_scalar value;
        if (MR_UNLIKELY(days[row] == MR_NO_PLAIN_DAY))
            days[row] = read_by_rules(converter, row, vector, &value) ? value.integer : 0;
    }
}

static void convert_timestamps(struct mr_converter *converter, size_t count,
                               struct mr_vector *vector)
{
    const struct mr_slice *cells = converter->cells;
    int64_t *times = vector->integers;
    bool is_utc = converter->column->type.has_zone && converter->reader.layout->time_zone == NULL;
    for (size_t row = 0; row < count; row++) {
        struct mr_scalar value;
        if (MR_UNLIKELY(!mr_plain_timestamp(cells[row], is_utc, &times[row])))
            times[row] = read_by_rules(converter, row, vector, &value) ? value.integer : 0;
    }
}

static void convert_booleans(struct mr_converter *converter, size_t count, struct mr_vector *vector)
{
    bool may_have_values = converter->column->type.kind == MR_TYPE_BOOLEAN;
    for (size_t row = 0; row < count; row++) {
        struct mr_slice cell = converter->cells[row];
        struct mr_scalar value;
        bool is_true = mr_slice_equal(cell, mr_slice_of("true"));
        if (may_have_values && (is_true || mr_slice_equal(cell, mr_slice_of("false"))))
            vector->booleans[row] = is_true;
        else
            vector->booleans[row] = read_by_rules(converter, row, vector, &value) && value.boolean;
    }
}

static void convert_intervals(struct mr_converter *converter, size_t count,
                              struct mr_vector *vector)
{
    for (size_t row = 0; row < count; row++) {
        struct mr_scalar value;
        if (read_by_rules(converter, row, vector, &value))
            vector->intervals[row] = value.interval;
    }
}

MR_WIDEST_VECTORS static void find_empty_texts(struct mr_converter *converter, size_t count,
                                               struct mr_vector *vector)
{
    const struct mr_slice *restrict cells = converter->cells;
    uint8_t *restrict nulls = converter->nulls, any = 0;
    for (size_t row = 0; row < count; row++)
        any |= nulls[row] = cells[row].size == 0;
    vector->nulls = any ? nulls : NULL;
    if (!any || !converter->reader.layout->is_exact)
        return;
    for (size_t row = 0; row < count; row++) /* we write empty text as "" */
        nulls[row] &= *cells[row].data != '"';
}

struct mr_vector mr_convert(struct mr_converter *converter)
{
    const struct mr_file_column *column = converter->column;
    struct mr_vector vector = {mr_form_of(column->type), .values = converter->values};
    size_t count = converter->reader.scan->count;
    switch (column->type.kind) {
    case MR_TYPE_NULL:
    case MR_TYPE_BOOLEAN:
        convert_booleans(converter, count, &vector);
        break;
    case MR_TYPE_NUMBER:
        convert_numbers(converter, count, &vector);
        break;
    case MR_TYPE_DOUBLE:
        convert_doubles(converter, count, &vector);
        break;
    case MR_TYPE_DATE:
        convert_dates(converter, count, &vector);
        break;
    case MR_TYPE_TIMESTAMP:
        convert_timestamps(converter, count, &vector);
        break;
    case MR_TYPE_INTERVAL:
        convert_intervals(converter, count, &vector);
        break;
    default:
        if (column->wanted->reading != MR_READ_TEXT)
            find_empty_texts(converter, count, &vector);
    }
    return vector;
}
