/* Aggregates and frames against an oracle that sorts each group and walks it. */
#include <float.h>
#include <math.h>

#include "common/column/block.h"
#include "common/column/builder.h"
#include "common/column/print.h"
#include "jobs/operators/aggregate/aggregate.h"
#include "jobs/operators/aggregate/frame.h"
#include "jobs/operators/aggregate/function.h"
#include "tests/unit/row_rig.h"

enum { NUMBER_KEY = 1, TEXT_KEY, AMOUNT, NAME, REAL, FLAG, WIDTH = FLAG }; /* column ids */

#define PLENTY (256 * MR_MIB)

static const enum mr_type_kind kinds[WIDTH] = {MR_TYPE_NUMBER, MR_TYPE_TEXT,   MR_TYPE_NUMBER,
                                               MR_TYPE_TEXT,   MR_TYPE_DOUBLE, MR_TYPE_BOOLEAN};

struct call {
    const char *name;
    mr_column_id argument, second;
    const char *fraction;
    bool is_distinct, is_filtered;
    struct mr_sort_key order;
};

/* The first FOLDING of them fold. */
enum { FOLDING = 14 };
static const struct call calls[] = {
    {"count"},
    {"count", NAME, .is_filtered = true},
    {"sum", AMOUNT},
    {"avg", AMOUNT},
    {"sum", AMOUNT, .is_filtered = true},
    {"sum", REAL},
    {"var_samp", REAL},
    {"min", AMOUNT},
    {"max", AMOUNT},
    {"max", NAME},
    {"min", REAL},
    {"bool_or", FLAG},
    {"arg_max", NAME, AMOUNT},
    {"first", NAME, .order = {AMOUNT, true, true}},
    {"count", NAME, .is_distinct = true},
    {"sum", AMOUNT, .is_distinct = true},
    {"median", AMOUNT},
    {"median", AMOUNT, .is_distinct = true, .is_filtered = true},
    {"quantile_disc", NAME, .fraction = "0.9"},
    {"mode", NAME},
    {"string_agg", NAME, .order = {AMOUNT, true}},
    {"string_agg", NAME, .is_distinct = true},
};

static struct mr_scalar or_null(struct mr_scalar value)
{
    value.is_null = random_below(12) == 0;
    return value;
}

static struct row random_row(size_t keys)
{
    int64_t key = (int64_t)random_below(keys), name = (int64_t)random_below(30);
    int scale = (int)random_below(2);
    mr_int128 units = key % 7 == 6 ? -((mr_int128)key << 60) : key / 2;
    struct mr_decimal amount = {(int64_t)random_below(41) - 20, (int)random_below(3)};
    return (struct row){{
        or_null(mr_number_scalar((struct mr_decimal){units * mr_powers_of_ten[scale], 1 + scale})),
        mr_text_scalar(mr_slice_of(mr_arena_format(arena, "%*s", (int)(key % 2 * (key % 13)), ""))),
        or_null(mr_number_scalar(random_below(300) == 0 ? random_decimal(18) : amount)),
        or_null(
            mr_text_scalar(mr_slice_of(mr_arena_format(arena, "%0*d", (int)name / 2, (int)name)))),
        or_null(mr_double_scalar(((double)random_below(2001) - 1000) / 8)), /* these add exactly */
        or_null(mr_boolean_scalar(random_below(2))),
    }};
}

static row_list random_rows(size_t count, size_t keys)
{
    row_list rows = {0};
    while (rows.count < count)
        *MR_PUSH(arena, rows) = random_row(keys);
    return rows;
}

/* ---- The oracle ---- */

static bool is_named(struct call call, const char *name)
{
    return strcmp(call.name, name) == 0;
}

/* The arguments of the rows that count, in the order in which the function takes them. */
typedef MR_LIST(struct mr_scalar) values;

