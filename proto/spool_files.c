#include "proto/spool_files.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "common/base/mount.h"
#include "common/storage/s3/s3.h"
#include "common/storage/s3/upload.h"

#define PIECE_SIZE_MIN (8 * MR_MIB)
#define WRITER "spool"

bool mr_spool_is_in_s3(const char *path)
{
    return mr_starts_with(path, MR_S3_SCHEME);
}

int mr_spool_create_folder(const char *path, struct mr_error *error)
{
    return mr_spool_is_in_s3(path) ? 0 : mr_folder_create_durably(path, 0700, error);
}

struct listing {
    struct mr_arena *arena;
    mr_texts paths;
};

static int note_object(void *context, const struct mr_s3_object *object, struct mr_error *error)
{
    struct listing *listing = context;
    *MR_PUSH(listing->arena, listing->paths) = mr_arena_text(listing->arena, object->file.path);
    return 0;
}

static int list_objects(const char *folder, struct listing *listing, struct mr_error *error)
{
    return mr_s3_walk(mr_path_join(listing->arena, folder, ""), note_object, listing, error);
}

int mr_spool_names(struct mr_arena *arena, const char *folder, mr_texts *names,
                   struct mr_error *error)
{
    struct listing listing = {arena};
    if (!mr_spool_is_in_s3(folder))
        return mr_folder_names(arena, folder, names, error);
    if (list_objects(folder, &listing, error) != 0)
        return -1;
    MR_EACH(path, listing.paths) {
        const char *name = *path + strlen(folder) + 1;
        *path = mr_arena_copy(arena, (struct mr_slice){name, strcspn(name, "/")});
    }
    *names = listing.paths;
    mr_texts_sort_distinct(names);
    return 0;
}

int mr_spool_remove(const char *path, struct mr_error *error)
{
    if (!mr_spool_is_in_s3(path))
        return mr_path_remove(path, error);
    struct mr_arena arena = {0};
    struct listing listing = {&arena};
    *MR_PUSH(&arena, listing.paths) = path;
    int result = list_objects(path, &listing, error);
    for (size_t i = 0; result == 0 && i < listing.paths.count; i++)
        result = mr_s3_delete(listing.paths.items[i], error);
    mr_arena_free(&arena);
    return result;
}

static int save_on_disk(const char *path, struct mr_slice bytes, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_file file = {0};
    const char *draft = mr_arena_format(&arena, "%s.draft", path);
    bool is_saved = mr_file_open(&file, draft, O_WRONLY | O_CREAT | O_TRUNC, error) == 0 &&
                    mr_file_write(&file, bytes, error) == 0 && mr_file_finish(&file, error) == 0 &&
                    mr_path_rename(draft, path, error) == 0;
    mr_file_close(&file);
    mr_arena_free(&arena);
    return is_saved ? 0 : -1;
}

int mr_spool_save(const char *path, struct mr_slice bytes, struct mr_error *error)
{
    return mr_spool_is_in_s3(path) ? mr_s3_put(path, bytes, WRITER, error)
                                   : save_on_disk(path, bytes, error);
}

static int load_object(struct mr_arena *arena, const char *path, size_t limit,
                       struct mr_buffer *into, struct mr_error *error)
{
    struct mr_s3_object object;
    int found = mr_s3_examine(arena, path, &object, error);
    if (found <= 0)
        return found;
    size_t size = object.file.size;
    if (size > limit)
        return mr_fail(error, MR_ERROR_SYSTEM, "%s is larger than %zu bytes", path, limit);
    if (mr_s3_read(&object.file, 0, mr_buffer_reserve(into, size), size, error) != 0)
        return -1;
    into->size += size;
    return 1;
}

/* Another master may have saved it. */
static int load_from_disk(const char *path, size_t limit, struct mr_buffer *into,
                          struct mr_error *error)
{
    mr_path_refresh(path);
    if (!mr_path_exists(path))
        return 0;
    return mr_file_load(path, limit, into, error) == 0 ? 1 : -1;
}

int mr_spool_load(const char *path, size_t limit, struct mr_buffer *into, struct mr_error *error)
{
    if (!mr_spool_is_in_s3(path))
        return load_from_disk(path, limit, into, error);
    struct mr_arena arena = {0};
    int found = load_object(&arena, path, limit, into, error);
    mr_arena_free(&arena);
    return found;
}

int mr_file_in_pieces(const char *local, mr_piece_taker *take, void *context,
                      struct mr_error *error)
{
    struct mr_file file = {0};
    uint64_t size = 0, offset = 0;
    int result =
        mr_file_open(&file, local, O_RDONLY, error) == 0 ? mr_file_size(&file, &size, error) : -1;
    size_t full = MR_MIN(size, MR_MAX(PIECE_SIZE_MIN, size / MR_S3_PIECES_MAX + 1));
    char *bytes = mr_allocate(full + MR_PADDING, 1);
    for (bool is_last = false; result == 0 && !is_last; offset += full) {
        struct mr_slice piece = {bytes, MR_MIN(full, size - offset)};
        is_last = offset + piece.size == size;
        result = mr_file_read(&file, offset, bytes, piece.size, error) == 0
                     ? take(context, piece, is_last, error)
                     : -1;
    }
    free(bytes);
    mr_file_close(&file);
    return result;
}

static int write_piece(void *file, struct mr_slice piece, bool is_last, struct mr_error *error)
{
    if (mr_file_write(file, piece, error) != 0)
        return -1;
    return !is_last ? 0 : mr_file_sync(file, error) == 0 ? mr_file_finish(file, error) : -1;
}

struct import {
    struct mr_arena *arena;
    struct mr_s3_upload upload;
    uint64_t pieces, size;
};

static int send_piece(struct import *import, struct mr_slice piece, bool is_last,
                      struct mr_error *error)
{
    if (import->pieces == 0 && is_last)
        return mr_s3_put(import->upload.path, piece, WRITER, error);
    if ((import->pieces == 0 &&
         mr_s3_upload_begin(import->arena, &import->upload, WRITER, error) != 0) ||
        mr_s3_upload_piece(&import->upload, ++import->pieces,
                           (struct mr_http_body){.bytes = piece.data, .size = piece.size},
                           error) != 0)
        return -1;
    import->size += piece.size;
    return is_last ? mr_s3_upload_complete(&import->upload, import->size, WRITER, error) : 0;
}

static int upload_piece(void *context, struct mr_slice piece, bool is_last, struct mr_error *error)
{
    struct import *import = context;
    struct mr_error ignored; /* the first says more */
    int result = send_piece(import, piece, is_last, error);
    if (result != 0 && import->upload.id != NULL)
        (void)mr_s3_upload_abort(&import->upload, &ignored);
    return result;
}

int mr_spool_import(const char *local, const char *path, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_file file = {0};
    bool is_copied =
        mr_spool_is_in_s3(path)
            ? mr_file_in_pieces(local, upload_piece, &(struct import){&arena, {path}}, error) == 0
            : mr_file_open(&file, path, O_WRONLY | O_CREAT | O_TRUNC, error) == 0 &&
                  mr_file_in_pieces(local, write_piece, &file, error) == 0 &&
                  mr_path_sync(mr_path_parent(&arena, path), error) == 0;
    mr_file_close(&file);
    mr_arena_free(&arena);
    return is_copied ? 0 : -1;
}
