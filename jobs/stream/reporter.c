#include "jobs/stream/reporter.h"

#include <errno.h>
#include <stdlib.h>

#include "common/text/scanner.h"
#include "common/text/utf8.h"

enum {
    LINE_SIZE_MAX = 600,
    TAIL_BYTES = 1000,
    STATUS_SIZE_MAX = 300,
};

void mr_append_printable(struct mr_buffer *into, struct mr_slice text, size_t limit)
{
    for (size_t start = into->size; text.size > 0 && into->size - start < limit;) {
        size_t size = text.data[0] == '\t' ? 1 : mr_utf8_printable(text);
        if (size == 0 && text.data[0] == '\r')
            mr_buffer_append_text(into, "\\r");
        else if (size == 0)
            mr_buffer_format(into, "\\x%02x", (unsigned char)text.data[0]);
        mr_buffer_append(into, (struct mr_slice){text.data, size});
        text = mr_slice_from(text, MR_MAX(size, 1));
    }
    mr_buffer_append_text(into, text.size > 0 ? "..." : "");
}

static const char *terminated(struct mr_buffer *buffer)
{
    *mr_buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

static const char *printable(struct mr_buffer *buffer, struct mr_slice text)
{
    buffer->size = 0;
    mr_append_printable(buffer, text, STATUS_SIZE_MAX);
    return terminated(buffer);
}

struct mr_reporter mr_reporter_for(struct mr_task *task, const char *prefix)
{
    return (struct mr_reporter){task, prefix, .name = mr_buffer_new(task->arena),
                                .status = mr_buffer_new(task->arena)};
}

/* `text` is followed by a byte that is no digit. */
static bool count(struct mr_reporter *reporter, struct mr_slice text)
{
    const char *first = memchr(text.data, ',', text.size), *end = text.data + text.size;
    const char *second = first != NULL ? memchr(first + 1, ',', (size_t)(end - first - 1)) : NULL;
    char *after;
    if (second == NULL || !mr_is_digit(second[1 + (second[1] == '-' || second[1] == '+')]))
        return false;
    errno = 0;
    int64_t amount = strtoll(second + 1, &after, 10);
    if (errno != 0 || after != end)
        return false;
    const char *name = printable(reporter->name, mr_slice_between(text.data, second));
    mr_count(reporter->task, name, (uint64_t)amount);
    return true;
}

static bool obey(struct mr_reporter *reporter, struct mr_slice line)
{
    if (!mr_slice_skip(&line, reporter->prefix))
        return false;
    if (mr_slice_skip(&line, "counter:")) {
        bool is_sound = count(reporter, mr_slice_trim(line));
        if (!is_sound)
            mr_count(reporter->task, MR_COUNTERS_MALFORMED, 1);
        return is_sound;
    }
    if (!mr_slice_skip(&line, "status:"))
        return false;
    mr_say(reporter->task, printable(reporter->status, mr_slice_trim(line)));
    return true;
}

/* Keeps whole lines, of at most TAIL_BYTES in all. */
static void shorten(struct mr_buffer *tail)
{
    if (tail->size <= TAIL_BYTES)
        return;
    const char *cut = memchr(tail->data + tail->size - TAIL_BYTES, '\n', TAIL_BYTES);
    mr_buffer_consume(tail, (size_t)(cut + 1 - tail->data));
}

static void end_line(struct mr_reporter *reporter, struct mr_stderr *from)
{
    struct mr_slice line = {terminated(&from->line), from->line.size};
    if (line.size > 0 && !obey(reporter, line)) {
        mr_append_printable(&from->tail, line, LINE_SIZE_MAX - 1);
        mr_buffer_append_byte(&from->tail, '\n');
    }
    from->line.size = 0;
    if (from->tail.size > 16 * TAIL_BYTES)
        shorten(&from->tail);
}

void mr_reporter_read(struct mr_reporter *reporter, struct mr_stderr *from, struct mr_slice bytes)
{
    while (bytes.size > 0) {
        size_t size = 0;
        while (size < bytes.size && !mr_is_line_end(bytes.data[size]))
            size++;
        bool has_end = size < bytes.size;
        mr_buffer_append(
            &from->line,
            (struct mr_slice){bytes.data, MR_MIN(size, LINE_SIZE_MAX - from->line.size)});
        if (has_end)
            end_line(reporter, from);
        bytes = mr_slice_from(bytes, size + has_end);
    }
}

const char *mr_reporter_end(struct mr_reporter *reporter, struct mr_stderr *from)
{
    end_line(reporter, from);
    shorten(&from->tail);
    from->tail.size -= from->tail.size > 0;
    mr_buffer_free(&from->line);
    const char *lines = mr_buffer_finish(&from->tail, reporter->task->arena);
    reporter->last_lines = lines[0] != '\0' ? lines : reporter->last_lines;
    return lines;
}

void mr_reporter_conclude(struct mr_reporter *reporter)
{
    if (reporter->last_lines != NULL)
        mr_say(reporter->task,
               mr_arena_format(reporter->task->arena, "%s%sits last lines of stderr:\n%s",
                               terminated(reporter->status), reporter->status->size > 0 ? "; " : "",
                               reporter->last_lines));
}
