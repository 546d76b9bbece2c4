#include "common/format/html_writer.h"

#include "common/column/print.h"

#define HEAD                                                                                       \
    "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"                      \
    "<meta http-equiv=\"Content-Security-Policy\" "                                                \
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"                                 \
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"                   \
    "<title>Result</title>\n<style>\n"                                                             \
    ":root{color-scheme:light dark;font:14px/1.4 system-ui,sans-serif}\n"                          \
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"                          \
    "th,td{padding:.25em .75em;border-bottom:1px solid #8884;text-align:left;"                     \
    "vertical-align:top;white-space:pre-wrap}\n"                                                   \
    "th{position:sticky;top:0;background:Canvas}\n"                                                \
    ".n{text-align:right}\n</style>\n</head>\n<body>\n<table>\n<thead>\n<tr>"

struct html_writer {
    struct mr_writer base;
    mr_columns columns;
    struct mr_buffer *head; /* until it is written */
    struct mr_buffer *printed;
};

static void put_as_text(struct mr_buffer *into, struct mr_slice text)
{
    for (const char *at = text.data; at < text.data + text.size; at++) {
        if (*at == '<' || *at == '>' || *at == '&' || *at == '\r' || *at == '\0')
            mr_buffer_format(into, "&#%d;", *at);
        else
            mr_buffer_append_byte(into, *at);
    }
}

/* Cells may come as text, so that they stay as they are spelt. */
static bool looks_like_number(struct mr_slice text)
{
    (void)mr_slice_skip(&text, "-");
    for (size_t at = 0; at < text.size; at++)
        if (!mr_is_digit(text.data[at]) && text.data[at] != '.' && text.data[at] != ',')
            return false;
    return text.size > 0;
}

static void flush_head(struct html_writer *writer, struct mr_buffer *into)
{
    mr_buffer_append(into, mr_buffer_slice(writer->head));
    writer->head->size = 0;
}

static int write_rows(struct mr_writer *self, const struct mr_chunk *chunk, struct mr_buffer *into,
                      struct mr_error *error)
{
    struct html_writer *writer = (struct html_writer *)self;
    flush_head(writer, into);
    for (size_t i = 0; i < chunk->selection.count; i++) {
        mr_buffer_append_text(into, "<tr>");
        for (size_t column = 0; column < writer->columns.count; column++) {
            writer->printed->size = 0;
            mr_print_cell(writer->printed, writer->columns.items[column].type,
                          &chunk->vectors[column], mr_selected_row(chunk->selection, i));
            mr_buffer_append_text(into, looks_like_number(mr_buffer_slice(writer->printed))
                                            ? "<td class=\"n\">"
                                            : "<td>");
            put_as_text(into, mr_buffer_slice(writer->printed));
            mr_buffer_append_text(into, "</td>");
        }
        mr_buffer_append_text(into, "</tr>\n");
    }
    return 0;
}

static int finish(struct mr_writer *self, struct mr_buffer *into, struct mr_error *error)
{
    flush_head((struct html_writer *)self, into);
    mr_buffer_append_text(into, "</tbody>\n</table>\n</body>\n</html>\n");
    return 0;
}

static void put_head(struct mr_buffer *into, mr_columns columns)
{
    mr_buffer_append_text(into, HEAD);
    MR_EACH(column, columns) {
        mr_buffer_append_text(into, "<th>");
        put_as_text(into, mr_slice_of(column->name));
        mr_buffer_append_text(into, "</th>");
    }
    mr_buffer_append_text(into, "</tr>\n</thead>\n<tbody>\n");
}

int mr_html_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                        struct mr_writer **opened, struct mr_error *error)
{
    struct html_writer *writer = MR_NEW(arena, struct html_writer);
    *writer = (struct html_writer){
        {write_rows, finish}, request->columns, mr_buffer_new(arena), mr_buffer_new(arena)};
    put_head(writer->head, request->columns);
    *opened = &writer->base;
    return 0;
}
