#include "common/format/text/cell.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "common/value/calendar.h"
#include "common/value/zone.h"

/* White space is ASCII's, U+00A0 (c2 a0) and U+3000 (e3 80 80). */
const unsigned char mr_cell_edges[256] = {
    [' '] = 3,  ['\t'] = 3, ['\r'] = 3, ['\n'] = 3, [0xc2] = 1,
    [0xa0] = 2, [0xe3] = 1, [0x80] = 2, ['='] = 1,  ['`'] = 1,
};

static bool is_ascii_space(char byte)
{
    return mr_is_blank(byte) || byte == '\r' || byte == '\n';
}

static bool drop_ending(struct mr_slice *text, const char *ending)
{
    size_t size = strlen(ending);
    if (text->size < size || memcmp(text->data + text->size - size, ending, size) != 0)
        return false;
    text->size -= size;
    return true;
}

static struct mr_slice trim(struct mr_slice cell)
{
    do
        while (cell.size > 0 && is_ascii_space(cell.data[0]))
            cell = mr_slice_from(cell, 1);
    while (mr_slice_skip(&cell, "\u00a0") || mr_slice_skip(&cell, "\u3000"));
    do
        while (cell.size > 0 && is_ascii_space(cell.data[cell.size - 1]))
            cell.size--;
    while (drop_ending(&cell, "\u00a0") || drop_ending(&cell, "\u3000"));
    return cell;
}

/* Exporters write ="0012" so that a spreadsheet keeps the zeros. ="a"&"b" is a formula. */
static struct mr_slice unguard(const struct mr_layout *layout, size_t column, struct mr_slice cell)
{
    struct mr_slice inside = cell;
    if (mr_slice_skip(&inside, "=\"") && drop_ending(&inside, "\"") && !mr_slice_holds(inside, '"'))
        return inside;
    if (layout->backticks != NULL && column < layout->width && layout->backticks[column] == '`')
        mr_slice_skip(&cell, "`");
    return cell;
}

struct mr_slice mr_cell_clean(const struct mr_layout *layout, size_t column, struct mr_slice cell)
{
    if (!layout->is_exact && mr_cell_may_need_cleaning(cell))
        cell = layout->keeps_padding ? unguard(layout, column, cell)
                                     : trim(unguard(layout, column, trim(cell)));
    MR_EACH(null, layout->nulls)
        if (cell.size > 0 && cell.data[0] == **null && mr_slice_equal(cell, mr_slice_of(*null)))
            cell.size = 0;
    return cell;
}

bool mr_cell_is_missing(struct mr_slice cell)
{
    static const char *const words[] = {"", "-", "--", "NA", "N/A", "NULL", "None", "NaN", "\\N"};
    cell = trim(cell);
    if (cell.size > 0 && mr_is_digit(cell.data[0]))
        return false;
    for (size_t i = 0; cell.size <= strlen("NULL") && i < MR_COUNT(words); i++)
        if (cell.size == strlen(words[i]) && strncasecmp(cell.data, words[i], cell.size) == 0)
            return true;
    return false;
}

static size_t count_digits(struct mr_slice text)
{
    size_t count = 0;
    while (count < text.size && mr_is_digit(text.data[count]))
        count++;
    return count;
}

bool mr_cell_is_code(struct mr_slice cell)
{
    if (mr_slice_skip(&cell, "０"))
        return cell.size > 0 && !mr_slice_skip(&cell, "．") && !mr_slice_skip(&cell, ".");
    bool has_plus = mr_slice_skip(&cell, "+");
    size_t digits = count_digits(cell);
    return (digits > 1 && cell.data[0] == '0') ||
           (digits == cell.size && (has_plus ? digits > 0 : digits > MR_DECIMAL_DIGITS_MAX));
}

