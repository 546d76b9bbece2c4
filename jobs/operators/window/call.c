#include "jobs/operators/window/call.h"

#include "common/column/builder.h"

struct mr_call_argument mr_call_argument_of(const struct mr_window_scope *scope,
                                            const struct mr_window_call *call, size_t index,
                                            struct mr_scalar otherwise)
{
    mr_column_ids columns = call->call.arguments;
    if (index < columns.count) {
        size_t place = mr_column_place(scope->columns, columns.items[index]);
        return (struct mr_call_argument){scope->columns.items[place].type, place};
    }
    index -= columns.count;
    bool is_given = index < call->call.constants.count;
    return (struct mr_call_argument){
        .place = MR_NO_PLACE,
        .constant = is_given ? call->call.constants.items[index]->constant : otherwise};
}

struct mr_call_values {
    struct mr_vector_builder builder; /* borrows its texts from the pool */
    struct mr_text_pool texts;
    size_t text_size;
    struct mr_scalar last;
};

static void release(void *object)
{
    struct mr_call_values *values = object;
    mr_vector_builder_free(&values->builder);
    mr_text_pool_free(&values->texts);
}

struct mr_call_values *mr_call_values_new(struct mr_arena *arena, struct mr_type type)
{
    struct mr_call_values *values = MR_NEW(arena, struct mr_call_values);
    mr_vector_builder_init(&values->builder, type);
    values->builder.borrows_texts = true;
    mr_arena_defer(arena, release, values);
    return values;
}

void mr_call_values_clear(struct mr_call_values *values)
{
    mr_vector_builder_clear(&values->builder);
    mr_text_pool_clear(&values->texts);
    values->text_size = 0;
}

void mr_call_values_add(struct mr_call_values *values, struct mr_scalar value)
{
    if (value.form == MR_FORM_TEXTS && !value.is_null) {
        value.text = mr_text_pool_copy(&values->texts, value.text);
        values->text_size += value.text.size;
    }
    values->last = value;
    mr_vector_append_scalar(&values->builder, value);
}

void mr_call_values_repeat(struct mr_call_values *values)
{
    mr_vector_append_scalar(&values->builder, values->last);
}

void mr_call_values_give(const struct mr_call_values *values, struct mr_running_call *to)
{
    to->result = values->builder.vector;
    to->text_size = values->text_size;
}
