/* Joins two tables. Within a key the right rows sort first and are stashed; then each left row
 * meets them all. The stash moves to disk when it is large, so neither side is held in memory.
 * A record's value is the row's other cells, each after a tab. */
#include "jobs/job.h"

enum side { LEFT, RIGHT };
enum kind { INNER, LEFT_OUTER, FULL_OUTER };
static const char *const kinds[] = {"inner", "left", "full", NULL};

struct join {
    mr_texts left, right, on, right_on;
    enum kind kind;

    struct mr_slice blanks[2]; /* the value of a row that is absent */
    struct mr_buffer *key_cells, *scratch;
    struct mr_stash *right_rows;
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
    {MR_PARAMETER(struct join, kind, MR_SETTING_CHOICE), "which rows without a partner are kept",
     "inner", kinds},
    {0},
};

static void want_side(struct mr_setup *setup, enum side side, mr_texts paths, mr_texts key)
{
    struct mr_request *query = &setup->inputs[side].query;
    setup->inputs[side].paths = paths;
    query->is_table = query->wants_columns = query->omits_wanted = true;
    MR_EACH(value, key)
        *MR_PUSH(setup->arena, query->wanted) = (struct mr_wanted){*value, MR_AS_TEXT};
}

static int setup(void *state, struct mr_setup *setup)
{
    struct join *job = state;
    if (job->left.count == 0 && job->right.count == 0)
        return mr_fail(setup->error, MR_ERROR_USAGE, "join needs the parameters left and right");
    if (job->right_on.count > 0 && job->right_on.count != job->on.count)
        return mr_fail(setup->error, MR_ERROR_USAGE, "on and right_on must have as many columns");
    setup->input_count = 2;
    want_side(setup, LEFT, job->left, job->on);
    want_side(setup, RIGHT, job->right, job->right_on.count > 0 ? job->right_on : job->on);
    job->key_cells = mr_buffer_new(setup->arena);
    job->scratch = mr_buffer_new(setup->arena);
    return 0;
}

static int describe(void *state, struct mr_setup *setup)
{
    struct join *job = state;
    for (enum side side = LEFT; side <= RIGHT; side++) {
        size_t width = setup->inputs[side].model.values.count, others = width - job->on.count;
        for (size_t place = side == LEFT ? 0 : job->on.count; place < width; place++)
            mr_declare_value(setup, side, place);
        job->blanks[side] = (struct mr_slice){
            memset(mr_arena_allocate(setup->arena, others, 1), '\t', others), others};
    }
    return 0;
}

static int map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    const struct join *job = state;
    for (size_t i = 0; i < batch->count; i++) {
        const struct mr_value *row = mr_batch_row(batch, i);
        struct mr_buffer *record = mr_emit_begin(task);
        for (size_t place = 0; place < job->on.count; place++)
            mr_key_put_text(record, row[place].text, MR_ASCENDING);
        mr_emit_end_group(task);
        mr_buffer_append_byte(record, (char)(batch->input == LEFT));
        mr_emit_end_key(task);
        for (size_t place = job->on.count; place < batch->width; place++) {
            mr_buffer_append_byte(record, '\t');
            mr_append_cell(record, task->output, row[place].text);
        }
        mr_emit_end(task);
    }
    return 0;
}

static int write_row(const struct join *job, struct mr_slice left, struct mr_slice right,
                     struct mr_task *task)
{
    struct mr_buffer *row = mr_row_cell(task);
    mr_buffer_append(row, mr_buffer_slice(job->key_cells));
    mr_append_padded(row, left);
    mr_append_padded(row, right);
    return mr_row_end(task);
}

static int meet_right_rows(const struct join *job, struct mr_slice left, struct mr_task *task)
{
    struct mr_slice right;
    int more;
    mr_stash_rewind(job->right_rows);
    while ((more = mr_stash_next(job->right_rows, &right, task->error)) == 1)
        if (write_row(job, left, right, task) != 0)
            return -1;
    return more;
}

static int start_key(struct join *job, struct mr_slice key, struct mr_task *task)
{
    job->key_cells->size = 0;
    for (size_t i = 0; i < job->on.count; i++) {
        mr_buffer_append_text(job->key_cells, i > 0 ? "\t" : "");
        mr_append_cell(job->key_cells, task->output,
                       mr_key_take_text(&key, MR_ASCENDING, job->scratch));
    }
    if (job->right_rows == NULL)
        job->right_rows = mr_stash_new(task->arena, task->scratch_folder);
    return mr_stash_clear(job->right_rows, task->error);
}

static int reduce(void *state, struct mr_group *group, struct mr_task *task)
{
    struct join *job = state;
    bool has_rows[2] = {false, false};
    int result = start_key(job, group->key, task);
    while (result == 0 && mr_group_next(group)) {
        enum side side = group->rest.data[0] ? LEFT : RIGHT;
        has_rows[side] = true;
        if (side == RIGHT)
            result = mr_stash_add(job->right_rows, group->value, task->error);
        else if (has_rows[RIGHT])
            result = meet_right_rows(job, group->value, task);
        else if (job->kind != INNER)
            result = write_row(job, group->value, job->blanks[RIGHT], task);
    }
    if (result == 0 && !has_rows[LEFT] && job->kind == FULL_OUTER)
        result = meet_right_rows(job, job->blanks[LEFT], task);
    return result;
}

const struct mr_job mr_join_job = {
    .name = "join",
    .summary = "the rows of two tables that share a key: the key, left's other columns, right's",
    .example = "mrctl run join -p left=orders.csv -p right=users.csv -p on=user -p kind=left",
    .parameters = parameters,
    .state_size = sizeof(struct join),
    .setup = setup,
    .describe = describe,
    .map = map,
    .reduce = reduce,
};
