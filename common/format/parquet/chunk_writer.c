#include "common/format/parquet/chunk_writer.h"

#include <zstd.h>

#include "common/base/checksum.h"
#include "common/format/parquet/runs.h"

enum {
    ZSTD_LEVEL = 1,
    ENTRIES_MAX = 1 << 14,
    SLOTS = 4 * ENTRIES_MAX,
    TRIAL_VALUES = 2048, /* if nearly all of so many differ, no dictionary is made */
    BOUND_SIZE_MAX = 256,
};

struct mr_chunk_writer {
    ZSTD_CCtx *zstd;
    struct mr_buffer *page, *stored, *dictionary, *codes;
    uint32_t entries;
    uint32_t offsets[ENTRIES_MAX]; /* of the entries in the dictionary */
    uint16_t slots[SLOTS];         /* entries, from 1 */
    uint64_t expanded;
};

static void release(void *zstd)
{
    ZSTD_freeCCtx(zstd);
}

struct mr_chunk_writer *mr_chunk_writer_new(struct mr_arena *arena)
{
    struct mr_chunk_writer *writer = MR_NEW(arena, struct mr_chunk_writer);
    writer->zstd = ZSTD_createCCtx();
    writer->page = mr_buffer_new(arena);
    writer->stored = mr_buffer_new(arena);
    writer->dictionary = mr_buffer_new(arena);
    writer->codes = mr_buffer_new(arena);
    mr_arena_defer(arena, release, writer->zstd);
    return writer;
}

/* With its size in front, if that varies. */
MR_INLINE struct mr_slice plain_value(const char *at, size_t width)
{
    return (struct mr_slice){at, width > 0 ? width : sizeof(uint32_t) + le32toh(mr_load32(at))};
}

MR_INLINE size_t slot_of(struct mr_slice value)
{
    uint64_t hash = value.size > 2 * sizeof(uint64_t)
                        ? mr_checksum(value, 0)
                        : mr_padded_word(value, 0) + 0xc2b2ae3d27d4eb4fU * mr_padded_word(value, 8);
    return ((hash ^ hash >> 32) * 0x9e3779b97f4a7c15U) >> 48 & (SLOTS - 1);
}

/* False if the dictionary is full. */
MR_INLINE bool find_code(struct mr_chunk_writer *writer, struct mr_slice value, uint32_t *code)
{
    size_t slot = slot_of(value);
    for (; writer->slots[slot] != 0; slot = (slot + 1) % SLOTS) {
        *code = writer->slots[slot] - 1U;
        struct mr_slice entry = {writer->dictionary->data + writer->offsets[*code], value.size};
        if (mr_padded_shared(entry, value) == value.size)
            return true;
    }
    if (writer->entries == ENTRIES_MAX)
        return false;
    writer->offsets[ *code = writer->entries++] = (uint32_t)writer->dictionary->size;
    writer->slots[slot] = (uint16_t)writer->entries;
    mr_buffer_append(writer->dictionary, value);
    return true;
}

MR_INLINE bool encode_values(struct mr_chunk_writer *writer, const struct mr_leaf_writer *leaf,
                             size_t width)
{
    uint32_t *codes = (uint32_t *)mr_buffer_reserve(writer->codes, leaf->present * sizeof *codes);
    const char *at = leaf->plain.data;
    for (size_t i = 0, count = leaf->present; i < count; i++) {
        struct mr_slice value = plain_value(at, width);
        if (!find_code(writer, value, &codes[i]) ||
            (i == TRIAL_VALUES && writer->entries > TRIAL_VALUES - TRIAL_VALUES / 16))
            return false;
        at += value.size;
    }
    return true;
}

static bool make_dictionary(struct mr_chunk_writer *writer, const struct mr_leaf_writer *leaf)
{
    if (leaf->physical == PHYSICAL_BOOLEAN || leaf->present == 0)
        return false;
    memset(writer->slots, 0, sizeof writer->slots);
    writer->entries = 0;
    writer->dictionary->size = 0;
    bool is_made = leaf->width == sizeof(int64_t)   ? encode_values(writer, leaf, sizeof(int64_t))
                   : leaf->width == sizeof(int32_t) ? encode_values(writer, leaf, sizeof(int32_t))
                                                    : encode_values(writer, leaf, leaf->width);
    return is_made && writer->entries <= leaf->present / 2;
}

