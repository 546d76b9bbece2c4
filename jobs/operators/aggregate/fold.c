/* A key table numbers the groups, and each accumulator holds a state for every number.
 *
 * When the table outgrows its share of memory, its groups leave it as saved states. A fold that
 * gives states just sends them on. One that gives results writes them to partitions on disk, and at
 * the end folds each partition by itself, which may spill again.
 *
 * A fold that gives states only saves work for a later one. While nearly every row makes a new
 * group, it does not look rows up, but sends each on as a group of its own. Where the rows of a
 * group stand together, it empties its table early, which keeps that in the processor's cache. */
#include "jobs/operators/aggregate/fold.h"

#include "jobs/operators/hash/key_table.h"
#include "jobs/operators/hash/partitions.h"
#include "jobs/operators/hash/reservation.h"

enum {
    FEW_GROUPS = 8,          /* so few are folded one after the other, and are never spilled */
    LEVEL_MAX = 12,          /* by which the hash has nothing left to tell keys apart with */
    CACHED_GROUPS = 1 << 13, /* at which it is judged whether rows stand together */
    JUDGED_GROUPS = 1 << 17, /* at which it is judged whether folding pays */
    BYPASS_FACTOR = 16,      /* if not, so many times as many rows go by before the next try */
};

/* The partitions of one level. */
struct overflow {
    struct mr_arena arena;
    struct mr_hash_partitions *partitions;
    unsigned level;
};

struct fold {
    struct mr_operator base;
    struct mr_fold_plan plan;
    struct mr_picker keys;
    struct mr_key_table *table;
    MR_LIST(struct mr_accumulator *) accumulators;
    size_t *accumulator_of; /* for each aggregator */
    struct mr_reservation reservation;

    mr_types saved_types; /* keys, then states */
    struct mr_chunk_builder *saved, *results;
    struct overflow top, *overflow;
    uint64_t rows;          /* since the table was empty */
    uint64_t late_rows;     /* those of them whose group an earlier chunk had made */
    uint64_t bypassed_rows; /* that are still to go by */
    uint32_t groups[MR_CHUNK_ROWS];
};

/* The first aggregator that keeps the same states as the one at `index`. */
static size_t first_alike(mr_aggregators aggregators, size_t index)
{
    const struct mr_aggregator *wanted = aggregators.items[index];
    size_t first = 0;
    while (aggregators.items[first]->kind != wanted->kind ||
           !mr_aggregators_see_alike(aggregators.items[first], wanted))
        first++;
    return first;
}

mr_types mr_fold_state_types(struct mr_arena *arena, mr_aggregators aggregators)
{
    mr_types types = {0};
    for (size_t i = 0; i < aggregators.count; i++) {
        const struct mr_aggregator *aggregator = aggregators.items[i];
        size_t width = first_alike(aggregators, i) == i ? aggregator->kind->saved_width : 0;
        for (size_t column = 0; column < width; column++) {
            enum mr_type_kind kind = aggregator->kind->saved_types[column];
            *MR_PUSH(arena, types) =
                kind != MR_TYPE_NULL ? (struct mr_type){kind} : aggregator->operands.items[0].type;
        }
    }
    return types;
}

static void add_to_groups(struct fold *fold, const struct mr_chunk *chunk, struct mr_groups groups)
{
    uint16_t room[MR_CHUNK_ROWS];
    MR_EACH(accumulator, fold->accumulators) {
        const struct mr_aggregator *aggregator = (*accumulator)->aggregator;
        struct mr_chunk operands = mr_aggregator_operands(aggregator, chunk, room);
        aggregator->kind->add(*accumulator, &operands, groups);
    }
}

