#include "common/format/text/line_buffer.h"

#include "common/format/text/footer.h"
#include "common/format/xlsx/sheet.h"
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
    line_buffer->layout = layout;
    line_buffer->is_whole_file = range.begin == 0 && range.end >= file->size;
    line_buffer->may_start_with_bom = range.begin == 0 && !layout->is_exact;
    if (layout->encoding != NULL &&
        mr_decoder_open(arena, layout->encoding, &line_buffer->decoder, error) != 0)
        return -1;
    if (layout->sheet != NULL && mr_sheet_open(arena, file, layout->sheet, layout->marks[0],
                                               &line_buffer->sheet, error) != 0)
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
    size_t room = mr_record_limit.size + strlen("\r\n") - buffer->size;
    size_t limit = MR_MIN(MR_MAX(READ_BYTES, buffer->size / 4), room);
    if (mr_record_grows(line_buffer->source.file->path, buffer->size, error) != 0)
        return -1;
    int more =
        line_buffer->sheet != NULL
            ? mr_sheet_read(line_buffer->sheet, buffer, error)
            : mr_source_read(&line_buffer->source, limit,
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

static bool is_full(const struct mr_line_buffer *line_buffer)
{
    return line_buffer->buffer->size >= mr_record_limit.size + strlen("\r\n");
}

/* In bytes of the file, where a character may take four times what it does in UTF-8. */
static uint64_t stored_reach(const struct mr_line_buffer *line_buffer)
{
    return 4 * (uint64_t)mr_footer_reach(line_buffer->layout);
}

static bool may_be_in_footer(const struct mr_line_buffer *line_buffer)
{
    const struct mr_source *source = &line_buffer->source;
    return stored_reach(line_buffer) > 0 &&
           (source->codec != NULL || source->archive != NULL || line_buffer->sheet != NULL ||
            source->file->size - source->offset <= stored_reach(line_buffer));
}

/* The size up to the last line end at or after `from`, or 0. What may yet turn out to be the
 * footer is held back. */
static size_t whole_lines_size(struct mr_line_buffer *line_buffer, size_t from)
{
    struct mr_buffer *buffer = line_buffer->buffer;
    if (line_buffer->is_drained && buffer->size > 0 &&
        !mr_is_line_end(buffer->data[buffer->size - 1]))
        mr_buffer_append_byte(buffer, '\n');
    size_t size = buffer->size;
    if (!line_buffer->is_drained && may_be_in_footer(line_buffer) && !is_full(line_buffer))
        size -= MR_MIN(size, mr_footer_reach(line_buffer->layout) + 1);
    size -=
        !line_buffer->is_drained && size > 0 && buffer->data[size - 1] == '\r'; /* LF may follow */
    while (size > from && !mr_is_line_end(buffer->data[size - 1]))
        size--;
    return size > from ? size : 0;
}

/* The text from the range's start to the file's end, footer and all. */
static int load_to_end(struct mr_arena *arena, const struct mr_line_buffer *of,
                       struct mr_range range, struct mr_slice *text, struct mr_error *error)
{
    struct mr_layout lines = {of->layout->encoding};
    struct mr_line_buffer loader;
    if (mr_line_buffer_open(arena, of->source.file, range, &lines, &loader, error) != 0)
        return -1;
    int more;
    while ((more = mr_line_buffer_advance(&loader, loader.text.size, error)) == 1)
        continue;
    *text = loader.text;
    return more;
}

/* Finds the file's footer, and how much text follows the range. */
static int look_past_range(const struct mr_line_buffer *line_buffer, struct mr_footer *footer,
                           size_t *following, struct mr_error *error)
{
    uint64_t size = line_buffer->source.file->size;
    struct mr_range last = {size - MR_MIN(size, 2 * stored_reach(line_buffer)), size};
    struct mr_range after = {line_buffer->source.end, size, .begins_at_record = true};
    struct mr_arena arena = {0};
    struct mr_slice tail, rest = MR_EMPTY;
    int result = load_to_end(&arena, line_buffer, last, &tail, error);
    if (result == 0 && after.begin < size)
        result = load_to_end(&arena, line_buffer, after, &rest, error);
    if (result == 0)
        result = mr_footer_find(line_buffer->layout, tail, footer, error);
    *following = rest.size;
    mr_arena_free(&arena);
    return result;
}

/* Takes the footer off `size`, which reaches to the range's end. */
static int leave_out_footer(struct mr_line_buffer *line_buffer, size_t *size,
                            struct mr_error *error)
{
    struct mr_footer footer;
    struct mr_slice text = {line_buffer->buffer->data, *size};
    size_t following = 0;
    if ((line_buffer->is_whole_file
             ? mr_footer_find(line_buffer->layout, text, &footer, error)
             : look_past_range(line_buffer, &footer, &following, error)) != 0)
        return mr_fail_within(error, "%s", line_buffer->source.file->path);
    size_t end = *size + following;
    size_t footer_start = end - MR_MIN(end, footer.size);
    size_t totals_start = footer_start - MR_MIN(footer_start, footer.totals_size);
    *size = MR_MIN(*size, footer_start);
    line_buffer->totals_size = *size - MR_MIN(*size, totals_start);
    return 0;
}

int mr_line_buffer_advance(struct mr_line_buffer *line_buffer, size_t kept, struct mr_error *error)
{
    struct mr_buffer *buffer = line_buffer->buffer;
    mr_buffer_consume(buffer, line_buffer->text.size - kept);
    line_buffer->totals_size = 0;
    size_t size = 0;
    while (size == 0 && !line_buffer->is_drained) {
        line_buffer->is_overlong = is_full(line_buffer);
        if (line_buffer->is_overlong)
            return mr_fail(error, MR_ERROR_INPUT, "a record is longer than %s%s",
                           mr_record_limit_text(), kept > 0 ? "; is a quote left open?" : "");
        size_t unsearched = mr_footer_reach(line_buffer->layout) + 2;
        size_t searched =
            line_buffer->may_start_with_bom ? 0 : buffer->size - MR_MIN(buffer->size, unsearched);
        if (read_more(line_buffer, error) != 0)
            return -1;
        drop_bom(line_buffer);
        if (!line_buffer->may_start_with_bom)
            size = whole_lines_size(line_buffer, MR_MAX(searched, kept));
    }
    if (size > 0 && line_buffer->is_drained && may_be_in_footer(line_buffer) &&
        leave_out_footer(line_buffer, &size, error) != 0)
        return -1;
    line_buffer->text = (struct mr_slice){buffer->data, MR_MAX(size, kept)};
    return size > kept;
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

void mr_explain_bad_text(struct mr_slice text, const char *encoding, struct mr_error *error)
{
    if (encoding != NULL)
        mr_error_set(error, MR_ERROR_INPUT, "the text is not %s; is --encoding right?", encoding);
    else
        mr_error_set(error, MR_ERROR_INPUT,
                     "%s is not UTF-8; name the file's encoding with --encoding, such as gbk, "
                     "utf-16 or cp1252",
                     MR_SHOW(text));
}
