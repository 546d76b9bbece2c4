#include "common/format/xlsx/xlsx_writer.h"

#include <math.h>
#include <xlsxwriter.h>

#include "common/base/file.h"
#include "common/base/library.h"
#include "common/column/print.h"
#include "common/format/xlsx/number_format.h"

/* clang-format off */
#define FUNCTIONS(each)                                                                            \
    each(workbook_new_opt) each(workbook_add_worksheet) each(workbook_add_format)                  \
    each(workbook_set_properties) each(workbook_close) each(format_set_bold)                       \
    each(format_set_num_format) each(worksheet_write_string) each(worksheet_write_number)          \
    each(worksheet_write_boolean) each(worksheet_set_column) each(worksheet_freeze_panes)          \
    each(lxw_strerror) each(lxw_workbook_free)
/* clang-format on */
#define POINTER(name) __typeof__(name) *(name);
#define ROW(name) {#name, &library.name},

static struct {
    FUNCTIONS(POINTER)
} library;

enum {
    FIRST_DAY = 61, /* the first of March 1900 */
    LAST_DAY = 2958465,
    CREATED = 946684800, /* a fixed time, so that the same rows give the same bytes */
    GENERAL_DIGITS = 11, /* a longer whole number would be shown with an exponent */
    COLUMN_WIDTH = 12,
    WIDE_COLUMN_WIDTH = 20,
};

struct writer {
    struct mr_writer base;
    mr_columns columns;
    const char *path;
    lxw_workbook *workbook;
    lxw_worksheet *sheet;
    lxw_format *header, *date, *timestamp, *long_number;
    lxw_row_t row;
    struct mr_buffer *printed, *escaped;
};

/* A reader takes _x0041_ for A, and the library takes a text in <r></r> for its own XML. */
static bool is_mistakable(struct mr_slice rest, bool is_start)
{
    if (mr_slice_skip(&rest, "_x"))
        return rest.size > 4 && rest.data[4] == '_';
    return *rest.data == '\0' || (is_start && mr_slice_skip(&rest, "<r>"));
}

/* The library escapes control characters, but not the two others that XML may not hold. */
static lxw_error put_text(struct writer *writer, lxw_col_t column, struct mr_slice text,
                          lxw_format *format)
{
    struct mr_buffer *escaped = writer->escaped;
    escaped->size = 0;
    for (struct mr_slice rest = text; rest.size > 0;) {
        if (mr_slice_skip(&rest, "\ufffe")) {
            mr_buffer_append_text(escaped, "_xFFFE_");
        } else if (mr_slice_skip(&rest, "\uffff")) {
            mr_buffer_append_text(escaped, "_xFFFF_");
        } else {
            if (is_mistakable(rest, rest.size == text.size))
                mr_buffer_format(escaped, "_x%04X_", (unsigned)*rest.data);
            else
                mr_buffer_append_byte(escaped, *rest.data);
            rest = mr_slice_from(rest, 1);
        }
    }
    mr_buffer_append_byte(escaped, '\0');
    return library.worksheet_write_string(writer->sheet, writer->row, column, escaped->data,
                                          format);
}

/* False if a spreadsheet's number cannot hold it. */
static bool as_number(const struct writer *writer, struct mr_type type, struct mr_scalar value,
                      double *number, lxw_format **format)
{
    if (type.kind == MR_TYPE_NUMBER) {
        struct mr_decimal exact = mr_decimal_normalize(
            type.is_quotient ? mr_quotient_shown(value.decimal) : value.decimal);
        mr_uint128 digits = mr_decimal_magnitude(exact);
        *number = mr_decimal_to_double(exact);
        *format = exact.scale == 0 && digits >= mr_powers_of_ten[GENERAL_DIGITS]
                      ? writer->long_number
                      : NULL;
        return digits < mr_powers_of_ten[MR_XLSX_DIGITS];
    }
    if (type.kind == MR_TYPE_DOUBLE)
        return isfinite(*number = value.real);
    if (type.kind != MR_TYPE_DATE && type.kind != MR_TYPE_TIMESTAMP)
        return false;
    bool is_date = type.kind == MR_TYPE_DATE;
    *number = (double)value.integer / (is_date ? 1 : (double)MR_MICROSECONDS_A_DAY) +
              MR_XLSX_DAYS_FROM_1900;
    *format = is_date ? writer->date : writer->timestamp;
    return *number >= FIRST_DAY && *number < LAST_DAY + 1 && (is_date || value.integer % 1000 == 0);
}

static lxw_error put_cell(struct writer *writer, lxw_col_t column, struct mr_scalar value)
{
    struct mr_type type = writer->columns.items[column].type;
    lxw_format *format = NULL;
    double number;
    if (value.is_null || type.kind == MR_TYPE_NULL)
        return LXW_NO_ERROR;
    if (type.kind == MR_TYPE_BOOLEAN)
        return library.worksheet_write_boolean(writer->sheet, writer->row, column, value.boolean,
                                               NULL);
    if (as_number(writer, type, value, &number, &format))
        return library.worksheet_write_number(writer->sheet, writer->row, column, number, format);
    writer->printed->size = 0;
    mr_print_scalar(writer->printed, type, value);
    return put_text(writer, column, mr_buffer_slice(writer->printed), NULL);
}

