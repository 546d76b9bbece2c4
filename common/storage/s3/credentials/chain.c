#include "common/storage/s3/credentials/chain.h"

#include "common/storage/s3/credentials/addresses.h"

/* EC2 has an instance's next credentials ready five minutes before the last ones end. */
#define MARGIN_MS UINT64_C(300000)
#define PAUSE_WHEN_EXPIRED_MS 10000

static const struct mr_credential_source *const chain[] = {
    &mr_variables_source, &mr_web_identity_source, &mr_profile_source,
    &mr_process_source,   &mr_container_source,    &mr_instance_source,
};

static int check(const struct mr_credentials *found, struct mr_error *error)
{
    if (found->key_id == NULL || found->secret == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM, "the %s is missing",
                       found->key_id == NULL ? "access key id" : "secret access key");
    if (!mr_is_one_word(found->key_id) || !mr_is_one_word(found->token))
        return mr_fail(error, MR_ERROR_USAGE,
                       "the access key id or the session token holds a space or a line break");
    return 0;
}

static int ask(struct mr_credential_search *search, const struct mr_credential_source *source)
{
    search->found = (struct mr_credentials){.expires_ms = MR_NEVER};
    int found = source->fetch(search);
    if (found < 0 || (found > 0 && check(&search->found, search->error) != 0))
        return mr_fail_within(search->error, "credentials from %s", source->name);
    return found;
}

int mr_credentials_find(struct mr_credential_search *search)
{
    mr_texts tried = {0};
    for (size_t i = 0; i < MR_COUNT(chain); i++) {
        if (search->source != NULL && search->source != chain[i])
            continue;
        int found = ask(search, chain[i]);
        if (found != 0) {
            search->source = chain[i];
            return found > 0 ? 0 : -1;
        }
        *MR_PUSH(search->arena, tried) =
            mr_arena_format(search->arena, "\n  %s: %s", chain[i]->name, search->error->message);
    }
    /* Not a usage error: another worker may have them. */
    return mr_fail(search->error, MR_ERROR_SYSTEM,
                   "no credentials (only a public input, with --anonymous, needs none); tried%s",
                   mr_texts_join(search->arena, tried, ""));
}

uint64_t mr_renewal_time(const struct mr_credential_source *source, uint64_t expires_ms,
                         uint64_t now_ms)
{
    if (expires_ms == MR_NEVER)
        return source->reread_ms > 0 ? now_ms + source->reread_ms : MR_NEVER;
    /* S3 judges these: it takes an instance's old ones while EC2 cannot make new ones. */
    if (expires_ms <= now_ms)
        return now_ms + PAUSE_WHEN_EXPIRED_MS;
    /* Half way, so that a source that has nothing newer is asked a few times and no more. */
    return expires_ms - MR_MIN(MARGIN_MS, (expires_ms - now_ms) / 2);
}
