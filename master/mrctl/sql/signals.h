/* Signals as events. They are blocked, and read from a descriptor, so that one which comes just
 * before a wait still ends that wait. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "common/base/error.h"

struct mr_signals {
    int descriptor;
    sigset_t before; /* the mask */
    int fatal;       /* the SIGTERM or SIGHUP that has come, or 0 */
};

/* Takes SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH and SIGCHLD, but for those that are ignored. */
int mr_signals_open(struct mr_signals *signals, struct mr_error *error);
/* Waits, and returns a signal's number; or 0 if `input`, which may be -1, can be read. */
int mr_signals_wait(struct mr_signals *signals, int input, struct mr_error *error);
/* Does what Ctrl-Z asks, and returns when the process goes on. */
int mr_signals_suspend(struct mr_error *error);
/* Lets signals through again. If a fatal one has come, the process ends of it. */
int mr_signals_close(struct mr_signals *signals, struct mr_error *error);
