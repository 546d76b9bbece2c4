/* Deals a stage's files out to tasks: small ones several to a task, large ones in ranges. */
#pragma once

#include "common/graph/stage.h"

/* How the input is dealt out to maps. With all zero, that is the engine's choice. */
struct mr_splitting {
    bool keeps_files_apart; /* each map reads one file, and each file has a map */
    bool starts_with_largest_file;
    uint64_t lines_per_map;    /* in place of --split-size */
    uint64_t maps, least_size; /* wishes, which --split-size overrules */
    bool repeats_keys;         /* each map spends time on every key, so larger ones pay */
};

struct mr_split_request {
    struct mr_splitting wishes;
    uint64_t size; /* --split-size, or 0 */
    uint64_t slots;
    void (*progress)(void *owner); /* while lines are counted */
    void *owner;
};

/* Appends to the stage's tasks. */
int mr_split_files(struct mr_arena *arena, struct mr_stage *stage,
                   const struct mr_split_request *request, struct mr_error *error);
/* A note if one large file that cannot be cut will leave slots idle, or else NULL. */
const char *mr_note_on_idle_slots(struct mr_arena *arena, mr_stage_files files, uint64_t slots);
/* A guess at the size of its text. */
uint64_t mr_file_weight(const struct mr_stored_file *file);
