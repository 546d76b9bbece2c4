/* How a file is compressed, which its name says, and codecs for gzip, zstd and zlib streams, the
 * last of which is Hadoop's default. The other kinds are only read: see archive.h. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

enum mr_compression { MR_PLAIN, MR_GZIP, MR_ZSTD, MR_DEFLATE, MR_BZIP2, MR_XZ, MR_LZ4, MR_ZIP };

enum mr_compression mr_compression_of(const char *path);
const char *mr_compression_suffix(enum mr_compression compression);

/* Works in one direction, and lives as long as its arena. */
struct mr_codec;

int mr_codec_open(struct mr_arena *arena, enum mr_compression compression, bool compresses,
                  struct mr_codec **codec, struct mr_error *error);
/* Appends at most `limit` bytes, and moves `input` past what they took. */
int mr_codec_expand(struct mr_codec *codec, struct mr_slice *input, size_t limit,
                    struct mr_buffer *output, struct mr_error *error);
/* The memory that expanding takes, as far as it has come. */
size_t mr_codec_dictionary_size(const struct mr_codec *codec);
/* Whether the input may end here: after a whole member or frame. */
bool mr_codec_is_whole(const struct mr_codec *codec);
int mr_codec_compress(struct mr_codec *codec, struct mr_slice input, bool is_last,
                      struct mr_buffer *output, struct mr_error *error);
