/* Making the relations of a flow. flow_task.c runs them. */
#include "jobs/table/flow.h"

void mr_flow_open(struct mr_flow *flow, struct mr_setup *setup)
{
    flow->builder = (struct mr_expression_builder){setup->arena, setup->error};
    for (size_t i = 0; i < setup->input_count; i++) {
        struct mr_request *request = &setup->inputs[i].query;
        request->is_table = request->wants_chunks = request->takes_doubles = true;
    }
}

struct mr_typed_column mr_flow_new_column(struct mr_flow *flow, struct mr_type type)
{
    return (struct mr_typed_column){++flow->last_id, type};
}

struct mr_relation *mr_flow_values(struct mr_flow *flow, const struct mr_input *input)
{
    struct mr_relation *leaf = mr_relation_new(flow->builder.arena, MR_SCAN, NULL, NULL);
    MR_EACH(value, input->model.values)
        *MR_PUSH(flow->builder.arena, leaf->columns) =
            mr_flow_new_column(flow, mr_value_in_chunk(value)->type);
    return leaf;
}

struct mr_relation *mr_flow_shuffled(struct mr_flow *flow)
{
    struct mr_arena *arena = flow->builder.arena;
    struct mr_relation *leaf = mr_relation_new(arena, MR_EXCHANGE, NULL, NULL);
    mr_typed_columns sent = flow->maps[0]->columns;
    if (!flow->shuffle.numbers_rows) {
        leaf->columns = sent;
        return leaf;
    }
    for (size_t i = flow->shuffle.group_keys; i < sent.count + MR_SHUFFLED_NUMBERS; i++)
        *MR_PUSH(arena, leaf->columns) =
            mr_flow_new_column(flow, i < sent.count ? sent.items[i].type : MR_TYPE(NUMBER));
    return leaf;
}

const struct mr_expression *mr_flow_column(struct mr_flow *flow, const struct mr_relation *relation,
                                           size_t place)
{
    return mr_column_expression(flow->builder.arena, relation->columns.items[place],
                                (struct mr_span){0});
}

void mr_flow_add_columns(struct mr_flow *flow, const struct mr_relation *relation, size_t first,
                         size_t count, mr_expressions *into)
{
    for (size_t place = first; place < first + count; place++)
        *MR_PUSH(flow->builder.arena, *into) = mr_flow_column(flow, relation, place);
}

struct mr_relation *mr_flow_project(struct mr_flow *flow, struct mr_relation *input,
                                    mr_expressions values)
{
    struct mr_arena *arena = flow->builder.arena;
    mr_typed_columns columns = {0};
    mr_expressions kept = {0};
    MR_EACH(value, values) {
        *MR_PUSH(arena, columns) = mr_flow_new_column(flow, (*value)->type);
        *MR_PUSH(arena, kept) = *value;
    }
    return mr_relation_project(arena, input, columns, kept);
}

struct mr_relation *mr_flow_without_nulls(struct mr_flow *flow, struct mr_relation *input,
                                          size_t place)
{
    struct mr_arena *arena = flow->builder.arena;
    mr_expressions conditions = {0};
    *MR_PUSH(arena, conditions) =
        mr_known_call(arena, "is not null", MR_ARGUMENTS(mr_flow_column(flow, input, place)));
    return mr_relation_filter(arena, input, conditions);
}

struct mr_relation *mr_flow_sort(struct mr_flow *flow, struct mr_relation *input)
{
    struct mr_arena *arena = flow->builder.arena;
    size_t last = input->columns.count - 1;
    mr_sort_keys keys = {0};
    for (size_t place = 0; place < last; place++)
        *MR_PUSH(arena, keys) = (struct mr_sort_key){input->columns.items[place].id};
    if (keys.count == 0)
        return input;
    struct mr_relation *sort = mr_relation_sort(arena, input, keys);
    sort->columns = (mr_typed_columns){0};
    *MR_PUSH(arena, sort->columns) = input->columns.items[last];
    return sort;
}
