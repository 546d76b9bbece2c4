/* The commands that send the master one request. */
#include <inttypes.h>

#include "common/base/log.h"
#include "common/text/size_text.h"
#include "common/text/utf8.h"
#include "common/text/width.h"
#include "master/mrctl/command.h"

enum { ENDED_JOBS_LISTED = 20, LABEL_WIDTH_MIN = 10 };

static void print_field(const char *label, const char *text)
{
    if (text != NULL && text[0] != '\0')
        printf("%-10s %s\n", label, text);
}

static void print_progress(const char *label, struct mr_progress progress)
{
    printf("%-10s %" PRIu64 " of %" PRIu64 " done, %" PRIu64 " attempts\n", label, progress.done,
           progress.total, progress.attempts);
}

#define STAGE_ROW "%-6s %11s %12s %10s %10s %10s %9s %5s  %s\n"

static const char *describe_work(struct mr_arena *arena, const struct mr_stage_status *stage)
{
    struct mr_buffer text = {0};
    mr_buffer_append_text(&text, stage->label);
    MR_EACH(read, stage->reads)
        mr_buffer_format(&text, "%s%" PRIu64, read == stage->reads.items ? " (reads " : ", ",
                         *read);
    mr_buffer_append_text(&text, stage->reads.count > 0 ? ")" : "");
    return mr_buffer_finish(&text, arena);
}

/* The time of its slowest task over the mean, as in EXPLAIN ANALYZE. */
static const char *describe_skew(struct mr_arena *arena, const struct mr_stage_status *stage)
{
    if (stage->tasks.total < 2 || stage->tasks.done < stage->tasks.total || stage->task_ms == 0)
        return "-";
    return mr_arena_format(arena, "%.1f",
                           (double)(stage->slowest_task_ms * stage->tasks.total) /
                               (double)stage->task_ms);
}

static void print_stage(struct mr_arena *arena, const struct mr_stage_status *stage, bool has_steps)
{
    printf(STAGE_ROW,
           has_steps ? mr_arena_format(arena, "%" PRIu64 ".%" PRIu64, stage->step, stage->stage)
                     : mr_arena_format(arena, "%" PRIu64, stage->stage),
           mr_arena_format(arena, "%" PRIu64 "/%" PRIu64, stage->tasks.done, stage->tasks.total),
           mr_arena_format(arena, "%" PRIu64, stage->rows), mr_size_text(arena, stage->input_bytes),
           mr_size_text(arena, stage->bytes),
           stage->spilled_bytes > 0 ? mr_size_text(arena, stage->spilled_bytes) : "-",
           mr_arena_format(arena, "%.2f s", (double)stage->task_ms / 1000),
           describe_skew(arena, stage), describe_work(arena, stage));
}

/* The two stages of a single plain job are told by the lines for its maps and reduces. */
static void print_stages(struct mr_arena *arena, const struct mr_status *status)
{
    if (status->stages.count == 0 ||
        (status->steps == 1 && mr_stage_is_plain(status->stages.items)))
        return;
    printf("\n" STAGE_ROW, "STAGE", "TASKS", "ROWS", "READ", "GAVE", "SPILLED", "TIME", "SKEW",
           "WORK");
    MR_EACH(stage, status->stages)
        print_stage(arena, stage, status->steps > 1);
}

int mr_command_status(struct mr_command *command)
{
    struct mr_subject subject;
    struct mr_status *status;
    if (mr_command_subject(command, &subject) != 0 ||
        mr_command_ask(command, MR_MESSAGE_QUERY, &subject, MR_MESSAGE_STATUS, (void **)&status) !=
            0)
        return -1;
    if (command->options.json)
        return mr_command_print_json(command, mr_status_to_json(status));
    printf("%-10s %" PRIu64 " (%s)\n", "job", status->id, status->name);
    print_field("state", mr_job_state_names[status->state]);
    if (!mr_status_is_final(status))
        printf("%-10s %" PRIu64 "%%\n", "progress", status->percent);
    print_field("error", status->error);
    print_field("waiting", status->waiting != NULL
                               ? mr_arena_format(&command->arena, "for %s", status->waiting)
                               : NULL);
    print_field("saying", status->saying);
    print_field("owner", status->owner);
    print_field("pool", status->pool);
    print_field("priority", mr_priority_names[status->priority]);
    print_field("output", status->output);
    print_field("submitted", mr_timestamp_of(status->submitted_ms).text);
    print_field("finished",
                status->finished_ms > 0 ? mr_timestamp_of(status->finished_ms).text : NULL);
    if (status->steps > 1)
        printf("%-10s %" PRIu64 " of %" PRIu64 "\n", "step", status->step, status->steps);
    print_progress("maps", status->maps);
    print_progress("reduces", status->reduces);
    MR_EACH(note, status->notes)
        print_field("note", *note);
    MR_EACH(counter, status->counters)
        printf("  %-24s %" PRId64 "\n", counter->name, (int64_t)counter->value);
    print_stages(&command->arena, status);
    return 0;
}

