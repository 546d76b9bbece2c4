/* What stands below a table's data: the rows of --skip-footer, remarks, and closing totals. It is
 * found from the file's end alone, so every split that reaches into it agrees on it. */
#pragma once

#include "common/base/error.h"
#include "common/storage/layout.h"

struct mr_footer {
    size_t size;        /* of the text's last bytes, which are passed over */
    size_t totals_size; /* of the rows of totals just before those */
};

/* How many of a file's last bytes can be its footer. 0 if it has none. */
size_t mr_footer_reach(const struct mr_layout *layout);
/* `tail` is whole lines, padded: all of the file's text, or more of its end than the reach. */
int mr_footer_find(const struct mr_layout *layout, struct mr_slice tail, struct mr_footer *footer,
                   struct mr_error *error);
/* The text without its last `count` lines that are not blank. */
struct mr_slice mr_text_drop_last_lines(struct mr_slice text, uint64_t count);

/* Only dashes, perhaps with the signs that join them: -----, ----+----, ---,---. */
bool mr_line_is_rule(struct mr_slice line);

static inline bool mr_line_starts_with_hash(struct mr_slice line)
{
    return line.size > 0 && line.data[0] == '#';
}
