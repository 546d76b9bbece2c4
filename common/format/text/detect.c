#include "common/format/text/detect.h"

#include <inttypes.h>

#include "common/format/json/syntax.h"
#include "common/format/text/evidence.h"
#include "common/format/text/footer.h"
#include "common/format/text/known_patterns.h"
#include "common/format/text/splitter.h"
#include "common/storage/schemas.h"
#include "common/text/utf8.h"

static const struct separator {
    const char *text, *name;
} usual_separators[] = {{",", "comma"}, {"\t", "tab"}, {";", "semicolon"}, {"|", "|"}};

/* Of two readings, the better has the higher merit at the first place where they differ. */
enum merit { NAMED, BINDS, SEVERAL_COLUMNS, FIT, NUMBERS, MERIT_COUNT };

struct candidate {
    struct mr_reading reading;
    unsigned char *uses;
    int64_t merits[MERIT_COUNT];
};

struct detection {
    struct mr_arena arena;
    const struct mr_expectation *expected;
    const char *path;
    struct mr_layout start;
    struct mr_slice text;
};

static const char *separator_name(struct mr_arena *arena, const char *text)
{
    for (size_t i = 0; i < MR_COUNT(usual_separators); i++)
        if (strcmp(text, usual_separators[i].text) == 0)
            return usual_separators[i].name;
    return mr_arena_text(arena, MR_SHOW(mr_slice_of(text)));
}

static bool is_one_character(const char *text)
{
    uint32_t character;
    return mr_utf8_decode(mr_slice_of(text), &character) == strlen(text) && character != '"';
}

static void weigh(struct detection *detection, struct candidate *candidate)
{
    const struct mr_reading *reading = &candidate->reading;
    const struct mr_layout *layout = &reading->layout;
    int64_t *merits = candidate->merits;
    struct mr_error ignored;
    merits[NAMED] = reading->evidence == MR_HEADER_NAMED;
    merits[BINDS] = mr_expectation_bind(&detection->arena, detection->expected, layout,
                                        &candidate->uses, &ignored) == 0;
    merits[SEVERAL_COLUMNS] = layout->width > 1;
    merits[FIT] = -(int64_t)reading->sample.faulty;
    for (size_t at = reading->first_data_row; at < reading->sample.rows.count; at++) {
        const struct mr_sample_row *row = &reading->sample.rows.items[at];
        bool fits = mr_row_fits(row, layout->width);
        merits[FIT] -= !fits;
        for (size_t column = 0; fits && column < layout->width; column++)
            if (candidate->uses[column] & MR_USED_AS_NUMBER)
                merits[NUMBERS] += mr_cell_is_number(row->cells.items[column]);
    }
}

static int try_separator(struct detection *detection, const char *separator,
                         struct candidate **candidate, struct mr_error *error)
{
    enum mr_answer quotes = detection->expected->format->quotes;
    *candidate = MR_NEW(&detection->arena, struct candidate);
    struct mr_reading *reading = &(*candidate)->reading;
    reading->layout = detection->start;
    reading->layout.separator = separator;
    reading->layout.quotes =
        quotes == MR_UNANSWERED ? is_one_character(separator) : quotes == MR_YES;
    /* Many programs that write tabs or bars do not quote, and leave a cell's quotes as they are. */
    reading->layout.doubts_quotes = quotes == MR_UNANSWERED && strchr("\t|", separator[0]) != NULL;
    if (mr_sample_cut(&detection->arena, detection->text, &reading->layout, &reading->sample,
                      error) != 0)
        return -1;
    mr_header_find(&detection->arena, detection->expected, reading);
    weigh(detection, *candidate);
    return 0;
}

static int compare_merits(const struct candidate *a, const struct candidate *b)
{
    for (int merit = 0; merit < MERIT_COUNT; merit++)
        if (a->merits[merit] != b->merits[merit])
            return a->merits[merit] > b->merits[merit] ? 1 : -1;
    return 0;
}

static bool splits_any_row(const struct candidate *candidate)
{
    MR_EACH(row, candidate->reading.sample.rows)
        if (row->cells.count > 1 && mr_row_fits(row, candidate->reading.layout.width))
            return candidate->reading.layout.width > 1;
    return false;
}