static values values_of(struct call call, row_list group)
{
    mr_sort_keys order = {0};
    if (call.order.column != 0 || call.second != 0)
        *MR_PUSH(arena, order) =
            call.second != 0 ? (struct mr_sort_key){call.second, true} : call.order;
    mr_column_id argument = call.argument != 0 ? call.argument : TEXT_KEY;
    *MR_PUSH(arena, order) = (struct mr_sort_key){argument};
    row_list sorted = sorted_rows(group, order);
    values found = {0};
    MR_EACH(row, sorted) {
        struct mr_scalar value = row->cells[argument - 1], flag = row->cells[FLAG - 1];
        if ((value.is_null && !is_named(call, "first")) ||
            (call.second != 0 && row->cells[call.second - 1].is_null) ||
            (call.is_filtered && (flag.is_null || !flag.boolean)) ||
            (call.is_distinct && found.count > 0 &&
             mr_scalar_compare(&found.items[found.count - 1], &value) == 0))
            continue;
        *MR_PUSH(arena, found) = value;
    }
    return found;
}

static struct mr_scalar expected_sum(values terms, bool is_mean)
{
    struct mr_scalar total = terms.items[0];
    for (size_t i = 1; i < terms.count; i++) {
        if (total.form == MR_FORM_DOUBLES)
            total.real += terms.items[i].real;
        else
            assert_true(mr_decimal_add(total.decimal, terms.items[i].decimal, &total.decimal));
    }
    assert_true(!is_mean ||
                mr_decimal_divide(total.decimal, (struct mr_decimal){terms.count}, &total.decimal));
    return total;
}

static struct mr_scalar expected_variance(values terms)
{
    double count = (double)terms.count, sum = 0, squares = 0;
    MR_EACH(term, terms) {
        sum += term->real;
        squares += term->real * term->real;
    }
    struct mr_scalar variance =
        mr_double_scalar((count * squares - sum * sum) / (count * (count - 1)));
    variance.is_null = terms.count < 2;
    return variance;
}

static struct mr_scalar expected_mode(values sorted)
{
    size_t best = 0, most = 0;
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        while (end < sorted.count &&
               mr_scalar_compare(&sorted.items[first], &sorted.items[end]) == 0)
            end++;
        best = end - first > most ? first : best;
        most = MR_MAX(most, end - first);
    }
    return sorted.items[best];
}

static struct mr_scalar expected_text(values parts)
{
    struct mr_buffer text = {0};
    MR_EACH(part, parts)
        mr_buffer_format(&text, "%s%s", part > parts.items ? "," : "", part->text.data);
    return mr_text_scalar(mr_slice_of(mr_buffer_finish(&text, arena)));
}

static struct mr_scalar expected_of(struct call call, row_list group)
{
    values all = values_of(call, group);
    if (is_named(call, "count"))
        return whole_number((int64_t)all.count);
    if (all.count == 0)
        return (struct mr_scalar){.is_null = true};
    if (is_named(call, "sum") || is_named(call, "avg"))
        return expected_sum(all, is_named(call, "avg"));
    if (is_named(call, "median"))
        return expected_sum((values){all.items + (all.count - 1) / 2, 2 - all.count % 2}, true);
    if (is_named(call, "var_samp"))
        return expected_variance(all);
    if (is_named(call, "quantile_disc"))
        return all.items[(9 * all.count + 9) / 10 - 1];
    if (is_named(call, "mode"))
        return expected_mode(all);
    if (is_named(call, "string_agg"))
        return expected_text(all);
    return all.items[is_named(call, "max") || is_named(call, "bool_or") ? all.count - 1 : 0];
}

/* ---- Running the operator ---- */

static struct mr_aggregate_call resolved(struct row_rig *rig, struct call call, mr_column_id id)
{
    struct mr_aggregate_call made = {mr_aggregate_function_named(call.name),
                                     .filter = call.is_filtered ? FLAG : 0,
                                     .is_distinct = call.is_distinct};
    for (mr_column_id argument = call.argument; argument != 0;
         argument = made.arguments.count == 1 ? call.second : 0)
        *MR_PUSH(arena, made.arguments) = argument;
    mr_expressions arguments = mr_expressions_of_columns(
        arena, mr_columns_with_ids(arena, rig->input.columns, made.arguments));
    if (call.fraction != NULL)
        *MR_PUSH(arena, arguments) =
            mr_constant(arena, MR_TYPE(NUMBER), mr_number_scalar(decimal_of(call.fraction)),
                        (struct mr_span){0});
    if (call.order.column != 0)
        *MR_PUSH(arena, made.order) = call.order;
    struct mr_expression_builder builder = {arena, &rig->error};
    struct mr_aggregate_signature signature;
    assert_int_equal(mr_aggregate_resolve(&builder, made.function, arguments, &signature), 0);
    made.constants = signature.constants;
    made.result = (struct mr_typed_column){id, signature.result};
    return made;
}

