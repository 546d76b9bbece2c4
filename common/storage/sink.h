/* Writes one part of a result, compressed if its name says so. */
#pragma once

#include "common/storage/codec.h"
#include "common/storage/storage.h"

struct mr_sink {
    const struct mr_storage *storage;
    const struct mr_destination *destination;
    struct mr_part part;
    void *writer; /* if the storage has them */
    struct mr_codec *codec;
    struct mr_buffer *compressed;
    struct mr_digest *digest;
};

/* The sink borrows `destination` and `scratch_folder`, and lives as long as `arena`. */
int mr_sink_open(struct mr_arena *arena, const struct mr_destination *destination,
                 struct mr_part part, const char *scratch_folder, struct mr_sink *sink,
                 struct mr_error *error);
/* Each call goes to the storage, so pass large pieces. */
int mr_sink_write(struct mr_sink *sink, struct mr_slice bytes, bool is_last,
                  struct mr_error *error);
