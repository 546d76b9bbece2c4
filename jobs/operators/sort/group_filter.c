/* A partial sort only saves work for a later one. While nearly every row makes a new group, it
 * lets rows go by, as a partial aggregate does. */
#include "jobs/operators/sort/group_filter.h"

#include <stdlib.h>

#include "jobs/operators/hash/key_table.h"
#include "jobs/operators/hash/reservation.h"
#include "jobs/operators/picker.h"
#include "jobs/operators/sort/score.h"

enum {
    JUDGED_GROUPS = 1 << 17, /* at which it is judged whether thinning pays */
    BYPASS_FACTOR = 64,      /* if not, so many times as many rows go by before the next try */
    HELD_ROWS_MIN = 1 << 16, /* so many are held, though most have been displaced */
    HELD_FOR_A_SURVIVOR = 8,
};

struct standing {
    uint64_t score;
    uint32_t group;
} __attribute__((packed));

struct group_filter {
    struct mr_operator base, *shortcut;
    size_t limit;
    bool is_partial;
    bool is_divided; /* some rows have gone on before the end, so no held ones are sure to stay */
    struct mr_picker keys;
    struct mr_key_field lead;
    struct mr_key_table *groups;
    struct mr_buffer *lowest; /* a heap of scores for each group */
    struct mr_chunk_builder *held;
    struct mr_buffer *standings; /* of the held rows */
    struct mr_reservation reservation;
    uint64_t rows;          /* since there were no groups */
    uint64_t bypassed_rows; /* that are still to go by */
};

MR_INLINE uint64_t *lowest_of(const struct group_filter *filter, size_t group)
{
    return (uint64_t *)filter->lowest->data + group * filter->limit;
}

MR_INLINE bool survives(const struct group_filter *filter, struct standing standing)
{
    return standing.score <= *lowest_of(filter, standing.group);
}

static size_t most_survivors(const struct group_filter *filter)
{
    return mr_key_table_count(filter->groups) * filter->limit;
}

static void find_groups(struct group_filter *filter, const struct mr_chunk *chunk, uint32_t *groups)
{
    struct mr_chunk keys = mr_pick(&filter->keys, chunk->vectors, chunk->selection);
    mr_key_table_add(filter->groups, &keys, groups);
    size_t more = most_survivors(filter) * sizeof(uint64_t) - filter->lowest->size;
    memset(mr_buffer_reserve(filter->lowest, more), 0xff, more);
    filter->lowest->size += more;
    filter->rows += chunk->selection.count;
}

static void hold(struct group_filter *filter, const struct mr_chunk *chunk, const uint64_t *scores)
{
    const struct mr_selection selection = chunk->selection;
    uint32_t groups[MR_CHUNK_ROWS];
    find_groups(filter, chunk, groups);
    for (size_t i = 0; i < selection.count; i++)
        __builtin_prefetch(lowest_of(filter, groups[mr_selected_row(selection, i)]));
    for (size_t i = 0; i < selection.count; i++)
        mr_score_offer(lowest_of(filter, groups[mr_selected_row(selection, i)]), filter->limit,
                       scores[i]);
    struct standing *standings =
        (void *)mr_buffer_reserve(filter->standings, selection.count * sizeof *standings);
    uint16_t rows[MR_CHUNK_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < selection.count; i++) {
        rows[count] = (uint16_t)mr_selected_row(selection, i);
        standings[count] = (struct standing){scores[i], groups[rows[count]]};
        count += survives(filter, standings[count]);
    }
    filter->standings->size += count * sizeof *standings;
    mr_chunk_append(filter->held, &(struct mr_chunk){chunk->vectors, chunk->width, {rows, count}});
}

/* For each group, up to one more than the limit. The caller frees them. */
static uint8_t *count_survivors(const struct group_filter *filter)
{
    const struct standing *standings = (void *)filter->standings->data;
    uint8_t *counts = mr_allocate(mr_key_table_count(filter->groups), sizeof *counts);
    for (size_t row = 0; row < filter->held->count; row++) {
        uint8_t *count = &counts[standings[row].group];
        *count += survives(filter, standings[row]) && *count <= filter->limit;
    }
    return counts;
}

