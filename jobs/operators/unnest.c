#include "common/column/nested.h"
#include "jobs/operators/operator.h"
#include "jobs/operators/parts.h"
#include "jobs/operators/picker.h"

struct list {
    size_t place;      /* in the input */
    size_t item_place; /* in the output, or MR_NO_PLACE if its items are not wanted */
    struct mr_json_cursor cursor;
    struct mr_slice item;
    bool has_item;
};

struct unnest {
    struct mr_operator base;
    MR_LIST(struct list) lists;
    mr_typed_columns columns;
    size_t *sources; /* for each column, its place in the input; MR_NO_PLACE for items */
    struct mr_chunk_builder *output;
    uint32_t parents[MR_CHUNK_ROWS]; /* the input row of each output row */
    struct mr_text_pool texts;
};

static int flush(struct unnest *unnest, const struct mr_chunk *input)
{
    struct mr_chunk_builder *output = unnest->output;
    for (size_t i = 0; i < output->width; i++)
        if (unnest->sources[i] != MR_NO_PLACE)
            mr_vector_gather(&output->columns[i], &input->vectors[unnest->sources[i]],
                             unnest->parents, output->count);
    int status = mr_push_in_parts(&unnest->base, mr_chunk_builder_view(output, 0));
    mr_note_progress(unnest->base.context);
    mr_chunk_builder_clear(output);
    mr_text_pool_clear(&unnest->texts);
    return status;
}

static void open_lists(struct unnest *unnest, const struct mr_chunk *input, size_t row)
{
    MR_EACH(list, unnest->lists) {
        const struct mr_vector *vector = &input->vectors[list->place];
        list->cursor = mr_json_open(mr_is_null(vector, row) ? MR_EMPTY : vector->texts[row]);
        list->has_item = true;
    }
}

/* False when every list has ended. */
static bool advance_lists(struct unnest *unnest)
{
    bool has_any = false;
    MR_EACH(list, unnest->lists) {
        list->has_item = list->has_item && mr_json_next(&list->cursor, NULL, &list->item);
        has_any |= list->has_item;
    }
    return has_any;
}

/* Plain digits, of which a series is made, are spared the general parser. */
static struct mr_scalar value_of_item(struct mr_type type, struct mr_slice item,
                                      struct mr_text_pool *texts)
{
    enum { DIGITS_MAX = 18 };
    int64_t number = 0;
    size_t size = 0;
    for (; size < MR_MIN(item.size, DIGITS_MAX) && mr_is_digit(item.data[size]); size++)
        number = number * 10 + (item.data[size] - '0');
    return type.kind == MR_TYPE_NUMBER && size == item.size
               ? (struct mr_scalar){.form = MR_FORM_INTEGERS, .integer = number}
               : mr_scalar_of_json(type, item, texts);
}

static void append_items(struct unnest *unnest)
{
    MR_EACH(list, unnest->lists) {
        if (list->item_place == MR_NO_PLACE)
            continue;
        struct mr_type type = unnest->columns.items[list->item_place].type;
        mr_vector_append_scalar(&unnest->output->columns[list->item_place],
                                list->has_item ? value_of_item(type, list->item, &unnest->texts)
                                               : mr_null_scalar(type));
    }
}

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct unnest *unnest = (struct unnest *)self;
    for (size_t i = 0; i < chunk->selection.count; i++) {
        size_t row = mr_selected_row(chunk->selection, i);
        open_lists(unnest, chunk, row);
        while (advance_lists(unnest)) {
            append_items(unnest);
            unnest->parents[unnest->output->count++] = (uint32_t)row;
            int status = unnest->output->count == MR_CHUNK_ROWS ? flush(unnest, chunk) : 0;
            if (status != 0)
                return status;
        }
    }
    return flush(unnest, chunk);
}

static void release(void *unnest)
{
    mr_text_pool_free(&((struct unnest *)unnest)->texts);
}

struct mr_operator *mr_unnest_new(struct mr_operator_context *context,
                                  const struct mr_relation *unnest, struct mr_operator *next)
{
    struct mr_arena *arena = context->arena;
    mr_typed_columns input = mr_input_of(unnest)->columns;
    struct unnest *made = MR_NEW(arena, struct unnest);
    made->base = (struct mr_operator){push, mr_finish_next, next, context};
    made->columns = unnest->columns;
    made->output = mr_borrowing_builder(arena, unnest->columns);
    made->sources = MR_NEW_ARRAY(arena, size_t, unnest->columns.count);
    for (size_t i = 0; i < unnest->columns.count; i++)
        made->sources[i] = mr_column_place(input, unnest->columns.items[i].id);
    for (size_t i = 0; i < unnest->unnest.lists.count; i++)
        *MR_PUSH(arena, made->lists) =
            (struct list){mr_column_place(input, unnest->unnest.lists.items[i]),
                          mr_column_place(unnest->columns, unnest->unnest.items.items[i])};
    mr_arena_defer(arena, release, made);
    return &made->base;
}
