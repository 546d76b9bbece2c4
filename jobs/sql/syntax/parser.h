/* From the text of a script to its statements. The parser knows no table and no function, so a
 * client can run it to find mistakes and paths before anything is submitted. */
#pragma once

#include "jobs/sql/syntax/place.h"

#define MR_SQL_SIZE_MAX (1 * MR_MIB)
#define MR_SQL_DEPTH_MAX 400 /* of brackets, operators and queries within each other */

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
};

struct mr_script {
    struct mr_slice text; /* borrowed; every span is of this */
    MR_LIST(struct mr_statement) statements;
};

int mr_sql_parse(struct mr_arena *arena, struct mr_slice text, struct mr_script *script,
                 struct mr_error *error);

static inline bool mr_statement_gives_rows(const struct mr_statement *statement)
{
    return statement->kind < MR_CREATE_VIEW_STATEMENT;
}
