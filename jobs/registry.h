/* The jobs that are built in, and how a spec becomes one of them. */
#pragma once

#include "common/config/format.h"
#include "common/config/spec.h"
#include "jobs/job.h"

/* More jobs, from whatever the program is linked with. It ends with NULL. */
extern const struct mr_job *const mr_extra_jobs[];

/* NULL past the last. */
const struct mr_job *mr_job_at(size_t index);
/* NULL if there is none. */
const struct mr_job *mr_job_named(const char *name);
mr_texts mr_job_names(struct mr_arena *arena);

/* A job that has been set up for one step's spec. It must not be moved. */
struct mr_instance {
    struct mr_spec spec;
    struct mr_format format;
    const struct mr_job *job;
    void *state;
    struct mr_setup setup;
};

/* Checks all of the spec that can be checked without the input. */
int mr_instance_open(struct mr_arena *arena, const struct mr_node *step,
                     struct mr_instance *instance, struct mr_error *error);
/* Tells it the model and the table of each of its inputs, as for mr_request_bind. It borrows them.
 */
int mr_instance_describe(struct mr_instance *instance, const struct mr_layout *models,
                         const struct mr_table *const *tables);
