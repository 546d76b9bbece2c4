#include "common/storage/s3/account.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/base/log.h"
#include "common/storage/s3/credentials/addresses.h"
#include "common/storage/s3/credentials/chain.h"
#include "common/storage/s3/s3.h"

enum { DEFAULT_TRIES = 10, TRIES_MAX = 100, BUCKET_SIZE_MAX = 255 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The settings are read with the credentials, so that an edited profile's keys and endpoint change
 * together. */
static struct {
    struct mr_arena arena;
    struct mr_s3_account account;
    const struct mr_credential_source *source; /* NULL until one has given credentials */
    uint64_t expires_ms, renew_ms;             /* since 1970 */
} held;

/* Threads that waited for a fetch share its failure, and do not each repeat it. */
static struct {
    _Atomic uint64_t count;
    struct mr_error error;
    bool may_be_passing;
} failure;

static struct {
    bool is_on;
    char signed_bucket[BUCKET_SIZE_MAX + 1];
} anonymous;

void mr_s3_set_anonymous(bool is_anonymous, const char *output)
{
    struct mr_slice path = mr_slice_of(output != NULL ? output : "");
    size_t size = mr_slice_skip(&path, MR_S3_SCHEME) ? strcspn(path.data, "/") : 0;
    size = MR_MIN(size, BUCKET_SIZE_MAX);
    anonymous.is_on = is_anonymous;
    memcpy(anonymous.signed_bucket, path.data, size);
    anonymous.signed_bucket[size] = '\0';
}

static int read_tries(unsigned *tries, struct mr_error *error)
{
    const char *text = mr_aws_variable("AWS_MAX_ATTEMPTS");
    char *end = NULL;
    long number = text != NULL ? strtol(text, &end, 10) : DEFAULT_TRIES;
    if (number < 1 || number > TRIES_MAX || (end != NULL && *end != '\0'))
        return mr_fail(error, MR_ERROR_USAGE, "AWS_MAX_ATTEMPTS must be a number from 1 to %d",
                       TRIES_MAX);
    *tries = (unsigned)number;
    return 0;
}

static int read_settings(struct mr_arena *arena, struct mr_profile *profile,
                         struct mr_s3_account *account, struct mr_error *error)
{
    if (mr_profile_load(arena, profile, error) != 0)
        return -1;
    account->region = mr_profile_region(profile);
    account->endpoint = mr_profile_endpoint(profile, "AWS_ENDPOINT_URL_S3", "s3.endpoint_url");
    account->authorities = mr_profile_setting(profile, "AWS_CA_BUNDLE", "ca_bundle");
    if (!mr_is_one_word(account->region) || strpbrk(account->region, "./:@?#\\") != NULL)
        return mr_fail(error, MR_ERROR_USAGE,
                       "AWS_REGION, or the profile's region, must be a name such as eu-west-1");
    if (account->endpoint != NULL && !mr_is_endpoint(account->endpoint))
        return mr_fail(
            error, MR_ERROR_USAGE,
            "AWS_ENDPOINT_URL, or the profile's endpoint_url, must be " MR_ENDPOINT_FORM);
    return 0;
}

/* Replaces what is held, if it succeeds. */
static int fetch(struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_profile profile;
    struct mr_s3_account account = {0};
    struct mr_credential_search search = {&arena, &profile, .error = error, .source = held.source};
    int result = read_settings(&arena, &profile, &account, error);
    search.authorities = account.authorities;
    if (result != 0 || mr_credentials_find(&search) != 0) {
        failure.may_be_passing = search.may_be_passing;
        mr_arena_free(&arena);
        return -1;
    }
    account.source = search.source->name;
    account.key_id = search.found.key_id;
    account.secret = search.found.secret;
    account.token = search.found.token;
    mr_arena_free(&held.arena);
    held.arena = arena;
    held.account = account;
    held.source = search.source;
    held.expires_ms = search.found.expires_ms;
    held.renew_ms = mr_renewal_time(held.source, held.expires_ms, mr_epoch_ms());
    return 0;
}

static int keep_fresh(uint64_t failures_before)
{
    if (mr_epoch_ms() < held.renew_ms)
        return 0;
    if (failure.count != failures_before)
        return -1;
    if (fetch(&failure.error) == 0)
        return 0;
    uint64_t now = mr_epoch_ms();
    if (now >= held.expires_ms) {
        failure.count++;
        return -1;
    }
    /* The old ones still serve, so the source has time to recover. */
    held.renew_ms = mr_renewal_time(held.source, held.expires_ms, now);
    return 0;
}

static void copy_held(struct mr_arena *arena, struct mr_s3_account *account)
{
    const char **texts[] = {&account->key_id, &account->secret,   &account->token,
                            &account->region, &account->endpoint, &account->authorities};
    unsigned tries = account->tries;
    *account = held.account;
    account->tries = tries;
    for (size_t i = 0; i < MR_COUNT(texts); i++)
        if (*texts[i] != NULL)
            *texts[i] = mr_arena_text(arena, *texts[i]);
}

int mr_s3_account_read(struct mr_arena *arena, struct mr_slice bucket,
                       struct mr_s3_account *account, struct mr_error *error)
{
    *account = (struct mr_s3_account){.tries = 1};
    if (read_tries(&account->tries, error) != 0)
        return -1;
    if (anonymous.is_on && !mr_slice_equal(bucket, mr_slice_of(anonymous.signed_bucket)))
        return read_settings(arena, MR_NEW(arena, struct mr_profile), account, error);
    uint64_t failures_before = failure.count;
    (void)pthread_mutex_lock(&lock); /* neither can fail on a plain mutex */
    int result = keep_fresh(failures_before);
    if (result == 0) {
        copy_held(arena, account);
    } else {
        *error = failure.error;
        account->may_be_passing = failure.may_be_passing;
    }
    (void)pthread_mutex_unlock(&lock);
    return result;
}

static bool is_held(const struct mr_s3_account *account)
{
    const char *token = held.account.token;
    return strcmp(account->key_id, held.account.key_id) == 0 &&
           strcmp(account->token != NULL ? account->token : "", token != NULL ? token : "") == 0;
}

bool mr_s3_account_renew(const struct mr_s3_account *refused)
{
    if (refused->key_id == NULL)
        return false;
    (void)pthread_mutex_lock(&lock); /* neither can fail on a plain mutex */
    /* If this fails, the next try reports why, and says whether that may pass. */
    bool has_failed = is_held(refused) && fetch(&failure.error) != 0;
    if (has_failed)
        held.expires_ms = held.renew_ms = 0;
    bool has_news = has_failed || !is_held(refused);
    (void)pthread_mutex_unlock(&lock);
    return has_news;
}
