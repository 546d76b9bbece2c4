#include "common/format/text/cutter.h"

#include "common/format/xlsx/sheet.h"
#include <stdlib.h>

#include "common/base/counters.h"
#include "common/format/text/cell.h"
#include "common/text/utf8.h"

static void release(void *object)
{
    struct mr_cutter *cutter = object;
    mr_text_pool_free(&cutter->unquoted);
    free(cutter->index);
}

static void find_doubtful_edges(struct mr_cutter *cutter)
{
    unsigned char *edges = cutter->doubtful_edges;
    for (size_t byte = 0; byte < sizeof cutter->doubtful_edges; byte++)
        edges[byte] = cutter->layout->nulls.count > 0
                          ? MR_SUSPECT_START
                          : cutter->judge.edges[byte] | mr_cell_edges[byte];
    edges['"'] |= MR_SUSPECT_START;
    edges[(unsigned char)*"\ufeff"] |= MR_SUSPECT_START;
}

/* Of a long separator the index finds only the first byte, which then must not come again. */
static bool can_be_indexed(const struct mr_layout *layout)
{
    const char *separator = layout->separator;
    return separator != NULL && layout->width > 0 &&
           (separator[1] == '\0' || (!layout->quotes && strlen(separator) <= sizeof(uint64_t) &&
                                     strchr(separator + 1, separator[0]) == NULL));
}

int mr_cutter_open(struct mr_file_scan *scan, mr_cut_columns columns, struct mr_cutter *cutter,
                   struct mr_error *error)
{
    const struct mr_layout *layout = scan->file->layout;
    *cutter = (struct mr_cutter){scan, layout, columns,
                                 .skip_lines = scan->range.begin == 0 ? layout->skip_lines : 0};
    mr_arena_defer(scan->arena, release, cutter);
    if (can_be_indexed(layout)) {
        struct mr_row_index *index = cutter->index = mr_reallocate(NULL, 1, sizeof *index);
        index->separator = layout->separator[0];
        index->has_quotes = layout->quotes;
        index->escape = *(layout->escape != NULL ? layout->escape : "");
        index->vector_width = mr_widest_vectors();
        index->row_count = 0;
    }
    if (mr_splitter_open(scan->arena, layout, &cutter->splitter, error) != 0 ||
        mr_row_judge_open(scan->arena, layout, &cutter->judge, error) != 0 ||
        mr_line_buffer_open(scan->arena, &scan->file->stored, scan->range, layout,
                            &cutter->line_buffer, error) != 0)
        return -1;
    find_doubtful_edges(cutter);
    scan->extent =
        (struct mr_extent){cutter->line_buffer.source.begin, cutter->line_buffer.source.end};
    return 0;
}

/* ---- Rows that are not plain ---- */

/* In our own text an empty cell stays where it is, since a quote there makes it empty text. */
MR_INLINE struct mr_slice padded(const struct mr_cutter *cutter, struct mr_slice cell)
{
    return cell.size > 0 || (cutter->layout->is_exact && cutter->layout->separator != NULL)
               ? cell
               : MR_EMPTY_TEXT;
}

static size_t add_row(struct mr_cutter *cutter, uint64_t line, bool has_cells)
{
    struct mr_file_scan *scan = cutter->scan;
    size_t row = scan->count++;
    scan->line_numbers[row] = line;
    if (scan->lines != NULL)
        scan->lines[row] = cutter->splitter.row;
    MR_EACH(column, cutter->columns) {
        bool is_there = has_cells && column->place < cutter->splitter.count;
        column->cells[row] =
            is_there ? padded(cutter, cutter->splitter.cells[column->place]) : MR_EMPTY_TEXT;
    }
    return row;
}

static void add_fault(struct mr_cutter *cutter, uint64_t line, enum mr_fault_kind kind,
                      const struct mr_error *error)
{
    mr_file_scan_fault(cutter->scan, add_row(cutter, line, kind == MR_FAULT_TOTAL), kind, error);
}

static void judge_row(struct mr_cutter *cutter, uint64_t line)
{
    const struct mr_scan_listener *listener = &cutter->scan->request->listener;
    struct mr_error error;
    switch (mr_row_judge(&cutter->judge, &cutter->splitter, &cutter->line_buffer, &error)) {
    case MR_ROW_IS_DATA:
        add_row(cutter, line, true);
        break;
    case MR_ROW_IS_BLANK:
        break;
    case MR_ROW_IS_TOTAL:
        if (!cutter->layout->drops_totals)
            add_fault(cutter, line, MR_FAULT_TOTAL, &error);
        else if (listener->count != NULL)
            listener->count(listener->owner, MR_TOTALS_DROPPED, 1);
        break;
    case MR_ROW_IS_BAD:
        add_fault(cutter, line, MR_FAULT_BAD_RECORD, &error);
        break;
    case MR_ROW_IS_FATAL:
        add_fault(cutter, line, MR_FAULT_FATAL, &error);
        break;
    }
}

