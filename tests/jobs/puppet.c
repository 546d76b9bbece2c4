/* A job whose attempts do what a test has scripted. It counts lines, each of which is one letter.
 *
 * On meeting a letter, a map or a reduce looks in the folder `stage`, where N counts the visits:
 *
 *   PHASE.LETTER.N.visit    it makes this link, which points at "EXECUTOR_PID WORKER_PID"
 *   PHASE.LETTER.N.act      if this is there, it does what it says: hold, fail, crash, exit or hog
 *   PHASE.LETTER.released   ends a hold */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/jobs/puppet.h"

enum { POLL_MICROSECONDS = 5000, EXIT_STATUS = 7, HOGGED_MIB = 400 };

struct puppet {
    const char *stage;
};

static const struct mr_setting parameters[] = {
    {MR_PARAMETER(struct puppet, stage, MR_SETTING_PATH), "the folder with the script",
     .required = true},
    {0},
};

static int setup(void *state, struct mr_setup *setup)
{
    setup->partitioning = MR_BY_FUNCTION;
    mr_declare_column(setup, "letter");
    mr_declare_column(setup, "count");
    return 0;
}

static void hold(struct mr_task *task, const char *stem)
{
    const char *released = mr_arena_format(task->arena, "%s.released", stem);
    while (!mr_path_exists(released))
        (void)usleep(POLL_MICROSECONDS);
}

/* By a signal that the sanitizers leave alone, and with no core dump. */
static int crash(void)
{
    (void)prctl(PR_SET_DUMPABLE, 0);
    return raise(SIGTRAP);
}

static int perform(struct mr_task *task, const char *stem, struct mr_slice act)
{
    if (mr_slice_equal(act, mr_slice_of("fail")))
        return mr_fail(task->error, MR_ERROR_SYSTEM, "the puppet was told to fail");
    (void)fputs("the puppet's last words\n", stderr);
    if (mr_slice_equal(act, mr_slice_of("crash")))
        return crash();
    if (mr_slice_equal(act, mr_slice_of("exit")))
        _exit(EXIT_STATUS);
    if (mr_slice_equal(act, mr_slice_of("hog")))
        for (int i = 0; i < HOGGED_MIB; i++)
            memset(mr_arena_allocate(task->arena, MR_MIB, 1), 1, MR_MIB);
    hold(task, stem);
    return 0;
}

int puppet_visit(const char *stage, struct mr_task *task, const char *phase, char letter)
{
    const char *stem = mr_arena_format(task->arena, "%s/%s.%c", stage, phase, letter);
    const char *processes = mr_arena_format(task->arena, "%d %d", getpid(), getppid());
    int number = 0;
    for (; symlink(processes, mr_arena_format(task->arena, "%s.%d.visit", stem, number)) != 0;
         number++)
        if (errno != EEXIST)
            return mr_fail_errno(task->error, "cannot write in %s", stage);

    const char *script = mr_arena_format(task->arena, "%s.%d.act", stem, number);
    if (!mr_path_exists(script))
        return 0;
    struct mr_buffer *act = mr_buffer_new(task->arena);
    if (mr_file_load(script, MR_KIB, act, task->error) != 0)
        return -1;
    return perform(task, stem, mr_buffer_slice(act));
}

static int map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    for (size_t i = 0; i < batch->count; i++) {
        mr_key_put_text(mr_emit_begin(task), batch->lines[i], MR_ASCENDING);
        mr_emit_end(task);
        if (puppet_visit(((struct puppet *)state)->stage, task, "map", batch->lines[i].data[0]) !=
            0)
            return -1;
    }
    mr_count(task, "LETTERS", batch->count);
    return 0;
}

static uint64_t partition(void *state, struct mr_slice partition_part, uint64_t reducers)
{
    return (uint64_t)(partition_part.data[0] - 'a');
}

static int reduce(void *state, struct mr_group *group, struct mr_task *task)
{
    uint64_t count = 0;
    while (mr_group_next(group))
        count++;
    mr_row_text(task, (struct mr_slice){group->key.data, 1});
    mr_integer_print(mr_row_cell(task), count);
    mr_row_end(task);
    return puppet_visit(((struct puppet *)state)->stage, task, "reduce", group->key.data[0]);
}

static const struct mr_job puppet_job = {
    .name = "puppet",
    .summary = "does what a test has scripted",
    .example = "mrctl run puppet -i letters/ -p stage=script/",
    .parameters = parameters,
    .state_size = sizeof(struct puppet),
    .setup = setup,
    .map = map,
    .partition = partition,
    .reduce = reduce,
};

const struct mr_job *const mr_extra_jobs[] = {&puppet_job, &weave_job, NULL};
