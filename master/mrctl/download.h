/* With --upload, the result goes to the master's spool, and mrctl brings it to the folder of -o. */
#pragma once

#include "master/mrctl/command.h"

/* Tries now whether the folder can be written, and leaves it alone. */
int mr_download_check(struct mr_command *command, const struct mr_destination *destination,
                      mr_stored_files inputs);
/* Publishes the result as the folder that its job was submitted with, if there is one and it is not
 * there yet. Returns 1, or 0 if the result is to be printed. */
int mr_download(struct mr_command *command, const char *result);
