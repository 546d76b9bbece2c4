#include "common/format/text/header.h"

#include <inttypes.h>

#include "common/text/utf8.h"

enum { TITLE_ROWS_MAX = 30 };
#define NO_ROW SIZE_MAX

static mr_texts given_names(const struct mr_expectation *expected)
{
    return expected->format->columns.count > 0 ? expected->format->columns
                                               : expected->default_columns;
}

mr_texts mr_header_names(struct mr_arena *arena, const struct mr_sample_row *row, size_t width)
{
    mr_texts names = {0};
    for (size_t i = 0; i < width; i++)
        *MR_PUSH(arena, names) = mr_arena_copy(
            arena, i < row->cells.count ? mr_slice_trim(row->cells.items[i]) : MR_EMPTY);
    return names;
}

static bool is_name(struct mr_slice cell, const char *name)
{
    return mr_utf8_equal_ignoring_case(mr_slice_trim(cell), mr_slice_of(name));
}

static size_t position_of(const struct mr_sample_row *row, const char *name, size_t likely)
{
    if (likely < row->cells.count && is_name(row->cells.items[likely], name))
        return likely;
    for (size_t i = 0; i < row->cells.count; i++)
        if (is_name(row->cells.items[i], name))
            return i;
    return NO_ROW;
}

static bool holds_all(const struct mr_sample_row *row, mr_texts names)
{
    for (size_t i = 0; i < names.count; i++)
        if (position_of(row, names.items[i], i) == NO_ROW)
            return false;
    return names.count > 0;
}

/* Whether the row has the names that the job uses: anywhere, or where the given names put them. */
static bool holds_used_names(const struct mr_expectation *expected, const struct mr_sample_row *row)
{
    struct mr_arena arena = {0};
    struct mr_layout layout = {.names = given_names(expected)};
    unsigned char *uses;
    struct mr_error ignored;
    if (layout.names.count == 0)
        layout.names = mr_header_names(&arena, row, row->cells.count);
    layout.width = layout.names.count;
    bool holds = mr_expectation_bind(&arena, expected, &layout, &uses, &ignored) == 0;
    bool uses_names = false;
    for (size_t i = 0; holds && i < layout.width; i++) {
        if (!(uses[i] & MR_USED_BY_NAME))
            continue;
        uses_names = true;
        holds = i < row->cells.count && is_name(row->cells.items[i], layout.names.items[i]);
    }
    mr_arena_free(&arena);
    return holds && uses_names;
}

static bool could_be_title(const struct mr_sample_row *row, size_t width)
{
    return row->cells.count < width || (width > 1 && 2 * row->filled <= width);
}

static bool is_known(const struct mr_expectation *expected, const struct mr_sample_row *row)
{
    return expected->known_header != NULL &&
           mr_slice_equal(row->text, mr_slice_of(expected->known_header));
}

/* A title may hold the very word that names a column, as in `Shop,Acme,,`. */
static bool is_fuller(const struct mr_sample_row *row, const struct mr_sample_row *above)
{
    return row->filled > above->filled && (above->filled == 1 || !mr_row_holds_number(row));
}

static size_t find_named(const struct mr_expectation *expected, const struct mr_sample *sample,
                         size_t width)
{
    bool has_given = given_names(expected).count > 0, is_below_titles = true;
    size_t found = NO_ROW;
    for (size_t at = 0; at < MR_MIN(sample->rows.count, TITLE_ROWS_MAX); at++) {
        const struct mr_sample_row *row = &sample->rows.items[at];
        bool could_be_header =
            !has_given || (is_below_titles && mr_row_fits(row, width) && !mr_row_holds_number(row));
        if (holds_all(row, given_names(expected)) ||
            (could_be_header && holds_used_names(expected, row))) {
            found = found == NO_ROW || is_fuller(row, &sample->rows.items[found]) ? at : found;
        }
        is_below_titles &= could_be_title(row, width);
        if (!is_below_titles && found != NO_ROW)
            break;
    }
    return found;
}

