/* What the parser's files share.
 *
 * The first error is kept, and from then on every token is the end of the text. So each rule runs
 * to its end and returns a node, never NULL, and only the top asks whether parsing failed. */
#pragma once

#include "jobs/sql/syntax/lexer.h"
#include "jobs/sql/syntax/parser.h"
#include "jobs/sql/syntax/tree.h"

struct mr_parser {
    struct mr_arena *arena;
    struct mr_script *script;
    struct mr_statement *statement;
    struct mr_lexeme next;
    struct mr_span last; /* of the token before `next` */
    struct mr_error *error;
    bool has_failed;
    size_t depth, terms, withs;
    MR_LIST(struct mr_view *) visible; /* WITH queries, the innermost last */
};

/* cursor.c. A `phrase` is tokens with a space between each two: "ORDER BY", "(", "* )". */

void mr_parser_advance(struct mr_parser *parser);
struct mr_lexeme mr_parser_after(const struct mr_parser *parser, struct mr_lexeme lexeme);
bool mr_lexeme_is(const struct mr_parser *parser, struct mr_lexeme lexeme, const char *token);
bool mr_parser_sees(const struct mr_parser *parser, const char *phrase);
/* Whether the next token is one of `tokens`, which have a space between each two. */
bool mr_parser_sees_any(const struct mr_parser *parser, const char *tokens);
bool mr_parser_takes(struct mr_parser *parser, const char *phrase);
void mr_parser_expect(struct mr_parser *parser, const char *phrase);
/* Takes a comma, and says whether an item follows: a list may end with one. */
bool mr_parser_has_more(struct mr_parser *parser);
/* Takes the next token, and returns its value. */
const char *mr_parser_take_value(struct mr_parser *parser);
/* From `start` to the last token that was taken. */
struct mr_span mr_parser_since(const struct mr_parser *parser, struct mr_span start);

void mr_parser_fail(struct mr_parser *parser, struct mr_span span, const char *format, ...)
    MR_PRINTF(3);
void mr_parser_fail_expecting(struct mr_parser *parser, const char *what);
/* Fails if the phrase comes next, which is SQL that we lack. */
void mr_parser_refuse(struct mr_parser *parser, const char *phrase);
/* Fails if `depth` is past the limit. */
void mr_parser_check_depth(struct mr_parser *parser, size_t depth);

/* Whether a name comes next: one in quotes, or a word that is not reserved. */
bool mr_parser_sees_name(const struct mr_parser *parser);
/* The same, but not a word that could go on with the clause, as LEFT after a table. */
bool mr_parser_sees_alias(const struct mr_parser *parser);
struct mr_name mr_parse_name(struct mr_parser *parser, const char *what);
/* After AS or a dot, where any word is a name. */
struct mr_name mr_parse_label(struct mr_parser *parser);
/* (a, b) */
mr_names mr_parse_names(struct mr_parser *parser);

/* operators.c */

struct mr_term *mr_term_new(struct mr_parser *parser, enum mr_term_kind kind, const char *text,
                            struct mr_span start, mr_terms arguments);
#define MR_TERMS(...)                                                                              \
    ((mr_terms){(const struct mr_term *[]){__VA_ARGS__},                                           \
                sizeof((const struct mr_term *[]){__VA_ARGS__}) / sizeof(void *)})
#define MR_NO_TERMS ((mr_terms){0})

const struct mr_term *mr_parse_term(struct mr_parser *parser);
/* One that ends before any comparison, IN or AND. */
const struct mr_term *mr_parse_operand(struct mr_parser *parser);
mr_terms mr_parse_terms(struct mr_parser *parser);

/* primaries.c */

const struct mr_term *mr_parse_primary(struct mr_parser *parser);
/* A subquery, or a row of one or more terms. */
const struct mr_term *mr_parse_brackets(struct mr_parser *parser);
const struct mr_type_syntax *mr_parse_type(struct mr_parser *parser);

/* calls.c */

/* From the bracket on. In `x.f(y)`, x is the `receiver`; else that is NULL. */
const struct mr_term *mr_parse_call(struct mr_parser *parser, struct mr_name name,
                                    const struct mr_term *receiver);
struct mr_window_syntax mr_parse_window(struct mr_parser *parser);
/* After ORDER BY. */
mr_orderings mr_parse_orderings(struct mr_parser *parser);

/* queries.c */

bool mr_parser_sees_query(const struct mr_parser *parser);
struct mr_query *mr_parse_query(struct mr_parser *parser);
/* Goes on with a query that turns out to have started with `first`, in brackets. NULL if what
 * follows is no part of a query. */
const struct mr_query *mr_parse_query_after(struct mr_parser *parser, const struct mr_query *first);
struct mr_query *mr_parse_values(struct mr_parser *parser);
/* SELECT * FROM `from`. */
struct mr_query *mr_query_of_table(struct mr_parser *parser, const struct mr_from *from);

/* groups.c */

/* After GROUP BY. */
struct mr_group_syntax mr_parse_groups(struct mr_parser *parser);

/* tables.c */

const struct mr_from *mr_parse_table(struct mr_parser *parser);
/* After FROM. */
const struct mr_from *mr_parse_from(struct mr_parser *parser);
