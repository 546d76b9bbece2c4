#include "jobs/operators/window/function.h"

#include <strings.h>

#include "common/expression/evaluator.h"

const struct mr_window_function mr_window_functions[] = {
    {"row_number", "row_number()", "the row's number in its partition, from 1", MR_ROW_NUMBER},
    {"rank", "rank()", "the row number of the first of its peers: 1, 1, 3", MR_RANK},
    {"dense_rank", "dense_rank()", "the rank without gaps: 1, 1, 2", MR_DENSE_RANK},
    {"rank_dense", "rank_dense()", "the same as dense_rank", MR_DENSE_RANK},
    {"percent_rank", "percent_rank()", "(rank - 1) / (rows - 1), from 0 to 1", MR_PERCENT_RANK},
    {"cume_dist", "cume_dist()", "the share of rows that come before it or are its peers",
     MR_CUME_DIST},
    {"ntile", "ntile(n)", "its bucket from 1 to n; the buckets are as equal as they can be",
     MR_NTILE, 1, 1},
    {"lag", "lag(x[, n[, default]])", "x of the row n rows earlier in the partition; n is 1",
     MR_LAG, 1, 3},
    {"lead", "lead(x[, n[, default]])", "x of the row n rows later in the partition; n is 1",
     MR_LEAD, 1, 3},
    {"first_value", "first_value(x)", "x of the frame's first row", MR_FIRST_VALUE, 1, 1},
    {"first", "first(x)", "with OVER, the same as first_value", MR_FIRST_VALUE, 1, 1},
    {"last_value", "last_value(x)", "x of the frame's last row", MR_LAST_VALUE, 1, 1},
    {"last", "last(x)", "with OVER, the same as last_value", MR_LAST_VALUE, 1, 1},
    {"nth_value", "nth_value(x, n)", "x of the frame's n-th row, from 1", MR_NTH_VALUE, 2, 2},
};

const size_t mr_window_function_count = MR_COUNT(mr_window_functions);

const struct mr_window_function *mr_window_function_named(const char *name)
{
    for (size_t i = 0; i < mr_window_function_count; i++)
        if (strcasecmp(mr_window_functions[i].name, name) == 0)
            return &mr_window_functions[i];
    return NULL;
}

static int coerce(struct mr_expression_builder *builder, const struct mr_expression **value,
                  struct mr_type type, const char *user)
{
    *value = mr_build_coercion(builder, *value, type, user);
    return *value != NULL ? 0 : -1;
}

/* The default takes the type of the value, whatever that costs it, as in DuckDB. */
static int match_default(struct mr_expression_builder *builder, const struct mr_expression **value,
                         const struct mr_expression **otherwise, const char *user)
{
    enum mr_type_kind kind = (*value)->type.kind;
    if (kind != MR_TYPE_NULL && kind != (*otherwise)->type.kind)
        *otherwise = mr_build_cast(builder, MR_CAST, *otherwise,
                                   (struct mr_cast_target){(*value)->type}, (*otherwise)->span);
    mr_expressions both = MR_ARGUMENTS(*value, *otherwise);
    if (*otherwise == NULL || mr_unify_types(builder, both, user) != 0)
        return -1;
    *value = both.items[0];
    *otherwise = both.items[1];
    return 0;
}

int mr_window_resolve(struct mr_expression_builder *builder,
                      const struct mr_window_function *function, mr_expressions arguments,
                      struct mr_aggregate_signature *signature)
{
    if (arguments.count < function->least_arguments || arguments.count > function->most_arguments)
        return mr_fail(builder->error, MR_ERROR_USAGE, "%s does not take %zu argument%s: write %s",
                       function->name, arguments.count, arguments.count == 1 ? "" : "s",
                       function->usage);
    const struct mr_expression **operands =
        MR_NEW_ARRAY(builder->arena, const struct mr_expression *, arguments.count);
    for (size_t i = 0; i < arguments.count; i++)
        operands[i] = arguments.items[i];
    size_t values = mr_window_picks_value(function); /* the count of rows comes after these */
    if ((arguments.count > values &&
         coerce(builder, &operands[values], MR_TYPE(NUMBER), function->name) != 0) ||
        (arguments.count > 2 &&
         match_default(builder, &operands[0], &operands[2], function->name) != 0))
        return -1;

    bool is_share = function->kind == MR_PERCENT_RANK || function->kind == MR_CUME_DIST;
    *signature = (struct mr_aggregate_signature){.result = values > 0 ? operands[0]->type
                                                           : is_share ? MR_TYPE(DOUBLE)
                                                                      : MR_TYPE(NUMBER)};
    size_t columns = arguments.count;
    while (columns > values && operands[columns - 1]->kind == MR_CONSTANT)
        columns--;
    for (size_t i = 0; i < arguments.count; i++) {
        mr_expressions *list = i < columns ? &signature->arguments : &signature->constants;
        *MR_PUSH(builder->arena, *list) = operands[i];
    }
    return 0;
}

