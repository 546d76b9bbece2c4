/* What one listing shows below a job's output. output.h names the hidden files. */
#pragma once

#include "common/storage/s3/output.h"

typedef MR_LIST(struct mr_s3_object) mr_s3_objects;

struct mr_s3_contents {
    struct mr_arena *arena;
    const struct mr_destination *destination;
    const char *folder, *staging; /* each ends in a slash */

    mr_s3_objects parts;
    struct mr_s3_object manifest, success;
    bool has_manifest, has_success;
    const char *stranger; /* a name that no job wrote, or NULL */

    /* Of any job. */
    mr_stored_files claims, upload_lists, backup_files;
    const char *backup; /* the folder of the one to fall back on, with its slash, or NULL */
    bool has_own_claim, has_other_claim;
    uint64_t last_own_claim;

    mr_stored_files step_files; /* and all else that is hidden and this job's */
    const char *began;          /* when this job did, or NULL */
    const char *others_began;   /* the latest of those not yet swept, or "" */
    bool has_ended;
};

int mr_s3_survey(struct mr_arena *arena, const struct mr_destination *destination,
                 struct mr_s3_contents *contents, struct mr_error *error);
/* So that naming a vast folder as the output by mistake fails at once. */
int mr_s3_survey_until_stranger(struct mr_arena *arena, const struct mr_destination *destination,
                                struct mr_s3_contents *contents, struct mr_error *error);
/* The path of the mark that this job is replacing the result that is there. */
const char *mr_s3_replacing_mark(const struct mr_s3_contents *contents);
/* Fails unless the job may replace what is there. */
int mr_s3_check_replaceable(const struct mr_s3_contents *contents, struct mr_error *error);

static inline bool mr_s3_is_own(const struct mr_s3_contents *contents, const char *path)
{
    return mr_starts_with(path, contents->staging);
}
