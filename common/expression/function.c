/* Finding a function's row, and fitting a call's arguments to its signature. */
#include "common/expression/function.h"

#include <assert.h>
#include <limits.h>

#include "common/column/parse.h"
#include "common/expression/evaluator.h"
#include "common/expression/node.h"

extern const struct mr_function_group mr_comparisons, mr_conditions, mr_arithmetic, mr_rounding,
    mr_mathematics, mr_text_functions, mr_text_searches, mr_text_encodings, mr_text_formats,
    mr_wildcards, mr_regular_expressions, mr_time_arithmetic, mr_time_parts, mr_time_makers,
    mr_time_formats, mr_nested_access, mr_list_functions, mr_json_functions;

const struct mr_function_group *const mr_function_groups[] = {
    &mr_comparisons,
    &mr_conditions,
    &mr_arithmetic,
    &mr_rounding,
    &mr_mathematics,
    &mr_text_functions,
    &mr_text_searches,
    &mr_text_encodings,
    &mr_text_formats,
    &mr_wildcards,
    &mr_regular_expressions,
    &mr_time_arithmetic,
    &mr_time_parts,
    &mr_time_makers,
    &mr_time_formats,
    &mr_nested_access,
    &mr_list_functions,
    &mr_json_functions,
    NULL,
};

enum { WIDENING = 1, READING = 3, NO_FIT = 1 << 20 };

struct mr_slice mr_function_name(const struct mr_function *function)
{
    return (struct mr_slice){function->names, strcspn(function->names, ",")};
}

const struct mr_function *mr_function_named(const char *name, size_t *count)
{
    struct mr_slice wanted = mr_slice_of(name);
    *count = 0;
    for (const struct mr_function_group *const *group = mr_function_groups; *group != NULL;
         group++) {
        const struct mr_function *row = (*group)->functions, *end = row + (*group)->count;
        while (row < end && !mr_is_among(wanted, row->names))
            row++;
        while (row + *count < end &&
               mr_slice_equal(mr_function_name(row + *count), mr_function_name(row)))
            ++*count;
        if (*count > 0)
            return row;
    }
    return NULL;
}

bool mr_function_exists(const char *name)
{
    size_t count;
    return mr_function_named(name, &count) != NULL;
}

mr_texts mr_function_names(struct mr_arena *arena)
{
    mr_texts names = {0};
    for (const struct mr_function_group *const *group = mr_function_groups; *group != NULL;
         group++) {
        for (size_t i = 0; i < (*group)->count; i++) {
            const struct mr_function *row = &(*group)->functions[i];
            if (row->usage == NULL || row->traits & MR_IS_SYNTAX)
                continue;
            for (char *rest = mr_arena_text(arena, row->names); rest != NULL;)
                *MR_PUSH(arena, names) = strsep(&rest, ",");
        }
    }
    return names;
}

/* The letter of the parameter at `place`; ':' if there is none. */
static char parameter_at(const char *signature, size_t place)
{
    for (const char *at = signature;; at++) {
        at += *at == '|';
        if (*at == ':' || at[1] == '*' || place-- == 0)
            return *at;
    }
}

static bool takes_count(const char *signature, size_t count)
{
    return count >= strcspn(signature, "|*:") &&
           (count == 0 || parameter_at(signature, count - 1) != ':');
}

/* MR_TYPE_NULL for a letter that stands for several kinds. */
static enum mr_type_kind kind_of(char letter)
{
    static const enum mr_type_kind kinds[CHAR_MAX] = {
        ['b'] = MR_TYPE_BOOLEAN,   ['n'] = MR_TYPE_NUMBER,    ['i'] = MR_TYPE_NUMBER,
        ['q'] = MR_TYPE_NUMBER,    ['f'] = MR_TYPE_DOUBLE,    ['d'] = MR_TYPE_DATE,
        ['s'] = MR_TYPE_TIMESTAMP, ['z'] = MR_TYPE_TIMESTAMP, ['v'] = MR_TYPE_INTERVAL,
        ['t'] = MR_TYPE_TEXT,      ['c'] = MR_TYPE_TEXT,      ['l'] = MR_TYPE_LIST,
        ['r'] = MR_TYPE_STRUCT,    ['m'] = MR_TYPE_MAP,
    };
    return kinds[(unsigned char)letter];
}

static int cost_of_reading(struct mr_slice text, enum mr_type_kind kind)
{
    struct mr_scalar value;
    if (!mr_parse_scalar((struct mr_type){kind}, text, &value))
        return NO_FIT;
    return READING + (kind == MR_TYPE_DATE && mr_slice_holds(text, ':') ? 2 * WIDENING : 0);
}

