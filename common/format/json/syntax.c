#include "common/format/json/syntax.h"

#include <ctype.h>
#include <jansson.h>

static const char *skip_escape(const char *at)
{
    if (at[1] != 'u')
        return at[1] != '\0' && strchr("\"\\/bfnrt", at[1]) != NULL ? at + 2 : NULL;
    for (int i = 2; i < 6; i++)
        if (!isxdigit((unsigned char)at[i]))
            return NULL;
    return at + 6;
}

const char *mr_json_skip_escaped(const char *at)
{
    while (*at == '\\') {
        if ((at = skip_escape(at)) == NULL)
            return NULL;
        at = mr_json_find_special(at);
    }
    return *at == '"' ? at + 1 : NULL;
}

/* A key and its colon, up to the value. */
MR_INLINE const char *skip_key(const char *at)
{
    if (*at != '"' || (at = mr_json_skip_string(at)) == NULL)
        return NULL;
    at = mr_json_skip_blanks(at);
    return *at == ':' ? mr_json_skip_blanks(at + 1) : NULL;
}

MR_INLINE const char *skip_members(const char *at, char closing, int depth)
{
    if (depth >= MR_JSON_DEPTH_MAX)
        return NULL;
    at = mr_json_skip_blanks(at + 1);
    if (*at == closing)
        return at + 1;
    for (;; at = mr_json_skip_blanks(at + 1)) {
        if (closing == '}' && (at = skip_key(at)) == NULL)
            return NULL;
        if ((at = mr_json_skip_value(at, depth + 1)) == NULL)
            return NULL;
        at = mr_json_skip_blanks(at);
        if (*at != ',')
            return *at == closing ? at + 1 : NULL;
    }
}

MR_INLINE const char *skip_word(const char *at, const char *word)
{
    return memcmp(at, word, strlen(word)) == 0 ? at + strlen(word) : NULL;
}

const char *mr_json_skip_other(const char *at, int depth)
{
    switch (*at) {
    case '{':
        return skip_members(at, '}', depth);
    case '[':
        return skip_members(at, ']', depth);
    case '-':
        return at[1] == 'I' ? skip_word(at, "-Infinity") : mr_json_skip_number(at + 1);
    case 't':
        return skip_word(at, "true");
    case 'f':
        return skip_word(at, "false");
    case 'n':
        return skip_word(at, "null");
    case 'N':
        return skip_word(at, "NaN");
    default:
        return skip_word(at, "Infinity");
    }
}

size_t mr_json_compact(struct mr_slice value, char *into)
{
    char *to = into;
    for (const char *at = value.data, *end = at + value.size; at < end;) {
        if (*at == '"') {
            const char *after = mr_json_skip_string(at);
            to = mempcpy(to, at, (size_t)(after - at));
            at = after;
        } else {
            *to = *at;
            to += !mr_is_blank(*at++);
        }
    }
    return (size_t)(to - into);
}

static bool is_too_deep(struct mr_slice record)
{
    int depth = 0;
    for (const char *at = record.data; at != NULL && at < record.data + record.size;) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth > MR_JSON_DEPTH_MAX)
            return true;
        at = *at == '"' ? mr_json_skip_string(at) : at + 1;
    }
    return false;
}

void mr_json_explain(struct mr_slice record, struct mr_error *error)
{
    /* jansson has words for each fault, but builds a tree many times the size of the text. */
    enum { EXPLAINED_SIZE_MAX = 64 * 1024 };
    const char *start = mr_json_skip_blanks(record.data), *end = mr_json_skip_value(start, 0);
    json_error_t fault = {0};
    if (is_too_deep(record)) {
        mr_error_set(error, MR_ERROR_INPUT, "the record is nested deeper than the limit of %d",
                     MR_JSON_DEPTH_MAX);
    } else if (end != NULL && mr_is_line_end(*mr_json_skip_blanks(end))) {
        mr_error_set(error, MR_ERROR_INPUT, "%s is not a JSON object", MR_SHOW(record));
    } else {
        if (record.size <= EXPLAINED_SIZE_MAX)
            json_decref(json_loadb(record.data, record.size,
                                   JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL,
                                   &fault));
        char *near = strstr(fault.text, " near '"); /* users' bytes follow, unescaped */
        if (near != NULL)
            *near = '\0';
        mr_error_set(error, MR_ERROR_INPUT, "%s is broken JSON", MR_SHOW(record));
        if (fault.text[0] != '\0')
            mr_error_append(error, ": %s, at character %d", fault.text, fault.column);
    }
}
