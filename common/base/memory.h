/* Allocation. Running out of memory ends the process, so no caller checks for it: in an executor
 * that costs one attempt, and the daemons bound what they hold. */
#pragma once

#include "common/base/slice.h"

void *mr_allocate(size_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *mr_reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/* Memory that is freed all at once. A zeroed arena is ready for use. */
struct mr_arena {
    struct mr_arena_block *blocks;
    struct mr_arena_cleanup *cleanups;
};

void *mr_arena_allocate(struct mr_arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));                               /* zeroed */
char *mr_arena_copy(struct mr_arena *arena, struct mr_slice bytes); /* adds a terminator */
char *mr_arena_text(struct mr_arena *arena, const char *text);
char *mr_arena_format(struct mr_arena *arena, const char *format, ...) MR_PRINTF(2);
/* Calls `release(object)` when the arena is freed, latest first. */
void mr_arena_defer(struct mr_arena *arena, void (*release)(void *), void *object);
/* Leaves the arena empty and ready for use. */
void mr_arena_free(struct mr_arena *arena);

#define MR_NEW(arena, type) ((type *)mr_arena_allocate(arena, 1, sizeof(type)))
#define MR_NEW_ARRAY(arena, type, count) ((type *)mr_arena_allocate(arena, count, sizeof(type)))

/* An array in an arena. Its capacity is implied by its count, so grow only lists that MR_PUSH
 * has built from empty. */
#define MR_LIST(type)                                                                              \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
    }

/* Appends a zeroed item and yields its address, which is good until the next push. */
#define MR_PUSH(arena, list)                                                                       \
    ((list).items = mr_list_grow(arena, (list).items, (list).count, sizeof(*(list).items)),        \
     &(list).items[(list).count++])

#define MR_EACH(item, list)                                                                        \
    for (__typeof__(*(list).items) *(item) = (list).items;                                         \
         (list).count > 0 && (item) < (list).items + (list).count; (item)++)

/* Zeroed items for a list of `count`, to which more can be pushed. NULL for none. */
void *mr_list_allocate(struct mr_arena *arena, size_t count, size_t size);
void *mr_list_grow(struct mr_arena *arena, void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));

typedef MR_LIST(const char *) mr_texts;
typedef MR_LIST(struct mr_slice) mr_slices;
typedef MR_LIST(uint64_t) mr_numbers;

char *mr_texts_join(struct mr_arena *arena, mr_texts texts, const char *separator);
bool mr_texts_equal(mr_texts a, mr_texts b);
/* Sorts them by their bytes, and drops the repeats. */
void mr_texts_sort_distinct(mr_texts *texts);
bool mr_sorted_texts_hold(mr_texts sorted, const char *text);
