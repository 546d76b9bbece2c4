/* mrctl's own temporary folder. It can note an output that is being written on this machine, so
 * that if mrctl is killed, the next one removes that output's staging folder. */
#pragma once

#include "common/base/private_folder.h"
#include "master/mrctl/command.h"

/* Also clears up after each mrctl that has died. Removing the folder sweeps what it notes. */
int mr_run_folder_open(struct mr_command *command, struct mr_private_folder *folder);
int mr_run_folder_note(struct mr_command *command, const struct mr_private_folder *folder,
                       const char *job, const char *output);
