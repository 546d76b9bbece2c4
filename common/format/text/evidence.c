#include "common/format/text/evidence.h"

#include "common/format/text/totals.h"

/* The sample's rows of data that have the layout's width. */
#define EACH_DATA_ROW(row, reading)                                                                \
    MR_EACH(row, (reading)->sample.rows)                                                           \
        if ((size_t)((row) - (reading)->sample.rows.items) >= (reading)->first_data_row &&         \
            mr_row_fits(row, (reading)->layout.width))

enum { POINT = 1, COMMA = 2 };

/* '`' if one stands before each cell, ' ' if not, and '?' for an empty column. A cell that also
 * ends with one is quoted code. */
static char backtick_of(const struct mr_reading *reading, size_t column)
{
    char found = '?';
    EACH_DATA_ROW(row, reading)
    {
        struct mr_slice cell = row->cells.items[column];
        if (cell.size == 0)
            continue;
        if (mr_slice_skip(&cell, "`") && !mr_slice_holds(cell, '`'))
            found = '`';
        else if (!mr_row_is_closing_total(&reading->layout, row->cells))
            return ' ';
    }
    return found;
}

void mr_find_backticks(struct mr_arena *arena, struct mr_reading *reading)
{
    struct mr_layout *layout = &reading->layout;
    char *backticks = mr_arena_allocate(arena, layout->width + 1, 1);
    for (size_t column = 0; column < layout->width; column++)
        backticks[column] = backtick_of(reading, column);
    if (strchr(backticks, '`') == NULL)
        return;
    for (char *empty = backticks; (empty = strchr(empty, '?')) != NULL;)
        *empty = '`';
    layout->backticks = backticks;
    EACH_DATA_ROW(row, reading)
    for (size_t column = 0; column < layout->width; column++)
        row->cells.items[column] = mr_cell_clean(layout, column, row->cells.items[column]);
}

/* A bit for each mark that alone explains some number in the column. */
static unsigned marks_shown(const struct mr_reading *reading, size_t column)
{
    unsigned shown = 0;
    EACH_DATA_ROW(row, reading)
    {
        struct mr_decimal number;
        struct mr_slice cell = row->cells.items[column];
        if (!mr_slice_holds(cell, '.') && !mr_slice_holds(cell, ','))
            continue;
        bool point = mr_number_parse(cell, '.', &number) != MR_NUMBER_MALFORMED;
        bool comma = mr_number_parse(cell, ',', &number) != MR_NUMBER_MALFORMED;
        shown |= point == comma ? 0 : point ? POINT : COMMA;
    }
    return shown;
}

/* The job's own columns decide. Others, which may hold sizes or versions, can only confirm what the
 * separator suggests, or cast doubt on it. */
static const char *common_mark(const struct mr_layout *layout, unsigned wanted, unsigned all)
{
    bool has_semicolons = strcmp(layout->separator, ";") == 0;
    if (wanted == POINT || wanted == COMMA)
        return wanted == POINT ? "." : ",";
    if (wanted == 0 && all == COMMA)
        return has_semicolons ? "," : "?";
    return has_semicolons ? "?" : ".";
}

bool mr_find_decimal_marks(struct mr_arena *arena, struct mr_reading *reading,
                           const unsigned char *uses)
{
    struct mr_layout *layout = &reading->layout;
    unsigned *shown = MR_NEW_ARRAY(arena, unsigned, layout->width), wanted = 0, all = 0;
    for (size_t column = 0; column < layout->width; column++) {
        all |= shown[column] = marks_shown(reading, column);
        wanted |= uses[column] & MR_USED_AS_NUMBER ? shown[column] : 0;
    }
    layout->marks = common_mark(layout, wanted, all);
    layout->is_mark_known = wanted == POINT;
    if (wanted != 0 || all == 0)
        return all != 0;
    /* With no column to decide for all, each that shows a mark has its own. Between commas, a
     * quoted 38,40 is as likely a list. */
    char *marks =
        memset(mr_arena_allocate(arena, layout->width + 1, 1), layout->marks[0], layout->width);
    for (size_t column = 0; column < layout->width; column++) {
        if (shown[column] == POINT)
            marks[column] = '.';
        else if (shown[column] == COMMA && strcmp(layout->separator, ",") != 0)
            marks[column] = ',';
    }
    if (marks[strspn(marks, layout->marks)] != '\0')
        layout->marks = marks;
    return true;
}

static mr_currency first_currency(const struct mr_reading *reading, size_t column)
{
    EACH_DATA_ROW(row, reading)
    {
        struct mr_amount amount;
        struct mr_slice cell = row->cells.items[column];
        bool is_bare =
            cell.size == 0 || (mr_is_digit(cell.data[0]) && mr_is_digit(cell.data[cell.size - 1]));
        if (!is_bare &&
            (mr_amount_parse(cell, '.', &amount) == MR_NUMBER_OK ||
             mr_amount_parse(cell, ',', &amount) == MR_NUMBER_OK) &&
            amount.currency != MR_NO_CURRENCY)
            return amount.currency;
    }
    return MR_NO_CURRENCY;
}

void mr_find_currencies(struct mr_arena *arena, struct mr_reading *reading)
{
    struct mr_layout *layout = &reading->layout;
    uint64_t *currencies = MR_NEW_ARRAY(arena, uint64_t, layout->width);
    for (size_t column = 0; column < layout->width && !layout->mixes_currencies; column++)
        if ((currencies[column] = first_currency(reading, column)) != MR_NO_CURRENCY)
            layout->currencies = (mr_numbers){currencies, layout->width};
}

