/* The first n rows of each group. The key is the group, the rank and the row as it is printed,
 * so the engine ranks the rows and keeps n. Under `distinct`, the engine's group also takes in the
 * rank and keeps one row, and the reducer counts to n. */
#include "jobs/job.h"

enum order { DESCENDING, ASCENDING };
static const char *const orders[] = {"desc", "asc", NULL};

struct topn {
    const char *by;
    uint64_t n, decimals;
    mr_texts group, select, where;
    enum order order;
    bool distinct;

    enum mr_direction direction;
    struct mr_buffer *last_group, *scratch;
    uint64_t taken; /* of the last group */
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
    MR_EACH(value, job->group)
        mr_want(setup, *value, MR_AS_TEXT);
    mr_want(setup, job->by, MR_AS_NUMBER);
    MR_EACH(value, job->select)
        mr_want(setup, *value, MR_AS_TEXT);
    setup->inputs[0].query.wants_columns = job->select.count == 0;
    setup->inputs[0].query.places = job->decimals;
    setup->limit_per_group = job->distinct ? 1 : job->n;
    job->direction = job->order == DESCENDING ? MR_DESCENDING : MR_ASCENDING;
    job->last_group = mr_buffer_new(setup->arena);
    job->scratch = mr_buffer_new(setup->arena);
    return mr_want_only(setup, job->where);
}

static int describe(void *state, struct mr_setup *setup)
{
    const struct topn *job = state;
    for (size_t place = job->group.count + 1; place < setup->inputs[0].model.values.count; place++)
        mr_declare_value(setup, 0, place);
    return 0;
}

static int map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    const struct topn *job = state;
    size_t rank = job->group.count;
    for (size_t i = 0; i < batch->count; i++) {
        const struct mr_value *row = mr_batch_row(batch, i);
        if (row[rank].is_missing)
            continue;
        struct mr_buffer *key = mr_emit_begin(task);
        for (size_t place = 0; place < rank; place++)
            mr_key_put_text(key, row[place].text, MR_ASCENDING);
        mr_emit_end_partition(task);
        mr_emit_end_group(task);
        mr_key_put_decimal(key, row[rank].number, job->direction);
        if (job->distinct)
            mr_emit_end_group(task);
        for (size_t place = rank + 1; place < batch->width; place++) {
            if (place > rank + 1)
                mr_buffer_append_byte(key, '\t');
            mr_append_cell(key, task->output, row[place].text);
        }
        mr_emit_end(task);
    }
    return 0;
}

/* Counts one more rank in the group that `key` starts with, and says whether it is among the n. */
static bool take_rank(struct topn *job, struct mr_slice key)
{
    struct mr_slice rank = key;
    for (size_t i = 0; i < job->group.count; i++)
        mr_key_take_text(&rank, MR_ASCENDING, job->scratch);
    key.size -= rank.size;
    if (!mr_slice_equal(key, mr_buffer_slice(job->last_group))) {
        job->taken = job->last_group->size = 0;
        mr_buffer_append(job->last_group, key);
    }
    return job->taken++ < job->n;
}

static int reduce(void *state, struct mr_group *group, struct mr_task *task)
{
    struct topn *job = state;
    if (job->distinct && !take_rank(job, group->key))
        return 0;
    while (mr_group_next(group)) {
        if (!job->distinct)
            mr_key_take_decimal(&group->rest, job->direction);
        mr_append_padded(mr_row_cell(task), group->rest);
        mr_row_end(task);
    }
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
    .map = map,
    .reduce = reduce,
};
