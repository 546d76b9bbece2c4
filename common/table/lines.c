/* The view of a job that reads plain lines. Their bytes pass as they are, unless they are decoded.
 */
#include "common/format/text/line_buffer.h"
#include "common/format/text/splitter.h"
#include "common/table/view.h"
#include "common/text/utf8.h"

struct line_view {
    struct mr_row_view view; /* first, so that a view leads back here */
    const struct mr_view_source *source;
    struct mr_line_buffer line_buffer;
    struct mr_splitter splitter;
    uint64_t skip_lines;
    bool is_valid_text;
    struct mr_slice lines[MR_BATCH_ROWS];
    uint64_t line_numbers[MR_BATCH_ROWS];
};

static int load_text(struct line_view *self, struct mr_error *error)
{
    const struct mr_view_source *source = self->source;
    struct mr_line_buffer *line_buffer = &self->line_buffer;
    struct mr_splitter *splitter = &self->splitter;
    int more = splitter->lines < self->skip_lines && !source->is_sampling
                   ? mr_line_buffer_overrun(line_buffer, 0, error)
                   : mr_line_buffer_advance(line_buffer, 0, error);
    self->view.extent.end = line_buffer->source.end;
    self->view.failed_line = line_buffer->is_overlong ? splitter->lines + 1 : 0;
    if (more != 1)
        return more;
    source->listener.progress(source->listener.owner);
    self->view.first_line = splitter->lines + 1;
    self->view.batch_bytes = line_buffer->text.size;
    self->is_valid_text =
        source->file.layout->encoding == NULL || mr_utf8_is_valid(line_buffer->text);
    mr_splitter_start(splitter, line_buffer->text);
    while (splitter->lines < self->skip_lines && mr_splitter_left(splitter) > 0)
        mr_splitter_take_line(splitter);
    return 1;
}

/* Where some line could not be decoded, a batch is one line, so that they are met in order. */
static int take_lines(struct line_view *self)
{
    const struct mr_view_source *source = self->source;
    struct mr_splitter *splitter = &self->splitter;
    size_t count = 0, most = self->is_valid_text ? MR_BATCH_ROWS : 1;
    for (; count < most && mr_splitter_left(splitter) > 0; count++) {
        mr_splitter_take_line(splitter);
        self->lines[count] = splitter->row;
        self->line_numbers[count] = splitter->lines;
    }
    self->view.extent.lines = splitter->lines;
    if (self->is_valid_text || count == 0 || mr_utf8_is_valid(splitter->row)) {
        self->view.records += self->view.batch.count = count;
        return 0;
    }
    struct mr_error fault;
    mr_explain_bad_text(splitter->row, source->file.layout->encoding, &fault);
    return source->listener.reject(source->listener.owner, source->file.stored.path,
                                   splitter->lines, fault.message);
}

static int next_lines(struct mr_row_view *view, struct mr_error *error)
{
    struct line_view *self = (struct line_view *)view;
    for (view->batch.count = 0; view->batch.count == 0;) {
        int more = mr_splitter_left(&self->splitter) > 0 ? 1 : load_text(self, error);
        if (more != 1)
            return more;
        if (take_lines(self) != 0)
            return -1;
    }
    return 1;
}

struct mr_row_view *mr_line_view_open(struct mr_arena *arena, const struct mr_view_source *source,
                                      struct mr_error *error)
{
    const struct mr_layout *layout = source->file.layout;
    struct line_view *self = MR_NEW(arena, struct line_view);
    self->source = source;
    self->skip_lines = source->range.begin == 0 ? layout->skip_lines : 0;
    if (mr_splitter_open(arena, layout, &self->splitter, error) != 0 ||
        mr_line_buffer_open(arena, &source->file.stored, source->range, layout, &self->line_buffer,
                            error) != 0)
        return NULL;
    self->view = (struct mr_row_view){
        next_lines,
        {.values = MR_NEW(arena, struct mr_value), self->lines, self->line_numbers},
        .extent = {self->line_buffer.source.begin, self->line_buffer.source.end}};
    return &self->view;
}
