/* From the text of a script to its statements. The parser knows no table and no function, so a
 * client can run it to find mistakes and paths before anything is submitted. */
#pragma once

#include "common/config/node.h"
#include "jobs/sql/syntax/place.h"

#define MR_SQL_SIZE_MAX (4 * MR_MIB)
#define MR_SQL_DEPTH_MAX 500    /* of brackets, operators and queries within each other */
#define MR_SQL_TERMS_MAX 200000 /* names, values and operators in a statement */
#define MR_SQL_NAMED_MAX 1000   /* WITH queries in a statement, and views in a script */

enum mr_statement_kind {
    MR_QUERY_STATEMENT,
    MR_DESCRIBE_STATEMENT,
    MR_EXPLAIN_STATEMENT,
    MR_EXPLAIN_ANALYZE_STATEMENT,
    MR_CREATE_VIEW_STATEMENT,
    MR_DROP_VIEW_STATEMENT,
};

/* A path that a statement reads, as it was typed. */
struct mr_sql_path {
    const char *text;
    bool is_variable; /* `text` names the variable that holds it */
    struct mr_span span;
};

struct mr_statement {
    enum mr_statement_kind kind;
    struct mr_span span; /* without the semicolon */
    const struct mr_query *query;
    const struct mr_view *view;
    bool may_replace;  /* OR REPLACE */
    bool is_tentative; /* IF EXISTS, or IF NOT EXISTS */
    MR_LIST(struct mr_sql_path) paths;
    mr_texts tables;    /* the names in FROM that are of no WITH query */
    mr_texts variables; /* without the $ */
};

struct mr_script {
    struct mr_slice text; /* borrowed; every span is of this */
    MR_LIST(struct mr_statement) statements;
    mr_texts mentioned; /* each name that may be a column's, once */
};

/* The statements that made the views that there are. */
typedef MR_LIST(const struct mr_statement *) mr_views;

/* An error shows its place, and keeps its span. */
int mr_sql_parse(struct mr_arena *arena, struct mr_slice text, struct mr_script *script,
                 struct mr_error *error);

/* Carries out CREATE VIEW or DROP VIEW. An error has a span, and does not show it yet. */
int mr_sql_define(struct mr_arena *arena, mr_views *views, const struct mr_statement *statement,
                  struct mr_error *error);
/* The place of the view of this name, or NULL. */
const struct mr_statement **mr_sql_find_view(mr_views views, const char *name);

/* What $name stands for in a map of variables, which may be NULL. Letter case is ignored. */
const struct mr_node *mr_sql_variable(const struct mr_node *variables, const char *name);
/* As it was typed, or as its variable holds it. NULL if that has no text. */
const char *mr_sql_path_text(const struct mr_sql_path *path, const struct mr_node *variables);

static inline bool mr_statement_gives_rows(const struct mr_statement *statement)
{
    return statement->kind < MR_CREATE_VIEW_STATEMENT;
}
