/* Runs a flow. A row crosses the shuffle as one record: its partition keys as the text fields of
 * key.h, which the engine hashes, and its other columns as those of row_key.h. */
#include "common/column/row_key.h"
#include "jobs/operators/aggregate/aggregate.h"
#include "jobs/operators/sort/sort.h"
#include "jobs/table/flow.h"

#define CHUNK_SIZE (128 * MR_KIB)
/* After so much, the reduce's operators end with the group. */
#define ROUND_SIZE (512 * MR_KIB)
enum { ROUND_ROWS = 4 * MR_CHUNK_ROWS };

struct mr_flow_task {
    struct mr_operator end; /* of the chain; first, so that it leads back here */
    const struct mr_flow *flow;
    struct mr_task *task;
    mr_key_fields fields; /* of the columns that cross the shuffle */

    struct mr_arena arena; /* of the operators */
    struct mr_budget budget;
    struct mr_operator_context context;
    struct mr_operator *start; /* NULL while there are none */
    size_t input;              /* whose chain it is, in a map */

    /* A reduce's records on their way into a chunk. */
    struct mr_text_pool pool;
    struct mr_slice records[MR_CHUNK_ROWS];
    int64_t numbers[MR_SHUFFLED_NUMBERS][MR_CHUNK_ROWS];
    size_t count, size;
    int64_t groups, rows;
    size_t round_rows, round_size;
    mr_key_fields decoded; /* those that are not partition keys, by their place in the chunk */
    struct mr_chunk_builder *chunk;
    struct mr_vector *vectors;
    struct mr_buffer *scratch;
};

/* ---- The chain of operators ---- */

static void release(void *object)
{
    struct mr_flow_task *self = object;
    mr_arena_free(&self->arena);
    mr_text_pool_free(&self->pool);
}

static struct mr_flow_task *running(struct mr_flow *flow, struct mr_task *task)
{
    if (flow->running != NULL)
        return flow->running;
    struct mr_flow_task *self = flow->running = MR_NEW(task->arena, struct mr_flow_task);
    mr_typed_columns columns = flow->maps[0]->columns;
    self->flow = flow;
    self->task = task;
    for (size_t i = 0; i < columns.count; i++)
        *MR_PUSH(task->arena, self->fields) =
            (struct mr_key_field){i, columns.items[i].type, i + 1 == flow->shuffle.descending_key};
    mr_arena_defer(task->arena, release, self);
    return self;
}

static struct mr_operator *open_chain(struct mr_flow_task *self, const struct mr_relation *relation,
                                      struct mr_operator *next)
{
    static struct mr_operator *(*const makers[])(
        struct mr_operator_context *, const struct mr_relation *, struct mr_operator *) = {
        [MR_FILTER] = mr_filter_new,
        [MR_PROJECT] = mr_project_new,
        [MR_AGGREGATE] = mr_aggregate_new,
        [MR_SORT] = mr_sort_new,
    };
    for (; relation->inputs.count == 1; relation = mr_input_of(relation))
        next = makers[relation->kind](&self->context, relation, next);
    return relation->kind == MR_JOIN
               ? self->flow->open_join(self->task, &self->context, relation, next)
               : next;
}

static void progress(void *task)
{
    mr_progress(task);
}

static int finish_end(struct mr_operator *end)
{
    return 0;
}

static void start_operators(struct mr_flow_task *self, const struct mr_relation *relation,
                            int (*push_end)(struct mr_operator *, const struct mr_chunk *))
{
    struct mr_task *task = self->task;
    self->budget = (struct mr_budget){task->facts.spare_memory};
    self->context = (struct mr_operator_context){&self->arena,         task->error, &self->budget,
                                                 task->scratch_folder, progress,    task};
    self->end = (struct mr_operator){push_end, finish_end, NULL, &self->context};
    self->start = open_chain(self, relation, &self->end);
}

static int explain(const struct mr_flow_task *self, int result)
{
    struct mr_error *error = self->task->error;
    if (result >= 0 || error->span.end == 0)
        return result < 0 ? -1 : 0;
    return mr_fail(error, MR_ERROR_INPUT, "%s is past " MR_DECIMAL_LIMITS,
                   self->flow->subjects.items[error->span.begin]);
}

static int finish_operators(struct mr_flow_task *self)
{
    if (self->start == NULL)
        return 0;
    int result = explain(self, self->start->finish(self->start));
    if (self->context.spilled_bytes > 0)
        mr_count(self->task, "SPILLED_BYTES", self->context.spilled_bytes);
    mr_arena_free(&self->arena);
    self->start = NULL;
    return result;
}

/* ---- The map ---- */

MR_INLINE void put_fields(const struct mr_flow_task *self, const struct mr_chunk *chunk, size_t row,
                          size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        mr_key_put_row(&self->task->records, &self->fields.items[i], &chunk->vectors[i], row);
}

static int emit_rows(struct mr_operator *end, const struct mr_chunk *chunk)
{
    const struct mr_flow_task *self = (struct mr_flow_task *)end;
    const struct mr_shuffle shuffle = self->flow->shuffle;
    struct mr_task *task = self->task;
    for (size_t i = 0; i < chunk->selection.count; i++) {
        size_t row = mr_selected_row(chunk->selection, i);
        struct mr_buffer *record = mr_emit_begin(task);
        for (const struct mr_vector *key = chunk->vectors;
             key < chunk->vectors + shuffle.partition_keys; key++)
            mr_key_put_text(record, mr_is_null(key, row) ? MR_EMPTY_TEXT : key->texts[row],
                            MR_ASCENDING);
        mr_emit_end_partition(task);
        put_fields(self, chunk, row, shuffle.partition_keys, shuffle.group_keys);
        mr_emit_end_group(task);
        put_fields(self, chunk, row, shuffle.group_keys, shuffle.sort_keys);
        mr_emit_end_key(task);
        put_fields(self, chunk, row, shuffle.sort_keys, self->fields.count);
        mr_emit_end(task);
    }
    return task->has_failed ? -1 : 0;
}

