#include "common/format/text/header.h"

#include <inttypes.h>

enum { TITLE_ROWS_MAX = 30, ROWS_JUDGED = 50 };
#define NO_ROW SIZE_MAX

struct search {
    const struct mr_expectation *expected;
    const struct mr_sample_row *rows;
    size_t count;
    size_t width; /* the usual number of cells */
    size_t span;  /* without the empty columns that a spreadsheet adds at the right */
};

static struct search search_in(const struct mr_expectation *expected,
                               const struct mr_reading *reading)
{
    struct search search = {expected, reading->sample.rows.items, reading->sample.rows.count,
                            reading->layout.width};
    MR_EACH(row, reading->sample.rows)
        if (mr_row_fits(row, search.width))
            search.span = MR_MAX(search.span, row->used);
    search.span = search.span > 0 ? search.span : search.width;
    return search;
}

/* As in `Account:;12345;`. */
static bool starts_with_caption(const struct mr_sample_row *row)
{
    struct mr_slice cell = row->cells.items[0];
    size_t wide = strlen("：");
    return (cell.size > 0 && cell.data[cell.size - 1] == ':') ||
           (cell.size >= wide && memcmp(cell.data + cell.size - wide, "：", wide) == 0);
}

static bool is_sparse(const struct search *search, const struct mr_sample_row *row)
{
    return row->cells.count < search->span ||
           (row->used < search->span &&
            (row->cells.count < search->width || starts_with_caption(row))) ||
           (search->span > 2 && 2 * row->filled <= search->span) ||
           (search->span == 2 && row->filled == 1);
}

static bool could_be_title(const struct search *search, const struct mr_sample_row *row)
{
    return row->is_rule || row->starts_with_hash || is_sparse(search, row);
}

static bool is_known(const struct search *search, const struct mr_sample_row *row)
{
    const char *known = search->expected->known_header;
    return known != NULL && mr_slice_equal(row->text, mr_slice_of(known));
}

/* Of two rows that could be the header, whether the lower one is. A title may hold the very word
 * that names a column, as in `Shop,Acme,,`. */
static bool displaces(const struct mr_sample_row *row, const struct mr_sample_row *above)
{
    if (above->starts_with_hash && !row->starts_with_hash && !mr_row_holds_number(row))
        return true;
    return row->filled > above->filled && (above->filled == 1 || !mr_row_holds_number(row));
}

static size_t find_named(const struct search *search)
{
    const struct mr_expectation *expected = search->expected;
    bool is_loose = mr_given_names(expected).count > 0 || expected->bind == NULL;
    bool is_below_titles = true;
    size_t found = NO_ROW;
    for (size_t at = 0; at < MR_MIN(search->count, TITLE_ROWS_MAX); at++) {
        const struct mr_sample_row *row = &search->rows[at];
        bool could_be_header =
            !is_loose ||
            (is_below_titles && row->cells.count >= search->span && !mr_row_holds_number(row) &&
             (row->used <= search->width || expected->bind == NULL));
        if ((mr_row_holds_given_names(expected, row, NULL) ||
             (could_be_header && mr_row_holds_used_names(expected, row))) &&
            (found == NO_ROW || displaces(row, &search->rows[found])))
            found = at;
        is_below_titles &= could_be_title(search, row);
        if (!is_below_titles && found != NO_ROW)
            break;
    }
    return found;
}

/* Whether at least half of the values in a column, below a row, pass the test. */
static bool is_usual_below(const struct search *search, size_t at, size_t column,
                           bool (*test)(struct mr_slice))
{
    size_t filled = 0, passed = 0;
    for (size_t below = at + 1; below < search->count && filled < ROWS_JUDGED; below++) {
        const struct mr_sample_row *row = &search->rows[below];
        if (mr_row_fits(row, search->width) && !row->is_rule &&
            !mr_cell_is_missing(row->cells.items[column])) {
            filled++;
            passed += test(row->cells.items[column]);
        }
        if (2 * MR_MAX(passed, filled - passed) > ROWS_JUDGED) /* the rest cannot change it */
            break;
    }
    return passed > 0 && 2 * passed >= filled;
}

static bool is_year(struct mr_slice cell)
{
    struct mr_moment moment;
    return mr_period_parse(cell, MR_DATE_ORDER_UNSET, &moment) == MR_DATE_OK &&
           moment.precision == MR_TO_YEAR && moment.date >= 19500101 && moment.date <= 20500101;
}

