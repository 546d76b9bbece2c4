/* Reads what a command writes to stderr. `reporter:counter:GROUP,NAME,AMOUNT` adds to the job's
 * counter `GROUP,NAME`, and `reporter:status:TEXT` says what the task is at. Of other lines, only
 * the last are kept. As in Hadoop, a line ends at CR too, which progress bars print. */
#pragma once

#include "jobs/job.h"

/* One for a task, whose commands share it. It lives as long as the task. */
struct mr_reporter {
    struct mr_task *task;
    const char *prefix;
    struct mr_buffer *name, *status;
    const char *last_lines; /* of the latest command that has ended and wrote any */
};

/* What one command has written. Start with a zeroed one. */
struct mr_stderr {
    struct mr_buffer line, tail;
};

struct mr_reporter mr_reporter_for(struct mr_task *task, const char *prefix);
void mr_reporter_read(struct mr_reporter *reporter, struct mr_stderr *from, struct mr_slice bytes);
/* Frees `from`, and returns its last lines, fit for a message. */
const char *mr_reporter_end(struct mr_reporter *reporter, struct mr_stderr *from);
/* Leaves the status and the last lines for the job's log. */
void mr_reporter_conclude(struct mr_reporter *reporter);

/* Appends about `limit` bytes at most, with those that cannot be printed escaped. */
void mr_append_printable(struct mr_buffer *into, struct mr_slice text, size_t limit);
