/* --upload: the input goes to the master's spool, which mirrors this machine's paths, so folders
 * and globs mean there what they mean here. Files that a job ships go there too, with or without
 * --upload. */
#pragma once

#include "master/mrctl/command.h"

/* Checks the output folder, uploads each plain input and points the steps at the copies. Returns 1,
 * or 0 if they upload and ship nothing. */
int mr_transfer_upload(struct mr_command *command, struct mr_submission *submission);
