/* The evaluator and the operations on trees. What each function means is tested against DuckDB, in
 * tests/e2e/sql/test_functions.py. */
#include <assert.h>

#include "common/expression/evaluator.h"
#include "common/expression/function.h"
#include "tests/unit/columns.h"

static struct mr_error error;

#define BUILDER (&(struct mr_expression_builder){arena, &error})
#define CALL(name, ...)                                                                            \
    mr_build_call(BUILDER, name, MR_ARGUMENTS(__VA_ARGS__), (struct mr_span){3, 5})
#define FORM(kind, ...) mr_build_form(BUILDER, kind, MR_ARGUMENTS(__VA_ARGS__), (struct mr_span){0})
#define INTEGER(value) mr_integer_constant(arena, value)
#define TEXT(value) mr_text_constant(arena, mr_slice_of(value))

/* One of each flat type, whose id is its kind. */
static mr_typed_columns all_columns(void)
{
    mr_typed_columns columns = {0};
    MR_EACH(type, flat_types)
        *MR_PUSH(arena, columns) = (struct mr_typed_column){type->kind, *type};
    return columns;
}

static const struct mr_expression *column(enum mr_type_kind kind)
{
    return mr_column_expression(arena, (struct mr_typed_column){kind, {kind}}, (struct mr_span){0});
}

static const char *sql_of(const struct mr_expression *expression)
{
    struct mr_buffer text = {0};
    mr_expression_print(&text, expression, NULL, NULL);
    return mr_buffer_finish(&text, arena);
}

static const struct mr_expression *pick(mr_expressions pool)
{
    assert(pool.items != NULL);
    return pool.items[random_below(pool.count)];
}

/* NULL if it draws arguments that do not fit. */
static const struct mr_expression *draw_node(mr_expressions pool, mr_texts names)
{
    static const char *const operators[] = {"+", "-",   "*",       "/",    "%",  "=",
                                            "<", "not", "is null", "like", "[]", "||"};
    mr_expressions arguments = {0};
    for (size_t count = 1 + random_below(3); count > 0; count--)
        *MR_PUSH(arena, arguments) = pick(pool);
    size_t choice = random_below(40);
    if (choice == 0)
        return mr_build_cast(BUILDER, random_below(2) ? MR_CAST : MR_TRY_CAST, pick(pool),
                             (struct mr_cast_target){pick(pool)->type}, (struct mr_span){0});
    if (choice < 4 && arguments.count == 3)
        return mr_build_form(BUILDER, (enum mr_expression_kind)(MR_AND + random_below(5)),
                             arguments, (struct mr_span){0});
    const char *name = choice < 14 ? operators[random_below(MR_COUNT(operators))]
                                   : names.items[random_below(names.count)];
    bool can_be_huge = strstr("repeat lpad rpad range generate_series", name) != NULL;
    return can_be_huge ? NULL : mr_build_call(BUILDER, name, arguments, (struct mr_span){0});
}

/* Later ones are made of earlier ones, and so share them. */
static mr_expressions random_expressions(size_t count, int most_digits)
{
    mr_texts names = mr_function_names(arena);
    mr_expressions pool = {0};
    MR_EACH(type, flat_types) {
        *MR_PUSH(arena, pool) = column(type->kind);
        *MR_PUSH(arena, pool) =
            mr_constant(arena, *type, random_scalar(*type, most_digits), (struct mr_span){0});
    }
    for (count += pool.count; pool.count < count;) {
        const struct mr_expression *node = draw_node(pool, names);
        if (node != NULL && node->has_columns)
            *MR_PUSH(arena, pool) = node;
    }
    return pool;
}

/* With the row's values as constants, so that it has no neighbours and nothing is shared. */
static int evaluate_alone(const struct mr_expression *expression, const struct mr_chunk *chunk,
                          size_t row, struct mr_scalar *value)
{
    mr_expressions values = {0};
    for (size_t i = 0; i < chunk->width; i++)
        *MR_PUSH(arena, values) = mr_constant(
            arena, flat_types.items[i], mr_scalar_at(flat_types.items[i], &chunk->vectors[i], row),
            (struct mr_span){0});
    return mr_evaluate_constant(
        arena, mr_expression_substitute(arena, expression, all_columns(), values), value, &error);
}

