/* Regular expressions, and GLOB, which is translated to one. PCRE2 reads all of DuckDB's syntax. */
#include "common/expression/functions/text.h"

#include <ctype.h>

#include "common/text/pattern.h"

/* A variant is the place of the options among the arguments, and these. */
enum { PLACE_OF_OPTIONS = 0xf, IS_WHOLE = 0x10, IS_GLOB = 0x20 };

struct regex {
    struct mr_pattern *pattern;
    bool is_global;
};

static void append_quoted(struct mr_buffer *into, char byte)
{
    if (byte > 0 && ispunct((unsigned char)byte))
        mr_buffer_append_byte(into, '\\');
    mr_buffer_append_byte(into, byte);
}

/* Returns the place of its closing bracket. */
static size_t translate_set(struct mr_buffer *into, struct mr_slice glob, size_t at)
{
    bool is_negated = at < glob.size && glob.data[at] == '!';
    mr_buffer_append_text(into, is_negated ? "[^" : "[");
    size_t first = at + is_negated;
    for (at = first; at < glob.size && (glob.data[at] != ']' || at == first); at++) {
        if (glob.data[at] == '-')
            mr_buffer_append_byte(into, '-');
        else
            append_quoted(into, glob.data[at]);
    }
    mr_buffer_append_text(into, at < glob.size ? "]" : "x](?!)");
    return at;
}

static void translate_glob(struct mr_buffer *into, struct mr_slice glob)
{
    mr_buffer_append_text(into, "(?s)");
    for (size_t at = 0; at < glob.size; at++) {
        char byte = glob.data[at];
        if (byte == '*' || byte == '?')
            mr_buffer_append_text(into, byte == '*' ? ".*" : ".");
        else if (byte == '[')
            at = translate_set(into, glob, at + 1);
        else
            append_quoted(into, glob.data[byte == '\\' && at + 1 < glob.size ? ++at : at]);
    }
}

static int compile_source(struct mr_call *call, struct mr_slice source, struct mr_slice options,
                          struct mr_arena *arena, struct regex *regex)
{
    struct mr_buffer *text = mr_buffer_new(arena);
    unsigned flags =
        MR_PATTERN_STRICT_END | (mr_slice_holds(options, 'i') ? MR_PATTERN_IGNORE_CASE : 0);
    mr_buffer_append_text(text, mr_slice_holds(options, 's') ? "(?s)" : "");
    if (call->variant & IS_GLOB)
        translate_glob(text, source);
    else if (mr_slice_holds(options, 'l'))
        for (size_t at = 0; at < source.size; at++)
            append_quoted(text, source.data[at]);
    else
        mr_buffer_append(text, source);
    const char *bare = mr_buffer_finish(text, arena);
    int status = mr_pattern_compile(arena, bare, flags, &regex->pattern, call->error);
    if (status == 0 && call->variant & IS_WHOLE)
        status = mr_pattern_compile(arena, mr_arena_format(arena, "\\A(?:%s\\E)\\z", bare), flags,
                                    &regex->pattern, call->error);
    call->error->span = call->expression->span;
    return status;
}

static void *compile(struct mr_call *call, size_t row, struct mr_arena *arena)
{
    size_t place = (size_t)call->variant & PLACE_OF_OPTIONS;
    struct mr_slice source = mr_text_argument(call, 1, row);
    struct mr_slice options = place < call->count ? mr_text_argument(call, place, row) : MR_EMPTY;
    struct regex *regex = MR_NEW(arena, struct regex);
    regex->is_global = mr_slice_holds(options, 'g');
    if (strspn(mr_arena_copy(arena, options), "cilmnpsg") < options.size)
        mr_fail_in_row(call, row,
                       "the options are i (any case), s (. matches a newline), l (literal) and g "
                       "(all matches)");
    else if (mr_slice_holds(source, '\0'))
        mr_fail_in_row(call, row, "write a NUL in a pattern as \\x00");
    else if (compile_source(call, source, options, arena, regex) == 0)
        return regex;
    return NULL;
}

/* Walks the matches in a row's text. */
struct search {
    struct mr_call *call;
    const struct regex *regex;
    struct mr_slice text, match;
    size_t offset;
};

static int start_search(struct mr_call *call, size_t row, struct search *search)
{
    *search = (struct search){
        call, mr_prepared(call, row, 1U << 1 | 1U << (call->variant & PLACE_OF_OPTIONS), compile),
        mr_text_argument(call, 0, row)};
    return search->regex != NULL ? 0 : -1;
}

/* 1 with the next match, 0 if there is none, or -1. */
static int next_match(struct search *search)
{
    struct mr_call *call = search->call;
    if (search->offset > search->text.size || call->text->size > MR_TEXT_SIZE_MAX)
        return 0;
    int found =
        mr_pattern_search_from(search->regex->pattern, search->text, search->offset, call->error);
    if (found < 0)
        call->error->span = call->expression->span;
    if (found <= 0)
        return found;
    search->match = mr_pattern_group(search->regex->pattern, search->text, 0);
    size_t end = (size_t)(search->match.data - search->text.data) + search->match.size;
    search->offset =
        search->match.size > 0 ? end : MR_MAX(mr_skip_characters(search->text, end, 1), end + 1);
    return 1;
}

