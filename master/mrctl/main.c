#include <unistd.h>

#include "common/config/secrets.h"
#include "common/storage/s3/account.h"
#include "jobs/registry.h"
#include "master/mrctl/save.h"
#include "master/mrctl/sql/sql.h"
#include "master/mrctl/streaming/streaming.h"

#define FIELD(name, type) #name, type, offsetof(struct mr_options, name)

#define KEY_OPTION                                                                                 \
    {                                                                                              \
        FIELD(key_file, MR_SETTING_PATH), "a copy of the master's key file",                       \
            .variable = "MR_KEY_FILE"                                                              \
    }
#define CLUSTER_OPTIONS                                                                            \
    {FIELD(master, MR_SETTING_TEXT), "the address of each master", MR_DEFAULT_MASTER,              \
     .placeholder = "HOST:PORT,...", .variable = "MR_MASTER"},                                     \
        KEY_OPTION
#define JSON_OPTION                                                                                \
    {                                                                                              \
        FIELD(json, MR_SETTING_BOOL), "print JSON"                                                 \
    }
#define ANONYMOUS_OPTION                                                                           \
    {                                                                                              \
        FIELD(anonymous, MR_SETTING_BOOL), "read public buckets without credentials"               \
    }
#define VARIABLE_OPTION                                                                            \
    {                                                                                              \
        FIELD(variables, MR_SETTING_MAP), "fills ${KEY} in a spec; can be repeated", .flag = "var" \
    }

#define SAVE_OPTION                                                                                \
    {                                                                                              \
        FIELD(save, MR_SETTING_PATH), "write the result as one file: " MR_SAVED_ENDINGS,           \
            .placeholder = "FILE"                                                                  \
    }
#define RESULT_OPTIONS                                                                             \
    {FIELD(to, MR_SETTING_CHOICE), "the form of the result", .choices = mr_form_names},            \
        SAVE_OPTION,                                                                               \
    {                                                                                              \
        FIELD(overwrite, MR_SETTING_BOOL), "replace what was written before"                       \
    }

