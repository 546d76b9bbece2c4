/* LIKE. A pattern is cut at each % into segments. The first must match at the start and the last at
 * the end; each of the others is best matched as early as it can be, so nothing is tried twice. */
#include "common/expression/functions/text.h"

#define ANY_CHARACTER '\xff' /* stands for _, since UTF-8 has no such byte */
#define NO_MATCH SIZE_MAX

struct segment {
    struct mr_slice bytes;
    bool has_wildcard;
};

typedef MR_LIST(struct segment) segments;

static struct mr_slice in_case(struct mr_call *call, struct mr_slice text)
{
    if (!call->variant)
        return text;
    mr_append_in_case(call->text, text, false);
    text = mr_buffer_slice(call->text);
    call->text->size = 0;
    return text;
}

static void *compile(struct mr_call *call, size_t row, struct mr_arena *arena)
{
    struct mr_slice escape = call->count > 2 ? mr_text_argument(call, 2, row) : MR_EMPTY_TEXT;
    if (escape.size > 1) {
        mr_fail_in_row(call, row, "the escape must be one ASCII character");
        return NULL;
    }
    int mark = escape.size > 0 ? (unsigned char)in_case(call, escape).data[0] : -1;
    struct mr_slice pattern = in_case(call, mr_text_argument(call, 1, row));
    char *to = mr_arena_allocate(arena, pattern.size + 1, 1);
    segments *all = MR_NEW(arena, segments);
    struct segment *last = MR_PUSH(arena, *all);
    last->bytes.data = to;
    for (size_t at = 0; at < pattern.size; at++) {
        bool is_escaped = (unsigned char)pattern.data[at] == mark;
        if (is_escaped && ++at == pattern.size) {
            mr_fail_in_row(call, row, "the pattern ends in its escape");
            return NULL;
        }
        if (!is_escaped && pattern.data[at] == '%') {
            last = MR_PUSH(arena, *all);
            last->bytes.data = to;
            continue;
        }
        bool is_wildcard = !is_escaped && pattern.data[at] == '_';
        *to++ = (char)(is_wildcard ? ANY_CHARACTER : pattern.data[at]);
        last->bytes.size++;
        last->has_wildcard |= is_wildcard;
    }
    return all;
}

/* Where a match that starts at `at` ends. */
MR_INLINE size_t match_at(const struct segment *segment, struct mr_slice text, size_t at)
{
    if (!segment->has_wildcard)
        return mr_has_at(text, at, segment->bytes) ? at + segment->bytes.size : NO_MATCH;
    for (size_t i = 0; i < segment->bytes.size; i++) {
        char wanted = segment->bytes.data[i];
        if (at == text.size || (wanted != ANY_CHARACTER && wanted != text.data[at]))
            return NO_MATCH;
        at = wanted == ANY_CHARACTER ? mr_skip_characters(text, at, 1) : at + 1;
    }
    return at;
}

/* Where the first match from `at` on ends. */
static size_t match_after(const struct segment *segment, struct mr_slice text, size_t at)
{
    if (!segment->has_wildcard) {
        const char *found = mr_find_text(mr_slice_from(text, at), segment->bytes);
        return found != NULL ? (size_t)(found - text.data) + segment->bytes.size : NO_MATCH;
    }
    size_t end = NO_MATCH;
    for (; end == NO_MATCH && at < text.size; at = mr_skip_characters(text, at, 1))
        end = match_at(segment, text, at);
    return end;
}

MR_INLINE bool matches_end(const struct segment *segment, struct mr_slice text, size_t at)
{
    if (segment->bytes.size > text.size - at)
        return false;
    size_t start = text.size - segment->bytes.size;
    if (segment->has_wildcard) {
        start = text.size;
        for (size_t count = mr_character_count(segment->bytes); count > 0 && start > at;)
            count -= !mr_is_continuation(text.data[--start]);
    }
    return match_at(segment, text, start) == text.size;
}

MR_ROW_KERNEL(like)
{
    const segments *all = mr_prepared(call, row, 1 << 1 | 1 << 2, compile);
    if (all == NULL)
        return -1;
    struct mr_slice text = in_case(call, mr_text_argument(call, 0, row));
    size_t at = match_at(&all->items[0], text, 0);
    if (all->count == 1)
        return mr_give_boolean(call, row, at == text.size);
    for (size_t i = 1; i + 1 < all->count && at != NO_MATCH; i++)
        at = match_after(&all->items[i], text, at);
    return mr_give_boolean(call, row,
                           at != NO_MATCH && matches_end(&all->items[all->count - 1], text, at));
}

enum { TRAITS = MR_IS_SYNTAX | MR_IS_COSTLY };

static const struct mr_function functions[] = {
    {"like,~~,like_escape", "tt:b", like, TRAITS, false, "text LIKE pattern [ESCAPE c]",
     "Whether the whole text matches: % is any characters, and _ any one."},
    {"like", "ttt:b", like, TRAITS | MR_CHECKS_OPERANDS, false},
    {"ilike,~~*,ilike_escape", "tt:b", like, TRAITS, true, "text ILIKE pattern [ESCAPE c]",
     "The same in any letter case."},
    {"ilike", "ttt:b", like, TRAITS | MR_CHECKS_OPERANDS, true},
};
MR_FUNCTION_GROUP(mr_wildcards, "Wildcards", functions);
