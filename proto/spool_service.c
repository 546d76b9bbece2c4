#include "proto/spool_service.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/checksum.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "proto/spool.h"
#include "proto/spool_files.h"

struct errand {
    uv_work_t work;
    const struct mr_spool *spool;
    const struct mr_storage *storage;
    struct mr_arena arena;
    struct mr_spool_request *request; /* NULL to remove `discarded` */
    const char *discarded;
    struct mr_spool_reply reply;
    int result;
    struct mr_error error;
    mr_spool_done *done;
    void *owner;
};

static bool is_whole_disk(const struct errand *errand)
{
    return errand->spool->folder[0] == '\0';
}

static int to_disk(struct errand *errand, const char **path)
{
    const char *name = *path + mr_path_scheme_size(*path);
    bool leads_out = strstr(mr_arena_format(&errand->arena, "/%s/", name), "/../") != NULL ||
                     strspn(name, "/.") == strlen(name);
    if (!mr_starts_with(*path, MR_SPOOL_SCHEME) || (leads_out && !is_whole_disk(errand)))
        return mr_fail(&errand->error, MR_ERROR_USAGE, "%s is not in the spool",
                       MR_SHOW(mr_slice_of(*path)));
    *path = mr_path_join(&errand->arena, errand->spool->folder, name);
    return 0;
}

static const char *from_disk(struct errand *errand, const char *path)
{
    return mr_arena_format(&errand->arena, MR_SPOOL_SCHEME "%s",
                           path + strlen(errand->spool->folder) + 1);
}

static int list(struct errand *errand)
{
    int found = errand->storage->list(&errand->arena, errand->request->file.path,
                                      &errand->reply.files, &errand->error);
    errand->reply.is_found = found > 0;
    MR_EACH(file, errand->reply.files)
        file->path = from_disk(errand, file->path);
    return MR_MIN(found, 0);
}

static int read_range(struct errand *errand)
{
    const struct mr_spool_request *request = errand->request;
    size_t size = MR_MIN(request->size, MR_SPOOL_READ_MAX);
    char *bytes = mr_arena_allocate(&errand->arena, size, 1);
    errand->reply.bytes = (struct mr_slice){bytes, size};
    return errand->storage->read(&request->file, request->offset, bytes, size, &errand->error);
}

static int refuse_request(struct errand *errand)
{
    return mr_fail(&errand->error, MR_ERROR_USAGE, "a malformed request to the spool");
}

static int read_small_files(struct errand *errand)
{
    struct mr_buffer *bytes = mr_buffer_new(&errand->arena);
    MR_EACH(file, errand->request->files) {
        if (file->size > MR_SPOOL_READ_MAX - bytes->size)
            return refuse_request(errand);
        char *into = mr_buffer_reserve(bytes, file->size);
        if (file->size > 0 &&
            (to_disk(errand, &file->path) != 0 ||
             errand->storage->read(file, 0, into, file->size, &errand->error) != 0))
            return -1;
        bytes->size += file->size;
    }
    errand->reply.bytes = mr_buffer_slice(bytes);
    return 0;
}

static int publish(struct errand *errand)
{
    const struct mr_spool_request *request = errand->request;
    struct mr_publication publication = {request->parts, request->bytes, request->attempt};
    if (errand->storage->publish(&errand->arena, &request->destination, &publication,
                                 &errand->reply.location, &errand->error) != 0)
        return -1;
    errand->reply.location = from_disk(errand, errand->reply.location);
    return 0;
}

/* What one request leaves unfinished is in the job's own scratch folder. */
static const char *scratch_of(struct errand *errand, const char *job)
{
    return mr_path_join(&errand->arena, errand->spool->scratch, job);
}

