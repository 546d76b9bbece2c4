/* Vectors and chunks that own their memory and grow by appending, to any number of rows. Numbers
 * of different scales and forms may be mixed. Appending moves the arrays but not the texts. */
#pragma once

#include "common/column/text_pool.h"
#include "common/column/vector.h"

struct mr_vector_builder {
    struct mr_vector vector; /* what has been appended */
    size_t count;
    bool borrows_texts; /* set it if the texts outlive their use here, and they are not copied */

    enum mr_vector_form first_form;
    size_t capacity, values_size;
    uint8_t *nulls;
    struct mr_text_pool texts;
};

#define MR_NO_ROW UINT32_MAX

void mr_vector_builder_init(struct mr_vector_builder *builder, struct mr_type type);
/* Keeps its memory for the next rows. */
void mr_vector_builder_clear(struct mr_vector_builder *builder);
/* Leaves it empty and ready for use. */
void mr_vector_builder_free(struct mr_vector_builder *builder);
/* The bytes that it holds, for the budget. */
size_t mr_vector_builder_size(const struct mr_vector_builder *builder);

void mr_vector_append(struct mr_vector_builder *builder, const struct mr_vector *from,
                      struct mr_selection selection);
/* Rows in any order, with repeats. MR_NO_ROW gives NULL. */
void mr_vector_gather(struct mr_vector_builder *builder, const struct mr_vector *from,
                      const uint32_t *rows, size_t count);
void mr_vector_append_scalar(struct mr_vector_builder *builder, struct mr_scalar value);
void mr_vector_append_nulls(struct mr_vector_builder *builder, size_t count);

struct mr_chunk_builder {
    struct mr_vector_builder *columns;
    size_t width;
    size_t count; /* whoever appends to the columns one by one adds to it */
    struct mr_vector *views;
};

/* It is freed with `arena`. */
struct mr_chunk_builder *mr_chunk_builder_new(struct mr_arena *arena, mr_types types);
void mr_chunk_builder_clear(struct mr_chunk_builder *builder);
/* Clears it and gives back its memory. */
void mr_chunk_builder_release(struct mr_chunk_builder *builder);
size_t mr_chunk_builder_size(const struct mr_chunk_builder *builder);
void mr_chunk_append(struct mr_chunk_builder *builder, const struct mr_chunk *chunk);
/* Up to MR_CHUNK_ROWS rows from `first` on. Good until the next call on the builder. */
struct mr_chunk mr_chunk_builder_view(struct mr_chunk_builder *builder, size_t first);
