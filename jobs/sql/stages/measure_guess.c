/* The sample passes through the query's own operators, so its rows are rows of the result. */
#include "common/format/parquet/measure.h"
#include "jobs/operators/operator.h"
#include "jobs/sql/stages/result.h"
#include "jobs/sql/task/sources.h"

/* A few rows of a large table are likely to miss a place that later ones have. */
enum { PROBES = 16, ROWS_MIN = 256 };

struct guess {
    struct mr_operator base;
    struct mr_measurer *measurer;
    uint64_t rows, scanned_rows;
    struct mr_error *error; /* the context's is for faults that the query itself will meet */
};

static int measure_rows(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct guess *guess = (struct guess *)self;
    mr_measurer_add(guess->measurer, chunk);
    guess->rows += chunk->selection.count;
    return 0;
}

/* These return as mr_guess_measure does. */
static int push_sample(struct guess *guess, const struct mr_relation *scan,
                       struct mr_operator *next)
{
    struct mr_operator_context *context = guess->base.context;
    struct mr_scan_request request = mr_request_of_scan(context->arena, scan);
    mr_table_splits splits;
    request.is_sampling = true;
    if (mr_table_sample(context->arena, scan->scan.table, PROBES, &splits, guess->error) != 0)
        return -1;
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < splits.count; i++) {
        struct mr_arena arena = {0};
        struct mr_scan *probe = mr_scan_open(&arena, &request, &splits.items[i]);
        is_sound = mr_scan_next(probe, context->error) <= 0 || next->push(next, &probe->chunk) == 0;
        guess->scanned_rows += probe->rows;
        mr_arena_free(&arena);
    }
    return is_sound;
}

static int push_rows(struct guess *guess, const struct mr_relation *relation,
                     struct mr_operator *next)
{
    struct mr_operator_context *context = guess->base.context;
    switch (relation->kind) {
    case MR_SCAN:
        return push_sample(guess, relation, next);
    case MR_VALUES:
        return mr_values_push(context, relation, next) == 0;
    case MR_FILTER:
        next = mr_filter_new(context, relation, next);
        break;
    case MR_PROJECT:
        next = mr_project_new(context, relation, next);
        break;
    case MR_UNNEST:
        next = mr_unnest_new(context, relation, next);
        break;
    case MR_UNION_ALL:
        break;
    default:
        return 0;
    }
    int result = 1;
    for (size_t i = 0; result == 1 && i < relation->inputs.count; i++)
        result = push_rows(guess, relation->inputs.items[i], next);
    return result;
}

int mr_guess_measure(struct mr_arena *arena, const struct mr_relation *relation, mr_columns columns,
                     struct mr_slice *measure, struct mr_error *error)
{
    struct mr_arena scratch = {0};
    struct mr_error ignored;
    struct mr_budget budget = {.limit = SIZE_MAX};
    struct mr_operator_context context = {&scratch, &ignored, &budget};
    struct guess guess = {
        {measure_rows, .context = &context}, mr_measurer_new(arena, columns), .error = error};
    int result = push_rows(&guess, relation, &guess.base);
    mr_arena_free(&scratch);
    *measure = mr_measurer_result(guess.measurer);
    return result == 1 && guess.rows < MR_MIN(guess.scanned_rows, ROWS_MIN) ? 0 : result;
}
