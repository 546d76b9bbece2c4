/* Joins against nested loops. A side has an id, two keys, a value for conditions, and a text that
 * is long enough to make a few thousand rows spill. */
#include <stdlib.h>

#include "common/expression/build.h"
#include "jobs/operators/join/bloom.h"
#include "jobs/operators/join/join.h"
#include "tests/unit/row_rig.h"

enum { ID, FIRST_KEY, SECOND_KEY, VALUE, PAYLOAD, WIDTH };
enum { NONE = -1, MARK_ID = 99 };
enum truth { NO, UNKNOWN, YES };
enum key_use { UNUSED, EQUAL, NOT_DISTINCT, MEMBER };
enum condition { ALWAYS, DIFFERS, SAME_VALUE, BELOW, IN_BAND, DIVIDES };

#define PLENTY (64 * MR_MIB)

static const enum mr_type_kind kinds[WIDTH] = {MR_TYPE_NUMBER, MR_TYPE_NUMBER, MR_TYPE_TEXT,
                                               MR_TYPE_NUMBER, MR_TYPE_TEXT};

/* The oracle's view of a row. NONE is NULL. */
struct plain {
    int keys[2], value;
};

struct side {
    struct plain *plain;
    row_list rows;
};

struct outcome {
    int left, right, mark;
};

typedef MR_LIST(struct outcome) outcomes;

static struct trial {
    enum mr_join_kind kind;
    enum key_use keys[2];
    enum condition condition;
    struct side sides[2];
    enum mr_join_side build_side;
    struct mr_operator *build;
    int64_t key_step; /* unless 0, the first keys are whole numbers so far apart */
} trial;

struct shape {
    size_t rows, keys, values;
    size_t hot_in_100, nulls_in_100, payload;
};

static int random_or_none(size_t limit, size_t nulls_in_100)
{
    return random_below(100) < nulls_in_100 ? NONE : (int)random_below(limit);
}

/* At any scale, and for some keys too large for a word. */
static struct mr_scalar number_key(int key)
{
    int scale = (int)random_below(3);
    mr_int128 units = key % 5 == 4 ? (mr_int128)key << 57 : key;
    struct mr_scalar value =
        mr_number_scalar((struct mr_decimal){units * mr_powers_of_ten[scale], scale});
    if (trial.key_step != 0)
        value = whole_number((key - 5) * trial.key_step);
    value.is_null = key == NONE;
    return value;
}

static struct side side_of(struct shape shape)
{
    struct side side = {MR_NEW_ARRAY(arena, struct plain, shape.rows)};
    for (size_t id = 0; id < shape.rows; id++) {
        bool is_hot = random_below(100) < shape.hot_in_100;
        struct plain plain = side.plain[id] =
            (struct plain){{is_hot ? 1 : random_or_none(shape.keys, shape.nulls_in_100),
                            is_hot ? 1 : random_or_none(3, shape.nulls_in_100)},
                           random_or_none(shape.values, 3)};
        struct mr_scalar *cells = MR_PUSH(arena, side.rows)->cells;
        cells[ID] = whole_number((int64_t)id);
        cells[FIRST_KEY] = number_key(plain.keys[0]);
        cells[SECOND_KEY] =
            mr_text_scalar(mr_slice_of(mr_arena_format(arena, "%*d", 6 + plain.keys[1], 7)));
        cells[SECOND_KEY].is_null = plain.keys[1] == NONE;
        cells[VALUE] = whole_number(plain.value);
        cells[VALUE].is_null = plain.value == NONE;
        cells[PAYLOAD] =
            mr_text_scalar(mr_slice_of(mr_arena_format(arena, "%*zu", (int)shape.payload, id)));
    }
    return side;
}

static bool meets_condition(int left, int right)
{
    if (trial.condition == ALWAYS || left == NONE || right == NONE)
        return trial.condition == ALWAYS;
    if (trial.condition == IN_BAND)
        return left >= right && left < right + 2;
    if (trial.condition == BELOW)
        return left < right;
    return (left == right) == (trial.condition == SAME_VALUE);
}

