/* The tables of a query, and the search for the types with which it can be bound.
 *
 * Types are first guessed from samples. If the query cannot be bound to those, or a task has met a
 * cell that does not fit, a stage surveys each table whole and the query is bound again. If it then
 * needs a number where a few odd cells made text, those cells become bad records. */
#pragma once

#include "common/format/table.h"
#include "jobs/sql/bind/binder.h"
#include "jobs/sql/sql.h"

struct mr_query_table {
    bool is_surveyed;      /* or a stage that does so has been added */
    uint64_t survey_stage; /* until its result is in */
    mr_slices surveys;

    /* The rest is of one plan task. */
    struct mr_slice request; /* packed, to know the table when it is named again */
    const char *name;
    struct mr_table_source source;
    struct mr_table *table; /* NULL until it is opened */
};

struct mr_query_tables {
    const struct mr_sql_job *job;
    struct mr_planner *planner;
    MR_LIST(struct mr_query_table *) tables; /* in the order in which the binder asks for them */
    size_t known;                            /* how many of them this task has met */
    mr_texts warnings;                       /* of the types that were declared for the query */
};

enum { MR_AWAITS_SURVEYS = 1 };

/* Returns MR_AWAITS_SURVEYS if it has added the stages `awaited`, after which it is to be called
 * again. */
int mr_bind_to_tables(struct mr_query_tables *tables, struct mr_bound_query *bound,
                      mr_numbers *awaited);
/* What must last from one plan task to the next. */
void mr_code_query_tables(struct mr_coder *coder, struct mr_query_tables *tables);
bool mr_has_guessed_types(const struct mr_query_tables *tables);

/* Every path that the job may read. */
int mr_list_table_paths(struct mr_arena *arena, const struct mr_sql_job *job, mr_texts *paths,
                        struct mr_error *error);
