/* The two digests of a request's body. */
#pragma once

#include "common/storage/s3/http.h"

struct mr_s3_digests {
    const char *sha256; /* in hex, for the signature */
    const char *md5;    /* in base64, for Content-MD5; NULL if not wanted, or forbidden by FIPS */
};

/* Reads a body that is in a file. */
int mr_s3_digest(struct mr_arena *arena, struct mr_http_body body, bool wants_md5,
                 struct mr_s3_digests *digests, struct mr_error *error);
