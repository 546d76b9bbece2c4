#include "jobs/operators/sort/row_sorter.h"

#include "common/sort/sorter.h"
#include "jobs/operators/sort/row_format.h"

/* Rows are encoded and decoded in batches of about this size, however long they are. */
#define BATCH_BYTES (256 * MR_KIB)

enum part { GROUP, REST_OF_KEY, VALUE, PARTS };

struct mr_row_sorter {
    struct mr_operator_context *context;
    struct mr_row_order order;
    struct mr_row_format format;
    struct mr_sorter *records;

    /* A batch on its way in. */
    struct mr_buffer rooms[PARTS], joined;
    struct mr_slice parts[PARTS][MR_CHUNK_ROWS];
    size_t text_sizes[MR_CHUNK_ROWS];
    uint16_t batch_rows[MR_CHUNK_ROWS], screened_rows[MR_CHUNK_ROWS];

    /* A batch on its way out. */
    struct mr_buffer taken, last_key;
    bool has_given;
    struct mr_slice unread[MR_CHUNK_ROWS];
    const char *first_difference[MR_CHUNK_ROWS]; /* of each key from the one before it */
    struct mr_chunk_builder *fields;
    uint8_t marks[MR_START_MARKS][MR_CHUNK_ROWS];
    struct mr_chunk output;
};

static void encode_part(struct mr_row_sorter *sorter, enum part part, size_t begin, size_t end,
                        const struct mr_chunk *chunk)
{
    struct mr_slice *parts = sorter->parts[part];
    if (end > begin) {
        mr_row_keys_encode(mr_fields_between(sorter->format.encoded, begin, end), chunk,
                           &sorter->rooms[part], parts);
        return;
    }
    static const char nothing[MR_PADDING];
    for (size_t i = 0; i < chunk->selection.count; i++)
        parts[i] = (struct mr_slice){nothing, 0};
}

/* Encodes the fields up to `key_end` as keys, and those from there to `end` as values. */
static void encode(struct mr_row_sorter *sorter, const struct mr_chunk *chunk, size_t key_end,
                   size_t end)
{
    size_t group_end = sorter->order.limit_per_group > 0 ? sorter->format.group_end : 0;
    encode_part(sorter, GROUP, 0, group_end, chunk);
    encode_part(sorter, REST_OF_KEY, group_end, key_end, chunk);
    encode_part(sorter, VALUE, key_end, end, chunk);
}

/* Good until the next call. */
MR_INLINE struct mr_record record_of(struct mr_row_sorter *sorter, size_t index)
{
    struct mr_slice group = sorter->parts[GROUP][index], rest = sorter->parts[REST_OF_KEY][index];
    struct mr_slice value = sorter->parts[VALUE][index];
    const char *key = rest.data;
    if (group.size + value.size > 0) {
        char *to = mr_buffer_reserve(&sorter->joined, group.size + rest.size + value.size);
        mr_padded_copy(to, group);
        mr_padded_copy(to + group.size, rest);
        mr_padded_copy(to + group.size + rest.size, value);
        key = to;
    }
    return (struct mr_record){key, key, (uint32_t)(group.size + rest.size), (uint32_t)group.size,
                              (uint32_t)value.size};
}

/* The rows whose lead does not show that the limit would drop them. */
static struct mr_selection screen(struct mr_row_sorter *sorter, const struct mr_chunk *chunk)
{
    size_t kept = 0;
    encode(sorter, chunk, sorter->format.lead_end, sorter->format.lead_end);
    for (size_t i = 0; i < chunk->selection.count; i++) {
        sorter->screened_rows[kept] = (uint16_t)mr_selected_row(chunk->selection, i);
        kept += !mr_sorter_drops(sorter->records, record_of(sorter, i));
    }
    return (struct mr_selection){sorter->screened_rows, kept};
}

