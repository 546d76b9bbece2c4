#include "common/storage/s3/contents.h"

#include <inttypes.h>
#include <stdlib.h>

static struct mr_s3_object keep(struct mr_arena *arena, const struct mr_s3_object *object)
{
    struct mr_s3_object kept = {object->file, .etag = mr_arena_text(arena, object->etag)};
    kept.file.path = mr_arena_text(arena, object->file.path);
    return kept;
}

static void note_began(struct mr_s3_contents *contents, const struct mr_s3_object *object)
{
    if (mr_s3_is_own(contents, object->file.path))
        contents->began = mr_arena_text(contents->arena, object->modified);
    else if (strcmp(object->modified, contents->others_began) > 0)
        contents->others_began = mr_arena_text(contents->arena, object->modified);
}

static void note_claim(struct mr_s3_contents *contents, struct mr_stored_file file)
{
    *MR_PUSH(contents->arena, contents->claims) = file;
    if (!mr_s3_is_own(contents, file.path)) {
        contents->has_other_claim = true;
        return;
    }
    uint64_t number = strtoull(strrchr(file.path, '-') + 1, NULL, 10);
    contents->has_own_claim = true;
    contents->last_own_claim = MR_MAX(contents->last_own_claim, number);
}

static void note_backup_file(struct mr_s3_contents *contents, struct mr_stored_file file)
{
    *MR_PUSH(contents->arena, contents->backup_files) = file;
    const char *name = mr_path_name(file.path);
    if (strcmp(name, MR_SUCCESS_NAME) == 0 &&
        (contents->backup == NULL || mr_s3_is_own(contents, file.path)))
        contents->backup = mr_arena_copy(contents->arena, mr_slice_between(file.path, name));
}

/* `name` is what follows a job's hidden folder. */
static void note_hidden(struct mr_s3_contents *contents, const struct mr_s3_object *object,
                        const char *name)
{
    struct mr_stored_file file = keep(contents->arena, object).file;
    if (strcmp(name, MR_S3_BEGAN) == 0)
        note_began(contents, object);
    else if (strcmp(name, MR_S3_ENDED) == 0)
        contents->has_ended |= mr_s3_is_own(contents, file.path);
    else if (mr_starts_with(name, MR_S3_CLAIM))
        note_claim(contents, file);
    else if (mr_starts_with(name, MR_S3_UPLOAD_LIST))
        *MR_PUSH(contents->arena, contents->upload_lists) = file;
    else if (mr_starts_with(name, MR_S3_BACKUP))
        note_backup_file(contents, file);
    else if (mr_s3_is_own(contents, file.path))
        *MR_PUSH(contents->arena, contents->step_files) = file;
}

static int note(void *context, const struct mr_s3_object *object, struct mr_error *error)
{
    struct mr_s3_contents *contents = context;
    const char *name = object->file.path + strlen(contents->folder), *slash = strchr(name, '/');
    if (mr_ends_with(object->file.path, "/"))
        return 0;
    if (mr_starts_with(name, MR_S3_STAGING) && slash != NULL) {
        note_hidden(contents, object, slash + 1);
    } else if (strcmp(name, MR_MANIFEST_NAME) == 0) {
        contents->manifest = keep(contents->arena, object);
        contents->has_manifest = true;
    } else if (strcmp(name, MR_SUCCESS_NAME) == 0) {
        contents->success = keep(contents->arena, object);
        contents->has_success = true;
    } else if (mr_name_is_of_result(name)) {
        *MR_PUSH(contents->arena, contents->parts) = keep(contents->arena, object);
    } else if (contents->stranger == NULL) {
        contents->stranger = mr_arena_text(contents->arena, name);
    }
    return 0;
}

static int note_until_stranger(void *context, const struct mr_s3_object *object,
                               struct mr_error *error)
{
    const struct mr_s3_contents *contents = context;
    return note(context, object, error) == 0 ? contents->stranger != NULL : -1;
}

const char *mr_s3_replacing_mark(const struct mr_s3_contents *contents)
{
    return mr_arena_format(contents->arena, "%s" MR_S3_REPLACING "%016" PRIx64, contents->staging,
                           contents->manifest.file.stamp);
}

/* _SUCCESS outdates a backup, unless this job has removed that of the same manifest. Then it may
 * have come late, from mr_s3_repair_success, and stand over parts of two results. */
static bool is_backup_outdated(const struct mr_s3_contents *contents)
{
    const char *mark = mr_s3_replacing_mark(contents);
    MR_EACH(file, contents->step_files)
        if (strcmp(file->path, mark) == 0)
            return false;
    return contents->has_success;
}

static int survey(struct mr_arena *arena, const struct mr_destination *destination,
                  mr_s3_visitor *visit, struct mr_s3_contents *contents, struct mr_error *error)
{
    *contents =
        (struct mr_s3_contents){arena, destination, mr_path_join(arena, destination->output, ""),
                                mr_s3_staged(arena, destination, ""), .others_began = ""};
    if (mr_s3_walk(contents->folder, visit, contents, error) < 0)
        return -1;
    if (contents->backup != NULL && is_backup_outdated(contents))
        contents->backup = NULL;
    return 0;
}

int mr_s3_survey(struct mr_arena *arena, const struct mr_destination *destination,
                 struct mr_s3_contents *contents, struct mr_error *error)
{
    return survey(arena, destination, note, contents, error);
}

int mr_s3_survey_until_stranger(struct mr_arena *arena, const struct mr_destination *destination,
                                struct mr_s3_contents *contents, struct mr_error *error)
{
    return survey(arena, destination, note_until_stranger, contents, error);
}

int mr_s3_check_replaceable(const struct mr_s3_contents *contents, struct mr_error *error)
{
    const struct mr_destination *destination = contents->destination;
    const char *stranger = contents->stranger;
    bool has_parts = contents->parts.count > 0;
    if (stranger == NULL && !has_parts && !contents->has_manifest && !contents->has_success)
        return 0;
    if (!destination->overwrite)
        return mr_fail(error, MR_ERROR_USAGE,
                       "the output %s exists; --overwrite replaces a former job's output",
                       destination->output);
    if (stranger == NULL && !contents->has_manifest && !contents->has_other_claim)
        stranger = has_parts ? contents->parts.items[0].file.path + strlen(contents->folder)
                             : MR_SUCCESS_NAME;
    if (stranger != NULL)
        return mr_fail(error, MR_ERROR_USAGE,
                       "the output %s holds %s, which no minimr job wrote, so it stays",
                       destination->output, stranger);
    return 0;
}
