/* The state of the job `sql`. */
#pragma once

#include "jobs/sql/plan.h"
#include "jobs/sql/syntax/parser.h"
#include "jobs/stage.h"

struct mr_sql_job {
    const char *query;
    const struct mr_node *tables;    /* by name: a path, or a list of them */
    const struct mr_node *paths;     /* the same, for paths as the query spells them; sorted */
    const struct mr_node *variables; /* by name: a text */
    uint64_t now;
    struct mr_strategy strategy;
    mr_texts without;

    const struct mr_spec *spec;
    const struct mr_format *format;
    struct mr_script script;

    /* These are for the job `convert`. */
    mr_columns types;           /* of its table, where they are not to be guessed */
    bool keeps_parts;           /* each file gives one part */
    bool keeps_unordered_dates; /* as text, where they would need --date-order */
};

extern const struct mr_job mr_sql_job;

/* The job's `plan`. */
int mr_plan_query(const struct mr_sql_job *job, struct mr_planner *planner);
