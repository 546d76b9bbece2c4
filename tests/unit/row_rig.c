#include "tests/unit/row_rig.h"

#include <stdlib.h>

#include "common/column/builder.h"

static int take(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct row_rig *rig = (struct row_rig *)self;
    assert_true(rig->enough == 0 || rig->given.count < rig->enough);
    assert_int_equal(chunk->width, rig->relation.columns.count);
    assert_true(chunk->selection.count <= MR_CHUNK_ROWS);
    for (size_t i = 0; i < chunk->selection.count; i++) {
        struct row *row = MR_PUSH(arena, rig->given);
        for (size_t at = 0; at < chunk->width; at++)
            row->cells[at] = mr_scalar_copy(
                arena, mr_scalar_at(rig->relation.columns.items[at].type, &chunk->vectors[at],
                                    mr_selected_row(chunk->selection, i)));
    }
    rig->most_reserved = MR_MAX(rig->most_reserved, rig->budget.reserved);
    return rig->enough > 0 && rig->given.count >= rig->enough ? MR_HAS_ENOUGH : 0;
}

static int finish(struct mr_operator *self)
{
    ((struct row_rig *)self)->finishes++;
    return 0;
}

struct row_rig *row_rig_new(size_t memory, const enum mr_type_kind *kinds, size_t width)
{
    struct row_rig *rig = MR_NEW(arena, struct row_rig);
    *rig = (struct row_rig){
        .sink = {take, finish},
        .context = {arena, &rig->error, &rig->budget, mr_temporary_folder()},
        .budget = {memory},
    };
    for (size_t i = 0; i < width; i++)
        *MR_PUSH(arena, rig->input.columns) =
            (struct mr_typed_column){(mr_column_id)i + 1, {kinds[i]}};
    *MR_PUSH(arena, rig->relation.inputs) = &rig->input;
    return rig;
}

/* Among the next rows it puts others, which are not selected. */
static int push_some(struct row_rig *rig, struct mr_operator *subject, row_list rows,
                     struct mr_chunk_builder *builder)
{
    uint16_t selected[MR_CHUNK_ROWS];
    size_t count = 0, size = random_below(MR_CHUNK_ROWS + 1);
    bool has_gaps = random_below(2);
    mr_chunk_builder_clear(builder);
    for (; builder->count < size && rig->pushed < rows.count; builder->count++) {
        bool is_gap = has_gaps && random_below(4) == 0;
        const struct row *row = &rows.items[is_gap ? random_below(rows.count) : rig->pushed++];
        for (size_t at = 0; at < builder->width; at++)
            mr_vector_append_scalar(&builder->columns[at], row->cells[at]);
        if (!is_gap)
            selected[count++] = (uint16_t)builder->count;
    }
    struct mr_chunk chunk = mr_chunk_builder_view(builder, 0);
    chunk.selection = (struct mr_selection){has_gaps ? selected : NULL, count};
    return subject->push(subject, &chunk);
}

int row_rig_run(struct row_rig *rig, operator_maker *make, row_list rows)
{
    struct mr_arena own = {0};
    rig->context.arena = &own;
    struct mr_operator *subject = make(&rig->context, &rig->relation, &rig->sink);
    struct mr_chunk_builder *builder =
        mr_chunk_builder_new(&own, mr_types_of_columns(&own, rig->input.columns));
    int result = 0;
    while (result == 0 && rig->pushed < rows.count)
        result = push_some(rig, subject, rows, builder);
    result = result < 0 ? -1 : subject->finish(subject);
    size_t still_reserved = rig->budget.reserved;
    mr_arena_free(&own);
    assert_int_equal(rig->finishes, result == 0);
    assert_true(result != 0 || still_reserved == 0);
    return result;
}

struct mr_scalar whole_number(int64_t number)
{
    return (struct mr_scalar){MR_FORM_DECIMALS, .decimal = {number, 0}};
}

int compare_rows(const struct row *a, const struct row *b, mr_sort_keys keys)
{
    MR_EACH(key, keys) {
        const struct mr_scalar *x = &a->cells[key->column - 1], *y = &b->cells[key->column - 1];
        if (x->is_null != y->is_null)
            return x->is_null == key->has_nulls_first ? -1 : 1;
        int order = key->is_descending ? mr_scalar_compare(y, x) : mr_scalar_compare(x, y);
        if (order != 0)
            return order;
    }
    return 0;
}

static int compare_for_qsort(const void *a, const void *b, void *keys)
{
    return compare_rows(a, b, *(mr_sort_keys *)keys);
}

row_list sorted_rows(row_list rows, mr_sort_keys keys)
{
    row_list sorted = {MR_NEW_ARRAY(arena, struct row, rows.count + 1), rows.count};
    for (size_t i = 0; i < rows.count; i++)
        sorted.items[i] = rows.items[i];
    qsort_r(sorted.items, sorted.count, sizeof *sorted.items, compare_for_qsort, &keys);
    return sorted;
}

void assert_same_value(struct mr_scalar found, struct mr_scalar expected)
{
    assert_int_equal(found.is_null, expected.is_null);
    if (found.is_null)
        return;
    assert_int_equal(found.form, expected.form);
    assert_int_equal(mr_scalar_compare(&found, &expected), 0);
    if (found.form == MR_FORM_INTERVALS)
        assert_memory_equal(&found.interval, &expected.interval, sizeof found.interval);
}
