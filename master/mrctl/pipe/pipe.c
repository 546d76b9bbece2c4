#include "master/mrctl/pipe/pipe.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "master/mrctl/progress.h"

/* Hadoop Streaming tells a command where it stands, and so does the stream job. */
static uint64_t number_in_environment(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    return text != NULL && mr_is_digit(text[0]) ? strtoull(text, NULL, 10) : fallback;
}

static int print(struct mr_task *task, struct mr_slice bytes)
{
    static const struct mr_file standard_output = {"to stdout", STDOUT_FILENO};
    if (mr_file_write(&standard_output, bytes, task->error) == 0)
        return 0;
    ((struct mr_pipe *)task)->command->has_lost_reader = errno == EPIPE;
    return -1;
}

static void write_record(struct mr_pipe *pipe, struct mr_record_head head, const char *key,
                         struct mr_buffer *origin)
{
    origin->size = 0;
    if (head.value_size > 0) {
        mr_key_put_integer(origin, (int64_t)(pipe->task.partition & INT64_MAX), MR_ASCENDING);
        mr_key_put_integer(origin, (int64_t)pipe->records++, MR_ASCENDING);
    }
    struct mr_pipe_record record = {
        {key, head.partition_size},
        mr_slice_between(key + head.partition_size, key + head.group_size),
        mr_slice_between(key + head.group_size, key + head.key_size),
        mr_buffer_slice(origin),
        {key + head.key_size, head.value_size},
    };
    mr_pipe_line_write(record, pipe->fingerprint, pipe->lines);
}

static int print_records(struct mr_task *task, struct mr_slice records)
{
    struct mr_pipe *pipe = (struct mr_pipe *)task;
    struct mr_buffer origin = {0};
    struct mr_record_head head;
    pipe->lines->size = 0;
    for (size_t at = 0; at < records.size; at += sizeof head + head.key_size + head.value_size) {
        memcpy(&head, records.data + at, sizeof head);
        write_record(pipe, head, records.data + at + sizeof head, &origin);
    }
    mr_buffer_free(&origin);
    return print(task, mr_buffer_slice(pipe->lines));
}

static int print_bad_record(struct mr_task *task, uint64_t line, const char *cause, bool is_last)
{
    struct mr_error fault; /* the cause may lie in the task's own error */
    mr_error_set(&fault, MR_ERROR_INPUT, MR_PIPE_INPUT ":%" PRIu64 ": %s", line, cause);
    if (is_last)
        *task->error = fault;
    else if (task->bad_records <= MR_BAD_RECORDS_SHOWN)
        (void)fprintf(stderr, "warning: skipped %s\n", fault.message);
    return is_last ? -1 : 0;
}

static void progress(struct mr_task *task)
{
}

static void say(struct mr_task *task, const char *text)
{
    (void)fprintf(stderr, "reporter:status:%s\n", text);
}

/* A job takes its first reducer for the one that gets the empty key. Hadoop gives that to its
 * second. */
static uint64_t own_number(bool is_map)
{
    uint64_t number = number_in_environment("mapreduce_task_partition", 0);
    uint64_t reducers = MR_MAX(number_in_environment("mapreduce_job_reduces", 1), 1);
    return is_map ? number : (number + reducers - 1) % reducers;
}

int mr_pipe_start(struct mr_pipe *pipe, const struct mr_layout *layout,
                  const struct mr_table *table)
{
    struct mr_instance *instance = &pipe->instance;
    if (mr_instance_describe(instance, layout, &table) != 0)
        return -1;
    return instance->job->start != NULL ? instance->job->start(instance->state, &pipe->task) : 0;
}

static int check_flags(struct mr_command *command)
{
    MR_EACH(flag, command->spec_flags.children)
        if (strcmp(flag->key, "params") != 0 && strcmp(flag->key, "max_bad_records") != 0)
            return mr_node_fail(flag, &command->error,
                                "a filter reads stdin and writes stdout, and has no use for this");
    return 0;
}

static int open_job(struct mr_command *command, struct mr_instance *instance)
{
    struct mr_node steps;
    if (check_flags(command) != 0)
        return -1;
    mr_node_put(&command->arena, &command->spec_flags,
                (struct mr_node){MR_NODE_TEXT, "mrctl pipe", "input", MR_PIPE_INPUT});
    if (mr_steps_build(command, &steps) != 0 ||
        mr_instance_open(&command->arena, steps.children.items, instance, &command->error) != 0)
        return -1;
    if (steps.children.count > 1 || instance->setup.input_count > 1)
        return mr_fail(&command->error, MR_ERROR_USAGE, "a filter is one step with one input");
    if (strcmp(instance->job->name, "stream") == 0)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "the commands of stream are filters already");
    return 0;
}

int mr_command_pipe(struct mr_command *command)
{
    static const struct mr_task_outlets outlets = {print_records, print, print_bad_record, progress,
                                                   say};
    struct mr_arena *arena = &command->arena;
    struct mr_pipe *pipe = MR_NEW(arena, struct mr_pipe);
    const char *phase = command->operands.items[0];
    bool is_map = strcmp(phase, "map") == 0;
    if (!is_map && strcmp(phase, "reduce") != 0)
        return mr_fail(&command->error, MR_ERROR_USAGE, "mrctl pipe takes map or reduce, not %s",
                       MR_SHOW(mr_slice_of(phase)));
    command->operands = (mr_texts){command->operands.items + 1, 1};
    *pipe = (struct mr_pipe){
        {&command->error, arena, mr_temporary_folder(), own_number(is_map), .outlets = &outlets,
         .counters = &pipe->counters,
         .facts = {.maps = 1, .reducers = 1, .spare_memory = MR_PIPE_MEMORY, .is_map = is_map}},
        command,
        .lines = mr_buffer_new(arena),
    };
    if (open_job(command, &pipe->instance) != 0)
        return -1;
    mr_task_open(&pipe->task, &pipe->instance);
    /* The two halves could not agree on which columns they are. */
    pipe->instance.setup.inputs[0].query.takes_doubles = false;
    pipe->fingerprint = mr_pipe_fingerprint(&pipe->instance);
    if ((is_map ? mr_pipe_map(pipe) : mr_pipe_reduce(pipe)) != 0)
        return -1;
    mr_hand_over_rows(&pipe->task);
    mr_counters_show(pipe->counters);
    return pipe->task.has_failed ? -1 : 0;
}
