/* What a function's kernel is given: it computes one call for some rows of a chunk. */
#pragma once

#include "common/column/text_pool.h"
#include "common/expression/node.h"

/* Of a text that a function makes. */
#define MR_TEXT_SIZE_MAX (64 * MR_MIB)

typedef MR_LIST(const uint16_t) mr_rows;

struct mr_operand {
    struct mr_vector vector;
    size_t mask; /* for a row's number: 0 for a constant, which has one value; otherwise all ones */
};

/* What a kernel made of its settings, such as a compiled pattern. It lasts between chunks. */
struct mr_preparation {
    struct mr_arena arena;
    struct mr_buffer settings;
    void *result;
    bool is_final;
};

struct mr_call {
    const struct mr_expression *expression;
    int variant;
    const struct mr_operand *arguments;
    size_t count;
    mr_rows rows;
    /* It has room for values of any form. Its `nulls` are set for the rows that are skipped. */
    struct mr_vector result;
    uint8_t *nulls;            /* room for them */
    struct mr_text_pool *pool; /* for the result's texts */
    struct mr_buffer *text;    /* in which one can be put together */
    struct mr_preparation *preparation;
    struct mr_error *error;
};

/* Defines the kernel `name` by what it does for one row. The body, which follows, is inlined. */
#define MR_ROW_KERNEL(name)                                                                        \
    static int name(struct mr_call *call);                                                         \
    MR_SHARED_ROW_KERNEL(name)

/* The same, for one that a header declares. */
#define MR_SHARED_ROW_KERNEL(name)                                                                 \
    MR_INLINE int name##_row(struct mr_call *call, size_t row);                                    \
    int name(struct mr_call *call)                                                                 \
    {                                                                                              \
        const mr_rows rows = call->rows;                                                           \
        MR_EACH(row, rows)                                                                         \
            if (name##_row(call, *row) != 0)                                                       \
                return -1;                                                                         \
        return 0;                                                                                  \
    }                                                                                              \
    MR_INLINE int name##_row(struct mr_call *call, size_t row)

/* Defines a row's `expand`. */
#define MR_EXPANSION(name)                                                                         \
    static const struct mr_expression *name(struct mr_expression_builder *builder,                 \
                                            const struct mr_function *function,                    \
                                            mr_expressions arguments, struct mr_span span)

#define MR_FUNCTION_GROUP(name, title, rows)                                                       \
    const struct mr_function_group name = {title, rows, MR_COUNT(rows)}

/* The value of the argument `i` in a row, as a member of the vector's union. */
#define MR_ARGUMENT(call, i, member, row)                                                          \
    ((call)->arguments[i].vector.member[(row) & (call)->arguments[i].mask])

MR_INLINE struct mr_type mr_argument_type(const struct mr_call *call, size_t i)
{
    return call->expression->arguments.items[i]->type;
}

MR_INLINE bool mr_argument_is_null(const struct mr_call *call, size_t i, size_t row)
{
    return mr_is_null(&call->arguments[i].vector, row & call->arguments[i].mask);
}

MR_INLINE struct mr_slice mr_text_argument(const struct mr_call *call, size_t i, size_t row)
{
    return MR_ARGUMENT(call, i, texts, row);
}

MR_INLINE struct mr_decimal mr_number_argument(const struct mr_call *call, size_t i, size_t row)
{
    return mr_number_at(&call->arguments[i].vector, row & call->arguments[i].mask);
}

MR_INLINE struct mr_scalar mr_scalar_argument(const struct mr_call *call, size_t i, size_t row)
{
    return mr_scalar_at(mr_argument_type(call, i), &call->arguments[i].vector,
                        row & call->arguments[i].mask);
}

#define MR_WHOLE_MAX (INT64_MAX / 4)

int64_t mr_nearest_whole(struct mr_decimal number);

/* A count or a position: rounded, and cut to MR_WHOLE_MAX so that a few can be added. */
MR_INLINE int64_t mr_whole_argument(const struct mr_call *call, size_t i, size_t row)
{
    struct mr_decimal number = mr_number_argument(call, i, row);
    return number.scale == 0 && number.units == (int32_t)number.units ? (int64_t)number.units
                                                                      : mr_nearest_whole(number);
}

/* These set a row of the result, and return 0 unless they say otherwise. */

int mr_give_null(struct mr_call *call, size_t row);
int mr_give_scalar(struct mr_call *call, size_t row, struct mr_scalar value);
/* What has been put into `call->text`, which is emptied. It fails if that is too long. */
int mr_give_made_text(struct mr_call *call, size_t row);
/* These two fail if it is out of range. */
int mr_give_date(struct mr_call *call, size_t row, int64_t days);
int mr_give_timestamp(struct mr_call *call, size_t row, mr_int128 microseconds);

MR_INLINE int mr_give_boolean(struct mr_call *call, size_t row, bool value)
{
    call->result.booleans[row] = value;
    return 0;
}

/* A kernel gives all its numbers by one of these two. */
MR_INLINE int mr_give_integer(struct mr_call *call, size_t row, int64_t value)
{
    call->result.integers[row] = value;
    return 0;
}

MR_INLINE int mr_give_number(struct mr_call *call, size_t row, struct mr_decimal value)
{
    call->result.form = MR_FORM_DECIMALS;
    call->result.decimals[row] = value;
    return 0;
}

MR_INLINE int mr_give_double(struct mr_call *call, size_t row, double value)
{
    call->result.doubles[row] = value;
    return 0;
}

/* Part of an argument, or in the pool. */
MR_INLINE int mr_give_text(struct mr_call *call, size_t row, struct mr_slice value)
{
    call->result.texts[row] = value;
    return 0;
}

/* Sets the error to the text, followed by the call with this row's arguments, and returns -1. */
int mr_fail_in_row(struct mr_call *call, size_t row, const char *format, ...) MR_PRINTF(3);
int mr_overflow(struct mr_call *call, size_t row);
int mr_text_too_long(struct mr_call *call, size_t row);

typedef void *mr_preparer(struct mr_call *call, size_t row, struct mr_arena *arena);

void *mr_prepare_anew(struct mr_call *call, size_t row, unsigned settings, mr_preparer *prepare);

/* What `prepare` makes of the row; NULL if it fails. It is called again only when the text
 * arguments differ that have a bit in `settings`. */
MR_INLINE void *mr_prepared(struct mr_call *call, size_t row, unsigned settings,
                            mr_preparer *prepare)
{
    return MR_LIKELY(call->preparation->is_final) ? call->preparation->result
                                                  : mr_prepare_anew(call, row, settings, prepare);
}
