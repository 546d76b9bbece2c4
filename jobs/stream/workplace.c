#include "jobs/stream/workplace.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/storage/shipment.h"
#include "jobs/stream/archive.h"
#include "jobs/stream/environment.h"

static int check_names(struct mr_arena *arena, mr_texts shipped, mr_texts *names,
                       struct mr_error *error)
{
    MR_EACH(text, shipped) {
        struct mr_shipment shipment;
        if (mr_shipment_parse(arena, *text, &shipment, error) != 0)
            return -1;
        MR_EACH(name, *names)
            if (strcmp(*name, shipment.name) == 0)
                return mr_fail(error, MR_ERROR_USAGE,
                               "two shipped files are named %s; PATH#NAME renames one", *name);
        *MR_PUSH(arena, *names) = shipment.name;
    }
    return 0;
}

int mr_supplies_check(struct mr_arena *arena, const struct mr_supplies *supplies,
                      struct mr_error *error)
{
    mr_texts names = {0};
    MR_EACH(variable, supplies->variables)
        if (strchr(*variable, '=') == NULL || **variable == '=')
            return mr_fail(error, MR_ERROR_USAGE, "a variable is written NAME=VALUE, not %s",
                           MR_SHOW(mr_slice_of(*variable)));
    return check_names(arena, supplies->files, &names, error) != 0
               ? -1
               : check_names(arena, supplies->archives, &names, error);
}

static void show_progress(void *task)
{
    mr_progress(task);
}

static int receive(const struct mr_workplace *workplace, const char *text, bool is_archive)
{
    struct mr_task *task = workplace->task;
    struct mr_shipment shipment;
    if (mr_shipment_parse(task->arena, text, &shipment, task->error) != 0)
        return -1;
    const char *place = mr_path_join(task->arena, workplace->folder, shipment.name);
    const char *copy =
        is_archive ? mr_path_join(task->arena, workplace->temporary_folder, "archive") : place;
    if (mr_shipment_fetch(task->arena, shipment.path, copy, show_progress, task, task->error) !=
            0 ||
        (is_archive &&
         (mr_archive_unpack(copy, place, task) != 0 || mr_path_remove(copy, task->error) != 0)))
        return mr_fail_within(task->error, "the shipped %s %s", is_archive ? "archive" : "file",
                              shipment.name);
    return 0;
}

static int make_folders(struct mr_workplace *workplace)
{
    struct mr_task *task = workplace->task;
    struct mr_arena *arena = task->arena;
    const char *made;
    if (mr_folder_create(task->scratch_folder, 0700, task->error) != 0 ||
        mr_folder_create_unique(arena, mr_path_join(arena, task->scratch_folder, ""), &made,
                                task->error) != 0)
        return -1;
    char *root = realpath(made, NULL);
    if (root == NULL)
        return mr_fail_errno(task->error, "cannot find %s", made);
    workplace->folder = mr_path_join(arena, root, "work");
    workplace->temporary_folder = mr_path_join(arena, root, "tmp");
    workplace->output_folder = mr_path_join(arena, root, "output");
    free(root);
    if (mr_folder_create(workplace->folder, 0700, task->error) != 0 ||
        mr_folder_create(workplace->temporary_folder, 0700, task->error) != 0)
        return -1;
    return mr_folder_create(workplace->output_folder, 0700, task->error);
}

int mr_workplace_open(struct mr_task *task, const struct mr_dialect *dialect,
                      const struct mr_supplies *supplies, struct mr_workplace *workplace)
{
    *workplace =
        (struct mr_workplace){task, dialect, mr_reporter_for(task, dialect->reporter_prefix)};
    if (make_folders(workplace) != 0)
        return -1;
    MR_EACH(file, supplies->files)
        if (receive(workplace, *file, false) != 0)
            return -1;
    MR_EACH(archive, supplies->archives)
        if (receive(workplace, *archive, true) != 0)
            return -1;
    workplace->environment = mr_environment_for(workplace, supplies);
    return 0;
}

mr_texts mr_command_words(struct mr_arena *arena, const char *command)
{
    mr_texts words = {0};
    for (const char *at = command; *at != '\0';) {
        const char *stops = *at == '"' ? "\"" : *at == '\'' ? "'" : " \"'";
        bool is_quoted = stops[0] != ' ';
        struct mr_slice word = {at + is_quoted, strcspn(at + is_quoted, stops)};
        if (word.size > 0)
            *MR_PUSH(arena, words) = mr_arena_copy(arena, word);
        at = word.data + word.size;
        at += *at == stops[0];
    }
    return words;
}

/* A program in the working folder comes before those on PATH, and need not have its run bit. */
static int prefer_own_program(const struct mr_workplace *workplace, const char **program)
{
    struct mr_task *task = workplace->task;
    const char *own = mr_path_join(task->arena, workplace->folder, *program);
    struct stat status;
    if (**program == '/' || strstr(*program, "../") != NULL || lstat(own, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return 0;
    *program = own;
    return (status.st_mode & S_IXUSR) || chmod(own, status.st_mode | S_IXUSR) == 0
               ? 0
               : mr_fail_errno(task->error, "cannot make %s runnable", own);
}

extern const char mr_pipes_script[];

/* Only bash tells how each command of a pipe has ended. Its script comes as an argument, so that
 * the lines in bash's messages are those of the command. */
static mr_texts words_for_shell(struct mr_arena *arena, const char *command)
{
    const char *plain[] = {"/bin/sh", "-c", command, NULL};
    const char *watched[] = {
        "bash", "-c", "eval \"$2\"; eval \"$__command\"", "sh", command, mr_pipes_script, NULL};
    bool is_watched = strchr(command, '|') != NULL || strstr(command, "grep") != NULL;
    mr_texts words = {0};
    for (const char **word = is_watched ? watched : plain; *word != NULL; word++)
        *MR_PUSH(arena, words) = *word;
    return words;
}

int mr_workplace_launch(const struct mr_workplace *workplace, const char *command,
                        struct mr_launch *launch)
{
    struct mr_arena *arena = workplace->task->arena;
    *launch = (struct mr_launch){workplace->folder, mr_command_words(arena, command),
                                 workplace->environment};
    if (launch->words.count > 0 && prefer_own_program(workplace, launch->words.items) != 0)
        return -1;
    if (!workplace->dialect->is_hadoop)
        launch->words = words_for_shell(arena, command);
    *MR_PUSH(arena, launch->words) = NULL;
    return 0;
}

int mr_workplace_close(struct mr_workplace *workplace)
{
    struct mr_task *task = workplace->task;
    mr_texts names = {0};
    if (mr_path_exists(workplace->output_folder) &&
        mr_folder_names(task->arena, workplace->output_folder, &names, task->error) != 0)
        return -1;
    if (names.count > 0)
        return mr_fail(task->error, MR_ERROR_USAGE,
                       "a command left %s in $mapreduce_task_output_dir, but minimr puts no side "
                       "files into the output",
                       MR_SHOW(mr_slice_of(names.items[0])));
    mr_reporter_conclude(&workplace->reporter);
    return 0;
}
