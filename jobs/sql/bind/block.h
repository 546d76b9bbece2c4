/* What the binder's files share.
 *
 * A block is one SELECT. All its clauses are bound first, to expressions over the columns of its
 * FROM. An aggregate, a window, an unnest or a subquery is bound to a column that no relation gives
 * yet: a pending one. Then the plan is built from the bottom up, and each pending column is added
 * at the step that needs it.
 *
 * The first error is kept. After it a term is bound to NULL and a query to no rows, so a caller
 * need only ask before it builds on what it got. */
#pragma once

#include "common/expression/build.h"
#include "common/format/table.h"
#include "jobs/operators/window/function.h"
#include "jobs/sql/bind/binder.h"
#include "jobs/sql/rewrite/decorrelate.h"
#include "jobs/sql/syntax/tree.h"

/* A bound query. Its relation may give more columns than these, for the sake of `order`. */
struct mr_rows {
    struct mr_relation *relation;
    mr_texts names;
    mr_typed_columns columns;
    mr_sort_keys order; /* asked for, and applied only by a LIMIT or at the very end */
};

/* A column that a name can mean. */
struct mr_visible {
    const char *table, *name; /* the table may have no name */
    uint64_t hash;            /* of the name */
    struct mr_typed_column column;
    bool is_hidden;   /* from `*` */
    bool needs_table; /* USING gave its bare name to another */
};

typedef MR_LIST(struct mr_visible) mr_visibles;

/* A bound FROM. */
struct mr_scope {
    struct mr_relation *relation;
    mr_visibles columns;
    mr_sort_keys order;
    mr_relations scans; /* that are named directly */
};

/* One of the select list. */
struct mr_item {
    const char *name;
    bool is_alias;
    uint64_t hash;
    const struct mr_term *term; /* NULL if it came from `*` */
    const struct mr_expression *value;
};

enum mr_pending_kind {
    MR_PENDING_AGGREGATE,
    MR_PENDING_GROUPING,
    MR_PENDING_WINDOW,
    MR_PENDING_UNNEST,
    MR_PENDING_SUBQUERY,
    MR_PENDING_KINDS,
};

/* The operands of an aggregate or a window call are these parts, in this order. */
struct mr_call_shape {
    size_t arguments, filters, orderings; /* the call's own; there is at most one filter */
    size_t partition;                     /* the rest are the window's ORDER BY */
};

struct mr_pending {
    enum mr_pending_kind kind;
    struct mr_block *block;
    const struct mr_term *term;
    struct mr_typed_column column;
    mr_expressions operands; /* all that it needs of its block */
    /* For each kind, the first one of its block that it needs, or itself. */
    const struct mr_pending *first[MR_PENDING_KINDS];
    bool is_attached, is_regrouped;

    /* Of a call. Its columns are set when it is attached; the sort keys have only directions. */
    struct mr_window_call call;
    struct mr_call_shape shape;
    mr_sort_keys window_order;
    bool uses_order;

    /* Of a subquery. IN compares the first operands with the plan's `members`. */
    struct mr_relation *plan;
    enum mr_join_kind join;
    mr_column_ids members;
};

typedef MR_LIST(struct mr_pending *) mr_pendings;

/* A key of some grouping sets that binding has reduced, as coalesce(x, 0) is if x has no values. */
struct mr_folded_key {
    struct mr_span span;
    const struct mr_expression *value;
    struct mr_typed_column column;
};

struct mr_block {
    struct mr_binder *binder;
    struct mr_block *outer;
    const struct mr_select *select; /* NULL in ON, VALUES and the like */
    struct mr_scope from;           /* its relation grows into the block's plan */
    MR_LIST(struct mr_item) items;
    size_t aliases; /* how many items can be named so far */
    mr_pendings pendings;
    mr_expressions keys;
    MR_LIST(struct mr_folded_key) folded_keys;
    MR_LIST(mr_numbers) sets; /* of indexes of `keys` */
    bool is_past_grouping;    /* in HAVING and later, outside any aggregate */
    bool is_in_having;
    uint64_t last_named; /* the binder's clock when a name last meant something of it */
};