static bool number_at(const struct mr_layout *layout, const struct mr_sample_row *row,
                      size_t column, struct mr_decimal *number)
{
    struct mr_amount amount;
    if (mr_cell_read_number(layout, column, row->cells.items[column], &amount) != MR_CELL_READ)
        return false;
    *number = amount.number;
    return true;
}

/* Whether the row's last number is the sum of two or more in the rows next to it: all of them in
 * one direction, or those up to the next total. */
static bool adds_up(const struct mr_reading *reading, size_t at, int direction)
{
    const struct mr_layout *layout = &reading->layout;
    const struct mr_sample_row *rows = reading->sample.rows.items;
    struct mr_decimal total = {0}, sum = {0}, term;
    size_t column = layout->width, terms = 0;
    while (column > 0 && !number_at(layout, &rows[at], --column, &total))
        continue;
    for (at += (size_t)direction; at >= reading->first_data_row && at < reading->sample.rows.count;
         at += (size_t)direction) {
        if (!mr_row_fits(&rows[at], layout->width))
            continue;
        if (mr_row_label(rows[at].cells) < MR_LOOSE_LABEL &&
            mr_row_keyed_label(layout, rows[at].cells) == MR_NO_LABEL)
            terms += number_at(layout, &rows[at], column, &term) && mr_decimal_add(sum, term, &sum);
        else if (mr_decimal_compare(sum, total) == 0)
            break;
    }
    return terms > 1 && total.units != 0 && mr_decimal_compare(sum, total) == 0;
}

/* A total without a label is told from a row that lacks its key by being the only such row, and by
 * more than the chance that 1 + 2 is 3. */
static uint64_t evidence_on_bare_rows(const struct mr_reading *reading)
{
    enum { ROWS_ABOVE_MIN = 3 };
    const struct mr_sample_row *unkeyed = NULL;
    size_t above = 0;
    bool start_with_words = !reading->sample.has_last_row && reading->layout.width > 2;
    EACH_DATA_ROW(row, reading)
    {
        if (row->cells.items[0].size == 0 && unkeyed != NULL)
            return 0;
        unkeyed = row->cells.items[0].size == 0 ? row : unkeyed;
        above += unkeyed == NULL;
        start_with_words =
            start_with_words && row->cells.items[1].size > 0 &&
            !(mr_cell_is_number(row->cells.items[0]) && mr_cell_is_number(row->cells.items[1]));
    }
    if (unkeyed == NULL)
        return start_with_words ? MR_ROWS_START_WITH_WORDS : 0;
    bool is_total = above >= ROWS_ABOVE_MIN && mr_row_is_bare(unkeyed->cells) &&
                    adds_up(reading, (size_t)(unkeyed - reading->sample.rows.items), -1);
    return is_total ? MR_BARE_ROW_IS_TOTAL : 0;
}

static bool holds_mostly_words(const struct mr_reading *reading, size_t column)
{
    enum { CELLS_JUDGED = 16 };
    size_t filled = 0, words = 0;
    EACH_DATA_ROW(row, reading)
    {
        struct mr_slice cell = row->cells.items[column];
        if (filled < CELLS_JUDGED && !mr_cell_is_missing(cell)) {
            filled++;
            words += !mr_cell_is_number_or_date(cell);
        }
    }
    return 2 * words > filled;
}

static uint64_t find_label_column(const struct mr_reading *reading)
{
    for (size_t column = 0; column <= MR_LABEL_COLUMN_MAX && column + 1 < reading->layout.width;
         column++)
        if (holds_mostly_words(reading, column))
            return column;
    return 0;
}

void mr_find_totals(struct mr_reading *reading)
{
    struct mr_layout *layout = &reading->layout;
    const struct mr_sample *sample = &reading->sample;
    if (layout->keeps_totals)
        return;
    layout->totals_evidence = evidence_on_bare_rows(reading) | find_label_column(reading)
                                                                   << MR_LABEL_COLUMN_SHIFT;
    for (size_t at = reading->first_data_row; at < sample->rows.count; at++) {
        const struct mr_sample_row *row = &sample->rows.items[at];
        if (!mr_row_fits(row, layout->width))
            continue;
        enum mr_total_label label = mr_row_label(row->cells);
        bool is_last = at + 1 == sample->rows.count, is_first = at == reading->first_data_row;
        if (label < MR_LOOSE_LABEL) {
            if (mr_row_inner_label(row->cells) == MR_PLAIN_LABEL && !adds_up(reading, at, -1))
                layout->totals_evidence |= MR_INNER_LABELS_ARE_DATA;
            else if (!is_last && mr_row_keyed_label(layout, row->cells) == MR_PLAIN_LABEL &&
                     adds_up(reading, at, -1))
                layout->totals_evidence |= MR_KEYED_LABELS_ARE_TOTALS;
        } else if (is_first ? sample->has_last_row && adds_up(reading, at, 1)
                            : adds_up(reading, at, -1)) {
            if (label == MR_LOOSE_LABEL)
                layout->totals_evidence |= MR_LOOSE_LABELS_ARE_TOTALS;
            else if (label == MR_PLAIN_LABEL && !is_last)
                layout->totals_evidence |= MR_PLAIN_LABELS_ARE_TOTALS;
        }
    }
}
