/* The queue is a front in memory, a middle of blocks on disk, and a back in memory. A short one is
 * all back. An entry has its size on both sides, so it can be taken from either end. */
#include "jobs/operators/aggregate/least_queue.h"

#define BLOCK_SIZE (64 * MR_KIB)
#define SIZE_BYTES sizeof(uint32_t)

struct end {
    struct mr_buffer *bytes;
    size_t start; /* the entries before it have left */
};

struct mr_least_queue {
    struct end front, back;
    struct mr_spill *spill;
    struct mr_buffer *middle; /* of spilled blocks, those from `middle_start` on */
    size_t middle_start;
};

static bool is_empty(struct end end)
{
    return end.start == end.bytes->size;
}

static struct mr_slice entry_at(struct end end, size_t offset)
{
    return (struct mr_slice){end.bytes->data + offset + SIZE_BYTES,
                             mr_load32(end.bytes->data + offset)};
}

static size_t middle_end(const struct mr_least_queue *queue)
{
    return queue->middle->size / sizeof(struct mr_spilled_block);
}

static int load(struct mr_least_queue *queue, size_t index, struct end *into)
{
    into->start = 0;
    return mr_spill_read(queue->spill, ((struct mr_spilled_block *)queue->middle->data)[index],
                         into->bytes);
}

/* Leaves the back empty only if the whole queue is. */
static int refill_back(struct mr_least_queue *queue)
{
    if (!is_empty(queue->back))
        return 0;
    if (queue->middle_start < middle_end(queue)) {
        queue->middle->size -= sizeof(struct mr_spilled_block);
        return load(queue, middle_end(queue), &queue->back);
    }
    struct end empty = queue->back;
    queue->back = queue->front;
    queue->front = empty;
    return 0;
}

/* Drops a block's worth from the start of a long back, after spilling any entries in it. */
static int shorten_back(struct mr_least_queue *queue)
{
    struct end *back = &queue->back;
    if (back->bytes->size < 2 * BLOCK_SIZE)
        return 0;
    size_t cut = back->start;
    while (cut < BLOCK_SIZE)
        cut += entry_at(*back, cut).size + 2 * SIZE_BYTES;
    if (cut > back->start) {
        struct mr_spilled_block block;
        struct mr_slice bytes = {back->bytes->data + back->start, cut - back->start};
        if (mr_spill_write(queue->spill, bytes, &block) != 0)
            return -1;
        mr_buffer_append(queue->middle, (struct mr_slice){(char *)&block, sizeof block});
    }
    mr_buffer_consume(back->bytes, cut);
    back->start = 0;
    return 0;
}

int mr_least_queue_add(struct mr_least_queue *queue, struct mr_slice entry)
{
    for (;;) {
        if (refill_back(queue) != 0)
            return -1;
        if (is_empty(queue->back))
            break;
        struct mr_buffer *bytes = queue->back.bytes;
        size_t last =
            bytes->size - 2 * SIZE_BYTES - mr_load32(bytes->data + bytes->size - SIZE_BYTES);
        if (mr_slice_compare(entry_at(queue->back, last), entry) <= 0)
            break;
        bytes->size = last;
    }
    struct mr_slice size = {(char *)&(uint32_t){(uint32_t)entry.size}, SIZE_BYTES};
    mr_buffer_append(queue->back.bytes, size);
    mr_buffer_append(queue->back.bytes, entry);
    mr_buffer_append(queue->back.bytes, size);
    return shorten_back(queue);
}

/* The end that holds the first entry, if there is one. NULL on failure. */
static struct end *first_end(struct mr_least_queue *queue)
{
    if (!is_empty(queue->front))
        return &queue->front;
    if (queue->middle_start == middle_end(queue))
        return &queue->back;
    return load(queue, queue->middle_start++, &queue->front) == 0 ? &queue->front : NULL;
}

int mr_least_queue_remove(struct mr_least_queue *queue, struct mr_slice entry)
{
    struct end *end = first_end(queue);
    if (end == NULL)
        return -1;
    if (mr_slice_equal(entry_at(*end, end->start), entry))
        end->start += entry.size + 2 * SIZE_BYTES;
    return 0;
}

int mr_least_queue_least(struct mr_least_queue *queue, struct mr_slice *least)
{
    const struct end *end = first_end(queue);
    if (end == NULL || is_empty(*end))
        return end == NULL ? -1 : 0;
    *least = entry_at(*end, end->start);
    return 1;
}

void mr_least_queue_clear(struct mr_least_queue *queue)
{
    queue->front.start = queue->front.bytes->size = 0;
    queue->back.start = queue->back.bytes->size = 0;
    queue->middle_start = queue->middle->size = 0;
}

struct mr_least_queue *mr_least_queue_new(struct mr_operator_context *context)
{
    struct mr_arena *arena = context->arena;
    struct mr_least_queue *queue = MR_NEW(arena, struct mr_least_queue);
    queue->front.bytes = mr_buffer_new(arena);
    queue->back.bytes = mr_buffer_new(arena);
    queue->middle = mr_buffer_new(arena);
    queue->spill = mr_spill_new(arena, mr_operator_spills(context));
    return queue;
}
