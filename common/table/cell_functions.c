#include "common/table/cell_functions.h"

#include "common/expression/kernel.h"
#include "common/format/converter.h"
#include "common/format/text/cell_order.h"

/* A function of one cell. */
struct reading {
    struct mr_function function; /* first, so that a call leads back here */
    struct mr_row_scope *scope;
    const struct mr_layout *layout;
    size_t place;
    mr_currency currency; /* of the cells so far, for those that `number` does not read */
    union {
        struct number_reading *number;
        struct {
            const struct mr_condition *condition;
            struct mr_quoted quoted;
        };
    };
};

static struct reading *reading_of(const struct mr_call *call)
{
    return (struct reading *)call->expression->function;
}

const struct mr_expression *mr_own_call(struct mr_expression_builder *builder,
                                        const struct mr_function *function, struct mr_type type,
                                        mr_expressions arguments)
{
    return mr_build_node(builder, (struct mr_expression){MR_CALL, type, .arguments = arguments,
                                                         .function = function});
}

static struct reading *new_reading(struct mr_row_scope *scope, const struct mr_cell *cell,
                                   const char *name, int (*kernel)(struct mr_call *))
{
    static const struct mr_layout printed = {.width = 1, .marks = "."};
    struct reading *reading = MR_NEW(scope->arena, struct reading);
    *reading = (struct reading){{name, .kernel = kernel, MR_CAN_FAIL},
                                scope,
                                cell != NULL ? cell->layout : &printed,
                                cell != NULL ? cell->place : 0};
    return reading;
}

static const struct mr_expression *read_cell(struct reading *reading, struct mr_cell *cell,
                                             struct mr_type type)
{
    return mr_own_call(&reading->scope->builder, &reading->function, type,
                       MR_ARGUMENTS(mr_cell_text(reading->scope, cell)));
}

/* ---- Numbers: the scan's converter, on the rows that are asked for ---- */

struct number_reading {
    struct mr_table table;
    struct mr_scan_request request;
    struct mr_scan_column wanted;
    struct mr_column_facts facts;
    struct mr_file_column column;
    struct mr_file_scan batch;
    struct mr_converter converter;
    struct mr_slice *gathered;
};

static void free_causes(void *batch)
{
    mr_arena_free(&((struct mr_file_scan *)batch)->causes);
}

/* It waits for the first rows, since most bindings only try a layout. */
static void open_converter(const struct reading *reading, struct mr_type type)
{
    struct mr_row_scope *scope = reading->scope;
    struct number_reading *number = reading->number;
    size_t capacity = mr_batch_capacity(scope->columns.count);
    number->table.is_certain = !scope->checks_guesses;
    number->request.table = &number->table;
    number->wanted.reading = MR_READ_NUMBER;
    number->column = (struct mr_file_column){"", type, type, &number->wanted, &number->facts};
    number->batch =
        (struct mr_file_scan){scope->arena, &number->request, .capacity = capacity,
                              .faults = MR_NEW_ARRAY(scope->arena, struct mr_row_fault, capacity)};
    mr_arena_defer(scope->arena, free_causes, &number->batch);
    mr_converter_init(&number->converter, &number->batch, &number->column, reading->layout,
                      reading->place);
    number->converter.reader.takes_nearest = !scope->request->takes_doubles;
    number->gathered = number->converter.cells;
}

static int refuse_first_fault(struct mr_call *call, const struct reading *reading)
{
    const struct mr_row_fault *fault = reading->number->batch.faults;
    while (fault->kind == MR_NO_FAULT)
        fault++;
    reading->scope->has_misfit = fault->kind == MR_FAULT_MISFIT && reading->scope->checks_guesses;
    return mr_fail(call->error, fault->error_kind, "%s", fault->cause);
}

