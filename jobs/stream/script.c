#include "jobs/stream/script.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/config/secrets.h"
#include "jobs/stream/diagnosis.h"

#define READ_BYTES (128 * MR_KIB)
enum {
    TICK_MS = 50,
    LEFTOVER_SILENCE_MS = 1000,
    COMMAND_SHOWN_BYTES = 300,
    STDERR_READ_BYTES = 65536,
    STDERR_READS_MAX = 16, /* for a pipe of 1 MiB, as large pages or the command may make it */
};

static bool is_open(const struct mr_script *script, enum mr_channel channel)
{
    return script->keeper.channels[channel].path != NULL;
}

/* Returns the size. It is 0 if nothing is there yet, or at the end, which closes the channel. */
static ssize_t read_channel(struct mr_script *script, enum mr_channel channel, void *into,
                            size_t room)
{
    struct mr_file *pipe = &script->keeper.channels[channel];
    ssize_t size = pipe->path != NULL ? TEMP_FAILURE_RETRY(read(pipe->descriptor, into, room)) : 0;
    if (size == 0)
        mr_file_close(pipe);
    if (size < 0 && errno != EAGAIN)
        return mr_fail_errno(script->workplace->task->error, "cannot read from the %s",
                             script->role);
    return MR_MAX(size, 0);
}

static int read_stderr(struct mr_script *script)
{
    char bytes[STDERR_READ_BYTES];
    ssize_t size = sizeof bytes;
    for (int reads = 0; size == sizeof bytes && reads < STDERR_READS_MAX; reads++) {
        if ((size = read_channel(script, MR_STDERR, bytes, sizeof bytes)) < 0)
            return -1;
        mr_reporter_read(&script->workplace->reporter, &script->complaints,
                         (struct mr_slice){bytes, (size_t)size});
    }
    return 0;
}

/* Returns its last lines. */
static const char *stop(struct mr_script *script)
{
    mr_keeper_dismiss(&script->keeper);
    script->is_finished = true;
    return mr_reporter_end(&script->workplace->reporter, &script->complaints);
}

static int fail(struct mr_script *script, const char *what)
{
    struct mr_task *task = script->workplace->task;
    struct mr_buffer *command = mr_buffer_new(task->arena);
    const char *last_lines = mr_hide_passwords(task->arena, stop(script));
    mr_append_printable(command, mr_slice_of(mr_hide_passwords(task->arena, script->command)),
                        COMMAND_SHOWN_BYTES);
    return mr_fail(task->error, MR_ERROR_SYSTEM, "the %s `%s` %s%s%s", script->role,
                   mr_buffer_finish(command, task->arena), what,
                   last_lines[0] != '\0' ? "; its last lines of stderr:\n" : "", last_lines);
}

/* The size up to the last line end that is at or after `from`, or 0. */
static size_t whole_lines_size(const struct mr_script *script, size_t from)
{
    const struct mr_buffer *output = &script->output;
    bool ends_at_return = script->workplace->dialect->is_hadoop;
    /* A CR at the very end may be half of a CRLF. */
    for (size_t size = output->size; size > from; size--)
        if (output->data[size - 1] == '\n' ||
            (output->data[size - 1] == '\r' && ends_at_return && size < output->size))
            return size;
    return 0;
}

static int hand_over(struct mr_script *script, size_t size)
{
    if (size > 0 && script->take(script->owner, (struct mr_slice){script->output.data, size}) != 0)
        return -1;
    mr_buffer_consume(&script->output, size);
    return script->workplace->task->has_failed ? -1 : 0;
}

static int read_stdout(struct mr_script *script)
{
    struct mr_buffer *output = &script->output;
    size_t searched = output->size - (output->size > 0);
    ssize_t size =
        read_channel(script, MR_STDOUT, mr_buffer_reserve(output, READ_BYTES), READ_BYTES);
    if (size <= 0)
        return (int)size;
    output->size += (size_t)size;
    script->silent_ms = 0;
    if (hand_over(script, whole_lines_size(script, searched)) != 0)
        return -1;
    if (output->size <= mr_record_limit.size)
        return mr_record_grows("the command's output", output->size,
                               script->workplace->task->error);
    return fail(script,
                mr_arena_format(script->workplace->task->arena,
                                "printed a line that is longer than %s", mr_record_limit_text()));
}

static int write_stdin(struct mr_script *script, struct mr_slice *unwritten)
{
    struct mr_file *pipe = &script->keeper.channels[MR_STDIN];
    ssize_t size = TEMP_FAILURE_RETRY(write(pipe->descriptor, unwritten->data, unwritten->size));
    if (size < 0 && errno == EPIPE)
        mr_file_close(pipe);
    else if (size < 0 && errno != EAGAIN)
        return mr_fail_errno(script->workplace->task->error, "cannot write to the %s",
                             script->role);
    *unwritten = mr_slice_from(*unwritten, (size_t)MR_MAX(size, 0));
    return 0;
}

