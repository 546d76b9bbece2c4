#include "common/format/text/cell_order.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/value/calendar.h"

enum rank { HUGE_NEGATIVE = 1, NUMBER, HUGE_POSITIVE, MOMENT, TEXT };
/* Where a number stands to the exact one that is nearest to it. */
enum side { BELOW, EXACT, ABOVE };

static void put_byte(struct mr_buffer *key, unsigned byte, enum mr_direction direction)
{
    mr_buffer_append_byte(key, (char)(byte ^ direction));
}

static void put_double(struct mr_buffer *key, double value, enum mr_direction direction)
{
    uint64_t bits = mr_load64(&value);
    bits = value < 0 ? ~bits : bits | UINT64_C(1) << 63;
    for (int shift = 56; shift >= 0; shift -= 8)
        put_byte(key, bits >> shift & 0xff, direction);
}

static void put_inexact(struct mr_buffer *key, double value, enum mr_direction direction)
{
    char text[64];
    struct mr_decimal rounded;
    if (fabs(value) < 1e38) {
        (void)snprintf(text, sizeof text, "%.*f", fabs(value) < 1e18 ? MR_DECIMAL_SCALE_MAX : 0,
                       value);
        (void)mr_number_parse(mr_slice_of(text), '.', &rounded);
        put_byte(key, NUMBER, direction);
        mr_key_put_decimal(key, rounded, direction);
        put_byte(key, value < strtod(text, NULL) ? BELOW : ABOVE, direction);
    } else {
        put_byte(key, value < 0 ? HUGE_NEGATIVE : HUGE_POSITIVE, direction);
    }
    put_double(key, value, direction);
}

/* A period sorts as its start, and a time with an offset as its instant. */
static void put_moment(struct mr_buffer *key, const struct mr_layout *layout,
                       struct mr_moment moment, enum mr_direction direction)
{
    if (moment.has_offset)
        moment = layout->time_zone != NULL ? mr_moment_in_zone(layout, moment)
                                           : mr_moment_shift(moment, 0);
    put_byte(key, MOMENT, direction);
    mr_key_put_integer(key, moment.date * MR_MICROSECONDS_A_DAY + moment.microseconds, direction);
}

/* A full-width one starts with ef. */
static bool may_hold_digit(struct mr_slice cell)
{
    enum { LATEST = 32 }; /* past that of "Wednesday, September 30" */
    for (size_t at = 0; at < MR_MIN(cell.size, LATEST); at++)
        if (mr_is_digit(cell.data[at]) || cell.data[at] == '\xef')
            return true;
    return false;
}

/* These two return 1 if the cell was of their kind. */
static int try_number(struct mr_buffer *key, const struct mr_layout *layout, size_t column,
                      struct mr_slice cell, enum mr_direction direction, mr_currency *currency,
                      struct mr_error *error)
{
    struct mr_amount amount = {0};
    char mark = mr_layout_mark(layout, column);
    enum mr_cell_status status = MR_CELL_READ;
    if (mark == MR_MARK_UNSETTLED || !mr_number_parse_plain(cell, mark, &amount.number))
        status = mr_cell_read_number(layout, column, cell, &amount);
    if (status == MR_CELL_AMBIGUOUS)
        return mr_cell_refuse_number(layout, column, cell, status, error);
    if ((status != MR_CELL_READ && status != MR_CELL_INEXACT) ||
        (cell.data[0] != '+' && mr_cell_is_code(cell)))
        return 0;
    if (status == MR_CELL_INEXACT) {
        put_inexact(key, amount.nearest, direction);
    } else {
        put_byte(key, NUMBER, direction);
        mr_key_put_decimal(key, amount.number, direction);
        put_byte(key, EXACT, direction);
    }
    return mr_cell_check_currency(layout, column, cell, amount.currency, currency, error) == 0 ? 1
                                                                                               : -1;
}

static int try_moment(struct mr_buffer *key, const struct mr_layout *layout, size_t column,
                      struct mr_slice cell, enum mr_direction direction, struct mr_error *error)
{
    struct mr_moment moment;
    enum mr_cell_status status = mr_cell_read_period(layout, cell, &moment);
    if (status == MR_CELL_AMBIGUOUS)
        return mr_cell_refuse_moment(layout, column, cell, status, error);
    bool is_code = status == MR_CELL_READ && moment.date < 10000101; /* 0012, or 0123-04 */
    if (is_code || mr_cell_is_number(cell) ||
        (status != MR_CELL_READ && !mr_time_parse(cell, &moment)))
        return 0;
    put_moment(key, layout, moment, direction);
    return 1;
}

int mr_key_put_cell(struct mr_buffer *key, const struct mr_layout *layout, size_t column,
                    struct mr_slice cell, enum mr_direction direction, mr_currency *currency,
                    struct mr_error *error)
{
    int found = 0;
    if (may_hold_digit(cell) &&
        (found = try_number(key, layout, column, cell, direction, currency, error)) == 0)
        found = try_moment(key, layout, column, cell, direction, error);
    if (found == 0) {
        put_byte(key, TEXT, direction);
        mr_key_put_text(key, cell, direction);
    }
    return found < 0 ? -1 : 0;
}
