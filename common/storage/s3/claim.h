/* The right to change an output, which one attempt of a commit or a sweep holds at a time.
 *
 * An attempt may freeze anywhere, and its request may arrive long after another has taken over.
 * Stores differ in which conditions they heed, but all can abort an upload. So a holder writes only
 * through uploads: it names them in a list, checks that its claim stands, and completes them. Who
 * takes over removes the claim, and then aborts what the lists name. Either the check fails, or the
 * list is seen. A removal cannot be called back like that, so it carries If-Match.
 *
 * All calls make their requests side by side. */
#pragma once

#include "common/storage/s3/contents.h"

struct mr_s3_claim {
    struct mr_arena *arena;
    const struct mr_destination *destination;
    uint64_t number; /* higher than that of the job's earlier attempts */
    bool is_of_sweep;

    const char *path;               /* of the object that stands as long as the claim does */
    struct mr_s3_contents contents; /* as they were once no other attempt could write */
    uint64_t lists_written;
    _Atomic bool is_lost; /* it has seen another attempt or job take over */
};

/* Set the first four fields. Shuts out earlier holders. Fails if there is a later one. */
int mr_s3_claim_take(struct mr_s3_claim *claim, struct mr_error *error);
int mr_s3_claim_check(struct mr_s3_claim *claim, struct mr_error *error);
/* After any failure: whether that is because the attempt was overtaken. */
bool mr_s3_claim_is_lost(struct mr_s3_claim *claim);
/* Names the uploads in a new list, whose path it gives. Remove that once none of them is open. */
int mr_s3_claim_list_uploads(struct mr_s3_claim *claim, mr_s3_uploads uploads, const char **path,
                             struct mr_error *error);
/* Removes objects of the result, each only if it is still as it was listed. */
int mr_s3_claim_remove(struct mr_s3_claim *claim, mr_s3_objects objects, struct mr_error *error);

enum mr_s3_whose { MR_S3_OWN = 1, MR_S3_OTHERS = 2, MR_S3_ANYONES = MR_S3_OWN | MR_S3_OTHERS };

/* Aborts the uploads that lists name, and removes the lists. */
int mr_s3_revoke_uploads(const struct mr_s3_contents *contents, enum mr_s3_whose whose,
                         struct mr_error *error);
int mr_s3_abort_all(const struct mr_destination *destination, mr_s3_uploads uploads,
                    struct mr_error *error);
/* No hidden file's name is used for two things, so this needs no claim. A _SUCCESS goes first. */
int mr_s3_remove_hidden(const struct mr_s3_contents *contents, mr_stored_files files,
                        enum mr_s3_whose whose, struct mr_error *error);
/* mr_parallel_run, as the destination's task. */
int mr_s3_for_each(const struct mr_destination *destination, size_t count,
                   int (*call)(void *context, size_t index, struct mr_error *error), void *context,
                   struct mr_error *error);
