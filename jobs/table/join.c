/* Joins two tables. The shuffle brings each key's rows together and numbers them, the join operator
 * pairs those of one group, and a sort puts the pairs in the order of their rows' numbers.
 *
 * Rows with an empty cell in their key match nothing. They go to the key whose cells are all empty,
 * as a group for each side. */
#include "jobs/operators/join/join.h"
#include "common/config/format.h"
#include "common/expression/kernel.h"
#include "jobs/table/flow.h"
#include "jobs/table/sides.h"

enum kind { INNER, LEFT_OUTER, FULL_OUTER, ANTI };
static const char *const kinds[] = {"inner", "left", "full", "anti", NULL};

/* Which group of its key a row is in. The first two are the sides' numbers. */
enum { KEYED = 2 };

struct join {
    struct mr_flow flow;
    mr_texts left, right, on, right_on;
    const struct mr_node *left_format, *right_format;
    enum kind kind;
};

static const struct mr_setting parameters[] = {
    {MR_PARAMETER(struct join, left, MR_SETTING_PATHS),
     "the left table (default: the step's input)"},
    {MR_PARAMETER(struct join, right, MR_SETTING_PATHS),
     "the right table (default: the step's input)"},
    {MR_PARAMETER(struct join, on, MR_SETTING_LIST), "the key's columns", .required = true,
     .most = 64},
    {MR_PARAMETER(struct join, right_on, MR_SETTING_LIST),
     "the right table's, if they are named otherwise", .most = 64},
    {MR_PARAMETER(struct join, kind, MR_SETTING_CHOICE),
     "which rows without a partner are kept; anti keeps only the left's", "inner", kinds},
    {MR_PARAMETER(struct join, left_format, MR_SETTING_MAP),
     "format options of the left alone, as in -p left_format.encoding=gbk", .placeholder = "MAP"},
    {MR_PARAMETER(struct join, right_format, MR_SETTING_MAP), "the same for the right",
     .placeholder = "MAP"},
    {0},
};

/* Its values are the key as it is written, the key as it is compared, and the other columns. */
static int want_side(struct mr_setup *setup, enum mr_join_side side, mr_texts paths, mr_texts key,
                     const struct mr_node *format)
{
    struct mr_request *request = &setup->inputs[side].query;
    struct mr_format checked;
    setup->inputs[side].paths = paths;
    request->format = format;
    request->wants_columns = request->omits_wanted = true;
    MR_EACH(value, key)
        *MR_PUSH(setup->arena, request->wanted) = (struct mr_wanted){*value, MR_AS_TEXT};
    MR_EACH(value, key)
        *MR_PUSH(setup->arena, request->wanted) = (struct mr_wanted){*value, MR_AS_KEY};
    return mr_format_read(setup->arena, format, &checked, setup->error);
}

static int setup(void *state, struct mr_setup *setup)
{
    struct join *job = state;
    setup->chart.kind = MR_CHART_NONE;
    if (job->left.count == 0 && job->right.count == 0)
        return mr_fail(setup->error, MR_ERROR_USAGE, "join needs the parameters left and right");
    if (job->right_on.count > 0 && job->right_on.count != job->on.count)
        return mr_fail(setup->error, MR_ERROR_USAGE, "on and right_on must have as many columns");
    setup->input_count = 2;
    setup->holds_rows = true;
    mr_flow_open(&job->flow, setup);
    if (want_side(setup, MR_LEFT_SIDE, job->left, job->on, job->left_format) != 0)
        return -1;
    return want_side(setup, MR_RIGHT_SIDE, job->right,
                     job->right_on.count > 0 ? job->right_on : job->on, job->right_format);
}

/* The number of a side's other columns that the result has. */
static size_t count_others(const struct join *job, const struct mr_setup *setup,
                           enum mr_join_side side)
{
    bool is_printed = side == MR_LEFT_SIDE || job->kind != ANTI;
    return is_printed ? setup->inputs[side].model.values.count - 2 * job->on.count : 0;
}

static bool is_text(const char *recorded_type)
{
    return strcmp(recorded_type, "text") == 0;
}

static enum mr_date_order date_order_of(const struct mr_setup *setup, enum mr_join_side side)
{
    return setup->inputs[side].model.layout->date_order;
}

static bool mixes_date_orders(const struct mr_setup *setup)
{
    return date_order_of(setup, MR_LEFT_SIDE) != date_order_of(setup, MR_RIGHT_SIDE);
}

