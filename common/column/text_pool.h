/* Memory for the bytes of texts: padded, never moved, and reused after each clear. */
#pragma once

#include "common/base/memory.h"

/* A zeroed pool is ready for use. */
struct mr_text_pool {
    char *next;
    size_t room;
    struct mr_text_block *blocks;
    size_t size; /* of all its blocks */
};

void mr_text_pool_grow(struct mr_text_pool *pool, size_t size);
void mr_text_pool_clear(struct mr_text_pool *pool);
void mr_text_pool_free(struct mr_text_pool *pool);

/* Room for a text of at most `size` bytes, which mr_text_pool_keep then claims. */
MR_INLINE char *mr_text_pool_reserve(struct mr_text_pool *pool, size_t size)
{
    if (MR_UNLIKELY(size >= pool->room))
        mr_text_pool_grow(pool, size);
    return pool->next;
}

MR_INLINE struct mr_slice mr_text_pool_keep(struct mr_text_pool *pool, size_t size)
{
    struct mr_slice text = {pool->next, size};
    pool->next += size;
    pool->room -= size;
    return text;
}

MR_INLINE struct mr_slice mr_text_pool_copy(struct mr_text_pool *pool, struct mr_slice text)
{
    memcpy(mr_text_pool_reserve(pool, text.size), text.data, text.size);
    return mr_text_pool_keep(pool, text.size);
}
