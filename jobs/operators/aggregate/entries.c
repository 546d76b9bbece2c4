/* The first half of an aggregation that sorts: see sorting.h. */
#include "jobs/operators/aggregate/sorting.h"

/* What follows one of the folds, and gives its rows the common columns. */
struct outlet {
    struct mr_operator base;
    size_t key_count, width;
    struct mr_vector *vectors; /* with those set that are the same in every chunk */
    mr_key_fields fields;      /* of a list's entries */
    struct mr_buffer *bytes;
    int64_t list[MR_CHUNK_ROWS];
};

struct list {
    const struct mr_aggregator *aggregator;
    struct mr_operator *counter; /* a fold by the keys and the operands */
};

struct entries {
    struct mr_operator base;
    struct mr_operator *states;
    MR_LIST(struct list) lists;
};

static int push_states(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct outlet *outlet = (struct outlet *)self;
    for (size_t i = 0; i < chunk->width; i++)
        outlet->vectors[i] = chunk->vectors[i];
    return mr_push_on(self, (struct mr_chunk){outlet->vectors, outlet->width, chunk->selection});
}

/* The chunk has keys, operands and a count. Being a fold's, it selects all its rows. */
static int push_entries(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct outlet *outlet = (struct outlet *)self;
    struct mr_slice entries[MR_CHUNK_ROWS];
    struct mr_chunk operands = {chunk->vectors + outlet->key_count, outlet->fields.count,
                                chunk->selection};
    mr_row_keys_encode(outlet->fields, &operands, outlet->bytes, entries);
    for (size_t i = 0; i < outlet->key_count; i++)
        outlet->vectors[i] = chunk->vectors[i];
    struct mr_vector *last = outlet->vectors + outlet->width - MR_ENTRY_COLUMNS;
    last[MR_ENTRY_COLUMN] = (struct mr_vector){.form = MR_FORM_TEXTS, .texts = entries};
    last[MR_TIMES_COLUMN] = chunk->vectors[chunk->width - 1];
    int status =
        mr_push_on(self, (struct mr_chunk){outlet->vectors, outlet->width, chunk->selection});
    last[MR_ENTRY_COLUMN].texts = NULL;
    return status;
}

static int finish_outlet(struct mr_operator *self)
{
    return 0;
}

static struct mr_operator *outlet_new(struct entries *entries, struct mr_sorting_plan plan,
                                      size_t list)
{
    struct mr_arena *arena = entries->base.context->arena;
    mr_types states = mr_fold_state_types(arena, plan.folded.aggregators);
    struct outlet *outlet = MR_NEW(arena, struct outlet);
    outlet->base = (struct mr_operator){list > 0 ? push_entries : push_states, finish_outlet,
                                        entries->base.next, entries->base.context};
    outlet->key_count = plan.folded.keys.count;
    outlet->width = outlet->key_count + states.count + MR_ENTRY_COLUMNS;
    outlet->bytes = mr_buffer_new(arena);
    if (list > 0)
        outlet->fields = plan.lists.items[list - 1].items[0]->fields;
    for (size_t i = 0; i < MR_CHUNK_ROWS; i++)
        outlet->list[i] = (int64_t)list;

    outlet->vectors = MR_NEW_ARRAY(arena, struct mr_vector, outlet->width);
    struct mr_vector *vector = outlet->vectors + outlet->key_count;
    MR_EACH(type, states)
        *vector++ = mr_null_vector(*type);
    vector[MR_LIST_COLUMN] = (struct mr_vector){.form = MR_FORM_INTEGERS, .integers = outlet->list};
    vector[MR_ENTRY_COLUMN] = mr_null_vector(MR_TYPE(TEXT));
    vector[MR_TIMES_COLUMN] = mr_null_vector(MR_TYPE(NUMBER));
    return &outlet->base;
}

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct entries *entries = (struct entries *)self;
    int status = entries->states->push(entries->states, chunk);
    for (size_t i = 0; status == 0 && i < entries->lists.count; i++) {
        struct list list = entries->lists.items[i];
        uint16_t room[MR_CHUNK_ROWS];
        struct mr_chunk rows = *chunk;
        rows.selection = mr_aggregator_operands(list.aggregator, chunk, room).selection;
        status = list.counter->push(list.counter, &rows);
    }
    return status;
}

static int finish(struct mr_operator *self)
{
    struct entries *entries = (struct entries *)self;
    if (entries->states->finish(entries->states) != 0)
        return -1;
    MR_EACH(list, entries->lists)
        if (list->counter->finish(list->counter) != 0)
            return -1;
    return mr_finish_next(self);
}

struct mr_operator *mr_entries_new(struct mr_operator_context *context, struct mr_sorting_plan plan,
                                   struct mr_operator *next)
{
    struct mr_arena *arena = context->arena;
    struct entries *entries = MR_NEW(arena, struct entries);
    entries->base = (struct mr_operator){push, finish, next, context};
    plan.folded.takes_states = false;
    plan.folded.gives_states = true;
    entries->states = mr_fold_new(context, plan.folded, outlet_new(entries, plan, 0));

    struct mr_aggregate_call *count = MR_NEW(arena, struct mr_aggregate_call);
    count->function = mr_aggregate_function_named("count");
    count->result.type = MR_TYPE(NUMBER);
    struct mr_fold_plan counting = {plan.folded.input, .gives_states = true};
    *MR_PUSH(arena, counting.aggregators) =
        mr_aggregator_new(arena, count, counting.input, (mr_sort_keys){0});
    for (size_t i = 0; i < plan.lists.count; i++) {
        const struct mr_aggregator *aggregator = plan.lists.items[i].items[0];
        counting.keys = mr_columns_joined(arena, plan.folded.keys, aggregator->operands);
        *MR_PUSH(arena, entries->lists) = (struct list){
            aggregator, mr_fold_new(context, counting, outlet_new(entries, plan, i + 1))};
    }
    return &entries->base;
}
