#include "common/table/request.h"

#include "common/text/utf8.h"

static int bind_wanted(struct mr_formula_scope *scope, const struct mr_wanted *wanted,
                       struct mr_bound_value *value, struct mr_error *error)
{
    *value = (struct mr_bound_value){{wanted->text}, wanted->type};
    if (scope->layout->width == 0) {
        struct mr_slice text = mr_slice_of(wanted->text);
        const char *name = mr_formula_take_name(scope->arena, &text);
        value->formula.name = name != NULL ? name : wanted->text;
        return 0;
    }
    if (mr_formula_compile(scope, wanted->text, false, &value->formula, error) != 0)
        return -1;
    if (value->formula.is_column && (wanted->type == MR_AS_NUMBER || wanted->may_be_number))
        scope->uses[value->formula.column] |= MR_USED_AS_NUMBER;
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
    struct mr_error ignored;
    *column = at;
    if (has_same_name(layout, model, at))
        return at < layout->width;
    return mr_layout_find_column(layout, mr_slice_of(model->names.items[at]), column, &ignored) ==
           1;
}

static bool is_wanted(const struct mr_request *query, const struct mr_bound_request *bound,
                      size_t column)
{
    for (size_t i = 0; i < MR_MIN(query->wanted.count, bound->values.count); i++)
        if (bound->values.items[i].formula.is_column &&
            bound->values.items[i].formula.column == column)
            return true;
    return false;
}

static int bind_columns(struct mr_arena *arena, const struct mr_request *query,
                        const struct mr_layout *model, struct mr_bound_request *bound,
                        struct mr_error *error)
{
    for (size_t at = 0; at < model->width; at++) {
        struct mr_formula formula = {model->names.count > 0 ? model->names.items[at] : "", true};
        if (bound->layout->width != model->width ||
            !find_counterpart(bound->layout, model, at, &formula.column))
            return mr_fail(error, MR_ERROR_USAGE,
                           "its columns are not those of the first file, and the job keeps them "
                           "all; `select` or --columns says which to take");
        if (!query->omits_wanted || !is_wanted(query, bound, formula.column))
            *MR_PUSH(arena, bound->values) = (struct mr_bound_value){formula, MR_AS_TEXT};
    }
    return 0;
}

static int check_positions(const struct mr_bound_request *bound, const struct mr_layout *model,
                           struct mr_error *error)
{
    for (size_t at = 0, other; at < MR_MIN(bound->layout->width, model->width); at++)
        if ((bound->uses[at] & MR_USED_BY_POSITION) &&
            find_counterpart(bound->layout, model, at, &other) && other != at)
            return mr_fail(error, MR_ERROR_USAGE,
                           "column %zu is %s here but %s in the first file; use its name", at + 1,
                           bound->layout->names.items[at], model->names.items[at]);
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

int mr_request_bind(struct mr_arena *arena, const struct mr_request *query,
                    const struct mr_layout *layout, const struct mr_layout *model,
                    struct mr_bound_request *bound, struct mr_error *error)
{
    struct mr_formula_scope scope = {arena, layout, mr_arena_allocate(arena, layout->width, 1)};
    *bound = (struct mr_bound_request){layout, .uses = scope.uses};
    MR_EACH(wanted, query->wanted)
        if (bind_wanted(&scope, wanted, MR_PUSH(arena, bound->values), error) != 0)
            return -1;
    if (layout->width == 0)
        return 0;
    MR_EACH(condition, query->where) {
        struct mr_condition *placed = MR_PUSH(arena, bound->where);
        *placed = *condition;
        if (mr_condition_bind(&scope, placed, error) != 0)
            return -1;
    }
    if (query->wants_columns && bind_columns(arena, query, model, bound, error) != 0)
        return -1;
    if (query->keeps_lines && check_alike(layout, model, error) != 0)
        return -1;
    return check_positions(bound, model, error);
}

static int find_uses(const void *query, const struct mr_layout *layout, unsigned char *uses,
                     struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_bound_request bound;
    int result = mr_request_bind(&arena, query, layout, layout, &bound, error);
    memcpy(uses, bound.uses, layout->width);
    mr_arena_free(&arena);
    return result;
}

struct mr_expectation mr_request_expect(const struct mr_request *query,
                                        const struct mr_format *format)
{
    return (struct mr_expectation){format, query->is_table,        find_uses,
                                   query,  query->default_columns, query->synonyms};
}