static int choose_separator(struct detection *detection, struct candidate **best,
                            struct mr_error *error)
{
    struct candidate *rival = NULL, *next;
    bool is_too_wide = false, has_tried_absent = false;
    *best = NULL;
    for (size_t i = 0; i < MR_COUNT(usual_separators); i++) {
        /* All that do not occur give the same reading. */
        bool is_absent = !mr_slice_holds(detection->text, usual_separators[i].text[0]);
        if (is_absent && has_tried_absent)
            continue;
        has_tried_absent |= is_absent;
        if (try_separator(detection, usual_separators[i].text, &next, error) != 0)
            return -1;
        is_too_wide |= next->reading.sample.is_too_wide;
        int order = *best != NULL ? compare_merits(next, *best) : 1;
        rival = order > 0 ? NULL : order == 0 && splits_any_row(next) ? next : rival;
        *best = order > 0 ? next : *best;
    }
    if (is_too_wide && !splits_any_row(*best))
        return mr_fail(error, MR_ERROR_INPUT, "%s: its rows have more columns than the limit of %d",
                       detection->path, MR_COLUMNS_MAX);
    if (rival != NULL && rival->merits[BINDS])
        return mr_fail(error, MR_ERROR_USAGE,
                       "%s: its rows could be separated by %s or by %s; say which with --separator",
                       detection->path,
                       separator_name(&detection->arena, (*best)->reading.layout.separator),
                       separator_name(&detection->arena, rival->reading.layout.separator));
    return 0;
}

/* Excel reads a first line of `sep=;` as the file's separator, and exporters write it. */
static const char *announced_separator(struct detection *detection)
{
    struct mr_slice rest = detection->text;
    if (!mr_slice_skip(&rest, "sep=") || mr_is_line_end(rest.data[0]) ||
        !mr_is_line_end(rest.data[1]))
        return NULL;
    const char *end = rest.data + rest.size;
    detection->text = mr_slice_between(mr_after_line_end(rest.data + 1, end), end);
    detection->start.skip_lines++;
    return mr_arena_copy(&detection->arena, (struct mr_slice){rest.data, 1});
}

/* Says why the job's values are not in this reading. */
static int refuse_columns(struct detection *detection, const struct candidate *best,
                          struct mr_error *error)
{
    const struct mr_format *format = detection->expected->format;
    const struct mr_sample *sample = &best->reading.sample;
    struct mr_layout layout = best->reading.layout;
    unsigned char *uses;
    if (layout.names.count == 0 && best->reading.evidence == MR_HEADER_UNTOLD &&
        sample->rows.count > 0)
        layout.names = mr_header_names(&detection->arena, &sample->rows.items[0], layout.width);
    if (mr_expectation_bind(&detection->arena, detection->expected, &layout, &uses, error) == 0)
        mr_error_set(error, MR_ERROR_USAGE, "no header names the job's columns");
    if (layout.width == 1 && format->separator == NULL)
        mr_error_append(error, "; is --separator needed?");
    return mr_fail_within(error, "%s", detection->path);
}

/* The first fault of a file in which not one row could be cut. */
static int refuse_rows(struct detection *detection, const struct mr_layout *layout,
                       struct mr_error *error)
{
    struct mr_splitter splitter;
    if (mr_splitter_open(&detection->arena, layout, &splitter, error) != 0)
        return -1;
    mr_splitter_start(&splitter, detection->text);
    enum mr_row_status status = MR_ROW_READ;
    uint64_t line = 0;
    while (status == MR_ROW_READ && mr_splitter_left(&splitter) > 0) {
        line = detection->start.skip_lines + splitter.lines + 1;
        status = mr_splitter_take_row(&splitter, error);
    }
    if (status != MR_ROW_FAULTY)
        mr_error_set(error, MR_ERROR_INPUT, "a quote opens here and never closes; %s",
                     mr_advice_on_quotes(layout, detection->text));
    return mr_fail_within(error, "%s:%" PRIu64, detection->path, line);
}