static const char *duration_text(struct mr_arena *arena, uint64_t ms)
{
    uint64_t seconds = ms / 1000, minutes = seconds / 60;
    if (minutes == 0)
        return mr_arena_format(arena, "%" PRIu64 ".%" PRIu64 "s", seconds, ms % 1000 / 100);
    return minutes < 60
               ? mr_arena_format(arena, "%" PRIu64 "m%02" PRIu64 "s", minutes, seconds % 60)
               : mr_arena_format(arena, "%" PRIu64 "h%02" PRIu64 "m", minutes / 60, minutes % 60);
}

static const char *or_dash(const char *label)
{
    return label[0] != '\0' ? label : "-";
}

static const char *padded(struct mr_arena *arena, const char *label, size_t width)
{
    return mr_arena_format(arena, "%s%*s", label, (int)(width - mr_text_width(mr_slice_of(label))),
                           "");
}

#define JOB_ROW "%-6s %-10s %-25s %-12s %-9s %s %s %-9s %s\n"

static void print_jobs(struct mr_arena *arena, const struct mr_job_list *list)
{
    size_t owners = LABEL_WIDTH_MIN, pools = LABEL_WIDTH_MIN;
    MR_EACH(job, list->jobs) {
        owners = MR_MAX(owners, mr_text_width(mr_slice_of(job->owner)));
        pools = MR_MAX(pools, mr_text_width(mr_slice_of(job->pool)));
    }
    printf(JOB_ROW, "ID", "STATE", "SUBMITTED", "TASKS", "DURATION", padded(arena, "OWNER", owners),
           padded(arena, "POOL", pools), "PRIORITY", "NAME");
    MR_EACH(job, list->jobs)
        printf(JOB_ROW, mr_arena_format(arena, "%" PRIu64, job->id), mr_job_state_names[job->state],
               mr_timestamp_of(job->submitted_ms).text,
               mr_arena_format(arena, "%" PRIu64 "/%" PRIu64, job->maps.done + job->reduces.done,
                               job->maps.total + job->reduces.total),
               duration_text(arena, mr_status_duration_ms(job, list->now_ms)),
               padded(arena, or_dash(job->owner), owners), padded(arena, or_dash(job->pool), pools),
               mr_priority_names[job->priority], job->name);
    if (list->left_out > 0 && fflush(stdout) == 0)
        (void)fprintf(stderr, "%" PRIu64 " more that have ended; --all shows them\n",
                      list->left_out);
}

/* A program gets every job. */
static int read_filter(struct mr_command *command, struct mr_job_filter *filter)
{
    const struct mr_options *options = &command->options;
    if (options->mine && options->owner != NULL)
        return mr_fail(&command->error, MR_ERROR_USAGE, "give --mine or --owner, not both");
    *filter =
        (struct mr_job_filter){.owner = options->mine ? mr_command_user(command) : options->owner,
                               .pool = options->pool,
                               .ended_max = options->all || options->json ? 0 : ENDED_JOBS_LISTED};
    MR_EACH(name, options->state)
        if (mr_job_filter_add_state(filter, *name, &command->error) != 0)
            return -1;
    return 0;
}

