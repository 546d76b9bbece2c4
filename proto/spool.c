#include "proto/spool.h"

#include "common/base/log.h"
#include "proto/spool_prefetch.h"

enum { PATIENCE_MS = 120000, REDIAL_INTERVAL_MS = 200 };

int mr_spool_client_open(struct mr_arena *arena, const char *key_path,
                         struct mr_spool_client *spool, struct mr_error *error)
{
    *spool = (struct mr_spool_client){.arena = arena, .key_path = key_path};
    if (mr_client_new(arena, &spool->client, error) != 0)
        return -1;
    spool->client->patience = PATIENCE_MS;
    return 0;
}

static int dial(struct mr_spool_client *spool, struct mr_error *error)
{
    struct mr_tls_context *tls = spool->tls;
    if (tls == NULL && mr_tls_context_open(spool->arena, spool->key_path, &tls, error) != 0)
        return -1;
    spool->tls = tls;
    return spool->masters.count > 0
               ? mr_client_dial_leader(spool->client, spool->masters, true, tls, error)
               : mr_client_dial(spool->client, &spool->address, tls, error);
}

/* Every operation can be repeated, so a connection that has gone stale costs nothing. */
static int call(struct mr_spool_client *spool, struct mr_arena *arena,
                struct mr_spool_request request, struct mr_spool_reply **reply,
                struct mr_error *error)
{
    struct mr_message message = {MR_MESSAGE_SPOOL, &request};
    uint64_t give_up_at = mr_monotonic_ms() + spool->redials_for;
    for (bool is_fresh = false; !is_fresh || mr_monotonic_ms() < give_up_at;) {
        if (is_fresh)
            uv_sleep(REDIAL_INTERVAL_MS);
        is_fresh = spool->client->connection == NULL;
        if ((!is_fresh || dial(spool, error) == 0) &&
            mr_client_call(spool->client, arena, message, MR_MESSAGE_SPOOLED, (void **)reply,
                           error) == 0)
            return 0;
        if (error->kind != MR_ERROR_NETWORK)
            return -1;
        mr_client_hang_up(spool->client);
    }
    if (spool->masters.count > 1)
        return mr_fail_within(error, "cannot reach the masters' files");
    const struct mr_address *address =
        spool->masters.count > 0 ? spool->masters.items : &spool->address;
    return mr_fail_within(error, "cannot reach the files at %s", mr_address_text(address).text);
}

int mr_spool_list(struct mr_spool_client *spool, struct mr_arena *arena, const char *path,
                  mr_stored_files *files, struct mr_error *error)
{
    struct mr_spool_reply *reply;
    if (call(spool, arena, (struct mr_spool_request){MR_SPOOL_LIST, {path}}, &reply, error) != 0)
        return -1;
    MR_EACH(file, reply->files)
        *MR_PUSH(arena, *files) = *file;
    return reply->is_found;
}

int mr_spool_read(struct mr_spool_client *spool, const struct mr_stored_file *file, uint64_t offset,
                  char *into, size_t size, struct mr_error *error)
{
    int result = 0;
    for (size_t done = 0, step; result == 0 && done < size; done += step) {
        struct mr_arena arena = {0};
        struct mr_spool_reply *reply;
        step = MR_MIN(size - done, MR_SPOOL_READ_MAX);
        result = call(spool, &arena,
                      (struct mr_spool_request){MR_SPOOL_READ, *file, offset + done, step}, &reply,
                      error);
        if (result == 0 && reply->bytes.size != step)
            result = mr_fail(error, MR_ERROR_NETWORK, "too little of %s was sent", file->path);
        if (result == 0)
            memcpy(into + done, reply->bytes.data, step);
        mr_arena_free(&arena);
    }
    return result;
}

size_t mr_spool_count_small_files(mr_stored_files files, size_t most)
{
    enum { FILES_MAX = 2048 };
    uint64_t room = MR_SPOOL_SMALL_FILES_BYTES;
    size_t count = 0;
    most = MR_MIN(MR_MIN(most, files.count), FILES_MAX);
    while (count < most && files.items[count].size <= MR_MIN(room, MR_SPOOL_SMALL_FILE_MAX))
        room -= files.items[count++].size;
    return count;
}

