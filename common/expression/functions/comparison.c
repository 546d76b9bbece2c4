/* Comparisons, and the functions of truth and of NULL. */
#include "common/expression/kernel.h"
#include "common/text/scanner.h"

/* A comparison's variant is the set of the orders for which it holds. */
enum { LESS = 1, EQUAL = 2, GREATER = 4 };

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

enum method { BY_INTEGERS, BY_SCALED_INTEGERS, BY_DOUBLES, BY_SAME_TEXTS, BY_TEXTS, BY_SCALARS };

MR_INLINE int compare_texts(struct mr_slice a, struct mr_slice b)
{
    uint64_t first = mr_padded_word(a, 0), second = mr_padded_word(b, 0);
    int order = first != second ? ORDER(first, second) : mr_slice_compare(a, b);
    return ORDER(order, 0);
}

static int compare_scalars(const struct mr_call *call, size_t row)
{
    struct mr_scalar a = mr_scalar_argument(call, 0, row), b = mr_scalar_argument(call, 1, row);
    int order = mr_scalar_compare(&a, &b);
    return ORDER(order, 0);
}

MR_INLINE int compare_by(struct mr_call *call, enum method method)
{
    const struct mr_operand a = call->arguments[0], b = call->arguments[1];
    const int64_t a_factor = (int64_t)mr_powers_of_ten[b.vector.scale];
    const int64_t b_factor = (int64_t)mr_powers_of_ten[a.vector.scale];
    const mr_rows rows = call->rows;
    const int orders = call->variant;
    uint8_t *holds = call->result.booleans;
    MR_EACH(row, rows) {
        size_t i = *row & a.mask, j = *row & b.mask;
        int order;
        if (method == BY_INTEGERS)
            order = ORDER(a.vector.integers[i], b.vector.integers[j]);
        else if (method == BY_SCALED_INTEGERS)
            order = ORDER((mr_int128)a.vector.integers[i] * a_factor,
                          (mr_int128)b.vector.integers[j] * b_factor);
        else if (method == BY_DOUBLES)
            order = mr_double_compare(a.vector.doubles[i], b.vector.doubles[j]);
        else if (method == BY_SAME_TEXTS)
            order =
                a.vector.texts[i].size != b.vector.texts[j].size ||
                mr_padded_shared(a.vector.texts[i], b.vector.texts[j]) != a.vector.texts[i].size;
        else if (method == BY_TEXTS)
            order = compare_texts(a.vector.texts[i], b.vector.texts[j]);
        else
            order = compare_scalars(call, *row);
        holds[*row] = orders >> (order + 1) & 1;
    }
    return 0;
}

/* For all rows from the first to the last, selected or not, which makes it vector code. */
MR_WIDEST_VECTORS static void compare_stretch(const int64_t *restrict a, const int64_t *restrict b,
                                              bool is_b_constant, size_t count, int orders,
                                              uint8_t *restrict holds)
{
    const bool less = orders & LESS, equal = orders & EQUAL, greater = orders & GREATER;
    const int64_t constant = *b;
    for (size_t i = 0; i < count; i++) {
        int64_t other = is_b_constant ? constant : b[i];
        holds[i] = (less & (a[i] < other)) | (equal & (a[i] == other)) | (greater & (a[i] > other));
    }
}

/* False unless most rows are selected, and the two are or can be brought to one scale. */
static bool compare_dense_integers(struct mr_call *call)
{
    const struct mr_operand *a = &call->arguments[0], *b = &call->arguments[1];
    size_t first = call->rows.items[0], count = call->rows.items[call->rows.count - 1] + 1 - first;
    int gap = a->vector.scale - b->vector.scale;
    int64_t constant;
    if (a->mask == 0 || count > 4 * call->rows.count || gap < 0 || (b->mask != 0 && gap > 0) ||
        __builtin_mul_overflow(b->vector.integers[first & b->mask], (int64_t)mr_powers_of_ten[gap],
                               &constant))
        return false;
    compare_stretch(a->vector.integers + first,
                    b->mask != 0 ? b->vector.integers + first : &constant, b->mask == 0, count,
                    call->variant, call->result.booleans + first);
    return true;
}