static bool has_four_digits(struct mr_slice cell)
{
    struct mr_decimal number;
    return mr_number_parse(cell, '.', &number) == MR_NUMBER_OK &&
           mr_decimal_compare(number, (struct mr_decimal){1000, 0}) >= 0 &&
           mr_decimal_compare(number, (struct mr_decimal){10000, 0}) < 0;
}

/* A year or a day can head a column of amounts, as in `shop,2022,2023`. One year alone must stand
 * out from the numbers below it. */
static bool could_head_amounts(const struct search *search, size_t at, size_t column)
{
    mr_slices cells = search->rows[at].cells;
    if (!is_year(cells.items[column]))
        return mr_cell_is_date(cells.items[column]) && !mr_cell_is_number(cells.items[column]) &&
               !is_usual_below(search, at, column, mr_cell_is_date);
    bool is_in_series = (column > 0 && is_year(cells.items[column - 1])) ||
                        (column + 1 < cells.count && is_year(cells.items[column + 1]));
    return !is_usual_below(search, at, column, is_in_series ? is_year : has_four_digits);
}

/* A header is text wherever the rows below hold numbers. Only an index column, the first, goes
 * without a name, and a cell such as 2万+ is a bad number as soon as a name. */
static enum mr_header_evidence judge_by_types(const struct search *search, size_t at)
{
    const struct mr_sample_row *row = &search->rows[at];
    bool has_text = false, has_name = false, has_gap = false, has_numbers_below = false;
    for (size_t column = 0; column < MR_MIN(search->width, row->cells.count); column++) {
        if (!is_usual_below(search, at, column, mr_cell_is_number_or_date))
            continue;
        struct mr_slice cell = row->cells.items[column];
        bool is_value = mr_cell_is_number_or_date(cell), is_missing = mr_cell_is_missing(cell);
        if (is_value && !could_head_amounts(search, at, column))
            return MR_HEADER_ABSENT;
        has_numbers_below = true;
        has_text |= !is_missing;
        has_name |= !is_missing && !is_value && !mr_is_digit(cell.data[0]);
        has_gap |= is_missing && column > 0;
    }
    if (has_text && !row->is_rule && row->cells.count >= search->span && row->used <= search->width)
        return has_name && !has_gap && !mr_row_holds_number(row) ? MR_HEADER_PRESENT
                                                                 : MR_HEADER_UNTOLD;
    return has_numbers_below || mr_row_holds_number(row) ? MR_HEADER_ABSENT : MR_HEADER_UNTOLD;
}

/* The first row that is surely no title, or else the last that is looked at. */
static size_t end_of_titles(const struct search *search)
{
    size_t at = 0;
    while (at + 1 < MR_MIN(search->count, TITLE_ROWS_MAX) &&
           could_be_title(search, &search->rows[at]))
        at++;
    return at;
}

static size_t find_by_types(const struct search *search)
{
    size_t found = NO_ROW;
    for (size_t at = 0, last = end_of_titles(search); at <= last; at++) {
        const struct mr_sample_row *row = &search->rows[at];
        if (is_known(search, row) || (judge_by_types(search, at) == MR_HEADER_PRESENT &&
                                      (found == NO_ROW || displaces(row, &search->rows[found]))))
            found = at;
    }
    return found;
}

/* The row that is the header if there is one, though nothing shows it: the first that is as wide as
 * the table with more than a title in it. A sparse one will do, or the rows down to a full one
 * would be lost. */
static size_t likeliest_header(const struct search *search)
{
    size_t last = end_of_titles(search), first = 0;
    for (size_t at = 0; at < last; at++) {
        const struct mr_sample_row *row = &search->rows[at];
        if (!row->is_rule && row->filled > 1 && mr_row_fits(row, search->width))
            return at;
        first += first == at && (row->is_rule || row->starts_with_hash);
    }
    const struct mr_sample_row *row = &search->rows[last];
    bool is_data = judge_by_types(search, last) == MR_HEADER_ABSENT && mr_row_holds_number(row) &&
                   row->filled > 1 && mr_row_fits(row, search->width);
    return is_data || is_sparse(search, row) ? first : last;
}

