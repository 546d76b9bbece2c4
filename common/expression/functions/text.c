/* Joining, cutting, padding and the case of text. */
#include "common/expression/functions/text.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "common/column/nested.h"
#include "common/text/utf8.h"

/* The variant is the number of separators among the arguments: 0 or 1. */
MR_ROW_KERNEL(concat)
{
    size_t first = (size_t)call->variant;
    struct mr_slice separator = MR_EMPTY;
    if (first == 1 && mr_argument_is_null(call, 0, row))
        return mr_give_null(call, row);
    for (size_t i = first; i < call->count && call->text->size <= MR_TEXT_SIZE_MAX; i++) {
        if (mr_argument_is_null(call, i, row))
            continue;
        mr_buffer_append(call->text, separator);
        mr_buffer_append(call->text, mr_text_argument(call, i, row));
        separator = first == 1 ? mr_text_argument(call, 0, row) : separator;
    }
    return mr_give_made_text(call, row);
}

MR_ROW_KERNEL(length)
{
    return mr_give_integer(call, row, (int64_t)mr_character_count(mr_text_argument(call, 0, row)));
}

MR_ROW_KERNEL(size_in_bytes)
{
    return mr_give_integer(call, row, (int64_t)mr_text_argument(call, 0, row).size * call->variant);
}

MR_ROW_KERNEL(substring)
{
    struct mr_slice text = mr_text_argument(call, 0, row);
    int64_t position = mr_whole_argument(call, 1, row);
    int64_t first = position < 0 ? (int64_t)mr_character_count(text) + position : position - 1;
    int64_t end = call->count > 2 ? first + mr_whole_argument(call, 2, row) : MR_WHOLE_MAX;
    return mr_give_text(call, row,
                        mr_characters_between(text, MR_MIN(first, end), MR_MAX(first, end)));
}

MR_ROW_KERNEL(left)
{
    struct mr_slice text = mr_text_argument(call, 0, row);
    int64_t count = mr_whole_argument(call, 1, row);
    count += count < 0 ? (int64_t)mr_character_count(text) : 0;
    return mr_give_text(call, row, mr_characters_between(text, 0, count));
}

MR_ROW_KERNEL(right)
{
    struct mr_slice text = mr_text_argument(call, 0, row);
    int64_t count = mr_whole_argument(call, 1, row);
    int64_t first = count < 0 ? -count : (int64_t)mr_character_count(text) - count;
    return mr_give_text(call, row, mr_characters_between(text, first, MR_WHOLE_MAX));
}

/* Takes the first character of a text that is not empty. */
static int32_t take_character(struct mr_slice *text)
{
    uint32_t character;
    size_t size = mr_utf8_decode(*text, &character);
    *text = mr_slice_from(*text, MR_MAX(size, 1));
    return size > 0 ? (int32_t)character : 0xfffd;
}

static void append_character(struct mr_buffer *into, int32_t character)
{
    char *to = mr_buffer_reserve(into, 4);
    into->size += mr_put_character(to, (uint32_t)character);
}

void mr_append_in_case(struct mr_buffer *into, struct mr_slice text, bool is_upper)
{
    if (!mr_is_ascii(text)) {
        while (text.size > 0) {
            int32_t character = take_character(&text);
            append_character(into,
                             is_upper ? utf8proc_toupper(character) : utf8proc_tolower(character));
        }
        return;
    }
    char *to = mr_buffer_reserve(into, text.size);
    uint64_t first = is_upper ? 'a' : 'A';
    for (size_t at = 0; at < text.size; at += 8) { /* a byte's top bit tells if it passed a bound */
        uint64_t word = mr_load64(text.data + at) & ~MR_HIGH_BITS;
        uint64_t letters =
            (word + (0x80 - first) * MR_LOW_BITS) & ~(word + (0x80 - first - 26) * MR_LOW_BITS);
        mr_store64(to + at, word ^ (letters & MR_HIGH_BITS) >> 2);
    }
    into->size += text.size;
}

MR_ROW_KERNEL(change_case)
{
    mr_append_in_case(call->text, mr_text_argument(call, 0, row), call->variant);
    return mr_give_made_text(call, row);
}

enum { AT_START = 1, AT_END = 2 };

static bool is_trimmed(const struct mr_call *call, size_t row, struct mr_slice character)
{
    if (call->count > 1)
        return mr_find_text(mr_text_argument(call, 1, row), character) != NULL;
    if (character.size == 1)
        return character.data[0] == ' ';
    return utf8proc_category(take_character(&character)) == UTF8PROC_CATEGORY_ZS;
}

