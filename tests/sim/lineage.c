/* Judges the attempts that a task or a commit is told to build on. */
#include "proto/map_outputs.h"
#include "tests/sim/sim.h"

/* The winners must be finished attempts of the stage's tasks in turn. Those of a scan must tile the
 * input, up to the first with which there are enough rows. */
static void require_winners(struct world *world, const struct attempt *user, uint64_t id,
                            mr_numbers serials)
{
    const struct step *step = step_of(user);
    const struct stage *stage = &step->stages[id];
    uint64_t position = 0, rows = 0,
             enough = stage->enough_rows > 0 ? stage->enough_rows : UINT64_MAX;
    for (size_t index = 0; index < serials.count; index++) {
        const struct attempt *winner = attempt_by_serial(world, serials.items[index]);
        REQUIRE_OF(world, user, is_of_task(winner, user, id, index) && winner->has_succeeded,
                   "was given what is no finished attempt of the right task");
        REQUIRE_OF(world, user, strcmp(winner->build, user->job->durable.build) == 0,
                   "was given the work of another build");
        REQUIRE_OF(world, user, winner->begin == position, "was given maps that do not tile");
        REQUIRE_OF(world, user, rows < enough, "was given tasks past enough rows");
        position = winner->end;
        rows += winner->rows;
    }
    bool is_whole = stage->is_scan ? position == step->line_count : serials.count == stage->tasks;
    REQUIRE_OF(world, user, is_whole || rows >= enough, "was given too little");
    world->sights[SAW_CUT] += !is_whole;
}

/* Returns whether it is told of any producer. */
static bool audit_feed(struct world *world, struct attempt *reader, const struct mr_feed *feed)
{
    struct mr_arena arena = {0};
    uint64_t serials[LINES_MAX] = {0};
    size_t count = 0;
    MR_EACH(holder, feed->holders) {
        struct mr_share all = {.producer_count = LINES_MAX};
        struct mr_error error;
        mr_map_outputs outputs;
        REQUIRE(world, mr_map_outputs_unpack(&arena, holder->outputs, all, &outputs, &error) == 0,
                "%s", error.message);
        MR_EACH(output, outputs) {
            const struct worker *worker = worker_at(world, holder->address);
            const struct attempt *producer = attempt_on(world, output->serial, worker);
            REQUIRE_OF(world, reader,
                       is_on_offer(producer) && producer->link->worker == worker &&
                           holder->is_local == (worker == reader->link->worker),
                       "was sent for a run that is not there");
            serials[output->map] = output->serial;
            count++;
        }
    }
    mr_arena_free(&arena);
    if (feed->share.partition_count > 0)
        require_winners(world, reader, feed->stage, (mr_numbers){serials, count});
    for (size_t index = 0; index < count; index++)
        reader->runs_read = mix(reader->runs_read, serials[index]);
    return count > 0;
}

/* A finished task is repeated only if a task that it reads has run again since. */
static void audit_repeat(struct world *world, const struct attempt *reader)
{
    const struct attempt *latest = NULL;
    MR_EACH(each, world->attempts)
        latest = is_of_task(*each, reader, reader->name.stage, reader->name.index) ? *each : latest;
    if (latest == NULL || !is_on_offer(latest) || latest->told_on != latest->link ||
        latest->has_misread || latest->copy != NULL)
        return;
    REQUIRE_OF(world, reader, latest->runs_read != reader->runs_read, "repeats work that is done");
    world->sights[SAW_REDUCE_REDONE]++;
}

void audit_feeds(struct world *world, struct attempt *reader,
                 const struct mr_assignment *assignment)
{
    bool sees_every_producer = mr_is_stage_work(reader->name.kind);
    MR_EACH(feed, assignment->feeds)
        sees_every_producer &= audit_feed(world, reader, feed);
    if (sees_every_producer && assignment->feeds.count > 0)
        audit_repeat(world, reader);
}

static mr_numbers audit_parts(struct world *world, const struct attempt *commit, mr_parts parts)
{
    const struct step *step = step_of(commit);
    mr_numbers winners = {0};
    mr_counters ignored = {0};
    uint64_t mass = 0;
    for (uint64_t id = 0; id < step->stage_count; id++) {
        size_t first = winners.count;
        while (winners.count < parts.count &&
               attempt_by_serial(world, parts.items[winners.count].attempt)->name.stage == id) {
            const struct mr_part *part = &parts.items[winners.count];
            mass += part->size;
            *MR_PUSH(&world->arena, winners) = part->attempt;
        }
        if (step->stages[id].writes_parts)
            require_winners(world, commit, id,
                            (mr_numbers){winners.count > 0 ? winners.items + first : NULL,
                                         winners.count - first});
    }
    REQUIRE_OF(world, commit, winners.count == parts.count, "was given parts out of order");
    REQUIRE_OF(world, commit, mass == graph_evaluate(&world->arena, step, &ignored),
               "was given parts in which rows are lost or doubled");
    return winners;
}

static bool are_equal(mr_numbers a, mr_numbers b)
{
    bool are_same = a.count == b.count;
    for (size_t i = 0; are_same && i < a.count; i++)
        are_same = a.items[i] == b.items[i];
    return are_same;
}

void audit_commit(struct world *world, const struct attempt *commit,
                  const struct mr_assignment *assignment)
{
    struct step *step = step_of(commit);
    mr_numbers winners = audit_parts(world, commit, assignment->commit.parts);
    bool is_last = commit->name.step + 1 == commit->job->step_count;
    REQUIRE_OF(world, commit, assignment->destination.is_final == is_last,
               "has the wrong destination");
    for (uint64_t earlier = 0; is_last && earlier < commit->name.step; earlier++)
        REQUIRE_OF(world, commit, commit->job->durable.steps[earlier].is_committed,
                   "publishes while another step may fail");
    if (is_last)
        require_counters(world, commit->job, assignment->commit.counters);
    step->has_winners &= step->winners_in == commit->name.generation;
    REQUIRE_OF(world, commit, !step->has_winners || are_equal(winners, step->winners),
               "has other winners than the commit before it");
    world->sights[SAW_REPEATED_COMMIT] += step->has_winners;
    step->winners = winners;
    step->winners_in = commit->name.generation;
    step->has_winners = true;
}