static int compare(struct mr_call *call)
{
    const struct mr_vector *a = &call->arguments[0].vector, *b = &call->arguments[1].vector;
    bool are_integers = a->form == MR_FORM_INTEGERS && b->form == MR_FORM_INTEGERS;
    if (are_integers && compare_dense_integers(call))
        return 0;
    if (are_integers)
        return a->scale == b->scale ? compare_by(call, BY_INTEGERS)
                                    : compare_by(call, BY_SCALED_INTEGERS);
    if (a->form == MR_FORM_DOUBLES)
        return compare_by(call, BY_DOUBLES);
    if (a->form == MR_FORM_TEXTS && (call->variant == EQUAL || call->variant == (LESS | GREATER)))
        return compare_by(call, BY_SAME_TEXTS);
    return a->form == MR_FORM_TEXTS ? compare_by(call, BY_TEXTS) : compare_by(call, BY_SCALARS);
}

MR_ROW_KERNEL(compare_with_nulls)
{
    return mr_give_boolean(call, row, call->variant >> (compare_scalars(call, row) + 1) & 1);
}

/* `day <= DATE '1998-12-01' - INTERVAL 90 DAY` compares dates, so that a scan can use it. */
static void undo_widening(struct mr_arena *arena, const struct mr_expression **date,
                          const struct mr_expression **midnight)
{
    const struct mr_scalar *value = &(*midnight)->constant;
    if ((*date)->kind != MR_CAST || (*date)->type.kind != MR_TYPE_TIMESTAMP ||
        (*date)->arguments.items[0]->type.kind != MR_TYPE_DATE ||
        (*midnight)->kind != MR_CONSTANT || value->is_null ||
        value->integer % MR_MICROSECONDS_A_DAY != 0)
        return;
    *date = (*date)->arguments.items[0];
    *midnight =
        mr_constant(arena, MR_TYPE(DATE), mr_time_scalar(value->integer / MR_MICROSECONDS_A_DAY),
                    (*midnight)->span);
}

MR_EXPANSION(order)
{
    if (!mr_has_order(builder, arguments.items[0]->type, arguments.items[0]->span))
        return NULL;
    undo_widening(builder->arena, &arguments.items[0], &arguments.items[1]);
    undo_widening(builder->arena, &arguments.items[1], &arguments.items[0]);
    return mr_build_row(builder, function, MR_TYPE(BOOLEAN), arguments, span);
}

MR_EXPANSION(equality)
{
    if (mr_conform_for_equality(builder, arguments,
                                mr_arena_copy(builder->arena, mr_function_name(function))) != 0)
        return NULL;
    if (mr_type_is_nested(arguments.items[0]->type))
        return mr_build_row(builder, function, MR_TYPE(BOOLEAN), arguments, span);
    return order(builder, function, arguments, span);
}

MR_EXPANSION(between)
{
    const struct mr_expression **parts = arguments.items;
    const struct mr_expression *low =
        mr_build_call(builder, ">=", MR_ARGUMENTS(parts[0], parts[1]), span);
    const struct mr_expression *high =
        mr_build_call(builder, "<=", MR_ARGUMENTS(parts[0], parts[2]), span);
    return mr_build_form(builder, MR_AND, MR_ARGUMENTS(low, high), span);
}

#define ORDERING(names, orders, usage, help)                                                       \
    {                                                                                              \
        names, "xx:b", compare, MR_IS_SYNTAX | MR_IS_COSTLY, orders, usage, help, order            \
    }

static const struct mr_function comparisons[] = {
    {"=,==", "aa:b", compare, MR_IS_SYNTAX | MR_IS_COSTLY, EQUAL, "a = b",
     "Whether they are equal. NULL if either is NULL.", equality},
    {"<>,!=", "aa:b", compare, MR_IS_SYNTAX | MR_IS_COSTLY, LESS | GREATER, "a <> b",
     "Whether they differ. NULL if either is NULL.", equality},
    ORDERING("<", LESS, "a < b", "Whether a is less. Text is in the order of its bytes."),
    ORDERING("<=", LESS | EQUAL, "a <= b", "Whether a is less or equal."),
    ORDERING(">", GREATER, "a > b", "Whether a is greater."),
    ORDERING(">=", GREATER | EQUAL, "a >= b", "Whether a is greater or equal."),
    {"between", "xxx:b", NULL, MR_IS_SYNTAX, 0, "a BETWEEN low AND high",
     "Whether low <= a and a <= high.", between},
    {"is distinct from", "aa:b", compare_with_nulls, MR_IS_SYNTAX | MR_SEES_NULLS, LESS | GREATER,
     "a IS DISTINCT FROM b", "As <>, but NULL is a value like any other.", equality},
    {"is not distinct from", "aa:b", compare_with_nulls, MR_IS_SYNTAX | MR_SEES_NULLS, EQUAL,
     "a IS NOT DISTINCT FROM b", "As =, but NULL equals NULL.", equality},
};
MR_FUNCTION_GROUP(mr_comparisons, "Comparisons", comparisons);

