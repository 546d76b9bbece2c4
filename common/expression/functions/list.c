/* Functions of whole lists. */
#include <stdlib.h>

#include "common/column/nested.h"
#include "common/column/print.h"
#include "common/expression/functions/text.h"
#include "common/expression/functions/time.h"

enum { RANGE_SIZE_MAX = 1000000 };

struct walk {
    struct mr_json_cursor cursor;
    struct mr_type type;
    struct mr_text_pool *pool;
    struct mr_slice json; /* of the item */
    struct mr_scalar item;
};

static struct mr_type item_type(const struct mr_expression *list)
{
    return list->type.members[0].type;
}

static struct walk start_walk(const struct mr_call *call, size_t i, size_t row)
{
    return (struct walk){mr_json_open(mr_text_argument(call, i, row)),
                         item_type(call->expression->arguments.items[i]), call->pool};
}

static bool next_item(struct walk *walk)
{
    if (!mr_json_next(&walk->cursor, NULL, &walk->json))
        return false;
    walk->item = mr_scalar_of_json(walk->type, walk->json, walk->pool);
    return true;
}

static void add_item(struct mr_call *call, struct mr_scalar item)
{
    mr_buffer_append_byte(call->text, ',');
    mr_print_json(call->text, item_type(call->expression), item);
}

/* The variant asks only whether it is there. */
MR_ROW_KERNEL(find)
{
    struct mr_scalar wanted = mr_scalar_argument(call, 1, row);
    struct walk walk = start_walk(call, 0, row);
    for (int64_t number = 1; next_item(&walk); number++)
        if (mr_scalar_compare(&walk.item, &wanted) == 0)
            return call->variant ? mr_give_boolean(call, row, true)
                                 : mr_give_integer(call, row, number);
    return call->variant ? mr_give_boolean(call, row, false) : mr_give_null(call, row);
}

MR_EXPANSION(with_item)
{
    const struct mr_expression *pair[] = {
        mr_null_constant(builder->arena, item_type(arguments.items[0])), arguments.items[1]};
    struct mr_type type;
    if (mr_conform(builder, (mr_expressions){pair, 2}, function->usage, &type) != 0)
        return NULL;
    struct mr_cast_target list = {mr_list_type(builder->arena, type)};
    return mr_build_row(
        builder, function, mr_result_type(builder->arena, function, arguments),
        MR_ARGUMENTS(mr_build_cast(builder, MR_CAST, arguments.items[0], list, span), pair[1]),
        span);
}

static void add_items_of(struct mr_call *call, struct mr_slice list)
{
    struct mr_slice item;
    for (struct mr_json_cursor cursor = mr_json_open(list); mr_json_next(&cursor, NULL, &item);) {
        mr_buffer_append_byte(call->text, ',');
        mr_buffer_append(call->text, item);
    }
}

MR_ROW_KERNEL(concat)
{
    for (size_t i = 0; i < call->count; i++)
        if (!mr_argument_is_null(call, i, row))
            add_items_of(call, mr_text_argument(call, i, row));
    return mr_give_made_list(call, row);
}

MR_EXPANSION(of_like_lists)
{
    struct mr_type type;
    return mr_conform(builder, arguments, "list_concat", &type) == 0
               ? mr_build_row(builder, function, type, arguments, span)
               : NULL;
}

/* The variant is the place of the item. */
MR_EXPANSION(with_one_more)
{
    const struct mr_expression **item = &arguments.items[function->variant];
    *item = mr_build_call(builder, "list_value", MR_ARGUMENTS(*item), span);
    return mr_build_call(builder, "list_concat", arguments, span);
}

MR_ROW_KERNEL(flatten)
{
    for (struct walk walk = start_walk(call, 0, row); next_item(&walk);)
        add_items_of(call, walk.json);
    return mr_give_made_list(call, row);
}

MR_EXPANSION(of_lists)
{
    struct mr_type type = item_type(arguments.items[0]);
    if (type.kind != MR_TYPE_LIST)
        return mr_refuse(builder, NULL, span, "flatten needs a list of lists");
    return mr_build_row(builder, function, type, arguments, span);
}

enum arrangement { RISING, FALLING, DISTINCT, REVERSED };

static int compare_items(const void *a, const void *b)
{
    return mr_scalar_compare(a, b);
}

static void *new_room(struct mr_call *call, size_t row, struct mr_arena *arena)
{
    return mr_buffer_new(arena);
}

