/* Judges each message of the master by what it has been told and what its journal holds. Nothing
 * here looks inside the scheduler. */
#include "tests/sim/sim.h"

enum { ATTEMPTS_MAX = 5000 }; /* of one job: several times what the worst storm takes */

struct attempt *attempt_by_serial(const struct world *world, uint64_t serial)
{
    for (size_t low = 0, high = world->attempts.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct attempt *attempt = world->attempts.items[middle];
        if (attempt->name.serial == serial)
            return attempt;
        low = attempt->name.serial < serial ? middle + 1 : low;
        high = attempt->name.serial > serial ? middle : high;
    }
    broken(world, "there never was an attempt %" PRIu64, serial);
}

struct attempt *attempt_on(const struct world *world, uint64_t serial, const struct worker *worker)
{
    struct attempt *original = attempt_by_serial(world, serial);
    for (struct attempt *copy = original->copy; copy != NULL; copy = copy->copy)
        if (copy->link->worker == worker)
            return copy;
    return original;
}

bool is_of_task(const struct attempt *attempt, const struct attempt *sibling, uint64_t stage,
                uint64_t index)
{
    const struct mr_attempt *name = &attempt->name;
    return attempt->job == sibling->job && name->step == sibling->name.step &&
           name->generation == sibling->name.generation && mr_is_stage_work(name->kind) &&
           name->stage == stage && name->index == index;
}

static bool is_twin(const struct attempt *attempt, const struct attempt *other)
{
    const struct mr_attempt *name = &attempt->name;
    if (mr_is_stage_work(name->kind))
        return is_of_task(other, attempt, name->stage, name->index);
    return other->name.step == name->step && other->name.kind == name->kind;
}

static bool is_outstanding(const struct attempt *attempt)
{
    return !attempt->is_reported && attempt->link->joined != NULL;
}

static bool reads_volatile(const struct attempt *attempt)
{
    const struct step *step = step_of(attempt);
    const struct stage *stage = &step->stages[attempt->name.stage];
    for (size_t edge = 0; edge < stage->edge_count; edge++)
        if (step->stages[stage->edges[edge].stage].is_volatile)
            return true;
    return false;
}

static void audit_against_others(struct world *world, const struct attempt *attempt)
{
    const struct mr_attempt *name = &attempt->name;
    size_t twins = 0, slots = 1;
    bool has_other_step = false;
    MR_EACH(each, world->attempts) {
        const struct attempt *other = *each;
        if (other->job != attempt->job)
            continue;
        REQUIRE_OF(world, attempt, name->kind != MR_SWEEP || !is_outstanding(other),
                   "began while another task may still write");
        slots += is_outstanding(other);
        has_other_step |= is_outstanding(other) && other->name.step != name->step;
        if (!is_twin(attempt, other))
            continue;
        REQUIRE_OF(world, attempt,
                   !is_on_offer(other) || other->copy != NULL || other->has_misread ||
                       reads_volatile(attempt),
                   "repeats work that is done");
        twins += is_outstanding(other) && !other->is_killed;
    }
    REQUIRE_OF(world, attempt, twins <= mr_is_stage_work(name->kind), "is one attempt too many");
    REQUIRE_OF(world, attempt, attempt->job->max_slots == 0 || slots <= attempt->job->max_slots,
               "is more than --max-slots allows");
    world->sights[SAW_BACKUP] += twins;
    world->sights[SAW_STEPS_SIDE_BY_SIDE] += has_other_step;
}

static bool is_due(const struct place *durable, const struct mr_attempt *name)
{
    const struct step_place *step = &durable->steps[name->step];
    if (durable->id == 0 || durable->is_swept || durable->has_ended != (name->kind == MR_SWEEP))
        return false;
    if (name->kind >= MR_COMMIT)
        return name->kind == MR_SWEEP || (step->is_finished && !step->is_committed);
    return !step->is_finished && step->generation == name->generation &&
           (name->kind == MR_PLAN ? name->stage == step->stages : name->stage < step->stages);
}

static void audit_moment(struct world *world, const struct attempt *attempt)
{
    const struct place *durable = &attempt->job->durable;
    REQUIRE_OF(world, attempt, is_due(durable, &attempt->name),
               "does not follow from what the journal has");
    for (uint64_t step = 0; attempt->name.kind == MR_PLAN && step < attempt->name.step; step++)
        REQUIRE_OF(world, attempt,
                   durable->steps[step].is_committed || !(step_of(attempt)->needs >> step & 1),
                   "began before a step that it reads was committed");
    REQUIRE_OF(world, attempt,
               !mr_is_stage_work(attempt->name.kind) || !attempt->job->was_restored ||
                   world->master.awaited_workers == 0 || world->now >= world->master.recovery_ends,
               "began before the workers could offer what they hold");
}

