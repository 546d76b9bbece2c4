/* Gives each text file of an input its layout: from the manifest beside it, or its first rows. */
#pragma once

#include "common/format/text/detect.h"

struct mr_settled_file {
    struct mr_layout layout; /* of a table's file with no rows: no separator and no pattern */
    struct mr_doubts doubts;
    bool is_from_manifest;
};

struct mr_layout_search {
    struct mr_expectation expected;
    const char *own_folder; /* a pipeline's own files, which no separator overrules; or NULL */
    void (*progress)(void *owner); /* called for each file, unless it is NULL */
    void *owner;

    /* The outcome. */
    struct mr_settled_file *files; /* one for each that was given */
    struct mr_layout model;        /* of the input as a whole: the first that has names */
};

/* Reads the start of each file. The outcome lives in `arena`, and borrows from the format. */
int mr_layouts_settle(struct mr_arena *arena, mr_stored_files files,
                      struct mr_layout_search *search, struct mr_error *error);
bool mr_layout_equal(const struct mr_layout *a, const struct mr_layout *b);
