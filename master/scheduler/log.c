#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/base/log.h"
#include "master/scheduler/state.h"

enum { LINE_SIZE_MAX = 2400, NOTES_MAX = 100 };

/* A plain job's stages are labelled "map" and "reduce", which says it all. */
struct mr_label mr_task_label(const struct mr_scheduled_task *task)
{
    const struct mr_scheduled_stage *stage = task->stage;
    const char *kind = mr_task_kind_names[stage->kind];
    struct mr_label label;
    if (!mr_is_stage_work(stage->kind))
        (void)snprintf(label.text, sizeof label.text, "%s", kind);
    else if (strcmp(stage->spec.label, kind) == 0)
        (void)snprintf(label.text, sizeof label.text, "%s %" PRIu64, kind, task->index);
    else
        (void)snprintf(label.text, sizeof label.text, "%s %" PRIu64 " of stage %" PRIu64, kind,
                       task->index, stage->id + 1);
    return label;
}

void mr_job_log_line(struct mr_scheduled_job *job, const char *line)
{
    size_t place = job->log_count++ % MR_JOB_LOG_LINES, size = strlen(line) + 1;
    if (job->log_count <= MR_JOB_LOG_LINES) {
        job->log = mr_reallocate(job->log, job->log_count, sizeof(char *));
        job->log[place] = NULL;
    }
    job->log[place] = memcpy(mr_reallocate(job->log[place], size, 1), line, size);
}

/* `step` counts from 1, and is 0 for the whole job. */
static __attribute__((format(printf, 4, 0))) void add_line(uint64_t now,
                                                           struct mr_scheduled_job *job,
                                                           uint64_t step, const char *format,
                                                           va_list arguments)
{
    char line[LINE_SIZE_MAX];
    char *rest = stpcpy(stpcpy(line, mr_timestamp_of(now).text), " ");
    if (step > 0 && job->record.status.steps > 1)
        rest += sprintf(rest, "step %" PRIu64 ": ", step);
    (void)vsnprintf(rest, (size_t)(line + sizeof line - rest), format, arguments);
    mr_job_log_line(job, line);
}

void mr_job_log(const struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(scheduler->now, job, 0, format, arguments);
    va_end(arguments);
}

void mr_step_log(const struct mr_scheduler *scheduler, struct mr_scheduled_job *job, uint64_t step,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(scheduler->now, job, step + 1, format, arguments);
    va_end(arguments);
}

mr_texts mr_job_log_lines(struct mr_arena *arena, const struct mr_scheduled_job *job)
{
    mr_texts lines = {0};
    for (uint64_t at = job->log_count - MR_MIN(job->log_count, MR_JOB_LOG_LINES);
         at < job->log_count; at++)
        *MR_PUSH(arena, lines) = job->log[at % MR_JOB_LOG_LINES];
    return lines;
}

void mr_job_note(struct mr_scheduled_job *job, const char *format, ...)
{
    mr_texts *notes = &job->record.status.notes;
    char text[LINE_SIZE_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    MR_EACH(note, *notes)
        if (strcmp(*note, text) == 0)
            return;
    if (notes->count < NOTES_MAX)
        *MR_PUSH(&job->arena, *notes) = mr_arena_text(&job->arena, text);
}
