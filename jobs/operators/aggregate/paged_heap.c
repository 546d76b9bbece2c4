#include "jobs/operators/aggregate/paged_heap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "jobs/operators/hash/reservation.h"

#define BLOCK_UNIT (64 * MR_KIB) /* a whole number of pages */

/* Sizes are rounded up to a multiple of GRAIN, and large ones to a power of two. */
enum { GRAIN = 16, SMALL_CLASSES = 32, CLASSES = SMALL_CLASSES + 64 };

struct block {
    struct block *earlier;
    size_t size;
    bool is_mapped;
    _Alignas(GRAIN) char bytes[];
};

struct mr_paged_heap {
    struct mr_operator_context *context;
    struct mr_reservation reservation;
    struct block *newest;
    char *next, *end;
    void *freed[CLASSES]; /* lists, linked through their first bytes */
    struct mr_file file;
    uint64_t file_size;
};

/* Rounds `size` up to that of its class. */
static size_t class_of(size_t *size)
{
    size_t grains = (*size + GRAIN - 1) / GRAIN;
    size_t bits = grains < SMALL_CLASSES ? 0 : 64 - (size_t)__builtin_clzll(*size - 1);
    *size = bits == 0 ? grains * GRAIN : (size_t)1 << bits;
    return bits == 0 ? grains : SMALL_CLASSES + bits;
}

/* The space is claimed first, since a full disk would else show as SIGBUS. */
static struct block *map_block(struct mr_paged_heap *heap, size_t size)
{
    struct mr_operator_context *context = heap->context;
    if (heap->file.path == NULL && mr_scratch_file_open(context->arena, context->scratch_folder,
                                                        &heap->file, context->error) != 0)
        return NULL;
    errno = posix_fallocate(heap->file.descriptor, (off_t)heap->file_size, (off_t)size);
    void *memory = errno != 0 ? MAP_FAILED
                              : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
                                     heap->file.descriptor, (off_t)heap->file_size);
    if (memory == MAP_FAILED) {
        mr_error_set_errno(context->error, "cannot extend %s", heap->file.path);
        return NULL;
    }
    heap->file_size += size;
    context->spilled_bytes += size;
    return memory;
}

static int add_block(struct mr_paged_heap *heap, size_t wanted)
{
    size_t held = heap->reservation.size;
    size_t size = MR_MAX(sizeof(struct block) + wanted, (held + heap->file_size) / 8);
    size += -size % BLOCK_UNIT;
    bool is_mapped = !mr_reservation_resize(&heap->reservation, held + size);
    if (is_mapped)
        mr_reservation_resize(&heap->reservation, held);
    struct block *block = is_mapped ? map_block(heap, size) : mr_reallocate(NULL, size, 1);
    if (block == NULL)
        return -1;
    *block = (struct block){heap->newest, size, is_mapped};
    heap->newest = block;
    heap->next = block->bytes;
    heap->end = (char *)block + size;
    return 0;
}

void *mr_paged_heap_allocate(struct mr_paged_heap *heap, size_t size)
{
    void **freed = &heap->freed[class_of(&size)], *memory = *freed;
    if (memory != NULL) {
        memcpy(freed, memory, sizeof *freed);
        return memory;
    }
    if ((size_t)(heap->end - heap->next) < size && add_block(heap, size) != 0)
        return NULL;
    heap->next += size;
    return heap->next - size;
}

void mr_paged_heap_free(struct mr_paged_heap *heap, void *memory, size_t size)
{
    void **freed = &heap->freed[class_of(&size)];
    memcpy(memory, freed, sizeof *freed);
    *freed = memory;
}

void mr_paged_heap_clear(struct mr_paged_heap *heap)
{
    while (heap->newest != NULL) {
        struct block *block = heap->newest;
        heap->newest = block->earlier;
        if (block->is_mapped)
            (void)munmap(block, block->size); /* fails only on a wrong address */
        else
            free(block);
    }
    mr_reservation_resize(&heap->reservation, 0);
    mr_file_close(&heap->file);
    *heap = (struct mr_paged_heap){heap->context, heap->reservation};
}

bool mr_paged_heap_has_spilled(const struct mr_paged_heap *heap)
{
    return heap->file_size > 0;
}

static void release(void *heap)
{
    mr_paged_heap_clear(heap);
}

struct mr_paged_heap *mr_paged_heap_new(struct mr_operator_context *context)
{
    struct mr_paged_heap *heap = MR_NEW(context->arena, struct mr_paged_heap);
    *heap = (struct mr_paged_heap){context, {context->budget}};
    mr_arena_defer(context->arena, release, heap);
    return heap;
}
