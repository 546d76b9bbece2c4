#include "jobs/operators/hash/key_words.h"

#include <math.h>

#include "common/column/hash.h"
#include "common/sort/record.h"

enum { SHORT_TEXT_MAX = 7, DICTIONARY_MAX = 1 << 16 };
enum { UNMET_TAG = 0xfd, LARGE_TAG = 0xfe };

#define NULL_WORD UINT64_MAX /* as a double, a NaN that is never stored */
#define UNMET_WORD (0x0101010101010101U * UNMET_TAG)

/* What the words of one vector are made with, and where they go. */
struct encoding {
    struct mr_key_words *column;
    const struct mr_vector *vector;
    struct mr_selection selection;
    bool may_add;
    uint64_t *words;
    size_t stride;
};

static size_t large_count(const struct mr_key_words *column)
{
    return column->large.size / sizeof(struct mr_slice);
}

MR_INLINE struct mr_slice large_value(const struct mr_key_words *column, size_t number)
{
    return ((const struct mr_slice *)column->large.data)[number];
}

/* The slots must have room. */
MR_INLINE uint64_t large_word(struct mr_key_words *column, struct mr_slice bytes, uint32_t hash,
                              bool may_add)
{
    size_t at = mr_slots_home(&column->slots, hash);
    uint32_t number;
    while ((number = mr_slots_seek(&column->slots, hash, &at)) != MR_NO_ROW &&
           !mr_padded_equal(large_value(column, number), bytes))
        at++;
    if (number == MR_NO_ROW && may_add) {
        number = (uint32_t)large_count(column);
        mr_slots_fill(&column->slots, at, hash, number);
        struct mr_slice copy = mr_text_pool_copy(&column->bytes, bytes);
        mr_buffer_append(&column->large, (struct mr_slice){(char *)&copy, sizeof copy});
    }
    return (uint64_t)number << 8 | LARGE_TAG;
}

static uint64_t word_of_large_bytes(const struct encoding *encoding, struct mr_slice bytes)
{
    struct mr_key_words *column = encoding->column;
    mr_slots_reserve(&column->slots, large_count(column) + 1);
    return large_word(column, bytes, mr_key_hash(bytes), encoding->may_add);
}

static uint64_t word_of_large_value(const struct encoding *encoding, size_t row)
{
    struct mr_key_words *column = encoding->column;
    column->scratch.size = 0;
    mr_key_put_scalar(&column->scratch, &column->field,
                      mr_scalar_at(column->field.type, encoding->vector, row));
    return word_of_large_bytes(encoding, mr_buffer_slice(&column->scratch));
}

MR_INLINE uint64_t word_of_short_text(struct mr_slice text)
{
    uint64_t mask = ((uint64_t)1 << 8 * text.size) - 1;
    return (le64toh(mr_load64(text.data)) & mask) << 8 | text.size;
}

MR_INLINE bool fits_word(int64_t units)
{
    return (uint64_t)units + ((uint64_t)1 << 55) < (uint64_t)1 << 56;
}

MR_INLINE uint64_t word_of_integer(const struct encoding *encoding, size_t row, int64_t units,
                                   int scale)
{
    for (; scale > 0 && units % 10 == 0; scale--)
        units /= 10;
    return MR_LIKELY(fits_word(units)) ? (uint64_t)units << 8 | (unsigned)scale
                                       : word_of_large_value(encoding, row);
}

static uint64_t word_of_decimal(const struct encoding *encoding, size_t row)
{
    struct mr_decimal number = mr_decimal_normalize(encoding->vector->decimals[row]);
    return number.units == (int64_t)number.units
               ? word_of_integer(encoding, row, (int64_t)number.units, number.scale)
               : word_of_large_value(encoding, row);
}

static uint64_t word_of_double(double real)
{
    if (isnan(real))
        return 0x7ff8000000000000U;
    return real == 0 ? 0 : mr_load64(&real);
}

