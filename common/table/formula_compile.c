#include "common/table/formula.h"

#include <stdlib.h>
#include <strings.h>

#include "common/text/utf8.h"

struct parser {
    struct mr_formula_scope *scope;
    struct mr_formula *formula;
    struct mr_slice rest;
    int depth;
    struct mr_error *error;
};

int mr_layout_find_column(const struct mr_layout *layout, struct mr_slice name, size_t *column,
                          struct mr_error *error)
{
    size_t found = 0;
    for (int is_exact = 1; is_exact >= 0 && found == 0 && name.size > 0; is_exact--) {
        for (size_t i = 0; i < layout->names.count; i++) {
            struct mr_slice other = mr_slice_of(layout->names.items[i]);
            if (is_exact ? mr_slice_equal(name, other) : mr_utf8_equal_ignoring_case(name, other)) {
                *column = i;
                found++;
            }
        }
    }
    if (found > 1)
        return mr_fail(error, MR_ERROR_USAGE,
                       "%zu columns are named %s; use a column's number, or --columns", found,
                       MR_SHOW(name));
    return (int)found;
}

static int refuse_name(const struct mr_formula_scope *scope, struct mr_slice name,
                       struct mr_error *error)
{
    if (scope->layout->names.count == 0)
        return mr_fail(error, MR_ERROR_USAGE,
                       "no column is named %s; without a header, --columns gives the names",
                       MR_SHOW(name));
    return mr_fail(error, MR_ERROR_USAGE, "no column is named %s; the columns are %.600s",
                   MR_SHOW(name), mr_texts_join(scope->arena, scope->layout->names, ", "));
}

static int column_named(struct mr_formula_scope *scope, struct mr_slice name, size_t *column,
                        struct mr_error *error)
{
    int found = mr_layout_find_column(scope->layout, name, column, error);
    if (found != 1)
        return found < 0 ? -1 : refuse_name(scope, name, error);
    scope->uses[*column] |= MR_USED_BY_NAME;
    return 0;
}

static bool is_all_digits(struct mr_slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!mr_is_digit(text.data[i]))
            return false;
    return text.size > 0;
}

/* Digits are a column's number even where a cell spells them, or any row that held a 1 would pass
 * for the header of a job on column 1. */
static bool is_column_name(const struct mr_formula_scope *scope, struct mr_slice text)
{
    size_t column;
    struct mr_error ignored;
    return !is_all_digits(text) &&
           mr_layout_find_column(scope->layout, text, &column, &ignored) != 0;
}

static int column_numbered(struct mr_formula_scope *scope, struct mr_slice digits, size_t *column,
                           struct mr_error *error)
{
    *column = strtoull(digits.data, NULL, 10) - 1;
    if (!is_all_digits(digits) || *column >= scope->layout->width)
        return mr_fail(error, MR_ERROR_USAGE,
                       "there is no column %s: they run from 1 to %zu; backticks quote a name",
                       MR_SHOW(digits), (size_t)scope->layout->width);
    scope->uses[*column] |= MR_USED_BY_POSITION;
    return 0;
}

static bool accept(struct parser *parser, const char *token)
{
    parser->rest = mr_slice_trim(parser->rest);
    return mr_slice_skip(&parser->rest, token);
}

static int refuse_syntax(const struct parser *parser, const char *wanted)
{
    if (parser->rest.size == 0)
        return mr_fail(parser->error, MR_ERROR_USAGE, "expected %s at the end", wanted);
    return mr_fail(parser->error, MR_ERROR_USAGE, "expected %s before %s", wanted,
                   MR_SHOW(parser->rest));
}

/* Up to the next of the bytes `stops`. A name may hold spaces. */
static struct mr_slice take_until(struct parser *parser, const char *stops)
{
    struct mr_slice taken = {parser->rest.data, 0};
    while (taken.size < parser->rest.size && strchr(stops, taken.data[taken.size]) == NULL)
        taken.size++;
    parser->rest = mr_slice_from(parser->rest, taken.size);
    return taken;
}

