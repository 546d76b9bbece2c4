/* Values are compared by rank: a 128-bit number that never falls as the value rises.
 *
 * Passing over a pair must not hide a failure. So a bound counts only if every condition before it
 * either cannot fail or is a bound too, and nothing is cut off where a bound's value has failed. */
#include "jobs/operators/join/ranges.h"

#include <math.h>
#include <stdlib.h>

#include "common/expression/evaluator.h"

enum { ROWS_A_KEY_MIN = 16 };

#define RANK_MAX ((mr_int128)(~(mr_uint128)0 >> 1))
#define NO_BOUND SIZE_MAX

struct position {
    mr_int128 order, reach; /* the ranks that are bounded from above and from below */
    uint32_t row;
};

struct mr_join_ranges {
    mr_expressions values[2]; /* that each bound compares, by side */
    size_t upper, lower;      /* the bounds on the build side's values that are used */
    enum mr_join_side build_side;
    struct mr_evaluator *of_build, *of_probe;
    struct position *positions; /* NULL unless they are sorted */
};

static mr_int128 rank_of_number(struct mr_decimal number)
{
    if (number.scale > MR_DECIMAL_SCALE_MAX)
        return number.units / (mr_int128)mr_power_of_ten(number.scale - MR_DECIMAL_SCALE_MAX);
    mr_int128 rank, factor = mr_powers_of_ten[MR_DECIMAL_SCALE_MAX - number.scale];
    if (__builtin_mul_overflow(number.units, factor, &rank))
        return number.units < 0 ? -RANK_MAX : RANK_MAX;
    return rank;
}

static mr_int128 rank_of_double(double real)
{
    double magnitude = fabs(real);
    mr_int128 rank = mr_load64(&magnitude);
    if (isnan(real))
        return RANK_MAX;
    return real < 0 ? -rank : rank;
}

static mr_int128 rank_at(const struct mr_vector *vector, size_t row, mr_int128 if_null)
{
    if (mr_is_null(vector, row))
        return if_null;
    switch (vector->form) {
    case MR_FORM_BOOLEANS:
        return vector->booleans[row];
    case MR_FORM_DOUBLES:
        return rank_of_double(vector->doubles[row]);
    case MR_FORM_INTERVALS:
        return mr_interval_length(vector->intervals[row]);
    case MR_FORM_TEXTS:
        return (mr_int128)mr_padded_word(vector->texts[row], 0) << 63 |
               mr_padded_word(vector->texts[row], 8) >> 1;
    case MR_FORM_INTEGERS:
    case MR_FORM_DECIMALS:
        break;
    }
    return rank_of_number(mr_number_at(vector, row));
}

static bool reads_only(struct mr_arena *arena, const struct mr_expression *value,
                       mr_typed_columns input)
{
    mr_typed_columns read = {0};
    mr_expression_columns(arena, value, &read);
    MR_EACH(column, read)
        if (mr_column_place(input, column->id) == MR_NO_PLACE)
            return false;
    return read.count > 0 && !mr_type_is_nested(value->type);
}

/* Adds `lesser <= greater`, if it compares one side with the other. */
static bool add_bound(struct mr_arena *arena, struct mr_join_ranges *ranges,
                      const struct mr_join_plan *plan, const struct mr_expression *lesser,
                      const struct mr_expression *greater)
{
    for (enum mr_join_side side = MR_LEFT_SIDE; side <= MR_RIGHT_SIDE; side++) {
        if (lesser->type.kind != greater->type.kind ||
            !reads_only(arena, lesser, plan->inputs[side]) ||
            !reads_only(arena, greater, plan->inputs[mr_other_side(side)]))
            continue;
        size_t *used = side == ranges->build_side ? &ranges->upper : &ranges->lower;
        *used = MR_MIN(*used, ranges->values[side].count);
        *MR_PUSH(arena, ranges->values[side]) = lesser;
        *MR_PUSH(arena, ranges->values[mr_other_side(side)]) = greater;
        return true;
    }
    return false;
}

/* Returns whether a later bound still counts. */
static bool add_condition(struct mr_arena *arena, struct mr_join_ranges *ranges,
                          const struct mr_join_plan *plan, const struct mr_expression *condition)
{
    const struct mr_expression **operands = condition->arguments.items;
    bool is_bound = false;
    if (mr_expression_calls(condition, "<") || mr_expression_calls(condition, "<="))
        is_bound = add_bound(arena, ranges, plan, operands[0], operands[1]);
    else if (mr_expression_calls(condition, ">") || mr_expression_calls(condition, ">="))
        is_bound = add_bound(arena, ranges, plan, operands[1], operands[0]);
    else if (mr_expression_calls(condition, "between"))
        is_bound = add_bound(arena, ranges, plan, operands[1], operands[0]) +
                       add_bound(arena, ranges, plan, operands[0], operands[2]) ==
                   2;
    return is_bound || !condition->can_fail;
}

