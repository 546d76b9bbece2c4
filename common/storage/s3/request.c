#include "common/storage/s3/request.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/storage/s3/digest.h"
#include "common/storage/s3/route_cache.h"
#include "common/storage/s3/s3.h"
#include "common/storage/s3/signature.h"

enum { FIRST_PAUSE_MS = 100, LONGEST_PAUSE_MS = 5000, REDIRECTS_MAX = 3, KEY_SIZE_MAX = 1024 };

#define BUCKET_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

/* One request, through all its tries. */
struct call {
    struct mr_arena *arena;
    const struct mr_s3_request *request;
    struct mr_s3_digests digests;
    struct mr_s3_account account;
    struct mr_s3_bucket bucket;
    struct mr_s3_route route;
};

static struct mr_slice bucket_of(const char *path)
{
    const char *bucket = path + strlen(MR_S3_SCHEME);
    return (struct mr_slice){bucket, strcspn(bucket, "/")};
}

const char *mr_s3_key(const char *path)
{
    struct mr_slice bucket = bucket_of(path);
    return bucket.data + bucket.size + (bucket.data[bucket.size] == '/');
}

const char *mr_s3_sibling(struct mr_arena *arena, const char *path, const char *key)
{
    struct mr_slice bucket = bucket_of(path);
    return mr_arena_format(arena, MR_S3_SCHEME "%.*s/%s", (int)bucket.size, bucket.data, key);
}

static int check_path(const char *path, struct mr_error *error)
{
    struct mr_slice bucket = bucket_of(path);
    if (!isalnum((unsigned char)bucket.data[0]) || strspn(bucket.data, BUCKET_BYTES) != bucket.size)
        return mr_fail(error, MR_ERROR_USAGE, "%s is not a bucket's name", MR_SHOW(bucket));
    if (strlen(mr_s3_key(path)) > KEY_SIZE_MAX)
        return mr_fail(error, MR_ERROR_USAGE, "the key is longer than the limit of %d bytes",
                       KEY_SIZE_MAX);
    return 0;
}

/* Object Lock wants a checksum on each upload. Content-MD5 is the one that every store takes. */
static bool needs_md5(const struct mr_s3_request *request)
{
    MR_EACH(header, request->headers)
        if (mr_starts_with(*header, "x-amz-copy-source:"))
            return false;
    return strcmp(request->method, "PUT") == 0;
}

static mr_texts headers_to_sign(const struct call *call)
{
    struct mr_arena *arena = call->arena;
    mr_texts headers = {0};
    MR_EACH(header, call->request->headers)
        *MR_PUSH(arena, headers) = *header;
    if (call->digests.md5 != NULL)
        *MR_PUSH(arena, headers) = mr_arena_format(arena, "content-md5:%s", call->digests.md5);
    if (call->request->writer != NULL)
        *MR_PUSH(arena, headers) =
            mr_arena_format(arena, MR_S3_WRITER_HEADER ":%s", call->request->writer);
    return headers;
}

static struct mr_http_request compose(const struct call *call)
{
    struct mr_arena *arena = call->arena;
    const struct mr_s3_request *request = call->request;
    const char *url = mr_s3_route_url(arena, &call->bucket, &call->route);
    if (!request->is_of_bucket)
        url = mr_path_join(arena, url, mr_s3_escape(arena, mr_s3_key(request->path), "/"));
    const char *host = url + mr_path_scheme_size(url), *path = host + strcspn(host, "/");
    struct mr_s3_signed facts = {
        .method = request->method,
        .host = mr_arena_copy(arena, mr_slice_between(host, path)),
        .region = call->route.region,
        .path = path,
        .query = request->query != NULL ? request->query : "",
        .body_hash = call->digests.sha256,
        .headers = headers_to_sign(call),
        .time = time(NULL),
    };
    mr_texts headers =
        call->account.key_id != NULL ? mr_s3_sign(arena, &call->account, &facts) : facts.headers;
    if (request->into != NULL)
        *MR_PUSH(arena, headers) =
            mr_arena_format(arena, "range:bytes=%" PRIu64 "-%" PRIu64, request->offset,
                            request->offset + request->size - 1);
    return (struct mr_http_request){
        .method = request->method,
        .url = request->query != NULL ? mr_arena_format(arena, "%s?%s", url, request->query) : url,
        .headers = headers,
        .body = request->body,
        .authorities = call->account.authorities,
        .into = request->into,
        .room = request->size,
    };
}

