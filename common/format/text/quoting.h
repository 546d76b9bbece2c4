/* Writes a cell of our own delimited text, in quotes only where it would otherwise be misread. */
#pragma once

#include "common/base/buffer.h"
#include "common/text/scanner.h"

/* The text is padded. */
MR_INLINE bool mr_holds_any(struct mr_slice text, char one, char two, char three)
{
    if (MR_LIKELY(text.size <= MR_BLOCK / 2))
        return (mr_mask_any_of_half(text.data, one, two, three) & ~(UINT64_MAX << text.size)) != 0;
    for (size_t at = 0; at < text.size; at += MR_BLOCK) {
        uint64_t mask = mr_mask_any(text.data + at, one, two, three);
        if (mask != 0 && at + (size_t)__builtin_ctzll(mask) < text.size)
            return true;
    }
    return false;
}

MR_INLINE bool mr_needs_quotes(struct mr_slice text, char separator)
{
    return mr_holds_any(text, separator, '\n', '\r') || (text.size > 0 && text.data[0] == '"');
}

static inline void mr_append_in_quotes(struct mr_buffer *into, struct mr_slice text)
{
    mr_buffer_append_byte(into, '"');
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '"')
            mr_buffer_append_byte(into, '"');
        mr_buffer_append_byte(into, text.data[at]);
    }
    mr_buffer_append_byte(into, '"');
}

/* The text is padded. */
MR_INLINE void mr_append_quoted(struct mr_buffer *into, struct mr_slice text, char separator)
{
    if (MR_UNLIKELY(mr_needs_quotes(text, separator))) {
        mr_append_in_quotes(into, text);
        return;
    }
    mr_padded_copy(mr_buffer_reserve(into, text.size), text);
    into->size += text.size;
}
