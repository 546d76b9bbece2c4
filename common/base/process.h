/* Other processes, as /proc shows them, and what we pass on to them. One that has gone has no
 * children and no memory. */
#pragma once

#include <sys/types.h>

#include "common/base/memory.h"

/* The soft limit of open files that the daemon was started with, before it raised its own. Users'
 * commands get it back, since select(2) fails on a descriptor from 1024 on. */
extern uint64_t mr_given_file_limit;

mr_numbers mr_process_children(struct mr_arena *arena, pid_t process);
/* Its private resident bytes. */
uint64_t mr_process_memory(pid_t process);
/* The same, of all that descend from it. */
uint64_t mr_descendants_memory(pid_t process);
