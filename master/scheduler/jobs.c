/* A job is accepted, runs its steps, and ends. After any end comes the sweep. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/config/secrets.h"
#include "master/scheduler/state.h"
#include "proto/spool.h"

/* Of the first job whose id is no less. */
static size_t place_of(const struct mr_scheduler *scheduler, uint64_t id)
{
    size_t low = 0;
    for (size_t high = scheduler->job_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (scheduler->jobs[middle]->record.status.id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct mr_scheduled_job *mr_job_by_id(const struct mr_scheduler *scheduler, uint64_t id)
{
    size_t place = place_of(scheduler, id);
    return place < scheduler->job_count && scheduler->jobs[place]->record.status.id == id
               ? scheduler->jobs[place]
               : NULL;
}

struct mr_scheduled_job *mr_job_by_uid(const struct mr_scheduler *scheduler, const char *uid)
{
    for (size_t i = scheduler->job_count; i-- > 0;)
        if (strcmp(scheduler->jobs[i]->record.uid, uid) == 0)
            return scheduler->jobs[i];
    return NULL;
}

/* The sweep needs no secret, and may be long in coming, so they go with the end. */
void mr_job_write(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                  void (*action)(void *owner, const struct mr_job_record *record))
{
    struct mr_arena arena = {0};
    struct mr_job_record record = job->record;
    if (record.phase == MR_SWEEP) {
        record.log = mr_job_log_lines(&arena, job);
        record.steps = record.is_swept ? record.steps : mr_hide_secrets(&arena, &record.steps);
    }
    job->record.had_secrets = false;
    job->writes++;
    action(scheduler->actions.owner, &record);
    mr_arena_free(&arena);
}

bool mr_job_can_be_stopped(const struct mr_scheduled_job *job)
{
    const struct mr_job_record *record = &job->record;
    return record->phase != MR_SWEEP &&
           !(record->phase == MR_COMMIT && record->status.step == record->status.steps);
}

/* A step that was still running keeps its totals so far. */
static void add_unfinished_steps(struct mr_scheduled_job *job)
{
    struct mr_arena arena = {0};
    struct mr_step_tally tally = {0};
    MR_EACH(step, job->steps) {
        size_t first = tally.stages.count;
        mr_step_sum_up(&arena, step, &tally);
        MR_EACH(stage, step->stages)
            MR_EACH(task, (*stage)->tasks)
                tally.stages.items[first + (*stage)->id].tasks.done -=
                    mr_unverified_has_failed(task);
    }
    mr_status_add(&job->arena, &job->record.status, &tally);
    mr_arena_free(&arena);
}

static void close_steps(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    MR_EACH(step, job->steps) {
        mr_step_clear(scheduler, step);
        step->phase = MR_STEP_CLOSED;
        step->saying[0] = '\0';
    }
}

static void open_sweep(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    close_steps(scheduler, job);
    mr_control_open(&job->steps.items[job->record.status.step - 1], MR_SWEEP,
                    &(struct mr_stage){0});
}

void mr_job_end(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                enum mr_job_state state, const char *error, bool is_usage_error)
{
    struct mr_status *status = &job->record.status;
    bool has_run = status->state != MR_JOB_QUEUED || job->is_restored;
    if (error != NULL && state == MR_JOB_FAILED && status->steps > 1)
        status->error = mr_arena_format(&job->arena, "%s (in step %" PRIu64 ", %s)", error,
                                        status->step, job->steps.items[status->step - 1].spec.job);
    else if (error != NULL)
        status->error = mr_arena_text(&job->arena, error);
    status->state = state;
    status->is_usage_error = is_usage_error;
    status->finished_ms = job->record.fate_ms = scheduler->now;
    mr_job_log(scheduler, job, "job %s%s%s", mr_job_state_names[state], error != NULL ? ": " : "",
               error != NULL ? error : "");
    add_unfinished_steps(job);
    job->record.phase = MR_SWEEP;
    job->record.had_secrets = mr_has_secrets(&job->record.steps);
    if (!has_run) {
        mr_job_swept(scheduler, job);
        return;
    }
    mr_job_write(scheduler, job, scheduler->actions.save);
    open_sweep(scheduler, job);
    mr_job_refresh(scheduler, job);
}

void mr_step_fail(struct mr_scheduler *scheduler, struct mr_step *step, const char *error,
                  bool is_usage_error)
{
    step->job->record.status.step = step->index + 1;
    mr_job_end(scheduler, step->job, MR_JOB_FAILED, error, is_usage_error);
}

/* All that the history does not need goes. */
void mr_job_swept(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    struct mr_job_record kept = job->record;
    kept.steps = (struct mr_node){0};
    kept.needs = (mr_needs){0};
    kept.is_swept = true;
    close_steps(scheduler, job);
    struct mr_arena old = job->arena;
    job->arena = (struct mr_arena){0};
    mr_schema_copy(&job->arena, &mr_job_record_schema, &kept, &job->record);
    job->output = job->record.status.output;
    job->suspects.count = job->steps.count = 0;
    mr_arena_free(&old);
    mr_job_set_build(job, NULL);
    mr_share_close(scheduler, job);
    scheduler->live_jobs--;
    mr_job_write(scheduler, job, scheduler->actions.save);
    mr_job_refresh(scheduler, job);
}

static int check_needs(const struct mr_job_record *record, struct mr_error *error)
{
    for (size_t step = 0; step < record->needs.count; step++)
        MR_EACH(needed, record->needs.items[step].steps)
            if (*needed >= step)
                return mr_fail(error, MR_ERROR_USAGE, "a step can read only earlier steps");
    return 0;
}

static int read_steps(struct mr_scheduled_job *job, struct mr_error *error)
{
    size_t count = job->record.steps.children.count;
    mr_texts names = {0};
    if (count == 0 || count > MR_STEPS_MAX)
        return mr_fail(error, MR_ERROR_USAGE, "a job has from 1 step to the limit of %d",
                       MR_STEPS_MAX);
    job->steps.items = MR_NEW_ARRAY(&job->arena, struct mr_step, count);
    MR_EACH(node, job->record.steps.children) {
        struct mr_step *step = &job->steps.items[job->steps.count];
        *step = (struct mr_step){job, job->steps.count++};
        if (mr_spec_read(&job->arena, node, &step->spec, error) != 0)
            return -1;
        mr_hosts_open(step);
        *MR_PUSH(&job->arena, names) = step->spec.job;
    }
    job->record.status.job = mr_texts_join(&job->arena, names, ",");
    return check_needs(&job->record, error);
}

static void free_job(struct mr_scheduled_job *job)
{
    MR_EACH(step, job->steps) {
        MR_EACH(stage, step->stages)
            mr_stage_free(*stage);
        if (step->control != NULL)
            mr_stage_free(step->control);
        mr_arena_free(&step->arena);
    }
    for (struct mr_running *attempt = TAILQ_FIRST(&job->attempts), *next; attempt != NULL;
         attempt = next) {
        next = TAILQ_NEXT(attempt, in_job);
        free(attempt);
    }
    for (size_t i = 0; i < MR_MIN(job->log_count, MR_JOB_LOG_LINES); i++)
        free(job->log[i]);
    free(job->log);
    mr_job_set_build(job, NULL);
    mr_arena_free(&job->arena);
    free(job);
}

/* The spec of a step that has the key, or else the last. Any step may, but they must agree. */
static int find_spec_with(const struct mr_scheduled_job *job, const char *key,
                          const struct mr_spec **spec, struct mr_error *error)
{
    const struct mr_node *found = NULL;
    *spec = &job->steps.items[job->steps.count - 1].spec;
    MR_EACH(step, job->steps) {
        const struct mr_node *node =
            mr_node_find(&job->record.steps.children.items[step->index], key);
        if (node == NULL)
            continue;
        if (found != NULL && strcmp(found->text, node->text) != 0)
            return mr_fail(error, MR_ERROR_USAGE, "%s is the whole pipeline's; put it at the top",
                           key);
        found = node;
        *spec = &step->spec;
    }
    return 0;
}

/* Only when it is accepted, since a user may change its priority. */
static int take_labels(struct mr_scheduled_job *job, struct mr_error *error)
{
    struct mr_status *status = &job->record.status;
    const struct mr_spec *with_priority, *with_pool;
    if (mr_label_check("an owner", status->owner, error) != 0 ||
        find_spec_with(job, "priority", &with_priority, error) != 0 ||
        find_spec_with(job, "pool", &with_pool, error) != 0)
        return -1;
    status->priority = with_priority->priority;
    status->pool = with_pool->pool != NULL ? with_pool->pool : status->owner;
    return 0;
}

/* The last step holds what concerns the whole job. */
static int take_on(struct mr_scheduled_job *job, struct mr_error *error)
{
    struct mr_status *status = &job->record.status;
    const struct mr_spec *limited;
    if (read_steps(job, error) != 0 || find_spec_with(job, "max_slots", &limited, error) != 0)
        return -1;
    job->max_slots = limited->max_slots > 0 ? limited->max_slots : UINT64_MAX;
    const struct mr_spec *last = &job->steps.items[job->steps.count - 1].spec;
    status->name = last->name != NULL ? last->name : status->job;
    status->steps = job->steps.count;
    status->output = job->output =
        last->output != NULL ? last->output
                             : mr_arena_format(&job->arena, MR_SPOOL_SCHEME "%s", job->record.uid);
    job->overwrite = last->overwrite;
    job->timeout = last->timeout;
    return 0;
}

static struct mr_scheduled_job *new_job(const struct mr_job_record *record)
{
    struct mr_scheduled_job *job = mr_allocate(1, sizeof *job);
    struct mr_job_record lasting = *record;
    lasting.log = (mr_texts){0};
    mr_schema_copy(&job->arena, &mr_job_record_schema, &lasting, &job->record);
    TAILQ_INIT(&job->attempts);
    MR_EACH(line, record->log)
        mr_job_log_line(job, *line);
    return job;
}

static void add_job(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    if (!job->record.is_swept)
        mr_share_open(scheduler, job);
    scheduler->jobs =
        mr_reallocate(scheduler->jobs, scheduler->job_count + 1, sizeof(struct mr_scheduled_job *));
    scheduler->jobs[scheduler->job_count++] = job;
    scheduler->live_jobs += !job->record.is_swept;
}

static int check_room(const struct mr_scheduler *scheduler, const struct mr_scheduled_job *job,
                      struct mr_error *error)
{
    if (scheduler->live_jobs >= MR_LIVE_JOBS_MAX)
        return mr_fail(error, MR_ERROR_SYSTEM,
                       "the master has reached its limit of %d unfinished jobs", MR_LIVE_JOBS_MAX);
    for (size_t i = 0; i < scheduler->job_count; i++)
        if (scheduler->jobs[i]->record.phase != MR_SWEEP &&
            strcmp(scheduler->jobs[i]->output, job->output) == 0)
            return mr_fail(error, MR_ERROR_USAGE, "job %" PRIu64 " is writing to %s already",
                           scheduler->jobs[i]->record.status.id, job->output);
    return 0;
}

int mr_job_accept(struct mr_scheduler *scheduler, const struct mr_submission *submission,
                  uint64_t *id, struct mr_error *error)
{
    struct mr_scheduled_job *job = mr_job_by_uid(scheduler, submission->job);
    if (job != NULL) {
        *id = job->record.status.id;
        return 0;
    }
    if (!mr_uid_is_valid(submission->job))
        return mr_fail(error, MR_ERROR_USAGE, "the job's unique id is malformed");
    struct mr_status status = {.owner = submission->owner,
                               .is_detached = submission->is_detached,
                               .submitted_ms = scheduler->now};
    job = new_job(
        &(struct mr_job_record){submission->job, status, submission->steps, submission->needs});
    if (take_on(job, error) != 0 || take_labels(job, error) != 0 ||
        check_room(scheduler, job, error) != 0) {
        free_job(job);
        return -1;
    }
    *id = job->record.status.id = ++scheduler->settings.last_id;
    add_job(scheduler, job);
    mr_job_log(scheduler, job, "job accepted");
    job->record.status.step = 1;
    mr_job_write(scheduler, job, scheduler->actions.save);
    mr_steps_open(job);
    mr_job_refresh(scheduler, job);
    return 0;
}

static int resume(struct mr_scheduler *scheduler, struct mr_scheduled_job *job, mr_entries entries,
                  struct mr_error *error)
{
    if (take_on(job, error) != 0)
        return -1;
    if (job->record.status.step == 0 || job->record.status.step > job->steps.count)
        return mr_fail(error, MR_ERROR_SYSTEM, "its record is damaged");
    mr_job_log(scheduler, job, "the master has restarted");
    if (job->record.phase == MR_SWEEP) {
        open_sweep(scheduler, job);
        return 0;
    }
    mr_steps_open(job);
    MR_EACH(entry, entries)
        if (mr_step_replay(scheduler, job, entry, error) != 0)
            return -1;
    MR_EACH(step, job->steps)
        mr_step_finish_if_complete(scheduler, step);
    return 0;
}

int mr_job_restore(struct mr_scheduler *scheduler, const struct mr_job_record *record,
                   mr_entries entries, struct mr_error *error)
{
    struct mr_scheduled_job *job = new_job(record);
    job->is_durable = job->is_restored = true;
    if (record->fate_ms == 0) /* the first format had no such time */
        job->record.fate_ms = scheduler->now;
    if (!record->is_swept && resume(scheduler, job, entries, error) != 0) {
        free_job(job);
        return -1;
    }
    add_job(scheduler, job);
    mr_job_refresh(scheduler, job);
    return 0;
}

void mr_job_forget(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    size_t place = place_of(scheduler, job->record.status.id);
    scheduler->actions.forget(scheduler->actions.owner, &job->record);
    free_job(job);
    scheduler->job_count--;
    memmove(scheduler->jobs + place, scheduler->jobs + place + 1,
            (scheduler->job_count - place) * sizeof(struct mr_scheduled_job *));
}

void mr_jobs_free(struct mr_scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->job_count; i++) {
        mr_share_close(scheduler, scheduler->jobs[i]);
        free_job(scheduler->jobs[i]);
    }
    free(scheduler->jobs);
}
