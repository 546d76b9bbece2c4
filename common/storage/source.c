#include "common/storage/source.h"

#include "common/base/checksum.h"
#include "common/storage/archive.h"
#include "common/storage/binary.h"
#include "common/storage/dictionary.h"
#include "common/text/scanner.h"

enum { PROBE_BYTES = 4096, COMPRESSED_BYTES = 128 * 1024, READ_AHEAD_GROWTH = 4 };

/* Moves `offset` on to where a line starts. */
static int find_line_start(const struct mr_source *source, uint64_t *offset, struct mr_error *error)
{
    const struct mr_stored_file *file = source->file;
    char bytes[PROBE_BYTES + 1]; /* one more, to see the LF after a CR */
    if (*offset == 0)
        return 0;
    for (uint64_t at = *offset - 1; *offset < file->size && at < file->size; at += PROBE_BYTES) {
        size_t size = MR_MIN(sizeof bytes, file->size - at);
        if (source->storage->read(file, at, bytes, size, error) != 0)
            return -1;
        /* Past the limit any place will do: whoever reads that line refuses it. */
        bool is_too_far = at > *offset + MR_RECORD_SIZE_MAX;
        for (size_t i = 0; i < MR_MIN(size, PROBE_BYTES); i++) {
            if (mr_is_line_end(bytes[i]) || is_too_far) {
                *offset = at + (uint64_t)(mr_after_line_end(bytes + i, bytes + size) - bytes);
                return 0;
            }
        }
    }
    *offset = file->size;
    return 0;
}

static int prepare_to_expand(struct mr_arena *arena, struct mr_source *source,
                             struct mr_error *error)
{
    enum mr_compression compression = mr_compression_of(source->file->path);
    if (compression == MR_PLAIN)
        return 0;
    if (compression <= MR_DEFLATE) {
        source->compressed = mr_buffer_new(arena);
        return mr_codec_open(arena, compression, false, &source->codec, error);
    }
    if (mr_dictionary_size(source->storage, source->file, compression, &source->dictionary_size,
                           error) != 0)
        return -1;
    int found =
        mr_archive_open_only_file(arena, source->file, compression, &source->archive, error);
    if (found == 0) {
        source->archive = NULL;
        source->offset = source->end;
    }
    return MR_MIN(found, 0);
}

int mr_source_open(struct mr_arena *arena, const struct mr_stored_file *file, struct mr_range range,
                   struct mr_source *source, struct mr_error *error)
{
    *source = (struct mr_source){.file = file, .unexpanded = MR_EMPTY};
    if (mr_storage_find(file->path, &source->storage, error) != 0 ||
        (!range.begins_at_record && find_line_start(source, &range.begin, error) != 0) ||
        (range.end > range.begin && find_line_start(source, &range.end, error) != 0))
        return -1;
    source->begin = source->offset = range.begin;
    source->end = MR_MAX(range.begin, range.end);
    if (source->storage->read_ahead > 0)
        source->fetched = mr_buffer_new(arena);
    source->has_been_identified = source->begin > 0;
    if (source->begin == 0 && source->end > 0 && file->checksum != 0)
        source->digest = mr_digest_new(arena);
    return file->size > 0 ? prepare_to_expand(arena, source, error) : 0;
}

/* Fetches the more, the more has been read, so that a look at a file's first rows stays small. */
static int read_ahead(struct mr_source *source, size_t limit, struct mr_buffer *into,
                      struct mr_error *error)
{
    if (source->ahead.size == 0) {
        uint64_t earned = MR_MAX(limit, READ_AHEAD_GROWTH * (source->offset - source->begin));
        uint64_t wanted = MR_MIN(earned, source->storage->read_ahead);
        size_t size = MR_MIN(wanted, source->end - source->offset);
        if (size == 0)
            return 0;
        char *room = mr_buffer_reserve(source->fetched, size);
        if (source->storage->read(source->file, source->offset, room, size, error) != 0)
            return -1;
        source->ahead = (struct mr_slice){room, size};
    }
    struct mr_slice taken = {source->ahead.data, MR_MIN(limit, source->ahead.size)};
    mr_buffer_append(into, taken);
    source->ahead = mr_slice_from(source->ahead, taken.size);
    source->offset += taken.size;
    return 1;
}