static struct mr_slice take_word(struct parser *parser)
{
    return mr_slice_trim(take_until(parser, "+-*/()`"));
}

static void push(struct parser *parser, struct mr_operation operation)
{
    *MR_PUSH(parser->scope->arena, parser->formula->operations) = operation;
    parser->formula->is_quotient |= operation.action == MR_DIVIDE;
}

static int parse_column(struct parser *parser, size_t *column)
{
    if (accept(parser, "`")) {
        struct mr_slice name = take_until(parser, "`");
        if (!accept(parser, "`"))
            return refuse_syntax(parser, "a closing backtick");
        return column_named(parser->scope, name, column, parser->error);
    }
    bool is_numbered = accept(parser, "#");
    struct mr_slice word = take_word(parser);
    if (word.size == 0)
        return refuse_syntax(parser, "a column or a number");
    if (is_numbered || is_all_digits(word))
        return column_numbered(parser->scope, word, column, parser->error);
    return column_named(parser->scope, word, column, parser->error);
}

/* The whole bracket may be a name with a dash in it, as in month(Order-Date). */
static int parse_date_argument(struct parser *parser, size_t *column)
{
    struct parser ahead = *parser;
    struct mr_slice name = mr_slice_trim(take_until(&ahead, ")"));
    if (!is_column_name(parser->scope, name))
        return parse_column(parser, column);
    *parser = ahead;
    return column_named(parser->scope, name, column, parser->error);
}

static int parse_call(struct parser *parser, struct mr_slice function)
{
    static const char *const names[] = {[MR_DAY] = "day", [MR_MONTH] = "month", [MR_YEAR] = "year"};
    struct mr_operation operation = {MR_PUSH_DATE};
    for (enum mr_date_unit unit = MR_DAY; unit <= MR_YEAR; unit++)
        if (mr_utf8_equal_ignoring_case(function, mr_slice_of(names[unit])))
            operation.unit = unit;
    if (operation.unit == MR_NOT_A_DATE)
        return mr_fail(parser->error, MR_ERROR_USAGE,
                       "%s is not day, month or year; backticks quote a name with brackets",
                       MR_SHOW(function));
    if (parse_date_argument(parser, &operation.column) != 0)
        return -1;
    push(parser, operation);
    return accept(parser, ")") ? 0 : refuse_syntax(parser, "a closing bracket");
}

static int parse_operand(struct parser *parser)
{
    struct parser ahead = *parser;
    struct mr_slice word = take_word(&ahead);
    struct mr_operation operation = {MR_PUSH_CONSTANT};
    bool is_numeral = word.size > 0 && (mr_is_digit(word.data[0]) || word.data[0] == '.');
    enum mr_number_status status =
        is_numeral ? mr_number_parse(word, '.', &operation.constant) : MR_NUMBER_MALFORMED;
    if (status == MR_NUMBER_TOO_LONG)
        return mr_fail(parser->error, MR_ERROR_USAGE, "%s is past " MR_DECIMAL_LIMITS,
                       MR_SHOW(word));
    if (status == MR_NUMBER_OK) {
        *parser = ahead;
    } else if (word.size > 0 && accept(&ahead, "(")) {
        *parser = ahead;
        return parse_call(parser, word);
    } else {
        operation.action = MR_PUSH_COLUMN;
        if (parse_column(parser, &operation.column) != 0)
            return -1;
    }
    push(parser, operation);
    return 0;
}

static int parse_sum(struct parser *parser);

static int parse_factor(struct parser *parser)
{
    bool negates = false;
    for (bool is_minus; (is_minus = accept(parser, "-")) || accept(parser, "+");)
        negates ^= is_minus;
    if (!accept(parser, "(")) {
        if (parse_operand(parser) != 0)
            return -1;
    } else {
        if (++parser->depth > MR_FORMULA_DEPTH_MAX)
            return mr_fail(parser->error, MR_ERROR_USAGE,
                           "brackets nest deeper than the limit of %d", MR_FORMULA_DEPTH_MAX);
        if (parse_sum(parser) != 0)
            return -1;
        if (!accept(parser, ")"))
            return refuse_syntax(parser, "a closing bracket");
        parser->depth--;
    }
    if (negates)
        push(parser, (struct mr_operation){MR_NEGATE});
    return 0;
}

