#include "common/format/text/splitter.h"

#include "common/format/text/cell.h"

int mr_splitter_open(struct mr_arena *arena, const struct mr_layout *layout,
                     struct mr_splitter *splitter, struct mr_error *error)
{
    *splitter = (struct mr_splitter){
        .separator = mr_slice_of(layout->separator != NULL ? layout->separator : "\n"),
        .layout = layout,
        .quotes = layout->quotes,
        .trims = !layout->is_exact && !layout->keeps_padding,
        .unquoted = mr_buffer_new(arena),
    };
    /* Not zeroed, since each small file opens several splitters and uses a few cells. */
    if (layout->separator != NULL || layout->pattern != NULL)
        splitter->cells = (struct mr_slice *)mr_buffer_reserve(
            mr_buffer_new(arena), MR_COLUMNS_MAX * sizeof *splitter->cells);
    if (layout->pattern == NULL)
        return 0;
    if (mr_pattern_compile(arena, layout->pattern, 0, &splitter->pattern, error) != 0)
        return -1;
    size_t groups = mr_pattern_names(splitter->pattern).count;
    if (groups == 0 || groups > MR_COLUMNS_MAX || (layout->width > 0 && groups != layout->width))
        return mr_fail(error, MR_ERROR_USAGE,
                       "--pattern needs 1 to %d named groups, such as (?<status>[0-9]+)",
                       MR_COLUMNS_MAX);
    return 0;
}

void mr_splitter_seek(struct mr_splitter *splitter, const char *at)
{
    splitter->at = at;
    splitter->scanner = mr_scanner_at(at, splitter->separator.data[0]);
}

void mr_splitter_start(struct mr_splitter *splitter, struct mr_slice text)
{
    splitter->end = text.data + text.size;
    splitter->unquoted->size = 0;
    mr_splitter_seek(splitter, text.data);
}

MR_INLINE void end_row(struct mr_splitter *splitter, const char *line_end)
{
    splitter->row = mr_slice_between(splitter->at, line_end);
    splitter->at = mr_after_line_end(line_end, splitter->end);
    splitter->lines++;
}

void mr_splitter_take_line(struct mr_splitter *splitter)
{
    const char *stop;
    do
        stop = mr_scanner_from(&splitter->scanner, splitter->at);
    while (!mr_is_line_end(*stop));
    end_row(splitter, stop);
}

/* Safe at the text's end, since no separator holds a line end. */
MR_INLINE bool is_separator(struct mr_slice separator, const char *at)
{
    size_t same = 0;
    while (same < separator.size && at[same] == separator.data[same])
        same++;
    return same == separator.size;
}

static const char *skip_blanks(const struct mr_splitter *splitter, const char *at)
{
    while (splitter->trims && mr_is_blank(*at) && !is_separator(splitter->separator, at))
        at++;
    return at;
}

/* Whether the byte here only says that the next one is text. */
static bool is_escape(const struct mr_splitter *splitter, const char *at)
{
    const char *escape = splitter->layout->escape;
    return (at[0] == '"' && at[1] == '"') ||
           (escape != NULL && at[0] == *escape && (at[1] == '"' || at[1] == *escape));
}

static struct mr_slice unescape(struct mr_splitter *splitter, struct mr_slice inside)
{
    /* Room for all the rest at the first need, so that no earlier cell is moved. */
    struct mr_buffer *unquoted = splitter->unquoted;
    if (unquoted->size == 0)
        mr_buffer_reserve(unquoted, 2 * mr_splitter_left(splitter));
    char *start = unquoted->data + unquoted->size, *to = start;
    for (size_t at = 0; at < inside.size; at++) {
        at += is_escape(splitter, inside.data + at);
        *to++ = inside.data[at];
    }
    unquoted->size += (size_t)(to - start);
    return mr_slice_between(start, to);
}

/* An even number of escapes before a quote only stand for each other. */
static bool follows_escape(const char *quote, char escape)
{
    const char *first = quote;
    while (first[-1] == escape)
        first--;
    return (quote - first) % 2 != 0;
}

/* Returns what follows the closing quote, or NULL if there is none. */
static const char *take_quoted(struct mr_splitter *splitter, const char *opening,
                               struct mr_slice *cell, uint64_t *line_ends)
{
    struct mr_scanner scanner = mr_scanner_at(opening + 1, '"');
    const char *escape = splitter->layout->escape;
    bool has_escapes = false, has_line_end = false;
    for (const char *stop; (stop = mr_scanner_next(&scanner)) + 1 < splitter->end;) {
        if (*stop != '"') {
            has_line_end = true;
        } else if (MR_UNLIKELY(escape != NULL) && follows_escape(stop, *escape)) {
            continue;
        } else if (stop[1] == '"') {
            has_escapes = true;
            mr_scanner_next(&scanner);
        } else {
            struct mr_slice inside = mr_slice_between(opening + 1, stop);
            *line_ends += has_line_end ? mr_count_line_ends(inside) : 0;
            has_escapes |= escape != NULL && mr_slice_holds(inside, *escape);
            *cell = has_escapes ? unescape(splitter, inside) : inside;
            return skip_blanks(splitter, stop + 1);
        }
    }
    return NULL;
}

