/* Whole files of a spool, which is a folder or lies in S3. All calls block, and any thread may make
 * them. */
#pragma once

#include "common/storage/storage.h"

bool mr_spool_is_in_s3(const char *path);

/* With its parents, durably. */
int mr_spool_create_folder(const char *path, struct mr_error *error);
/* The names in a folder, hidden ones too. */
int mr_spool_names(struct mr_arena *arena, const char *folder, mr_texts *names,
                   struct mr_error *error);
/* A file or a whole folder. One that is absent is fine. */
int mr_spool_remove(const char *path, struct mr_error *error);
/* The file appears whole. It is not synced, so after a power cut it may be empty. */
int mr_spool_save(const char *path, struct mr_slice bytes, struct mr_error *error);
/* Appends the file and returns 1, or 0 if it is absent. */
int mr_spool_load(const char *path, size_t limit, struct mr_buffer *into, struct mr_error *error);
/* Copies a local file there, durably. Its folder must exist. */
int mr_spool_import(const char *local, const char *path, struct mr_error *error);

typedef int mr_piece_taker(void *context, struct mr_slice piece, bool is_last,
                           struct mr_error *error);
/* Reads a local file in pieces that are large enough for S3. An empty file is one empty piece. */
int mr_file_in_pieces(const char *local, mr_piece_taker *take, void *context,
                      struct mr_error *error);
