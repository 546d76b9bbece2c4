#include "common/storage/s3/route.h"

#include <fnmatch.h>

#include "common/base/file.h"

#define LABEL_BYTES "abcdefghijklmnopqrstuvwxyz0123456789-"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Alibaba OSS and Tencent COS, which refuse a bucket in the path. The patterns are narrow because
 * a load balancer in the same domain may lead to a MinIO, which wants it there. */
static const char *const virtual_hosts[] = {
    "oss-*.aliyuncs.com",  "s3.oss-*.aliyuncs.com",        "cos.*.myqcloud.com",
    "cos.*.tencentcos.cn", "cos-internal.*.tencentcos.cn",
};

/* How they say so under any other name. */
static const char *const path_refusals[] = {"SecondLevelDomainForbidden",
                                            "PathStyleDomainForbidden"};

int mr_s3_addressing_parse(const char *text, enum mr_s3_addressing *addressing,
                           struct mr_error *error)
{
    static const char *const names[] = {
        [MR_S3_AUTO] = "auto", [MR_S3_PATH] = "path", [MR_S3_VIRTUAL] = "virtual"};
    *addressing = MR_S3_AUTO;
    if (text == NULL || text[0] == '\0')
        return 0;
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        if (strcmp(text, names[i]) == 0) {
            *addressing = (enum mr_s3_addressing)i;
            return 0;
        }
    }
    return mr_fail(error, MR_ERROR_USAGE,
                   MR_S3_ADDRESSING " or s3_addressing must be auto, path or virtual");
}

static const char *scheme_of(const struct mr_s3_bucket *bucket)
{
    return bucket->endpoint != NULL && mr_starts_with(bucket->endpoint, "http://") ? "http://"
                                                                                   : "https://";
}

/* With its port. */
static const char *host_of(struct mr_arena *arena, const char *url)
{
    const char *host = url + mr_path_scheme_size(url);
    return mr_arena_copy(arena, (struct mr_slice){host, strcspn(host, "/?")});
}

static const char *amazon_host(struct mr_arena *arena, const char *region)
{
    return mr_arena_format(arena, "s3.%s.amazonaws.com%s", region,
                           mr_starts_with(region, "cn-") ? ".cn" : "");
}

/* The region in s3.REGION.amazonaws.com or the older s3-REGION.amazonaws.com, or else "". */
static const char *amazon_region(struct mr_arena *arena, const char *host)
{
    struct mr_slice rest = mr_slice_of(host);
    if (!mr_slice_skip(&rest, "s3.") && !mr_slice_skip(&rest, "s3-"))
        return "";
    const char *domain = rest.data + strspn(rest.data, LABEL_BYTES);
    const char *region = mr_arena_copy(arena, mr_slice_between(rest.data, domain));
    bool is_amazon =
        strcmp(domain, ".amazonaws.com") == 0 || strcmp(domain, ".amazonaws.com.cn") == 0;
    return is_amazon && fnmatch("[a-z][a-z]-*-[0-9]", region, 0) == 0 ? region : "";
}

/* A private, FIPS or dual-stack endpoint is none: it was chosen to keep requests off these. */
static bool has_amazons_regions(struct mr_arena *arena, const struct mr_s3_bucket *bucket)
{
    if (bucket->endpoint == NULL)
        return true;
    const char *host = host_of(arena, bucket->endpoint);
    return strcmp(host, "s3.amazonaws.com") == 0 || amazon_region(arena, host)[0] != '\0';
}

static bool consists_of(const char *text, const char *bytes)
{
    return text[strspn(text, bytes)] == '\0';
}

static bool is_ip_address(const char *host)
{
    return host[0] == '[' || consists_of(host, "0123456789.:");
}

/* A certificate for *.HOST covers no name with more dots. */
static bool suits_virtual(const struct mr_s3_bucket *bucket, const char *host)
{
    bool has_tls = strcmp(scheme_of(bucket), "https://") == 0;
    return !is_ip_address(host) &&
           consists_of(bucket->name, has_tls ? LABEL_BYTES : LABEL_BYTES ".");
}

