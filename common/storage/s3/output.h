/* Where a job writes. A part is an upload to its final key, which shows only once it is completed.
 * All else is hidden below the output, so that leave to write there is enough:
 *
 *   .minimr-JOB/began           from the plan to the sweep
 *   .minimr-JOB/step-STEP/      the result of a step that is not the last
 *   .minimr-JOB/committing-N    attempt N has claimed the output, and may have changed it
 *   .minimr-JOB/uploads-N-K     names the uploads that it is about to complete
 *   .minimr-JOB/former-N/       its backup of the former result, whole once it has _SUCCESS
 *   .minimr-JOB/replacing-STAMP the _SUCCESS of the manifest with that stamp has been removed
 *   .minimr-JOB/ended           the sweep has begun, so no commit may
 */
#pragma once

#include "common/storage/s3/upload.h"

#define MR_S3_STAGING ".minimr-"
#define MR_S3_BEGAN "began"
#define MR_S3_CLAIM "committing"
#define MR_S3_UPLOAD_LIST "uploads-"
#define MR_S3_BACKUP "former-"
#define MR_S3_REPLACING "replacing-"
#define MR_S3_ENDED "ended"

/* The path of `name` in the job's hidden folder. */
const char *mr_s3_staged(struct mr_arena *arena, const struct mr_destination *destination,
                         const char *name);
/* The folder of this step's result. */
const char *mr_s3_result(struct mr_arena *arena, const struct mr_destination *destination);
/* What the object of a part says of who wrote it. */
const char *mr_s3_writer_name(struct mr_arena *arena, const struct mr_destination *destination,
                              const struct mr_part *part);
/* Fails if the job has been swept, or began on another server. */
int mr_s3_check_live(struct mr_arena *arena, const struct mr_destination *destination,
                     struct mr_error *error);

void *mr_s3_writer_new(struct mr_arena *arena, const struct mr_destination *destination,
                       const char *scratch_folder);
int mr_s3_write(void *object, struct mr_part *part, struct mr_slice bytes, bool is_last,
                struct mr_error *error);