MR_ROW_KERNEL(arrange)
{
    enum arrangement arrangement = (enum arrangement)call->variant;
    struct mr_buffer *room = mr_prepared(call, row, 0, new_room);
    size_t nulls = 0;
    room->size = 0;
    mr_buffer_reserve(room, 1);
    for (struct walk walk = start_walk(call, 0, row); next_item(&walk);) {
        if (walk.item.is_null && arrangement != REVERSED)
            nulls++;
        else
            mr_buffer_append(room, (struct mr_slice){(const char *)&walk.item, sizeof walk.item});
    }
    struct mr_scalar *items = (void *)room->data;
    size_t count = room->size / sizeof *items;
    if (arrangement != REVERSED)
        qsort(items, count, sizeof *items, compare_items);
    for (size_t i = 0; i < count; i++)
        if (arrangement != DISTINCT || i == 0 || compare_items(&items[i - 1], &items[i]) != 0)
            add_item(call,
                     items[arrangement == FALLING || arrangement == REVERSED ? count - 1 - i : i]);
    for (; arrangement != DISTINCT && nulls > 0; nulls--)
        mr_buffer_append_text(call->text, ",null");
    return mr_give_made_list(call, row);
}

MR_EXPANSION(of_ordered)
{
    if (!mr_has_order(builder, item_type(arguments.items[0]), span))
        return NULL;
    return mr_build_row(builder, function, arguments.items[0]->type, arguments, span);
}

MR_EXPANSION(count_distinct)
{
    return mr_build_call(builder, "length",
                         MR_ARGUMENTS(mr_build_call(builder, "list_distinct", arguments, span)),
                         span);
}

/* The variant is the arrangement by which the wanted item comes first. */
MR_EXPANSION(extreme)
{
    const struct mr_expression *sorted = mr_build_call(
        builder, function->variant == RISING ? "list_sort" : "list_reverse_sort", arguments, span);
    return mr_build_call(builder, "[]",
                         MR_ARGUMENTS(sorted, mr_integer_constant(builder->arena, 1)), span);
}

MR_ROW_KERNEL(count_values)
{
    int64_t count = 0;
    for (struct walk walk = start_walk(call, 0, row); next_item(&walk);)
        count += !walk.item.is_null;
    return mr_give_integer(call, row, count);
}

MR_ROW_KERNEL(total)
{
    struct mr_scalar sum = mr_null_scalar(call->expression->type);
    for (struct walk walk = start_walk(call, 0, row); next_item(&walk);) {
        if (sum.is_null || walk.item.is_null)
            sum = sum.is_null ? walk.item : sum;
        else if (sum.form == MR_FORM_DOUBLES)
            sum.real += walk.item.real;
        else if (!mr_decimal_add(sum.decimal, walk.item.decimal, &sum.decimal))
            return mr_overflow(call, row);
    }
    return mr_give_scalar(call, row, sum);
}

MR_EXPANSION(of_numbers)
{
    struct mr_type type = item_type(arguments.items[0]);
    if (type.kind != MR_TYPE_NULL && type.kind != MR_TYPE_NUMBER && type.kind != MR_TYPE_DOUBLE)
        return mr_refuse(builder, arguments.items[0], span, "only a list of numbers has a sum");
    return mr_build_row(builder, function, type, arguments, span);
}

MR_EXPANSION(mean)
{
    return mr_build_call(builder, "/",
                         MR_ARGUMENTS(mr_build_call(builder, "list_sum", arguments, span),
                                      mr_build_call(builder, "list_count", arguments, span)),
                         span);
}

MR_ROW_KERNEL(join)
{
    size_t count = 0, values = 0;
    for (struct walk walk = start_walk(call, 0, row);
         next_item(&walk) && call->text->size <= MR_TEXT_SIZE_MAX; count++) {
        if (!walk.item.is_null && values++ > 0)
            mr_buffer_append(call->text, mr_text_argument(call, 1, row));
        mr_print_scalar(call->text, walk.type, walk.item);
    }
    return count > 0 && values == 0 ? mr_give_null(call, row) : mr_give_made_text(call, row);
}

static bool is_before(int order, int direction, bool has_end)
{
    return order * direction < 0 || (order == 0 && has_end);
}

static int range_too_long(struct mr_call *call, size_t row)
{
    return mr_fail_in_row(call, row, "the list would pass the limit of %d items", RANGE_SIZE_MAX);
}

