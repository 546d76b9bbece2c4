/* A temporary folder that is locked while its process lives, so that a later one can tell when it
 * has been left behind. On a disk that other hosts may share, a lock tells nothing of theirs: there
 * the name says whose it is, and only that host removes it. */
#pragma once

#include "common/base/file.h"

struct mr_private_folder {
    void (*before_removal)(const char *path); /* set it, or zero it, before opening */
    const char *path;
    struct mr_file lock;
};

/* Makes it within `parent`, and removes those that dead processes have left there. */
int mr_private_folder_open(struct mr_arena *arena, const char *parent, const char *prefix,
                           struct mr_private_folder *folder, struct mr_error *error);
/* Safe on a zeroed one. */
int mr_private_folder_remove(struct mr_private_folder *folder, struct mr_error *error);