static int check(const struct writer *writer, lxw_error status, size_t column,
                 struct mr_error *error)
{
    if (status == LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED)
        return mr_fail(error, MR_ERROR_USAGE,
                       "row %u of column %s has more than the 32,767 characters that a workbook's "
                       "cell holds; save it as .csv",
                       writer->row, writer->columns.items[column].name);
    if (status != LXW_NO_ERROR)
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot write the workbook: %s",
                       library.lxw_strerror(status));
    return 0;
}

int mr_xlsx_check_rows(uint64_t rows, struct mr_error *error)
{
    if (rows < LXW_ROW_MAX)
        return 0;
    return mr_fail(error, MR_ERROR_USAGE,
                   "the result has more than the 1,048,575 rows that a sheet holds below its "
                   "header; save it as .csv or .parquet");
}

static int write_rows(struct mr_writer *self, const struct mr_chunk *chunk, struct mr_buffer *into,
                      struct mr_error *error)
{
    struct writer *writer = (struct writer *)self;
    for (size_t i = 0; i < chunk->selection.count; i++) {
        if (mr_xlsx_check_rows(++writer->row, error) != 0)
            return -1;
        for (size_t column = 0; column < chunk->width; column++) {
            struct mr_scalar value =
                mr_scalar_at(writer->columns.items[column].type, &chunk->vectors[column],
                             mr_selected_row(chunk->selection, i));
            if (check(writer, put_cell(writer, (lxw_col_t)column, value), column, error) != 0)
                return -1;
        }
    }
    return 0;
}

static int finish(struct mr_writer *self, struct mr_buffer *into, struct mr_error *error)
{
    struct writer *writer = (struct writer *)self;
    lxw_error status = library.workbook_close(writer->workbook);
    writer->workbook = NULL;
    if (check(writer, status, 0, error) != 0 ||
        mr_file_load(writer->path, SIZE_MAX / 2, into, error) != 0)
        return -1;
    return mr_path_remove(writer->path, error);
}

static void release(void *object)
{
    struct writer *writer = object;
    if (writer->workbook != NULL)
        library.lxw_workbook_free(writer->workbook);
}

static bool add_format(struct writer *writer, const char *code, lxw_format **format)
{
    if ((*format = library.workbook_add_format(writer->workbook)) != NULL)
        library.format_set_num_format(*format, code);
    return *format != NULL;
}

static int put_header(struct writer *writer, struct mr_error *error)
{
    library.format_set_bold(writer->header);
    library.worksheet_freeze_panes(writer->sheet, 1, 0);
    for (size_t i = 0; i < writer->columns.count; i++) {
        const struct mr_column *column = &writer->columns.items[i];
        double width = column->type.kind >= MR_TYPE_TIMESTAMP ? WIDE_COLUMN_WIDTH : COLUMN_WIDTH;
        if (check(writer,
                  library.worksheet_set_column(writer->sheet, (lxw_col_t)i, (lxw_col_t)i, width,
                                               NULL),
                  i, error) != 0 ||
            check(writer, put_text(writer, (lxw_col_t)i, mr_slice_of(column->name), writer->header),
                  i, error) != 0)
            return -1;
    }
    return 0;
}

int mr_xlsx_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                        struct mr_writer **opened, struct mr_error *error)
{
    const struct mr_library_function functions[] = {FUNCTIONS(ROW)};
    if (mr_library_load("libxlsxwriter.so." LXW_SOVERSION, functions, MR_COUNT(functions), error) !=
        0)
        return mr_fail_within(error, "writing a workbook needs libxlsxwriter installed");
    struct writer *writer = MR_NEW(arena, struct writer);
    lxw_workbook_options options = {.constant_memory = true,
                                    .tmpdir = mr_arena_text(arena, request->scratch_folder)};
    *writer = (struct writer){{write_rows, finish},
                              request->columns,
                              mr_path_join(arena, request->scratch_folder, "workbook.xlsx"),
                              .printed = mr_buffer_new(arena),
                              .escaped = mr_buffer_new(arena)};
    *opened = &writer->base;
    writer->workbook = library.workbook_new_opt(writer->path, &options);
    mr_arena_defer(arena, release, writer);
    if (writer->workbook == NULL ||
        (writer->sheet = library.workbook_add_worksheet(writer->workbook, NULL)) == NULL ||
        library.workbook_set_properties(
            writer->workbook, &(lxw_doc_properties){.created = CREATED}) != LXW_NO_ERROR ||
        !add_format(writer, "General", &writer->header) ||
        !add_format(writer, "yyyy-mm-dd", &writer->date) ||
        !add_format(writer, "yyyy-mm-dd hh:mm:ss", &writer->timestamp) ||
        !add_format(writer, "0", &writer->long_number))
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot start a workbook in %s",
                       request->scratch_folder);
    return put_header(writer, error);
}
