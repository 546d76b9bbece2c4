#include "common/table/condition.h"

static const struct comparison {
    const char *sign;
    bool holds_if[3];
} comparisons[] = {
    {"!=", {1, 0, 1}}, {"<>", {1, 0, 1}}, {"!~", {1, 0, 1}}, {"<=", {1, 1, 0}}, {">=", {0, 1, 1}},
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

static struct mr_condition_side side_of(struct mr_arena *arena, struct mr_slice text)
{
    text = mr_slice_trim(text);
    bool is_quoted = text.size >= 2 && strchr("'\"", text.data[0]) != NULL &&
                     text.data[text.size - 1] == text.data[0];
    if (is_quoted)
        text = (struct mr_slice){text.data + 1, text.size - 2};
    return (struct mr_condition_side){mr_arena_copy(arena, text), is_quoted};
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

static bool is_bare_date(const struct mr_condition_side *side)
{
    uint32_t date;
    return !side->is_quoted &&
           (mr_date_parse(mr_slice_of(side->text), MR_DAY_FIRST, &date) == MR_DATE_OK ||
            mr_date_parse(mr_slice_of(side->text), MR_MONTH_FIRST, &date) == MR_DATE_OK);
}

static int refuse(const struct mr_condition *condition, const char *cause, struct mr_error *error)
{
    return mr_fail(error, MR_ERROR_USAGE, "where %s: %s", MR_SHOW(mr_slice_of(condition->text)),
                   cause);
}

#define DATE_ADVICE "compare a date with quoted text, as in day(date)>='2023-05-01'"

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
    memcpy(condition->holds_if, comparison->holds_if, sizeof condition->holds_if);
    condition->sides[0] = side_of(arena, mr_slice_between(text, at));
    condition->sides[1] = side_of(arena, right);
    if (at == text || right.size == 0)
        return refuse(condition, "a comparison needs two sides; empty text is ''", error);
    if (strchr(comparison->sign, '~') != NULL) {
        condition->sides[1].is_quoted = true;
        return mr_pattern_compile(arena, condition->sides[1].text, 0, &condition->pattern, error);
    }
    if (is_bare_date(&condition->sides[0]) || is_bare_date(&condition->sides[1]))
        return refuse(condition, DATE_ADVICE, error);
    return 0;
}

static bool compares_text(const struct mr_condition *condition)
{
    return condition->sides[0].is_quoted || condition->sides[1].is_quoted;
}

static enum mr_date_unit calendar_unit(const struct mr_condition_side *side)
{
    return side->formula.date_unit == MR_YEAR ? MR_NOT_A_DATE : side->formula.date_unit;
}

static int bind_quoted(struct mr_formula_scope *scope, struct mr_condition *condition,
                       struct mr_error *error)
{
    struct mr_condition_side *sides = condition->sides;
    if (sides[0].is_quoted) {
        struct mr_condition written = *condition;
        sides[0] = written.sides[1];
        sides[1] = written.sides[0];
        condition->holds_if[0] = written.holds_if[2];
        condition->holds_if[2] = written.holds_if[0];
    }
    bool is_ordered = condition->holds_if[0] != condition->holds_if[2];
    if (mr_quoted_parse(scope->layout, sides[1].text, is_ordered,
                        calendar_unit(&sides[0]) != MR_NOT_A_DATE, &condition->quoted, error) != 0)
        return mr_fail_within(error, "where %s", MR_SHOW(mr_slice_of(condition->text)));
    if (sides[0].formula.is_column && condition->quoted.is_number && is_ordered)
        scope->uses[sides[0].formula.column] |= MR_USED_AS_NUMBER;
    return 0;
}

static bool reads_column(const struct mr_condition_side *side)
{
    MR_EACH(operation, side->formula.operations)
        if (operation->action == MR_PUSH_COLUMN || operation->action == MR_PUSH_DATE)
            return true;
    return false;
}

int mr_condition_bind(struct mr_formula_scope *scope, struct mr_condition *condition,
                      struct mr_error *error)
{
    struct mr_condition_side *sides = condition->sides;
    for (int i = 0; i < 2; i++) {
        if (sides[i].is_quoted)
            continue;
        if (mr_formula_compile(scope, sides[i].text, true, &sides[i].formula, error) != 0) {
            mr_error_append(error, i == 1 ? " (text needs quotes, as in shop='A')" : "%s", "");
            return mr_fail_within(error, "where %s", MR_SHOW(mr_slice_of(condition->text)));
        }
        if (sides[i].formula.is_column && !compares_text(condition))
            scope->uses[sides[i].formula.column] |= MR_USED_AS_NUMBER;
    }
    if (!compares_text(condition) && calendar_unit(&sides[0]) != calendar_unit(&sides[1]))
        return refuse(condition, DATE_ADVICE, error);
    if (!reads_column(&sides[0]) && !reads_column(&sides[1]))
        return refuse(
            condition,
            "it reads no column; write #3 for column 3, and backticks round a name of digits",
            error);
    return compares_text(condition) && condition->pattern == NULL
               ? bind_quoted(scope, condition, error)
               : 0;
}

static enum mr_outcome compare_numbers(const struct mr_condition *condition,
                                       const struct mr_row *row, int *order, struct mr_error *error)
{
    struct mr_decimal numbers[2];
    for (int i = 0; i < 2; i++) {
        enum mr_outcome outcome =
            mr_formula_evaluate(&condition->sides[i].formula, row, &numbers[i], error);
        if (outcome != MR_PRESENT)
            return outcome;
    }
    *order = mr_decimal_compare(numbers[0], numbers[1]);
    return MR_PRESENT;
}

static enum mr_outcome compare_with_quoted(const struct mr_condition *condition,
                                           const struct mr_row *row, struct mr_buffer *scratch,
                                           int *order, struct mr_error *error)
{
    static const struct mr_layout printed = {.width = 1, .marks = "."};
    const struct mr_formula *formula = &condition->sides[0].formula;
    struct mr_slice text = row->cells[formula->column];
    if (!formula->is_column) {
        struct mr_decimal number;
        enum mr_outcome outcome = mr_formula_evaluate(formula, row, &number, error);
        if (outcome != MR_PRESENT)
            return outcome;
        scratch->size = 0;
        mr_formula_print(formula, number, MR_PLACES_UNSET, scratch);
        text = mr_buffer_slice(scratch);
    }
    if (condition->pattern != NULL) {
        int found = mr_pattern_search(condition->pattern, text, error);
        *order = !found;
        return found < 0 ? MR_BAD : MR_PRESENT;
    }
    return mr_outcome_of(mr_cell_compare(formula->is_column ? row->layout : &printed,
                                         formula->is_column ? formula->column : 0, text,
                                         &condition->quoted, order, error));
}

enum mr_outcome mr_condition_test(const struct mr_condition *condition, const struct mr_row *row,
                                  struct mr_buffer *scratch, bool *holds, struct mr_error *error)
{
    int order = 0;
    enum mr_outcome outcome = compares_text(condition)
                                  ? compare_with_quoted(condition, row, scratch, &order, error)
                                  : compare_numbers(condition, row, &order, error);
    *holds = outcome == MR_PRESENT && condition->holds_if[1 + (order > 0) - (order < 0)];
    return outcome;
}
