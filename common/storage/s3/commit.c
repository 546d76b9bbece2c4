#include "common/storage/s3/commit.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "common/storage/manifest.h"
#include "common/storage/s3/install.h"

/* Above the number of any commit's attempt. */
#define FIRST_SWEEP_CLAIM (UINT64_C(1) << 63)

/* 1 if this job's commit wrote the folder's manifest. */
static int has_own_manifest(struct mr_arena *arena, const struct mr_destination *destination,
                            const char *folder, struct mr_error *error)
{
    struct mr_s3_object object;
    int found = mr_s3_examine(arena, mr_path_join(arena, folder, MR_MANIFEST_NAME), &object, error);
    return found <= 0 ? found : strcmp(object.writer, destination->job) == 0;
}

static int is_decided(const struct mr_s3_contents *contents, struct mr_error *error)
{
    return contents->has_manifest
               ? has_own_manifest(contents->arena, contents->destination, contents->folder, error)
               : 0;
}

/* No two have the same content, so that If-Match tells them apart. */
static struct mr_s3_new_file success_in(const struct mr_s3_claim *claim, const char *folder)
{
    const char *job = claim->destination->job;
    const char *text = mr_arena_format(claim->arena, "%s.%" PRIu64 "\n", job, claim->number);
    return (struct mr_s3_new_file){mr_path_join(claim->arena, folder, MR_SUCCESS_NAME), job,
                                   strlen(text), .bytes = text};
}

static int write_success(struct mr_s3_claim *claim, const char *folder, struct mr_error *error)
{
    struct mr_s3_new_file file = success_in(claim, folder);
    return mr_s3_install(claim, (mr_s3_new_files){&file, 1}, error);
}

/* `file` lies below the folder `from`. */
static struct mr_s3_new_file copy_of(const struct mr_s3_claim *claim,
                                     const struct mr_stored_file *file, const char *from,
                                     const char *to)
{
    return (struct mr_s3_new_file){
        mr_path_join(claim->arena, to, file->path + strlen(from)),
        mr_arena_format(claim->arena, "%s.copy", claim->destination->job), file->size,
        .source = file->path};
}

static int back_up(struct mr_s3_claim *claim, struct mr_error *error)
{
    struct mr_arena *arena = claim->arena;
    const struct mr_s3_contents *contents = &claim->contents;
    if (!contents->has_manifest || contents->backup != NULL)
        return 0;
    const char *folder = mr_s3_staged(
        arena, claim->destination, mr_arena_format(arena, MR_S3_BACKUP "%" PRIu64, claim->number));
    mr_s3_new_files files = {0};
    MR_EACH(part, contents->parts)
        *MR_PUSH(arena, files) = copy_of(claim, &part->file, contents->folder, folder);
    *MR_PUSH(arena, files) = copy_of(claim, &contents->manifest.file, contents->folder, folder);
    *MR_PUSH(arena, files) = success_in(claim, folder);
    if (mr_s3_remove_hidden(contents, contents->backup_files, MR_S3_ANYONES, error) != 0 ||
        mr_s3_install(claim, files, error) != 0)
        return mr_fail_within(
            error, "cannot back up the former result (if this lasts, remove it yourself)");
    return 0;
}

static int remove_success(struct mr_s3_claim *claim, struct mr_error *error)
{
    struct mr_s3_contents *contents = &claim->contents;
    if (mr_s3_claim_remove(claim, (mr_s3_objects){&contents->success, contents->has_success},
                           error) != 0)
        return -1;
    if (!contents->has_manifest)
        return 0;
    return mr_s3_claim_check(claim, error) == 0
               ? mr_s3_put(mr_s3_replacing_mark(contents), MR_EMPTY, NULL, error)
               : -1;
}

