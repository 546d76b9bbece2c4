/* JSON that stands in text. A nested value may be given too, since it is held as JSON. */
#include <ctype.h>

#include "common/column/nested.h"
#include "common/column/print.h"
#include "common/expression/functions/text.h"

enum { DEPTH_MAX = 1000 };

/* Checking. Each of these takes what it names from the text, and says whether it was well formed.
 */

static void skip_spaces(struct mr_slice *text)
{
    while (mr_slice_skip(text, " ") || mr_slice_skip(text, "\n") || mr_slice_skip(text, "\t") ||
           mr_slice_skip(text, "\r"))
        ;
}

static bool take_mark(struct mr_slice *text, const char *mark)
{
    skip_spaces(text);
    return mr_slice_skip(text, mark);
}

static bool take_digits(struct mr_slice *text)
{
    size_t size = text->size;
    while (text->size > 0 && mr_is_digit(text->data[0]))
        *text = mr_slice_from(*text, 1);
    return text->size < size;
}

static bool take_number(struct mr_slice *text)
{
    mr_slice_skip(text, "-");
    if (!(mr_slice_skip(text, "0") || take_digits(text)) ||
        (mr_slice_skip(text, ".") && !take_digits(text)))
        return false;
    if (!mr_slice_skip(text, "e") && !mr_slice_skip(text, "E"))
        return true;
    if (!mr_slice_skip(text, "+"))
        mr_slice_skip(text, "-");
    return take_digits(text);
}

/* After its opening quote. */
static bool take_string(struct mr_slice *text)
{
    const char *at = text->data, *end = at + text->size;
    for (int hex_digits = 0; at < end && (*at != '"' || hex_digits > 0); at++) {
        if ((unsigned char)*at < ' ' || (hex_digits > 0 && !isxdigit((unsigned char)*at)))
            return false;
        hex_digits -= hex_digits > 0;
        if (*at != '\\')
            continue;
        if (++at == end || *at == '\0' || strchr("\"\\/bfnrtu", *at) == NULL)
            return false;
        hex_digits = *at == 'u' ? 4 : 0;
    }
    *text = mr_slice_between(at, end);
    return mr_slice_skip(text, "\"");
}

static bool take_value(struct mr_slice *text, int depth)
{
    if (take_mark(text, "\""))
        return take_string(text);
    bool is_object = mr_slice_skip(text, "{");
    if (!is_object && !mr_slice_skip(text, "["))
        return mr_slice_skip(text, "true") || mr_slice_skip(text, "false") ||
               mr_slice_skip(text, "null") || take_number(text);
    const char *close = is_object ? "}" : "]";
    if (take_mark(text, close))
        return true;
    do {
        if (depth == DEPTH_MAX ||
            (is_object && !(take_mark(text, "\"") && take_string(text) && take_mark(text, ":"))) ||
            !take_value(text, depth + 1))
            return false;
    } while (take_mark(text, ","));
    return take_mark(text, close);
}

/* Also drops the spaces round it. */
static bool is_json(struct mr_slice *text)
{
    skip_spaces(text);
    struct mr_slice rest = *text;
    bool is_valid = take_value(&rest, 0);
    text->size -= rest.size;
    skip_spaces(&rest);
    return is_valid && rest.size == 0;
}

/* Paths. A step that finds nothing leaves the JSON empty. */

/* An index below 0 counts from the end. Either the key or the index may be of no use. */
static struct mr_slice step_into(struct mr_call *call, struct mr_slice json, struct mr_slice key,
                                 int64_t index)
{
    struct mr_json_cursor cursor = mr_json_open(json);
    struct mr_slice name, value;
    if (index < 0)
        for (struct mr_json_cursor all = cursor; mr_json_next(&all, NULL, &value);)
            index++;
    for (int64_t at = 0; mr_json_next(&cursor, &name, &value); at++)
        if (cursor.is_object
                ? key.data != NULL && mr_slice_equal(mr_json_unquote(name, call->pool), key)
                : at == index)
            return value;
    return MR_EMPTY_TEXT;
}

