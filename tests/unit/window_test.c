/* Random windows, against an oracle that looks at the whole partition for each row. */
#include "jobs/operators/window/window.h"

#include "jobs/operators/window/function.h"
#include "tests/unit/row_rig.h"

enum { ID = 1, PART, KEY, VALUE, TEXT, COUNT, WIDTH = COUNT, FIRST_RESULT = 100 };
static const enum mr_type_kind kinds[WIDTH] = {MR_TYPE_NUMBER, MR_TYPE_NUMBER, MR_TYPE_NUMBER,
                                               MR_TYPE_NUMBER, MR_TYPE_TEXT,   MR_TYPE_NUMBER};
static const char *const aggregates[] = {"count", "sum", "min", "max"};

static struct mr_scalar number_or_null(int64_t number, bool is_null)
{
    return is_null ? mr_null_scalar(MR_TYPE(NUMBER)) : whole_number(number);
}

static row_list random_rows(size_t count, size_t partitions, size_t keys)
{
    row_list rows = {0};
    size_t values_in = random_below(3) == 0 ? 1 + count / 3 : 2;
    for (size_t i = 0; i < count; i++)
        *MR_PUSH(arena, rows) = (struct row){{
            whole_number((int64_t)(i * 7919 % 100003)),
            number_or_null((int64_t)random_below(partitions), random_below(50) == 0),
            number_or_null((int64_t)random_below(keys), random_below(20) == 0),
            number_or_null((int64_t)random_below(200) - 100, random_below(values_in) > 0),
            {MR_FORM_TEXTS, random_below(3) == 0, .text = random_text(BYTES("abc"), 12)},
            number_or_null((int64_t)random_below(9) - 3, random_below(20) == 0),
        }};
    return rows;
}

static int64_t integer_of(struct mr_scalar value)
{
    return (int64_t)mr_decimal_normalize(value.decimal).units;
}

static int64_t cell_of(const struct row *row, mr_column_id column)
{
    return integer_of(row->cells[column - 1]);
}

/* ---- Making windows ---- */

static const struct mr_expression *random_distance(size_t rows)
{
    return mr_integer_constant(arena, (int64_t)random_below(random_below(2) ? 4 : rows + 1));
}

static const struct mr_expression *column(const struct row_rig *rig, mr_column_id id)
{
    return mr_column_expression(arena, rig->input.columns.items[id - 1], (struct mr_span){0});
}

static struct mr_window_frame random_frame(struct mr_expression_builder *builder, mr_types order,
                                           size_t rows)
{
    for (;;) {
        struct mr_window_frame frame = {random_below(2),
                                        {random_below(5), random_distance(rows)},
                                        {random_below(5), random_distance(rows)}};
        if (mr_window_frame_resolve(builder, &frame, order) == 0)
            return frame;
    }
}

static mr_expressions random_arguments(const struct row_rig *rig,
                                       const struct mr_window_function *function, size_t rows)
{
    mr_expressions arguments = {0};
    mr_column_id value = random_below(2) ? VALUE : TEXT;
    size_t count = function->least_arguments +
                   random_below(function->most_arguments - function->least_arguments + 1);
    if (function->kind == MR_NTILE)
        *MR_PUSH(arena, arguments) = mr_integer_constant(arena, 1 + (int64_t)random_below(12));
    else if (count > 0)
        *MR_PUSH(arena, arguments) = column(rig, value);
    if (count > 1)
        *MR_PUSH(arena, arguments) = random_below(4) ? random_distance(rows) : column(rig, COUNT);
    if (count > 2)
        *MR_PUSH(arena, arguments) =
            value == VALUE ? column(rig, ID) : mr_text_constant(arena, BYTES("none"));
    return arguments;
}