/* Adding to one state at a time keeps it in registers, which soon repays sorting the rows. */
static void add_group_by_group(struct fold *fold, const struct mr_chunk *chunk)
{
    uint16_t rows[FEW_GROUPS][MR_CHUNK_ROWS];
    size_t counts[FEW_GROUPS] = {0};
    struct mr_selection selection = chunk->selection;
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        rows[fold->groups[row]][counts[fold->groups[row]]++] = (uint16_t)row;
    }
    for (uint32_t group = 0; group < FEW_GROUPS; group++) {
        struct mr_chunk part = {chunk->vectors, chunk->width, {rows[group], counts[group]}};
        if (counts[group] > 0)
            add_to_groups(fold, &part, (struct mr_groups){.only = group});
    }
}

static size_t find_groups(struct fold *fold, const struct mr_chunk *keys)
{
    /* With no keys, one row is enough to make the one group, whose number is 0. */
    struct mr_chunk one_row = {.selection.count = 1};
    mr_key_table_add(fold->table, fold->plan.keys.count > 0 ? keys : &one_row, fold->groups);
    size_t count = mr_key_table_count(fold->table);
    MR_EACH(accumulator, fold->accumulators)
        mr_accumulator_extend(*accumulator, count);
    return count;
}

static void add_rows(struct fold *fold, const struct mr_chunk *chunk)
{
    struct mr_chunk keys = mr_pick(&fold->keys, chunk->vectors, chunk->selection);
    size_t groups = find_groups(fold, &keys);
    if (groups == 1)
        add_to_groups(fold, chunk, (struct mr_groups){.only = 0});
    else if (groups <= FEW_GROUPS && fold->accumulators.count > 1)
        add_group_by_group(fold, chunk);
    else
        add_to_groups(fold, chunk, (struct mr_groups){fold->groups});
}

static void merge_states(struct fold *fold, const struct mr_chunk *chunk)
{
    find_groups(fold, chunk);
    struct mr_chunk saved = {chunk->vectors + fold->plan.keys.count, 0, chunk->selection};
    MR_EACH(accumulator, fold->accumulators) {
        const struct mr_accumulator_kind *kind = (*accumulator)->aggregator->kind;
        saved.width = kind->saved_width;
        kind->merge(*accumulator, &saved, (struct mr_groups){fold->groups});
        saved.vectors += saved.width;
    }
}

static int spill(struct fold *fold, const struct mr_chunk *saved)
{
    struct overflow *overflow = fold->overflow;
    if (overflow->partitions == NULL)
        overflow->partitions = mr_hash_partitions_new(&overflow->arena, fold->base.context,
                                                      fold->saved_types, overflow->level);
    return mr_hash_partitions_add(overflow->partitions, saved, saved->vectors,
                                  fold->plan.keys.count);
}

/* Sends states on or to disk. Their keys are in the builder already. */
static int send_states(struct fold *fold, size_t first, size_t count)
{
    struct mr_vector_builder *column = fold->saved->columns + fold->plan.keys.count;
    MR_EACH(accumulator, fold->accumulators) {
        const struct mr_accumulator_kind *kind = (*accumulator)->aggregator->kind;
        kind->save(*accumulator, first, count, column);
        column += kind->saved_width;
    }
    fold->saved->count = count;
    struct mr_chunk saved = mr_chunk_builder_view(fold->saved, 0);
    return fold->plan.gives_states ? mr_push_on(&fold->base, saved) : spill(fold, &saved);
}

static int send_results(struct fold *fold, size_t first, size_t count)
{
    for (size_t i = 0; i < fold->plan.aggregators.count; i++) {
        const struct mr_aggregator *aggregator = fold->plan.aggregators.items[i];
        if (aggregator->of_states(aggregator, fold->accumulators.items[fold->accumulator_of[i]],
                                  first, count, &fold->results->columns[fold->plan.keys.count + i],
                                  fold->base.context->error) != 0)
            return -1;
    }
    fold->results->count = count;
    return mr_push_on(&fold->base, mr_chunk_builder_view(fold->results, 0));
}