int mr_spool_read_small_files(struct mr_spool_client *spool, struct mr_arena *arena,
                              mr_stored_files files, struct mr_slice *bytes, struct mr_error *error)
{
    struct mr_spool_request request = {MR_SPOOL_READ, files.items[0], .files = files};
    struct mr_spool_reply *reply;
    uint64_t size = 0;
    MR_EACH(file, files)
        size += file->size;
    if (call(spool, arena, request, &reply, error) != 0)
        return -1;
    *bytes = reply->bytes;
    return bytes->size == size
               ? 0
               : mr_fail(error, MR_ERROR_NETWORK, "too little of %s was sent", files.items[0].path);
}

static struct mr_spool_client of_master;

static int call_for_effect(struct mr_spool_request request, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_spool_reply *reply;
    int result = call(&of_master, &arena, request, &reply, error);
    mr_arena_free(&arena);
    return result;
}

static int list(struct mr_arena *arena, const char *path, mr_stored_files *files,
                struct mr_error *error)
{
    mr_stored_files listed = {0};
    int found = mr_spool_list(&of_master, arena, path, &listed, error);
    MR_EACH(file, listed)
        *MR_PUSH(arena, *files) = *file;
    mr_spool_expect(arena, listed);
    return found;
}

static int read_range(const struct mr_stored_file *file, uint64_t offset, char *into, size_t size,
                      struct mr_error *error)
{
    struct mr_slice whole;
    int found =
        offset + size <= file->size ? mr_spool_prefetch(&of_master, file, &whole, error) : 0;
    if (found == 0)
        return mr_spool_read(&of_master, file, offset, into, size, error);
    if (found > 0)
        memcpy(into, whole.data + offset, size);
    return MR_MIN(found, 0);
}

static int prepare(const struct mr_destination *destination, mr_stored_files inputs,
                   struct mr_error *error)
{
    return call_for_effect((struct mr_spool_request){MR_SPOOL_PREPARE, .destination = *destination},
                           error);
}

struct writer {
    struct mr_arena *arena;
    const struct mr_destination *destination;
};

static void *writer_new(struct mr_arena *arena, const struct mr_destination *destination,
                        const char *scratch_folder)
{
    struct writer *writer = MR_NEW(arena, struct writer);
    *writer = (struct writer){arena, destination};
    return writer;
}

static int write_part(void *object, struct mr_part *part, struct mr_slice bytes, bool is_last,
                      struct mr_error *error)
{
    const struct writer *writer = object;
    struct mr_spool_request request = {MR_SPOOL_APPEND, .destination = *writer->destination,
                                       .parts = {part, 1}};
    int result;
    do {
        struct mr_arena arena = {0};
        struct mr_spool_reply *reply;
        request.bytes = (struct mr_slice){bytes.data, MR_MIN(bytes.size, MR_SPOOL_READ_MAX)};
        bytes = mr_slice_from(bytes, request.bytes.size);
        request.is_last = is_last && bytes.size == 0;
        result = call(&of_master, &arena, request, &reply, error);
        if (result == 0 && reply->location[0] != '\0')
            part->upload = mr_arena_text(writer->arena, reply->location);
        part->size += request.bytes.size;
        mr_arena_free(&arena);
    } while (result == 0 && bytes.size > 0);
    return result;
}

static int publish(struct mr_arena *arena, const struct mr_destination *destination,
                   const struct mr_publication *publication, const char **location,
                   struct mr_error *error)
{
    struct mr_spool_request request = {MR_SPOOL_PUBLISH, .destination = *destination,
                                       .parts = publication->parts, .bytes = publication->manifest,
                                       .attempt = publication->attempt};
    struct mr_spool_reply *reply;
    if (call(&of_master, arena, request, &reply, error) != 0)
        return -1;
    *location = reply->location;
    return 0;
}

static int sweep(const struct mr_destination *destination, struct mr_error *error)
{
    return call_for_effect((struct mr_spool_request){MR_SPOOL_SWEEP, .destination = *destination},
                           error);
}

int mr_spool_attach(struct mr_arena *arena, mr_addresses masters, const char *key_path,
                    uint64_t redials_for, struct mr_error *error)
{
    static const struct mr_storage storage = {
        .scheme = MR_SPOOL_SCHEME,
        .list = list,
        .read = read_range,
        .prepare = prepare,
        .publish = publish,
        .sweep = sweep,
        .prefix_size = mr_spool_mirror_size,
        .read_ahead = MR_MIB, /* each read may be a request to S3 */
        .writer_new = writer_new,
        .write = write_part,
    };
    if (mr_spool_client_open(arena, key_path, &of_master, error) != 0)
        return -1;
    of_master.masters = masters;
    of_master.redials_for = redials_for;
    mr_storage_register(&storage);
    return 0;
}
