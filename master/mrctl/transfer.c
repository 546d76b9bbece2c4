#include "master/mrctl/transfer.h"

#include <stdlib.h>

#include "common/base/file.h"
#include "common/storage/manifest.h"
#include "common/storage/shipment.h"

#include "jobs/registry.h"
#include "proto/spool.h"

#define PIECE_BYTES MR_MIB

struct mr_transfer {
    struct mr_command *command;
    const char *mirror;
    MR_LIST(struct mr_node *) paths; /* in the steps */
    mr_texts host_paths;
    mr_stored_files inputs, uploads;
    mr_shipped_files copies;
    struct mr_destination destination; /* with no output if the result is printed */
    const struct mr_storage *storage;
    char *piece;
};

/* The mirror has no links, so what comes before a ".." is resolved here. */
static const char *without_parents(struct mr_arena *arena, const char *path)
{
    const char *end = NULL;
    for (const char *at = path; (at = strstr(at, "/..")) != NULL; at++)
        end = at[3] == '/' || at[3] == '\0' ? at + 3 : end;
    char *real =
        end != NULL ? realpath(mr_arena_copy(arena, mr_slice_between(path, end)), NULL) : NULL;
    if (real != NULL)
        path = mr_path_resolve(arena, "/", mr_arena_format(arena, "%s%s", real, end));
    free(real);
    return path;
}

static void gather_paths(struct mr_transfer *transfer, struct mr_node *node)
{
    if (node == NULL)
        return;
    if (node->kind == MR_NODE_TEXT && node->text[0] == '/')
        *MR_PUSH(&transfer->command->arena, transfer->paths) = node;
    if (node->kind == MR_NODE_TEXT && mr_starts_with(node->text, MR_HOST_SCHEME "/"))
        *MR_PUSH(&transfer->command->arena, transfer->host_paths) =
            node->text + strlen(MR_HOST_SCHEME);
    MR_EACH(child, node->children)
        gather_paths(transfer, child);
}

static void gather_step(struct mr_transfer *transfer, const struct mr_node *step)
{
    const struct mr_setting *parameter = mr_job_named(mr_node_find(step, "job")->text)->parameters;
    gather_paths(transfer, mr_node_find(step, "input"));
    for (; parameter != NULL && parameter->name != NULL; parameter++)
        if (parameter->type == MR_SETTING_PATH || parameter->type == MR_SETTING_PATHS)
            gather_paths(transfer, mr_node_find(mr_node_find(step, "params"), parameter->name));
}

static const char *in_mirror(const struct mr_transfer *transfer, const char *path)
{
    return mr_arena_format(&transfer->command->arena, "%s%s", transfer->mirror, path);
}

/* A job's output brings its manifest, and an empty folder a hidden file, so that it is there. */
static int list_path(struct mr_transfer *transfer, struct mr_node *node)
{
    struct mr_arena *arena = &transfer->command->arena;
    struct mr_error *error = &transfer->command->error;
    const char *path = without_parents(arena, node->text), *folder = "";
    size_t first = transfer->inputs.count;
    int found = mr_storage_list(arena, path, &transfer->inputs, error);
    if (found <= 0)
        return found < 0 ? -1
                         : mr_fail(error, MR_ERROR_INPUT,
                                   "%s: no such file or folder, and no match", path);
    if (transfer->inputs.count == first)
        *MR_PUSH(arena, transfer->uploads) =
            (struct mr_stored_file){mr_path_join(arena, path, ".empty")};
    for (size_t i = first; i < transfer->inputs.count; i++) {
        const char *file = transfer->inputs.items[i].path;
        if (!mr_starts_with(mr_path_name(file), "part-") ||
            strcmp(folder, mr_path_parent(arena, file)) == 0)
            continue;
        folder = mr_path_parent(arena, file);
        if (mr_storage_list(arena, mr_path_join(arena, folder, MR_MANIFEST_NAME),
                            &transfer->uploads, error) < 0)
            return -1;
    }
    node->text = in_mirror(transfer, path);
    return 0;
}

static int list_inputs(struct mr_transfer *transfer, const struct mr_node *steps)
{
    MR_EACH(step, steps->children)
        gather_step(transfer, step);
    MR_EACH(path, transfer->paths)
        if (!mr_starts_with((*path)->text, transfer->mirror) && list_path(transfer, *path) != 0)
            return -1;
    MR_EACH(file, transfer->inputs)
        *MR_PUSH(&transfer->command->arena, transfer->uploads) = *file;
    return 0;
}

