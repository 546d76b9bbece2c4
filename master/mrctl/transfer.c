#include "master/mrctl/transfer.h"

#include <stdlib.h>

#include "common/base/file.h"
#include "common/storage/inputs.h"
#include "common/storage/shipment.h"
#include "jobs/registry.h"
#include "master/mrctl/download.h"
#include "proto/spool.h"

#define PIECE_BYTES MR_SPOOL_SMALL_FILES_BYTES

struct transfer {
    struct mr_command *command;
    const char *mirror;
    mr_texts host_paths;
    mr_stored_files inputs, uploads;
    mr_shipped_files copies;
    const char *job;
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

static const char *in_mirror(const struct transfer *transfer, const char *path)
{
    return mr_arena_format(&transfer->command->arena, "%s%s", transfer->mirror, path);
}

static bool is_ours(const struct mr_node *node)
{
    return node->kind == MR_NODE_TEXT && node->text[0] == '/';
}

/* Points the node at the mirror, where an empty folder needs a hidden file in order to be there.
 * Returns 0 if all that it led to was passed over, so that the mirror will lack it. */
static int list_path(struct transfer *transfer, struct mr_inputs *inputs, struct mr_node *node)
{
    struct mr_arena *arena = &transfer->command->arena;
    struct mr_error *error = &transfer->command->error;
    const char *path = without_parents(arena, node->text);
    size_t files = inputs->files.count, warnings = inputs->warnings.count;
    int found = mr_inputs_add(inputs, path, error);
    if (found <= 0)
        return found < 0 ? -1
                         : mr_fail(error, MR_ERROR_INPUT,
                                   "%s: no such file or folder, and no match", path);
    node->text = in_mirror(transfer, path);
    if (inputs->files.count > files)
        return 1;
    if (files > 0 && inputs->warnings.count > warnings)
        return 0;
    *MR_PUSH(arena, transfer->uploads) =
        (struct mr_stored_file){mr_path_join(arena, path, ".empty")};
    return 1;
}

static void note_host_path(struct transfer *transfer, const struct mr_node *node)
{
    if (node->kind == MR_NODE_TEXT && mr_starts_with(node->text, MR_HOST_SCHEME "/"))
        *MR_PUSH(&transfer->command->arena, transfer->host_paths) =
            node->text + strlen(MR_HOST_SCHEME);
}

/* `node` is one input: a path, or a list of them. A map has an input under each key. */
static int list_input(struct transfer *transfer, struct mr_node *node)
{
    if (node->kind == MR_NODE_MAP) {
        MR_EACH(child, node->children)
            if (list_input(transfer, child) != 0)
                return -1;
        return 0;
    }
    struct mr_arena *arena = &transfer->command->arena;
    struct mr_inputs inputs = {arena};
    size_t kept = 0;
    note_host_path(transfer, node);
    if (is_ours(node) && list_path(transfer, &inputs, node) < 0)
        return -1;
    MR_EACH(child, node->children) {
        note_host_path(transfer, child);
        int stays = is_ours(child) ? list_path(transfer, &inputs, child) : 1;
        if (stays < 0)
            return -1;
        node->children.items[kept] = *child;
        kept += (size_t)stays;
    }
    node->children.count = kept;
    MR_EACH(warning, inputs.warnings)
        (void)fprintf(stderr, "%s\n", mr_command_shorten(transfer->command, *warning));
    MR_EACH(manifest, inputs.manifests)
        *MR_PUSH(arena, transfer->uploads) = *manifest;
    MR_EACH(file, inputs.files)
        *MR_PUSH(arena, transfer->uploads) = *MR_PUSH(arena, transfer->inputs) = *file;
    return 0;
}

static int list_inputs(struct transfer *transfer, const struct mr_node *steps)
{
    MR_EACH(step, steps->children) {
        const struct mr_setting *parameter =
            mr_job_named(mr_node_find(step, "job")->text)->parameters;
        struct mr_node *node = mr_node_find(step, "input");
        if (node != NULL && list_input(transfer, node) != 0)
            return -1;
        for (; parameter != NULL && parameter->name != NULL; parameter++) {
            node = mr_node_find(mr_node_find(step, "params"), parameter->name);
            if (node != NULL && mr_setting_has_paths(parameter) && list_input(transfer, node) != 0)
                return -1;
        }
    }
    return 0;
}

/* Points the node at the copy that is to be made. */
static int list_shipment(struct transfer *transfer, struct mr_node *node)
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

static int list_shipments(struct transfer *transfer, const struct mr_node *step)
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

static int read_piece(struct transfer *transfer, const struct mr_stored_file *file, uint64_t offset,
                      char *into, size_t size)
{
    struct mr_error *error = &transfer->command->error;
    const struct mr_storage *storage;
    if (mr_storage_find(file->path, &storage, error) != 0)
        return -1;
    return size > 0 ? storage->read(file, offset, into, size, error) : 0;
}

static int put(struct transfer *transfer, struct mr_spool_request *request, const char *original)
{
    struct mr_command *command = transfer->command;
    struct mr_arena arena = {0};
    void *reply;
    int result =
        mr_client_call(command->client, &arena, (struct mr_message){MR_MESSAGE_SPOOL, request},
                       MR_MESSAGE_SPOOLED, &reply, &command->error);
    mr_arena_free(&arena);
    return result != 0 ? mr_fail_within(&command->error, "cannot upload %s", original) : 0;
}

static int upload_file(struct transfer *transfer, const struct mr_stored_file *file,
                       const char *copy)
{
    struct mr_spool_request request = {MR_SPOOL_PUT, {copy}, .destination = {.job = transfer->job}};
    for (; !request.is_last; request.offset += request.bytes.size) {
        request.bytes =
            (struct mr_slice){transfer->piece, MR_MIN(file->size - request.offset, PIECE_BYTES)};
        request.is_last = request.offset + request.bytes.size == file->size;
        if (read_piece(transfer, file, request.offset, transfer->piece, request.bytes.size) != 0 ||
            put(transfer, &request, file->path) != 0)
            return -1;
    }
    return 0;
}

static int upload_small_files(struct transfer *transfer, mr_stored_files files)
{
    struct mr_spool_request request = {MR_SPOOL_PUT, .destination = {.job = transfer->job},
                                       .bytes = {transfer->piece}};
    MR_EACH(file, files) {
        if (read_piece(transfer, file, 0, transfer->piece + request.bytes.size, file->size) != 0)
            return -1;
        request.bytes.size += file->size;
        *MR_PUSH(&transfer->command->arena, request.files) =
            (struct mr_stored_file){in_mirror(transfer, file->path), file->size};
    }
    request.file.path = in_mirror(transfer, files.items[0].path);
    return put(transfer, &request, files.items[0].path);
}

static int upload_inputs(struct transfer *transfer)
{
    for (mr_stored_files rest = transfer->uploads; rest.count > 0;) {
        mr_stored_files next = {rest.items, mr_spool_count_small_files(rest, SIZE_MAX)};
        next.count = next.count >= MR_SPOOL_SMALL_FILES_MIN ? next.count : 1;
        if ((next.count > 1
                 ? upload_small_files(transfer, next)
                 : upload_file(transfer, next.items, in_mirror(transfer, next.items->path))) != 0)
            return -1;
        rest = (mr_stored_files){rest.items + next.count, rest.count - next.count};
    }
    return 0;
}

static int upload_all(struct transfer *transfer)
{
    transfer->command->client->patience = MR_RECONNECT_PATIENCE_MS;
    int result = upload_inputs(transfer);
    MR_EACH(file, transfer->copies)
        result = result == 0 ? upload_file(transfer, &file->original, file->copy) : -1;
    transfer->command->client->patience = 0;
    if (result != 0 && transfer->command->error.kind == MR_ERROR_NETWORK)
        mr_error_append(&transfer->command->error, "; the master has no job yet, so submit again");
    return result;
}

/* To the cluster, the job has no output folder. Ours is tried now, and left alone until the end. */
static int take_output(struct transfer *transfer, struct mr_node *last_step,
                       const struct mr_spec *spec)
{
    struct mr_command *command = transfer->command;
    if (spec->output == NULL || mr_path_scheme_size(spec->output) > 0)
        return 0;
    if (command->options.detach)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "with --upload, mrctl must stay to bring -o back; drop --detach");
    mr_node_find(last_step, "output")->key = "download_to";
    command->download_to = spec->output;
    MR_EACH(path, transfer->host_paths) { /* this machine may be one of the hosts */
        struct mr_error not_ours;
        (void)mr_storage_list(&command->arena, *path, &transfer->inputs, &not_ours);
    }
    struct mr_destination destination = {spec->output, transfer->job, .is_final = true,
                                         .overwrite = spec->overwrite};
    return mr_download_check(command, &destination, transfer->inputs);
}

int mr_transfer_upload(struct mr_command *command, struct mr_submission *submission)
{
    struct mr_arena *arena = &command->arena;
    struct mr_node *last_step =
        &submission->steps.children.items[submission->steps.children.count - 1];
    struct mr_spec spec;
    if (mr_spec_read(arena, last_step, &spec, &command->error) != 0)
        return -1;
    struct transfer transfer = {
        command, mr_arena_format(arena, MR_SPOOL_SCHEME "%s" MR_UPLOAD_SUFFIX, submission->job),
        .job = submission->job};
    MR_EACH(step, submission->steps.children)
        if (list_shipments(&transfer, step) != 0)
            return -1;
    if (!spec.upload && transfer.copies.count == 0)
        return 0;
    transfer.piece = mr_arena_allocate(arena, PIECE_BYTES, 1);
    if (spec.upload && (list_inputs(&transfer, &submission->steps) != 0 ||
                        take_output(&transfer, last_step, &spec) != 0))
        return -1;
    return upload_all(&transfer) == 0 ? 1 : -1;
}