/* What has been released is made again only after a loss, or for a reader that came unannounced. */
static void audit_cascade(struct world *world, const struct attempt *attempt)
{
    const struct step *step = step_of(attempt);
    uint64_t stage = attempt->name.stage;
    if (!mr_is_stage_work(attempt->name.kind) || step->released_in != attempt->name.generation ||
        !(step->released >> stage & 1))
        return;
    REQUIRE_OF(world, attempt, world->has_lost_runs || step->forgets_to_keep,
               "was released too soon");
    world->sights[SAW_CASCADE]++;
    for (size_t edge = 0; edge < step->stages[stage].edge_count; edge++)
        world->sights[SAW_DEEP_CASCADE] +=
            step->released >> step->stages[stage].edges[edge].stage & 1;
}

/* The result may have been published, so the job cannot start again. */
static bool is_past_return(const struct attempt *attempt)
{
    const struct mr_attempt *name = &attempt->name;
    return name->kind == MR_SWEEP ||
           (name->kind == MR_COMMIT && name->step + 1 == attempt->job->step_count);
}

static bool reads_own_disk(const struct attempt *attempt)
{
    const struct step *step = step_of(attempt);
    return mr_is_stage_work(attempt->name.kind) && step->hosts > 0 &&
           step->stages[attempt->name.stage].is_scan;
}

static void audit_place(struct world *world, const struct attempt *attempt)
{
    struct link *link = attempt->link;
    const struct mr_registration *registration = &link->worker->registration;
    bool has_program = attempt->name.kind == MR_SWEEP;
    MR_EACH(program, registration->jobs)
        has_program |= strcmp(*program, step_of(attempt)->program) == 0;
    REQUIRE_OF(world, attempt,
               link->is_ready && (!link->is_draining || reads_own_disk(attempt)) && has_program,
               "went to a worker that cannot take it");
    const char *build = attempt->job->durable.build;
    REQUIRE_OF(world, attempt,
               build == NULL || is_past_return(attempt) || strcmp(build, attempt->build) == 0,
               "went to another build");
    world->sights[SAW_DRAINING_HOST] += link->is_draining;
    link->busy_slots++;
    REQUIRE_OF(world, attempt, link->busy_slots <= registration->slots, "has no free slot");
}

static void audit_assignment(struct world *world, struct link *link,
                             const struct mr_assignment *assignment, struct mr_slice frame)
{
    struct attempt *attempt = MR_NEW(&world->arena, struct attempt);
    size_t count = world->attempts.count;
    *attempt = (struct attempt){assignment->attempt, job_by_uid(world, assignment->attempt.job),
                                link, frame, link->build};
    attempt->refutations = attempt->job->durable.steps[attempt->name.step].refutations;
    attempt->name.job = attempt->job->submission.job;
    trace(world, "master assigns " NAME_FORMAT " to %s", NAME_OF(attempt),
          link->worker->registration.name);
    REQUIRE_OF(world, attempt,
               count == 0 || world->attempts.items[count - 1]->name.serial < attempt->name.serial,
               "has a serial that does not rise");
    attempt->job->attempts++;
    REQUIRE_OF(world, attempt, attempt->job->attempts < ATTEMPTS_MAX, "goes round in circles");
    audit_moment(world, attempt);
    audit_place(world, attempt);
    audit_against_others(world, attempt);
    audit_cascade(world, attempt);
    audit_feeds(world, attempt, assignment);
    if (attempt->name.kind == MR_COMMIT)
        audit_commit(world, attempt, assignment);
    *MR_PUSH(&world->arena, world->attempts) = attempt;
}

static void audit_kill(struct world *world, const struct link *link, const struct mr_attempt *name)
{
    struct attempt *attempt = attempt_on(world, name->serial, link->worker);
    trace(world, "master kills " NAME_FORMAT, NAME_OF(attempt));
    if (is_outstanding(attempt) && reads_own_disk(attempt))
        attempt->link->own_disk_read_at = world->now;
    attempt->is_killed = true;
    attempt->told_on = NULL;
}

static void audit_release(struct world *world, const struct link *link,
                          const struct mr_release *release)
{
    struct job *job = job_by_uid(world, release->job);
    const struct step_place *durable = &job->durable.steps[release->step];
    struct step *step = &job->steps[release->step];
    bool is_of_stage = release->stage != MR_EVERY;
    trace(world, "master releases job %" PRIu64 ", step %" PRIu64 ".%" PRId64 ", stage %" PRId64,
          job->durable.id, release->step, (int64_t)release->generation, (int64_t)release->stage);
    REQUIRE(world,
            job->durable.has_ended || durable->is_finished ||
                (release->generation <= durable->generation &&
                 (!is_of_stage || (durable->tallied >> release->stage & 1))),
            "job %" PRIu64 " released runs that a restart would want", job->durable.id);
    if (is_of_stage) {
        step->released = step->released_in == release->generation ? step->released : 0;
        step->released_in = release->generation;
        world->sights[SAW_RELEASE] += !(step->released >> release->stage & 1);
        step->released |= 1U << release->stage;
    }
    MR_EACH(original, world->attempts)
        for (struct attempt *attempt = *original; attempt != NULL; attempt = attempt->copy)
            if (attempt->told_on == link && mr_release_covers(release, &attempt->name))
                attempt->told_on = NULL;
}

