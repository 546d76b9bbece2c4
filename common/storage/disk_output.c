/* A job writes only to its staging folder, `.minimr-JOB`, beside the output:
 *
 *   part-r-00000.ATTEMPT    what each attempt wrote; a part of a partition adds its folders' hash
 *   result-STEP-ATTEMPT/    the result being assembled. Each commit attempt first renames it to
 *                           its own number, so an earlier one that wakes up can do nothing.
 *   step-STEP/              the published result of a step that is not the last
 *   replaced/               the former output, where the file system cannot exchange two names
 */
#include "common/storage/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/checksum.h"
#include "common/base/file.h"
#include "common/base/mount.h"
#include "common/storage/manifest.h"

#define CACHED_BYTES (4 * MR_MIB)

static const char *staging_in(struct mr_arena *arena, const char *folder, const char *job)
{
    return mr_path_join(arena, folder, mr_arena_format(arena, ".minimr-%s", job));
}

/* Looks in each folder above the output, since its parents are made only on success. */
static const char *staging_above(struct mr_arena *arena, const struct mr_destination *destination)
{
    for (const char *folder = destination->output; strlen(folder) > 1;) {
        folder = mr_path_parent(arena, folder);
        const char *staging = staging_in(arena, folder, destination->job);
        if (mr_path_exists(staging))
            return staging;
    }
    return NULL;
}

/* Another host may have made it. */
static const char *look_for_staging(struct mr_arena *arena,
                                    const struct mr_destination *destination)
{
    const char *staging = staging_above(arena, destination);
    if (staging != NULL)
        return staging;
    mr_path_refresh(destination->output);
    return staging_above(arena, destination);
}

static int find_staging(struct mr_arena *arena, const struct mr_destination *destination,
                        const char **staging, struct mr_error *error)
{
    *staging = look_for_staging(arena, destination);
    if (*staging == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM,
                       "the job's staging folder is not beside %s: this worker does not share "
                       "that disk, or the folder was removed",
                       destination->output);
    return 0;
}

static const char *result_folder(struct mr_arena *arena, const char *staging, uint64_t step,
                                 uint64_t attempt)
{
    return mr_arena_format(arena, "%s/result-%" PRIu64 "-%" PRIu64, staging, step, attempt);
}

static const char *private_path(struct mr_arena *arena, const char *staging,
                                const struct mr_part *part)
{
    const char *name = mr_path_name(part->name);
    const char *path = mr_arena_format(arena, "%s/%s.%" PRIu64, staging, name, part->attempt);
    return name == part->name ? path
                              : mr_arena_format(arena, "%s.%" PRIx64, path,
                                                mr_checksum(mr_slice_between(part->name, name), 0));
}

/* Looks in `within`, which is "" or a partition's folders, for a name that no job wrote. */
static int find_stranger(struct mr_arena *arena, const char *output, const char *within,
                         const char **stranger, struct mr_error *error)
{
    mr_texts names;
    if (mr_folder_names(arena, mr_path_join(arena, output, within), &names, error) != 0)
        return -1;
    for (size_t i = 0; i < names.count && *stranger == NULL; i++) {
        const char *name = mr_arena_format(arena, "%s%s", within, names.items[i]);
        struct stat status;
        if (lstat(mr_path_join(arena, output, name), &status) != 0)
            return mr_fail_errno(error, "cannot examine %s in %s", name, output);
        if (!S_ISDIR(status.st_mode) || !mr_name_is_of_partition(mr_slice_of(names.items[i])))
            *stranger = S_ISREG(status.st_mode) && mr_name_is_of_result(name) ? NULL : name;
        else if (find_stranger(arena, output, mr_path_join(arena, name, ""), stranger, error) != 0)
            return -1;
    }
    return 0;
}