/* Words, each in one cell and not in the column below it. */
static bool looks_like_names(const struct search *search, size_t at)
{
    const struct mr_sample_row *row = &search->rows[at];
    for (size_t below = at + 1; below < MR_MIN(search->count, ROWS_JUDGED); below++) {
        mr_slices cells = search->rows[below].cells;
        for (size_t i = 0; i < MR_MIN(row->used, cells.count); i++)
            if (cells.items[i].size > 0 && mr_slice_equal(cells.items[i], row->cells.items[i]))
                return false;
    }
    return row->filled + 1 >= row->used && !mr_row_holds_number(row);
}

static enum mr_header_evidence find_unnamed(const struct search *search, size_t *header)
{
    const struct mr_expectation *expected = search->expected;
    if ((*header = find_by_types(search)) != NO_ROW)
        return MR_HEADER_PRESENT;
    size_t likeliest = likeliest_header(search);
    enum mr_header_evidence evidence = judge_by_types(search, end_of_titles(search));
    bool is_presumed = evidence == MR_HEADER_UNTOLD && expected->presumes_header &&
                       mr_given_names(expected).count == 0 && looks_like_names(search, likeliest);
    if (expected->format->header != MR_YES && !is_presumed)
        return evidence;
    *header = likeliest;
    return MR_HEADER_PRESENT;
}

/* A file of one row, with words in all the default columns: an export that had no data. */
static bool is_lone_header(const struct mr_expectation *expected, const struct mr_sample *sample)
{
    size_t width = expected->default_columns.count;
    return expected->format->columns.count == 0 && sample->rows.count == 1 && width > 0 &&
           sample->rows.items[0].filled == width &&
           !memchr(sample->rows.items[0].text.data, '.', sample->rows.items[0].text.size) &&
           !mr_row_holds_number(&sample->rows.items[0]);
}

/* Empty names at the header's end count only as far as some row uses them. */
static size_t header_width(const struct mr_sample *sample, size_t header)
{
    const struct mr_sample_row *names = &sample->rows.items[header];
    size_t width = names->used;
    for (const struct mr_sample_row *row = names; row < sample->rows.items + sample->rows.count;
         row++)
        width = row->used <= names->cells.count ? MR_MAX(width, row->used) : width;
    return width;
}

static void adopt(struct mr_arena *arena, const struct mr_expectation *expected, size_t header,
                  struct mr_reading *reading)
{
    const struct mr_sample_row *row = reading->header = &reading->sample.rows.items[header];
    struct mr_layout *layout = &reading->layout;
    reading->first_data_row = header + 1;
    layout->skip_lines = row->last_line;
    layout->header = mr_arena_copy(arena, row->text);
    if (layout->names.count == 0 || mr_row_holds_given_names(expected, row, NULL)) {
        layout->width = header_width(&reading->sample, header);
        layout->names = mr_header_names(arena, row, layout->width);
        mr_row_holds_given_names(expected, row, &layout->names);
    }
}

/* A rule under the header, or the remarks above data that has none. */
static void pass_over_remarks(struct mr_reading *reading)
{
    for (; reading->first_data_row < reading->sample.rows.count; reading->first_data_row++) {
        const struct mr_sample_row *row = &reading->sample.rows.items[reading->first_data_row];
        if (!row->is_rule && (!row->starts_with_hash || mr_row_fits(row, reading->layout.width) ||
                              reading->header != NULL))
            break;
        reading->layout.skip_lines = row->last_line;
    }
}

/* The lines round a short table may outnumber its rows. It then shows as a row of words that is
 * wider than all above it, over one as wide that holds a number. */
static size_t table_width(const struct mr_sample *sample)
{
    size_t usual = mr_sample_width(sample), widest = usual;
    for (size_t at = 0; at + 1 < MR_MIN(sample->rows.count, TITLE_ROWS_MAX); at++) {
        const struct mr_sample_row *row = &sample->rows.items[at], *below = row + 1;
        if (row->is_rule || row->starts_with_hash)
            continue;
        if (row->filled > widest && below->cells.count == row->cells.count &&
            !mr_row_holds_number(row) && mr_row_holds_number(below))
            return row->cells.count;
        widest = MR_MAX(widest, row->filled);
    }
    return usual;
}

