/* Puts a result in the place of another, on a store that cannot rename. A commit takes the claim,
 * and then:
 *
 *   1. copies the former result to a backup;
 *   2. removes _SUCCESS, and notes that it has;
 *   3. completes the new parts, and then the new manifest;
 *   4. removes the parts that are left over;
 *   5. writes _SUCCESS.
 *
 * The new manifest decides. A commit that stops before it is undone from the backup, and one that
 * stops after it is finished. So at any moment one of the two results is whole. */
#pragma once

#include "common/storage/s3/contents.h"

int mr_s3_publish(struct mr_arena *arena, const struct mr_destination *destination,
                  const struct mr_publication *publication, const char **location,
                  struct mr_error *error);
/* For the sweep: undoes or finishes the job's commit, unless another job has taken that on. */
int mr_s3_settle(const struct mr_s3_contents *contents, struct mr_error *error);
/* Where If-Match is not heeded, a late step 2 hits the _SUCCESS of a later result. This writes it
 * again, unless the output is claimed: then that job's sweep does. */
int mr_s3_repair_success(struct mr_arena *arena, const struct mr_destination *destination,
                         struct mr_error *error);
