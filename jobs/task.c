#include "jobs/task.h"

/* ---- What a job calls ---- */

void mr_progress(struct mr_task *task)
{
    task->outlets->progress(task);
}

void mr_say(struct mr_task *task, const char *text)
{
    task->outlets->say(task, text);
}

void mr_count(struct mr_task *task, const char *name, uint64_t amount)
{
    if (!task->is_sampling)
        mr_counters_add(task->arena, task->counters, name, amount);
}

int mr_task_reject(struct mr_task *task, uint64_t line, const char *cause)
{
    if (task->is_sampling)
        return 0;
    mr_count(task, MR_BAD_RECORDS, 1);
    task->bad_records++;
    return task->outlets->take_bad_record(task, line, cause,
                                          task->bad_records > task->max_bad_records);
}

int mr_reject(struct mr_task *task, const struct mr_batch *batch, size_t row, const char *cause)
{
    return mr_task_reject(task, batch->line_numbers[row], cause);
}

static void hand_over(struct mr_task *task, struct mr_buffer *bytes,
                      int (*outlet)(struct mr_task *, struct mr_slice))
{
    if (!task->has_failed && bytes->size > 0)
        task->has_failed = outlet(task, mr_buffer_slice(bytes)) != 0;
    bytes->size = 0;
}

void mr_hand_over_records(struct mr_task *task)
{
    hand_over(task, &task->records, task->outlets->take_records);
}

void mr_hand_over_rows(struct mr_task *task)
{
    hand_over(task, &task->rows, task->outlets->take_rows);
}

static void release(void *object)
{
    struct mr_task *task = object;
    mr_buffer_free(&task->records);
    mr_buffer_free(&task->rows);
}

void mr_task_open(struct mr_task *task, const struct mr_instance *instance)
{
    task->output = &instance->setup.output;
    task->max_bad_records = instance->spec.max_bad_records;
    mr_arena_defer(task->arena, release, task);
}

/* ---- A map ---- */

struct mapping {
    struct mr_task *task;
    uint64_t other_records; /* that the view has read, but not given */
};

static int hear_of_bad_record(void *owner, const char *path, uint64_t line, const char *cause)
{
    struct mapping *mapping = owner;
    mapping->other_records++;
    return mr_task_reject(mapping->task, line, cause);
}

static void hear_of_count(void *owner, const char *counter, uint64_t amount)
{
    struct mapping *mapping = owner;
    mapping->other_records += strcmp(counter, MR_TOTALS_DROPPED) == 0 ? amount : 0;
    mr_count(mapping->task, counter, amount);
}

static void hear_of_progress(void *owner)
{
    mr_progress(((struct mapping *)owner)->task);
}

static int map_batches(struct mr_task *task, const struct mr_instance *instance,
                       struct mr_row_view *view)
{
    int more;
    while (!task->has_failed && (more = view->next(view, task->error)) != 0)
        if (more < 0 || instance->job->map(instance->state, &view->batch, task) != 0)
            return -1;
    return 0;
}

int mr_task_map(struct mr_task *task, const struct mr_instance *instance, size_t input,
                struct mr_table_file file, struct mr_range range, struct mr_row_view *end)
{
    const struct mr_input *own = &instance->setup.inputs[input];
    struct mapping mapping = {task};
    struct mr_view_source source = {
        &own->query,
        &own->model,
        file,
        range,
        task->is_sampling,
        {hear_of_bad_record, NULL, hear_of_count, hear_of_progress, &mapping}};
    struct mr_arena arena = {0};
    struct mr_row_view *view = (own->query.is_table ? mr_table_view_open : mr_line_view_open)(
        &arena, &source, task->error);
    int result = -1;
    *end = (struct mr_row_view){0};
    if (view != NULL) {
        view->batch.input = input;
        result = map_batches(task, instance, view);
        *end = *view;
    }
    /* A sample keeps what came before a fault. */
    if (result == 0 || task->is_sampling)
        mr_hand_over_records(task);
    mr_arena_free(&arena);
    mr_count(task, "MAP_INPUT_RECORDS", end->records + mapping.other_records);
    if (end->missing_values > 0)
        mr_count(task, MR_MISSING_VALUES, end->missing_values);
    return task->has_failed ? -1 : result;
}

int mr_task_finish_map(struct mr_task *task, const struct mr_instance *instance)
{
    if (instance->job->finish_map != NULL && instance->job->finish_map(instance->state, task) != 0)
        return -1;
    mr_hand_over_records(task);
    return task->has_failed ? -1 : 0;
}

/* ---- A reduce ---- */

struct grouping {
    struct mr_group group; /* first, so that a group leads back here */
    struct mr_sorted_records from;
    uint64_t limit, taken, records;
    bool has_ended;
};

MR_INLINE bool advance_in_group(struct grouping *grouping)
{
    if (grouping->has_ended)
        return false;
    grouping->from.advance(grouping->from.owner);
    grouping->records++;
    grouping->has_ended =
        *grouping->from.has_ended ||
        !mr_padded_equal(mr_record_group(*grouping->from.record), grouping->group.key);
    return !grouping->has_ended;
}

static bool next_in_group(struct mr_group *group)
{
    struct grouping *grouping = (struct grouping *)group;
    if (grouping->taken == grouping->limit || (grouping->taken > 0 && !advance_in_group(grouping)))
        return false;
    const struct mr_record *record = grouping->from.record;
    group->rest = mr_slice_from(mr_record_key(*record), record->group_size);
    group->value = (struct mr_slice){record->key + record->key_size, record->value_size};
    grouping->taken++;
    return true;
}

int mr_task_reduce(struct mr_task *task, const struct mr_instance *instance,
                   struct mr_sorted_records records)
{
    struct mr_buffer key = {0};
    uint64_t limit = instance->setup.limit_per_group, groups = 0;
    struct grouping grouping = {{.next = next_in_group}, records, limit > 0 ? limit : UINT64_MAX};
    int result = 0;
    for (; result == 0 && !*records.has_ended && !task->has_failed; groups++) {
        key.size = 0;
        mr_append_padded(&key, mr_record_group(*records.record));
        grouping.group.key = mr_buffer_slice(&key);
        grouping.taken = 0;
        grouping.has_ended = false;
        result = instance->job->reduce(instance->state, &grouping.group, task);
        while (result == 0 && advance_in_group(&grouping))
            continue;
    }
    mr_buffer_free(&key);
    mr_count(task, "REDUCE_INPUT_GROUPS", groups);
    mr_count(task, "REDUCE_INPUT_RECORDS", grouping.records);
    return result != 0 || task->has_failed ? -1 : 0;
}

int mr_task_finish_reduce(struct mr_task *task, const struct mr_instance *instance)
{
    return instance->job->finish != NULL ? instance->job->finish(instance->state, task) : 0;
}