static int check_replaceable(struct mr_arena *arena, const struct mr_destination *destination,
                             struct mr_error *error)
{
    const char *output = destination->output;
    struct stat status;
    mr_texts names;
    mr_path_refresh(output);
    if (lstat(output, &status) != 0)
        return errno == ENOENT ? 0 : mr_fail_errno(error, "cannot examine %s", output);
    if (!destination->overwrite)
        return mr_fail(error, MR_ERROR_USAGE,
                       "the output %s exists; --overwrite replaces a former job's output", output);
    if (!S_ISDIR(status.st_mode))
        return mr_fail(error, MR_ERROR_USAGE, "the output %s is a file or a link, so it stays",
                       output);
    if (mr_folder_names(arena, output, &names, error) != 0)
        return -1;
    struct mr_manifest manifest;
    int has_manifest = mr_manifest_load(arena, output, &manifest, error);
    if (has_manifest < 0)
        return mr_fail_within(error, "the output %s stays", output);
    const char *stranger = !has_manifest && names.count > 0 ? names.items[0] : NULL;
    if (find_stranger(arena, output, "", &stranger, error) != 0)
        return -1;
    if (stranger != NULL)
        return mr_fail(error, MR_ERROR_USAGE,
                       "the output %s holds %s, which no minimr job wrote, so it stays", output,
                       stranger);
    return 0;
}

static int check_not_input(struct mr_arena *arena, const char *output, mr_stored_files inputs,
                           struct mr_error *error)
{
    char *real_output = realpath(output, NULL);
    if (real_output == NULL)
        return 0; /* it does not exist */
    const char *inside = mr_arena_format(arena, "%s/", real_output);
    free(real_output);
    MR_EACH(input, inputs) {
        /* A host's own disk may be this one. */
        const char *on_host = mr_starts_with(input->path, "local://")
                                  ? strchr(input->path + strlen("local://"), '/')
                                  : NULL;
        char *real_input = realpath(on_host != NULL ? on_host : input->path, NULL);
        bool is_inside = real_input != NULL && mr_starts_with(real_input, inside);
        free(real_input);
        if (is_inside)
            return mr_fail(error, MR_ERROR_USAGE, "the output %s holds the input %s, so it stays",
                           output, input->path);
    }
    return 0;
}

/* Whether the job would go on with its staging folder after a loss of power. */
static bool outlives_crash(const struct mr_destination *destination)
{
    return !destination->is_disposable && !destination->has_no_journal;
}

static int prepare_in(struct mr_arena *arena, const struct mr_destination *destination,
                      mr_stored_files inputs, struct mr_error *error)
{
    if (check_replaceable(arena, destination, error) != 0 ||
        check_not_input(arena, destination->output, inputs, error) != 0)
        return -1;
    const char *staging = look_for_staging(arena, destination);
    const char *above = mr_path_parent(arena, destination->output);
    while (!mr_path_exists(above))
        above = mr_path_parent(arena, above);
    staging = staging != NULL ? staging : staging_in(arena, above, destination->job);
    const char *result = result_folder(arena, staging, destination->step, 0);
    if ((outlives_crash(destination) ? mr_folder_create_durably(result, 0777, error)
                                     : mr_folder_create(result, 0777, error)) != 0)
        return mr_fail_within(error, "cannot write the output %s", destination->output);
    return 0;
}

static int prepare(const struct mr_destination *destination, mr_stored_files inputs,
                   struct mr_error *error)
{
    struct mr_arena arena = {0};
    int result = prepare_in(&arena, destination, inputs, error);
    mr_arena_free(&arena);
    return result;
}

/* Only hints. The disk works while the task does, so the last sync has little left to do. And a
 * large part gives back the pages that are written, so that it does not claim memory of its size.
 */
