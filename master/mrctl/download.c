#include "master/mrctl/download.h"

#include "common/config/setting.h"
#include "common/storage/disk.h"
#include "common/storage/manifest.h"
#include "master/mrctl/run_folder.h"

#define PIECE_BYTES MR_MIB

struct download {
    struct mr_command *command;
    struct mr_manifest manifest;
    struct mr_destination destination;
    char *piece;
};

int mr_download_check(struct mr_command *command, const struct mr_destination *destination,
                      mr_stored_files inputs)
{
    struct mr_error leftover;
    int result = mr_disk_storage.prepare(destination, inputs, &command->error);
    if (mr_disk_storage.sweep(destination, &leftover) != 0)
        (void)fprintf(stderr, "warning: %s\n", leftover.message);
    return result;
}

static int copy_part(struct download *download, const struct mr_stored_file *file,
                     struct mr_part *part)
{
    struct mr_error *error = &download->command->error;
    const struct mr_storage *spool;
    if (mr_storage_find(file->path, &spool, error) != 0)
        return -1;
    do {
        struct mr_slice piece = {download->piece, MR_MIN(file->size - part->size, PIECE_BYTES)};
        if (spool->read(file, part->size, download->piece, piece.size, error) != 0 ||
            mr_disk_storage.append(&download->destination, part, piece,
                                   part->size + piece.size == file->size, error) != 0)
            return -1;
        part->size += piece.size;
    } while (part->size < file->size);
    return 0;
}

static int copy_result(struct download *download)
{
    struct mr_arena *arena = &download->command->arena;
    struct mr_error *error = &download->command->error;
    struct mr_publication publication = {.manifest = download->manifest.text, .attempt = 1};
    mr_stored_files files;
    const char *location;
    /* What a killed mrctl has left of this job is not to be trusted. */
    if (mr_manifest_list_parts(arena, &download->manifest, &files, error) != 0 ||
        mr_disk_storage.sweep(&download->destination, error) != 0 ||
        mr_disk_storage.prepare(&download->destination, (mr_stored_files){0}, error) != 0)
        return -1;
    download->piece = mr_arena_allocate(arena, PIECE_BYTES, 1);
    for (size_t i = 0; i < files.count; i++) {
        struct mr_part *part = MR_PUSH(arena, publication.parts);
        *part = (struct mr_part){download->manifest.parts.items[i].name, publication.attempt};
        if (copy_part(download, &files.items[i], part) != 0)
            return -1;
    }
    return mr_disk_storage.publish(arena, &download->destination, &publication, &location, error);
}

static int read_destination(struct download *download)
{
    static const struct mr_setting settings[] = {
        {"overwrite", MR_SETTING_BOOL, offsetof(struct mr_destination, overwrite), NULL, "no"},
        {0}};
    const json_t *spec = download->manifest.spec, *steps = json_object_get(spec, "steps");
    const json_t *last = steps != NULL ? json_array_get(steps, json_array_size(steps) - 1) : spec;
    struct mr_node overwrite = {MR_NODE_TEXT, .key = "overwrite",
                                .text = json_string_value(json_object_get(last, "overwrite"))};
    struct mr_node map = {MR_NODE_MAP, .children = {&overwrite, overwrite.text != NULL}};
    download->destination =
        (struct mr_destination){json_string_value(json_object_get(last, "download_to")),
                                download->manifest.job, .is_final = true};
    return mr_settings_read(&download->command->arena, settings, "key", &map,
                            &download->destination, &download->command->error);
}

static bool is_done(const struct download *download)
{
    struct mr_manifest there;
    struct mr_error told_later;
    return mr_manifest_load(&download->command->arena, download->destination.output, &there,
                            &told_later) > 0 &&
           strcmp(there.job, download->manifest.job) == 0;
}

int mr_download(struct mr_command *command, const char *result)
{
    struct download download = {command};
    int found = mr_manifest_load(&command->arena, result, &download.manifest, &command->error);
    if (found == 0 && command->download_to != NULL)
        return mr_fail(&command->error, MR_ERROR_SYSTEM, "the master no longer has the result");
    if (found <= 0 || read_destination(&download) != 0)
        return found == 0 ? 0 : -1;
    const char *output =
        command->download_to != NULL ? command->download_to : download.destination.output;
    if (output == NULL)
        return 0;
    download.destination.output = output;
    struct mr_private_folder folder;
    struct mr_error leftover;
    bool has_succeeded = mr_run_folder_open(command, &folder) == 0 &&
                         mr_run_folder_note(command, &folder, download.manifest.job, output) == 0 &&
                         (is_done(&download) || copy_result(&download) == 0);
    if (mr_private_folder_remove(&folder, &leftover) != 0)
        (void)fprintf(stderr, "warning: %s\n", leftover.message);
    if (has_succeeded && command->download_to == NULL)
        (void)fprintf(stderr, "the result is in %s\n", output);
    return has_succeeded ? 1 : -1;
}
