/* The sort and limit operators, against a comparison sort of scalars. */
#include "jobs/operators/limit.h"
#include "jobs/operators/sort/sort.h"
#include "tests/unit/row_rig.h"

enum { NUMBER = 1, TEXT, REAL, DAY, TRUTH, SPAN, WIDTH = SPAN };
static const enum mr_type_kind kinds[WIDTH] = {MR_TYPE_NUMBER, MR_TYPE_TEXT,    MR_TYPE_DOUBLE,
                                               MR_TYPE_DATE,   MR_TYPE_BOOLEAN, MR_TYPE_INTERVAL};

static struct mr_scalar span_of(int32_t days, int64_t days_as_hours)
{
    return (struct mr_scalar){MR_FORM_INTERVALS,
                              .interval = {0, days, days_as_hours * MR_MICROSECONDS_A_DAY}};
}

static row_list random_rows(size_t count)
{
    row_list rows = {0};
    for (size_t i = 0; i < count; i++) {
        struct mr_decimal small = {(int64_t)random_below(2000) - 1000, (int)random_below(3)};
        struct row *row = MR_PUSH(arena, rows);
        *row = (struct row){{
            {MR_FORM_DECIMALS, .decimal = random_below(3000) == 0 ? random_decimal(38) : small},
            {MR_FORM_TEXTS, .text = random_text(BYTES("\0\1ab"), random_below(9) == 0 ? 90 : 3)},
            {MR_FORM_DOUBLES, .real = ((double)random_below(99) - 50) / 7},
            {MR_FORM_INTEGERS, .integer = (int64_t)random_below(9) - 3},
            {MR_FORM_BOOLEANS, .boolean = random_below(2)},
            span_of((int32_t)random_below(5) - 2, 0),
        }};
        for (size_t at = 0; at < WIDTH; at++)
            row->cells[at].is_null = random_below(10) == 0;
    }
    return rows;
}

static struct mr_typed_column column_of(const struct row_rig *rig, size_t id)
{
    return rig->input.columns.items[id - 1];
}

/* Columns and keys may repeat, and a key need not be among the columns. */
static struct row_rig *random_sort(size_t memory, uint64_t limit)
{
    struct row_rig *rig = row_rig_new(memory, kinds, WIDTH);
    struct mr_relation *sort = &rig->relation;
    for (size_t left = random_below(WIDTH + 1); left > 0; left--)
        *MR_PUSH(arena, sort->columns) = column_of(rig, 1 + random_below(WIDTH));
    for (size_t left = random_below(4); left > 0; left--)
        *MR_PUSH(arena, sort->sort.keys) = (struct mr_sort_key){
            (mr_column_id)(1 + random_below(WIDTH)), random_below(2), random_below(2)};
    sort->sort.group_keys = random_below(MR_MIN(sort->sort.keys.count, 2) + 1);
    sort->sort.limit = limit;
    return rig;
}

static void assert_gave(const struct row_rig *rig, size_t index, const struct row *row)
{
    assert_true(index < rig->given.count);
    for (size_t at = 0; at < rig->relation.columns.count; at++)
        assert_same_value(rig->given.items[index].cells[at],
                          row->cells[rig->relation.columns.items[at].id - 1]);
}

static row_list expected_of(const struct mr_relation *sort, row_list rows)
{
    mr_sort_keys keys = {0}, group = {sort->sort.keys.items, sort->sort.group_keys};
    MR_EACH(key, sort->sort.keys)
        *MR_PUSH(arena, keys) = *key;
    MR_EACH(column, sort->columns)
        *MR_PUSH(arena, keys) = (struct mr_sort_key){column->id};
    size_t taken = 0;
    row_list sorted = sorted_rows(rows, keys), expected = {0};
    MR_EACH(row, sorted) {
        taken = taken > 0 && compare_rows(row - 1, row, group) == 0 ? taken + 1 : 1;
        if (sort->sort.limit == 0 || taken <= sort->sort.limit)
            *MR_PUSH(arena, expected) = *row;
    }
    return expected;
}

static void check_sort(struct row_rig *rig, row_list rows)
{
    assert_int_equal(row_rig_run(rig, mr_sort_new, rows), 0);
    row_list expected = expected_of(&rig->relation, rows);
    assert_int_equal(rig->given.count, expected.count);
    for (size_t i = 0; i < expected.count; i++)
        assert_gave(rig, i, &expected.items[i]);
}

TEST(small_inputs_sort_by_any_keys)
{
    for (size_t round = 0; round < 200; round++)
        check_sort(random_sort(MR_MIB, random_below(3)), random_rows(random_below(40)));
}

TEST(a_sort_that_spills_gives_the_same_rows)
{
    row_list rows = random_rows(10000);
    for (size_t round = 0; round < 3; round++) {
        struct row_rig *rig = random_sort(0, 0);
        check_sort(rig, rows);
        assert_true(rig->context.spilled_bytes > 0);
    }
}

TEST(a_top_n_turns_away_only_rows_that_cannot_be_kept)
{
    row_list rows = random_rows(24000);
    for (size_t round = 0; round < 6; round++) {
        struct row_rig *rig = random_sort(64 * MR_MIB, 1 + random_below(round % 2 ? 3 : 300));
        check_sort(rig, rows);
        assert_int_equal(rig->context.spilled_bytes, 0);
    }
}

