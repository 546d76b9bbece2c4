#include "common/format/text/rows.h"

#include "common/format/text/footer.h"
#include "common/text/utf8.h"

static void suspect_edge(struct mr_row_judge *judge, char byte, unsigned char ends)
{
    const unsigned char case_bit = 0x20;
    judge->edges[(unsigned char)byte] |= ends;
    if (!mr_is_digit(byte))
        judge->edges[(unsigned char)byte ^ case_bit] |= ends;
}

static void suspect(struct mr_row_judge *judge, struct mr_slice text, unsigned char ends)
{
    char padded[sizeof(uint32_t)] = {0};
    size_t size = MR_MIN(text.size, 3);
    memcpy(padded, text.data, size);
    judge->suspects[mr_suspect_hash(padded, size)] |= ends & MR_SUSPECT_START;
    memcpy(padded, text.data + text.size - size, size);
    judge->suspects[mr_suspect_hash(padded, size)] |= ends & MR_SUSPECT_END;
    if (size > 0) {
        suspect_edge(judge, text.data[0], ends & MR_SUSPECT_START);
        suspect_edge(judge, text.data[text.size - 1], ends & MR_SUSPECT_END);
    }
}

static bool looks_for_totals(const struct mr_layout *layout)
{
    return !layout->is_exact && !layout->keeps_totals;
}

static void suspect_joined(struct mr_row_judge *judge, const char *first, const char *second,
                           unsigned char ends)
{
    char text[64] = {0};
    struct mr_slice joined = mr_slice_between(text, stpcpy(stpcpy(text, first), second));
    suspect(judge, joined, ends);
    if (ends == MR_SUSPECT_START && mr_starts_ideograph(text[0]))
        judge->suspects[mr_suspect_hash(text + 3, 3)] |= MR_SUSPECT_SECOND;
}

static void suspect_totals(struct mr_row_judge *judge)
{
    suspect(judge, mr_slice_of("："), MR_SUSPECT_END);
    judge->suspects[mr_suspect_hash("\u3000", 3)] |= MR_SUSPECT_SECOND; /* as in 合　计 */
    for (const struct mr_total_word *word = mr_total_words; word->text != NULL; word++) {
        suspect_joined(judge, "", word->text, MR_SUSPECT_START);
        for (const struct mr_emphasis *emphasis = mr_emphases; emphasis->opening != NULL;
             emphasis++)
            suspect_joined(judge, emphasis->opening, word->text, MR_SUSPECT_START);
        if (word->at_end != MR_NO_LABEL) {
            suspect_joined(judge, word->text, "", MR_SUSPECT_END);
            suspect_joined(judge, word->text, ":", MR_SUSPECT_END);
        }
    }
}

/* Names that are all numbers, such as `0,1`, could as well be a row's values, and so could the one
 * name of a single column. */
static bool could_be_told_from_data(mr_slices header)
{
    MR_EACH(name, header)
        for (size_t at = 0; at < name->size; at++)
            if (!mr_is_digit(name->data[at]))
                return header.count > 1;
    return false;
}

static int cut_header(struct mr_arena *arena, struct mr_row_judge *judge, struct mr_error *error)
{
    struct mr_splitter splitter;
    struct mr_buffer *line = mr_buffer_new(arena);
    mr_buffer_format(line, "%s\n", judge->layout->header);
    if (mr_splitter_open(arena, judge->layout, &splitter, error) != 0)
        return -1;
    mr_splitter_start(&splitter, mr_buffer_slice(line));
    if (mr_splitter_take_row(&splitter, error) != MR_ROW_READ)
        return 0;
    mr_slices header = {splitter.cells, mr_cells_used(splitter.cells, splitter.count)};
    if (could_be_told_from_data(header))
        judge->header = header;
    MR_EACH(name, judge->header)
        suspect(judge, *name, MR_SUSPECT_END);
    return 0;
}

int mr_row_judge_open(struct mr_arena *arena, const struct mr_layout *layout,
                      struct mr_row_judge *judge, struct mr_error *error)
{
    *judge = (struct mr_row_judge){layout};
    if (looks_for_totals(layout)) {
        judge->label_column = mr_label_column(layout);
        suspect_totals(judge);
    }
    return layout->header != NULL ? cut_header(arena, judge, error) : 0;
}

static bool is_same_name(struct mr_slice a, struct mr_slice b)
{
    a = mr_slice_trim(a);
    b = mr_slice_trim(b);
    return a.size == b.size && mr_utf8_equal_ignoring_case(a, b);
}

static bool holds(mr_slices cells, struct mr_slice name, size_t likely)
{
    for (size_t i = 0; i < cells.count; i++)
        if (is_same_name(cells.items[(likely + i) % cells.count], name))
            return true;
    return false;
}

