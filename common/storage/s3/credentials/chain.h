/* The sources of credentials, tried in the order of Amazon's SDKs. */
#pragma once

#include "common/storage/s3/credentials/source.h"

/* Fills `search->found` from `search->source`. If that is NULL, it becomes the first source that is
 * set up. One that is set up and fails ends the search: the next would be somebody else's rights.
 */
int mr_credentials_find(struct mr_credential_search *search);
/* When to ask `source` again, having asked it at `now_ms`. All times are since 1970. */
uint64_t mr_renewal_time(const struct mr_credential_source *source, uint64_t expires_ms,
                         uint64_t now_ms);