int mr_flow_map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    struct mr_flow_task *self = running(state, task);
    if (batch->input != self->input && finish_operators(self) != 0)
        return -1;
    self->input = batch->input;
    if (self->start == NULL)
        start_operators(self, self->flow->maps[batch->input], emit_rows);
    return explain(self, self->start->push(self->start, batch->chunk));
}

int mr_flow_finish_map(void *state, struct mr_task *task)
{
    return finish_operators(running(state, task));
}

/* ---- The reduce ---- */

static int write_lines(struct mr_operator *end, const struct mr_chunk *chunk)
{
    struct mr_task *task = ((struct mr_flow_task *)end)->task;
    for (size_t i = 0; i < chunk->selection.count; i++) {
        mr_append_padded(mr_row_cell(task),
                         chunk->vectors->texts[mr_selected_row(chunk->selection, i)]);
        if (mr_row_end(task) != 0)
            return -1;
    }
    return 0;
}

static void open_chunk(struct mr_flow_task *self)
{
    const struct mr_shuffle shuffle = self->flow->shuffle;
    struct mr_arena *arena = self->task->arena;
    size_t first = shuffle.numbers_rows ? shuffle.group_keys : 0;
    mr_types types = {0};
    for (size_t i = first; i < self->fields.count; i++) {
        struct mr_key_field field = self->fields.items[i];
        field.vector -= first;
        *MR_PUSH(arena, types) = field.type;
        if (i >= shuffle.partition_keys)
            *MR_PUSH(arena, self->decoded) = field;
    }
    self->chunk = mr_chunk_builder_new(arena, types);
    MR_EACH(field, self->decoded)
        self->chunk->columns[field->vector].borrows_texts = true;
    self->vectors = MR_NEW_ARRAY(arena, struct mr_vector, types.count + MR_SHUFFLED_NUMBERS);
    self->scratch = mr_buffer_new(arena);
}

static struct mr_chunk decode(struct mr_flow_task *self)
{
    struct mr_vector_builder *columns = self->chunk->columns;
    struct mr_chunk chunk = {self->vectors, 0, {NULL, self->count}};
    mr_chunk_builder_clear(self->chunk);
    for (size_t key = 0; key < self->chunk->width - self->decoded.count; key++)
        for (size_t i = 0; i < self->count; i++)
            mr_vector_append_scalar(
                &columns[key],
                mr_text_scalar(mr_key_take_text(&self->records[i], MR_ASCENDING, self->scratch)));
    mr_row_keys_decode(self->decoded, self->records, self->count, columns);
    for (; chunk.width < self->chunk->width; chunk.width++)
        chunk.vectors[chunk.width] = columns[chunk.width].vector;
    for (size_t i = 0; self->flow->shuffle.numbers_rows && i < MR_SHUFFLED_NUMBERS; i++)
        chunk.vectors[chunk.width++] =
            (struct mr_vector){MR_FORM_INTEGERS, .integers = self->numbers[i]};
    return chunk;
}

static int push_records(struct mr_flow_task *self)
{
    if (self->count == 0)
        return 0;
    if (self->chunk == NULL)
        open_chunk(self);
    if (self->start == NULL)
        start_operators(self, self->flow->reduce, write_lines);
    struct mr_chunk chunk = decode(self);
    int result = explain(self, self->start->push(self->start, &chunk));
    mr_text_pool_clear(&self->pool);
    self->round_rows += self->count;
    self->round_size += self->size;
    self->count = self->size = 0;
    return result;
}

static int end_round(struct mr_flow_task *self)
{
    int result = push_records(self) != 0 ? -1 : finish_operators(self);
    self->round_rows = self->round_size = 0;
    return result;
}

MR_INLINE char *put(char *to, struct mr_slice bytes)
{
    mr_padded_copy(to, bytes);
    return to + bytes.size;
}

int mr_flow_reduce(void *state, struct mr_group *group, struct mr_task *task)
{
    struct mr_flow_task *self = running(state, task);
    struct mr_slice key = self->flow->shuffle.numbers_rows ? MR_EMPTY_TEXT : group->key;
    for (self->groups++; mr_group_next(group);) {
        size_t size = key.size + group->rest.size + group->value.size;
        put(put(put(mr_text_pool_reserve(&self->pool, size), key), group->rest), group->value);
        self->numbers[MR_GROUP_NUMBER][self->count] = self->groups;
        self->numbers[MR_ROW_NUMBER][self->count] = ++self->rows;
        self->records[self->count++] = mr_text_pool_keep(&self->pool, size);
        self->size += size;
        if ((self->count == MR_CHUNK_ROWS || self->size >= CHUNK_SIZE) && push_records(self) != 0)
            return -1;
    }
    bool is_enough = self->round_rows >= ROUND_ROWS || self->round_size >= ROUND_SIZE;
    return is_enough && !self->flow->spans_groups ? end_round(self) : 0;
}

int mr_flow_finish(void *state, struct mr_task *task)
{
    struct mr_flow_task *self = running(state, task);
    if (self->flow->reduces_no_rows && task->partition == 0 && self->rows == 0)
        start_operators(self, self->flow->reduce, write_lines);
    return end_round(self);
}