static int check_edges(const struct mr_window_frame *frame, struct mr_error *error)
{
    static const char *const names[] = {"UNBOUNDED PRECEDING", "a PRECEDING row", "CURRENT ROW",
                                        "a FOLLOWING row", "UNBOUNDED FOLLOWING"};
    enum mr_frame_edge start = frame->start.edge, end = frame->end.edge;
    if (start == MR_UNBOUNDED_FOLLOWING || end == MR_UNBOUNDED_PRECEDING || start > end)
        return mr_fail(error, MR_ERROR_USAGE, "a frame cannot start at %s and end at %s",
                       names[start], names[end]);
    return 0;
}

/* The type of a distance between two values of a RANGE's key. */
static int distance_type(mr_types order, struct mr_type offset, struct mr_type *distance,
                         struct mr_expression_builder *builder)
{
    if (order.count != 1)
        return mr_fail(builder->error, MR_ERROR_USAGE,
                       "RANGE with an offset needs exactly one ORDER BY key; ROWS counts rows");
    switch (order.items[0].kind) {
    case MR_TYPE_NUMBER:
        *distance = offset.kind == MR_TYPE_NUMBER ? offset : MR_TYPE(NUMBER);
        return 0;
    case MR_TYPE_DOUBLE:
        *distance = MR_TYPE(DOUBLE);
        return 0;
    case MR_TYPE_NULL:
    case MR_TYPE_DATE:
        *distance = offset.kind == MR_TYPE_NUMBER ? offset : MR_TYPE(INTERVAL);
        return 0;
    case MR_TYPE_TIMESTAMP:
    case MR_TYPE_INTERVAL:
        *distance = MR_TYPE(INTERVAL);
        return 0;
    default:
        return mr_fail(builder->error, MR_ERROR_USAGE,
                       "RANGE with an offset needs a number, date or time to order by, not %s; "
                       "ROWS counts rows",
                       mr_type_name(builder->arena, order.items[0]));
    }
}

static bool is_distance(struct mr_scalar value)
{
    if (value.is_null)
        return false;
    return value.form == MR_FORM_DOUBLES     ? value.real >= 0
           : value.form == MR_FORM_INTERVALS ? mr_interval_length(value.interval) >= 0
                                             : value.decimal.units >= 0;
}

static int resolve_offset(struct mr_expression_builder *builder, bool is_range, mr_types order,
                          const struct mr_expression **offset)
{
    struct mr_span span = (*offset)->span;
    struct mr_type type = MR_TYPE(NUMBER);
    struct mr_scalar value;
    if ((*offset)->has_columns)
        return mr_fail_at(builder->error, span, MR_ERROR_USAGE,
                          "a frame's offset must be a constant");
    if (is_range && distance_type(order, (*offset)->type, &type, builder) != 0)
        return -1;
    if ((*offset)->type.kind == MR_TYPE_DOUBLE && type.kind == MR_TYPE_NUMBER)
        *offset = mr_build_cast(builder, MR_CAST, *offset, (struct mr_cast_target){type}, span);
    if (coerce(builder, offset, type, is_range ? "this RANGE" : "ROWS") != 0 ||
        mr_evaluate_constant(builder->arena, *offset, &value, builder->error) != 0)
        return -1;
    if (!is_distance(value))
        return mr_fail_at(builder->error, span, MR_ERROR_USAGE,
                          "a frame's offset cannot be negative or NULL");
    *offset = mr_constant(builder->arena, type, value, span);
    return 0;
}

int mr_window_frame_resolve(struct mr_expression_builder *builder, struct mr_window_frame *frame,
                            mr_types order)
{
    if (check_edges(frame, builder->error) != 0 ||
        (mr_edge_has_offset(frame->start.edge) &&
         resolve_offset(builder, frame->is_range, order, &frame->start.offset) != 0))
        return -1;
    return mr_edge_has_offset(frame->end.edge)
               ? resolve_offset(builder, frame->is_range, order, &frame->end.offset)
               : 0;
}

bool mr_window_call_sees_ties(const struct mr_window_call *call)
{
    if (call->function != NULL)
        return call->function->kind == MR_ROW_NUMBER || call->function->kind >= MR_NTILE;
    return !call->frame.is_range && (call->frame.start.edge != MR_UNBOUNDED_PRECEDING ||
                                     call->frame.end.edge != MR_UNBOUNDED_FOLLOWING);
}
