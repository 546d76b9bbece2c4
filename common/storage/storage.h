/* Where input comes from and output goes. A path's scheme picks the storage; a plain path is a
 * file system that the workers share. Only a writer keeps state between calls. All calls block. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

#define MR_INPUT_FILES_MAX 200000
#define MR_MANIFEST_NAME "_JOB.json"
#define MR_SUCCESS_NAME "_SUCCESS"
#define MR_IF_CHANGED                                                                              \
    "if you changed the result, remove its " MR_MANIFEST_NAME " to read plain files"

struct mr_stored_file {
    const char *path;
    uint64_t size;
    uint64_t stamp;    /* changes when the content does */
    uint64_t checksum; /* that a manifest has for it, or 0 */
    uint64_t identity; /* the same for all paths that lead to it, or 0 if only its own does */
    bool is_hidden;    /* it lies in a folder or matches a glob, but is not meant */

    /* These save requests, and are not packed. */
    unsigned plain_folders;  /* so many of its folders, from its own upwards, have no manifest */
    struct mr_slice fetched; /* see prefetch.h */
    uint64_t fetched_offset;
};

typedef MR_LIST(struct mr_stored_file) mr_stored_files;

/* Where one step of a job puts its result. */
struct mr_destination {
    const char *output; /* the whole job's */
    const char *job;    /* its unique id */
    uint64_t step;
    bool is_final; /* if not, the result is kept out of sight until the job is swept */
    bool overwrite;
    bool is_disposable;  /* it will not be wanted after a crash, so nothing is synced */
    bool has_no_journal; /* the job ends with a crash, so only its result is synced */
    /* For a commit or a sweep that takes long. It may be NULL, and is not packed. */
    void (*progress)(void *owner);
    void *owner;
};

/* A file of the result, private to the attempt that writes it until it is published. */
struct mr_part {
    const char *name; /* perhaps below folders such as year=2023 */
    uint64_t attempt;
    uint64_t size;
    const char *upload; /* the storage's own name for it until then, or NULL */
    uint64_t checksum;
};

typedef MR_LIST(struct mr_part) mr_parts;

struct mr_publication {
    mr_parts parts;
    struct mr_slice manifest;
    uint64_t attempt; /* a later attempt shuts out the earlier ones */
};

struct mr_storage {
    const char *scheme; /* such as "spool://" */
    /* Appends the files that a file's name, a folder or a glob stands for, in order of path.
     * Files named _* are marked, and all else that is hidden left out. Returns 1, or 0 if nothing
     * is there. */
    int (*list)(struct mr_arena *arena, const char *path, mr_stored_files *files,
                struct mr_error *error);
    /* Fails if the file is no longer as it was listed. */
    int (*read)(const struct mr_stored_file *file, uint64_t offset, char *into, size_t size,
                struct mr_error *error);
    /* Checks that the output may be written, and makes room for private files. */
    int (*prepare)(const struct mr_destination *destination, mr_stored_files inputs,
                   struct mr_error *error);
    /* Writes at `part->size`. After the last bytes, the part is durable. */
    int (*append)(const struct mr_destination *destination, const struct mr_part *part,
                  struct mr_slice bytes, bool is_last, struct mr_error *error);
    /* Makes the parts the result, and says where it is. It can be repeated after any failure. */
    int (*publish)(struct mr_arena *arena, const struct mr_destination *destination,
                   const struct mr_publication *publication, const char **location,
                   struct mr_error *error);
    /* Removes all that the job has written, except a published final result. */
    int (*sweep)(const struct mr_destination *destination, struct mr_error *error);

    /* Where a path holds one that the user gave: the size of what stands before that. */
    size_t (*prefix_size)(const char *path);
    /* Where each read is slow to start: how much a sequential reader should fetch at once. */
    size_t read_ahead;
    /* Whether `read` may be called on many threads, and heeds a file's `fetched`. */
    bool reads_in_parallel;
    /* Gives back what it keeps for such threads. */
    void (*trim)(void);
    /* In place of `append`, where a part is written with state. It lives as long as `arena`. */
    void *(*writer_new)(struct mr_arena *arena, const struct mr_destination *destination,
                        const char *scratch_folder);
    /* Keeps `part` up to date. */
    int (*write)(void *writer, struct mr_part *part, struct mr_slice bytes, bool is_last,
                 struct mr_error *error);
};

/* Adds a scheme to this process. */
void mr_storage_register(const struct mr_storage *storage);
int mr_storage_find(const char *path, const struct mr_storage **storage, struct mr_error *error);
/* Between two tasks: each storage's `trim`. */
void mr_storage_trim(void);
/* As the user knows it: for an uploaded file, the path on their machine. */
const char *mr_path_as_given(const char *path);
/* `list`, on the path's storage, without the hidden files. A job's input is listed by inputs.h. */
int mr_storage_list(struct mr_arena *arena, const char *path, mr_stored_files *files,
                    struct mr_error *error);
/* Whether a folder's listing passes over this name. */
bool mr_name_is_hidden(const char *name);
/* Whether a job's output can hold a file of this name. */
bool mr_name_is_of_result(const char *name);
/* Whether a folder of this name holds one partition of a result. */
bool mr_name_is_of_partition(struct mr_slice name);
bool mr_name_is_of_part(const char *name);
