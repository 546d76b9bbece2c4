/* What the functions of text share. Texts are padded UTF-8, and positions count characters. */
#pragma once

#include "common/expression/kernel.h"

#define MR_HIGH_BITS 0x8080808080808080U
#define MR_LOW_BITS 0x0101010101010101U

MR_INLINE bool mr_is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

MR_INLINE bool mr_is_ascii(struct mr_slice text)
{
    uint64_t bits = 0;
    for (size_t at = 0; at < text.size; at += 8)
        bits |= mr_padded_word(text, at);
    return (bits & MR_HIGH_BITS) == 0;
}

MR_INLINE size_t mr_character_count(struct mr_slice text)
{
    size_t count = text.size;
    for (size_t at = 0; at < text.size; at += 8) {
        uint64_t word = mr_padded_word(text, at);
        count -= ((word & ~(word << 1) & MR_HIGH_BITS) >> 7) * MR_LOW_BITS >> 56;
    }
    return count;
}

/* The offset that lies `count` characters after `at`, or the text's end. */
MR_INLINE size_t mr_skip_characters(struct mr_slice text, size_t at, int64_t count)
{
    for (; count > 0 && at < text.size; count--)
        while (++at < text.size && mr_is_continuation(text.data[at]))
            ;
    return at;
}

/* The characters from `first` up to but without `end`, which count from 0 and may lie outside. */
MR_INLINE struct mr_slice mr_characters_between(struct mr_slice text, int64_t first, int64_t end)
{
    first = MR_MAX(first, 0);
    size_t start = mr_skip_characters(text, 0, first);
    size_t stop =
        end >= (int64_t)text.size ? text.size : mr_skip_characters(text, start, end - first);
    return (struct mr_slice){text.data + start, stop - start};
}

MR_INLINE bool mr_has_at(struct mr_slice text, size_t at, struct mr_slice part)
{
    return mr_padded_shared(mr_slice_from(text, at), part) == part.size;
}

/* Where `part` first occurs, or NULL. */
const char *mr_find_text(struct mr_slice text, struct mr_slice part);
/* Appends the text in lower or upper case. */
void mr_append_in_case(struct mr_buffer *into, struct mr_slice text, bool is_upper);

/* A list of texts is put together in `call->text`, item by item. */
void mr_list_text(struct mr_call *call, struct mr_slice item);
/* Closes the list in `call->text`, which is empty or has a comma before each item, and gives it. */
int mr_give_made_list(struct mr_call *call, size_t row);
