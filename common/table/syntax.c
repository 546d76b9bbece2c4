#include "common/table/syntax.h"

#include <strings.h>

#include "common/table/cell_functions.h"
#include "common/text/utf8.h"

/* A part of a value. Dividing only once, at the end, keeps a/3*3 exact. */
struct fraction {
    const struct mr_expression *top, *bottom; /* the bottom is NULL for 1 */
    int divisors;                             /* that went into the bottom */
    /* While nothing has been done to it: */
    struct mr_cell *cell; /* which then stands for the top */
    enum mr_date_unit date_unit;
};

struct parser {
    struct mr_row_scope *scope;
    struct mr_slice rest;
    const char *subject;
    struct mr_span span;
    int depth;
    bool has_divided;
};

/* ---- Arithmetic ---- */

static const struct mr_expression *apply(struct parser *parser, const char *sign,
                                         const struct mr_expression *a,
                                         const struct mr_expression *b)
{
    if (a == NULL || b == NULL) /* a factor of 1 */
        return a != NULL ? a : b;
    return mr_build_call(&parser->scope->builder, sign, MR_ARGUMENTS(a, b), parser->span);
}

static int make_operand(struct parser *parser, struct fraction *value)
{
    if (value->date_unit == MR_DAY || value->date_unit == MR_MONTH)
        return mr_fail(parser->scope->error, MR_ERROR_USAGE,
                       "day() and month() take no part in arithmetic");
    if (value->cell != NULL) {
        mr_scope_use(parser->scope, value->cell, MR_USED_AS_NUMBER);
        value->top = mr_cell_number(parser->scope, value->cell);
    }
    *value = (struct fraction){value->top, value->bottom, value->divisors};
    return 0;
}

static struct fraction divided_out(struct parser *parser, struct fraction value)
{
    return (struct fraction){apply(parser, "/", value.top, value.bottom)};
}

/* A common denominator of many divisors would be too long, so such terms are added as values. */
static struct fraction add(struct parser *parser, const char *sign, struct fraction a,
                           struct fraction b)
{
    enum { COMMON_DIVISORS_MAX = 2 };
    if (a.divisors + b.divisors > COMMON_DIVISORS_MAX) {
        a = divided_out(parser, a);
        b = divided_out(parser, b);
    }
    return (struct fraction){apply(parser, sign, apply(parser, "*", a.top, b.bottom),
                                   apply(parser, "*", b.top, a.bottom)),
                             apply(parser, "*", a.bottom, b.bottom), a.divisors + b.divisors};
}

static struct fraction multiply(struct parser *parser, struct fraction a, struct fraction b)
{
    return (struct fraction){apply(parser, "*", a.top, b.top),
                             apply(parser, "*", a.bottom, b.bottom), a.divisors + b.divisors};
}

static struct fraction divide(struct parser *parser, struct fraction a, struct fraction b)
{
    const struct mr_expression *divisor =
        mr_checked_divisor(&parser->scope->builder, a.top, b.top, parser->subject);
    parser->has_divided = true;
    return multiply(parser, a, (struct fraction){b.bottom, divisor, 1});
}

/* Leaves the result in `a`. */
static int combine(struct parser *parser, char sign, struct fraction *a, struct fraction b)
{
    if (make_operand(parser, a) != 0 || make_operand(parser, &b) != 0)
        return -1;
    *a = sign == '*'   ? multiply(parser, *a, b)
         : sign == '/' ? divide(parser, *a, b)
                       : add(parser, sign == '+' ? "+" : "-", *a, b);
    return 0;
}

static const struct mr_expression *conclude(struct parser *parser, struct fraction value)
{
    bool was_cut = value.top->type.is_quotient;
    const struct mr_expression *number = divided_out(parser, value).top;
    return was_cut ? mr_settled_quotient(&parser->scope->builder, number) : number;
}

/* ---- Words ---- */

static bool is_all_digits(struct mr_slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!mr_is_digit(text.data[i]))
            return false;
    return text.size > 0;
}

/* Digits are a column's number even where a cell spells them, or any row that held a 1 would pass
 * for the header of a job on column 1. */
static bool is_column_name(const struct mr_row_scope *scope, struct mr_slice text)
{
    return !is_all_digits(text) && mr_scope_has_name(scope, text);
}

static bool accept(struct parser *parser, const char *token)
{
    parser->rest = mr_slice_trim(parser->rest);
    return mr_slice_skip(&parser->rest, token);
}

/* The one of `signs` that comes next, or 0. */
static char accept_one_of(struct parser *parser, const char *signs)
{
    for (; *signs != '\0'; signs++)
        if (accept(parser, (char[]){*signs, '\0'}))
            break;
    return *signs;
}

static int refuse_syntax(const struct parser *parser, const char *wanted)
{
    if (parser->rest.size == 0)
        return mr_fail(parser->scope->error, MR_ERROR_USAGE, "expected %s at the end", wanted);
    return mr_fail(parser->scope->error, MR_ERROR_USAGE, "expected %s before %s", wanted,
                   MR_SHOW(parser->rest));
}

