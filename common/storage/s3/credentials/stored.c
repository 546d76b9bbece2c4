/* Keys that are written down: in variables, which a worker's config also sets, or in a profile. */
#include "common/storage/s3/credentials/source.h"

#define REREAD_MS 60000 /* tools that log in write the new keys into the file */

static int fetch_variables(struct mr_credential_search *search)
{
    const char *key_id = mr_aws_variable("AWS_ACCESS_KEY_ID"),
               *secret = mr_aws_variable("AWS_SECRET_ACCESS_KEY");
    if (key_id == NULL && secret == NULL)
        return mr_source_absent(
            search, "AWS_ACCESS_KEY_ID is not set, nor s3_access_key_id in a worker's config");
    return mr_source_take(search, key_id, secret, mr_aws_variable("AWS_SESSION_TOKEN"), NULL);
}

/* To pass over such a profile would be to act as somebody else. */
static int refuse(struct mr_credential_search *search, const char *key)
{
    const char *name = search->profile->name;
    if (mr_profile_value(search->profile, key) == NULL)
        return 0;
    return mr_fail(search->error, MR_ERROR_USAGE,
                   "%s has %s, which minimr does not follow; use another profile with "
                   "`credential_process = aws configure export-credentials --profile %s`",
                   MR_SHOW(mr_slice_of(name)), key, name);
}

static int fetch_profile(struct mr_credential_search *search)
{
    static const char *const logins[] = {"sso_session", "sso_start_url", "login_session"};
    const struct mr_profile *profile = search->profile;
    const char *key_id = mr_profile_value(profile, "aws_access_key_id"),
               *secret = mr_profile_value(profile, "aws_secret_access_key");
    if (refuse(search, "role_arn") != 0) /* any keys beside it are only for assuming the role */
        return -1;
    if (key_id != NULL || secret != NULL)
        return mr_source_take(search, key_id, secret,
                              mr_profile_value(profile, "aws_session_token"), NULL);
    bool has_process = mr_profile_value(profile, "credential_process") != NULL;
    for (size_t i = 0; i < MR_COUNT(logins) && !has_process; i++)
        if (refuse(search, logins[i]) != 0)
            return -1;
    return mr_source_absent(search, "%s has no keys in %s", MR_SHOW(mr_slice_of(profile->name)),
                            profile->files);
}

const struct mr_credential_source mr_variables_source = {"variables", fetch_variables};
const struct mr_credential_source mr_profile_source = {"profile", fetch_profile, REREAD_MS};
