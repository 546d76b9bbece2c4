#include "proto/spool_service.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/storage/disk.h"
#include "proto/spool.h"

struct errand {
    uv_work_t work;
    const struct mr_spool *spool;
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
    int found = mr_disk_list(&errand->arena, errand->request->file.path, &errand->reply.files,
                             &errand->error);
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
    return mr_disk_read(&request->file, request->offset, bytes, size, &errand->error);
}

static int publish(struct errand *errand)
{
    const struct mr_spool_request *request = errand->request;
    struct mr_publication publication = {request->parts, request->bytes, request->attempt};
    if (mr_disk_storage.publish(&errand->arena, &request->destination, &publication,
                                &errand->reply.location, &errand->error) != 0)
        return -1;
    errand->reply.location = from_disk(errand, errand->reply.location);
    return 0;
}

static int put(struct errand *errand)
{
    const struct mr_spool_request *request = errand->request;
    struct mr_error *error = &errand->error;
    const char *path = request->file.path, *folder = mr_path_parent(&errand->arena, path);
    bool must_sync = request->is_last && !errand->spool->is_disposable;
    struct mr_file file;
    if ((request->offset == 0 && mr_folder_create(folder, 0700, error) != 0) ||
        mr_file_open(&file, path,
                     request->offset == 0 ? O_WRONLY | O_CREAT | O_TRUNC : O_WRONLY | O_APPEND,
                     error) != 0)
        return -1;
    if (mr_file_write(&file, request->bytes, error) == 0 &&
        (!must_sync || mr_file_sync(&file, error) == 0))
        return mr_file_finish(&file, error);
    mr_file_close(&file);
    return -1;
}

static bool has_plain_names(const struct mr_spool_request *request)
{
    MR_EACH(part, request->parts)
        if (!mr_name_is_of_result(part->name))
            return false;
    return mr_uid_is_valid(request->destination.job) &&
           (request->operation != MR_SPOOL_APPEND || request->parts.count == 1);
}

static int write_result(struct errand *errand)
{
    struct mr_spool_request *request = errand->request;
    struct mr_destination *destination = &request->destination;
    if (is_whole_disk(errand) || !has_plain_names(request))
        return mr_fail(&errand->error, MR_ERROR_USAGE, "a malformed request to the spool");
    if (request->operation == MR_SPOOL_PUT)
        return to_disk(errand, &request->file.path) != 0 ? -1 : put(errand);
    if (to_disk(errand, &destination->output) != 0)
        return -1;
    destination->is_disposable = errand->spool->is_disposable;
    if (request->operation == MR_SPOOL_PREPARE)
        return mr_disk_storage.prepare(destination, (mr_stored_files){0}, &errand->error);
    if (request->operation == MR_SPOOL_APPEND)
        return mr_disk_storage.append(destination, request->parts.items, request->bytes,
                                      request->is_last, &errand->error);
    return request->operation == MR_SPOOL_PUBLISH
               ? publish(errand)
               : mr_disk_storage.sweep(destination, &errand->error);
}

static int perform(struct errand *errand)
{
    struct mr_spool_request *request = errand->request;
    if (request == NULL)
        return to_disk(errand, &errand->discarded) != 0
                   ? -1
                   : mr_path_remove(errand->discarded, &errand->error);
    if (request->operation != MR_SPOOL_LIST && request->operation != MR_SPOOL_READ)
        return write_result(errand);
    if (to_disk(errand, &request->file.path) != 0)
        return -1;
    return request->operation == MR_SPOOL_LIST ? list(errand) : read_range(errand);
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

void mr_spool_discard(const struct mr_spool *spool, const char *output)
{
    struct errand errand = {.spool = spool};
    if (output == NULL || !mr_starts_with(output, MR_SPOOL_SCHEME))
        return;
    errand.discarded = mr_arena_text(&errand.arena, output);
    start(errand);
}

void mr_spool_discard_upload(const struct mr_spool *spool, const char *uid)
{
    char path[sizeof(MR_SPOOL_SCHEME MR_UPLOAD_SUFFIX) + MR_UID_SIZE];
    (void)snprintf(path, sizeof path, MR_SPOOL_SCHEME "%s" MR_UPLOAD_SUFFIX, uid);
    mr_spool_discard(spool, path);
}
