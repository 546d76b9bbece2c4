#include "common/base/buffer.h"
#include "tests/unit/row_rig.h"

static const enum mr_type_kind kinds[] = {MR_TYPE_NUMBER, MR_TYPE_LIST, MR_TYPE_LIST};

/* It gives the items of the first list, the row's number, and the items of the second. */
static struct row_rig *unnest_rig(void)
{
    struct row_rig *rig = row_rig_new(0, kinds, MR_COUNT(kinds));
    static mr_column_id lists[] = {2, 3}, items[] = {4, 5};
    rig->relation.kind = MR_UNNEST;
    rig->relation.unnest.lists = (mr_column_ids){lists, 2};
    rig->relation.unnest.items = (mr_column_ids){items, 2};
    *MR_PUSH(arena, rig->relation.columns) = (struct mr_typed_column){4, MR_TYPE(NUMBER)};
    *MR_PUSH(arena, rig->relation.columns) = rig->input.columns.items[0];
    *MR_PUSH(arena, rig->relation.columns) = (struct mr_typed_column){5, MR_TYPE(TEXT)};
    return rig;
}

/* Item i is the number i, or a text that starts with it. An empty list is at times NULL. */
static struct mr_scalar list_of(size_t count, bool is_of_texts)
{
    struct mr_buffer json = {0};
    mr_buffer_append_byte(&json, '[');
    for (size_t i = 0; i < count; i++)
        mr_buffer_format(&json, is_of_texts ? "%s\"%zu,\\n\"" : "%s%zu", i > 0 ? "," : "", i);
    mr_buffer_append_byte(&json, ']');
    struct mr_scalar list = mr_text_scalar(mr_slice_of(mr_buffer_finish(&json, arena)));
    list.is_null = count == 0 && random_below(2);
    return list;
}

TEST(lists_are_unnested_side_by_side_and_in_order)
{
    row_list rows = {0}, expected = {0};
    for (int64_t number = 0; number < 1000; number++) {
        size_t counts[] = {number == 500 ? 5000 : random_below(4), random_below(4)};
        *MR_PUSH(arena, rows) = (struct row){
            {whole_number(number), list_of(counts[0], false), list_of(counts[1], true)}};
        for (size_t i = 0; i < MR_MAX(counts[0], counts[1]); i++) {
            struct mr_scalar *cells = MR_PUSH(arena, expected)->cells;
            cells[0] = whole_number((int64_t)i);
            cells[0].is_null = i >= counts[0];
            cells[1] = whole_number(number);
            cells[2] = mr_text_scalar(mr_slice_of(mr_arena_format(arena, "%zu,\n", i)));
            cells[2].is_null = i >= counts[1];
        }
    }
    struct row_rig *rig = unnest_rig();
    assert_int_equal(row_rig_run(rig, mr_unnest_new, rows), 0);
    assert_int_equal(rig->given.count, expected.count);
    for (size_t i = 0; i < 3 * expected.count; i++)
        assert_same_value(rig->given.items[i / 3].cells[i % 3], expected.items[i / 3].cells[i % 3]);

    rig = unnest_rig();
    rig->enough = 3000;
    assert_int_equal(row_rig_run(rig, mr_unnest_new, rows), 0);
    assert_in_range(rig->given.count, 3000, 3000 + MR_CHUNK_ROWS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(lists_are_unnested_side_by_side_and_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
