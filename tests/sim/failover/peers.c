#include "tests/sim/failover/failover.h"

#define PROGRAM "plain"

enum { REDIAL_MS = 300, SLOTS = 2 };

/* ---- A worker ---- */

static struct job *job_of(const struct mr_attempt *name)
{
    return &world.jobs[name->job[MR_UID_SIZE - 1] - '0'];
}

static struct mr_report report_of(const struct attempt *attempt, enum mr_task_outcome outcome)
{
    struct mr_report report = {attempt->name, outcome, .commit.location = "/out"};
    if (attempt->name.kind == MR_PLAN) {
        struct mr_stage *stage = MR_PUSH(&world.arena, report.plan.stages);
        *stage = (struct mr_stage){.label = "", .output = MR_OUTPUT_PARTS};
        for (uint64_t task = 0; task < job_of(&attempt->name)->tasks; task++)
            (void)MR_PUSH(&world.arena, stage->tasks);
    }
    return report;
}

static void send_report(const struct attempt *attempt, enum mr_message_type type,
                        enum mr_task_outcome outcome)
{
    struct mr_report report = report_of(attempt, outcome);
    send_to_master(attempt->worker->leader, type, &report);
}

static void finish(const struct event *event)
{
    struct attempt *attempt = event->subject;
    if (!attempt->is_running)
        return;
    attempt->is_running = false;
    attempt->is_held = mr_is_stage_work(attempt->name.kind);
    send_report(attempt, MR_MESSAGE_REPORT, MR_SUCCEEDED);
    if (attempt->is_held)
        REQUIRE(job_of(&attempt->name)->successes[attempt->name.index]++ == 0 ||
                    !world.has_lone_fault,
                "a finished task was lost in a take-over");
}

static void start(struct peer *worker, const struct mr_assignment *assignment)
{
    struct attempt *attempt = MR_NEW(&world.arena, struct attempt);
    *attempt = (struct attempt){assignment->attempt, worker, .is_running = true};
    *MR_PUSH(&world.arena, worker->attempts) = attempt;
    schedule(below(world.task_time), (struct event){finish, attempt, &worker->host});
}

static void obey(struct peer *worker, struct mr_message order)
{
    MR_EACH(each, worker->attempts) {
        struct attempt *attempt = *each;
        if (order.type == MR_MESSAGE_WELCOME && attempt->is_held) {
            sights[SAW_OFFER]++;
            send_report(attempt, MR_MESSAGE_OFFER, MR_SUCCEEDED);
        } else if (order.type == MR_MESSAGE_RELEASE) {
            attempt->is_held &= !mr_release_covers(order.body, &attempt->name);
        } else if (order.type == MR_MESSAGE_KILL &&
                   ((struct mr_attempt *)order.body)->serial == attempt->name.serial) {
            if (attempt->is_running)
                send_report(attempt, MR_MESSAGE_REPORT, MR_KILLED);
            attempt->is_running = attempt->is_held = false;
        }
    }
    if (order.type == MR_MESSAGE_WELCOME)
        send_to_master(worker->leader, MR_MESSAGE_READY, NULL);
    else if (order.type == MR_MESSAGE_ASSIGN)
        start(worker, order.body);
}

static void introduce(struct peer *worker)
{
    static const char *programs[] = {PROGRAM};
    const char *name = worker->host.name;
    send_to_master(worker->leader, MR_MESSAGE_REGISTER,
                   &(struct mr_registration){name, name, name, SLOTS, {programs, 1}});
}

/* ---- A client. To watch its job, it submits it again. ---- */

static void see(struct job *job, const struct mr_status *status)
{
    struct mr_job_record record;
    struct mr_error error;
    REQUIRE(job->id == 0 || job->id == status->id, "job %" PRIu64 " was lost", job->id);
    job->id = status->id;
    REQUIRE(mr_schema_unpack(&world.arena, world.database.jobs[job->id].record,
                             &mr_job_record_schema, &record, &error) == 0 &&
                strcmp(record.uid, job->submission.job) == 0,
            "job %" PRIu64 " was acknowledged, and the journal does not have it", job->id);
    if (!mr_status_is_final(status))
        return;
    REQUIRE(status->state == MR_JOB_SUCCEEDED && record.status.state == MR_JOB_SUCCEEDED,
            "job %" PRIu64 " has %s, and the journal has it as %s", job->id,
            mr_job_state_names[status->state], mr_job_state_names[record.status.state]);
    job->has_succeeded = true;
}

/* ---- Whom to follow ---- */

