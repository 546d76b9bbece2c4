/* Terms that need no brackets round them: literals, names, CASE, and what may follow them. */
#include <stdlib.h>

#include "common/text/utf8.h"
#include "jobs/sql/syntax/grammar.h"

/* Each may stand before a string, as in DATE '2023-05-12'. */
static const char literal_types[] = "DATE TIMESTAMP TIMESTAMPTZ DATETIME TIME BOOLEAN BOOL INT "
                                    "INTEGER BIGINT DECIMAL NUMERIC DOUBLE TEXT VARCHAR JSON";

static const char interval_units[] =
    "MILLENNIUM MILLENNIA CENTURY CENTURIES DECADE DECADES YEAR YEARS QUARTER QUARTERS MONTH "
    "MONTHS WEEK WEEKS DAY DAYS HOUR HOURS MINUTE MINUTES SECOND SECONDS MILLISECOND MILLISECONDS "
    "MICROSECOND MICROSECONDS";

static const struct mr_term *parse_atom(struct mr_parser *parser);

static struct mr_term *take_leaf(struct mr_parser *parser, enum mr_term_kind kind)
{
    struct mr_span start = parser->next.span;
    return mr_term_new(parser, kind, mr_parser_take_value(parser), start, MR_NO_TERMS);
}

static const struct mr_term *string_of(struct mr_parser *parser, struct mr_name name)
{
    return mr_term_new(parser, MR_STRING_TERM, name.text, name.span, MR_NO_TERMS);
}

static const char *take_lowercase(struct mr_parser *parser)
{
    char *word = mr_arena_text(parser->arena, mr_parse_name(parser, "the name of a type").text);
    for (char *at = word; *at != '\0'; at++)
        *at = mr_ascii_lower(*at);
    return word;
}

static void parse_type_parameters(struct mr_parser *parser, struct mr_type_syntax *type)
{
    do {
        if (parser->next.kind != MR_NUMBER_LEXEME)
            mr_parser_fail_expecting(parser, "digits");
        const char *digits = mr_parser_take_value(parser);
        if (!mr_has_only_digits(digits))
            mr_parser_fail(parser, parser->last, "a type's size is a whole number");
        *MR_PUSH(parser->arena, type->parameters) = strtoull(digits, NULL, 10);
    } while (mr_parser_takes(parser, ","));
    mr_parser_expect(parser, ")");
}

const struct mr_type_syntax *mr_parse_type(struct mr_parser *parser)
{
    struct mr_type_syntax *type = MR_NEW(parser->arena, struct mr_type_syntax);
    struct mr_span start = parser->next.span;
    if (mr_parser_sees_any(parser, "STRUCT MAP ENUM"))
        mr_parser_fail(parser, start, "a cast to STRUCT, MAP or ENUM is not supported");
    if (mr_parser_takes(parser, "DOUBLE PRECISION"))
        type->name = "double";
    else if (mr_parser_takes(parser, "CHARACTER VARYING"))
        type->name = "varchar";
    else
        type->name = take_lowercase(parser);
    if (mr_parser_takes(parser, "("))
        parse_type_parameters(parser, type);
    if (mr_parser_takes(parser, "WITH TIME ZONE"))
        type->name = mr_arena_format(parser->arena, "%stz", type->name);
    mr_parser_takes(parser, "WITHOUT TIME ZONE");
    while (mr_parser_takes(parser, "[ ]"))
        mr_parser_check_depth(parser, ++type->list_depth);
    type->span = mr_parser_since(parser, start);
    return type;
}

static const struct mr_term *cast(struct mr_parser *parser, struct mr_span start,
                                  const struct mr_term *value, const struct mr_type_syntax *type)
{
    struct mr_term *term = mr_term_new(parser, MR_CAST_TERM, NULL, start, MR_TERMS(value));
    term->type = type;
    return term;
}

static bool sees_typed_literal(const struct mr_parser *parser)
{
    return mr_parser_sees_any(parser, literal_types) &&
           (mr_parser_after(parser, parser->next).kind == MR_STRING_LEXEME ||
            mr_parser_sees(parser, "TIMESTAMP WITH TIME") ||
            mr_parser_sees(parser, "TIMESTAMP WITHOUT TIME"));
}

