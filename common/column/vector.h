/* Rows in columns: a chunk is some rows, and a vector is one of its columns.
 *
 * Both are views. Whoever makes a chunk owns its memory, which lasts until the call that received
 * the chunk returns. No result may depend on how rows are cut into chunks, or on a vector's form.
 */
#pragma once

#include "common/column/type.h"
#include "common/value/calendar.h"
#include "common/value/decimal.h"

#define MR_CHUNK_ROWS 2048

/* Unlike MR_EMPTY, it is padded. */
extern const char mr_padding[MR_PADDING];
#define MR_EMPTY_TEXT ((struct mr_slice){mr_padding, 0})

struct mr_interval {
    int32_t months, days;
    int64_t microseconds;
};

/* How a vector holds its values. Only exact numbers have a choice, made anew for each vector. */
enum mr_vector_form {
    MR_FORM_BOOLEANS, /* 0 or 1; also the type NULL */
    MR_FORM_INTEGERS, /* numbers at one scale; dates in days and timestamps in microseconds since
                         1970 */
    MR_FORM_DECIMALS, /* numbers that do not fit those, each at its own scale */
    MR_FORM_DOUBLES,
    MR_FORM_INTERVALS,
    MR_FORM_TEXTS, /* padded, valid UTF-8; also nested values */
};

/* A hint that a reader may add to texts: row r equals `entries[codes[r]]`. */
struct mr_dictionary {
    const struct mr_slice *entries;
    size_t count;
    uint64_t serial; /* equal for two vectors of a task only if their entries are */
    const uint32_t *codes;
};

/* Indexed by a chunk's row numbers. The value in a NULL or unselected row is not to be read. */
struct mr_vector {
    enum mr_vector_form form;
    int scale;      /* of integers that are numbers */
    uint8_t *nulls; /* 1 for each NULL row; NULL if there is none */
    union {
        void *values;
        uint8_t *booleans;
        int64_t *integers;
        struct mr_decimal *decimals;
        double *doubles;
        struct mr_interval *intervals;
        struct mr_slice *texts;
    };
    const struct mr_dictionary *dictionary; /* or NULL */
};

/* The rows that count, in rising order. */
struct mr_selection {
    const uint16_t *rows; /* NULL for 0 to count - 1 */
    size_t count;
};

struct mr_chunk {
    struct mr_vector *vectors;
    size_t width;
    struct mr_selection selection;
};

/* One value. The member that holds it follows from `form`. */
struct mr_scalar {
    enum mr_vector_form form; /* a number is always a decimal */
    bool is_null;
    union {
        bool boolean;
        int64_t integer;
        struct mr_decimal decimal;
        double real;
        struct mr_interval interval;
        struct mr_slice text;
    };
};

MR_INLINE size_t mr_selected_row(struct mr_selection selection, size_t index)
{
    return selection.rows != NULL ? selection.rows[index] : index;
}

MR_INLINE bool mr_is_null(const struct mr_vector *vector, size_t row)
{
    return vector->nulls != NULL && vector->nulls[row];
}

MR_INLINE struct mr_decimal mr_number_at(const struct mr_vector *vector, size_t row)
{
    return vector->form == MR_FORM_INTEGERS
               ? (struct mr_decimal){vector->integers[row], vector->scale}
               : vector->decimals[row];
}

/* Rows `first` to `first + count - 1` of the selection. `room` holds them if need be. */
struct mr_selection mr_selection_part(struct mr_selection selection, size_t first, size_t count,
                                      uint16_t room[MR_CHUNK_ROWS]);

/* For exact numbers it is MR_FORM_INTEGERS, though their vectors may also hold decimals. */
enum mr_vector_form mr_form_of(struct mr_type type);
/* The bytes of one value. */
size_t mr_form_size(enum mr_vector_form form);
/* The same values from row `first` on, without a dictionary. */
struct mr_vector mr_vector_from(const struct mr_vector *vector, size_t first);

/* A text still points into the vector's memory. */
struct mr_scalar mr_scalar_at(struct mr_type type, const struct mr_vector *vector, size_t row);
struct mr_scalar mr_null_scalar(struct mr_type type);
/* With a padded copy of its text. */
struct mr_scalar mr_scalar_copy(struct mr_arena *arena, struct mr_scalar value);
/* Of two values of one type, in the order of `<`. NULL comes last and equals NULL. NaN is the
 * greatest double. */
int mr_scalar_compare(const struct mr_scalar *a, const struct mr_scalar *b);

/* In microseconds, with months of 30 days. Intervals compare by it. */
MR_INLINE mr_int128 mr_interval_length(struct mr_interval interval)
{
    return ((mr_int128)interval.months * 30 + interval.days) * MR_MICROSECONDS_A_DAY +
           interval.microseconds;
}

MR_INLINE int mr_double_compare(double a, double b)
{
    if (MR_UNLIKELY(__builtin_isunordered(a, b)))
        return !!__builtin_isnan(a) - !!__builtin_isnan(b);
    return (a > b) - (a < b);
}

MR_INLINE struct mr_scalar mr_boolean_scalar(bool value)
{
    return (struct mr_scalar){MR_FORM_BOOLEANS, .boolean = value};
}

MR_INLINE struct mr_scalar mr_number_scalar(struct mr_decimal value)
{
    return (struct mr_scalar){MR_FORM_DECIMALS, .decimal = value};
}

MR_INLINE struct mr_scalar mr_double_scalar(double value)
{
    return (struct mr_scalar){MR_FORM_DOUBLES, .real = value};
}

/* A date or a timestamp. */
MR_INLINE struct mr_scalar mr_time_scalar(int64_t value)
{
    return (struct mr_scalar){MR_FORM_INTEGERS, .integer = value};
}

MR_INLINE struct mr_scalar mr_text_scalar(struct mr_slice value)
{
    return (struct mr_scalar){MR_FORM_TEXTS, .text = value};
}

/* A vector of one row, which points into `value`. */
MR_INLINE struct mr_vector mr_scalar_vector(struct mr_scalar *value)
{
    return (struct mr_vector){value->form,
                              .nulls = value->is_null ? (uint8_t *)&value->is_null : NULL,
                              .values = &value->decimal};
}