/* Removes the parts whose paths are not among `kept`, and vouches for the rest. */
static int finish(struct mr_s3_claim *claim, mr_texts kept, struct mr_error *error)
{
    mr_s3_objects left_over = {0};
    mr_texts_sort_distinct(&kept);
    MR_EACH(part, claim->contents.parts)
        if (!mr_sorted_texts_hold(kept, part->file.path))
            *MR_PUSH(claim->arena, left_over) = *part;
    return mr_s3_claim_remove(claim, left_over, error) == 0
               ? write_success(claim, claim->contents.folder, error)
               : -1;
}

static int replace_with(struct mr_s3_claim *claim, mr_s3_new_files files, struct mr_error *error)
{
    mr_texts paths = {0};
    MR_EACH(file, files)
        *MR_PUSH(claim->arena, paths) = file->path;
    return mr_s3_install(claim, files, error) == 0 ? finish(claim, paths, error) : -1;
}

int mr_s3_repair_success(struct mr_arena *arena, const struct mr_destination *destination,
                         struct mr_error *error)
{
    struct mr_s3_contents contents;
    if (mr_s3_survey(arena, destination, &contents, error) != 0)
        return -1;
    if (contents.has_success || !contents.has_manifest || contents.claims.count > 0 ||
        contents.backup != NULL)
        return 0;
    return mr_s3_put(mr_path_join(arena, contents.folder, MR_SUCCESS_NAME),
                     mr_slice_of(mr_arena_format(arena, "%s\n", destination->job)),
                     destination->job, error);
}

/* ---- The commit ---- */

static mr_s3_new_files files_of(const struct mr_s3_claim *claim, const char *folder,
                                const struct mr_publication *publication)
{
    struct mr_arena *arena = claim->arena;
    mr_s3_new_files files = {0};
    MR_EACH(part, publication->parts)
        *MR_PUSH(arena, files) =
            (struct mr_s3_new_file){mr_path_join(arena, folder, part->name),
                                    mr_s3_writer_name(arena, claim->destination, part), part->size,
                                    .upload = part->size > 0 ? part->upload : NULL};
    *MR_PUSH(arena, files) = (struct mr_s3_new_file){
        mr_path_join(arena, folder, MR_MANIFEST_NAME), claim->destination->job,
        publication->manifest.size, .bytes = publication->manifest.data};
    return files;
}

/* Its folder is the job's alone, so the job's own mark serves as the claim. */
static int publish_step(struct mr_s3_claim *claim, const char *folder, mr_s3_new_files files,
                        struct mr_error *error)
{
    claim->path = mr_s3_staged(claim->arena, claim->destination, MR_S3_BEGAN);
    int is_done = has_own_manifest(claim->arena, claim->destination, folder, error);
    if (is_done != 0)
        return MR_MIN(is_done, 0);
    return mr_s3_check_live(claim->arena, claim->destination, error) == 0
               ? mr_s3_install(claim, files, error)
               : -1;
}

/* Returns 1 if another attempt has done it all. */
static int check_output(const struct mr_s3_claim *claim, struct mr_error *error)
{
    struct mr_s3_contents contents;
    if (mr_s3_survey(claim->arena, claim->destination, &contents, error) != 0)
        return -1;
    int decided = is_decided(&contents, error);
    if (decided != 0)
        return decided < 0 ? -1 : contents.has_success;
    if (contents.began == NULL && mr_s3_check_live(claim->arena, claim->destination, error) != 0)
        return -1;
    return contents.has_own_claim ? 0 : mr_s3_check_replaceable(&contents, error);
}

static int make_way(struct mr_s3_claim *claim, struct mr_error *error)
{
    const struct mr_s3_contents *contents = &claim->contents;
    int decided = is_decided(contents, error);
    if (decided != 0)
        return MR_MIN(decided, 0);
    /* Another job's result may have come since the first look. */
    if (contents->has_manifest && !claim->destination->overwrite)
        return mr_s3_check_replaceable(contents, error);
    return back_up(claim, error) == 0 ? remove_success(claim, error) : -1;
}