static int parse_product(struct parser *parser)
{
    if (parse_factor(parser) != 0)
        return -1;
    for (bool divides; (divides = accept(parser, "/")) || accept(parser, "*");) {
        if (parse_factor(parser) != 0)
            return -1;
        push(parser, (struct mr_operation){divides ? MR_DIVIDE : MR_MULTIPLY});
    }
    return 0;
}

static int parse_sum(struct parser *parser)
{
    if (parse_product(parser) != 0)
        return -1;
    for (bool subtracts; (subtracts = accept(parser, "-")) || accept(parser, "+");) {
        if (parse_product(parser) != 0)
            return -1;
        push(parser, (struct mr_operation){subtracts ? MR_SUBTRACT : MR_ADD});
    }
    return 0;
}

static int classify(struct mr_formula_scope *scope, struct mr_formula *formula,
                    struct mr_error *error)
{
    if (formula->operations.count == 1) {
        const struct mr_operation *only = &formula->operations.items[0];
        formula->is_column = only->action == MR_PUSH_COLUMN;
        formula->column = only->column;
        formula->date_unit = only->unit;
        return 0;
    }
    MR_EACH(operation, formula->operations) {
        if (operation->action == MR_PUSH_DATE && operation->unit != MR_YEAR)
            return mr_fail(error, MR_ERROR_USAGE, "day() and month() take no part in arithmetic");
        if (operation->action == MR_PUSH_COLUMN)
            scope->uses[operation->column] |= MR_USED_AS_NUMBER;
    }
    return 0;
}

static int parse_whole(struct parser *parser, bool is_operand)
{
    struct mr_operation lone = {MR_PUSH_COLUMN};
    struct mr_slice text = parser->rest;
    struct mr_formula_scope *scope = parser->scope;
    struct mr_decimal number;
    bool is_constant = is_operand && mr_number_parse(text, '.', &number) != MR_NUMBER_MALFORMED;
    bool is_name = is_column_name(scope, text);
    if (!is_constant && (is_name || is_all_digits(text))) {
        if ((is_name ? column_named : column_numbered)(scope, text, &lone.column, parser->error) !=
            0)
            return -1;
        push(parser, lone);
        return 0;
    }
    if (parse_sum(parser) != 0)
        return -1;
    return mr_slice_trim(parser->rest).size == 0 ? 0 : refuse_syntax(parser, "one of + - * /");
}

const char *mr_formula_take_name(struct mr_arena *arena, struct mr_slice *text)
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

int mr_formula_compile(struct mr_formula_scope *scope, const char *text, bool is_operand,
                       struct mr_formula *formula, struct mr_error *error)
{
    struct parser parser = {scope, formula, mr_slice_trim(mr_slice_of(text)), 0, error};
    *formula = (struct mr_formula){0};
    if (parser.rest.size > MR_FORMULA_SIZE_MAX)
        return mr_fail(error, MR_ERROR_USAGE, "the value %s is longer than the limit of %d bytes",
                       MR_SHOW(parser.rest), MR_FORMULA_SIZE_MAX);
    if (mr_layout_find_column(scope->layout, parser.rest, &formula->column, error) == 0)
        formula->name = mr_formula_take_name(scope->arena, &parser.rest);
    if (parse_whole(&parser, is_operand) != 0 || classify(scope, formula, error) != 0)
        return strpbrk(text, "+-*/()`") != NULL
                   ? mr_fail_within(error, "in %s", MR_SHOW(mr_slice_of(text)))
                   : -1;
    if (formula->name == NULL && formula->is_column)
        formula->name =
            scope->layout->names.count > 0 ? scope->layout->names.items[formula->column] : "";
    else if (formula->name == NULL)
        formula->name = text;
    return 0;
}
