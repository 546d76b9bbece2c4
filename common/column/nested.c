/* These read any bytes safely, but only valid JSON rightly. */
#include "common/column/nested.h"

#include "common/column/parse.h"

static bool is_json_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

static struct mr_slice skip_spaces(struct mr_slice json)
{
    while (json.size > 0 && is_json_space(json.data[0]))
        json = mr_slice_from(json, 1);
    return json;
}

struct mr_json_cursor mr_json_open(struct mr_slice json)
{
    json = skip_spaces(json);
    if (json.size == 0 || (json.data[0] != '[' && json.data[0] != '{'))
        return (struct mr_json_cursor){MR_EMPTY_TEXT};
    return (struct mr_json_cursor){mr_slice_from(json, 1), json.data[0] == '{'};
}

/* Also takes the comma or colon that follows, but not a closing bracket. */
static struct mr_slice take_value(struct mr_slice *rest)
{
    struct mr_slice json = skip_spaces(*rest);
    size_t size = 0, depth = 0;
    for (bool is_in_string = false; size < json.size; size++) {
        char byte = json.data[size];
        if (byte == '"')
            is_in_string = !is_in_string;
        else if (is_in_string)
            size += byte == '\\' && size + 1 < json.size;
        else if (byte == '[' || byte == '{')
            depth++;
        else if (byte == ']' || byte == '}' ? depth-- == 0
                                            : depth == 0 && (byte == ',' || byte == ':'))
            break;
    }
    bool has_more = size < json.size && (json.data[size] == ',' || json.data[size] == ':');
    *rest = mr_slice_from(json, has_more ? size + 1 : json.size);
    while (size > 0 && is_json_space(json.data[size - 1]))
        size--;
    return (struct mr_slice){json.data, size};
}

bool mr_json_next(struct mr_json_cursor *cursor, struct mr_slice *key, struct mr_slice *value)
{
    struct mr_slice name = cursor->is_object ? take_value(&cursor->rest) : MR_EMPTY_TEXT;
    if (key != NULL)
        *key = name;
    *value = take_value(&cursor->rest);
    return value->size > 0;
}

/* Of `\uXXXX` at the start of the text; otherwise U+FFFD, and nothing is taken. */
static uint32_t take_code_unit(struct mr_slice *text)
{
    if (text->size < 6 || !mr_slice_skip(text, "\\u"))
        return 0xfffd;
    uint32_t unit = 0;
    for (size_t i = 0; i < 4; i++)
        unit = unit * 16 + ((text->data[i] + (mr_is_digit(text->data[i]) ? 0 : 9)) & 0xf);
    *text = mr_slice_from(*text, 4);
    return unit;
}

static uint32_t take_escaped_character(struct mr_slice *text)
{
    uint32_t high = take_code_unit(text);
    if (high >> 11 != 0xd800 >> 11)
        return high;
    struct mr_slice rest = *text;
    uint32_t low = take_code_unit(&rest);
    if (high >= 0xdc00 || low >> 10 != 0xdc00 >> 10)
        return 0xfffd;
    *text = rest;
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

size_t mr_put_character(char *to, uint32_t character)
{
    size_t rest = (size_t)(character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    to[0] = (char)((rest > 0 ? 0xff80U >> rest : 0) | character >> (6 * rest));
    for (size_t i = 1; i <= rest; i++)
        to[i] = (char)(0x80 | (character >> (6 * (rest - i)) & 0x3f));
    return rest + 1;
}

struct mr_slice mr_json_unquote(struct mr_slice json, struct mr_text_pool *pool)
{
    static const char escaped[] = "bfnrt", plain[] = "\b\f\n\r\t";
    if (json.size < 2 || json.data[0] != '"')
        return json;
    struct mr_slice rest = {json.data + 1, json.size - 2};
    if (!mr_slice_holds(rest, '\\'))
        return rest;
    char *to = mr_text_pool_reserve(pool, rest.size);
    size_t size = 0;
    while (rest.size > 0) {
        if (rest.data[0] != '\\' || rest.size == 1) {
            to[size++] = rest.data[0];
            rest = mr_slice_from(rest, 1);
        } else if (rest.data[1] == 'u' && rest.size >= 6) {
            size += mr_put_character(to + size, take_escaped_character(&rest));
        } else {
            const char *known = memchr(escaped, rest.data[1], sizeof escaped - 1);
            to[size++] = *(known != NULL ? &plain[known - escaped] : &rest.data[1]);
            rest = mr_slice_from(rest, 2);
        }
    }
    return mr_text_pool_keep(pool, size);
}

struct mr_slice mr_json_member(struct mr_slice json, struct mr_slice name,
                               struct mr_text_pool *pool)
{
    struct mr_json_cursor cursor = mr_json_open(json);
    for (struct mr_slice key, value; cursor.is_object && mr_json_next(&cursor, &key, &value);)
        if (mr_slice_equal(mr_json_unquote(key, pool), name))
            return value;
    return MR_EMPTY_TEXT;
}

struct mr_scalar mr_scalar_of_json(struct mr_type type, struct mr_slice json,
                                   struct mr_text_pool *pool)
{
    struct mr_scalar value;
    if (json.size == 0 || (json.size == 4 && mr_is_among(json, "null")))
        return mr_null_scalar(type);
    if (mr_type_is_nested(type))
        return json.data[0] == (type.kind == MR_TYPE_LIST ? '[' : '{') ? mr_text_scalar(json)
                                                                       : mr_null_scalar(type);
    return mr_parse_scalar(type, mr_json_unquote(json, pool), &value) ? value
                                                                      : mr_null_scalar(type);
}