static int publish_output(struct mr_s3_claim *claim, mr_s3_new_files files, struct mr_error *error)
{
    int is_done = check_output(claim, error);
    if (is_done != 0)
        return MR_MIN(is_done, 0);
    if (mr_s3_claim_take(claim, error) == 0 && make_way(claim, error) == 0 &&
        replace_with(claim, files, error) == 0)
        return 0;
    struct mr_error ignored; /* nobody waits for an attempt that was overtaken */
    if (mr_s3_claim_is_lost(claim))
        (void)mr_s3_repair_success(claim->arena, claim->destination, &ignored);
    return -1;
}

int mr_s3_publish(struct mr_arena *arena, const struct mr_destination *destination,
                  const struct mr_publication *publication, const char **location,
                  struct mr_error *error)
{
    struct mr_s3_claim claim = {arena, destination, publication->attempt};
    *location = mr_s3_result(arena, destination);
    mr_s3_new_files files = files_of(&claim, *location, publication);
    return destination->is_final ? publish_output(&claim, files, error)
                                 : publish_step(&claim, *location, files, error);
}

/* ---- After a commit that stopped ---- */

static int roll_forward(struct mr_s3_claim *claim, struct mr_error *error)
{
    struct mr_manifest manifest;
    mr_texts kept = {0};
    int found = mr_manifest_load(claim->arena, claim->contents.folder, &manifest, error);
    if (found <= 0)
        return found;
    MR_EACH(part, manifest.parts)
        *MR_PUSH(claim->arena, kept) =
            mr_path_join(claim->arena, claim->contents.folder, part->name);
    return finish(claim, kept, error);
}

static void add_saved(const struct mr_s3_claim *claim, const char *pattern, mr_s3_new_files *files)
{
    const struct mr_s3_contents *contents = &claim->contents;
    MR_EACH(file, contents->backup_files)
        if (mr_starts_with(file->path, contents->backup) &&
            fnmatch(pattern, mr_path_name(file->path), 0) == 0)
            *MR_PUSH(claim->arena, *files) =
                copy_of(claim, file, contents->backup, contents->folder);
}

static int roll_back(struct mr_s3_claim *claim, struct mr_error *error)
{
    const struct mr_s3_contents *contents = &claim->contents;
    mr_s3_new_files files = {0};
    add_saved(claim, "part-*", &files);
    add_saved(claim, MR_MANIFEST_NAME, &files); /* last, as a new stamp can outdate the backup */
    if (files.count > 0 && replace_with(claim, files, error) != 0)
        return mr_fail_within(error, "the former result is in %s, and cannot be put back",
                              contents->backup);
    return 0;
}

static int settle_claimed(struct mr_s3_claim *claim, struct mr_error *error)
{
    const struct mr_s3_contents *contents = &claim->contents;
    int decided = is_decided(contents, error);
    if (decided != 0)
        return decided < 0 ? -1 : roll_forward(claim, error);
    if (contents->backup != NULL)
        return roll_back(claim, error);
    /* The former result is untouched. A new _SUCCESS defeats a removal that is on its way. */
    if (contents->has_manifest)
        return write_success(claim, contents->folder, error);
    return contents->has_success ? 0 : mr_s3_claim_remove(claim, contents->parts, error);
}

int mr_s3_settle(const struct mr_s3_contents *contents, struct mr_error *error)
{
    if (!contents->has_own_claim)
        return 0;
    int is_done = contents->has_success ? is_decided(contents, error) : 0;
    if (is_done != 0)
        return MR_MIN(is_done, 0);
    struct mr_s3_claim claim = {contents->arena, contents->destination,
                                MR_MAX(contents->last_own_claim + 1, FIRST_SWEEP_CLAIM),
                                .is_of_sweep = true};
    if (mr_s3_claim_take(&claim, error) != 0)
        return claim.is_lost && claim.contents.has_other_claim ? 0 : -1;
    return settle_claimed(&claim, error);
}
