#include "common/storage/s3/output.h"

#include <inttypes.h>

#include "common/storage/s3/claim.h"
#include "common/storage/s3/commit.h"
#include "common/storage/s3/s3.h"

/* Large enough that a request's latency matters little, small enough for the least --memory. */
#define READ_AHEAD (4 * MR_MIB)

const char *mr_s3_staged(struct mr_arena *arena, const struct mr_destination *destination,
                         const char *name)
{
    return mr_path_join(arena, destination->output,
                        mr_arena_format(arena, MR_S3_STAGING "%s/%s", destination->job, name));
}

const char *mr_s3_result(struct mr_arena *arena, const struct mr_destination *destination)
{
    const char *step = mr_arena_format(arena, "step-%" PRIu64, destination->step + 1);
    return destination->is_final ? destination->output : mr_s3_staged(arena, destination, step);
}

const char *mr_s3_writer_name(struct mr_arena *arena, const struct mr_destination *destination,
                              const struct mr_part *part)
{
    return mr_arena_format(arena, "%s.%" PRIu64, destination->job, part->attempt);
}

int mr_s3_check_live(struct mr_arena *arena, const struct mr_destination *destination,
                     struct mr_error *error)
{
    struct mr_s3_object marker;
    const char *path = mr_s3_staged(arena, destination, MR_S3_BEGAN);
    int found = mr_s3_examine(arena, path, &marker, error);
    if (found == 0)
        return mr_fail(error, MR_ERROR_SYSTEM,
                       "%s is missing: this worker has another S3 endpoint, or it was removed",
                       path);
    return found < 0 ? -1 : 0;
}

static int check_not_object(struct mr_arena *arena, const char *output, struct mr_error *error)
{
    struct mr_s3_object object;
    if (mr_s3_key(output)[0] == '\0' || mr_ends_with(output, "/"))
        return 0;
    int found = mr_s3_examine(arena, output, &object, error);
    if (found > 0 && object.file.size > 0)
        return mr_fail(error, MR_ERROR_USAGE, "the output %s is an object, so it stays", output);
    return found < 0 ? -1 : 0;
}

static int prepare_in(struct mr_arena *arena, const struct mr_destination *destination,
                      mr_stored_files inputs, struct mr_error *error)
{
    struct mr_s3_contents contents;
    if (mr_s3_survey_until_stranger(arena, destination, &contents, error) != 0 ||
        mr_s3_check_replaceable(&contents, error) != 0 ||
        check_not_object(arena, destination->output, error) != 0)
        return -1;
    MR_EACH(input, inputs)
        if (mr_starts_with(input->path, contents.folder) &&
            !mr_starts_with(input->path, contents.staging))
            return mr_fail(error, MR_ERROR_USAGE, "the output %s holds the input %s, so it stays",
                           destination->output, input->path);
    if (contents.began != NULL)
        return 0;
    return mr_s3_put(mr_s3_staged(arena, destination, MR_S3_BEGAN), MR_EMPTY, NULL, error);
}

static int prepare(const struct mr_destination *destination, mr_stored_files inputs,
                   struct mr_error *error)
{
    struct mr_arena arena = {0};
    int result = prepare_in(&arena, destination, inputs, error);
    mr_arena_free(&arena);
    return result;
}

/* An upload does not say whose it is. If a later job has begun on this output, those to final keys
 * are left to its sweep. */
static int abort_uploads(const struct mr_s3_contents *contents, mr_s3_uploads uploads,
                         struct mr_error *error)
{
    bool is_latest = contents->began != NULL && strcmp(contents->began, contents->others_began) > 0;
    mr_s3_uploads own = {0};
    MR_EACH(upload, uploads)
        if (mr_s3_is_own(contents, upload->path) ||
            (is_latest && mr_name_is_of_result(upload->path + strlen(contents->folder))))
            *MR_PUSH(contents->arena, own) = *upload;
    return mr_s3_abort_all(contents->destination, own, error) == 0
               ? mr_s3_revoke_uploads(contents, MR_S3_OWN, error)
               : -1;
}

/* A job that has taken over an unfinished commit relies on its backup, and removes it later. */
static int remove_backups(const struct mr_s3_contents *contents, struct mr_error *error)
{
    bool is_holder = contents->has_own_claim && !contents->has_other_claim;
    if (!is_holder && contents->backup != NULL)
        return 0;
    return mr_s3_remove_hidden(contents, contents->backup_files,
                               is_holder ? MR_S3_ANYONES : MR_S3_OWN, error);
}

static int clear_staging(struct mr_arena *arena, const struct mr_destination *destination,
                         struct mr_error *error)
{
    struct mr_s3_contents contents;
    mr_s3_uploads uploads = {0};
    /* Uploads are listed first, so that any job that has begun one is seen. */
    if (mr_s3_uploads_list(arena, mr_path_join(arena, destination->output, ""), &uploads, error) !=
            0 ||
        mr_s3_survey(arena, destination, &contents, error) != 0 ||
        abort_uploads(&contents, uploads, error) != 0 || remove_backups(&contents, error) != 0 ||
        mr_s3_remove_hidden(&contents, contents.step_files, MR_S3_OWN, error) != 0 ||
        mr_s3_remove_hidden(&contents, contents.claims, MR_S3_OWN, error) != 0 ||
        (contents.has_own_claim && mr_s3_repair_success(arena, destination, error) != 0) ||
        mr_s3_delete(mr_s3_staged(arena, destination, MR_S3_BEGAN), error) != 0)
        return -1;
    return mr_s3_delete(mr_s3_staged(arena, destination, MR_S3_ENDED), error);
}

static int sweep_in(struct mr_arena *arena, const struct mr_destination *destination,
                    struct mr_error *error)
{
    struct mr_s3_contents contents;
    int found = mr_s3_has_any(mr_s3_staged(arena, destination, ""), error);
    if (found <= 0) /* an error of input says that there is no such bucket */
        return found < 0 && error->kind != MR_ERROR_INPUT ? -1 : 0;
    if (mr_s3_put(mr_s3_staged(arena, destination, MR_S3_ENDED), MR_EMPTY, NULL, error) != 0 ||
        mr_s3_survey(arena, destination, &contents, error) != 0 ||
        mr_s3_settle(&contents, error) != 0)
        return -1;
    return clear_staging(arena, destination, error);
}

static int sweep(const struct mr_destination *destination, struct mr_error *error)
{
    struct mr_arena arena = {0};
    int result = sweep_in(&arena, destination, error);
    mr_arena_free(&arena);
    return result;
}

const struct mr_storage mr_s3_storage = {
    .scheme = MR_S3_SCHEME,
    .list = mr_s3_list,
    .read = mr_s3_read,
    .prepare = prepare,
    .publish = mr_s3_publish,
    .sweep = sweep,
    .read_ahead = READ_AHEAD,
    .reads_in_parallel = true,
    .trim = mr_http_trim,
    .writer_new = mr_s3_writer_new,
    .write = mr_s3_write,
};
