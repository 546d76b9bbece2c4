/* Statistics from a few rows at fixed places of each table, so they depend on its files alone. */
#include <math.h>
#include <stdlib.h>

#include "common/column/hash.h"
#include "common/expression/evaluator.h"
#include "common/expression/memo.h"
#include "common/format/file_format.h"
#include "jobs/sql/rewrite/estimate.h"
#include "jobs/sql/rewrite/rewrite.h"
#include "jobs/sql/task/sources.h"

enum { PROBES_MAX = 16, SAMPLED_ROWS = 4096, CELLS_MAX = 1 << 18 };

struct column_sample {
    /* One hash for each run of equal values. Neighbours often agree, as the lines of an order do,
     * and that says nothing about the rest of the table. */
    mr_numbers runs;
    uint64_t bytes;
};

struct sample {
    struct mr_arena arena;
    struct column_sample *columns;
    struct mr_evaluator *filter; /* NULL if there is none, or if it has failed */
    uint64_t rows, kept_rows;
};

static void add_column(struct sample *sample, struct column_sample *column,
                       const struct mr_vector *vector, struct mr_selection rows)
{
    uint64_t hashes[MR_CHUNK_ROWS];
    mr_hash_vector(vector, rows, true, hashes);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = mr_selected_row(rows, i);
        if (i == 0 || hashes[i] != hashes[i - 1])
            *MR_PUSH(&sample->arena, column->runs) = hashes[i];
        column->bytes += MR_USUAL_WIDTH;
        if (vector->form == MR_FORM_TEXTS && !mr_is_null(vector, row))
            column->bytes += vector->texts[row].size;
    }
}

static void add_chunk(struct sample *sample, const struct mr_chunk *chunk)
{
    for (size_t i = 0; i < chunk->width; i++)
        add_column(sample, &sample->columns[i], &chunk->vectors[i], chunk->selection);
    sample->rows += chunk->selection.count;
    struct mr_selection kept = {0};
    struct mr_error ignored; /* the query itself will meet that row, and say where it is */
    if (sample->filter != NULL && mr_evaluate_filter(sample->filter, chunk, &kept, &ignored) != 0)
        sample->filter = NULL;
    sample->kept_rows += kept.count;
}

static void probe(struct sample *sample, const struct mr_scan_request *request,
                  const struct mr_table_split *split, uint64_t rows)
{
    struct mr_arena arena = {0};
    struct mr_scan *scan = mr_scan_open(&arena, request, split);
    struct mr_error ignored;
    uint64_t end = sample->rows + rows;
    while (sample->rows < end && mr_scan_next(scan, &ignored) > 0) {
        struct mr_chunk chunk = scan->chunk;
        chunk.selection.count = MR_MIN(chunk.selection.count, end - sample->rows);
        add_chunk(sample, &chunk);
    }
    mr_arena_free(&arena);
}

/* The number of equally likely values from which so many draws would show so many different ones.
 */
static double values_behind(mr_numbers draws, double most)
{
    struct mr_memo met = {0};
    MR_EACH(draw, draws)
        mr_memo_add(&met, *draw | 1);
    double seen = (double)met.count;
    mr_memo_free(&met);
    double low = seen, high = fmax(most, seen);
    while (high > low * 1.01) {
        double middle = sqrt(low * high);
        if (-middle * expm1(-(double)draws.count / middle) < seen)
            low = middle;
        else
            high = middle;
    }
    return high;
}

static void conclude(struct mr_plan *plan, const struct sample *sample,
                     const struct mr_relation *scan, struct mr_relation *filter)
{
    double rows = (double)sample->rows;
    for (size_t i = 0; i < scan->columns.count; i++) {
        const struct column_sample *column = &sample->columns[i];
        struct mr_column_statistics *statistics = mr_statistics_of(plan, scan->columns.items[i].id);
        statistics->distinct =
            values_behind(column->runs, scan->rows * (double)column->runs.count / rows);
        statistics->width = (double)column->bytes / rows;
    }
    if (filter != NULL && sample->filter != NULL)
        filter->selectivity = fmax((double)sample->kept_rows, 0.5) / rows;
}