static void clear_table(struct fold *fold)
{
    mr_key_table_clear(fold->table);
    MR_EACH(accumulator, fold->accumulators)
        mr_accumulator_free(*accumulator);
    mr_reservation_resize(&fold->reservation, 0);
    fold->rows = fold->late_rows = 0;
}

/* Empties the table through `fold->saved` or `fold->results`. */
static int drain(struct fold *fold, struct mr_chunk_builder *output)
{
    size_t groups = mr_key_table_count(fold->table);
    int status = 0;
    for (size_t first = 0; status == 0 && first < groups; first += MR_CHUNK_ROWS) {
        size_t count = MR_MIN(groups - first, MR_CHUNK_ROWS);
        mr_note_progress(fold->base.context);
        mr_chunk_builder_clear(output);
        mr_key_table_read(fold->table, first, count, output->columns);
        status = (output == fold->saved ? send_states : send_results)(fold, first, count);
    }
    clear_table(fold);
    return status;
}

static bool has_room(struct fold *fold)
{
    size_t size = mr_key_table_size(fold->table), groups = mr_key_table_count(fold->table);
    MR_EACH(accumulator, fold->accumulators)
        size += mr_accumulator_size(*accumulator);
    return (mr_reservation_resize(&fold->reservation, size) && groups < MR_TABLE_ROWS_MAX) ||
           groups <= FEW_GROUPS || fold->overflow->level == LEVEL_MAX;
}

static int bypass(struct fold *fold, const struct mr_chunk *chunk)
{
    struct mr_selection selection = chunk->selection;
    fold->bypassed_rows -= MR_MIN(fold->bypassed_rows, selection.count);
    for (size_t i = 0; i < selection.count; i++)
        fold->groups[mr_selected_row(selection, i)] = (uint32_t)i;
    MR_EACH(accumulator, fold->accumulators)
        mr_accumulator_reset(*accumulator, selection.count);
    add_to_groups(fold, chunk, (struct mr_groups){fold->groups});
    mr_chunk_builder_clear(fold->saved);
    for (size_t i = 0; i < fold->keys.width; i++)
        mr_vector_append(&fold->saved->columns[i], &chunk->vectors[fold->keys.places[i]],
                         selection);
    int status = send_states(fold, 0, selection.count);
    if (fold->bypassed_rows == 0)
        clear_table(fold);
    return status;
}

static size_t count_late_rows(const struct fold *fold, struct mr_selection selection,
                              uint32_t former_groups)
{
    uint32_t count = 0;
    for (size_t i = 0; i < selection.count; i++)
        count += fold->groups[mr_selected_row(selection, i)] < former_groups;
    return count;
}

static int push_partial(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct fold *fold = (struct fold *)self;
    if (chunk->selection.count == 0)
        return 0;
    if (fold->bypassed_rows > 0)
        return bypass(fold, chunk);
    size_t former_groups = mr_key_table_count(fold->table);
    add_rows(fold, chunk);
    size_t groups = mr_key_table_count(fold->table);
    fold->rows += chunk->selection.count;
    fold->late_rows += fold->plan.keys.count > 0
                           ? count_late_rows(fold, chunk->selection, (uint32_t)former_groups)
                           : 0;
    bool pays = groups <= fold->rows - fold->rows / 5;
    bool is_clustered = pays && groups >= CACHED_GROUPS && fold->late_rows < groups / 32;
    if (has_room(fold) && !is_clustered && (pays || groups < JUDGED_GROUPS))
        return 0;
    fold->bypassed_rows = pays ? 0 : BYPASS_FACTOR * fold->rows;
    return drain(fold, fold->saved);
}

static int take(struct fold *fold, const struct mr_chunk *chunk, bool has_states)
{
    if (chunk->selection.count == 0)
        return 0;
    (has_states ? merge_states : add_rows)(fold, chunk);
    return has_room(fold) ? 0 : drain(fold, fold->saved);
}

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct fold *fold = (struct fold *)self;
    return take(fold, chunk, fold->plan.takes_states);
}

static int conclude(struct fold *fold);

