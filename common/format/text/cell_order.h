/* The order of cells whose type nobody has named: numbers by value, then dates and times by time,
 * then text by its bytes. */
#pragma once

#include "common/format/text/cell.h"
#include "common/value/key.h"

/* Appends a field that sorts in that order. It fails, with an error of usage, only if an option
 * must say how the cell is read. `currency` is as for mr_cell_check_currency. */
int mr_key_put_cell(struct mr_buffer *key, const struct mr_layout *layout, size_t column,
                    struct mr_slice cell, enum mr_direction direction, mr_currency *currency,
                    struct mr_error *error);