static enum truth match_of(struct plain left, struct plain right)
{
    enum truth truth = YES;
    for (int i = 0; i < 2; i++) {
        bool has_null = left.keys[i] == NONE || right.keys[i] == NONE;
        if (trial.keys[i] == MEMBER && has_null)
            truth = UNKNOWN;
        else if (trial.keys[i] != UNUSED &&
                 (left.keys[i] != right.keys[i] || (has_null && trial.keys[i] == EQUAL)))
            return NO;
    }
    return meets_condition(left.value, right.value) ? truth : NO;
}

/* False if a single join must fail. */
static bool nested_loops(outcomes *expected)
{
    enum mr_join_kind kind = trial.kind;
    int right_count = (int)trial.sides[1].rows.count;
    bool *is_matched = MR_NEW_ARRAY(arena, bool, (size_t)right_count);
    for (int left = 0; left < (int)trial.sides[0].rows.count; left++) {
        enum truth best = NO;
        for (int right = 0; right < right_count; right++) {
            enum truth truth = match_of(trial.sides[0].plain[left], trial.sides[1].plain[right]);
            if (truth == YES && best == YES && kind == MR_SINGLE_JOIN)
                return false;
            best = MR_MAX(best, truth);
            is_matched[right] |= truth == YES;
            if (truth == YES && mr_join_gives_right(kind))
                *MR_PUSH(arena, *expected) = (struct outcome){left, right};
        }
        if (kind == MR_MARK_JOIN)
            *MR_PUSH(arena, *expected) = (struct outcome){left, NONE, best};
        else if (kind == MR_SEMI_JOIN ? best == YES
                                      : best == NO && mr_join_keeps_unmatched(kind, 0))
            *MR_PUSH(arena, *expected) = (struct outcome){left, NONE};
    }
    for (int right = 0; right < right_count; right++)
        if (!is_matched[right] && mr_join_keeps_unmatched(kind, 1))
            *MR_PUSH(arena, *expected) = (struct outcome){NONE, right};
    return true;
}

static struct mr_typed_column column_of(size_t side, size_t place)
{
    return (struct mr_typed_column){(mr_column_id)(1 + side * WIDTH + place), {kinds[place]}};
}

static const struct mr_expression *call(const char *name, const struct mr_expression *a,
                                        const struct mr_expression *b)
{
    return mr_known_call(arena, name, MR_ARGUMENTS(a, b));
}

static mr_expressions conditions_of(enum condition condition)
{
    const struct mr_expression *left =
        mr_column_expression(arena, column_of(0, VALUE), (struct mr_span){0});
    const struct mr_expression *right =
        mr_column_expression(arena, column_of(1, VALUE), (struct mr_span){0});
    static const char *const names[] = {
        [DIFFERS] = "<>", [SAME_VALUE] = "=", [BELOW] = "<", [IN_BAND] = ">="};
    mr_expressions conditions = {0};
    if (condition == DIVIDES)
        *MR_PUSH(arena, conditions) =
            call(">", call("/", left, right), mr_integer_constant(arena, 0));
    else if (condition != ALWAYS)
        *MR_PUSH(arena, conditions) = call(names[condition], left, right);
    if (condition == IN_BAND)
        *MR_PUSH(arena, conditions) =
            call("<", left, call("+", right, mr_integer_constant(arena, 2)));
    return conditions;
}

/* It gives each side's id and payload, and the mark. */
static void describe_join(struct mr_relation *join)
{
    *join = (struct mr_relation){MR_JOIN, .join = {trial.kind, .mark = MARK_ID}};
    for (size_t side = 0; side < 2; side++) {
        struct mr_relation *input = *MR_PUSH(arena, join->inputs) =
            MR_NEW(arena, struct mr_relation);
        for (size_t place = 0; place < WIDTH; place++)
            *MR_PUSH(arena, input->columns) = column_of(side, place);
        if (side == 0 || mr_join_gives_right(trial.kind)) {
            *MR_PUSH(arena, join->columns) = column_of(side, ID);
            *MR_PUSH(arena, join->columns) = column_of(side, PAYLOAD);
        }
    }
    if (trial.kind == MR_MARK_JOIN)
        *MR_PUSH(arena, join->columns) = (struct mr_typed_column){MARK_ID, MR_TYPE(BOOLEAN)};
    for (size_t i = 0; i < 2; i++)
        if (trial.keys[i] != UNUSED)
            *MR_PUSH(arena, join->join.keys) =
                (struct mr_join_key){column_of(0, FIRST_KEY + i).id, column_of(1, FIRST_KEY + i).id,
                                     trial.keys[i] == NOT_DISTINCT, trial.keys[i] == MEMBER};
    join->join.conditions = conditions_of(trial.condition);
}