/* zstd's own checksum guards the page, and every reader checks that. */
static int put_page(struct mr_chunk_writer *writer, int kind, uint64_t count, int encoding,
                    struct mr_slice page, struct mr_buffer *into, struct mr_error *error)
{
    size_t room = ZSTD_compressBound(page.size), start = into->size;
    char *stored = mr_buffer_reserve(writer->stored, room);
    if (writer->zstd == NULL ||
        ZSTD_isError(ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL)) ||
        ZSTD_isError(ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1)) ||
        ZSTD_isError(room = ZSTD_compress2(writer->zstd, stored, room, page.data, page.size)))
        return mr_fail(error, MR_ERROR_SYSTEM, "no memory for compression");
    struct mr_thrift_writer header = {into};
    mr_thrift_put_i32(&header, PAGE_KIND, kind);
    mr_thrift_put_i32(&header, PAGE_EXPANDED_SIZE, (int64_t)page.size);
    mr_thrift_put_i32(&header, PAGE_STORED_SIZE, (int64_t)room);
    struct mr_thrift_writer data =
        mr_thrift_begin(&header, kind == DATA_PAGE ? PAGE_DATA : PAGE_DICTIONARY);
    mr_thrift_put_i32(&data, DATA_VALUES, (int64_t)count);
    mr_thrift_put_i32(&data, DATA_ENCODING, encoding);
    if (kind == DATA_PAGE) {
        mr_thrift_put_i32(&data, DATA_DEFINITION_ENCODING, ENCODING_RLE);
        mr_thrift_put_i32(&data, DATA_REPETITION_ENCODING, ENCODING_RLE);
    }
    mr_thrift_end(&data);
    mr_thrift_end(&header);
    writer->expanded += into->size - start + page.size;
    mr_buffer_append(into, (struct mr_slice){stored, room});
    return 0;
}

static void put_levels(struct mr_buffer *page, const struct mr_leaf_writer *leaf,
                       const struct mr_buffer *levels, unsigned greatest)
{
    if (greatest == 0)
        return;
    mr_buffer_reserve(page, sizeof(uint32_t));
    size_t start = page->size += sizeof(uint32_t);
    if (leaf->leaf->is_nested || leaf->present < leaf->count) {
        mr_runs_write(page, (const uint32_t *)levels->data, leaf->count, mr_bits_needed(greatest));
    } else {
        mr_put_varint(page, 2 * leaf->count);
        mr_buffer_append_byte(page, 1);
    }
    mr_store32(page->data + start - sizeof(uint32_t), htole32((uint32_t)(page->size - start)));
}

static struct mr_slice make_page(struct mr_chunk_writer *writer, const struct mr_leaf_writer *leaf,
                                 bool is_coded)
{
    struct mr_buffer *page = writer->page;
    page->size = 0;
    put_levels(page, leaf, &leaf->repetitions, leaf->leaf->repetition);
    put_levels(page, leaf, &leaf->definitions, leaf->leaf->definition);
    if (is_coded) {
        unsigned width = MR_MAX(mr_bits_needed(writer->entries - 1), 1);
        mr_buffer_append_byte(page, (char)width);
        mr_runs_write(page, (const uint32_t *)writer->codes->data, leaf->present, width);
    } else if (leaf->physical == PHYSICAL_BOOLEAN) {
        mr_bits_write(page, (const uint32_t *)leaf->plain.data, leaf->present, 1);
    } else {
        mr_buffer_append(page, mr_buffer_slice(&leaf->plain));
    }
    return mr_buffer_slice(page);
}

/* A number that sorts as the value does, or as its first bytes do. */
MR_INLINE uint64_t rank_of(enum mr_physical_type physical, struct mr_slice value)
{
    const uint64_t sign = (uint64_t)1 << 63;
    uint64_t word = le64toh(mr_load64(value.data));
    switch (physical) {
    case PHYSICAL_INT32:
        return word << 32 ^ sign;
    case PHYSICAL_INT64:
        return word ^ sign;
    case PHYSICAL_DOUBLE:
        return (word & sign) != 0 ? ~word : word ^ sign;
    case PHYSICAL_FIXED_BYTES:
        return mr_padded_word(value, 0) ^ sign;
    default:
        return mr_padded_word(value, 0);
    }
}

struct bound {
    struct mr_slice value;
    uint64_t rank;
};

MR_INLINE bool is_below(struct bound a, struct bound b)
{
    return a.rank != b.rank ? a.rank < b.rank : mr_slice_compare(a.value, b.value) < 0;
}

static bool is_nan(enum mr_physical_type physical, struct mr_slice value)
{
    const uint64_t infinity = 0x7ff0000000000000U;
    return physical == PHYSICAL_DOUBLE && (le64toh(mr_load64(value.data)) & INT64_MAX) > infinity;
}

