/* Prometheus's text format, version 0.0.4. */
#include <inttypes.h>

#include "common/text/utf8.h"
#include "master/session.h"
#include "master/web/state.h"
#include "master/web/timeline.h"

enum { LABEL_SIZE_MAX = 256 };

struct writer {
    struct mr_arena *arena;
    struct mr_buffer *text;
    const char *family;
};

struct mr_census mr_census_take(const struct mr_master *master, struct mr_arena *arena)
{
    struct mr_census census = {mr_scheduler_jobs(master->scheduler, arena,
                                                 &(struct mr_job_filter){0}, mr_master_now(master)),
                               mr_worker_sessions_list(master, arena)};
    MR_EACH(job, census.job_list.jobs)
        census.jobs_in[job->state]++;
    MR_EACH(worker, census.worker_list.workers) {
        census.workers_in[worker->state]++;
        census.slots += worker->state != MR_WORKER_LOST ? worker->slots : 0;
        census.busy_slots += worker->running;
    }
    return census;
}

/* As `name="value"`, for any bytes. */
static const char *label(struct writer *writer, const char *name, const char *value)
{
    struct mr_buffer text = {0};
    mr_buffer_format(&text, "%s=\"", name);
    for (struct mr_slice rest = mr_slice_of(value);
         rest.size > 0 && rest.data < value + LABEL_SIZE_MAX;) {
        size_t size = mr_utf8_printable(rest);
        if (rest.data[0] == '"' || rest.data[0] == '\\')
            mr_buffer_append_byte(&text, '\\');
        mr_buffer_append(&text, size > 0               ? (struct mr_slice){rest.data, size}
                                : rest.data[0] == '\n' ? mr_slice_of("\\n")
                                                       : mr_slice_of("\ufffd"));
        rest = mr_slice_from(rest, MR_MAX(size, 1));
    }
    mr_buffer_append_byte(&text, '"');
    return mr_buffer_finish(&text, writer->arena);
}

static const char *both(struct writer *writer, const char *labels, const char *more)
{
    return mr_arena_format(writer->arena, "%s,%s", labels, more);
}

static void begin(struct writer *writer, const char *family, const char *help)
{
    writer->family = family;
    mr_buffer_format(writer->text, "# HELP minimr_%s %s\n# TYPE minimr_%s %s\n", family, help,
                     family, mr_ends_with(family, "_total") ? "counter" : "gauge");
}

/* `labels` may be NULL. */
static void sample(struct writer *writer, const char *labels, double value)
{
    mr_buffer_format(writer->text, "minimr_%s", writer->family);
    if (labels != NULL)
        mr_buffer_format(writer->text, "{%s}", labels);
    mr_buffer_format(writer->text, " %.15g\n", value);
}

static void write_cluster(struct writer *writer, const struct mr_master *master,
                          const struct mr_census *census)
{
    begin(writer, "build_info", "The master's version.");
    sample(writer, label(writer, "version", MR_VERSION), 1);
    begin(writer, "start_time_seconds", "When the master started, since 1970.");
    sample(writer, NULL, (double)master->started / 1000);
    begin(writer, "workers", "Workers by state.");
    for (size_t i = 0; i < MR_COUNT(census->workers_in); i++)
        sample(writer, label(writer, "state", mr_worker_state_names[i]),
               (double)census->workers_in[i]);
    begin(writer, "slots", "Slots of the workers that are connected.");
    sample(writer, NULL, (double)census->slots);
    begin(writer, "busy_slots", "Slots that are running an attempt.");
    sample(writer, NULL, (double)census->busy_slots);
    begin(writer, "jobs", "Jobs by state, among those that the master remembers.");
    for (size_t i = 0; i < MR_COUNT(census->jobs_in); i++)
        sample(writer, label(writer, "state", mr_job_state_names[i]), (double)census->jobs_in[i]);
}

