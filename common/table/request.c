#include "common/table/request.h"

#include "common/format/text/recorded_types.h"
#include "common/table/cell_functions.h"
#include "common/table/syntax.h"
#include "common/text/utf8.h"
#include "common/value/number_text.h"

struct binding {
    struct mr_arena *arena;
    struct mr_error *error;
    const struct mr_request *request;
    const struct mr_layout *model;
    struct mr_row_scope *scope;
    struct mr_bound_request *bound;
};

static struct mr_bound_value value_of_cell(struct mr_row_scope *scope, struct mr_cell *cell,
                                           enum mr_value_type type)
{
    bool has_mark =
        cell->layout->marks != NULL; /* one that is only tried for its header has none */
    struct mr_bound_value value = {
        cell->name,
        type,
        .is_cell = true,
        cell->is_whole_column ? cell->column : SIZE_MAX,
        .mark = (char)(has_mark ? mr_layout_mark(cell->layout, cell->place) : '.'),
        cell->recorded_type};
    if (type == MR_AS_NUMBER || type == MR_AS_SORT_KEY)
        mr_scope_use(scope, cell, MR_USED_AS_NUMBER);
    if (type == MR_AS_NUMBER)
        value.number = mr_cell_number(scope, cell);
    if (type == MR_AS_KEY)
        value.text = mr_cell_join_key(scope, cell);
    else if (type == MR_AS_SORT_KEY)
        value.text = mr_cell_sort_key(scope, cell);
    else if (type == MR_AS_TEXT || !scope->request->wants_chunks)
        value.text = mr_cell_text(scope, cell);
    return value;
}

static struct mr_bound_value computed_value(struct mr_row_scope *scope, const struct mr_term *term,
                                            enum mr_value_type type)
{
    struct mr_result_style style = {term->date_unit, term->is_quotient, scope->request->places,
                                    .keeps_null = type == MR_AS_KEY};
    struct mr_bound_value value = {term->name,
                                   type,
                                   .column = SIZE_MAX,
                                   term->date_unit,
                                   term->is_quotient,
                                   .mark = '.',
                                   mr_result_recorded_type(scope->arena, term->number, style),
                                   .number = term->number};
    if (type == MR_AS_TEXT || type == MR_AS_KEY)
        value.text = mr_result_text(&scope->builder, term->number, style);
    return value;
}

static int bind_value(struct mr_row_scope *scope, const char *text, enum mr_value_type type,
                      struct mr_bound_value *value)
{
    struct mr_term term;
    if (mr_term_parse(scope, text, false, &term) != 0)
        return -1;
    *value = term.cell != NULL ? value_of_cell(scope, term.cell, type)
                               : computed_value(scope, &term, type);
    value->name = term.name;
    return 0;
}

static int bind_call(const struct binding *binding, const struct mr_wanted *wanted,
                     struct mr_bound_value *value)
{
    mr_expressions operands = {0};
    MR_EACH(operand, wanted->operands) {
        if (bind_value(binding->scope, *operand, MR_AS_TEXT, value) != 0)
            return -1;
        *MR_PUSH(binding->arena, operands) = value->text;
    }
    *value = (struct mr_bound_value){
        wanted->text,
        MR_AS_KEY, /* since it may be NULL */
        .column = SIZE_MAX,
        .mark = '.',
        MR_TYPE_UNRECORDED,
        mr_own_call(&binding->scope->builder, wanted->function, MR_TYPE(TEXT), operands)};
    return 0;
}

static int bind_wanted(const struct binding *binding, const struct mr_wanted *wanted)
{
    struct mr_bound_value *value = MR_PUSH(binding->arena, binding->bound->values);
    if (wanted->function != NULL)
        return bind_call(binding, wanted, value);
    if (bind_value(binding->scope, wanted->text, wanted->type, value) != 0)
        return -1;
    for (const struct mr_wanted *earlier = binding->request->wanted.items;
         wanted->type == MR_AS_KEY && earlier < wanted; earlier++)
        value->is_repeat |= earlier->text == wanted->text;
    return 0;
}

static bool has_same_name(const struct mr_layout *layout, const struct mr_layout *model, size_t at)
{
    return layout->names.count == 0 || model->names.count == 0 ||
           (at < MR_MIN(layout->width, model->width) &&
            mr_utf8_equal_ignoring_case(mr_slice_of(layout->names.items[at]),
                                        mr_slice_of(model->names.items[at])));
}

/* The column of `layout` that stands for the model's column `at`. */
static bool find_counterpart(const struct mr_layout *layout, const struct mr_layout *model,
                             size_t at, size_t *column)
{
    *column = at;
    if (has_same_name(layout, model, at))
        return at < layout->width;
    return mr_count_columns_named(layout, mr_slice_of(model->names.items[at]), column) == 1;
}

static bool is_wanted(const struct binding *binding, size_t column)
{
    for (size_t i = 0; i < binding->request->wanted.count; i++)
        if (binding->bound->values.items[i].column == column)
            return true;
    return false;
}

