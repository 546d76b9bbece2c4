/* The kernel of casts. */
#include "common/expression/cast.h"

#include "common/column/nested.h"
#include "common/column/parse.h"
#include "common/column/print.h"
#include "common/expression/functions/time.h"

/* DuckDB rounds a double, and so a quotient, to the even one of two whole numbers. */
static struct mr_decimal round_to_even(struct mr_decimal number)
{
    struct mr_decimal rounded = mr_decimal_round(number, 0);
    if (number.scale > 0 && rounded.units % 2 != 0 &&
        mr_decimal_magnitude(number) % mr_power_of_ten(number.scale) ==
            mr_power_of_ten(number.scale) / 2)
        rounded.units -= rounded.units < 0 ? -1 : 1;
    return rounded;
}

static bool bound(struct mr_decimal *number, struct mr_number_bounds bounds, bool is_inexact)
{
    if (bounds.digits == 0)
        return true;
    *number = is_inexact && bounds.bits != 0 ? round_to_even(*number)
                                             : mr_decimal_round(*number, bounds.places);
    if (bounds.is_unsigned && number->units < 0)
        return false;
    if (bounds.bits != 0 && bounds.bits < 128) {
        mr_int128 limit = (mr_int128)1 << (bounds.bits - !bounds.is_unsigned);
        return number->units >= -limit && number->units < limit;
    }
    return mr_decimal_magnitude(*number) <
           mr_power_of_ten(bounds.digits - bounds.places + number->scale);
}

static bool to_number(struct mr_type from, struct mr_number_bounds bounds, struct mr_scalar *value)
{
    struct mr_decimal number = {0};
    if (from.kind == MR_TYPE_BOOLEAN)
        number.units = value->boolean;
    else if (from.kind == MR_TYPE_NUMBER)
        number = from.is_quotient && bounds.digits != 0 ? mr_quotient_settle(value->decimal)
                                                        : value->decimal;
    else if (!mr_decimal_of_double(value->real, &number))
        return false;
    *value = mr_number_scalar(number);
    return bound(&value->decimal, bounds, from.is_quotient || from.kind == MR_TYPE_DOUBLE);
}

static double to_double(struct mr_scalar value)
{
    return value.form == MR_FORM_BOOLEANS   ? value.boolean
           : value.form == MR_FORM_DECIMALS ? mr_decimal_to_double(value.decimal)
                                            : value.real;
}

/* What has been put into the call's text since it had `start` bytes. */
static struct mr_scalar take_text(struct mr_call *call, size_t start)
{
    struct mr_slice text =
        mr_text_pool_copy(call->pool, mr_slice_from(mr_buffer_slice(call->text), start));
    call->text->size = start;
    return mr_text_scalar(text);
}

static bool convert(struct mr_call *call, struct mr_type from, struct mr_type to,
                    struct mr_scalar *value);

/* Members are matched by their places. Text is read as JSON whose strings need no quotes. */
static bool convert_members(struct mr_call *call, struct mr_type from, struct mr_type to,
                            struct mr_scalar *value)
{
    struct mr_slice json = mr_slice_trim(value->text), key, member;
    const char *brackets = to.kind == MR_TYPE_LIST ? "[]" : "{}";
    if (json.size < 2 || json.data[0] != brackets[0] || json.data[json.size - 1] != brackets[1] ||
        to.member_count == 0)
        return false;
    struct mr_json_cursor cursor = mr_json_open(json);
    size_t start = call->text->size;
    mr_buffer_append_byte(call->text, brackets[0]);
    for (size_t i = 0; mr_json_next(&cursor, &key, &member); i++) {
        size_t place = to.kind == MR_TYPE_STRUCT
                           ? mr_field_place(to, mr_json_unquote(key, call->pool))
                           : to.member_count - 1;
        if (place == to.member_count)
            return false;
        struct mr_type type = from.kind == MR_TYPE_TEXT ? from : from.members[place].type;
        struct mr_scalar item = mr_scalar_of_json(type, member, call->pool);
        if (!item.is_null && !convert(call, type, to.members[place].type, &item))
            return false;
        mr_buffer_append_text(call->text, i > 0 ? "," : "");
        if (cursor.is_object) {
            mr_print_json_string(call->text, mr_json_unquote(key, call->pool));
            mr_buffer_append_byte(call->text, ':');
        }
        mr_print_json(call->text, to.members[place].type, item);
    }
    mr_buffer_append_byte(call->text, brackets[1]);
    *value = take_text(call, start);
    return true;
}