struct mr_slice mr_cell_as_key(const struct mr_layout *layout, size_t column, struct mr_slice cell)
{
    if (cell.size < strlen("0.0") || cell.data[cell.size - 1] != '0')
        return cell;
    size_t sign = cell.data[0] == '-', digits = count_digits(mr_slice_from(cell, sign));
    size_t whole = sign + digits;
    if (digits == 0 || whole == cell.size || (digits > 1 && cell.data[sign] == '0'))
        return cell;
    for (size_t at = whole + 1; at < cell.size; at++)
        if (cell.data[at] != '0')
            return cell;
    char mark = mr_layout_mark(layout, column), found = cell.data[whole];
    bool could_be_thousands = cell.size - whole == strlen(".000") && digits <= 3;
    bool is_mark = found == mark
                       ? mark != MR_MARK_UNSETTLED
                       : !could_be_thousands && (found == '.' || (found == ',' && mark != '.'));
    return is_mark ? (struct mr_slice){cell.data, whole} : cell;
}

bool mr_cell_is_number(struct mr_slice cell)
{
    struct mr_decimal number;
    mr_slice_skip(&cell, "`");
    return mr_number_parse(cell, '.', &number) != MR_NUMBER_MALFORMED ||
           mr_number_parse(cell, ',', &number) != MR_NUMBER_MALFORMED;
}

bool mr_cell_is_date(struct mr_slice cell)
{
    uint32_t date;
    mr_slice_skip(&cell, "`");
    return mr_date_parse(cell, MR_DAY_FIRST, &date) == MR_DATE_OK ||
           mr_date_parse(cell, MR_MONTH_FIRST, &date) == MR_DATE_OK;
}

/* 1.250 € is no more likely to have a decimal point than a decimal comma, whatever the default.
 * €1,250 is how it is written in English. */
static bool casts_doubt_on_point(const struct mr_layout *layout, struct mr_slice cell,
                                 const struct mr_amount *amount)
{
    return amount->currency != MR_NO_CURRENCY && !layout->is_mark_known &&
           mr_currency_has_decimal_comma(amount->currency) &&
           (amount->has_currency_last || mr_slice_holds(cell, '.'));
}

enum mr_cell_status mr_cell_read_number(const struct mr_layout *layout, size_t column,
                                        struct mr_slice cell, struct mr_amount *amount)
{
    char mark = mr_layout_mark(layout, column);
    enum mr_number_status status = mr_amount_parse(cell, mark == ',' ? ',' : '.', amount);
    if (mark == MR_MARK_UNSETTLED ||
        (mark == '.' && status == MR_NUMBER_OK && casts_doubt_on_point(layout, cell, amount))) {
        struct mr_amount other;
        enum mr_number_status other_status = mr_amount_parse(cell, ',', &other);
        if (status == MR_NUMBER_MALFORMED) {
            *amount = other;
            status = other_status;
        } else if (other_status == MR_NUMBER_OK &&
                   mr_decimal_compare(amount->number, other.number) != 0) {
            return MR_CELL_AMBIGUOUS;
        }
    }
    if (status == MR_NUMBER_MALFORMED)
        return mr_cell_is_missing(cell) ? MR_CELL_MISSING : MR_CELL_MALFORMED;
    if (status == MR_NUMBER_OK)
        return MR_CELL_READ;
    return isinf(amount->nearest) || amount->nearest == 0 ? MR_CELL_MALFORMED : MR_CELL_INEXACT;
}

static enum mr_cell_status status_of_date(enum mr_date_status status, struct mr_slice cell)
{
    if (status == MR_DATE_MALFORMED)
        return mr_cell_is_missing(cell) ? MR_CELL_MISSING : MR_CELL_MALFORMED;
    return status == MR_DATE_OK ? MR_CELL_READ : MR_CELL_AMBIGUOUS;
}

enum mr_cell_status mr_cell_read_moment(const struct mr_layout *layout, struct mr_slice cell,
                                        struct mr_moment *moment)
{
    return status_of_date(mr_moment_parse(cell, layout->date_order, moment), cell);
}

enum mr_cell_status mr_cell_read_period(const struct mr_layout *layout, struct mr_slice cell,
                                        struct mr_moment *moment)
{
    return status_of_date(mr_period_parse(cell, layout->date_order, moment), cell);
}