static void declare_columns(const struct join *job, struct mr_setup *setup)
{
    size_t keys = job->on.count;
    for (size_t place = 0; place < keys; place++) {
        /* A full join also prints the right's keys there, which may be of another type. */
        const char **type = &setup->inputs[MR_LEFT_SIDE].model.values.items[place].recorded_type;
        const char *other = setup->inputs[MR_RIGHT_SIDE].model.values.items[place].recorded_type;
        if (job->kind == FULL_OUTER && strcmp(*type, other) != 0)
            *type = is_text(*type) || is_text(other) ? "text" : MR_TYPE_UNRECORDED;
        mr_declare_value(setup, MR_LEFT_SIDE, place);
    }
    for (enum mr_join_side side = MR_LEFT_SIDE; side <= MR_RIGHT_SIDE; side++)
        for (size_t i = 0; i < count_others(job, setup, side); i++)
            mr_declare_value(setup, side, 2 * keys + i);
    if (mixes_date_orders(setup))
        setup->output.date_order = MR_DATE_ORDER_UNSET;
}

/* Leaves any cell alone that is no date, or the same one in both orders. */
MR_ROW_KERNEL(put_year_first)
{
    enum mr_date_order order = (enum mr_date_order)call->variant;
    struct mr_slice cell = mr_text_argument(call, 0, row), time = cell;
    uint32_t date, unordered;
    if (mr_date_parse(cell, order, &date) != MR_DATE_OK ||
        (mr_date_parse(cell, MR_DATE_ORDER_UNSET, &unordered) == MR_DATE_OK && unordered == date) ||
        mr_date_take(&time, order, &date) != MR_DATE_OK)
        return mr_give_text(call, row, cell);
    mr_date_print(call->text, date, MR_DAY);
    mr_buffer_append(call->text, time);
    return mr_give_made_text(call, row);
}

/* A result has one order of dates, so where the sides differ, each one's dates are rewritten. A key
 * that meets one of unknown order is still compared as it is spelt. */
static struct mr_relation *settle_dates(struct join *job, const struct mr_setup *setup,
                                        enum mr_join_side side, struct mr_relation *values)
{
    enum mr_date_order order = date_order_of(setup, side);
    if (!mixes_date_orders(setup) || order == MR_DATE_ORDER_UNSET)
        return values;
    bool knows_both = date_order_of(setup, MR_LEFT_SIDE) != MR_DATE_ORDER_UNSET &&
                      date_order_of(setup, MR_RIGHT_SIDE) != MR_DATE_ORDER_UNSET;
    struct mr_function *function = MR_NEW(setup->arena, struct mr_function);
    *function = (struct mr_function){"year_first", .kernel = put_year_first, .variant = (int)order};
    mr_expressions cells = {0};
    mr_flow_add_columns(&job->flow, values, 0, values->columns.count, &cells);
    for (size_t place = 0; place < cells.count; place++) {
        const struct mr_bound_value *value = &setup->inputs[side].model.values.items[place];
        if (value->type == MR_AS_KEY ? knows_both : !is_text(value->recorded_type))
            cells.items[place] = mr_own_call(&job->flow.builder, function, MR_TYPE(TEXT),
                                             MR_ARGUMENTS(cells.items[place]));
    }
    return mr_flow_project(&job->flow, values, cells);
}

static void add_empty_cells(struct mr_arena *arena, size_t count, mr_expressions *cells)
{
    for (; count > 0; count--)
        *MR_PUSH(arena, *cells) = mr_text_constant(arena, MR_EMPTY_TEXT);
}

static const struct mr_expression *form(struct mr_flow *flow, enum mr_expression_kind kind,
                                        mr_expressions arguments)
{
    return mr_build_form(&flow->builder, kind, arguments, (struct mr_span){0});
}

/* Appends the keys, which are all NULL if any is, and the row's group among those of its key. */
static void add_group(struct join *job, const struct mr_relation *values, enum mr_join_side side,
                      mr_expressions *sent)
{
    struct mr_flow *flow = &job->flow;
    struct mr_arena *arena = flow->builder.arena;
    mr_expressions keys = {0}, tests = {0};
    mr_flow_add_columns(flow, values, job->on.count, job->on.count, &keys);
    MR_EACH(key, keys)
        *MR_PUSH(arena, tests) = mr_known_call(arena, "is not null", MR_ARGUMENTS(*key));
    const struct mr_expression *is_keyed = mr_junction(arena, MR_AND, tests);
    const struct mr_expression *none = mr_null_constant(arena, MR_TYPE(TEXT));
    MR_EACH(key, keys)
        *MR_PUSH(arena, *sent) =
            keys.count > 1 ? form(flow, MR_CASE, MR_ARGUMENTS(is_keyed, *key, none)) : *key;
    *MR_PUSH(arena, *sent) = form(flow, MR_CASE,
                                  MR_ARGUMENTS(is_keyed, mr_integer_constant(arena, KEYED),
                                               mr_integer_constant(arena, side)));
}

