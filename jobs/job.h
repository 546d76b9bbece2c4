/* The plugin API: all that a job needs to include. docs/writing-a-job.md is the tutorial.
 *
 * A job is a `struct mr_job` in jobs/registry.c. For each task the engine zeroes `state_size`
 * bytes, fills in the parameters, calls `setup`, and then calls `map` or `reduce` many times, all
 * on one thread. A job must give the same records for the same input, whatever the batches are.
 *
 * Keys are bytes that sort with memcmp; common/value/key.h builds them from typed fields. A key
 * has three nested parts:
 *
 *     | partition | ...group | ...the rest |
 *
 * The first picks the reducer. Records whose keys agree to the end of the second make one call of
 * `reduce`, which gets them in the order of the whole key, and equal keys in the input's order. */
#pragma once

#include "common/base/counters.h"
#include "common/base/stash.h"
#include "common/config/setting.h"
#include "common/graph/splits.h"
#include "common/table/batch.h"
#include "common/table/request.h"
#include "common/value/key.h"
#include "common/value/number_text.h"

/* ---- Setting up ---- */

enum mr_partitioning {
    MR_BY_TEXT,     /* the partition part is ascending text fields: Hadoop's hash of them, joined by
                       tabs */
    MR_BY_BYTES,    /* Hadoop's hash of the partition part as it is */
    MR_TOTAL_ORDER, /* by sampled ranges, so the parts in turn are in key order */
    MR_BY_FUNCTION, /* the job's own `partition` */
};

/* One source of rows. Most jobs have one, and leave `paths` empty for it to be `--input`. */
struct mr_input {
    mr_texts paths;
    struct mr_request query;
    struct mr_bound_request
        model; /* for `describe` and later: what the wanted values turned out to be */
};

enum mr_chart_kind {
    MR_CHART_BY_FIRST_COLUMN, /* if that tells the rows apart, each other column of numbers */
    MR_CHART_NONE,
    MR_CHART_TOTALS,   /* the last columns, by all those before */
    MR_CHART_RANKING,  /* the first rows, in their order */
    MR_CHART_BY_TYPES, /* the columns' types and names tell keys from amounts */
    MR_CHART_AS_INPUT, /* the job changes only the form of the step before */
};

/* How the page and reports chart the result. A column goes by its name, its number from 1, or what
 * `selected` says of it. */
struct mr_chart {
    enum mr_chart_kind kind;
    mr_texts totals; /* what each of the last columns computes; min(v) and max(v) make a range */

    /* Of a ranking. */
    const char *rank;  /* the column that is drawn */
    const char *label; /* the one that names a bar; by default, the text that varies most */
    mr_texts groups;
    mr_texts selected;    /* the value in each column, if the user chose them */
    const char *selector; /* the parameter that does so */
};

/* What becomes of a table's header, in a job that reads plain lines and keeps files apart. */
enum mr_header_use {
    MR_HEADER_IS_A_LINE,
    MR_HEADER_STAYS_WITH_ROWS, /* a small file that seems to have one is not cut */
    MR_HEADER_FOR_EACH_MAP,    /* the first line is in each map's facts, and in no batch */
};

struct mr_format;
struct mr_spec;

struct mr_setup {
    struct mr_arena *arena; /* lasts as long as the task */
    struct mr_error *error;

    struct mr_input inputs[2];
    size_t input_count; /* 1 unless the job changes it */
    enum mr_partitioning partitioning;
    uint64_t limit_per_group; /* `reduce` gets only so many records of a group; 0 for all */

    struct mr_layout output; /* tab-separated with quotes, unless the job changes it */
    struct mr_chart chart;

    /* Few jobs need the rest. */
    bool only_maps;            /* with these parameters, as if it had no `reduce` */
    bool is_nondeterministic;  /* if a finished map runs again, so do the reduces */
    bool has_plain_part_names; /* part-00000, for a map's as for a reduce's */
    bool omits_empty_parts;
    bool holds_rows;           /* so it gets half of the engine's memory, as its `spare_memory` */
    uint64_t default_reducers; /* 0 to choose by the input's size */
    struct mr_splitting splitting;
    enum mr_header_use header_use;

    /* For a job that plans its own stages, and so has no `inputs`. */
    const struct mr_spec *spec;     /* to read */
    const struct mr_format *format; /* to read */
    mr_texts paths;                 /* all that it may list, so that `@name` waits for that step */
    mr_texts step_names;            /* names that stand for earlier steps, if there are such */
};

/* Makes the first input a table, of any format, and asks for a value of each row: a column, a field
 * or an expression. Returns its place in a row of the batch. */
size_t mr_want(struct mr_setup *setup, const char *value, enum mr_value_type type);
/* Leaves out the rows that fail any of these comparisons. */
int mr_want_only(struct mr_setup *setup, mr_texts where);
/* Declares the next column of the output, for jobs that read it. Its numbers have a point. */
void mr_declare_column(struct mr_setup *setup, const char *name);
/* The same, with a type: "text", "number", "double", "boolean", "date" or "timestamp". Without one,
 * whoever reads the column tells its type from its cells. */