void mr_header_find(struct mr_arena *arena, const struct mr_expectation *expected,
                    struct mr_reading *reading)
{
    const struct mr_sample *sample = &reading->sample;
    struct mr_layout *layout = &reading->layout;
    layout->names = mr_given_names(expected);
    layout->width = layout->names.count > 0 ? layout->names.count : table_width(sample);
    reading->evidence = MR_HEADER_ABSENT;
    size_t header = NO_ROW;
    if (expected->format->header != MR_NO && sample->rows.count > 0) {
        struct search search = search_in(expected, reading);
        header = find_named(&search);
        reading->evidence = header != NO_ROW ? MR_HEADER_NAMED : find_unnamed(&search, &header);
        if (header == NO_ROW && is_lone_header(expected, sample)) {
            reading->evidence = MR_HEADER_PRESENT;
            header = 0;
        }
    }
    if (header != NO_ROW)
        adopt(arena, expected, header, reading);
    pass_over_remarks(reading);
}

/* A header above no rows cannot mislead. */
static int check_default_names(const struct search *search, const struct mr_reading *reading,
                               const char *path, struct mr_error *error)
{
    const char *lacking = mr_row_lacks_default_name(search->expected, reading->header);
    if (lacking == NULL || reading->first_data_row == search->count)
        return 0;
    struct mr_arena arena = {0};
    mr_error_set(error, MR_ERROR_USAGE,
                 "%s:%" PRIu64 ": the header %s does not show which column is %s; name all the "
                 "file's columns with --columns, such as %s",
                 path, reading->header->line, MR_SHOW(reading->header->text), lacking,
                 mr_texts_join(&arena, search->expected->default_columns, ","));
    mr_arena_free(&arena);
    return -1;
}

static bool looks_like_data(const struct search *search, const struct mr_reading *reading,
                            const struct mr_sample_row *row)
{
    if (row->starts_with_hash || !mr_row_fits(row, search->width))
        return false;
    if (!could_be_title(search, row))
        return mr_row_holds_number(row);
    for (size_t column = 0;
         reading->evidence != MR_HEADER_NAMED && row->filled > 1 && column < search->width;
         column++)
        if (mr_cell_is_number(row->cells.items[column]) &&
            is_usual_below(search, reading->first_data_row - 1, column, mr_cell_is_number_or_date))
            return true;
    return false;
}

/* A report may start with its filters, as in `Shop,All shops`, above a header that has `Shop`. */
static int check_rival(const struct search *search, const struct mr_reading *reading,
                       const char *path, struct mr_error *error)
{
    const struct mr_expectation *expected = search->expected;
    if (reading->evidence != MR_HEADER_NAMED || expected->format->header == MR_YES ||
        mr_given_names(expected).count > 0)
        return 0;
    for (size_t at = reading->first_data_row; at < MR_MIN(search->count, TITLE_ROWS_MAX); at++) {
        const struct mr_sample_row *row = &search->rows[at];
        struct search rival = *search;
        rival.width = rival.span = row->cells.count;
        if (!mr_row_holds_number(row) && !mr_slice_equal(row->text, reading->header->text) &&
            mr_row_holds_used_names(expected, row) &&
            judge_by_types(&rival, at) == MR_HEADER_PRESENT)
            return mr_fail(error, MR_ERROR_USAGE,
                           "%s:%" PRIu64
                           ": this row could be the header, and so could line %" PRIu64
                           "; say --skip-lines %" PRIu64 " for this one, or --header yes for that",
                           path, row->line, reading->header->line, row->line - 1);
    }
    return 0;
}

int mr_header_check(const struct mr_expectation *expected, const struct mr_reading *reading,
                    const char *path, struct mr_error *error)
{
    const struct mr_sample_row *header = reading->header;
    if (header == NULL)
        return 0;
    struct search search = search_in(expected, reading);
    for (const struct mr_sample_row *row = search.rows; row < header; row++)
        if (looks_like_data(&search, reading, row))
            return mr_fail(error, MR_ERROR_USAGE,
                           "%s:%" PRIu64 ": this row looks like data, yet line %" PRIu64
                           " looks like the header; say --skip-lines %" PRIu64
                           ", or --header no with --columns",
                           path, row->line, header->line, header->line - 1);
    return check_rival(&search, reading, path, error) != 0
               ? -1
               : check_default_names(&search, reading, path, error);
}
