/* Typed fields, written so that a sequence of them sorts with memcmp as the values would.
 * No field's bytes are a prefix of another's, so what follows a field cannot disturb its order.
 *
 *   text     its bytes, with 00 as 01 01 and 01 as 01 02, then 00
 *   decimal  80 + n, the whole part in n big-endian bytes, then the fraction in base 100, each
 *            digit doubled, plus one if another follows. A negative number is inverted.
 *   integer  as the decimal of the same value
 *
 * A descending field has every bit inverted. Read fields back in the order and direction in which
 * they were written; each read moves `key` past its field. A key that is read must be padded, as
 * the engine's and a buffer's are. */
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "common/value/decimal.h"

/* The value is the mask that is applied to each byte. */
enum mr_direction { MR_ASCENDING = 0x00, MR_DESCENDING = 0xff };

void mr_key_put_escaped_text(struct mr_buffer *key, struct mr_slice text,
                             enum mr_direction direction);
void mr_key_put_any_decimal(struct mr_buffer *key, mr_int128 units, int scale,
                            enum mr_direction direction);

/* A number that is not negative, with up to two places and so many whole bytes, fits one word. */
enum { MR_KEY_NOT_NEGATIVE = 0x80, MR_KEY_SHORT_WHOLE_BYTES = 5 };

MR_INLINE uint64_t mr_key_mask(enum mr_direction direction)
{
    return direction == MR_DESCENDING ? UINT64_MAX : 0;
}

MR_INLINE void mr_key_put_decimal(struct mr_buffer *key, struct mr_decimal number,
                                  enum mr_direction direction)
{
    if (MR_UNLIKELY((mr_uint128)number.units >> 8 * MR_KEY_SHORT_WHOLE_BYTES != 0 ||
                    number.scale > 2)) {
        mr_key_put_any_decimal(key, number.units, number.scale, direction);
        return;
    }
    uint64_t hundredths = (uint64_t)number.units * mr_powers_of_ten[2 - number.scale];
    uint64_t fields = hundredths / 100 << 8 | 2 * (hundredths % 100);
    unsigned size = (63 - (unsigned)__builtin_clzll(fields | 1)) / 8; /* of the whole part */
    uint64_t word = (uint64_t)(MR_KEY_NOT_NEGATIVE + size) << 56 | fields << 8 * (6 - size);
    char *to = mr_buffer_reserve(key, sizeof word);
    key->size += size + 2;
    mr_store64(to, htobe64(word) ^ mr_key_mask(direction));
}

static inline void mr_key_put_integer(struct mr_buffer *key, int64_t number,
                                      enum mr_direction direction)
{
    mr_key_put_decimal(key, (struct mr_decimal){number, 0}, direction);
}

/* Not zero if any byte of the word is 00 or 01. */
MR_INLINE uint64_t mr_key_low_bytes(uint64_t word)
{
    return (word - 0x0202020202020202U) & ~word & 0x8080808080808080U;
}

MR_INLINE void mr_key_put_text(struct mr_buffer *key, struct mr_slice text,
                               enum mr_direction direction)
{
    char *to = mr_buffer_reserve(key, text.size + 1);
    uint64_t mask = mr_key_mask(direction);
    uint64_t needs_escape = 0;
    if (text.size >= 8) {
        size_t last = text.size - 8; /* this word overlaps the one before it */
        for (size_t at = 0;; at = MR_MIN(at + 8, last)) {
            uint64_t word = mr_load64(text.data + at);
            needs_escape |= mr_key_low_bytes(word);
            mr_store64(to + at, word ^ mask);
            if (at == last)
                break;
        }
    } else {
        for (size_t at = 0; at < text.size; at++) {
            needs_escape |= (unsigned char)text.data[at] < 2;
            to[at] = (char)(text.data[at] ^ (char)direction);
        }
    }
    if (MR_UNLIKELY(needs_escape)) {
        mr_key_put_escaped_text(key, text, direction);
        return;
    }
    to[text.size] = (char)direction;
    key->size += text.size + 1;
}