/* Checks the file's first line, and the header or whatever row might have been it. */
static int check_encoding(struct detection *detection, const struct candidate *best,
                          struct mr_error *error)
{
    enum { ROWS_CHECKED = 30 };
    const struct mr_reading *reading = &best->reading;
    struct mr_slice text = {detection->text.data, 0};
    uint64_t line = detection->start.skip_lines + 1;
    while (!mr_is_line_end(text.data[text.size]))
        text.size++;
    bool is_utf16 =
        text.size > 1 && memchr(text.data, '\0', 2) != NULL && text.data[text.size - 1] == '\0';
    size_t rows = best->merits[BINDS] ? reading->first_data_row : ROWS_CHECKED;
    for (size_t at = 0; !is_utf16 && mr_utf8_is_valid(text); at++) {
        if (at == MR_MIN(rows, reading->sample.rows.count))
            return 0;
        text = reading->sample.rows.items[at].text;
        line = reading->sample.rows.items[at].line;
    }
    mr_explain_bad_text(text, detection->start.encoding, error);
    return mr_fail_within(error, "%s:%" PRIu64, detection->path, line);
}

/* JSON in a .log or a .zip would pass for a table, with its first record as the header. */
static int refuse_json(const struct detection *detection, struct mr_error *error)
{
    const struct mr_format *format = detection->expected->format;
    const char *start = detection->text.data;
    if (format->from != MR_INPUT_BY_NAME || format->separator != NULL || *start != '{')
        return 0;
    const char *end = mr_json_skip_value(start, 0);
    if (end == NULL || !mr_is_line_end(*mr_json_skip_blanks(end)))
        return 0;
    return mr_fail(
        error, MR_ERROR_USAGE,
        "%s: its first line is a JSON object; say --from jsonl, or --from csv to read it as text",
        detection->path);
}

/* So would a web server's log, cut at whatever its first line happens to hold. */
static int refuse_access_log(struct detection *detection, struct mr_error *error)
{
    const struct mr_format *format = detection->expected->format;
    struct mr_slice line = {detection->text.data, 0};
    struct mr_pattern *pattern;
    while (!mr_is_line_end(line.data[line.size]))
        line.size++;
    if (format->separator != NULL || format->header != MR_UNANSWERED || format->columns.count > 0 ||
        memmem(line.data, line.size, "] \"", 3) == NULL)
        return 0;
    if (mr_pattern_compile(&detection->arena, mr_known_pattern("combined"), 0, &pattern, error) !=
        0)
        return -1;
    int found = mr_pattern_search(pattern, line, error);
    if (found <= 0)
        return found;
    return mr_fail(error, MR_ERROR_USAGE,
                   "%s: its first line is that of an access log; say --pattern combined, or give a "
                   "--separator",
                   detection->path);
}

static int choose_reading(struct detection *detection, struct candidate **best,
                          struct mr_error *error)
{
    const char *announced = announced_separator(detection);
    const char *separator = detection->expected->format->separator;
    separator = separator != NULL ? separator : announced;
    if ((separator != NULL ? try_separator(detection, separator, best, error)
                           : choose_separator(detection, best, error)) != 0)
        return -1;
    struct mr_reading *reading = &(*best)->reading;
    bool is_empty = reading->sample.rows.count == 0;
    if (is_empty && reading->sample.faulty == 0) {
        reading->layout.width = 0;
        return 0;
    }
    if ((!(*best)->merits[BINDS] || reading->evidence != MR_HEADER_ABSENT) &&
        check_encoding(detection, *best, error) != 0)
        return -1;
    if (is_empty && reading->layout.names.count == 0)
        return refuse_rows(detection, &reading->layout, error);
    if (!(*best)->merits[BINDS])
        return refuse_columns(detection, *best, error);
    return mr_header_check(detection->expected, reading, detection->path, error);
}

static int detect(struct detection *detection, struct mr_layout *layout, struct mr_doubts *doubts,
                  struct mr_error *error)
{
    struct candidate *best;
    if (refuse_json(detection, error) != 0 || refuse_access_log(detection, error) != 0 ||
        choose_reading(detection, &best, error) != 0)
        return -1;
    struct mr_reading *reading = &best->reading;
    layout->separator = reading->layout.separator;
    if (reading->layout.width == 0)
        return 0; /* the file is still read, in case rows follow the empty ones */
    doubts->header = reading->evidence == MR_HEADER_UNTOLD;
    mr_find_backticks(&detection->arena, reading);
    if (detection->expected->format->decimal == MR_MARK_UNSET)
        doubts->mark = !mr_find_decimal_marks(&detection->arena, reading, best->uses);
    mr_find_currencies(&detection->arena, reading);
    mr_find_totals(reading);
    *layout = reading->layout;
    return 0;
}

