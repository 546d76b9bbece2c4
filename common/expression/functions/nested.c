/* Making nested values, and reaching into them. */
#include "common/column/nested.h"

#include "common/column/print.h"
#include "common/expression/functions/text.h"

static int64_t count_items(struct mr_slice json)
{
    int64_t count = 0;
    struct mr_slice item;
    for (struct mr_json_cursor cursor = mr_json_open(json); mr_json_next(&cursor, NULL, &item);)
        count++;
    return count;
}

static int give_json(struct mr_call *call, size_t row, struct mr_slice json)
{
    return mr_give_scalar(call, row, mr_scalar_of_json(call->expression->type, json, call->pool));
}

MR_ROW_KERNEL(make_list)
{
    for (size_t i = 0; i < call->count; i++) {
        mr_buffer_append_byte(call->text, ',');
        mr_print_json(call->text, mr_argument_type(call, i), mr_scalar_argument(call, i, row));
    }
    return mr_give_made_list(call, row);
}

MR_EXPANSION(list_of)
{
    struct mr_type item;
    if (mr_conform(builder, arguments, "a list", &item) != 0)
        return NULL;
    return mr_build_row(builder, function, mr_list_type(builder->arena, item), arguments, span);
}

MR_ROW_KERNEL(make_struct)
{
    for (size_t i = 0; i < call->count; i += 2) {
        mr_buffer_append_byte(call->text, i == 0 ? '{' : ',');
        mr_print_json_string(call->text, mr_text_argument(call, i, row));
        mr_buffer_append_byte(call->text, ':');
        mr_print_json(call->text, mr_argument_type(call, i + 1),
                      mr_scalar_argument(call, i + 1, row));
    }
    mr_buffer_append_byte(call->text, '}');
    return mr_give_made_text(call, row);
}

MR_EXPANSION(struct_of)
{
    struct mr_column *fields = MR_NEW_ARRAY(builder->arena, struct mr_column, arguments.count / 2);
    struct mr_type type = {MR_TYPE_STRUCT, .members = fields};
    for (size_t i = 0; i < arguments.count; i += 2) {
        const struct mr_expression *name = arguments.items[i];
        if (i + 1 == arguments.count || !mr_is_text_constant(name) ||
            mr_field_place(type, name->constant.text) < type.member_count)
            return mr_refuse(builder, NULL, span, "each field of a struct needs a name of its own");
        fields[type.member_count++] =
            (struct mr_column){name->constant.text.data, arguments.items[i + 1]->type};
    }
    return mr_build_row(builder, function, type, arguments, span);
}

/* Of a struct or a map. */
MR_ROW_KERNEL(member)
{
    struct mr_json_cursor cursor = mr_json_open(mr_text_argument(call, 0, row));
    for (struct mr_slice key, value; mr_json_next(&cursor, &key, &value);)
        if (mr_slice_equal(mr_json_unquote(key, call->pool), mr_text_argument(call, 1, row)))
            return give_json(call, row, value);
    return mr_give_null(call, row);
}

MR_EXPANSION(field_of)
{
    const struct mr_expression *value = arguments.items[0], *name = arguments.items[1];
    if (value->type.kind == MR_TYPE_STRUCT && value->type.member_count == 0)
        return mr_constant(builder->arena, MR_TYPE(NULL), mr_null_scalar(MR_TYPE(NULL)), span);
    size_t place = mr_field_place(value->type, name->constant.text);
    if (place == value->type.member_count)
        return mr_refuse(builder, NULL, span, "there is no field %s in %s",
                         MR_SHOW(name->constant.text), mr_type_name(builder->arena, value->type));
    const struct mr_column *field = &value->type.members[place];
    arguments.items[1] = mr_text_constant(builder->arena, mr_slice_of(field->name));
    return mr_build_row(builder, function, field->type, arguments, span);
}

/* The type of a list's items or a map's values. */
static struct mr_type item_type(struct mr_type type)
{
    return type.member_count > 0 ? type.members[type.member_count - 1].type : MR_TYPE(NULL);
}

MR_EXPANSION(item_of)
{
    return mr_build_row(builder, function, item_type(arguments.items[0]->type), arguments, span);
}