static bool is_known_as_virtual(struct mr_arena *arena, const char *host)
{
    const char *name = mr_arena_copy(arena, (struct mr_slice){host, strcspn(host, ":")});
    for (size_t i = 0; i < MR_COUNT(virtual_hosts); i++)
        if (fnmatch(virtual_hosts[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* False, and no change, if either is too long. They may be the route's own. */
static bool set(struct mr_s3_route *route, const char *host, const char *region)
{
    if (strlen(host) >= sizeof route->host || strlen(region) >= sizeof route->region)
        return false;
    memmove(route->host, host, strlen(host) + 1);
    memmove(route->region, region, strlen(region) + 1);
    return true;
}

static int check_virtual(const struct mr_s3_bucket *bucket, const char *host,
                         struct mr_error *error)
{
    if (is_ip_address(host))
        return mr_fail(error, MR_ERROR_USAGE,
                       "virtual addressing needs an endpoint with a name, not an IP address");
    if (!consists_of(bucket->name, LABEL_BYTES "."))
        return mr_fail(error, MR_ERROR_USAGE,
                       "virtual addressing needs a bucket whose name has no capital and no _");
    return 0;
}

int mr_s3_route_first(const struct mr_s3_bucket *bucket, struct mr_s3_route *route,
                      struct mr_error *error)
{
    struct mr_arena arena = {0};
    const char *host = bucket->endpoint != NULL ? host_of(&arena, bucket->endpoint)
                                                : amazon_host(&arena, bucket->region);
    *route = (struct mr_s3_route){.is_virtual = bucket->addressing == MR_S3_VIRTUAL};
    int result = route->is_virtual ? check_virtual(bucket, host, error) : 0;
    if (!set(route, host, bucket->region))
        result = mr_fail(error, MR_ERROR_USAGE, "the name of the endpoint or region is too long");
    if (bucket->addressing == MR_S3_AUTO && suits_virtual(bucket, host))
        route->is_virtual = bucket->endpoint == NULL || is_known_as_virtual(&arena, host);
    mr_arena_free(&arena);
    return result;
}

/* The host that a redirect names, less the bucket. It is "" if the scheme or the addressing is
 * another, so that nothing which was to go under TLS goes without. */
static const char *redirect_host(struct mr_arena *arena, const struct mr_s3_bucket *bucket,
                                 const struct mr_s3_route *route, const char *location)
{
    if (!mr_starts_with(location, scheme_of(bucket)))
        return "";
    struct mr_slice host = mr_slice_of(host_of(arena, location));
    if (route->is_virtual && !(mr_slice_skip(&host, bucket->name) && mr_slice_skip(&host, ".")))
        return "";
    return host.data;
}

static bool is_within(const char *host, const char *endpoint)
{
    if (!mr_ends_with(host, endpoint))
        return false;
    size_t size = strlen(host) - strlen(endpoint);
    return size == 0 || (!is_ip_address(endpoint) && host[size - 1] == '.' &&
                         strspn(host, LABEL_BYTES ".") >= size);
}

static void move(struct mr_arena *arena, const struct mr_s3_bucket *bucket,
                 const struct mr_s3_refusal *refusal, struct mr_s3_route *route)
{
    const char *host = redirect_host(arena, bucket, route, refusal->location);
    const char *region =
        consists_of(refusal->region, LABEL_BYTES CAPITALS "_") ? refusal->region : "";
    if (has_amazons_regions(arena, bucket)) {
        region = region[0] != '\0' ? region : amazon_region(arena, host);
        host = amazon_host(arena, region);
        if (amazon_region(arena, host)[0] != '\0')
            (void)set(route, host, region); /* if it cannot, the refusal stands */
        return;
    }
    (void)set(route, is_within(host, host_of(arena, bucket->endpoint)) ? host : route->host,
              region[0] != '\0' ? region : route->region);
}

static bool refuses_path(const char *code)
{
    for (size_t i = 0; i < MR_COUNT(path_refusals); i++)
        if (strcmp(code, path_refusals[i]) == 0)
            return true;
    return false;
}

bool mr_s3_route_follow(const struct mr_s3_bucket *bucket, const struct mr_s3_refusal *refusal,
                        struct mr_s3_route *route)
{
    struct mr_s3_route former = *route;
    struct mr_arena arena = {0};
    if (refuses_path(refusal->code))
        route->is_virtual |= bucket->addressing == MR_S3_AUTO && suits_virtual(bucket, route->host);
    else if (refusal->status / 100 == 3 || refusal->status == 400)
        move(&arena, bucket, refusal, route);
    mr_arena_free(&arena);
    return route->is_virtual != former.is_virtual || strcmp(route->host, former.host) != 0 ||
           strcmp(route->region, former.region) != 0;
}

const char *mr_s3_route_url(struct mr_arena *arena, const struct mr_s3_bucket *bucket,
                            const struct mr_s3_route *route)
{
    const char *rest = bucket->endpoint != NULL ? bucket->endpoint + strlen(scheme_of(bucket)) : "";
    const char *base = mr_arena_format(arena, "%s%s", route->host, rest + strcspn(rest, "/"));
    return route->is_virtual ? mr_arena_format(arena, "%s%s.%s", scheme_of(bucket), bucket->name,
                                               mr_path_join(arena, base, ""))
                             : mr_arena_format(arena, "%s%s", scheme_of(bucket),
                                               mr_path_join(arena, base, bucket->name));
}
