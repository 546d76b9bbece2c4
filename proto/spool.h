/* A client of proto/spool_service.h, and with it the storage for `spool://`: the files that the
 * master keeps for a job, which are uploaded input and results to be printed or downloaded. */
#pragma once

#include "proto/client.h"

#define MR_SPOOL_SCHEME "spool://"
#define MR_SPOOL_READ_MAX (4 * MR_MIB)
/* Small files go several to a request, if there are at least so many. */
#define MR_SPOOL_SMALL_FILES_MIN 16
#define MR_SPOOL_SMALL_FILE_MAX (64 * MR_KIB)
#define MR_SPOOL_SMALL_FILES_BYTES MR_MIB
/* After a job's unique id, names the folder of its uploaded input. */
#define MR_UPLOAD_SUFFIX ".input"

/* The size of what --upload has put before a path of the client's machine, or 0. */
static inline size_t mr_spool_mirror_size(const char *text)
{
    size_t size = strlen(MR_SPOOL_SCHEME) + MR_UID_SIZE;
    bool is_mirrored = mr_starts_with(text, MR_SPOOL_SCHEME) && strnlen(text, size) == size &&
                       mr_starts_with(text + size, MR_UPLOAD_SUFFIX "/");
    return is_mirrored ? size + strlen(MR_UPLOAD_SUFFIX) : 0;
}

/* It connects when it is used. Hang up its client after changing the address. */
struct mr_spool_client {
    struct mr_address address; /* of a worker, */
    mr_addresses masters;      /* unless there are these */
    uint64_t redials_for;      /* ms, when the server is away */
    struct mr_arena *arena;
    const char *key_path;
    struct mr_tls_context *tls;
    struct mr_client *client;
};

/* It ends with `arena`. */
int mr_spool_client_open(struct mr_arena *arena, const char *key_path,
                         struct mr_spool_client *spool, struct mr_error *error);
/* As in struct mr_storage. */
int mr_spool_list(struct mr_spool_client *spool, struct mr_arena *arena, const char *path,
                  mr_stored_files *files, struct mr_error *error);
int mr_spool_read(struct mr_spool_client *spool, const struct mr_stored_file *file, uint64_t offset,
                  char *into, size_t size, struct mr_error *error);

/* How many of the first files, up to `most`, are small and fit one request together. */
size_t mr_spool_count_small_files(mr_stored_files files, size_t most);
/* Gives their bytes end to end. */
int mr_spool_read_small_files(struct mr_spool_client *spool, struct mr_arena *arena,
                              mr_stored_files files, struct mr_slice *bytes,
                              struct mr_error *error);

/* Registers the storage, once in a process. It ends with `arena`. */
int mr_spool_attach(struct mr_arena *arena, mr_addresses masters, const char *key_path,
                    uint64_t redials_for, struct mr_error *error);