static int push_built(struct mr_operator *self, const struct mr_chunk *chunk)
{
    return trial.build->push(trial.build, chunk);
}

static struct mr_operator *feed_build(struct mr_operator_context *context,
                                      const struct mr_relation *relation, struct mr_operator *next)
{
    struct mr_operator *feeder = MR_NEW(arena, struct mr_operator);
    *feeder = (struct mr_operator){push_built, mr_finish_next, next, context};
    return feeder;
}

static struct mr_operator *built_join(struct mr_operator_context *context,
                                      const struct mr_relation *relation, struct mr_operator *next)
{
    struct mr_join_operators join = mr_join_new(context, relation, trial.build_side, next);
    trial.build = join.build;
    assert_int_equal(
        row_rig_run(row_rig_new(0, kinds, WIDTH), feed_build, trial.sides[trial.build_side].rows),
        0);
    assert_int_equal(join.build->finish(join.build), 0);
    return join.probe;
}

static struct row_rig *rig_of(size_t memory, enum mr_join_side build_side)
{
    struct row_rig *rig = row_rig_new(memory, kinds, WIDTH);
    describe_join(&rig->relation);
    trial.build_side = build_side;
    return rig;
}

static int run(struct row_rig *rig)
{
    return row_rig_run(rig, built_join, trial.sides[!trial.build_side].rows);
}

/* Checks that the payload is that of the id. */
static int id_in(const struct mr_scalar *cells, size_t side)
{
    assert_int_equal(cells[0].is_null, cells[1].is_null);
    if (cells[0].is_null)
        return NONE;
    int id = (int)cells[0].decimal.units;
    assert_same_value(cells[1], trial.sides[side].rows.items[id].cells[PAYLOAD]);
    return id;
}

static int compare_outcomes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct outcome));
}

static void assert_outcomes(row_list given, outcomes expected)
{
    assert_int_equal(given.count, expected.count);
    outcomes found = {0};
    MR_EACH(row, given) {
        struct outcome outcome = {id_in(row->cells, 0), NONE};
        if (mr_join_gives_right(trial.kind))
            outcome.right = id_in(row->cells + 2, 1);
        if (trial.kind == MR_MARK_JOIN)
            outcome.mark = row->cells[2].is_null ? UNKNOWN : row->cells[2].boolean * YES;
        *MR_PUSH(arena, found) = outcome;
    }
    if (found.items == NULL || expected.items == NULL)
        return;
    qsort(found.items, found.count, sizeof *found.items, compare_outcomes);
    qsort(expected.items, expected.count, sizeof *expected.items, compare_outcomes);
    assert_memory_equal(found.items, expected.items, found.count * sizeof *found.items);
}

/* With either side built. Returns how many of the two spilled. */
static int check(size_t memory)
{
    outcomes expected = {0};
    bool succeeds = nested_loops(&expected);
    int spills = 0;
    for (enum mr_join_side side = MR_LEFT_SIDE; side <= MR_RIGHT_SIDE; side++) {
        struct row_rig *rig = rig_of(memory, side);
        assert_int_equal(run(rig), succeeds ? 0 : -1);
        if (succeeds)
            assert_outcomes(rig->given, expected);
        else
            assert_contains(rig->error.message, "more than one row");
        spills += rig->context.spilled_bytes > 0;
    }
    return spills;
}

static void check_each_kind_starved(void)
{
    for (trial.kind = MR_INNER_JOIN; trial.kind <= MR_SINGLE_JOIN; trial.kind++)
        assert_true(check(0) > 0);
}

static bool may_have_members(enum mr_join_kind kind)
{
    return kind == MR_SEMI_JOIN || kind == MR_ANTI_JOIN || kind == MR_MARK_JOIN;
}

