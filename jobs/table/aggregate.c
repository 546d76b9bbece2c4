/* Totals for each group. A row gives one record whose value is the states of all the measures.
 * Each count_distinct adds a record with the value in its key, so equal ones arrive side by side
 * and are counted with no set in memory. */
#include "jobs/table/label.h"
#include "jobs/table/measure.h"

struct aggregate {
    mr_texts group, where, compute;
    const struct mr_node *label;
    uint64_t decimals;

    struct mr_labeller labeller;
    MR_LIST(struct mr_measure) measures;
    size_t *offsets, states_size;
    bool has_distinct, has_written;
    char *totals;
    struct mr_buffer *last_distinct, *scratch;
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

static int add_measures(struct aggregate *job, struct mr_setup *setup)
{
    if (job->compute.count == 0)
        return mr_fail(setup->error, MR_ERROR_USAGE, "compute is empty");
    job->offsets = MR_NEW_ARRAY(setup->arena, size_t, job->compute.count);
    for (size_t i = 0; i < job->compute.count; i++) {
        struct mr_measure *measure = MR_PUSH(setup->arena, job->measures);
        if (mr_measure_parse(measure, job->compute.items[i], setup) != 0)
            return -1;
        job->offsets[i] = job->states_size;
        job->states_size += measure->size;
        job->has_distinct |= measure->kind == MR_COUNT_DISTINCT;
    }
    return 0;
}

static int setup(void *state, struct mr_setup *setup)
{
    struct aggregate *job = state;
    setup->chart = (struct mr_chart){MR_CHART_TOTALS, .totals = job->compute};
    MR_EACH(value, job->group)
        mr_want(setup, *value, MR_AS_TEXT);
    if ((job->label != NULL && mr_labeller_open(&job->labeller, job->label, setup) != 0) ||
        add_measures(job, setup) != 0)
        return -1;
    job->totals = mr_arena_allocate(setup->arena, job->states_size, 1);
    job->last_distinct = mr_buffer_new(setup->arena);
    job->scratch = mr_buffer_new(setup->arena);
    return mr_want_only(setup, job->where);
}

static int describe(void *state, struct mr_setup *setup)
{
    struct aggregate *job = state;
    for (size_t place = 0; place < job->group.count; place++)
        mr_declare_value(setup, 0, place);
    if (job->label != NULL)
        mr_declare_column(setup, job->labeller.column_name);
    MR_EACH(measure, job->measures)
        if (mr_measure_describe(measure, setup) != 0)
            return -1;
    return 0;
}

MR_INLINE struct mr_buffer *begin_record(const struct aggregate *job, const struct mr_value *row,
                                         struct mr_slice label, struct mr_task *task)
{
    struct mr_buffer *record = mr_emit_begin(task);
    for (size_t place = 0; place < job->group.count; place++)
        mr_key_put_text(record, row[place].text, MR_ASCENDING);
    if (job->label != NULL)
        mr_key_put_text(record, label, MR_ASCENDING);
    mr_emit_end_group(task);
    return record;
}

static void emit_row(const struct aggregate *job, const struct mr_value *row, struct mr_slice label,
                     struct mr_task *task)
{
    struct mr_buffer *record = begin_record(job, row, label, task);
    mr_emit_end_key(task);
    char *states = mr_buffer_reserve(record, job->states_size);
    for (size_t i = 0; i < job->measures.count; i++)
        mr_measure_start(&job->measures.items[i], row, states + job->offsets[i]);
    record->size += job->states_size;
    mr_emit_end(task);

    for (size_t i = 0; job->has_distinct && i < job->measures.count; i++) {
        const struct mr_measure *measure = &job->measures.items[i];
        if (measure->kind != MR_COUNT_DISTINCT || row[measure->place].text.size == 0)
            continue;
        mr_buffer_append_byte(begin_record(job, row, label, task), (char)i);
        mr_append_padded(record, mr_measure_distinct_text(measure, row));
        mr_emit_end(task);
    }
}

static int map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    const struct aggregate *job = state;
    uint64_t unlabelled = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct mr_value *row = mr_batch_row(batch, i);
        struct mr_slice label = MR_EMPTY;
        struct mr_error fault;
        int is_kept =
            job->label != NULL ? mr_labeller_apply(&job->labeller, row, &label, &fault) : 1;
        if (is_kept < 0 && mr_reject(task, batch, i, fault.message) != 0)
            return -1;
        if (is_kept == 1)
            emit_row(job, row, label, task);
        unlabelled += is_kept == 0;
    }
    if (unlabelled > 0)
        mr_count(task, MR_UNLABELLED_ROWS, unlabelled);
    return 0;
}

static void combine(void *state, char *into, const char *value, size_t size)
{
    const struct aggregate *job = state;
    for (size_t i = 0; size > 0 && i < job->measures.count; i++)
        mr_measure_merge(&job->measures.items[i], into + job->offsets[i], value + job->offsets[i]);
}

static int write_totals(struct aggregate *job, struct mr_task *task)
{
    for (size_t i = 0; i < job->measures.count; i++)
        if (mr_measure_print(&job->measures.items[i], job->totals + job->offsets[i], job->decimals,
                             mr_row_cell(task), task->error) != 0)
            return -1;
    job->has_written = true;
    return mr_row_end(task);
}

static int reduce(void *state, struct mr_group *group, struct mr_task *task)
{
    struct aggregate *job = state;
    memset(job->totals, 0, job->states_size);
    job->last_distinct->size = 0;
    while (mr_group_next(group)) {
        if (group->rest.size == 0) {
            combine(job, job->totals, group->value.data, group->value.size);
        } else if (!mr_slice_equal(group->rest, mr_buffer_slice(job->last_distinct))) {
            mr_measure_count_one(job->totals + job->offsets[(unsigned char)group->rest.data[0]]);
            job->last_distinct->size = 0;
            mr_append_padded(job->last_distinct, group->rest);
        }
    }
    for (struct mr_slice key = group->key; key.size > 0;)
        mr_row_text(task, mr_key_take_text(&key, MR_ASCENDING, job->scratch));
    return write_totals(job, task);
}

/* The whole input has its one row of totals even if it has no rows. */
static int finish(void *state, struct mr_task *task)
{
    struct aggregate *job = state;
    bool is_whole_input = job->group.count == 0 && job->label == NULL;
    return is_whole_input && task->partition == 0 && !job->has_written ? write_totals(job, task)
                                                                       : 0;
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
    .map = map,
    .combine = combine,
    .reduce = reduce,
    .finish = finish,
};