static struct mr_window_call random_call(struct row_rig *rig, size_t rows)
{
    struct mr_expression_builder builder = {arena, &rig->error};
    struct mr_aggregate_signature signature;
    mr_types order = {&MR_TYPE(NUMBER), rig->relation.window.order.count};
    struct mr_window_call call = {.frame = random_frame(&builder, order, rows)};
    if (random_below(3) == 0) {
        call.call.function =
            mr_aggregate_function_named(aggregates[random_below(MR_COUNT(aggregates))]);
        assert_int_equal(mr_aggregate_resolve(&builder, call.call.function,
                                              MR_ARGUMENTS(column(rig, VALUE)), &signature),
                         0);
    } else {
        call.function = &mr_window_functions[random_below(mr_window_function_count)];
        call.ignores_nulls = mr_window_picks_value(call.function) && random_below(3) == 0;
        assert_int_equal(mr_window_resolve(&builder, call.function,
                                           random_arguments(rig, call.function, rows), &signature),
                         0);
    }
    /* A constant before a column would be computed by a projection. Here it is any column. */
    MR_EACH(argument, signature.arguments)
        *MR_PUSH(arena, call.call.arguments) =
            (*argument)->kind == MR_COLUMN ? (*argument)->column : COUNT;
    call.call.constants = signature.constants;
    call.call.result.type = signature.result;
    return call;
}

static struct row_rig *new_window(size_t memory, bool has_partitions, bool has_order)
{
    struct row_rig *rig = row_rig_new(memory, kinds, WIDTH);
    struct mr_relation *window = &rig->relation;
    *MR_PUSH(arena, window->columns) = rig->input.columns.items[ID - 1];
    *MR_PUSH(arena, window->window.ties) = ID;
    if (has_partitions)
        *MR_PUSH(arena, window->window.partition) = PART;
    if (has_order)
        *MR_PUSH(arena, window->window.order) =
            (struct mr_sort_key){KEY, random_below(2), random_below(2)};
    return rig;
}

static void add_call(struct row_rig *rig, struct mr_window_call call)
{
    call.call.result.id = (mr_column_id)(FIRST_RESULT + rig->relation.columns.count);
    *MR_PUSH(arena, rig->relation.columns) = call.call.result;
    *MR_PUSH(arena, rig->relation.window.calls) = call;
}

/* ---- The oracle ---- */

/* One row of a sorted partition, and one call. */
struct question {
    const struct mr_window_call *call;
    mr_sort_keys order;
    const struct row *rows;
    int64_t count, row;
};

/* Negative if the other row comes before an edge of the frame, and 0 if it is on it. */
static int64_t side_of_edge(const struct question *question, int64_t other, enum mr_frame_edge edge,
                            const struct mr_expression *offset)
{
    if (edge == MR_UNBOUNDED_PRECEDING || edge == MR_UNBOUNDED_FOLLOWING)
        return edge == MR_UNBOUNDED_PRECEDING ? 1 : -1;
    int64_t shift = (edge - (int64_t)MR_CURRENT_ROW) * integer_of(offset->constant);
    if (!question->call->frame.is_range)
        return other - (question->row + shift);
    struct row bound = question->rows[question->row];
    if (shift != 0 && !bound.cells[KEY - 1].is_null)
        bound.cells[KEY - 1] = whole_number(
            cell_of(&bound, KEY) + (question->order.items[0].is_descending ? -shift : shift));
    return compare_rows(&question->rows[other], &bound, question->order);
}

static bool is_in_frame(const struct question *question, int64_t other)
{
    const struct mr_window_frame *frame = &question->call->frame;
    return side_of_edge(question, other, frame->start.edge, frame->start.offset) >= 0 &&
           side_of_edge(question, other, frame->end.edge, frame->end.offset) <= 0;
}

static struct mr_scalar operand(const struct question *question, int64_t row, size_t index,
                                struct mr_scalar otherwise)
{
    const struct mr_aggregate_call *call = &question->call->call;
    if (index < call->arguments.count)
        return question->rows[row].cells[call->arguments.items[index] - 1];
    index -= call->arguments.count;
    return index < call->constants.count ? call->constants.items[index]->constant : otherwise;
}

