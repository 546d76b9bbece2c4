#include "jobs/sql/syntax/place.h"

#include "common/text/utf8.h"
#include "common/text/width.h"

/* The most bytes of a long line that are shown before the place, and from it on. */
enum { CONTEXT = 70 };

static size_t character_start(struct mr_slice text, size_t at)
{
    while (at > 0 && at < text.size && (text.data[at] & 0xc0) == 0x80)
        at--;
    return at;
}

/* Appends the text with a space for each control character, and returns its width. */
static size_t show(struct mr_buffer *into, struct mr_slice text)
{
    size_t start = into->size;
    while (text.size > 0) {
        size_t size = mr_utf8_printable(text);
        mr_buffer_append(into, size > 0 ? (struct mr_slice){text.data, size} : mr_slice_of(" "));
        text = mr_slice_from(text, MR_MAX(size, 1));
    }
    return mr_text_width(mr_slice_from(mr_buffer_slice(into), start));
}

static struct mr_slice between(struct mr_slice text, size_t begin, size_t end)
{
    return (struct mr_slice){text.data + begin, end - begin};
}

void mr_sql_mark(struct mr_slice query, struct mr_span span, struct mr_error *error)
{
    if (span.begin >= span.end || span.begin > query.size)
        return;
    size_t line = 1, line_start = 0, line_end = span.begin;
    for (size_t at = 0; at < span.begin; at++)
        if (query.data[at] == '\n')
            line++, line_start = at + 1;
    while (line_end < query.size && query.data[line_end] != '\n' && query.data[line_end] != '\r')
        line_end++;
    size_t first = span.begin - line_start > CONTEXT ? character_start(query, span.begin - CONTEXT)
                                                     : line_start;
    size_t last =
        line_end - span.begin > CONTEXT ? character_start(query, span.begin + CONTEXT) : line_end;
    last = MR_MAX(last, span.begin);
    size_t mark_end = MR_MIN(span.end, last);

    struct mr_buffer text = {0};
    size_t indent = show(&text, mr_slice_of(first > line_start ? "  ..." : "  "));
    indent += show(&text, between(query, first, span.begin));
    size_t width = show(&text, between(query, span.begin, mark_end));
    show(&text, between(query, mark_end, last));
    mr_buffer_format(&text, "%s\n%*s^", last < line_end ? "..." : "", (int)indent, "");
    for (size_t i = 1; i < width; i++)
        mr_buffer_append_byte(&text, '^');
    mr_error_prefix(error, "line %zu", line);
    mr_error_append(error, "\n%.*s", (int)text.size, text.data);
    error->span = span;
    mr_buffer_free(&text);
}
