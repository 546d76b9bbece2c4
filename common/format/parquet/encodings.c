#include "common/format/parquet/encodings.h"

#include <inttypes.h>

#include "common/format/parquet/runs.h"
#include "common/format/parquet/thrift.h"

enum { BLOCK_SIZE_MAX = 1 << 20 };

/* After the first number come blocks of differences. A block has its least difference, then the
 * widths of its miniblocks, then those, which hold what each difference has above the least. */
struct deltas {
    struct mr_slice *from;
    uint64_t miniblocks, miniblock_size, left, last;
    size_t width;
    char *to;
};

static void put_number(struct deltas *deltas)
{
    mr_store64(deltas->to, htole64(deltas->last));
    deltas->to += deltas->width;
    deltas->left--;
}

static bool take_block(struct deltas *deltas)
{
    struct mr_slice *from = deltas->from;
    int64_t least;
    if (!mr_take_zigzag(from, &least) || from->size < deltas->miniblocks)
        return false;
    const unsigned char *widths = (const unsigned char *)from->data;
    *from = mr_slice_from(*from, deltas->miniblocks);
    for (size_t i = 0; i < deltas->miniblocks && deltas->left > 0; i++) {
        size_t count = MR_MIN(deltas->left, deltas->miniblock_size);
        if (widths[i] > 64 || count * widths[i] > 8 * from->size)
            return false;
        for (size_t at = 0; at < count; at++) {
            deltas->last += (uint64_t)least + mr_bits_at(from->data, at, widths[i]);
            put_number(deltas);
        }
        *from = mr_slice_from(*from, MR_MIN(deltas->miniblock_size * widths[i] / 8, from->size));
    }
    return true;
}

/* Appends numbers of `width` bytes. */
static bool take_deltas(struct mr_slice *from, uint64_t most, size_t width, struct mr_buffer *into)
{
    struct deltas deltas = {from, .width = width};
    uint64_t block_size;
    int64_t first;
    if (!mr_take_varint(from, &block_size) || !mr_take_varint(from, &deltas.miniblocks) ||
        !mr_take_varint(from, &deltas.left) || !mr_take_zigzag(from, &first) ||
        block_size > BLOCK_SIZE_MAX || deltas.miniblocks == 0 || deltas.miniblocks > block_size ||
        deltas.left > MR_MIN(most, MR_PARQUET_PAGE_SIZE_MAX / width))
        return false;
    deltas.miniblock_size = block_size / deltas.miniblocks;
    deltas.last = (uint64_t)first;
    deltas.to = mr_buffer_reserve(into, deltas.left * width);
    into->size += deltas.left * width;
    if (deltas.left > 0)
        put_number(&deltas);
    while (deltas.left > 0)
        if (!take_block(&deltas))
            return false;
    return true;
}

/* Each value is a prefix of the one before, if there are `prefixes`, and then bytes of its own. */
static bool join_values(const struct mr_parquet_leaf *leaf, struct mr_slice prefixes,
                        struct mr_slice sizes, struct mr_slice bytes, struct mr_buffer *plain)
{
    size_t head = leaf->width == 0 ? sizeof(uint32_t) : 0, last_size = 0;
    for (size_t at = 0; at < sizes.size; at += sizeof(uint32_t)) {
        size_t shared = at < prefixes.size ? le32toh(mr_load32(prefixes.data + at)) : 0;
        size_t own = le32toh(mr_load32(sizes.data + at)), size = shared + own;
        if (shared > last_size || own > bytes.size || (head == 0 && size != leaf->width) ||
            plain->size + head + size > MR_PARQUET_PAGE_SIZE_MAX)
            return false;
        char *to = mr_buffer_reserve(plain, head + size);
        mr_store32(to, htole32((uint32_t)size));
        memcpy(mempcpy(to + head, to - last_size, shared), bytes.data, own);
        bytes = mr_slice_from(bytes, own);
        plain->size += head + size;
        last_size = size;
    }
    return true;
}

static bool take_byte_arrays(const struct mr_parquet_leaf *leaf, bool has_prefixes,
                             struct mr_slice encoded, uint64_t most, struct mr_buffer *plain)
{
    struct mr_buffer prefixes = {0}, sizes = {0};
    bool is_sound =
        (!has_prefixes || take_deltas(&encoded, most, sizeof(uint32_t), &prefixes)) &&
        take_deltas(&encoded, most, sizeof(uint32_t), &sizes) &&
        (!has_prefixes || prefixes.size == sizes.size) &&
        join_values(leaf, mr_buffer_slice(&prefixes), mr_buffer_slice(&sizes), encoded, plain);
    mr_buffer_free(&prefixes);
    mr_buffer_free(&sizes);
    return is_sound;
}

/* All values' first bytes come first, then their second bytes, and so on. */
static bool join_streams(struct mr_slice encoded, size_t width, struct mr_buffer *plain)
{
    if (width == 0 || encoded.size % width != 0)
        return false;
    char *to = mr_buffer_reserve(plain, encoded.size);
    for (size_t count = encoded.size / width, i = 0; i < count; i++)
        for (size_t byte = 0; byte < width; byte++)
            *to++ = encoded.data[byte * count + i];
    plain->size = encoded.size;
    return true;
}

int mr_parquet_make_plain(int64_t encoding, const struct mr_parquet_leaf *leaf,
                          struct mr_slice encoded, uint64_t most, struct mr_buffer *plain,
                          struct mr_error *error)
{
    bool is_sound = encoded.size == 0; /* as on a page of NULLs */
    plain->size = 0;
    switch (encoding) {
    case ENCODING_DELTA_BINARY_PACKED:
        is_sound |= (leaf->physical == PHYSICAL_INT32 || leaf->physical == PHYSICAL_INT64) &&
                    take_deltas(&encoded, most, leaf->width, plain);
        break;
    case ENCODING_DELTA_LENGTH_BYTE_ARRAY:
    case ENCODING_DELTA_BYTE_ARRAY:
        is_sound |=
            leaf->physical >= PHYSICAL_BYTES &&
            take_byte_arrays(leaf, encoding == ENCODING_DELTA_BYTE_ARRAY, encoded, most, plain);
        break;
    case ENCODING_BYTE_STREAM_SPLIT:
        is_sound |= join_streams(encoded, leaf->width, plain);
        break;
    default:
        return mr_fail(error, MR_ERROR_INPUT, "minimr cannot read its encoding, %s %" PRId64,
                       encoding == ENCODING_BIT_PACKED ? "BIT_PACKED or" : "number", encoding);
    }
    if (!is_sound)
        return mr_fail(error, MR_ERROR_INPUT,
                       "a page's values are damaged, or take more than the limit of %zu MiB",
                       MR_PARQUET_PAGE_SIZE_MAX / MR_MIB);
    return 0;
}
