#include "jobs/operators/aggregate/accumulator.h"

#include "jobs/operators/aggregate/aggregator.h"

static void release(void *accumulator)
{
    mr_accumulator_free(accumulator);
}

struct mr_accumulator *mr_accumulator_new(struct mr_arena *arena,
                                          const struct mr_aggregator *aggregator)
{
    struct mr_accumulator *accumulator = MR_NEW(arena, struct mr_accumulator);
    accumulator->aggregator = aggregator;
    mr_arena_defer(arena, release, accumulator);
    return accumulator;
}

void mr_accumulator_extend(struct mr_accumulator *accumulator, size_t groups)
{
    size_t more = groups * accumulator->aggregator->kind->state_size - accumulator->states.size;
    memset(mr_buffer_reserve(&accumulator->states, more), 0, more);
    accumulator->states.size += more;
}

void mr_accumulator_reset(struct mr_accumulator *accumulator, size_t groups)
{
    accumulator->states.size = accumulator->extras.size = 0;
    mr_text_pool_clear(&accumulator->pool);
    mr_accumulator_extend(accumulator, groups);
}

void mr_accumulator_free(struct mr_accumulator *accumulator)
{
    mr_buffer_free(&accumulator->states);
    mr_buffer_free(&accumulator->extras);
    mr_text_pool_free(&accumulator->pool);
    mr_buffer_free(&accumulator->scratch);
}

size_t mr_accumulator_size(const struct mr_accumulator *accumulator)
{
    return accumulator->states.capacity + accumulator->extras.capacity + accumulator->pool.size;
}

void mr_append_integers(struct mr_vector_builder *into, int64_t *integers, size_t count)
{
    mr_vector_append(into, &(struct mr_vector){.form = MR_FORM_INTEGERS, .integers = integers},
                     (struct mr_selection){.count = count});
}
