/* Reads one leaf, chunk by chunk, as vectors with their levels. A vector never spans two pages, so
 * its texts stay where the page has them. */
#pragma once

#include "common/format/parquet/pages.h"
#include "common/format/parquet/runs.h"
#include "common/format/parquet/values.h"

struct mr_leaf_reader {
    /* What was last read. A value is NULL unless its definition is the greatest. */
    struct mr_vector vector;
    uint32_t *definitions, *repetitions; /* always filled only if `needs_levels` */
    bool needs_levels;
    uint64_t left_in_page;

    const struct mr_parquet_leaf *leaf;
    struct mr_budget *budget;
    size_t capacity, reserved;
    uint64_t left_in_chunk;
    struct mr_parquet_pages pages;
    struct mr_runs_reader definition_runs, repetition_runs, code_runs;
    bool is_coded;
    struct mr_slice plain;
    struct mr_buffer rewritten, dictionary_page, gathered;
    struct mr_parquet_values values, entries;
    struct mr_dictionary dictionary;
    uint32_t *codes;
    uint8_t *nulls;
};

/* It lives as long as `arena`. `zone` and `budget` may be NULL. */
struct mr_leaf_reader *mr_leaf_reader_new(struct mr_arena *arena,
                                          const struct mr_parquet_file *file, size_t leaf,
                                          size_t capacity, struct mr_zone *zone,
                                          struct mr_budget *budget);
void mr_leaf_reader_start(struct mr_leaf_reader *reader, const struct mr_parquet_chunk *chunk);
/* Moves to a page that has values left. Returns 1, or 0 at the chunk's end. */
int mr_leaf_reader_ready(struct mr_leaf_reader *reader, struct mr_error *error);
/* At most `capacity` values, and no more than are left in the page. */
int mr_leaf_reader_read(struct mr_leaf_reader *reader, size_t count, struct mr_error *error);
