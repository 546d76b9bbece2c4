/* `_JOB.json`: what made an output folder, and how to read its parts. */
#pragma once

#include "common/base/counters.h"
#include "common/config/node.h"
#include "common/storage/layout.h"
#include "common/storage/storage.h"

#define MR_MANIFEST_VERSION 1

struct mr_manifest {
    const char *job; /* its unique id */
    struct mr_layout layout;
    mr_parts parts; /* their checksums are 0 where the manifest has none, nor sizes */
    /* For the page and reports. Either may be NULL, and both are borrowed. */
    json_t *presentation; /* see jobs/presentation.h */
    json_t *stages;       /* as in the job's status */

    /* Of one that was loaded. */
    struct mr_stored_file file;
    struct mr_slice text;
    const json_t *spec; /* a step, or a map with `steps` */
    const struct mr_part **parts_by_name;
};

/* `steps` lists the specs of the job. */
struct mr_slice mr_manifest_write(struct mr_arena *arena, const struct mr_manifest *manifest,
                                  const struct mr_node *steps, mr_counters counters);
/* 1, or 0 if the folder has no manifest. */
int mr_manifest_load(struct mr_arena *arena, const char *folder, struct mr_manifest *manifest,
                     struct mr_error *error);
bool mr_manifest_has_part(const struct mr_manifest *manifest, const char *name);
/* Fails unless the file is as the part of this name was written, and gives it that checksum. */
int mr_manifest_vouch(const struct mr_manifest *manifest, const char *name,
                      struct mr_stored_file *file, struct mr_error *error);
/* The files of all its parts, in order and vouched for. */
int mr_manifest_list_parts(struct mr_arena *arena, const struct mr_manifest *manifest,
                           mr_stored_files *files, struct mr_error *error);