static const char *end_of_indexed_row(const struct mr_cutter *cutter, size_t row)
{
    const struct mr_row_index *index = cutter->index;
    return mr_after_line_end(cutter->indexed_text + index->stops[index->row_ends[row]],
                             cutter->splitter.end);
}

/* Of the row that the splitter has just taken. */
static bool is_known_valid(const struct mr_cutter *cutter)
{
    const struct mr_row_index *index = cutter->index;
    return cutter->is_valid_text &&
           (index == NULL ||
            (index->row_count > 0 &&
             cutter->splitter.at <= end_of_indexed_row(cutter, index->row_count - 1)));
}

static void split_row(struct mr_cutter *cutter)
{
    struct mr_splitter *splitter = &cutter->splitter;
    struct mr_error error;
    uint64_t line = splitter->lines + 1;
    enum mr_row_status status = mr_splitter_take_row(splitter, &error);
    cutter->is_quote_open = status == MR_ROW_OPEN;
    if (status != MR_ROW_OPEN && !is_known_valid(cutter) && !mr_utf8_is_valid(splitter->row)) {
        mr_explain_bad_text(splitter->row, cutter->layout->encoding, &error);
        status = MR_ROW_FAULTY;
    }
    if (status == MR_ROW_FAULTY)
        add_fault(cutter, line, MR_FAULT_BAD_RECORD, &error);
    else if (status == MR_ROW_READ &&
             mr_row_is_plainly_data(&cutter->judge, splitter, &cutter->line_buffer))
        add_row(cutter, line, true);
    else if (status == MR_ROW_READ)
        judge_row(cutter, line);
}

/* ---- Plain rows ---- */

/* Some rows of the index that follow each other, and where they go in the batch. */
struct run {
    size_t first_row, count;
    uint16_t starts[MR_CHUNK_ROWS];      /* offsets in the indexed text */
    uint16_t first_stops[MR_CHUNK_ROWS]; /* places among the index's stops */
};

static struct mr_slice undouble_quotes(struct mr_cutter *cutter, struct mr_slice inside)
{
    if (!mr_slice_holds(inside, '"'))
        return inside;
    char *to = mr_text_pool_reserve(&cutter->unquoted, inside.size);
    size_t size = 0;
    for (size_t at = 0; at < inside.size; at += 1 + (inside.data[at] == '"'))
        to[size++] = inside.data[at];
    return mr_text_pool_keep(&cutter->unquoted, size);
}

static struct mr_slice clean_cell(struct mr_cutter *cutter, size_t place, struct mr_slice cell)
{
    if (cutter->index->has_doubled_quote)
        cell = undouble_quotes(cutter, cell);
    return padded(cutter, mr_cell_clean(cutter->layout, place, cell));
}

/* With `has_quotes` 0 or 1. */
MR_INLINE struct mr_slice unquoted_between(const char *begin, const char *end, size_t has_quotes)
{
    size_t is_quoted = has_quotes & (*begin == '"');
    return mr_slice_between(begin + is_quoted, end - is_quoted);
}

enum cleaning { CLEAN_NONE, CLEAN_EDGES, CLEAN_ALL };

MR_INLINE struct mr_slice cleaned(struct mr_cutter *cutter, size_t place, struct mr_slice cell,
                                  enum cleaning cleaning)
{
    bool is_doubtful =
        cleaning == CLEAN_ALL || (cleaning == CLEAN_EDGES && mr_cell_may_need_cleaning(cell));
    return MR_UNLIKELY(is_doubtful) ? clean_cell(cutter, place, cell) : cell;
}

MR_INLINE void gather_as(struct mr_cutter *cutter, const struct run *run,
                         const struct mr_cut_column *column, enum cleaning cleaning)
{
    const char *text = cutter->indexed_text, *past = text + cutter->splitter.separator.size;
    const size_t place = column->place, has_quotes = cutter->layout->quotes, count = run->count;
    const uint16_t *stops = cutter->index->stops + place;
    struct mr_slice *cells = column->cells + run->first_row;
    for (size_t i = 0; i < count; i++) {
        const uint16_t *stop = stops + run->first_stops[i];
        const char *begin = place > 0 ? past + stop[-1] : text + run->starts[i];
        cells[i] =
            cleaned(cutter, place, unquoted_between(begin, text + *stop, has_quotes), cleaning);
    }
}