/* Past a reordered header no row would be read right, so that one cannot be skipped. */
static enum mr_row_verdict judge_as_header(mr_slices header, mr_slices cells,
                                           struct mr_error *error)
{
    bool is_in_order = true;
    if (header.count == 0 || cells.count < header.count || !holds(header, cells.items[1], 1))
        return MR_ROW_IS_DATA;
    for (size_t i = 0; i < header.count; i++) {
        if (!holds(cells, header.items[i], i))
            return MR_ROW_IS_DATA;
        is_in_order &= is_same_name(cells.items[i], header.items[i]);
    }
    mr_error_set(error, MR_ERROR_INPUT, "the row repeats the header%s",
                 is_in_order ? "; were files joined?"
                             : " in another order; if files were joined, give each with -i");
    return is_in_order ? MR_ROW_IS_BAD : MR_ROW_IS_FATAL;
}

/* Whether each line of the row has the separators of a whole one. */
static bool is_made_of_rows(const struct mr_splitter *splitter, size_t width)
{
    struct mr_slice row = splitter->row;
    size_t separators = 0;
    for (size_t at = 0, start = 0; at <= row.size; at++) {
        separators += row.data[at] == splitter->separator.data[0];
        if (!mr_is_line_end(row.data[at]))
            continue;
        if (at > start && separators + 1 != width)
            return false;
        separators = 0;
        start = at + 1;
    }
    return width > 1;
}

static enum mr_row_verdict refuse_width(const struct mr_layout *layout,
                                        const struct mr_splitter *splitter, struct mr_error *error)
{
    size_t count = splitter->count;
    mr_error_set(error, MR_ERROR_INPUT, "the row has %zu column%s, not %zu: %s%s", count,
                 count == 1 ? "" : "s", (size_t)layout->width, MR_SHOW(splitter->row),
                 count == 1 ? "; is --separator right?" : "");
    if (layout->quotes && memmem(splitter->row.data, splitter->row.size, "\\\"", 2) != NULL)
        mr_error_append(error, "; %s", mr_advice_on_quotes(layout, splitter->row));
    else if (count < layout->width)
        mr_error_append(error,
                        "%s --pad-rows fills short rows, and --skip-footer passes over a "
                        "file's last ones",
                        count == 1 ? " If so," : ";");
    return MR_ROW_IS_BAD;
}

static enum mr_row_verdict refuse_total(const struct mr_splitter *splitter, struct mr_error *error)
{
    if (mr_line_is_rule(splitter->row))
        return MR_ROW_IS_BLANK;
    mr_error_set(error, MR_ERROR_INPUT,
                 "%s looks like a row of totals; --drop-totals passes over such rows, and "
                 "--keep-totals reads them as data",
                 MR_SHOW(splitter->row));
    return MR_ROW_IS_TOTAL;
}

enum mr_row_verdict mr_row_judge(const struct mr_row_judge *judge, struct mr_splitter *splitter,
                                 const struct mr_line_buffer *lines, struct mr_error *error)
{
    const struct mr_layout *layout = judge->layout;
    mr_slices cells = {splitter->cells, splitter->count};
    size_t used = mr_cells_used(cells.items, cells.count);
    if (cells.count == 0 || (used == 0 && !layout->is_exact && mr_splitter_row_is_blank(splitter)))
        return MR_ROW_IS_BLANK;
    if (splitter->spans_lines && layout->doubts_quotes &&
        is_made_of_rows(splitter, layout->width)) {
        mr_error_set(
            error, MR_ERROR_INPUT,
            "a quote opens here and takes in lines that look like rows; say --quotes no if "
            "quotes are plain text, or --quotes yes if they are one cell");
        return MR_ROW_IS_FATAL;
    }
    bool is_suspect = mr_row_is_suspect(judge, cells.items[0]);
    enum mr_row_verdict verdict =
        is_suspect ? judge_as_header(judge->header, cells, error) : MR_ROW_IS_DATA;
    if (verdict != MR_ROW_IS_DATA)
        return verdict;
    bool is_total = mr_line_buffer_is_in_totals(lines, splitter->row.data) ||
                    ((is_suspect || mr_row_has_suspect_label(judge, splitter)) &&
                     looks_for_totals(layout) && mr_row_is_total(layout, cells));
    if (!is_total && (used > layout->width || (cells.count < layout->width && !layout->pads_rows)))
        return refuse_width(layout, splitter, error);
    while (splitter->count < layout->width)
        splitter->cells[splitter->count++] = (struct mr_slice){splitter->row.data, 0};
    return is_total ? refuse_total(splitter, error) : MR_ROW_IS_DATA;
}
