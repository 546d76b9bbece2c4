/* The parser's place among the tokens, its errors, and which words are names. */
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "common/text/spelling.h"
#include "jobs/sql/syntax/grammar.h"

static const char reserved[] =
    "ALL AND AS ASC CASE DESC DISTINCT ELSE END EXCEPT FALSE FROM GROUP HAVING IN INTERSECT INTO "
    "LIMIT NOT NULL OFFSET ON OR ORDER QUALIFY SELECT THEN TRUE UNION USING WHEN WHERE WINDOW WITH";

/* These are names too, but an alias needs AS before it to be one of them. */
static const char joining[] =
    "ANTI ASOF BETWEEN COLLATE CROSS FETCH FOR FULL GLOB ILIKE INNER IS ISNULL JOIN LATERAL LEFT "
    "LIKE NATURAL NOTNULL OUTER OVER PIVOT POSITIONAL RIGHT SEMI SIMILAR TABLESAMPLE UNPIVOT";

/* The keywords that are suggested for a word that stands where it cannot. */
static const char *suggested[] = {"SELECT",  "FROM",     "WHERE",   "GROUP",  "HAVING",
                                  "ORDER",   "LIMIT",    "UNION",   "JOIN",   "DISTINCT",
                                  "BETWEEN", "DESCRIBE", "EXPLAIN", "QUALIFY"};

static struct mr_slice take_word(const char **words)
{
    struct mr_slice word = {*words, 0};
    while (word.data[word.size] > ' ') /* strcspn takes longer to start than this does to end */
        word.size++;
    *words += word.size + (word.data[word.size] == ' ');
    return word;
}

static bool matches(const struct mr_parser *parser, struct mr_lexeme lexeme, struct mr_slice token)
{
    struct mr_slice typed = mr_span_text(parser->script->text, lexeme.span);
    return (lexeme.kind == MR_WORD_LEXEME || lexeme.kind == MR_SYMBOL_LEXEME) &&
           typed.size == token.size && strncasecmp(typed.data, token.data, token.size) == 0;
}

static void stop(struct mr_parser *parser)
{
    parser->has_failed = true;
    parser->next = (struct mr_lexeme){MR_END_LEXEME, {parser->last.end, parser->last.end}};
}

struct mr_lexeme mr_parser_after(const struct mr_parser *parser, struct mr_lexeme lexeme)
{
    return lexeme.kind == MR_END_LEXEME ? lexeme
                                        : mr_sql_lex(parser->script->text, lexeme.span.end);
}

void mr_parser_advance(struct mr_parser *parser)
{
    if (parser->next.kind == MR_END_LEXEME)
        return;
    parser->last = parser->next.span;
    parser->next = mr_parser_after(parser, parser->next);
    if (parser->next.kind == MR_UNCLOSED_LEXEME || parser->next.kind == MR_STRAY_LEXEME) {
        mr_lexeme_explain(parser->script->text, parser->next, parser->error);
        stop(parser);
    }
}

bool mr_lexeme_is(const struct mr_parser *parser, struct mr_lexeme lexeme, const char *token)
{
    return matches(parser, lexeme, mr_slice_of(token));
}

bool mr_parser_sees(const struct mr_parser *parser, const char *phrase)
{
    for (struct mr_lexeme at = parser->next; matches(parser, at, take_word(&phrase));
         at = mr_parser_after(parser, at))
        if (*phrase == '\0')
            return true;
    return false;
}

bool mr_parser_sees_any(const struct mr_parser *parser, const char *tokens)
{
    while (*tokens != '\0')
        if (matches(parser, parser->next, take_word(&tokens)))
            return true;
    return false;
}

bool mr_parser_takes(struct mr_parser *parser, const char *phrase)
{
    if (!mr_parser_sees(parser, phrase))
        return false;
    while (take_word(&phrase).size > 0)
        mr_parser_advance(parser);
    return true;
}

void mr_parser_expect(struct mr_parser *parser, const char *phrase)
{
    if (!mr_parser_takes(parser, phrase))
        mr_parser_fail_expecting(parser, phrase);
}

bool mr_parser_has_more(struct mr_parser *parser)
{
    return mr_parser_takes(parser, ",") && parser->next.kind != MR_END_LEXEME &&
           !mr_parser_sees_any(parser,
                               ") ] } ; FROM WHERE HAVING QUALIFY UNION INTERSECT EXCEPT") &&
           !mr_parser_sees(parser, "GROUP BY") && !mr_parser_sees(parser, "ORDER BY") &&
           !(mr_parser_sees(parser, "LIMIT") &&
             mr_parser_after(parser, parser->next).kind == MR_NUMBER_LEXEME);
}