static void write_behind(const struct mr_file *file, uint64_t offset, size_t size)
{
    (void)sync_file_range(file->descriptor, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
    if (offset > CACHED_BYTES)
        (void)posix_fadvise(file->descriptor, 0, (off_t)(offset - CACHED_BYTES),
                            POSIX_FADV_DONTNEED);
}

static int write_at(struct mr_file *file, uint64_t offset, struct mr_slice bytes, bool is_last,
                    bool is_disposable, struct mr_error *error)
{
    if (lseek(file->descriptor, (off_t)offset, SEEK_SET) < 0)
        return mr_fail_errno(error, "cannot seek in %s", file->path);
    if (mr_file_write(file, bytes, error) != 0 ||
        (is_last && !is_disposable && mr_file_sync(file, error) != 0))
        return -1;
    if (!is_disposable)
        write_behind(file, offset, bytes.size);
    return mr_file_finish(file, error);
}

static int append(const struct mr_destination *destination, const struct mr_part *part,
                  struct mr_slice bytes, bool is_last, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_file file = {0};
    const char *staging;
    int result = find_staging(&arena, destination, &staging, error);
    if (result == 0)
        result = mr_file_open(&file, private_path(&arena, staging, part),
                              part->size == 0 ? O_WRONLY | O_CREAT : O_WRONLY, error);
    if (result == 0)
        result = write_at(&file, part->size, bytes, is_last, destination->is_disposable, error);
    if (result == 0 && is_last && outlives_crash(destination))
        result = mr_path_sync(staging, error); /* the journal is about to rely on its name */
    mr_file_close(&file);
    mr_arena_free(&arena);
    return result;
}

/* Takes the result folder from the latest earlier attempt. If none has it, nothing happens. */
static int claim(struct mr_arena *arena, const char *staging, uint64_t step, uint64_t attempt,
                 struct mr_error *error)
{
    const char *prefix = mr_arena_format(arena, "result-%" PRIu64 "-", step);
    mr_texts names;
    if (mr_folder_names(arena, staging, &names, error) != 0)
        return -1;
    int64_t latest = -1;
    MR_EACH(name, names)
        if (mr_starts_with(*name, prefix))
            latest = MR_MAX(latest, strtoll(*name + strlen(prefix), NULL, 10));
    if (latest < 0)
        return 0;
    if ((uint64_t)latest > attempt)
        return mr_fail(error, MR_ERROR_SYSTEM, "a later attempt has taken over the commit");
    return mr_path_rename(result_folder(arena, staging, step, (uint64_t)latest),
                          result_folder(arena, staging, step, attempt), error);
}

/* Never makes `folder` itself, which a later attempt may have taken. */
static int make_partition(struct mr_arena *arena, const char *folder, const char *name,
                          mr_texts *partitions, struct mr_error *error)
{
    for (const char *slash = name; (slash = strchr(slash, '/')) != NULL; slash++) {
        const char *path = mr_arena_format(arena, "%s/%.*s", folder, (int)(slash - name), name);
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return mr_fail_errno(error, "cannot create %s", path);
        *MR_PUSH(arena, *partitions) = path;
    }
    return 0;
}

static int move_part(struct mr_arena *arena, const char *staging, const char *folder,
                     const struct mr_part *part, struct mr_error *error)
{
    const char *path = mr_path_join(arena, folder, part->name);
    struct stat status;
    if (!mr_path_exists(path) &&
        mr_path_rename(private_path(arena, staging, part), path, error) != 0)
        return -1;
    if (mr_stat_fresh(path, &status) != 0)
        return mr_fail_errno(error, "cannot examine %s", path);
    if ((uint64_t)status.st_size != part->size)
        return mr_fail(error, MR_ERROR_SYSTEM, "%s is not of the size that was written", path);
    return 0;
}

static int assemble(struct mr_arena *arena, const char *staging, const char *folder,
                    const struct mr_publication *publication, struct mr_error *error)
{
    mr_texts partitions = {0};
    MR_EACH(part, publication->parts)
        if (make_partition(arena, folder, part->name, &partitions, error) != 0 ||
            move_part(arena, staging, folder, part, error) != 0)
            return -1;
    MR_EACH(partition, partitions)
        if (mr_path_sync(*partition, error) != 0)
            return -1;
    if (mr_file_save(mr_path_join(arena, folder, MR_MANIFEST_NAME), publication->manifest, error) !=
            0 ||
        mr_file_save(mr_path_join(arena, folder, MR_SUCCESS_NAME), MR_EMPTY, error) != 0)
        return -1;
    return mr_path_sync(folder, error);
}

static int take_place(struct mr_arena *arena, const struct mr_destination *destination,
                      const char *staging, const char *folder, struct mr_error *error)
{
    const char *output = destination->output;
    if (check_replaceable(arena, destination, error) != 0 ||
        mr_folder_create_durably(mr_path_parent(arena, output), 0777, error) != 0)
        return -1;
    if (destination->overwrite && mr_path_exists(output)) {
        if (renameat2(AT_FDCWD, folder, AT_FDCWD, output, RENAME_EXCHANGE) == 0)
            return 0;
        if (errno != EINVAL && errno != ENOSYS)
            return mr_fail_errno(error, "cannot replace %s", output);
        if (mr_path_rename(output, mr_path_join(arena, staging, "replaced"), error) != 0)
            return -1;
    }
    return mr_path_rename(folder, output, error);
}

/* A result that may not be durable gives the place back, so that a failed job has changed nothing.
 */
static void withdraw(const char *folder, const char *output, struct mr_error *error)
{
    bool holds_former = mr_path_exists(folder);
    if ((holds_former ? renameat2(AT_FDCWD, folder, AT_FDCWD, output, RENAME_EXCHANGE)
                      : rename(output, folder)) != 0)
        mr_error_append(error, "; the result is in place, and could not be withdrawn");
}

enum owner { UNREADABLE = -1, NOBODY, THIS_JOB, ANOTHER_JOB };

static enum owner owner_of(struct mr_arena *arena, const char *folder, const char *job,
                           struct mr_error *error)
{
    struct mr_manifest manifest;
    int found = mr_manifest_load(arena, folder, &manifest, error);
    return found < 0                        ? UNREADABLE
           : found == 0                     ? NOBODY
           : strcmp(manifest.job, job) == 0 ? THIS_JOB
                                            : ANOTHER_JOB;
}

static int put_in_place(struct mr_arena *arena, const struct mr_destination *destination,
                        const struct mr_publication *publication, const char *staging,
                        const char *location, struct mr_error *error)
{
    const char *folder = result_folder(arena, staging, destination->step, publication->attempt);
    /* After an exchange it holds the former output. A manifest that a crash cut short is ours. */
    if (owner_of(arena, folder, destination->job, error) == ANOTHER_JOB)
        return mr_fail(error, MR_ERROR_INPUT, "the result was published as %s, and has been moved",
                       location);
    if (assemble(arena, staging, folder, publication, error) != 0)
        return -1;
    return destination->is_final ? take_place(arena, destination, staging, folder, error)
                                 : mr_path_rename(folder, location, error);
}

static int publish(struct mr_arena *arena, const struct mr_destination *destination,
                   const struct mr_publication *publication, const char **location,
                   struct mr_error *error)
{
    const char *staging;
    if (find_staging(arena, destination, &staging, error) != 0 ||
        claim(arena, staging, destination->step, publication->attempt, error) != 0)
        return -1;
    *location = destination->is_final
                    ? destination->output
                    : mr_arena_format(arena, "%s/step-%" PRIu64, staging, destination->step + 1);
    enum owner owner = owner_of(arena, *location, destination->job, error);
    if (owner == UNREADABLE || (owner != THIS_JOB && put_in_place(arena, destination, publication,
                                                                  staging, *location, error) != 0))
        return -1;
    if (mr_path_sync(mr_path_parent(arena, *location), error) == 0)
        return 0;
    withdraw(result_folder(arena, staging, destination->step, publication->attempt), *location,
             error);
    return -1;
}

static int sweep(const struct mr_destination *destination, struct mr_error *error)
{
    struct mr_arena arena = {0};
    const char *staging = look_for_staging(&arena, destination);
    int result = 0;
    if (staging != NULL) {
        const char *replaced = mr_path_join(&arena, staging, "replaced");
        mr_path_refresh(replaced);
        mr_path_refresh(destination->output);
        if (mr_path_exists(replaced) && !mr_path_exists(destination->output))
            result = mr_path_rename(replaced, destination->output, error);
        if (result == 0)
            result = mr_path_remove(staging, error);
    }
    mr_arena_free(&arena);
    return result;
}

const struct mr_storage mr_disk_storage = {
    "", mr_disk_list, mr_disk_read, prepare, append, publish, sweep,
};
