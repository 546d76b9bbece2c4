/* Totals for each group: a partial aggregate in each map, and a final one in each reduce. */
#include "jobs/operators/aggregate/aggregate.h"
#include "common/table/syntax.h"
#include "common/text/utf8.h"
#include "jobs/operators/aggregate/function.h"
#include "jobs/table/flow.h"
#include "jobs/table/label.h"

enum measure_kind { COUNT, COUNT_DISTINCT, SUM, MEAN, EXTREME };

static const struct function {
    const char *name, *in_sql;
    enum measure_kind kind;
} functions[] = {
    {"count", "count", COUNT}, {"count_distinct", "count", COUNT_DISTINCT},
    {"sum", "sum", SUM},       {"mean", "avg", MEAN},
    {"avg", "avg", MEAN},      {"min", "min", EXTREME},
    {"max", "max", EXTREME},
};

/* One result of `compute`, such as sum(price). */
struct measure {
    const struct function *function;
    const char *name;
    size_t place; /* of its value; MR_NO_PLACE for a count of rows */
};

struct aggregate {
    struct mr_flow flow;
    mr_texts group, where, compute;
    const struct mr_node *label;
    uint64_t decimals;

    struct mr_labeller labeller;
    MR_LIST(struct measure) measures;
};

static const struct mr_setting parameters[] = {
    {MR_PARAMETER(struct aggregate, group, MR_SETTING_LIST),
     "values to group by (default: the whole input)", .most = 64},
    {MR_PARAMETER(struct aggregate, label, MR_SETTING_MAP),
     "in a spec: group by rules (from, rules, otherwise)", .placeholder = "MAP"},
    {MR_PARAMETER(struct aggregate, where, MR_SETTING_LIST), "comparisons that must all hold",
     .most = 256},
    {MR_PARAMETER(struct aggregate, compute, MR_SETTING_LIST),
     "count, or count, count_distinct, sum, min, max or mean of (VALUE)", "count", .most = 255},
    {MR_PARAMETER(struct aggregate, decimals, MR_SETTING_PLACES), "places of computed numbers"},
    {0},
};

static int add_measure(struct aggregate *job, const char *text, struct mr_setup *setup)
{
    struct mr_written_call call = mr_split_call(setup->arena, text);
    struct measure measure = {NULL, call.name, MR_NO_PLACE};
    for (size_t i = 0; i < MR_COUNT(functions); i++)
        if (mr_utf8_equal_ignoring_case(call.function, mr_slice_of(functions[i].name)))
            measure.function = &functions[i];
    bool has_value = call.argument.size > 0 && !mr_slice_equal(call.argument, mr_slice_of("*"));
    if (measure.function == NULL || (!has_value && measure.function->kind != COUNT))
        return mr_fail(setup->error, MR_ERROR_USAGE,
                       "compute cannot do %s; it has count, count(v), count_distinct(v), sum(v), "
                       "min(v), max(v) and mean(v)",
                       MR_SHOW(mr_slice_of(text)));
    if (has_value)
        measure.place = mr_want(setup, mr_arena_copy(setup->arena, call.argument),
                                measure.function->kind >= SUM ? MR_AS_NUMBER : MR_AS_KEY);
    *MR_PUSH(setup->arena, job->measures) = measure;
    *MR_PUSH(setup->arena, job->flow.subjects) = measure.name;
    return 0;
}

static int setup(void *state, struct mr_setup *setup)
{
    struct aggregate *job = state;
    setup->chart = (struct mr_chart){MR_CHART_TOTALS, .totals = job->compute};
    mr_flow_open(&job->flow, setup);
    setup->holds_rows = true;
    MR_EACH(value, job->group)
        mr_want(setup, *value, MR_AS_TEXT);
    if (job->label != NULL && mr_labeller_open(&job->labeller, job->label, setup) != 0)
        return -1;
    if (job->compute.count == 0)
        return mr_fail(setup->error, MR_ERROR_USAGE, "compute is empty");
    MR_EACH(text, job->compute)
        if (add_measure(job, *text, setup) != 0)
            return -1;
    return mr_want_only(setup, job->where);
}

static struct mr_result_style style_of(const struct aggregate *job, const struct measure *measure,
                                       const struct mr_setup *setup)
{
    enum measure_kind kind = measure->function->kind;
    if (kind < SUM)
        return (struct mr_result_style){.places = MR_PLACES_UNSET};
    const struct mr_bound_value *value = &setup->inputs[0].model.values.items[measure->place];
    return (struct mr_result_style){kind == EXTREME ? value->date_unit : MR_NOT_A_DATE,
                                    value->is_quotient || kind == MEAN, job->decimals,
                                    value->is_quotient && kind != EXTREME};
}