TEST(a_top_n_by_each_type_is_right_in_whatever_order_the_rows_come)
{
    row_list rows = random_rows(3000);
    for (mr_column_id round = 0; round < 4 * WIDTH; round++) {
        struct mr_sort_key key = {1 + round / 4, round % 2, random_below(2)};
        struct row_rig *rig = row_rig_new(MR_MIB, kinds, WIDTH);
        rig->relation.columns = rig->input.columns;
        *MR_PUSH(arena, rig->relation.sort.keys) = key;
        rig->relation.sort.limit = 1 + random_below(600);
        key.is_descending = false;
        check_sort(rig, round % 4 < 2 ? rows : sorted_rows(rows, (mr_sort_keys){&key, 1}));
    }
}

/* The groups are many (numbers) or few (days), and scores differ (reals) or tie (truths). */
TEST(an_unordered_or_partial_sort_keeps_the_first_rows_of_each_group)
{
    row_list rows = random_rows(6000);
    for (size_t round = 0; round < 16; round++) {
        struct row_rig *rig = row_rig_new(round & 1 ? 0 : 64 * MR_MIB, kinds, WIDTH);
        struct mr_relation *sort = &rig->relation;
        sort->columns = rig->input.columns;
        *MR_PUSH(arena, sort->sort.keys) = (struct mr_sort_key){round & 2 ? NUMBER : DAY};
        *MR_PUSH(arena, sort->sort.keys) =
            (struct mr_sort_key){round & 4 ? REAL : TRUTH, random_below(2), random_below(2)};
        sort->sort.group_keys = 1;
        sort->sort.limit = 1 + random_below(3);
        *(round & 8 ? &sort->sort.is_partial : &sort->sort.is_unordered) = true;
        assert_int_equal(row_rig_run(rig, mr_sort_new, rows), 0);
        assert_true(round & 2 || rig->given.count < rows.count / 10);
        row_list expected = expected_of(sort, rows);
        assert_true(sort->sort.is_partial || rig->given.count == expected.count);
        rig->given = expected_of(sort, rig->given);
        assert_int_equal(rig->given.count, expected.count);
        for (size_t i = 0; i < expected.count; i++)
            assert_gave(rig, i, &expected.items[i]);
    }
}

TEST(intervals_of_one_length_are_tied_but_keep_their_parts)
{
    struct row_rig *rig = row_rig_new(MR_MIB, kinds, WIDTH);
    row_list rows = random_rows(4);
    for (size_t i = 0; i < rows.count; i++) {
        rows.items[i].cells[SPAN - 1] = i % 2 ? span_of(1, 0) : span_of(0, 1);
        rows.items[i].cells[NUMBER - 1] = whole_number((int64_t)i);
    }
    rig->relation.columns = rig->input.columns;
    *MR_PUSH(arena, rig->relation.sort.keys) = (struct mr_sort_key){SPAN};
    *MR_PUSH(arena, rig->relation.sort.keys) = (struct mr_sort_key){NUMBER};
    check_sort(rig, rows);
}

TEST(a_sort_stops_when_the_next_operator_has_enough)
{
    struct row_rig *rig = random_sort(MR_MIB, 0);
    rig->enough = 1;
    assert_int_equal(row_rig_run(rig, mr_sort_new, random_rows((size_t)2 * MR_CHUNK_ROWS)), 0);
    assert_in_range(rig->given.count, 1, MR_CHUNK_ROWS);
}

TEST(a_row_that_memory_cannot_hold_is_refused_by_its_size)
{
    struct row_rig *rig = row_rig_new(4 * MR_MIB, kinds, WIDTH);
    row_list rows = random_rows(3);
    rows.items[1].cells[TEXT - 1] = (struct mr_scalar){
        MR_FORM_TEXTS, .text = {mr_arena_allocate(arena, 2 * MR_MIB, 1), 2 * MR_MIB}};
    rig->relation.columns = rig->input.columns;
    assert_int_equal(row_rig_run(rig, mr_sort_new, rows), -1);
    assert_contains(rig->error.message, "a row of 2048 KiB");
    assert_contains(rig->error.message, "--memory");
}

TEST(a_limit_gives_its_stretch_of_the_input_and_then_wants_no_more)
{
    static const uint64_t sizes[] = {0, 1, 2047, 2500, 7000, MR_NO_LIMIT};
    row_list rows = random_rows(6000);
    for (size_t i = 0; i < MR_COUNT(sizes) * MR_COUNT(sizes); i++) {
        uint64_t offset = sizes[i / MR_COUNT(sizes)], count = sizes[i % MR_COUNT(sizes)];
        struct row_rig *rig = row_rig_new(0, kinds, WIDTH);
        *MR_PUSH(arena, rig->relation.columns) = column_of(rig, DAY);
        *MR_PUSH(arena, rig->relation.columns) = column_of(rig, NUMBER);
        rig->relation.limit.offset = offset;
        rig->relation.limit.count = count;
        assert_int_equal(row_rig_run(rig, mr_limit_new, rows), 0);
        offset = MR_MIN(offset, rows.count);
        count = MR_MIN(count, rows.count - offset);
        assert_int_equal(rig->given.count, count);
        assert_true(rig->pushed <= offset + count + MR_CHUNK_ROWS);
        for (size_t at = 0; at < count; at++)
            assert_gave(rig, at, &rows.items[offset + at]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(small_inputs_sort_by_any_keys),
        CASE(a_sort_that_spills_gives_the_same_rows),
        CASE(a_top_n_turns_away_only_rows_that_cannot_be_kept),
        CASE(a_top_n_by_each_type_is_right_in_whatever_order_the_rows_come),
        CASE(an_unordered_or_partial_sort_keeps_the_first_rows_of_each_group),
        CASE(intervals_of_one_length_are_tied_but_keep_their_parts),
        CASE(a_sort_stops_when_the_next_operator_has_enough),
        CASE(a_row_that_memory_cannot_hold_is_refused_by_its_size),
        CASE(a_limit_gives_its_stretch_of_the_input_and_then_wants_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
