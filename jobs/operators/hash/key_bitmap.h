/* The whole numbers of one key column as a bit for each number of their range. Where keys are ids
 * or dates, that is smaller than a hash table, and a test of it needs no branch. */
#pragma once

#include "common/column/vector.h"

/* A zeroed one is not in use. */
struct mr_key_bitmap {
    int64_t least;
    uint64_t range; /* the bit at this place is clear, and stands for all numbers outside */
    uint64_t *bits;
    /* If the column is the whole key: how many bits are set before each word, and for each set
     * bit its key's number. */
    uint32_t *ranks, *numbers;
    size_t size; /* in bytes */
};

/* Takes the words of a column of numbers or times, as key_words.h makes them. A `stride` of 1 says
 * that they are whole keys. It leaves the bitmap unused unless all are whole numbers that lie close
 * enough together, and `room` bytes will do. */
void mr_key_bitmap_make(struct mr_key_bitmap *bitmap, const uint64_t *words, size_t stride,
                        size_t count, size_t room);
void mr_key_bitmap_free(struct mr_key_bitmap *bitmap);

static inline bool mr_key_bitmap_applies(const struct mr_key_bitmap *bitmap,
                                         const struct mr_vector *vector)
{
    return bitmap->bits != NULL && vector->form == MR_FORM_INTEGERS && vector->scale == 0;
}

/* The selected rows whose values it holds, in `room`. None may be NULL. */
struct mr_selection mr_key_bitmap_select(const struct mr_key_bitmap *bitmap, const int64_t *values,
                                         struct mr_selection selection,
                                         uint16_t room[MR_CHUNK_ROWS]);
/* Sets `ids[row]` for rows that it has selected. It must be of whole keys. */
void mr_key_bitmap_number(const struct mr_key_bitmap *bitmap, const int64_t *values,
                          struct mr_selection selected, uint32_t *ids);
