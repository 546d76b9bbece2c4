/* Runs users' commands as mapper, combiner and reducer. Each stage may be absent:
 *
 *     input -> mapper -> combiner -> the engine's sort -> reducer or aggregator -> part file
 */
#include <strings.h>

#include "jobs/stream/aggregator.h"
#include "jobs/stream/combiner.h"
#include "jobs/stream/input.h"
#include "jobs/stream/ordering.h"
#include "jobs/stream/properties.h"

enum { SUPPLIES_MAX = 1000 };

struct stream {
    const char *mapper, *combiner, *reducer;
    uint64_t key_fields;
    mr_texts order_by;
    enum mr_answer header;
    struct mr_supplies supplies;

    struct mr_dialect dialect;
    struct mr_record_form form;
    struct mr_value_aggregator *aggregator;
    bool only_maps;

    struct mr_task *task;
    struct mr_workplace workplace;
    struct mr_stream_input input;
    struct mr_script script, combiner_script;
    struct mr_stream_combiner *gathered;
    struct mr_join output;
    bool has_had_input;
};

#define SUPPLY(name, type, field) #name, type, offsetof(struct stream, supplies.field)

static const struct mr_setting parameters[] = {
    {MR_PARAMETER(struct stream, mapper, MR_SETTING_TEXT),
     "reads the input's lines, and prints KEY<tab>VALUE", .placeholder = "COMMAND"},
    {MR_PARAMETER(struct stream, reducer, MR_SETTING_TEXT),
     "reads those lines in the keys' order; NONE only maps", .placeholder = "COMMAND"},
    {MR_PARAMETER(struct stream, combiner, MR_SETTING_TEXT),
     "folds sorted lines of a mapper into fewer", .placeholder = "COMMAND"},
    {MR_PARAMETER(struct stream, key_fields, MR_SETTING_NUMBER),
     "how many tab-separated fields make a line's key", "1", .least = 1, .most = MR_COLUMNS_MAX},
    {MR_PARAMETER(struct stream, order_by, MR_SETTING_LIST),
     "orders a key's lines by later fields: 2 numeric desc,3", .most = MR_KEY_RANGES_MAX - 1,
     .placeholder = "FIELDS"},
    {MR_PARAMETER(struct stream, header, MR_SETTING_ANSWER),
     "give every mapper its file's first line"},
    {SUPPLY(files, MR_SETTING_FILES, files), "copied to the commands' folder; PATH#NAME renames",
     .most = SUPPLIES_MAX},
    {SUPPLY(archives, MR_SETTING_FILES, archives), "tar or zip files, unpacked there",
     .most = SUPPLIES_MAX},
    {SUPPLY(env, MR_SETTING_LIST, variables), "variables for the commands", .most = SUPPLIES_MAX,
     .placeholder = "A=1,B=2", .is_secret = true},
    /* Hadoop's properties, from `mrctl streaming`. */
    {SUPPLY(hadoop, MR_SETTING_MAP, properties), .is_key_only = true,
     .is_secret_key = mr_property_is_secret},
    {0},
};

static int check_commands(const struct stream *job, struct mr_setup *setup)
{
    const char *commands[] = {job->mapper, job->combiner, job->reducer};
    for (size_t i = 0; i < MR_COUNT(commands); i++)
        if (commands[i] != NULL && mr_command_words(setup->arena, commands[i]).count == 0)
            return mr_fail(setup->error, MR_ERROR_USAGE, "%s is not a command",
                           MR_SHOW(mr_slice_of(commands[i])));
    if (job->only_maps && job->combiner != NULL)
        return mr_fail(setup->error, MR_ERROR_USAGE, "a job that only maps runs no combiner");
    if (job->only_maps && (job->key_fields > 1 || job->order_by.count > 0))
        return mr_fail(setup->error, MR_ERROR_USAGE,
                       "a job that only maps sorts nothing; drop key_fields and order_by");
    if (job->header == MR_YES && job->mapper == NULL)
        return mr_fail(setup->error, MR_ERROR_USAGE,
                       "header=true needs a mapper to give it to; --skip-lines 1 drops a header");
    return 0;
}