/* Points the node at the copy that is to be made. */
static int list_shipment(struct mr_transfer *transfer, struct mr_node *node)
{
    struct mr_arena *arena = &transfer->command->arena;
    struct mr_error *error = &transfer->command->error;
    struct mr_shipment shipment;
    if (mr_path_scheme_size(node->text) > 0)
        return 0;
    const char *copy =
        mr_arena_format(arena, "%s/.shipped/%zu", transfer->mirror, transfer->copies.count);
    if (mr_shipment_parse(arena, node->text, &shipment, error) != 0 ||
        mr_shipment_list(arena, shipment.path, copy, &transfer->copies, error) != 0)
        return -1;
    node->text = mr_arena_format(arena, "%s#%s", copy, shipment.name);
    return 0;
}

static int list_shipments(struct mr_transfer *transfer, const struct mr_node *step)
{
    const struct mr_setting *parameter = mr_job_named(mr_node_find(step, "job")->text)->parameters;
    for (; parameter != NULL && parameter->name != NULL; parameter++) {
        const struct mr_node *list = mr_node_find(mr_node_find(step, "params"), parameter->name);
        if (parameter->type != MR_SETTING_FILES || list == NULL)
            continue;
        MR_EACH(node, list->children)
            if (list_shipment(transfer, node) != 0)
                return -1;
    }
    return 0;
}

static int upload_file(struct mr_transfer *transfer, const struct mr_stored_file *file,
                       const char *copy)
{
    struct mr_command *command = transfer->command;
    struct mr_spool_request request = {
        MR_SPOOL_PUT, {copy}, .destination = {.job = transfer->destination.job}};
    const struct mr_storage *storage;
    int result = mr_storage_find(file->path, &storage, &command->error);
    for (; result == 0 && !request.is_last; request.offset += request.bytes.size) {
        struct mr_arena arena = {0};
        void *reply;
        request.bytes =
            (struct mr_slice){transfer->piece, MR_MIN(file->size - request.offset, PIECE_BYTES)};
        request.is_last = request.offset + request.bytes.size == file->size;
        if (request.bytes.size > 0)
            result = storage->read(file, request.offset, transfer->piece, request.bytes.size,
                                   &command->error);
        if (result == 0 &&
            mr_client_call(command->client, &arena, (struct mr_message){MR_MESSAGE_SPOOL, &request},
                           MR_MESSAGE_SPOOLED, &reply, &command->error) != 0)
            result = mr_fail_within(&command->error, "cannot upload %s", file->path);
        mr_arena_free(&arena);
    }
    return result;
}

static int upload_all(struct mr_transfer *transfer)
{
    int result = 0;
    transfer->command->client->patience = MR_RECONNECT_PATIENCE_MS;
    MR_EACH(file, transfer->uploads)
        result = result == 0 ? upload_file(transfer, file, in_mirror(transfer, file->path)) : -1;
    MR_EACH(file, transfer->copies)
        result = result == 0 ? upload_file(transfer, &file->original, file->copy) : -1;
    transfer->command->client->patience = 0;
    if (result != 0 && transfer->command->error.kind == MR_ERROR_NETWORK)
        mr_error_append(&transfer->command->error, "; the master has no job yet, so submit again");
    return result;
}

static void sweep(void *object)
{
    const struct mr_transfer *transfer = object;
    struct mr_error error;
    if (transfer->storage->sweep(&transfer->destination, &error) != 0)
        (void)fprintf(stderr, "warning: %s\n", error.message);
}

/* To the cluster, the job has no output folder. Ours is tried now, and left alone until the end. */
static int take_output(struct mr_transfer *transfer, struct mr_node *last_step,
                       const struct mr_spec *spec)
{
    struct mr_command *command = transfer->command;
    if (spec->output == NULL || mr_path_scheme_size(spec->output) > 0)
        return 0;
    if (command->options.detach)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "with --upload, mrctl must stay to bring -o back; drop --detach");
    mr_node_find(last_step, "output")->key = "download_to";
    transfer->destination =
        (struct mr_destination){spec->output, transfer->destination.job, 0, true, spec->overwrite};
    if (mr_storage_find(spec->output, &transfer->storage, &command->error) != 0)
        return -1;
    MR_EACH(path, transfer->host_paths) { /* this machine may be one of the hosts */
        struct mr_error not_ours;
        (void)mr_storage_list(&command->arena, *path, &transfer->inputs, &not_ours);
    }
    int result =
        transfer->storage->prepare(&transfer->destination, transfer->inputs, &command->error);
    sweep(transfer);
    return result;
}

