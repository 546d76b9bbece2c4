#include "common/table/reader.h"

#include "common/text/utf8.h"

enum { BATCH_ROWS = 128, BATCH_VALUES = 4096, COMPUTED_SIZE_MAX = 128 };

enum verdict { STOP = -1, KEEP, DROP, REJECT };

int mr_reader_open(struct mr_arena *arena, const struct mr_stored_file *file, struct mr_range range,
                   const struct mr_request *query, const struct mr_bound_request *bound,
                   struct mr_reader *reader, struct mr_error *error)
{
    const struct mr_layout *layout = bound->layout;
    size_t width = bound->values.count;
    size_t rows = MR_MIN(BATCH_ROWS, 1 + BATCH_VALUES / (1 + width));
    *reader = (struct mr_reader){
        .batch = {.width = width,
                  .values = MR_NEW_ARRAY(arena, struct mr_value, rows * width),
                  .lines = MR_NEW_ARRAY(arena, struct mr_slice, rows),
                  .line_numbers = MR_NEW_ARRAY(arena, uint64_t, rows)},
        .query = query,
        .bound = bound,
        .capacity = rows,
        .skip_lines = range.begin == 0 ? layout->skip_lines : 0,
        .computed = mr_buffer_new(arena),
        .scratch = mr_buffer_new(arena),
    };
    mr_buffer_reserve(reader->computed, rows * width * COMPUTED_SIZE_MAX); /* so it never moves */
    if (mr_splitter_open(arena, layout, &reader->splitter, error) != 0 ||
        (query->is_table && mr_row_judge_open(arena, layout, &reader->judge, error) != 0))
        return -1;
    reader->row = (struct mr_row){layout, reader->splitter.cells,
                                  MR_NEW_ARRAY(arena, mr_currency, layout->width)};
    for (size_t column = 0; column < layout->width; column++)
        reader->row.currencies[column] = mr_layout_currency(layout, column);
    return mr_line_buffer_open(arena, file, range, layout, &reader->line_buffer, error);
}

/* An error of usage, such as a date that needs --date-order, is not skipped as a bad record. */
static enum verdict verdict_on(const struct mr_error *error)
{
    return error->kind == MR_ERROR_USAGE ? STOP : REJECT;
}

static enum verdict filter(struct mr_reader *reader, struct mr_error *error)
{
    MR_EACH(condition, reader->bound->where) {
        bool holds;
        enum mr_outcome outcome =
            mr_condition_test(condition, &reader->row, reader->scratch, &holds, error);
        if (outcome == MR_BAD)
            return verdict_on(error);
        reader->missing_values += outcome == MR_MISSING;
        if (!holds)
            return DROP;
    }
    return KEEP;
}

static enum mr_outcome compute(struct mr_reader *reader, const struct mr_bound_value *bound,
                               struct mr_value *value, struct mr_error *error)
{
    struct mr_buffer *computed = reader->computed;
    size_t start = computed->size;
    enum mr_outcome outcome =
        mr_formula_evaluate(&bound->formula, &reader->row, &value->number, error);
    if (outcome == MR_PRESENT && bound->type == MR_AS_TEXT)
        mr_formula_print(&bound->formula, value->number, reader->query->places, computed);
    value->text = (struct mr_slice){computed->data + start, computed->size - start};
    return outcome;
}

MR_INLINE enum verdict read_values(struct mr_reader *reader, struct mr_error *error)
{
    const struct mr_bound_request *request = reader->bound;
    const struct mr_slice *cells = reader->splitter.cells;
    struct mr_value *value = reader->batch.values + reader->batch.count * reader->batch.width;
    uint64_t missing = 0;
    for (size_t i = 0, width = reader->batch.width; i < width; i++, value++) {
        const struct mr_bound_value *bound = &request->values.items[i];
        size_t column = bound->formula.column;
        enum mr_outcome outcome = MR_PRESENT;
        value->text = cells[column];
        if (!bound->formula.is_column)
            outcome = compute(reader, bound, value, error);
        else if (bound->type == MR_AS_NUMBER)
            outcome = mr_row_number(&reader->row, column, &value->number, error);
        if (MR_UNLIKELY(outcome == MR_BAD))
            return verdict_on(error);
        value->is_missing = outcome == MR_MISSING;
        missing += outcome == MR_MISSING;
    }
    reader->missing_values += missing;
    return KEEP;
}

/* A row of totals that `where` leaves out does no harm. */
static enum verdict judge_odd_row(struct mr_reader *reader, struct mr_error *error)
{
    struct mr_error ignored;
    enum mr_row_verdict verdict =
        mr_row_judge(&reader->judge, &reader->splitter, &reader->line_buffer, error);
    reader->records += verdict != MR_ROW_IS_BLANK && verdict != MR_ROW_IS_DATA;
    switch (verdict) {
    case MR_ROW_IS_DATA:
        return KEEP;
    case MR_ROW_IS_BLANK:
        return DROP;
    case MR_ROW_IS_TOTAL:
        reader->dropped_totals += reader->bound->layout->drops_totals;
        return reader->bound->layout->drops_totals || filter(reader, &ignored) == DROP ? DROP
                                                                                       : REJECT;
    case MR_ROW_IS_BAD:
        return REJECT;
    case MR_ROW_IS_FATAL:
        break;
    }
    return STOP;
}