static int read_directly(struct mr_source *source, size_t limit, struct mr_buffer *into,
                         struct mr_error *error)
{
    size_t size = MR_MIN(limit, source->end - source->offset);
    char *room = mr_buffer_reserve(into, size);
    if (size > 0 && source->storage->read(source->file, source->offset, room, size, error) != 0)
        return -1;
    source->offset += size;
    into->size += size;
    return size > 0;
}

/* Reads what lies past the range too, which other tasks cannot check. */
static int check_checksum(struct mr_source *source, struct mr_error *error)
{
    const struct mr_stored_file *file = source->file;
    struct mr_buffer rest = {0};
    int result = 0;
    for (uint64_t at = source->offset; at < file->size && result == 0; at += rest.size) {
        rest.size = 0;
        size_t size = MR_MIN(MR_MAX(MR_MIB, source->storage->read_ahead), file->size - at);
        result = source->storage->read(file, at, mr_buffer_reserve(&rest, size), size, error);
        rest.size = size;
        mr_digest_add(source->digest, mr_buffer_slice(&rest));
    }
    mr_buffer_free(&rest);
    if (result == 0 && mr_digest_value(source->digest) != file->checksum)
        return mr_fail(error, MR_ERROR_INPUT,
                       "%s is not as the job wrote it: its checksum differs; " MR_IF_CHANGED,
                       file->path);
    source->digest = NULL;
    return result;
}

static int read_stored(struct mr_source *source, size_t limit, struct mr_buffer *into,
                       struct mr_error *error)
{
    size_t before = into->size;
    int more = (source->fetched != NULL ? read_ahead : read_directly)(source, limit, into, error);
    if (more < 0 || source->digest == NULL)
        return more;
    mr_digest_add(source->digest, mr_slice_from(mr_buffer_slice(into), before));
    return source->offset == source->end && check_checksum(source, error) != 0 ? -1 : more;
}

static int read_expanded(struct mr_source *source, size_t limit, struct mr_buffer *into,
                         struct mr_error *error)
{
    for (size_t before = into->size;;) {
        if (source->unexpanded.size == 0) {
            source->compressed->size = 0;
            if (read_stored(source, COMPRESSED_BYTES, source->compressed, error) < 0)
                return -1;
            source->unexpanded = mr_buffer_slice(source->compressed);
        }
        bool has_input = source->unexpanded.size > 0;
        if (mr_codec_expand(source->codec, &source->unexpanded, limit, into, error) != 0)
            return mr_fail_within(error, "%s", source->file->path);
        if (into->size > before)
            return 1;
        if (!has_input && mr_codec_is_whole(source->codec))
            return 0;
        if (!has_input)
            return mr_fail(error, MR_ERROR_INPUT, "%s: the compressed data is cut short",
                           source->file->path);
    }
}

int mr_source_read(struct mr_source *source, size_t limit, struct mr_buffer *into,
                   struct mr_error *error)
{
    size_t before = into->size;
    int more = source->archive != NULL ? mr_archive_read(source->archive, limit, into, error)
               : source->codec != NULL ? read_expanded(source, limit, into, error)
                                       : read_stored(source, limit, into, error);
    if (source->archive != NULL)
        source->offset = mr_archive_offset(source->archive);
    if (source->codec != NULL)
        source->dictionary_size = mr_codec_dictionary_size(source->codec);
    source->expanded += into->size - before;
    if (more > 0 && mr_dictionary_admit(source->file->path, source->dictionary_size,
                                        source->expanded, error) != 0)
        return -1;
    if (more <= 0 || source->has_been_identified)
        return more;
    source->has_been_identified = true;
    return mr_refuse_binary(source->file->path, mr_slice_from(mr_buffer_slice(into), before),
                            error) == 0
               ? 1
               : -1;
}

int mr_source_extend(struct mr_source *source, size_t size, struct mr_error *error)
{
    if (source->end == source->file->size)
        return 0;
    source->end += MR_MAX(size, 1);
    return find_line_start(source, &source->end, error) == 0 ? 1 : -1;
}
