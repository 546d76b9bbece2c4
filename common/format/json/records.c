#include "common/format/json/records.h"

#include "common/format/json/syntax.h"
#include "common/text/utf8.h"

#define PIECE_BYTES (128 * MR_KIB)
#define SNIFFED_BYTES (64 * MR_KIB)

/* A file's text in UTF-8, whatever the length of its lines. */
struct pieces {
    struct mr_source source;
    struct mr_decoder *decoder;
    struct mr_buffer *undecoded, *text;
    bool is_started, is_drained;
};

struct mr_json_joiner {
    struct pieces pieces;
    struct mr_buffer *lines;  /* whole records, then the one that is being joined */
    size_t whole_size;        /* of the first */
    struct mr_buffer *starts; /* the file's line of each whole record */
    size_t passed;            /* how many of those have been given */
    uint64_t line, start;     /* where the text and the record being joined are */
    size_t depth;
    bool is_in_array, is_in_string, is_escaped;
    const char *fault; /* that follows the whole records */
};

static int open_pieces(struct mr_arena *arena, const struct mr_stored_file *file,
                       const char *encoding, struct pieces *pieces, struct mr_error *error)
{
    *pieces = (struct pieces){.undecoded = mr_buffer_new(arena), .text = mr_buffer_new(arena)};
    if (encoding != NULL && mr_decoder_open(arena, encoding, &pieces->decoder, error) != 0)
        return -1;
    return mr_source_open(arena, file, (struct mr_range){0, file->size}, &pieces->source, error);
}

/* Appends at least `size` bytes to the text, or all that are left. */
static int read_pieces(struct pieces *pieces, size_t size, struct mr_error *error)
{
    struct mr_buffer *text = pieces->text,
                     *read = pieces->decoder != NULL ? pieces->undecoded : text;
    for (size_t wanted = text->size + size; text->size < wanted && !pieces->is_drained;) {
        int more = mr_source_read(&pieces->source, size, read, error);
        if (more < 0)
            return -1;
        pieces->is_drained = more == 0;
        if (pieces->decoder != NULL &&
            mr_decoder_run(pieces->decoder, read, more == 0, text, error) != 0)
            return mr_fail_within(error, "%s", pieces->source.file->path);
    }
    struct mr_slice start = mr_buffer_slice(text);
    if (!pieces->is_started && mr_slice_skip(&start, "\ufeff"))
        mr_buffer_consume(text, strlen("\ufeff"));
    pieces->is_started = true;
    *mr_buffer_reserve(text, 1) = '\0'; /* stops a search */
    return 0;
}

