/* Scripts and their statements. */
#include "common/text/utf8.h"
#include "jobs/sql/syntax/grammar.h"

static const char writing[] = "INSERT UPDATE DELETE MERGE TRUNCATE ALTER COPY EXPORT";
static const char lacking[] = "SET RESET PRAGMA INSTALL LOAD ATTACH DETACH USE CALL SHOW SUMMARIZE "
                              "BEGIN COMMIT ROLLBACK PREPARE EXECUTE VACUUM ANALYZE";

/* After CREATE or DROP. */
static struct mr_view *parse_view_name(struct mr_parser *parser, const char *condition)
{
    struct mr_view *view = MR_NEW(parser->arena, struct mr_view);
    if (mr_parser_sees_any(parser, "TABLE MACRO FUNCTION INDEX SCHEMA TYPE SEQUENCE SECRET"))
        mr_parser_fail(parser, mr_span_across(parser->statement->span, parser->next.span),
                       "%s is not supported; there are only views, and -o keeps a result",
                       MR_SHOW(mr_span_text(parser->script->text,
                                            mr_span_across(parser->last, parser->next.span))));
    mr_parser_expect(parser, "VIEW");
    parser->statement->is_tentative = mr_parser_takes(parser, condition);
    parser->statement->view = view;
    view->name = mr_parse_name(parser, "a name for the view");
    if (strpbrk(view->name.text, "./") != NULL)
        mr_parser_fail(parser, view->name.span, "a name with a dot or a slash would be a path");
    return view;
}

static void parse_create_view(struct mr_parser *parser, struct mr_statement *statement)
{
    statement->kind = MR_CREATE_VIEW_STATEMENT;
    statement->may_replace = mr_parser_takes(parser, "OR REPLACE");
    if (mr_parser_sees_any(parser, "TEMP TEMPORARY"))
        mr_parser_advance(parser);
    struct mr_view *view = parse_view_name(parser, "IF NOT EXISTS");
    if (mr_parser_sees(parser, "("))
        view->columns = mr_parse_names(parser);
    mr_parser_expect(parser, "AS");
    view->query = mr_parse_query(parser);
}

static void parse_describe(struct mr_parser *parser, struct mr_statement *statement)
{
    statement->kind = MR_DESCRIBE_STATEMENT;
    statement->query = mr_parser_sees_query(parser) || mr_parser_sees_any(parser, "( TABLE")
                           ? mr_parse_query(parser)
                           : mr_query_of_table(parser, mr_parse_table(parser));
}

static enum mr_statement_kind parse_explain(struct mr_parser *parser)
{
    if (!mr_parser_takes(parser, "EXPLAIN"))
        return MR_QUERY_STATEMENT;
    return mr_parser_takes(parser, "ANALYZE") || mr_parser_takes(parser, "( ANALYZE )")
               ? MR_EXPLAIN_ANALYZE_STATEMENT
               : MR_EXPLAIN_STATEMENT;
}

static void refuse_other_statements(struct mr_parser *parser)
{
    struct mr_span word = parser->next.span;
    bool writes = mr_parser_sees_any(parser, writing);
    if (writes || mr_parser_sees_any(parser, lacking))
        mr_parser_fail(parser, word, "%s is not supported%s", mr_parser_take_value(parser),
                       writes ? "; a query changes no table, and -o or --save keeps its result"
                              : "");
}

static void parse_statement(struct mr_parser *parser, struct mr_statement *statement)
{
    parser->statement = statement;
    parser->terms = parser->withs = 0;
    statement->span = parser->next.span;
    refuse_other_statements(parser);
    if (mr_parser_takes(parser, "CREATE")) {
        parse_create_view(parser, statement);
    } else if (mr_parser_takes(parser, "DROP")) {
        statement->kind = MR_DROP_VIEW_STATEMENT;
        parse_view_name(parser, "IF EXISTS");
    } else if (mr_parser_takes(parser, "DESCRIBE") || mr_parser_takes(parser, "DESC")) {
        parse_describe(parser, statement);
    } else {
        statement->kind = parse_explain(parser);
        statement->query = mr_parse_query(parser);
    }
    statement->span = mr_parser_since(parser, statement->span);
    mr_texts_sort_distinct(&statement->tables);
    mr_texts_sort_distinct(&statement->variables);
    if (parser->next.kind != MR_END_LEXEME && !mr_parser_sees(parser, ";"))
        mr_parser_fail_expecting(parser, "the end of the query");
}

static int check_text(struct mr_slice text, struct mr_error *error)
{
    if (text.size > MR_SQL_SIZE_MAX)
        return mr_fail(error, MR_ERROR_USAGE,
                       "the SQL is longer than the limit of %zu MiB; put long lists in a file",
                       MR_SQL_SIZE_MAX / MR_MIB);
    uint32_t character = 0;
    for (size_t at = 0, size; at < text.size; at += size)
        if ((size = mr_utf8_decode(mr_slice_from(text, at), &character)) == 0 || character == 0)
            return mr_fail_at(error, ((struct mr_span){(uint32_t)at, (uint32_t)at + 1}),
                              MR_ERROR_USAGE, "the SQL is not UTF-8 text; save it as UTF-8");
    return 0;
}

int mr_sql_parse(struct mr_arena *arena, struct mr_slice text, struct mr_script *script,
                 struct mr_error *error)
{
    *script = (struct mr_script){.text = text};
    struct mr_parser parser = {arena, script, .next.kind = MR_SYMBOL_LEXEME, .error = error};
    parser.has_failed = check_text(text, error) != 0;
    if (!parser.has_failed)
        mr_parser_advance(&parser); /* from an empty token before the text */
    while (!parser.has_failed && parser.next.kind != MR_END_LEXEME)
        if (!mr_parser_takes(&parser, ";"))
            parse_statement(&parser, MR_PUSH(arena, script->statements));
    if (parser.has_failed) {
        mr_sql_mark(text, error->span, error);
        return -1;
    }
    mr_texts_sort_distinct(&script->mentioned);
    return 0;
}

const struct mr_node *mr_sql_variable(const struct mr_node *variables, const char *name)
{
    const struct mr_node *found = mr_node_find(variables, name);
    for (size_t i = 0; found == NULL && variables != NULL && i < variables->children.count; i++)
        if (mr_utf8_equal_ignoring_case(mr_slice_of(variables->children.items[i].key),
                                        mr_slice_of(name)))
            found = &variables->children.items[i];
    return found;
}

const char *mr_sql_path_text(const struct mr_sql_path *path, const struct mr_node *variables)
{
    const struct mr_node *variable = mr_sql_variable(variables, path->text);
    if (!path->is_variable)
        return path->text;
    return variable != NULL && variable->kind == MR_NODE_TEXT && variable->text[0] != '\0'
               ? variable->text
               : NULL;
}
