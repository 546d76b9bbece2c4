#include "common/storage/storage.h"

#include <assert.h>
#include <fnmatch.h>

#include "common/base/file.h"
#include "common/storage/disk.h"
#include "common/storage/s3/s3.h"

static const struct mr_storage *storages[8] = {&mr_disk_storage, &mr_s3_storage};
static size_t storage_count = 2;

void mr_storage_register(const struct mr_storage *storage)
{
    assert(storage_count < MR_COUNT(storages));
    storages[storage_count++] = storage;
}

int mr_storage_find(const char *path, const struct mr_storage **storage, struct mr_error *error)
{
    struct mr_slice scheme = {path, mr_path_scheme_size(path)};
    for (size_t i = 0; i < storage_count; i++) {
        *storage = storages[i];
        if (mr_slice_equal(scheme, mr_slice_of((*storage)->scheme)))
            return 0;
    }
    return mr_fail(error, MR_ERROR_USAGE,
                   "%s: there is no storage for %s; a URL starts with s3:// or local:///", path,
                   MR_SHOW(scheme));
}

void mr_storage_trim(void)
{
    for (size_t i = 0; i < storage_count; i++)
        if (storages[i]->trim != NULL)
            storages[i]->trim();
}

int mr_storage_list(struct mr_arena *arena, const char *path, mr_stored_files *files,
                    struct mr_error *error)
{
    const struct mr_storage *storage;
    mr_stored_files all = {0};
    if (mr_storage_find(path, &storage, error) != 0)
        return -1;
    int found = storage->list(arena, path, &all, error);
    MR_EACH(file, all)
        if (!file->is_hidden)
            *MR_PUSH(arena, *files) = *file;
    return found;
}

bool mr_name_is_hidden(const char *name)
{
    return name[0] == '_' || name[0] == '.';
}

bool mr_name_is_of_partition(struct mr_slice name)
{
    return name.size > 0 && mr_slice_holds(mr_slice_from(name, 1), '=');
}

bool mr_name_is_of_part(const char *name)
{
    return fnmatch("part-?([mr]-)+([0-9])?(.csv|.jsonl|.parquet)?(.gz|.zst|.deflate)", name,
                   FNM_EXTMATCH) == 0;
}

bool mr_name_is_of_result(const char *name)
{
    if (strcmp(name, MR_MANIFEST_NAME) == 0 || strcmp(name, MR_SUCCESS_NAME) == 0)
        return true;
    for (const char *slash; (slash = strchr(name, '/')) != NULL; name = slash + 1)
        if (!mr_name_is_of_partition(mr_slice_between(name, slash)))
            return false;
    return mr_name_is_of_part(name);
}

const char *mr_path_as_given(const char *path)
{
    const struct mr_storage *storage;
    struct mr_error ignored;
    bool has_prefix =
        mr_storage_find(path, &storage, &ignored) == 0 && storage->prefix_size != NULL;
    return has_prefix ? path + storage->prefix_size(path) : path;
}
