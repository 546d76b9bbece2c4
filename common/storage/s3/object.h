/* Whole objects and listings of them. Every path is s3://bucket/key. */
#pragma once

#include "common/storage/s3/request.h"
#include "common/storage/storage.h"

struct mr_s3_object {
    struct mr_stored_file file;
    const char *modified; /* only from a listing; sorts as text */
    const char *etag;     /* likewise */
    const char *writer;   /* only from mr_s3_examine */
};

/* Returns 0 to go on, 1 to stop, or -1. The object is gone after the call. */
typedef int mr_s3_visitor(void *context, const struct mr_s3_object *object, struct mr_error *error);

/* Visits the objects whose paths start with `prefix`. Returns what the last visit did, or 0. */
int mr_s3_walk(const char *prefix, mr_s3_visitor *visit, void *context, struct mr_error *error);
/* 1 if some path starts with `prefix`, else 0. */
int mr_s3_has_any(const char *prefix, struct mr_error *error);
/* 1, or 0 if there is no such object. */
int mr_s3_examine(struct mr_arena *arena, const char *path, struct mr_s3_object *object,
                  struct mr_error *error);
int mr_s3_put(const char *path, struct mr_slice bytes, const char *writer, struct mr_error *error);
/* One that is absent is fine. */
int mr_s3_delete(const char *path, struct mr_error *error);

uint64_t mr_s3_stamp(const char *etag);
/* A key in a page that was asked for with encoding-type=url. */
const char *mr_s3_listed_key(struct mr_arena *arena, const struct mr_xml *page, const char *text);
/* Moves `marker` on to `next`, that of the following page, and returns 1; or 0 after the last. */
int mr_s3_turn_page(struct mr_arena *arena, const struct mr_xml *page, const char *next,
                    const char **marker, struct mr_error *error);
