/* The bytes of a stored file, expanded if it is compressed, or of a range of its lines.
 * The source that starts a file refuses one that is not text. If the file has a checksum, that
 * source also checks all of it on reaching the end of its own range. */
#pragma once

#include "common/storage/codec.h"
#include "common/storage/record_limit.h"
#include "common/storage/storage.h"

/* The lines that start in [begin, end). A compressed file can only be taken whole. */
struct mr_range {
    uint64_t begin, end;
    bool begins_at_record; /* known to; else the first line start from `begin` is assumed to */
};

struct mr_source {
    const struct mr_storage *storage;
    const struct mr_stored_file *file;
    uint64_t begin, offset, end; /* the range, moved to line starts */
    struct mr_buffer *fetched;   /* if the storage reads ahead */
    struct mr_slice ahead;       /* the end of `fetched`, from `offset` on */
    struct mr_codec *codec;
    struct mr_buffer *compressed;
    struct mr_slice unexpanded;
    struct mr_archive *archive;
    size_t dictionary_size;
    uint64_t expanded; /* how many bytes it has given */
    struct mr_digest *digest;
    bool has_been_identified; /* set it after opening, to take any bytes */
};

/* The source borrows `file`, and lives as long as `arena`. */
int mr_source_open(struct mr_arena *arena, const struct mr_stored_file *file, struct mr_range range,
                   struct mr_source *source, struct mr_error *error);
/* Appends 1 to `limit` bytes and returns 1, or returns 0 at the range's end. */
int mr_source_read(struct mr_source *source, size_t limit, struct mr_buffer *into,
                   struct mr_error *error);
/* Moves the end on by at least `size` bytes, to a line start. Returns 0 at the file's end. */
int mr_source_extend(struct mr_source *source, size_t size, struct mr_error *error);
