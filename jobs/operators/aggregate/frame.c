/* How a frame holds its rows depends on the call and on how the frame moves:
 *
 *   a call that folds        one state, from which rows are taken back exactly
 *   min and its kin, sliding a queue of the entries that may yet be the least
 *   any other call           a multiset, and for sum(DISTINCT x) and the like a state beside it
 *
 * A fixed frame leaves its multiset for a sorter once it is large. */
#include "jobs/operators/aggregate/frame.h"

#include "common/sort/sorter.h"
#include "jobs/operators/aggregate/least_queue.h"
#include "jobs/operators/aggregate/multiset.h"
#include "jobs/operators/aggregate/sorted_group.h"

enum { SORTED_ROWS_MIN = 4096 }; /* for fewer, starting a sorter costs more than it saves */

struct mr_frame_aggregate {
    struct mr_operator_context *context;
    const struct mr_aggregator *aggregator;
    struct mr_accumulator *accumulator;
    struct mr_least_queue *queue;
    struct mr_multiset *multiset;
    struct mr_sorter *sorter;
    struct mr_sorted_group *group;
    struct mr_sorted_call *sorted_call;
    bool is_sorting;

    struct mr_buffer *entry_bytes;
    struct mr_vector_builder result;
    bool has_result; /* of the frame as it is */
};

static void accumulate(struct mr_frame_aggregate *frame, const struct mr_chunk *operands, int step)
{
    const struct mr_accumulator_kind *kind = frame->aggregator->kind;
    (step > 0 ? kind->add : kind->remove)(frame->accumulator, operands, (struct mr_groups){0});
}

static int sort_entry(struct mr_frame_aggregate *frame, struct mr_slice entry)
{
    return mr_sorter_add(frame->sorter,
                         (struct mr_record){.key = entry.data, .key_size = (uint32_t)entry.size});
}

static int start_sorting(struct mr_frame_aggregate *frame, struct mr_sorted_entries *entries)
{
    for (uint64_t rank = 0, end; rank < entries->count; rank++) {
        struct mr_slice entry;
        if (entries->at(entries, rank, &entry, &end) != 0 || sort_entry(frame, entry) != 0)
            return -1;
    }
    mr_multiset_clear(frame->multiset);
    frame->is_sorting = true;
    return 0;
}

static int change_multiset(struct mr_frame_aggregate *frame, struct mr_chunk operands,
                           const struct mr_slice *entries, int step)
{
    uint16_t rows[MR_CHUNK_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < operands.selection.count; i++) {
        int came_or_went = mr_multiset_change(frame->multiset, entries[i], step);
        if (came_or_went < 0)
            return -1;
        rows[count] = (uint16_t)mr_selected_row(operands.selection, i);
        count += (size_t)came_or_went;
    }
    operands.selection = (struct mr_selection){rows, count};
    if (frame->accumulator != NULL)
        accumulate(frame, &operands, step);
    if (frame->sorter != NULL && (mr_multiset_has_spilled(frame->multiset) ||
                                  mr_multiset_count(frame->multiset) >= SORTED_ROWS_MIN))
        return start_sorting(frame, mr_multiset_entries(frame->multiset));
    return 0;
}

static int change_by_entry(struct mr_frame_aggregate *frame, struct mr_slice entry, int step)
{
    if (frame->is_sorting)
        return sort_entry(frame, entry);
    return (step > 0 ? mr_least_queue_add : mr_least_queue_remove)(frame->queue, entry);
}

static int change(struct mr_frame_aggregate *frame, const struct mr_chunk *rows, int step)
{
    uint16_t room[MR_CHUNK_ROWS];
    struct mr_chunk operands = mr_aggregator_operands(frame->aggregator, rows, room);
    if (operands.selection.count == 0)
        return 0;
    frame->has_result = false;
    if (frame->accumulator != NULL && frame->multiset == NULL) {
        accumulate(frame, &operands, step);
        return 0;
    }
    struct mr_slice entries[MR_CHUNK_ROWS];
    mr_row_keys_encode(frame->aggregator->fields, &operands, frame->entry_bytes, entries);
    if (frame->multiset != NULL && !frame->is_sorting)
        return change_multiset(frame, operands, entries, step);
    for (size_t i = 0; i < operands.selection.count; i++)
        if (change_by_entry(frame, entries[i], step) != 0)
            return -1;
    return 0;
}

int mr_frame_aggregate_add(struct mr_frame_aggregate *frame, const struct mr_chunk *rows)
{
    return change(frame, rows, 1);
}

