/* The comparisons of `where`: a sign, and on each side a value or a text in quotes. */
#include "common/table/cell_functions.h"
#include "common/table/syntax.h"

#define DATE_ADVICE "compare a date with quoted text, as in day(date)>='2023-05-01'"
#define COLUMN_ADVICE                                                                              \
    "it reads no column; write #3 for column 3, and backticks round a name of digits"

static const struct comparison {
    const char *sign;
    bool holds_if[3];
} comparisons[] = {
    {"<>", {1, 0, 1}}, {"!=", {1, 0, 1}}, {"!~", {1, 0, 1}}, {"<=", {1, 1, 0}}, {">=", {0, 1, 1}},
    {"==", {0, 1, 0}}, {"=", {0, 1, 0}},  {"~", {0, 1, 0}},  {"<", {1, 0, 0}},  {">", {0, 0, 1}},
};

static const struct comparison *find_sign(const char *text, const char **at)
{
    for (*at = text; **at != '\0'; ++*at) {
        bool opens = **at == '`' || (*at == text && strchr("'\"", **at) != NULL);
        const char *closing = opens ? strchr(*at + 1, **at) : NULL;
        *at = closing != NULL ? closing : *at;
        for (size_t i = 0; i < MR_COUNT(comparisons); i++)
            if (mr_starts_with(*at, comparisons[i].sign))
                return &comparisons[i];
    }
    return NULL;
}

/* Returns whether it had quotes. */
static bool take_side(struct mr_arena *arena, struct mr_slice text, const char **side)
{
    text = mr_slice_trim(text);
    bool is_quoted = text.size >= 2 && strchr("'\"", text.data[0]) != NULL &&
                     text.data[text.size - 1] == text.data[0];
    *side =
        mr_arena_copy(arena, is_quoted ? (struct mr_slice){text.data + 1, text.size - 2} : text);
    return is_quoted;
}

/* As in `a='x' and b='y'`, which would pass for one long quoted text. */
static bool joins_two(const char *right)
{
    static const char *const joints[] = {"' and ", "' or ", "\" and ", "\" or "};
    for (size_t i = 0; i < MR_COUNT(joints); i++)
        if (right[0] == joints[i][0] && strcasestr(right, joints[i]) != NULL)
            return true;
    return false;
}

static bool is_date(const char *side)
{
    uint32_t date;
    return mr_date_parse(mr_slice_of(side), MR_DAY_FIRST, &date) == MR_DATE_OK ||
           mr_date_parse(mr_slice_of(side), MR_MONTH_FIRST, &date) == MR_DATE_OK;
}

static int refuse(const struct mr_condition *condition, const char *cause, struct mr_error *error)
{
    return mr_fail(error, MR_ERROR_USAGE, "where %s: %s", MR_SHOW(mr_slice_of(condition->text)),
                   cause);
}

static struct mr_condition turned_round(struct mr_condition written)
{
    return (struct mr_condition){written.text,
                                 {written.sides[1], written.sides[0]},
                                 true,
                                 {written.holds_if[2], written.holds_if[1], written.holds_if[0]}};
}

int mr_condition_parse(struct mr_arena *arena, const char *text, struct mr_condition *condition,
                       struct mr_error *error)
{
    const char *at;
    const struct comparison *comparison = find_sign(text, &at);
    *condition = (struct mr_condition){text};
    if (comparison == NULL)
        return refuse(condition, "expected one of = != < <= > >= ~ !~", error);
    struct mr_slice right = mr_slice_trim(mr_slice_of(at + strlen(comparison->sign)));
    if (joins_two(right.data))
        return refuse(condition, "list comparisons with commas; for `or`, use ~ 'a|b'", error);
    if (at == text || right.size == 0)
        return refuse(condition, "a comparison needs two sides; empty text is ''", error);
    memcpy(condition->holds_if, comparison->holds_if, sizeof condition->holds_if);
    bool has_pattern = strchr(comparison->sign, '~') != NULL;
    bool is_left_quoted = take_side(arena, mr_slice_between(text, at), &condition->sides[0]);
    condition->is_quoted = take_side(arena, right, &condition->sides[1]) || has_pattern;
    if (is_left_quoted && condition->is_quoted)
        return refuse(condition, COLUMN_ADVICE, error);
    if (has_pattern)
        return mr_pattern_compile(arena, condition->sides[1], 0, &condition->pattern, error);
    if (is_left_quoted)
        *condition = turned_round(*condition);
    if (is_date(condition->sides[0]) || (!condition->is_quoted && is_date(condition->sides[1])))
        return refuse(condition, DATE_ADVICE, error);
    return 0;
}