static bool holds_quotes(const struct mr_cutter *cutter, const struct run *run, size_t place)
{
    bool found = false;
    for (size_t i = 0; i < run->count; i++) {
        size_t end = cutter->index->stops[run->first_stops[i] + place];
        found |= end > 0 && cutter->indexed_text[end - 1] == '"';
    }
    return found;
}

static void gather(struct mr_cutter *cutter, const struct run *run,
                   const struct mr_cut_column *column)
{
    if (cutter->layout->nulls.count > 0 ||
        (cutter->index->has_doubled_quote && holds_quotes(cutter, run, column->place)))
        gather_as(cutter, run, column, CLEAN_ALL);
    else if (column->takes_unclean)
        gather_as(cutter, run, column, CLEAN_NONE);
    else
        gather_as(cutter, run, column, CLEAN_EDGES);
}

/* Takes a first cell, or that in the column of labels, as it is written. */
static bool may_mark_other_row(struct mr_cutter *cutter, size_t place, struct mr_slice cell)
{
    const struct mr_layout *layout = cutter->layout;
    struct mr_slice inside = unquoted_between(cell.data, cell.data + cell.size, layout->quotes);
    return memcmp(cell.data, "\ufeff", strlen("\ufeff")) == 0 ||
           mr_row_is_suspect(
               &cutter->judge,
               cleaned(cutter, place, inside, layout->nulls.count > 0 ? CLEAN_ALL : CLEAN_EDGES));
}

MR_INLINE bool is_suspect(struct mr_cutter *cutter, size_t place, struct mr_slice cell)
{
    return MR_UNLIKELY(cell.size == 0 || mr_has_suspect_edge(cutter->doubtful_edges, cell)) &&
           may_mark_other_row(cutter, place, cell);
}

/* Whether a whole long separator stands at each of so many stops. */
MR_INLINE bool are_separators(const char *text, const uint16_t *stops, size_t count,
                              uint64_t separator, uint64_t mask)
{
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= mr_load64(text + stops[i]) ^ separator;
    return (differences & mask) == 0;
}

/* Takes rows from the index while they are surely data. Separators at a row's end add no cells. */
static void find_run(struct mr_cutter *cutter, struct run *run)
{
    const struct mr_row_index *index = cutter->index;
    const char *text = cutter->indexed_text, *at = cutter->splitter.at, *end = cutter->splitter.end;
    const uint16_t *row_ends = index->row_ends + cutter->next_row;
    const size_t width = cutter->layout->width, label = cutter->judge.label_column;
    const size_t most =
        MR_MIN(index->row_count - cutter->next_row, cutter->scan->capacity - run->first_row);
    const size_t separator_size = cutter->splitter.separator.size;
    uint64_t separator = 0, mask = 0;
    memcpy(&separator, cutter->splitter.separator.data, separator_size);
    memset(&mask, 0xff, separator_size);
    size_t first = cutter->next_row > 0 ? row_ends[-1] + 1U : 0, count = 0;
    for (; count < most; count++) {
        size_t last = row_ends[count], last_used = first + width - 1;
        if (MR_UNLIKELY(last != last_used) &&
            (last < last_used ||
             (size_t)(index->stops[last] - index->stops[last_used]) != last - last_used))
            break;
        if (separator_size > 1 &&
            !are_separators(text, index->stops + first, last - first, separator, mask))
            break;
        const uint16_t *stops = index->stops + first;
        if (is_suspect(cutter, 0, mr_slice_between(at, text + stops[0])) ||
            (label > 0 && is_suspect(cutter, label,
                                     mr_slice_between(text + stops[label - 1] + separator_size,
                                                      text + stops[label]))))
            break;
        run->starts[count] = (uint16_t)(at - text);
        run->first_stops[count] = (uint16_t)first;
        at = mr_after_line_end(text + index->stops[last], end);
        first = last + 1;
    }
    run->count = count;
    mr_splitter_seek(&cutter->splitter, at);
}

static void add_run(struct mr_cutter *cutter, const struct run *run)
{
    struct mr_file_scan *scan = cutter->scan;
    const struct mr_row_index *index = cutter->index;
    uint64_t first_line = cutter->splitter.lines + 1,
             *line_numbers = scan->line_numbers + run->first_row;
    for (size_t i = 0, count = run->count; i < count; i++)
        line_numbers[i] = first_line + i;
    for (size_t i = 0; scan->lines != NULL && i < run->count; i++)
        scan->lines[run->first_row + i] = mr_slice_between(
            cutter->indexed_text + run->starts[i],
            cutter->indexed_text + index->stops[index->row_ends[cutter->next_row + i]]);
    MR_EACH(column, cutter->columns)
        gather(cutter, run, column);
    scan->count += run->count;
    cutter->splitter.lines += run->count;
    cutter->next_row += run->count;
}

