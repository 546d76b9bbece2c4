#include "common/storage/s3/credentials/addresses.h"

#include <arpa/inet.h>
#include <strings.h>

#define ECS_HOST "169.254.170.2"
#define RELATIVE_URI "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
#define FULL_URI "AWS_CONTAINER_CREDENTIALS_FULL_URI"

bool mr_is_one_word(const char *text)
{
    for (; text != NULL && *text != '\0'; text++)
        if (*text <= ' ' || *text > '~')
            return false;
    return true;
}

bool mr_is_endpoint(const char *text)
{
    struct mr_slice rest = mr_slice_of(text);
    return (mr_slice_skip(&rest, "https://") || mr_slice_skip(&rest, "http://")) &&
           strcspn(rest.data, "/") > 0 && strpbrk(rest.data, "@?#") == NULL && mr_is_one_word(text);
}

int mr_sts_url(struct mr_arena *arena, const struct mr_profile *profile, const char **url,
               struct mr_error *error)
{
    const char *region = mr_profile_region(profile);
    *url = mr_profile_endpoint(profile, "AWS_ENDPOINT_URL_STS", "sts.endpoint_url");
    if (*url == NULL)
        *url = mr_arena_format(arena, "https://sts.%s.amazonaws.com%s", region,
                               mr_starts_with(region, "cn-") ? ".cn" : "");
    return mr_is_endpoint(*url)
               ? 0
               : mr_fail(error, MR_ERROR_USAGE, "AWS_ENDPOINT_URL_STS must be " MR_ENDPOINT_FORM);
}

/* Loopback, or the agent of ECS or of EKS. `authority` is HOST or HOST:PORT. */
static bool is_on_this_machine(struct mr_arena *arena, const char *authority)
{
    static const char *const hosts[] = {"localhost", "[::1]", ECS_HOST, "169.254.170.23",
                                        "[fd00:ec2::23]"};
    char *host = mr_arena_text(arena, authority), *colon = strrchr(host, ':');
    if (colon != NULL && mr_has_only_digits(colon + 1))
        *colon = '\0';
    for (size_t i = 0; i < MR_COUNT(hosts); i++)
        if (strcasecmp(host, hosts[i]) == 0)
            return true;
    struct in_addr address;
    return inet_pton(AF_INET, host, &address) == 1 &&
           ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* A token goes there and keys come back, so neither may cross a network in the clear. */
static bool is_safe_for_keys(struct mr_arena *arena, const char *url)
{
    struct mr_slice rest = mr_slice_of(url);
    if (!mr_slice_skip(&rest, "http://"))
        return mr_starts_with(url, "https://");
    rest.size = strcspn(rest.data, "/?");
    return is_on_this_machine(arena, mr_arena_copy(arena, rest));
}

int mr_container_url(struct mr_arena *arena, const char **url, struct mr_error *error)
{
    const char *path = mr_aws_variable(RELATIVE_URI);
    if (path != NULL && path[0] != '/')
        return mr_fail(error, MR_ERROR_USAGE, RELATIVE_URI " must start with a slash");
    *url = path != NULL ? mr_arena_format(arena, "http://" ECS_HOST "%s", path)
                        : mr_aws_variable(FULL_URI);
    if (*url == NULL || is_safe_for_keys(arena, *url))
        return 0;
    return mr_fail(error, MR_ERROR_USAGE,
                   FULL_URI " must be https://, or http:// to loopback or to the ECS or EKS agent");
}

int mr_instance_url(const struct mr_profile *profile, const char **url, bool *is_named,
                    struct mr_error *error)
{
    const char *mode = mr_profile_setting(profile, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                          "ec2_metadata_service_endpoint_mode");
    *url = mr_profile_setting(profile, "AWS_EC2_METADATA_SERVICE_ENDPOINT",
                              "ec2_metadata_service_endpoint");
    *is_named = *url != NULL;
    if (!*is_named)
        *url = mode != NULL && strcasecmp(mode, "IPv6") == 0 ? "http://[fd00:ec2::254]"
                                                             : "http://169.254.169.254";
    return mr_is_endpoint(*url)
               ? 0
               : mr_fail(error, MR_ERROR_USAGE,
                         "AWS_EC2_METADATA_SERVICE_ENDPOINT must be " MR_ENDPOINT_FORM);
}
