/* A plan: a tree of relations. The binder and the table jobs make one, rewrites turn it into a
 * better one, and once it is cut at its exchanges, each piece is the program of a stage. */
#pragma once

#include "common/expression/expression.h"

struct mr_table;

enum mr_relation_kind {
    MR_SCAN,
    MR_VALUES,
    MR_FILTER,
    MR_PROJECT,
    MR_UNNEST,
    MR_AGGREGATE, /* with no calls, it is DISTINCT */
    MR_JOIN,
    MR_WINDOW,
    MR_SORT,
    MR_LIMIT,
    MR_UNION_ALL,
    MR_SHARED,   /* one use of a plan that is computed once, under column ids of its own */
    MR_EXCHANGE, /* its input runs in another stage */
};

struct mr_sort_key {
    mr_column_id column;
    bool is_descending, has_nulls_first;
};

typedef MR_LIST(struct mr_sort_key) mr_sort_keys;
typedef MR_LIST(mr_column_id) mr_column_ids;

/* Arguments, keys and filters are columns, which a projection below computes. */
struct mr_aggregate_call {
    const struct mr_aggregate_function *function;
    mr_column_ids arguments;
    mr_expressions constants; /* a quantile's fraction, a separator */
    mr_column_id filter;      /* 0 for none */
    mr_sort_keys order;
    bool is_distinct;
    struct mr_typed_column result;
    struct mr_span span;
};

enum mr_aggregate_phase { MR_WHOLE_AGGREGATE, MR_PARTIAL_AGGREGATE, MR_FINAL_AGGREGATE };

enum mr_join_kind {
    MR_INNER_JOIN, /* with no condition, a cross join */
    MR_LEFT_JOIN,
    MR_RIGHT_JOIN,
    MR_FULL_JOIN,
    MR_SEMI_JOIN,
    MR_ANTI_JOIN,
    MR_MARK_JOIN,   /* the left rows, and whether each has a match: true, false or, for IN, NULL */
    MR_SINGLE_JOIN, /* a left join in which a second match is an error: a scalar subquery */
};

struct mr_join_key {
    mr_column_id left, right;
    bool matches_null; /* IS NOT DISTINCT FROM */
};

enum mr_frame_edge {
    MR_UNBOUNDED_PRECEDING,
    MR_PRECEDING,
    MR_CURRENT_ROW,
    MR_FOLLOWING,
    MR_UNBOUNDED_FOLLOWING,
};

struct mr_window_frame {
    bool is_range;
    struct {
        enum mr_frame_edge edge;
        const struct mr_expression *offset; /* a constant */
    } start, end;
};

struct mr_window_call {
    const struct mr_window_function *function; /* NULL for an aggregate */
    struct mr_aggregate_call call;
    struct mr_window_frame frame;
};

struct mr_relation {
    enum mr_relation_kind kind;
    MR_LIST(struct mr_relation *) inputs;
    mr_typed_columns columns; /* what it gives, in this order */
    struct mr_span span;
    union {
        struct {
            const struct mr_table *table;
            mr_numbers fields; /* for each of `columns`, which of the table's it is */
            mr_expressions filters;
        } scan;
        struct {
            mr_expressions cells; /* row by row */
            size_t rows;
        } values;
        mr_expressions conditions; /* of a filter: all must hold */
        mr_expressions projection; /* one for each of `columns` */
        struct {
            mr_column_ids lists, items;
        } unnest;
        struct {
            mr_column_ids keys;
            MR_LIST(struct mr_aggregate_call) calls;
            enum mr_aggregate_phase phase;
        } aggregate;
        struct {
            enum mr_join_kind kind;
            MR_LIST(struct mr_join_key) keys;
            mr_expressions conditions; /* the rest of ON */
            mr_column_id mark;
            bool
                is_dependent; /* the right input names columns of the left, until it is flattened */
        } join;
        struct {
            mr_column_ids partition;
            mr_sort_keys order;
            MR_LIST(struct mr_window_call) calls;
        } window;
        struct {
            mr_sort_keys keys;
            size_t group_keys; /* how many of the first keys make a group */
            uint64_t limit;    /* of the rows kept of each group; 0 for all */
        } sort;
        struct {
            uint64_t offset, count;
        } limit;
    };
};
