/* Finds where the cells and rows of delimited text end, a block of bytes at a time.
 *
 * It knows only plain rows: each is on one line, its separator is one byte, and its quotes stand
 * round whole cells. It stops before any other row, which is the splitter's to judge. */
#pragma once

#include "common/text/scanner.h"

/* Offsets fit 16 bits, and the text stays in the processor's first cache. */
#define MR_INDEXED_SIZE_MAX (24 * MR_KIB)

enum mr_vector_width { MR_VECTORS_OF_16, MR_VECTORS_OF_32, MR_VECTORS_OF_64 };

struct mr_row_index {
    /* For the caller to set. */
    char separator;
    bool has_quotes;
    char escape; /* a row that holds it is not plain; 0 for none */
    enum mr_vector_width vector_width;

    size_t row_count;
    bool has_doubled_quote; /* false only if no row has one */
    bool is_ascii;          /* true only if all rows are */
    /* The offset of each separator and line end. That of a CRLF is the CR's. */
    uint16_t stops[MR_INDEXED_SIZE_MAX + MR_BLOCK];
    /* For each row, which of the stops is its line end. */
    uint16_t row_ends[MR_INDEXED_SIZE_MAX + MR_BLOCK];
};

/* The widest that this processor has. All give the same index. */
enum mr_vector_width mr_widest_vectors(void);
/* Indexes the first rows of padded text, which starts with a row. There may be none. */
void mr_row_index_build(struct mr_row_index *index, struct mr_slice text);
