/* What a job asks of each row, and where a file's layout puts it. */
#pragma once

#include "common/table/condition.h"

enum mr_value_type { MR_AS_TEXT, MR_AS_NUMBER };

struct mr_wanted {
    const char *text; /* a column, its number, or an expression */
    enum mr_value_type type;
    bool may_be_number; /* text that the job reads as one where it can, so it shows the decimal mark
                         */
};

/* A query that wants nothing and is not for a table reads plain lines. */
struct mr_request {
    bool is_table;
    MR_LIST(struct mr_wanted) wanted;
    MR_LIST(struct mr_condition) where;
    bool wants_columns;           /* after the wanted values, each column as text */
    bool omits_wanted;            /* but not those columns that are wanted values */
    bool keeps_lines;             /* rows go out as written, so all files must be laid out alike */
    mr_texts default_columns;     /* the names where neither a header nor --columns gives them */
    mr_texts synonyms;            /* as in struct mr_expectation */
    const struct mr_node *format; /* options of this input alone, or NULL; see mr_format_merge */
    uint64_t places;              /* of computed text, or MR_PLACES_UNSET */
};

struct mr_bound_value {
    struct mr_formula formula;
    enum mr_value_type type;
};

struct mr_bound_request {
    const struct mr_layout *layout;
    MR_LIST(struct mr_bound_value) values; /* in the order in which the job gets them */
    MR_LIST(struct mr_condition) where;
    unsigned char *uses; /* for each column, its mr_column_use bits */
};

/* `model` is the layout of the input as a whole, which orders `wants_columns`. With a layout of
 * no width, as an empty input has, the values get only names. */
int mr_request_bind(struct mr_arena *arena, const struct mr_request *query,
                    const struct mr_layout *layout, const struct mr_layout *model,
                    struct mr_bound_request *bound, struct mr_error *error);
/* What the request tells of its files' layouts. It borrows both arguments. */
struct mr_expectation mr_request_expect(const struct mr_request *query,
                                        const struct mr_format *format);