/* Passes over the remarks at the top that the pattern does not match, and then any header. */
static int fit_pattern(struct detection *detection, struct mr_layout *layout,
                       struct mr_error *error)
{
    const struct mr_format *format = detection->expected->format;
    struct mr_reading reading = {*layout};
    struct mr_splitter splitter;
    if (mr_splitter_open(&detection->arena, layout, &splitter, error) != 0)
        return -1;
    mr_splitter_start(&splitter, detection->text);
    while (mr_splitter_left(&splitter) > 0 && format->header != MR_YES &&
           mr_splitter_take_row(&splitter, error) == MR_ROW_FAULTY &&
           (mr_line_starts_with_hash(splitter.row) || mr_line_is_rule(splitter.row)))
        reading.layout.skip_lines++;
    reading.layout.skip_lines += format->header == MR_YES;
    if (mr_sample_cut(&detection->arena, detection->text, layout, &reading.sample, error) != 0)
        return -1;
    mr_find_currencies(&detection->arena, &reading);
    *layout = reading.layout;
    return 0;
}

static struct mr_layout layout_as_given(const struct mr_format *format)
{
    return (struct mr_layout){
        format->encoding,
        format->skip_lines,
        .width = format->columns.count,
        .names = format->pattern != NULL ? format->columns : (mr_texts){0},
        .pattern = format->pattern,
        .marks = format->decimal == MR_MARK_COMMA ? "," : ".",
        .date_order = format->date_order,
        .keeps_totals = format->keep_totals,
        .drops_totals = format->drop_totals,
        .escape = format->escape,
        .time_zone = format->time_zone,
        .nulls = format->null,
        .skip_footer = format->skip_footer,
        .keeps_padding = format->trim == MR_NO,
        .pads_rows = format->pad_rows,
        .mixes_currencies = format->any_currency,
        .is_mark_known = format->decimal != MR_MARK_UNSET,
        .sheet = format->from != MR_INPUT_XLSX ? NULL
                 : format->sheet != NULL       ? format->sheet
                                               : "",
    };
}

int mr_layout_detect(struct mr_arena *arena, const struct mr_stored_file *file,
                     const struct mr_expectation *expected, struct mr_layout *layout,
                     struct mr_doubts *doubts, struct mr_error *error)
{
    struct mr_layout found = layout_as_given(expected->format);
    struct detection detection = {.expected = expected, .path = file->path, .start = found};
    *doubts = (struct mr_doubts){0};
    found.width = found.names.count;
    int result = mr_sample_load(&detection.arena, file, &found, &detection.text, error);
    if (result == 0 && detection.text.size > 0)
        result = found.pattern != NULL ? fit_pattern(&detection, &found, error)
                                       : detect(&detection, &found, doubts, error);
    mr_schema_copy(arena, &mr_layout_schema, &found, layout);
    mr_arena_free(&detection.arena);
    return result;
}

static bool is_renamed(const struct mr_layout *layout)
{
    MR_EACH(name, layout->names)
        if (strcasestr(layout->header, *name) == NULL)
            return true;
    return false;
}

const char *mr_layout_describe(struct mr_arena *arena, const struct mr_layout *layout)
{
    struct mr_buffer text = {0};
    if (layout->pattern != NULL)
        mr_buffer_append_text(&text, "cut by the pattern");
    else if (layout->sheet != NULL)
        mr_buffer_append_text(&text, "a workbook");
    else
        mr_buffer_format(&text, "separator %s", separator_name(arena, layout->separator));
    if (layout->header != NULL)
        mr_buffer_format(&text, ", header on line %" PRIu64, layout->skip_lines);
    else
        mr_buffer_append_text(&text, ", no header");
    if (layout->header != NULL && is_renamed(layout))
        mr_buffer_format(&text, " %s", MR_SHOW(mr_slice_of(layout->header)));
    if (strcmp(layout->marks, ",") == 0)
        mr_buffer_append_text(&text, ", decimal comma");
    if (layout->names.count > 0)
        mr_buffer_format(&text, ", columns %.300s", mr_texts_join(arena, layout->names, ","));
    else
        mr_buffer_format(&text, ", %" PRIu64 " columns", layout->width);
    return mr_buffer_finish(&text, arena);
}
