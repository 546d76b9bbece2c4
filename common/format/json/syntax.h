/* Checks JSON while passing over it. Every byte of a record is checked, wanted or not, so whether
 * a record is broken never depends on the query. That is why this is not simdjson: its fast reader
 * leaves skipped values unchecked, and made to check them it has half of this one's speed.
 *
 * The text is padded, and a line end lies ahead, which no value can hold. Each function returns
 * what follows the thing at `at`, or NULL if that is broken. Besides JSON, they take the NaN and
 * Infinity that Python writes. */
#pragma once

#include "common/base/error.h"
#include "common/text/scanner.h"

#define MR_JSON_DEPTH_MAX 64

MR_INLINE const char *mr_json_skip_blanks(const char *at)
{
    while (MR_UNLIKELY(mr_is_blank(*at)))
        at++;
    return at;
}

/* The next quote, backslash or control character. */
MR_INLINE const char *mr_json_find_special(const char *at)
{
#ifdef __SSE2__
    typedef unsigned char lanes __attribute__((vector_size(16), aligned(1), may_alias));
    for (;; at += sizeof(lanes)) {
        lanes bytes = *(const lanes *)at;
        int mask = _mm_movemask_epi8((__m128i)((bytes == '"') | (bytes == '\\') | (bytes < ' ')));
        if (MR_LIKELY(mask != 0))
            return at + __builtin_ctz((unsigned)mask);
    }
#else
    while (*at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
        at++;
    return at;
#endif
}

/* From a backslash or a control character within a string. */
const char *mr_json_skip_escaped(const char *at);

MR_INLINE const char *mr_json_skip_string(const char *at)
{
    at = mr_json_find_special(at + 1);
    return MR_LIKELY(*at == '"') ? at + 1 : mr_json_skip_escaped(at);
}

/* At least one. */
MR_INLINE const char *mr_json_skip_digits(const char *at)
{
    const char *start = at;
    for (;; at += 8) {
        uint64_t word = le64toh(mr_load64(at)) ^ 0x3030303030303030U;
        uint64_t others = ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
        if (MR_LIKELY(others != 0)) {
            at += __builtin_ctzll(others) / 8;
            return at > start ? at : NULL;
        }
    }
}

/* From the first digit. */
MR_INLINE const char *mr_json_skip_number(const char *at)
{
    at = *at == '0' ? at + 1 : mr_json_skip_digits(at);
    if (at != NULL && *at == '.')
        at = mr_json_skip_digits(at + 1);
    if (MR_UNLIKELY(at != NULL && (*at | ' ') == 'e'))
        at = mr_json_skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

const char *mr_json_skip_other(const char *at, int depth);

/* `depth` is the number of arrays and objects round the value. */
MR_INLINE const char *mr_json_skip_value(const char *at, int depth)
{
    if (*at == '"')
        return mr_json_skip_string(at);
    return mr_is_digit(*at) ? mr_json_skip_number(at) : mr_json_skip_other(at, depth);
}

/* Copies a sound value without the blanks between its tokens, and returns its new size. */
size_t mr_json_compact(struct mr_slice value, char *into);
/* Says why a record is no sound object. */
void mr_json_explain(struct mr_slice record, struct mr_error *error);