static bool can_evaluate(const struct mr_expression *expression, struct mr_chunk chunk)
{
    struct mr_arena scratch = {0};
    struct mr_evaluator *evaluator =
        mr_evaluator_new(&scratch, all_columns(), MR_ARGUMENTS(expression));
    struct mr_chunk result;
    bool all_can = mr_evaluate(evaluator, &chunk, &result, &error) == 0, each_can = true;
    for (size_t i = 0; i < chunk.selection.count; i++) {
        struct mr_chunk one = {chunk.vectors,
                               chunk.width,
                               {&(uint16_t){(uint16_t)mr_selected_row(chunk.selection, i)}, 1}};
        each_can &= mr_evaluate(evaluator, &one, &result, &error) == 0;
    }
    mr_arena_free(&scratch);
    if (all_can != each_can || !(all_can || expression->can_fail))
        fail_msg("%s: %s", sql_of(expression), error.message);
    return all_can;
}

TEST(a_row_has_the_same_result_alone_and_in_any_company)
{
    for (int round = 0; round < 60; round++) {
        int digits = round % 3 == 0 ? 38 : round % 3 == 1 ? 18 : 3;
        struct mr_chunk chunk = random_chunk(flat_types, 12, digits), result;
        mr_expressions all = random_expressions(40, digits), sound = {0};
        MR_EACH(expression, all)
            if (can_evaluate(*expression, chunk))
                *MR_PUSH(arena, sound) = *expression;
        assert_int_equal(
            mr_evaluate(mr_evaluator_new(arena, all_columns(), sound), &chunk, &result, &error), 0);
        for (size_t i = 0; i < sound.count; i++) {
            for (size_t j = 0; j < chunk.selection.count; j++) {
                size_t row = mr_selected_row(chunk.selection, j);
                struct mr_scalar alone,
                    together = mr_scalar_at(sound.items[i]->type, &result.vectors[i], row);
                if (evaluate_alone(sound.items[i], &chunk, row, &alone) != 0 ||
                    mr_scalar_compare(&alone, &together) != 0)
                    fail_msg("%s is %s in row %zu", sql_of(sound.items[i]),
                             printed(sound.items[i]->type, together), row);
            }
        }
    }
}

TEST(expressions_survive_packing_and_cut_bytes_are_noticed)
{
    mr_expressions all = random_expressions(300, 38);
    MR_EACH(expression, all) {
        struct mr_buffer *packed = mr_buffer_new(arena);
        mr_pack_expression(packed, *expression);
        struct mr_unpacker from = {arena, mr_buffer_slice(packed)};
        assert_true(mr_expression_equal(mr_unpack_expression(&from), *expression));
        assert_false(from.is_damaged);
        from.rest = (struct mr_slice){packed->data, random_below(packed->size)};
        mr_unpack_expression(&from);
        assert_true(from.is_damaged);
    }
}

static struct mr_selection filter(struct mr_vector vector, enum mr_type_kind kind, size_t rows,
                                  mr_expressions conditions)
{
    struct mr_selection kept;
    struct mr_evaluator *evaluator = mr_evaluator_new(
        arena, (mr_typed_columns){&(struct mr_typed_column){kind, {kind}}, 1}, conditions);
    if (mr_evaluate_filter(evaluator, &(struct mr_chunk){&vector, 1, {NULL, rows}}, &kept,
                           &error) != 0)
        kept = (struct mr_selection){NULL, SIZE_MAX};
    return kept;
}