/* What is known of a column id. */
struct mr_lineage {
    struct mr_pending *pending;
    const struct mr_table *table; /* if it holds the cells of one of a table's columns */
    size_t field;
    enum { MR_NO_SERIES, MR_RISING_SERIES, MR_FALLING_SERIES } series; /* that it is made as */
    uint64_t last_needed; /* the binder's clock when mr_needs_of last met it */
};

struct mr_with_instance {
    const struct mr_view *with;
    struct mr_block *outer;
    struct mr_rows rows; /* once a shared one has been bound */
};

struct mr_binder {
    struct mr_arena *arena;
    const struct mr_script *script;
    const struct mr_catalog *catalog;
    struct mr_bound_query *bound;
    struct mr_error *error;
    bool has_failed;
    struct mr_expression_builder builder; /* with an error of its own */
    mr_column_id last_id;
    MR_LIST(struct mr_lineage) lineages; /* by id */
    mr_views views;
    MR_LIST(const struct mr_view *) open_views; /* that are being bound */
    MR_LIST(struct mr_with_instance *) withs;
    mr_domains domains;
    mr_expressions codes_as_text, codes_as_numbers; /* mentions; see codes.c */
    size_t depth, joins, size;
    uint64_t clock;
};

/* binder.c */

/* Returns the constant NULL. */
const struct mr_expression *mr_bind_fail(struct mr_binder *binder, struct mr_span span,
                                         const char *format, ...) MR_PRINTF(3);
/* The same for a name that means nothing: `what`, then the nearest of the `known` ones. */
void mr_bind_fail_unknown(struct mr_binder *binder, const char *what, struct mr_name name,
                          mr_texts known);
/* Takes on the builder's error, which came of these operands. */
const struct mr_expression *mr_bind_fail_building(struct mr_binder *binder, struct mr_span span,
                                                  mr_expressions operands);
/* Counts a level of nesting, until `depth` is lowered again. False after any error. */
bool mr_bind_descend(struct mr_binder *binder, struct mr_span span);
/* Counts terms and columns towards the limit on a plan's size. */
void mr_bind_charge(struct mr_binder *binder, size_t size, struct mr_span span);
struct mr_typed_column mr_bind_new_column(struct mr_binder *binder, struct mr_type type);
/* Good until the next call. */
struct mr_lineage *mr_lineage_of(struct mr_binder *binder, mr_column_id id);
/* Of the table's column whose cells the value is. Zeroed if it is no such column. */
const struct mr_column_facts *mr_facts_of(struct mr_binder *binder,
                                          const struct mr_expression *value);
/* Names a column that odd cells made text as the query's misfit, unless it has one. */
void mr_bind_note_misfit(struct mr_binder *binder, const struct mr_expression *column);
/* Warns if the value is text only because of a few odd cells. */
void mr_bind_note_ordered(struct mr_binder *binder, const struct mr_expression *value);

/* plans.c */

struct mr_relation *mr_bind_one_row(struct mr_binder *binder);
struct mr_rows mr_bind_no_rows(struct mr_binder *binder);
/* Returns a column of `*relation` for each value, and adds those that it lacks. */
mr_column_ids mr_bind_compute(struct mr_binder *binder, struct mr_relation **relation,
                              mr_expressions values);
/* Gives the values under new ids. */
struct mr_relation *mr_bind_project(struct mr_binder *binder, struct mr_relation *input,
                                    mr_expressions values);
struct mr_relation *mr_bind_distinct(struct mr_binder *binder, struct mr_relation *input);
struct mr_relation *mr_bind_union(struct mr_binder *binder, mr_relations inputs);
/* Counts a join towards their limit. False after any error. */
bool mr_bind_count_join(struct mr_binder *binder, struct mr_span span);
struct mr_relation *mr_bind_flatten(struct mr_binder *binder, struct mr_relation *join,
                                    struct mr_span span);
/* Whether its rows come in an order that depends on the input alone. If `by_streaming`, that must
 * be the order of the input, kept row by row. */
bool mr_has_fixed_order(const struct mr_relation *relation, bool by_streaming);
/* By `order`, and then by every column. */
struct mr_relation *mr_bind_sort(struct mr_binder *binder, struct mr_rows rows);

/* names.c */