static const struct mr_term *parse_typed_literal(struct mr_parser *parser)
{
    const struct mr_type_syntax *type = mr_parse_type(parser);
    if (parser->next.kind != MR_STRING_LEXEME)
        mr_parser_fail_expecting(parser, "text in quotes");
    return cast(parser, type->span, take_leaf(parser, MR_STRING_TERM), type);
}

/* Otherwise `interval` is a column. */
static bool sees_interval(const struct mr_parser *parser)
{
    if (!mr_parser_sees(parser, "INTERVAL"))
        return false;
    struct mr_parser ahead = *parser;
    ahead.next = mr_parser_after(parser, parser->next);
    if (ahead.next.kind == MR_STRING_LEXEME || mr_parser_sees(&ahead, "("))
        return true;
    if (mr_parser_sees(&ahead, "-"))
        ahead.next = mr_parser_after(parser, ahead.next);
    if (ahead.next.kind == MR_END_LEXEME || ahead.next.kind == MR_SYMBOL_LEXEME ||
        (ahead.next.kind == MR_WORD_LEXEME && !mr_parser_sees_alias(&ahead)))
        return false;
    ahead.next = mr_parser_after(parser, ahead.next);
    return mr_parser_sees_any(&ahead, interval_units);
}

/* INTERVAL '3 days', or INTERVAL 3 DAY */
static const struct mr_term *parse_interval(struct mr_parser *parser)
{
    static const struct mr_type_syntax interval = {.name = "interval"};
    struct mr_span start = parser->next.span;
    mr_parser_advance(parser);
    bool is_negative = mr_parser_takes(parser, "-");
    const struct mr_term *amount = parse_atom(parser);
    if (is_negative)
        amount = mr_term_new(parser, MR_OPERATOR_TERM, "-", start, MR_TERMS(amount));
    if (!mr_parser_sees_any(parser, interval_units))
        return cast(parser, start, amount, &interval);
    const struct mr_term *unit = take_leaf(parser, MR_STRING_TERM);
    mr_parser_refuse(parser, "TO");
    return mr_term_new(parser, MR_OPERATOR_TERM, "to_interval", start, MR_TERMS(amount, unit));
}

static const struct mr_term *parse_case(struct mr_parser *parser)
{
    struct mr_span start = parser->last;
    mr_terms terms = {0};
    bool is_simple = !mr_parser_sees(parser, "WHEN");
    if (is_simple)
        *MR_PUSH(parser->arena, terms) = mr_parse_term(parser);
    mr_parser_expect(parser, "WHEN");
    do {
        *MR_PUSH(parser->arena, terms) = mr_parse_term(parser);
        mr_parser_expect(parser, "THEN");
        *MR_PUSH(parser->arena, terms) = mr_parse_term(parser);
    } while (mr_parser_takes(parser, "WHEN"));
    *MR_PUSH(parser->arena, terms) =
        mr_parser_takes(parser, "ELSE")
            ? mr_parse_term(parser)
            : mr_term_new(parser, MR_NULL_TERM, NULL, start, MR_NO_TERMS);
    mr_parser_expect(parser, "END");
    return mr_term_new(parser, is_simple ? MR_SIMPLE_CASE_TERM : MR_CASE_TERM, NULL, start, terms);
}

const struct mr_term *mr_parse_brackets(struct mr_parser *parser)
{
    struct mr_span start = parser->next.span;
    const struct mr_query *query = NULL;
    mr_terms terms = {0};
    mr_parser_expect(parser, "(");
    if (mr_parser_sees_query(parser))
        query = mr_parse_query(parser);
    else
        terms = mr_parse_terms(parser);
    if (terms.count == 1 && terms.items[0]->kind == MR_SUBQUERY_TERM) {
        query = mr_parse_query_after(parser, terms.items[0]->query);
        query = query != NULL ? query : terms.items[0]->query;
    }
    mr_parser_expect(parser, ")");
    if (query == NULL)
        return mr_term_new(parser, MR_ROW_TERM, NULL, start, terms);
    struct mr_term *subquery = mr_term_new(parser, MR_SUBQUERY_TERM, NULL, start, MR_NO_TERMS);
    subquery->query = query;
    return subquery;
}