TEST(only_the_rows_that_reach_an_expression_can_fail_it)
{
    struct mr_vector numbers = {MR_FORM_INTEGERS, .integers = (int64_t[]){0, 2, 5}};
    const struct mr_expression *x = column(MR_TYPE_NUMBER), *is_safe = CALL("<>", x, INTEGER(0));
    const struct mr_expression *is_small = CALL(">", CALL("/", INTEGER(6), x), INTEGER(2));
    struct mr_selection kept = filter(numbers, MR_TYPE_NUMBER, 3, MR_ARGUMENTS(is_safe, is_small));
    assert_int_equal(kept.count, 1);
    assert_int_equal(mr_selected_row(kept, 0), 1);
    assert_int_equal(filter(numbers, MR_TYPE_NUMBER, 3,
                            MR_ARGUMENTS(FORM(MR_OR, CALL("not", is_safe), is_small)))
                         .count,
                     2);

    assert_int_equal(filter(numbers, MR_TYPE_NUMBER, 3, MR_ARGUMENTS(is_small, is_safe)).count,
                     SIZE_MAX);
    assert_contains(error.message, "division by zero");
    assert_contains(error.message, "6 / 0");
    assert_int_equal(error.kind, MR_ERROR_INPUT);
    assert_int_equal(error.span.begin, 3);
}

TEST(a_dictionary_entry_that_no_row_has_cannot_fail)
{
    struct mr_slice entries[] = {TEXT("oops")->constant.text, TEXT("7")->constant.text,
                                 TEXT("12")->constant.text};
    struct mr_slice texts[30];
    uint32_t codes[MR_COUNT(texts)];
    for (size_t row = 0; row < MR_COUNT(texts); row++)
        texts[row] = entries[codes[row] = 1 + (row % 3 == 0)];
    struct mr_vector vector = {MR_FORM_TEXTS, .texts = texts,
                               .dictionary = &(struct mr_dictionary){entries, 3, 1, codes}};
    const struct mr_expression *is_twelve = CALL("=", column(MR_TYPE_TEXT), INTEGER(12));
    assert_int_equal(filter(vector, MR_TYPE_TEXT, MR_COUNT(texts), MR_ARGUMENTS(is_twelve)).count,
                     10);
}

TEST(a_long_list_is_matched_at_any_scale)
{
    mr_expressions list = {0};
    *MR_PUSH(arena, list) = column(MR_TYPE_NUMBER);
    for (int64_t even = 0; even < 30000; even += 2)
        *MR_PUSH(arena, list) = INTEGER(even);
    const struct mr_expression *in = mr_build_form(BUILDER, MR_IN, list, (struct mr_span){0});
    struct mr_vector tenths = {MR_FORM_INTEGERS, 1,
                               .integers = (int64_t[]){20, 25, 30, 299980, 300000}};
    assert_int_equal(filter(tenths, MR_TYPE_NUMBER, 5, MR_ARGUMENTS(in)).count, 2);
    assert_contains(sql_of(in), "18, and 14990 more)");
}

/* Its tree has 2^levels leaves. */
static const struct mr_expression *doubled(int levels)
{
    const struct mr_expression *sum = column(MR_TYPE_NUMBER);
    while (levels-- > 0)
        sum = CALL("+", sum, sum);
    return sum;
}

TEST(shared_nodes_are_met_once)
{
    struct mr_buffer *packed = mr_buffer_new(arena);
    struct mr_scalar value;
    assert_true(mr_expression_equal(doubled(100), doubled(100)));
    mr_pack_expression(packed, doubled(100));
    assert_true(packed->size < 3000);
    assert_true(strlen(sql_of(doubled(100))) < 3000);
    struct mr_chunk chunk = random_chunk(flat_types, 1, 3);
    chunk.vectors[1] = (struct mr_vector){MR_FORM_INTEGERS, .integers = (int64_t[]){1}};
    assert_int_equal(evaluate_alone(doubled(100), &chunk, 0, &value), 0);
    assert_string_equal(text_of(value.decimal), "1267650600228229401496703205376");
    assert_int_equal(filter(chunk.vectors[1], MR_TYPE_NUMBER, 1,
                            MR_ARGUMENTS(CALL(">", doubled(100), INTEGER(0))))
                         .count,
                     1);
}