MR_ROW_KERNEL(trim)
{
    struct mr_slice text = mr_text_argument(call, 0, row);
    while (call->variant & AT_START && text.size > 0) {
        size_t size = mr_skip_characters(text, 0, 1);
        if (!is_trimmed(call, row, (struct mr_slice){text.data, size}))
            break;
        text = mr_slice_from(text, size);
    }
    while (call->variant & AT_END && text.size > 0) {
        size_t last = text.size - 1;
        while (last > 0 && mr_is_continuation(text.data[last]))
            last--;
        if (!is_trimmed(call, row, mr_slice_from(text, last)))
            break;
        text.size = last;
    }
    return mr_give_text(call, row, text);
}

static int append_times(struct mr_call *call, size_t row, struct mr_slice text, int64_t count)
{
    if (text.size > 0 && count > (int64_t)(MR_TEXT_SIZE_MAX / text.size))
        return mr_text_too_long(call, row);
    for (; text.size > 0 && count > 0; count--)
        mr_buffer_append(call->text, text);
    return 0;
}

MR_ROW_KERNEL(repeat)
{
    if (append_times(call, row, mr_text_argument(call, 0, row), mr_whole_argument(call, 1, row)) !=
        0)
        return -1;
    return mr_give_made_text(call, row);
}

MR_ROW_KERNEL(pad)
{
    struct mr_slice text = mr_text_argument(call, 0, row), filler = mr_text_argument(call, 2, row);
    int64_t width = mr_whole_argument(call, 1, row),
            missing = width - (int64_t)mr_character_count(text);
    if (missing <= 0)
        return mr_give_text(call, row, mr_characters_between(text, 0, width));
    int64_t filler_width = (int64_t)mr_character_count(filler);
    if (filler_width == 0)
        return mr_fail_in_row(call, row, "there is nothing to pad with");
    mr_buffer_append(call->text, call->variant == AT_END ? text : MR_EMPTY);
    if (append_times(call, row, filler, missing / filler_width) != 0)
        return -1;
    mr_buffer_append(call->text, mr_characters_between(filler, 0, missing % filler_width));
    mr_buffer_append(call->text, call->variant == AT_START ? text : MR_EMPTY);
    return mr_give_made_text(call, row);
}

/* By clusters, so that an accent stays on its letter. */
MR_ROW_KERNEL(reverse)
{
    struct mr_slice rest = mr_text_argument(call, 0, row);
    size_t size = rest.size;
    char *to = mr_text_pool_reserve(call->pool, size) + size;
    const char *cluster = rest.data;
    int32_t state = 0;
    for (int32_t last = size > 0 ? take_character(&rest) : 0; cluster < rest.data;) {
        const char *end = rest.data;
        int32_t next = rest.size > 0 ? take_character(&rest) : 0;
        if (end == rest.data || (last | next) < 0x80 ||
            utf8proc_grapheme_break_stateful(last, next, &state)) {
            to = memcpy(to - (end - cluster), cluster, (size_t)(end - cluster));
            cluster = end;
        }
        last = next;
    }
    return mr_give_text(call, row, mr_text_pool_keep(call->pool, size));
}

MR_ROW_KERNEL(normalize)
{
    struct mr_slice text = mr_text_argument(call, 0, row);
    if (mr_is_ascii(text))
        return mr_give_text(call, row, text);
    uint8_t *mapped;
    utf8proc_ssize_t size =
        utf8proc_map((const uint8_t *)text.data, (utf8proc_ssize_t)text.size, &mapped,
                     (utf8proc_option_t)(UTF8PROC_STABLE | UTF8PROC_COMPOSE | call->variant));
    if (size < 0)
        return mr_fail_in_row(call, row, "%s", utf8proc_errmsg(size));
    text = mr_text_pool_copy(call->pool, (struct mr_slice){(const char *)mapped, (size_t)size});
    free(mapped);
    return mr_give_text(call, row, text);
}

/* The variant is the code of an empty text. */
MR_ROW_KERNEL(first_code)
{
    struct mr_slice text = mr_text_argument(call, 0, row);
    return mr_give_integer(call, row, text.size > 0 ? take_character(&text) : call->variant);
}