/* Stands for an exchange: the rows pass through their codec. */
static int push_as_block(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct mr_buffer block = {0};
    struct mr_block_decoder decoder = {0};
    struct mr_chunk copy;
    mr_block_encode(&block, chunk);
    assert_int_equal(
        mr_block_decode(&decoder, mr_buffer_slice(&block), &copy, self->context->error), 0);
    int status = mr_push_on(self, copy);
    mr_block_decoder_free(&decoder);
    mr_buffer_free(&block);
    return status;
}

static struct mr_operator *in_two_phases(struct mr_operator_context *context,
                                         const struct mr_relation *whole, struct mr_operator *next)
{
    struct mr_relation *partial = mr_relation_copy(arena, whole),
                       *final = mr_relation_copy(arena, whole);
    partial->columns = mr_aggregate_partial_columns(arena, whole, &(mr_column_id){1000});
    partial->aggregate.phase = MR_PARTIAL_AGGREGATE;
    final->inputs.items[0] = partial;
    final->aggregate.phase = MR_FINAL_AGGREGATE;
    final->aggregate.operands = mr_input_of(whole)->columns;
    struct mr_operator *exchange = MR_NEW(arena, struct mr_operator);
    *exchange = (struct mr_operator){push_as_block, mr_finish_next,
                                     mr_aggregate_new(context, final, next), context};
    return mr_aggregate_new(context, partial, exchange);
}

/* Groups by the first columns, which it also gives first. */
static void describe(struct row_rig *rig, size_t keys, const struct call *some, size_t count)
{
    struct mr_relation *aggregate = &rig->relation;
    aggregate->kind = MR_AGGREGATE;
    for (size_t i = 0; i < keys; i++) {
        *MR_PUSH(arena, aggregate->columns) = rig->input.columns.items[i];
        *MR_PUSH(arena, aggregate->aggregate.keys) = rig->input.columns.items[i].id;
    }
    for (size_t i = 0; i < count; i++) {
        struct mr_aggregate_call call = resolved(rig, some[i], (mr_column_id)(100 + i));
        *MR_PUSH(arena, aggregate->aggregate.calls) = call;
        *MR_PUSH(arena, aggregate->columns) = call.result;
    }
}

/* Returns the bytes that it spilled. */
static uint64_t check(row_list rows, size_t key_count, const struct call *some, size_t count,
                      size_t memory, operator_maker *make)
{
    struct row_rig *rig = row_rig_new(memory, kinds, WIDTH);
    describe(rig, key_count, some, count);
    assert_int_equal(row_rig_run(rig, make, rows), 0);
    mr_sort_keys keys = {(struct mr_sort_key[]){{NUMBER_KEY}, {TEXT_KEY}}, key_count};
    row_list given = sorted_rows(rig->given, keys), sorted = sorted_rows(rows, keys);
    assert_true(key_count > 0 || given.count == 1);
    size_t end = 0;
    MR_EACH(result, given) {
        size_t first = end;
        while (end < sorted.count && compare_rows(result, &sorted.items[end], keys) == 0)
            end++;
        assert_true(end > first || key_count == 0);
        for (size_t i = 0; i < count; i++)
            assert_same_value(result->cells[key_count + i],
                              expected_of(some[i], (row_list){sorted.items + first, end - first}));
    }
    assert_int_equal(end, sorted.count);
    return rig->context.spilled_bytes;
}

TEST(any_calls_together_equal_the_oracle_whole_and_in_phases)
{
    for (int round = 0; round < 150; round++) {
        struct call some[ROW_WIDTH_MAX - 2];
        size_t count = random_below(MR_COUNT(some) + 1);
        for (size_t i = 0; i < count; i++)
            some[i] = calls[random_below(round % 2 ? FOLDING : MR_COUNT(calls))];
        row_list rows =
            random_rows(random_below(round % 10 ? 1 + (size_t)round : 3000), 1 + random_below(16));
        check(rows, random_below(3), some, count, PLENTY,
              round % 4 < 2 ? mr_aggregate_new : in_two_phases);
    }
}

