#include "common/format/inference.h"

#include <math.h>

#include "common/column/parse.h"
#include "common/format/plain_values.h"

/* No number or time is written longer, and a sample has few numbers. */
enum { VALUE_SIZE_MAX = 1200, WORD_SIZE_MAX = 9, SPELLING_SLOTS = 256 };

static bool has_digit(struct mr_slice cell)
{
    bool found = false;
    for (size_t at = 0; at < cell.size; at++)
        found |= mr_is_digit(cell.data[at]);
    return found;
}

static struct mr_inferred infer_word(struct mr_slice cell)
{
    if (cell.size > WORD_SIZE_MAX)
        return (struct mr_inferred){MR_TYPE_TEXT};
    if (mr_cell_is_missing(cell))
        return (struct mr_inferred){MR_TYPE_NULL, MR_CELL_MISSING};
    if (mr_is_among(cell, "true,false"))
        return (struct mr_inferred){MR_TYPE_BOOLEAN, .truth = cell.size == strlen("true")};
    bool is_negative = mr_slice_skip(&cell, "-");
    if (mr_is_among(cell, "inf,infinity"))
        return (struct mr_inferred){
            MR_TYPE_DOUBLE, MR_CELL_INEXACT, {.nearest = is_negative ? -INFINITY : INFINITY}};
    return (struct mr_inferred){MR_TYPE_TEXT};
}

/* A telephone number may be written in groups, as in +33 612 345 678. */
static bool is_code(struct mr_slice cell, const struct mr_amount *amount)
{
    return mr_cell_is_code(cell) ||
           (cell.data[0] == '+' && mr_slice_holds(cell, ' ') && amount->currency == MR_NO_CURRENCY);
}

/* +100 is more likely an amount than a telephone number. */
static bool is_signed_amount(struct mr_slice cell)
{
    enum { LONGEST = 8 };
    return cell.data[0] == '+' && cell.data[1] != '0' && cell.size <= LONGEST;
}

/* A sheet's numbers are given in their shortest form, so any other spelling is of a cell that the
 * workbook marks as text. */
static bool is_text_of_sheet(const struct mr_layout *layout, struct mr_slice cell)
{
    if (layout->sheet == NULL)
        return false;
    size_t marks = 0;
    mr_slice_skip(&cell, "-");
    for (size_t at = 0; at < cell.size; at++) {
        if (cell.data[at] == 'e' && (cell.data[at + 1] == '+' || cell.data[at + 1] == '-'))
            return false;
        if (cell.data[at] == layout->marks[0])
            marks++;
        else if (!mr_is_digit(cell.data[at]))
            return true;
    }
    return marks > 0 && cell.data[cell.size - 1] == '0';
}

struct mr_inferred mr_infer(const struct mr_layout *layout, size_t column, struct mr_slice cell)
{
    if (cell.size > VALUE_SIZE_MAX || !has_digit(cell))
        return infer_word(cell);
    struct mr_inferred inferred = {MR_TYPE_NUMBER};
    inferred.status = mr_cell_read_number(layout, column, cell, &inferred.amount);
    if (inferred.status == MR_CELL_INEXACT)
        inferred.kind = MR_TYPE_DOUBLE;
    if (inferred.status != MR_CELL_MALFORMED) {
        if (is_code(cell, &inferred.amount))
            return (struct mr_inferred){is_signed_amount(cell) ? MR_KIND_NUMERAL : MR_KIND_CODE};
        if (inferred.status == MR_CELL_READ && is_text_of_sheet(layout, cell))
            inferred.kind = MR_KIND_NUMERAL;
        return inferred;
    }
    inferred = (struct mr_inferred){MR_TYPE_TEXT};
    enum mr_cell_status status = mr_cell_read_moment(layout, cell, &inferred.moment);
    if (status == MR_CELL_MALFORMED || inferred.moment.has_unknown_zone)
        return (struct mr_inferred){MR_TYPE_TEXT};
    inferred.status = status;
    inferred.kind = inferred.moment.precision > MR_TO_DAY ? MR_TYPE_TIMESTAMP : MR_TYPE_DATE;
    return inferred;
}

void mr_survey_cell(struct mr_findings *findings, struct mr_finding *finding,
                    const struct mr_layout *layout, size_t column, struct mr_slice cell)
{
    char mark = mr_layout_mark(layout, column);
    struct mr_decimal number = {0};
    int64_t units;
    mr_value_kind kind = MR_TYPE_NUMBER;
    if (mr_plain_number(cell, mark == ',' ? ',' : '.', &units, &number.scale) &&
        !is_text_of_sheet(layout, cell)) {
        number.units = units;
    } else if (mr_plain_date(cell, &units)) {
        kind = MR_TYPE_DATE;
    } else if (mr_plain_timestamp(cell, true, &units)) {
        kind = MR_TYPE_TIMESTAMP;
        finding->has_offsets |= cell.data[cell.size - 1] == 'Z';
    } else {
        struct mr_inferred inferred = mr_infer(layout, column, cell);
        kind = inferred.kind;
        number = inferred.amount.number;
        finding->has_offsets |= inferred.moment.has_offset;
        finding->lacks_date_order |= inferred.status == MR_CELL_AMBIGUOUS &&
                                     (kind == MR_TYPE_DATE || kind == MR_TYPE_TIMESTAMP);
        if (!layout->mixes_currencies)
            mr_finding_add_currency(finding, inferred.amount.currency);
    }
    if (kind != MR_TYPE_NULL)
        mr_finding_count(findings, finding, kind, cell);
    if (kind == MR_TYPE_NUMBER && findings->seeks_spellings)
        mr_spellings_add(findings->arena, &finding->spellings, SPELLING_SLOTS, number);
}