/* Hadoop cuts a file whatever it holds, and scripts that were written for it expect that. */
static enum mr_header_use header_use(const struct stream *job)
{
    if (job->header == MR_YES)
        return MR_HEADER_FOR_EACH_MAP;
    return job->header == MR_UNANSWERED && job->mapper != NULL && !job->dialect.is_hadoop
               ? MR_HEADER_STAYS_WITH_ROWS
               : MR_HEADER_IS_A_LINE;
}

static void describe_tasks(const struct stream *job, struct mr_setup *setup)
{
    const struct mr_dialect *dialect = &job->dialect;
    setup->only_maps = job->only_maps;
    setup->is_nondeterministic = job->mapper != NULL || job->combiner != NULL;
    setup->default_reducers = 1;
    setup->has_plain_part_names = dialect->is_hadoop;
    setup->omits_empty_parts = dialect->omits_empty_parts;
    setup->header_use = header_use(job);
    setup->splitting = (struct mr_splitting){
        .keeps_files_apart = true,
        .starts_with_largest_file = dialect->is_hadoop && job->only_maps,
        .lines_per_map = dialect->lines_per_map,
        .maps = dialect->maps,
        .least_size = dialect->least_split_size,
    };
}

static int setup(void *state, struct mr_setup *setup)
{
    struct stream *job = state;
    if (mr_supplies_check(setup->arena, &job->supplies, setup->error) != 0 ||
        mr_dialect_read(setup->arena, job->supplies.properties, job->mapper != NULL, &job->dialect,
                        setup->error) != 0)
        return -1;
    if (!job->dialect.is_hadoop && mr_ordering_apply(setup->arena, job->key_fields, job->order_by,
                                                     &job->dialect, setup->error) != 0)
        return -1;
    const char *reducer = job->reducer != NULL ? job->reducer : "";
    bool aggregates = job->dialect.is_hadoop && strcasecmp(reducer, "aggregate") == 0;
    job->only_maps = job->dialect.has_no_reduces || strcmp(reducer, "NONE") == 0;
    job->form = mr_record_form_choose(&job->dialect, aggregates, setup);
    job->aggregator = aggregates ? mr_value_aggregator_new(setup->arena, job->form) : NULL;
    job->reducer = aggregates ? NULL : job->reducer;
    describe_tasks(job, setup);
    return check_commands(job, setup);
}

MR_INLINE int write_row(struct stream *job, struct mr_pair pair)
{
    mr_line_join(&job->output, pair, mr_row_cell(job->task));
    return mr_row_end(job->task);
}

MR_INLINE int emit(struct stream *job, struct mr_pair pair)
{
    return job->aggregator != NULL ? mr_value_aggregator_emit(job->form, pair, job->task)
                                   : mr_record_emit(job->form, pair, job->task);
}

MR_INLINE int take_mapped(struct stream *job, struct mr_pair pair)
{
    return job->only_maps          ? write_row(job, pair)
           : job->gathered != NULL ? mr_stream_combiner_add(job->gathered, pair)
                                   : emit(job, pair);
}

MR_INLINE int take_each(struct stream *job, struct mr_slice text, const struct mr_cut *cut,
                        int (*take)(struct stream *job, struct mr_pair pair))
{
    struct mr_lines lines = mr_lines_of(text, &job->dialect);
    for (struct mr_slice line; mr_lines_next(&lines, &line);)
        if (take(job, mr_line_cut(cut, line)) != 0)
            return -1;
    return 0;
}

static int take_from_mapper(void *state, struct mr_slice lines)
{
    struct stream *job = state;
    return take_each(job, lines, &job->dialect.map_output, take_mapped);
}

static int take_from_combiner(void *state, struct mr_slice lines)
{
    struct stream *job = state;
    return take_each(job, lines, &job->dialect.combiner_output, emit);
}

/* Hadoop starts a reducer that gets no input, but drops what it prints. */
static int take_from_reducer(void *state, struct mr_slice lines)
{
    struct stream *job = state;
    return job->dialect.is_hadoop && !job->has_had_input
               ? 0
               : take_each(job, lines, &job->dialect.reduce_output, write_row);
}

