/* The options of Hadoop's KeyFieldBasedPartitioner and KeyFieldBasedComparator, which are written
 * like those of sort(1): `-k1,1 -k2.3,2nr`. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

#define MR_KEY_RANGES_MAX 32

/* Both count from 1. At a range's end, field 0 is the key's end, and character 0 the field's. */
struct mr_key_position {
    uint32_t field, character;
};

struct mr_key_range {
    struct mr_key_position first, last;
    bool is_numeric, is_reversed;
    /* Unlike in Hadoop, a number may have spaces round it, a plus and an exponent, and other text
     * is an error. */
    bool is_strict;
};

struct mr_key_fields {
    struct mr_slice separator;
    MR_LIST(struct mr_key_range) ranges; /* none if the options are blank */
    mr_texts ignored;                    /* words that mean nothing to Hadoop */
};

/* It borrows `separator`, which is not empty. */
int mr_key_fields_parse(struct mr_arena *arena, const char *options, struct mr_slice separator,
                        struct mr_key_fields *fields, struct mr_error *error);
/* The partitioner's hash. */
uint32_t mr_key_fields_hash(const struct mr_key_fields *fields, struct mr_slice key);
/* Appends bytes that sort with memcmp as the comparator sorts the keys. */
int mr_key_fields_compile(const struct mr_key_fields *fields, struct mr_slice key,
                          struct mr_buffer *into, struct mr_error *error);
