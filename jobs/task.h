/* Runs a job's map or reduce, wherever its records come from and go to: for the worker's engine,
 * and for `mrctl pipe`. Functions return 0, or -1 with the task's error filled. */
#pragma once

#include "common/sort/record.h"
#include "common/table/view.h"
#include "jobs/registry.h"

/* Where the output of a task goes. */
struct mr_task_outlets {
    int (*take_records)(struct mr_task *task, struct mr_slice records); /* as job.h lays them out */
    int (*take_rows)(struct mr_task *task, struct mr_slice rows);
    /* It must fail for the last, which is one too many. */
    int (*take_bad_record)(struct mr_task *task, uint64_t line, const char *cause, bool is_last);
    void (*progress)(struct mr_task *task);
    void (*say)(struct mr_task *task, const char *text);
};

/* For a task that has its error, arena, outlets and counters. It then ends with that arena. */
void mr_task_open(struct mr_task *task, const struct mr_instance *instance);
/* As mr_reject, by the line. */
int mr_task_reject(struct mr_task *task, uint64_t line, const char *cause);

/* Passes a range of a file through the map. `end` gets the view as it ended, also on failure; what
 * that points to is gone. */
int mr_task_map(struct mr_task *task, const struct mr_instance *instance, size_t input,
                struct mr_table_file file, struct mr_range range, struct mr_row_view *end);
int mr_task_finish_map(struct mr_task *task, const struct mr_instance *instance);

/* Records in the order of their keys, with the first at hand. */
struct mr_sorted_records {
    const struct mr_record *record;
    const bool *has_ended; /* also by a failure, which is the caller's to look for */
    void (*advance)(void *owner);
    void *owner;
};

/* Passes each group through the reduce. More groups may follow in another call. */
int mr_task_reduce(struct mr_task *task, const struct mr_instance *instance,
                   struct mr_sorted_records records);
int mr_task_finish_reduce(struct mr_task *task, const struct mr_instance *instance);
