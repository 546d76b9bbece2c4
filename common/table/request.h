/* What a job asks of each row, and the expressions that give it from one file's scan.
 *
 *   syntax.c, where.c   from the text of a value or a comparison to an expression
 *   scope.c             the columns that such text can name
 *   cell_functions.c    the rules about cells, as functions for the evaluator
 *   input.c             an input's files and columns, for the plan
 *   view.c, lines.c     a range of a file as the batches that a job gets
 */
#pragma once

#include "common/format/text/expectation.h"
#include "common/text/pattern.h"

struct mr_expression;
struct mr_function;
struct mr_table;

enum mr_value_type {
    MR_AS_TEXT,
    MR_AS_NUMBER,
    MR_AS_KEY,      /* text as joins compare it: 17850.0 is 17850, and an empty cell is missing */
    MR_AS_SORT_KEY, /* of a cell, a key field in the order of cell_order.h; else a number */
};

struct mr_wanted {
    const char *text; /* a column, its number, or an expression */
    enum mr_value_type type;
    /* With a function of the job's own, `text` is only the name of what that makes of the texts of
     * these values. It gives text or NULL. */
    const struct mr_function *function;
    mr_texts operands;
};

/* One comparison of `where`, cut at its sign. A side in quotes is the second. */
struct mr_condition {
    const char *text, *sides[2];
    bool is_quoted;   /* the second side */
    bool holds_if[3]; /* the first is less, equal or greater; for a pattern, equal is a match */
    struct mr_pattern *pattern;
};

/* A request that wants nothing and is not for a table reads plain lines. */
struct mr_request {
    bool is_table;
    MR_LIST(struct mr_wanted) wanted;
    MR_LIST(struct mr_condition) where;
    bool wants_columns;           /* after the wanted values, each column as text */
    bool omits_wanted;            /* but not those columns that are wanted values */
    bool keeps_lines;             /* rows go out as written, so all files must be laid out alike */
    bool wants_chunks;            /* see struct mr_batch */
    bool takes_doubles;           /* with chunks: of a column that exact numbers cannot hold */
    mr_texts default_columns;     /* the names where neither a header nor --columns gives them */
    mr_texts synonyms;            /* as in struct mr_expectation */
    const struct mr_node *format; /* options of this input alone, or NULL; see mr_format_merge */
    uint64_t places;              /* of computed text, or MR_PLACES_UNSET */
};

struct mr_bound_value {
    const char *name;
    enum mr_value_type type;
    bool is_cell;                /* it is not computed */
    size_t column;               /* if it is all of one of the files' columns; else SIZE_MAX */
    enum mr_date_unit date_unit; /* if it is day(), month() or year() and no more */
    bool is_quotient;            /* a division went into it */
    bool is_repeat;              /* of an earlier value, which counts it if it is missing */
    char mark;                   /* the decimal mark of its text */
    const char *recorded_type;   /* of its text, as in recorded_types.h */
    const struct mr_expression *text, *number; /* one may be NULL */
};

typedef MR_LIST(struct mr_bound_value) mr_bound_values;

struct mr_bound_request {
    const struct mr_layout *layout;
    const struct mr_table *table; /* of the whole input; NULL for plain lines */
    mr_bound_values values;       /* in the order in which the job gets them */
    MR_LIST(const struct mr_expression *) where;
    const struct mr_expression *line; /* if lines are kept, but the rows are not lines of text */
    struct mr_row_scope *scope;
};

/* For the input as a whole. With a layout of no width, as an empty input has, any name is a column.
 * A table's `table` may be NULL, which stands for text of which nothing more is known. */
int mr_request_bind(struct mr_arena *arena, const struct mr_request *request,
                    const struct mr_layout *model, const struct mr_table *table,
                    struct mr_bound_request *bound, struct mr_error *error);
/* For one of that input's files. Its values are those of `model`, in their order and types. */
int mr_request_bind_file(struct mr_arena *arena, const struct mr_request *request,
                         const struct mr_bound_request *model, const struct mr_layout *layout,
                         struct mr_bound_request *bound, struct mr_error *error);

/* What a chunk holds of the value. */
static inline const struct mr_expression *mr_value_in_chunk(const struct mr_bound_value *value)
{
    return value->type == MR_AS_NUMBER || value->text == NULL ? value->number : value->text;
}
