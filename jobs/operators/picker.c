#include "jobs/operators/picker.h"

#include <assert.h>

struct mr_picker mr_picker_of(struct mr_arena *arena, mr_typed_columns input,
                              mr_typed_columns wanted)
{
    struct mr_picker picker = {MR_NEW_ARRAY(arena, size_t, wanted.count),
                               MR_NEW_ARRAY(arena, struct mr_vector, wanted.count), wanted.count};
    for (size_t i = 0; i < wanted.count; i++) {
        picker.places[i] = mr_column_place(input, wanted.items[i].id);
        assert(picker.places[i] != MR_NO_PLACE);
    }
    return picker;
}

struct mr_chunk mr_pick(const struct mr_picker *picker, const struct mr_vector *input,
                        struct mr_selection selection)
{
    for (size_t i = 0; i < picker->width; i++)
        picker->vectors[i] = input[picker->places[i]];
    return (struct mr_chunk){picker->vectors, picker->width, selection};
}

struct mr_vector mr_null_vector(struct mr_type type)
{
    static uint8_t nulls[MR_CHUNK_ROWS + MR_PADDING] = {[0 ... MR_CHUNK_ROWS - 1] = 1};
    static struct mr_decimal zeros[MR_CHUNK_ROWS]; /* no value is larger */
    return (struct mr_vector){.form = mr_form_of(type), .nulls = nulls, .values = zeros};
}

struct mr_selection mr_select_flagged(const uint8_t *flags, uint8_t wanted,
                                      struct mr_selection selection, uint16_t room[MR_CHUNK_ROWS])
{
    size_t count = 0;
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        room[count] = (uint16_t)row;
        count += flags[row] == wanted;
    }
    return count == selection.count ? selection : (struct mr_selection){room, count};
}

struct mr_selection mr_without_nulls(const struct mr_vector *vector, struct mr_selection selection,
                                     uint16_t room[MR_CHUNK_ROWS])
{
    return vector->nulls != NULL ? mr_select_flagged(vector->nulls, 0, selection, room) : selection;
}

struct mr_selection mr_select_others(struct mr_selection all, struct mr_selection part,
                                     uint16_t room[MR_CHUNK_ROWS])
{
    size_t count = 0;
    for (size_t i = 0; count < all.count - part.count; i++) {
        size_t row = mr_selected_row(all, i), passed = i - count;
        if (passed == part.count || mr_selected_row(part, passed) != row)
            room[count++] = (uint16_t)row;
    }
    return (struct mr_selection){room, count};
}

struct mr_chunk_builder *mr_borrowing_builder(struct mr_arena *arena, mr_typed_columns columns)
{
    struct mr_chunk_builder *builder =
        mr_chunk_builder_new(arena, mr_types_of_columns(arena, columns));
    for (size_t i = 0; i < builder->width; i++)
        builder->columns[i].borrows_texts = true;
    return builder;
}

mr_typed_columns mr_columns_joined(struct mr_arena *arena, mr_typed_columns first,
                                   mr_typed_columns second)
{
    mr_typed_columns both = {0};
    MR_EACH(column, first)
        *MR_PUSH(arena, both) = *column;
    MR_EACH(column, second)
        *MR_PUSH(arena, both) = *column;
    return both;
}
