/* NULL rows hold zeros here, so that rescaling and widening need not look at the flags. */
#include "common/column/builder.h"

#include <stdlib.h>

void mr_vector_builder_init(struct mr_vector_builder *builder, struct mr_type type)
{
    enum mr_vector_form form = mr_form_of(type);
    *builder = (struct mr_vector_builder){.vector.form = form, .first_form = form};
}

void mr_vector_builder_clear(struct mr_vector_builder *builder)
{
    builder->vector = (struct mr_vector){builder->first_form, .values = builder->vector.values};
    builder->count = 0;
    mr_text_pool_clear(&builder->texts);
}

void mr_vector_builder_free(struct mr_vector_builder *builder)
{
    free(builder->vector.values);
    free(builder->nulls);
    mr_text_pool_free(&builder->texts);
    *builder = (struct mr_vector_builder){.vector.form = builder->first_form,
                                          .first_form = builder->first_form,
                                          .borrows_texts = builder->borrows_texts};
}

size_t mr_vector_builder_size(const struct mr_vector_builder *builder)
{
    return builder->values_size + (builder->nulls != NULL ? builder->capacity : 0) +
           builder->texts.size;
}

static void fit_values(struct mr_vector_builder *builder)
{
    size_t size = builder->capacity * mr_form_size(builder->vector.form);
    if (size <= builder->values_size)
        return;
    builder->vector.values = mr_reallocate(builder->vector.values, size + MR_PADDING, 1);
    builder->values_size = size;
}

static void grow(struct mr_vector_builder *builder, size_t more)
{
    builder->capacity = MR_MAX(builder->count + more, builder->capacity * 3 / 2 + 16);
    fit_values(builder);
    if (builder->nulls == NULL)
        return;
    builder->nulls = mr_reallocate(builder->nulls, builder->capacity + MR_PADDING, 1);
    if (builder->vector.nulls != NULL)
        builder->vector.nulls = builder->nulls;
}

MR_INLINE void reserve(struct mr_vector_builder *builder, size_t more)
{
    if (MR_UNLIKELY(builder->count + more > builder->capacity))
        grow(builder, more);
}

/* Returns the flags of the rows to come. */
static uint8_t *flag_nulls(struct mr_vector_builder *builder)
{
    if (builder->nulls == NULL)
        builder->nulls = mr_reallocate(NULL, builder->capacity + MR_PADDING, 1);
    if (builder->vector.nulls == NULL)
        builder->vector.nulls = memset(builder->nulls, 0, builder->count);
    return builder->nulls + builder->count;
}

static void widen(struct mr_vector_builder *builder)
{
    struct mr_vector *vector = &builder->vector;
    if (vector->form == MR_FORM_DECIMALS)
        return;
    vector->form = MR_FORM_DECIMALS;
    fit_values(builder);
    for (size_t row = builder->count; row-- > 0;) { /* backwards, since they share their memory */
        struct mr_decimal number = {(int64_t)mr_load64(vector->integers + row), vector->scale};
        memcpy(vector->decimals + row, &number, sizeof number);
    }
    vector->scale = 0;
}

static bool raise_scale(struct mr_vector_builder *builder, int scale)
{
    struct mr_vector *vector = &builder->vector;
    int64_t factor = (int64_t)mr_powers_of_ten[scale - vector->scale], limit = INT64_MAX / factor;
    for (size_t row = 0; row < builder->count; row++)
        if (vector->integers[row] > limit || vector->integers[row] < -limit)
            return false;
    for (size_t row = 0; row < builder->count; row++)
        vector->integers[row] *= factor;
    vector->scale = scale;
    return true;
}

/* Stores the next row, without counting it. */
static void put_number(struct mr_vector_builder *builder, struct mr_decimal number)
{
    struct mr_vector *vector = &builder->vector;
    if (vector->form == MR_FORM_INTEGERS && mr_decimal_is_short(number) &&
        (number.scale <= vector->scale || raise_scale(builder, number.scale)) &&
        !__builtin_mul_overflow((int64_t)number.units,
                                (int64_t)mr_powers_of_ten[vector->scale - number.scale],
                                &vector->integers[builder->count]))
        return;
    widen(builder);
    vector->decimals[builder->count] = number;
}

