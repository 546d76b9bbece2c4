#include "common/base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/buffer.h"

enum { FIRST_BLOCK = 1024, LARGEST_SHARED_BLOCK = 256 * 1024 };

struct mr_arena_block {
    struct mr_arena_block *next;
    size_t used, capacity;
    alignas(max_align_t) char bytes[];
};

struct mr_arena_cleanup {
    struct mr_arena_cleanup *next;
    void (*release)(void *);
    void *object;
};

static _Noreturn void out_of_memory(void)
{
    (void)fputs("out of memory\n", stderr);
    abort();
}

void *mr_allocate(size_t count, size_t size)
{
    void *memory = calloc(MR_MAX(count, 1), MR_MAX(size, 1));
    if (memory == NULL)
        out_of_memory();
    return memory;
}

void *mr_reallocate(void *memory, size_t count, size_t size)
{
    memory = reallocarray(memory, MR_MAX(count, 1), MR_MAX(size, 1));
    if (memory == NULL)
        out_of_memory();
    return memory;
}

static struct mr_arena_block *add_block(struct mr_arena *arena, size_t needed)
{
    size_t doubled = arena->blocks != NULL ? 2 * arena->blocks->capacity : FIRST_BLOCK;
    size_t usual = MR_MIN(doubled, LARGEST_SHARED_BLOCK);
    size_t capacity = MR_MAX(usual, needed);
    struct mr_arena_block *block = mr_allocate(1, sizeof *block + capacity + MR_PADDING);
    block->capacity = capacity;
    block->next = arena->blocks;
    arena->blocks = block;
    return block;
}

void *mr_arena_allocate(struct mr_arena *arena, size_t count, size_t size)
{
    size_t needed;
    if (__builtin_mul_overflow(count, size, &needed) || needed > SIZE_MAX / 4)
        out_of_memory();
    needed += -needed % alignof(max_align_t);
    struct mr_arena_block *block = arena->blocks;
    if (block == NULL || block->capacity - block->used < needed)
        block = add_block(arena, needed);
    block->used += needed;
    return block->bytes + block->used - needed;
}

char *mr_arena_copy(struct mr_arena *arena, struct mr_slice bytes)
{
    char *copy = mr_arena_allocate(arena, bytes.size + 1, 1);
    if (bytes.size > 0)
        memcpy(copy, bytes.data, bytes.size);
    return copy;
}

char *mr_arena_text(struct mr_arena *arena, const char *text)
{
    return mr_arena_copy(arena, mr_slice_of(text));
}

char *mr_arena_format(struct mr_arena *arena, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        out_of_memory();
    char *copy = mr_arena_text(arena, text);
    free(text);
    return copy;
}

void mr_arena_defer(struct mr_arena *arena, void (*release)(void *), void *object)
{
    struct mr_arena_cleanup *cleanup = MR_NEW(arena, struct mr_arena_cleanup);
    *cleanup = (struct mr_arena_cleanup){arena->cleanups, release, object};
    arena->cleanups = cleanup;
}

void mr_arena_free(struct mr_arena *arena)
{
    for (struct mr_arena_cleanup *at = arena->cleanups; at != NULL; at = at->next)
        at->release(at->object);
    struct mr_arena_block *block = arena->blocks;
    *arena = (struct mr_arena){0};
    while (block != NULL) {
        struct mr_arena_block *next = block->next;
        free(block);
        block = next;
    }
}

void *mr_list_allocate(struct mr_arena *arena, size_t count, size_t size)
{
    size_t capacity = 1;
    while (capacity < count)
        capacity *= 2;
    return count > 0 ? mr_arena_allocate(arena, capacity, size) : NULL;
}

void *mr_list_grow(struct mr_arena *arena, void *items, size_t count, size_t size)
{
    if (count == 0)
        return mr_arena_allocate(arena, 1, size);
    bool is_full = (count & (count - 1)) == 0;
    if (!is_full)
        return items;
    return memcpy(mr_arena_allocate(arena, 2 * count, size), items, count * size);
}

char *mr_texts_join(struct mr_arena *arena, mr_texts texts, const char *separator)
{
    struct mr_buffer joined = {0};
    for (size_t i = 0; i < texts.count; i++) {
        mr_buffer_append_text(&joined, i > 0 ? separator : "");
        mr_buffer_append_text(&joined, texts.items[i]);
    }
    return mr_buffer_finish(&joined, arena);
}

bool mr_texts_equal(mr_texts a, mr_texts b)
{
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++)
        equal = strcmp(a.items[i], b.items[i]) == 0;
    return equal;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void mr_texts_sort_distinct(mr_texts *texts)
{
    if (texts->count == 0)
        return;
    qsort((void *)texts->items, texts->count, sizeof *texts->items, compare_texts);
    size_t kept = 1;
    for (size_t i = 1; i < texts->count; i++)
        if (strcmp(texts->items[i], texts->items[kept - 1]) != 0)
            texts->items[kept++] = texts->items[i];
    texts->count = kept;
}

bool mr_sorted_texts_hold(mr_texts sorted, const char *text)
{
    return sorted.count > 0 && bsearch((const void *)&text, (const void *)sorted.items,
                                       sorted.count, sizeof text, compare_texts) != NULL;
}