/* The variant asks for the end too, here and in the next. */
MR_ROW_KERNEL(range)
{
    int64_t first = call->count > 1 ? mr_whole_argument(call, 0, row) : 0;
    int64_t end = mr_whole_argument(call, call->count > 1, row);
    int64_t step = call->count > 2 ? mr_whole_argument(call, 2, row) : 1;
    if (step != 0 && (end - first) / step > RANGE_SIZE_MAX)
        return range_too_long(call, row);
    for (int64_t at = first;
         step != 0 && is_before((at > end) - (at < end), step > 0 ? 1 : -1, call->variant);
         at += step)
        add_item(call, mr_number_scalar((struct mr_decimal){at, 0}));
    return mr_give_made_list(call, row);
}

MR_ROW_KERNEL(time_range)
{
    mr_int128 at = MR_ARGUMENT(call, 0, integers, row), end = MR_ARGUMENT(call, 1, integers, row);
    struct mr_interval step = MR_ARGUMENT(call, 2, intervals, row);
    mr_int128 length = mr_interval_length(step);
    for (size_t count = 0; length != 0 && at == (int64_t)at &&
                           is_before((at > end) - (at < end), length > 0 ? 1 : -1, call->variant);
         count++) {
        if (count > RANGE_SIZE_MAX)
            return range_too_long(call, row);
        add_item(call, mr_time_scalar((int64_t)at));
        at = mr_timestamp_plus((int64_t)at, step, 1);
    }
    return mr_give_made_list(call, row);
}

MR_EXPANSION(of_first_type)
{
    return mr_build_row(
        builder, function,
        mr_list_type(builder->arena, (struct mr_type){arguments.items[0]->type.kind}), arguments,
        span);
}

static const struct mr_function functions[] = {
    {"list_contains,list_has,array_contains,array_has", "la:b", find, 0, true,
     "list_contains(list, a)", "Whether it has this item.", with_item},
    {"list_position,list_indexof,array_position,array_indexof", "la:i", find, 0, false,
     "list_position(list, a)", "Where the item first stands, from 1; NULL if nowhere.", with_item},
    {"list_concat,list_cat,array_concat,array_cat", "l*:l", concat, MR_SEES_NULLS | MR_CAN_OVERFLOW,
     0, "list_concat(list, ...)", "The items of all.", of_like_lists},
    {"list_append,array_append", "la:l", NULL, 0, 1, "list_append(list, a)",
     "With one more item at its end.", with_one_more},
    {"list_prepend,array_prepend", "al:l", NULL, 0, 0, "list_prepend(a, list)",
     "With one more item at its start.", with_one_more},
    {"flatten", "l:l", flatten, 0, 0, "flatten(lists)", "The items of a list of lists.", of_lists},
    {"list_sort,array_sort", "l:a", arrange, 0, RISING, "list_sort(list)",
     "In rising order, with NULLs last.", of_ordered},
    {"list_reverse_sort,array_reverse_sort", "l:a", arrange, 0, FALLING, "list_reverse_sort(list)",
     "In falling order, with NULLs last.", of_ordered},
    {"list_reverse,array_reverse", "l:a", arrange, 0, REVERSED, "list_reverse(list)", "Backwards."},
    {"list_distinct,array_distinct", "l:a", arrange, 0, DISTINCT, "list_distinct(list)",
     "Each of its values once, in rising order."},
    {"list_unique,array_unique", "l:i", NULL, 0, 0, "list_unique(list)", "The number of those.",
     count_distinct},
    {"list_count", "l:i", count_values, 0, 0, "list_count(list)",
     "The number of its items that are not NULL."},
    {"list_min", "l:a", NULL, 0, RISING, "list_min(list)", "The least of them.", extreme},
    {"list_max", "l:a", NULL, 0, FALLING, "list_max(list)", "The greatest of them.", extreme},
    {"list_sum", "l:a", total, MR_CAN_OVERFLOW, 0, "list_sum(list)", "Their sum.", of_numbers},
    {"list_avg", "l:a", NULL, 0, 0, "list_avg(list)", "Their mean.", mean},
    {"array_to_string", "lt:t", join, MR_CAN_OVERFLOW, 0, "array_to_string(list, separator)",
     "Its values, joined as text."},
    {"range", "i|ii:l", range, MR_CAN_FAIL, false, "range([start, ]end[, step])",
     "A list of whole numbers or timestamps, without the end.", of_first_type},
    {"range", "ssv:l", time_range, MR_CAN_FAIL, false, .expand = of_first_type},
    {"generate_series", "i|ii:l", range, MR_CAN_FAIL, true, "generate_series([start, ]end[, step])",
     "The same, with the end.", of_first_type},
    {"generate_series", "ssv:l", time_range, MR_CAN_FAIL, true, .expand = of_first_type},
};
MR_FUNCTION_GROUP(mr_list_functions, "Lists", functions);