MR_ROW_KERNEL(character_of)
{
    int64_t code = mr_whole_argument(call, 0, row);
    if (code != (int32_t)code || !utf8proc_codepoint_valid((int32_t)code))
        return mr_fail_in_row(call, row, "Unicode has no such character");
    append_character(call->text, (int32_t)code);
    return mr_give_made_text(call, row);
}

/* Unlike list_concat, it is NULL if either is. */
MR_EXPANSION(join_lists)
{
    const struct mr_expression *has_both = mr_build_form(
        builder, MR_AND,
        MR_ARGUMENTS(mr_build_call(builder, "is not null", MR_ARGUMENTS(arguments.items[0]), span),
                     mr_build_call(builder, "is not null", MR_ARGUMENTS(arguments.items[1]), span)),
        span);
    return mr_build_form(builder, MR_CASE,
                         MR_ARGUMENTS(has_both,
                                      mr_build_call(builder, "list_concat", arguments, span),
                                      mr_null_constant(builder->arena, MR_TYPE(NULL))),
                         span);
}

static const struct mr_function functions[] = {
    {"||", "pp:t", concat, MR_IS_SYNTAX | MR_CAN_OVERFLOW, 0, "a || b",
     "Two texts or lists joined. NULL if either is NULL."},
    {"||", "ll:l", .expand = join_lists},
    {"concat", "p*:t", concat, MR_SEES_NULLS | MR_CAN_OVERFLOW, 0, "concat(a, ...)",
     "All that are not NULL, joined as text."},
    {"concat_ws", "pp*:t", concat, MR_SEES_NULLS | MR_CAN_OVERFLOW, 1,
     "concat_ws(separator, a, ...)", "The same, with a separator between them."},
    {"length,len,char_length,character_length", "t:i", length, 0, 0, "length(text)",
     "The number of its characters, or of a list's items."},
    {"length", "l:i", .stands_for = "array_length"},
    {"strlen", "t:i", size_in_bytes, 0, 1, "strlen(text)", "The number of its bytes in UTF-8."},
    {"bit_length", "t:i", size_in_bytes, 0, 8, "bit_length(text)", "The number of its bits."},
    {"lower,lcase", "t:t", change_case, MR_IS_COSTLY, false, "lower(text)", "In lower case."},
    {"upper,ucase", "t:t", change_case, MR_IS_COSTLY, true, "upper(text)", "In upper case."},
    {"substr,substring", "ti|i:t", substring, 0, 0, "substr(text, start[, count])",
     "Characters from `start` on. The first is 1, and the last -1."},
    {"left", "ti:t", left, 0, 0, "left(text, count)",
     "The first characters; if count is below 0, all but the last."},
    {"right", "ti:t", right, 0, 0, "right(text, count)",
     "The last characters; if count is below 0, all but the first."},
    {"trim", "t|t:t", trim, 0, AT_START | AT_END, "trim(text[, characters])",
     "Without spaces, or these characters, at either end."},
    {"ltrim", "t|t:t", trim, 0, AT_START, "ltrim(text[, characters])", "The same at the start."},
    {"rtrim", "t|t:t", trim, 0, AT_END, "rtrim(text[, characters])", "The same at the end."},
    {"lpad", "tit:t", pad, MR_CHECKS_OPERANDS, AT_START, "lpad(text, length, filler)",
     "Filled at the start, or cut, to this length."},
    {"rpad", "tit:t", pad, MR_CHECKS_OPERANDS, AT_END, "rpad(text, length, filler)",
     "Filled at the end, or cut, to this length."},
    {"repeat", "ti:t", repeat, MR_CHECKS_OPERANDS, 0, "repeat(text, count)",
     "The text so many times."},
    {"reverse", "t:t", reverse, MR_IS_COSTLY, 0, "reverse(text)", "Backwards."},
    {"strip_accents", "t:t", normalize, MR_IS_COSTLY, UTF8PROC_STRIPMARK, "strip_accents(text)",
     "Without accents: café is cafe."},
    {"nfc_normalize", "t:t", normalize, MR_IS_COSTLY, 0, "nfc_normalize(text)",
     "With each letter and its accent as one character."},
    {"ascii", "t:i", first_code, 0, 0, "ascii(text)",
     "The code of its first character; 0 if it is empty."},
    {"unicode,ord", "t:i", first_code, 0, -1, "unicode(text)", "The same, but -1 if it is empty."},
    {"chr", "i:t", character_of, MR_CAN_FAIL, 0, "chr(code)", "The character with this code."},
};
MR_FUNCTION_GROUP(mr_text_functions, "Text", functions);
