#include "common/storage/dictionary.h"

#include "common/storage/record_limit.h"

enum { XZ_STREAM_HEAD = 12, XZ_LOOK = 96, XZ_LZMA2 = 0x21, XZ_LARGEST_CODE = 40 };
enum { XZ_MORE_FILTERS = 0x03, XZ_HAS_PACKED_SIZE = 0x40, XZ_HAS_EXPANDED_SIZE = 0x80 };

/* At their largest settings: the tables for one block, and a block before and after. */
#define BZIP2_BYTES (4 * MR_MIB)
#define LZ4_BYTES (8 * MR_MIB)

static unsigned take_byte(struct mr_slice *bytes)
{
    unsigned byte = bytes->size > 0 ? (unsigned char)bytes->data[0] : 0;
    *bytes = mr_slice_from(*bytes, bytes->size > 0);
    return byte;
}

static void skip_number(struct mr_slice *bytes)
{
    while (take_byte(bytes) & 0x80)
        continue;
}

/* A block's header has its size, flags, two optional numbers, and then filters, each an id and
 * sized properties. What is malformed gives 0 here, and an error from the expander. */
static size_t xz_dictionary_size(struct mr_slice header)
{
    bool has_block = take_byte(&header) != 0;
    unsigned flags = take_byte(&header);
    if (flags & XZ_HAS_PACKED_SIZE)
        skip_number(&header);
    if (flags & XZ_HAS_EXPANDED_SIZE)
        skip_number(&header);
    for (unsigned left = flags & XZ_MORE_FILTERS; left > 0; left--) {
        skip_number(&header);
        size_t properties = take_byte(&header);
        header = mr_slice_from(header, MR_MIN(properties, header.size));
    }
    unsigned filter = take_byte(&header), properties = take_byte(&header),
             code = take_byte(&header);
    if (!has_block || filter != XZ_LZMA2 || properties != 1 || code > XZ_LARGEST_CODE)
        return 0;
    return (size_t)(2 + code % 2) << (code / 2 + 11);
}

int mr_dictionary_size(const struct mr_storage *storage, const struct mr_stored_file *file,
                       enum mr_compression compression, size_t *size, struct mr_error *error)
{
    char bytes[XZ_LOOK];
    struct mr_slice start = {bytes, MR_MIN(sizeof bytes, file->size)};
    *size = compression == MR_BZIP2 ? BZIP2_BYTES : compression == MR_LZ4 ? LZ4_BYTES : 0;
    if (compression != MR_XZ || start.size <= XZ_STREAM_HEAD)
        return 0;
    if (storage->read(file, 0, bytes, start.size, error) != 0)
        return -1;
    *size = xz_dictionary_size(mr_slice_from(start, XZ_STREAM_HEAD));
    return 0;
}

/* A dictionary may take five eighths of what the programs leave. */
static size_t ample_memory(size_t dictionary_size)
{
    return 2 * dictionary_size + 16 * MR_MIB;
}

int mr_dictionary_admit(const char *path, size_t size, uint64_t used, struct mr_error *error)
{
    used = MR_MIN(used, size);
    if (!mr_can_hold_once(used))
        return mr_fail(error, MR_ERROR_INPUT,
                       "%s takes %zu MiB to expand, which is too much for the worker's --memory; "
                       "give it %zuM, or compress the file with a smaller window or dictionary",
                       path, size / MR_MIB, ample_memory(size) / MR_MIB);
    return mr_held_once_grows("the dictionary", path, used, error);
}
