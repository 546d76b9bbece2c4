#include "worker/host_storage.h"

#include "common/base/checksum.h"
#include "common/storage/disk.h"
#include "proto/spool.h"

static struct {
    const struct mr_assignment *assignment;
    const struct mr_holder *dialled;
    struct mr_spool_client remote;
} hosts;

void mr_host_storage_use(const struct mr_assignment *assignment)
{
    hosts.assignment = assignment;
    hosts.dialled = NULL;
    hosts.remote.client->patience = assignment->fetch_timeout;
    mr_client_hang_up(hosts.remote.client);
}

/* Finds the host, and the path as its disk or its service knows it. */
static int locate(struct mr_arena *arena, const char **path, const struct mr_holder **host,
                  struct mr_error *error)
{
    struct mr_slice name = mr_host_in_path(*path);
    MR_EACH(known, hosts.assignment->hosts) {
        if (!mr_slice_equal(name, mr_slice_of(known->name)))
            continue;
        *host = known;
        *path = known->is_local
                    ? name.data + name.size
                    : mr_arena_format(arena, MR_SPOOL_SCHEME "%s", name.data + name.size + 1);
        if (known->is_local || known == hosts.dialled)
            return 0;
        hosts.dialled = known;
        mr_client_hang_up(hosts.remote.client);
        return mr_address_parse(known->address, MR_WORKER_PORT, &hosts.remote.address, error);
    }
    return mr_fail(error, MR_ERROR_USAGE,
                   "%s: write " MR_HOST_SCHEME "/PATH, and name the workers with --hosts", *path);
}

static int list(struct mr_arena *arena, const char *path, mr_stored_files *files,
                struct mr_error *error)
{
    const struct mr_holder *host;
    size_t first = files->count;
    if (locate(arena, &path, &host, error) != 0)
        return -1;
    int found = host->is_local ? mr_disk_list(arena, path, files, error)
                               : mr_spool_list(&hosts.remote, arena, path, files, error);
    if (found < 0)
        return mr_fail_within(error, "on %s", host->name);
    for (size_t i = first; i < files->count; i++) {
        const char *listed =
            files->items[i].path + (host->is_local ? strlen("/") : strlen(MR_SPOOL_SCHEME));
        files->items[i].path = mr_arena_format(arena, MR_HOST_SCHEME "%s/%s", host->name, listed);
        files->items[i].identity = mr_checksum(mr_slice_of(host->name), files->items[i].identity);
    }
    return found;
}

static int read_range(const struct mr_stored_file *file, uint64_t offset, char *into, size_t size,
                      struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_stored_file there = *file;
    const struct mr_holder *host;
    int result = locate(&arena, &there.path, &host, error);
    if (result == 0 &&
        (host->is_local ? mr_disk_read(&there, offset, into, size, error)
                        : mr_spool_read(&hosts.remote, &there, offset, into, size, error)) != 0)
        result = mr_fail_within(error, "on %s", host->name);
    mr_arena_free(&arena);
    return result;
}

static int refuse_output(const struct mr_destination *destination, mr_stored_files inputs,
                         struct mr_error *error)
{
    return mr_fail(error, MR_ERROR_USAGE,
                   MR_HOST_SCHEME " is for input only; --upload brings -o to this machine");
}

static int sweep_nothing(const struct mr_destination *destination, struct mr_error *error)
{
    return 0;
}

int mr_host_storage_attach(struct mr_arena *arena, const char *key_path, struct mr_error *error)
{
    static const struct mr_storage storage = {MR_HOST_SCHEME, list, read_range, refuse_output,
                                              .sweep = sweep_nothing};
    mr_storage_register(&storage);
    return mr_spool_client_open(arena, key_path, &hosts.remote, error);
}