static struct mr_scalar expect_aggregate(const struct question *question)
{
    int64_t count = 0, sum = 0, least = INT64_MAX, most = INT64_MIN;
    for (int64_t other = 0; other < question->count; other++) {
        if (question->rows[other].cells[VALUE - 1].is_null || !is_in_frame(question, other))
            continue;
        int64_t value = cell_of(&question->rows[other], VALUE);
        count++;
        sum += value;
        least = MR_MIN(least, value);
        most = MR_MAX(most, value);
    }
    const int64_t results[] = {count, sum, least, most};
    size_t which = 0;
    while (strcmp(aggregates[which], question->call->call.function->name) != 0)
        which++;
    return number_or_null(results[which], which > 0 && count == 0);
}

static struct mr_scalar expect_pick(const struct question *question)
{
    enum mr_window_kind kind = question->call->function->kind;
    struct mr_scalar null = {.is_null = true};
    struct mr_scalar count = operand(question, question->row, 1, whole_number(1));
    if (count.is_null)
        return null;
    bool is_neighbour = kind == MR_LAG || kind == MR_LEAD;
    int64_t left = integer_of(count), step = kind == MR_LAG || kind == MR_LAST_VALUE ? -1 : 1;
    if (is_neighbour && left == 0)
        return operand(question, question->row, 0, null);
    if (is_neighbour && left < 0) {
        left = -left;
        step = -step;
    }
    int64_t other = is_neighbour ? question->row + step : step > 0 ? 0 : question->count - 1;
    for (; other >= 0 && other < question->count; other += step) {
        struct mr_scalar value = operand(question, other, 0, null);
        if (!(value.is_null && question->call->ignores_nulls) &&
            (is_neighbour || is_in_frame(question, other)) && --left == 0)
            return value;
    }
    return operand(question, question->row, 2, null);
}

/* Deals the rows out like cards to learn the buckets' sizes. */
static int64_t expect_bucket(const struct question *question)
{
    int64_t buckets = integer_of(question->call->call.constants.items[0]->constant), bucket = 0;
    for (int64_t filled = 0; filled <= question->row; bucket++)
        for (int64_t card = bucket; card < question->count; card += buckets)
            filled++;
    return bucket;
}

static struct mr_scalar expect_rank(const struct question *question)
{
    int64_t before = 0, peers = 0, distinct = 1;
    for (const struct row *other = question->rows; other < question->rows + question->count;
         other++) {
        int order = compare_rows(other, &question->rows[question->row], question->order);
        before += order < 0;
        peers += order == 0;
        distinct += order < 0 && compare_rows(other, other + 1, question->order) != 0;
    }
    switch (question->call->function->kind) {
    case MR_ROW_NUMBER:
        return whole_number(question->row + 1);
    case MR_RANK:
        return whole_number(before + 1);
    case MR_DENSE_RANK:
        return whole_number(distinct);
    case MR_PERCENT_RANK:
        return (struct mr_scalar){
            MR_FORM_DOUBLES, .real = before ? (double)before / (double)(question->count - 1) : 0};
    case MR_CUME_DIST:
        return (struct mr_scalar){MR_FORM_DOUBLES,
                                  .real = (double)(before + peers) / (double)question->count};
    default:
        return whole_number(expect_bucket(question));
    }
}

static void check_row(const struct row_rig *rig, struct question question, const struct row *found)
{
    const struct mr_scalar *cell = found->cells;
    assert_same_value(*cell++, question.rows[question.row].cells[ID - 1]);
    MR_EACH(call, rig->relation.window.calls) {
        question.call = call;
        assert_same_value(*cell++, call->function == NULL ? expect_aggregate(&question)
                                   : mr_window_picks_value(call->function)
                                       ? expect_pick(&question)
                                       : expect_rank(&question));
    }
}