static bool is_numeric_below(const struct mr_sample *sample, size_t at, size_t width, size_t column)
{
    enum { ROWS_JUDGED = 50 };
    size_t filled = 0, numbers = 0;
    for (size_t below = at + 1; below < sample->rows.count && filled < ROWS_JUDGED; below++) {
        const struct mr_sample_row *row = &sample->rows.items[below];
        if (mr_row_fits(row, width) && row->cells.items[column].size > 0) {
            filled++;
            numbers += mr_cell_is_number_or_date(row->cells.items[column]);
        }
    }
    return numbers > 0 && 2 * numbers >= filled;
}

/* A header is text wherever the rows below hold numbers. Only an index column, the first, goes
 * without a name, and a cell such as 2万+ is a bad number as soon as a name. */
static enum mr_header_evidence judge_by_types(const struct mr_sample *sample, size_t at,
                                              size_t width)
{
    const struct mr_sample_row *row = &sample->rows.items[at];
    bool has_text = false, has_name = false, has_gap = false, has_numbers_below = false;
    for (size_t column = 0; column < MR_MIN(width, row->cells.count); column++) {
        if (!is_numeric_below(sample, at, width, column))
            continue;
        struct mr_slice cell = row->cells.items[column];
        if (mr_cell_is_number_or_date(cell))
            return MR_HEADER_ABSENT;
        has_numbers_below = true;
        has_text |= cell.size > 0;
        has_name |= cell.size > 0 && !mr_is_digit(cell.data[0]);
        has_gap |= cell.size == 0 && column > 0;
    }
    if (has_text && mr_row_fits(row, width))
        return has_name && !has_gap && !mr_row_holds_number(row) ? MR_HEADER_PRESENT
                                                                 : MR_HEADER_UNTOLD;
    return has_numbers_below || mr_row_holds_number(row) ? MR_HEADER_ABSENT : MR_HEADER_UNTOLD;
}