static int add_batch(struct mr_row_sorter *sorter, struct mr_chunk batch)
{
    const struct mr_row_format *format = &sorter->format;
    if (format->lead_end < format->encoded.count && mr_sorter_has_cutoffs(sorter->records))
        batch.selection = screen(sorter, &batch);
    if (batch.selection.count == 0)
        return 0;
    encode(sorter, &batch, format->key_end, format->encoded.count);
    for (size_t i = 0; i < batch.selection.count; i++)
        if (mr_sorter_add(sorter->records, record_of(sorter, i)) != 0)
            return -1;
    return 0;
}

static void measure_texts(struct mr_row_sorter *sorter, const struct mr_chunk *chunk)
{
    memset(sorter->text_sizes, 0, chunk->selection.count * sizeof sorter->text_sizes[0]);
    MR_EACH(field, sorter->format.encoded) {
        const struct mr_vector *vector = &chunk->vectors[field->vector];
        for (size_t i = 0; vector->form == MR_FORM_TEXTS && i < chunk->selection.count; i++) {
            size_t row = mr_selected_row(chunk->selection, i);
            sorter->text_sizes[i] += mr_is_null(vector, row) ? 0 : vector->texts[row].size;
        }
    }
}

/* A row is held several times over: as it came, as a record, in a merge, and as it leaves. */
static int check_size(const struct mr_row_sorter *sorter, size_t size)
{
    enum { COPIES = 5 };
    size_t memory = MR_MIN(sorter->context->budget->limit, MR_SORTED_RECORD_MAX);
    size_t limit = MR_MAX(memory / COPIES, MR_MIB);
    if (size <= limit)
        return 0;
    return mr_fail(sorter->context->error, MR_ERROR_INPUT,
                   "a row of %zu KiB is too long to sort: the limit is %zu KiB%s", size / MR_KIB,
                   limit / MR_KIB,
                   memory < MR_SORTED_RECORD_MAX ? "; raise --memory or lower --slots" : "");
}

int mr_row_sorter_add(struct mr_row_sorter *sorter, const struct mr_chunk *chunk)
{
    measure_texts(sorter, chunk);
    for (size_t first = 0, end = 0; first < chunk->selection.count; first = end) {
        size_t size = 0;
        while (end < chunk->selection.count && size < BATCH_BYTES)
            size += sorter->text_sizes[end++];
        if (check_size(sorter, sorter->text_sizes[end - 1]) != 0) /* a long one ends its batch */
            return -1;
        struct mr_chunk batch = *chunk;
        batch.selection =
            mr_selection_part(chunk->selection, first, end - first, sorter->batch_rows);
        if (add_batch(sorter, batch) != 0)
            return -1;
    }
    return 0;
}

static void free_input_buffers(struct mr_row_sorter *sorter)
{
    for (size_t part = 0; part < PARTS; part++)
        mr_buffer_free(&sorter->rooms[part]);
    mr_buffer_free(&sorter->joined);
}

int mr_row_sorter_finish(struct mr_row_sorter *sorter)
{
    free_input_buffers(sorter);
    return mr_sorter_finish(sorter->records);
}

/* Copies the next records, since they do not last, and points `unread` at them. */
static int take_records(struct mr_row_sorter *sorter, size_t *count)
{
    struct mr_buffer *taken = &sorter->taken;
    struct mr_record record;
    int more = 1;
    taken->size = *count = 0;
    while (*count < MR_CHUNK_ROWS && taken->size < BATCH_BYTES &&
           (more = mr_sorter_next(sorter->records, &record)) == 1) {
        struct mr_slice bytes = {record.key, (size_t)record.key_size + record.value_size};
        mr_padded_copy(mr_buffer_reserve(taken, bytes.size), bytes);
        taken->size += bytes.size;
        sorter->unread[(*count)++].size = bytes.size;
    }
    for (size_t i = 0, at = 0; i < *count; at += sorter->unread[i++].size)
        sorter->unread[i].data = taken->data + at;
    return more < 0 ? -1 : 0;
}