static int fold_partition(struct fold *fold, struct mr_partition_reader reader)
{
    struct overflow *above = fold->overflow, below = {.level = above->level + 1};
    fold->overflow = &below;
    struct mr_chunk chunk;
    int status;
    while ((status = mr_partition_next(&reader, &chunk)) > 0 &&
           (status = take(fold, &chunk, true)) == 0)
        continue;
    if (status == 0)
        status = conclude(fold);
    mr_arena_free(&below.arena);
    fold->overflow = above;
    return status;
}

/* Gives the results of all that is in the table and in the current overflow. */
static int conclude(struct fold *fold)
{
    struct mr_hash_partitions *partitions = fold->overflow->partitions;
    if (partitions == NULL)
        return drain(fold, fold->results);
    if (drain(fold, fold->saved) != 0 || mr_hash_partitions_finish(partitions) != 0)
        return -1;
    int status = 0;
    for (size_t i = 0; status == 0 && i < MR_HASHED_PARTITIONS; i++)
        status = fold_partition(fold, mr_partition_reader_of(partitions, i));
    return status;
}

static int finish(struct mr_operator *self)
{
    struct fold *fold = (struct fold *)self;
    if (fold->plan.keys.count == 0 && !fold->plan.gives_states)
        find_groups(fold, NULL);
    int status = fold->plan.gives_states ? drain(fold, fold->saved) : conclude(fold);
    mr_arena_free(&fold->top.arena);
    return status < 0 ? -1 : mr_finish_next(self);
}

static void release(void *fold)
{
    mr_arena_free(&((struct fold *)fold)->top.arena);
}

static void make_accumulators(struct mr_arena *arena, struct fold *fold)
{
    mr_aggregators aggregators = fold->plan.aggregators;
    fold->accumulator_of = MR_NEW_ARRAY(arena, size_t, aggregators.count);
    for (size_t i = 0; i < aggregators.count; i++) {
        size_t first = first_alike(aggregators, i);
        fold->accumulator_of[i] =
            first < i ? fold->accumulator_of[first] : fold->accumulators.count;
        if (first == i)
            *MR_PUSH(arena, fold->accumulators) = mr_accumulator_new(arena, aggregators.items[i]);
    }
}

static void make_outputs(struct mr_arena *arena, struct fold *fold)
{
    mr_types states = mr_fold_state_types(arena, fold->plan.aggregators);
    mr_types results = mr_types_of_columns(arena, fold->plan.keys);
    fold->saved_types = mr_types_of_columns(arena, fold->plan.keys);
    MR_EACH(type, states)
        *MR_PUSH(arena, fold->saved_types) = *type;
    MR_EACH(aggregator, fold->plan.aggregators)
        *MR_PUSH(arena, results) = (*aggregator)->call->result.type;
    fold->saved = mr_chunk_builder_new(arena, fold->saved_types);
    fold->results = mr_chunk_builder_new(arena, results);
    for (size_t i = 0; i < fold->plan.keys.count; i++)
        fold->saved->columns[i].borrows_texts = fold->results->columns[i].borrows_texts = true;
}

struct mr_operator *mr_fold_new(struct mr_operator_context *context, struct mr_fold_plan plan,
                                struct mr_operator *next)
{
    struct mr_arena *arena = context->arena;
    struct fold *fold = MR_NEW(arena, struct fold);
    fold->base =
        (struct mr_operator){plan.gives_states ? push_partial : push, finish, next, context};
    fold->plan = plan;
    if (!plan.takes_states)
        fold->keys = mr_picker_of(arena, plan.input, plan.keys);
    fold->table = mr_key_table_new(arena, mr_types_of_columns(arena, plan.keys), false);
    fold->reservation.budget = context->budget;
    fold->overflow = &fold->top;
    make_accumulators(arena, fold);
    make_outputs(arena, fold);
    mr_arena_defer(arena, release, fold);
    return &fold->base;
}
