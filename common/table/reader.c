#include "common/table/reader.h"

#include "common/text/utf8.h"

enum { BATCH_ROWS = 128, BATCH_VALUES = 4096, COMPUTED_SIZE_MAX = 128, LAST_ROWS_BYTES = 128 };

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
        .header =
            layout->header != NULL && layout->width > 1 ? mr_slice_of(layout->header) : MR_EMPTY,
        .computed = mr_buffer_new(arena),
        .scratch = mr_buffer_new(arena),
    };
    mr_buffer_reserve(reader->computed, rows * width * COMPUTED_SIZE_MAX); /* so it never moves */
    if (mr_splitter_open(arena, layout, &reader->splitter, error) != 0)
        return -1;
    return mr_line_buffer_open(arena, file, range, layout, &reader->line_buffer, error);
}

void mr_explain_bad_text(struct mr_slice text, const char *encoding, struct mr_error *error)
{
    if (encoding != NULL)
        mr_error_set(error, MR_ERROR_INPUT, "the text is not %s; is --encoding right?", encoding);
    else if (mr_slice_skip(&text, "PK\3\4") || mr_slice_skip(&text, "\xd0\xcf\x11\xe0"))
        mr_error_set(error, MR_ERROR_INPUT,
                     "this is a workbook or an archive, which no --encoding reads; save it as CSV");
    else
        mr_error_set(error, MR_ERROR_INPUT,
                     "%s is not UTF-8; name the file's encoding with --encoding, such as gbk, "
                     "utf-16 or cp1252",
                     MR_SHOW(text));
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
            mr_condition_test(condition, reader->bound->layout, reader->splitter.cells,
                              reader->scratch, &holds, error);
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
    enum mr_outcome outcome = mr_formula_evaluate(&bound->formula, reader->bound->layout,
                                                  reader->splitter.cells, &value->number, error);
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
            outcome = mr_cell_number(request->layout, column, cells[column], &value->number, error);
        if (MR_UNLIKELY(outcome == MR_BAD))
            return verdict_on(error);
        value->is_missing = outcome == MR_MISSING;
        missing += outcome == MR_MISSING;
    }
    reader->missing_values += missing;
    return KEEP;
}

static enum verdict refuse_width(const struct mr_reader *reader, struct mr_error *error)
{
    const struct mr_layout *layout = reader->bound->layout;
    size_t count = reader->splitter.count;
    mr_error_set(error, MR_ERROR_INPUT, "the row has %zu column%s, not %zu: %s%s", count,
                 count == 1 ? "" : "s", (size_t)layout->width, MR_SHOW(reader->splitter.row),
                 count == 1 ? "; is --separator right?" : "");
    return REJECT;
}

static bool is_word_for_total(struct mr_slice cell, const struct mr_layout *layout)
{
    static const char *const words[] = {
        "total",  "total:", "totals", "subtotal", "grand total", "summe", "gesamt", "合计",
        "合计：", "合计:",  "总计",   "总计：",   "总计:",       "小计",  "汇总"};
    for (size_t i = 0; i < MR_COUNT(words) && !layout->is_exact && !layout->keeps_totals; i++)
        if (mr_utf8_equal_ignoring_case(cell, mr_slice_of(words[i])))
            return true;
    return false;
}

/* Totals in any other form are too like data to refuse, but at a file's end deserve a warning. */
static void look_for_totals(struct mr_reader *reader)
{
    const struct mr_source *source = &reader->line_buffer.source;
    bool has_word = false;
    for (size_t i = 0; source->offset == source->file->size && i < reader->splitter.count; i++)
        has_word |= is_word_for_total(reader->splitter.cells[i], reader->bound->layout);
    reader->possible_totals += has_word;
}

static enum verdict refuse_total(const struct mr_splitter *splitter, struct mr_error *error)
{
    mr_error_set(error, MR_ERROR_INPUT,
                 "%s looks like a row of totals; `where` can leave it out, and --keep-totals reads "
                 "it as data",
                 MR_SHOW(splitter->row));
    return REJECT;
}

static bool has_cell(const struct mr_splitter *splitter, const char *name)
{
    struct mr_slice wanted = mr_slice_of(name);
    for (size_t i = 0; i < splitter->count; i++)
        if (splitter->cells[i].size == wanted.size &&
            mr_utf8_equal_ignoring_case(splitter->cells[i], wanted))
            return true;
    return false;
}

/* Names that are all numbers, such as `0,1`, could as well be a row's values. */
static bool has_every_name(const struct mr_splitter *splitter, mr_texts names)
{
    bool has_word = false;
    MR_EACH(name, names) {
        if (!has_cell(splitter, *name))
            return false;
        has_word |= !mr_has_only_digits(*name);
    }
    return has_word;
}

/* For a row of the header's length. Past a reordered header no row would be read right, so that one
 * cannot be skipped. */
static enum verdict check_for_header(const struct mr_reader *reader, struct mr_error *error)
{
    if (mr_utf8_equal_ignoring_case(reader->splitter.row, reader->header)) {
        mr_error_set(error, MR_ERROR_INPUT, "the row repeats the header; were files joined?");
        return REJECT;
    }
    if (!has_every_name(&reader->splitter, reader->bound->layout->names))
        return KEEP;
    mr_error_set(
        error, MR_ERROR_INPUT,
        "the row repeats the header in another order; if files were joined, give each with -i");
    return STOP;
}

MR_INLINE enum verdict judge_row(struct mr_reader *reader, struct mr_error *error)
{
    const struct mr_splitter *splitter = &reader->splitter;
    const struct mr_layout *layout = reader->bound->layout;
    size_t used = mr_cells_used(splitter->cells, splitter->count);
    if (MR_UNLIKELY(used == 0 && (!layout->is_exact || splitter->count == 0)))
        return DROP;
    reader->records++;
    if (MR_UNLIKELY(splitter->count < layout->width || used > layout->width))
        return refuse_width(reader, error);
    enum verdict verdict = KEEP;
    if (MR_UNLIKELY(reader->header.size > 0 && splitter->row.size == reader->header.size))
        verdict = check_for_header(reader, error);
    if (verdict == KEEP && reader->bound->where.count > 0)
        verdict = filter(reader, error);
    if (verdict != KEEP)
        return verdict;
    /* A spreadsheet's `Total,,,594.5` would count every number twice. */
    if (MR_UNLIKELY(splitter->cells[1].size == 0 && used > 2 &&
                    is_word_for_total(splitter->cells[0], layout)))
        return refuse_total(splitter, error);
    if (MR_UNLIKELY(mr_splitter_left(splitter) < LAST_ROWS_BYTES))
        look_for_totals(reader);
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
    const char *cause =
        "a quote opens here and never closes; with --quotes no, quotes are plain text";
    return reader->reject(reader->owner, reader->splitter.lines, cause) == 0 ? 1 : -1;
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