/* Up to the next of the bytes `stops`, but for the sign of an index. A name may hold spaces. */
static struct mr_slice take_until(struct parser *parser, const char *stops)
{
    struct mr_slice taken = {parser->rest.data, 0};
    while (taken.size < parser->rest.size && strchr(stops, taken.data[taken.size]) == NULL)
        taken.size += 1 + (taken.size + 1 < parser->rest.size &&
                           memcmp(taken.data + taken.size, "[-", 2) == 0);
    parser->rest = mr_slice_from(parser->rest, taken.size);
    return taken;
}

static struct mr_slice take_word(struct parser *parser)
{
    return mr_slice_trim(take_until(parser, "+-*/()`"));
}

/* ---- The grammar ---- */

static int parse_column(struct parser *parser, struct mr_cell **cell)
{
    if (accept(parser, "`")) {
        struct mr_slice name = take_until(parser, "`");
        if (!accept(parser, "`"))
            return refuse_syntax(parser, "a closing backtick");
        *cell = mr_scope_named(parser->scope, name);
        return *cell != NULL ? 0 : -1;
    }
    bool is_numbered = accept(parser, "#");
    struct mr_slice word = take_word(parser);
    if (word.size == 0)
        return refuse_syntax(parser, "a column or a number");
    *cell = (is_numbered || is_all_digits(word) ? mr_scope_numbered : mr_scope_named)(parser->scope,
                                                                                      word);
    return *cell != NULL ? 0 : -1;
}

/* The whole bracket may be a name with a dash in it, as in month(Order-Date). */
static int parse_date_argument(struct parser *parser, struct mr_cell **cell)
{
    struct parser ahead = *parser;
    struct mr_slice name = mr_slice_trim(take_until(&ahead, ")"));
    if (parser->scope->layout->width > 0 && !is_column_name(parser->scope, name))
        return parse_column(parser, cell);
    *parser = ahead;
    *cell = mr_scope_named(parser->scope, name);
    return *cell != NULL ? 0 : -1;
}

static int parse_date(struct parser *parser, struct mr_slice function, struct fraction *value)
{
    static const char *const names[] = {[MR_DAY] = "day", [MR_MONTH] = "month", [MR_YEAR] = "year"};
    struct mr_cell *cell;
    for (enum mr_date_unit unit = MR_DAY; unit <= MR_YEAR; unit++)
        if (mr_utf8_equal_ignoring_case(function, mr_slice_of(names[unit])))
            value->date_unit = unit;
    if (value->date_unit == MR_NOT_A_DATE)
        return mr_fail(parser->scope->error, MR_ERROR_USAGE,
                       "%s is not day, month or year; backticks quote a name with brackets",
                       MR_SHOW(function));
    if (parse_date_argument(parser, &cell) != 0)
        return -1;
    value->top = mr_cell_date(parser->scope, cell, value->date_unit);
    return accept(parser, ")") ? 0 : refuse_syntax(parser, "a closing bracket");
}

static int parse_operand(struct parser *parser, struct fraction *value)
{
    struct parser ahead = *parser;
    struct mr_slice word = take_word(&ahead);
    struct mr_decimal number;
    bool is_numeral = word.size > 0 && (mr_is_digit(word.data[0]) || word.data[0] == '.');
    enum mr_number_status status =
        is_numeral ? mr_number_parse(word, '.', &number) : MR_NUMBER_MALFORMED;
    *value = (struct fraction){0};
    if (status == MR_NUMBER_TOO_LONG)
        return mr_fail(parser->scope->error, MR_ERROR_USAGE,
                       "%s is past " MR_DECIMAL_LIMITS ", 18 of them after the decimal mark",
                       MR_SHOW(word));
    if (status == MR_NUMBER_OK) {
        *parser = ahead;
        value->top = mr_constant(parser->scope->arena, MR_TYPE(NUMBER), mr_number_scalar(number),
                                 parser->span);
        return 0;
    }
    if (word.size == 0 || !accept(&ahead, "("))
        return parse_column(parser, &value->cell);
    *parser = ahead;
    return parse_date(parser, word, value);
}

static int parse_sum(struct parser *parser, struct fraction *value);

static int parse_bracket(struct parser *parser, struct fraction *value)
{
    if (++parser->depth > MR_VALUE_DEPTH_MAX)
        return mr_fail(parser->scope->error, MR_ERROR_USAGE,
                       "brackets nest deeper than the limit of %d", MR_VALUE_DEPTH_MAX);
    if (parse_sum(parser, value) != 0)
        return -1;
    parser->depth--;
    return accept(parser, ")") ? 0 : refuse_syntax(parser, "a closing bracket");
}