/* Sets the flags of the rows to come. Returns them, or NULL if none is set. */
static const uint8_t *gather_nulls(struct mr_vector_builder *builder, const struct mr_vector *from,
                                   const uint32_t *rows, size_t count)
{
    int has_nulls = from->nulls != NULL;
    for (size_t i = 0; i < count; i++)
        has_nulls |= rows[i] == MR_NO_ROW;
    if (!has_nulls) {
        if (builder->vector.nulls != NULL)
            memset(builder->nulls + builder->count, 0, count);
        return NULL;
    }
    uint8_t *nulls = flag_nulls(builder);
    for (size_t i = 0; i < count; i++)
        nulls[i] = rows[i] == MR_NO_ROW || mr_is_null(from, rows[i]);
    return nulls;
}

MR_INLINE void gather_sized(char *to, const char *from, const uint32_t *rows, const uint8_t *nulls,
                            size_t count, size_t size)
{
    static const char zeros[sizeof(struct mr_decimal)];
    if (nulls == NULL)
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * size, from + rows[i] * size, size);
    else
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * size, nulls[i] ? zeros : from + rows[i] * size, size);
}

static void gather_values(struct mr_vector_builder *builder, const struct mr_vector *from,
                          const uint32_t *rows, const uint8_t *nulls, size_t count)
{
    size_t size = mr_form_size(from->form);
    char *to = (char *)builder->vector.values + builder->count * size;
    if (size == 8)
        gather_sized(to, from->values, rows, nulls, count, 8);
    else if (size == 16)
        gather_sized(to, from->values, rows, nulls, count, 16);
    else if (size == 1)
        gather_sized(to, from->values, rows, nulls, count, 1);
    else
        gather_sized(to, from->values, rows, nulls, count, sizeof(struct mr_decimal));
}

static void keep_texts(struct mr_vector_builder *builder, size_t count)
{
    struct mr_slice *texts = builder->vector.texts + builder->count;
    for (size_t i = 0; i < count; i++) {
        if (texts[i].size == 0) {
            texts[i] = MR_EMPTY_TEXT;
            continue;
        }
        mr_padded_copy(mr_text_pool_reserve(&builder->texts, texts[i].size), texts[i]);
        texts[i] = mr_text_pool_keep(&builder->texts, texts[i].size);
    }
}

/* Tries to bring the builder to the form and scale of `from`. */
static bool conform(struct mr_vector_builder *builder, const struct mr_vector *from)
{
    struct mr_vector *vector = &builder->vector;
    if (from->form == MR_FORM_DECIMALS)
        widen(builder);
    if (from->form != MR_FORM_INTEGERS)
        return true;
    if (vector->form == MR_FORM_INTEGERS && from->scale > vector->scale &&
        !raise_scale(builder, from->scale))
        widen(builder);
    return vector->form == MR_FORM_INTEGERS && vector->scale == from->scale;
}

void mr_vector_gather(struct mr_vector_builder *builder, const struct mr_vector *from,
                      const uint32_t *rows, size_t count)
{
    if (count == 0)
        return;
    reserve(builder, count);
    const uint8_t *nulls = gather_nulls(builder, from, rows, count);
    if (nulls != NULL && memchr(nulls, 0, count) == NULL) {
        mr_vector_append_nulls(builder, count);
    } else if (conform(builder, from)) {
        gather_values(builder, from, rows, nulls, count);
        if (from->form == MR_FORM_TEXTS && !builder->borrows_texts)
            keep_texts(builder, count);
        builder->count += count;
    } else {
        for (size_t i = 0; i < count; i++, builder->count++)
            put_number(builder, nulls != NULL && nulls[i] ? (struct mr_decimal){0}
                                                          : mr_number_at(from, rows[i]));
    }
}

static void append_integers(struct mr_vector_builder *builder, const int64_t *restrict from,
                            struct mr_selection selection)
{
    reserve(builder, selection.count);
    int64_t *restrict to = builder->vector.integers + builder->count;
    for (size_t i = 0; i < selection.count; i++)
        to[i] = from[mr_selected_row(selection, i)];
    if (builder->vector.nulls != NULL)
        memset(builder->nulls + builder->count, 0, selection.count);
    builder->count += selection.count;
}

