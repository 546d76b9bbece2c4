/* A source of credentials, and what several of them have in common. */
#pragma once

#include "common/storage/s3/credentials/profile.h"
#include "common/storage/s3/http.h"

#define MR_NEVER UINT64_MAX
#define MR_AGENT_TIMEOUT_MS 2000 /* for a service on this machine */

struct mr_credentials {
    const char *key_id, *secret;
    const char *token;   /* may be NULL */
    uint64_t expires_ms; /* since 1970, or MR_NEVER */
};

struct mr_credential_search {
    struct mr_arena *arena;
    const struct mr_profile *profile;
    const char *authorities; /* as in struct mr_http_request */
    struct mr_error *error;
    const struct mr_credential_source *source; /* on a renewal, the one that served before */
    struct mr_credentials found;
    bool may_be_passing; /* after a failure */
};

struct mr_credential_source {
    const char *name;
    /* Returns 1 with `found` filled, or 0 if it is not set up, or -1. The last two say why. */
    int (*fetch)(struct mr_credential_search *search);
    uint64_t reread_ms; /* if not 0, what it gave without an end is asked for again so often */
};

extern const struct mr_credential_source mr_variables_source, mr_web_identity_source,
    mr_profile_source, mr_process_source, mr_container_source, mr_instance_source;

/* For `return mr_source_absent(search, "why")`. */
#define mr_source_absent(search, ...)                                                              \
    (mr_error_set((search)->error, MR_ERROR_SYSTEM, __VA_ARGS__), 0)

/* Fails unless the reply is a whole 200. Its status is 0 if none came. */
int mr_source_ask(struct mr_credential_search *search, struct mr_http_request request,
                  struct mr_http_reply *reply);
/* A file's text, less the white space at its end. Such files are replaced while we run. */
int mr_source_load_token(struct mr_credential_search *search, const char *path, const char **token);
/* These two fill `found` and return 1. Any text may be NULL or empty. */
int mr_source_take(struct mr_credential_search *search, const char *key_id, const char *secret,
                   const char *token, const char *expiration);
/* If `version` is not 0, the document must state it. */
int mr_source_take_json(struct mr_credential_search *search, struct mr_slice document,
                        const char *token_key, int version);