#define USE_VIRTUAL "this store needs virtual addressing: see " MR_S3_ADDRESSING
#define CHECK_ENDPOINT "check the endpoint, which names no bucket, and " MR_S3_ADDRESSING

static const struct refusal {
    const char *code, *advice;
    bool is_of_credentials, may_be_passing;
} refusals[] = {
    {"SignatureDoesNotMatch", "check the secret access key", true},
    {"InvalidAccessKeyId", "check the access key id", true},
    {"ExpiredToken", "the credentials have expired", true},
    {"AccessDenied", "the credentials do not allow this", true},
    {"RequestTimeTooSkewed", "check this machine's clock"},
    {"AuthorizationHeaderMalformed", "set AWS_REGION to the bucket's region"},
    {"SecondLevelDomainForbidden", USE_VIRTUAL},
    {"PathStyleDomainForbidden", USE_VIRTUAL},
    {"NoSuchBucket", "there is no such bucket"},
    {"RequestTimeout", .may_be_passing = true},
    {"OperationAborted", .may_be_passing = true},
    {"ConditionalRequestConflict", .may_be_passing = true},
    {"InternalError", .may_be_passing = true},
    {"ServiceUnavailable", .may_be_passing = true},
    {"SlowDown", .may_be_passing = true},
};

static struct refusal refusal_of(const char *code)
{
    for (size_t i = 0; i < MR_COUNT(refusals); i++)
        if (strcmp(code, refusals[i].code) == 0)
            return refusals[i];
    return (struct refusal){code};
}

static void advise(const struct call *call, long status, struct refusal refusal,
                   struct mr_error *error)
{
    if (refusal.is_of_credentials && call->account.key_id == NULL)
        mr_error_append(error, "; it is not public, and --anonymous sends no credentials");
    else if (refusal.is_of_credentials)
        mr_error_append(error, "; %s (credentials from %s)", refusal.advice, call->account.source);
    else if (refusal.advice != NULL)
        mr_error_append(error, "; %s", refusal.advice);
    else if (status / 100 == 3)
        mr_error_append(error, "; set AWS_ENDPOINT_URL to the endpoint that serves this bucket");
    else if (status == 404 && call->request->is_of_bucket)
        mr_error_append(error, "; " CHECK_ENDPOINT);
}

/* Shows only the code: the server's own words can quote the key's id, the token or the region. */
static int refuse(const struct call *call, struct mr_s3_reply *reply, struct mr_error *error)
{
    const char *code = reply->code = mr_xml_text(reply->document, "Code");
    long status = reply->http.status;
    struct refusal refusal = refusal_of(code);
    reply->http.may_be_passing = refusal.may_be_passing || status == 408 || status == 429 ||
                                 (status >= 500 && status != 501);
    mr_error_set(error, strcmp(code, "NoSuchBucket") == 0 ? MR_ERROR_INPUT : MR_ERROR_SYSTEM,
                 "S3 answered %ld", status);
    if (code[0] != '\0')
        mr_error_append(error, " %s", MR_SHOW(mr_slice_of(code)));
    advise(call, status, refusal, error);
    return -1;
}

static int exchange(const struct call *call, struct mr_s3_reply *reply, struct mr_error *error)
{
    struct mr_arena *arena = call->arena;
    const struct mr_s3_request *request = call->request;
    struct mr_http_request composed = compose(call);
    *reply = (struct mr_s3_reply){.code = ""};
    if (mr_http_exchange(arena, &composed, &reply->http, error) != 0) {
        reply->http.status = 0;
        return -1;
    }
    bool is_good = reply->http.status / 100 == 2;
    if (is_good && request->root == NULL)
        return 0;
    reply->document = mr_xml_parse(arena, reply->http.body);
    const char *root = reply->document != NULL ? reply->document->name : "";
    /* A slow request gets its 200 at once, and its error, if there is one, in the body. */
    if (!is_good || strcmp(root, "Error") == 0)
        return refuse(call, reply, error);
    if (strcmp(root, request->root) == 0)
        return 0;
    reply->http.may_be_passing = true;
    return mr_fail(error, MR_ERROR_SYSTEM,
                   "the reply is cut short, or is not from S3; " CHECK_ENDPOINT);
}

