/* A view that slides over a range of a file: whole lines, in UTF-8 if an encoding is named. */
#pragma once

#include "common/storage/layout.h"
#include "common/storage/source.h"
#include "common/text/decoder.h"

struct mr_line_buffer {
    struct mr_slice text; /* padded; ends with a line end even if the file does not */
    struct mr_source source;
    bool is_overlong; /* why advancing failed: a record is past the limit */

    struct mr_buffer *buffer, *undecoded;
    struct mr_decoder *decoder;
    bool may_start_with_bom, is_drained;
};

/* Takes the encoding and exactness from `layout`. The buffer lives as long as `arena`. */
int mr_line_buffer_open(struct mr_arena *arena, const struct mr_stored_file *file,
                        struct mr_range range, const struct mr_layout *layout,
                        struct mr_line_buffer *line_buffer, struct mr_error *error);
/* Keeps the text's last `kept` bytes and adds lines to them. Returns 1, or 0 if the range has no
 * more lines. */
int mr_line_buffer_advance(struct mr_line_buffer *line_buffer, size_t kept, struct mr_error *error);
/* The same, but goes past the range's end if it must: 0 means the end of the file. */
int mr_line_buffer_overrun(struct mr_line_buffer *line_buffer, size_t kept, struct mr_error *error);