void mr_declare_typed_column(struct mr_setup *setup, const char *name, const char *type);
/* The same, in `describe`, for a wanted value that is written as its text. */
void mr_declare_value(struct mr_setup *setup, size_t input, size_t place);

/* ---- A running task ---- */

struct mr_record_head {
    uint32_t partition_size, group_size, key_size, value_size;
};

/* Where an attempt stands in its job. */
struct mr_task_facts {
    uint64_t job_id, submitted_ms; /* since 1970 */
    uint64_t maps, reducers;
    uint64_t earlier_attempts; /* of this task */
    uint64_t timeout_ms;       /* without progress; 0 for none */
    size_t spare_memory;       /* what the job itself can count on */
    bool is_map;
    const struct mr_stored_file *file; /* the first that a map reads */
    struct mr_range range;             /* of that file */
    const char *file_name;             /* as the user knows it, also if it was uploaded */
    struct mr_slice header;            /* of that file; with no data if there is none */
};

struct mr_task {
    struct mr_error *error; /* fill it before returning -1 */
    struct mr_arena *arena;
    const char *scratch_folder; /* for an mr_stash */
    uint64_t partition;         /* of a reduce, or the number of a map */

    /* The rest is the engine's, and is here so that the functions below can be inlined. */
    struct mr_buffer records, rows;
    size_t record_start;
    struct mr_record_head head;
    const struct mr_layout *output;
    bool row_has_cell, has_failed;
    uint64_t row_count;
    const struct mr_task_outlets *outlets; /* see jobs/task.h */
    mr_counters *counters;
    uint64_t bad_records, max_bad_records;
    bool is_sampling;           /* so it neither counts nor rejects */
    struct mr_task_facts facts; /* for the job to read, from `start` on */
};

/* Keeps --task-timeout from ending a task that waits, and neither reads nor writes. */
void mr_progress(struct mr_task *task);

#define MR_SAYING_SIZE_MAX 1500

/* Tells users what the attempt is at. The job's log keeps the last that it says. */
void mr_say(struct mr_task *task, const char *text);
/* Adds to a counter of the job. Call it for a batch, not for each record. */
void mr_count(struct mr_task *task, const char *name, uint64_t amount);
/* Reports a row as a bad record. If that is one too many, returns -1, and `map` should too. */
int mr_reject(struct mr_task *task, const struct mr_batch *batch, size_t row, const char *cause);

/* For the functions below: these pass on what the task has gathered. */
void mr_hand_over_records(struct mr_task *task);
void mr_hand_over_rows(struct mr_task *task);

/* ---- Emitting a record from `map` ----
 *
 *     struct mr_buffer *record = mr_emit_begin(task);
 *     append key fields; mr_emit_end_partition(task);     optional: else it ends with the group
 *     append key fields; mr_emit_end_group(task);         optional: else it ends with the key
 *     append key fields; mr_emit_end_key(task);           optional: else there is no value
 *     append the value;  mr_emit_end(task);
 *
 * A failure is remembered, and ends the task after this batch. */

#define MR_SIZE_UNSET UINT32_MAX
#define MR_RECORDS_HANDED_OVER (16 * MR_KIB)
#define MR_ROWS_HANDED_OVER MR_MIB

MR_INLINE struct mr_buffer *mr_emit_begin(struct mr_task *task)
{
    mr_buffer_reserve(&task->records, sizeof task->head);
    task->record_start = task->records.size += sizeof task->head;
    task->head = (struct mr_record_head){MR_SIZE_UNSET, MR_SIZE_UNSET, MR_SIZE_UNSET};
    return &task->records;
}

MR_INLINE uint32_t mr_emitted_size(const struct mr_task *task)
{
    return (uint32_t)(task->records.size - task->record_start);
}

MR_INLINE void mr_emit_end_partition(struct mr_task *task)
{
    task->head.partition_size = mr_emitted_size(task);
}

MR_INLINE void mr_emit_end_group(struct mr_task *task)
{
    task->head.group_size = mr_emitted_size(task);
}

MR_INLINE void mr_emit_end_key(struct mr_task *task)
{
    task->head.key_size = mr_emitted_size(task);
}

MR_INLINE void mr_emit_end(struct mr_task *task)
{
    uint32_t size = mr_emitted_size(task), key = MR_MIN(task->head.key_size, size);
    uint32_t group = MR_MIN(task->head.group_size, key);
    struct mr_record_head head = {MR_MIN(task->head.partition_size, group), group, key, size - key};
    memcpy(task->records.data + task->record_start - sizeof head, &head, sizeof head);
    if (MR_UNLIKELY(task->records.size >= MR_RECORDS_HANDED_OVER))
        mr_hand_over_records(task);
}

