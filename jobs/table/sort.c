/* Sorts lines across all the part files. The group is what is sorted by. The line follows it in
 * the key, to break ties, or under `unique` is the value, so the first in the input is kept.
 * Plain lines in rising order are their own key, with nothing added. */
#include "common/format/text/cell.h"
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
    enum mr_value_type type = job->numeric == MR_YES  ? MR_AS_NUMBER
                              : job->numeric == MR_NO ? MR_AS_TEXT
                                                      : MR_AS_SORT_KEY;
    MR_EACH(value, job->by) {
        mr_want(setup, *value, type);
        /* The versions 1.1 and 1.10 are equal as numbers, yet neither may be lost. */
        if (job->unique && type == MR_AS_SORT_KEY)
            mr_want(setup, *value, MR_AS_KEY);
    }
    setup->inputs[0].query.keeps_lines = true;
    job->is_plain = job->by.count == 0 && job->numeric != MR_YES && !job->reverse;
    job->direction = job->reverse ? MR_DESCENDING : MR_ASCENDING;
    job->scratch = mr_buffer_new(setup->arena);
    setup->partitioning = MR_TOTAL_ORDER;
    setup->limit_per_group = job->unique;
    return 0;
}

/* The output is the input's rows as they were written, without the header, or else as they print.
 */
static int describe(void *state, struct mr_setup *setup)
{
    struct sort *job = state;
    job->model = &setup->inputs[0].model;
    setup->output = *job->model->layout;
    return 0;
}

static void put_number(const struct sort *job, const struct mr_value *value, struct mr_buffer *key)
{
    mr_buffer_append_byte(key, value->is_missing ? HAS_NO_NUMBER : HAS_NUMBER);
    if (!value->is_missing)
        mr_key_put_decimal(key, value->number, job->direction);
}

static void put_value(const struct sort *job, const struct mr_bound_value *wanted,
                      const struct mr_value *value, struct mr_buffer *key)
{
    if (wanted->type == MR_AS_TEXT || (wanted->type == MR_AS_KEY && wanted->is_cell)) {
        mr_key_put_text(key, value->text, job->direction);
    } else if (wanted->type == MR_AS_NUMBER || !wanted->is_cell) {
        put_number(job, value, key);
    } else {
        size_t start = key->size;
        mr_append_padded(key, value->text);
        for (size_t at = start; job->direction == MR_DESCENDING && at < key->size; at++)
            key->data[at] = (char)~key->data[at];
    }
}

/* Follows what the line is sorted by, if that is not the line itself. */
static void end_record(const struct sort *job, struct mr_slice line, struct mr_task *task)
{
    bool has_values = mr_emitted_size(task) > 0;
    if (has_values && job->unique)
        mr_emit_end_key(task);
    else if (has_values)
        mr_emit_end_group(task);
    mr_key_put_text(&task->records, line, job->direction);
    mr_emit_end(task);
}

static void emit_row(const struct sort *job, const struct mr_batch *batch, size_t row,
                     struct mr_task *task)
{
    struct mr_buffer *key = mr_emit_begin(task);
    for (size_t i = 0; i < batch->width; i++)
        put_value(job, &job->model->values.items[i], &mr_batch_row(batch, row)[i], key);
    end_record(job, batch->lines[row], task);
}

static int emit_number_line(const struct sort *job, const struct mr_batch *batch, size_t row,
                            struct mr_task *task)
{
    static const struct mr_layout one_number = {.width = 1, .marks = "."};
    struct mr_slice line = batch->lines[row];
    struct mr_amount amount = {0};
    struct mr_error fault;
    enum mr_cell_status status = mr_number_parse_plain(line, '.', &amount.number)
                                     ? MR_CELL_READ
                                     : mr_cell_read_number(&one_number, 0, line, &amount);
    if (status == MR_CELL_INEXACT && mr_decimal_holding(amount.nearest, &amount.number))
        status = MR_CELL_READ;
    if (status != MR_CELL_READ && status != MR_CELL_MISSING) {
        mr_cell_refuse_number(&one_number, 0, line, status, &fault);
        mr_error_append(&fault, "; `by` names a column to sort by");
        return mr_reject(task, batch, row, fault.message);
    }
    struct mr_value value = {line, amount.number, status == MR_CELL_MISSING};
    put_number(job, &value, mr_emit_begin(task));
    end_record(job, line, task);
    return 0;
}

static int map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    const struct sort *job = state;
    for (size_t i = 0; i < batch->count; i++) {
        if (job->is_plain) {
            mr_emit(task, batch->lines[i], MR_EMPTY);
        } else if (batch->width > 0 || job->numeric != MR_YES) {
            emit_row(job, batch, i, task);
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
