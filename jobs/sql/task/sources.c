#include "jobs/sql/task/sources.h"

#include "common/column/block.h"

struct mr_scan_request mr_request_of_scan(struct mr_arena *arena, const struct mr_relation *scan)
{
    struct mr_scan_request request = {.table = scan->scan.table,
                                      .filters = scan->scan.filters,
                                      .wants_all_fields = scan->scan.wants_all_fields};
    for (size_t i = 0; i < scan->columns.count; i++) {
        struct mr_scan_column *column = MR_PUSH(arena, request.columns);
        column->field = scan->scan.fields.items[i];
        column->id = scan->columns.items[i].id;
        column->is_key = mr_ids_hold(scan->scan.keys, column->id);
        if (scan->scan.paths.count > 0)
            column->path = scan->scan.paths.items[i];
    }
    return request;
}

static int reject(void *run, const char *path, uint64_t line, const char *cause)
{
    return mr_stage_reject(run, path, line, cause);
}

static void warn(void *run, const char *path, uint64_t line, const char *text)
{
    mr_stage_note(run, path, line, text);
}

static void count(void *owner, const char *counter, uint64_t amount)
{
    const struct mr_stage_run *run = owner;
    mr_count(run->task, counter, amount);
}

static void progress(void *owner)
{
    const struct mr_stage_run *run = owner;
    mr_progress(run->task);
}

/* NULL on failure. */
static struct mr_scan *open_scan(struct mr_arena *arena, struct mr_stage_run *run,
                                 const struct mr_relation *relation,
                                 const struct mr_source_use *use, bool fails_at_bad_record)
{
    mr_stage_files files = {run->files.items + use->first_file, use->file_count};
    struct mr_range range = run->range;
    if (run->files.count > 1)
        range = (struct mr_range){0, files.items[0].stored.size, true};
    struct mr_table_split *split = MR_NEW(arena, struct mr_table_split);
    if (mr_table_split_of(arena, files, run->layouts, range, split, run->task->error) != 0)
        return NULL;
    struct mr_scan_request *request = MR_NEW(arena, struct mr_scan_request);
    *request = mr_request_of_scan(arena, relation);
    request->budget = run->budget;
    request->listener =
        (struct mr_scan_listener){fails_at_bad_record ? NULL : reject, warn, count, progress, run};
    return mr_scan_open(arena, request, split);
}

/* Tells the engine how far the scan came. `result` is the scan's own last one. */
static int close_scan(struct mr_stage_run *run, const struct mr_scan *scan, int result)
{
    run->read.begin = scan->extent.begin;
    run->read.end = scan->extent.end;
    run->read.lines = scan->extent.lines;
    if (result >= 0)
        return 0;
    if (scan->failed_line != 0) {
        run->failed_at.path = mr_arena_text(run->task->arena, scan->file->stored.path);
        run->failed_at.line = scan->failed_line;
    }
    return scan->has_misfit ? mr_stage_refute(run) : -1;
}

static int push_rows(struct mr_stage_run *run, struct mr_scan *scan, bool may_stop,
                     struct mr_operator *next)
{
    int found = 0, pushed = 0;
    while ((found = mr_scan_next(scan, run->task->error)) > 0) {
        if (pushed == 0)
            pushed = next->push(next, &scan->chunk);
        if (pushed < 0 || (pushed == MR_HAS_ENOUGH && may_stop))
            break;
    }
    mr_count(run->task, "MAP_INPUT_RECORDS", scan->rows);
    mr_count(run->task, "MAP_INPUT_BYTES", scan->bytes);
    return close_scan(run, scan, found) != 0 ? -1 : pushed;
}

int mr_scan_push(struct mr_stage_run *run, const struct mr_relation *scan,
                 const struct mr_source_use *use, struct mr_scan_manner manner,
                 struct mr_operator *next)
{
    if (use->file_count == 0)
        return 0;
    struct mr_arena arena = {0}; /* so that the reader's buffers go before the operators finish */
    struct mr_scan *reader = open_scan(&arena, run, scan, use, manner.fails_at_bad_record);
    int result = reader != NULL ? push_rows(run, reader, manner.may_stop, next) : -1;
    mr_arena_free(&arena);
    return result;
}

int mr_survey_split(struct mr_stage_run *run, const struct mr_relation *scan)
{
    struct mr_scan *reader =
        open_scan(run->task->arena, run, scan,
                  &(struct mr_source_use){.file_count = run->files.count}, false);
    struct mr_buffer *survey = mr_buffer_new(run->task->arena);
    if (reader == NULL ||
        close_scan(run, reader, mr_scan_survey(reader, survey, run->task->error)) != 0)
        return -1;
    mr_stage_summarize(run, mr_buffer_slice(survey));
    return 0;
}

static int push_blocks(struct mr_blocks *blocks, struct mr_block_decoder *decoder,
                       mr_numbers places, struct mr_operator *next)
{
    struct mr_vector *vectors = MR_NEW_ARRAY(next->context->arena, struct mr_vector, places.count);
    struct mr_slice block;
    int found = 0;
    while ((found = mr_blocks_next(blocks, &block)) > 0) {
        struct mr_chunk all;
        if (mr_block_decode(decoder, block, &all, next->context->error) != 0)
            return -1;
        for (size_t i = 0; i < places.count; i++)
            vectors[i] = all.vectors[places.items[i]];
        int pushed = next->push(next, &(struct mr_chunk){vectors, places.count, all.selection});
        if (pushed != 0)
            return pushed;
    }
    return found;
}

int mr_exchange_push(struct mr_stage_run *run, const struct mr_relation *exchange,
                     struct mr_operator *next)
{
    struct mr_blocks *blocks;
    if (mr_stage_open_edge(run, exchange->edge, &blocks) != 0)
        return -1;
    struct mr_block_decoder decoder = {0};
    int result = push_blocks(blocks, &decoder, exchange->exchange.places, next);
    mr_block_decoder_free(&decoder);
    return result;
}