/* A piece may come twice, but if one is missing, it went to another master. */
static int write_piece(struct errand *errand, const char *path, uint64_t offset, bool must_last)
{
    struct mr_error *error = &errand->error;
    const char *folder = mr_path_parent(&errand->arena, path);
    struct mr_file file = {0};
    uint64_t size = 0;
    if (offset == 0 &&
        (must_last ? mr_folder_create_durably : mr_folder_create)(folder, 0700, error) != 0)
        return -1;
    int result = mr_file_open(&file, path, O_WRONLY | O_CREAT | O_APPEND, error) == 0
                     ? mr_file_size(&file, &size, error)
                     : -1;
    if (result == 0 && size < offset)
        result = mr_fail(error, MR_ERROR_SYSTEM, "the beginning of %s is missing", path);
    if (result == 0 && size > offset && ftruncate(file.descriptor, (off_t)offset) != 0)
        result = mr_fail_errno(error, "cannot shorten %s", path);
    bool must_sync = must_last && errand->request->is_last;
    if (result != 0 || mr_file_write(&file, errand->request->bytes, error) != 0 ||
        (must_sync && (mr_file_sync(&file, error) != 0 || mr_path_sync(folder, error) != 0)) ||
        mr_file_finish(&file, error) != 0)
        result = -1;
    mr_file_close(&file);
    return result;
}

static const char *scratch_file(struct errand *errand, const char *name, uint64_t attempt)
{
    return mr_arena_format(&errand->arena, "%s/%" PRIx64 ".%" PRIu64,
                           scratch_of(errand, errand->request->destination.job),
                           mr_checksum(mr_slice_of(name), 0), attempt);
}

static int put_piece(struct errand *errand, bool must_last)
{
    const struct mr_spool_request *request = errand->request;
    const char *path = request->file.path;
    if (!mr_spool_is_in_s3(path))
        return write_piece(errand, path, request->offset, must_last);
    const char *local = scratch_file(errand, path, 0);
    if (write_piece(errand, local, request->offset, false) != 0 ||
        (request->is_last && mr_spool_import(local, path, &errand->error) != 0))
        return -1;
    return request->is_last ? mr_path_remove(local, &errand->error) : 0;
}

static int sync_file_system(const char *folder, struct mr_error *error)
{
    struct mr_file file;
    if (mr_file_open(&file, folder, O_RDONLY | O_DIRECTORY, error) != 0)
        return -1;
    int result = syncfs(file.descriptor) == 0 ? 0 : mr_fail_errno(error, "cannot sync %s", folder);
    mr_file_close(&file);
    return result;
}

/* One sync serves them all. */
static int put_small_files(struct errand *errand)
{
    struct mr_spool_request *request = errand->request;
    const struct mr_spool *spool = errand->spool;
    struct mr_slice rest = request->bytes;
    request->is_last = true;
    MR_EACH(file, request->files) {
        if (file->size > rest.size)
            return refuse_request(errand);
        request->file = *file;
        request->bytes = (struct mr_slice){rest.data, file->size};
        rest = mr_slice_from(rest, file->size);
        if (to_disk(errand, &request->file.path) != 0 || put_piece(errand, false) != 0)
            return -1;
    }
    return spool->is_disposable || mr_spool_is_in_s3(spool->folder)
               ? 0
               : sync_file_system(spool->folder, &errand->error);
}

static int put(struct errand *errand)
{
    return errand->request->files.count > 0 ? put_small_files(errand)
                                            : put_piece(errand, !errand->spool->is_disposable);
}

struct sending {
    struct errand *errand;
    void *writer;
    struct mr_part part;
};

static int send_piece(void *context, struct mr_slice piece, bool is_last, struct mr_error *error)
{
    struct sending *sending = context;
    return sending->errand->storage->write(sending->writer, &sending->part, piece, is_last, error);
}

/* S3's writer has state, which no request may leave behind. So it gets the whole part at once. */
static int append(struct errand *errand)
{
    const struct mr_spool_request *request = errand->request;
    const struct mr_part *part = request->parts.items;
    struct mr_error *error = &errand->error;
    if (!mr_spool_is_in_s3(errand->spool->folder))
        return errand->storage->append(&request->destination, part, request->bytes,
                                       request->is_last, error);
    const char *folder = scratch_file(errand, part->name, part->attempt);
    const char *local = mr_path_join(&errand->arena, folder, "part");
    if (write_piece(errand, local, part->size, false) != 0)
        return -1;
    if (!request->is_last)
        return 0;
    struct sending sending = {
        errand,
        errand->storage->writer_new(&errand->arena, &request->destination, folder),
        {part->name, part->attempt}};
    if (mr_file_in_pieces(local, send_piece, &sending, error) != 0)
        return -1;
    errand->reply.location = sending.part.upload;
    return mr_path_remove(folder, error);
}