static enum mr_date_unit calendar_unit(const struct mr_term *side)
{
    return side->date_unit == MR_YEAR ? MR_NOT_A_DATE : side->date_unit;
}

static int bind_quoted(struct mr_row_scope *scope, const struct mr_condition *condition,
                       const struct mr_term *value, const struct mr_expression **test)
{
    struct mr_quoted quoted = {0};
    bool is_ordered = condition->holds_if[0] != condition->holds_if[2];
    if (condition->pattern == NULL &&
        mr_quoted_parse(scope->layout, condition->sides[1], is_ordered,
                        calendar_unit(value) != MR_NOT_A_DATE, &quoted, scope->error) != 0)
        return mr_fail_within(scope->error, "where %s", MR_SHOW(mr_slice_of(condition->text)));
    if (value->cell != NULL && quoted.is_number && is_ordered)
        mr_scope_use(scope, value->cell, MR_USED_AS_NUMBER);
    struct mr_result_style style = {value->date_unit, value->is_quotient, MR_PLACES_UNSET,
                                    .keeps_null = true};
    const struct mr_expression *text = value->cell != NULL
                                           ? mr_cell_text(scope, value->cell)
                                           : mr_result_text(&scope->builder, value->number, style);
    *test = mr_text_test(scope, text, value->cell, condition, quoted);
    return 0;
}

static const struct mr_expression *number_of(struct mr_row_scope *scope, const struct mr_term *side)
{
    if (side->cell == NULL)
        return side->number;
    mr_scope_use(scope, side->cell, MR_USED_AS_NUMBER);
    return mr_cell_number(scope, side->cell);
}

/* Where the first side is missing, the second is not read, and so is no bad record. */
static const struct mr_expression *compare_numbers(struct mr_row_scope *scope,
                                                   const struct mr_condition *condition,
                                                   const struct mr_term sides[2])
{
    static const char *const signs[] = {NULL, "<", "=", "<=", ">", "<>", ">="};
    const bool *holds_if = condition->holds_if;
    const struct mr_expression *a = number_of(scope, &sides[0]), *b = number_of(scope, &sides[1]);
    const struct mr_expression *test = mr_known_call(
        scope->arena, signs[holds_if[0] + 2 * holds_if[1] + 4 * holds_if[2]], MR_ARGUMENTS(a, b));
    if (!a->has_columns || !b->has_columns)
        return test;
    return mr_build_form(&scope->builder, MR_CASE,
                         MR_ARGUMENTS(mr_known_call(scope->arena, "is not null", MR_ARGUMENTS(a)),
                                      test, mr_null_constant(scope->arena, test->type)),
                         test->span);
}

int mr_condition_bind(struct mr_row_scope *scope, const struct mr_condition *condition,
                      const struct mr_expression **test)
{
    struct mr_term sides[2];
    bool reads_column = false;
    for (int i = 0; i < 2 - condition->is_quoted; i++) {
        if (mr_term_parse(scope, condition->sides[i], true, &sides[i]) != 0) {
            mr_error_append(scope->error, "%s",
                            i == 1 ? " (text needs quotes, as in shop='A')" : "");
            return mr_fail_within(scope->error, "where %s", MR_SHOW(mr_slice_of(condition->text)));
        }
        reads_column |= sides[i].cell != NULL || sides[i].number->has_columns;
    }
    if (!condition->is_quoted && calendar_unit(&sides[0]) != calendar_unit(&sides[1]))
        return refuse(condition, DATE_ADVICE, scope->error);
    if (!reads_column)
        return refuse(condition, COLUMN_ADVICE, scope->error);
    if (condition->is_quoted)
        return bind_quoted(scope, condition, &sides[0], test);
    *test = compare_numbers(scope, condition, sides);
    return 0;
}
