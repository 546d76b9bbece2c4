/* A value of a row: a column, a part of a date, or arithmetic in exact decimals. */
#pragma once

#include "common/format/text/cell.h"
#include "common/format/text/expectation.h"

#define MR_FORMULA_SIZE_MAX 1024
#define MR_FORMULA_DEPTH_MAX 32

/* What formulas are compiled against. */
struct mr_formula_scope {
    struct mr_arena *arena;
    const struct mr_layout *layout;
    unsigned char *uses; /* for each column, the mr_column_use bits that formulas have set */
};

enum mr_formula_action {
    MR_PUSH_CONSTANT,
    MR_PUSH_COLUMN,
    MR_PUSH_DATE,
    MR_NEGATE,
    MR_ADD,
    MR_SUBTRACT,
    MR_MULTIPLY,
    MR_DIVIDE,
};

struct mr_operation {
    enum mr_formula_action action;
    size_t column;
    enum mr_date_unit unit;
    struct mr_decimal constant;
};

struct mr_formula {
    const char *name;
    bool is_column; /* nothing but the cell of `column` */
    size_t column;
    enum mr_date_unit date_unit; /* if it is day(), month() or year() and no more */
    bool is_quotient;
    MR_LIST(struct mr_operation) operations; /* in postfix order */
};

/* 1 and the column that has this name in any letter case, 0 if none has, or -1 if two have. */
int mr_layout_find_column(const struct mr_layout *layout, struct mr_slice name, size_t *column,
                          struct mr_error *error);
/* Splits `VALUE as NAME`. Without a name, returns NULL and leaves the text. */
const char *mr_formula_take_name(struct mr_arena *arena, struct mr_slice *text);
/* As an operand of a comparison, a lone number is a number and not a column. */
int mr_formula_compile(struct mr_formula_scope *scope, const char *text, bool is_operand,
                       struct mr_formula *formula, struct mr_error *error);

enum mr_outcome { MR_BAD = -1, MR_PRESENT, MR_MISSING };

static inline enum mr_outcome mr_outcome_of(enum mr_cell_status status)
{
    return status == MR_CELL_READ ? MR_PRESENT : status == MR_CELL_MISSING ? MR_MISSING : MR_BAD;
}

struct mr_row {
    const struct mr_layout *layout;
    const struct mr_slice *cells; /* padded */
    mr_currency *currencies;      /* of each column, as far as the rows up to this one show */
};

enum mr_outcome mr_row_number_slowly(const struct mr_row *row, size_t column,
                                     struct mr_decimal *number, struct mr_error *error);

MR_INLINE enum mr_outcome mr_row_number(const struct mr_row *row, size_t column,
                                        struct mr_decimal *number, struct mr_error *error)
{
    char mark = mr_layout_mark(row->layout, column);
    struct mr_slice cell = row->cells[column];
    if (MR_LIKELY(mark != MR_MARK_UNSETTLED && (mr_number_parse_short(cell, mark, number) ||
                                                mr_number_parse_plain(cell, mark, number))))
        return MR_PRESENT;
    return mr_row_number_slowly(row, column, number, error);
}

/* A date gives its number, as mr_date_truncate does. */
enum mr_outcome mr_formula_evaluate(const struct mr_formula *formula, const struct mr_row *row,
                                    struct mr_decimal *number, struct mr_error *error);
/* Appends a computed value. `places` may be MR_PLACES_UNSET. */
void mr_formula_print(const struct mr_formula *formula, struct mr_decimal number, uint64_t places,
                      struct mr_buffer *into);
