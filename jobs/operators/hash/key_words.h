/* Turns each value of a key column into one word, such that equal values get equal words in any
 * form and at any scale. Hash tables then handle nothing but words.
 *
 * A double is its bits. Otherwise the low byte is a tag: the size of a short text or the least
 * scale of a number, with the bytes or units above it. A value too large for that is kept once in
 * a table of its own, and the word holds its number there. */
#pragma once

#include "common/column/row_key.h"
#include "jobs/operators/hash/slots.h"

/* Set `field`, and leave the rest zero. */
struct mr_key_words {
    struct mr_key_field field;

    struct mr_slots slots;  /* of the large values */
    struct mr_buffer large; /* a slice for each */
    struct mr_text_pool bytes;
    struct mr_buffer scratch;

    uint64_t serial;        /* of the last dictionary */
    struct mr_buffer coded; /* the word of each of its entries that has been met */
};

/* Of a column of numbers or times. */
MR_INLINE bool mr_word_is_whole(uint64_t word)
{
    return (uint8_t)word == 0;
}

MR_INLINE int64_t mr_whole_of_word(uint64_t word)
{
    return (int64_t)word >> 8;
}

/* Writes the word of the i-th selected row to `words[i * stride]`. Unless it `may_add` them, large
 * values that it has not met get a word that no value has. Once it may not, it never may again. */
void mr_key_words_encode(struct mr_key_words *column, const struct mr_vector *vector,
                         struct mr_selection selection, bool may_add, uint64_t *words,
                         size_t stride);
/* Appends the values of at most MR_CHUNK_ROWS words. Texts last until the next call. */
void mr_key_words_decode(struct mr_key_words *column, const uint64_t *words, size_t stride,
                         size_t count, struct mr_vector_builder *into);

size_t mr_key_words_size(const struct mr_key_words *column);
/* Forgets its values. It is then as new. */
void mr_key_words_free(struct mr_key_words *column);