MR_INLINE uint64_t word_of(const struct encoding *encoding, const struct mr_vector *vector,
                           enum mr_vector_form form, size_t row)
{
    switch (form) {
    case MR_FORM_BOOLEANS:
        return (uint64_t)vector->booleans[row] << 8;
    case MR_FORM_INTEGERS:
        return word_of_integer(encoding, row, vector->integers[row], vector->scale);
    case MR_FORM_DECIMALS:
        return word_of_decimal(encoding, row);
    case MR_FORM_DOUBLES:
        return word_of_double(vector->doubles[row]);
    case MR_FORM_TEXTS:
        return vector->texts[row].size <= SHORT_TEXT_MAX
                   ? word_of_short_text(vector->texts[row])
                   : word_of_large_bytes(encoding, vector->texts[row]);
    case MR_FORM_INTERVALS:
        break;
    }
    return word_of_large_value(encoding, row);
}

MR_INLINE void encode_values(const struct encoding *encoding, enum mr_vector_form form)
{
    const struct encoding local = *encoding;
    const struct mr_vector vector = *encoding->vector;
    for (size_t i = 0; i < local.selection.count; i++) {
        size_t row = mr_selected_row(local.selection, i);
        local.words[i * local.stride] =
            mr_is_null(&vector, row) ? NULL_WORD : word_of(encoding, &vector, form, row);
    }
}

/* The usual case, in a loop with no branch. False unless it is that. */
static bool encode_whole_numbers(const struct encoding *encoding)
{
    const struct encoding local = *encoding;
    const int64_t *integers = local.vector->integers;
    if (local.vector->nulls != NULL || local.vector->scale != 0)
        return false;
    bool all_fit = true;
    for (size_t i = 0; i < local.selection.count; i++) {
        int64_t units = integers[mr_selected_row(local.selection, i)];
        all_fit &= fits_word(units);
        local.words[i * local.stride] = (uint64_t)units << 8;
    }
    return all_fit;
}

/* Long texts are hashed first and looked up after, so that their slots can be fetched ahead. */
static void encode_texts(const struct encoding *encoding)
{
    const struct encoding local = *encoding;
    const struct mr_vector vector = *encoding->vector;
    struct {
        uint16_t index, row;
        uint32_t hash;
    } longs[MR_CHUNK_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < local.selection.count; i++) {
        size_t row = mr_selected_row(local.selection, i);
        if (mr_is_null(&vector, row)) {
            local.words[i * local.stride] = NULL_WORD;
        } else if (vector.texts[row].size <= SHORT_TEXT_MAX) {
            local.words[i * local.stride] = word_of_short_text(vector.texts[row]);
        } else {
            longs[count].index = (uint16_t)i;
            longs[count].row = (uint16_t)row;
            longs[count++].hash = mr_key_hash(vector.texts[row]);
        }
    }
    if (count > 0)
        mr_slots_reserve(&local.column->slots, large_count(local.column) + count);
    for (size_t i = 0; i < count; i++) {
        if (i + MR_PREFETCH_DISTANCE < count)
            mr_slots_prefetch(&local.column->slots, longs[i + MR_PREFETCH_DISTANCE].hash);
        local.words[longs[i].index * local.stride] =
            large_word(local.column, vector.texts[longs[i].row], longs[i].hash, local.may_add);
    }
}

static void encode_coded_texts(const struct encoding *encoding)
{
    const struct encoding local = *encoding;
    const struct mr_vector vector = *encoding->vector;
    struct mr_buffer *coded = &local.column->coded;
    size_t size = vector.dictionary->count * sizeof(uint64_t);
    if (coded->size != size || local.column->serial != vector.dictionary->serial) {
        coded->size = 0;
        memset(mr_buffer_reserve(coded, size), UNMET_TAG, size);
        coded->size = size;
        local.column->serial = vector.dictionary->serial;
    }
    const uint32_t *codes = vector.dictionary->codes;
    for (size_t i = 0; i < local.selection.count; i++) {
        size_t row = mr_selected_row(local.selection, i);
        if (mr_is_null(&vector, row)) {
            local.words[i * local.stride] = NULL_WORD;
            continue;
        }
        uint64_t *word = (uint64_t *)coded->data + codes[row];
        if (MR_UNLIKELY(*word == UNMET_WORD))
            *word = word_of(encoding, encoding->vector, MR_FORM_TEXTS, row);
        local.words[i * local.stride] = *word;
    }
}