static void release(void *ranges)
{
    free(((struct mr_join_ranges *)ranges)->positions);
}

struct mr_join_ranges *mr_join_ranges_new(struct mr_arena *arena, const struct mr_join_plan *plan,
                                          enum mr_join_side build_side)
{
    struct mr_join_ranges *ranges = MR_NEW(arena, struct mr_join_ranges);
    *ranges =
        (struct mr_join_ranges){.upper = NO_BOUND, .lower = NO_BOUND, .build_side = build_side};
    MR_EACH(condition, plan->conditions)
        if (!add_condition(arena, ranges, plan, *condition))
            break;
    if (ranges->values[build_side].count == 0)
        return NULL;
    enum mr_join_side probe_side = mr_other_side(build_side);
    ranges->of_build =
        mr_evaluator_new(arena, plan->inputs[build_side], ranges->values[build_side]);
    ranges->of_probe =
        mr_evaluator_new(arena, plan->inputs[probe_side], ranges->values[probe_side]);
    mr_arena_defer(arena, release, ranges);
    return ranges;
}

size_t mr_join_ranges_size(const struct mr_join_index *index)
{
    bool pays = index->row_count > ROWS_A_KEY_MIN * mr_key_table_count(index->keys);
    return pays ? 2 * index->row_count * sizeof(struct position) : 0;
}

/* False if a value fails. */
static bool rank_rows(const struct mr_join_ranges *ranges, struct mr_chunk_builder *rows,
                      struct position *by_row)
{
    size_t ordering = ranges->upper != NO_BOUND ? ranges->upper : ranges->lower;
    for (size_t first = 0; first < rows->count; first += MR_CHUNK_ROWS) {
        struct mr_chunk chunk = mr_chunk_builder_view(rows, first), values;
        struct mr_error ignored;
        if (mr_evaluate(ranges->of_build, &chunk, &values, &ignored) != 0)
            return false;
        for (size_t i = 0; i < chunk.selection.count; i++)
            by_row[first + i] = (struct position){
                rank_at(&values.vectors[ordering], i, RANK_MAX),
                ranges->lower != NO_BOUND ? rank_at(&values.vectors[ranges->lower], i, -RANK_MAX)
                                          : 0,
                (uint32_t)(first + i)};
    }
    return true;
}

static int compare_positions(const void *a, const void *b)
{
    const struct position *first = a, *second = b;
    return (first->order > second->order) - (first->order < second->order);
}

void mr_join_ranges_sort(struct mr_join_ranges *ranges, struct mr_join_index *index,
                         struct mr_chunk_builder *rows)
{
    if (mr_join_ranges_size(index) == 0)
        return;
    size_t key_count = mr_key_table_count(index->keys);
    struct position *by_row = mr_allocate(rows->count, sizeof *by_row);
    if (!rank_rows(ranges, rows, by_row)) {
        free(by_row);
        return;
    }
    struct position *positions = mr_allocate(index->starts[key_count], sizeof *positions);
    for (uint32_t at = 0; at < index->starts[key_count]; at++)
        positions[at] = by_row[index->rows[at]];
    free(by_row);
    for (size_t key = 0; key < key_count; key++) {
        uint32_t start = index->starts[key], end = index->starts[key + 1];
        qsort(positions + start, end - start, sizeof *positions, compare_positions);
        for (uint32_t at = start; at < end; at++) {
            index->rows[at] = positions[at].row;
            if (at > start)
                positions[at].reach = MR_MAX(positions[at].reach, positions[at - 1].reach);
        }
    }
    ranges->positions = positions;
}

/* The first position whose order is above `rank`, or else whose reach is not below it. */
static uint32_t search(const struct position *positions, struct mr_candidate within, bool by_order,
                       mr_int128 rank)
{
    while (within.at < within.end) {
        uint32_t middle = within.at + (within.end - within.at) / 2;
        if (by_order ? positions[middle].order > rank : positions[middle].reach >= rank)
            within.end = middle;
        else
            within.at = middle + 1;
    }
    return within.at;
}

void mr_join_ranges_narrow(struct mr_join_ranges *ranges, const struct mr_chunk *probe,
                           struct mr_candidate *candidates, size_t count)
{
    struct mr_chunk values;
    struct mr_error ignored;
    if (ranges->positions == NULL || mr_evaluate(ranges->of_probe, probe, &values, &ignored) != 0)
        return;
    for (struct mr_candidate *one = candidates; one < candidates + count; one++) {
        if (ranges->upper != NO_BOUND)
            one->end = search(ranges->positions, *one, true,
                              rank_at(&values.vectors[ranges->upper], one->row, -RANK_MAX));
        if (ranges->lower != NO_BOUND)
            one->at = search(ranges->positions, *one, false,
                             rank_at(&values.vectors[ranges->lower], one->row, RANK_MAX));
    }
}