/* After its group, a row has the columns of sides.h. */
static struct mr_relation *map_side(struct join *job, const struct mr_setup *setup,
                                    enum mr_join_side side)
{
    struct mr_flow *flow = &job->flow;
    struct mr_relation *values =
        settle_dates(job, setup, side, mr_flow_values(flow, &setup->inputs[side]));
    size_t keys = job->on.count, others = count_others(job, setup, side);
    mr_expressions sent = {0}, head = {0}, tail = {0};
    if (side == MR_LEFT_SIDE || job->kind == FULL_OUTER)
        mr_flow_add_columns(flow, values, 0, keys, &head);
    if (side == MR_RIGHT_SIDE) {
        add_empty_cells(setup->arena, head.count > 0 ? count_others(job, setup, MR_LEFT_SIDE) : 0,
                        &head);
        add_empty_cells(setup->arena, 1, &tail);
    }
    mr_flow_add_columns(flow, values, 2 * keys, others, side == MR_LEFT_SIDE ? &head : &tail);
    add_group(job, values, side, &sent);
    *MR_PUSH(setup->arena, sent) = mr_boolean_constant(setup->arena, side == MR_LEFT_SIDE);
    *MR_PUSH(setup->arena, sent) = mr_printed_row(&flow->builder, head);
    *MR_PUSH(setup->arena, sent) = mr_printed_row(&flow->builder, tail);
    return mr_flow_project(flow, values, sent);
}

/* The numbers of a pair's rows, and its line. */
static mr_expressions pair_values(struct join *job, const struct mr_setup *setup,
                                  const struct mr_relation *left, const struct mr_relation *right)
{
    struct mr_flow *flow = &job->flow;
    const struct mr_expression *number = mr_flow_column(flow, left, MR_SIDE_ROW_NUMBER);
    const struct mr_expression *line = mr_flow_column(flow, left, MR_SIDE_HEAD);
    const struct mr_expression *right_number = mr_flow_column(flow, right, MR_SIDE_ROW_NUMBER);
    mr_expressions values = {0}, blanks = {0};
    if (job->kind == FULL_OUTER) {
        number = form(flow, MR_COALESCE, MR_ARGUMENTS(number, right_number));
        line =
            form(flow, MR_COALESCE, MR_ARGUMENTS(line, mr_flow_column(flow, right, MR_SIDE_HEAD)));
    }
    *MR_PUSH(setup->arena, values) = number;
    if (job->kind != ANTI) {
        const struct mr_expression *tail = mr_flow_column(flow, right, MR_SIDE_TAIL);
        add_empty_cells(setup->arena, 1 + count_others(job, setup, MR_RIGHT_SIDE), &blanks);
        if (job->kind != INNER)
            tail =
                form(flow, MR_COALESCE, MR_ARGUMENTS(tail, mr_printed_row(&flow->builder, blanks)));
        line = mr_known_call(setup->arena, "||", MR_ARGUMENTS(line, tail));
        *MR_PUSH(setup->arena, values) = right_number;
    }
    *MR_PUSH(setup->arena, values) = line;
    return values;
}

static int describe(void *state, struct mr_setup *setup)
{
    static const enum mr_join_kind join_kinds[] = {MR_INNER_JOIN, MR_LEFT_JOIN, MR_FULL_JOIN,
                                                   MR_ANTI_JOIN};
    struct join *job = state;
    struct mr_flow *flow = &job->flow;
    size_t keys = job->on.count;
    declare_columns(job, setup);
    for (enum mr_join_side side = MR_LEFT_SIDE; side <= MR_RIGHT_SIDE; side++)
        flow->maps[side] = map_side(job, setup, side);
    flow->shuffle = (struct mr_shuffle){keys, keys + 1, keys + 1, .numbers_rows = true};
    flow->open_join = mr_join_of_sides_new;

    struct mr_relation *left = mr_flow_shuffled(flow), *right = mr_flow_shuffled(flow);
    struct mr_relation *pairs =
        mr_relation_join(setup->arena, join_kinds[job->kind], left, right, (mr_expressions){0});
    *MR_PUSH(setup->arena, pairs->join.keys) =
        (struct mr_join_key){left->columns.items[MR_SIDE_GROUP_NUMBER].id,
                             right->columns.items[MR_SIDE_GROUP_NUMBER].id};
    mr_expressions values = pair_values(job, setup, left, right);
    pairs->columns = (mr_typed_columns){0};
    MR_EACH(value, values)
        mr_expression_columns(setup->arena, *value, &pairs->columns);
    flow->reduce = mr_flow_sort(flow, mr_flow_project(flow, pairs, values));
    return 0;
}

const struct mr_job mr_join_job = {
    .name = "join",
    .summary = "the rows of two tables that share a key: the key, left's other columns, right's",
    .example = "mrctl run join -p left=orders.csv -p right=users.csv -p on=user -p kind=left",
    .parameters = parameters,
    .question = "on,right_on,kind",
    .state_size = sizeof(struct join),
    .setup = setup,
    .describe = describe,
    .map = mr_flow_map,
    .finish_map = mr_flow_finish_map,
    .reduce = mr_flow_reduce,
    .finish = mr_flow_finish,
};
