#include "common/storage/codec.h"

#define ZLIB_CONST
#include <strings.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    ZLIB_WINDOW = 15,
    GZIP_WINDOW = ZLIB_WINDOW + 16,
    GZIP_LEVEL = 4,
    GZIP_MEMORY = 8,
    OUTPUT_STEP = 128 * 1024
};

struct mr_codec {
    enum mr_compression compression;
    bool compresses, is_whole;
    z_stream gzip;
    ZSTD_CCtx *zstd_compressor;
    ZSTD_DCtx *zstd_expander;
};

const char *mr_compression_suffix(enum mr_compression compression)
{
    static const char *const suffixes[] = {"",     ".gz", ".zst", ".deflate",
                                           ".bz2", ".xz", ".lz4", ".zip"};
    return suffixes[compression];
}

enum mr_compression mr_compression_of(const char *path)
{
    const char *suffix = strrchr(path, '.');
    for (enum mr_compression kind = MR_GZIP; suffix != NULL && kind <= MR_ZIP; kind++)
        if (strcasecmp(suffix, mr_compression_suffix(kind)) == 0)
            return kind;
    return MR_PLAIN;
}

static void release(void *object)
{
    struct mr_codec *codec = object;
    if (codec->compression != MR_ZSTD)
        (void)(codec->compresses ? deflateEnd(&codec->gzip) : inflateEnd(&codec->gzip));
    ZSTD_freeCCtx(codec->zstd_compressor);
    ZSTD_freeDCtx(codec->zstd_expander);
}

static bool start(struct mr_codec *codec)
{
    int window = codec->compression == MR_GZIP ? GZIP_WINDOW : ZLIB_WINDOW;
    if (codec->compression != MR_ZSTD && codec->compresses)
        return deflateInit2(&codec->gzip, GZIP_LEVEL, Z_DEFLATED, window, GZIP_MEMORY,
                            Z_DEFAULT_STRATEGY) == Z_OK;
    if (codec->compression != MR_ZSTD)
        return inflateInit2(&codec->gzip, window) == Z_OK;
    /* Whether a window is too large depends on the task's memory: see dictionary.h. */
    if (!codec->compresses)
        return (codec->zstd_expander = ZSTD_createDCtx()) != NULL &&
               !ZSTD_isError(
                   ZSTD_DCtx_setParameter(codec->zstd_expander, ZSTD_d_windowLogMax,
                                          ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound));
    return (codec->zstd_compressor = ZSTD_createCCtx()) != NULL &&
           !ZSTD_isError(ZSTD_CCtx_setParameter(codec->zstd_compressor, ZSTD_c_checksumFlag, 1));
}

int mr_codec_open(struct mr_arena *arena, enum mr_compression compression, bool compresses,
                  struct mr_codec **codec, struct mr_error *error)
{
    *codec = MR_NEW(arena, struct mr_codec);
    **codec = (struct mr_codec){compression, compresses};
    mr_arena_defer(arena, release, *codec);
    return start(*codec) ? 0 : mr_fail(error, MR_ERROR_SYSTEM, "no memory for compression");
}

/* Runs one of zlib's two steps. */
static int step_gzip(z_stream *stream, int (*step)(z_stream *, int), int flush,
                     struct mr_slice *input, size_t limit, struct mr_buffer *output)
{
    stream->next_in = (const Bytef *)input->data;
    stream->avail_in = (uInt)input->size;
    stream->next_out = (Bytef *)mr_buffer_reserve(output, limit);
    stream->avail_out = (uInt)limit;
    int status = step(stream, flush);
    *input = mr_slice_from(*input, input->size - stream->avail_in);
    output->size += limit - stream->avail_out;
    return status;
}

static int expand_gzip(struct mr_codec *codec, struct mr_slice *input, size_t limit,
                       struct mr_buffer *output, struct mr_error *error)
{
    while (codec->is_whole && input->size > 0 && input->data[0] == '\0')
        *input = mr_slice_from(*input, 1); /* archivers pad a file with zeros */
    if (codec->is_whole && input->size == 0)
        return 0;
    int status = step_gzip(&codec->gzip, inflate, Z_NO_FLUSH, input, limit, output);
    codec->is_whole = status == Z_STREAM_END;
    if (codec->is_whole)
        status = inflateReset(&codec->gzip); /* another member may follow */
    if (status != Z_OK && status != Z_BUF_ERROR)
        return mr_fail(error, MR_ERROR_INPUT, "not %s data, or damaged: %s",
                       codec->compression == MR_GZIP ? "gzip" : "zlib",
                       codec->gzip.msg != NULL ? codec->gzip.msg : zError(status));
    return 0;
}

int mr_codec_expand(struct mr_codec *codec, struct mr_slice *input, size_t limit,
                    struct mr_buffer *output, struct mr_error *error)
{
    if (codec->compression != MR_ZSTD)
        return expand_gzip(codec, input, limit, output, error);
    if (codec->is_whole && input->size == 0)
        return 0;
    ZSTD_inBuffer from = {input->data, input->size, 0};
    ZSTD_outBuffer to = {mr_buffer_reserve(output, limit), limit, 0};
    size_t status = ZSTD_decompressStream(codec->zstd_expander, &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        return mr_fail(error, MR_ERROR_SYSTEM, "this machine has no memory for its zstd window");
    if (ZSTD_isError(status))
        return mr_fail(error, MR_ERROR_INPUT, "not zstd data, or damaged: %s",
                       ZSTD_getErrorName(status));
    codec->is_whole = status == 0;
    *input = mr_slice_from(*input, from.pos);
    output->size += to.pos;
    return 0;
}

size_t mr_codec_dictionary_size(const struct mr_codec *codec)
{
    return codec->compression == MR_ZSTD ? ZSTD_sizeof_DCtx(codec->zstd_expander)
                                         : (size_t)1 << ZLIB_WINDOW;
}

bool mr_codec_is_whole(const struct mr_codec *codec)
{
    return codec->is_whole;
}

static int compress_step(struct mr_codec *codec, struct mr_slice *input, bool is_last,
                         struct mr_buffer *output, struct mr_error *error)
{
    if (codec->compression != MR_ZSTD) {
        int status = step_gzip(&codec->gzip, deflate, is_last ? Z_FINISH : Z_NO_FLUSH, input,
                               OUTPUT_STEP, output);
        codec->is_whole = status == Z_STREAM_END;
        return status == Z_STREAM_ERROR ? mr_fail(error, MR_ERROR_SYSTEM, "gzip failed") : 0;
    }
    ZSTD_inBuffer from = {input->data, input->size, 0};
    ZSTD_outBuffer to = {mr_buffer_reserve(output, OUTPUT_STEP), OUTPUT_STEP, 0};
    size_t status = ZSTD_compressStream2(codec->zstd_compressor, &to, &from,
                                         is_last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(status))
        return mr_fail(error, MR_ERROR_SYSTEM, "zstd failed: %s", ZSTD_getErrorName(status));
    codec->is_whole = is_last && status == 0;
    *input = mr_slice_from(*input, from.pos);
    output->size += to.pos;
    return 0;
}

int mr_codec_compress(struct mr_codec *codec, struct mr_slice input, bool is_last,
                      struct mr_buffer *output, struct mr_error *error)
{
    while (input.size > 0 || (is_last && !codec->is_whole))
        if (compress_step(codec, &input, is_last, output, error) != 0)
            return -1;
    return 0;
}
