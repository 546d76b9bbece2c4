#include "jobs/operators/sort/sort.h"

#include "jobs/operators/sort/row_sorter.h"

struct sort {
    struct mr_operator base;
    struct mr_row_sorter *rows;
};

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    return mr_row_sorter_add(((struct sort *)self)->rows, chunk);
}

static int finish(struct mr_operator *self)
{
    struct mr_row_sorter *rows = ((struct sort *)self)->rows;
    struct mr_chunk chunk;
    int result = mr_row_sorter_finish(rows), more = 0;
    while (result == 0 && (more = mr_row_sorter_next(rows, &chunk)) == 1)
        result = self->next->push(self->next, &chunk);
    mr_row_sorter_close(rows);
    return result < 0 || more < 0 ? -1 : self->next->finish(self->next);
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
    *self = (struct sort){{push, finish, next, context}, mr_row_sorter_new(context, &order)};
    return &self->base;
}
