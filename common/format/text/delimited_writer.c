#include "common/format/text/delimited_writer.h"

#include "common/column/print.h"
#include "common/format/text/quoting.h"

enum dialect { TSV, CSV, SPREADSHEET };

struct delimited_writer {
    struct mr_writer base;
    mr_columns columns;
    struct mr_buffer *header; /* until it is written */
    struct mr_buffer *printed, *guarded;
};

/* The text is padded. */
MR_INLINE void put_csv_text(struct mr_buffer *into, struct mr_slice text)
{
    if (MR_UNLIKELY(text.size == 0 || mr_holds_any(text, '"', '"', '"')))
        mr_append_in_quotes(into, text);
    else
        mr_append_quoted(into, text, ',');
}

static struct mr_slice after_digits(struct mr_slice text)
{
    while (text.size > 0 && (mr_is_digit(*text.data) || *text.data == '.' || *text.data == ','))
        text = mr_slice_from(text, 1);
    return text;
}

static bool is_negative_number(struct mr_slice text)
{
    if (!mr_slice_skip(&text, "-") || text.size == 0 || !mr_is_digit(*text.data))
        return false;
    text = after_digits(text);
    if (mr_slice_skip(&text, "e+") || mr_slice_skip(&text, "e-"))
        return text.size > 0 && after_digits(text).size == 0;
    return text.size == 0;
}

/* Some spreadsheets pass over spaces first, and some take the full-width signs for these. */
static bool may_run_as_formula(struct mr_slice text)
{
    static const char *const starts[] = {"=",  "+",  "-",  "@",  "\t", "\r",
                                         "\n", "＝", "＋", "－", "＠"};
    if (is_negative_number(text))
        return false;
    while (mr_slice_skip(&text, " "))
        continue;
    for (size_t i = 0; i < MR_COUNT(starts); i++)
        if (mr_slice_skip(&text, starts[i]))
            return true;
    return false;
}

static void put_guarded(struct delimited_writer *writer, struct mr_buffer *into,
                        struct mr_slice text)
{
    if (may_run_as_formula(text)) {
        writer->base.guarded_cells++;
        writer->guarded->size = 0;
        mr_buffer_append_byte(writer->guarded, '\'');
        mr_buffer_append(writer->guarded, text);
        text = mr_buffer_slice(writer->guarded);
    }
    if (text.size > 0)
        put_csv_text(into, text);
}

MR_INLINE void put_text(struct delimited_writer *writer, enum dialect dialect,
                        struct mr_buffer *into, struct mr_slice text)
{
    if (dialect == TSV)
        mr_append_quoted(into, text, '\t');
    else if (dialect == CSV)
        put_csv_text(into, text);
    else
        put_guarded(writer, into, text);
}

MR_INLINE void put_cell(struct delimited_writer *writer, enum dialect dialect,
                        struct mr_buffer *into, const struct mr_type *type,
                        const struct mr_vector *vector, size_t row)
{
    if (vector->form == MR_FORM_TEXTS) {
        put_text(writer, dialect, into, vector->texts[row]);
    } else if (dialect == SPREADSHEET) { /* -inf and -1 day are no numbers there */
        writer->printed->size = 0;
        mr_print_cell(writer->printed, *type, vector, row);
        put_guarded(writer, into, mr_buffer_slice(writer->printed));
    } else {
        mr_print_cell(into, *type, vector, row);
    }
}

MR_INLINE void end_row(enum dialect dialect, struct mr_buffer *into)
{
    if (dialect == SPREADSHEET)
        mr_buffer_append_byte(into, '\r');
    mr_buffer_append_byte(into, '\n');
}

static int flush_header(struct mr_writer *self, struct mr_buffer *into, struct mr_error *error)
{
    struct mr_buffer *header = ((struct delimited_writer *)self)->header;
    mr_buffer_append(into, mr_buffer_slice(header));
    header->size = 0;
    return 0;
}

MR_INLINE int write_rows(struct mr_writer *self, enum dialect dialect, const struct mr_chunk *chunk,
                         struct mr_buffer *into)
{
    struct delimited_writer *writer = (struct delimited_writer *)self;
    mr_columns columns = writer->columns;
    flush_header(self, into, NULL);
    for (size_t i = 0; i < chunk->selection.count; i++) {
        size_t row = mr_selected_row(chunk->selection, i);
        for (size_t column = 0; column < columns.count; column++) {
            const struct mr_vector *vector = &chunk->vectors[column];
            if (column > 0)
                mr_buffer_append_byte(into, dialect == TSV ? '\t' : ',');
            if (!mr_is_null(vector, row))
                put_cell(writer, dialect, into, &columns.items[column].type, vector, row);
        }
        end_row(dialect, into);
    }
    return 0;
}

static int write_tsv(struct mr_writer *self, const struct mr_chunk *chunk, struct mr_buffer *into,
                     struct mr_error *error)
{
    return write_rows(self, TSV, chunk, into);
}

static int write_csv(struct mr_writer *self, const struct mr_chunk *chunk, struct mr_buffer *into,
                     struct mr_error *error)
{
    return write_rows(self, CSV, chunk, into);
}

static int write_spreadsheet(struct mr_writer *self, const struct mr_chunk *chunk,
                             struct mr_buffer *into, struct mr_error *error)
{
    return write_rows(self, SPREADSHEET, chunk, into);
}

static void make_header(struct delimited_writer *writer, enum dialect dialect)
{
    mr_buffer_append_text(writer->header, dialect == SPREADSHEET ? "\ufeff" : "");
    MR_EACH(column, writer->columns) {
        if (column > writer->columns.items)
            mr_buffer_append_byte(writer->header, dialect == TSV ? '\t' : ',');
        writer->printed->size = 0;
        mr_buffer_append_text(writer->printed, column->name);
        put_text(writer, dialect, writer->header, mr_buffer_slice(writer->printed));
    }
    end_row(dialect, writer->header);
}

static struct delimited_writer *new_writer(struct mr_arena *arena, enum dialect dialect,
                                           const struct mr_writer_request *request)
{
    struct delimited_writer *writer = MR_NEW(arena, struct delimited_writer);
    writer->base.write = dialect == TSV   ? write_tsv
                         : dialect == CSV ? write_csv
                                          : write_spreadsheet;
    writer->base.finish = flush_header;
    writer->columns = request->columns;
    writer->header = mr_buffer_new(arena);
    writer->printed = mr_buffer_new(arena);
    writer->guarded = mr_buffer_new(arena);
    mr_buffer_reserve(writer->printed, 1); /* so that even an empty name is padded */
    if (dialect != TSV || request->has_header)
        make_header(writer, dialect);
    return writer;
}

int mr_tsv_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                       struct mr_writer **writer, struct mr_error *error)
{
    *writer = &new_writer(arena, TSV, request)->base;
    return 0;
}

int mr_csv_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                       struct mr_writer **writer, struct mr_error *error)
{
    *writer = &new_writer(arena, CSV, request)->base;
    return 0;
}

int mr_spreadsheet_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                               struct mr_writer **writer, struct mr_error *error)
{
    *writer = &new_writer(arena, SPREADSHEET, request)->base;
    return 0;
}

struct mr_slice mr_csv_header(struct mr_arena *arena, mr_texts names)
{
    struct mr_writer_request request = {0};
    MR_EACH(name, names)
        MR_PUSH(arena, request.columns)->name = *name;
    return mr_buffer_slice(new_writer(arena, CSV, &request)->header);
}