/* A row has no value if the last cut that it went through gave none. */
static struct mr_join join_of_rows(const struct stream *job)
{
    struct mr_join join = job->dialect.output;
    if (!job->only_maps && job->reducer != NULL)
        join.omits_value = job->dialect.reduce_output.key_fields == 0;
    else if (job->mapper != NULL && job->aggregator == NULL)
        join.omits_value = job->dialect.map_output.key_fields == 0;
    return join;
}

static int start_map(struct stream *job)
{
    job->script = (struct mr_script){&job->workplace, "mapper", job->mapper, take_from_mapper, job};
    job->combiner_script =
        (struct mr_script){&job->workplace, "combiner", job->combiner, take_from_combiner, job};
    if (job->combiner != NULL)
        job->gathered = mr_stream_combiner_new(job->form, &job->combiner_script);
    return mr_stream_input_open(&job->dialect,
                                job->mapper == NULL || !job->dialect.map_input.omits_key, job->task,
                                &job->input);
}

static int start(void *state, struct mr_task *task)
{
    struct stream *job = state;
    bool runs_commands =
        task->facts.is_map ? job->mapper != NULL || job->combiner != NULL : job->reducer != NULL;
    if (task->facts.job_id == 0) /* nor does it know that our maps may differ between attempts */
        return mr_fail(task->error, MR_ERROR_USAGE, "the master is too old for stream; upgrade it");
    job->task = task;
    job->output = join_of_rows(job);
    job->script =
        (struct mr_script){&job->workplace, "reducer", job->reducer, take_from_reducer, job};
    if ((runs_commands &&
         mr_workplace_open(task, &job->dialect, &job->supplies, &job->workplace) != 0) ||
        (task->facts.is_map && start_map(job) != 0))
        return -1;
    if (job->script.command != NULL && mr_script_start(&job->script) != 0)
        return -1;
    if (task->facts.header.data != NULL) {
        mr_buffer_append(&job->script.input, task->facts.header);
        mr_buffer_append_byte(&job->script.input, '\n');
    }
    return 0;
}

static int map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    struct stream *job = state;
    for (size_t i = 0; i < batch->count; i++) {
        struct mr_pair pair = mr_stream_input_pair(&job->input, batch->lines[i]);
        if ((job->mapper != NULL ? mr_script_put(&job->script, &job->dialect.map_input, pair)
                                 : take_mapped(job, pair)) != 0)
            return -1;
    }
    return 0;
}

static uint64_t partition(void *state, struct mr_slice partition_part, uint64_t reducers)
{
    return mr_record_partition(((struct stream *)state)->form, partition_part, reducers);
}

static int reduce(void *state, struct mr_group *group, struct mr_task *task)
{
    struct stream *job = state;
    struct mr_pair pair;
    job->has_had_input = true;
    if (job->aggregator != NULL)
        return mr_value_aggregator_reduce(job->aggregator, group, &pair, task->error) != 0
                   ? -1
                   : write_row(job, pair);
    while (mr_group_next(group)) {
        pair = mr_record_pair(job->form, group);
        if ((job->reducer != NULL ? mr_script_put(&job->script, &job->dialect.reduce_input, pair)
                                  : write_row(job, pair)) != 0)
            return -1;
    }
    return 0;
}

static int finish(void *state, struct mr_task *task)
{
    struct stream *job = state;
    if ((job->script.command != NULL && mr_script_finish(&job->script) != 0) ||
        (job->gathered != NULL && mr_stream_combiner_flush(job->gathered) != 0))
        return -1;
    return job->workplace.task != NULL ? mr_workplace_close(&job->workplace) : 0;
}

const struct mr_job mr_stream_job = {
    .name = "stream",
    .runs_commands = true,
    .summary = "your own commands as mapper and reducer, in any language",
    .example = "mrctl run stream -i logs/ -p files=map.py -p mapper=./map.py -p 'reducer=uniq -c'",
    .parameters = parameters,
    .state_size = sizeof(struct stream),
    .setup = setup,
    .start = start,
    .map = map,
    .finish_map = finish,
    .partition = partition,
    .reduce = reduce,
    .finish = finish,
};
