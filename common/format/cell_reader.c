#include "common/format/cell_reader.h"

#include "common/column/parse.h"
#include "common/format/inference.h"

struct mr_cell_reader mr_cell_reader_of(struct mr_file_scan *scan,
                                        const struct mr_file_column *column,
                                        const struct mr_layout *layout, size_t place)
{
    bool is_recorded = mr_layout_records_type(layout, place);
    bool must_be_number = column->wanted->reading == MR_READ_NUMBER;
    bool is_spelt_freely = strcmp(mr_layout_recorded_type(layout, place), "text") == 0;
    bool is_ours =
        column->facts->is_recorded || (is_recorded && layout->is_exact && !is_spelt_freely);
    return (struct mr_cell_reader){scan,
                                   layout,
                                   place,
                                   column->facts->is_declared || is_recorded || must_be_number,
                                   column->facts->currency,
                                   is_ours && !must_be_number};
}

static const char *name_of(const struct mr_cell_reader *reader)
{
    mr_texts names = reader->layout->names;
    return reader->place < names.count
               ? names.items[reader->place]
               : mr_arena_format(&reader->scan->causes, "%zu", reader->place + 1);
}

static void refuse(struct mr_cell_reader *reader, enum mr_fault_kind kind, struct mr_type type,
                   struct mr_slice cell, size_t row)
{
    struct mr_error error;
    if (type.kind == MR_TYPE_NULL)
        mr_error_set(&error, MR_ERROR_INPUT, "column %s: %s follows rows that had no value",
                     name_of(reader), MR_SHOW(cell));
    else
        mr_error_set(&error, MR_ERROR_INPUT, "column %s: %s is not of the type %.200s",
                     name_of(reader), MR_SHOW(cell), mr_type_name(&reader->scan->causes, type));
    mr_file_scan_fault(reader->scan, row, kind, &error);
}

void mr_refuse_cell(struct mr_cell_reader *reader, struct mr_type type, struct mr_slice cell,
                    size_t row)
{
    refuse(reader, reader->is_declared ? MR_FAULT_BAD_RECORD : MR_FAULT_MISFIT, type, cell, row);
}

static bool is_numeric(mr_value_kind kind)
{
    return kind == MR_TYPE_NUMBER || kind == MR_TYPE_DOUBLE;
}

static bool is_temporal(mr_value_kind kind)
{
    return kind == MR_TYPE_DATE || kind == MR_TYPE_TIMESTAMP;
}

static bool fits(mr_value_kind kind, struct mr_type type)
{
    return kind == type.kind || (kind == MR_TYPE_NUMBER && type.kind == MR_TYPE_DOUBLE) ||
           (kind == MR_TYPE_DATE && type.kind == MR_TYPE_TIMESTAMP);
}

/* For a declared type that the cell would not have by itself: 007 as a number, 20230512 as a date.
 */
static struct mr_inferred insist(const struct mr_cell_reader *reader, struct mr_type type,
                                 struct mr_slice cell)
{
    struct mr_inferred value = {type.kind, MR_CELL_MALFORMED};
    if (is_numeric(type.kind)) {
        value.status = mr_cell_read_number(reader->layout, reader->place, cell, &value.amount);
    } else if (is_temporal(type.kind)) {
        value.status = mr_cell_read_moment(reader->layout, cell, &value.moment);
    } else if (type.kind == MR_TYPE_BOOLEAN) {
        value.truth = mr_is_among(cell, "t,yes,y,1");
        value.status = value.truth || mr_is_among(cell, "f,no,n,0") ? MR_CELL_READ : value.status;
    }
    return value;
}

/* What all tasks must agree on is the plan's to know: whether a column is exact, whether its times
 * are instants, and its currency. */
static bool surprises_plan(const struct mr_cell_reader *reader, struct mr_type type,
                           const struct mr_inferred *value)
{
    mr_currency found = reader->layout->mixes_currencies ? MR_NO_CURRENCY : value->amount.currency;
    if (reader->scan->request->table->is_certain)
        return false;
    if (value->status == MR_CELL_INEXACT && type.kind == MR_TYPE_NUMBER && !reader->takes_nearest)
        return true;
    if (value->moment.has_offset && !reader->is_declared)
        return !type.has_zone;
    return found != MR_NO_CURRENCY && found != reader->currency &&
           (reader->currency == MR_NO_CURRENCY || !reader->is_declared);
}

static int take_number(struct mr_cell_reader *reader, struct mr_type type, struct mr_slice cell,
                       const struct mr_inferred *value, struct mr_scalar *scalar,
                       struct mr_error *error)
{
    struct mr_amount amount = value->amount;
    bool is_exact = value->status == MR_CELL_READ;
    if (!is_exact && value->status != MR_CELL_INEXACT)
        return mr_cell_refuse_number(reader->layout, reader->place, cell, value->status, error);
    if (mr_cell_check_currency(reader->layout, reader->place, cell, amount.currency,
                               &reader->currency, error) != 0)
        return -1;
    if (type.kind == MR_TYPE_DOUBLE)
        *scalar = mr_double_scalar(is_exact ? mr_decimal_to_double(amount.number) : amount.nearest);
    else if (is_exact || mr_decimal_holding(amount.nearest, &amount.number))
        *scalar = mr_number_scalar(amount.number);
    else
        return mr_cell_refuse_number(reader->layout, reader->place, cell, value->status, error);
    return 0;
}

static int take_time(struct mr_cell_reader *reader, struct mr_type type, struct mr_slice cell,
                     const struct mr_inferred *value, struct mr_scalar *scalar,
                     struct mr_error *error)
{
    struct mr_moment moment = value->moment;
    if (value->status != MR_CELL_READ)
        return mr_cell_refuse_moment(reader->layout, reader->place, cell, value->status, error);
    if (moment.has_offset)
        moment = reader->layout->time_zone != NULL ? mr_moment_in_zone(reader->layout, moment)
                                                   : mr_moment_shift(moment, 0);
    *scalar = mr_time_scalar(type.kind == MR_TYPE_DATE ? mr_moment_days(&moment)
                                                       : mr_moment_clock(&moment));
    return 0;
}

struct mr_scalar mr_read_cell(struct mr_cell_reader *reader, struct mr_type type,
                              struct mr_slice cell, size_t row)
{
    struct mr_scalar scalar, none = mr_null_scalar(type);
    bool is_as_printed = reader->is_as_printed || type.kind == MR_TYPE_INTERVAL;
    if (cell.size == 0)
        return none;
    if (is_as_printed && mr_parse_scalar(type, cell, &scalar))
        return scalar;
    struct mr_inferred value = mr_infer(reader->layout, reader->place, cell);
    if (value.kind == MR_TYPE_NULL)
        return none;
    if (!fits(value.kind, type) && reader->is_declared)
        value = insist(reader, type, cell);
    if (!fits(value.kind, type) || surprises_plan(reader, type, &value)) {
        refuse(reader, MR_FAULT_MISFIT, type, cell, row);
        return none;
    }
    struct mr_error error;
    if (is_numeric(type.kind) || is_temporal(type.kind)) {
        if ((is_numeric(type.kind) ? take_number : take_time)(reader, type, cell, &value, &scalar,
                                                              &error) == 0)
            return scalar;
        mr_file_scan_fault(reader->scan, row, MR_FAULT_BAD_RECORD, &error);
    } else if (value.status == MR_CELL_READ) {
        return mr_boolean_scalar(value.truth);
    } else {
        mr_refuse_cell(reader, type, cell, row);
    }
    return none;
}