#define NO_KEY ((struct mr_slice){NULL, 0})
#define NO_INDEX INT64_MAX

static struct mr_slice take_until(struct mr_slice *path, const char *ends)
{
    struct mr_slice part = {path->data, 0};
    while (part.size < path->size && strchr(ends, part.data[part.size]) == NULL)
        part.size++;
    *path = mr_slice_from(*path, part.size);
    return part;
}

static int64_t index_of(struct mr_slice digits)
{
    int64_t sign = mr_slice_skip(&digits, "#-") || mr_slice_skip(&digits, "-") ? -1 : 1, index = 0;
    for (size_t at = 0; at < digits.size; at++) {
        if (!mr_is_digit(digits.data[at]) || at > 15)
            return NO_INDEX;
        index = index * 10 + digits.data[at] - '0';
    }
    return digits.size > 0 ? sign * index : NO_INDEX;
}

/* What follows the $ of $.user."first name".tags[0]. False if the path is malformed. */
static bool follow_path(struct mr_call *call, struct mr_slice *json, struct mr_slice path)
{
    while (path.size > 0) {
        struct mr_slice key = NO_KEY;
        int64_t index = NO_INDEX;
        if (mr_slice_skip(&path, ".\"")) {
            key = take_until(&path, "\"");
            if (!mr_slice_skip(&path, "\""))
                return false;
        } else if (mr_slice_skip(&path, ".")) {
            key = take_until(&path, ".[");
            if (key.size == 0 || key.data[0] == '*')
                return false;
        } else if (!mr_slice_skip(&path, "[") ||
                   (index = index_of(take_until(&path, "]"))) == NO_INDEX ||
                   !mr_slice_skip(&path, "]")) {
            return false;
        }
        *json = step_into(call, *json, key, index);
    }
    return true;
}

/* The first argument, or the part of it that the second names. */
static int find_part(struct mr_call *call, size_t row, struct mr_slice *json)
{
    *json = mr_text_argument(call, 0, row);
    if (mr_argument_type(call, 0).kind == MR_TYPE_TEXT && !is_json(json))
        return mr_fail_in_row(call, row, "the text is not JSON, or is more than %d levels deep",
                              DEPTH_MAX);
    if (call->count == 1)
        return 0;
    if (mr_argument_type(call, 1).kind == MR_TYPE_NUMBER) {
        *json = step_into(call, *json, NO_KEY, mr_whole_argument(call, 1, row));
        return 0;
    }
    struct mr_slice path = mr_text_argument(call, 1, row);
    if (mr_slice_skip(&path, "$"))
        return follow_path(call, json, path)
                   ? 0
                   : mr_fail_in_row(call, row,
                                    "a path is as $.a.b[0]; wildcards are not supported");
    if (path.size > 0 && path.data[0] != '/')
        *json = step_into(call, *json, path, NO_INDEX);
    else
        while (mr_slice_skip(&path, "/")) {
            struct mr_slice key = take_until(&path, "/");
            *json = step_into(call, *json, key, index_of(key));
        }
    return 0;
}

static int give_compact(struct mr_call *call, size_t row, struct mr_slice json)
{
    while (skip_spaces(&json), json.size > 0) {
        const char *start = json.data;
        json = mr_slice_from(json, 1);
        if (*start == '"')
            take_string(&json);
        mr_buffer_append(call->text, mr_slice_between(start, json.data));
    }
    return mr_give_made_text(call, row);
}

static const char *type_of(struct mr_slice json)
{
    static const char firsts[] = "{[\"tfn";
    static const char *const names[] = {"OBJECT", "ARRAY", "VARCHAR", "BOOLEAN", "BOOLEAN", "NULL"};
    const char *known = strchr(firsts, json.data[0]);
    if (known != NULL)
        return names[known - firsts];
    bool is_negative = mr_slice_skip(&json, "-");
    take_digits(&json);
    return json.size > 0 ? "DOUBLE" : is_negative ? "BIGINT" : "UBIGINT";
}