const char *mr_parser_take_value(struct mr_parser *parser)
{
    const char *value = mr_lexeme_value(parser->arena, parser->script->text, parser->next);
    if (value == NULL)
        mr_parser_fail(parser, parser->next.span,
                       "an escape in this string gives no character; type the character itself");
    mr_parser_advance(parser);
    return value != NULL ? value : "";
}

struct mr_span mr_parser_since(const struct mr_parser *parser, struct mr_span start)
{
    return (struct mr_span){start.begin, MR_MAX(parser->last.end, start.end)};
}

void mr_parser_fail(struct mr_parser *parser, struct mr_span span, const char *format, ...)
{
    if (parser->has_failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    *parser->error = (struct mr_error){.kind = MR_ERROR_USAGE, .span = span};
    (void)vsnprintf(parser->error->message, sizeof parser->error->message, format, arguments);
    va_end(arguments);
    stop(parser);
}

/* A misspelt keyword is often taken for an alias, so the word before the error may be it. */
static bool suggest_keyword(struct mr_parser *parser, struct mr_span span)
{
    const char *word = mr_arena_copy(parser->arena, mr_span_text(parser->script->text, span));
    const char *keyword = mr_nearest_name((mr_texts){suggested, MR_COUNT(suggested)}, word);
    if (keyword == NULL || strlen(word) < 4 || strcasecmp(keyword, word) == 0)
        return false;
    mr_error_append(parser->error, "; did you mean %s for %s?", keyword, word);
    return true;
}

void mr_parser_fail_expecting(struct mr_parser *parser, const char *what)
{
    if (parser->has_failed)
        return;
    struct mr_span found = parser->next.span, last = parser->last;
    if (parser->next.kind == MR_END_LEXEME) {
        mr_parser_fail(parser, (struct mr_span){last.end, last.end + 1},
                       "expected %s, but the query ends here", what);
        return;
    }
    bool may_be_column = mr_parser_sees_any(parser, reserved) && mr_starts_with(what, "a ");
    mr_parser_fail(parser, found, "expected %s, not %s", what,
                   MR_SHOW(mr_span_text(parser->script->text, found)));
    if (may_be_column)
        mr_error_append(parser->error, ", which is a keyword; as a name it needs double quotes");
    else if (!suggest_keyword(parser, found))
        suggest_keyword(parser, last);
}

void mr_parser_refuse(struct mr_parser *parser, const char *phrase)
{
    struct mr_span start = parser->next.span;
    if (mr_parser_takes(parser, phrase))
        mr_parser_fail(parser, mr_parser_since(parser, start), "%s is not supported", phrase);
}

void mr_parser_check_depth(struct mr_parser *parser, size_t depth)
{
    if (depth > MR_SQL_DEPTH_MAX)
        mr_parser_fail(parser, parser->last, "the query is nested deeper than the limit of %d",
                       MR_SQL_DEPTH_MAX);
}

bool mr_parser_sees_name(const struct mr_parser *parser)
{
    return parser->next.kind == MR_QUOTED_LEXEME ||
           (parser->next.kind == MR_WORD_LEXEME && !mr_parser_sees_any(parser, reserved));
}

bool mr_parser_sees_alias(const struct mr_parser *parser)
{
    return mr_parser_sees_name(parser) && !mr_parser_sees_any(parser, joining);
}

static struct mr_name take_name(struct mr_parser *parser, bool is_there, const char *what)
{
    struct mr_name name = {"", parser->next.span};
    if (is_there)
        name.text = mr_parser_take_value(parser);
    else
        mr_parser_fail_expecting(parser, what);
    if (name.text[0] == '\0')
        mr_parser_fail(parser, name.span, "a name cannot be empty; text stands in single quotes");
    return name;
}

struct mr_name mr_parse_name(struct mr_parser *parser, const char *what)
{
    return take_name(parser, mr_parser_sees_name(parser), what);
}

struct mr_name mr_parse_label(struct mr_parser *parser)
{
    enum mr_lexeme_kind kind = parser->next.kind;
    return take_name(parser,
                     kind == MR_WORD_LEXEME || kind == MR_QUOTED_LEXEME || kind == MR_STRING_LEXEME,
                     "a name");
}

mr_names mr_parse_names(struct mr_parser *parser)
{
    mr_names names = {0};
    mr_parser_expect(parser, "(");
    do
        *MR_PUSH(parser->arena, names) = mr_parse_label(parser);
    while (mr_parser_has_more(parser));
    mr_parser_expect(parser, ")");
    return names;
}
