/* Small allocations for a structure of pointers that may outgrow the memory. Past its share of the
 * budget it maps a scratch file, whose pages the kernel writes out and reads back as it sees fit.
 */
#pragma once

#include "jobs/operators/operator.h"

/* It lives as long as the context's arena. */
struct mr_paged_heap;

struct mr_paged_heap *mr_paged_heap_new(struct mr_operator_context *context);
/* NULL with the context's error filled. */
void *mr_paged_heap_allocate(struct mr_paged_heap *heap, size_t size);
/* `size` is the one that was asked for. */
void mr_paged_heap_free(struct mr_paged_heap *heap, void *memory, size_t size);
/* Frees all that it has given. */
void mr_paged_heap_clear(struct mr_paged_heap *heap);
bool mr_paged_heap_has_spilled(const struct mr_paged_heap *heap);
