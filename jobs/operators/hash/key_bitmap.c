#include "jobs/operators/hash/key_bitmap.h"

#include "common/text/scanner.h"
#include "jobs/operators/hash/key_words.h"

/* A range may have so many numbers for each key, and a cache's worth in any case. */
enum { RANGE_OF_A_KEY = 256, RANGE_ALWAYS_ALLOWED = 1 << 23 };

MR_INLINE uint64_t place_of(const struct mr_key_bitmap *bitmap, int64_t value)
{
    return MR_MIN((uint64_t)value - (uint64_t)bitmap->least, bitmap->range);
}

MR_INLINE size_t rank_of(const struct mr_key_bitmap *bitmap, int64_t value)
{
    uint64_t place = place_of(bitmap, value), below = ((uint64_t)1 << place % 64) - 1;
    return bitmap->ranks[place / 64] +
           (size_t)__builtin_popcountll(bitmap->bits[place / 64] & below);
}

static size_t word_count(const struct mr_key_bitmap *bitmap)
{
    return bitmap->range / 64 + 1;
}

/* False unless all are whole numbers. */
static bool find_range(struct mr_key_bitmap *bitmap, const uint64_t *words, size_t stride,
                       size_t count)
{
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        if (!mr_word_is_whole(words[i * stride]))
            return false;
        least = MR_MIN(least, mr_whole_of_word(words[i * stride]));
        greatest = MR_MAX(greatest, mr_whole_of_word(words[i * stride]));
    }
    bitmap->least = least;
    bitmap->range = (uint64_t)greatest - (uint64_t)least + 1;
    return count > 0;
}

MR_WIDEST_VECTORS static void rank_keys(struct mr_key_bitmap *bitmap, const uint64_t *words,
                                        size_t count)
{
    bitmap->ranks = mr_reallocate(NULL, word_count(bitmap), sizeof *bitmap->ranks);
    bitmap->numbers = mr_reallocate(NULL, count, sizeof *bitmap->numbers);
    uint32_t rank = 0;
    for (size_t i = 0; i < word_count(bitmap); i++) {
        bitmap->ranks[i] = rank;
        rank += (uint32_t)__builtin_popcountll(bitmap->bits[i]);
    }
    for (size_t i = 0; i < count; i++)
        bitmap->numbers[rank_of(bitmap, mr_whole_of_word(words[i]))] = (uint32_t)i;
}

void mr_key_bitmap_make(struct mr_key_bitmap *bitmap, const uint64_t *words, size_t stride,
                        size_t count, size_t room)
{
    if (!find_range(bitmap, words, stride, count) ||
        bitmap->range > MR_MAX(count * RANGE_OF_A_KEY, RANGE_ALWAYS_ALLOWED))
        return;
    size_t size = word_count(bitmap) * sizeof *bitmap->bits;
    if (stride == 1)
        size += (word_count(bitmap) + count) * sizeof(uint32_t);
    if (size > room)
        return;
    bitmap->size = size;
    bitmap->bits = mr_allocate(word_count(bitmap), sizeof *bitmap->bits);
    for (size_t i = 0; i < count; i++) {
        uint64_t place = place_of(bitmap, mr_whole_of_word(words[i * stride]));
        bitmap->bits[place / 64] |= (uint64_t)1 << place % 64;
    }
    if (stride == 1)
        rank_keys(bitmap, words, count);
}

void mr_key_bitmap_free(struct mr_key_bitmap *bitmap)
{
    free(bitmap->bits);
    free(bitmap->ranks);
    free(bitmap->numbers);
    *bitmap = (struct mr_key_bitmap){0};
}

struct mr_selection mr_key_bitmap_select(const struct mr_key_bitmap *bitmap, const int64_t *values,
                                         struct mr_selection selection,
                                         uint16_t room[MR_CHUNK_ROWS])
{
    const struct mr_key_bitmap local = *bitmap;
    size_t count = 0;
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        uint64_t place = place_of(&local, values[row]);
        room[count] = (uint16_t)row;
        count += local.bits[place / 64] >> place % 64 & 1;
    }
    return (struct mr_selection){room, count};
}

MR_WIDEST_VECTORS static void number_rows(struct mr_key_bitmap bitmap, const int64_t *values,
                                          struct mr_selection selected, uint32_t *ids)
{
    for (size_t i = 0; i < selected.count; i++)
        ids[selected.rows[i]] = bitmap.numbers[rank_of(&bitmap, values[selected.rows[i]])];
}

void mr_key_bitmap_number(const struct mr_key_bitmap *bitmap, const int64_t *values,
                          struct mr_selection selected, uint32_t *ids)
{
    number_rows(*bitmap, values, selected, ids);
}