static void scatter(struct mr_call *call, const struct mr_vector *from)
{
    const mr_rows rows = call->rows;
    call->result.form = from->form;
    call->result.scale = from->scale;
    for (size_t i = 0; i < rows.count; i++) {
        if (mr_is_null(from, i))
            mr_give_null(call, rows.items[i]);
        else if (from->form == MR_FORM_DECIMALS)
            call->result.decimals[rows.items[i]] = from->decimals[i];
        else
            mr_store64(call->result.integers + rows.items[i], mr_load64(from->integers + i));
    }
}

static int read_numbers(struct mr_call *call)
{
    const struct reading *reading = reading_of(call);
    struct number_reading *number = reading->number;
    const mr_rows rows = call->rows;
    struct mr_slice *texts = call->arguments[0].vector.texts;
    bool is_dense = rows.items[rows.count - 1] == rows.count - 1 && call->result.nulls == NULL;
    if (number->gathered == NULL)
        open_converter(reading, call->expression->type);
    for (size_t i = 0; !is_dense && i < rows.count; i++)
        number->gathered[i] = texts[rows.items[i]];
    number->converter.cells = is_dense ? texts : number->gathered;
    mr_file_scan_clear(&number->batch);
    number->batch.count = rows.count;
    struct mr_vector numbers = mr_convert(&number->converter);
    if (number->batch.fault_count > 0)
        return refuse_first_fault(call, reading);
    if (is_dense)
        call->result = numbers;
    else
        scatter(call, &numbers);
    return 0;
}

const struct mr_expression *mr_cell_number(struct mr_row_scope *scope, struct mr_cell *cell)
{
    if (cell->number != NULL || (cell->number = mr_cell_stored_number(scope, cell)) != NULL)
        return cell->number;
    struct mr_number_facts known = mr_cell_number_facts(scope, cell);
    struct reading *reading = new_reading(scope, cell, "number", read_numbers);
    reading->number = MR_NEW(scope->arena, struct number_reading);
    reading->number->facts.currency = known.currency;
    bool is_double = known.is_inexact && scope->request->takes_doubles;
    return cell->number = read_cell(reading, cell, is_double ? MR_TYPE(DOUBLE) : MR_TYPE(NUMBER));
}

/* ---- Dates and keys ---- */

MR_ROW_KERNEL(read_dates)
{
    const struct reading *reading = reading_of(call);
    struct mr_slice cell = mr_text_argument(call, 0, row);
    struct mr_moment moment;
    enum mr_cell_status status = mr_cell_read_moment(reading->layout, cell, &moment);
    if (status == MR_CELL_MISSING)
        return mr_give_null(call, row);
    if (status == MR_CELL_MALFORMED && call->variant != MR_DAY &&
        mr_month_parse(cell, &moment.date))
        return mr_give_integer(call, row,
                               mr_date_truncate(moment.date, (enum mr_date_unit)call->variant));
    if (status != MR_CELL_READ)
        return mr_cell_refuse_moment(reading->layout, reading->place, cell, status, call->error);
    uint32_t date = mr_moment_in_zone(reading->layout, moment).date;
    return mr_give_integer(call, row, mr_date_truncate(date, (enum mr_date_unit)call->variant));
}

const struct mr_expression *mr_cell_date(struct mr_row_scope *scope, struct mr_cell *cell,
                                         enum mr_date_unit unit)
{
    struct reading *reading = new_reading(scope, cell, "date", read_dates);
    reading->function.variant = (int)unit;
    return read_cell(reading, cell, MR_TYPE(NUMBER));
}

MR_ROW_KERNEL(read_join_keys)
{
    const struct reading *reading = reading_of(call);
    struct mr_slice cell = mr_text_argument(call, 0, row);
    return cell.size == 0
               ? mr_give_null(call, row)
               : mr_give_text(call, row, mr_cell_as_key(reading->layout, reading->place, cell));
}

const struct mr_expression *mr_cell_join_key(struct mr_row_scope *scope, struct mr_cell *cell)
{
    return read_cell(new_reading(scope, cell, "join_key", read_join_keys), cell, MR_TYPE(TEXT));
}

