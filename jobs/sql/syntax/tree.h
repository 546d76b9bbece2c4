/* The syntax tree of a query. A term is an expression as it was written, before it has a type. */
#pragma once

#include "jobs/operators/relation.h"

enum mr_term_kind {
    MR_NULL_TERM,
    MR_TRUE_TERM,
    MR_FALSE_TERM,
    MR_NUMBER_TERM,
    MR_STRING_TERM,
    MR_VARIABLE_TERM,
    MR_NAME_TERM,     /* `path`: a column, perhaps after its table and before its fields */
    MR_STAR_TERM,     /* `star` */
    MR_OPERATOR_TERM, /* `text` is its name in common/expression/build.h */
    MR_CALL_TERM,     /* `text` and `call` */
    MR_CAST_TERM,     /* `type` */
    MR_TRY_CAST_TERM,
    MR_AND_TERM,
    MR_OR_TERM,
    MR_CASE_TERM,        /* when, then, ..., else */
    MR_SIMPLE_CASE_TERM, /* the same, after the value that each `when` is compared with */
    MR_IN_TERM,          /* the value, then the list */
    MR_ROW_TERM,         /* (a, b) */
    MR_SUBQUERY_TERM,    /* `query`, as are the next two */
    MR_EXISTS_TERM,
    MR_ANY_TERM, /* the argument is compared by `text` with each row. IN is "=" */
};

typedef MR_LIST(const struct mr_term *) mr_terms;

struct mr_term {
    enum mr_term_kind kind;
    uint32_t depth;
    struct mr_span span;
    const char *text;
    mr_terms arguments;
    union {
        mr_texts path;
        const struct mr_star *star;
        const struct mr_call_clauses *call;
        const struct mr_type_syntax *type;
        const struct mr_query *query;
    };
};

struct mr_name {
    const char *text; /* NULL if it was left out */
    struct mr_span span;
};

typedef MR_LIST(struct mr_name) mr_names;

/* `term AS name` in a select list, or `name = term` among a table function's arguments. */
struct mr_named_term {
    struct mr_name name;
    const struct mr_term *term;
};

typedef MR_LIST(struct mr_named_term) mr_named_terms;

struct mr_star {
    mr_texts qualifier; /* a table, or a column that is a struct; empty for all tables */
    mr_terms excluded;
    mr_named_terms replaced, renamed;
};

struct mr_type_syntax {
    const char *name; /* in lower case */
    mr_numbers parameters;
    unsigned list_depth; /* the number of [] after it */
    struct mr_span span;
};

struct mr_ordering {
    const struct mr_term *term; /* NULL for ALL */
    bool is_descending, has_nulls_first;
};

typedef MR_LIST(struct mr_ordering) mr_orderings;

struct mr_frame_bound {
    enum mr_frame_edge edge;
    const struct mr_term *offset;
};

struct mr_window_syntax {
    struct mr_name name; /* in a WINDOW clause */
    struct mr_name base; /* the window that it adds to */
    mr_terms partition;
    mr_orderings order;
    bool has_frame, is_range;
    struct mr_frame_bound start, end;
    struct mr_span span;
};

/* What may stand in and after the brackets of an aggregate or a window function. */
struct mr_call_clauses {
    bool is_distinct, ignores_nulls;
    mr_orderings order;
    const struct mr_term *filter;
    const struct mr_window_syntax *over;
};

/* A query with a name: of CREATE VIEW, or of WITH. */
struct mr_view {
    struct mr_name name;
    mr_names columns;
    const struct mr_query *query;
    size_t uses;     /* of a WITH query: how many times its statement names it */
    bool is_inlined; /* NOT MATERIALIZED */
};

enum mr_from_kind {
    MR_NAMED_FROM,    /* `name` */
    MR_WITH_FROM,     /* `with` */
    MR_FUNCTION_FROM, /* `name` and `arguments`. A bare path has no name, and is the argument */
    MR_QUERY_FROM,
    MR_JOINED_FROM,
};

struct mr_from {
    enum mr_from_kind kind;
    struct mr_span span;
    struct mr_name name, alias;
    mr_names columns; /* after the alias */
    mr_named_terms arguments;
    const struct mr_view *with;
    const struct mr_query *query;
    struct {
        enum mr_join_kind kind;
        const struct mr_from *left, *right;
        const struct mr_term *on;
        mr_names using;
        bool is_natural;
    } join;
};

/* GROUP BY, with ROLLUP, CUBE and GROUPING SETS written out. */
struct mr_group_syntax {
    bool is_all;
    mr_terms terms;
    MR_LIST(mr_numbers) sets; /* indexes of `terms`; there is none without the clause */
};

struct mr_select {
    bool is_distinct;
    mr_terms distinct_on;
    mr_named_terms items;
    const struct mr_from *from;
    const struct mr_term *where, *having, *qualify;
    struct mr_group_syntax group;
    MR_LIST(struct mr_window_syntax) windows;
};

enum mr_query_kind {
    MR_SELECT_QUERY,
    MR_VALUES_QUERY,
    MR_UNION_QUERY,
    MR_INTERSECT_QUERY,
    MR_EXCEPT_QUERY,
};

struct mr_query {
    enum mr_query_kind kind;
    uint32_t depth;
    struct mr_span span;
    MR_LIST(const struct mr_view *) with;
    struct mr_select *select;
    MR_LIST(mr_terms) rows;
    MR_LIST(const struct mr_query *) branches; /* two or more, taken from the left */
    bool keeps_duplicates, is_by_name;         /* ALL, BY NAME */
    mr_orderings order;
    const struct mr_term *limit, *offset;
};