/* Of the text before the totals that close the file. */
static void build_index(struct mr_cutter *cutter)
{
    struct mr_row_index *index = cutter->index;
    const char *start = cutter->indexed_text = cutter->splitter.at;
    const char *end = cutter->splitter.end - cutter->line_buffer.totals_size;
    mr_row_index_build(index, mr_slice_between(start, MR_MAX(start, end)));
    cutter->next_row = 0;
    cutter->is_valid_text =
        index->is_ascii || index->row_count == 0 ||
        mr_utf8_is_valid(mr_slice_between(start, end_of_indexed_row(cutter, index->row_count - 1)));
}

/* Takes a run of plain rows, or else one other row. */
static void cut_rows(struct mr_cutter *cutter)
{
    struct mr_file_scan *scan = cutter->scan;
    struct mr_row_index *index = cutter->index;
    if (cutter->next_row == index->row_count)
        build_index(cutter);
    struct run run;
    run.first_row = scan->count;
    run.count = 0;
    if (cutter->is_valid_text)
        find_run(cutter, &run);
    if (run.count > 0) {
        add_run(cutter, &run);
        return;
    }
    split_row(cutter);
    bool is_in_step = cutter->next_row < index->row_count &&
                      cutter->splitter.at == end_of_indexed_row(cutter, cutter->next_row);
    cutter->next_row = is_in_step ? cutter->next_row + 1 : index->row_count;
}

/* ---- Batches ---- */

static void pass_over_open_quote(struct mr_cutter *cutter)
{
    struct mr_error error;
    mr_splitter_start(&cutter->splitter, cutter->line_buffer.text);
    mr_splitter_take_line(&cutter->splitter);
    mr_error_set(&error, MR_ERROR_INPUT, "a quote opens here and never closes; %s",
                 mr_advice_on_quotes(cutter->layout, cutter->splitter.row));
    add_fault(cutter, cutter->splitter.lines, MR_FAULT_BAD_RECORD, &error);
}

static int load_text(struct mr_cutter *cutter, struct mr_error *error)
{
    struct mr_file_scan *scan = cutter->scan;
    struct mr_line_buffer *line_buffer = &cutter->line_buffer;
    size_t kept = mr_splitter_left(&cutter->splitter);
    bool may_overrun = !scan->request->is_sampling;
    int more = may_overrun && (kept > 0 || cutter->splitter.lines < cutter->skip_lines)
                   ? mr_line_buffer_overrun(line_buffer, kept, error)
                   : mr_line_buffer_advance(line_buffer, kept, error);
    cutter->is_quote_open = false;
    cutter->next_row = cutter->index != NULL ? cutter->index->row_count : 0;
    scan->extent.end = line_buffer->source.end;
    scan->failed_line = line_buffer->is_overlong ? cutter->splitter.lines + 1 : 0;
    if (more == 0 && kept > 0 && may_overrun) {
        pass_over_open_quote(cutter);
        return 1;
    }
    if (more != 1)
        return more;
    mr_splitter_start(&cutter->splitter, line_buffer->text);
    if (cutter->index == NULL) /* one pass costs a sixth of one for each row */
        cutter->is_valid_text = mr_utf8_is_valid(line_buffer->text);
    return 1;
}

int mr_cutter_next(struct mr_cutter *cutter, struct mr_error *error)
{
    struct mr_file_scan *scan = cutter->scan;
    struct mr_splitter *splitter = &cutter->splitter;
    mr_text_pool_clear(&cutter->unquoted);
    if (cutter->is_quote_open || mr_splitter_left(splitter) == 0) {
        int more = load_text(cutter, error);
        if (more != 1)
            return more;
    }
    const char *start = splitter->at;
    while (splitter->lines < cutter->skip_lines && mr_splitter_left(splitter) > 0)
        mr_splitter_take_line(splitter);
    while (scan->count < scan->capacity && mr_splitter_left(splitter) > 0 && !cutter->is_quote_open)
        (cutter->index != NULL ? cut_rows : split_row)(cutter);
    scan->bytes += (uint64_t)(splitter->at - start);
    scan->extent.lines = splitter->lines;
    for (size_t row = 0; cutter->line_buffer.sheet != NULL && row < scan->count; row++)
        scan->line_numbers[row] =
            mr_sheet_row_of_line(cutter->line_buffer.sheet, scan->line_numbers[row]);
    return 1;
}