static void write_totals(struct writer *writer, const struct mr_totals *totals)
{
    begin(writer, "jobs_ended_total", "Jobs that have ended.");
    for (size_t i = MR_JOB_SUCCEEDED; i < MR_COUNT(totals->jobs); i++)
        sample(writer, label(writer, "state", mr_job_state_names[i]), (double)totals->jobs[i]);
    begin(writer, "job_seconds_total", "Time from the submission of those jobs to their end.");
    for (size_t i = MR_JOB_SUCCEEDED; i < MR_COUNT(totals->job_ms); i++)
        sample(writer, label(writer, "state", mr_job_state_names[i]),
               (double)totals->job_ms[i] / 1000);
    begin(writer, "attempts_total", "Attempts that have ended.");
    for (size_t kind = 0; kind < MR_COUNT(totals->attempts); kind++)
        for (size_t ending = MR_ENDING_SUCCEEDED; ending <= MR_ENDING_LOST; ending++)
            sample(writer,
                   both(writer, label(writer, "kind", mr_task_kind_names[kind]),
                        label(writer, "ending", mr_ending_names[ending])),
                   (double)totals->attempts[kind][ending]);
    begin(writer, "attempt_seconds_total", "Time that those attempts held their slots.");
    for (size_t kind = 0; kind < MR_COUNT(totals->attempt_ms); kind++)
        sample(writer, label(writer, "kind", mr_task_kind_names[kind]),
               (double)totals->attempt_ms[kind] / 1000);
    begin(writer, "backup_attempts_total", "Those of them that backed up a slow attempt.");
    sample(writer, NULL, (double)totals->backups);
    begin(writer, "preempted_attempts_total", "Those of them that gave way to a higher priority.");
    sample(writer, NULL, (double)totals->preemptions);
}

static void write_workers(struct writer *writer, struct mr_worker_list list, bool only_busy)
{
    MR_EACH(worker, list.workers)
        if (worker->state != MR_WORKER_LOST)
            sample(writer,
                   both(writer, label(writer, "worker", worker->name),
                        label(writer, "address", worker->address)),
                   (double)(only_busy ? worker->running : worker->slots));
}

static void write_tasks(struct writer *writer, struct mr_job_list list, bool only_done)
{
    MR_EACH(job, list.jobs) {
        if (mr_status_is_final(job))
            continue;
        const char *labels = mr_arena_format(writer->arena, "id=\"%" PRIu64 "\",%s", job->id,
                                             label(writer, "name", job->name));
        sample(writer, both(writer, labels, "kind=\"map\""),
               (double)(only_done ? job->maps.done : job->maps.total));
        sample(writer, both(writer, labels, "kind=\"reduce\""),
               (double)(only_done ? job->reduces.done : job->reduces.total));
    }
}

static const char *job_labels(struct writer *writer, const struct mr_status *job)
{
    return mr_arena_format(writer->arena, "id=\"%" PRIu64 "\",%s,%s,%s,%s", job->id,
                           label(writer, "name", job->name), label(writer, "owner", job->owner),
                           label(writer, "pool", job->pool),
                           label(writer, "priority", mr_priority_names[job->priority]));
}

static void write_shares(struct writer *writer, struct mr_job_list list)
{
    begin(writer, "job_slots", "Slots held by each job that has not ended.");
    MR_EACH(job, list.jobs)
        if (!mr_status_is_final(job))
            sample(writer, job_labels(writer, job), (double)job->slots);
    begin(writer, "job_duration_seconds", "Time since each of those jobs was submitted.");
    MR_EACH(job, list.jobs)
        if (!mr_status_is_final(job))
            sample(writer, job_labels(writer, job),
                   (double)mr_status_duration_ms(job, list.now_ms) / 1000);
}

static void write_all(struct writer writer, const struct mr_call *call)
{
    struct mr_census census = mr_census_take(call->web->master, writer.arena);
    write_cluster(&writer, call->web->master, &census);
    write_totals(&writer, &call->web->totals);
    begin(&writer, "worker_slots", "Slots of each worker that is connected.");
    write_workers(&writer, census.worker_list, false);
    begin(&writer, "worker_busy_slots", "Those of them that are running an attempt.");
    write_workers(&writer, census.worker_list, true);
    begin(&writer, "job_tasks", "Tasks planned so far, of each job that has not ended.");
    write_tasks(&writer, census.job_list, false);
    begin(&writer, "job_done_tasks", "Those of them that are done.");
    write_tasks(&writer, census.job_list, true);
    write_shares(&writer, census.job_list);
}

void mr_metrics_serve(const struct mr_call *call)
{
    struct mr_request *request = call->request;
    struct writer writer = {&request->arena, &request->body};
    bool leads = mr_master_leads(call->web->master);
    begin(&writer, "leader", "Whether this master leads. One that does not has no other metric.");
    sample(&writer, NULL, leads);
    if (leads)
        write_all(writer, call);
    request->type = "text/plain; version=0.0.4; charset=utf-8";
    mr_request_answer(request, 200);
}
