#include "common/format/xlsx/sheet.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/format/text/quoting.h"
#include "common/format/xlsx/workbook.h"
#include "common/storage/layout.h"
#include "common/storage/source.h"
#include "common/text/scanner.h"

#define ENOUGH_BYTES (128 * MR_KIB)
enum {
    ROWS_MAX = 1 << 24,
    LETTERS = 26,
    LETTERS_MAX = 3,
    /* A wider dimension comes of formatting whole rows, and says nothing of the data. */
    USUAL_WIDTH_MAX = 256,
};

/* The line on which the row after one with line breaks starts. */
struct landmark {
    uint64_t line, row;
};

enum cell_kind { NUMBER, SHARED_STRING, BOOLEAN, TEXT };

struct cell {
    enum cell_kind kind;
    uint64_t column, style;
    bool has_formula, is_phonetic;
};

struct mr_sheet {
    struct mr_arena *arena;
    struct mr_workbook workbook;
    struct mr_xml_part part;
    char mark;
    uint64_t width;

    struct mr_buffer *into, *row_text, *value, *printed;
    size_t enough; /* the size of `into` at which a read pauses */
    uint64_t row, rows_written, commas, breaks;
    struct cell cell;
    MR_LIST(struct landmark) landmarks;
};

/* From 1, of a reference such as AB12. */
static uint64_t column_of(const char *reference)
{
    uint64_t column = 0;
    for (size_t i = 0; i < LETTERS_MAX && reference[i] >= 'A' && reference[i] <= 'Z'; i++)
        column = column * LETTERS + (uint64_t)(reference[i] - 'A' + 1);
    return column;
}

static int start_row(struct mr_sheet *sheet, const char **attributes)
{
    const char *number = mr_xml_attribute(attributes, "r");
    uint64_t row = number[0] != '\0' ? strtoull(number, NULL, 10) : sheet->row + 1;
    if (row <= sheet->row || row > ROWS_MAX)
        return mr_workbook_damaged(&sheet->part, "a row's number is out of order");
    sheet->row = row;
    sheet->cell.column = sheet->commas = sheet->row_text->size = 0;
    return 0;
}

static int start_cell(struct mr_sheet *sheet, const char **attributes)
{
    const char *reference = mr_xml_attribute(attributes, "r"),
               *type = mr_xml_attribute(attributes, "t");
    uint64_t column = reference[0] != '\0' ? column_of(reference) : sheet->cell.column + 1;
    if (column <= sheet->cell.column || sheet->row == sheet->rows_written)
        return mr_workbook_damaged(&sheet->part, "a cell is out of order");
    enum cell_kind kind = type[0] == '\0' || strcmp(type, "n") == 0 ? NUMBER
                          : strcmp(type, "s") == 0                  ? SHARED_STRING
                          : strcmp(type, "b") == 0                  ? BOOLEAN
                                                                    : TEXT;
    sheet->cell =
        (struct cell){kind, column, strtoull(mr_xml_attribute(attributes, "s"), NULL, 10)};
    sheet->value->size = 0;
    return 0;
}

static int start_element(struct mr_xml_part *part, const char *name, const char **attributes)
{
    struct mr_sheet *sheet = part->owner;
    if (strcmp(name, "c") == 0)
        return start_cell(sheet, attributes);
    if (strcmp(name, "row") == 0)
        return start_row(sheet, attributes);
    sheet->cell.has_formula |= strcmp(name, "f") == 0;
    sheet->cell.is_phonetic |= strcmp(name, "rPh") == 0;
    const char *last =
        strcmp(name, "dimension") == 0 ? strchr(mr_xml_attribute(attributes, "ref"), ':') : NULL;
    if (last != NULL && column_of(last + 1) <= USUAL_WIDTH_MAX)
        sheet->width = column_of(last + 1);
    return 0;
}

static bool print_number(struct mr_sheet *sheet, const char *stored, struct mr_slice *text)
{
    const struct mr_workbook *workbook = &sheet->workbook;
    struct mr_number_format format = sheet->cell.style < workbook->styles.count
                                         ? workbook->styles.items[sheet->cell.style]
                                         : (struct mr_number_format){0};
    sheet->printed->size = 0;
    if (!mr_number_format_print(sheet->printed, format, workbook->counts_from_1904, stored))
        return false;
    char *point = memchr(sheet->printed->data, '.', sheet->printed->size);
    if (point != NULL && !format.shows_date && !format.shows_time)
        *point = sheet->mark;
    *text = mr_buffer_slice(sheet->printed);
    return true;
}

/* False if the value is not what its type says. The text is padded. */
static bool print_value(struct mr_sheet *sheet, struct mr_slice *text)
{
    static const char truths[][MR_PADDING + sizeof "false"] = {"false", "true"};
    *mr_buffer_reserve(sheet->value, 1) = '\0';
    *text = mr_buffer_slice(sheet->value);
    const char *stored = text->data;
    switch (sheet->cell.kind) {
    case NUMBER:
        return print_number(sheet, stored, text);
    case SHARED_STRING:
        return mr_has_only_digits(stored) &&
               mr_workbook_string(&sheet->workbook, strtoull(stored, NULL, 10), text);
    case BOOLEAN:
        *text = mr_slice_of(truths[stored[0] == '1' || stored[0] == 't']);
        return true;
    default:
        return true;
    }
}

