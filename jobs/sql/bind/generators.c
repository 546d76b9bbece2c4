/* Tables that come from no file: unnest(list), range and generate_series. */
#include "jobs/sql/bind/block.h"

#define SERIES_ROWS_MAX 1e15 /* a double counts so many steps exactly */

enum { DIGIT_BASE = 1000 };

bool mr_is_generator(const char *name)
{
    return mr_same_name(name, "unnest") || mr_same_name(name, "range") ||
           mr_same_name(name, "generate_series");
}

static struct mr_rows rows_of(struct mr_binder *binder, struct mr_relation *input,
                              mr_expressions values, const char *name)
{
    struct mr_rows rows = {mr_bind_project(binder, input, values)};
    rows.columns = rows.relation->columns;
    while (rows.names.count < values.count)
        *MR_PUSH(binder->arena, rows.names) = name;
    mr_make_names_distinct(binder->arena, rows.names);
    return rows;
}

/* `lists` were bound in the block, one for each of the first arguments. */
static struct mr_rows unnest(struct mr_block *block, const struct mr_from *from,
                             mr_expressions lists, const char *name)
{
    for (size_t i = 0; i < lists.count; i++)
        lists.items[i] = mr_bind_unnest(block, from->arguments.items[i].term, lists.items[i]);
    mr_attach(block, lists);
    return rows_of(block->binder, block->from.relation, lists, name);
}

/* Gives each row once for each item of the list. Returns the item. */
static const struct mr_expression *
add_items(struct mr_binder *binder, const struct mr_expression *list, struct mr_relation **relation)
{
    struct mr_arena *arena = binder->arena;
    mr_typed_columns passed = (*relation)->columns;
    mr_column_ids lists = mr_bind_compute(binder, relation, MR_ARGUMENTS(list));
    struct mr_relation *items = *relation = mr_relation_new(arena, MR_UNNEST, *relation, NULL);
    struct mr_typed_column item = mr_bind_new_column(binder, MR_TYPE(NUMBER));
    items->unnest.lists = lists;
    *MR_PUSH(arena, items->unnest.items) = item.id;
    MR_EACH(column, passed)
        *MR_PUSH(arena, items->columns) = *column;
    *MR_PUSH(arena, items->columns) = item;
    return mr_column_expression(arena, item, (struct mr_span){0});
}

/* The numbers from 0 to at least `count` - 1, in order, digit by digit. Returns the number. */
static const struct mr_expression *count_up(struct mr_binder *binder, int64_t count,
                                            struct mr_relation **relation)
{
    struct mr_arena *arena = binder->arena;
    const struct mr_expression *sum = NULL;
    int64_t weight = 1;
    while (weight * DIGIT_BASE < count)
        weight *= DIGIT_BASE;
    *relation = mr_bind_one_row(binder);
    for (; weight > 0; weight /= DIGIT_BASE) {
        const struct mr_expression *digits = mr_known_call(
            arena, "range",
            MR_ARGUMENTS(mr_integer_constant(arena, 0),
                         mr_integer_constant(arena, MR_MIN(count, weight * DIGIT_BASE)),
                         mr_integer_constant(arena, weight)));
        mr_bind_charge(binder, (size_t)MR_MIN(count / weight, DIGIT_BASE), (struct mr_span){0});
        const struct mr_expression *digit = add_items(binder, digits, relation);
        sum = sum == NULL ? digit : mr_known_call(arena, "+", MR_ARGUMENTS(sum, digit));
    }
    return sum;
}

/* Of a number, a timestamp, or an interval with the shortest months. Near enough for a bound. */
static double measure(const struct mr_expression *value)
{
    const struct mr_scalar *scalar = &value->constant;
    if (value->type.kind == MR_TYPE_NUMBER)
        return (double)scalar->decimal.units / (double)mr_power_of_ten(scalar->decimal.scale);
    if (value->type.kind == MR_TYPE_TIMESTAMP)
        return (double)scalar->integer;
    return (scalar->interval.months * 28.0 + scalar->interval.days) * MR_MICROSECONDS_A_DAY +
           (double)scalar->interval.microseconds;
}

/* The start, the stop and the step. */
static void bind_bounds(struct mr_binder *binder, const struct mr_from *from,
                        mr_expressions arguments, const struct mr_expression *bounds[3])
{
    const char *name = from->name.text;
    size_t count = arguments.count;
    bounds[0] = bounds[1] = mr_integer_constant(binder->arena, 0);
    bounds[2] = mr_integer_constant(binder->arena, 1);
    if (count > 3)
        mr_bind_fail(binder, from->span, "%s takes a start, a stop and a step", name);
    for (size_t i = 0; i < MR_MIN(count, 3); i++)
        bounds[count == 1 ? 1 : i] = arguments.items[i];
    bool is_of_times = bounds[2]->type.kind == MR_TYPE_INTERVAL;
    for (size_t i = 0; i < (is_of_times ? 2 : 3); i++)
        bounds[i] = mr_bind_coercion(binder, bounds[i],
                                     is_of_times ? MR_TYPE(TIMESTAMP) : MR_TYPE(NUMBER), name);
    for (size_t i = 0; i < 3; i++)
        if (bounds[i]->kind != MR_CONSTANT || bounds[i]->constant.is_null)
            mr_bind_fail(binder, bounds[i]->span, "%s needs a value here", name);
    if (!binder->has_failed && measure(bounds[2]) == 0)
        mr_bind_fail(binder, bounds[2]->span, "the step of %s cannot be 0", name);
}

