/* The spec of one step of a job. Each option of `mrctl submit` is one of its keys. */
#pragma once

#include "common/config/setting.h"
#include "common/storage/codec.h"
#include "common/storage/layout.h"

#define MR_REDUCERS_MAX 10000
#define MR_STEPS_MAX 64
#define MR_LABEL_SIZE_MAX 64

enum mr_partitioner { MR_PARTITIONER_OWN, MR_PARTITIONER_TEXT, MR_PARTITIONER_JAVA_STRING };

enum mr_priority { MR_PRIORITY_LOW, MR_PRIORITY_NORMAL, MR_PRIORITY_HIGH };
#define MR_PRIORITIES (MR_PRIORITY_HIGH + 1)
extern const char *const mr_priority_names[];

struct mr_spec {
    const char *job, *name;
    const struct mr_node *params, *format;
    mr_texts input, hosts;
    const char *output;
    const char *download_to; /* what `output` was, where mrctl brings the result back itself */
    bool upload, anonymous, overwrite, no_speculation;
    uint64_t reducers, split_size; /* 0 if plan is to choose */
    enum mr_partitioner partitioner;
    enum mr_compression compress;
    enum mr_output_form to;
    mr_texts partition_by;
    uint64_t max_attempts, max_bad_records;
    uint64_t max_reduce_attempts;   /* 0 for the same as other tasks */
    uint64_t task_timeout, timeout; /* in ms; 0 for none */
    enum mr_priority priority;
    const char *pool;
    uint64_t max_slots; /* 0 for no limit */
};

extern const struct mr_setting mr_spec_settings[];

int mr_spec_read(struct mr_arena *arena, const struct mr_node *step, struct mr_spec *spec,
                 struct mr_error *error);
/* For the name of a pool or an owner, which `noun` says. */
int mr_label_check(const char *noun, const char *label, struct mr_error *error);