static void find_differences(struct mr_row_sorter *sorter, size_t count)
{
    struct mr_slice previous = mr_buffer_slice(&sorter->last_key);
    for (size_t i = 0; i < count; previous = sorter->unread[i++])
        sorter->first_difference[i] =
            sorter->unread[i].data + mr_padded_shared(previous, sorter->unread[i]);
    sorter->last_key.size = 0;
    mr_buffer_append(&sorter->last_key, previous);
}

static void decode(struct mr_row_sorter *sorter, size_t begin, size_t end, size_t count)
{
    if (end > begin)
        mr_row_keys_decode(mr_fields_between(sorter->format.decoded, begin, end), sorter->unread,
                           count, sorter->fields->columns);
}

/* Marks the rows that differ from those before them in the fields decoded so far. */
static void mark(struct mr_row_sorter *sorter, enum mr_start_mark which, size_t count)
{
    uint8_t *marks = sorter->marks[which];
    for (size_t i = 0; i < count; i++)
        marks[i] = sorter->first_difference[i] < sorter->unread[i].data;
    marks[0] |= !sorter->has_given;
    sorter->output.vectors[sorter->order.output.count + which] =
        (struct mr_vector){MR_FORM_BOOLEANS, .booleans = marks};
}

int mr_row_sorter_next(struct mr_row_sorter *sorter, struct mr_chunk *chunk)
{
    const struct mr_row_format *format = &sorter->format;
    size_t count, decoded = 0;
    if (take_records(sorter, &count) != 0)
        return -1;
    if (count == 0) {
        mr_row_sorter_close(sorter);
        return 0;
    }
    mr_chunk_builder_clear(sorter->fields);
    if (sorter->order.marks_starts) {
        find_differences(sorter, count);
        decode(sorter, 0, format->group_end, count);
        mark(sorter, MR_STARTS_GROUP, count);
        decode(sorter, format->group_end, format->peers_end, count);
        mark(sorter, MR_STARTS_PEERS, count);
        decoded = format->peers_end;
    }
    decode(sorter, decoded, format->decoded.count, count);
    for (size_t i = 0; i < sorter->order.output.count; i++)
        sorter->output.vectors[i] = sorter->fields->columns[format->output_fields[i]].vector;
    sorter->output.selection.count = count;
    sorter->has_given = true;
    mr_note_progress(sorter->context);
    *chunk = sorter->output;
    return 1;
}

static void free_buffers(void *object)
{
    struct mr_row_sorter *sorter = object;
    free_input_buffers(sorter);
    mr_buffer_free(&sorter->taken);
    mr_buffer_free(&sorter->last_key);
}

void mr_row_sorter_close(struct mr_row_sorter *sorter)
{
    free_buffers(sorter);
    mr_chunk_builder_release(sorter->fields);
    mr_sorter_clear(sorter->records);
}

struct mr_row_sorter *mr_row_sorter_new(struct mr_operator_context *context,
                                        const struct mr_row_order *order)
{
    struct mr_arena *arena = context->arena;
    struct mr_row_sorter *sorter = MR_NEW(arena, struct mr_row_sorter);
    mr_arena_defer(arena, free_buffers, sorter);
    sorter->context = context;
    sorter->order = *order;
    sorter->format = mr_row_format_of(arena, order);
    sorter->records = mr_sorter_new(arena, mr_operator_spills(context), order->limit_per_group);
    mr_types types = {0};
    MR_EACH(field, sorter->format.decoded)
        *MR_PUSH(arena, types) = field->type;
    sorter->fields = mr_chunk_builder_new(arena, types);
    for (size_t i = 0; i < types.count; i++)
        sorter->fields->columns[i].borrows_texts = true; /* from `taken` */
    size_t width = order->output.count + (order->marks_starts ? MR_START_MARKS : 0);
    sorter->output = (struct mr_chunk){MR_NEW_ARRAY(arena, struct mr_vector, width), width};
    return sorter;
}