static enum mr_header_evidence find_unnamed(const struct mr_expectation *expected,
                                            const struct mr_sample *sample, size_t width,
                                            size_t *header)
{
    enum mr_header_evidence evidence = MR_HEADER_UNTOLD;
    for (size_t at = 0; at < MR_MIN(sample->rows.count, TITLE_ROWS_MAX); at++) {
        const struct mr_sample_row *row = &sample->rows.items[at];
        bool is_last_chance = !could_be_title(row, width) || at + 1 == sample->rows.count;
        evidence = judge_by_types(sample, at, width);
        /* Under --header yes, sparse rows that lead straight to data began with the header. */
        bool is_headless_data = evidence == MR_HEADER_ABSENT && mr_row_holds_number(row) &&
                                row->filled > 1 && mr_row_fits(row, width);
        if (evidence == MR_HEADER_PRESENT || is_known(expected, row) ||
            (expected->format->header == MR_YES && *header == NO_ROW && is_last_chance))
            *header = is_headless_data && at > 0 ? 0 : at;
        if (is_last_chance)
            break;
    }
    if (*header == NO_ROW && expected->format->header == MR_YES && sample->rows.count > 0)
        *header = 0;
    return *header != NO_ROW ? MR_HEADER_PRESENT : evidence;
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

static void adopt(struct mr_arena *arena, size_t header, struct mr_reading *reading)
{
    const struct mr_sample_row *row = &reading->sample.rows.items[header];
    struct mr_layout *layout = &reading->layout;
    reading->first_data_row = header + 1;
    layout->skip_lines = row->last_line;
    layout->header = mr_arena_copy(arena, row->text);
    if (layout->names.count == 0 || holds_all(row, layout->names)) {
        layout->width = header_width(&reading->sample, header);
        layout->names = mr_header_names(arena, row, layout->width);
    }
}

void mr_header_find(struct mr_arena *arena, const struct mr_expectation *expected,
                    struct mr_reading *reading)
{
    const struct mr_sample *sample = &reading->sample;
    struct mr_layout *layout = &reading->layout;
    layout->names = given_names(expected);
    layout->width = layout->names.count > 0 ? layout->names.count : mr_sample_width(sample);
    reading->evidence = MR_HEADER_ABSENT;
    if (expected->format->header == MR_NO)
        return;
    size_t header = find_named(expected, sample, layout->width);
    reading->evidence =
        header != NO_ROW ? MR_HEADER_NAMED : find_unnamed(expected, sample, layout->width, &header);
    if (header == NO_ROW && is_lone_header(expected, sample)) {
        reading->evidence = MR_HEADER_PRESENT;
        header = 0;
    }
    if (header != NO_ROW)
        adopt(arena, header, reading);
}

static int check_default_names(const struct mr_expectation *expected,
                               const struct mr_sample_row *header, const char *path,
                               struct mr_error *error)
{
    mr_texts names = expected->default_columns;
    if (expected->format->columns.count > 0 || holds_all(header, names))
        return 0;
    for (size_t i = 0; i < names.count; i++) {
        size_t position = position_of(header, names.items[i], i);
        if (position != NO_ROW && position != i)
            return mr_fail(error, MR_ERROR_USAGE,
                           "%s:%" PRIu64 ": the header has %s as column %zu, not %zu, but lacks "
                           "some of the job's other names; give them all with --columns",
                           path, header->line, names.items[i], position + 1, i + 1);
    }
    return 0;
}

static bool looks_like_data(const struct mr_reading *reading, const struct mr_sample_row *row)
{
    size_t width = reading->layout.width;
    if (!mr_row_fits(row, width) || !could_be_title(row, width))
        return mr_row_fits(row, width) && mr_row_holds_number(row);
    for (size_t column = 0;
         reading->evidence != MR_HEADER_NAMED && row->filled > 1 && column < width; column++)
        if (mr_cell_is_number(row->cells.items[column]) &&
            is_numeric_below(&reading->sample, reading->first_data_row - 1, width, column))
            return true;
    return false;
}

/* A report may start with its filters, as in `Shop,All shops`, above a header that has `Shop`. */
static int check_rival(const struct mr_expectation *expected, const struct mr_reading *reading,
                       const char *path, struct mr_error *error)
{
    const struct mr_sample *sample = &reading->sample;
    const struct mr_sample_row *header = &sample->rows.items[reading->first_data_row - 1];
    if (reading->evidence != MR_HEADER_NAMED || expected->format->header == MR_YES ||
        given_names(expected).count > 0)
        return 0;
    for (size_t at = reading->first_data_row; at < MR_MIN(sample->rows.count, TITLE_ROWS_MAX);
         at++) {
        const struct mr_sample_row *row = &sample->rows.items[at];
        if (!mr_row_holds_number(row) && !mr_slice_equal(row->text, header->text) &&
            holds_used_names(expected, row) &&
            judge_by_types(sample, at, row->cells.count) == MR_HEADER_PRESENT)
            return mr_fail(error, MR_ERROR_USAGE,
                           "%s:%" PRIu64
                           ": this row could be the header, and so could line %" PRIu64
                           "; say --skip-lines %" PRIu64 " for this one, or --header yes for that",
                           path, row->line, header->line, row->line - 1);
    }
    return 0;
}

int mr_header_check(const struct mr_expectation *expected, const struct mr_reading *reading,
                    const char *path, struct mr_error *error)
{
    if (reading->first_data_row == 0)
        return 0;
    const struct mr_sample_row *header = &reading->sample.rows.items[reading->first_data_row - 1];
    for (const struct mr_sample_row *row = reading->sample.rows.items; row < header; row++)
        if (looks_like_data(reading, row))
            return mr_fail(error, MR_ERROR_USAGE,
                           "%s:%" PRIu64 ": this row looks like data, yet line %" PRIu64
                           " looks like the header; say --skip-lines %" PRIu64
                           ", or --header no with --columns",
                           path, row->line, header->line, header->line - 1);
    return check_rival(expected, reading, path, error) != 0
               ? -1
               : check_default_names(expected, header, path, error);
}