int mr_frame_aggregate_remove(struct mr_frame_aggregate *frame, const struct mr_chunk *rows)
{
    return change(frame, rows, -1);
}

static int conclude_sorter(struct mr_frame_aggregate *frame)
{
    if (mr_sorter_finish(frame->sorter) != 0 || mr_sorted_group_clear(frame->group) != 0)
        return -1;
    struct mr_record record;
    int status;
    while ((status = mr_sorter_next(frame->sorter, &record)) > 0)
        if (mr_sorted_group_add(frame->group, mr_record_key(record), 1) != 0)
            return -1;
    mr_sorter_clear(frame->sorter);
    return status < 0 ? -1
                      : mr_sorted_call_conclude(frame->sorted_call, frame->group, &frame->result);
}

static int conclude_queue(struct mr_frame_aggregate *frame)
{
    struct mr_slice least;
    int status = mr_least_queue_least(frame->queue, &least);
    if (status > 0)
        mr_aggregator_append_value(frame->aggregator, least, &frame->result);
    else
        mr_vector_append_nulls(&frame->result, 1);
    return status < 0 ? -1 : 0;
}

static int conclude(struct mr_frame_aggregate *frame)
{
    const struct mr_aggregator *aggregator = frame->aggregator;
    mr_vector_builder_clear(&frame->result);
    if (frame->is_sorting)
        return conclude_sorter(frame);
    if (frame->accumulator != NULL)
        return aggregator->of_states(aggregator, frame->accumulator, 0, 1, &frame->result,
                                     frame->context->error);
    if (frame->multiset != NULL)
        return mr_aggregator_append_sorted(aggregator, mr_multiset_entries(frame->multiset),
                                           &frame->result);
    return conclude_queue(frame);
}

int mr_frame_aggregate_value(struct mr_frame_aggregate *frame, struct mr_scalar *value)
{
    if (!frame->has_result && conclude(frame) != 0)
        return -1;
    frame->has_result = true;
    *value = mr_scalar_at(frame->aggregator->call->result.type, &frame->result.vector, 0);
    return 0;
}

void mr_frame_aggregate_clear(struct mr_frame_aggregate *frame)
{
    frame->has_result = false;
    if (frame->accumulator != NULL)
        mr_accumulator_reset(frame->accumulator, 1);
    if (frame->queue != NULL)
        mr_least_queue_clear(frame->queue);
    if (frame->multiset != NULL)
        mr_multiset_clear(frame->multiset);
    if (frame->is_sorting)
        mr_sorter_clear(frame->sorter);
    frame->is_sorting = false;
}

static void release(void *frame)
{
    mr_vector_builder_free(&((struct mr_frame_aggregate *)frame)->result);
}

static void choose_holders(struct mr_frame_aggregate *frame, enum mr_frame_motion motion)
{
    struct mr_operator_context *context = frame->context;
    const struct mr_aggregator *aggregator = frame->aggregator;
    bool folds = mr_aggregator_folds(aggregator);
    if (folds && motion == MR_FRAME_SLIDING && aggregator->kind->remove == NULL)
        frame->queue = mr_least_queue_new(context);
    else if (aggregator->kind != NULL)
        frame->accumulator = mr_accumulator_new(context->arena, aggregator);
    if (!folds)
        frame->multiset = mr_multiset_new(context, aggregator->is_distinct);
    if (!folds && motion == MR_FRAME_FIXED) {
        frame->sorter = mr_sorter_new(context->arena, mr_operator_spills(context), 0);
        frame->group = mr_sorted_group_new(context);
        frame->sorted_call = mr_sorted_call_new(context, aggregator);
    }
}

struct mr_frame_aggregate *mr_frame_aggregate_new(struct mr_operator_context *context,
                                                  const struct mr_aggregate_call *call,
                                                  mr_typed_columns input, mr_sort_keys order,
                                                  enum mr_frame_motion motion)
{
    struct mr_frame_aggregate *frame = MR_NEW(context->arena, struct mr_frame_aggregate);
    frame->context = context;
    frame->aggregator = mr_aggregator_new(context->arena, call, input, order);
    frame->entry_bytes = mr_buffer_new(context->arena);
    mr_vector_builder_init(&frame->result, call->result.type);
    mr_arena_defer(context->arena, release, frame);
    choose_holders(frame, motion);
    mr_frame_aggregate_clear(frame);
    return frame;
}
