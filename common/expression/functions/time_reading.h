/* Reading a time by a format of strptime's. */
#pragma once

#include "common/base/memory.h"

/* A format is a list of these. */
struct mr_time_item {
    char code; /* the letter after a %; 0 for a literal byte */
    char byte;
    int width; /* of a number */
    bool is_padded;
};

typedef MR_LIST(struct mr_time_item) mr_time_items;

/* False if the text is no time in this format. One with an offset is brought to UTC. */
bool mr_time_read(mr_time_items format, struct mr_slice text, int64_t *timestamp, bool *has_offset);
