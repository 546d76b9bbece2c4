/* What the journal keeps of a job. Its record is written when it is accepted and again when it has
 * ended. In between, each move adds an entry, and a restart makes the same moves again. Finished
 * tasks are not here; their workers offer them again. */
#pragma once

#include "proto/messages.h"

/* Of an ended job's outcome, and of its result if that is in the spool. */
enum mr_fate {
    MR_FATE_UNTAKEN, /* they are kept for a client */
    MR_FATE_TAKEN,
    MR_FATE_DROPPED, /* at a limit of time or size */
    MR_FATE_REMOVED, /* users are told nothing more of the job */
};

struct mr_job_record {
    const char *uid;
    struct mr_status status; /* progress and counters are those of the steps that have finished */
    struct mr_node steps;
    mr_needs needs;
    enum mr_task_kind phase; /* of the status's step. MR_MAP stands for all its stages */
    bool is_swept;
    bool is_sweep_deferred; /* it had no slot, so the end is shown without it */
    bool had_secrets;       /* in its steps, until this write; the flag is not kept */
    mr_texts log;           /* from the end on */
    enum mr_fate fate;
    uint64_t fate_ms;      /* since when */
    uint64_t result_bytes; /* in the spool */
};

bool mr_has_spooled_output(const struct mr_job_record *record);

struct mr_note {
    const char *place; /* as "file:line", or NULL */
    const char *text;
};

typedef MR_LIST(struct mr_note) mr_notes;

/* The sum of a stage's believed tasks. It outlives their runs. */
struct mr_stage_tally {
    struct mr_stage_status status;
    mr_counters counters;
    mr_texts bad_records;
    mr_notes notes;
    mr_numbers begins; /* only in an entry: where each task's first record is */
};

/* What is left of a step's stages when all are complete. */
struct mr_step_tally {
    mr_stage_statuses stages;
    mr_counters counters;
    mr_texts notes;
    mr_parts parts; /* the winners */
    struct mr_slice result;
};

/* Each with the field of the entry that it fills. */
enum mr_entry_kind {
    MR_ENTRY_PLANNED,   /* plan, and the build that made it */
    MR_ENTRY_TALLIED,   /* stage: its runs may now be released */
    MR_ENTRY_REFUTED,   /* the step drops its stages, and plans anew */
    MR_ENTRY_FINISHED,  /* finished: the commit is next */
    MR_ENTRY_COMMITTED, /* location */
    MR_ENTRY_RESTARTED, /* the job drops all that its steps have done, and leaves this build */
    MR_ENTRY_PRIORITY,  /* priority */
};

struct mr_entry {
    enum mr_entry_kind kind;
    uint64_t step;
    struct mr_step_plan plan;
    struct mr_stage_tally stage;
    struct mr_step_tally finished;
    const char *location;
    const char *build;
    enum mr_priority priority;
};

typedef MR_LIST(struct mr_entry) mr_entries;

extern const struct mr_schema mr_job_record_schema, mr_stage_tally_schema, mr_entry_schema;
