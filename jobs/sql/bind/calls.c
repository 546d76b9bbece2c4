/* Calls: of plain functions, of aggregates, over windows, and of unnest and grouping. */
#include "common/expression/function.h"
#include "jobs/sql/bind/block.h"

enum { GROUPING_ARGUMENTS_MAX = 62 };

static const unsigned late_kinds = MR_PENDING(WINDOW) | MR_PENDING(UNNEST);

/* Functions of other dialects, which no likeness of names would lead to ours. */
static const struct {
    const char *theirs, *ours;
} foreign_names[] = {{"date_format", "strftime"},      {"to_char", "strftime"},
                     {"format_date", "strftime"},      {"str_to_date", "strptime"},
                     {"to_date", "strptime"},          {"parse_date", "strptime"},
                     {"from_unixtime", "to_timestamp"}};

static const struct mr_expression *fail_unknown(struct mr_binder *binder,
                                                const struct mr_term *term)
{
    struct mr_arena *arena = binder->arena;
    mr_texts known = {0}, functions = mr_function_names(arena);
    for (size_t i = 0; i < mr_aggregate_function_count; i++)
        *MR_PUSH(arena, known) = mr_aggregate_functions[i].name;
    for (size_t i = 0; i < mr_window_function_count; i++)
        *MR_PUSH(arena, known) = mr_window_functions[i].name;
    MR_EACH(name, functions)
        *MR_PUSH(arena, known) = *name;
    *MR_PUSH(arena, known) = "unnest";
    for (size_t i = 0; i < MR_COUNT(foreign_names); i++)
        if (mr_same_name(term->text, foreign_names[i].theirs))
            return mr_bind_fail(binder, term->span, "there is no function %s; use %s",
                                MR_SHOW(mr_slice_of(term->text)), foreign_names[i].ours);
    mr_bind_fail_unknown(binder, "function", (struct mr_name){term->text, term->span}, known);
    return mr_null_constant(arena, MR_TYPE(NULL));
}

/* count(DISTINCT (a, b)) counts a struct of the two. */
static const struct mr_expression *bind_argument(struct mr_block *block, const struct mr_term *call,
                                                 const struct mr_term *term)
{
    struct mr_arena *arena = block->binder->arena;
    if (term->kind != MR_ROW_TERM || !mr_same_name(call->text, "count"))
        return mr_bind_term(block, term);
    mr_expressions members = {0};
    MR_EACH(member, term->arguments) {
        const char *name = mr_arena_format(arena, "v%zu", members.count / 2 + 1);
        *MR_PUSH(arena, members) = mr_text_constant(arena, mr_slice_of(name));
        *MR_PUSH(arena, members) = mr_bind_term(block, *member);
    }
    return mr_bind_operation(block->binder, "struct_pack", members, term->span);
}

static bool orders_its_arguments(const struct mr_aggregate_function *function)
{
    static const char *const starts[] = {"min", "max", "arg_m", "median", "quantile"};
    for (size_t i = 0; i < MR_COUNT(starts); i++)
        if (mr_starts_with(function->name, starts[i]))
            return true;
    return false;
}

static struct mr_aggregate_signature resolve(struct mr_block *block, const struct mr_term *term,
                                             const struct mr_window_call *call)
{
    struct mr_binder *binder = block->binder;
    struct mr_aggregate_signature signature = {0};
    mr_expressions arguments = {0};
    MR_EACH(argument, term->arguments)
        *MR_PUSH(binder->arena, arguments) = bind_argument(block, term, *argument);
    int rc = 0;
    do
        rc = call->function != NULL
                 ? mr_window_resolve(&binder->builder, call->function, arguments, &signature)
                 : mr_aggregate_resolve(&binder->builder, call->call.function, arguments,
                                        &signature);
    while (rc != 0 && mr_read_code_as_number(binder, &arguments));
    if (rc != 0) {
        mr_bind_fail_building(binder, term->span, arguments);
        return (struct mr_aggregate_signature){0};
    }
    if (call->function == NULL && orders_its_arguments(call->call.function) &&
        signature.arguments.count > 0)
        mr_bind_note_ordered(binder, signature.arguments.items[signature.arguments.count - 1]);
    return signature;
}