static void move_to_column(struct mr_sheet *sheet, uint64_t column)
{
    for (; sheet->commas + 1 < column; sheet->commas++)
        mr_buffer_append_byte(sheet->row_text, ',');
}

static int end_cell(struct mr_sheet *sheet)
{
    struct mr_xml_part *part = &sheet->part;
    struct mr_slice text;
    if (sheet->value->size == 0 && sheet->cell.has_formula && sheet->cell.kind == NUMBER)
        return mr_fail(part->error, MR_ERROR_INPUT,
                       "%s:%" PRIu64 ": a formula has never been computed; open the workbook in a "
                       "spreadsheet, and save it",
                       part->file->path, sheet->row);
    if (sheet->value->size == 0)
        return 0;
    if (!print_value(sheet, &text))
        return mr_workbook_damaged(part, "a cell's value is not of its type");
    if (sheet->cell.column > MR_COLUMNS_MAX ||
        sheet->row_text->size + text.size > MR_RECORD_SIZE_MAX / 2)
        return mr_fail(part->error, MR_ERROR_INPUT,
                       "%s:%" PRIu64 ": the row is past the limit of %d columns or %zu MiB",
                       part->file->path, sheet->row, MR_COLUMNS_MAX,
                       MR_RECORD_SIZE_MAX / 2 / MR_MIB);
    move_to_column(sheet, sheet->cell.column);
    mr_append_quoted(sheet->row_text, text, ',');
    return 0;
}

/* Rows with no value are written only when one with a value follows, as empty lines. */
static void end_row(struct mr_sheet *sheet)
{
    if (sheet->row_text->size == 0)
        return;
    for (; sheet->rows_written + 1 < sheet->row; sheet->rows_written++)
        mr_buffer_append_byte(sheet->into, '\n');
    move_to_column(sheet, sheet->width);
    uint64_t breaks = mr_count_line_ends(mr_buffer_slice(sheet->row_text));
    sheet->breaks += breaks;
    if (breaks > 0)
        *MR_PUSH(sheet->arena, sheet->landmarks) =
            (struct landmark){sheet->row + 1 + sheet->breaks, sheet->row + 1};
    mr_buffer_append(sheet->into, mr_buffer_slice(sheet->row_text));
    mr_buffer_append_byte(sheet->into, '\n');
    sheet->rows_written = sheet->row;
    sheet->row_text->size = 0;
    sheet->part.must_pause = sheet->into->size >= sheet->enough;
}

static int end_element(struct mr_xml_part *part, const char *name)
{
    struct mr_sheet *sheet = part->owner;
    if (strcmp(name, "v") == 0 || (strcmp(name, "t") == 0 && !sheet->cell.is_phonetic))
        mr_xml_part_take_text(part, sheet->value);
    else if (strcmp(name, "c") == 0)
        return end_cell(sheet);
    else if (strcmp(name, "row") == 0)
        end_row(sheet);
    sheet->cell.is_phonetic &= strcmp(name, "rPh") != 0;
    return sheet->value->size > MR_XLSX_TEXT_SIZE_MAX
               ? mr_workbook_damaged(part, "a text is longer than the limit of 1 MiB")
               : 0;
}

int mr_sheet_open(struct mr_arena *arena, const struct mr_stored_file *file, const char *name,
                  char mark, struct mr_sheet **opened, struct mr_error *error)
{
    struct mr_sheet *sheet = *opened = MR_NEW(arena, struct mr_sheet);
    *sheet = (struct mr_sheet){arena,
                               .part = {start_element, end_element, sheet},
                               .mark = mark,
                               .row_text = mr_buffer_new(arena),
                               .value = mr_buffer_new(arena),
                               .printed = mr_buffer_new(arena)};
    if (mr_workbook_open(arena, file, name, &sheet->workbook, error) != 0)
        return -1;
    const char *part = sheet->workbook.sheet_part;
    int found = part != NULL ? mr_xml_part_open(arena, file, part, &sheet->part, error) : 1;
    if (found == 0)
        return mr_fail(error, MR_ERROR_INPUT, "%s is damaged: it lacks %s", file->path, part);
    return MR_MIN(found, 0);
}

int mr_sheet_read(struct mr_sheet *sheet, struct mr_buffer *into, struct mr_error *error)
{
    size_t before = into->size;
    int more = sheet->workbook.sheet_part != NULL;
    sheet->into = into;
    sheet->enough = before + ENOUGH_BYTES;
    while (more > 0 && into->size < sheet->enough)
        more = mr_xml_part_advance(&sheet->part, error);
    return more < 0 ? -1 : into->size > before;
}

uint64_t mr_sheet_row_of_line(const struct mr_sheet *sheet, uint64_t line)
{
    size_t passed = 0;
    for (size_t end = sheet->landmarks.count; passed < end;) {
        size_t middle = (passed + end) / 2;
        if (sheet->landmarks.items[middle].line <= line)
            passed = middle + 1;
        else
            end = middle;
    }
    const struct landmark *last = passed > 0 ? &sheet->landmarks.items[passed - 1] : NULL;
    return last != NULL ? last->row + (line - last->line) : line;
}
