#include "common/storage/s3/claim.h"

#include <inttypes.h>

#include "common/base/parallel.h"
#include "common/storage/s3/s3.h"

int mr_s3_for_each(const struct mr_destination *destination, size_t count,
                   int (*call)(void *context, size_t index, struct mr_error *error), void *context,
                   struct mr_error *error)
{
    return mr_parallel_run(
        (struct mr_parallel_work){count, call, context, destination->progress, destination->owner},
        error);
}

static bool belongs(const struct mr_s3_contents *contents, const char *path, enum mr_s3_whose whose)
{
    return (whose & (mr_s3_is_own(contents, path) ? MR_S3_OWN : MR_S3_OTHERS)) != 0;
}

static int delete_path(void *paths, size_t index, struct mr_error *error)
{
    return mr_s3_delete(((const char **)paths)[index], error);
}

int mr_s3_remove_hidden(const struct mr_s3_contents *contents, mr_stored_files files,
                        enum mr_s3_whose whose, struct mr_error *error)
{
    mr_texts rest = {0};
    MR_EACH(file, files) {
        if (!belongs(contents, file->path, whose))
            continue;
        if (!mr_ends_with(file->path, "/" MR_SUCCESS_NAME))
            *MR_PUSH(contents->arena, rest) = file->path;
        else if (mr_s3_delete(file->path, error) != 0)
            return -1;
    }
    return mr_s3_for_each(contents->destination, rest.count, delete_path, (void *)rest.items,
                          error);
}

static int abort_upload(void *uploads, size_t index, struct mr_error *error)
{
    return mr_s3_upload_abort((const struct mr_s3_upload *)uploads + index, error);
}

int mr_s3_abort_all(const struct mr_destination *destination, mr_s3_uploads uploads,
                    struct mr_error *error)
{
    return mr_s3_for_each(destination, uploads.count, abort_upload, uploads.items, error);
}

/* Each upload takes two texts that end in a zero byte: its path below the output, and its id. */
int mr_s3_claim_list_uploads(struct mr_s3_claim *claim, mr_s3_uploads uploads, const char **path,
                             struct mr_error *error)
{
    struct mr_arena *arena = claim->arena;
    size_t folder_size = strlen(mr_path_join(arena, claim->destination->output, ""));
    struct mr_buffer *list = mr_buffer_new(arena);
    MR_EACH(upload, uploads) {
        mr_buffer_append_text(list, upload->path + folder_size);
        mr_buffer_append_byte(list, '\0');
        mr_buffer_append_text(list, upload->id);
        mr_buffer_append_byte(list, '\0');
    }
    *path = mr_s3_staged(arena, claim->destination,
                         mr_arena_format(arena, MR_S3_UPLOAD_LIST "%" PRIu64 "-%" PRIu64,
                                         claim->number, ++claim->lists_written));
    return mr_s3_put(*path, mr_buffer_slice(list), NULL, error);
}

static int read_upload_list(const struct mr_s3_contents *contents,
                            const struct mr_stored_file *file, mr_s3_uploads *uploads,
                            struct mr_error *error)
{
    char *text = mr_arena_allocate(contents->arena, file->size + 2, 1);
    if (mr_s3_read(file, 0, text, file->size, error) != 0) {
        error->kind = MR_ERROR_SYSTEM; /* its writer may just have removed it */
        return -1;
    }
    for (const char *name = text, *id; name < text + file->size; name = id + strlen(id) + 1) {
        id = name + strlen(name) + 1;
        if (*id != '\0') /* without one, the request would remove the object */
            *MR_PUSH(contents->arena, *uploads) =
                (struct mr_s3_upload){mr_path_join(contents->arena, contents->folder, name), id};
    }
    return 0;
}

static int read_upload_lists(const struct mr_s3_contents *contents, enum mr_s3_whose whose,
                             mr_s3_uploads *uploads, struct mr_error *error)
{
    MR_EACH(list, contents->upload_lists)
        if (belongs(contents, list->path, whose) &&
            read_upload_list(contents, list, uploads, error) != 0)
            return -1;
    return 0;
}

int mr_s3_revoke_uploads(const struct mr_s3_contents *contents, enum mr_s3_whose whose,
                         struct mr_error *error)
{
    mr_s3_uploads uploads = {0};
    if (read_upload_lists(contents, whose, &uploads, error) != 0 ||
        mr_s3_abort_all(contents->destination, uploads, error) != 0)
        return -1;
    return mr_s3_remove_hidden(contents, contents->upload_lists, whose, error);
}

static int lose(struct mr_s3_claim *claim, struct mr_error *error)
{
    claim->is_lost = true;
    return mr_fail(error, MR_ERROR_SYSTEM, "another attempt or job has taken over the output %s",
                   claim->destination->output);
}

