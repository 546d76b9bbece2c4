/* Lines from the terminal, with libedit's editing and a history that lasts. It draws on stderr. */
#pragma once

#include "common/base/buffer.h"
#include "master/mrctl/sql/signals.h"

struct mr_editor;

enum mr_line_outcome { MR_LINE_READ, MR_LINE_DROPPED /* by Ctrl-C */, MR_INPUT_ENDED };

/* It lives as long as `arena`. */
int mr_editor_open(struct mr_arena *arena, struct mr_signals *signals, struct mr_editor **opened,
                   struct mr_error *error);
/* Appends a line, with its end. Returns an mr_line_outcome, or -1. A fatal signal ends the input.
 * The terminal is as it was when this returns. */
int mr_editor_read(struct mr_editor *editor, const char *prompt, struct mr_buffer *into);
/* Adds to the history. If that cannot be saved, it says so once. */
void mr_editor_remember(struct mr_editor *editor, const char *text);