#define MR_KEY_BLOCK 32

/* The place of the first 00 or 01 in a block, or else its size. */
MR_INLINE size_t mr_key_first_low_byte(const char *block)
{
    uint64_t places = (uint64_t)1 << MR_KEY_BLOCK;
#ifdef __SSE2__
    for (int at = 0; at < MR_KEY_BLOCK; at += 16) {
        __m128i above = _mm_loadu_si128((const __m128i *)(block + at)) & _mm_set1_epi8(~1);
        places |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(above, _mm_setzero_si128())) << at;
    }
#else
    for (int at = 0; at < MR_KEY_BLOCK; at++)
        places |= (uint64_t)((unsigned char)block[at] < 2) << at;
#endif
    return (size_t)__builtin_ctzll(places);
}

/* Ascending, for text from a batch or a group. No loop's end depends on a short text's size. */
MR_INLINE void mr_key_put_padded_text(struct mr_buffer *key, struct mr_slice text)
{
    if (MR_UNLIKELY(mr_key_first_low_byte(text.data) < text.size)) {
        mr_key_put_text(key, text, MR_ASCENDING);
        return;
    }
    char *to = mr_buffer_reserve(key, MR_KEY_BLOCK + 1);
    key->size += text.size + 1;
    memcpy(to, text.data, MR_KEY_BLOCK);
    to[text.size] = '\0';
}

struct mr_slice mr_key_take_escaped_text(struct mr_slice *key, enum mr_direction direction,
                                         struct mr_buffer *scratch);
struct mr_decimal mr_key_take_any_decimal(struct mr_slice *key, enum mr_direction direction);

/* With no more places than it needs. */
MR_INLINE struct mr_decimal mr_key_take_decimal(struct mr_slice *key, enum mr_direction direction)
{
    uint64_t word = be64toh(mr_load64(key->data)) ^ mr_key_mask(direction);
    uint64_t size = (word >> 56) - MR_KEY_NOT_NEGATIVE;
    uint64_t fields = word << 8 >> (8 * (7 - size) & 63);
    if (MR_UNLIKELY(size > MR_KEY_SHORT_WHOLE_BYTES || fields % 2 != 0 || size + 2 > key->size)) {
        struct mr_decimal any = mr_key_take_any_decimal(key, direction);
        return (struct mr_decimal){any.units, any.scale}; /* so that both ways use registers */
    }
    *key = mr_slice_from(*key, size + 2);
    unsigned hundredths = (fields & 0xff) / 2, tenths = hundredths / 10;
    int places = (hundredths != 0) + (hundredths != 10 * tenths);
    return (struct mr_decimal){
        (fields >> 8) * mr_powers_of_ten[places] + (places == 2 ? hundredths : tenths), places};
}

static inline int64_t mr_key_take_integer(struct mr_slice *key, enum mr_direction direction)
{
    return (int64_t)mr_key_take_decimal(key, direction).units;
}

/* The result points into the key, or else into `scratch`, which it
 * replaces: use one scratch buffer for each text that is needed at the same time. */
MR_INLINE struct mr_slice mr_key_take_text(struct mr_slice *key, enum mr_direction direction,
                                           struct mr_buffer *scratch)
{
    for (size_t at = 0; direction == MR_ASCENDING && at < key->size; at += MR_KEY_BLOCK) {
        size_t place = mr_key_first_low_byte(key->data + at);
        if (MR_UNLIKELY(place == MR_KEY_BLOCK))
            continue;
        struct mr_slice text = {key->data, at + place};
        if (MR_UNLIKELY(text.size >= key->size || key->data[text.size] != '\0'))
            break;
        *key = mr_slice_from(*key, text.size + 1);
        return text;
    }
    return mr_key_take_escaped_text(key, direction, scratch);
}