int mr_s3_claim_check(struct mr_s3_claim *claim, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_s3_object object;
    int found = mr_s3_examine(&arena, claim->path, &object, error);
    mr_arena_free(&arena);
    return found == 0 ? lose(claim, error) : MR_MIN(found, 0);
}

bool mr_s3_claim_is_lost(struct mr_s3_claim *claim)
{
    struct mr_error ignored;
    if (!claim->is_lost)
        (void)mr_s3_claim_check(claim, &ignored); /* for what it notes */
    return claim->is_lost;
}

static bool must_yield(const struct mr_s3_claim *claim)
{
    const struct mr_s3_contents *contents = &claim->contents;
    return contents->began == NULL || (contents->has_ended && !claim->is_of_sweep) ||
           !contents->has_own_claim || contents->last_own_claim != claim->number ||
           (contents->has_other_claim && strcmp(contents->others_began, contents->began) > 0);
}

static int survey(struct mr_s3_claim *claim, struct mr_error *error)
{
    if (mr_s3_survey(claim->arena, claim->destination, &claim->contents, error) != 0)
        return -1;
    return must_yield(claim) ? lose(claim, error) : 0;
}

/* Of two attempts that do this at once, at least one sees the other. */
static int announce(struct mr_s3_claim *claim, struct mr_error *error)
{
    claim->path =
        mr_s3_staged(claim->arena, claim->destination,
                     mr_arena_format(claim->arena, MR_S3_CLAIM "-%" PRIu64, claim->number));
    if (mr_s3_put(claim->path, MR_EMPTY, NULL, error) == 0 && survey(claim, error) == 0)
        return 0;
    if (claim->is_lost)
        (void)mr_s3_delete(claim->path, error); /* either way it has failed */
    return -1;
}

static int remove_earlier_claims(struct mr_s3_claim *claim, struct mr_error *error)
{
    mr_stored_files earlier = {0};
    MR_EACH(other, claim->contents.claims)
        if (strcmp(other->path, claim->path) != 0)
            *MR_PUSH(claim->arena, earlier) = *other;
    if (earlier.count == 0)
        return 0;
    return mr_s3_remove_hidden(&claim->contents, earlier, MR_S3_ANYONES, error) == 0
               ? survey(claim, error)
               : -1;
}

/* The commits of one job complete the same parts, so they spare each other's uploads to the result,
 * and the lists, which the sweep may need. */
static int revoke_earlier_uploads(struct mr_s3_claim *claim, struct mr_error *error)
{
    const struct mr_s3_contents *contents = &claim->contents;
    enum mr_s3_whose whose = claim->is_of_sweep ? MR_S3_ANYONES : MR_S3_OTHERS;
    mr_s3_uploads own = {0}, hidden = {0};
    if (contents->upload_lists.count == 0)
        return 0;
    if (!claim->is_of_sweep && read_upload_lists(contents, MR_S3_OWN, &own, error) != 0)
        return -1;
    MR_EACH(upload, own)
        if (mr_s3_is_own(contents, upload->path))
            *MR_PUSH(claim->arena, hidden) = *upload;
    if (mr_s3_abort_all(claim->destination, hidden, error) != 0 ||
        mr_s3_revoke_uploads(contents, whose, error) != 0)
        return -1;
    return survey(claim, error);
}

int mr_s3_claim_take(struct mr_s3_claim *claim, struct mr_error *error)
{
    if (announce(claim, error) != 0 || remove_earlier_claims(claim, error) != 0)
        return -1;
    return revoke_earlier_uploads(claim, error);
}

struct removal {
    struct mr_s3_claim *claim;
    const struct mr_s3_object *objects;
};

static int check_claim(void *claim, struct mr_error *error)
{
    return mr_s3_claim_check(claim, error);
}

static int remove_unchanged(void *context, size_t index, struct mr_error *error)
{
    const struct removal *removal = context;
    const struct mr_s3_object *object = &removal->objects[index];
    struct mr_arena arena = {0};
    struct mr_s3_request request = {"DELETE", object->file.path, .check = check_claim,
                                    .owner = removal->claim};
    struct mr_s3_reply reply;
    *MR_PUSH(&arena, request.headers) = mr_arena_format(&arena, "if-match:%s", object->etag);
    int result = mr_s3_call(&arena, &request, &reply, error);
    if (reply.http.status == 400 || reply.http.status == 501) { /* the store has no such thing */
        request.headers.count = 0;
        result = mr_s3_call(&arena, &request, &reply, error);
    }
    mr_arena_free(&arena);
    return reply.http.status == 404 ? 0 : result;
}

int mr_s3_claim_remove(struct mr_s3_claim *claim, mr_s3_objects objects, struct mr_error *error)
{
    struct removal removal = {claim, objects.items};
    return mr_s3_for_each(claim->destination, objects.count, remove_unchanged, &removal, error);
}
