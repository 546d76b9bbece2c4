/* Conditions that follow from others, and can be tested earlier than those. */
#include "jobs/sql/rewrite/rewrite.h"

enum { KNOWN_MAX = 400, BRANCHES_MAX = 64 }; /* beyond these, the search costs more than it gains */

/* -0 equals 0, and 1 day equals 24 hours, but a function can tell them apart. */
static bool are_interchangeable(const struct mr_expression *a, const struct mr_expression *b)
{
    return mr_type_equal(a->type, b->type) && a->type.kind != MR_TYPE_DOUBLE &&
           a->type.kind != MR_TYPE_INTERVAL && !mr_type_is_nested(a->type);
}

/* The columns that a chain of equalities leads to, after the column itself. */
static mr_expressions equals_of(struct mr_arena *arena, mr_expressions equalities,
                                struct mr_typed_column column)
{
    mr_expressions equals = {0};
    *MR_PUSH(arena, equals) = mr_column_expression(arena, column, (struct mr_span){0});
    for (size_t i = 0; i < equals.count; i++)
        MR_EACH(equality, equalities)
            for (size_t side = 0; side < 2; side++) {
                const struct mr_expression *other = (*equality)->arguments.items[1 - side];
                if ((*equality)->arguments.items[side]->column == equals.items[i]->column &&
                    !mr_expressions_hold(equals, other))
                    *MR_PUSH(arena, equals) = other;
            }
    return equals;
}

/* From `a = b AND a > 5` follows `b > 5`. */
static void carry_over(struct mr_arena *arena, mr_expressions equalities,
                       const struct mr_expression *condition, mr_typed_columns columns,
                       mr_expressions *into)
{
    mr_typed_columns read = {0};
    mr_expression_columns(arena, condition, &read);
    if (read.count != 1 || condition->is_risky)
        return;
    mr_expressions equals = equals_of(arena, equalities, read.items[0]);
    for (size_t i = 1; i < equals.count; i++)
        if (mr_column_place(columns, equals.items[i]->column) != MR_NO_PLACE) {
            *MR_PUSH(arena, *into) =
                mr_expression_substitute(arena, condition, read, MR_ARGUMENTS(equals.items[i]));
            return;
        }
}

/* From `(a = 1 AND b = 2) OR (a = 3 AND b = 4)` follows `a = 1 OR a = 3`. */
static void weaken(struct mr_arena *arena, const struct mr_expression *condition,
                   mr_typed_columns columns, mr_expressions *into)
{
    if (condition->kind != MR_OR || condition->arguments.count > BRANCHES_MAX)
        return;
    mr_expressions branches = {0};
    MR_EACH(branch, condition->arguments) {
        mr_expressions terms = {0}, kept = {0};
        mr_expression_terms(arena, *branch, MR_AND, &terms);
        MR_EACH(term, terms)
            if (mr_reads_only(*term, columns) && !(*term)->is_risky)
                *MR_PUSH(arena, kept) = *term;
        if (kept.count == 0)
            return;
        *MR_PUSH(arena, branches) = mr_junction(arena, MR_AND, kept);
    }
    *MR_PUSH(arena, *into) = mr_junction(arena, MR_OR, branches);
}

void mr_derive_conditions(struct mr_arena *arena, mr_expressions known, mr_typed_columns columns,
                          mr_expressions *derived)
{
    if (known.count > KNOWN_MAX)
        return;
    mr_expressions equalities = {0}, found = {0};
    MR_EACH(condition, known)
        if (mr_equates_columns(*condition) &&
            are_interchangeable((*condition)->arguments.items[0], (*condition)->arguments.items[1]))
            *MR_PUSH(arena, equalities) = *condition;
    MR_EACH(condition, known) {
        if (mr_reads_only(*condition, columns))
            continue;
        carry_over(arena, equalities, *condition, columns, &found);
        weaken(arena, *condition, columns, &found);
    }
    MR_EACH(condition, found)
        if (!mr_expressions_hold(known, *condition) && !mr_expressions_hold(*derived, *condition))
            *MR_PUSH(arena, *derived) = *condition;
}
