/* Comparisons of rows, and of one value with many. A long list of alternatives is searched by
 * hashing, however it is written, so that the time for a row does not grow with it. */
#include "jobs/sql/bind/block.h"

enum { SHORT_LIST = 16 }; /* so many are as well tried one by one */

static mr_expressions bind_row(struct mr_block *block, const struct mr_term *row, size_t width)
{
    if (row->kind != MR_ROW_TERM || row->arguments.count != width)
        mr_bind_fail(block->binder, row->span, "expected a row of %zu values", width);
    return mr_bind_terms(block, row->arguments);
}

static const struct mr_expression *compare_pairs(struct mr_binder *binder, const char *name,
                                                 const mr_expressions rows[2],
                                                 enum mr_expression_kind junction,
                                                 struct mr_span span)
{
    mr_expressions pairs = {0};
    for (size_t i = 0; i < rows[0].count; i++)
        *MR_PUSH(binder->arena, pairs) =
            mr_bind_operation(binder, name, MR_ARGUMENTS(rows[0].items[i], rows[1].items[i]), span);
    return mr_bind_form(binder, junction, pairs, span);
}

/* The first values that differ decide. */
static const struct mr_expression *order_rows(struct mr_binder *binder, const char *name,
                                              const mr_expressions rows[2], struct mr_span span)
{
    const struct mr_expression *rest = NULL;
    for (size_t i = rows[0].count; i-- > 0;) {
        mr_expressions pair = MR_ARGUMENTS(rows[0].items[i], rows[1].items[i]);
        if (rest == NULL) {
            rest = mr_bind_operation(binder, name, pair, span);
            continue;
        }
        const struct mr_expression *differ =
            mr_bind_operation(binder, name[0] == '<' ? "<" : ">", pair, span);
        const struct mr_expression *agree = mr_bind_operation(binder, "=", pair, span);
        rest = mr_bind_form(binder, MR_AND, MR_ARGUMENTS(agree, rest), span);
        rest = mr_bind_form(binder, MR_OR, MR_ARGUMENTS(differ, rest), span);
    }
    return rest;
}

const struct mr_expression *mr_bind_row_comparison(struct mr_block *block,
                                                   const struct mr_term *term)
{
    struct mr_binder *binder = block->binder;
    const char *name = term->text;
    mr_expressions rows[2] = {mr_bind_terms(block, term->arguments.items[0]->arguments)};
    rows[1] = bind_row(block, term->arguments.items[1], rows[0].count);
    if (binder->has_failed)
        return mr_null_constant(binder->arena, MR_TYPE(BOOLEAN));
    if (strcmp(name, "=") == 0 || strcmp(name, "is not distinct from") == 0)
        return compare_pairs(binder, name, rows, MR_AND, term->span);
    if (strcmp(name, "<>") == 0 || strcmp(name, "is distinct from") == 0)
        return compare_pairs(binder, name, rows, MR_OR, term->span);
    return order_rows(binder, name, rows, term->span);
}

/* Whether `row` equals one of `listed`. A long list is cut into parts, and a part is searched only
 * if each value of the row is in its column there. */
static const struct mr_expression *seek_row(struct mr_binder *binder, mr_expressions row,
                                            const mr_expressions *listed, size_t count,
                                            struct mr_span span)
{
    if (count == 1)
        return compare_pairs(binder, "=", (mr_expressions[]){row, *listed}, MR_AND, span);
    mr_expressions tests = {0}, parts = {0};
    for (size_t column = 0; count > SHORT_LIST && column < row.count; column++) {
        mr_expressions list = {0};
        *MR_PUSH(binder->arena, list) = row.items[column];
        for (size_t i = 0; i < count; i++)
            *MR_PUSH(binder->arena, list) = listed[i].items[column];
        *MR_PUSH(binder->arena, tests) = mr_bind_form(binder, MR_IN, list, span);
    }
    size_t step = (count + SHORT_LIST - 1) / SHORT_LIST;
    for (size_t at = 0; at < count; at += step)
        *MR_PUSH(binder->arena, parts) =
            seek_row(binder, row, listed + at, MR_MIN(step, count - at), span);
    *MR_PUSH(binder->arena, tests) = mr_bind_form(binder, MR_OR, parts, span);
    return mr_bind_form(binder, MR_AND, tests, span);
}

const struct mr_expression *mr_bind_in(struct mr_block *block, const struct mr_term *term)
{
    struct mr_binder *binder = block->binder;
    const struct mr_term *value = term->arguments.items[0];
    if (value->kind != MR_ROW_TERM)
        return mr_bind_form(binder, MR_IN, mr_bind_terms(block, term->arguments), term->span);
    size_t count = term->arguments.count - 1;
    mr_expressions row = mr_bind_terms(block, value->arguments);
    mr_expressions *listed = MR_NEW_ARRAY(binder->arena, mr_expressions, count);
    for (size_t i = 0; i < count; i++)
        listed[i] = bind_row(block, term->arguments.items[i + 1], row.count);
    return binder->has_failed ? mr_null_constant(binder->arena, MR_TYPE(BOOLEAN))
                              : seek_row(binder, row, listed, count, term->span);
}

/* The x of `x = constant`, or NULL. */
static const struct mr_expression *sought_by(const struct mr_expression *test)
{
    return mr_expression_calls(test, "=") && test->arguments.items[1]->kind == MR_CONSTANT
               ? test->arguments.items[0]
               : NULL;
}

/* Where the tests from `first` on stop comparing the same value with a constant. */
static size_t end_of_run(mr_expressions tests, size_t first)
{
    const struct mr_expression *sought = sought_by(tests.items[first]), *next;
    size_t end = first + 1;
    while (sought != NULL && end < tests.count && (next = sought_by(tests.items[end])) != NULL &&
           mr_expression_equal(sought, next))
        end++;
    return end;
}

/* `x = 1 OR x = 2 OR ...` is `x IN (1, 2, ...)`. */
const struct mr_expression *mr_bind_or(struct mr_block *block, const struct mr_term *term)
{
    struct mr_binder *binder = block->binder;
    mr_expressions tests = mr_bind_terms(block, term->arguments), merged = {0};
    for (size_t at = 0; at < tests.count;) {
        size_t end = end_of_run(tests, at);
        if (end - at <= SHORT_LIST) {
            while (at < end)
                *MR_PUSH(binder->arena, merged) = tests.items[at++];
            continue;
        }
        mr_expressions list = {0};
        *MR_PUSH(binder->arena, list) = tests.items[at]->arguments.items[0];
        while (at < end)
            *MR_PUSH(binder->arena, list) = tests.items[at++]->arguments.items[1];
        *MR_PUSH(binder->arena, merged) = mr_bind_form(binder, MR_IN, list, term->span);
    }
    return mr_bind_form(binder, MR_OR, merged, term->span);
}