/* Adds its call to the aggregate, and its printed result to `cells`. */
static int add_call(struct aggregate *job, const struct measure *measure, struct mr_setup *setup,
                    struct mr_relation *whole, mr_expressions *cells)
{
    struct mr_flow *flow = &job->flow;
    const struct mr_relation *values = mr_input_of(whole);
    enum measure_kind kind = measure->function->kind;
    uint32_t subject = (uint32_t)(measure - job->measures.items);
    struct mr_aggregate_call call = {mr_aggregate_function_named(measure->function->in_sql),
                                     .is_distinct = kind == COUNT_DISTINCT,
                                     .span = {subject, subject + 1}};
    struct mr_aggregate_signature signature;
    mr_expressions arguments = {0};
    if (measure->place != MR_NO_PLACE) {
        enum mr_date_unit unit = setup->inputs[0].model.values.items[measure->place].date_unit;
        if ((kind == SUM || kind == MEAN) && (unit == MR_DAY || unit == MR_MONTH))
            return mr_fail(setup->error, MR_ERROR_USAGE, "%s: dates cannot be added up",
                           measure->name);
        mr_flow_add_columns(flow, values, measure->place, 1, &arguments);
        *MR_PUSH(setup->arena, call.arguments) = values->columns.items[measure->place].id;
    }
    if (mr_aggregate_resolve(&flow->builder, call.function, arguments, &signature) != 0)
        return -1;
    call.result = mr_flow_new_column(flow, signature.result);
    *MR_PUSH(setup->arena, whole->aggregate.calls) = call;
    const struct mr_expression *result = mr_column_expression(setup->arena, call.result, call.span);
    struct mr_result_style style = style_of(job, measure, setup);
    *MR_PUSH(setup->arena, *cells) = mr_result_text(&flow->builder, result, style);
    mr_declare_typed_column(setup, measure->name,
                            mr_result_recorded_type(setup->arena, result, style));
    return 0;
}

/* Sets the partial aggregate as the map, and returns the final one. */
static struct mr_relation *split(struct mr_flow *flow, struct mr_relation *whole)
{
    struct mr_arena *arena = flow->builder.arena;
    size_t keys = whole->aggregate.keys.count;
    mr_relation_derive_columns(arena, whole);
    whole->aggregate.operands = mr_input_of(whole)->columns;
    struct mr_relation *partial = flow->maps[0] = mr_relation_copy(arena, whole);
    partial->columns = mr_aggregate_partial_columns(arena, whole, &flow->last_id);
    partial->aggregate.phase = MR_PARTIAL_AGGREGATE;
    flow->shuffle = (struct mr_shuffle){keys, keys, keys};
    flow->reduces_no_rows = keys == 0;
    whole->aggregate.phase = MR_FINAL_AGGREGATE;
    whole->inputs.items[0] = mr_flow_shuffled(flow);
    return whole;
}

static int describe(void *state, struct mr_setup *setup)
{
    struct aggregate *job = state;
    struct mr_flow *flow = &job->flow;
    size_t keys = job->group.count + (job->label != NULL);
    struct mr_relation *values = mr_flow_values(flow, &setup->inputs[0]);
    if (job->label != NULL && job->labeller.names.count == job->labeller.rule_count)
        values = mr_flow_without_nulls(flow, values, job->group.count);
    struct mr_relation *whole = mr_relation_new(setup->arena, MR_AGGREGATE, values, NULL);
    mr_expressions cells = {0}, sorted = {0};
    for (size_t place = 0; place < keys; place++) {
        mr_declare_value(setup, 0, place);
        *MR_PUSH(setup->arena, whole->aggregate.keys) = values->columns.items[place].id;
    }
    mr_flow_add_columns(flow, values, 0, keys, &cells);
    MR_EACH(measure, job->measures)
        if (add_call(job, measure, setup, whole, &cells) != 0)
            return -1;
    mr_flow_add_columns(flow, values, 0, keys, &sorted);
    *MR_PUSH(setup->arena, sorted) = mr_printed_row(&flow->builder, cells);
    flow->reduce = mr_flow_sort(flow, mr_flow_project(flow, split(flow, whole), sorted));
    return 0;
}

static int count_unlabelled_and_map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    const struct aggregate *job = state;
    const uint8_t *nulls =
        job->label != NULL ? batch->chunk->vectors[job->group.count].nulls : NULL;
    uint64_t unlabelled = 0;
    for (size_t i = 0; nulls != NULL && i < batch->count; i++)
        unlabelled += nulls[mr_selected_row(batch->chunk->selection, i)];
    if (unlabelled > 0)
        mr_count(task, MR_UNLABELLED_ROWS, unlabelled);
    return mr_flow_map(state, batch, task);
}

const struct mr_job mr_aggregate_job = {
    .name = "aggregate",
    .summary = "counts, sums, means and extremes, of the whole table or of each group",
    .example = "mrctl run aggregate -i sales.csv -p 'group=month(date)' -p "
               "'compute=count,sum(price*quantity)'",
    .parameters = parameters,
    .question = "group,compute,where",
    .state_size = sizeof(struct aggregate),
    .setup = setup,
    .describe = describe,
    .map = count_unlabelled_and_map,
    .finish_map = mr_flow_finish_map,
    .reduce = mr_flow_reduce,
    .finish = mr_flow_finish,
};
