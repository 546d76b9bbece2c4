#include "common/expression/kernel.h"

#include <stdarg.h>
#include <stdio.h>

enum { SHOWN_SIZE_MAX = 80 };

int64_t mr_nearest_whole(struct mr_decimal number)
{
    mr_int128 whole = mr_decimal_round(number, 0).units;
    return whole > MR_WHOLE_MAX    ? MR_WHOLE_MAX
           : whole < -MR_WHOLE_MAX ? -MR_WHOLE_MAX
                                   : (int64_t)whole;
}

int mr_give_null(struct mr_call *call, size_t row)
{
    if (call->result.nulls == NULL)
        call->result.nulls = memset(call->nulls, 0, MR_CHUNK_ROWS);
    call->result.nulls[row] = 1;
    return 0;
}

int mr_give_scalar(struct mr_call *call, size_t row, struct mr_scalar value)
{
    if (value.is_null)
        return mr_give_null(call, row);
    switch (value.form) {
    case MR_FORM_BOOLEANS:
        return mr_give_boolean(call, row, value.boolean);
    case MR_FORM_INTEGERS:
        return mr_give_integer(call, row, value.integer);
    case MR_FORM_DECIMALS:
        return mr_give_number(call, row, value.decimal);
    case MR_FORM_DOUBLES:
        return mr_give_double(call, row, value.real);
    case MR_FORM_INTERVALS:
        call->result.intervals[row] = value.interval;
        return 0;
    default:
        return mr_give_text(call, row, value.text);
    }
}

int mr_give_made_text(struct mr_call *call, size_t row)
{
    struct mr_slice text = mr_buffer_slice(call->text);
    call->text->size = 0;
    if (text.size > MR_TEXT_SIZE_MAX)
        return mr_text_too_long(call, row);
    return mr_give_text(call, row, mr_text_pool_copy(call->pool, text));
}

int mr_give_date(struct mr_call *call, size_t row, int64_t days)
{
    if (days < -MR_DAYS_MAX || days > MR_DAYS_MAX)
        return mr_fail_in_row(call, row, "the date is out of range");
    return mr_give_integer(call, row, days);
}

int mr_give_timestamp(struct mr_call *call, size_t row, mr_int128 microseconds)
{
    const int64_t limit = MR_DAYS_MAX * MR_MICROSECONDS_A_DAY;
    if (microseconds < -limit || microseconds > limit)
        return mr_fail_in_row(call, row, "the timestamp is out of range");
    return mr_give_integer(call, row, (int64_t)microseconds);
}

/* A long text is cut short, and control bytes become spaces. */
static const struct mr_expression *shown_argument(struct mr_arena *arena,
                                                  const struct mr_call *call, size_t i, size_t row)
{
    struct mr_scalar value = mr_scalar_argument(call, i, row);
    if (value.form == MR_FORM_TEXTS && !value.is_null) {
        size_t size = MR_MIN(value.text.size, SHOWN_SIZE_MAX);
        while (size > 0 && size < value.text.size && (value.text.data[size] & 0xc0) == 0x80)
            size--;
        char *text = mr_arena_copy(arena, (struct mr_slice){value.text.data, size});
        for (size_t at = 0; at < size; at++)
            text[at] = (char)((unsigned char)text[at] < ' ' ? ' ' : text[at]);
        value.text =
            mr_slice_of(mr_arena_format(arena, "%s%s", text, size < value.text.size ? "…" : ""));
    }
    return mr_constant(arena, mr_argument_type(call, i), value, (struct mr_span){0});
}

int mr_fail_in_row(struct mr_call *call, size_t row, const char *format, ...)
{
    char reason[sizeof call->error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    struct mr_arena arena = {0};
    struct mr_buffer shown = {0};
    struct mr_expression node = *call->expression;
    node.arguments = mr_expressions_copy(&arena, node.arguments);
    for (size_t i = 0; i < call->count; i++)
        node.arguments.items[i] = shown_argument(&arena, call, i, row);
    mr_expression_print(&shown, &node, NULL, NULL);
    mr_error_set(call->error, MR_ERROR_INPUT, "%s, in %s", reason,
                 mr_buffer_finish(&shown, &arena));
    call->error->span = node.span;
    mr_arena_free(&arena);
    return -1;
}

int mr_overflow(struct mr_call *call, size_t row)
{
    if (call->expression->type.kind == MR_TYPE_NUMBER)
        return mr_fail_in_row(call, row, "overflow: an exact number has at most %d digits",
                              MR_DECIMAL_DIGITS_MAX);
    return mr_fail_in_row(call, row, "overflow: the result is out of range");
}

int mr_text_too_long(struct mr_call *call, size_t row)
{
    return mr_fail_in_row(call, row, "the text would be longer than the limit of %zu MiB",
                          MR_TEXT_SIZE_MAX / MR_MIB);
}

void *mr_prepare_anew(struct mr_call *call, size_t row, unsigned settings, mr_preparer *prepare)
{
    struct mr_preparation *preparation = call->preparation;
    struct mr_buffer *known = &preparation->settings;
    size_t known_size = known->size;
    bool are_constant = true;
    for (size_t i = 0; i < call->count && settings >> i != 0; i++) {
        if (settings >> i & 1) {
            mr_pack_bytes(known, mr_text_argument(call, i, row));
            are_constant &= call->arguments[i].mask == 0;
        }
    }
    bool are_known = preparation->result != NULL && known->size == 2 * known_size &&
                     memcmp(known->data, known->data + known_size, known_size) == 0;
    mr_buffer_consume(known, known_size);
    if (!are_known) {
        mr_arena_free(&preparation->arena);
        preparation->result = prepare(call, row, &preparation->arena);
        preparation->is_final = are_constant && preparation->result != NULL;
    }
    return preparation->result;
}
