#include "master/mrctl/save.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format/export.h"
#include "master/mrctl/run_folder.h"
#include "proto/secret.h"

enum mr_output_form mr_saved_form(const struct mr_command *command)
{
    static const struct {
        const char *ending;
        enum mr_output_form form;
    } endings[] = {{".csv", MR_AS_SPREADSHEET_CSV}, {".tsv", MR_AS_TSV},
                   {".jsonl", MR_AS_JSONL},         {".ndjson", MR_AS_JSONL},
                   {".parquet", MR_AS_PARQUET},     {".xlsx", MR_AS_XLSX},
                   {".html", MR_AS_HTML},           {".htm", MR_AS_HTML}};
    const char *ending = command->options.save != NULL ? strrchr(command->options.save, '.') : NULL;
    for (size_t i = 0; ending != NULL && i < MR_COUNT(endings); i++)
        if (strcasecmp(ending, endings[i].ending) == 0)
            return endings[i].form;
    return MR_AS_WRITTEN;
}

static const char *folder_of_file(struct mr_command *command)
{
    return mr_path_parent(&command->arena,
                          mr_path_resolve(&command->arena, command->folder, command->options.save));
}

static int refuse_to_replace(struct mr_command *command)
{
    return mr_fail(&command->error, MR_ERROR_USAGE, "%s exists; --overwrite replaces it",
                   command->options.save);
}

static int check_place(struct mr_command *command)
{
    const char *path = command->options.save;
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return mr_fail(&command->error, MR_ERROR_USAGE, "%s is not a file, so it stays", path);
    if (!command->options.overwrite && mr_path_exists(path))
        return refuse_to_replace(command);
    if (access(mr_path_join(&command->arena, folder_of_file(command), "."), W_OK) != 0)
        return mr_fail(&command->error, MR_ERROR_USAGE, "cannot save %s in its folder: %s", path,
                       strerror(errno));
    return 0;
}

int mr_save_check(struct mr_command *command, enum mr_output_form printed)
{
    const char *path = command->options.save;
    struct mr_error *error = &command->error;
    enum mr_output_form form = mr_saved_form(command);
    if (path == NULL)
        return 0;
    if (form == MR_AS_WRITTEN)
        return mr_fail(error, MR_ERROR_USAGE,
                       "--save takes a file that ends in one of " MR_SAVED_ENDINGS "; not %s",
                       MR_SHOW(mr_slice_of(path)));
    if (mr_path_scheme_size(path) > 0)
        return mr_fail(error, MR_ERROR_USAGE,
                       "--save writes a file on this machine; for %s, use -o and --to", path);
    if (printed != MR_AS_WRITTEN && printed != form)
        return mr_fail(error, MR_ERROR_USAGE,
                       "--save takes its form from the file's ending%s; drop --to, or write `--to "
                       "%s > FILE`",
                       form == MR_AS_SPREADSHEET_CSV ? ", and a .csv is for a spreadsheet" : "",
                       mr_form_names[printed]);
    if (command->options.detach)
        return mr_fail(error, MR_ERROR_USAGE,
                       "with --detach, give --save to `mrctl wait`, which stays for the result");
    return check_place(command);
}

/* ---- The draft: a hidden file beside the real one, which a signal takes along ---- */

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP};
static const char *volatile draft_path;

static void remove_draft_and_die(int number)
{
    if (draft_path != NULL)
        (void)unlink(draft_path); /* there is nobody left to tell */
    (void)raise(number);
}

static int guard_draft(const char *path, struct mr_error *error)
{
    const struct sigaction guard = {.sa_handler = remove_draft_and_die,
                                    .sa_flags = (int)SA_RESETHAND};
    draft_path = path;
    for (size_t i = 0; i < MR_COUNT(fatal_signals); i++) {
        struct sigaction former;
        if (sigaction(fatal_signals[i], NULL, &former) != 0 ||
            (former.sa_handler == SIG_DFL && sigaction(fatal_signals[i], &guard, NULL) != 0))
            return mr_fail_errno(error, "cannot catch signals");
    }
    return 0;
}

struct saving {
    struct mr_command *command;
    struct mr_export export;
    struct mr_file draft;
};

static int put(void *owner, struct mr_slice bytes)
{
    struct saving *saving = owner;
    return mr_file_write(&saving->draft, bytes, &saving->command->error);
}

/* Who may not read the former file may not read the new one. */
static int write_draft(struct saving *saving, const char *path, const struct mr_manifest *manifest)
{
    struct mr_error *error = &saving->command->error;
    struct stat former;
    if (mr_file_open(&saving->draft, path, O_WRONLY | O_CREAT | O_EXCL, error) != 0)
        return -1;
    if (stat(saving->command->options.save, &former) == 0 &&
        fchmod(saving->draft.descriptor, former.st_mode & ACCESSPERMS) != 0)
        return mr_fail_errno(error, "cannot set the mode of %s", path);
    if (mr_export_result(manifest, &saving->export, error) != 0 ||
        mr_file_sync(&saving->draft, error) != 0)
        return -1;
    return mr_file_finish(&saving->draft, error);
}

/* Some file systems, such as NFS, cannot rename only if the name is free. */
static int put_in_place(struct mr_command *command, const char *draft)
{
    const char *path = command->options.save;
    if (!command->options.overwrite) {
        if (renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
            return 0;
        if (mr_path_exists(path))
            return refuse_to_replace(command);
    }
    return mr_path_rename(draft, path, &command->error);
}

static int save_by_draft(struct saving *saving, const struct mr_manifest *manifest)
{
    struct mr_command *command = saving->command;
    const char *folder = folder_of_file(command), *uid;
    struct mr_error leftover;
    if (mr_uid_create(&command->arena, &uid, &command->error) != 0)
        return -1;
    const char *draft = mr_path_join(&command->arena, folder,
                                     mr_arena_format(&command->arena, ".minimr-%s.draft", uid));
    bool is_saved = guard_draft(draft, &command->error) == 0 &&
                    write_draft(saving, draft, manifest) == 0 && put_in_place(command, draft) == 0;
    mr_file_close(&saving->draft);
    if (!is_saved && mr_path_remove(draft, &leftover) != 0)
        (void)fprintf(stderr, "warning: %s\n", leftover.message);
    draft_path = NULL;
    return is_saved ? mr_path_sync(folder, &command->error) : -1;
}

int mr_save(struct mr_command *command, const struct mr_manifest *manifest)
{
    const char *path = command->options.save;
    struct saving saving = {command, {mr_saved_form(command), true, .put = put, .owner = &saving}};
    struct mr_private_folder scratch = {0};
    struct mr_error leftover;
    int result = saving.export.form == MR_AS_XLSX ? mr_run_folder_open(command, &scratch) : 0;
    saving.export.scratch_folder = scratch.path;
    if (result == 0)
        result = save_by_draft(&saving, manifest);
    if (mr_private_folder_remove(&scratch, &leftover) != 0)
        (void)fprintf(stderr, "warning: %s\n", leftover.message);
    uint64_t guarded = saving.export.guarded_cells;
    if (result == 0 && guarded > 0)
        (void)fprintf(stderr,
                      "warning: %s: %" PRIu64 " cell%s got an apostrophe, since a spreadsheet "
                      "would run %s as a formula; --to csv keeps every cell as it is\n",
                      path, guarded, guarded == 1 ? "" : "s", guarded == 1 ? "it" : "each");
    return result == 0 ? 0 : mr_fail_within(&command->error, "%s is not saved", path);
}
