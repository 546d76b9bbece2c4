/* A signed request to S3. It follows the store's redirects, and is tried again while its failure
 * may pass. The call blocks, and any thread may make it. */
#pragma once

#include "common/storage/s3/http.h"
#include "common/storage/s3/xml.h"

#define MR_S3_WRITER_HEADER "x-amz-meta-minimr-writer"

struct mr_s3_request {
    const char *method;
    const char *path;   /* s3://bucket/key, not escaped */
    bool is_of_bucket;  /* the key is only for messages */
    const char *query;  /* NULL, or as for struct mr_s3_signed */
    const char *writer; /* kept with the object that this makes; may be NULL */
    struct mr_http_body body;
    mr_texts headers; /* any others, as for struct mr_s3_signed */
    const char *root; /* the element that a good reply consists of, or NULL */
    char *into;       /* if not NULL, asks for `size` bytes from `offset` */
    uint64_t offset;
    size_t size;
    int (*check)(void *owner, struct mr_error *error); /* may be NULL; must pass before each try */
    void *owner;
};

struct mr_s3_reply {
    struct mr_http_reply http; /* also after a failure; its status is 0 if none came */
    const struct mr_xml *document;
    const char *code; /* of a refusal, such as "AccessDenied"; else "" */
};

int mr_s3_call(struct mr_arena *arena, const struct mr_s3_request *request,
               struct mr_s3_reply *reply, struct mr_error *error);
/* What follows the bucket and its slash. */
const char *mr_s3_key(const char *path);
/* The path of another key in the same bucket. */
const char *mr_s3_sibling(struct mr_arena *arena, const char *path, const char *key);
