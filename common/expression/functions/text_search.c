/* Finding, replacing and splitting at plain text, and how alike two texts are. */
#include "common/expression/functions/text.h"

#include "common/column/print.h"

enum { SHORT_PART = 32, DISTANCE_WORK_MAX = 100 * 1000 * 1000 };

/* Tries eight places at once by the part's first and last bytes. That can take the product of the
 * sizes, so a long part goes to memmem, which is linear but slow to start. */
const char *mr_find_text(struct mr_slice text, struct mr_slice part)
{
    if (part.size == 0 || part.size > SHORT_PART)
        return memmem(text.data, text.size, part.data, part.size);
    uint64_t first = MR_LOW_BITS * (unsigned char)part.data[0];
    uint64_t last = MR_LOW_BITS * (unsigned char)part.data[part.size - 1];
    for (size_t at = 0; at + part.size <= text.size; at += 8) {
        uint64_t differences = le64toh((mr_load64(text.data + at) ^ first) |
                                       (mr_load64(text.data + at + part.size - 1) ^ last));
        uint64_t candidates = (differences - MR_LOW_BITS) & ~differences & MR_HIGH_BITS;
        for (; candidates != 0; candidates &= candidates - 1) {
            size_t place = at + (size_t)__builtin_ctzll(candidates) / 8;
            if (place + part.size <= text.size && mr_has_at(text, place, part))
                return text.data + place;
        }
    }
    return NULL;
}

void mr_list_text(struct mr_call *call, struct mr_slice item)
{
    mr_buffer_append_byte(call->text, ',');
    mr_print_json_string(call->text, item);
}

int mr_give_made_list(struct mr_call *call, size_t row)
{
    mr_buffer_append_text(call->text, call->text->size == 0 ? "[]" : "]");
    call->text->data[0] = '[';
    return mr_give_made_text(call, row);
}

MR_ROW_KERNEL(contains)
{
    return mr_give_boolean(
        call, row,
        mr_find_text(mr_text_argument(call, 0, row), mr_text_argument(call, 1, row)) != NULL);
}

MR_ROW_KERNEL(starts_with)
{
    return mr_give_boolean(
        call, row, mr_has_at(mr_text_argument(call, 0, row), 0, mr_text_argument(call, 1, row)));
}

MR_ROW_KERNEL(ends_with)
{
    struct mr_slice text = mr_text_argument(call, 0, row), end = mr_text_argument(call, 1, row);
    return mr_give_boolean(call, row,
                           end.size <= text.size && mr_has_at(text, text.size - end.size, end));
}

MR_ROW_KERNEL(position)
{
    struct mr_slice text = mr_text_argument(call, 0, row);
    const char *found = mr_find_text(text, mr_text_argument(call, 1, row));
    return mr_give_integer(
        call, row,
        found == NULL ? 0 : (int64_t)mr_character_count(mr_slice_between(text.data, found)) + 1);
}

/* Takes what stands before the next separator; an empty one stands between any two characters.
 * After the last part, the text's data is NULL. */
static struct mr_slice take_part(struct mr_slice *text, struct mr_slice separator)
{
    struct mr_slice part = *text;
    const char *end = separator.size > 0 ? mr_find_text(part, separator)
                                         : part.data + mr_skip_characters(part, 0, 1);
    if (end == NULL || end == part.data + part.size) {
        text->data = NULL;
        return part;
    }
    part = mr_slice_between(part.data, end);
    *text = mr_slice_from(*text, part.size + separator.size);
    return part;
}

MR_ROW_KERNEL(replace)
{
    struct mr_slice text = mr_text_argument(call, 0, row), old = mr_text_argument(call, 1, row);
    if (old.size == 0 || mr_find_text(text, old) == NULL)
        return mr_give_text(call, row, text);
    while (text.data != NULL && call->text->size <= MR_TEXT_SIZE_MAX) {
        mr_buffer_append(call->text, take_part(&text, old));
        if (text.data != NULL)
            mr_buffer_append(call->text, mr_text_argument(call, 2, row));
    }
    return mr_give_made_text(call, row);
}