static const struct mr_term *parse_bracketed(struct mr_parser *parser)
{
    const struct mr_term *term = mr_parse_brackets(parser);
    if (term->kind != MR_ROW_TERM || term->arguments.count > 1)
        return term;
    struct mr_term *inner = MR_NEW(parser->arena, struct mr_term);
    *inner = *term->arguments.items[0];
    inner->span = term->span;
    return inner;
}

static const struct mr_term *parse_exists(struct mr_parser *parser)
{
    struct mr_span start = parser->next.span;
    mr_parser_advance(parser);
    const struct mr_term *subquery = mr_parse_brackets(parser);
    struct mr_term *exists = mr_term_new(parser, MR_EXISTS_TERM, NULL, start, MR_NO_TERMS);
    if (subquery->kind == MR_SUBQUERY_TERM)
        exists->query = subquery->query;
    else
        mr_parser_fail(parser, subquery->span, "EXISTS needs a subquery");
    return exists;
}

static const struct mr_term *parse_list(struct mr_parser *parser)
{
    struct mr_span start = parser->last;
    mr_terms items = mr_parser_sees(parser, "]") ? MR_NO_TERMS : mr_parse_terms(parser);
    if (mr_parser_sees(parser, "FOR"))
        mr_parser_fail(parser, parser->next.span, "a list comprehension is not supported");
    mr_parser_expect(parser, "]");
    return mr_term_new(parser, MR_OPERATOR_TERM, "list_value", start, items);
}

static const struct mr_term *parse_struct(struct mr_parser *parser)
{
    struct mr_span start = parser->last;
    mr_terms members = {0};
    do {
        *MR_PUSH(parser->arena, members) = string_of(parser, mr_parse_label(parser));
        mr_parser_expect(parser, ":");
        *MR_PUSH(parser->arena, members) = mr_parse_term(parser);
    } while (mr_parser_has_more(parser));
    mr_parser_expect(parser, "}");
    return mr_term_new(parser, MR_OPERATOR_TERM, "struct_pack", start, members);
}

/* The list after EXCLUDE, REPLACE or RENAME. One item needs no brackets. */
static mr_named_terms parse_changes(struct mr_parser *parser, bool has_names)
{
    mr_named_terms changes = {0};
    bool has_brackets = mr_parser_takes(parser, "(");
    do {
        struct mr_named_term change = {.term = mr_parse_term(parser)};
        if (has_names) {
            mr_parser_expect(parser, "AS");
            change.name = mr_parse_label(parser);
        }
        *MR_PUSH(parser->arena, changes) = change;
    } while (has_brackets && mr_parser_has_more(parser));
    if (has_brackets)
        mr_parser_expect(parser, ")");
    return changes;
}

static const struct mr_term *parse_star(struct mr_parser *parser, struct mr_span start,
                                        mr_texts qualifier)
{
    struct mr_star *star = MR_NEW(parser->arena, struct mr_star);
    star->qualifier = qualifier;
    if (mr_parser_takes(parser, "EXCLUDE")) {
        mr_named_terms excluded = parse_changes(parser, false);
        MR_EACH(change, excluded)
            *MR_PUSH(parser->arena, star->excluded) = change->term;
    }
    if (mr_parser_takes(parser, "REPLACE"))
        star->replaced = parse_changes(parser, true);
    if (mr_parser_takes(parser, "RENAME"))
        star->renamed = parse_changes(parser, true);
    struct mr_term *term = mr_term_new(parser, MR_STAR_TERM, NULL, start, MR_NO_TERMS);
    term->star = star;
    return term;
}

static const struct mr_term *name_term(struct mr_parser *parser, struct mr_span span, mr_texts path)
{
    struct mr_term *term = mr_term_new(parser, MR_NAME_TERM, NULL, span, MR_NO_TERMS);
    term->span = span;
    term->path = path;
    MR_EACH(part, path)
        *MR_PUSH(parser->arena, parser->script->mentioned) = *part;
    return term;
}

