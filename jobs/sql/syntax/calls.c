/* Calls of functions, with the clauses of aggregates and windows. */
#include <strings.h>

#include "jobs/sql/syntax/grammar.h"

static const struct mr_call_clauses no_clauses;

static const struct mr_term *plain_call(struct mr_parser *parser, const char *name,
                                        struct mr_span start, mr_terms arguments)
{
    mr_parser_expect(parser, ")");
    struct mr_term *term = mr_term_new(parser, MR_CALL_TERM, name, start, arguments);
    term->call = &no_clauses;
    return term;
}

/* The functions that have keywords between their arguments. Each starts after the bracket. */

static const struct mr_term *parse_cast(struct mr_parser *parser, struct mr_name name)
{
    const struct mr_term *value = mr_parse_term(parser);
    mr_parser_expect(parser, "AS");
    const struct mr_type_syntax *type = mr_parse_type(parser);
    mr_parser_expect(parser, ")");
    enum mr_term_kind kind = strcasecmp(name.text, "cast") == 0 ? MR_CAST_TERM : MR_TRY_CAST_TERM;
    struct mr_term *term = mr_term_new(parser, kind, NULL, name.span, MR_TERMS(value));
    term->type = type;
    return term;
}

static const struct mr_term *parse_extract(struct mr_parser *parser, struct mr_name name)
{
    struct mr_name part = mr_parse_label(parser);
    const struct mr_term *text =
        mr_term_new(parser, MR_STRING_TERM, part.text, part.span, MR_NO_TERMS);
    mr_parser_expect(parser, "FROM");
    return plain_call(parser, "date_part", name.span, MR_TERMS(text, mr_parse_term(parser)));
}

static const struct mr_term *parse_position(struct mr_parser *parser, struct mr_name name)
{
    const struct mr_term *sought = mr_parse_operand(parser);
    mr_parser_expect(parser, "IN");
    return plain_call(parser, "strpos", name.span, MR_TERMS(mr_parse_term(parser), sought));
}

static const struct mr_term *parse_substring(struct mr_parser *parser, struct mr_name name)
{
    mr_terms arguments = mr_parse_terms(parser);
    if (mr_parser_takes(parser, "FROM"))
        *MR_PUSH(parser->arena, arguments) = mr_parse_term(parser);
    else if (mr_parser_sees(parser, "FOR"))
        *MR_PUSH(parser->arena, arguments) =
            mr_term_new(parser, MR_NUMBER_TERM, "1", parser->last, MR_NO_TERMS);
    if (mr_parser_takes(parser, "FOR"))
        *MR_PUSH(parser->arena, arguments) = mr_parse_term(parser);
    return plain_call(parser, "substring", name.span, arguments);
}

static const struct mr_term *parse_trim(struct mr_parser *parser, struct mr_name name)
{
    const char *function = mr_parser_sees(parser, "LEADING")    ? "ltrim"
                           : mr_parser_sees(parser, "TRAILING") ? "rtrim"
                                                                : "trim";
    if (mr_parser_sees_any(parser, "LEADING TRAILING BOTH"))
        mr_parser_advance(parser);
    mr_parser_takes(parser, "FROM");
    mr_terms arguments = mr_parse_terms(parser);
    if (arguments.count == 1 && mr_parser_takes(parser, "FROM"))
        return plain_call(parser, function, name.span,
                          MR_TERMS(mr_parse_term(parser), arguments.items[0]));
    return plain_call(parser, function, name.span, arguments);
}

static const struct mr_term *parse_struct_pack(struct mr_parser *parser, struct mr_name name)
{
    mr_terms members = {0};
    do {
        struct mr_name member = mr_parse_label(parser);
        *MR_PUSH(parser->arena, members) =
            mr_term_new(parser, MR_STRING_TERM, member.text, member.span, MR_NO_TERMS);
        mr_parser_expect(parser, ":=");
        *MR_PUSH(parser->arena, members) = mr_parse_term(parser);
    } while (mr_parser_has_more(parser));
    return plain_call(parser, "struct_pack", name.span, members);
}

static const struct mr_term *parse_row(struct mr_parser *parser, struct mr_name name)
{
    mr_terms terms = mr_parse_terms(parser);
    mr_parser_expect(parser, ")");
    return mr_term_new(parser, MR_ROW_TERM, NULL, name.span, terms);
}

static const struct mr_term *refuse_call(struct mr_parser *parser, struct mr_name name)
{
    mr_parser_fail(parser, name.span, "%s(...) is not supported", name.text);
    return plain_call(parser, name.text, name.span, MR_NO_TERMS);
}

