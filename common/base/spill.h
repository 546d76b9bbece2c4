/* Blocks of bytes that wait on disk, to be read back in any order and any number of times.
 *
 * One spill takes one descriptor however many lists of blocks its user keeps in it. Its file is
 * made at the first write and has no name, so it ends with the process. */
#pragma once

#include "common/base/budget.h"
#include "common/base/file.h"

/* What a task lends to anything that may spill. It is passed and kept by value. */
struct mr_spill_context {
    const char *folder; /* made when it is needed */
    struct mr_error *error;
    struct mr_budget *budget;
    uint64_t *spilled_bytes;       /* is added to, unless NULL */
    void (*progress)(void *owner); /* is called for each block, unless NULL */
    void *owner;
};

/* Accounts for a block that was read (0 bytes) or written. */
void mr_spill_note(const struct mr_spill_context *context, uint64_t written);
/* A new file without a name, open to read and write. Its path, for messages, is in `arena`. */
int mr_scratch_file_open(struct mr_arena *arena, const char *folder, struct mr_file *file,
                         struct mr_error *error);

struct mr_spilled_block {
    uint64_t offset, size, checksum;
};

typedef MR_LIST(struct mr_spilled_block) mr_spilled_blocks;

/* It lives as long as its arena. */
struct mr_spill;

struct mr_spill *mr_spill_new(struct mr_arena *arena, struct mr_spill_context context);
/* Each block is a system call, so make them some tens of KiB or more. */
int mr_spill_write(struct mr_spill *spill, struct mr_slice bytes, struct mr_spilled_block *block);
/* Replaces what `into` holds with the block's checked bytes. */
int mr_spill_read(struct mr_spill *spill, struct mr_spilled_block block, struct mr_buffer *into);
/* Forgets every block, and gives their disk space back. */
int mr_spill_clear(struct mr_spill *spill);