static int parse_factor(struct parser *parser, struct fraction *value)
{
    bool negates = false;
    for (char sign; (sign = accept_one_of(parser, "-+")) != '\0';)
        negates ^= sign == '-';
    if ((accept(parser, "(") ? parse_bracket : parse_operand)(parser, value) != 0)
        return -1;
    struct fraction minus_one = {mr_integer_constant(parser->scope->arena, -1)};
    return negates ? combine(parser, '*', value, minus_one) : 0;
}

static int parse_chain(struct parser *parser, const char *signs,
                       int (*parse_link)(struct parser *, struct fraction *),
                       struct fraction *value)
{
    if (parse_link(parser, value) != 0)
        return -1;
    for (char sign; (sign = accept_one_of(parser, signs)) != '\0';) {
        struct fraction next;
        if (parse_link(parser, &next) != 0 || combine(parser, sign, value, next) != 0)
            return -1;
    }
    return 0;
}

static int parse_product(struct parser *parser, struct fraction *value)
{
    return parse_chain(parser, "*/", parse_factor, value);
}

static int parse_sum(struct parser *parser, struct fraction *value)
{
    return parse_chain(parser, "+-", parse_product, value);
}

static int parse_whole(struct parser *parser, bool is_operand, struct fraction *value)
{
    struct mr_slice text = parser->rest;
    struct mr_decimal number;
    bool is_constant = is_operand && mr_number_parse(text, '.', &number) != MR_NUMBER_MALFORMED;
    bool is_name = is_column_name(parser->scope, text);
    if (!is_constant && (is_name || is_all_digits(text))) {
        value->cell = (is_name ? mr_scope_named : mr_scope_numbered)(parser->scope, text);
        return value->cell != NULL ? 0 : -1;
    }
    if (parse_sum(parser, value) != 0)
        return -1;
    return mr_slice_trim(parser->rest).size == 0 ? 0 : refuse_syntax(parser, "one of + - * /");
}

/* Splits `VALUE as NAME`. Without a name, returns NULL and leaves the text. */
static const char *take_name(struct mr_arena *arena, struct mr_slice *text)
{
    enum { AS_SIZE = 4 };
    bool is_quoted = false;
    for (size_t end = text->size; end > AS_SIZE; end--) {
        is_quoted ^= text->data[end - 1] == '`';
        if (!is_quoted && text->data[end - 1] == ')')
            break;
        if (is_quoted || strncasecmp(text->data + end - AS_SIZE, " as ", AS_SIZE) != 0)
            continue;
        struct mr_slice name = mr_slice_trim(mr_slice_from(*text, end));
        if (name.size > 2 && mr_slice_skip(&name, "`"))
            name.size--;
        *text = mr_slice_trim((struct mr_slice){text->data, end - AS_SIZE});
        return mr_arena_copy(arena, name);
    }
    return NULL;
}

int mr_term_parse(struct mr_row_scope *scope, const char *text, bool is_operand,
                  struct mr_term *term)
{
    struct mr_slice whole = mr_slice_trim(mr_slice_of(text));
    bool has_columns = scope->layout->width > 0;
    if (whole.size > MR_VALUE_SIZE_MAX)
        return mr_fail(scope->error, MR_ERROR_USAGE,
                       "the value %s is longer than the limit of %d bytes", MR_SHOW(whole),
                       MR_VALUE_SIZE_MAX);
    const char *name = mr_scope_has_name(scope, whole) ? NULL : take_name(scope->arena, &whole);
    const char *subject = name != NULL ? name : text;
    struct parser parser = {scope, whole, subject, mr_scope_span(scope, subject)};
    struct fraction value = {0};
    if (parse_whole(&parser, is_operand, &value) != 0) {
        if (has_columns)
            return strpbrk(text, "+-*/()`") != NULL
                       ? mr_fail_within(scope->error, "in %s", MR_SHOW(mr_slice_of(text)))
                       : -1;
        *term = (struct mr_term){subject, mr_scope_named(scope, whole)}; /* such as `size (kg)` */
        return 0;
    }
    if (value.cell != NULL)
        *term =
            (struct mr_term){name == NULL && has_columns ? value.cell->name : subject, value.cell};
    else
        *term = (struct mr_term){subject, NULL, conclude(&parser, value), value.date_unit,
                                 parser.has_divided};
    return 0;
}

struct mr_written_call mr_split_call(struct mr_arena *arena, const char *text)
{
    struct mr_slice call = mr_slice_trim(mr_slice_of(text));
    const char *name = take_name(arena, &call), *bracket = memchr(call.data, '(', call.size);
    struct mr_written_call parsed = {call, MR_EMPTY, name != NULL ? name : text};
    if (bracket != NULL && call.data[call.size - 1] == ')') {
        parsed.function = mr_slice_trim(mr_slice_between(call.data, bracket));
        parsed.argument = mr_slice_trim(mr_slice_between(bracket + 1, call.data + call.size - 1));
    }
    return parsed;
}
