/* AWS Signature Version 4. libcurl's own differs between its versions in how it escapes keys. */
#pragma once

#include <time.h>

#include "common/base/buffer.h"
#include "common/storage/s3/account.h"

#define MR_SHA256_BYTES 32

/* The parts of a request that are signed, exactly as they are sent. */
struct mr_s3_signed {
    const char *method, *host, *region;
    const char *path, *query; /* escaped; the parameters in order of name, each with its "=" */
    const char *body_hash;    /* SHA-256, in hex */
    mr_texts headers;         /* any others, as "name:value" with the name in lower case */
    time_t time;
};

/* The request's headers, as "name:value", with the authorization last. */
mr_texts mr_s3_sign(struct mr_arena *arena, const struct mr_s3_account *account,
                    const struct mr_s3_signed *request);
/* Percent-encodes all but letters, digits, "-._~" and the bytes of `kept`. */
const char *mr_s3_escape(struct mr_arena *arena, const char *text, const char *kept);
const char *mr_s3_hex(struct mr_arena *arena, const unsigned char digest[MR_SHA256_BYTES]);
