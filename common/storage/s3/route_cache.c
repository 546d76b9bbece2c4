#include "common/storage/s3/route_cache.h"

#include <pthread.h>

enum { ROUTES_MAX = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t added;
static struct entry {
    char *bucket;
    struct mr_s3_route route;
} entries[ROUTES_MAX];

static struct entry *find(const char *bucket)
{
    for (size_t i = 0; i < MR_MIN(added, ROUTES_MAX); i++)
        if (strcmp(entries[i].bucket, bucket) == 0)
            return &entries[i];
    return NULL;
}

void mr_s3_route_recall(const char *bucket, struct mr_s3_route *route)
{
    (void)pthread_mutex_lock(&lock); /* neither can fail on a plain mutex */
    const struct entry *entry = find(bucket);
    if (entry != NULL)
        *route = entry->route;
    (void)pthread_mutex_unlock(&lock);
}

void mr_s3_route_remember(const char *bucket, const struct mr_s3_route *route)
{
    (void)pthread_mutex_lock(&lock);
    struct entry *entry = find(bucket);
    if (entry == NULL) {
        size_t size = strlen(bucket) + 1;
        entry = &entries[added++ % ROUTES_MAX];
        entry->bucket = memcpy(mr_reallocate(entry->bucket, size, 1), bucket, size);
    }
    entry->route = *route;
    (void)pthread_mutex_unlock(&lock);
}
