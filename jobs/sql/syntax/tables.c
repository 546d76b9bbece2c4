/* FROM: tables, and the joins between them. */
#include <strings.h>

#include "common/text/utf8.h"
#include "jobs/sql/syntax/grammar.h"

static const struct {
    const char *phrase;
    enum mr_join_kind kind;
} joins[] = {
    {"JOIN", MR_INNER_JOIN},       {"INNER JOIN", MR_INNER_JOIN},
    {"LEFT JOIN", MR_LEFT_JOIN},   {"LEFT OUTER JOIN", MR_LEFT_JOIN},
    {"RIGHT JOIN", MR_RIGHT_JOIN}, {"RIGHT OUTER JOIN", MR_RIGHT_JOIN},
    {"FULL JOIN", MR_FULL_JOIN},   {"FULL OUTER JOIN", MR_FULL_JOIN},
    {"SEMI JOIN", MR_SEMI_JOIN},   {"LEFT SEMI JOIN", MR_SEMI_JOIN},
    {"ANTI JOIN", MR_ANTI_JOIN},   {"LEFT ANTI JOIN", MR_ANTI_JOIN},
};

static const struct mr_from *parse_joins(struct mr_parser *parser, const struct mr_from *left);

static struct mr_from *new_from(struct mr_parser *parser, enum mr_from_kind kind,
                                struct mr_span start)
{
    struct mr_from *from = MR_NEW(parser->arena, struct mr_from);
    *from = (struct mr_from){kind, mr_parser_since(parser, start)};
    if (++parser->terms > MR_SQL_TERMS_MAX)
        mr_parser_fail(parser, start, "the query has more tables than the limit");
    return from;
}

/* Tells the client of the paths in a reader's first argument. */
static void note_paths(struct mr_parser *parser, const struct mr_term *term)
{
    if (term->kind == MR_STRING_TERM && term->text[0] == '\0')
        mr_parser_fail(parser, term->span, "this path is empty");
    if (term->kind == MR_STRING_TERM || term->kind == MR_VARIABLE_TERM)
        *MR_PUSH(parser->arena, parser->statement->paths) =
            (struct mr_sql_path){term->text, term->kind == MR_VARIABLE_TERM, term->span};
    else if (term->kind == MR_OPERATOR_TERM && strcmp(term->text, "list_value") == 0)
        MR_EACH(item, term->arguments)
            note_paths(parser, *item);
}

static struct mr_from *path_table(struct mr_parser *parser, enum mr_term_kind kind,
                                  struct mr_name path)
{
    struct mr_from *from = new_from(parser, MR_FUNCTION_FROM, path.span);
    const struct mr_term *term = mr_term_new(parser, kind, path.text, path.span, MR_NO_TERMS);
    MR_PUSH(parser->arena, from->arguments)->term = term;
    note_paths(parser, term);
    return from;
}

static struct mr_named_term parse_argument(struct mr_parser *parser)
{
    struct mr_named_term argument = {0};
    struct mr_lexeme second = mr_parser_after(parser, parser->next);
    if (mr_lexeme_is(parser, second, "=") || mr_lexeme_is(parser, second, ":=") ||
        mr_lexeme_is(parser, second, "=>")) {
        argument.name = mr_parse_label(parser);
        mr_parser_advance(parser);
    }
    argument.term = mr_parse_term(parser);
    return argument;
}

static struct mr_from *parse_function(struct mr_parser *parser, struct mr_name name)
{
    mr_named_terms arguments = {0};
    do
        *MR_PUSH(parser->arena, arguments) = parse_argument(parser);
    while (mr_parser_has_more(parser));
    mr_parser_expect(parser, ")");
    if (strncasecmp(name.text, "read_", strlen("read_")) == 0)
        note_paths(parser, arguments.items[0].term);
    struct mr_from *from = new_from(parser, MR_FUNCTION_FROM, name.span);
    from->name = name;
    from->arguments = arguments;
    return from;
}

static struct mr_view *find_with(const struct mr_parser *parser, const char *name)
{
    for (size_t i = parser->visible.count; i-- > 0;)
        if (mr_utf8_equal_ignoring_case(mr_slice_of(parser->visible.items[i]->name.text),
                                        mr_slice_of(name)))
            return parser->visible.items[i];
    return NULL;
}

/* A name with a dot or a slash is a path: a.csv, "logs/a". */
static struct mr_from *parse_named(struct mr_parser *parser)
{
    struct mr_name name = mr_parse_name(parser, "a table");
    if (mr_parser_takes(parser, "("))
        return parse_function(parser, name);
    mr_texts parts = {0};
    *MR_PUSH(parser->arena, parts) = name.text;
    while (mr_parser_takes(parser, "."))
        *MR_PUSH(parser->arena, parts) = mr_parse_label(parser).text;
    name = (struct mr_name){mr_texts_join(parser->arena, parts, "."),
                            mr_parser_since(parser, name.span)};
    if (mr_parser_sees_any(parser, "/ - :"))
        mr_parser_fail(parser, name.span, "a path stands in single quotes");
    struct mr_view *with = find_with(parser, name.text);
    if (with == NULL && strpbrk(name.text, "./") != NULL)
        return path_table(parser, MR_STRING_TERM, name);
    struct mr_from *from = new_from(parser, with != NULL ? MR_WITH_FROM : MR_NAMED_FROM, name.span);
    from->name = name;
    from->with = with;
    if (with != NULL && with->query == NULL)
        mr_parser_fail(parser, name.span, "WITH RECURSIVE is not supported");
    if (with != NULL)
        with->uses++;
    else
        *MR_PUSH(parser->arena, parser->statement->tables) = name.text;
    return from;
}

