/* What a waiting user sees on stderr: notes, what the job waits for, and on a terminal a bar. */
#pragma once

#include "master/mrctl/command.h"

/* Zero all but the command. */
struct mr_progress_view {
    struct mr_command *command;
    size_t notes_shown;
    const char *waiting_shown;
    bool has_bar;
    uint64_t percent; /* the most so far, since a master that restarts counts anew */
};

void mr_progress_show(struct mr_progress_view *view, const struct mr_status *status);
/* Warns of those that mean trouble, and lists those that commands have reported. */
void mr_counters_show(mr_counters counters);
/* Takes the bar away, so that a line can be printed. */
void mr_progress_clear(struct mr_progress_view *view);