static bool convert(struct mr_call *call, struct mr_type from, struct mr_type to,
                    struct mr_scalar *value)
{
    if (mr_type_is_nested(to))
        return convert_members(call, from, to, value);
    if (from.kind == MR_TYPE_TEXT) {
        if (!mr_parse_scalar(to, value->text, value))
            return false;
        from = (struct mr_type){to.kind};
    }
    if (to.kind == MR_TYPE_NUMBER)
        return to_number(from, call->expression->bounds, value);
    if (to.kind == from.kind)
        return true;
    size_t start = call->text->size;
    if (to.kind == MR_TYPE_TEXT) {
        mr_print_scalar(call->text, from, *value);
        *value = take_text(call, start);
    } else if (to.kind == MR_TYPE_DATE) {
        value->integer = mr_floor_divide(value->integer, MR_MICROSECONDS_A_DAY);
    } else if (to.kind == MR_TYPE_TIMESTAMP) {
        return !__builtin_mul_overflow(value->integer, MR_MICROSECONDS_A_DAY, &value->integer);
    } else {
        double real = to_double(*value);
        *value = to.kind == MR_TYPE_DOUBLE ? mr_double_scalar(real) : mr_boolean_scalar(real != 0);
    }
    return true;
}

static int refuse(struct mr_call *call, size_t row)
{
    call->text->size = 0;
    if (call->expression->kind == MR_TRY_CAST)
        return mr_give_null(call, row);
    bool is_text = mr_argument_type(call, 0).kind >= MR_TYPE_TEXT;
    int result =
        mr_fail_in_row(call, row, "the value does not %s the type (TRY_CAST would give NULL)",
                       is_text ? "spell one of" : "fit");
    enum mr_type_kind wanted = call->expression->type.kind;
    if (is_text && (wanted == MR_TYPE_DATE || wanted == MR_TYPE_TIMESTAMP))
        mr_error_append(
            call->error,
            "; strptime reads other spellings, and so does read_csv(PATH, types = {...})");
    return result;
}

MR_ROW_KERNEL(cast_any)
{
    struct mr_scalar value = mr_scalar_argument(call, 0, row);
    if (!value.is_null && !convert(call, mr_argument_type(call, 0), call->expression->type, &value))
        return refuse(call, row);
    return mr_give_scalar(call, row, value);
}

MR_ROW_KERNEL(cast_into_zone)
{
    int64_t timestamp;
    bool has_offset;
    if (!mr_parse_timestamp(mr_text_argument(call, 0, row), &timestamp, &has_offset))
        return refuse(call, row);
    return has_offset ? mr_give_on_clock(call, row, timestamp)
                      : mr_give_integer(call, row, timestamp);
}

MR_ROW_KERNEL(number_to_double)
{
    return mr_give_double(call, row, mr_decimal_to_double(mr_number_argument(call, 0, row)));
}

MR_ROW_KERNEL(timestamp_to_date)
{
    return mr_give_integer(
        call, row, mr_floor_divide(MR_ARGUMENT(call, 0, integers, row), MR_MICROSECONDS_A_DAY));
}

MR_ROW_KERNEL(date_to_timestamp)
{
    if (__builtin_mul_overflow(MR_ARGUMENT(call, 0, integers, row), MR_MICROSECONDS_A_DAY,
                               &call->result.integers[row]))
        return refuse(call, row);
    return 0;
}

static int cast(struct mr_call *call)
{
    enum mr_type_kind from = mr_argument_type(call, 0).kind, to = call->expression->type.kind;
    if (from == MR_TYPE_NUMBER && to == MR_TYPE_DOUBLE)
        return number_to_double(call);
    if (from == MR_TYPE_TIMESTAMP && to == MR_TYPE_DATE)
        return timestamp_to_date(call);
    if (from == MR_TYPE_DATE && to == MR_TYPE_TIMESTAMP)
        return date_to_timestamp(call);
    return call->count == 2 ? cast_into_zone(call) : cast_any(call);
}

const struct mr_function mr_cast_row = {.kernel = cast, .traits = MR_IS_COSTLY};