static bool follow(struct call *call, const struct mr_s3_reply *reply)
{
    const char *region = mr_http_header(&reply->http, "x-amz-bucket-region");
    struct mr_s3_refusal refusal = {
        .status = reply->http.status,
        .code = reply->code,
        .region = region[0] != '\0' ? region : mr_xml_text(reply->document, "Region"),
        .location = mr_http_header(&reply->http, "location"),
    };
    return mr_s3_route_follow(&call->bucket, &refusal, &call->route);
}

static int exchange_following(struct call *call, struct mr_s3_reply *reply, struct mr_error *error)
{
    struct mr_s3_route first;
    if (mr_s3_route_first(&call->bucket, &first, error) != 0)
        return -1;
    /* With the host, since an edited profile may lead to another store. */
    const char *bucket = mr_path_join(call->arena, first.host, call->bucket.name);
    call->route = first;
    mr_s3_route_recall(bucket, &call->route);
    int result = exchange(call, reply, error);
    for (int i = 0; result != 0 && i < REDIRECTS_MAX && follow(call, reply); i++) {
        mr_s3_route_remember(bucket, &call->route);
        result = exchange(call, reply, error);
    }
    /* A redirect may have been to a host that serves the bucket only for a while. */
    if (reply->http.status == 0 && strcmp(call->route.host, first.host) != 0)
        mr_s3_route_remember(bucket, &first);
    return result;
}

static int try_once(struct call *call, struct mr_s3_reply *reply, struct mr_error *error)
{
    *reply = (struct mr_s3_reply){.code = ""};
    if (mr_s3_account_read(call->arena, mr_slice_of(call->bucket.name), &call->account, error) !=
        0) {
        reply->http.may_be_passing = call->account.may_be_passing;
        return -1;
    }
    if (call->request->check != NULL && call->request->check(call->request->owner, error) != 0)
        return -1;
    call->bucket.endpoint = call->account.endpoint;
    call->bucket.region = call->account.region;
    if (exchange_following(call, reply, error) == 0)
        return 0;
    if (strcmp(reply->code, "ExpiredToken") == 0 && mr_s3_account_renew(&call->account))
        reply->http.may_be_passing = true;
    return -1;
}

/* Half to all of a time that doubles, so that workers refused together do not return together. */
static void back_off(unsigned failures)
{
    long longest = MR_MIN((long)FIRST_PAUSE_MS << MR_MIN(failures - 1, 16), LONGEST_PAUSE_MS);
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now); /* only as a source of jitter */
    long pause = longest / 2 + now.tv_nsec / 1000 % (longest / 2);
    (void)nanosleep(&(struct timespec){pause / 1000, pause % 1000 * 1000000}, NULL);
}

int mr_s3_call(struct mr_arena *arena, const struct mr_s3_request *request,
               struct mr_s3_reply *reply, struct mr_error *error)
{
    struct call call = {arena, request,
                        .bucket.name = mr_arena_copy(arena, bucket_of(request->path))};
    *reply = (struct mr_s3_reply){.code = ""};
    if (check_path(request->path, error) != 0 ||
        mr_s3_addressing_parse(getenv(MR_S3_ADDRESSING), &call.bucket.addressing, error) != 0 ||
        mr_s3_digest(arena, request->body, needs_md5(request), &call.digests, error) != 0)
        return mr_fail_within(error, "%s", request->path);
    unsigned tries = 1;
    for (; try_once(&call, reply, error) != 0; tries++) {
        if (!reply->http.may_be_passing || tries >= call.account.tries) {
            if (tries > 1)
                mr_error_append(error, " (tried %u times)", tries);
            return mr_fail_within(error, "%s", request->path);
        }
        back_off(tries);
    }
    return 0;
}
