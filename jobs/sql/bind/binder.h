/* From a parsed query to a plan: names become columns, calls get types, and clauses become
 * relations. The binder reads no file; it asks a catalog for each table.
 *
 * The plan is correct as it stands, and not yet fast. A scan gives all of its table's columns, a
 * join's whole condition is in `conditions`, and a list of tables is a chain of cross joins under
 * a filter. Subqueries are already flattened, so no join is dependent. Wherever ties matter, the
 * keys that break them are in the plan, so a rewrite may drop any column that nothing names. */
#pragma once

#include "common/config/node.h"
#include "jobs/operators/relation.h"
#include "jobs/sql/syntax/parser.h"

/* What a query names in FROM. */
struct mr_table_request {
    const char *name; /* one of the catalog's `names`, or NULL if it gives paths */
    mr_texts paths;   /* as typed */
    /* Of read_csv and its kin: a map of format keys, with `from`, to lay over the job's format. */
    struct mr_node format;
    mr_columns types; /* that the query sets */
};

struct mr_catalog {
    mr_texts names;
    /* Called for each mention of a table. The binder adds the place to its error. */
    int (*open)(void *context, const struct mr_table_request *request,
                const struct mr_table **table, struct mr_error *error);
    void *context;
    const struct mr_node *variables; /* a map of the texts for $NAME; may be NULL */
    int64_t now;                     /* microseconds since 1970, in UTC */
    const char *time_zone;           /* NULL for UTC */
};

struct mr_bound_query {
    enum mr_statement_kind kind; /* one that gives rows; the plan is that of the query within */
    struct mr_relation *plan;
    mr_texts names; /* one for each of the plan's columns */
    /* If true, the plan is a sort, perhaps below a limit and a projection, whose keys leave no tie
     * between rows that differ. Else it keeps the order of its input, or has at most one row. */
    bool is_sorted;
    bool may_stop_early;  /* a limit takes the first rows of a scan */
    mr_column_id last_id; /* the highest that it used */
    mr_texts warnings;

    bool has_type_error; /* on failure: the query may bind to other types */
    /* A column that odd cells made text, and that the query needs as another type. On success, the
     * query casts it without saying so, as in `id = 5`. */
    const struct mr_table *misfit_table;
    size_t misfit_field;
};

#define MR_SQL_JOINS_MAX 1000 /* with subqueries, and with each use of a view written out */

/* Binds the script's one statement that gives rows, with its views. An error
 * shows its place. */
int mr_sql_bind(struct mr_arena *arena, const struct mr_script *script,
                const struct mr_catalog *catalog, struct mr_bound_query *bound,
                struct mr_error *error);
