#include "jobs/operators/sort/sort.h"

#include "jobs/operators/sort/row_sorter.h"
#include "jobs/operators/sort/top_filter.h"

struct sort {
    struct mr_operator base;
    struct mr_row_sorter *rows;
    struct mr_top_filter *top; /* or NULL */
};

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
    struct mr_row_sorter *rows = ((struct sort *)self)->rows;
    struct mr_chunk chunk;
    int result = mr_row_sorter_finish(rows), more = 0;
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
    struct mr_sort_key key = order->keys.items[0];
    size_t place = mr_column_place(order->input, key.column);
    struct mr_key_field field = {place, order->input.items[place].type, key.is_descending,
                                 key.has_nulls_first};
    return mr_top_filter_new(arena, field, order->limit_per_group);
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
                          top_filter_for(context->arena, &order)};
    return &self->base;
}