enum question { PART, PART_AS_TEXT, EXISTS, TYPE, LENGTH, KEYS };

static int give_members(struct mr_call *call, size_t row, struct mr_slice json)
{
    struct mr_json_cursor cursor = mr_json_open(json);
    int64_t length = 0;
    for (struct mr_slice key, value; mr_json_next(&cursor, &key, &value);
         length += !cursor.is_object)
        if (call->variant == KEYS && cursor.is_object)
            mr_list_text(call, mr_json_unquote(key, call->pool));
    return call->variant == KEYS ? mr_give_made_list(call, row)
                                 : mr_give_integer(call, row, length);
}

MR_ROW_KERNEL(ask)
{
    struct mr_slice json;
    if (find_part(call, row, &json) != 0)
        return -1;
    if (call->variant == EXISTS)
        return mr_give_boolean(call, row, json.size > 0);
    if (json.size == 0 || (call->variant == PART_AS_TEXT && json.data[0] == 'n'))
        return mr_give_null(call, row);
    if (call->variant == PART_AS_TEXT && json.data[0] == '"')
        return mr_give_text(call, row, mr_json_unquote(json, call->pool));
    if (call->variant == TYPE)
        return mr_give_text(call, row, mr_text_pool_copy(call->pool, mr_slice_of(type_of(json))));
    return call->variant <= PART_AS_TEXT ? give_compact(call, row, json)
                                         : give_members(call, row, json);
}

MR_ROW_KERNEL(is_valid)
{
    struct mr_slice text = mr_text_argument(call, 0, row);
    return mr_give_boolean(call, row, is_json(&text));
}

MR_ROW_KERNEL(to_json)
{
    mr_print_json(call->text, mr_argument_type(call, 0), mr_scalar_argument(call, 0, row));
    return mr_give_made_text(call, row);
}

enum { TRAITS = MR_CAN_FAIL | MR_IS_COSTLY };

static const struct mr_function functions[] = {
    {"json_extract,->,json_extract_path", "jt:t", ask, TRAITS, PART, "json_extract(json, path)",
     "The JSON at a key, an index from 0 or a path such as '$.tags[0]'; also json -> path."},
    {"json_extract", "ji:t", ask, TRAITS, PART},
    {"json_extract_string,->>,json_extract_path_text", "jt:t", ask, TRAITS, PART_AS_TEXT,
     "json_extract_string(json, path)",
     "The same, but a string without its quotes; also json ->> path."},
    {"json_extract_string", "ji:t", ask, TRAITS, PART_AS_TEXT},
    {"json_exists", "jt:b", ask, TRAITS, EXISTS, "json_exists(json, path)",
     "Whether there is anything at the path."},
    {"json_type", "j|t:t", ask, TRAITS, TYPE, "json_type(json[, path])",
     "OBJECT, ARRAY, VARCHAR, BIGINT, UBIGINT, DOUBLE, BOOLEAN or NULL."},
    {"json_array_length", "j|t:i", ask, TRAITS, LENGTH, "json_array_length(json[, path])",
     "The number of an array's items; 0 for anything else."},
    {"json_keys", "j|t:l", ask, TRAITS, KEYS, "json_keys(json[, path])",
     "A list of an object's keys."},
    {"json_valid", "j:b", is_valid, MR_IS_COSTLY, 0, "json_valid(text)", "Whether it is JSON."},
    {"json", "j:t", ask, TRAITS, PART, "json(text)", "The JSON without spaces."},
    {"to_json,json_quote", "a:t", to_json, MR_CAN_OVERFLOW, 0, "to_json(a)", "Any value as JSON."},
};
MR_FUNCTION_GROUP(mr_json_functions, "JSON in text", functions);
