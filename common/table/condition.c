#include "common/table/condition.h"

#include <fnmatch.h>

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

#define ORDER_ADVICE "that date needs --date-order"

static bool is_year_or_month(const char *text)
{
    return fnmatch("[0-9][0-9][0-9][0-9]?(-[0-9][0-9])", text, FNM_EXTMATCH) == 0;
}

/* A date in quotes, in any spelling, is rewritten as day() and month() print theirs. A year, or a
 * year and month, already sorts among them. Returns why it cannot be compared, or NULL. */
static const char *respell_date(struct mr_formula_scope *scope, enum mr_date_unit unit,
                                struct mr_condition_side *side)
{
    if (unit == MR_NOT_A_DATE || !side->is_quoted || side->text[0] == '\0' ||
        is_year_or_month(side->text))
        return NULL;
    uint32_t date;
    enum mr_date_order order = scope->layout->date_order;
    enum mr_date_status status = mr_date_parse(mr_slice_of(side->text), order, &date);
    if (status == MR_DATE_MALFORMED && unit == MR_MONTH)
        status = mr_date_parse(mr_slice_of(mr_arena_format(scope->arena, "%s-1", side->text)),
                               order, &date);
    else if (status == MR_DATE_OK)
        unit = MR_DAY;
    if (status != MR_DATE_OK)
        return status == MR_DATE_NEEDS_ORDER ? ORDER_ADVICE
                                             : "write the date as '2023-05-12' or '2023-05'";
    struct mr_buffer text = {0};
    mr_date_print(&text, mr_date_truncate(date, unit), unit);
    side->text = mr_buffer_finish(&text, scope->arena);
    return NULL;
}

/* As text, 2023/5/9 would follow '2023-06-01'. So against a quoted date, a column's dates are put
 * in one spelling first. Eight digits in quotes are more likely an id than a date. */
static const char *agree_on_spelling(struct mr_formula_scope *scope,
                                     const struct mr_condition *condition,
                                     struct mr_condition_side *column,
                                     struct mr_condition_side *quoted)
{
    if (!quoted->is_quoted)
        return NULL;
    bool needs_order = condition->holds_if[0] != condition->holds_if[2];
    column->respells_dates = needs_order && is_year_or_month(quoted->text);
    if (mr_has_only_digits(quoted->text))
        return NULL;
    struct mr_buffer *text = mr_buffer_new(scope->arena);
    enum mr_date_status status =
        mr_date_respell(mr_slice_of(quoted->text), scope->layout->date_order, text);
    if (status == MR_DATE_OK)
        quoted->text = mr_buffer_finish(text, scope->arena);
    column->respells_dates |= status == MR_DATE_OK;
    return status == MR_DATE_NEEDS_ORDER && needs_order ? ORDER_ADVICE : NULL;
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
    for (int i = 0; i < 2 && condition->pattern == NULL; i++) {
        const char *fault = sides[i].formula.is_column
                                ? agree_on_spelling(scope, condition, &sides[i], &sides[1 - i])
                                : respell_date(scope, calendar_unit(&sides[i]), &sides[1 - i]);
        if (fault != NULL)
            return refuse(condition, fault, error);
    }
    return 0;
}

static enum mr_outcome read_text(const struct mr_condition_side *side,
                                 const struct mr_layout *layout, const struct mr_slice *cells,
                                 struct mr_buffer *scratch, struct mr_slice *text,
                                 struct mr_error *error)
{
    if (side->is_quoted || side->formula.is_column) {
        *text = side->is_quoted ? mr_slice_of(side->text) : cells[side->formula.column];
        return side->respells_dates
                   ? mr_cell_respell_date(layout, side->formula.column, text, scratch, error)
                   : MR_PRESENT;
    }
    struct mr_decimal number;
    enum mr_outcome outcome = mr_formula_evaluate(&side->formula, layout, cells, &number, error);
    scratch->size = 0;
    if (outcome == MR_PRESENT)
        mr_formula_print(&side->formula, number, MR_PLACES_UNSET, scratch);
    *text = mr_buffer_slice(scratch);
    return outcome;
}

enum mr_outcome mr_condition_test(const struct mr_condition *condition,
                                  const struct mr_layout *layout, const struct mr_slice *cells,
                                  struct mr_buffer *scratch, bool *holds, struct mr_error *error)
{
    struct mr_slice texts[2] = {MR_EMPTY, MR_EMPTY};
    struct mr_decimal numbers[2];
    *holds = false;
    for (int i = 0; i < 2; i++) {
        const struct mr_condition_side *side = &condition->sides[i];
        enum mr_outcome outcome =
            compares_text(condition)
                ? read_text(side, layout, cells, scratch, &texts[i], error)
                : mr_formula_evaluate(&side->formula, layout, cells, &numbers[i], error);
        if (outcome != MR_PRESENT)
            return outcome;
    }
    int order;
    if (condition->pattern != NULL) {
        int found = mr_pattern_search(condition->pattern, texts[0], error);
        if (found < 0)
            return MR_BAD;
        order = !found;
    } else {
        order = compares_text(condition) ? mr_slice_compare(texts[0], texts[1])
                                         : mr_decimal_compare(numbers[0], numbers[1]);
    }
    *holds = condition->holds_if[1 + (order > 0) - (order < 0)];
    return MR_PRESENT;
}