/* A probe of Parquet expands whole pages, and so costs as much as scanning 100,000 rows. */
static size_t probes_of(const struct mr_table *table)
{
    enum { PROBES_MIN = 3, ROWS_FOR_A_PROBE = 2000000 };
    if (table->format != mr_file_format_of(MR_INPUT_PARQUET))
        return PROBES_MAX;
    return MR_MIN(MR_MAX(table->rows / ROWS_FOR_A_PROBE, PROBES_MIN), PROBES_MAX);
}

static int sample_scan(struct mr_plan *plan, const struct mr_relation *scan,
                       struct mr_relation *filter, struct mr_error *error)
{
    struct sample sample = {0};
    sample.columns = MR_NEW_ARRAY(&sample.arena, struct column_sample, scan->columns.count);
    if (filter != NULL)
        sample.filter = mr_evaluator_new(&sample.arena, scan->columns, filter->conditions);
    struct mr_scan_request request = mr_request_of_scan(&sample.arena, scan);
    request.is_sampling = true;
    request.filters = (mr_expressions){0};
    mr_table_splits splits = {0};
    int result = mr_table_sample(&sample.arena, scan->scan.table, probes_of(scan->scan.table),
                                 &splits, error);
    size_t rows = MR_MIN(SAMPLED_ROWS, CELLS_MAX / (scan->columns.count + 1));
    for (size_t i = 0; result == 0 && i < splits.count; i++)
        probe(&sample, &request, &splits.items[i], 1 + rows / splits.count);
    if (result == 0 && sample.rows > 0)
        conclude(plan, &sample, scan, filter);
    mr_arena_free(&sample.arena);
    return result;
}

static void name_columns(struct mr_plan *plan, const struct mr_relation *scan)
{
    for (size_t i = 0; i < scan->columns.count; i++) {
        const char *name = scan->scan.table->columns.items[scan->scan.fields.items[i]].name;
        if (scan->scan.paths.count > 0 && scan->scan.paths.items[i].count > 0)
            name = mr_arena_format(plan->arena, "%s.%s", name,
                                   mr_texts_join(plan->arena, scan->scan.paths.items[i], "."));
        *mr_statistics_of(plan, scan->columns.items[i].id) =
            (struct mr_column_statistics){name, scan->rows, scan->rows};
    }
}

/* `filter` is the relation above, if that is one. A scan gets its conditions, to skip by. */
static int visit(struct mr_plan *plan, struct mr_relation *relation, struct mr_relation *filter,
                 bool reads_samples, struct mr_error *error)
{
    MR_EACH(input, relation->inputs)
        if (visit(plan, *input, relation->kind == MR_FILTER ? relation : NULL, reads_samples,
                  error) != 0)
            return -1;
    if (relation->kind != MR_SCAN)
        return 0;
    if (filter != NULL) {
        MR_EACH(condition, filter->conditions)
            if (!(*condition)->is_risky)
                *MR_PUSH(plan->arena, relation->scan.filters) = *condition;
    }
    /* Risky ones too, such as a cast of month=01: where one fails, the file stays. */
    if (mr_table_prune(plan->arena, relation->scan.table, relation->columns, relation->scan.fields,
                       filter != NULL ? filter->conditions : (mr_expressions){0},
                       &relation->scan.table, error) != 0)
        return -1;
    relation->rows = fmax((double)relation->scan.table->rows, 1);
    name_columns(plan, relation);
    return reads_samples ? sample_scan(plan, relation, filter, error) : 0;
}

static void find_join(void *has_join, struct mr_relation *relation)
{
    *(bool *)has_join |= relation->kind == MR_JOIN;
}

int mr_sample_tables(struct mr_plan *plan, struct mr_error *error)
{
    bool has_join = false;
    mr_plan_walk(plan, find_join, &has_join);
    MR_EACH(tree, plan->trees)
        if (*tree != NULL && visit(plan, *tree, NULL, has_join, error) != 0)
            return -1;
    return 0;
}
