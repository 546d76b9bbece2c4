/* The storage for s3://bucket/key. */
#pragma once

#include "common/storage/storage.h"

#define MR_S3_SCHEME "s3://"

extern const struct mr_storage mr_s3_storage;

int mr_s3_list(struct mr_arena *arena, const char *path, mr_stored_files *files,
               struct mr_error *error);
int mr_s3_read(const struct mr_stored_file *file, uint64_t offset, char *into, size_t size,
               struct mr_error *error);
