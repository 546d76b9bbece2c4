/* `mrctl pipe`: a job's map or reduce as a filter, with another system's sort between them.
 *
 *   pipe.c    the command, and where a task's output goes
 *   line.c    a record as a line of text
 *   map.c     stdin's rows to lines
 *   reduce.c  sorted lines to rows
 */
#pragma once

#include "jobs/task.h"
#include "master/mrctl/command.h"

#define MR_PIPE_INPUT "/dev/stdin"
#define MR_PIPE_MEMORY (128 * MR_MIB) /* for the sorter, and as much for the job */

struct mr_pipe {
    struct mr_task task; /* first, so that a task leads back here */
    struct mr_command *command;
    struct mr_instance instance;
    mr_counters counters;
    uint32_t fingerprint;
    uint64_t records;
    struct mr_buffer *lines;
};

/* Tells the job its input's columns, and starts it. */
int mr_pipe_start(struct mr_pipe *pipe, const struct mr_layout *layout,
                  const struct mr_table *table);
int mr_pipe_map(struct mr_pipe *pipe);
int mr_pipe_reduce(struct mr_pipe *pipe);

/* A line is printable ASCII, and lines sort as their records do:
 *
 *     PARTITION <tab> GROUP KEY ORIGIN VALUE CHECK
 *
 * Each part of the key goes on from the one before. ORIGIN keeps the values of equal keys in the
 * input's order. CHECK covers the line and the job that wrote it. */
struct mr_pipe_record {
    struct mr_slice partition, group, key, origin, value;
};

uint32_t mr_pipe_fingerprint(const struct mr_instance *instance);
void mr_pipe_line_write(struct mr_pipe_record record, uint32_t fingerprint, struct mr_buffer *into);
bool mr_pipe_line_is_sound(struct mr_slice line, uint32_t fingerprint);
/* Of a sound line. The parts lie one after another in `bytes`, which they replace. */
struct mr_pipe_record mr_pipe_line_read(struct mr_slice line, struct mr_buffer *bytes);