static int cost_of_fitting(const struct mr_expression *argument, char letter)
{
    enum mr_type_kind given = argument->type.kind, wanted = kind_of(letter);
    if (letter == 'c')
        return mr_is_text_constant(argument) ? 0 : NO_FIT;
    if (letter == 'j')
        return given == MR_TYPE_NULL || given >= MR_TYPE_TEXT ? 0 : NO_FIT;
    if (letter == 'p' && given != MR_TYPE_TEXT && given != MR_TYPE_NULL)
        return WIDENING;
    if (wanted == MR_TYPE_NULL || given == MR_TYPE_NULL || given == wanted)
        return 0;
    if ((given == MR_TYPE_NUMBER && wanted == MR_TYPE_DOUBLE) ||
        (given == MR_TYPE_DATE && wanted == MR_TYPE_TIMESTAMP))
        return WIDENING;
    return mr_is_text_constant(argument) ? cost_of_reading(argument->constant.text, wanted)
                                         : NO_FIT;
}

static int64_t cost_of_call(const struct mr_function *row, mr_expressions arguments)
{
    int64_t cost = 0;
    if (!takes_count(row->signature, arguments.count))
        return INT64_MAX;
    for (size_t i = 0; i < arguments.count; i++)
        cost += cost_of_fitting(arguments.items[i], parameter_at(row->signature, i));
    return cost;
}

/* `nearest` is the overload that came nearest to fitting. */
static const struct mr_expression *refuse_call(struct mr_expression_builder *builder,
                                               const char *name, const struct mr_function *first,
                                               const struct mr_function *nearest,
                                               mr_expressions arguments, struct mr_span span)
{
    if (!takes_count(nearest->signature, arguments.count))
        return mr_refuse(builder, NULL, span, "%s does not take %zu argument%s; write %s", name,
                         arguments.count, arguments.count == 1 ? "" : "s", first->usage);
    size_t place = 0;
    while (cost_of_fitting(arguments.items[place], parameter_at(nearest->signature, place)) <
           NO_FIT)
        place++;
    const struct mr_expression *misfit = arguments.items[place];
    char letter = parameter_at(nearest->signature, place);
    const char *wanted =
        letter == 'j' ? "text" : mr_type_name(builder->arena, (struct mr_type){kind_of(letter)});
    span = misfit->span.end > 0 ? misfit->span : span;
    if (letter == 'c')
        return mr_refuse(builder, NULL, span, "%s needs a text in quotes here: %s", name,
                         first->usage);
    if (mr_is_text_constant(misfit))
        return mr_refuse(builder, NULL, span, "%s is not a valid %s, which %s needs here",
                         MR_SHOW(misfit->constant.text), wanted, name);
    return mr_refuse(builder, misfit, span,
                     "%s needs a value of type %s here, but this is of type %s; cast it", name,
                     wanted, mr_type_name(builder->arena, misfit->type));
}

static const struct mr_expression *fit(struct mr_expression_builder *builder,
                                       const struct mr_expression *argument, char letter)
{
    struct mr_type type = {letter == 'p' ? MR_TYPE_TEXT : kind_of(letter)};
    if (argument->type.kind == MR_TYPE_NULL)
        return mr_null_constant(builder->arena,
                                letter == 'l' ? mr_list_type(builder->arena, MR_TYPE(NULL)) : type);
    if (type.kind == MR_TYPE_NULL || type.kind == argument->type.kind)
        return argument;
    return mr_build_cast(builder, MR_CAST, argument, (struct mr_cast_target){type}, argument->span);
}

struct mr_type mr_result_type(struct mr_arena *arena, const struct mr_function *function,
                              mr_expressions arguments)
{
    char letter = strchr(function->signature, ':')[1];
    if (letter == 'l')
        return mr_list_type(arena, MR_TYPE(TEXT));
    struct mr_type type = {kind_of(letter), .is_quotient = letter == 'q',
                           .has_zone = letter == 'z'};
    if (letter == 'a' || letter == 'x')
        type = arguments.items[0]->type;
    MR_EACH(argument, arguments) {
        type.is_quotient |= (letter == 'n' || letter == 'x') && (*argument)->type.is_quotient;
        type.has_zone |= (letter == 's' || letter == 'x') && (*argument)->type.has_zone;
    }
    return type;
}

/* Tries a constant pattern, format or zone on an empty text or the year 1970, so that a bad one is
 * refused even if no row would reach it. */