/* Where scores tie, more rows than the limit survive, and the sorter must choose among them. */
static int give_chunk(struct group_filter *filter, size_t first, const uint8_t *counts)
{
    const struct standing *standings = (struct standing *)filter->standings->data + first;
    struct mr_chunk chunk = mr_chunk_builder_view(filter->held, first);
    size_t most_settled = filter->is_partial || !filter->is_divided ? filter->limit : 0;
    uint16_t settled[MR_CHUNK_ROWS], tied[MR_CHUNK_ROWS];
    size_t settled_count = 0, tied_count = 0;
    for (size_t row = 0; row < chunk.selection.count; row++) {
        bool survivor = survives(filter, standings[row]);
        bool is_settled = counts[standings[row].group] <= most_settled;
        settled[settled_count] = tied[tied_count] = (uint16_t)row;
        settled_count += survivor & is_settled;
        tied_count += survivor & !is_settled;
    }
    mr_note_progress(filter->base.context);
    chunk.selection = (struct mr_selection){tied, tied_count};
    if (mr_push_on(&filter->base, chunk) < 0)
        return -1;
    chunk.selection = (struct mr_selection){settled, settled_count};
    return filter->shortcut->push(filter->shortcut, &chunk);
}

static int give_survivors(struct group_filter *filter)
{
    uint8_t *counts = count_survivors(filter);
    int status = 0;
    for (size_t first = 0; status == 0 && first < filter->held->count; first += MR_CHUNK_ROWS)
        status = give_chunk(filter, first, counts);
    free(counts);
    mr_chunk_builder_release(filter->held);
    mr_buffer_free(filter->standings);
    return status;
}

static void forget_groups(struct group_filter *filter)
{
    mr_key_table_clear(filter->groups);
    mr_buffer_free(filter->lowest);
    mr_reservation_resize(&filter->reservation, 0);
    filter->rows = 0;
}

static bool has_room(struct group_filter *filter)
{
    size_t size = mr_key_table_size(filter->groups) + filter->lowest->capacity +
                  mr_chunk_builder_size(filter->held) + filter->standings->capacity;
    return mr_reservation_resize(&filter->reservation, size) &&
           mr_key_table_count(filter->groups) < MR_TABLE_ROWS_MAX;
}

static int make_room(struct group_filter *filter)
{
    size_t groups = mr_key_table_count(filter->groups);
    bool fits = has_room(filter);
    bool is_futile = filter->is_partial && groups > filter->rows - filter->rows / 5 &&
                     (groups >= JUDGED_GROUPS || !fits);
    if (fits && !is_futile &&
        filter->held->count < MR_MAX(HELD_FOR_A_SURVIVOR * most_survivors(filter), HELD_ROWS_MIN))
        return 0;
    filter->bypassed_rows = is_futile ? BYPASS_FACTOR * filter->rows : 0;
    filter->is_divided = true;
    int status = give_survivors(filter);
    if (is_futile || !fits)
        forget_groups(filter);
    return status;
}

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct group_filter *filter = (struct group_filter *)self;
    if (filter->bypassed_rows > 0) {
        filter->bypassed_rows -= MR_MIN(filter->bypassed_rows, chunk->selection.count);
        return filter->shortcut->push(filter->shortcut, chunk);
    }
    uint64_t scores[MR_CHUNK_ROWS];
    if (chunk->selection.count == 0)
        return 0;
    if (!mr_score_rows(filter->lead, chunk, scores)) {
        filter->is_divided = true;
        return mr_push_on(self, *chunk);
    }
    hold(filter, chunk, scores);
    return make_room(filter);
}

static int finish(struct mr_operator *self)
{
    struct group_filter *filter = (struct group_filter *)self;
    int status = give_survivors(filter);
    forget_groups(filter);
    return status < 0 ? -1 : mr_finish_next(self);
}

struct mr_operator *mr_group_filter_new(struct mr_operator_context *context,
                                        const struct mr_relation *sort,
                                        struct mr_operator *shortcut, struct mr_operator *next)
{
    struct mr_arena *arena = context->arena;
    mr_typed_columns input = mr_input_of(sort)->columns, keys = {0};
    for (size_t i = 0; i < sort->sort.group_keys; i++)
        *MR_PUSH(arena, keys) =
            input.items[mr_column_place(input, sort->sort.keys.items[i].column)];
    struct group_filter *filter = MR_NEW(arena, struct group_filter);
    *filter = (struct group_filter){
        .base = {push, finish, next, context},
        .shortcut = shortcut,
        .limit = sort->sort.limit,
        .is_partial = sort->sort.is_partial,
        .keys = mr_picker_of(arena, input, keys),
        .lead = mr_field_of_sort_key(input, sort->sort.keys.items[keys.count]),
        .groups = mr_key_table_new(arena, mr_types_of_columns(arena, keys), true),
        .lowest = mr_buffer_new(arena),
        .held = mr_chunk_builder_new(arena, mr_types_of_columns(arena, input)),
        .standings = mr_buffer_new(arena),
        .reservation = {context->budget},
    };
    return &filter->base;
}