static const struct mr_setting run_options[] = {
    SAVE_OPTION,
    VARIABLE_OPTION,
    {FIELD(workers, MR_SETTING_NUMBER), "local workers", "1", .least = 1, .most = 64},
    {FIELD(slots, MR_SETTING_NUMBER), "of each worker (default: its share of the CPUs)", .least = 1,
     .most = 1024},
    {FIELD(memory, MR_SETTING_SIZE), "of each worker (default: 1G, or 128M a slot if that is more)",
     .least = 1},
    {0},
};
static const struct mr_setting submit_options[] = {
    SAVE_OPTION,
    VARIABLE_OPTION,
    {FIELD(detach, MR_SETTING_BOOL), "print the job's id and return"},
    CLUSTER_OPTIONS,
    JSON_OPTION,
    {0},
};
static const struct mr_setting sql_options[] = {
    {FIELD(file, MR_SETTING_PATH), "a file of statements, in place of QUERY", .letter = 'f',
     .placeholder = "FILE.sql"},
    {FIELD(tables, MR_SETTING_LITERALS), "a table for the query; can be repeated", .letter = 't',
     .flag = "table", .placeholder = "NAME=PATH"},
    {FIELD(variables, MR_SETTING_MAP), "the value of $KEY in the query; can be repeated",
     .flag = "var"},
    SAVE_OPTION,
    {FIELD(master, MR_SETTING_TEXT), "a cluster to run on (default: this machine)",
     .placeholder = "HOST:PORT,...", .variable = "MR_MASTER"},
    KEY_OPTION,
    {FIELD(local, MR_SETTING_BOOL), "run on this machine, even if a master is named"},
    {FIELD(workers, MR_SETTING_NUMBER), "on this machine, as for `mrctl run`", .least = 1,
     .most = 64},
    {FIELD(slots, MR_SETTING_NUMBER), "the same", .least = 1, .most = 1024},
    {FIELD(memory, MR_SETTING_SIZE), "the same", .least = 1},
    {FIELD(detach, MR_SETTING_BOOL), "on a cluster, print the job's id and return"},
    JSON_OPTION,
    {0},
};
static const struct mr_setting streaming_options[] = {
    {FIELD(local, MR_SETTING_BOOL), "run on this machine; no daemons needed"},
    {FIELD(workers, MR_SETTING_NUMBER), "with --local, as for `mrctl run`", .least = 1, .most = 64},
    {FIELD(slots, MR_SETTING_NUMBER), "the same", .least = 1, .most = 1024},
    {FIELD(memory, MR_SETTING_SIZE), "the same; the commands count too", .least = 1},
    {FIELD(detach, MR_SETTING_BOOL), "print the job's id and return"},
    CLUSTER_OPTIONS,
    JSON_OPTION,
    {0},
};
static const struct mr_setting pipe_options[] = {VARIABLE_OPTION, {0}};
static const struct mr_setting data_options[] = {CLUSTER_OPTIONS, JSON_OPTION, {0}};
static const struct mr_setting list_options[] = {
    {FIELD(all, MR_SETTING_BOOL), "every job that has ended, and not only the latest 20"},
    {FIELD(state, MR_SETTING_LIST), "only jobs in this state; several have commas between",
     .placeholder = "queued|running|succeeded|failed|cancelled"},
    {FIELD(mine, MR_SETTING_BOOL), "only your own jobs"},
    {FIELD(owner, MR_SETTING_TEXT), "only this user's jobs", .placeholder = "NAME"},
    {FIELD(pool, MR_SETTING_TEXT), "only this pool's jobs", .placeholder = "NAME"},
    CLUSTER_OPTIONS,
    JSON_OPTION,
    {0},
};
static const struct mr_setting wait_options[] = {RESULT_OPTIONS, CLUSTER_OPTIONS, JSON_OPTION, {0}};
static const struct mr_setting order_options[] = {CLUSTER_OPTIONS, {0}};
static const struct mr_setting cat_options[] = {
    {FIELD(header, MR_SETTING_BOOL), "start with the columns' names"},
    RESULT_OPTIONS,
    {FIELD(output, MR_SETTING_PATH), "a new folder for the result (default: print it)",
     .letter = 'o', .placeholder = "DIR"},
    {FIELD(partition_by, MR_SETTING_LIST), "with -o, a folder for each value of these columns",
     .placeholder = "COLUMNS"},
    ANONYMOUS_OPTION,
    CLUSTER_OPTIONS,
    {0},
};
static const struct mr_setting report_options[] = {
    {FIELD(output, MR_SETTING_PATH), "the file to write, or a report to replace (default: stdout)",
     .letter = 'o', .placeholder = "FILE.html"},
    {FIELD(overwrite, MR_SETTING_BOOL), "replace the file even if it is not a report"},
    {FIELD(title, MR_SETTING_TEXT), "of the report; a section takes its job's --name", "Report"},
    ANONYMOUS_OPTION,
    CLUSTER_OPTIONS,
    {0},
};
static const struct mr_setting no_options[] = {{0}};

static const char *const streaming_keys[] = {"upload",     "overwrite", "hosts",    "anonymous",
                                             "split_size", "timeout",   "priority", "pool",
                                             "max_slots",  NULL};
static const char *const pipe_keys[] = {"params", "max_bad_records", NULL};

static int help(struct mr_command *command);