static int discard(struct errand *errand)
{
    const struct mr_spool *spool = errand->spool;
    const char *name = errand->discarded;
    if (spool->scratch != NULL && mr_ends_with(name, MR_UPLOAD_SUFFIX)) {
        const char *job = mr_arena_format(&errand->arena, "%.*s", MR_UID_SIZE, name);
        if (mr_path_remove(scratch_of(errand, job), &errand->error) != 0)
            return -1;
    }
    return mr_spool_remove(mr_path_join(&errand->arena, spool->folder, name), &errand->error);
}

static bool has_plain_names(const struct mr_spool_request *request)
{
    MR_EACH(part, request->parts)
        if (!mr_name_is_of_result(part->name))
            return false;
    return mr_uid_is_valid(request->destination.job) &&
           (request->operation != MR_SPOOL_APPEND || request->parts.count == 1);
}

static int call_storage(struct errand *errand)
{
    const struct mr_destination *destination = &errand->request->destination;
    switch (errand->request->operation) {
    case MR_SPOOL_LIST:
        return list(errand);
    case MR_SPOOL_READ:
        return errand->request->files.count > 0 ? read_small_files(errand) : read_range(errand);
    case MR_SPOOL_PREPARE:
        return errand->storage->prepare(destination, (mr_stored_files){0}, &errand->error);
    case MR_SPOOL_PUBLISH:
        return publish(errand);
    default:
        return errand->storage->sweep(destination, &errand->error);
    }
}

static int perform(struct errand *errand)
{
    struct mr_spool_request *request = errand->request;
    const char *folder = errand->spool->folder;
    if (request == NULL)
        return discard(errand);
    enum mr_spool_operation operation = request->operation;
    bool only_reads = operation == MR_SPOOL_LIST || operation == MR_SPOOL_READ;
    if (!only_reads && (is_whole_disk(errand) || !has_plain_names(request)))
        return refuse_request(errand);
    if (mr_storage_find(folder, &errand->storage, &errand->error) != 0 ||
        to_disk(errand, only_reads || operation == MR_SPOOL_PUT
                            ? &request->file.path
                            : &request->destination.output) != 0)
        return -1;
    request->destination.is_disposable = errand->spool->is_disposable;
    if (operation == MR_SPOOL_PUT || operation == MR_SPOOL_APPEND)
        return operation == MR_SPOOL_PUT ? put(errand) : append(errand);
    return call_storage(errand);
}

static void work_on(uv_work_t *work)
{
    struct errand *errand = work->data;
    errand->result = perform(errand);
    if (errand->result != 0 && !is_whole_disk(errand))
        mr_error_prefix(&errand->error, "on the master");
}

static void finish(uv_work_t *work, int status)
{
    struct errand *errand = work->data;
    if (errand->done != NULL)
        errand->done(errand->owner, errand->result == 0 ? &errand->reply : NULL, &errand->error);
    else if (errand->result != 0)
        mr_log("%s", errand->error.message);
    mr_arena_free(&errand->arena);
    free(errand);
}

static void start(struct errand errand)
{
    struct errand *started = mr_allocate(1, sizeof *started);
    *started = errand;
    started->work.data = started;
    (void)uv_queue_work(errand.spool->loop, &started->work, work_on,
                        finish); /* fails only without a function */
}

void mr_spool_serve(const struct mr_spool *spool, struct mr_arena arena,
                    struct mr_spool_request *request, mr_spool_done *done, void *owner)
{
    start((struct errand){
        .spool = spool, .arena = arena, .request = request, .done = done, .owner = owner});
}

void mr_spool_discard(const struct mr_spool *spool, const char *name)
{
    struct errand errand = {.spool = spool};
    errand.discarded = mr_arena_text(&errand.arena, name);
    start(errand);
}