static void put_statistics(struct mr_thrift_writer *column, const struct mr_leaf_writer *leaf,
                           struct mr_slice plain)
{
    struct bound least = {.rank = UINT64_MAX}, greatest = {0};
    for (const char *at = plain.data;
         at < plain.data + plain.size && leaf->physical != PHYSICAL_BOOLEAN;) {
        struct mr_slice value = plain_value(at, leaf->width);
        at += value.size;
        value = mr_slice_from(value, leaf->width == 0 ? sizeof(uint32_t) : 0);
        struct bound bound = {value, rank_of(leaf->physical, value)};
        least = least.value.data == NULL || is_below(bound, least) ? bound : least;
        greatest = greatest.value.data == NULL || is_below(greatest, bound) ? bound : greatest;
    }
    struct mr_thrift_writer statistics = mr_thrift_begin(column, COLUMN_STATISTICS);
    mr_thrift_put_i64(&statistics, BOUND_NULLS, (int64_t)(leaf->count - leaf->present));
    if (greatest.value.data != NULL && !is_nan(leaf->physical, greatest.value) &&
        MR_MAX(least.value.size, greatest.value.size) <= BOUND_SIZE_MAX) {
        mr_thrift_put_bytes(&statistics, BOUND_MAX, greatest.value);
        mr_thrift_put_bytes(&statistics, BOUND_MIN, least.value);
    }
    mr_thrift_end(&statistics);
}

static void describe_column(struct mr_thrift_writer *column, const struct mr_leaf_writer *leaf,
                            bool is_coded)
{
    static const int encodings[] = {ENCODING_PLAIN, ENCODING_RLE, ENCODING_RLE_DICTIONARY};
    size_t used = MR_COUNT(encodings) - !is_coded;
    mr_thrift_put_i32(column, COLUMN_PHYSICAL, leaf->physical);
    mr_thrift_put_list(column, COLUMN_ENCODINGS, MR_THRIFT_I32, used);
    for (size_t i = 0; i < used; i++)
        mr_thrift_put_i32(column, 0, encodings[i]);
    mr_thrift_put_list(column, COLUMN_PATH, MR_THRIFT_BYTES, leaf->leaf->path.count);
    MR_EACH(name, leaf->leaf->path)
        mr_thrift_put_bytes(column, 0, mr_slice_of(*name));
    mr_thrift_put_i32(column, COLUMN_CODEC, CODEC_ZSTD);
    mr_thrift_put_i64(column, COLUMN_VALUES, (int64_t)leaf->count);
}

int mr_chunk_write(struct mr_chunk_writer *writer, const struct mr_leaf_writer *leaf,
                   uint64_t offset, struct mr_buffer *into, struct mr_thrift_writer *group,
                   uint64_t *expanded, struct mr_error *error)
{
    bool is_coded = make_dictionary(writer, leaf);
    struct mr_slice distinct = mr_buffer_slice(is_coded ? writer->dictionary : &leaf->plain);
    size_t start = into->size;
    writer->expanded = 0;
    if (is_coded && put_page(writer, DICTIONARY_PAGE, writer->entries, ENCODING_PLAIN, distinct,
                             into, error) != 0)
        return -1;
    uint64_t data_offset = offset + into->size - start;
    if (put_page(writer, DATA_PAGE, leaf->count,
                 is_coded ? ENCODING_RLE_DICTIONARY : ENCODING_PLAIN,
                 make_page(writer, leaf, is_coded), into, error) != 0)
        return -1;
    struct mr_thrift_writer chunk = mr_thrift_begin(group, 0);
    mr_thrift_put_i64(&chunk, CHUNK_OFFSET, 0);
    struct mr_thrift_writer column = mr_thrift_begin(&chunk, CHUNK_COLUMN);
    describe_column(&column, leaf, is_coded);
    mr_thrift_put_i64(&column, COLUMN_EXPANDED_SIZE, (int64_t)writer->expanded);
    mr_thrift_put_i64(&column, COLUMN_STORED_SIZE, (int64_t)(into->size - start));
    mr_thrift_put_i64(&column, COLUMN_DATA_OFFSET, (int64_t)data_offset);
    if (is_coded)
        mr_thrift_put_i64(&column, COLUMN_DICTIONARY_OFFSET, (int64_t)offset);
    put_statistics(&column, leaf, distinct);
    mr_thrift_end(&column);
    mr_thrift_end(&chunk);
    *expanded += writer->expanded;
    return 0;
}