static struct mr_from *query_table(struct mr_parser *parser, struct mr_span start,
                                   const struct mr_query *query)
{
    struct mr_from *from = new_from(parser, MR_QUERY_FROM, start);
    from->query = query;
    return from;
}

/* A subquery or a join. Which it is may only show after the brackets within. */
static struct mr_from *parse_bracketed(struct mr_parser *parser)
{
    struct mr_span start = parser->last;
    const struct mr_query *query = NULL;
    const struct mr_from *inner = NULL;
    if (mr_parser_sees(parser, "DESCRIBE") &&
        mr_parser_after(parser, parser->next).kind != MR_SYMBOL_LEXEME)
        mr_parser_fail(parser, parser->next.span, "DESCRIBE in a subquery is not supported");
    if (mr_parser_sees_query(parser))
        query = mr_parse_query(parser);
    else
        inner = parse_joins(parser, mr_parse_table(parser));
    if (inner != NULL && inner->kind == MR_QUERY_FROM && inner->alias.text == NULL)
        query = mr_parse_query_after(parser, inner->query);
    mr_parser_expect(parser, ")");
    if (query != NULL || inner == NULL)
        return query_table(parser, start, query);
    struct mr_from *copy = new_from(parser, inner->kind, start);
    *copy = *inner;
    return copy;
}

static struct mr_from *parse_source(struct mr_parser *parser)
{
    struct mr_span start = parser->next.span;
    enum mr_lexeme_kind kind = parser->next.kind;
    if (kind == MR_STRING_LEXEME || kind == MR_VARIABLE_LEXEME)
        return path_table(parser, kind == MR_STRING_LEXEME ? MR_STRING_TERM : MR_VARIABLE_TERM,
                          (struct mr_name){mr_parser_take_value(parser), start});
    if (mr_parser_sees(parser, "VALUES ("))
        return query_table(parser, start, mr_parse_values(parser));
    return mr_parser_takes(parser, "(") ? parse_bracketed(parser) : parse_named(parser);
}

const struct mr_from *mr_parse_table(struct mr_parser *parser)
{
    mr_parser_check_depth(parser, ++parser->depth);
    mr_parser_takes(parser, "LATERAL"); /* every table may name those before it */
    struct mr_from *from = parse_source(parser);
    mr_parser_refuse(parser, "WITH ORDINALITY");
    if (mr_parser_takes(parser, "AS") || mr_parser_sees_alias(parser)) {
        from->alias = mr_parse_label(parser);
        if (mr_parser_sees(parser, "("))
            from->columns = mr_parse_names(parser);
    }
    static const char *const lacking[] = {"PIVOT",        "UNPIVOT", "TABLESAMPLE",
                                          "USING SAMPLE", "ASOF",    "POSITIONAL JOIN"};
    for (size_t i = 0; i < MR_COUNT(lacking); i++)
        mr_parser_refuse(parser, lacking[i]);
    parser->depth--;
    return from;
}

static struct mr_from *join(struct mr_parser *parser, const struct mr_from *left,
                            const struct mr_from *right)
{
    struct mr_from *from = new_from(parser, MR_JOINED_FROM, right->span);
    from->join.left = left;
    from->join.right = right;
    return from;
}

static bool take_join(struct mr_parser *parser, enum mr_join_kind *kind)
{
    for (size_t i = 0; i < MR_COUNT(joins); i++)
        if (mr_parser_takes(parser, joins[i].phrase)) {
            *kind = joins[i].kind;
            return true;
        }
    if (mr_parser_sees_any(parser, "INNER LEFT RIGHT FULL SEMI ANTI CROSS")) {
        mr_parser_advance(parser);
        mr_parser_fail_expecting(parser, "JOIN");
    }
    return false;
}

/* In `a JOIN b JOIN c ON x ON y`, the right side is itself a join. */
static struct mr_from *parse_qualified_join(struct mr_parser *parser, const struct mr_from *left)
{
    mr_parser_check_depth(parser, ++parser->depth);
    struct mr_from *from = join(parser, left, parse_joins(parser, mr_parse_table(parser)));
    parser->depth--;
    if (mr_parser_takes(parser, "ON"))
        from->join.on = mr_parse_term(parser);
    else if (mr_parser_takes(parser, "USING"))
        from->join.using = mr_parse_names(parser);
    else
        mr_parser_fail_expecting(parser, "ON or USING");
    MR_EACH(name, from->join.using)
        *MR_PUSH(parser->arena, parser->script->mentioned) = name->text;
    return from;
}

static const struct mr_from *parse_joins(struct mr_parser *parser, const struct mr_from *left)
{
    for (;;) {
        if (mr_parser_takes(parser, "CROSS JOIN")) {
            left = join(parser, left, mr_parse_table(parser));
            continue;
        }
        enum mr_join_kind kind;
        bool is_natural = mr_parser_takes(parser, "NATURAL");
        if (!take_join(parser, &kind)) {
            if (is_natural)
                mr_parser_fail_expecting(parser, "JOIN");
            return left;
        }
        struct mr_from *from = is_natural ? join(parser, left, mr_parse_table(parser))
                                          : parse_qualified_join(parser, left);
        from->join.kind = kind;
        from->join.is_natural = is_natural;
        left = from;
    }
}

const struct mr_from *mr_parse_from(struct mr_parser *parser)
{
    const struct mr_from *from = parse_joins(parser, mr_parse_table(parser));
    while (mr_parser_has_more(parser))
        from = join(parser, from, parse_joins(parser, mr_parse_table(parser)));
    return from;
}
