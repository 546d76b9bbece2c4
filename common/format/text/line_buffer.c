#include "common/format/text/line_buffer.h"

#include "common/text/scanner.h"

/* Small enough to stay in the processor's cache from the read to the last use. */
#define READ_BYTES (128 * MR_KIB)

int mr_line_buffer_open(struct mr_arena *arena, const struct mr_stored_file *file,
                        struct mr_range range, const struct mr_layout *layout,
                        struct mr_line_buffer *line_buffer, struct mr_error *error)
{
    *line_buffer =
        (struct mr_line_buffer){.buffer = mr_buffer_new(arena), .undecoded = mr_buffer_new(arena)};
    line_buffer->text = (struct mr_slice){mr_buffer_reserve(line_buffer->buffer, 0), 0};
    line_buffer->may_start_with_bom = range.begin == 0 && !layout->is_exact;
    if (layout->encoding != NULL &&
        mr_decoder_open(arena, layout->encoding, &line_buffer->decoder, error) != 0)
        return -1;
    return mr_source_open(arena, file, range, &line_buffer->source, error);
}

static bool starts_with_bom(const struct mr_buffer *buffer)
{
    struct mr_slice text = mr_buffer_slice(buffer);
    return mr_slice_skip(&text, "\ufeff");
}

static int decode(struct mr_line_buffer *line_buffer, struct mr_error *error)
{
    bool is_marked = line_buffer->may_start_with_bom && starts_with_bom(line_buffer->undecoded);
    if (mr_decoder_run(line_buffer->decoder, line_buffer->undecoded, line_buffer->is_drained,
                       line_buffer->buffer, error) != 0)
        return -1;
    if (is_marked && !starts_with_bom(line_buffer->buffer))
        return mr_fail(error, MR_ERROR_INPUT, "its BOM says that it is UTF-8; drop --encoding");
    return 0;
}

static int read_more(struct mr_line_buffer *line_buffer, struct mr_error *error)
{
    struct mr_buffer *buffer = line_buffer->buffer;
    size_t room = MR_RECORD_SIZE_MAX + strlen("\r\n") - buffer->size;
    size_t limit = MR_MIN(MR_MAX(READ_BYTES, buffer->size / 4), room);
    int more =
        mr_source_read(&line_buffer->source, limit,
                       line_buffer->decoder != NULL ? line_buffer->undecoded : buffer, error);
    if (more < 0)
        return -1;
    line_buffer->is_drained = !more;
    if (line_buffer->decoder != NULL ? decode(line_buffer, error) != 0
                                     : line_buffer->may_start_with_bom &&
                                           mr_refuse_wide_text(mr_buffer_slice(buffer), error) != 0)
        return mr_fail_within(error, "%s", line_buffer->source.file->path);
    return 0;
}

static void drop_bom(struct mr_line_buffer *line_buffer)
{
    if (!line_buffer->may_start_with_bom ||
        (line_buffer->buffer->size < strlen("\ufeff") && !line_buffer->is_drained))
        return;
    line_buffer->may_start_with_bom = false;
    if (starts_with_bom(line_buffer->buffer))
        mr_buffer_consume(line_buffer->buffer, strlen("\ufeff"));
}

/* The size up to the last line end at or after `from`, or 0. */
static size_t whole_lines_size(struct mr_line_buffer *line_buffer, size_t from)
{
    struct mr_buffer *buffer = line_buffer->buffer;
    if (line_buffer->is_drained && buffer->size > 0 &&
        !mr_is_line_end(buffer->data[buffer->size - 1]))
        mr_buffer_append_byte(buffer, '\n');
    size_t size = buffer->size;
    size -=
        !line_buffer->is_drained && size > 0 && buffer->data[size - 1] == '\r'; /* LF may follow */
    while (size > from && !mr_is_line_end(buffer->data[size - 1]))
        size--;
    return size > from ? size : 0;
}

int mr_line_buffer_advance(struct mr_line_buffer *line_buffer, size_t kept, struct mr_error *error)
{
    struct mr_buffer *buffer = line_buffer->buffer;
    mr_buffer_consume(buffer, line_buffer->text.size - kept);
    size_t size = 0;
    while (size == 0 && !line_buffer->is_drained) {
        line_buffer->is_overlong = buffer->size >= MR_RECORD_SIZE_MAX + strlen("\r\n");
        if (line_buffer->is_overlong)
            return mr_fail(error, MR_ERROR_INPUT, "a record is longer than the limit of %zu MiB%s",
                           MR_RECORD_SIZE_MAX / MR_MIB, kept > 0 ? "; is a quote left open?" : "");
        size_t searched =
            line_buffer->may_start_with_bom || buffer->size == 0 ? 0 : buffer->size - 1;
        if (read_more(line_buffer, error) != 0)
            return -1;
        drop_bom(line_buffer);
        if (!line_buffer->may_start_with_bom)
            size = whole_lines_size(line_buffer, MR_MAX(searched, kept));
    }
    line_buffer->text = (struct mr_slice){buffer->data, MR_MAX(size, kept)};
    return size > 0;
}

int mr_line_buffer_overrun(struct mr_line_buffer *line_buffer, size_t kept, struct mr_error *error)
{
    int more;
    while ((more = mr_line_buffer_advance(line_buffer, kept, error)) == 0) {
        /* In growing steps, since the reader goes over the kept bytes again each time. */
        if ((more = mr_source_extend(&line_buffer->source, kept / 4, error)) != 1)
            break;
        line_buffer->is_drained = false;
    }
    return more;
}
