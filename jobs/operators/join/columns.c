#include "jobs/operators/join/columns.h"

#include "jobs/operators/picker.h"

struct source {
    enum mr_join_side side;
    size_t place; /* MR_NO_PLACE for the mark */
};

struct mr_join_columns {
    const struct mr_join_plan *plan;
    mr_typed_columns wanted;
    struct source *sources;
    bool wants_side[2];
    struct mr_chunk_builder *gathered;
    struct mr_vector *vectors;
    uint16_t selected[MR_CHUNK_ROWS];
    uint8_t truths[MR_CHUNK_ROWS], unknowns[MR_CHUNK_ROWS];
};

static void gather_side(struct mr_join_columns *columns, const struct mr_pairs *pairs,
                        enum mr_join_side side, const uint32_t *rows, size_t count)
{
    for (size_t i = 0; i < columns->wanted.count; i++) {
        if (columns->sources[i].side != side)
            continue;
        struct mr_vector_builder *builder = &columns->gathered->columns[i];
        mr_vector_builder_clear(builder);
        mr_vector_gather(builder, &pairs->vectors[side][columns->sources[i].place], rows, count);
        columns->vectors[i] = builder->vector;
    }
}

struct mr_chunk mr_join_columns_gather(struct mr_join_columns *columns,
                                       const struct mr_pairs *pairs)
{
    gather_side(columns, pairs, MR_LEFT_SIDE, pairs->rows[MR_LEFT_SIDE], pairs->count);
    gather_side(columns, pairs, MR_RIGHT_SIDE, pairs->rows[MR_RIGHT_SIDE], pairs->count);
    return (struct mr_chunk){columns->vectors, columns->wanted.count, {NULL, pairs->count}};
}

/* Selects the probe side's rows. False if one of them is in two pairs. */
static bool select_probing(struct mr_join_columns *columns, const uint32_t *rows, size_t count)
{
    int repeats = 0;
    for (size_t i = 1; i < count; i++)
        repeats |= rows[i] == rows[i - 1];
    for (size_t i = 0; i < count; i++)
        columns->selected[i] = (uint16_t)rows[i];
    return !repeats;
}

struct mr_chunk mr_join_columns_of_pairs(struct mr_join_columns *columns,
                                         const struct mr_pairs *pairs, enum mr_join_side probe_side)
{
    enum mr_join_side build_side = mr_other_side(probe_side);
    const uint32_t *probing = pairs->rows[probe_side], *built = pairs->rows[build_side];
    size_t count = pairs->count, span = probing[count - 1] + 1;
    bool is_sparse = columns->wants_side[build_side] && 2 * count < span;
    if (is_sparse || !select_probing(columns, probing, count))
        return mr_join_columns_gather(columns, pairs);

    uint32_t spread[MR_CHUNK_ROWS];
    if (count < span && columns->wants_side[build_side]) {
        for (size_t row = 0; row < span; row++)
            spread[row] = built[0]; /* any row will do where none is selected */
        for (size_t i = 0; i < count; i++)
            spread[probing[i]] = built[i];
        built = spread;
    }
    gather_side(columns, pairs, build_side, built, span);
    for (size_t i = 0; i < columns->wanted.count; i++)
        if (columns->sources[i].side == probe_side)
            columns->vectors[i] = pairs->vectors[probe_side][columns->sources[i].place];
    return (struct mr_chunk){
        columns->vectors, columns->wanted.count, {count < span ? columns->selected : NULL, count}};
}

static struct mr_vector mark_vector(struct mr_join_columns *columns, struct mr_selection selection,
                                    const uint8_t *marks)
{
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        columns->truths[row] = marks[row] == MR_MATCHED;
        columns->unknowns[row] = marks[row] == MR_MAYBE_MATCHED;
    }
    return (struct mr_vector){.form = MR_FORM_BOOLEANS,
                              .nulls =
                                  columns->plan->membership_keys > 0 ? columns->unknowns : NULL,
                              .booleans = columns->truths};
}

struct mr_chunk mr_join_columns_of_side(struct mr_join_columns *columns, enum mr_join_side side,
                                        const struct mr_chunk *chunk, const uint8_t *marks)
{
    unsigned given = columns->plan->given_marks[side];
    struct mr_selection selection = {columns->selected, 0};
    for (size_t i = 0; i < chunk->selection.count; i++) {
        size_t row = mr_selected_row(chunk->selection, i);
        columns->selected[selection.count] = (uint16_t)row;
        selection.count += given >> marks[row] & 1;
    }
    if (selection.count == chunk->selection.count)
        selection = chunk->selection;
    for (size_t i = 0; i < columns->wanted.count; i++) {
        struct source source = columns->sources[i];
        if (source.place == MR_NO_PLACE)
            columns->vectors[i] = mark_vector(columns, selection, marks);
        else if (source.side == side)
            columns->vectors[i] = chunk->vectors[source.place];
        else
            columns->vectors[i] = mr_null_vector(columns->wanted.items[i].type);
    }
    return (struct mr_chunk){columns->vectors, columns->wanted.count, selection};
}

struct mr_join_columns *mr_join_columns_new(struct mr_arena *arena, const struct mr_join_plan *plan,
                                            mr_typed_columns wanted)
{
    struct mr_join_columns *columns = MR_NEW(arena, struct mr_join_columns);
    columns->plan = plan;
    columns->wanted = wanted;
    columns->sources = MR_NEW_ARRAY(arena, struct source, wanted.count);
    columns->gathered = mr_borrowing_builder(arena, wanted);
    columns->vectors = MR_NEW_ARRAY(arena, struct mr_vector, wanted.count);
    for (size_t i = 0; i < wanted.count; i++) {
        mr_column_id id = wanted.items[i].id;
        struct source source = {MR_LEFT_SIDE, mr_column_place(plan->inputs[MR_LEFT_SIDE], id)};
        if (source.place == MR_NO_PLACE)
            source =
                (struct source){MR_RIGHT_SIDE, mr_column_place(plan->inputs[MR_RIGHT_SIDE], id)};
        columns->sources[i] = source;
        columns->wants_side[source.side] = true;
    }
    return columns;
}