static bool is_success(const struct mr_script *script)
{
    return script->ending.start_error == 0 &&
           (script->ending.status == 0 || script->workplace->dialect->ignores_exit_status);
}

static int read_ending(struct mr_script *script)
{
    ssize_t size = read_channel(script, MR_NEWS, &script->ending, sizeof script->ending);
    if (size < 0 || read_stderr(script) != 0)
        return -1;
    if (size == 0)
        return fail(script, "was lost: the process that watched it was killed");
    script->has_ended = true;
    script->silent_ms = 0;
    mr_file_close(&script->keeper.channels[MR_NEWS]);
    mr_file_close(&script->keeper.channels[MR_STDIN]);
    return is_success(script)
               ? 0
               : fail(script, mr_diagnose(script->workplace, script->command, script->ending));
}

static int check_silence(struct mr_script *script)
{
    struct mr_task *task = script->workplace->task;
    if (script->has_ended || task->facts.timeout_ms == 0 ||
        script->silent_ms < task->facts.timeout_ms)
        return 0;
    const char *setting =
        script->workplace->dialect->is_hadoop ? "mapreduce.task.timeout, in ms" : "--task-timeout";
    return fail(script, mr_arena_format(task->arena, "was killed after %g s without progress (%s)",
                                        (double)task->facts.timeout_ms / 1000, setting));
}

/* Waits for a tick at most, and serves each pipe that is ready. */
static int exchange(struct mr_script *script, struct mr_slice *unwritten)
{
    struct mr_task *task = script->workplace->task;
    struct pollfd pipes[MR_CHANNELS];
    for (enum mr_channel channel = 0; channel < MR_CHANNELS; channel++)
        pipes[channel] = (struct pollfd){
            is_open(script, channel) ? script->keeper.channels[channel].descriptor : -1,
            channel == MR_STDIN ? POLLOUT : POLLIN};
    uint64_t before = mr_monotonic_ms();
    int ready = TEMP_FAILURE_RETRY(poll(pipes, MR_CHANNELS, TICK_MS));
    if (ready < 0)
        return mr_fail_errno(task->error, "cannot wait for the %s", script->role);
    mr_progress(task);
    if ((pipes[MR_STDIN].revents != 0 && write_stdin(script, unwritten) != 0) ||
        (pipes[MR_STDERR].revents != 0 && read_stderr(script) != 0))
        return -1;
    uint64_t waited = MR_MIN(mr_monotonic_ms() - before, TICK_MS); /* we may have been frozen */
    script->silent_ms = ready > 0 && !script->has_ended ? 0 : script->silent_ms + waited;
    if ((pipes[MR_STDOUT].revents != 0 && read_stdout(script) != 0) ||
        (pipes[MR_NEWS].revents != 0 && read_ending(script) != 0))
        return -1;
    return check_silence(script);
}

/* What the command has left running may still be printing its result, or may never end. */
static bool may_print_more(const struct mr_script *script)
{
    return !script->has_ended ||
           (is_open(script, MR_STDOUT) && script->silent_ms < LEFTOVER_SILENCE_MS);
}

static int see_to_end(struct mr_script *script)
{
    struct mr_slice nothing = MR_EMPTY;
    mr_file_close(&script->keeper.channels[MR_STDIN]);
    while (may_print_more(script))
        if (exchange(script, &nothing) != 0)
            return -1;
    if (is_open(script, MR_STDOUT))
        mr_count(script->workplace->task, MR_LEFTOVERS_KILLED, 1);
    if (read_stderr(script) != 0)
        return -1;
    stop(script);
    struct mr_buffer *output = &script->output;
    if (output->size > 0)
        mr_buffer_append_byte(output, '\n');
    return hand_over(script, output->size);
}

static void release(void *object)
{
    struct mr_script *script = object;
    mr_keeper_dismiss(&script->keeper);
    mr_buffer_free(&script->input);
    mr_buffer_free(&script->output);
    mr_buffer_free(&script->complaints.line);
    mr_buffer_free(&script->complaints.tail);
}

int mr_script_start(struct mr_script *script)
{
    struct mr_task *task = script->workplace->task;
    struct mr_launch launch;
    if (!script->is_finished)
        mr_arena_defer(task->arena, release, script);
    script->has_ended = script->is_finished = false;
    script->silent_ms = 0;
    if (mr_workplace_launch(script->workplace, script->command, &launch) != 0)
        return -1;
    return mr_keeper_start(&launch, &script->keeper, task->error);
}

int mr_script_feed(struct mr_script *script)
{
    struct mr_slice unwritten = mr_buffer_slice(&script->input);
    script->input.size = 0;
    while (unwritten.size > 0 && is_open(script, MR_STDIN))
        if (exchange(script, &unwritten) != 0)
            return -1;
    return is_open(script, MR_STDIN) || script->is_finished ? 0 : see_to_end(script);
}

int mr_script_finish(struct mr_script *script)
{
    if (mr_script_feed(script) != 0)
        return -1;
    return script->is_finished ? 0 : see_to_end(script);
}