static void audit_dismissal(struct world *world, const struct link *link)
{
    enum { REVIEWS_MS = 100 };
    const struct mr_registration *registration = &link->worker->registration;
    uint64_t latest = MR_MAX(link->left_at, link->own_disk_read_at) + registration->drain_timeout;
    bool is_late = world->now >= link->left_at + registration->drain_timeout;
    world->sights[SAW_DISMISSAL]++;
    world->sights[SAW_LATE_DISMISSAL] += is_late;
    REQUIRE(world, link->is_draining && (link->busy_slots == 0 || is_late),
            "%s was dismissed too soon", registration->name);
    REQUIRE(world, world->now <= latest + REVIEWS_MS, "%s was dismissed too late",
            registration->name);
    MR_EACH(attempt, world->attempts)
        REQUIRE_OF(world, *attempt,
                   (*attempt)->link != link || !is_outstanding(*attempt) || (*attempt)->is_killed ||
                       !reads_own_disk(*attempt),
                   "was cut short by a drain");
}

void audit_sent(struct world *world, struct link *link, struct mr_message message,
                struct mr_slice frame)
{
    REQUIRE(world, link->is_open[AT_MASTER], "the master wrote to a closed connection");
    if (message.type == MR_MESSAGE_ASSIGN)
        audit_assignment(world, link, message.body, frame);
    if (message.type == MR_MESSAGE_KILL)
        audit_kill(world, link, message.body);
    if (message.type == MR_MESSAGE_RELEASE)
        audit_release(world, link, message.body);
    if (message.type == MR_MESSAGE_DISMISS)
        audit_dismissal(world, link);
    world->sights[SAW_HAND_OVER] += message.type == MR_MESSAGE_ADOPT;
}

static void note_report(struct world *world, struct link *link, struct mr_message message)
{
    const struct mr_report *report = message.body;
    bool is_offer = message.type == MR_MESSAGE_OFFER;
    struct attempt *attempt =
        attempt_on(world, report->attempt.serial, is_offer ? link->worker : NULL);
    bool is_news = !is_offer && attempt->link == link && !attempt->is_reported;
    trace(world, "master gets %s %s for " NAME_FORMAT " %s", is_offer || is_news ? "a" : "a stale",
          mr_message_label(message.type), NAME_OF(attempt), report->cause.text);
    world->sights[is_offer ? SAW_OFFER : SAW_STALE_REPORT] += !is_news;
    attempt->is_reported |= is_news;
    link->busy_slots -= is_news;
    bool is_holdable = mr_is_stage_work(attempt->name.kind);
    link->own_disk_read_at =
        is_news && reads_own_disk(attempt) ? world->now : link->own_disk_read_at;
    if ((is_offer && report->outcome == MR_SUCCEEDED) ||
        (is_news && !attempt->is_killed && is_holdable && attempt->has_succeeded))
        attempt->told_on = link;
}

static void note_readiness(struct world *world, struct link *link)
{
    size_t ready = 0;
    link->is_ready = true;
    link->ready_at = world->now;
    MR_EACH(other, world->links)
        ready += (*other)->joined != NULL && (*other)->is_ready;
    if (ready >= world->master.awaited_workers)
        world->master.awaited_workers = 0;
}

void audit_received(struct world *world, struct link *link, struct mr_message message)
{
    if (message.type == MR_MESSAGE_REPORT || message.type == MR_MESSAGE_OFFER)
        note_report(world, link, message);
    else
        trace(world, "master gets %s from %s", mr_message_label(message.type),
              link->worker->registration.name);
    if (message.type == MR_MESSAGE_REGISTER)
        link->build = mr_arena_text(&world->arena, ((struct mr_registration *)message.body)->build);
    if (message.type == MR_MESSAGE_READY)
        note_readiness(world, link);
    if (message.type == MR_MESSAGE_LEAVING && !link->is_draining) {
        link->is_draining = true;
        link->left_at = world->now;
    }
}

void audit_rest(struct world *world)
{
    size_t up = 0;
    MR_EACH(original, world->attempts)
        for (const struct attempt *attempt = *original; attempt != NULL; attempt = attempt->copy)
            REQUIRE_OF(world, attempt, !attempt->is_held && !attempt->is_running,
                       "outlives its job");
    struct mr_worker_list list = mr_scheduler_workers(world->master.scheduler, &world->arena);
    MR_EACH(worker, list.workers)
        up += worker->state == MR_WORKER_UP && worker->running == 0;
    REQUIRE(world, up == world->workers.count && up == list.workers.count,
            "%zu of %zu workers are up and idle in the end", up, world->workers.count);
}
