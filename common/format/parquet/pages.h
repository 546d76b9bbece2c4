/* Fetches the pages of a column chunk, checks them and expands them. */
#pragma once

#include "common/base/budget.h"
#include "common/format/parquet/footer.h"

struct mr_parquet_page {
    bool is_dictionary;
    uint64_t count;
    int64_t encoding;
    struct mr_slice repetitions, definitions, values; /* padded */
};

/* Set the first four, and zero the rest. */
struct mr_parquet_pages {
    const struct mr_parquet_file *file;
    const struct mr_parquet_leaf *leaf;
    const struct mr_budget *budget; /* or NULL */
    bool is_frugal; /* it is one of many, so it frees memory that it could have used again */

    int64_t codec;
    uint64_t offset, end; /* of what is not yet fetched */
    struct mr_buffer fetched, expanded;
    size_t used; /* of `fetched` */
};

void mr_parquet_pages_start(struct mr_parquet_pages *pages, const struct mr_parquet_chunk *chunk);
/* The page is good until the next. */
int mr_parquet_pages_next(struct mr_parquet_pages *pages, struct mr_parquet_page *page,
                          struct mr_error *error);
/* Says that the last page, such as a dictionary that has been copied, is no longer needed. */
void mr_parquet_pages_drop(struct mr_parquet_pages *pages);
void mr_parquet_pages_free(struct mr_parquet_pages *pages);
