/* Joins two tables. Within a key the right rows sort first and are stashed; then each left row
 * meets them all. The stash moves to disk when it is large, so neither side is held in memory.
 * Rows with an empty cell in their key match nothing, and share the key whose cells are all empty.
 *
 * A record's value is the size of the key's cells as they print, those cells, and then the row's
 * others, each after a tab. Where the record's own key spells them, the size is 0. */
#include "common/config/format.h"
#include "jobs/job.h"

enum side { LEFT, RIGHT };
enum kind { INNER, LEFT_OUTER, FULL_OUTER, ANTI };
static const char *const kinds[] = {"inner", "left", "full", "anti", NULL};

/* What follows the key, and so the order in which a key's rows arrive. */
enum tag { KEYLESS_LEFT, KEYLESS_RIGHT, KEYED_RIGHT, KEYED_LEFT };

struct join {
    mr_texts left, right, on, right_on;
    const struct mr_node *left_format, *right_format;
    enum kind kind;

    const struct mr_input *inputs;
    struct mr_slice blanks[2]; /* the other cells of a row that is absent */
    struct mr_buffer *key_cells, *scratch;
    struct mr_stash *right_rows;
    uint64_t matched, unmatched[2];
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

static int want_side(struct mr_setup *setup, enum side side, mr_texts paths, mr_texts key,
                     const struct mr_node *format)
{
    struct mr_request *query = &setup->inputs[side].query;
    struct mr_format checked;
    setup->inputs[side].paths = paths;
    query->format = format;
    query->is_table = query->wants_columns = query->omits_wanted = true;
    MR_EACH(value, key)
        *MR_PUSH(setup->arena, query->wanted) = (struct mr_wanted){*value, MR_AS_TEXT};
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
    job->key_cells = mr_buffer_new(setup->arena);
    job->scratch = mr_buffer_new(setup->arena);
    if (want_side(setup, LEFT, job->left, job->on, job->left_format) != 0)
        return -1;
    return want_side(setup, RIGHT, job->right, job->right_on.count > 0 ? job->right_on : job->on,
                     job->right_format);
}

static int describe(void *state, struct mr_setup *setup)
{
    struct join *job = state;
    job->inputs = setup->inputs;
    job->blanks[RIGHT] = MR_EMPTY;
    for (enum side side = LEFT; side <= (job->kind == ANTI ? LEFT : RIGHT); side++) {
        size_t width = setup->inputs[side].model.values.count, others = width - job->on.count;
        for (size_t place = side == LEFT ? 0 : job->on.count; place < width; place++)
            mr_declare_value(setup, side, place);
        job->blanks[side] = (struct mr_slice){
            memset(mr_arena_allocate(setup->arena, others, 1), '\t', others), others};
    }
    return 0;
}

static bool has_empty_cell(const struct mr_value *key, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (key[i].text.size == 0)
            return true;
    return false;
}

/* Returns whether the key's cells are spelt otherwise in the row. */
static bool put_key(const struct join *job, enum side side, const struct mr_value *row,
                    bool is_keyless, struct mr_buffer *record)
{
    const struct mr_bound_request *model = &job->inputs[side].model;
    bool is_respelt = false;
    for (size_t place = 0; place < job->on.count; place++) {
        const struct mr_formula *formula = &model->values.items[place].formula;
        struct mr_slice text = is_keyless ? MR_EMPTY : row[place].text;
        if (formula->is_column)
            text = mr_cell_as_key(model->layout, formula->column, text);
        mr_key_put_text(record, text, MR_ASCENDING);
        is_respelt |= text.size != row[place].text.size;
    }
    return is_respelt;
}

static void put_cells(const struct mr_value *values, size_t from, size_t to,
                      struct mr_buffer *record, const struct mr_task *task)
{
    for (size_t place = from; place < to; place++) {
        if (place > 0)
            mr_buffer_append_byte(record, '\t');
        mr_append_cell(record, task->output, values[place].text);
    }
}

static void emit_row(const struct join *job, enum side side, const struct mr_value *row,
                     size_t width, struct mr_task *task)
{
    static const enum tag tags[2][2] = {{KEYED_LEFT, KEYED_RIGHT}, {KEYLESS_LEFT, KEYLESS_RIGHT}};
    bool is_keyless = has_empty_cell(row, job->on.count);
    struct mr_buffer *record = mr_emit_begin(task);
    bool is_respelt = put_key(job, side, row, is_keyless, record);
    mr_emit_end_group(task);
    mr_buffer_append_byte(record, (char)tags[is_keyless][side]);
    mr_emit_end_key(task);
    mr_buffer_reserve(record, sizeof(uint32_t));
    size_t start = record->size += sizeof(uint32_t);
    put_cells(row, 0, is_respelt ? job->on.count : 0, record, task);
    mr_store32(record->data + start - sizeof(uint32_t), (uint32_t)(record->size - start));
    if (side == LEFT || job->kind != ANTI)
        put_cells(row, job->on.count, width, record, task);
    mr_emit_end(task);
}

static int map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    for (size_t i = 0; i < batch->count; i++)
        emit_row(state, (enum side)batch->input, mr_batch_row(batch, i), batch->width, task);
    return 0;
}