static int check_setting(struct mr_expression_builder *builder, const struct mr_expression *call)
{
    if (call->kind != MR_CALL || !(call->function->traits & MR_CHECKS_OPERANDS))
        return 0;
    for (size_t i = 1; i < call->arguments.count; i++)
        if (call->arguments.items[i]->kind != MR_CONSTANT ||
            !mr_is_text_constant(call->arguments.items[1]))
            return 0;
    struct mr_expression trial = *call;
    struct mr_type type = call->arguments.items[0]->type;
    struct mr_scalar value =
        type.kind == MR_TYPE_TEXT ? mr_text_scalar(MR_EMPTY) : mr_time_scalar(0);
    trial.arguments = mr_expressions_copy(builder->arena, call->arguments);
    trial.arguments.items[0] = mr_constant(builder->arena, type, value, call->span);
    if (mr_evaluate_constant(builder->arena, &trial, &value, builder->error) == 0)
        return 0;
    builder->error->kind = MR_ERROR_USAGE;
    builder->misfit = NULL;
    return -1;
}

const struct mr_expression *mr_build_row(struct mr_expression_builder *builder,
                                         const struct mr_function *function, struct mr_type type,
                                         mr_expressions arguments, struct mr_span span)
{
    const struct mr_expression *call = mr_build_node(
        builder, (struct mr_expression){MR_CALL, type, span, arguments, .function = function});
    return call != NULL && check_setting(builder, call) == 0 ? call : NULL;
}

static const struct mr_expression *call_row(struct mr_expression_builder *builder, const char *name,
                                            const struct mr_function *row, mr_expressions arguments,
                                            struct mr_span span)
{
    struct mr_type common;
    arguments = mr_expressions_copy(builder->arena, arguments);
    for (size_t i = 0; i < arguments.count; i++)
        arguments.items[i] = fit(builder, arguments.items[i], parameter_at(row->signature, i));
    if (!mr_are_built(arguments) || (parameter_at(row->signature, 0) == 'x' &&
                                     mr_conform(builder, arguments, name, &common) != 0))
        return NULL;
    if (row->stands_for != NULL)
        return mr_build_call(builder, row->stands_for, arguments, span);
    if (row->expand != NULL)
        return row->expand(builder, row, arguments, span);
    return mr_build_row(builder, row, mr_result_type(builder->arena, row, arguments), arguments,
                        span);
}

/* Whether another overload fits as well as `best`, and gives another type. */
static bool has_rival(const struct mr_function *rows, size_t count, const struct mr_function *best,
                      mr_expressions arguments)
{
    for (size_t i = 0; i < count; i++)
        if (cost_of_call(&rows[i], arguments) == cost_of_call(best, arguments) &&
            kind_of(strchr(rows[i].signature, ':')[1]) != kind_of(strchr(best->signature, ':')[1]))
            return true;
    return false;
}

const struct mr_expression *mr_build_call(struct mr_expression_builder *builder, const char *name,
                                          mr_expressions arguments, struct mr_span span)
{
    size_t count;
    if (!mr_are_built(arguments))
        return NULL;
    const struct mr_function *rows = mr_function_named(name, &count), *best = rows;
    if (rows == NULL)
        return mr_refuse(builder, NULL, span, "there is no function %s",
                         MR_SHOW(mr_slice_of(name)));
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count && least > 0; i++) {
        int64_t cost = cost_of_call(&rows[i], arguments);
        best = cost < least ? &rows[i] : best;
        least = MR_MIN(cost, least);
    }
    if (least >= NO_FIT)
        return refuse_call(builder, name, rows, best, arguments, span);
    const struct mr_expression *call = call_row(builder, name, best, arguments, span);
    /* A column with no values may be of numbers or of dates, and so may `it + 1`. */
    if (call != NULL && mr_is_null_constant(call) && has_rival(rows, count, best, arguments))
        return mr_expression_at(builder->arena, mr_null_constant(builder->arena, MR_TYPE(NULL)),
                                span);
    return call;
}

const struct mr_expression *mr_known_call(struct mr_arena *arena, const char *name,
                                          mr_expressions arguments)
{
    struct mr_error error;
    struct mr_expression_builder builder = {arena, &error, .has_no_depth_limit = true};
    struct mr_span span = arguments.count > 0 ? arguments.items[0]->span : (struct mr_span){0};
    const struct mr_expression *call = mr_build_call(&builder, name, arguments, span);
    assert(call != NULL && "the arguments do not fit");
    return call;
}