int mr_command_list(struct mr_command *command)
{
    struct mr_job_filter filter;
    struct mr_job_list *list;
    if (read_filter(command, &filter) != 0 ||
        mr_command_ask(command, MR_MESSAGE_ASK_JOBS, &filter, MR_MESSAGE_JOBS, (void **)&list) != 0)
        return -1;
    if (!command->options.json) {
        print_jobs(&command->arena, list);
        return 0;
    }
    json_t *json = json_array();
    MR_EACH(status, list->jobs)
        json_array_append_new(json, mr_listed_job_to_json(list, status));
    return mr_command_print_json(command, json);
}

int mr_command_priority(struct mr_command *command)
{
    static const struct mr_setting level[] = {{"priority", MR_SETTING_CHOICE,
                                               offsetof(struct mr_subject, priority),
                                               .choices = mr_priority_names},
                                              {0}};
    struct mr_node given = {MR_NODE_TEXT, .key = "priority", .text = command->operands.items[1]};
    struct mr_subject subject;
    void *status;
    if (mr_command_subject(command, &subject) != 0 ||
        mr_settings_read(&command->arena, level, "key",
                         &(struct mr_node){MR_NODE_MAP, .children = {&given, 1}}, &subject,
                         &command->error) != 0 ||
        mr_command_ask(command, MR_MESSAGE_PRIORITY, &subject, MR_MESSAGE_STATUS, &status) != 0)
        return -1;
    (void)fprintf(stderr, "job %" PRIu64 " has the priority %s\n", subject.id,
                  mr_priority_names[subject.priority]);
    return 0;
}

int mr_command_remove(struct mr_command *command)
{
    struct mr_subject subject;
    void *status;
    if (mr_command_subject(command, &subject) != 0 ||
        mr_command_ask(command, MR_MESSAGE_REMOVE, &subject, MR_MESSAGE_STATUS, &status) != 0)
        return -1;
    (void)fprintf(stderr, "job %" PRIu64 " is removed\n", subject.id);
    return 0;
}

int mr_command_logs(struct mr_command *command)
{
    struct mr_subject subject;
    struct mr_log_lines *log;
    if (mr_command_subject(command, &subject) != 0 ||
        mr_command_ask(command, MR_MESSAGE_ASK_LOG, &subject, MR_MESSAGE_LOG, (void **)&log) != 0)
        return -1;
    if (command->options.json) {
        json_t *json = json_array();
        MR_EACH(line, log->lines)
            json_array_append_new(json, mr_json_text(*line));
        return mr_command_print_json(command, json);
    }
    MR_EACH(line, log->lines)
        printf("%s\n", *line);
    return 0;
}

int mr_command_workers(struct mr_command *command)
{
    struct mr_worker_list *list;
    if (mr_command_ask(command, MR_MESSAGE_ASK_WORKERS, NULL, MR_MESSAGE_WORKERS, (void **)&list) !=
        0)
        return -1;
    if (command->options.json) {
        json_t *json = json_array();
        MR_EACH(worker, list->workers)
            json_array_append_new(json, mr_schema_to_json(&mr_worker_status_schema, worker));
        return mr_command_print_json(command, json);
    }
    printf("%-24s %-9s %-6s %-8s %-22s %-8s %-13s %s\n", "NAME", "STATE", "SLOTS", "RUNNING",
           "ADDRESS", "VERSION", "BUILD", "JOBS");
    MR_EACH(worker, list->workers)
        printf("%-24s %-9s %-6" PRIu64 " %-8" PRIu64 " %-22s %-8s %-13.*s %s\n", worker->name,
               mr_worker_state_names[worker->state], worker->slots, worker->running,
               worker->address, worker->version, MR_BUILD_DIGITS_SHOWN, worker->build,
               mr_texts_join(&command->arena, worker->jobs, ","));
    MR_EACH(worker, list->workers)
        if (worker->problem != NULL)
            printf("warning: %s: %s\n", worker->name, worker->problem);
    return 0;
}

int mr_command_drain(struct mr_command *command)
{
    struct mr_subject subject = {.name = command->operands.items[0]};
    void *done;
    if (mr_command_ask(command, MR_MESSAGE_DRAIN, &subject, MR_MESSAGE_DONE, &done) != 0)
        return -1;
    (void)fprintf(stderr, "%s takes no more tasks, and exits when it has handed its runs over\n",
                  subject.name);
    return 0;
}