TEST(every_call_gives_the_same_when_it_spills)
{
    row_list rows = random_rows(8000, 9000);
    for (size_t first = 0; first < MR_COUNT(calls); first += 6) {
        size_t count = MR_MIN(MR_COUNT(calls) - first, 6);
        assert_true(check(rows, 2, calls + first, count, 0,
                          first % 12 ? mr_aggregate_new : in_two_phases) > 0);
    }
}

TEST(a_partition_that_is_too_large_is_divided_again)
{
    row_list rows = random_rows(3000, 1);
    MR_EACH(row, rows)
        row->cells[TEXT_KEY - 1].text =
            mr_slice_of(mr_arena_format(arena, "%5000zu", random_below(6000)));
    uint64_t twice_the_keys = 2 * 2000 * 5000;
    assert_true(check(rows, 2, calls, 3, 0, mr_aggregate_new) > twice_the_keys);
}

TEST(one_group_may_have_more_values_than_fit_in_memory)
{
    row_list rows = random_rows(20000, 1);
    MR_EACH(row, rows) {
        row->cells[AMOUNT - 1] = whole_number((int64_t)random_below(1000000));
        row->cells[NAME - 1].text =
            mr_slice_of(mr_arena_format(arena, "%80zu", random_below(50000)));
    }
    assert_true(check(rows, 0, calls + FOLDING, 6, 0, mr_aggregate_new) > 0);
}

/* ---- Single results ---- */

/* Of one column, in two phases. Returns the printed result, or the error. */
static const char *result_of(struct call call, enum mr_type_kind kind,
                             const struct mr_scalar *cells, size_t count)
{
    row_list rows = {0};
    for (size_t i = 0; i < count; i++)
        MR_PUSH(arena, rows)->cells[0] = cells[i];
    call.argument = 1;
    struct row_rig *rig = row_rig_new(PLENTY, &kind, 1);
    describe(rig, 0, &call, 1);
    if (row_rig_run(rig, in_two_phases, rows) != 0)
        return rig->error.message;
    struct mr_buffer text = {0};
    mr_print_scalar(&text, rig->relation.columns.items[0].type, rig->given.items[0].cells[0]);
    return mr_buffer_finish(&text, arena);
}

static const char *of_doubles(const char *name, const double *numbers, size_t count)
{
    struct mr_scalar *cells = MR_NEW_ARRAY(arena, struct mr_scalar, count);
    for (size_t i = 0; i < count; i++)
        cells[i] = mr_double_scalar(numbers[i]);
    return result_of((struct call){name}, MR_TYPE_DOUBLE, cells, count);
}