static const char *skip_space(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

/* A first line that is broken is told from the start of a longer object by the line after it. */
static bool starts_lines(const char *text)
{
    const char *start = skip_space(text), *line_end = start + strcspn(start, "\r\n");
    if (*start == '[')
        return strchr("{]", *skip_space(start + 1)) == NULL;
    const char *end = mr_json_skip_value(start, 0);
    if (*start != '{' || end != NULL)
        return end == NULL || *mr_json_skip_blanks(end) != ',';
    return *skip_space(line_end) == '\0' || line_end[strspn(line_end, "\r\n")] == '{';
}

int mr_json_has_lines(const struct mr_stored_file *file, const char *encoding, bool *has_lines,
                      bool *is_empty, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_stored_file unchecked = *file;
    unchecked.checksum = 0;
    struct pieces pieces;
    int result = open_pieces(&arena, &unchecked, encoding, &pieces, error);
    if (result == 0)
        result = read_pieces(&pieces, SNIFFED_BYTES, error);
    if (result == 0) {
        const char *text = pieces.text->data;
        *has_lines = starts_lines(text);
        *is_empty = pieces.is_drained && skip_space(text) == text + pieces.text->size;
    }
    mr_arena_free(&arena);
    return result;
}

int mr_json_records_open(struct mr_file_scan *scan, struct mr_json_records *records,
                         struct mr_error *error)
{
    const struct mr_layout *layout = scan->file->layout;
    *records = (struct mr_json_records){scan};
    if (layout->separator == NULL) {
        struct mr_json_joiner *joiner = records->joiner =
            MR_NEW(scan->arena, struct mr_json_joiner);
        *joiner = (struct mr_json_joiner){
            .lines = mr_buffer_new(scan->arena), .starts = mr_buffer_new(scan->arena), .line = 1};
        return open_pieces(scan->arena, &scan->file->stored, layout->encoding, &joiner->pieces,
                           error);
    }
    struct mr_layout *lines = MR_NEW(scan->arena, struct mr_layout);
    lines->encoding = layout->encoding;
    if (mr_line_buffer_open(scan->arena, &scan->file->stored, scan->range, lines,
                            &records->line_buffer, error) != 0)
        return -1;
    scan->extent =
        (struct mr_extent){records->line_buffer.source.begin, records->line_buffer.source.end};
    return 0;
}

static void end_record(struct mr_json_joiner *joiner)
{
    if (joiner->lines->size == joiner->whole_size)
        return;
    joiner->lines->size -= joiner->lines->data[joiner->lines->size - 1] == ' ';
    joiner->lines->data[joiner->lines->size++] = '\n';
    joiner->whole_size = joiner->lines->size;
    mr_buffer_append(joiner->starts,
                     (struct mr_slice){(const char *)&joiner->start, sizeof joiner->start});
}

/* Within a string: copies up to its end, or that of the text. */
static const char *join_string(struct mr_json_joiner *joiner, const char *at, const char *end)
{
    const char *special = joiner->is_escaped ? at : mr_json_find_special(at);
    const char *after = MR_MIN(special + 1, end);
    memcpy(joiner->lines->data + joiner->lines->size, at, (size_t)(after - at));
    joiner->lines->size += (size_t)(after - at);
    if (special == end)
        return end;
    if (mr_is_line_end(*special))
        joiner->fault = "a string does not end on its line";
    joiner->is_in_string = joiner->is_escaped || *special != '"';
    joiner->is_escaped = !joiner->is_escaped && *special == '\\';
    return after;
}

/* Between records: whether the byte is the file's own punctuation. */
static bool join_outside(struct mr_json_joiner *joiner, char byte)
{
    bool is_opening =
        byte == '[' && !joiner->is_in_array && joiner->lines->size == joiner->whole_size;
    if (byte == '}' || (byte == ']' && !joiner->is_in_array))
        joiner->fault = "a bracket closes that was never opened";
    else if (byte == ',' || byte == ']')
        end_record(joiner);
    else if (!is_opening)
        return false;
    joiner->is_in_array = is_opening || (joiner->is_in_array && byte != ']');
    return true;
}

/* Outside strings. A run of white space becomes one blank, since `1 2` must stay broken. */
MR_INLINE void join_byte(struct mr_json_joiner *joiner, char byte)
{
    struct mr_buffer *lines = joiner->lines;
    bool is_first = lines->size == joiner->whole_size;
    if (mr_is_blank(byte) || mr_is_line_end(byte)) {
        joiner->line += byte == '\n';
        if (!is_first && lines->data[lines->size - 1] != ' ')
            lines->data[lines->size++] = ' ';
        return;
    }
    if (joiner->depth == 0 && join_outside(joiner, byte))
        return;
    joiner->start = is_first ? joiner->line : joiner->start;
    lines->data[lines->size++] = byte;
    joiner->is_in_string = byte == '"';
    if (byte == '{' || byte == '[')
        joiner->depth++;
    else if ((byte == '}' || byte == ']') && --joiner->depth == 0 && !joiner->is_in_array)
        end_record(joiner);
}

static void join_piece(struct mr_arena *arena, struct mr_json_joiner *joiner)
{
    struct mr_buffer *text = joiner->pieces.text;
    mr_buffer_reserve(joiner->lines, 2 * text->size + 1);
    for (const char *at = text->data, *end = at + text->size; at < end && joiner->fault == NULL;) {
        if (joiner->is_in_string)
            at = join_string(joiner, at, end);
        else
            join_byte(joiner, *at++);
    }
    if (joiner->fault != NULL)
        return;
    if (joiner->lines->size - joiner->whole_size > mr_record_limit.size) {
        joiner->fault =
            mr_arena_format(arena, "a record is longer than %s", mr_record_limit_text());
        joiner->line = joiner->start;
    } else if (joiner->pieces.is_drained &&
               (joiner->is_in_array || joiner->is_in_string || joiner->depth > 0)) {
        joiner->fault = "the JSON is cut short";
    } else if (joiner->pieces.is_drained) {
        end_record(joiner);
    }
}

static int join_records(struct mr_json_records *records, struct mr_slice *text,
                        struct mr_error *error)
{
    struct mr_json_joiner *joiner = records->joiner;
    mr_buffer_consume(joiner->lines, joiner->whole_size);
    joiner->whole_size = joiner->starts->size = joiner->passed = 0;
    while (joiner->whole_size == 0 && joiner->fault == NULL && !joiner->pieces.is_drained) {
        joiner->pieces.text->size = 0;
        if (mr_record_grows(records->scan->file->stored.path, joiner->lines->size, error) != 0 ||
            read_pieces(&joiner->pieces, PIECE_BYTES, error) != 0)
            return -1;
        records->scan->bytes += joiner->pieces.text->size;
        join_piece(records->scan->arena, joiner);
    }
    records->scan->extent.lines = joiner->line;
    *text = (struct mr_slice){joiner->lines->data, joiner->whole_size};
    if (joiner->whole_size > 0 || joiner->fault == NULL)
        return joiner->whole_size > 0;
    records->scan->failed_line = joiner->line;
    return mr_fail(error, MR_ERROR_INPUT, "%s", joiner->fault);
}

static int load_lines(struct mr_json_records *records, struct mr_slice *text,
                      struct mr_error *error)
{
    struct mr_file_scan *scan = records->scan;
    int more = mr_line_buffer_advance(&records->line_buffer, 0, error);
    *text = records->line_buffer.text;
    scan->failed_line = records->line_buffer.is_overlong ? scan->extent.lines + 1 : 0;
    return more;
}

int mr_json_records_load(struct mr_json_records *records, struct mr_error *error)
{
    struct mr_slice text;
    int more = (records->joiner != NULL ? join_records : load_lines)(records, &text, error);
    if (more == 1) {
        records->at = text.data;
        records->end = text.data + text.size;
        records->is_valid_text = mr_utf8_is_valid(text);
    }
    return more;
}

uint64_t mr_json_records_pass(struct mr_json_records *records, const char *line_end)
{
    struct mr_json_joiner *joiner = records->joiner;
    const char *start = records->at;
    records->at = mr_after_line_end(line_end, records->end);
    if (joiner != NULL)
        return mr_load64(joiner->starts->data + sizeof joiner->start * joiner->passed++);
    records->scan->bytes += (uint64_t)(records->at - start);
    return ++records->scan->extent.lines;
}
