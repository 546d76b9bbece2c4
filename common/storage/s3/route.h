/* Where a bucket's requests go, and for which region they are signed. The first route follows from
 * the settings; a store's refusal can show a better one. Nothing here does I/O or keeps state. */
#pragma once

#include "common/base/error.h"
#include "common/base/memory.h"

#define MR_S3_ADDRESSING "MINIMR_S3_ADDRESSING"

enum mr_s3_addressing { MR_S3_AUTO, MR_S3_PATH, MR_S3_VIRTUAL };

struct mr_s3_bucket {
    const char *name;
    const char *endpoint; /* NULL for Amazon's */
    const char *region;   /* the first to try */
    enum mr_s3_addressing addressing;
};

struct mr_s3_route {
    char host[272]; /* with the endpoint's port, and without the bucket */
    char region[64];
    bool is_virtual; /* the bucket leads the host's name, and is not in the path */
};

/* What a reply other than a success said. Each text may be "". */
struct mr_s3_refusal {
    long status;
    const char *code, *region, *location;
};

/* NULL and "" are `auto`. */
int mr_s3_addressing_parse(const char *text, enum mr_s3_addressing *addressing,
                           struct mr_error *error);
int mr_s3_route_first(const struct mr_s3_bucket *bucket, struct mr_s3_route *route,
                      struct mr_error *error);
/* Changes the route and returns true if the refusal shows another. The new host is always the
 * endpoint's, one below it, or that of a region of Amazon's S3 if the former host was. */
bool mr_s3_route_follow(const struct mr_s3_bucket *bucket, const struct mr_s3_refusal *refusal,
                        struct mr_s3_route *route);
/* The bucket's address, to which a key can be joined. */
const char *mr_s3_route_url(struct mr_arena *arena, const struct mr_s3_bucket *bucket,
                            const struct mr_s3_route *route);