#define OF_DOUBLES(name, ...)                                                                      \
    of_doubles(name, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static const char *printed(double number)
{
    struct mr_buffer text = {0};
    mr_print_double(&text, number);
    return mr_buffer_finish(&text, arena);
}

static double random_double(void)
{
    return ldexp((double)(int64_t)random_word(), (int)random_below(2080) - 1130);
}

TEST(a_sum_of_doubles_is_rounded_once)
{
    for (int round = 0; round < 300; round++) {
        double a = random_double(),
               b = round % 2 ? random_double() : -a / (double)(2 + random_below(1 << 30));
        double noise = random_double(), more = random_double();
        assert_string_equal(OF_DOUBLES("sum", noise, a, more, -noise, b, -more), printed(a + b));
    }
    assert_string_equal(OF_DOUBLES("sum", 0x1p53, 1, DBL_TRUE_MIN), printed(0x1p53 + 2));
    assert_string_equal(OF_DOUBLES("sum", DBL_MAX, DBL_MAX, -DBL_MAX), printed(DBL_MAX));
    assert_string_equal(OF_DOUBLES("avg", DBL_MAX, DBL_MAX), printed(DBL_MAX));
    assert_contains(OF_DOUBLES("sum", DBL_MAX, DBL_MAX), "overflows");
    assert_string_equal(OF_DOUBLES("sum", 1, -INFINITY), printed(-INFINITY));
    assert_string_equal(OF_DOUBLES("sum", INFINITY, -INFINITY), printed(NAN));
}

TEST(a_variance_loses_nothing_to_a_large_mean)
{
    assert_string_equal(OF_DOUBLES("var_samp", 1e15 + 1, 1e15 + 2, 1e15 + 3), printed(1));
    assert_string_equal(OF_DOUBLES("var_pop", 0.1, 0.1, 0.1), printed(0));
    assert_string_equal(OF_DOUBLES("stddev_pop", -0x1p1023, 0x1p1023), printed(0x1p1023));
    assert_string_equal(OF_DOUBLES("stddev_pop", -DBL_TRUE_MIN, DBL_TRUE_MIN),
                        printed(DBL_TRUE_MIN));
    assert_contains(OF_DOUBLES("var_pop", 1, NAN), "out of range");
}

TEST(only_the_whole_of_an_exact_sum_can_overflow)
{
    struct mr_decimal largest = {(mr_int128)mr_power_of_ten(38) - 1};
    struct mr_scalar up = mr_number_scalar(largest),
                     down = mr_number_scalar(mr_decimal_negate(largest));
    struct mr_scalar cells[] = {up,   up,   up,  mr_number_scalar(decimal_of("0.001")),
                                down, down, down};
    assert_string_equal(result_of((struct call){"sum"}, MR_TYPE_NUMBER, cells, 7), "0.001");
    assert_string_equal(result_of((struct call){"avg"}, MR_TYPE_NUMBER, cells, 0), "");
    assert_contains(result_of((struct call){"sum"}, MR_TYPE_NUMBER, cells, 2), "overflows");
}

TEST(times_and_intervals_have_means_and_quantiles)
{
    struct mr_scalar times[] = {mr_time_scalar(0), mr_time_scalar(3 * MR_MICROSECONDS_A_DAY)};
    struct mr_scalar spans[] = {{MR_FORM_INTERVALS, .interval = {.days = 1}},
                                {MR_FORM_INTERVALS, .interval = {.days = 4}}};
    struct call quarter = {"quantile_cont", .fraction = "0.25"},
                from_top = {"quantile_disc", .fraction = "-0.25"};
    assert_string_equal(result_of((struct call){"avg"}, MR_TYPE_TIMESTAMP, times, 2),
                        "1970-01-02 12:00:00");
    assert_string_equal(result_of(quarter, MR_TYPE_TIMESTAMP, times, 2), "1970-01-01 18:00:00");
    assert_string_equal(result_of(from_top, MR_TYPE_TIMESTAMP, times, 2), "1970-01-04 00:00:00");
    assert_string_equal(result_of((struct call){"avg"}, MR_TYPE_INTERVAL, spans, 2),
                        "2 days 12:00:00");
    assert_string_equal(result_of(quarter, MR_TYPE_INTERVAL, spans, 2), "1 day 18:00:00");
}

/* ---- Frames ---- */

struct framed {
    struct row_rig *rig;
    struct mr_frame_aggregate *frame;
    struct mr_chunk_builder *rows;
    size_t first, end;
};

static struct framed frame_over(row_list rows, struct call call, enum mr_frame_motion motion)
{
    struct framed framed = {row_rig_new(0, kinds, WIDTH)};
    struct mr_aggregate_call *made = MR_NEW(arena, struct mr_aggregate_call);
    *made = resolved(framed.rig, call, 100);
    framed.frame = mr_frame_aggregate_new(&framed.rig->context, made, framed.rig->input.columns,
                                          (mr_sort_keys){0}, motion);
    framed.rows =
        mr_chunk_builder_new(arena, mr_types_of_columns(arena, framed.rig->input.columns));
    MR_EACH(row, rows) {
        for (size_t i = 0; i < WIDTH; i++)
            mr_vector_append_scalar(&framed.rows->columns[i], row->cells[i]);
        framed.rows->count++;
    }
    return framed;
}

static int move_frame(struct framed *framed, size_t first, size_t end)
{
    while (framed->end < end || framed->first < first) {
        bool adds = framed->end < end;
        size_t *edge = adds ? &framed->end : &framed->first;
        struct mr_chunk chunk = mr_chunk_builder_view(framed->rows, *edge);
        chunk.selection.count = MR_MIN(chunk.selection.count, (adds ? end : first) - *edge);
        *edge += chunk.selection.count;
        if ((adds ? mr_frame_aggregate_add : mr_frame_aggregate_remove)(framed->frame, &chunk) != 0)
            return -1;
    }
    return 0;
}

static void check_frame(struct framed *framed, row_list rows, struct call call, size_t first,
                        size_t end)
{
    struct mr_scalar value;
    assert_int_equal(move_frame(framed, first, end), 0);
    assert_int_equal(mr_frame_aggregate_value(framed->frame, &value), 0);
    assert_same_value(value, expected_of(call, (row_list){rows.items + first, end - first}));
}

TEST(moving_frames_equal_the_oracle)
{
    row_list rows = random_rows(150, 1);
    for (size_t i = 0; i < 2 * MR_COUNT(calls); i++) {
        bool slides = i % 2;
        struct framed framed =
            frame_over(rows, calls[i / 2], slides ? MR_FRAME_SLIDING : MR_FRAME_GROWING);
        for (size_t end = 0; end < rows.count; end += random_below(5)) {
            size_t first = framed.first + (slides ? random_below(5) : 0);
            check_frame(&framed, rows, calls[i / 2], MR_MIN(first, end), end);
            if (random_below(40) == 0) {
                mr_frame_aggregate_clear(framed.frame);
                framed.first = end;
            }
        }
    }
}

TEST(fixed_frames_equal_the_oracle_small_or_large)
{
    row_list rows = random_rows(5100, 1);
    static const size_t ends[] = {0, 30, 5050, 5100};
    for (size_t i = FOLDING - 2; i < MR_COUNT(calls); i++) {
        struct framed framed = frame_over(rows, calls[i], MR_FRAME_FIXED);
        for (size_t part = 0; part < MR_COUNT(ends); part++) {
            check_frame(&framed, rows, calls[i], framed.first, ends[part]);
            mr_frame_aggregate_clear(framed.frame);
            framed.first = framed.end;
        }
    }
}

TEST(sliding_frames_spill)
{
    row_list rows = random_rows(6000, 1);
    for (size_t i = 0; i < rows.count; i++)
        rows.items[i].cells[NAME - 1].text =
            mr_slice_of(mr_arena_format(arena, "%0200zu", i == 4000 ? 1700 : i));
    static const struct call kinds_of_frames[] = {
        {"min", NAME}, {"quantile_disc", NAME, .fraction = "0.9"}, {"mode", NAME}};
    for (size_t i = 0; i < MR_COUNT(kinds_of_frames); i++) {
        struct call call = kinds_of_frames[i];
        struct framed framed = frame_over(rows, call, MR_FRAME_SLIDING);
        for (size_t first = 0; first <= rows.count; first += 1000)
            check_frame(&framed, rows, call, first, MR_MIN(first + 3000, rows.count));
        assert_true(framed.rig->context.spilled_bytes > 0);
    }

    struct framed framed = frame_over(rows, (struct call){"median", NAME}, MR_FRAME_SLIDING);
    framed.rig->context.scratch_folder = "/dev/null/scratch";
    assert_int_equal(move_frame(&framed, 0, rows.count), -1);
    assert_contains(framed.rig->error.message, "/dev/null");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(any_calls_together_equal_the_oracle_whole_and_in_phases),
        CASE(every_call_gives_the_same_when_it_spills),
        CASE(a_partition_that_is_too_large_is_divided_again),
        CASE(one_group_may_have_more_values_than_fit_in_memory),
        CASE(a_sum_of_doubles_is_rounded_once),
        CASE(a_variance_loses_nothing_to_a_large_mean),
        CASE(only_the_whole_of_an_exact_sum_can_overflow),
        CASE(times_and_intervals_have_means_and_quantiles),
        CASE(moving_frames_equal_the_oracle),
        CASE(fixed_frames_equal_the_oracle_small_or_large),
        CASE(sliding_frames_spill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
