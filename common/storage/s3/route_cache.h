/* The routes that this process was redirected to, so that a bucket costs one redirect and not one
 * for each request. Any thread may call these. */
#pragma once

#include "common/storage/s3/route.h"

/* Leaves `route` as it is if there is none for the bucket. */
void mr_s3_route_recall(const char *bucket, struct mr_s3_route *route);
/* It may displace the oldest. */
void mr_s3_route_remember(const char *bucket, const struct mr_s3_route *route);