static int bind_columns(const struct binding *binding, bool omits_wanted, mr_bound_values *values)
{
    const struct mr_layout *layout = binding->scope->layout, *model = binding->model;
    for (size_t at = 0, column; at < model->width; at++) {
        if (layout->width != model->width || !find_counterpart(layout, model, at, &column))
            return mr_fail(binding->error, MR_ERROR_USAGE,
                           "its columns are not those of the first file, and the job keeps them "
                           "all; `select` or --columns says which to take");
        if (!omits_wanted || !is_wanted(binding, column))
            *MR_PUSH(binding->arena, *values) =
                value_of_cell(binding->scope, mr_scope_column(binding->scope, column), MR_AS_TEXT);
    }
    return 0;
}

static int check_positions(const struct binding *binding)
{
    const struct mr_layout *layout = binding->scope->layout, *model = binding->model;
    for (size_t at = 0, other; at < MR_MIN(layout->width, model->width); at++)
        if ((binding->scope->uses[at] & MR_USED_BY_POSITION) &&
            find_counterpart(layout, model, at, &other) && other != at)
            return mr_fail(binding->error, MR_ERROR_USAGE,
                           "column %zu is %s here but %s in the first file; use its name", at + 1,
                           layout->names.items[at], model->names.items[at]);
    return 0;
}

static int check_alike(const struct mr_layout *layout, const struct mr_layout *model,
                       struct mr_error *error)
{
    bool is_alike =
        layout->width == model->width && (layout->separator == NULL || model->separator == NULL ||
                                          strcmp(layout->separator, model->separator) == 0);
    for (size_t at = 0; is_alike && at < layout->width; at++)
        is_alike = has_same_name(layout, model, at);
    if (is_alike)
        return 0;
    return mr_fail(error, MR_ERROR_USAGE,
                   "its separator or columns differ from the first file's, and the job keeps rows "
                   "as they are written; topn lines columns up by name");
}

static int bind_lines(const struct binding *binding)
{
    struct mr_row_scope *scope = binding->scope;
    if (mr_has_written_lines(scope->table))
        return check_alike(scope->layout, binding->model, binding->error);
    mr_bound_values columns = {0};
    mr_expressions texts = {0};
    if (bind_columns(binding, false, &columns) != 0)
        return -1;
    MR_EACH(column, columns)
        *MR_PUSH(binding->arena, texts) = column->text;
    binding->bound->line = mr_printed_row(&scope->builder, texts);
    return 0;
}

/* The rows that a job keeps may no longer show that a column is text, and 12E3 would then be read
 * back as 12000. But the job itself takes some such columns for numbers, or their odd cells for bad
 * records. */
static void record_text_columns(const struct binding *binding)
{
    struct mr_row_scope *scope = binding->scope;
    MR_EACH(value, binding->bound->values)
        if (value->column < scope->layout->width && value->recorded_type[0] == '\0' &&
            !(scope->uses[value->column] & MR_USED_AS_NUMBER) &&
            mr_scope_shows_text(scope, value->column))
            value->recorded_type = mr_record_type(binding->arena, MR_TYPE(TEXT));
}

static int bind(struct binding *binding, const struct mr_layout *layout,
                const struct mr_table *table)
{
    const struct mr_request *request = binding->request;
    struct mr_bound_request *bound = binding->bound;
    *bound = (struct mr_bound_request){layout};
    if (!request->is_table)
        return 0;
    bound->scope = binding->scope =
        mr_row_scope_new(binding->arena, request, layout, table, binding->error);
    bound->table = bound->scope->table;
    MR_EACH(wanted, request->wanted)
        if (bind_wanted(binding, wanted) != 0)
            return -1;
    if (layout->width == 0)
        return 0;
    MR_EACH(condition, request->where)
        if (mr_condition_bind(bound->scope, condition, MR_PUSH(binding->arena, bound->where)) != 0)
            return -1;
    if (request->wants_columns && bind_columns(binding, request->omits_wanted, &bound->values) != 0)
        return -1;
    if (request->keeps_lines && bind_lines(binding) != 0)
        return -1;
    record_text_columns(binding);
    return check_positions(binding);
}

int mr_request_bind(struct mr_arena *arena, const struct mr_request *request,
                    const struct mr_layout *model, const struct mr_table *table,
                    struct mr_bound_request *bound, struct mr_error *error)
{
    return bind(&(struct binding){arena, error, request, model, .bound = bound}, model, table);
}

/* A file may name its columns otherwise, so a number can be a double in it but not in the model. */
static void conform(struct mr_row_scope *scope, const struct mr_bound_value *model,
                    struct mr_bound_value *value)
{
    if (value->type == MR_AS_NUMBER && value->number->type.kind != model->number->type.kind)
        value->number = mr_build_cast(&scope->builder, MR_CAST, value->number,
                                      (struct mr_cast_target){model->number->type},
                                      mr_scope_span(scope, value->name));
}

int mr_request_bind_file(struct mr_arena *arena, const struct mr_request *request,
                         const struct mr_bound_request *model, const struct mr_layout *layout,
                         struct mr_bound_request *bound, struct mr_error *error)
{
    struct binding binding = {arena, error, request, model->layout, .bound = bound};
    bool follows_model = request->is_table && !mr_is_bound_by_file(model->table);
    if (bind(&binding, follows_model ? model->layout : layout, model->table) != 0)
        return -1;
    if (bound->values.count != model->values.count)
        return mr_fail(error, MR_ERROR_USAGE, "its columns are not those of the first file");
    for (size_t i = 0; i < bound->values.count; i++)
        conform(bound->scope, &model->values.items[i], &bound->values.items[i]);
    return 0;
}
