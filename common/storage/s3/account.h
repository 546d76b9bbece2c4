/* Whom to ask, and as whom: from the AWS_* variables, the profile files, and the sources in
 * credentials/. No message may show a key, a token, the region or an address.
 *
 * A process fetches its credentials on first use, and keeps them until they are near their end.
 * Any thread may call; one fetches, and the others wait for it. */
#pragma once

#include "common/base/error.h"
#include "common/base/memory.h"

struct mr_s3_account {
    const char *key_id, *secret; /* NULL if the request is to go unsigned */
    const char *source;          /* that gave them, for messages */
    const char *region;
    const char *token, *endpoint, *authorities; /* each may be NULL */
    unsigned tries;                             /* of one request; also set after a failure */
    bool may_be_passing;                        /* after a failure: it is worth another try */
};

/* For one try of a request to `bucket`. It may block, to run a command or to ask a server. */
int mr_s3_account_read(struct mr_arena *arena, struct mr_slice bucket,
                       struct mr_s3_account *account, struct mr_error *error);
/* After S3 has called the credentials expired. Returns whether to try again. */
bool mr_s3_account_renew(const struct mr_s3_account *refused);
/* Whether requests go unsigned from now on. Those to the bucket of `output`, which is any path or
 * NULL, are still signed. No request may be under way. */
void mr_s3_set_anonymous(bool is_anonymous, const char *output);
