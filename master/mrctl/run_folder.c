#include "master/mrctl/run_folder.h"

#include <fcntl.h>

#include "common/storage/disk.h"

/* It holds the job's unique id, and then its output. */
#define NOTE_NAME "job"

static void sweep_noted_job(const char *folder)
{
    struct mr_arena arena = {0};
    struct mr_buffer *note = mr_buffer_new(&arena);
    struct mr_error error;
    if (mr_file_load(mr_path_join(&arena, folder, NOTE_NAME), MR_MIB, note, &error) == 0 &&
        note->size > MR_UID_SIZE) {
        struct mr_destination destination = {
            mr_arena_copy(&arena, mr_slice_from(mr_buffer_slice(note), MR_UID_SIZE)),
            mr_arena_copy(&arena, (struct mr_slice){note->data, MR_UID_SIZE})};
        if (mr_disk_storage.sweep(&destination, &error) != 0)
            (void)fprintf(stderr, "warning: %s\n", error.message);
    }
    mr_arena_free(&arena);
}

int mr_run_folder_open(struct mr_command *command, struct mr_private_folder *folder)
{
    *folder = (struct mr_private_folder){.before_removal = sweep_noted_job};
    return mr_private_folder_open(&command->arena, mr_temporary_folder(), "minimr-run-", folder,
                                  &command->error);
}

int mr_run_folder_note(struct mr_command *command, const struct mr_private_folder *folder,
                       const char *job, const char *output)
{
    struct mr_arena *arena = &command->arena;
    struct mr_error *error = &command->error;
    struct mr_file note = {0};
    if (mr_file_open(&note, mr_path_join(arena, folder->path, NOTE_NAME), O_WRONLY | O_CREAT,
                     error) == 0 &&
        mr_file_write(&note, mr_slice_of(mr_arena_format(arena, "%s%s", job, output)), error) == 0)
        return mr_file_finish(&note, error);
    mr_file_close(&note);
    return -1;
}