/* A currency that the plan does not know of may differ from one that another task meets. */
static int keep_currency(struct mr_call *call, struct mr_slice cell, mr_currency currency)
{
    struct reading *reading = reading_of(call);
    if (MR_UNLIKELY(currency != reading->currency) && reading->scope->checks_guesses) {
        reading->scope->has_misfit = true;
        return mr_fail(call->error, MR_ERROR_INPUT, "%s has a currency, which the first rows lack",
                       MR_SHOW(cell));
    }
    reading->currency = currency;
    return 0;
}

MR_ROW_KERNEL(read_sort_keys)
{
    struct reading *reading = reading_of(call);
    struct mr_slice cell = mr_text_argument(call, 0, row);
    mr_currency currency = reading->currency;
    if (mr_key_put_cell(call->text, reading->layout, reading->place, cell, MR_ASCENDING, &currency,
                        call->error) != 0 ||
        keep_currency(call, cell, currency) != 0)
        return -1;
    return mr_give_made_text(call, row);
}

const struct mr_expression *mr_cell_sort_key(struct mr_row_scope *scope, struct mr_cell *cell)
{
    struct reading *reading = new_reading(scope, cell, "sort_key", read_sort_keys);
    reading->currency = mr_cell_number_facts(scope, cell).currency;
    return read_cell(reading, cell, MR_TYPE(TEXT));
}

/* ---- Comparisons with text ---- */

MR_ROW_KERNEL(test_pattern)
{
    const struct mr_condition *condition = reading_of(call)->condition;
    int found = mr_pattern_search(condition->pattern, mr_text_argument(call, 0, row), call->error);
    return found < 0 ? -1 : mr_give_boolean(call, row, condition->holds_if[found]);
}

/* Of a cell that is compared with a number, and may be one. */
static int check_currency(struct mr_call *call, struct mr_slice cell)
{
    const struct reading *reading = reading_of(call);
    struct mr_amount amount;
    mr_currency currency = reading->currency;
    if (cell.size == 0 || (mr_is_digit(cell.data[0]) && mr_is_digit(cell.data[cell.size - 1])) ||
        mr_cell_read_number(reading->layout, reading->place, cell, &amount) != MR_CELL_READ)
        return 0;
    if (mr_cell_check_currency(reading->layout, reading->place, cell, amount.currency, &currency,
                               call->error) != 0)
        return -1;
    return keep_currency(call, cell, currency);
}

MR_ROW_KERNEL(test_quoted)
{
    const struct reading *reading = reading_of(call);
    struct mr_slice cell = mr_text_argument(call, 0, row);
    int order;
    if (reading->quoted.is_number && reading->quoted.is_ordered && check_currency(call, cell) != 0)
        return -1;
    enum mr_cell_status status = mr_cell_compare(reading->layout, reading->place, cell,
                                                 &reading->quoted, &order, call->error);
    if (status != MR_CELL_READ)
        return status == MR_CELL_MISSING ? mr_give_null(call, row) : -1;
    return mr_give_boolean(call, row, reading->condition->holds_if[1 + (order > 0) - (order < 0)]);
}

const struct mr_expression *mr_text_test(struct mr_row_scope *scope,
                                         const struct mr_expression *text,
                                         const struct mr_cell *cell,
                                         const struct mr_condition *condition,
                                         struct mr_quoted quoted)
{
    struct reading *reading =
        new_reading(scope, cell, "test", condition->pattern != NULL ? test_pattern : test_quoted);
    reading->condition = condition;
    reading->quoted = quoted;
    if (cell != NULL)
        reading->currency = mr_cell_number_facts(scope, cell).currency;
    return mr_own_call(&scope->builder, &reading->function, MR_TYPE(BOOLEAN), MR_ARGUMENTS(text));
}