static bool is_argument(const struct mr_expression *value, mr_expressions arguments)
{
    MR_EACH(each, arguments) {
        const struct mr_expression *argument = *each;
        if (mr_expression_equal(argument, value) ||
            (argument->kind == MR_CAST && mr_expression_equal(argument->arguments.items[0], value)))
            return true;
    }
    return false;
}

/* Binds what stands in and after the brackets, up to OVER. Returns the result's type. */
static struct mr_type bind_operands(struct mr_block *block, struct mr_pending *pending)
{
    struct mr_binder *binder = block->binder;
    const struct mr_call_clauses *clauses = pending->term->call;
    struct mr_aggregate_signature signature = resolve(block, pending->term, &pending->call);
    const struct mr_expression *filter = mr_bind_condition(block, clauses->filter, "FILTER");
    struct mr_aggregate_call *call = &pending->call.call;
    call->constants = signature.constants;
    call->is_distinct = clauses->is_distinct;
    pending->uses_order = signature.uses_order;

    /* An argument is computed for every row, and must not fail on one that FILTER drops. */
    MR_EACH(argument, signature.arguments)
        *MR_PUSH(binder->arena, pending->operands) =
            clauses->filter != NULL && (*argument)->can_fail
                ? mr_bind_only_if(binder, filter, *argument)
                : *argument;
    if (clauses->filter != NULL)
        *MR_PUSH(binder->arena, pending->operands) = filter;
    MR_EACH(ordering, clauses->order) {
        const struct mr_expression *key = mr_bind_term(block, ordering->term);
        if (!signature.uses_order)
            continue;
        if (clauses->is_distinct && !is_argument(key, signature.arguments))
            mr_bind_fail(binder, ordering->term->span,
                         "with DISTINCT, an aggregate can be ordered only by its argument");
        mr_bind_note_ordered(binder, key);
        *MR_PUSH(binder->arena, pending->operands) = key;
        *MR_PUSH(binder->arena, call->order) =
            (struct mr_sort_key){0, ordering->is_descending, ordering->has_nulls_first};
    }
    pending->shape = (struct mr_call_shape){signature.arguments.count, clauses->filter != NULL,
                                            call->order.count};
    return signature.result;
}

/* An aggregate belongs to the innermost query whose columns it names. */
static const struct mr_expression *bind_aggregate(struct mr_block *block, struct mr_pending pending)
{
    struct mr_binder *binder = block->binder;
    uint64_t start = binder->clock;
    bool was_past_grouping = block->is_past_grouping;
    block->is_past_grouping = false;
    struct mr_type type = bind_operands(block, &pending);
    block->is_past_grouping = was_past_grouping;
    bool has_columns = false;
    MR_EACH(operand, pending.operands)
        has_columns |= (*operand)->has_columns;
    struct mr_block *owner = block;
    while (owner != NULL && owner->last_named <= start)
        owner = owner->outer;
    MR_EACH(operand, pending.operands)
        if (!has_columns || mr_pending_within(block, *operand, ~0U) != NULL)
            owner = block;
    owner = owner != NULL ? owner : block;
    if (owner->select == NULL)
        return mr_bind_fail(binder, pending.term->span, "an aggregate cannot be used here");
    MR_EACH(operand, pending.operands)
        mr_pending_refuse(owner, *operand,
                          late_kinds | MR_PENDING(AGGREGATE) | MR_PENDING(GROUPING),
                          "an aggregate");
    return mr_pending_add(owner, pending, type);
}

static const struct mr_expression *bind_over(struct mr_block *block, struct mr_pending pending)
{
    const struct mr_term *term = pending.term;
    const struct mr_call_clauses *clauses = term->call;
    if (block->select == NULL)
        return mr_bind_fail(block->binder, term->span, "a window function cannot be used here");
    if (pending.call.function != NULL &&
        (clauses->is_distinct || clauses->filter != NULL || clauses->order.count > 0))
        return mr_bind_fail(block->binder, term->span,
                            "%s takes no DISTINCT, FILTER or ORDER BY of its own", term->text);
    pending.kind = MR_PENDING_WINDOW;
    pending.call.ignores_nulls = clauses->ignores_nulls;
    struct mr_type type = bind_operands(block, &pending);
    mr_bind_window(block, clauses->over, &pending);
    MR_EACH(operand, pending.operands)
        mr_pending_refuse(block, *operand, late_kinds, "a window function");
    return mr_pending_add(block, pending, type);
}