MR_ROW_KERNEL(item)
{
    struct mr_slice list = mr_text_argument(call, 0, row), value;
    int64_t number = mr_whole_argument(call, 1, row);
    number += number < 0 ? count_items(list) + 1 : 0;
    for (struct mr_json_cursor cursor = mr_json_open(list);
         number > 0 && mr_json_next(&cursor, NULL, &value); number--)
        if (number == 1)
            return give_json(call, row, value);
    return mr_give_null(call, row);
}

/* With one position, it is both the first and the last. */
MR_ROW_KERNEL(slice)
{
    struct mr_slice whole = mr_text_argument(call, 0, row), value;
    bool is_text = call->expression->type.kind == MR_TYPE_TEXT;
    int64_t first = mr_whole_argument(call, 1, row),
            last = mr_whole_argument(call, call->count - 1, row);
    if (first < 0 || last < 0) {
        int64_t count = is_text ? (int64_t)mr_character_count(whole) : count_items(whole);
        first += first < 0 ? count + 1 : 0;
        last += last < 0 ? count + 1 : 0;
    }
    if (is_text)
        return mr_give_text(call, row, mr_characters_between(whole, first - 1, last));
    struct mr_json_cursor cursor = mr_json_open(whole);
    for (int64_t number = 1; number <= last && mr_json_next(&cursor, NULL, &value); number++) {
        if (number >= first) {
            mr_buffer_append_byte(call->text, ',');
            mr_buffer_append(call->text, value);
        }
    }
    return mr_give_made_list(call, row);
}

MR_ROW_KERNEL(size)
{
    return mr_give_integer(call, row, count_items(mr_text_argument(call, 0, row)));
}

/* The variant is 0 for a map's keys, and 1 for its values. */
MR_ROW_KERNEL(map_side)
{
    struct mr_json_cursor cursor = mr_json_open(mr_text_argument(call, 0, row));
    struct mr_type type = item_type(call->expression->type);
    for (struct mr_slice pair[2]; mr_json_next(&cursor, &pair[0], &pair[1]);) {
        mr_buffer_append_byte(call->text, ',');
        mr_print_json(call->text, type, mr_scalar_of_json(type, pair[call->variant], call->pool));
    }
    return mr_give_made_list(call, row);
}

MR_EXPANSION(side_of)
{
    struct mr_type map = arguments.items[0]->type;
    struct mr_type side =
        map.member_count == 2 ? map.members[function->variant].type : MR_TYPE(NULL);
    return mr_build_row(builder, function, mr_list_type(builder->arena, side), arguments, span);
}

static const struct mr_function functions[] = {
    {"list_value,list_pack", "|a*:l", make_list, MR_SEES_NULLS | MR_CAN_OVERFLOW, 0,
     "list_value(a, ...)", "A list; also [a, ...].", list_of},
    {"struct_pack", "a*:r", make_struct, MR_SEES_NULLS | MR_CAN_OVERFLOW | MR_IS_SYNTAX, 0,
     "{'name': a, ...}", "A struct.", struct_of},
    {".,struct_extract", "rc:a", member, MR_IS_SYNTAX, 0, "struct.name", "A field of a struct.",
     field_of},
    {".", "mp:a", .stands_for = "[]"},
    {"[],list_extract,list_element,array_extract,map_extract_value", "li:a", item, MR_IS_SYNTAX, 0,
     "a[n]",
     "A list's item or a text's character: the first is 1, the last -1. A map's value by its key.",
     item_of},
    {"[]", "ti:t", slice, MR_IS_SYNTAX},
    {"[]", "mp:a", member, MR_IS_SYNTAX, .expand = item_of},
    {"[]", "rc:a", .stands_for = "."},
    {"[:],list_slice,array_slice", "lii:a", slice, MR_IS_SYNTAX, 0, "a[first:last]",
     "Those items of a list, or characters of a text."},
    {"[:]", "tii:t", slice, MR_IS_SYNTAX},
    {"array_length,cardinality", "l:i", size, 0, 0, "array_length(list)",
     "The number of a list's items, or of a map's keys."},
    {"array_length", "m:i", size},
    {"map_keys", "m:l", map_side, 0, 0, "map_keys(map)", "A list of its keys.", side_of},
    {"map_values", "m:l", map_side, 0, 1, "map_values(map)", "A list of its values.", side_of},
};
MR_FUNCTION_GROUP(mr_nested_access, "Nested values", functions);
