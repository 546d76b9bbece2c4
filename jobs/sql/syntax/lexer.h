/* The tokens of SQL. The lexer has no state, so a parser looks ahead by asking again. */
#pragma once

#include "jobs/sql/syntax/place.h"

enum mr_lexeme_kind {
    MR_END_LEXEME,
    MR_WORD_LEXEME, /* a keyword or a name */
    MR_QUOTED_LEXEME,
    MR_STRING_LEXEME,
    MR_NUMBER_LEXEME,
    MR_VARIABLE_LEXEME,
    MR_SYMBOL_LEXEME,
    MR_UNCLOSED_LEXEME, /* a string, quoted name or comment that the text ends within */
    MR_STRAY_LEXEME,    /* what SQL has no use for */
};

struct mr_lexeme {
    enum mr_lexeme_kind kind;
    struct mr_span span;
};

/* The first token at or after `offset`, past white space and comments. */
struct mr_lexeme mr_sql_lex(struct mr_slice text, uint32_t offset);
/* What it stands for: without quotes, escapes, `$` or a number's underscores. NULL if a string has
 * an escape that gives no character. */
const char *mr_lexeme_value(struct mr_arena *arena, struct mr_slice text, struct mr_lexeme lexeme);
/* Says what is wrong with an unclosed or stray token. */
void mr_lexeme_explain(struct mr_slice text, struct mr_lexeme lexeme, struct mr_error *error);
/* Whether more lines must follow before the text's last statement has its semicolon. */
bool mr_sql_is_unfinished(struct mr_slice text);
