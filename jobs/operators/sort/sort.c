#include "jobs/operators/sort/sort.h"

#include "common/base/heap.h"
#include "jobs/operators/picker.h"
#include "jobs/operators/sort/group_filter.h"
#include "jobs/operators/sort/row_sorter.h"
#include "jobs/operators/sort/score.h"
#include "jobs/operators/sort/top_filter.h"

struct sort {
    struct mr_operator base;
    struct mr_row_sorter *rows;
    struct mr_top_filter *top;   /* or NULL */
    struct mr_operator shortcut; /* past the sorter, where the order is of no account */
    struct mr_picker output;
    bool has_given_enough;
};

static int push_unsorted(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct sort *sort = MR_CONTAINER(self, struct sort, shortcut);
    int result = mr_push_on(self, mr_pick(&sort->output, chunk->vectors, chunk->selection));
    sort->has_given_enough |= result == MR_HAS_ENOUGH;
    return result;
}

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct sort *sort = (struct sort *)self;
    struct mr_chunk candidates = *chunk;
    if (sort->top != NULL)
        candidates.selection = mr_top_filter_apply(sort->top, chunk);
    return mr_row_sorter_add(sort->rows, &candidates);
}

static int finish(struct mr_operator *self)
{
    const struct sort *sort = (struct sort *)self;
    struct mr_row_sorter *rows = sort->rows;
    struct mr_chunk chunk;
    int result = sort->has_given_enough ? MR_HAS_ENOUGH : mr_row_sorter_finish(rows), more = 0;
    while (result == 0 && (more = mr_row_sorter_next(rows, &chunk)) == 1)
        result = mr_push_on(self, chunk);
    mr_row_sorter_close(rows);
    return result < 0 || more < 0 ? -1 : mr_finish_next(self);
}

static struct mr_top_filter *top_filter_for(struct mr_arena *arena,
                                            const struct mr_row_order *order)
{
    if (order->group_keys > 0 || order->keys.count == 0 || order->limit_per_group == 0 ||
        order->limit_per_group > MR_TOP_FILTER_LIMIT_MAX)
        return NULL;
    return mr_top_filter_new(arena, mr_field_of_sort_key(order->input, order->keys.items[0]),
                             order->limit_per_group);
}

struct mr_operator *mr_sort_new(struct mr_operator_context *context, const struct mr_relation *sort,
                                struct mr_operator *next)
{
    struct mr_row_order order = {.input = mr_input_of(sort)->columns,
                                 .output = sort->columns,
                                 .keys = sort->sort.keys,
                                 .group_keys = sort->sort.group_keys,
                                 .peer_keys = sort->sort.keys.count,
                                 .limit_per_group = sort->sort.limit,
                                 .breaks_ties = true};
    struct sort *self = MR_NEW(context->arena, struct sort);
    *self = (struct sort){{push, finish, next, context},
                          mr_row_sorter_new(context, &order),
                          top_filter_for(context->arena, &order),
                          {push_unsorted, NULL, next, context},
                          mr_picker_of(context->arena, order.input, order.output)};
    if (order.group_keys == 0 || order.group_keys == order.keys.count ||
        order.limit_per_group == 0 || order.limit_per_group > MR_GROUP_FILTER_LIMIT_MAX)
        return &self->base;
    bool takes_shortcut = sort->sort.is_unordered || sort->sort.is_partial;
    return mr_group_filter_new(context, sort, takes_shortcut ? &self->shortcut : &self->base,
                               &self->base);
}