void mr_vector_append(struct mr_vector_builder *builder, const struct mr_vector *from,
                      struct mr_selection selection)
{
    if (from->form == MR_FORM_INTEGERS && from->nulls == NULL && selection.count > 0 &&
        conform(builder, from)) {
        append_integers(builder, from->integers, selection);
        return;
    }
    uint32_t rows[MR_CHUNK_ROWS];
    for (size_t first = 0; first < selection.count; first += MR_CHUNK_ROWS) {
        size_t count = MR_MIN(selection.count - first, MR_CHUNK_ROWS);
        for (size_t i = 0; i < count; i++)
            rows[i] = (uint32_t)mr_selected_row(selection, first + i);
        mr_vector_gather(builder, from, rows, count);
    }
}

void mr_vector_append_nulls(struct mr_vector_builder *builder, size_t count)
{
    if (count == 0)
        return;
    reserve(builder, count);
    size_t size = mr_form_size(builder->vector.form);
    memset(flag_nulls(builder), 1, count);
    memset((char *)builder->vector.values + builder->count * size, 0, count * size);
    builder->count += count;
}

void mr_vector_append_scalar(struct mr_vector_builder *builder, struct mr_scalar value)
{
    if (value.is_null) {
        mr_vector_append_nulls(builder, 1);
        return;
    }
    reserve(builder, 1);
    struct mr_vector *vector = &builder->vector;
    size_t row = builder->count;
    if (vector->nulls != NULL)
        vector->nulls[row] = 0;
    switch (value.form) {
    case MR_FORM_BOOLEANS:
        vector->booleans[row] = value.boolean;
        break;
    case MR_FORM_INTEGERS:
        put_number(builder, (struct mr_decimal){value.integer, 0});
        break;
    case MR_FORM_DECIMALS:
        put_number(builder, value.decimal);
        break;
    case MR_FORM_DOUBLES:
        vector->doubles[row] = value.real;
        break;
    case MR_FORM_INTERVALS:
        vector->intervals[row] = value.interval;
        break;
    case MR_FORM_TEXTS:
        vector->texts[row] =
            builder->borrows_texts ? value.text : mr_text_pool_copy(&builder->texts, value.text);
        break;
    }
    builder->count++;
}

static void release(void *builder)
{
    mr_chunk_builder_release(builder);
}

struct mr_chunk_builder *mr_chunk_builder_new(struct mr_arena *arena, mr_types types)
{
    struct mr_chunk_builder *builder = MR_NEW(arena, struct mr_chunk_builder);
    builder->columns = MR_NEW_ARRAY(arena, struct mr_vector_builder, types.count);
    builder->views = MR_NEW_ARRAY(arena, struct mr_vector, types.count);
    builder->width = types.count;
    for (size_t i = 0; i < types.count; i++)
        mr_vector_builder_init(&builder->columns[i], types.items[i]);
    mr_arena_defer(arena, release, builder);
    return builder;
}

void mr_chunk_builder_clear(struct mr_chunk_builder *builder)
{
    for (size_t i = 0; i < builder->width; i++)
        mr_vector_builder_clear(&builder->columns[i]);
    builder->count = 0;
}

void mr_chunk_builder_release(struct mr_chunk_builder *builder)
{
    for (size_t i = 0; i < builder->width; i++)
        mr_vector_builder_free(&builder->columns[i]);
    builder->count = 0;
}

size_t mr_chunk_builder_size(const struct mr_chunk_builder *builder)
{
    size_t size = 0;
    for (size_t i = 0; i < builder->width; i++)
        size += mr_vector_builder_size(&builder->columns[i]);
    return size;
}

void mr_chunk_append(struct mr_chunk_builder *builder, const struct mr_chunk *chunk)
{
    for (size_t i = 0; i < builder->width; i++)
        mr_vector_append(&builder->columns[i], &chunk->vectors[i], chunk->selection);
    builder->count += chunk->selection.count;
}

struct mr_chunk mr_chunk_builder_view(struct mr_chunk_builder *builder, size_t first)
{
    for (size_t i = 0; i < builder->width; i++)
        builder->views[i] = mr_vector_from(&builder->columns[i].vector, first);
    return (struct mr_chunk){
        builder->views, builder->width, {NULL, MR_MIN(builder->count - first, MR_CHUNK_ROWS)}};
}
