/* Terms joined by operators, parsed by precedence climbing. */
#include "jobs/sql/syntax/grammar.h"

enum precedence { OR, AND, NOT, IS, COMPARISON, MATCH, OTHER, SUM, PRODUCT, POWER, ZONE, SIGN };

struct infix;
typedef const struct mr_term *parse_right(struct mr_parser *parser, const struct infix *infix,
                                          const struct mr_term *left);

struct infix {
    const char *phrase;
    enum precedence precedence;
    parse_right *parse;
    const char *name;
    bool is_negated;
};

static const struct mr_term *parse_from(struct mr_parser *parser, enum precedence least);

struct mr_term *mr_term_new(struct mr_parser *parser, enum mr_term_kind kind, const char *text,
                            struct mr_span start, mr_terms arguments)
{
    struct mr_term *term = MR_NEW(parser->arena, struct mr_term);
    *term = (struct mr_term){kind, 1, mr_parser_since(parser, start), text};
    MR_EACH(argument, arguments) {
        *MR_PUSH(parser->arena, term->arguments) = *argument;
        term->depth = MR_MAX(term->depth, (*argument)->depth + 1);
    }
    if (kind == MR_VARIABLE_TERM)
        *MR_PUSH(parser->arena, parser->statement->variables) = text;
    mr_parser_check_depth(parser, term->depth);
    if (++parser->terms > MR_SQL_TERMS_MAX)
        mr_parser_fail(parser, term->span,
                       "the query has more names, values and operators than the limit of %d; put "
                       "long lists in a file",
                       MR_SQL_TERMS_MAX);
    return term;
}

static const struct mr_term *operation(struct mr_parser *parser, const char *name,
                                       mr_terms operands)
{
    return mr_term_new(parser, MR_OPERATOR_TERM, name, operands.items[0]->span, operands);
}

static const struct mr_term *parse_binary(struct mr_parser *parser, const struct infix *infix,
                                          const struct mr_term *left)
{
    return operation(parser, infix->name,
                     MR_TERMS(left, parse_from(parser, infix->precedence + 1)));
}

static const struct mr_term *parse_postfix(struct mr_parser *parser, const struct infix *infix,
                                           const struct mr_term *left)
{
    return operation(parser, infix->name, MR_TERMS(left));
}

/* A chain is one node, so that thousands of ORs are not deep. */
static const struct mr_term *parse_junction(struct mr_parser *parser, const struct infix *infix,
                                            const struct mr_term *left)
{
    mr_terms terms = {0};
    *MR_PUSH(parser->arena, terms) = left;
    do
        *MR_PUSH(parser->arena, terms) = parse_from(parser, infix->precedence + 1);
    while (mr_parser_takes(parser, infix->phrase));
    return mr_term_new(parser, infix->precedence == OR ? MR_OR_TERM : MR_AND_TERM, NULL, left->span,
                       terms);
}

static const struct mr_term *any_row(struct mr_parser *parser, const char *comparison,
                                     const struct mr_term *left, const struct mr_query *query)
{
    struct mr_term *any = mr_term_new(parser, MR_ANY_TERM, comparison, left->span, MR_TERMS(left));
    any->query = query;
    return any;
}

static const struct mr_term *among(struct mr_parser *parser, const struct mr_term *left,
                                   mr_terms list)
{
    mr_terms terms = {0};
    *MR_PUSH(parser->arena, terms) = left;
    MR_EACH(item, list)
        *MR_PUSH(parser->arena, terms) = *item;
    return mr_term_new(parser, MR_IN_TERM, NULL, left->span, terms);
}

static const struct mr_term *within(struct mr_parser *parser, const struct mr_term *left,
                                    const struct mr_term *list)
{
    if (list->kind == MR_OPERATOR_TERM && strcmp(list->text, "list_value") == 0 &&
        list->arguments.count > 0)
        return among(parser, left, list->arguments);
    return mr_term_new(parser, MR_OPERATOR_TERM, "contains", left->span, MR_TERMS(list, left));
}

static const struct mr_term *parse_in(struct mr_parser *parser, const struct infix *infix,
                                      const struct mr_term *left)
{
    if (!mr_parser_sees(parser, "("))
        return within(parser, left, mr_parse_operand(parser));
    const struct mr_term *right = mr_parse_brackets(parser);
    return right->kind == MR_SUBQUERY_TERM ? any_row(parser, "=", left, right->query)
                                           : among(parser, left, right->arguments);
}