/* Of a large partition it checks some rows: at random, and where it or a block starts and ends. */
static void check(struct row_rig *rig, row_list rows)
{
    const struct mr_relation *window = &rig->relation;
    mr_sort_keys keys = {0},
                 partition = {&(struct mr_sort_key){PART}, window->window.partition.count};
    MR_EACH(key, partition)
        *MR_PUSH(arena, keys) = *key;
    MR_EACH(key, window->window.order)
        *MR_PUSH(arena, keys) = *key;
    *MR_PUSH(arena, keys) = (struct mr_sort_key){ID};
    assert_int_equal(row_rig_run(rig, mr_window_new, rows), 0);
    assert_int_equal(rig->given.count, rows.count);
    rows = sorted_rows(rows, keys);
    for (size_t begin = 0, end = 0; begin < rows.count; begin = end) {
        while (end < rows.count &&
               compare_rows(&rows.items[begin], &rows.items[end], partition) == 0)
            end++;
        struct question question = {NULL, window->window.order, rows.items + begin,
                                    (int64_t)(end - begin)};
        for (size_t at = begin; at < end; at++, question.row++)
            if (at == begin || at + 1 == end || (at + 1) % MR_CHUNK_ROWS < 2 ||
                random_below(end - begin) < 16)
                check_row(rig, question, &rig->given.items[at]);
    }
}

/* ---- The tests ---- */

TEST(several_calls_over_few_rows_agree_with_the_oracle)
{
    for (size_t round = 0; round < 400; round++) {
        struct row_rig *rig = new_window(MR_MIB, random_below(2), random_below(5) > 0);
        for (size_t left = 1 + random_below(4); left > 0; left--)
            add_call(rig, random_call(rig, 20));
        check(rig, random_rows(random_below(30), 3, 12));
    }
}

/* Alone, so that no other call keeps the rows that it needs. */
TEST(one_call_over_many_blocks_agrees_with_the_oracle_in_any_memory)
{
    static const size_t key_counts[] = {2, 700, 20000};
    for (size_t round = 0; round < 36; round++) {
        struct row_rig *rig = new_window(round % 2 ? 0 : 64 * MR_MIB, round % 3 > 0, round % 7 > 0);
        add_call(rig, random_call(rig, 5000));
        check(rig, random_rows(9000, round % 3 == 1 ? 2 : 900, key_counts[random_below(3)]));
    }
}

static struct row_rig *run_alone(const char *name, size_t memory, row_list rows)
{
    struct row_rig *rig = new_window(memory, false, true);
    struct mr_window_call call = {mr_window_function_named(name)};
    call.call.result.type = call.function->kind == MR_LAG ? MR_TYPE(TEXT) : MR_TYPE(DOUBLE);
    *MR_PUSH(arena, call.call.arguments) = TEXT;
    *MR_PUSH(arena, rig->relation.columns) = rig->input.columns.items[TEXT - 1];
    add_call(rig, call);
    assert_int_equal(row_rig_run(rig, mr_window_new, rows), 0);
    return rig;
}

TEST(a_partition_is_held_only_by_a_call_that_needs_it_and_then_within_the_budget)
{
    row_list rows = random_rows(20000, 1, 100000);
    MR_EACH(row, rows)
        row->cells[TEXT - 1] =
            (struct mr_scalar){MR_FORM_TEXTS, .text = random_text(BYTES("ab"), 500)};
    struct row_rig *streaming = run_alone("lag", 3 * MR_MIB, rows);
    struct row_rig *holding = run_alone("cume_dist", 3 * MR_MIB, rows);
    assert_true(holding->context.spilled_bytes > streaming->context.spilled_bytes + 2 * MR_MIB);
    assert_true(holding->most_reserved <= 3 * MR_MIB);
}

TEST(a_window_stops_when_the_next_operator_has_enough)
{
    struct row_rig *rig = new_window(MR_MIB, true, true);
    add_call(rig, random_call(rig, 20));
    rig->enough = 5;
    assert_int_equal(row_rig_run(rig, mr_window_new, random_rows(5000, 2, 100)), 0);
    assert_in_range(rig->given.count, 5, MR_CHUNK_ROWS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(several_calls_over_few_rows_agree_with_the_oracle),
        CASE(one_call_over_many_blocks_agrees_with_the_oracle_in_any_memory),
        CASE(a_partition_is_held_only_by_a_call_that_needs_it_and_then_within_the_budget),
        CASE(a_window_stops_when_the_next_operator_has_enough),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
