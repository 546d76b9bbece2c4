/* printf and format. Each placeholder is read into one description, which one routine prints. The
 * user's text never reaches the C library as a format. */
#include "common/expression/functions/text.h"

#include "common/column/print.h"
#include "common/value/number_text.h"

enum { WIDTH_MAX = 10000 };

struct placeholder {
    size_t argument;
    struct mr_slice filler;
    char alignment; /* <, > or ^; 0 for the type's own */
    char sign;      /* what stands before a number from 0 on, or 0 */
    char separator; /* of thousands, or 0 */
    bool has_zeros;
    int width, precision; /* -1 for no precision */
    char conversion;
};

/* Takes the next byte if it is one of `choices`; otherwise gives 0. */
static char take_one_of(struct mr_slice *format, const char *choices)
{
    if (format->size == 0 || format->data[0] == '\0' || strchr(choices, format->data[0]) == NULL)
        return 0;
    *format = mr_slice_from(*format, 1);
    return format->data[-1];
}

static int take_count(struct mr_slice *format)
{
    int count = 0;
    for (char digit; count <= WIDTH_MAX && (digit = take_one_of(format, "0123456789")) != 0;)
        count = count * 10 + digit - '0';
    return count;
}

static void take_measures(struct mr_slice *format, struct placeholder *holder)
{
    holder->width = take_count(format);
    if (holder->separator == 0)
        holder->separator = take_one_of(format, ",_");
    holder->precision = take_one_of(format, ".") ? take_count(format) : -1;
    while (take_one_of(format, "lh"))
        ;
    holder->conversion = take_one_of(format, "sdifFeEgGxXo");
}

/* What follows a %. */
static bool take_printf_placeholder(struct mr_slice *format, struct placeholder *holder)
{
    struct mr_slice rest = *format;
    size_t number = (size_t)take_count(&rest);
    if (take_one_of(&rest, "$")) {
        holder->argument = number;
        *format = rest;
    }
    holder->alignment = '>';
    for (char flag; (flag = take_one_of(format, "-+ 0,_")) != 0;) {
        if (flag == '-')
            holder->alignment = '<';
        else if (flag == '0')
            holder->has_zeros = true;
        else
            *(flag == ',' || flag == '_' ? &holder->separator : &holder->sign) = flag;
    }
    take_measures(format, holder);
    holder->has_zeros &= holder->alignment == '>';
    return holder->conversion != 0;
}

/* What follows a {. */
static bool take_braced_placeholder(struct mr_slice *format, struct placeholder *holder)
{
    if (format->size > 0 && mr_is_digit(format->data[0]))
        holder->argument = (size_t)take_count(format) + 1;
    if (take_one_of(format, ":")) {
        struct mr_slice rest = mr_slice_from(*format, mr_skip_characters(*format, 0, 1));
        struct mr_slice first = mr_slice_between(format->data, rest.data);
        if (!mr_slice_holds(first, '}') && (holder->alignment = take_one_of(&rest, "<>^")) != 0) {
            holder->filler = first;
            *format = rest;
        } else {
            holder->alignment = take_one_of(format, "<>^");
        }
        holder->sign = take_one_of(format, "+ ");
        holder->has_zeros = take_one_of(format, "0");
        take_measures(format, holder);
    }
    return take_one_of(format, "}");
}

static void insert(struct mr_buffer *into, size_t at, struct mr_slice text, int64_t count)
{
    size_t size = text.size * (size_t)MR_MAX(count, 0);
    mr_buffer_reserve(into, size);
    memmove(into->data + at + size, into->data + at, into->size - at);
    for (size_t done = 0; done < size; done += text.size)
        memcpy(into->data + at + done, text.data, text.size);
    into->size += size;
}

static bool print_whole(struct mr_buffer *into, char conversion, struct mr_decimal number)
{
    number = mr_decimal_normalize(number);
    bool is_decimal = conversion == 'd' || conversion == 'i';
    if (number.scale != 0 || (!is_decimal && mr_decimal_magnitude(number) > UINT64_MAX))
        return false;
    if (is_decimal)
        mr_print_decimal(into, number);
    else
        mr_buffer_format(into,
                         conversion == 'x'   ? "%s%llx"
                         : conversion == 'X' ? "%s%llX"
                                             : "%s%llo",
                         number.units < 0 ? "-" : "",
                         (unsigned long long)mr_decimal_magnitude(number));
    return true;
}

