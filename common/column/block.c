/* A block is its row count and width, 32 bits each, and then each column:
 *
 *   form, scale and whether there are NULLs, a byte each; if there are, a flag byte for each row
 *   integers   the least, in 8 bytes; a byte count; each one's excess over the least, in so many
 *   texts      their sizes as integers, then their bytes
 *   decimals   16 bytes of units and one of scale each
 *   the rest   as in memory
 *
 * NULL rows hold zeros, so the same rows always give the same bytes. */
#include "common/column/block.h"

enum { HEAD_SIZE = 8, COLUMN_HEAD_SIZE = 3, INTEGERS_HEAD_SIZE = 9, DECIMAL_SIZE = 17 };

static char *extend(struct mr_buffer *into, size_t size)
{
    char *to = mr_buffer_reserve(into, size);
    into->size += size;
    return to;
}

static void put_integers(struct mr_buffer *into, const int64_t *values, size_t count)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = MR_MIN(least, values[i]);
        most = MR_MAX(most, values[i]);
    }
    size_t size =
        least < most ? 8 - (size_t)__builtin_clzll((uint64_t)most - (uint64_t)least) / 8 : 0;
    char *to = extend(into, INTEGERS_HEAD_SIZE + count * size);
    mr_store64(to, htole64((uint64_t)least));
    to[8] = (char)size;
    to += INTEGERS_HEAD_SIZE;
    for (size_t i = 0; i < count; i++)
        mr_store64(to + i * size, htole64((uint64_t)values[i] - (uint64_t)least));
}

static void put_texts(struct mr_buffer *into, const struct mr_vector *vector,
                      struct mr_selection selection)
{
    int64_t sizes[MR_CHUNK_ROWS];
    size_t total = 0;
    sizes[0] = 0; /* or GCC warns of a chunk with no rows */
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        sizes[i] = mr_is_null(vector, row) ? 0 : (int64_t)vector->texts[row].size;
        total += (size_t)sizes[i];
    }
    put_integers(into, sizes, selection.count);
    char *to = extend(into, total);
    for (size_t i = 0; i < selection.count; i++) {
        if (sizes[i] > 0)
            mr_padded_copy(to, vector->texts[mr_selected_row(selection, i)]);
        to += sizes[i];
    }
}

MR_INLINE void put_sized(char *to, const struct mr_vector *vector, struct mr_selection selection,
                         size_t size)
{
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        memcpy(to + i * size,
               mr_is_null(vector, row) ? mr_padding : (const char *)vector->values + row * size,
               size);
    }
}

static void put_decimals(char *to, const struct mr_vector *vector, struct mr_selection selection)
{
    for (size_t i = 0; i < selection.count; i++, to += DECIMAL_SIZE) {
        size_t row = mr_selected_row(selection, i);
        struct mr_decimal number =
            mr_is_null(vector, row) ? (struct mr_decimal){0} : vector->decimals[row];
        memcpy(to, &number.units, sizeof number.units);
        to[DECIMAL_SIZE - 1] = (char)number.scale;
    }
}

static void put_values(struct mr_buffer *into, const struct mr_vector *vector,
                       struct mr_selection selection)
{
    int64_t integers[MR_CHUNK_ROWS];
    size_t count = selection.count;
    switch (vector->form) {
    case MR_FORM_BOOLEANS:
        put_sized(extend(into, count), vector, selection, 1);
        break;
    case MR_FORM_INTEGERS:
        put_sized((char *)integers, vector, selection, sizeof(int64_t));
        put_integers(into, integers, count);
        break;
    case MR_FORM_DECIMALS:
        put_decimals(extend(into, count * DECIMAL_SIZE), vector, selection);
        break;
    case MR_FORM_DOUBLES:
        put_sized(extend(into, count * sizeof(double)), vector, selection, sizeof(double));
        break;
    case MR_FORM_INTERVALS:
        put_sized(extend(into, count * sizeof(struct mr_interval)), vector, selection,
                  sizeof(struct mr_interval));
        break;
    case MR_FORM_TEXTS:
        put_texts(into, vector, selection);
        break;
    }
}

static void put_column(struct mr_buffer *into, struct mr_vector vector,
                       struct mr_selection selection)
{
    char *head = mr_buffer_reserve(into, COLUMN_HEAD_SIZE + selection.count);
    bool has_nulls = false;
    for (size_t i = 0; vector.nulls != NULL && i < selection.count; i++)
        has_nulls |= head[COLUMN_HEAD_SIZE + i] = (char)vector.nulls[mr_selected_row(selection, i)];
    head[0] = (char)vector.form;
    head[1] = (char)(vector.form == MR_FORM_INTEGERS ? vector.scale : 0);
    head[2] = (char)has_nulls;
    into->size += COLUMN_HEAD_SIZE + (has_nulls ? selection.count : 0);
    vector.nulls = has_nulls ? vector.nulls : NULL;
    put_values(into, &vector, selection);
}