int mr_transfer_upload(struct mr_command *command, struct mr_submission *submission,
                       struct mr_transfer **transfer)
{
    struct mr_arena *arena = &command->arena;
    struct mr_node *last_step =
        &submission->steps.children.items[submission->steps.children.count - 1];
    struct mr_spec spec;
    *transfer = NULL;
    if (mr_spec_read(arena, last_step, &spec, &command->error) != 0)
        return -1;
    struct mr_transfer *made = MR_NEW(arena, struct mr_transfer);
    *made = (struct mr_transfer){
        command, mr_arena_format(arena, MR_SPOOL_SCHEME "%s" MR_UPLOAD_SUFFIX, submission->job),
        .destination = {.job = submission->job}};
    MR_EACH(step, submission->steps.children)
        if (list_shipments(made, step) != 0)
            return -1;
    if (!spec.upload && made->copies.count == 0)
        return 0;
    *transfer = made;
    made->piece = mr_arena_allocate(arena, PIECE_BYTES, 1);
    if (spec.upload &&
        (list_inputs(made, &submission->steps) != 0 || take_output(made, last_step, &spec) != 0))
        return -1;
    return upload_all(made);
}

static int find_result_file(struct mr_transfer *transfer, const char *result, const char *name,
                            struct mr_stored_file *file, const struct mr_storage **storage)
{
    struct mr_command *command = transfer->command;
    const char *path = mr_path_join(&command->arena, result, name);
    mr_stored_files files = {0};
    if (mr_storage_find(path, storage, &command->error) != 0 ||
        (*storage)->list(&command->arena, path, &files, &command->error) < 0)
        return -1;
    if (files.count != 1)
        return mr_fail(&command->error, MR_ERROR_SYSTEM, "the master no longer has %s", name);
    *file = files.items[0];
    return 0;
}

static int download_part(struct mr_transfer *transfer, const char *result, struct mr_part *part)
{
    struct mr_error *error = &transfer->command->error;
    struct mr_stored_file file;
    const struct mr_storage *spool;
    if (find_result_file(transfer, result, part->name, &file, &spool) != 0)
        return -1;
    do {
        struct mr_slice piece = {transfer->piece, MR_MIN(file.size - part->size, PIECE_BYTES)};
        if (spool->read(&file, part->size, transfer->piece, piece.size, error) != 0 ||
            transfer->storage->append(&transfer->destination, part, piece,
                                      part->size + piece.size == file.size, error) != 0)
            return -1;
        part->size += piece.size;
    } while (part->size < file.size);
    return 0;
}

int mr_transfer_download(struct mr_transfer *transfer, const char *result)
{
    if (transfer == NULL || transfer->destination.output == NULL)
        return 0;
    struct mr_arena *arena = &transfer->command->arena;
    struct mr_error *error = &transfer->command->error;
    struct mr_manifest manifest;
    struct mr_publication publication = {.attempt = 1};
    const char *location;
    mr_arena_defer(arena, sweep, transfer);
    int found = mr_manifest_load(arena, result, &manifest, error);
    if (found <= 0)
        return found < 0 ? -1
                         : mr_fail(error, MR_ERROR_SYSTEM, "the master no longer has the result");
    if (transfer->storage->prepare(&transfer->destination, transfer->inputs, error) != 0)
        return -1;
    MR_EACH(listed, manifest.parts) {
        struct mr_part *part = MR_PUSH(arena, publication.parts);
        *part = (struct mr_part){listed->name, publication.attempt};
        if (download_part(transfer, result, part) != 0)
            return -1;
    }
    publication.manifest = manifest.text;
    return transfer->storage->publish(arena, &transfer->destination, &publication, &location,
                                      error) == 0
               ? 1
               : -1;
}
