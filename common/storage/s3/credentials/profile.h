/* One profile of ~/.aws/config and ~/.aws/credentials, and the variables that beat its settings.
 * An empty value counts as none. */
#pragma once

#include "common/base/error.h"
#include "common/base/memory.h"

struct mr_profile_entry {
    const char *key; /* in lower case; a nested one is PARENT.CHILD */
    const char *value;
};

struct mr_profile {
    const char *name;
    bool exists;
    const char *files; /* for messages: both paths, each with the reason if it cannot be read */
    MR_LIST(struct mr_profile_entry) entries; /* a later one beats an earlier */
};

/* That of AWS_PROFILE, which must exist, or else the default one, which need not. */
int mr_profile_load(struct mr_arena *arena, struct mr_profile *profile, struct mr_error *error);

/* Each returns NULL for none. */
const char *mr_aws_variable(const char *name);
const char *mr_profile_value(const struct mr_profile *profile, const char *key);
const char *mr_profile_setting(const struct mr_profile *profile, const char *variable,
                               const char *key);
/* `variable` and `key` are those of one service. Failing them, it is that of all services. */
const char *mr_profile_endpoint(const struct mr_profile *profile, const char *variable,
                                const char *key);

/* us-east-1 if nothing names one. */
const char *mr_profile_region(const struct mr_profile *profile);