TEST(small_joins_of_every_shape_equal_nested_loops)
{
    for (int round = 0; round < 1000; round++) {
        trial =
            (struct trial){random_below(MR_SINGLE_JOIN + 1), .condition = random_below(DIVIDES)};
        trial.key_step = (int64_t[]){0, 1, 37, INT64_C(1) << 40}[random_below(4)];
        for (size_t i = 0; i < 2; i++) {
            trial.keys[i] = random_below(may_have_members(trial.kind) ? 5 : 3);
            trial.keys[i] = MR_MIN(trial.keys[i], MEMBER);
            trial.sides[i] =
                side_of((struct shape){random_below(1 + random_below(50)), 1 + random_below(20), 8,
                                       0, 15 * random_below(2)});
        }
        assert_int_equal(check(PLENTY), 0);
    }
}

TEST(a_build_side_larger_than_memory_spills)
{
    struct shape shape = {1500, 1500, 4, 0, 3, 600};
    trial =
        (struct trial){.keys = {EQUAL, NOT_DISTINCT}, DIFFERS, {side_of(shape), side_of(shape)}};
    check_each_kind_starved();
}

TEST(one_key_may_be_larger_than_memory_on_both_sides)
{
    struct shape shape = {1000, 1000, 2000, 60, 10, 1500};
    trial = (struct trial){.keys = {EQUAL}, SAME_VALUE, {side_of(shape), side_of(shape)}};
    check_each_kind_starved();
}

TEST(two_hot_keys_are_divided_and_then_taken_in_blocks)
{
    struct shape shape = {1000, 3, 3000, 0, 0, 2500};
    trial = (struct trial){.keys = {EQUAL}, IN_BAND, {side_of(shape), side_of(shape)}};
    check_each_kind_starved();
}

TEST(a_join_with_no_equality_spills)
{
    struct shape shape = {1000, 1, 4000, 0, 0, 800};
    trial = (struct trial){.condition = IN_BAND, {side_of(shape), side_of(shape)}};
    check_each_kind_starved();
}

TEST(nulls_of_membership_reach_every_partition)
{
    static const enum key_use uses[][2] = {
        {MEMBER}, {MEMBER, EQUAL}, {MEMBER, MEMBER}, {EQUAL, MEMBER}};
    for (size_t i = 0; i < 2 * MR_COUNT(uses); i++) {
        struct shape shape = {1000, 1500, 300, 0, 2, 1000};
        trial = (struct trial){i / 2 % 2 ? MR_ANTI_JOIN : MR_MARK_JOIN,
                               {uses[i / 2][0], uses[i / 2][1]},
                               i % 2 ? SAME_VALUE : ALWAYS,
                               {side_of(shape), side_of(shape)}};
        assert_int_equal(check(0), 2);
    }
}

static void count_batch(void *batches)
{
    ++*(size_t *)batches;
}

/* Full batches of pairs are reported as progress. All pairs would make some 48,000. */
static void assert_few_pairs(void)
{
    for (enum mr_join_side side = MR_LEFT_SIDE; side <= MR_RIGHT_SIDE; side++) {
        size_t batches = 0;
        struct row_rig *rig = rig_of(PLENTY, side);
        rig->context.progress = count_batch;
        rig->context.owner = &batches;
        assert_int_equal(run(rig), 0);
        assert_in_range(rig->given.count, 1, 20000);
        assert_in_range(batches, 0, 1000);
    }
}

TEST(tests_for_a_match_and_bands_do_not_try_every_pair)
{
    struct shape shape = {10000, 1, 20000};
    trial = (struct trial){MR_SEMI_JOIN, {EQUAL}, ALWAYS, {side_of(shape), side_of(shape)}};
    assert_few_pairs();
    trial.condition = BELOW;
    assert_few_pairs();
    trial.kind = MR_INNER_JOIN;
    trial.condition = IN_BAND;
    assert_few_pairs();
}

