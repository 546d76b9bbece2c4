#include "jobs/operators/aggregate/methods.h"

static int64_t *counts_of(const struct mr_accumulator *accumulator)
{
    return (int64_t *)accumulator->states.data;
}

MR_INLINE void count_rows(struct mr_accumulator *accumulator, struct mr_selection selection,
                          struct mr_groups groups, int64_t step)
{
    int64_t *counts = counts_of(accumulator);
    if (groups.of_row == NULL)
        counts[groups.only] += step * (int64_t)selection.count;
    else
        for (size_t i = 0; i < selection.count; i++)
            counts[groups.of_row[mr_selected_row(selection, i)]] += step;
}

static void add(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                struct mr_groups groups)
{
    count_rows(accumulator, rows->selection, groups, 1);
}

static void take_back(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                      struct mr_groups groups)
{
    count_rows(accumulator, rows->selection, groups, -1);
}

static void save(struct mr_accumulator *accumulator, size_t first, size_t count,
                 struct mr_vector_builder *into)
{
    mr_append_integers(into, counts_of(accumulator) + first, count);
}

static void merge(struct mr_accumulator *accumulator, const struct mr_chunk *saved,
                  struct mr_groups groups)
{
    int64_t *counts = counts_of(accumulator);
    for (size_t i = 0; i < saved->selection.count; i++) {
        size_t row = mr_selected_row(saved->selection, i);
        counts[mr_group_of(groups, row)] += (int64_t)mr_count_at(saved->vectors, row);
    }
}

static int conclude(const struct mr_aggregator *aggregator, struct mr_accumulator *accumulator,
                    size_t first, size_t count, struct mr_vector_builder *into,
                    struct mr_error *error)
{
    save(accumulator, first, count, into);
    return 0;
}

static const struct mr_accumulator_kind count_kind = {
    sizeof(int64_t), add, take_back, 1, {MR_TYPE_NUMBER}, save, merge,
};

static int resolve(struct mr_expression_builder *builder,
                   const struct mr_aggregate_function *function,
                   struct mr_aggregate_signature *signature)
{
    signature->result = MR_TYPE(NUMBER);
    if (function->variant == MR_COUNT_DISTINCT && signature->arguments.count == 0)
        return mr_fail(builder->error, MR_ERROR_USAGE, "write %s", function->usage);
    return 0;
}

static void prepare(struct mr_arena *arena, struct mr_aggregator *aggregator, mr_sort_keys order)
{
    mr_aggregator_add_arguments(arena, aggregator);
    aggregator->is_distinct |= aggregator->variant == MR_COUNT_DISTINCT;
    aggregator->kind = &count_kind;
    aggregator->of_states = conclude;
}

const struct mr_aggregate_method mr_count_method = {0, 1, resolve, prepare};
