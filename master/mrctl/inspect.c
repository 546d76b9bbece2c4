/* The commands that ask the master one question. */
#include <inttypes.h>

#include "common/base/log.h"
#include "common/text/size_text.h"
#include "common/text/utf8.h"
#include "master/mrctl/command.h"

static void print_field(const char *label, const char *text)
{
    if (text != NULL)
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

int mr_command_list(struct mr_command *command)
{
    struct mr_job_list *list;
    if (mr_command_ask(command, MR_MESSAGE_ASK_JOBS, NULL, MR_MESSAGE_JOBS, (void **)&list) != 0)
        return -1;
    if (command->options.json) {
        json_t *json = json_array();
        MR_EACH(status, list->jobs)
            json_array_append_new(json, mr_status_to_json(status));
        return mr_command_print_json(command, json);
    }
    printf("%-6s %-10s %-25s %-12s %s\n", "ID", "STATE", "SUBMITTED", "TASKS", "NAME");
    MR_EACH(job, list->jobs)
        printf("%-6" PRIu64 " %-10s %-25s %-12s %s\n", job->id, mr_job_state_names[job->state],
               mr_timestamp_of(job->submitted_ms).text,
               mr_arena_format(&command->arena, "%" PRIu64 "/%" PRIu64,
                               job->maps.done + job->reduces.done,
                               job->maps.total + job->reduces.total),
               job->name);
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
    printf("%-24s %-9s %-6s %-8s %s\n", "NAME", "STATE", "SLOTS", "RUNNING", "ADDRESS");
    MR_EACH(worker, list->workers)
        printf("%-24s %-9s %-6" PRIu64 " %-8" PRIu64 " %s\n", worker->name,
               mr_worker_state_names[worker->state], worker->slots, worker->running,
               worker->address);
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
    (void)fprintf(stderr, "%s takes no more tasks, and exits when no job needs its runs\n",
                  subject.name);
    return 0;
}
