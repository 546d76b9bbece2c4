/* The columns that a table job's values can name, and what a scan must read for them.
 *
 * Each text file or workbook has its own header and decimal mark, so a request is bound to each.
 * Other formats, and text under --union-by-name, match their files' columns by themselves, and the
 * request is bound to the input's model. */
#pragma once

#include "common/expression/build.h"
#include "common/format/scan.h"
#include "common/table/request.h"

/* A column, a field or item within one, or a column that a file's path gives. */
struct mr_cell {
    const char *name;
    size_t column; /* among the files' own, and then the path's */
    bool is_whole_column;
    mr_texts path;       /* the fields that the scan itself takes out */
    struct mr_type type; /* as far as the files state it or nest; else text */
    const char *recorded_type;
    const struct mr_expression *item; /* if more than the path leads to it */

    /* Whose rules it is read by, and as which of their columns. */
    const struct mr_layout *layout;
    size_t place;

    const struct mr_expression *text, *number; /* once they have been asked for */
};

struct mr_row_scope {
    struct mr_arena *arena;
    struct mr_error *error;
    struct mr_expression_builder builder;
    const struct mr_request *request;
    const struct mr_layout *layout;
    const struct mr_table *table;

    unsigned char *uses;      /* for each of the layout's columns, its mr_column_use bits */
    mr_scan_columns columns;  /* to read */
    mr_typed_columns vectors; /* the same, as expressions see them. Text must have no NULL */
    mr_texts subjects;        /* what each span stands for, by its `begin` */

    /* For the functions that read cells. */
    bool checks_guesses; /* of the plan: a column's currency, and that its numbers are exact */
    bool has_misfit;     /* the last error was that one of them is wrong */

    mr_texts path_columns, unique_names;
    struct mr_cell **cells; /* by column */
};

bool mr_is_bound_by_file(const struct mr_table *table);
/* Whether its rows are lines of text that one layout can describe. */
bool mr_has_written_lines(const struct mr_table *table);
/* Those that have exactly this name, or else in any letter case. `column` gets one of them. */
size_t mr_count_columns_named(const struct mr_layout *layout, struct mr_slice name, size_t *column);

/* It borrows all that it is given. `table` may be NULL, as for mr_request_bind. */
struct mr_row_scope *mr_row_scope_new(struct mr_arena *arena, const struct mr_request *request,
                                      const struct mr_layout *layout, const struct mr_table *table,
                                      struct mr_error *error);

struct mr_cell *mr_scope_column(struct mr_row_scope *scope, size_t column);
/* Whether the name is a column's, or is written as a part of one that nests: user.city, tags[1]. */
bool mr_scope_has_name(const struct mr_row_scope *scope, struct mr_slice name);
/* These two return NULL with the scope's error filled. */
struct mr_cell *mr_scope_named(struct mr_row_scope *scope, struct mr_slice name);
struct mr_cell *mr_scope_numbered(struct mr_row_scope *scope, struct mr_slice digits);
void mr_scope_use(struct mr_row_scope *scope, const struct mr_cell *cell, enum mr_column_use use);

/* As it was typed, or as it prints. It is never NULL. */
const struct mr_expression *mr_cell_text(struct mr_row_scope *scope, struct mr_cell *cell);
/* Where the files hold the cell as an exact number, that; else NULL. */
const struct mr_expression *mr_cell_stored_number(struct mr_row_scope *scope,
                                                  const struct mr_cell *cell);
/* What the plan knows of the cell's numbers. */
struct mr_number_facts {
    mr_currency currency;
    bool is_inexact;
};
struct mr_number_facts mr_cell_number_facts(struct mr_row_scope *scope, const struct mr_cell *cell);

/* For the arithmetic of a value, whose overflow is then told of `subject`. */
struct mr_span mr_scope_span(struct mr_row_scope *scope, const char *subject);
/* The table whose fields the scope's `columns` are. */
const struct mr_table *mr_scope_scanned_table(struct mr_row_scope *scope);
/* Whether the input's first rows have shown that this column is text. */
bool mr_scope_shows_text(struct mr_row_scope *scope, size_t column);
