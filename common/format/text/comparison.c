#include "common/format/text/comparison.h"

#include <fnmatch.h>

/* Other numbers, such as '5000' and '12340101', are not taken for dates unless they must be. */
static bool is_of_our_time(const struct mr_moment *moment)
{
    return moment->date >= 19000101 && moment->date <= 21001231;
}

int mr_quoted_parse(const struct mr_layout *layout, const char *text, bool is_ordered,
                    bool against_dates, struct mr_quoted *quoted, struct mr_error *error)
{
    *quoted = (struct mr_quoted){mr_slice_of(text), is_ordered};
    quoted->is_number =
        !against_dates && mr_number_parse(quoted->text, '.', &quoted->number) == MR_NUMBER_OK;
    enum mr_date_status status = mr_period_parse(quoted->text, layout->date_order, &quoted->moment);
    if (status == MR_DATE_OK) {
        /* As an id, '20230601' is equal only to itself. */
        quoted->is_period =
            !quoted->is_number || (is_of_our_time(&quoted->moment) &&
                                   (is_ordered || quoted->moment.precision == MR_TO_YEAR));
        return 0;
    }
    if (status == MR_DATE_NEEDS_ORDER && (is_ordered || against_dates))
        return mr_fail(error, MR_ERROR_USAGE, "that date needs --date-order");
    bool looks_like_date =
        fnmatch("[12][0-9][0-9][0-9][-/][0-9]?([0-9])?([-/ T]*)", text, FNM_EXTMATCH) == 0;
    if ((against_dates && text[0] != '\0') || (is_ordered && looks_like_date))
        return mr_fail(error, MR_ERROR_USAGE,
                       "that is no date of the calendar; write one as '2023-05-12' or '2023-05'");
    quoted->is_time =
        is_ordered && !quoted->is_number && mr_time_parse(quoted->text, &quoted->moment);
    return 0;
}

/* 05/06/2023 is in 2023 in either order. */
static bool read_year_in_any_order(struct mr_slice cell, struct mr_moment *moment)
{
    if (mr_moment_parse(cell, MR_DAY_FIRST, moment) != MR_DATE_OK &&
        mr_moment_parse(cell, MR_MONTH_FIRST, moment) != MR_DATE_OK)
        return false;
    size_t digits = 0;
    for (size_t at = 0; at < cell.size && digits < strlen("yyyy") && cell.data[at] != ':'; at++)
        digits = mr_is_digit(cell.data[at]) ? digits + 1 : 0;
    return digits == strlen("yyyy");
}

static enum mr_cell_status compare_periods(const struct mr_layout *layout, struct mr_slice cell,
                                           const struct mr_quoted *quoted, int *order)
{
    struct mr_moment moment;
    enum mr_cell_status status = mr_cell_read_period(layout, cell, &moment);
    if (status == MR_CELL_AMBIGUOUS && quoted->moment.precision == MR_TO_YEAR &&
        read_year_in_any_order(cell, &moment))
        status = MR_CELL_READ;
    if (status != MR_CELL_READ)
        return status;
    if (moment.has_offset && quoted->moment.has_offset)
        moment = mr_moment_shift(moment, quoted->moment.offset);
    else
        moment = mr_moment_in_zone(layout, moment);
    *order = mr_moment_compare(&moment, &quoted->moment);
    return status;
}

static enum mr_cell_status compare_numbers(const struct mr_layout *layout, size_t column,
                                           struct mr_slice cell, const struct mr_quoted *quoted,
                                           int *order)
{
    struct mr_amount amount;
    enum mr_cell_status status = mr_cell_read_number(layout, column, cell, &amount);
    if (status == MR_CELL_READ)
        *order = mr_decimal_compare(amount.number, quoted->number);
    if (status != MR_CELL_INEXACT)
        return status;
    double other = (double)quoted->number.units / (double)mr_power_of_ten(quoted->number.scale);
    *order = (amount.nearest > other) - (amount.nearest < other);
    return MR_CELL_READ;
}

/* Against '2023', the cell 20230601 is a date but 202306 and 35 are numbers. */
static bool is_compared_as_period(struct mr_slice cell, const struct mr_quoted *quoted)
{
    struct mr_moment moment;
    if (!quoted->is_period || !quoted->is_number || !mr_cell_is_number(cell))
        return quoted->is_period;
    return quoted->is_ordered && mr_moment_parse(cell, MR_DAY_FIRST, &moment) == MR_DATE_OK &&
           is_of_our_time(&moment);
}

enum mr_cell_status mr_cell_compare(const struct mr_layout *layout, size_t column,
                                    struct mr_slice cell, const struct mr_quoted *quoted,
                                    int *order, struct mr_error *error)
{
    struct mr_moment time;
    *order = mr_slice_compare(cell, quoted->text);
    if (is_compared_as_period(cell, quoted)) {
        enum mr_cell_status status = compare_periods(layout, cell, quoted, order);
        bool may_be_text = quoted->is_number && !quoted->is_ordered;
        if (status == MR_CELL_READ || (may_be_text && status != MR_CELL_AMBIGUOUS))
            return MR_CELL_READ;
        if (status != MR_CELL_MISSING)
            mr_cell_refuse_moment(layout, column, cell, status, error);
        return status;
    }
    if (quoted->is_number && quoted->is_ordered) {
        enum mr_cell_status status = compare_numbers(layout, column, cell, quoted, order);
        if (status == MR_CELL_MALFORMED && !mr_cell_is_number(cell) && !mr_cell_is_date(cell))
            return MR_CELL_READ;
        if (status != MR_CELL_READ && status != MR_CELL_MISSING)
            mr_cell_refuse_number(layout, column, cell, status, error);
        return status;
    }
    if (quoted->is_time && mr_time_parse(cell, &time))
        *order = mr_moment_compare(&time, &quoted->moment);
    return quoted->is_time && mr_cell_is_missing(cell) ? MR_CELL_MISSING : MR_CELL_READ;
}
