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
    MR_SHARED, /* one use of a plan that is computed once, under column ids of its own */
    /* These two appear only once a plan is being cut into stages. */
    MR_EXCHANGE,     /* the rows that an earlier stage wrote; it has no input */
    MR_BLOOM_FILTER, /* drops most rows whose keys an earlier stage has not seen */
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
    bool matches_null;  /* IS NOT DISTINCT FROM */
    bool is_membership; /* of IN or NOT IN: a NULL on either side makes the pair unknown */
};

typedef MR_LIST(struct mr_join_key) mr_join_keys;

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
    bool ignores_nulls; /* of a function that picks another row's value */
};

/* How a stage deals out its rows, and so how the tasks of the next one divide them. */
enum mr_exchange_kind {
    MR_GATHERED, /* one task reads them all, in the order of their producers */
    MR_IN_TURN,  /* each task reads those of some producers, so their order is kept */
    MR_HASHED,   /* rows that agree in the keys reach one task */
    MR_RANGED,   /* each task reads a range of a sort's keys */
};

typedef MR_LIST(struct mr_relation *) mr_relations;

struct mr_relation {
    enum mr_relation_kind kind;
    mr_relations inputs;
    mr_typed_columns columns; /* what it gives, in this order */
    struct mr_span span;
    bool is_dependent; /* while a subquery is flattened: it names a column of the query outside */
    /* The planner's estimates. The second is of a filter that was tried on a sample, and else 0. */
    double rows, selectivity;
    /* In a stage's program: the number by which a task is told of a leaf, and the edge by which
     * an exchange or a Bloom filter comes. */
    uint32_t source, edge;
    union {
        struct {
            const struct mr_table *table;
            mr_numbers fields;       /* for each of `columns`, which of the table's it is */
            MR_LIST(mr_texts) paths; /* none, or for each column a path into a struct */
            mr_expressions filters;
            mr_column_ids keys;    /* those of `columns` that are grouped or joined by */
            bool wants_all_fields; /* the query has `*` */
            size_t input;          /* which of the plan's inputs it reads */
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
            mr_typed_columns operands; /* of a partial or final one: what the whole would take */
        } aggregate;
        struct {
            enum mr_join_kind kind;
            mr_join_keys keys;
            mr_expressions conditions; /* the rest of ON */
            mr_column_id mark;
            bool builds_left;      /* which input the hash table holds */
            bool has_bloom_filter; /* the planner has placed one, or found it of no use */
        } join;
        struct {
            mr_column_ids partition;
            mr_sort_keys order; /* rows that agree in these are peers */
            mr_column_ids ties; /* put peers in order: ascending, with NULL last */
            MR_LIST(struct mr_window_call) calls;
        } window;
        struct {
            mr_sort_keys keys;
            size_t group_keys; /* how many of the first keys make a group */
            uint64_t limit;    /* of the rows kept of each group; 0 for all */
            bool is_unordered; /* it may give the rows that it keeps in any order */
            bool is_partial;   /* that, and more than its limit: a shuffle and a sort follow */
        } sort;
        struct {
            uint64_t offset, count; /* MR_NO_LIMIT for all */
        } limit;
        struct {
            size_t number;         /* once the planner has taken its input away: which plan */
            mr_column_ids origins; /* and which column of that plan each of its own is */
        } shared;
        struct {
            size_t stage;
            enum mr_exchange_kind kind;
            mr_column_ids keys; /* if it is hashed */
            mr_numbers places;  /* of each of `columns` in a block */
            bool is_broadcast;  /* every task reads all of it */
        } exchange;
        struct {
            size_t stage;
            mr_column_ids keys;
        } bloom;
    };
};

#define MR_NO_LIMIT UINT64_MAX

/* ---- Making relations ----
 *
 * Lists are borrowed and may be shared among relations, so replace a list instead of changing it.
 * A projection may pass a column on under its id. A union and a use of a shared plan give their
 * inputs' columns by position, under new ids. */

/* Of `kind`, with so many of the two inputs as are not NULL, and no columns. */
struct mr_relation *mr_relation_new(struct mr_arena *arena, enum mr_relation_kind kind,
                                    struct mr_relation *first, struct mr_relation *second);
/* With the same inputs, in a list of its own. */
struct mr_relation *mr_relation_copy(struct mr_arena *arena, const struct mr_relation *relation);
/* Sets `columns` to all that it can give: those of its inputs, then its own. It leaves alone the
 * kinds that name their columns themselves: leaves, projections, unions, uses and unnests. */
void mr_relation_derive_columns(struct mr_arena *arena, struct mr_relation *relation);

/* With no conditions, the input itself. */
struct mr_relation *mr_relation_filter(struct mr_arena *arena, struct mr_relation *input,
                                       mr_expressions conditions);
struct mr_relation *mr_relation_project(struct mr_arena *arena, struct mr_relation *input,
                                        mr_typed_columns columns, mr_expressions projection);
/* Gives just `columns` of the input, in that order. It is the input itself if that does so. */
struct mr_relation *mr_relation_select(struct mr_arena *arena, struct mr_relation *input,
                                       mr_typed_columns columns);
/* Returns a column of `*relation` for each value. Those that are no plain columns get ids above
 * `*last_id`, from a projection that replaces `*relation` and passes on all that it gave. */
mr_column_ids mr_relation_compute(struct mr_arena *arena, struct mr_relation **relation,
                                  mr_expressions values, mr_column_id *last_id);
struct mr_relation *mr_relation_join(struct mr_arena *arena, enum mr_join_kind kind,
                                     struct mr_relation *left, struct mr_relation *right,
                                     mr_expressions conditions);
struct mr_relation *mr_relation_sort(struct mr_arena *arena, struct mr_relation *input,
                                     mr_sort_keys keys);
struct mr_relation *mr_relation_limit(struct mr_arena *arena, struct mr_relation *input,
                                      uint64_t offset, uint64_t count);

/* ---- Looking at them ---- */

static inline struct mr_relation *mr_input_of(const struct mr_relation *relation)
{
    return relation->inputs.items[0];
}

#define MR_NO_PLACE SIZE_MAX

/* Where `id` is among the columns, or MR_NO_PLACE. */
size_t mr_column_place(mr_typed_columns columns, mr_column_id id);
/* The columns with these ids, which must be there. */
mr_typed_columns mr_columns_with_ids(struct mr_arena *arena, mr_typed_columns columns,
                                     mr_column_ids ids);
mr_column_ids mr_ids_of_columns(struct mr_arena *arena, mr_typed_columns columns);
mr_types mr_types_of_columns(struct mr_arena *arena, mr_typed_columns columns);
mr_expressions mr_expressions_of_columns(struct mr_arena *arena, mr_typed_columns columns);
bool mr_ids_hold(mr_column_ids ids, mr_column_id id);

/* Appends the ids of the input's columns that it names, perhaps some twice. A union names none. */
void mr_relation_reads(struct mr_arena *arena, const struct mr_relation *relation,
                       mr_column_ids *ids);
/* Calls `visit` for the inputs, and theirs, and then for the relation itself. */
void mr_relation_walk(struct mr_relation *relation,
                      void (*visit)(void *context, struct mr_relation *relation), void *context);

/* The columns of that input, 0 or 1, which are the join's keys. */
mr_column_ids mr_join_key_columns(struct mr_arena *arena, mr_join_keys keys, size_t side);
/* Whether the join gives a row of that input, 0 or 1, that has no match. */
bool mr_join_keeps_unmatched(enum mr_join_kind kind, size_t side);
/* Whether it gives the columns of its right input. */
bool mr_join_gives_right(enum mr_join_kind kind);
