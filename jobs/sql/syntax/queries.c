/* Queries: WITH, SELECT, VALUES, set operations, ORDER BY and LIMIT. */
#include "common/text/utf8.h"
#include "jobs/sql/syntax/grammar.h"

static struct mr_query *new_query(struct mr_parser *parser, enum mr_query_kind kind,
                                  struct mr_span start)
{
    struct mr_query *query = MR_NEW(parser->arena, struct mr_query);
    *query = (struct mr_query){kind, 1, mr_parser_since(parser, start)};
    if (kind == MR_SELECT_QUERY)
        query->select = MR_NEW(parser->arena, struct mr_select);
    return query;
}

static void select_all(struct mr_parser *parser, struct mr_query *query)
{
    static const struct mr_star plain_star;
    struct mr_term *star = mr_term_new(parser, MR_STAR_TERM, NULL, query->span, MR_NO_TERMS);
    star->star = &plain_star;
    MR_PUSH(parser->arena, query->select->items)->term = star;
}

struct mr_query *mr_query_of_table(struct mr_parser *parser, const struct mr_from *from)
{
    struct mr_query *query = new_query(parser, MR_SELECT_QUERY, from->span);
    query->select->from = from;
    select_all(parser, query);
    return query;
}

/* A query to which clauses can be added that apply after those of `inner`. */
static struct mr_query *enclose(struct mr_parser *parser, const struct mr_query *inner)
{
    if (inner->with.count == 0 && inner->order.count == 0 && inner->limit == NULL &&
        inner->offset == NULL) {
        struct mr_query *copy = MR_NEW(parser->arena, struct mr_query);
        *copy = *inner;
        return copy;
    }
    struct mr_from *from = MR_NEW(parser->arena, struct mr_from);
    *from = (struct mr_from){MR_QUERY_FROM, inner->span, .query = inner};
    return mr_query_of_table(parser, from);
}

/* `term`, `term name`, `term AS name` or `name: term` */
static struct mr_named_term parse_item(struct mr_parser *parser)
{
    struct mr_named_term item = {0};
    if (mr_parser_sees_name(parser) &&
        mr_lexeme_is(parser, mr_parser_after(parser, parser->next), ":")) {
        item.name = mr_parse_label(parser);
        mr_parser_advance(parser);
    }
    item.term = mr_parse_term(parser);
    if (item.name.text == NULL && (mr_parser_takes(parser, "AS") || mr_parser_sees_alias(parser)))
        item.name = mr_parse_label(parser);
    return item;
}

static void parse_select_list(struct mr_parser *parser, struct mr_select *select)
{
    if (mr_parser_takes(parser, "DISTINCT ON (")) {
        select->distinct_on = mr_parse_terms(parser);
        mr_parser_expect(parser, ")");
    } else if (!mr_parser_takes(parser, "ALL")) {
        select->is_distinct = mr_parser_takes(parser, "DISTINCT");
    }
    if (mr_parser_sees(parser, "TOP") &&
        mr_parser_after(parser, parser->next).kind == MR_NUMBER_LEXEME)
        mr_parser_fail(parser, parser->next.span, "TOP is not supported; end the query with LIMIT");
    do
        *MR_PUSH(parser->arena, select->items) = parse_item(parser);
    while (mr_parser_has_more(parser));
    mr_parser_refuse(parser, "INTO");
}

static void parse_windows(struct mr_parser *parser, struct mr_select *select)
{
    do {
        struct mr_name name = mr_parse_name(parser, "a name for the window");
        mr_parser_expect(parser, "AS");
        struct mr_window_syntax window = mr_parse_window(parser);
        window.name = name;
        *MR_PUSH(parser->arena, select->windows) = window;
        if (select->windows.count > MR_SQL_NAMED_MAX)
            mr_parser_fail(parser, name.span, "there are more windows than the limit of %d",
                           MR_SQL_NAMED_MAX);
    } while (mr_parser_has_more(parser));
}

