/* Where the services that give out credentials are. Nothing here does I/O. */
#pragma once

#include "common/storage/s3/credentials/profile.h"

#define MR_ENDPOINT_FORM "https://HOST[:PORT] or http://HOST[:PORT]"

/* Whether it can stand in a header or an address. NULL can. */
bool mr_is_one_word(const char *text);
/* Whether it has MR_ENDPOINT_FORM, perhaps with a path. */
bool mr_is_endpoint(const char *text);

int mr_sts_url(struct mr_arena *arena, const struct mr_profile *profile, const char **url,
               struct mr_error *error);
/* `url` is NULL outside a container that has a role. */
int mr_container_url(struct mr_arena *arena, const char **url, struct mr_error *error);
/* `is_named` tells an address that the user gave from the usual one, where nothing may listen. */
int mr_instance_url(const struct mr_profile *profile, const char **url, bool *is_named,
                    struct mr_error *error);