static const struct verb {
    const char *name, *operand, *summary;
    int (*run)(struct mr_command *command);
    const struct mr_setting *options;
    bool takes_spec;
    const char *const *spec_keys; /* those that its help lists; NULL for all */
    bool takes_hadoop_flags;
} verbs[] = {
    {"run", "JOB|SPEC.yaml", "run a job on this machine; no daemons needed", mr_command_run,
     run_options, true},
    {"submit", "JOB|SPEC.yaml", "run a job on a cluster", mr_command_submit, submit_options, true},
    {"sql", "[QUERY]", "answer a query in SQL; without one, read statements or prompt for them",
     mr_command_sql, sql_options, true},
    {"streaming", "", "run a Hadoop Streaming job, given by Hadoop's own options",
     mr_command_streaming, streaming_options, true, streaming_keys, true},
    {"pipe", "map|reduce JOB", "a job or a spec as a filter, for Hadoop, Spark or sort",
     mr_command_pipe, pipe_options, true, pipe_keys},
    {"status", "ID", "a job's state, progress and counters", mr_command_status, data_options},
    {"list", "", "the cluster's jobs", mr_command_list, list_options},
    {"wait", "ID", "wait for a job, and print its result if it has no output folder",
     mr_command_wait, wait_options},
    {"cancel", "ID", "stop a job", mr_command_cancel, order_options},
    {"priority", "ID LEVEL", "change a job's priority to low, normal or high", mr_command_priority,
     order_options},
    {"remove", "ID", "forget a job that has ended, and a result that nobody took",
     mr_command_remove, order_options},
    {"logs", "ID", "what happened to a job's attempts", mr_command_logs, data_options},
    {"workers", "", "the cluster's workers", mr_command_workers, data_options},
    {"drain", "WORKER", "let a worker finish its work and exit", mr_command_drain, order_options},
    {"cat", "OUTPUT", "print a result's parts, joined, or write it in another form", mr_command_cat,
     cat_options},
    {"report", "OUTPUT...", "write results as one HTML file of tables and charts",
     mr_command_report, report_options},
    {"web", "", "the address of the cluster's page, with its token", mr_command_web, order_options},
    {"help", "[JOB|COMMAND]", "the jobs built in; one job's parameters", help, no_options},
};

static const struct verb *verb_named(const char *name)
{
    for (size_t i = 0; i < MR_COUNT(verbs); i++)
        if (strcmp(verbs[i].name, name) == 0)
            return &verbs[i];
    return NULL;
}

static void print_overview(void)
{
    printf("usage: mrctl COMMAND [options]\n\n");
    for (size_t i = 0; i < MR_COUNT(verbs); i++)
        printf("  %-10s%-15s %s\n", verbs[i].name, verbs[i].operand, verbs[i].summary);
    printf("\njobs:\n");
    for (size_t i = 0; mr_job_at(i) != NULL; i++)
        printf("  %-12s %s\n", mr_job_at(i)->name,
               mr_job_at(i)->summary != NULL ? mr_job_at(i)->summary : "");
    printf("\n`mrctl COMMAND --help` lists a command's options.\n");
}

static void print_verb(const struct verb *verb)
{
    printf("usage: mrctl %s %s [options]\n%s\n\n", verb->name, verb->operand, verb->summary);
    if (verb->takes_hadoop_flags)
        mr_streaming_print_flags();
    if (verb->takes_spec && verb->spec_keys == NULL)
        mr_settings_print(mr_spec_settings, true);
    for (const char *const *key = verb->spec_keys; key != NULL && *key != NULL; key++)
        mr_settings_print((struct mr_setting[]){*mr_settings_find(mr_spec_settings, *key), {0}},
                          true);
    mr_settings_print(verb->options, true);
    if (verb->takes_spec && !verb->takes_hadoop_flags) {
        printf("\nthe input's format:\n");
        mr_settings_print(mr_format_settings, true);
    }
}

static int help(struct mr_command *command)
{
    const char *topic = command->operands.count > 0 ? command->operands.items[0] : NULL;
    const struct mr_job *job = topic != NULL ? mr_job_named(topic) : NULL;
    if (topic == NULL) {
        print_overview();
    } else if (job != NULL) {
        if (verb_named(topic) != NULL) {
            print_verb(verb_named(topic));
            printf("\nas a job, ");
        }
        printf("%s: %s\n\nparameters (-p KEY=VALUE):\n", job->name,
               job->summary != NULL ? job->summary : "");
        mr_settings_print(job->parameters, false);
        if (job->example != NULL)
            printf("\nexample:\n  %s\n", job->example);
        if (strcmp(topic, "sql") == 0)
            mr_print_sql_functions();
    } else if (verb_named(topic) != NULL) {
        print_verb(verb_named(topic));
    } else {
        return mr_fail(&command->error, MR_ERROR_USAGE, "unknown job %s (known: %s)",
                       MR_SHOW(mr_slice_of(topic)),
                       mr_texts_join(&command->arena, mr_job_names(&command->arena), ", "));
    }
    return 0;
}