bool mr_same_name(const char *a, const char *b);
uint64_t mr_name_hash(const char *name);
/* The column of this name, in `table` if that is not NULL. NULL if there is none, and an error if
 * there are several. */
struct mr_visible *mr_find_column(struct mr_binder *binder, mr_visibles columns, const char *table,
                                  struct mr_name name);
/* The last item so far that has this alias, or NULL. */
struct mr_item *mr_find_alias(const struct mr_block *block, const char *name);
bool mr_has_table(mr_visibles columns, const char *table);
mr_texts mr_names_of_columns(struct mr_arena *arena, mr_visibles columns);
const struct mr_expression *mr_bind_name(struct mr_block *innermost, mr_texts path,
                                         struct mr_span span);
/* Numbers the repeats: a, a_1. */
void mr_make_names_distinct(struct mr_arena *arena, mr_texts names);

/* terms.c */

const struct mr_expression *mr_bind_term(struct mr_block *block, const struct mr_term *term);
mr_expressions mr_bind_terms(struct mr_block *block, mr_terms terms);
const struct mr_expression *mr_bind_condition(struct mr_block *block, const struct mr_term *term,
                                              const char *clause);
/* A term that names no column. */
const struct mr_expression *mr_bind_constant(struct mr_binder *binder, const struct mr_term *term,
                                             const char *user);
const char *mr_bind_variable(struct mr_binder *binder, const struct mr_term *term);
struct mr_cast_target mr_bind_type(struct mr_binder *binder, const struct mr_type_syntax *type);
/* The builder's constructors, with their errors taken on. */
const struct mr_expression *mr_bind_operation(struct mr_binder *binder, const char *name,
                                              mr_expressions arguments, struct mr_span span);
const struct mr_expression *mr_bind_form(struct mr_binder *binder, enum mr_expression_kind kind,
                                         mr_expressions arguments, struct mr_span span);
const struct mr_expression *mr_bind_coercion(struct mr_binder *binder,
                                             const struct mr_expression *value, struct mr_type type,
                                             const char *user);
/* CASE WHEN condition THEN value END */
const struct mr_expression *mr_bind_only_if(struct mr_binder *binder,
                                            const struct mr_expression *condition,
                                            const struct mr_expression *value);

/* codes.c */

/* The column, where the query names it or a `*` stands for it. */
const struct mr_expression *mr_bind_mention(struct mr_binder *binder, struct mr_typed_column column,
                                            struct mr_span span);
/* After the builder has refused these operands: casts one that is text for its leading zeros, in a
 * copy of the list, so that only this use reads it as a number. False if there is none. */
bool mr_read_code_as_number(struct mr_binder *binder, mr_expressions *operands);
/* Once all is bound: names a column as the misfit if each mention of it has been cast. */
void mr_note_unneeded_zeros(struct mr_binder *binder);

/* comparisons.c */
/* (a, b) < (1, 2) */
const struct mr_expression *mr_bind_row_comparison(struct mr_block *block,
                                                   const struct mr_term *term);
/* With a list, and not a subquery. */
const struct mr_expression *mr_bind_in(struct mr_block *block, const struct mr_term *term);
const struct mr_expression *mr_bind_or(struct mr_block *block, const struct mr_term *term);

/* calls.c */

const struct mr_expression *mr_bind_call(struct mr_block *block, const struct mr_term *term);
const struct mr_expression *mr_bind_unnest(struct mr_block *block, const struct mr_term *term,
                                           const struct mr_expression *list);
/* The call, on `columns`: one for each of the pending's operands. */
struct mr_aggregate_call mr_call_on_columns(struct mr_arena *arena,
                                            const struct mr_pending *pending,
                                            const mr_column_id *columns);

/* pending.c */

#define MR_PENDING(kind) (1U << MR_PENDING_##kind)

/* Returns its column, or that of an equal one that the block has. */
const struct mr_expression *mr_pending_add(struct mr_block *block, struct mr_pending pending,
                                           struct mr_type type);
/* The block's pending column that this node is, or NULL. */
struct mr_pending *mr_pending_of(const struct mr_block *block, const struct mr_expression *node);
/* The first of the block's, of one of `kinds`, that the value needs. Or NULL. */
const struct mr_pending *mr_pending_within(const struct mr_block *block,
                                           const struct mr_expression *value, unsigned kinds);