MR_INLINE enum verdict judge_row(struct mr_reader *reader, struct mr_error *error)
{
    enum verdict verdict = KEEP;
    if (MR_UNLIKELY(
            !mr_row_is_plainly_data(&reader->judge, &reader->splitter, &reader->line_buffer)) &&
        (verdict = judge_odd_row(reader, error)) != KEEP)
        return verdict;
    reader->records++;
    if (reader->bound->where.count > 0 && (verdict = filter(reader, error)) != KEEP)
        return verdict;
    return read_values(reader, error);
}

MR_INLINE enum verdict read_record(struct mr_reader *reader, struct mr_error *error)
{
    struct mr_splitter *splitter = &reader->splitter;
    enum mr_row_status status = MR_ROW_READ;
    if (reader->query->is_table)
        status = mr_splitter_take_row(splitter, error);
    else
        mr_splitter_take_line(splitter);
    reader->is_quote_open = status == MR_ROW_OPEN;
    if (MR_UNLIKELY(status == MR_ROW_OPEN))
        return DROP;
    if (MR_UNLIKELY(!reader->is_valid_text && !mr_utf8_is_valid(splitter->row))) {
        mr_explain_bad_text(splitter->row, reader->bound->layout->encoding, error);
        status = MR_ROW_FAULTY;
    }
    if (MR_LIKELY(status == MR_ROW_READ && reader->query->is_table))
        return judge_row(reader, error);
    reader->records++;
    return status == MR_ROW_READ ? KEEP : REJECT;
}

static int fill_batch(struct mr_reader *reader, struct mr_error *error)
{
    struct mr_splitter *splitter = &reader->splitter;
    struct mr_batch *batch = &reader->batch;
    while (splitter->lines < reader->skip_lines && mr_splitter_left(splitter) > 0)
        mr_splitter_take_line(splitter);
    while (batch->count < reader->capacity && mr_splitter_left(splitter) > 0 &&
           !reader->is_quote_open) {
        uint64_t line = splitter->lines + 1;
        size_t computed_size = reader->computed->size;
        enum verdict verdict = read_record(reader, error);
        if (MR_LIKELY(verdict == KEEP)) {
            batch->lines[batch->count] = splitter->row;
            batch->line_numbers[batch->count++] = line;
            continue;
        }
        reader->computed->size = computed_size;
        reader->failed_line = verdict == STOP ? line : 0;
        if (verdict == STOP ||
            (verdict == REJECT && reader->reject(reader->owner, line, error->message) != 0))
            return -1;
    }
    return 1;
}

static int reject_open_quote(struct mr_reader *reader)
{
    mr_splitter_start(&reader->splitter, reader->line_buffer.text);
    mr_splitter_take_line(&reader->splitter);
    reader->records++;
    struct mr_error fault;
    mr_error_set(&fault, MR_ERROR_INPUT, "a quote opens here and never closes; %s",
                 mr_advice_on_quotes(reader->bound->layout, reader->splitter.row));
    return reader->reject(reader->owner, reader->splitter.lines, fault.message) == 0 ? 1 : -1;
}

static int load_text(struct mr_reader *reader, struct mr_error *error)
{
    struct mr_line_buffer *line_buffer = &reader->line_buffer;
    size_t kept = mr_splitter_left(&reader->splitter);
    bool is_unfinished = kept > 0 || reader->splitter.lines < reader->skip_lines;
    int more = is_unfinished && !reader->stays_in_range
                   ? mr_line_buffer_overrun(line_buffer, kept, error)
                   : mr_line_buffer_advance(line_buffer, kept, error);
    reader->is_quote_open = false;
    reader->failed_line = line_buffer->is_overlong ? reader->splitter.lines + 1 : 0;
    if (more == 0 && kept > 0 && !reader->stays_in_range)
        return reject_open_quote(reader);
    if (more == 1) {
        bool must_be_utf8 = reader->query->is_table || reader->bound->layout->encoding != NULL;
        reader->is_valid_text = !must_be_utf8 || mr_utf8_is_valid(line_buffer->text);
        mr_splitter_start(&reader->splitter, line_buffer->text);
    }
    return more;
}

int mr_reader_next(struct mr_reader *reader, struct mr_error *error)
{
    reader->batch.count = reader->computed->size = 0;
    if (reader->is_quote_open || mr_splitter_left(&reader->splitter) == 0) {
        int more = load_text(reader, error);
        if (more != 1)
            return more;
    }
    return fill_batch(reader, error);
}
