/* Sends a part in pieces. Each is gathered in a scratch file, since it may have to be sent again
 * and may be larger than a worker's memory. */
#include <fcntl.h>
#include <unistd.h>

#include "common/storage/s3/output.h"

struct writer {
    struct mr_arena *arena;
    const struct mr_destination *destination;
    const char *scratch_folder;
    struct mr_s3_upload upload;
    struct mr_file file;
    uint64_t pieces_sent, gathered;
};

static void release(void *object)
{
    struct writer *writer = object;
    mr_file_close(&writer->file);
}

void *mr_s3_writer_new(struct mr_arena *arena, const struct mr_destination *destination,
                       const char *scratch_folder)
{
    struct writer *writer = MR_NEW(arena, struct writer);
    *writer = (struct writer){arena, destination, scratch_folder};
    mr_arena_defer(arena, release, writer);
    return writer;
}

static int begin_piece(struct writer *writer, struct mr_error *error)
{
    if (mr_s3_piece_size(writer->pieces_sent + 1) == 0)
        return mr_fail(error, MR_ERROR_USAGE, "%s is too large for S3; use more reducers",
                       writer->upload.path);
    if (writer->file.path == NULL &&
        (mr_folder_create(writer->scratch_folder, 0700, error) != 0 ||
         mr_file_open(&writer->file, mr_path_join(writer->arena, writer->scratch_folder, "upload"),
                      O_RDWR | O_CREAT, error) != 0))
        return -1;
    if (lseek(writer->file.descriptor, 0, SEEK_SET) < 0)
        return mr_fail_errno(error, "cannot seek in %s", writer->file.path);
    return 0;
}

static int begin_upload(struct writer *writer, struct mr_part *part, struct mr_error *error)
{
    struct mr_arena *arena = writer->arena;
    const struct mr_destination *destination = writer->destination;
    writer->upload.path = mr_path_join(arena, mr_s3_result(arena, destination), part->name);
    /* An attempt that outlives its job must open no upload, for nobody would abort it. */
    if (mr_s3_check_live(arena, destination, error) != 0 ||
        mr_s3_upload_begin(arena, &writer->upload, mr_s3_writer_name(arena, destination, part),
                           error) != 0)
        return -1;
    part->upload = writer->upload.id;
    return 0;
}

static int send_piece(struct writer *writer, struct mr_part *part, struct mr_error *error)
{
    struct mr_http_body body = {.file = &writer->file, .size = writer->gathered};
    if (writer->pieces_sent == 0 && begin_upload(writer, part, error) != 0)
        return -1;
    writer->gathered = 0;
    return mr_s3_upload_piece(&writer->upload, ++writer->pieces_sent, body, error);
}

/* An empty part has no upload: the commit writes it. */
int mr_s3_write(void *object, struct mr_part *part, struct mr_slice bytes, bool is_last,
                struct mr_error *error)
{
    struct writer *writer = object;
    while (bytes.size > 0) {
        uint64_t full = mr_s3_piece_size(writer->pieces_sent + 1);
        struct mr_slice taken = {bytes.data, MR_MIN(bytes.size, full - writer->gathered)};
        if ((writer->gathered == 0 && begin_piece(writer, error) != 0) ||
            mr_file_write(&writer->file, taken, error) != 0)
            return -1;
        writer->gathered += taken.size;
        part->size += taken.size;
        bytes = mr_slice_from(bytes, taken.size);
        if (writer->gathered == full && send_piece(writer, part, error) != 0)
            return -1;
    }
    return is_last && writer->gathered > 0 ? send_piece(writer, part, error) : 0;
}
