/* Input: two numbers, one a line. They must print and read back, obey arithmetic's laws, and sort
 * as keys in the order in which they compare. */
#include "common/value/key.h"
#include "common/value/number_text.h"
#include "tests/fuzz/fuzz.h"

static bool is_same(struct mr_decimal a, struct mr_decimal b)
{
    return mr_decimal_compare(a, b) == 0;
}

static int sign_of(int order)
{
    return (order > 0) - (order < 0);
}

static void require_round_trip(struct mr_arena *arena, struct mr_decimal number)
{
    struct mr_buffer *text = mr_buffer_new(arena);
    struct mr_decimal read;
    REQUIRE(number.scale >= 0 && number.scale <= MR_DECIMAL_SCALE_MAX);
    REQUIRE(mr_decimal_magnitude(number) < mr_power_of_ten(MR_DECIMAL_DIGITS_MAX));
    mr_number_print(text, number, 0);
    REQUIRE(mr_number_parse(mr_buffer_slice(text), '.', &read) == MR_NUMBER_OK);
    REQUIRE(is_same(read, number));
}

static bool parse(struct mr_arena *arena, struct mr_slice text, char mark,
                  struct mr_decimal *number)
{
    struct mr_decimal slowly, at_once;
    enum mr_number_status status = mr_number_parse(text, mark, number);
    REQUIRE(mr_number_parse_any(text, mark, &slowly) == status);
    struct mr_buffer *padded = mr_buffer_new(arena);
    mr_buffer_append(padded, text);
    if (mr_number_parse_short(mr_buffer_slice(padded), mark, &at_once))
        REQUIRE(status == MR_NUMBER_OK && is_same(at_once, slowly));
    if (status != MR_NUMBER_OK)
        return false;
    REQUIRE(is_same(*number, slowly));
    require_round_trip(arena, *number);
    return true;
}

static void require_addition(struct mr_arena *arena, struct mr_decimal a, struct mr_decimal b)
{
    struct mr_sum running = mr_sum_of(a), more = mr_sum_of(b);
    struct mr_decimal sum, total, back;
    mr_sum_add(&running, &more);
    bool fits = mr_decimal_add(a, b, &sum);
    REQUIRE(mr_sum_total(running, &total) == fits);
    if (!fits)
        return;
    require_round_trip(arena, sum);
    REQUIRE(is_same(sum, total));
    REQUIRE(mr_decimal_add(sum, (struct mr_decimal){-b.units, b.scale}, &back) && is_same(back, a));
}

static void require_multiplication(struct mr_arena *arena, struct mr_decimal a, struct mr_decimal b)
{
    struct mr_decimal product, widely, quotient;
    bool fits = mr_decimal_multiply(a, b, &product);
    REQUIRE(mr_decimal_multiply_wide(b, a, &widely) == fits);
    if (b.units != 0 && mr_decimal_divide(a, b, &quotient))
        require_round_trip(arena, mr_decimal_round(quotient, MR_QUOTIENT_PLACES));
    if (!fits)
        return;
    require_round_trip(arena, mr_decimal_round(product, MR_DECIMAL_SCALE_MAX));
    REQUIRE(is_same(product, widely));
    REQUIRE(b.units == 0 || !mr_decimal_divide(product, b, &quotient) || is_same(quotient, a));
}

static struct mr_slice key_of(struct mr_arena *arena, struct mr_decimal number)
{
    struct mr_buffer *key = mr_buffer_new(arena);
    mr_key_put_decimal(key, number, MR_ASCENDING);
    struct mr_slice rest = mr_buffer_slice(key);
    REQUIRE(is_same(mr_key_take_decimal(&rest, MR_ASCENDING), number) && rest.size == 0);
    return mr_buffer_slice(key);
}

void fuzz(struct mr_arena *arena, struct mr_slice input)
{
    struct mr_slice first = take_line(&input), second = take_line(&input);
    for (const char *mark = ".,"; *mark != '\0'; mark++) {
        struct mr_decimal a, b;
        if (!parse(arena, first, *mark, &a) || !parse(arena, second, *mark, &b))
            continue;
        require_addition(arena, a, b);
        require_multiplication(arena, a, b);
        REQUIRE(sign_of(mr_slice_compare(key_of(arena, a), key_of(arena, b))) ==
                sign_of(mr_decimal_compare(a, b)));
    }
}