MR_ROW_KERNEL(translate)
{
    struct mr_slice text = mr_text_argument(call, 0, row), from = mr_text_argument(call, 1, row);
    for (size_t at = 0, next; at < text.size; at = next) {
        next = mr_skip_characters(text, at, 1);
        struct mr_slice character = {text.data + at, next - at};
        const char *found = mr_find_text(from, character);
        if (found != NULL) {
            int64_t place = (int64_t)mr_character_count(mr_slice_between(from.data, found));
            character = mr_characters_between(mr_text_argument(call, 2, row), place, place + 1);
        }
        mr_buffer_append(call->text, character);
    }
    return mr_give_made_text(call, row);
}

MR_ROW_KERNEL(split_part)
{
    struct mr_slice text = mr_text_argument(call, 0, row),
                    separator = mr_text_argument(call, 1, row);
    int64_t number = mr_whole_argument(call, 2, row);
    if (number < 0) {
        number++;
        for (struct mr_slice rest = text; rest.data != NULL; number++)
            take_part(&rest, separator);
    }
    for (; number > 1 && text.data != NULL; number--)
        take_part(&text, separator);
    return mr_give_text(
        call, row, number == 1 && text.data != NULL ? take_part(&text, separator) : MR_EMPTY_TEXT);
}

MR_ROW_KERNEL(split)
{
    for (struct mr_slice text = mr_text_argument(call, 0, row); text.data != NULL;)
        mr_list_text(call, take_part(&text, mr_text_argument(call, 1, row)));
    return mr_give_made_list(call, row);
}

/* By bytes, as in DuckDB. */
MR_ROW_KERNEL(edit_distance)
{
    struct mr_slice a = mr_text_argument(call, 0, row), b = mr_text_argument(call, 1, row);
    if (a.size * b.size > DISTANCE_WORK_MAX)
        return mr_fail_in_row(call, row, "the product of the texts' sizes is past the limit of %d",
                              DISTANCE_WORK_MAX);
    uint32_t *distances = (void *)mr_buffer_reserve(call->text, (b.size + 1) * sizeof *distances);
    for (size_t j = 0; j <= b.size; j++)
        distances[j] = (uint32_t)j;
    for (size_t i = 0; i < a.size; i++) {
        uint32_t diagonal = distances[0]++;
        for (size_t j = 0; j < b.size; j++) {
            uint32_t replacing = diagonal + (a.data[i] != b.data[j]);
            diagonal = distances[j + 1];
            distances[j + 1] = MR_MIN(replacing, MR_MIN(diagonal, distances[j]) + 1);
        }
    }
    return mr_give_integer(call, row, distances[b.size]);
}

static const struct mr_function functions[] = {
    {"contains", "tt:b", contains, MR_IS_COSTLY, 0, "contains(text, part)",
     "Whether the text has this part, or a list this item."},
    {"contains", "la:b", .stands_for = "list_contains"},
    {"starts_with,prefix,^@", "tt:b", starts_with, 0, 0, "starts_with(text, part)",
     "Whether it starts so."},
    {"ends_with,suffix", "tt:b", ends_with, 0, 0, "ends_with(text, part)", "Whether it ends so."},
    {"strpos,instr,position", "tt:i", position, MR_IS_COSTLY, 0, "strpos(text, part)",
     "Where the part first stands, from 1; 0 if nowhere. Also position(part IN text)."},
    {"replace", "ttt:t", replace, MR_IS_COSTLY | MR_CAN_OVERFLOW, 0, "replace(text, old, new)",
     "With each `old` replaced."},
    {"translate", "ttt:t", translate, MR_IS_COSTLY, 0, "translate(text, from, to)",
     "With each character of `from` replaced by the one at its place in `to`, or dropped."},
    {"split_part", "tti:t", split_part, MR_IS_COSTLY, 0, "split_part(text, separator, n)",
     "The n-th part; the last is -1. Empty if there is none."},
    {"string_split,str_split,split,string_to_array", "tt:l", split, MR_IS_COSTLY | MR_CAN_OVERFLOW,
     0, "string_split(text, separator)", "A list of its parts."},
    {"levenshtein,editdist3", "tt:i", edit_distance, MR_IS_COSTLY | MR_CAN_OVERFLOW, 0,
     "levenshtein(a, b)",
     "How many bytes must be added, dropped or changed to make one into the other."},
};
MR_FUNCTION_GROUP(mr_text_searches, "Searching text", functions);
