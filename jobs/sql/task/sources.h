/* Where a task's rows come from. These push all that the task is to read, and return as `push`
 * does. They do not finish `next`. */
#pragma once

#include "common/format/scan.h"
#include "jobs/operators/operator.h"
#include "jobs/sql/task/program.h"

struct mr_scan_manner {
    /* Else it reads on after `next` has had enough: every cell is still to be checked, and the next
     * split begins where this one ends. */
    bool may_stop;
    bool fails_at_bad_record; /* although the job allows some */
};

int mr_scan_push(struct mr_stage_run *run, const struct mr_relation *scan,
                 const struct mr_source_use *use, struct mr_scan_manner manner,
                 struct mr_operator *next);
int mr_exchange_push(struct mr_stage_run *run, const struct mr_relation *exchange,
                     struct mr_operator *next);

/* In place of rows, leaves a survey of the split as the task's summary. */
int mr_survey_split(struct mr_stage_run *run, const struct mr_relation *scan);
/* What a reader is asked for, to give the scan's columns. */
struct mr_scan_request mr_request_of_scan(struct mr_arena *arena, const struct mr_relation *scan);
