#include "common/value/key.h"

#include <assert.h>

enum { ESCAPE = 1, NOT_NEGATIVE = MR_KEY_NOT_NEGATIVE, DECIMAL_SIZE_MAX = 48 };

void mr_key_put_escaped_text(struct mr_buffer *key, struct mr_slice text,
                             enum mr_direction direction)
{
    for (size_t at = 0; at < text.size; at++) {
        unsigned byte = (unsigned char)text.data[at];
        if (byte <= ESCAPE) {
            mr_buffer_append_byte(key, (char)(ESCAPE ^ direction));
            byte++;
        }
        mr_buffer_append_byte(key, (char)(byte ^ direction));
    }
    mr_buffer_append_byte(key, (char)direction);
}

MR_INLINE unsigned take_byte(struct mr_slice *key, unsigned mask)
{
    assert(key->size > 0 && "the key has no such field");
    unsigned byte = (unsigned char)key->data[0] ^ mask;
    *key = mr_slice_from(*key, 1);
    return byte;
}

struct mr_slice mr_key_take_escaped_text(struct mr_slice *key, enum mr_direction direction,
                                         struct mr_buffer *scratch)
{
    scratch->size = 0;
    char *to = mr_buffer_reserve(scratch, key->size);
    for (unsigned byte; (byte = take_byte(key, direction)) != 0;)
        *to++ = (char)(byte == ESCAPE ? take_byte(key, direction) - 1 : byte);
    return mr_slice_between(scratch->data, to);
}

MR_INLINE unsigned bytes_in(uint64_t word)
{
    return word == 0 ? 0 : 8 - (unsigned)__builtin_clzll(word) / 8;
}

/* Writes the low `size` bytes, and rubbish up to eight. */
MR_INLINE char *put_big_endian(char *to, uint64_t word, unsigned size, uint64_t mask)
{
    mr_store64(to, htobe64(word << (8 * (8 - size) % 64)) ^ mask);
    return to + size;
}

MR_INLINE char *put_whole(char *to, mr_uint128 whole, uint64_t mask)
{
    uint64_t high = (uint64_t)(whole >> 64);
    unsigned low_size = high != 0 ? 8 : bytes_in((uint64_t)whole);
    *to++ = (char)((NOT_NEGATIVE + bytes_in(high) + low_size) ^ mask);
    if (MR_UNLIKELY(high != 0))
        to = put_big_endian(to, high, bytes_in(high), mask);
    return put_big_endian(to, (uint64_t)whole, low_size, mask);
}

MR_INLINE char *put_fraction(char *to, uint64_t fraction, int scale, uint64_t mask)
{
    for (; scale > 2; scale -= 2) {
        uint64_t digit = fraction / mr_powers_of_ten[scale - 2];
        fraction %= mr_powers_of_ten[scale - 2];
        *to++ = (char)((2 * digit + (fraction != 0)) ^ mask);
        if (fraction == 0)
            return to;
    }
    *to++ = (char)(2 * fraction * mr_powers_of_ten[2 - scale] ^ mask);
    return to;
}

/* Writes pairs of places until 64 bits hold the rest, which is not zero unless all of it was. */
static char *put_first_places(char *to, struct mr_decimal *fraction, uint64_t mask)
{
    *fraction = mr_decimal_normalize(*fraction);
    for (; fraction->scale > MR_DECIMAL_SCALE_MAX; fraction->scale -= 2) {
        mr_int128 unit = (mr_int128)mr_power_of_ten(fraction->scale - 2);
        *to++ = (char)((2 * (uint64_t)(fraction->units / unit) + 1) ^ mask);
        fraction->units %= unit;
    }
    return to;
}

static void put_fine_decimal(struct mr_buffer *key, mr_uint128 magnitude, int scale, uint64_t mask)
{
    mr_uint128 one = mr_power_of_ten(scale);
    struct mr_decimal fraction = {(mr_int128)(magnitude % one), scale};
    char *to = put_whole(mr_buffer_reserve(key, DECIMAL_SIZE_MAX), magnitude / one, mask);
    to = put_first_places(to, &fraction, mask);
    to = put_fraction(to, (uint64_t)fraction.units, fraction.scale, mask);
    key->size = (size_t)(to - key->data);
}

void mr_key_put_any_decimal(struct mr_buffer *key, mr_int128 units, int scale,
                            enum mr_direction direction)
{
    struct mr_decimal number = {units, scale};
    uint64_t mask = (direction == MR_DESCENDING) != (number.units < 0) ? UINT64_MAX : 0;
    mr_uint128 magnitude = mr_decimal_magnitude(number);
    if (MR_UNLIKELY(number.scale > MR_DECIMAL_SCALE_MAX)) {
        put_fine_decimal(key, magnitude, number.scale, mask);
        return;
    }
    uint64_t one = mr_powers_of_ten[number.scale];
    mr_uint128 whole =
        MR_LIKELY(magnitude <= UINT64_MAX) ? (uint64_t)magnitude / one : magnitude / one;
    char *to = put_whole(mr_buffer_reserve(key, DECIMAL_SIZE_MAX), whole, mask);
    to = put_fraction(to, (uint64_t)magnitude - (uint64_t)whole * one, number.scale, mask);
    key->size = (size_t)(to - key->data);
}

struct mr_decimal mr_key_take_any_decimal(struct mr_slice *key, enum mr_direction direction)
{
    struct mr_slice rest = *key;
    unsigned head = take_byte(&rest, direction);
    bool negative = head < NOT_NEGATIVE;
    unsigned mask = negative ? direction ^ 0xffU : direction;
    mr_uint128 magnitude = 0;
    for (unsigned size = (negative ? head ^ 0xffU : head) - NOT_NEGATIVE; size > 0; size--)
        magnitude = magnitude << 8 | take_byte(&rest, mask);

    int scale = 0;
    unsigned byte;
    for (; (byte = take_byte(&rest, mask)) % 2 != 0; scale += 2)
        magnitude = magnitude * 100 + byte / 2;
    /* The last digit adds only the places that it needs, or 38 digits could overflow. */
    unsigned last = byte / 2;
    int places = (last != 0) + (last % 10 != 0);
    magnitude = magnitude * mr_powers_of_ten[places] + (places == 2 ? last : last / 10);
    *key = rest;
    return (struct mr_decimal){negative ? -(mr_int128)magnitude : (mr_int128)magnitude,
                               scale + places};
}