struct cells {
    struct mr_slice key, others;
};

static struct cells cells_of(const struct join *job, struct mr_slice value)
{
    struct mr_slice key = {value.data + sizeof(uint32_t), mr_load32(value.data)};
    return (struct cells){key.size > 0 ? key : mr_buffer_slice(job->key_cells),
                          mr_slice_from(value, sizeof(uint32_t) + key.size)};
}

static int write_row(struct mr_slice key, struct mr_slice left, struct mr_slice right,
                     struct mr_task *task)
{
    struct mr_buffer *row = mr_row_cell(task);
    mr_buffer_append(row, key);
    mr_buffer_append(row, left);
    mr_buffer_append(row, right);
    return mr_row_end(task);
}

static int write_unmatched(const struct join *job, enum side side, struct mr_slice value,
                           struct mr_task *task)
{
    struct cells row = cells_of(job, value);
    if (side == LEFT)
        return job->kind != INNER ? write_row(row.key, row.others, job->blanks[RIGHT], task) : 0;
    return job->kind == FULL_OUTER ? write_row(row.key, job->blanks[LEFT], row.others, task) : 0;
}

/* Writes each stashed row beside `left`, or alone if that is NULL. */
static int write_right_rows(const struct join *job, const struct cells *left, struct mr_task *task)
{
    struct mr_slice value;
    int more;
    mr_stash_rewind(job->right_rows);
    while ((more = mr_stash_next(job->right_rows, &value, task->error)) == 1)
        if ((left != NULL ? write_row(left->key, left->others, cells_of(job, value).others, task)
                          : write_unmatched(job, RIGHT, value, task)) != 0)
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
    uint64_t stashed = 0, matched = 0;
    int result = start_key(job, group->key, task);
    while (result == 0 && mr_group_next(group)) {
        enum tag tag = (enum tag)group->rest.data[0];
        if (tag == KEYED_RIGHT) {
            stashed++;
            result =
                job->kind != ANTI ? mr_stash_add(job->right_rows, group->value, task->error) : 0;
        } else if (stashed > 0) {
            struct cells left = cells_of(job, group->value);
            matched++;
            result = write_right_rows(job, &left, task);
        } else {
            enum side side = tag == KEYLESS_RIGHT ? RIGHT : LEFT;
            job->unmatched[side]++;
            result = write_unmatched(job, side, group->value, task);
        }
    }
    job->matched += matched;
    job->unmatched[RIGHT] += matched == 0 ? stashed : 0;
    return result == 0 && matched == 0 && job->kind == FULL_OUTER
               ? write_right_rows(job, NULL, task)
               : result;
}

static int finish(void *state, struct mr_task *task)
{
    const struct join *job = state;
    mr_count(task, MR_LEFT_MATCHED, job->matched);
    mr_count(task, MR_LEFT_UNMATCHED, job->unmatched[LEFT]);
    mr_count(task, MR_RIGHT_UNMATCHED, job->unmatched[RIGHT]);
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
    .map = map,
    .reduce = reduce,
    .finish = finish,
};