static const struct {
    const char *name;
    const struct mr_term *(*parse)(struct mr_parser *parser, struct mr_name name);
} special_forms[] = {
    {"cast", parse_cast},         {"try_cast", parse_cast},           {"extract", parse_extract},
    {"position", parse_position}, {"substring", parse_substring},     {"trim", parse_trim},
    {"row", parse_row},           {"struct_pack", parse_struct_pack}, {"columns", refuse_call},
    {"array", refuse_call},       {"overlay", refuse_call},           {"try", refuse_call},
};

mr_orderings mr_parse_orderings(struct mr_parser *parser)
{
    mr_orderings orderings = {0};
    bool is_all = mr_parser_takes(parser, "ALL");
    do {
        struct mr_ordering ordering = {is_all ? NULL : mr_parse_term(parser)};
        ordering.is_descending = !mr_parser_takes(parser, "ASC") && mr_parser_takes(parser, "DESC");
        ordering.has_nulls_first =
            !mr_parser_takes(parser, "NULLS LAST") && mr_parser_takes(parser, "NULLS FIRST");
        if (is_all || ordering.term->kind != MR_ROW_TERM)
            *MR_PUSH(parser->arena, orderings) = ordering;
        else
            MR_EACH(member, ordering.term->arguments)
                *MR_PUSH(parser->arena, orderings) =
                    (struct mr_ordering){*member, ordering.is_descending, ordering.has_nulls_first};
    } while (!is_all && mr_parser_has_more(parser));
    return orderings;
}

static mr_orderings parse_inner_orderings(struct mr_parser *parser)
{
    if (mr_parser_sees(parser, "ALL"))
        mr_parser_fail(parser, parser->next.span, "ORDER BY ALL can only end a query");
    return mr_parse_orderings(parser);
}

static struct mr_frame_bound parse_bound(struct mr_parser *parser)
{
    if (mr_parser_takes(parser, "UNBOUNDED PRECEDING"))
        return (struct mr_frame_bound){MR_UNBOUNDED_PRECEDING};
    if (mr_parser_takes(parser, "UNBOUNDED FOLLOWING"))
        return (struct mr_frame_bound){MR_UNBOUNDED_FOLLOWING};
    if (mr_parser_takes(parser, "CURRENT ROW"))
        return (struct mr_frame_bound){MR_CURRENT_ROW};
    const struct mr_term *offset = mr_parse_operand(parser);
    if (mr_parser_takes(parser, "PRECEDING"))
        return (struct mr_frame_bound){MR_PRECEDING, offset};
    if (!mr_parser_takes(parser, "FOLLOWING"))
        mr_parser_fail_expecting(parser, "PRECEDING or FOLLOWING");
    return (struct mr_frame_bound){MR_FOLLOWING, offset};
}

static void parse_frame(struct mr_parser *parser, struct mr_window_syntax *window)
{
    struct mr_span start = parser->next.span;
    window->has_frame = true;
    window->is_range = mr_parser_sees(parser, "RANGE");
    mr_parser_advance(parser);
    bool has_end = mr_parser_takes(parser, "BETWEEN");
    window->start = parse_bound(parser);
    if (has_end) {
        mr_parser_expect(parser, "AND");
        window->end = parse_bound(parser);
    }
    if (window->start.edge > window->end.edge || window->start.edge == MR_UNBOUNDED_FOLLOWING ||
        window->end.edge == MR_UNBOUNDED_PRECEDING)
        mr_parser_fail(parser, mr_parser_since(parser, start), "this frame ends before it starts");
    if (!mr_parser_takes(parser, "EXCLUDE NO OTHERS"))
        mr_parser_refuse(parser, "EXCLUDE");
}

struct mr_window_syntax mr_parse_window(struct mr_parser *parser)
{
    struct mr_window_syntax window = {.is_range = true,
                                      .start.edge = MR_UNBOUNDED_PRECEDING,
                                      .end.edge = MR_CURRENT_ROW,
                                      .span = parser->next.span};
    if (!mr_parser_takes(parser, "(")) {
        window.base = mr_parse_name(parser, "a window");
        return window;
    }
    if (mr_parser_sees_name(parser) && !mr_parser_sees_any(parser, "PARTITION ROWS RANGE GROUPS"))
        window.base = mr_parse_name(parser, "a window");
    if (mr_parser_takes(parser, "PARTITION BY"))
        window.partition = mr_parse_terms(parser);
    if (mr_parser_takes(parser, "ORDER BY"))
        window.order = parse_inner_orderings(parser);
    mr_parser_refuse(parser, "GROUPS");
    if (mr_parser_sees_any(parser, "ROWS RANGE"))
        parse_frame(parser, &window);
    mr_parser_expect(parser, ")");
    window.span = mr_parser_since(parser, window.span);
    return window;
}

