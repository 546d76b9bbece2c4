#include "common/format/parquet/compression.h"

#include <brotli/decode.h>
#include <inttypes.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

#include "common/base/library.h"
#include "common/format/parquet/definitions.h"
#include "common/storage/codec.h"

static __typeof__(snappy_uncompress) *snappy;
static __typeof__(BrotliDecoderDecompress) *brotli;
static __typeof__(LZ4_decompress_safe) *lz4;

static bool expand_snappy(struct mr_slice stored, char *into, size_t size)
{
    size_t made = size;
    return snappy(stored.data, stored.size, into, &made) == SNAPPY_OK && made == size;
}

static bool expand_brotli(struct mr_slice stored, char *into, size_t size)
{
    size_t made = size;
    return brotli(stored.size, (const uint8_t *)stored.data, &made, (uint8_t *)into) ==
               BROTLI_DECODER_RESULT_SUCCESS &&
           made == size;
}

static bool expand_zstd(struct mr_slice stored, char *into, size_t size)
{
    return ZSTD_decompress(into, size, stored.data, stored.size) == size;
}

static bool expand_gzip(struct mr_slice stored, char *into, size_t size)
{
    struct mr_arena arena = {0};
    struct mr_buffer *piece = mr_buffer_new(&arena);
    struct mr_codec *codec;
    struct mr_error error;
    bool is_sound = mr_codec_open(&arena, MR_GZIP, false, &codec, &error) == 0;
    for (size_t before = 0; is_sound && (stored.size != before || piece->size > 0);) {
        before = stored.size;
        piece->size = 0;
        is_sound =
            mr_codec_expand(codec, &stored, MR_MIB / 8, piece, &error) == 0 && piece->size <= size;
        if (is_sound && piece->size > 0) {
            into = mempcpy(into, piece->data, piece->size);
            size -= piece->size;
        }
    }
    is_sound = is_sound && size == 0 && mr_codec_is_whole(codec);
    mr_arena_free(&arena);
    return is_sound;
}

static bool expand_lz4_block(struct mr_slice stored, char *into, size_t size)
{
    return lz4(stored.data, into, (int)stored.size, (int)size) == (int)size;
}

/* Hadoop puts each block's two sizes before it. */
static bool expand_lz4_of_hadoop(struct mr_slice stored, char *into, size_t size)
{
    const size_t head = 2 * sizeof(uint32_t);
    while (stored.size >= head) {
        size_t expanded = be32toh(mr_load32(stored.data));
        struct mr_slice block = {stored.data + head, be32toh(mr_load32(stored.data + head / 2))};
        if (expanded > size || block.size > stored.size - head ||
            !expand_lz4_block(block, into, expanded))
            return false;
        stored = mr_slice_from(stored, head + block.size);
        into += expanded;
        size -= expanded;
    }
    return size == 0 && stored.size == 0;
}

/* Writers have used this one number for both forms. */
static bool expand_lz4(struct mr_slice stored, char *into, size_t size)
{
    return expand_lz4_of_hadoop(stored, into, size) || expand_lz4_block(stored, into, size);
}

static struct codec {
    const char *name;
    bool (*expand)(struct mr_slice stored, char *into, size_t size);
    const char *library; /* until it is loaded */
    struct mr_library_function function;
} codecs[] = {
    [CODEC_SNAPPY] = {"Snappy", expand_snappy, "libsnappy.so.1", {"snappy_uncompress", &snappy}},
    [CODEC_GZIP] = {"gzip", expand_gzip},
    [CODEC_LZO] = {"LZO"},
    [CODEC_BROTLI] = {"Brotli",
                      expand_brotli,
                      "libbrotlidec.so.1",
                      {"BrotliDecoderDecompress", &brotli}},
    [CODEC_LZ4] = {"LZ4", expand_lz4, "liblz4.so.1", {"LZ4_decompress_safe", &lz4}},
    [CODEC_ZSTD] = {"zstd", expand_zstd},
    [CODEC_LZ4_RAW] = {"LZ4", expand_lz4_block, "liblz4.so.1", {"LZ4_decompress_safe", &lz4}},
};

int mr_parquet_expand(int64_t codec, struct mr_slice stored, char *into, size_t size,
                      struct mr_error *error)
{
    if (codec <= CODEC_NONE || codec >= (int64_t)MR_COUNT(codecs))
        return mr_fail(error, MR_ERROR_INPUT, "its codec, number %" PRId64 ", is unknown", codec);
    struct codec *row = &codecs[codec];
    if (row->expand == NULL)
        return mr_fail(error, MR_ERROR_INPUT, "minimr cannot read its codec, %s", row->name);
    if (row->library != NULL && mr_library_load(row->library, &row->function, 1, error) != 0)
        return mr_fail_within(error, "its codec, %s, needs a library", row->name);
    row->library = NULL;
    if (!row->expand(stored, into, size))
        return mr_fail(error, MR_ERROR_INPUT, "it is damaged: a page is not sound %s data",
                       row->name);
    return 0;
}