void mr_key_words_encode(struct mr_key_words *column, const struct mr_vector *vector,
                         struct mr_selection selection, bool may_add, uint64_t *words,
                         size_t stride)
{
    struct encoding encoding = {column, vector, selection, may_add, words, stride};
    if (vector->form == MR_FORM_INTEGERS && encode_whole_numbers(&encoding))
        return;
    if (vector->form == MR_FORM_INTEGERS)
        encode_values(&encoding, MR_FORM_INTEGERS);
    else if (vector->form != MR_FORM_TEXTS)
        encode_values(&encoding, vector->form);
    else if (vector->dictionary != NULL && vector->dictionary->count <= DICTIONARY_MAX)
        encode_coded_texts(&encoding);
    else
        encode_texts(&encoding);
}

static void decode_texts(struct mr_key_words *column, const uint64_t *words, size_t stride,
                         size_t count, struct mr_vector_builder *into)
{
    struct mr_slice texts[MR_CHUNK_ROWS];
    uint8_t nulls[MR_CHUNK_ROWS];
    struct mr_vector vector = {.form = MR_FORM_TEXTS, .texts = texts};
    column->scratch.size = 0;
    char *shorts = mr_buffer_reserve(&column->scratch, count * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++, shorts += sizeof(uint64_t)) {
        uint64_t word = words[i * stride];
        mr_store64(shorts, htole64(word >> 8));
        nulls[i] = word == NULL_WORD;
        if (nulls[i])
            vector.nulls = nulls;
        texts[i] = (uint8_t)word == LARGE_TAG
                       ? large_value(column, word >> 8)
                       : (struct mr_slice){shorts, nulls[i] ? 0 : (uint8_t)word};
    }
    mr_vector_append(into, &vector, (struct mr_selection){.count = count});
}

/* False, with nothing appended, unless all the words are small whole numbers. */
static bool decode_integers(const uint64_t *words, size_t stride, size_t count,
                            struct mr_vector_builder *into)
{
    int64_t integers[MR_CHUNK_ROWS];
    uint8_t tags = 0;
    for (size_t i = 0; i < count; i++) {
        tags |= (uint8_t)words[i * stride];
        integers[i] = (int64_t)words[i * stride] >> 8;
    }
    if (tags == 0)
        mr_vector_append(into, &(struct mr_vector){.form = MR_FORM_INTEGERS, .integers = integers},
                         (struct mr_selection){.count = count});
    return tags == 0;
}

static struct mr_scalar value_of(struct mr_key_words *column, uint64_t word)
{
    struct mr_scalar value = mr_null_scalar(column->field.type);
    value.is_null = word == NULL_WORD;
    if (value.is_null)
        return value;
    if (value.form == MR_FORM_DOUBLES) {
        memcpy(&value.real, &word, sizeof word);
    } else if ((uint8_t)word == LARGE_TAG) {
        struct mr_slice key = large_value(column, word >> 8);
        value = mr_key_take_scalar(&key, &column->field, &column->bytes);
    } else if (value.form == MR_FORM_DECIMALS) {
        value.decimal = (struct mr_decimal){(int64_t)word >> 8, (uint8_t)word};
    } else if (value.form == MR_FORM_BOOLEANS) {
        value.boolean = word != 0;
    } else {
        value.integer = (int64_t)word >> 8;
    }
    return value;
}

void mr_key_words_decode(struct mr_key_words *column, const uint64_t *words, size_t stride,
                         size_t count, struct mr_vector_builder *into)
{
    enum mr_vector_form form = mr_form_of(column->field.type);
    if (form == MR_FORM_TEXTS)
        decode_texts(column, words, stride, count, into);
    else if (form != MR_FORM_INTEGERS || !decode_integers(words, stride, count, into))
        for (size_t i = 0; i < count; i++)
            mr_vector_append_scalar(into, value_of(column, words[i * stride]));
}

size_t mr_key_words_size(const struct mr_key_words *column)
{
    return column->slots.capacity * sizeof(uint64_t) + column->large.capacity + column->bytes.size +
           column->coded.capacity;
}

void mr_key_words_free(struct mr_key_words *column)
{
    mr_slots_free(&column->slots);
    mr_buffer_free(&column->large);
    mr_text_pool_free(&column->bytes);
    mr_buffer_free(&column->scratch);
    mr_buffer_free(&column->coded);
}