static struct mr_query *parse_select(struct mr_parser *parser)
{
    struct mr_query *query = new_query(parser, MR_SELECT_QUERY, parser->next.span);
    struct mr_select *select = query->select;
    if (mr_parser_takes(parser, "FROM"))
        select->from = mr_parse_from(parser);
    if (mr_parser_takes(parser, "SELECT"))
        parse_select_list(parser, select);
    else if (select->from != NULL)
        select_all(parser, query);
    else
        mr_parser_fail_expecting(parser, "SELECT");
    if (select->from == NULL && mr_parser_takes(parser, "FROM"))
        select->from = mr_parse_from(parser);
    if (mr_parser_takes(parser, "WHERE"))
        select->where = mr_parse_term(parser);
    if (mr_parser_takes(parser, "GROUP BY"))
        select->group = mr_parse_groups(parser);
    if (mr_parser_takes(parser, "HAVING"))
        select->having = mr_parse_term(parser);
    if (mr_parser_takes(parser, "WINDOW"))
        parse_windows(parser, select);
    if (mr_parser_takes(parser, "QUALIFY"))
        select->qualify = mr_parse_term(parser);
    mr_parser_refuse(parser, "USING SAMPLE");
    query->span = mr_parser_since(parser, query->span);
    return query;
}

struct mr_query *mr_parse_values(struct mr_parser *parser)
{
    struct mr_query *query = new_query(parser, MR_VALUES_QUERY, parser->next.span);
    mr_parser_expect(parser, "VALUES");
    do {
        struct mr_span start = parser->next.span;
        mr_parser_expect(parser, "(");
        mr_terms row = mr_parse_terms(parser);
        mr_parser_expect(parser, ")");
        *MR_PUSH(parser->arena, query->rows) = row;
        if (row.count != query->rows.items[0].count)
            mr_parser_fail(parser, mr_parser_since(parser, start),
                           "this row has %zu values, and the first has %zu", row.count,
                           query->rows.items[0].count);
    } while (mr_parser_sees(parser, ", (") && mr_parser_takes(parser, ","));
    if (mr_parser_sees(parser, ", )") || mr_parser_sees(parser, ", ;"))
        mr_parser_advance(parser);
    query->span = mr_parser_since(parser, query->span);
    return query;
}

static const struct mr_query *parse_branch(struct mr_parser *parser)
{
    mr_parser_refuse(parser, "PIVOT");
    mr_parser_refuse(parser, "UNPIVOT");
    if (mr_parser_takes(parser, "(")) {
        const struct mr_query *query = mr_parse_query(parser);
        mr_parser_expect(parser, ")");
        return query;
    }
    if (mr_parser_takes(parser, "TABLE"))
        return mr_query_of_table(parser, mr_parse_table(parser));
    return mr_parser_sees(parser, "VALUES") ? mr_parse_values(parser) : parse_select(parser);
}

/* INTERSECT binds tighter than UNION and EXCEPT. A chain of one operator is one node. */
static const struct mr_query *parse_operations(struct mr_parser *parser,
                                               const struct mr_query *left, bool are_loose)
{
    struct mr_query *chain = NULL;
    if (are_loose)
        left = parse_operations(parser, left, false);
    while (mr_parser_sees_any(parser, are_loose ? "UNION EXCEPT" : "INTERSECT")) {
        enum mr_query_kind kind = !are_loose                        ? MR_INTERSECT_QUERY
                                  : mr_parser_sees(parser, "UNION") ? MR_UNION_QUERY
                                                                    : MR_EXCEPT_QUERY;
        mr_parser_advance(parser);
        bool is_all = !mr_parser_takes(parser, "DISTINCT") && mr_parser_takes(parser, "ALL");
        bool is_by_name = kind == MR_UNION_QUERY && mr_parser_takes(parser, "BY NAME");
        if (chain == NULL || chain->kind != kind || chain->keeps_duplicates != is_all ||
            chain->is_by_name != is_by_name) {
            chain = new_query(parser, kind, left->span);
            chain->depth = left->depth + 1;
            chain->keeps_duplicates = is_all;
            chain->is_by_name = is_by_name;
            *MR_PUSH(parser->arena, chain->branches) = left;
            mr_parser_check_depth(parser, chain->depth);
        }
        const struct mr_query *right = parse_branch(parser);
        *MR_PUSH(parser->arena, chain->branches) =
            are_loose ? parse_operations(parser, right, false) : right;
        chain->span = mr_parser_since(parser, chain->span);
        left = chain;
    }
    return left;
}

static void take_rows_word(struct mr_parser *parser)
{
    if (mr_parser_sees_any(parser, "ROW ROWS"))
        mr_parser_advance(parser);
}