static void choose(struct peer *peer)
{
    for (size_t i = 0; i < MASTERS && peer->leader == NULL; i++) {
        struct mr_connection *connection = peer->connections[i];
        if (connection == NULL ||
            !mr_leadership_is_followed(connection->leadership, peer->highest_epoch))
            continue;
        trace("%s follows %s", peer->host.name, connection->master->host.name);
        REQUIRE(connection->leadership.epoch >= peer->followed_epoch,
                "%s went back to an earlier epoch", peer->host.name);
        peer->followed_epoch = connection->leadership.epoch;
        peer->leader = connection;
        if (peer->job != NULL)
            send_to_master(connection, MR_MESSAGE_SUBMIT, &peer->job->submission);
        else
            introduce(peer);
    }
}

static void dial(const struct event *event)
{
    struct peer *peer = event->subject;
    struct master *master = &world.masters[event->stamp];
    if (!master->is_up || master->host.frozen_until > world.now) {
        schedule(1 + below(REDIAL_MS), (struct event){dial, peer, &peer->host, event->stamp});
        return;
    }
    struct mr_connection *connection = MR_NEW(&world.arena, struct mr_connection);
    *connection = (struct mr_connection){.master = master, .peer = peer, .is_open = {true, true}};
    peer->connections[event->stamp] = connection;
    master_accept(master, connection);
}

void peer_notice_close(struct mr_connection *connection)
{
    struct peer *peer = connection->peer;
    uint64_t place = (uint64_t)(connection->master - world.masters);
    peer->connections[place] = NULL;
    schedule(below(REDIAL_MS), (struct event){dial, peer, &peer->host, place});
    if (connection != peer->leader)
        return;
    peer->leader = NULL;
    MR_EACH(attempt, peer->attempts)
        (*attempt)->is_running = false;
    choose(peer);
}

static void hear(struct mr_connection *from, struct mr_leadership leadership)
{
    struct peer *peer = from->peer;
    from->leadership = leadership;
    peer->highest_epoch = MR_MAX(peer->highest_epoch, leadership.epoch);
    for (size_t i = 0; i < MASTERS; i++) {
        struct mr_connection *connection = peer->connections[i];
        if (connection == NULL ||
            !mr_leadership_is_outdated(connection->leadership, peer->highest_epoch))
            continue;
        if (connection != peer->leader) {
            send_to_master(connection, MR_MESSAGE_LEADERSHIP,
                           &(struct mr_leadership){MR_ROLE_LEADER, peer->highest_epoch});
            continue;
        }
        hang_up(connection, AT_PEER);
        peer_notice_close(connection);
    }
    choose(peer);
}

void peer_receive(struct mr_connection *connection, struct mr_slice frame)
{
    struct peer *peer = connection->peer;
    struct mr_message message = unpack(frame);
    if (message.type == MR_MESSAGE_LEADERSHIP)
        hear(connection, *(struct mr_leadership *)message.body);
    else if (peer->job != NULL)
        see(peer->job, message.body);
    else
        obey(peer, message);
}

static void add_peer(const char *kind, struct job *job, uint64_t delay)
{
    struct peer *peer = *MR_PUSH(&world.arena, world.peers) = MR_NEW(&world.arena, struct peer);
    peer->host.name = mr_arena_format(&world.arena, "%s %zu", kind, world.peers.count);
    peer->job = job;
    for (uint64_t place = 0; place < MASTERS; place++)
        schedule(delay + below(50), (struct event){dial, peer, &peer->host, place});
}

static void invent_job(size_t index)
{
    struct mr_arena *arena = &world.arena;
    struct job *job = &world.jobs[index];
    *job = (struct job){
        {mr_arena_format(arena, "%0*zu", MR_UID_SIZE, index), {MR_NODE_LIST, .text = ""}},
        1 + below(TASKS_MAX)};
    struct mr_node *spec = MR_PUSH(arena, job->submission.steps.children);
    const char *output = mr_arena_format(arena, "/out/%zu", index);
    *spec = (struct mr_node){MR_NODE_MAP, .text = ""};
    mr_node_put(arena, spec, (struct mr_node){.key = "job", .text = PROGRAM});
    mr_node_put(arena, spec, (struct mr_node){.key = "output", .text = output});
    mr_node_put(arena, spec, (struct mr_node){.key = "no_speculation", .text = "yes"});
    add_peer("client", job, below(world.storm_ends - world.now));
}

void peers_invent(void)
{
    for (uint64_t count = 1 + below(3); count > 0; count--)
        add_peer("worker", NULL, 0);
    world.job_count = 1 + below(JOBS_MAX);
    for (size_t index = 0; index < world.job_count; index++)
        invent_job(index);
}