const struct mr_expression *mr_bind_unnest(struct mr_block *block, const struct mr_term *term,
                                           const struct mr_expression *list)
{
    struct mr_binder *binder = block->binder;
    if (list->type.kind == MR_TYPE_NULL)
        list = mr_null_constant(binder->arena, mr_list_type(binder->arena, MR_TYPE(NULL)));
    if (list->type.kind != MR_TYPE_LIST)
        return mr_bind_fail(binder, term->span, "unnest needs a list here, not %s",
                            mr_type_name(binder->arena, list->type));
    struct mr_pending pending = {MR_PENDING_UNNEST, .term = term};
    *MR_PUSH(binder->arena, pending.operands) = list;
    return mr_pending_add(block, pending, list->type.members[0].type);
}

static const struct mr_expression *bind_plain(struct mr_block *block, const struct mr_term *term)
{
    struct mr_binder *binder = block->binder;
    const struct mr_call_clauses *clauses = term->call;
    bool is_unnest = mr_same_name(term->text, "unnest");
    bool is_grouping =
        mr_same_name(term->text, "grouping") || mr_same_name(term->text, "grouping_id");
    if (!is_unnest && !is_grouping && !mr_function_exists(term->text))
        return fail_unknown(binder, term);
    if (clauses->is_distinct || clauses->filter != NULL || clauses->order.count > 0 ||
        clauses->over != NULL)
        return mr_bind_fail(binder, term->span,
                            "%s is no aggregate, so it takes no DISTINCT, ORDER BY, FILTER or OVER",
                            term->text);
    mr_expressions arguments = mr_bind_terms(block, term->arguments);
    if (!is_unnest && !is_grouping)
        return mr_bind_operation(binder, term->text, arguments, term->span);
    if (block->select == NULL)
        return mr_bind_fail(binder, term->span, "%s cannot be used here", term->text);
    if (is_unnest)
        return arguments.count == 1 ? mr_bind_unnest(block, term, arguments.items[0])
                                    : mr_bind_fail(binder, term->span, "unnest takes one list");
    if (arguments.count == 0 || arguments.count > GROUPING_ARGUMENTS_MAX)
        return mr_bind_fail(binder, term->span, "grouping takes 1 to %d keys of GROUP BY",
                            GROUPING_ARGUMENTS_MAX);
    return mr_pending_add(
        block, (struct mr_pending){MR_PENDING_GROUPING, .term = term, .operands = arguments},
        MR_TYPE(NUMBER));
}

const struct mr_expression *mr_bind_call(struct mr_block *block, const struct mr_term *term)
{
    const char *name = term->text;
    bool has_window = term->call->over != NULL;
    struct mr_pending pending = {MR_PENDING_AGGREGATE, .term = term};
    const struct mr_aggregate_function *aggregate = mr_aggregate_function_named(name);
    const struct mr_window_function *function =
        has_window || aggregate == NULL ? mr_window_function_named(name) : NULL;
    if (term->call->ignores_nulls && (function == NULL || !mr_window_picks_value(function)))
        return mr_bind_fail(block->binder, term->span, "%s takes no IGNORE NULLS", name);
    if (function != NULL && !has_window)
        return mr_bind_fail(block->binder, term->span, "%s needs a window: add OVER (...)", name);
    pending.call.function = function;
    pending.call.call.function = function == NULL ? aggregate : NULL;
    if (function == NULL && aggregate == NULL)
        return bind_plain(block, term);
    return has_window ? bind_over(block, pending) : bind_aggregate(block, pending);
}

struct mr_aggregate_call mr_call_on_columns(struct mr_arena *arena,
                                            const struct mr_pending *pending,
                                            const mr_column_id *columns)
{
    struct mr_aggregate_call call = pending->call.call;
    call.result = pending->column;
    call.span = pending->term->span;
    for (size_t i = 0; i < pending->shape.arguments; i++)
        *MR_PUSH(arena, call.arguments) = *columns++;
    call.filter = pending->shape.filters > 0 ? *columns++ : 0;
    call.order = (mr_sort_keys){0};
    MR_EACH(key, pending->call.call.order)
        *MR_PUSH(arena, call.order) =
            (struct mr_sort_key){*columns++, key->is_descending, key->has_nulls_first};
    return call;
}