/* A zone learns its rules as it is asked, so the last one is kept for as long as the process lives.
 * Reading the format has shown that it opens. */
static struct mr_zone *zone_named(const char *name)
{
    static struct mr_arena arena;
    static struct mr_zone *zone;
    static const char *kept_name;
    if (kept_name == NULL || strcmp(name, kept_name) != 0) {
        struct mr_error ignored;
        mr_arena_free(&arena);
        kept_name = mr_arena_text(&arena, name);
        if (mr_zone_open(&arena, name, &zone, &ignored) != 0)
            abort();
    }
    return zone;
}

struct mr_moment mr_moment_in_zone(const struct mr_layout *layout, struct mr_moment moment)
{
    if (layout->time_zone == NULL || !moment.has_offset)
        return moment;
    int64_t instant =
        mr_floor_divide(mr_moment_clock(&moment), MR_MICROSECONDS_A_SECOND) - moment.offset;
    return mr_moment_shift(moment, mr_zone_offset(zone_named(layout->time_zone), instant));
}

static int refuse(const struct mr_layout *layout, size_t column, struct mr_slice cell,
                  enum mr_error_kind kind, const char *cause, struct mr_error *error)
{
    const char *name = layout->names.count > 0 ? layout->names.items[column] : "";
    return mr_fail(error, kind, "column %zu%s%.100s%s: %s %s", column + 1,
                   name[0] != '\0' ? " (" : "", name, name[0] != '\0' ? ")" : "", MR_SHOW(cell),
                   cause);
}

static const char *why_no_number(struct mr_slice cell, char mark)
{
    struct mr_amount amount;
    if (mr_amount_parse(cell, mark == ',' ? ',' : '.', &amount) == MR_NUMBER_TOO_LONG)
        return "is past " MR_DECIMAL_LIMITS;
    if (mr_amount_parse(cell, mark == ',' ? '.' : ',', &amount) == MR_NUMBER_OK)
        return mark == ',' ? "is not a number with a decimal comma; --decimal sets the mark"
                           : "is not a number with a decimal point; --decimal sets the mark";
    if (mr_cell_is_date(cell))
        return "is not a number; day() reads a date, as in max(day(date)) or by=day(date)";
    return "is not a number";
}

int mr_cell_refuse_number(const struct mr_layout *layout, size_t column, struct mr_slice cell,
                          enum mr_cell_status status, struct mr_error *error)
{
    if (status == MR_CELL_AMBIGUOUS)
        return refuse(layout, column, cell, MR_ERROR_USAGE,
                      "can be read in two ways; say --decimal point or --decimal comma", error);
    return refuse(layout, column, cell, MR_ERROR_INPUT,
                  why_no_number(cell, mr_layout_mark(layout, column)), error);
}

int mr_cell_refuse_moment(const struct mr_layout *layout, size_t column, struct mr_slice cell,
                          enum mr_cell_status status, struct mr_error *error)
{
    if (status == MR_CELL_AMBIGUOUS)
        return refuse(layout, column, cell, MR_ERROR_USAGE,
                      "needs --date-order dmy or --date-order mdy", error);
    return refuse(layout, column, cell, MR_ERROR_INPUT, "is not a date, such as 2023-05-12", error);
}

int mr_cell_check_currency(const struct mr_layout *layout, size_t column, struct mr_slice cell,
                           mr_currency found, mr_currency *known, struct mr_error *error)
{
    if (found == MR_NO_CURRENCY || found == *known || layout->mixes_currencies)
        return 0;
    if (*known == MR_NO_CURRENCY) {
        *known = found;
        return 0;
    }
    refuse(layout, column, cell, MR_ERROR_USAGE, "is in", error);
    mr_error_append(error,
                    " %s, but the column also has %s; --any-currency takes them as plain numbers",
                    mr_currency_name_of(found).text, mr_currency_name_of(*known).text);
    return -1;
}
