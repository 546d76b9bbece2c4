#include "jobs/operators/sort/row_format.h"

struct drafting {
    struct mr_arena *arena;
    mr_typed_columns input;
    mr_key_fields fields;
    /* For each column of the input, 1 + the field that gives it back, or 0. */
    size_t *holders;
};

/* Returns the field that holds the column. A column that one holds already can break no tie.
 * '1 day' and '24 hours' are peers, so a field that decides on peers cannot give an interval back.
 */
static size_t add_field(struct drafting *draft, struct mr_sort_key key, bool decides_peers)
{
    size_t place = mr_column_place(draft->input, key.column);
    if (draft->holders[place] != 0)
        return draft->holders[place] - 1;
    struct mr_type type = draft->input.items[place].type;
    bool merges = decides_peers && type.kind == MR_TYPE_INTERVAL;
    *MR_PUSH(draft->arena, draft->fields) =
        (struct mr_key_field){place, type, key.is_descending, key.has_nulls_first, merges};
    draft->holders[place] = merges ? 0 : draft->fields.count;
    return draft->fields.count - 1;
}

static size_t add_keys(struct drafting *draft, const struct mr_row_order *order, size_t begin,
                       size_t end)
{
    for (size_t i = begin; i < end; i++)
        add_field(draft, order->keys.items[i], i < order->peer_keys);
    return draft->fields.count;
}

struct mr_row_format mr_row_format_of(struct mr_arena *arena, const struct mr_row_order *order)
{
    struct drafting draft = {arena, order->input,
                             .holders = MR_NEW_ARRAY(arena, size_t, order->input.count)};
    struct mr_row_format format = {.output_fields =
                                       MR_NEW_ARRAY(arena, size_t, order->output.count)};
    format.group_end = add_keys(&draft, order, 0, order->group_keys);
    format.peers_end = add_keys(&draft, order, order->group_keys, order->peer_keys);
    add_keys(&draft, order, order->peer_keys, order->keys.count);
    MR_EACH(column, order->output)
        if (order->breaks_ties || column->type.kind == MR_TYPE_INTERVAL)
            add_field(&draft, (struct mr_sort_key){column->id}, false);
    format.key_end = draft.fields.count;
    format.lead_end = MR_MIN(format.group_end + 1, format.key_end);
    for (size_t i = 0; i < order->output.count; i++)
        format.output_fields[i] =
            add_field(&draft, (struct mr_sort_key){order->output.items[i].id}, false);

    format.encoded = draft.fields;
    for (size_t i = 0; i < draft.fields.count; i++) {
        struct mr_key_field *field = MR_PUSH(arena, format.decoded);
        *field = draft.fields.items[i];
        field->vector = i;
    }
    return format;
}