/* It makes a few values too many, and a filter finds the exact end. range leaves out its stop. */
static struct mr_rows bind_series(struct mr_binder *binder, const struct mr_from *from,
                                  mr_expressions arguments)
{
    struct mr_arena *arena = binder->arena;
    struct mr_span span = from->span;
    const struct mr_expression *bounds[3];
    bind_bounds(binder, from, arguments, bounds);
    const struct mr_expression *distance =
        mr_bind_operation(binder, "-", MR_ARGUMENTS(bounds[1], bounds[0]), span);
    double steps = binder->has_failed || distance->kind != MR_CONSTANT
                       ? 2.0 * SERIES_ROWS_MAX
                       : measure(distance) / measure(bounds[2]);
    if (steps > SERIES_ROWS_MAX)
        mr_bind_fail(binder, span, "the series is longer than the limit of %.0f rows",
                     SERIES_ROWS_MAX);
    if (binder->has_failed)
        return mr_bind_no_rows(binder);

    struct mr_relation *numbers;
    const struct mr_expression *number = count_up(binder, (int64_t)MR_MAX(steps, 0) + 2, &numbers);
    const struct mr_expression *offset =
        mr_bind_operation(binder, "*", MR_ARGUMENTS(bounds[2], number), span);
    const struct mr_expression *value =
        mr_bind_operation(binder, "+", MR_ARGUMENTS(bounds[0], offset), span);
    bool is_range = mr_same_name(from->name.text, "range"), falls = measure(bounds[2]) < 0;
    const char *before = falls ? (is_range ? ">" : ">=") : (is_range ? "<" : "<=");
    mr_expressions conditions = {0};
    *MR_PUSH(arena, conditions) =
        mr_bind_operation(binder, before, MR_ARGUMENTS(value, bounds[1]), span);
    struct mr_rows rows = rows_of(binder, mr_relation_filter(arena, numbers, conditions),
                                  MR_ARGUMENTS(value), is_range ? "range" : "generate_series");
    *MR_PUSH(arena, rows.order) = (struct mr_sort_key){rows.columns.items[0].id, falls};
    mr_lineage_of(binder, rows.columns.items[0].id)->series =
        falls ? MR_FALLING_SERIES : MR_RISING_SERIES;
    return rows;
}

bool mr_follows_series(struct mr_binder *binder, struct mr_rows rows)
{
    struct mr_sort_key key = rows.order.items[0];
    for (struct mr_relation *step = rows.relation;
         step->kind == MR_FILTER || step->kind == MR_PROJECT; step = mr_input_of(step)) {
        if (step->kind == MR_FILTER)
            continue;
        const struct mr_expression *value =
            step->projection.items[mr_column_place(step->columns, key.column)];
        bool is_passed = value->kind == MR_COLUMN && value->column == key.column;
        if (!is_passed && mr_lineage_of(binder, key.column)->series ==
                              (key.is_descending ? MR_FALLING_SERIES : MR_RISING_SERIES))
            /* Flattening keeps only an order that a sort gives. */
            return mr_plan_outer_columns(binder->arena, rows.relation).count == 0;
        if (value->kind != MR_COLUMN ||
            mr_column_place(mr_input_of(step)->columns, value->column) == MR_NO_PLACE)
            return false;
        key.column = value->column;
    }
    return false;
}

struct mr_rows mr_bind_generator(struct mr_binder *binder, struct mr_block *outer,
                                 const struct mr_from *from)
{
    struct mr_block *block = MR_NEW(binder->arena, struct mr_block);
    *block = (struct mr_block){binder, outer, .from.relation = mr_bind_one_row(binder)};
    const char *name = from->name.text;
    mr_expressions arguments = {0};
    bool has_columns = false;
    MR_EACH(argument, from->arguments) {
        if (argument->name.text != NULL)
            mr_bind_fail_unknown(binder, "option", argument->name, (mr_texts){0});
        const struct mr_expression *value = mr_bind_term(block, argument->term);
        *MR_PUSH(binder->arena, arguments) = value;
        has_columns |= value->has_columns;
    }
    if (mr_same_name(name, "unnest"))
        return unnest(block, from, arguments, "unnest");
    if (!has_columns)
        return bind_series(binder, from, arguments);
    /* A series that differs from row to row is made as a list. */
    return unnest(block, from, MR_ARGUMENTS(mr_bind_operation(binder, name, arguments, from->span)),
                  name);
}
