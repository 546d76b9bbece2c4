/* A view that slides over a range of a file: whole lines, in UTF-8 if an encoding is named.
 * A table's footer is left out, whichever ranges it lies in. */
#pragma once

#include "common/storage/layout.h"
#include "common/storage/source.h"
#include "common/text/decoder.h"

struct mr_line_buffer {
    struct mr_slice text; /* padded; ends with a line end even if the file does not */
    size_t totals_size;   /* so many of its last bytes are the rows of totals that close the file */
    struct mr_source source;
    bool is_overlong; /* why advancing failed: a record is past the limit */

    const struct mr_layout *layout;
    bool is_whole_file;
    struct mr_buffer *buffer, *undecoded;
    struct mr_decoder *decoder;
    struct mr_sheet *sheet; /* which gives the text, if the file is a workbook */
    bool may_start_with_bom, is_drained;
};

/* The buffer borrows `file` and `layout`, and lives as long as `arena`. */
int mr_line_buffer_open(struct mr_arena *arena, const struct mr_stored_file *file,
                        struct mr_range range, const struct mr_layout *layout,
                        struct mr_line_buffer *line_buffer, struct mr_error *error);
/* Keeps the text's last `kept` bytes and adds lines to them. Returns 1, or 0 if the range has no
 * more lines. */
int mr_line_buffer_advance(struct mr_line_buffer *line_buffer, size_t kept, struct mr_error *error);
/* The same, but goes past the range's end if it must: 0 means the end of the file. */
int mr_line_buffer_overrun(struct mr_line_buffer *line_buffer, size_t kept, struct mr_error *error);
/* Why text is not UTF-8, and what to do about it. */
void mr_explain_bad_text(struct mr_slice text, const char *encoding, struct mr_error *error);

/* Whether a row that starts here in the text is among the totals that close the file. */
MR_INLINE bool mr_line_buffer_is_in_totals(const struct mr_line_buffer *line_buffer,
                                           const char *row)
{
    return row >= line_buffer->text.data + line_buffer->text.size - line_buffer->totals_size;
}