/* An exact number is rounded exactly, as by round(). */
static bool print_digits(struct mr_buffer *into, const struct placeholder *holder,
                         struct mr_type type, struct mr_scalar value)
{
    int precision = holder->precision < 0 ? 6 : holder->precision;
    bool is_exact = type.kind == MR_TYPE_NUMBER;
    char conversion = holder->conversion;
    if (conversion == 's' || (conversion == 0 && holder->precision < 0)) {
        mr_print_scalar(into, type, value);
    } else if (conversion != 0 && strchr("dixXo", conversion) != NULL) {
        return (is_exact || mr_decimal_of_double(value.real, &value.decimal)) &&
               print_whole(into, conversion, value.decimal);
    } else if (is_exact && (conversion | 0x20) == 'f' && precision <= MR_DECIMAL_SCALE_MAX) {
        struct mr_decimal number =
            type.is_quotient ? mr_quotient_settle(value.decimal) : value.decimal;
        mr_number_print(into, mr_decimal_round(number, precision), precision);
    } else {
        mr_buffer_format(into,
                         (conversion | 0x20) == 'f' ? "%.*f"
                         : conversion == 'e'        ? "%.*e"
                         : conversion == 'E'        ? "%.*E"
                         : conversion == 'G'        ? "%.*G"
                                                    : "%.*g",
                         precision, is_exact ? mr_decimal_to_double(value.decimal) : value.real);
    }
    return true;
}

static bool print_number(struct mr_buffer *into, const struct placeholder *holder,
                         struct mr_type type, struct mr_scalar value)
{
    size_t start = into->size;
    if (!print_digits(into, holder, type, value))
        return false;
    bool is_negative = into->data[start] == '-';
    insert(into, start, (struct mr_slice){&holder->sign, 1}, holder->sign != 0 && !is_negative);
    size_t first = start + (is_negative || holder->sign != 0), end = first;
    while (end < into->size && mr_is_digit(into->data[end]))
        end++;
    for (; holder->separator != 0 && end > first + 3; end -= 3)
        insert(into, end - 3, (struct mr_slice){&holder->separator, 1}, 1);
    if (holder->has_zeros)
        insert(into, first, mr_slice_of("0"), holder->width - (int64_t)(into->size - start));
    return true;
}

static bool print_placeholder(struct mr_call *call, size_t row, const struct placeholder *holder)
{
    struct mr_buffer *into = call->text;
    struct mr_type type = mr_argument_type(call, holder->argument);
    struct mr_scalar value = mr_scalar_argument(call, holder->argument, row);
    bool is_number = type.kind == MR_TYPE_NUMBER || type.kind == MR_TYPE_DOUBLE;
    size_t start = into->size;
    if (is_number ? !print_number(into, holder, type, value)
                  : holder->conversion != 0 && holder->conversion != 's')
        return false;
    if (!is_number) {
        mr_print_scalar(into, type, value);
        if (holder->precision >= 0)
            into->size = mr_skip_characters(mr_buffer_slice(into), start, holder->precision);
    }
    int64_t missing =
        holder->width - (int64_t)mr_character_count(mr_slice_from(mr_buffer_slice(into), start));
    int alignment = holder->alignment != 0 ? holder->alignment : is_number ? '>' : '<';
    int64_t before = alignment == '>' ? missing : alignment == '^' ? missing / 2 : 0;
    insert(into, start, holder->filler, before);
    insert(into, into->size, holder->filler, missing - before);
    return true;
}

/* The variant is the character that opens a placeholder. */
MR_ROW_KERNEL(fill)
{
    struct mr_slice format = mr_text_argument(call, 0, row);
    const char *marks = call->variant == '%' ? "%" : "{}";
    for (size_t next = 1; format.size > 0 && call->text->size <= MR_TEXT_SIZE_MAX;) {
        char mark = take_one_of(&format, marks);
        if (mark == 0 || (format.size > 0 && format.data[0] == mark)) {
            mr_buffer_append_byte(call->text, format.data[0]);
            format = mr_slice_from(format, 1);
            continue;
        }
        struct placeholder holder = {next++, {" ", 1}, .precision = -1};
        if (mark == '}' ||
            !(mark == '%' ? take_printf_placeholder : take_braced_placeholder)(&format, &holder) ||
            MR_MAX(holder.width, holder.precision) > WIDTH_MAX)
            return mr_fail_in_row(call, row, "a placeholder is malformed or not supported");
        if (holder.argument == 0 || holder.argument >= call->count)
            return mr_fail_in_row(call, row, "a placeholder has no value");
        if (!print_placeholder(call, row, &holder))
            return mr_fail_in_row(call, row, "a value does not suit its placeholder");
    }
    return mr_give_made_text(call, row);
}

static const struct mr_function functions[] = {
    {"printf", "t|a*:t", fill, MR_CAN_FAIL, '%', "printf(format, a, ...)",
     "With placeholders as in C: %s, %5d, %,.2f."},
    {"format", "t|a*:t", fill, MR_CAN_FAIL, '{', "format(format, a, ...)",
     "With placeholders as in Python: {}, {:>5}, {:,.2f}."},
};
MR_FUNCTION_GROUP(mr_text_formats, "Formatting", functions);