static const struct mr_term *parse_limit(struct mr_parser *parser)
{
    if (mr_parser_takes(parser, "ALL"))
        return mr_term_new(parser, MR_NULL_TERM, NULL, parser->last, MR_NO_TERMS);
    struct mr_lexeme second = mr_parser_after(parser, parser->next);
    if (mr_lexeme_is(parser, second, "PERCENT") ||
        (mr_lexeme_is(parser, second, "%") &&
         mr_parser_after(parser, second).kind != MR_NUMBER_LEXEME))
        mr_parser_fail(parser, second.span, "a LIMIT in percent is not supported");
    const struct mr_term *limit = mr_parse_term(parser);
    if (mr_parser_sees(parser, ","))
        mr_parser_fail(parser, parser->next.span, "write LIMIT count OFFSET skipped");
    return limit;
}

static const struct mr_term *parse_fetch(struct mr_parser *parser)
{
    const struct mr_term *limit =
        mr_parser_sees_any(parser, "ROW ROWS")
            ? mr_term_new(parser, MR_NUMBER_TERM, "1", parser->last, MR_NO_TERMS)
            : mr_parse_operand(parser);
    take_rows_word(parser);
    mr_parser_refuse(parser, "WITH TIES");
    mr_parser_expect(parser, "ONLY");
    return limit;
}

static struct mr_query *parse_ending(struct mr_parser *parser, const struct mr_query *first)
{
    const struct mr_query *body = parse_operations(parser, first, true);
    struct mr_query *query = enclose(parser, body);
    if (mr_parser_takes(parser, "ORDER BY"))
        query->order = mr_parse_orderings(parser);
    for (;;) {
        if (query->limit == NULL && mr_parser_takes(parser, "LIMIT")) {
            query->limit = parse_limit(parser);
        } else if (query->limit == NULL && (mr_parser_takes(parser, "FETCH FIRST") ||
                                            mr_parser_takes(parser, "FETCH NEXT"))) {
            query->limit = parse_fetch(parser);
        } else if (query->offset == NULL && mr_parser_takes(parser, "OFFSET")) {
            query->offset = mr_parse_term(parser);
            take_rows_word(parser);
        } else {
            return query;
        }
    }
}

static void parse_with_query(struct mr_parser *parser, size_t first_visible, bool is_recursive)
{
    struct mr_view *with = MR_NEW(parser->arena, struct mr_view);
    with->name = mr_parse_name(parser, "a name for the query");
    if (++parser->withs > MR_SQL_NAMED_MAX)
        mr_parser_fail(parser, with->name.span, "there are more WITH queries than the limit of %d",
                       MR_SQL_NAMED_MAX);
    for (size_t i = first_visible; i < parser->visible.count; i++)
        if (mr_utf8_equal_ignoring_case(mr_slice_of(parser->visible.items[i]->name.text),
                                        mr_slice_of(with->name.text)))
            mr_parser_fail(parser, with->name.span, "this WITH already has a query of that name");
    if (mr_parser_sees(parser, "("))
        with->columns = mr_parse_names(parser);
    mr_parser_expect(parser, "AS");
    with->is_inlined =
        !mr_parser_takes(parser, "MATERIALIZED") && mr_parser_takes(parser, "NOT MATERIALIZED");
    if (is_recursive) /* so that a use within it is found, and refused */
        *MR_PUSH(parser->arena, parser->visible) = with;
    mr_parser_expect(parser, "(");
    with->query = mr_parse_query(parser);
    mr_parser_expect(parser, ")");
    if (!is_recursive)
        *MR_PUSH(parser->arena, parser->visible) = with;
}

bool mr_parser_sees_query(const struct mr_parser *parser)
{
    return mr_parser_sees_any(parser, "SELECT FROM WITH") || mr_parser_sees(parser, "VALUES (");
}

struct mr_query *mr_parse_query(struct mr_parser *parser)
{
    size_t first_visible = parser->visible.count;
    mr_parser_check_depth(parser, ++parser->depth);
    if (mr_parser_takes(parser, "WITH")) {
        bool is_recursive = mr_parser_takes(parser, "RECURSIVE");
        do
            parse_with_query(parser, first_visible, is_recursive);
        while (mr_parser_takes(parser, ","));
    }
    struct mr_query *query = parse_ending(parser, parse_branch(parser));
    for (size_t i = first_visible; i < parser->visible.count; i++)
        *MR_PUSH(parser->arena, query->with) = parser->visible.items[i];
    parser->visible.count = first_visible;
    parser->depth--;
    return query;
}

const struct mr_query *mr_parse_query_after(struct mr_parser *parser, const struct mr_query *first)
{
    return mr_parser_sees_any(parser, "UNION INTERSECT EXCEPT ORDER LIMIT OFFSET FETCH")
               ? parse_ending(parser, first)
               : NULL;
}
