/* GROUP BY. Each of its items stands for some sets of terms, and the clause for their product. */
#include "jobs/sql/syntax/grammar.h"

enum { CUBE_TERMS_MAX = 10, SETS_MAX = 1 << CUBE_TERMS_MAX, MEMBERS_MAX = 100000 };

typedef MR_LIST(mr_numbers) sets;

struct clause {
    struct mr_parser *parser;
    mr_terms terms;
    size_t members; /* of all the sets that were made */
};

static void refuse_size(struct clause *clause)
{
    mr_parser_fail(clause->parser, clause->parser->last,
                   "GROUP BY makes more than the limit of %d sets, or of %d keys in all", SETS_MAX,
                   MEMBERS_MAX);
}

static void extend(struct clause *clause, mr_numbers *set, mr_numbers more)
{
    clause->members += more.count;
    if (clause->members > MEMBERS_MAX)
        refuse_size(clause);
    else
        MR_EACH(index, more)
            *MR_PUSH(clause->parser->arena, *set) = *index;
}

static mr_numbers *add_set(struct clause *clause, sets *all)
{
    if (all->count >= SETS_MAX)
        refuse_size(clause);
    return MR_PUSH(clause->parser->arena, *all);
}

/* a, (a, b) or () */
static mr_numbers parse_set(struct clause *clause)
{
    struct mr_parser *parser = clause->parser;
    mr_numbers set = {0};
    if (mr_parser_takes(parser, "( )"))
        return set;
    const struct mr_term *term = mr_parse_term(parser);
    mr_terms terms = term->kind == MR_ROW_TERM ? term->arguments : (mr_terms){&term, 1};
    MR_EACH(each, terms) {
        *MR_PUSH(parser->arena, set) = clause->terms.count;
        *MR_PUSH(parser->arena, clause->terms) = *each;
    }
    return set;
}

static sets parse_sets(struct clause *clause)
{
    sets listed = {0};
    do {
        mr_numbers set = parse_set(clause);
        *add_set(clause, &listed) = set;
    } while (mr_parser_has_more(clause->parser));
    mr_parser_expect(clause->parser, ")");
    return listed;
}

static sets rollup(struct clause *clause, sets listed)
{
    sets all = {0};
    for (size_t count = 0; count <= listed.count; count++) {
        mr_numbers *set = add_set(clause, &all);
        for (size_t i = 0; i < count; i++)
            extend(clause, set, listed.items[i]);
    }
    return all;
}

static sets cube(struct clause *clause, sets listed)
{
    sets all = {0};
    if (listed.count > CUBE_TERMS_MAX) {
        refuse_size(clause);
        return all;
    }
    for (size_t chosen = 0; chosen < (size_t)1 << listed.count; chosen++) {
        mr_numbers *set = add_set(clause, &all);
        for (size_t i = 0; i < listed.count; i++)
            if (chosen >> i & 1)
                extend(clause, set, listed.items[i]);
    }
    return all;
}

static sets parse_item(struct clause *clause)
{
    struct mr_parser *parser = clause->parser;
    sets all = {0};
    if (mr_parser_takes(parser, "ROLLUP ("))
        return rollup(clause, parse_sets(clause));
    if (mr_parser_takes(parser, "CUBE ("))
        return cube(clause, parse_sets(clause));
    if (!mr_parser_takes(parser, "GROUPING SETS (")) {
        *add_set(clause, &all) = parse_set(clause);
        return all;
    }
    mr_parser_check_depth(parser, ++parser->depth);
    do {
        sets inner = parse_item(clause);
        MR_EACH(set, inner)
            *add_set(clause, &all) = *set;
    } while (mr_parser_has_more(parser));
    parser->depth--;
    mr_parser_expect(parser, ")");
    return all;
}

static sets product(struct clause *clause, sets left, sets right)
{
    if (right.count == 1) {
        MR_EACH(set, left)
            extend(clause, set, right.items[0]);
        return left;
    }
    sets all = {0};
    for (size_t i = 0; i < left.count * right.count && !clause->parser->has_failed; i++) {
        mr_numbers *set = add_set(clause, &all);
        extend(clause, set, left.items[i / right.count]);
        extend(clause, set, right.items[i % right.count]);
    }
    return all;
}

struct mr_group_syntax mr_parse_groups(struct mr_parser *parser)
{
    if (mr_parser_takes(parser, "ALL") || mr_parser_takes(parser, "*"))
        return (struct mr_group_syntax){.is_all = true};
    struct clause clause = {parser};
    sets all = parse_item(&clause);
    while (mr_parser_has_more(parser))
        all = product(&clause, all, parse_item(&clause));
    if (mr_parser_sees(parser, "WITH ROLLUP"))
        mr_parser_fail(parser, parser->next.span, "write GROUP BY ROLLUP (a, b)");
    return (struct mr_group_syntax){.terms = clause.terms, .sets = {all.items, all.count}};
}
