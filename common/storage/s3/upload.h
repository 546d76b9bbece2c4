/* Multipart uploads. What S3 calls a part of one is a piece here, since a part is a whole file. */
#pragma once

#include "common/storage/s3/object.h"

#define MR_S3_PIECES_MAX 10000 /* of one upload */

struct mr_s3_upload {
    const char *path, *id;
};

typedef MR_LIST(struct mr_s3_upload) mr_s3_uploads;

/* Sets `upload->id`. The object, once it is completed, names `writer`. */
int mr_s3_upload_begin(struct mr_arena *arena, struct mr_s3_upload *upload, const char *writer,
                       struct mr_error *error);
/* The size of piece `number`, from 1, if the size of the whole is not known; 0 after the last that
 * S3 takes. */
uint64_t mr_s3_piece_size(uint64_t number);
/* `number` is from 1. */
int mr_s3_upload_piece(const struct mr_s3_upload *upload, uint64_t number, struct mr_http_body body,
                       struct mr_error *error);
/* Makes the object appear, if the pieces come to `size`. It can be repeated. */
int mr_s3_upload_complete(const struct mr_s3_upload *upload, uint64_t size, const char *writer,
                          struct mr_error *error);
/* One that is gone is fine. */
int mr_s3_upload_abort(const struct mr_s3_upload *upload, struct mr_error *error);
/* Appends the open uploads whose paths start with `prefix`, or none if the store or its policy
 * allows no such listing. */
int mr_s3_uploads_list(struct mr_arena *arena, const char *prefix, mr_s3_uploads *uploads,
                       struct mr_error *error);