static const char *opposite(const char *comparison)
{
    static const char *const pairs[] = {"=", "<>", "<", ">=", ">", "<="};
    size_t at = 0;
    while (at + 1 < MR_COUNT(pairs) && strcmp(pairs[at], comparison) != 0)
        at++;
    return pairs[at ^ 1];
}

/* `x < ALL s` is `NOT x >= ANY s`. */
static const struct mr_term *parse_comparison(struct mr_parser *parser, const struct infix *infix,
                                              const struct mr_term *left)
{
    bool is_all = mr_parser_sees(parser, "ALL (");
    if (!is_all && !mr_parser_sees(parser, "ANY (") && !mr_parser_sees(parser, "SOME (")) {
        const struct mr_term *comparison = parse_binary(parser, infix, left);
        if (mr_parser_sees_any(parser, "= == <> != < <= > >="))
            mr_parser_fail(parser, parser->next.span,
                           "comparisons cannot be chained; join them with AND");
        return comparison;
    }
    mr_parser_advance(parser);
    const char *name = is_all ? opposite(infix->name) : infix->name;
    const struct mr_term *right = mr_parse_brackets(parser), *any = right;
    if (right->kind == MR_SUBQUERY_TERM)
        any = any_row(parser, name, left, right->query);
    else if (right->arguments.count == 1 && strcmp(name, "=") == 0)
        any = within(parser, left, right->arguments.items[0]);
    else
        mr_parser_fail(parser, right->span, "only = ANY and <> ALL take a list; give a subquery");
    return is_all ? operation(parser, "not", MR_TERMS(any)) : any;
}

static const struct mr_term *parse_between(struct mr_parser *parser, const struct infix *infix,
                                           const struct mr_term *left)
{
    mr_parser_refuse(parser, "SYMMETRIC");
    const struct mr_term *low = mr_parse_operand(parser);
    mr_parser_expect(parser, "AND");
    return operation(parser, "between", MR_TERMS(left, low, mr_parse_operand(parser)));
}

static const struct mr_term *parse_like(struct mr_parser *parser, const struct infix *infix,
                                        const struct mr_term *left)
{
    if (mr_parser_sees(parser, "ANY (") || mr_parser_sees(parser, "ALL ("))
        mr_parser_fail(parser, parser->next.span, "LIKE with ANY or ALL is not supported");
    const struct mr_term *pattern = mr_parse_operand(parser);
    if (mr_parser_takes(parser, "ESCAPE"))
        return operation(parser, infix->name, MR_TERMS(left, pattern, mr_parse_operand(parser)));
    return operation(parser, infix->name, MR_TERMS(left, pattern));
}

static const struct mr_term *parse_zone(struct mr_parser *parser, const struct infix *infix,
                                        const struct mr_term *left)
{
    return mr_term_new(parser, MR_OPERATOR_TERM, infix->name, left->span,
                       MR_TERMS(parse_from(parser, SIGN), left));
}