const char *mr_advice_on_quotes(const struct mr_layout *layout, struct mr_slice row)
{
    if (layout->escape == NULL && memmem(row.data, row.size, "\\\"", 2) != NULL)
        return "if a backslash stands before each quote inside quotes, say --escape '\\'";
    return "with --quotes no, quotes are plain text";
}

static enum mr_row_status give_up(struct mr_splitter *splitter, enum mr_row_status status)
{
    mr_splitter_seek(splitter, splitter->at);
    if (status == MR_ROW_FAULTY)
        mr_splitter_take_line(splitter);
    return status;
}

/* The separator or line end that closes the cell which goes on at `from`. */
MR_INLINE const char *find_stop(struct mr_scanner *scanner, const char *from,
                                struct mr_slice separator)
{
    const char *stop;
    do
        stop = mr_scanner_from(scanner, from);
    while (separator.size > 1 && !mr_is_line_end(*stop) && !is_separator(separator, stop));
    return stop;
}

static enum mr_row_status split_at_separators(struct mr_splitter *splitter, struct mr_error *error)
{
    struct mr_scanner scanner = splitter->scanner;
    const struct mr_slice separator = splitter->separator;
    const bool has_nulls = splitter->layout->nulls.count > 0;
    uint64_t line_ends = 0;
    const char *at = splitter->at;
    for (size_t count = 0; count < MR_COLUMNS_MAX;) {
        struct mr_slice *cell = &splitter->cells[count++];
        const char *stop;
        if (MR_UNLIKELY((unsigned char)*at <= ' '))
            at = skip_blanks(splitter, at);
        if (MR_UNLIKELY(*at == '"' && splitter->quotes)) {
            const char *after = take_quoted(splitter, at, cell, &line_ends);
            if (after == NULL)
                return give_up(splitter, MR_ROW_OPEN);
            if ((stop = find_stop(&scanner, after, separator)) != after) {
                mr_error_set(error, MR_ERROR_INPUT, "column %zu: %s follows a closing quote; %s",
                             count, MR_SHOW(mr_slice_between(after, stop)),
                             mr_advice_on_quotes(splitter->layout, mr_slice_between(at, stop)));
                return give_up(splitter, MR_ROW_FAULTY);
            }
        } else {
            stop = find_stop(&scanner, at, separator);
            *cell = mr_slice_between(at, stop);
        }
        if (MR_UNLIKELY(has_nulls || mr_cell_may_need_cleaning(*cell)))
            *cell = mr_cell_clean(splitter->layout, count - 1, *cell);
        if (mr_is_line_end(*stop)) {
            splitter->scanner = scanner;
            splitter->count = count;
            splitter->spans_lines = line_ends > 0;
            splitter->lines += line_ends;
            end_row(splitter, stop);
            return MR_ROW_READ;
        }
        at = stop + separator.size;
    }
    splitter->has_met_wide_row = true;
    mr_error_set(error, MR_ERROR_INPUT, "the row has more columns than the limit of %d",
                 MR_COLUMNS_MAX);
    return give_up(splitter, MR_ROW_FAULTY);
}

static enum mr_row_status split_by_pattern(struct mr_splitter *splitter, struct mr_error *error)
{
    mr_splitter_take_line(splitter);
    splitter->count = 0;
    if (mr_slice_trim(splitter->row).size == 0)
        return MR_ROW_READ;
    int found = mr_pattern_search(splitter->pattern, splitter->row, error);
    if (found == 0)
        mr_error_set(error, MR_ERROR_INPUT, "%s does not match --pattern", MR_SHOW(splitter->row));
    if (found != 1)
        return MR_ROW_FAULTY;
    splitter->count = mr_pattern_names(splitter->pattern).count;
    mr_pattern_captures(splitter->pattern, splitter->row, splitter->cells);
    for (size_t i = 0; i < splitter->count; i++)
        splitter->cells[i] = mr_cell_clean(splitter->layout, i, splitter->cells[i]);
    return MR_ROW_READ;
}

enum mr_row_status mr_splitter_take_row(struct mr_splitter *splitter, struct mr_error *error)
{
    /* Files that were joined keep their BOMs, each at the start of a row. */
    if (MR_UNLIKELY(memcmp(splitter->at, "\ufeff", strlen("\ufeff")) == 0 &&
                    !splitter->layout->is_exact))
        splitter->at += strlen("\ufeff");
    if (splitter->pattern != NULL)
        return split_by_pattern(splitter, error);
    size_t unquoted_size = splitter->unquoted->size;
    enum mr_row_status status = split_at_separators(splitter, error);
    if (MR_UNLIKELY(status != MR_ROW_READ)) /* its text is read again, and has room only once */
        splitter->unquoted->size = unquoted_size;
    return status;
}

bool mr_splitter_row_is_blank(const struct mr_splitter *splitter)
{
    MR_EACH(null, splitter->layout->nulls)
        if (memmem(splitter->row.data, splitter->row.size, *null, strlen(*null)) != NULL)
            return false;
    return true;
}
