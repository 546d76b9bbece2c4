#include "common/storage/sink.h"

#include "common/base/checksum.h"

#define APPEND_SIZE_MAX (4 * MR_MIB)

int mr_sink_open(struct mr_arena *arena, const struct mr_destination *destination,
                 struct mr_part part, const char *scratch_folder, struct mr_sink *sink,
                 struct mr_error *error)
{
    *sink =
        (struct mr_sink){.destination = destination, .part = part, .digest = mr_digest_new(arena)};
    if (mr_storage_find(destination->output, &sink->storage, error) != 0)
        return -1;
    if (sink->storage->writer_new != NULL)
        sink->writer = sink->storage->writer_new(arena, destination, scratch_folder);
    enum mr_compression compression = mr_compression_of(part.name);
    if (compression == MR_PLAIN)
        return 0;
    sink->compressed = mr_buffer_new(arena);
    return mr_codec_open(arena, compression, true, &sink->codec, error);
}

int mr_sink_write(struct mr_sink *sink, struct mr_slice bytes, bool is_last, struct mr_error *error)
{
    if (sink->codec != NULL) {
        sink->compressed->size = 0;
        if (mr_codec_compress(sink->codec, bytes, is_last, sink->compressed, error) != 0)
            return -1;
        bytes = mr_buffer_slice(sink->compressed);
    }
    mr_digest_add(sink->digest, bytes);
    if (is_last)
        sink->part.checksum = mr_digest_value(sink->digest);
    if (sink->writer != NULL)
        return sink->storage->write(sink->writer, &sink->part, bytes, is_last, error);
    do {
        struct mr_slice piece = {bytes.data, MR_MIN(bytes.size, APPEND_SIZE_MAX)};
        bytes = mr_slice_from(bytes, piece.size);
        if (sink->storage->append(sink->destination, &sink->part, piece, is_last && bytes.size == 0,
                                  error) != 0)
            return -1;
        sink->part.size += piece.size;
    } while (bytes.size > 0);
    return 0;
}