TEST(a_condition_that_fails_for_any_pair_fails_under_every_plan)
{
    struct shape shape = {50, 1, 1};
    trial = (struct trial){MR_SEMI_JOIN, {EQUAL}, DIVIDES, {side_of(shape), side_of(shape)}};
    for (size_t id = 0; id < shape.rows; id++) {
        trial.sides[0].rows.items[id].cells[VALUE] = whole_number(1);
        trial.sides[1].rows.items[id].cells[VALUE] = whole_number(id + 1 < shape.rows);
    }
    for (enum mr_join_side side = MR_LEFT_SIDE; side <= MR_RIGHT_SIDE; side++) {
        struct row_rig *rig = rig_of(PLENTY, side);
        assert_int_equal(run(rig), -1);
        assert_contains(rig->error.message, "zero");
    }
}

TEST(a_join_stops_when_the_next_operator_has_enough)
{
    struct shape shape = {1500, 100, 1, 0, 5, 500};
    trial = (struct trial){MR_FULL_JOIN, {EQUAL}, ALWAYS, {side_of(shape), side_of(shape)}};
    for (size_t memory = 0; memory <= PLENTY; memory += PLENTY) {
        struct row_rig *rig = rig_of(memory, MR_RIGHT_SIDE);
        rig->enough = 10;
        assert_int_equal(run(rig), 0);
        assert_in_range(rig->given.count, 10, 10 + MR_CHUNK_ROWS);
    }
}

static struct {
    struct mr_buffer *filter;
    size_t size;
} bloom;

static const mr_column_ids bloom_keys = {(mr_column_id[]){1}, 1};

static struct mr_operator *build_bloom(struct mr_operator_context *context,
                                       const struct mr_relation *relation, struct mr_operator *next)
{
    return mr_bloom_build_new(context, relation->columns, bloom_keys, bloom.size, bloom.filter,
                              next);
}

static struct mr_operator *probe_bloom(struct mr_operator_context *context,
                                       const struct mr_relation *relation, struct mr_operator *next)
{
    return mr_bloom_probe_new(context, relation->columns, bloom_keys, mr_buffer_slice(bloom.filter),
                              next);
}

/* Returns how many of the numbers pass. */
static size_t run_bloom(operator_maker *make, int first, int end, int scale)
{
    row_list rows = {0};
    for (int key = first; key < end; key++)
        MR_PUSH(arena, rows)->cells[0] =
            mr_number_scalar((struct mr_decimal){(mr_int128)key * mr_powers_of_ten[scale], scale});
    struct row_rig *rig = row_rig_new(0, kinds, 1);
    rig->relation.columns = rig->input.columns;
    assert_int_equal(row_rig_run(rig, make, rows), 0);
    return rig->given.count;
}

TEST(merged_bloom_filters_pass_their_keys_and_few_others)
{
    struct mr_buffer *merged = mr_buffer_new(arena);
    bloom.filter = mr_buffer_new(arena);
    size_t size = mr_bloom_size(5000, MR_MIB);
    for (int part = 0; part < 5; part++) {
        bloom.size = part == 2 ? size : 4 * size;
        assert_int_equal(run_bloom(build_bloom, 1000 * part, 1000 * (part + 1), 0), 1000);
        mr_bloom_merge(merged, mr_buffer_slice(bloom.filter));
    }
    bloom.size = size;
    run_bloom(build_bloom, 0, 5000, 1);
    assert_true(mr_slice_equal(mr_buffer_slice(merged), mr_buffer_slice(bloom.filter)));
    assert_int_equal(run_bloom(probe_bloom, 0, 5000, 2), 5000);
    assert_in_range(run_bloom(probe_bloom, 5000, 15000, 0), 0, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(small_joins_of_every_shape_equal_nested_loops),
        CASE(a_build_side_larger_than_memory_spills),
        CASE(one_key_may_be_larger_than_memory_on_both_sides),
        CASE(two_hot_keys_are_divided_and_then_taken_in_blocks),
        CASE(a_join_with_no_equality_spills),
        CASE(nulls_of_membership_reach_every_partition),
        CASE(tests_for_a_match_and_bands_do_not_try_every_pair),
        CASE(a_condition_that_fails_for_any_pair_fails_under_every_plan),
        CASE(a_join_stops_when_the_next_operator_has_enough),
        CASE(merged_bloom_filters_pass_their_keys_and_few_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
