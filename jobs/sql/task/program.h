/* What a stage of a query does: a piece of the plan, and where its rows go. */
#pragma once

#include "jobs/operators/coder.h"
#include "jobs/stage.h"

enum mr_output_kind {
    MR_TO_EXCHANGE,
    MR_TO_RESULT,
    /* These leave only a summary. */
    MR_TO_BLOOM_FILTER,
    MR_TO_SURVEY, /* of the types of the table that the relation scans */
};

/* How the result is written. */
struct mr_writing {
    enum mr_output_form form;
    /* A folder's value, as text, follows the `columns` in each row. A task has all rows of one. */
    mr_texts partitioned_by;
    struct mr_slice measure; /* for Parquet. If a number does not fit it, the plan is refuted */
};

struct mr_output {
    enum mr_output_kind kind;

    enum mr_exchange_kind exchange;
    mr_column_ids keys;   /* to hash, for an exchange or a Bloom filter */
    mr_sort_keys order;   /* of ranges, or of a sample */
    mr_slices boundaries; /* the first key of each range but the first */
    uint64_t sample_size; /* unless it is 0, the summary is a sample of so many keys */
    uint64_t filter_size; /* in bytes */
    mr_columns columns;   /* of the result's parts */
    struct mr_writing writing;
    bool takes_census; /* the summary of an exchange is that of census.h */
};

struct mr_program {
    struct mr_relation *relation;
    struct mr_output output;
    bool has_guessed_types; /* so an expression may fail that would not with the true ones */
    /* Its tasks share a limit, so each may read rows that the limit does not need. A fault refutes
     * the plan, and the next one reads in a single task. */
    bool may_read_too_far;
};

/* A leaf that one task reads. It passes over the inputs of a union that have none. */
struct mr_source_use {
    uint32_t source;
    uint64_t first_file, file_count; /* of a scan, among the task's files */
};

typedef MR_LIST(struct mr_source_use) mr_source_uses;

void mr_code_writing(struct mr_coder *coder, struct mr_writing *writing);
void mr_code_program(struct mr_coder *coder, struct mr_program *program);
/* They are the task's argument. */
void mr_code_source_uses(struct mr_coder *coder, mr_source_uses *uses);

/* Runs one task of a stage. An error about a part of the query has its span. */
int mr_program_run(struct mr_stage_run *run);