void mr_block_encode(struct mr_buffer *into, const struct mr_chunk *chunk)
{
    char *head = extend(into, HEAD_SIZE);
    mr_store32(head, htole32((uint32_t)chunk->selection.count));
    mr_store32(head + 4, htole32((uint32_t)chunk->width));
    for (size_t i = 0; i < chunk->width; i++)
        put_column(into, chunk->vectors[i], chunk->selection);
}

/* NULL if the block ends first. */
static const char *take(struct mr_slice *block, size_t size)
{
    if (size > block->size)
        return NULL;
    *block = mr_slice_from(*block, size);
    return block->data - size;
}

static bool take_integers(struct mr_slice *block, int64_t *values, size_t count)
{
    const char *head = take(block, INTEGERS_HEAD_SIZE);
    size_t size = head != NULL ? (unsigned char)head[8] : SIZE_MAX;
    const char *from = size <= 8 ? take(block, count * size) : NULL;
    if (from == NULL)
        return false;
    uint64_t least = le64toh(mr_load64(head));
    uint64_t mask = size == 0 ? 0 : UINT64_MAX >> (64 - 8 * size);
    for (size_t i = 0; i < count; i++)
        values[i] = (int64_t)(least + (le64toh(mr_load64(from + i * size)) & mask));
    return true;
}

static bool take_texts(struct mr_slice *block, struct mr_slice *texts, size_t count)
{
    int64_t sizes[MR_CHUNK_ROWS];
    if (!take_integers(block, sizes, count))
        return false;
    struct mr_slice rest = *block;
    for (size_t i = 0; i < count; i++) {
        texts[i] = (struct mr_slice){take(&rest, (size_t)sizes[i]), (size_t)sizes[i]};
        if (texts[i].data == NULL)
            return false;
    }
    *block = rest;
    return true;
}

static bool take_decimals(struct mr_slice *block, struct mr_decimal *decimals, size_t count)
{
    const char *from = take(block, count * DECIMAL_SIZE);
    for (size_t i = 0; from != NULL && i < count; i++, from += DECIMAL_SIZE) {
        memcpy(&decimals[i].units, from, sizeof decimals[i].units);
        decimals[i].scale = (unsigned char)from[DECIMAL_SIZE - 1];
        if (decimals[i].scale > MR_DECIMAL_PLACES_MAX)
            return false;
    }
    return from != NULL;
}

static bool take_values(struct mr_slice *block, struct mr_vector *vector, size_t count)
{
    if (vector->form == MR_FORM_INTEGERS)
        return take_integers(block, vector->integers, count);
    if (vector->form == MR_FORM_TEXTS)
        return take_texts(block, vector->texts, count);
    if (vector->form == MR_FORM_DECIMALS)
        return take_decimals(block, vector->decimals, count);
    size_t size = count * mr_form_size(vector->form);
    const char *from = take(block, size);
    if (from != NULL)
        memcpy(vector->values, from, size);
    return from != NULL;
}

static size_t values_size(const struct mr_vector *vector, size_t count)
{
    size_t size = count * mr_form_size(vector->form);
    return size + -size % sizeof(int64_t);
}

static bool take_column(struct mr_slice *block, struct mr_buffer *values, struct mr_vector *vector,
                        size_t count)
{
    const unsigned char *head = (const unsigned char *)take(block, COLUMN_HEAD_SIZE);
    if (head == NULL || head[0] > MR_FORM_TEXTS || head[1] > MR_DECIMAL_SCALE_MAX)
        return false;
    *vector = (struct mr_vector){head[0], head[1]};
    if (head[2] && (vector->nulls = (uint8_t *)take(block, count)) == NULL)
        return false;
    vector->values = extend(values, values_size(vector, count));
    return take_values(block, vector, count);
}

static bool take_chunk(struct mr_block_decoder *decoder, struct mr_slice block,
                       struct mr_chunk *chunk)
{
    const char *head = take(&block, HEAD_SIZE);
    if (head == NULL)
        return false;
    size_t count = le32toh(mr_load32(head)), width = le32toh(mr_load32(head + 4));
    if (count > MR_CHUNK_ROWS || width > block.size / COLUMN_HEAD_SIZE)
        return false;
    void *vectors = mr_buffer_reserve(&decoder->vectors, width * sizeof(struct mr_vector));
    *chunk = (struct mr_chunk){vectors, width, {NULL, count}};
    decoder->values.size = 0;
    for (size_t i = 0; i < width; i++)
        if (!take_column(&block, &decoder->values, &chunk->vectors[i], count))
            return false;
    /* The values may have moved as they grew. */
    for (size_t i = 0, at = 0; i < width; at += values_size(&chunk->vectors[i++], count))
        chunk->vectors[i].values = decoder->values.data + at;
    return block.size == 0;
}

int mr_block_decode(struct mr_block_decoder *decoder, struct mr_slice block, struct mr_chunk *chunk,
                    struct mr_error *error)
{
    if (!take_chunk(decoder, block, chunk))
        return mr_fail(error, MR_ERROR_SYSTEM, "a block of rows is damaged");
    return 0;
}

void mr_block_decoder_free(struct mr_block_decoder *decoder)
{
    mr_buffer_free(&decoder->vectors);
    mr_buffer_free(&decoder->values);
}
