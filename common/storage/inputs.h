/* Which files the paths that a user gave stand for. */
#pragma once

#include "common/storage/storage.h"

/* Set `arena`, and zero the rest. */
struct mr_inputs {
    struct mr_arena *arena;
    mr_stored_files files;
    mr_stored_files manifests; /* of the results that those are parts of */
    mr_texts warnings;

    mr_numbers seen;
};

/* Adds the files that a file's name, a folder or a glob stands for, and returns 1, or 0 if nothing
 * is there. It passes over these, with a warning: a file that is there already, hidden files, and
 * a job's result that lies among other files. The parts of a result are held against its manifest,
 * and get their checksums from it. */
int mr_inputs_add(struct mr_inputs *inputs, const char *path, struct mr_error *error);

/* For a storage that lists a folder: fails if `name`, the end of `path`, is the log of a table
 * whose files also hold deleted rows. */
int mr_inputs_refuse_table_log(const char *path, const char *name, struct mr_error *error);