MR_ROW_KERNEL(is_null)
{
    bool is_missing =
        mr_argument_is_null(call, 0, row) || mr_argument_type(call, 0).kind == MR_TYPE_NULL;
    return mr_give_boolean(call, row, is_missing == call->variant);
}

MR_ROW_KERNEL(has_truth)
{
    return mr_give_boolean(call, row,
                           !mr_argument_is_null(call, 0, row) &&
                               MR_ARGUMENT(call, 0, booleans, row) == call->variant);
}

MR_ROW_KERNEL(extreme)
{
    struct mr_scalar best = mr_scalar_argument(call, 0, row);
    for (size_t i = 1; i < call->count; i++) {
        struct mr_scalar value = mr_scalar_argument(call, i, row);
        if (best.is_null ||
            (!value.is_null && mr_scalar_compare(&value, &best) * (int64_t)call->variant > 0))
            best = value;
    }
    return mr_give_scalar(call, row, best);
}

MR_EXPANSION(of_condition)
{
    arguments.items[0] =
        mr_build_coercion(builder, arguments.items[0], MR_TYPE(BOOLEAN), function->usage);
    return mr_build_row(builder, function, MR_TYPE(BOOLEAN), arguments, span);
}

MR_EXPANSION(of_ordered)
{
    if (!mr_has_order(builder, arguments.items[0]->type, arguments.items[0]->span))
        return NULL;
    return mr_build_row(builder, function, mr_result_type(builder->arena, function, arguments),
                        arguments, span);
}

MR_EXPANSION(form)
{
    return mr_build_form(builder, (enum mr_expression_kind)function->variant, arguments, span);
}

MR_EXPANSION(null_if)
{
    const struct mr_expression *value = arguments.items[0];
    return mr_build_form(builder, MR_CASE,
                         MR_ARGUMENTS(mr_build_call(builder, "=", arguments, span),
                                      mr_null_constant(builder->arena, value->type), value),
                         span);
}

MR_EXPANSION(type_of)
{
    const char *name = mr_type_name(builder->arena, arguments.items[0]->type);
    return mr_constant(builder->arena, MR_TYPE(TEXT), mr_text_scalar(mr_slice_of(name)), span);
}

MR_EXPANSION(by_chance)
{
    return mr_refuse(builder, NULL, span,
                     "random() and uuid() are not supported, since a query has one result; "
                     "hash(column) gives an order that looks random");
}

static const struct mr_function conditions[] = {
    {"not", "a:b", has_truth, MR_IS_SYNTAX, false, "NOT a", "The opposite. NOT NULL is NULL.",
     of_condition},
    {"is null", "a:b", is_null, MR_IS_SYNTAX | MR_SEES_NULLS, true, "a IS NULL",
     "Whether it has no value."},
    {"is not null", "a:b", is_null, MR_IS_SYNTAX | MR_SEES_NULLS, false, "a IS NOT NULL",
     "Whether it has a value."},
    {"is true", "a:b", has_truth, MR_IS_SYNTAX | MR_SEES_NULLS, true, "a IS TRUE",
     "Whether it is true. Never NULL.", of_condition},
    {"is false", "a:b", has_truth, MR_IS_SYNTAX | MR_SEES_NULLS, false, "a IS FALSE",
     "Whether it is false. Never NULL.", of_condition},
    {"coalesce,ifnull", "a*:a", NULL, 0, MR_COALESCE, "coalesce(a, ...)",
     "The first that is not NULL.", form},
    {"if", "aaa:a", NULL, 0, MR_CASE, "if(condition, a, b)", "a if the condition is true, else b.",
     form},
    {"nullif", "aa:a", NULL, 0, 0, "nullif(a, b)", "NULL if they are equal, else a.", null_if},
    {"greatest", "x*:x", extreme, MR_SEES_NULLS, 1, "greatest(a, ...)",
     "The greatest that is not NULL.", of_ordered},
    {"least", "x*:x", extreme, MR_SEES_NULLS, -1, "least(a, ...)", "The least that is not NULL.",
     of_ordered},
    {"typeof", "a:t", NULL, 0, 0, "typeof(a)", "The name of its type, as DESCRIBE shows it.",
     type_of},
    {"random,uuid,gen_random_uuid", "|a*:f", NULL, MR_IS_SYNTAX, .expand = by_chance},
};
MR_FUNCTION_GROUP(mr_conditions, "Conditions", conditions);
