#include "common/column/text_pool.h"

#include <stdlib.h>

enum { FIRST_BLOCK = 512, LARGEST_SHARED_BLOCK = 64 * 1024 };

struct mr_text_block {
    struct mr_text_block *next;
    size_t capacity;
    char bytes[];
};

void mr_text_pool_grow(struct mr_text_pool *pool, size_t size)
{
    size_t usual = MR_MIN(pool->size + FIRST_BLOCK, LARGEST_SHARED_BLOCK);
    size_t capacity = MR_MAX(usual, size + 1);
    struct mr_text_block *block = mr_reallocate(NULL, sizeof *block + capacity + MR_PADDING, 1);
    *block = (struct mr_text_block){pool->blocks, capacity};
    *pool = (struct mr_text_pool){block->bytes, capacity, block, pool->size + capacity};
}

static void free_blocks(struct mr_text_block *block)
{
    while (block != NULL) {
        struct mr_text_block *next = block->next;
        free(block);
        block = next;
    }
}

void mr_text_pool_clear(struct mr_text_pool *pool)
{
    struct mr_text_block *kept = pool->blocks;
    if (kept == NULL || kept->capacity > LARGEST_SHARED_BLOCK) {
        mr_text_pool_free(pool);
        return;
    }
    free_blocks(kept->next);
    kept->next = NULL;
    *pool = (struct mr_text_pool){kept->bytes, kept->capacity, kept, kept->capacity};
}

void mr_text_pool_free(struct mr_text_pool *pool)
{
    free_blocks(pool->blocks);
    *pool = (struct mr_text_pool){0};
}
