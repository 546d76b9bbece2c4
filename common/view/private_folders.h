/* The folders of a job's files, which a report leaves out, since it is passed on. They may stand in
 * any text: a query, a condition, the name of a column, or a cell of `filename`. */
#pragma once

#include <jansson.h>

#include "common/base/buffer.h"

/* Adds the folder of `path`, if that is on some machine's disk. */
void mr_private_folders_add(struct mr_arena *arena, mr_texts *folders, const char *path);
/* `text` with "…" for the start of each path that lies in one of the folders, or shares its first
 * two names with one. The result is `text` itself, or is in `room` until the next call. */
struct mr_slice mr_private_folders_omit(mr_texts folders, struct mr_slice text,
                                        struct mr_buffer *room);
/* The same for every text within `json`, in place. */
void mr_private_folders_omit_within(mr_texts folders, json_t *json);
