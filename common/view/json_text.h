/* JSON as text that may stand anywhere in an HTML document. */
#pragma once

#include <jansson.h>

#include "common/base/buffer.h"

#define MR_CELL_SIZE_MAX 1000

/* A string from any bytes. Past `size_max` it is cut, at a character's start. */
json_t *mr_json_cut(struct mr_slice bytes, size_t size_max);
/* The same, with MR_CELL_SIZE_MAX. */
json_t *mr_json_cell(struct mr_slice cell);
/* Appends it, with no `<` but as an escape, and frees it. */
void mr_json_append(struct mr_buffer *into, json_t *json);
