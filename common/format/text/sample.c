#include "common/format/text/sample.h"

#include "common/format/text/footer.h"
#include "common/format/text/splitter.h"

enum { SAMPLE_ROWS = 200, SAMPLE_CELLS = 100000, ENOUGH_LINES = 8, SAMPLE_BYTES = 64 * 1024 };

static size_t count_filled_lines(struct mr_slice text)
{
    size_t count = 0;
    bool is_filled = false;
    for (size_t at = 0; at < text.size && count < ENOUGH_LINES; at++) {
        bool ends = mr_is_line_end(text.data[at]);
        count += ends && is_filled;
        is_filled = !ends && (is_filled || !mr_is_blank(text.data[at]));
    }
    return count;
}

static bool may_end_in_quotes(struct mr_slice text)
{
    size_t quotes = 0;
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, '"', (size_t)(end - at))) != NULL; at++)
        quotes++;
    return quotes % 2 != 0;
}

static struct mr_slice after_lines(struct mr_slice text, uint64_t count)
{
    const char *at = text.data, *end = text.data + text.size;
    for (; count > 0 && at < end; count--) {
        struct mr_scanner scanner = mr_scanner_at(at, '\n');
        at = mr_after_line_end(mr_scanner_next(&scanner), end);
    }
    return mr_slice_between(at, end);
}

int mr_sample_load(struct mr_arena *arena, const struct mr_stored_file *file,
                   const struct mr_layout *layout, struct mr_slice *text, struct mr_error *error)
{
    struct mr_layout lines_only = {layout->encoding, .marks = layout->marks,
                                   .sheet = layout->sheet};
    struct mr_line_buffer line_buffer;
    if (mr_line_buffer_open(arena, file, (struct mr_range){0, file->size}, &lines_only,
                            &line_buffer, error) != 0)
        return -1;
    for (bool is_enough = false; !is_enough;) {
        int more = mr_line_buffer_advance(&line_buffer, line_buffer.text.size, error);
        if (more < 0 && line_buffer.is_overlong)
            return mr_fail(error, MR_ERROR_INPUT,
                           "%s: the first rows are longer than %s for a record", file->path,
                           mr_record_limit_text());
        if (more < 0)
            return -1;
        *text = after_lines(line_buffer.text, layout->skip_lines);
        size_t lines = count_filled_lines(*text);
        bool wants_more = lines < ENOUGH_LINES || may_end_in_quotes(*text);
        bool is_large = text->size >= (wants_more ? 4 * MR_MIB : SAMPLE_BYTES);
        is_enough = !more || (lines > 0 && is_large);
        text->size = lines > 0 ? text->size : 0;
    }
    if (line_buffer.is_drained)
        *text = mr_text_drop_last_lines(*text, layout->skip_footer);
    return 0;
}

static void add_row(struct mr_arena *arena, const struct mr_splitter *splitter, uint64_t line,
                    struct mr_sample *sample)
{
    struct mr_sample_row row = {
        .cells = {MR_NEW_ARRAY(arena, struct mr_slice, splitter->count), splitter->count},
        .used = mr_cells_used(splitter->cells, splitter->count),
        .text = splitter->row,
        .line = line,
        .last_line = splitter->lines,
        .is_rule = mr_line_is_rule(splitter->row),
        .starts_with_hash = mr_line_starts_with_hash(splitter->row),
    };
    for (size_t i = 0; i < splitter->count; i++)
        row.filled += mr_slice_trim(row.cells.items[i] = splitter->cells[i]).size > 0;
    *MR_PUSH(arena, sample->rows) = row;
}

/* Whatever the table's width, it is no row of it. */
static bool is_surely_remark(const struct mr_sample_row *row)
{
    return row->is_rule ||
           (row->starts_with_hash &&
            (row->cells.count == 1 || row->text.data[1] == ' ' || row->text.data[1] == '#'));
}

static void pad_rows(struct mr_arena *arena, size_t width, struct mr_sample *sample)
{
    MR_EACH(row, sample->rows)
        width = is_surely_remark(row) ? width : MR_MAX(width, row->used);
    MR_EACH(row, sample->rows) {
        if (row->cells.count >= width || is_surely_remark(row))
            continue;
        struct mr_slice *cells = MR_NEW_ARRAY(arena, struct mr_slice, width);
        for (size_t i = 0; i < width; i++)
            cells[i] =
                i < row->cells.count ? row->cells.items[i] : (struct mr_slice){row->text.data, 0};
        row->cells = (mr_slices){cells, width};
    }
}

int mr_sample_cut(struct mr_arena *arena, struct mr_slice text, const struct mr_layout *layout,
                  struct mr_sample *sample, struct mr_error *error)
{
    struct mr_splitter splitter;
    *sample = (struct mr_sample){0};
    if (mr_splitter_open(arena, layout, &splitter, error) != 0)
        return -1;
    mr_splitter_start(&splitter, text);
    splitter.lines = layout->skip_lines;
    for (size_t cells = 0; mr_splitter_left(&splitter) > 0 && cells < SAMPLE_CELLS &&
                           sample->rows.count + sample->faulty < SAMPLE_ROWS;) {
        uint64_t line = splitter.lines + 1;
        enum mr_row_status status = mr_splitter_take_row(&splitter, error);
        sample->faulty += status == MR_ROW_FAULTY;
        if (status == MR_ROW_OPEN) {
            sample->faulty += sample->rows.count == 0;
            break;
        }
        if (status == MR_ROW_READ && mr_cells_used(splitter.cells, splitter.count) > 0) {
            add_row(arena, &splitter, line, sample);
            cells += splitter.count;
        }
    }
    if (layout->pads_rows)
        pad_rows(arena, layout->width, sample);
    sample->has_last_row = mr_splitter_left(&splitter) == 0 && text.size < SAMPLE_BYTES;
    sample->is_too_wide = splitter.has_met_wide_row;
    return 0;
}

size_t mr_sample_width(const struct mr_sample *sample)
{
    size_t best = 1, best_votes = 0;
    MR_EACH(candidate, sample->rows) {
        size_t width = candidate->cells.count, votes = 0;
        if (width == best && best_votes > 0)
            continue;
        MR_EACH(row, sample->rows)
            votes += row->cells.count == width && !is_surely_remark(row);
        if (votes > best_votes || (votes == best_votes && best == 1 && votes > 0)) {
            best = width;
            best_votes = votes;
        }
    }
    return best;
}

bool mr_cell_is_number_or_date(struct mr_slice cell)
{
    return mr_cell_is_number(cell) || mr_cell_is_date(cell);
}

bool mr_row_holds_number(const struct mr_sample_row *row)
{
    MR_EACH(cell, row->cells)
        if (mr_cell_is_number_or_date(*cell))
            return true;
    return false;
}
