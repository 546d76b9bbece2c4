/* The child process that runs a worker's tasks, one at a time. It is mr-worker itself, started as
 *
 *     mr-worker --executor WORK_FOLDER SCRATCH_FOLDER WORKSPACE_BYTES MASTER KEY_FILE WORKER_BYTES
 *                          FILE_LIMIT
 *
 * with a socket to the worker as descriptor 3. */
#pragma once

#define MR_EXECUTOR_FLAG "--executor"
#define MR_EXECUTOR_SOCKET 3
#define MR_EXECUTOR_ARGUMENTS 7

/* Returns the exit status. */
int mr_executor_main(char **arguments);
