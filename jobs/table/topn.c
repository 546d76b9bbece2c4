/* The first n rows of each group. The shuffle sorts by the group, the rank and the row as it is
 * printed, and keeps n. Under `distinct` it keeps one row of each rank, and a top-N follows. */
#include "jobs/table/flow.h"

enum order { DESCENDING, ASCENDING };
static const char *const orders[] = {"desc", "asc", NULL};

struct topn {
    struct mr_flow flow;
    const char *by;
    uint64_t n, decimals;
    mr_texts group, select, where;
    enum order order;
    bool distinct;
};

static const struct mr_setting parameters[] = {
    {MR_PARAMETER(struct topn, by, MR_SETTING_TEXT), "the value to rank by", .required = true,
     .placeholder = "VALUE"},
    {MR_PARAMETER(struct topn, n, MR_SETTING_NUMBER), "rows for each group", "10", .least = 1},
    {MR_PARAMETER(struct topn, group, MR_SETTING_LIST),
     "values to group by (default: the whole input)", .most = 64},
    {MR_PARAMETER(struct topn, order, MR_SETTING_CHOICE), "largest or smallest first", "desc",
     orders},
    {MR_PARAMETER(struct topn, select, MR_SETTING_LIST), "values to print (default: all columns)",
     .most = MR_COLUMNS_MAX},
    {MR_PARAMETER(struct topn, where, MR_SETTING_LIST), "comparisons that must all hold",
     .most = 256},
    {MR_PARAMETER(struct topn, distinct, MR_SETTING_BOOL),
     "only the first row for each value of `by`", "false"},
    {MR_PARAMETER(struct topn, decimals, MR_SETTING_PLACES), "places of computed numbers"},
    {0},
};

static int setup(void *state, struct mr_setup *setup)
{
    struct topn *job = state;
    setup->chart = (struct mr_chart){MR_CHART_RANKING, .rank = job->by, .groups = job->group,
                                     .selected = job->select, .selector = "select"};
    mr_flow_open(&job->flow, setup);
    MR_EACH(value, job->group)
        mr_want(setup, *value, MR_AS_TEXT);
    mr_want(setup, job->by, MR_AS_NUMBER);
    MR_EACH(value, job->select)
        mr_want(setup, *value, MR_AS_TEXT);
    setup->inputs[0].query.wants_columns = job->select.count == 0;
    setup->inputs[0].query.places = job->decimals;
    setup->limit_per_group = job->distinct ? 1 : job->n;
    setup->holds_rows = job->distinct;
    return mr_want_only(setup, job->where);
}

/* Of rows that are the group's keys, the rank and the line. */
static struct mr_relation *first_ranks(struct topn *job, struct mr_relation *rows)
{
    struct mr_relation *sort = mr_flow_sort(&job->flow, rows);
    sort->sort.keys.items[job->group.count].is_descending = job->order == DESCENDING;
    sort->sort.group_keys = job->group.count;
    sort->sort.limit = job->n;
    return sort;
}

static int describe(void *state, struct mr_setup *setup)
{
    struct topn *job = state;
    struct mr_flow *flow = &job->flow;
    size_t rank = job->group.count, width = setup->inputs[0].model.values.count;
    struct mr_relation *values = mr_flow_values(flow, &setup->inputs[0]);
    mr_expressions cells = {0}, sent = {0};
    for (size_t place = rank + 1; place < width; place++)
        mr_declare_value(setup, 0, place);
    mr_flow_add_columns(flow, values, 0, rank + 1, &sent);
    mr_flow_add_columns(flow, values, rank + 1, width - rank - 1, &cells);
    *MR_PUSH(setup->arena, sent) = mr_printed_row(&flow->builder, cells);
    flow->maps[0] = mr_flow_project(flow, mr_flow_without_nulls(flow, values, rank), sent);
    flow->shuffle = (struct mr_shuffle){rank, rank + job->distinct, sent.count,
                                        job->order == DESCENDING ? rank + 1 : 0, !job->distinct};
    flow->spans_groups = true;
    struct mr_relation *rows = mr_flow_shuffled(flow);
    flow->reduce = job->distinct
                       ? first_ranks(job, rows)
                       : mr_flow_project(flow, rows, MR_ARGUMENTS(mr_flow_column(flow, rows, 1)));
    return 0;
}

const struct mr_job mr_topn_job = {
    .name = "topn",
    .summary = "the rows that rank first, in the whole table or in each group",
    .example = "mrctl run topn -i sales.csv -p group=shop -p 'by=price*quantity' -p n=3",
    .parameters = parameters,
    .question = "group,by,order,n,distinct,select,where",
    .state_size = sizeof(struct topn),
    .setup = setup,
    .describe = describe,
    .map = mr_flow_map,
    .finish_map = mr_flow_finish_map,
    .reduce = mr_flow_reduce,
    .finish = mr_flow_finish,
};