/* All of that in one call, for a padded key that is also the group and the partition part. */
MR_INLINE void mr_emit(struct mr_task *task, struct mr_slice key, struct mr_slice value)
{
    uint32_t key_size = (uint32_t)key.size;
    struct mr_record_head head = {key_size, key_size, key_size, (uint32_t)value.size};
    size_t size = sizeof head + key.size + value.size;
    char *to = mr_buffer_reserve(&task->records, size);
    bool is_full = (task->records.size += size) >= MR_RECORDS_HANDED_OVER;
    memcpy(to, &head, sizeof head);
    mr_padded_copy(to + sizeof head, key);
    memcpy(to + sizeof head + key.size, value.data, value.size);
    if (MR_UNLIKELY(is_full))
        mr_hand_over_records(task);
}

/* Appends text that came from a batch or a group, which is padded and so copies faster. */
MR_INLINE void mr_append_padded(struct mr_buffer *buffer, struct mr_slice text)
{
    mr_padded_copy(mr_buffer_reserve(buffer, text.size), text);
    buffer->size += text.size;
}

/* ---- Reading a group in `reduce` ---- */

/* All three are padded. `key` lasts for the whole group; the others until the next record. */
struct mr_group {
    struct mr_slice key;   /* up to the group's end */
    struct mr_slice rest;  /* of the record's key */
    struct mr_slice value; /* at any alignment */
    bool (*next)(struct mr_group *group);
};

/* Moves to the first record, and then to each next. A job need not read them all. */
MR_INLINE bool mr_group_next(struct mr_group *group)
{
    return group->next(group);
}

/* ---- Writing output, from `reduce`, or from `map` in a job that has no reduce ---- */

/* Appends padded text as a cell, in quotes if `layout` needs them. */
void mr_append_cell(struct mr_buffer *into, const struct mr_layout *layout, struct mr_slice text);

/* Starts a cell, and returns the buffer to append it to as it is. */
MR_INLINE struct mr_buffer *mr_row_cell(struct mr_task *task)
{
    if (task->row_has_cell)
        mr_buffer_append_byte(&task->rows, task->output->separator[0]);
    task->row_has_cell = true;
    return &task->rows;
}

MR_INLINE void mr_row_text(struct mr_task *task, struct mr_slice padded_text)
{
    mr_append_cell(mr_row_cell(task), task->output, padded_text);
}

/* Returns -1 once the task has failed. Only a long loop needs to look. */
MR_INLINE int mr_row_end(struct mr_task *task)
{
    mr_buffer_append_byte(&task->rows, '\n');
    task->row_has_cell = false;
    task->row_count++;
    if (MR_UNLIKELY(task->rows.size >= MR_ROWS_HANDED_OVER))
        mr_hand_over_rows(task);
    return task->has_failed ? -1 : 0;
}

/* ---- The job ---- */

struct mr_planner;
struct mr_stage_run;

/* Only `name`, `setup` and `map` are needed. Functions return 0, or -1 with the error filled. */
struct mr_job {
    const char *name, *summary, *example; /* for `mrctl help` */
    const struct mr_setting *parameters;  /* their offsets are into the state */
    size_t state_size;

    /* Says what the job reads and how it is partitioned. mrctl calls it too, to check a spec. */
    int (*setup)(void *state, struct mr_setup *setup);
    /* Follows `setup` once the input's columns are known. */
    int (*describe)(void *state, struct mr_setup *setup);

    int (*map)(void *state, const struct mr_batch *batch, struct mr_task *task);
    /* Folds the value of a record into that of an earlier one with the same key, on the map's side.
     * Both have `size` bytes, at any alignment. The engine may do so often or never. */
    void (*combine)(void *state, char *into, const char *value, size_t size);
    /* For MR_BY_FUNCTION. The result is taken modulo `reducers`. */
    uint64_t (*partition)(void *state, struct mr_slice partition_part, uint64_t reducers);

    int (*reduce)(void *state, struct mr_group *group, struct mr_task *task);
    /* Follows a reducer's last group, also if it had none. */
    int (*finish)(void *state, struct mr_task *task);

    /* Comes before a task's first batch or group. Sampling for a total order does without it. */
    int (*start)(void *state, struct mr_task *task);
    /* Follows a map's last batch, also if it had none. It may still emit. */
    int (*finish_map)(void *state, struct mr_task *task);

    /* In place of all that follows `setup`, for a job that plans its own stages: jobs/stage.h. */
    int (*plan)(void *state, struct mr_planner *planner);
    int (*run)(void *state, struct mr_stage_run *run);

    /* The parameters that state what is asked, as "group,where". Reports show no others. */
    const char *question;
    bool runs_commands; /* of its users, so a worker with --no-stream refuses it */
    bool writes_forms;  /* it follows the spec's `to` and `partition_by`, with no further step */
};

/* A row of a job's parameters: MR_PARAMETER(struct my_state, n, MR_SETTING_NUMBER). */
#define MR_PARAMETER(state, name, type) #name, type, offsetof(state, name)