/* Its data is NULL if there is no such group, or it took no part. */
static struct mr_slice group_of(const struct search *search, int64_t group)
{
    if (group < 0 || group > (int64_t)mr_pattern_group_count(search->regex->pattern))
        return (struct mr_slice){NULL, 0};
    return mr_pattern_group(search->regex->pattern, search->text, (size_t)group);
}

MR_ROW_KERNEL(matches)
{
    struct search search;
    int found = start_search(call, row, &search) == 0 ? next_match(&search) : -1;
    return found < 0 ? -1 : mr_give_boolean(call, row, found);
}

MR_ROW_KERNEL(extract)
{
    struct search search;
    int found = start_search(call, row, &search) == 0 ? next_match(&search) : -1;
    if (found <= 0)
        return found < 0 ? -1 : mr_give_text(call, row, MR_EMPTY_TEXT);
    struct mr_slice group =
        group_of(&search, call->count > 2 ? mr_whole_argument(call, 2, row) : 0);
    return mr_give_text(call, row, group.data != NULL ? group : MR_EMPTY_TEXT);
}

MR_ROW_KERNEL(extract_all)
{
    struct search search;
    int found = start_search(call, row, &search);
    while (found >= 0 && (found = next_match(&search)) > 0) {
        struct mr_slice group =
            group_of(&search, call->count > 2 ? mr_whole_argument(call, 2, row) : 0);
        if (group.data != NULL)
            mr_list_text(call, group);
        else
            mr_buffer_append_text(call->text, ",null");
    }
    return found < 0 ? -1 : mr_give_made_list(call, row);
}

static void append_replacement(const struct search *search, struct mr_slice replacement)
{
    for (const char *at = replacement.data, *end = at + replacement.size; at < end; at++) {
        struct mr_slice part = {at, 1};
        if (*at == '\\' && at + 1 < end && (at[1] == '\\' || mr_is_digit(at[1])) && *++at != '\\')
            part = group_of(search, *at - '0');
        if (part.data != NULL)
            mr_buffer_append(search->call->text, part);
    }
}

MR_ROW_KERNEL(replace)
{
    struct search search;
    int found = start_search(call, row, &search);
    const char *done = search.text.data;
    for (bool is_first = true;
         found >= 0 && (is_first || search.regex->is_global) && (found = next_match(&search)) > 0;
         is_first = false) {
        if (!is_first && search.match.size == 0 && search.match.data == done)
            continue;
        mr_buffer_append(call->text, mr_slice_between(done, search.match.data));
        append_replacement(&search, mr_text_argument(call, 2, row));
        done = search.match.data + search.match.size;
    }
    mr_buffer_append(call->text, mr_slice_between(done, search.text.data + search.text.size));
    return found < 0 ? -1 : mr_give_made_text(call, row);
}

MR_ROW_KERNEL(split)
{
    struct search search;
    int found = start_search(call, row, &search);
    const char *done = search.text.data, *end = done + search.text.size;
    while (found >= 0 && (found = next_match(&search)) > 0) {
        if (search.match.size == 0 && (search.match.data == done || search.match.data == end))
            continue;
        mr_list_text(call, mr_slice_between(done, search.match.data));
        done = search.match.data + search.match.size;
    }
    mr_list_text(call, mr_slice_between(done, end));
    return found < 0 ? -1 : mr_give_made_list(call, row);
}

enum { TRAITS = MR_IS_COSTLY | MR_CHECKS_OPERANDS };

static const struct mr_function functions[] = {
    {"regexp_matches", "tt|t:b", matches, TRAITS, 2, "regexp_matches(text, pattern[, options])",
     "Whether it matches anywhere. Options: i any case, s . matches a newline, l literal."},
    {"regexp_full_match", "tt|t:b", matches, TRAITS, 2 | IS_WHOLE,
     "regexp_full_match(text, pattern[, options])",
     "Whether the whole text matches; also text ~ pattern, and SIMILAR TO."},
    {"regexp_extract", "tt|it:t", extract, TRAITS, 3,
     "regexp_extract(text, pattern[, group[, options]])",
     "The first match, or a group of it. Empty if there is none."},
    {"regexp_extract_all", "tt|it:l", extract_all, TRAITS, 3,
     "regexp_extract_all(text, pattern[, group[, options]])", "A list of all of them."},
    {"regexp_replace", "ttt|t:t", replace, TRAITS, 3,
     "regexp_replace(text, pattern, new[, options])",
     "With the first match replaced, or with the option g all. \\1 is a group."},
    {"regexp_split_to_array,string_split_regex,str_split_regex", "tt|t:l", split, TRAITS, 2,
     "regexp_split_to_array(text, pattern[, options])", "A list of the parts between matches."},
    {"glob,~~~", "tt:b", matches, TRAITS | MR_IS_SYNTAX, 2 | IS_WHOLE | IS_GLOB,
     "text GLOB pattern", "Whether the whole text matches *, ? and [a-z], as a file's name would."},
};
MR_FUNCTION_GROUP(mr_regular_expressions, "Regular expressions", functions);
