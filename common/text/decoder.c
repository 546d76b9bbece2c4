#include "common/text/decoder.h"

#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>

struct mr_decoder {
    const char *encoding;
    iconv_t converter;
    bool is_lost;
};

bool mr_encoding_can_be_cut(const char *encoding)
{
    return encoding == NULL || fnmatch("@(utf?(-)8|gb*|big?(-)5*|euc*|s*jis|cp9@(32|36|49|50)|"
                                       "cp125?|windows-125?|iso?(-)8859*|"
                                       "latin*|koi8*|ascii)",
                                       encoding, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static void release(void *decoder)
{
    (void)iconv_close(((struct mr_decoder *)decoder)->converter);
}

int mr_decoder_open(struct mr_arena *arena, const char *encoding, struct mr_decoder **decoder,
                    struct mr_error *error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return mr_fail(error, MR_ERROR_USAGE, "unknown --encoding %s; `iconv -l` lists the names",
                       MR_SHOW(mr_slice_of(encoding)));
    *decoder = MR_NEW(arena, struct mr_decoder);
    **decoder = (struct mr_decoder){encoding, converter};
    mr_arena_defer(arena, release, *decoder);
    return 0;
}

/* Returns iconv's errno, or 0. With no input it writes out what iconv has held back. */
static int convert(struct mr_decoder *decoder, char **from, size_t *left, struct mr_buffer *text)
{
    size_t room = 2 * *left + MR_PADDING;
    char *to = mr_buffer_reserve(text, room);
    int fault = iconv(decoder->converter, from, left, &to, &room) == (size_t)-1 ? errno : 0;
    text->size = (size_t)(to - text->data);
    return fault;
}

int mr_decoder_run(struct mr_decoder *decoder, struct mr_buffer *raw, bool is_last,
                   struct mr_buffer *text, struct mr_error *error)
{
    if (decoder->is_lost)
        return mr_fail(error, MR_ERROR_INPUT, "the text is not %s; is --encoding right?",
                       decoder->encoding);
    char *from = raw->data;
    size_t left = raw->size;
    while (left > 0 && !decoder->is_lost) {
        int fault = convert(decoder, &from, &left, text);
        if (fault == EINVAL && !is_last)
            break;
        if (fault == 0 || fault == E2BIG)
            continue;
        decoder->is_lost = !is_last && !mr_encoding_can_be_cut(decoder->encoding);
        mr_buffer_append_text(text, decoder->is_lost ? "\xff\n" : "\xff");
        from++;
        left--;
    }
    mr_buffer_consume(raw, raw->size - left);
    if (is_last)
        (void)convert(decoder, NULL, &left, text);
    return 0;
}

/* Without a mark, only Latin text shows: every other byte of it is 0. */
static bool has_alternate_zeros(struct mr_slice bytes)
{
    enum { LOOKED_AT = 16 };
    for (size_t i = 1; i < MR_MIN(bytes.size, LOOKED_AT); i++)
        if ((bytes.data[i] == '\0') == (bytes.data[i - 1] == '\0'))
            return false;
    return bytes.size >= LOOKED_AT / 2;
}

int mr_refuse_wide_text(struct mr_slice first_bytes, struct mr_error *error)
{
    struct mr_slice rest = first_bytes;
    if (mr_slice_skip(&rest, "\xff\xfe") || mr_slice_skip(&rest, "\xfe\xff"))
        return mr_fail(error, MR_ERROR_INPUT, "it starts as UTF-16 does; say --encoding utf-16");
    if (has_alternate_zeros(first_bytes))
        return mr_fail(error, MR_ERROR_INPUT, "it looks like UTF-16; say --encoding utf-16%s",
                       first_bytes.data[0] == '\0' ? "be" : "le");
    return 0;
}