static int check_operands(struct mr_command *command, const struct verb *verb)
{
    size_t most = (verb->operand[0] != '\0') + (strchr(verb->operand, ' ') != NULL);
    size_t least = verb->operand[0] != '[' ? most : 0;
    if (command->operands.count < least)
        return mr_fail(&command->error, MR_ERROR_USAGE, "usage: mrctl %s %s [options]", verb->name,
                       verb->operand);
    if (command->operands.count > most && !mr_ends_with(verb->operand, "..."))
        return mr_fail(
            &command->error, MR_ERROR_USAGE, "unexpected argument %s%s",
            MR_SHOW(mr_slice_of(mr_hide_passwords(&command->arena, command->operands.items[most]))),
            verb->takes_hadoop_flags      ? "; a command of several words needs quotes"
            : verb->run == mr_command_sql ? "; a query needs quotes round it"
            : verb->takes_spec && verb->spec_keys == NULL
                ? "; each input needs its own -i, and a glob needs quotes"
                : "");
    return 0;
}

static int run_verb(struct mr_command *command, const struct verb *verb, char **words)
{
    struct mr_flag_group groups[] = {{verb->options}, {mr_spec_settings}, {mr_format_settings}};
    struct mr_command_line line;
    if ((verb->takes_hadoop_flags && mr_streaming_sift(command, words) != 0) ||
        mr_flags_parse(&command->arena, words, groups, verb->takes_spec ? MR_COUNT(groups) : 1,
                       &line, &command->error) != 0)
        return -1;
    if (line.wants_help || line.wants_version) {
        print_verb(verb);
        return 0;
    }
    char *folder = getcwd(NULL, 0);
    if (folder == NULL)
        return mr_fail_errno(&command->error, "cannot find the current folder");
    mr_arena_defer(&command->arena, free, folder);
    command->folder = folder;
    command->operands = line.operands;
    command->spec_flags = groups[1].values;
    command->format_flags = groups[2].values;
    if (check_operands(command, verb) != 0 ||
        mr_settings_read(&command->arena, verb->options, "option", &groups[0].values,
                         &command->options, &command->error) != 0)
        return -1;
    mr_s3_set_anonymous(command->options.anonymous, NULL); /* a job's tasks follow its spec */
    return verb->run(command);
}

static int run(struct mr_command *command, char **words)
{
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR)
        return mr_fail_errno(&command->error, "cannot ignore SIGPIPE");
    if (words[0] == NULL)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "usage: mrctl COMMAND [options]; `mrctl help` lists the commands and jobs");
    if (strcmp(words[0], "--version") == 0) {
        printf("mrctl %s\n", MR_VERSION);
        return 0;
    }
    const struct verb *verb = verb_named(
        strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ? "help" : words[0]);
    if (verb == NULL)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "unknown command %s; `mrctl help` lists them",
                       MR_SHOW(mr_slice_of(words[0])));
    return run_verb(command, verb, words + 1);
}

int main(int count, char **words)
{
    struct mr_command command = {0};
    int result = run(&command, words + 1);
    if (result == 0 && (fflush(stdout) != 0 || ferror(stdout))) {
        command.has_lost_reader = errno == EPIPE;
        result = mr_fail_errno(&command.error, "cannot write to stdout");
    }
    int status =
        result != 0 && !command.has_lost_reader ? mr_command_complain(&command) : MR_EXIT_DONE;
    mr_arena_free(&command.arena);
    return status;
}