static const struct infix infixes[] = {
    {"OR", OR, parse_junction},
    {"AND", AND, parse_junction},
    {"IS NULL", IS, parse_postfix, "is null"},
    {"IS UNKNOWN", IS, parse_postfix, "is null"},
    {"ISNULL", IS, parse_postfix, "is null"},
    {"IS NOT NULL", IS, parse_postfix, "is not null"},
    {"IS NOT UNKNOWN", IS, parse_postfix, "is not null"},
    {"NOT NULL", IS, parse_postfix, "is not null"},
    {"NOTNULL", IS, parse_postfix, "is not null"},
    {"IS TRUE", IS, parse_postfix, "is true"},
    {"IS NOT TRUE", IS, parse_postfix, "is true", true},
    {"IS FALSE", IS, parse_postfix, "is false"},
    {"IS NOT FALSE", IS, parse_postfix, "is false", true},
    {"IS DISTINCT FROM", IS, parse_binary, "is distinct from"},
    {"IS NOT DISTINCT FROM", IS, parse_binary, "is not distinct from"},
    {"=", COMPARISON, parse_comparison, "="},
    {"==", COMPARISON, parse_comparison, "="},
    {"<>", COMPARISON, parse_comparison, "<>"},
    {"!=", COMPARISON, parse_comparison, "<>"},
    {"<", COMPARISON, parse_comparison, "<"},
    {"<=", COMPARISON, parse_comparison, "<="},
    {">", COMPARISON, parse_comparison, ">"},
    {">=", COMPARISON, parse_comparison, ">="},
    {"IN", MATCH, parse_in},
    {"NOT IN", MATCH, parse_in, NULL, true},
    {"BETWEEN", MATCH, parse_between},
    {"NOT BETWEEN", MATCH, parse_between, NULL, true},
    {"LIKE", MATCH, parse_like, "like"},
    {"NOT LIKE", MATCH, parse_like, "like", true},
    {"ILIKE", MATCH, parse_like, "ilike"},
    {"NOT ILIKE", MATCH, parse_like, "ilike", true},
    {"GLOB", MATCH, parse_binary, "glob"},
    {"NOT GLOB", MATCH, parse_binary, "glob", true},
    {"SIMILAR TO", MATCH, parse_binary, "regexp_full_match"},
    {"NOT SIMILAR TO", MATCH, parse_binary, "regexp_full_match", true},
    {"~", OTHER, parse_binary, "regexp_full_match"},
    {"!~", OTHER, parse_binary, "regexp_full_match", true},
    {"~~", OTHER, parse_binary, "like"},
    {"!~~", OTHER, parse_binary, "like", true},
    {"~~*", OTHER, parse_binary, "ilike"},
    {"!~~*", OTHER, parse_binary, "ilike", true},
    {"~~~", OTHER, parse_binary, "glob"},
    {"^@", OTHER, parse_binary, "starts_with"},
    {"||", OTHER, parse_binary, "||"},
    {"->", OTHER, parse_binary, "->"},
    {"->>", OTHER, parse_binary, "->>"},
    {"&", OTHER, parse_binary, "&"},
    {"|", OTHER, parse_binary, "|"},
    {"<<", OTHER, parse_binary, "<<"},
    {">>", OTHER, parse_binary, ">>"},
    {"+", SUM, parse_binary, "+"},
    {"-", SUM, parse_binary, "-"},
    {"*", PRODUCT, parse_binary, "*"},
    {"/", PRODUCT, parse_binary, "/"},
    {"//", PRODUCT, parse_binary, "//"},
    {"%", PRODUCT, parse_binary, "%"},
    {"^", POWER, parse_binary, "^"},
    {"**", POWER, parse_binary, "^"},
    {"AT TIME ZONE", ZONE, parse_zone, "timezone"},
};

static const struct infix *take_infix(struct mr_parser *parser, enum precedence least)
{
    if (mr_parser_sees_any(parser, ", )"))
        return NULL;
    for (const struct infix *infix = infixes; infix < infixes + MR_COUNT(infixes); infix++)
        if (infix->precedence >= least && mr_parser_takes(parser, infix->phrase))
            return infix;
    mr_parser_refuse(parser, "COLLATE");
    if (least <= IS && mr_parser_takes(parser, "IS"))
        mr_parser_fail_expecting(parser, "NULL, TRUE, FALSE or DISTINCT FROM");
    return NULL;
}

static const struct mr_term *parse_prefixed(struct mr_parser *parser)
{
    struct mr_span start = parser->next.span;
    if (mr_parser_takes(parser, "NOT"))
        return mr_term_new(parser, MR_OPERATOR_TERM, "not", start,
                           MR_TERMS(parse_from(parser, NOT)));
    if (!mr_parser_sees_any(parser, "- + ~"))
        return mr_parse_primary(parser);
    const char *sign = mr_parser_take_value(parser);
    return mr_term_new(parser, MR_OPERATOR_TERM, sign, start,
                       MR_TERMS(parse_from(parser, *sign == '~' ? SUM : SIGN)));
}

static const struct mr_term *parse_from(struct mr_parser *parser, enum precedence least)
{
    mr_parser_check_depth(parser, ++parser->depth);
    const struct mr_term *term = parse_prefixed(parser);
    for (const struct infix *infix; (infix = take_infix(parser, least)) != NULL;) {
        term = infix->parse(parser, infix, term);
        if (infix->is_negated)
            term = operation(parser, "not", MR_TERMS(term));
    }
    parser->depth--;
    return term;
}

const struct mr_term *mr_parse_term(struct mr_parser *parser)
{
    return parse_from(parser, OR);
}

const struct mr_term *mr_parse_operand(struct mr_parser *parser)
{
    return parse_from(parser, OTHER);
}

mr_terms mr_parse_terms(struct mr_parser *parser)
{
    mr_terms terms = {0};
    do
        *MR_PUSH(parser->arena, terms) = mr_parse_term(parser);
    while (mr_parser_has_more(parser));
    return terms;
}