/* Fails if the value needs one of `kinds`, which cannot stand in `place`. */
void mr_pending_refuse(const struct mr_block *block, const struct mr_expression *value,
                       unsigned kinds, const char *place);

/* All that some values need of a block. */
struct mr_needs {
    mr_pendings pendings;  /* that are not attached, each after those that it needs */
    mr_column_ids columns; /* the others, of this block or an outer one */
};

struct mr_needs mr_needs_of(struct mr_block *block, mr_expressions values);
/* Adds to the block's relation the subqueries and unnests that the values need. */
void mr_attach(struct mr_block *block, mr_expressions values);
/* Filters the block's relation, first by the terms that need no subquery. */
void mr_attach_filter(struct mr_block *block, const struct mr_expression *condition);

/* subqueries.c */

const struct mr_expression *mr_bind_subquery(struct mr_block *block, const struct mr_term *term);
/* Adds the outer columns of its plan to its operands. */
void mr_note_outer_columns(struct mr_arena *arena, struct mr_pending *subquery);
void mr_attach_subquery(struct mr_block *block, struct mr_pending *subquery);

/* windows.c */

/* Adds the window's keys to the call's operands, and its frame to the call. */
void mr_bind_window(struct mr_block *block, const struct mr_window_syntax *over,
                    struct mr_pending *pending);
/* `values` are all that the block computes from here on. */
void mr_attach_windows(struct mr_block *block, mr_expressions values);

/* grouping.c */

void mr_bind_groups(struct mr_block *block);
/* The column of the folded key that `term` spells, or else its `value`. */
const struct mr_expression *mr_value_or_folded_key(const struct mr_block *block,
                                                   const struct mr_term *term,
                                                   const struct mr_expression *value);
bool mr_block_is_grouped(const struct mr_block *block);
/* Aggregates the block's relation, and rewrites `values`, in place, to be of its groups. */
void mr_attach_groups(struct mr_block *block, mr_expressions values);

/* items.c */

void mr_bind_items(struct mr_block *block);
/* The item that GROUP BY or ORDER BY means by a number, or NULL if the term is no number. */
struct mr_item *mr_item_at(struct mr_block *block, const struct mr_term *term, const char *clause);
/* What a column is called if it has no alias. */
const char *mr_term_title(struct mr_binder *binder, const struct mr_term *term);

/* select.c */

/* The clauses of `select` from WHERE on, then `order`, over a FROM that has been bound. */
struct mr_rows mr_bind_select(struct mr_binder *binder, struct mr_block *outer,
                              struct mr_scope from, const struct mr_select *select,
                              mr_orderings order);

/* sets.c */

struct mr_rows mr_bind_set_operation(struct mr_binder *binder, struct mr_block *outer,
                                     const struct mr_query *query);

/* query.c */

struct mr_rows mr_bind_query(struct mr_binder *binder, struct mr_block *outer,
                             const struct mr_query *query);
struct mr_rows mr_bind_with(struct mr_binder *binder, const struct mr_view *with);
struct mr_rows mr_bind_view(struct mr_binder *binder, const struct mr_view *view,
                            struct mr_span use);
/* Gives the first columns these names. */
void mr_rename_columns(struct mr_binder *binder, mr_texts *names, mr_names aliases);

/* from.c */

struct mr_scope mr_scope_of(struct mr_binder *binder, struct mr_rows rows, const char *table);
struct mr_scope mr_bind_from(struct mr_binder *binder, struct mr_block *outer,
                             const struct mr_from *from);

/* files.c */

/* A table of the catalog, a path, or a call of read_csv and its kin. */
struct mr_scope mr_bind_files(struct mr_binder *binder, const struct mr_from *from);

/* generators.c */

bool mr_is_generator(const char *name);
/* Whether the rows come from a series in the order that they ask for. */
bool mr_follows_series(struct mr_binder *binder, struct mr_rows rows);
/* unnest, range or generate_series in FROM. */
struct mr_rows mr_bind_generator(struct mr_binder *binder, struct mr_block *outer,
                                 const struct mr_from *from);
