#include "common/format/text/footer.h"

#include <inttypes.h>

#include "common/format/text/cell.h"
#include "common/format/text/splitter.h"
#include "common/format/text/totals.h"

/* Goes through a text's rows from the last to the first. */
struct walk {
    const struct mr_layout *layout;
    struct mr_splitter splitter;
    struct mr_slice rest; /* whole lines */
    struct mr_slice row;  /* the one that followed them, without its line end */
    mr_slices cells;      /* none if it cannot be cut */
};

size_t mr_footer_reach(const struct mr_layout *layout)
{
    if (layout->width == 0 || layout->is_exact)
        return 0;
    return layout->skip_footer > 0 ? MR_MIB : 16 * MR_KIB;
}

bool mr_line_is_rule(struct mr_slice line)
{
    for (size_t at = 0; at < line.size; at++)
        if (!mr_slice_holds(mr_slice_of("-=+|:,; \t"), line.data[at]))
            return false;
    return memmem(line.data, line.size, "---", 3) != NULL ||
           memmem(line.data, line.size, "===", 3) != NULL;
}

/* As psql and sqlcmd end a result. */
static bool is_row_count(struct mr_slice line)
{
    static const char *const endings[] = {" row)", " rows)", " row affected)", " rows affected)",
                                          " 行记录)"};
    line = mr_slice_trim(line);
    if (!mr_slice_skip(&line, "(") || line.size == 0 || !mr_is_digit(line.data[0]))
        return false;
    while (line.size > 0 && mr_is_digit(line.data[0]))
        line = mr_slice_from(line, 1);
    for (size_t i = 0; i < MR_COUNT(endings); i++)
        if (mr_slice_equal(line, mr_slice_of(endings[i])))
            return true;
    return false;
}

/* Takes the last line that is not blank. Empty if there is none. */
static struct mr_slice take_last_line(struct mr_slice *text)
{
    struct mr_slice line = {text->data, 0};
    while (text->size > 0 && mr_slice_trim(line).size == 0) {
        while (text->size > 0 && mr_is_line_end(text->data[text->size - 1]))
            text->size--;
        size_t end = text->size;
        while (text->size > 0 && !mr_is_line_end(text->data[text->size - 1]))
            text->size--;
        line = (struct mr_slice){text->data + text->size, end - text->size};
    }
    return mr_slice_trim(line).size > 0 ? line : MR_EMPTY;
}

struct mr_slice mr_text_drop_last_lines(struct mr_slice text, uint64_t count)
{
    for (; count > 0; count--)
        take_last_line(&text);
    return text;
}

static bool has_odd_quotes(const struct mr_layout *layout, struct mr_slice line)
{
    bool is_odd = false;
    for (size_t at = 0; layout->quotes && at < line.size; at++) {
        is_odd ^= line.data[at] == '"';
        at += layout->escape != NULL && line.data[at] == layout->escape[0];
    }
    return is_odd;
}

/* Whether the text is one row. */
static bool cut(struct walk *walk, struct mr_slice row)
{
    struct mr_error ignored;
    mr_splitter_start(&walk->splitter, (struct mr_slice){row.data, row.size + 1});
    bool is_row = mr_splitter_take_row(&walk->splitter, &ignored) == MR_ROW_READ &&
                  mr_splitter_left(&walk->splitter) == 0;
    walk->row = row;
    walk->cells = (mr_slices){walk->splitter.cells, is_row ? walk->splitter.count : 0};
    return is_row;
}

/* A line with an odd number of quotes may end a row that an earlier such line began. */
static void cut_last_row(struct walk *walk, struct mr_slice line)
{
    if (has_odd_quotes(walk->layout, line)) {
        struct mr_slice before = walk->rest, first;
        do
            first = take_last_line(&before);
        while (first.size > 0 && !has_odd_quotes(walk->layout, first));
        if (first.size > 0 && cut(walk, mr_slice_between(first.data, line.data + line.size))) {
            walk->rest = before;
            return;
        }
    }
    cut(walk, line);
}

