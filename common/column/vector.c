#include "common/column/vector.h"

const char mr_padding[MR_PADDING];

struct mr_selection mr_selection_part(struct mr_selection selection, size_t first, size_t count,
                                      uint16_t room[MR_CHUNK_ROWS])
{
    if (selection.rows != NULL)
        return (struct mr_selection){selection.rows + first, count};
    if (first == 0)
        return (struct mr_selection){NULL, count};
    for (size_t i = 0; i < count; i++)
        room[i] = (uint16_t)(first + i);
    return (struct mr_selection){room, count};
}

enum mr_vector_form mr_form_of(struct mr_type type)
{
    switch (type.kind) {
    case MR_TYPE_NULL:
    case MR_TYPE_BOOLEAN:
        return MR_FORM_BOOLEANS;
    case MR_TYPE_NUMBER:
    case MR_TYPE_DATE:
    case MR_TYPE_TIMESTAMP:
        return MR_FORM_INTEGERS;
    case MR_TYPE_DOUBLE:
        return MR_FORM_DOUBLES;
    case MR_TYPE_INTERVAL:
        return MR_FORM_INTERVALS;
    default:
        return MR_FORM_TEXTS;
    }
}

size_t mr_form_size(enum mr_vector_form form)
{
    static const uint8_t sizes[] = {
        [MR_FORM_BOOLEANS] = sizeof(uint8_t),
        [MR_FORM_INTEGERS] = sizeof(int64_t),
        [MR_FORM_DECIMALS] = sizeof(struct mr_decimal),
        [MR_FORM_DOUBLES] = sizeof(double),
        [MR_FORM_INTERVALS] = sizeof(struct mr_interval),
        [MR_FORM_TEXTS] = sizeof(struct mr_slice),
    };
    return sizes[form];
}

struct mr_vector mr_vector_from(const struct mr_vector *vector, size_t first)
{
    struct mr_vector rest = *vector;
    rest.dictionary = NULL;
    if (first > 0)
        rest.values = (char *)vector->values + first * mr_form_size(vector->form);
    if (vector->nulls != NULL)
        rest.nulls += first;
    return rest;
}

struct mr_scalar mr_null_scalar(struct mr_type type)
{
    return (struct mr_scalar){type.kind == MR_TYPE_NUMBER ? MR_FORM_DECIMALS : mr_form_of(type),
                              .is_null = true};
}

struct mr_scalar mr_scalar_at(struct mr_type type, const struct mr_vector *vector, size_t row)
{
    if (mr_is_null(vector, row) || type.kind == MR_TYPE_NULL)
        return mr_null_scalar(type);
    switch (vector->form) {
    case MR_FORM_BOOLEANS:
        return (struct mr_scalar){MR_FORM_BOOLEANS, .boolean = vector->booleans[row]};
    case MR_FORM_DOUBLES:
        return (struct mr_scalar){MR_FORM_DOUBLES, .real = vector->doubles[row]};
    case MR_FORM_INTERVALS:
        return (struct mr_scalar){MR_FORM_INTERVALS, .interval = vector->intervals[row]};
    case MR_FORM_TEXTS:
        return (struct mr_scalar){MR_FORM_TEXTS, .text = vector->texts[row]};
    default:
        if (type.kind == MR_TYPE_NUMBER)
            return (struct mr_scalar){MR_FORM_DECIMALS, .decimal = mr_number_at(vector, row)};
        return (struct mr_scalar){MR_FORM_INTEGERS, .integer = vector->integers[row]};
    }
}

struct mr_scalar mr_scalar_copy(struct mr_arena *arena, struct mr_scalar value)
{
    if (value.form == MR_FORM_TEXTS && !value.is_null)
        value.text.data = mr_arena_copy(arena, value.text);
    return value;
}

int mr_scalar_compare(const struct mr_scalar *a, const struct mr_scalar *b)
{
    if (a->is_null || b->is_null)
        return a->is_null - b->is_null;
    switch (a->form) {
    case MR_FORM_BOOLEANS:
        return a->boolean - b->boolean;
    case MR_FORM_INTEGERS:
        return (a->integer > b->integer) - (a->integer < b->integer);
    case MR_FORM_DECIMALS:
        return mr_decimal_compare(a->decimal, b->decimal);
    case MR_FORM_DOUBLES:
        return mr_double_compare(a->real, b->real);
    case MR_FORM_INTERVALS: {
        mr_int128 longer = mr_interval_length(a->interval) - mr_interval_length(b->interval);
        return (longer > 0) - (longer < 0);
    }
    default:
        return mr_slice_compare(a->text, b->text);
    }
}
