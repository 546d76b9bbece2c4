#include "common/storage/s3/output.h"

#include <inttypes.h>

#include "common/storage/s3/s3.h"

/* Large enough that a request's latency matters little, small enough for the least --memory. */
#define READ_AHEAD (4 * MR_MIB)

/* What is below the output. */
struct contents {
    struct mr_arena *arena;
    const char *folder, *staging; /* each ends in a slash */
    mr_texts results;             /* the names that a job's result has */
    mr_texts staged;              /* the paths in this job's hidden folder */
    const char *stranger;         /* a name that no job wrote */
    const char *began;            /* when this job did, or NULL */
    const char *others_began;     /* the latest of those not yet swept, or "" */
    bool has_manifest, has_success, is_committing, has_other_commit;
};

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

static void note_staged(struct contents *contents, const struct mr_s3_object *object)
{
    const char *path = object->file.path;
    bool is_began = mr_ends_with(path, "/" MR_S3_BEGAN);
    bool is_committing = mr_ends_with(path, "/" MR_S3_COMMITTING);
    if (!mr_starts_with(path, contents->staging)) {
        contents->has_other_commit |= is_committing;
        if (is_began && strcmp(object->modified, contents->others_began) > 0)
            contents->others_began = mr_arena_text(contents->arena, object->modified);
    } else if (is_began) {
        contents->began = mr_arena_text(contents->arena, object->modified);
    } else {
        contents->is_committing |= is_committing;
        *MR_PUSH(contents->arena, contents->staged) = mr_arena_text(contents->arena, path);
    }
}

static int note(void *context, const struct mr_s3_object *object, struct mr_error *error)
{
    struct contents *contents = context;
    const char *name = object->file.path + strlen(contents->folder);
    if (mr_ends_with(object->file.path, "/"))
        return 0;
    if (mr_starts_with(name, MR_S3_STAGING)) {
        note_staged(contents, object);
    } else if (mr_name_is_of_result(name)) {
        *MR_PUSH(contents->arena, contents->results) = mr_arena_text(contents->arena, name);
        contents->has_manifest |= strcmp(name, MR_MANIFEST_NAME) == 0;
        contents->has_success |= strcmp(name, MR_SUCCESS_NAME) == 0;
    } else if (contents->stranger == NULL) {
        contents->stranger = mr_arena_text(contents->arena, name);
    }
    return 0;
}

/* So that naming a vast folder as the output by mistake fails at once. */
static int note_until_stranger(void *context, const struct mr_s3_object *object,
                               struct mr_error *error)
{
    return note(context, object, error) == 0 ? ((struct contents *)context)->stranger != NULL : -1;
}

static int survey(struct mr_arena *arena, const struct mr_destination *destination,
                  mr_s3_visitor *visit, struct contents *contents, struct mr_error *error)
{
    *contents = (struct contents){arena, mr_path_join(arena, destination->output, ""),
                                  mr_s3_staged(arena, destination, ""), .others_began = ""};
    return mr_s3_walk(contents->folder, visit, contents, error) < 0 ? -1 : 0;
}

