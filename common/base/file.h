/* Local files: system calls made whole, with the path in every error. All of them block. */
#pragma once

#include <sys/types.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

/* An open file. Close is safe on a zeroed one, and twice. */
struct mr_file {
    const char *path; /* borrowed; NULL when closed */
    int descriptor;
};

/* `flags` are those of open(2). New files get mode 0666, less the umask. */
int mr_file_open(struct mr_file *file, const char *path, int flags, struct mr_error *error);
/* Fails if the file ends first. */
int mr_file_read(const struct mr_file *file, uint64_t offset, void *into, size_t size,
                 struct mr_error *error);
int mr_file_write(const struct mr_file *file, struct mr_slice bytes, struct mr_error *error);
int mr_file_size(const struct mr_file *file, uint64_t *size, struct mr_error *error);
int mr_file_sync(const struct mr_file *file, struct mr_error *error);
/* For a file that was written and matters: close can report a failed write. */
int mr_file_finish(struct mr_file *file, struct mr_error *error);
void mr_file_close(struct mr_file *file);

/* Appends a whole file, or a pipe, of at most `limit` bytes. */
int mr_file_load(const char *path, size_t limit, struct mr_buffer *into, struct mr_error *error);
/* Writes a whole file and syncs it. */
int mr_file_save(const char *path, struct mr_slice bytes, struct mr_error *error);

/* True also for a link that leads nowhere. */
bool mr_path_exists(const char *path);
/* Makes the names in a folder durable. */
int mr_path_sync(const char *path, struct mr_error *error);
int mr_path_rename(const char *from, const char *to, struct mr_error *error);
/* With its parents. One that exists is fine. */
int mr_folder_create(const char *path, mode_t mode, struct mr_error *error);
/* The same, and it syncs the folder above each one that it makes. */
int mr_folder_create_durably(const char *path, mode_t mode, struct mr_error *error);
/* A new private folder whose name is `prefix` and six random characters. */
int mr_folder_create_unique(struct mr_arena *arena, const char *prefix, const char **path,
                            struct mr_error *error);
/* The names in a folder, hidden ones too, in the order of their bytes. */
int mr_folder_names(struct mr_arena *arena, const char *folder, mr_texts *names,
                    struct mr_error *error);
/* Removes a file or a whole folder, following no link. One that is absent is fine. */
int mr_path_remove(const char *path, struct mr_error *error);
/* The same for a folder that users' commands have worked in, and may have made read-only. On NFS,
 * a file that is still open stays, and so do the folders that hold it. */
int mr_scratch_remove(const char *path, struct mr_error *error);
/* Where large temporary files go: $TMPDIR, else /var/tmp, since /tmp is often held in memory. */
const char *mr_temporary_folder(void);

const char *mr_path_join(struct mr_arena *arena, const char *folder, const char *name);
const char *mr_path_parent(struct mr_arena *arena, const char *path);
/* What follows the last slash. */
const char *mr_path_name(const char *path);
/* `path` as seen from the folder `base`, without "." parts or a closing slash. A URL stays. */
const char *mr_path_resolve(struct mr_arena *arena, const char *base, const char *path);
/* The size of a leading "scheme://", or 0. */
size_t mr_path_scheme_size(const char *path);
