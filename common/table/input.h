/* What a plan learns of one of a job's inputs: each file's layout, and the columns of the whole. */
#pragma once

#include "common/format/table.h"
#include "common/table/request.h"

struct mr_settled_input {
    /* Stands for all its files. Where rows are not lines of text, it is that of the rows as a table
     * job prints them. */
    struct mr_layout model;
    /* NULL for plain lines. After the files' own columns come those of their paths that the job
     * names. */
    struct mr_table *table;
    mr_table_files files; /* but those that `where` excludes by their paths. Each has a layout */
    mr_texts notes;
};

/* Of `source`, set the files, the format, and any of the surveys, own folder and progress. The
 * result borrows from both it and the request. */
int mr_input_settle(struct mr_arena *arena, const struct mr_request *request,
                    const struct mr_table_source *source, struct mr_settled_input *input,
                    struct mr_error *error);