/* Moves to the row before, past any of separators only. False if there is none. */
static bool step_back(struct walk *walk)
{
    for (struct mr_slice line; (line = take_last_line(&walk->rest)).size > 0;) {
        cut_last_row(walk, line);
        if (walk->cells.count == 0 || mr_cells_used(walk->cells.items, walk->cells.count) > 0)
            return true;
    }
    return false;
}

static bool is_remark(const struct walk *walk)
{
    const struct mr_layout *layout = walk->layout;
    if (!mr_line_starts_with_hash(walk->row))
        return mr_line_is_rule(walk->row) || is_row_count(walk->row);
    if (layout->width == 1 && walk->cells.count == 1)
        return false;
    return walk->cells.count < (layout->pads_rows ? 2 : layout->width) ||
           mr_cells_used(walk->cells.items, walk->cells.count) > layout->width;
}

static bool is_note(const struct walk *walk)
{
    return walk->cells.count > 0 && walk->cells.count < walk->layout->width &&
           !mr_line_is_rule(walk->row) && !mr_row_is_closing_total(walk->layout, walk->cells);
}

/* A statement may close its table with a rule, and go on with notes. If so, moves to that rule. A
 * rule under the header closes nothing. */
static void pass_over_notes(struct walk *walk)
{
    if (walk->layout->pads_rows || !is_note(walk))
        return;
    struct mr_slice rest = walk->rest, row = walk->row;
    while (step_back(walk) && is_note(walk))
        continue;
    struct mr_slice above = walk->rest, rule = walk->row;
    bool follows_data = false;
    if (mr_line_is_rule(rule) && step_back(walk) && walk->cells.count >= walk->layout->width)
        MR_EACH(cell, walk->cells)
            follows_data |= mr_cell_is_number(*cell);
    walk->rest = follows_data ? above : rest;
    cut(walk, follows_data ? rule : row);
}

/* The size of the text before the footer, and that before the closing totals. */
static void find_ends(struct walk *walk, size_t *footer_start, size_t *totals_start)
{
    *footer_start = walk->rest.size;
    bool has_row = step_back(walk);
    if (has_row && walk->layout->skip_footer == 0)
        pass_over_notes(walk);
    for (uint64_t count = 0; has_row && (count < walk->layout->skip_footer || is_remark(walk));
         count++) {
        *footer_start = walk->rest.size;
        has_row = step_back(walk);
    }
    *totals_start = *footer_start;
    for (; has_row && !walk->layout->keeps_totals; has_row = step_back(walk)) {
        if (mr_row_is_closing_total(walk->layout, walk->cells))
            *totals_start = walk->rest.size;
        else if (mr_row_label(walk->cells) != MR_SUMMARY_LABEL)
            break;
    }
    /* A rule may be drawn above the totals too. */
    if (has_row && *totals_start < *footer_start && mr_line_is_rule(walk->row))
        *totals_start = walk->rest.size;
}

int mr_footer_find(const struct mr_layout *layout, struct mr_slice tail, struct mr_footer *footer,
                   struct mr_error *error)
{
    size_t reach = mr_footer_reach(layout), footer_start = 0, totals_start = 0;
    bool is_cut = tail.size > reach;
    if (is_cut)
        for (tail = mr_slice_from(tail, tail.size - reach);
             tail.size > 0 && !mr_is_line_end(tail.data[-1]);)
            tail = mr_slice_from(tail, 1);
    struct mr_arena arena = {0};
    struct walk walk = {layout, .rest = tail};
    int result = mr_splitter_open(&arena, layout, &walk.splitter, error);
    if (result == 0)
        find_ends(&walk, &footer_start, &totals_start);
    mr_arena_free(&arena);
    *footer = (struct mr_footer){tail.size - footer_start, footer_start - totals_start};
    if (result == 0 && is_cut && layout->skip_footer > 0 &&
        mr_text_drop_last_lines(tail, layout->skip_footer).size == 0)
        return mr_fail(error, MR_ERROR_INPUT,
                       "the last %" PRIu64
                       " rows are longer than the limit of 1 MiB for --skip-footer",
                       layout->skip_footer);
    return result;
}