TEST(too_deep_a_tree_is_refused)
{
    assert_non_null(doubled(MR_EXPRESSION_DEPTH_MAX - 1));
    assert_null(doubled(MR_EXPRESSION_DEPTH_MAX));
    assert_contains(error.message, "too deep");
}

TEST(a_bad_pattern_is_refused_before_any_row_is_read)
{
    assert_null(CALL("regexp_matches", column(MR_TYPE_TEXT), TEXT("(")));
    assert_contains(error.message, "parenthesis");
    assert_null(CALL("strftime", column(MR_TYPE_DATE), TEXT("%Q")));
    assert_contains(error.message, "unknown code");
}

TEST(constants_are_folded_unless_they_fail)
{
    const struct mr_expression *day = column(MR_TYPE_DATE), *x = column(MR_TYPE_NUMBER);
    const struct mr_expression *limit =
        CALL("-", CALL("date", TEXT("1998-12-01")), CALL("to_days", INTEGER(90)));
    assert_string_equal(sql_of(CALL("<=", day, limit)), "#4 <= DATE '1998-09-02'");
    assert_string_equal(sql_of(FORM(MR_CASE, CALL("<", INTEGER(2), INTEGER(1)), x,
                                    CALL("/", INTEGER(1), INTEGER(0)))),
                        "1 / 0");
    assert_string_equal(sql_of(FORM(MR_IN, x, INTEGER(1), CALL("-", x), TEXT("2"))),
                        "#2 IN (1, 2) OR #2 = -#2");
}

TEST(rewrites_learn_what_is_safe_to_move)
{
    const struct mr_expression *x = column(MR_TYPE_NUMBER), *flag = column(MR_TYPE_BOOLEAN);
    mr_typed_columns only_x = {&(struct mr_typed_column){MR_TYPE_NUMBER, MR_TYPE(NUMBER)}, 1};
    assert_false(CALL("/", CALL("*", x, x), INTEGER(2))->is_risky);
    assert_true(CALL("/", INTEGER(2), x)->is_risky);
    assert_true(mr_expression_rejects_nulls(FORM(MR_AND, flag, CALL(">", x, INTEGER(1))), only_x));
    assert_false(mr_expression_rejects_nulls(FORM(MR_OR, flag, CALL(">", x, INTEGER(1))), only_x));
    assert_false(mr_expression_rejects_nulls(CALL("is null", x), only_x));
}

TEST(each_name_leads_to_its_own_rows)
{
    for (const struct mr_function_group *const *group = mr_function_groups; *group != NULL;
         group++) {
        for (const struct mr_function *row = (*group)->functions;
             row < (*group)->functions + (*group)->count; row++) {
            assert_true(row->kernel != NULL || row->expand != NULL ||
                        mr_function_exists(row->stands_for));
            for (char *names = mr_arena_text(arena, row->names); names != NULL;) {
                size_t count;
                const struct mr_function *first = mr_function_named(strsep(&names, ","), &count);
                assert_true(row >= first && row < first + count);
                assert_true(first->help != NULL || first->traits & MR_IS_SYNTAX);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_row_has_the_same_result_alone_and_in_any_company),
        CASE(expressions_survive_packing_and_cut_bytes_are_noticed),
        CASE(only_the_rows_that_reach_an_expression_can_fail_it),
        CASE(a_dictionary_entry_that_no_row_has_cannot_fail),
        CASE(a_long_list_is_matched_at_any_scale),
        CASE(shared_nodes_are_met_once),
        CASE(too_deep_a_tree_is_refused),
        CASE(a_bad_pattern_is_refused_before_any_row_is_read),
        CASE(constants_are_folded_unless_they_fail),
        CASE(rewrites_learn_what_is_safe_to_move),
        CASE(each_name_leads_to_its_own_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
