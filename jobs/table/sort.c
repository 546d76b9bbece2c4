/* Sorts lines across all the part files. The group is what is sorted by. The line follows it in
 * the key, to break ties, or under `unique` is the value, so the first in the input is kept.
 * Plain lines in rising order are their own key, with nothing added. */
#include "common/format/text/cell_order.h"
#include "jobs/job.h"

enum { HAS_NUMBER, HAS_NO_NUMBER };

struct sort {
    mr_texts by;
    enum mr_answer numeric;
    bool reverse, unique;
    bool is_plain;
    enum mr_direction direction;
    struct mr_buffer *scratch;
    const struct mr_bound_request *model;
    mr_currency *currencies; /* of each value */
};

static const struct mr_setting parameters[] = {
    {MR_PARAMETER(struct sort, by, MR_SETTING_LIST),
     "columns or expressions (default: the whole line)", .most = 64},
    {MR_PARAMETER(struct sort, numeric, MR_SETTING_ANSWER),
     "all as numbers, or all as bytes (default: each value of `by` as what it is)"},
    {MR_PARAMETER(struct sort, reverse, MR_SETTING_BOOL), "largest first", "false"},
    {MR_PARAMETER(struct sort, unique, MR_SETTING_BOOL), "only the first line for each value",
     "false"},
    {0},
};

static int setup(void *state, struct mr_setup *setup)
{
    struct sort *job = state;
    setup->chart.kind = MR_CHART_NONE;
    MR_EACH(value, job->by) {
        size_t place = mr_want(setup, *value, job->numeric == MR_YES ? MR_AS_NUMBER : MR_AS_TEXT);
        setup->inputs[0].query.wanted.items[place].may_be_number = job->numeric == MR_UNANSWERED;
    }
    setup->inputs[0].query.keeps_lines = true;
    job->is_plain = job->by.count == 0 && job->numeric != MR_YES && !job->reverse;
    job->direction = job->reverse ? MR_DESCENDING : MR_ASCENDING;
    job->scratch = mr_buffer_new(setup->arena);
    setup->partitioning = MR_TOTAL_ORDER;
    setup->limit_per_group = job->unique;
    return 0;
}

/* The output is the input's rows as they were written, without the header. */
static int describe(void *state, struct mr_setup *setup)
{
    struct sort *job = state;
    job->model = &setup->inputs[0].model;
    job->currencies = MR_NEW_ARRAY(setup->arena, mr_currency, job->by.count);
    for (size_t i = 0; i < job->by.count; i++)
        job->currencies[i] =
            mr_layout_currency(job->model->layout, job->model->values.items[i].formula.column);
    setup->output = *job->model->layout;
    return 0;
}

static void put_number(const struct sort *job, const struct mr_value *value, struct mr_buffer *key)
{
    mr_buffer_append_byte(key, value->is_missing ? HAS_NO_NUMBER : HAS_NUMBER);
    if (!value->is_missing)
        mr_key_put_decimal(key, value->number, job->direction);
}

static int put_value(const struct sort *job, size_t place, const struct mr_value *value,
                     struct mr_buffer *key, struct mr_error *error)
{
    if (job->numeric == MR_NO) {
        mr_key_put_text(key, value->text, job->direction);
        return 0;
    }
    if (job->numeric == MR_YES || !job->model->values.items[place].formula.is_column) {
        put_number(job, value, key);
        return 0;
    }
    const struct mr_layout *layout = job->model->layout;
    size_t column = job->model->values.items[place].formula.column;
    if (mr_key_put_cell(key, layout, column, value->text, job->direction, &job->currencies[place],
                        error) != 0)
        return -1;
    if (job->unique) /* the versions 1.1 and 1.10 are equal as numbers, yet neither may be lost */
        mr_key_put_text(key, mr_cell_as_key(layout, column, value->text), job->direction);
    return 0;
}

static int emit(const struct sort *job, const struct mr_value *values, size_t count,
                struct mr_slice line, struct mr_task *task)
{
    struct mr_buffer *key = mr_emit_begin(task);
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++)
        result = put_value(job, i, &values[i], key, task->error);
    if (count > 0 && job->unique)
        mr_emit_end_key(task);
    else if (count > 0)
        mr_emit_end_group(task);
    mr_key_put_text(key, line, job->direction);
    mr_emit_end(task);
    return result;
}

static int emit_number_line(const struct sort *job, const struct mr_batch *batch, size_t row,
                            struct mr_task *task)
{
    static const struct mr_layout one_number = {.width = 1, .marks = "."};
    struct mr_value value = {0};
    struct mr_error fault;
    mr_currency currency = MR_NO_CURRENCY; /* lines have no column to share one */
    enum mr_outcome outcome = mr_row_number(
        &(struct mr_row){&one_number, &batch->lines[row], &currency}, 0, &value.number, &fault);
    if (outcome == MR_BAD) {
        mr_error_append(&fault, "; `by` names a column to sort by");
        return mr_reject(task, batch, row, fault.message);
    }
    value.is_missing = outcome == MR_MISSING;
    return emit(job, &value, 1, batch->lines[row], task);
}

static int map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    const struct sort *job = state;
    for (size_t i = 0; i < batch->count; i++) {
        if (job->is_plain) {
            mr_append_padded(mr_emit_begin(task), batch->lines[i]);
            mr_emit_end(task);
        } else if (batch->width > 0 || job->numeric != MR_YES) {
            if (emit(job, mr_batch_row(batch, i), batch->width, batch->lines[i], task) != 0)
                return -1;
        } else if (emit_number_line(job, batch, i, task) != 0) {
            return -1;
        }
    }
    return 0;
}

static int reduce(void *state, struct mr_group *group, struct mr_task *task)
{
    const struct sort *job = state;
    while (mr_group_next(group)) {
        struct mr_slice line = group->value.size > 0  ? group->value
                               : group->rest.size > 0 ? group->rest
                                                      : group->key;
        if (!job->is_plain)
            line = mr_key_take_text(&line, job->direction, job->scratch);
        mr_append_padded(mr_row_cell(task), line);
        mr_row_end(task);
    }
    return 0;
}

const struct mr_job mr_sort_job = {
    .name = "sort",
    .summary = "the lines in order, across all the part files",
    .example = "mrctl run sort -i sales.csv -p by=price -p numeric=true -p reverse=true",
    .parameters = parameters,
    .question = "by,numeric,reverse,unique",
    .state_size = sizeof(struct sort),
    .setup = setup,
    .describe = describe,
    .map = map,
    .reduce = reduce,
};