static void parse_null_treatment(struct mr_parser *parser, struct mr_call_clauses *clauses)
{
    if (!mr_parser_takes(parser, "RESPECT NULLS") && mr_parser_takes(parser, "IGNORE NULLS"))
        clauses->ignores_nulls = true;
}

static void parse_arguments(struct mr_parser *parser, mr_terms *arguments,
                            struct mr_call_clauses *clauses)
{
    if (mr_parser_takes(parser, ")") || mr_parser_takes(parser, "* )"))
        return;
    clauses->is_distinct = !mr_parser_takes(parser, "ALL") && mr_parser_takes(parser, "DISTINCT");
    do {
        if (mr_parser_sees(parser, "LAMBDA") &&
            mr_parser_after(parser, parser->next).kind == MR_WORD_LEXEME)
            mr_parser_refuse(parser, "LAMBDA");
        *MR_PUSH(parser->arena, *arguments) = mr_parse_term(parser);
        if (mr_parser_sees_any(parser, ":= =>"))
            mr_parser_fail(parser, parser->last, "an argument with a name is not supported here");
    } while (mr_parser_has_more(parser));
    if (mr_parser_takes(parser, "ORDER BY"))
        clauses->order = parse_inner_orderings(parser);
    parse_null_treatment(parser, clauses);
    mr_parser_expect(parser, ")");
}

/* percentile_cont(f) WITHIN GROUP (ORDER BY x) is quantile_cont(x, f ORDER BY x). */
static void parse_within_group(struct mr_parser *parser, struct mr_name *name, mr_terms *arguments,
                               struct mr_call_clauses *clauses)
{
    mr_orderings order = clauses->order = parse_inner_orderings(parser);
    mr_parser_expect(parser, ")");
    if (strcasecmp(name->text, "percentile_cont") == 0)
        name->text = "quantile_cont";
    else if (strcasecmp(name->text, "percentile_disc") == 0)
        name->text = "quantile_disc";
    else if (strcasecmp(name->text, "mode") != 0)
        mr_parser_fail(parser, name->span,
                       "WITHIN GROUP is for percentile_cont, percentile_disc and mode; put this "
                       "ORDER BY in the function's brackets");
    if (order.count > 1)
        mr_parser_fail(parser, order.items[1].term->span, "WITHIN GROUP orders by one value");
    mr_terms moved = {0};
    MR_EACH(ordering, order)
        *MR_PUSH(parser->arena, moved) = ordering->term;
    MR_EACH(fraction, *arguments)
        *MR_PUSH(parser->arena, moved) = *fraction;
    *arguments = moved;
}

const struct mr_term *mr_parse_call(struct mr_parser *parser, struct mr_name name,
                                    const struct mr_term *receiver)
{
    mr_parser_expect(parser, "(");
    for (size_t i = 0; receiver == NULL && i < MR_COUNT(special_forms); i++)
        if (strcasecmp(name.text, special_forms[i].name) == 0)
            return special_forms[i].parse(parser, name);

    struct mr_call_clauses *clauses = MR_NEW(parser->arena, struct mr_call_clauses);
    mr_terms arguments = {0};
    if (receiver != NULL)
        *MR_PUSH(parser->arena, arguments) = receiver;
    parse_arguments(parser, &arguments, clauses);
    if (mr_parser_takes(parser, "WITHIN GROUP ( ORDER BY"))
        parse_within_group(parser, &name, &arguments, clauses);
    if (mr_parser_takes(parser, "FILTER (")) {
        mr_parser_takes(parser, "WHERE");
        clauses->filter = mr_parse_term(parser);
        mr_parser_expect(parser, ")");
    }
    /* With no OVER after them, they are of the call round this one: lag(abs(x) IGNORE NULLS). */
    if (mr_parser_sees(parser, "IGNORE NULLS OVER") || mr_parser_sees(parser, "RESPECT NULLS OVER"))
        parse_null_treatment(parser, clauses);
    if (mr_parser_takes(parser, "OVER")) {
        struct mr_window_syntax *over = MR_NEW(parser->arena, struct mr_window_syntax);
        *over = mr_parse_window(parser);
        clauses->over = over;
    }
    struct mr_term *term = mr_term_new(parser, MR_CALL_TERM, name.text,
                                       receiver != NULL ? receiver->span : name.span, arguments);
    term->call = clauses;
    return term;
}
