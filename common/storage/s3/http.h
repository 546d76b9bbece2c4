/* One HTTP exchange, on a connection that is kept for the next. Any thread may make one. */
#pragma once

#include "common/base/file.h"

/* What a request sends: `bytes`, or else the first `size` bytes of `file`. */
struct mr_http_body {
    const char *bytes;
    const struct mr_file *file;
    uint64_t size;
};

struct mr_http_request {
    const char *method, *url;
    mr_texts headers;
    struct mr_http_body body;
    const char *authorities; /* a file of certificates, or NULL for the system's */
    char *into;              /* if not NULL, takes up to `room` bytes of a successful reply */
    size_t room;
    long timeout_ms; /* of the whole exchange, or 0 */
    bool is_direct;  /* through no proxy, whatever the environment says */
};

struct mr_http_reply {
    long status;
    mr_texts headers;
    struct mr_slice body;
    bool is_too_long;    /* the body was cut off */
    bool may_be_passing; /* after a failure: it is worth another try */
    const char *failure; /* why no reply came, in libcurl's words; else NULL */
};

/* Any status is a success. A failure's message does not name the server. */
int mr_http_exchange(struct mr_arena *arena, const struct mr_http_request *request,
                     struct mr_http_reply *reply, struct mr_error *error);
/* Closes the kept connections but one. With TLS, each takes about 1 MiB. */
void mr_http_trim(void);
/* The header's value, or "". */
const char *mr_http_header(const struct mr_http_reply *reply, const char *name);