/* a, t.a.b, t.*, f(x) or a.f(x) */
static const struct mr_term *parse_named(struct mr_parser *parser)
{
    struct mr_name name = mr_parse_name(parser, "a value");
    struct mr_span span = name.span;
    mr_texts path = {0};
    while (!mr_parser_sees(parser, "(")) {
        *MR_PUSH(parser->arena, path) = name.text;
        mr_parser_check_depth(parser, path.count);
        span = mr_parser_since(parser, span);
        if (!mr_parser_takes(parser, "."))
            return name_term(parser, span, path);
        if (mr_parser_takes(parser, "*"))
            return parse_star(parser, span, path);
        name = mr_parse_label(parser);
    }
    return mr_parse_call(parser, name, path.count > 0 ? name_term(parser, span, path) : NULL);
}

static const struct mr_term *parse_atom(struct mr_parser *parser)
{
    switch (parser->next.kind) {
    case MR_NUMBER_LEXEME:
        return take_leaf(parser, MR_NUMBER_TERM);
    case MR_STRING_LEXEME:
        return take_leaf(parser, MR_STRING_TERM);
    case MR_VARIABLE_LEXEME:
        return take_leaf(parser, MR_VARIABLE_TERM);
    default:
        break;
    }
    if (mr_parser_sees(parser, "("))
        return parse_bracketed(parser);
    if (mr_parser_sees(parser, "NULL"))
        return take_leaf(parser, MR_NULL_TERM);
    if (mr_parser_sees_any(parser, "TRUE FALSE"))
        return take_leaf(parser, mr_parser_sees(parser, "TRUE") ? MR_TRUE_TERM : MR_FALSE_TERM);
    if (mr_parser_takes(parser, "CASE"))
        return parse_case(parser);
    if (mr_parser_sees(parser, "EXISTS ("))
        return parse_exists(parser);
    if (mr_parser_takes(parser, "[") || mr_parser_takes(parser, "ARRAY ["))
        return parse_list(parser);
    if (mr_parser_takes(parser, "{"))
        return parse_struct(parser);
    if (mr_parser_takes(parser, "*"))
        return parse_star(parser, parser->last, (mr_texts){0});
    if (sees_interval(parser))
        return parse_interval(parser);
    return sees_typed_literal(parser) ? parse_typed_literal(parser) : parse_named(parser);
}

/* A bound that is left out is the list's first or last item. */
static const struct mr_term *parse_slice_bound(struct mr_parser *parser, const char *usual)
{
    return mr_parser_sees_any(parser, ": ]")
               ? mr_term_new(parser, MR_NUMBER_TERM, usual, parser->last, MR_NO_TERMS)
               : mr_parse_term(parser);
}

static const struct mr_term *parse_subscript(struct mr_parser *parser, const struct mr_term *value)
{
    if (mr_parser_sees(parser, "]"))
        mr_parser_fail_expecting(parser, "an index");
    const struct mr_term *first = parse_slice_bound(parser, "1");
    const struct mr_term *last =
        mr_parser_takes(parser, ":") ? parse_slice_bound(parser, "-1") : NULL;
    mr_parser_expect(parser, "]");
    if (last == NULL)
        return mr_term_new(parser, MR_OPERATOR_TERM, "[]", value->span, MR_TERMS(value, first));
    return mr_term_new(parser, MR_OPERATOR_TERM, "[:]", value->span, MR_TERMS(value, first, last));
}

static const struct mr_term *parse_member(struct mr_parser *parser, const struct mr_term *value)
{
    struct mr_name name = mr_parse_label(parser);
    if (mr_parser_sees(parser, "("))
        return mr_parse_call(parser, name, value);
    return mr_term_new(parser, MR_OPERATOR_TERM, ".", value->span,
                       MR_TERMS(value, string_of(parser, name)));
}

const struct mr_term *mr_parse_primary(struct mr_parser *parser)
{
    const struct mr_term *term = parse_atom(parser);
    for (;;) {
        if (mr_parser_takes(parser, "::"))
            term = cast(parser, term->span, term, mr_parse_type(parser));
        else if (mr_parser_takes(parser, "["))
            term = parse_subscript(parser, term);
        else if (mr_parser_takes(parser, "."))
            term = parse_member(parser, term);
        else
            return term;
    }
}