static int check_replaceable(const struct mr_destination *destination,
                             const struct contents *contents, struct mr_error *error)
{
    const char *stranger = contents->stranger;
    if (stranger == NULL && contents->results.count == 0)
        return 0;
    if (!destination->overwrite)
        return mr_fail(error, MR_ERROR_USAGE,
                       "the output %s exists; --overwrite replaces a former job's output",
                       destination->output);
    if (stranger == NULL && !contents->has_manifest && !contents->has_other_commit)
        stranger = contents->results.items[0];
    if (stranger != NULL)
        return mr_fail(error, MR_ERROR_USAGE,
                       "the output %s holds %s, which no minimr job wrote, so it stays",
                       destination->output, stranger);
    return 0;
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
    struct contents contents;
    if (survey(arena, destination, note_until_stranger, &contents, error) != 0 ||
        check_replaceable(destination, &contents, error) != 0 ||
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

static bool has_part(mr_parts parts, const char *name)
{
    MR_EACH(part, parts)
        if (strcmp(part->name, name) == 0)
            return true;
    return false;
}

/* 1 if this job wrote the file of this name. */
static int is_ours(struct mr_arena *arena, const struct mr_destination *destination,
                   const char *name, struct mr_error *error)
{
    struct mr_s3_object object;
    const char *path = mr_path_join(arena, mr_s3_result(arena, destination), name);
    int found = mr_s3_examine(arena, path, &object, error);
    return found <= 0 ? found : strcmp(object.writer, destination->job) == 0;
}

/* The fence of a commit, which may have been frozen while another attempt did its work, perhaps for
 * another master. It comes before each step that would harm a newer result. Returns 1 if this job's
 * parts are in place, and fails if they are not and the job is over. */
static int is_overtaken(struct mr_arena *arena, const struct mr_destination *destination,
                        struct mr_error *error)
{
    int found = is_ours(arena, destination, MR_MANIFEST_NAME, error);
    found = found == 0 ? is_ours(arena, destination, MR_SUCCESS_NAME, error) : found;
    return found != 0 ? found : mr_s3_check_live(arena, destination, error);
}

typedef int fence(struct mr_arena *arena, const struct mr_destination *destination,
                  struct mr_error *error);

/* Removes the files of a result, except `kept`. The two that vouch for the others go first. It
 * stops when `before_each` returns other than 0, and returns that. */
static int remove_result(const struct mr_destination *destination, const struct contents *contents,
                         mr_parts kept, fence *before_each, struct mr_error *error)
{
    struct mr_arena *arena = contents->arena;
    mr_texts doomed = {0};
    if (contents->has_success)
        *MR_PUSH(arena, doomed) = MR_SUCCESS_NAME;
    if (contents->has_manifest)
        *MR_PUSH(arena, doomed) = MR_MANIFEST_NAME;
    MR_EACH(name, contents->results)
        if (!mr_name_is_hidden(*name) && !has_part(kept, *name))
            *MR_PUSH(arena, doomed) = *name;
    int result = 0;
    for (size_t i = 0; result == 0 && i < doomed.count; i++)
        if ((result = before_each(arena, destination, error)) == 0)
            result = mr_s3_delete(mr_path_join(arena, contents->folder, doomed.items[i]), error);
    return result;
}

static struct mr_s3_upload upload_of(struct mr_arena *arena, const char *folder,
                                     const struct mr_part *part)
{
    return (struct mr_s3_upload){mr_path_join(arena, folder, part->name),
                                 part->upload != NULL ? part->upload : ""};
}

/* The last moment at which a failure leaves a former result whole, so all is checked here. */
static int claim(const struct mr_destination *destination, const struct contents *contents,
                 mr_parts parts, struct mr_error *error)
{
    if (check_replaceable(destination, contents, error) != 0)
        return -1;
    MR_EACH(part, parts) {
        struct mr_s3_upload upload = upload_of(contents->arena, contents->folder, part);
        if (contents->results.count > 0 && part->size > 0 &&
            mr_s3_upload_check(&upload, part->size, error) != 0)
            return -1;
    }
    return mr_s3_put(mr_s3_staged(contents->arena, destination, MR_S3_COMMITTING), MR_EMPTY, NULL,
                     error);
}

/* Returns 1 if it is overtaken. */
static int make_way(struct mr_arena *arena, const struct mr_destination *destination,
                    mr_parts parts, struct mr_error *error)
{
    struct contents contents;
    if (survey(arena, destination, note, &contents, error) != 0 ||
        (!contents.is_committing && claim(destination, &contents, parts, error) != 0))
        return -1;
    int result = remove_result(destination, &contents, parts, is_overtaken, error);
    return result == 0 && contents.results.count > 0 ? is_overtaken(arena, destination, error)
                                                     : result;
}

static int complete_parts(struct mr_arena *arena, const struct mr_destination *destination,
                          mr_parts parts, struct mr_error *error)
{
    const char *folder = mr_s3_result(arena, destination);
    MR_EACH(part, parts) {
        struct mr_s3_upload upload = upload_of(arena, folder, part);
        const char *writer = mr_s3_writer_name(arena, destination, part);
        if ((part->size > 0 ? mr_s3_upload_complete(&upload, part->size, writer, error)
                            : mr_s3_put(upload.path, MR_EMPTY, writer, error)) != 0)
            return -1;
    }
    return 0;
}

/* An attempt that is overtaken still writes the last two files, which it may just have removed. */
static int publish(struct mr_arena *arena, const struct mr_destination *destination,
                   const struct mr_publication *publication, const char **location,
                   struct mr_error *error)
{
    *location = mr_s3_result(arena, destination);
    int has_parts = is_overtaken(arena, destination, error);
    if (has_parts == 0 && destination->is_final)
        has_parts = make_way(arena, destination, publication->parts, error);
    if (has_parts < 0 ||
        (!has_parts && (complete_parts(arena, destination, publication->parts, error) != 0 ||
                        is_overtaken(arena, destination, error) < 0)) ||
        mr_s3_put(mr_path_join(arena, *location, MR_MANIFEST_NAME), publication->manifest,
                  destination->job, error) != 0)
        return -1;
    return mr_s3_put(mr_path_join(arena, *location, MR_SUCCESS_NAME), MR_EMPTY, destination->job,
                     error);
}

static int sweep_in(struct mr_arena *arena, const struct mr_destination *destination,
                    struct mr_error *error)
{
    struct mr_s3_object marker;
    struct contents contents;
    mr_s3_uploads uploads = {0};
    const char *began = mr_s3_staged(arena, destination, MR_S3_BEGAN);
    int found = mr_s3_examine(arena, began, &marker, error);
    if (found <= 0)
        return found;
    /* An upload does not say whose it is. If a later job has begun on this output, those to final
     * keys are left to its sweep. Uploads are listed first, so that any such job is seen. */
    if (mr_s3_uploads_list(arena, mr_path_join(arena, destination->output, ""), &uploads, error) !=
            0 ||
        survey(arena, destination, note, &contents, error) != 0)
        return -1;
    bool is_latest = contents.began != NULL && strcmp(contents.began, contents.others_began) > 0;
    MR_EACH(upload, uploads) {
        bool is_ours = mr_starts_with(upload->path, contents.staging) ||
                       (is_latest && mr_name_is_of_result(upload->path + strlen(contents.folder)));
        if (is_ours && mr_s3_upload_abort(upload, error) != 0)
            return -1;
    }
    if (is_latest && contents.is_committing && !contents.has_success &&
        remove_result(destination, &contents, (mr_parts){0}, mr_s3_check_live, error) != 0)
        return -1;
    MR_EACH(path, contents.staged)
        if (mr_s3_delete(*path, error) != 0)
            return -1;
    return mr_s3_delete(began, error);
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
    .publish = publish,
    .sweep = sweep,
    .read_ahead = READ_AHEAD,
    .writer_new = mr_s3_writer_new,
    .write = mr_s3_write,
};
