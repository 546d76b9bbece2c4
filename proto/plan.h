/* How plans are packed and checked. */
#pragma once

#include "common/graph/stage.h"
#include "common/storage/schemas.h"

/* What all tasks of a plain map and reduce agree on: the program of both stages. */
struct mr_shape {
    uint64_t reducers;    /* 0 for a job that only maps */
    mr_layouts models;    /* for each input, the layout that stands for all its files */
    mr_slices tables;     /* for each input, its packed mr_table; empty for plain lines */
    bool is_survey;       /* the stage only finds out the columns of its files' table */
    mr_slices boundaries; /* for a total order: where each partition but the first starts */
};

/* How such a job reads a file: a layout of its map stage. */
struct mr_input_layout {
    uint64_t input; /* which of the job's inputs the file belongs to */
    struct mr_layout layout;
};

/* Checks every index and limit of a plan that follows the `earlier` stages. */
int mr_step_plan_check(const struct mr_step_plan *plan, const struct mr_stage *const *earlier,
                       size_t earlier_count, struct mr_error *error);

extern const char *const mr_stage_output_names[];
extern const struct mr_schema mr_step_plan_schema, mr_stage_schema, mr_stage_file_schema,
    mr_share_schema, mr_task_result_schema, mr_shape_schema, mr_input_layout_schema;
