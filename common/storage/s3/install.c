#include "common/storage/s3/install.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/storage/s3/s3.h"
#include "common/storage/s3/signature.h"

/* Small enough that the store copies it in seconds. */
#define COPIED_PIECE_SIZE (64 * MR_MIB)

struct piece {
    size_t file;
    uint64_t number, offset, size;
};

struct installation {
    struct mr_s3_claim *claim;
    mr_s3_new_files files;
    mr_s3_uploads uploads; /* one for each file */
    mr_numbers begun;      /* the files whose uploads begin here */
    MR_LIST(struct piece) pieces;
    const char *list;
};

static void add_pieces(struct installation *installation, size_t file)
{
    uint64_t size = installation->files.items[file].size;
    uint64_t step = MR_MAX(COPIED_PIECE_SIZE, size / MR_S3_PIECES_MAX + 1), number = 0;
    for (uint64_t offset = 0; offset < size || number == 0; offset += step)
        *MR_PUSH(installation->claim->arena, installation->pieces) =
            (struct piece){file, ++number, offset, MR_MIN(step, size - offset)};
}

static int begin(void *context, size_t index, struct mr_error *error)
{
    struct installation *installation = context;
    size_t file = installation->begun.items[index];
    struct mr_arena arena = {0};
    struct mr_s3_upload upload = {installation->files.items[file].path};
    int result = mr_s3_upload_begin(&arena, &upload, installation->files.items[file].writer, error);
    if (result == 0) {
        size_t size = strlen(upload.id);
        installation->uploads.items[file].id = memcpy(mr_allocate(size + 1, 1), upload.id, size);
    }
    mr_arena_free(&arena);
    return result;
}

static int copy_piece(const struct mr_s3_new_file *file, const struct mr_s3_upload *upload,
                      const struct piece *piece, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_s3_reply reply;
    struct mr_s3_request request = {"PUT", upload->path, .root = "CopyPartResult"};
    request.query = mr_arena_format(&arena, "partNumber=%" PRIu64 "&uploadId=%s", piece->number,
                                    mr_s3_escape(&arena, upload->id, ""));
    *MR_PUSH(&arena, request.headers) =
        mr_arena_format(&arena, "x-amz-copy-source:/%s",
                        mr_s3_escape(&arena, file->source + strlen(MR_S3_SCHEME), "/"));
    if (piece->size < file->size) /* Amazon takes no range of a small object */
        *MR_PUSH(&arena, request.headers) =
            mr_arena_format(&arena, "x-amz-copy-source-range:bytes=%" PRIu64 "-%" PRIu64,
                            piece->offset, piece->offset + piece->size - 1);
    int result = mr_s3_call(&arena, &request, &reply, error);
    mr_arena_free(&arena);
    return result == 0 ? 0 : mr_fail_within(error, "cannot copy %s", file->source);
}

static int fill(void *context, size_t index, struct mr_error *error)
{
    const struct installation *installation = context;
    const struct piece *piece = &installation->pieces.items[index];
    const struct mr_s3_new_file *file = &installation->files.items[piece->file];
    const struct mr_s3_upload *upload = &installation->uploads.items[piece->file];
    if (file->source != NULL && file->size > 0)
        return copy_piece(file, upload, piece, error);
    struct mr_http_body body = {file->size > 0 ? file->bytes + piece->offset : "",
                                .size = piece->size};
    return mr_s3_upload_piece(upload, piece->number, body, error);
}

/* Amazon may report a completion and yet prefer a request that came after the upload began. */
static int check_shown(const struct mr_s3_new_file *file, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_s3_object object;
    int found = mr_s3_examine(&arena, file->path, &object, error);
    bool is_shown = found > 0 && object.file.size == file->size &&
                    (object.writer[0] == '\0' || strcmp(object.writer, file->writer) == 0);
    mr_arena_free(&arena);
    if (found >= 0 && !is_shown)
        return mr_fail(error, MR_ERROR_SYSTEM, "%s was changed while it was written", file->path);
    return MR_MIN(found, 0);
}

static int complete(void *context, size_t index, struct mr_error *error)
{
    const struct installation *installation = context;
    const struct mr_s3_new_file *file = &installation->files.items[index];
    return mr_s3_upload_complete(&installation->uploads.items[index], file->size, file->writer,
                                 error) == 0
               ? check_shown(file, error)
               : -1;
}

/* The claim is checked last, so what was copied was read while it stood. */
static int prepare(struct installation *installation, struct mr_error *error)
{
    struct mr_s3_claim *claim = installation->claim;
    int result =
        mr_s3_for_each(claim->destination, installation->begun.count, begin, installation, error);
    MR_EACH(file, installation->begun)
        mr_arena_defer(claim->arena, free, (void *)installation->uploads.items[*file].id);
    if (result != 0 ||
        mr_s3_claim_list_uploads(claim, installation->uploads, &installation->list, error) != 0 ||
        mr_s3_for_each(claim->destination, installation->pieces.count, fill, installation, error) !=
            0)
        return -1;
    return mr_s3_claim_check(claim, error);
}

/* The sweep may be over already. If this fails too, the first failure is the one to tell. */
static void abandon(const struct installation *installation)
{
    struct mr_error ignored;
    mr_s3_uploads open = {0};
    MR_EACH(file, installation->begun)
        if (installation->uploads.items[*file].id != NULL)
            *MR_PUSH(installation->claim->arena, open) = installation->uploads.items[*file];
    /* Otherwise the list stays, to tell the sweep of the parts' uploads. */
    if (mr_s3_abort_all(installation->claim->destination, open, &ignored) == 0 &&
        installation->list != NULL && mr_s3_claim_is_lost(installation->claim))
        (void)mr_s3_delete(installation->list, &ignored);
}

int mr_s3_install(struct mr_s3_claim *claim, mr_s3_new_files files, struct mr_error *error)
{
    struct installation installation = {claim, files};
    for (size_t i = 0; i < files.count; i++) {
        *MR_PUSH(claim->arena, installation.uploads) =
            (struct mr_s3_upload){files.items[i].path, files.items[i].upload};
        if (files.items[i].upload == NULL) {
            *MR_PUSH(claim->arena, installation.begun) = i;
            add_pieces(&installation, i);
        }
    }
    if (prepare(&installation, error) != 0) {
        abandon(&installation);
        return -1;
    }
    if (mr_s3_for_each(claim->destination, files.count - 1, complete, &installation, error) != 0 ||
        complete(&installation, files.count - 1, error) != 0)
        return -1;
    return mr_s3_delete(installation.list, error);
}
