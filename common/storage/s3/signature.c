#include "common/storage/s3/signature.h"

#include <ctype.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>

#define ALGORITHM "AWS4-HMAC-SHA256"

const char *mr_s3_escape(struct mr_arena *arena, const char *text, const char *kept)
{
    struct mr_buffer escaped = {0};
    for (; *text != '\0'; text++) {
        if (isalnum((unsigned char)*text) || strchr("-._~", *text) != NULL ||
            strchr(kept, *text) != NULL)
            mr_buffer_append_byte(&escaped, *text);
        else
            mr_buffer_format(&escaped, "%%%02X", (unsigned char)*text);
    }
    return mr_buffer_finish(&escaped, arena);
}

const char *mr_s3_hex(struct mr_arena *arena, const unsigned char digest[MR_SHA256_BYTES])
{
    struct mr_buffer hex = {0};
    for (size_t i = 0; i < MR_SHA256_BYTES; i++)
        mr_buffer_format(&hex, "%02x", digest[i]);
    return mr_buffer_finish(&hex, arena);
}

static const char *hash(struct mr_arena *arena, struct mr_slice bytes)
{
    unsigned char digest[MR_SHA256_BYTES];
    if (SHA256((const unsigned char *)bytes.data, bytes.size, digest) == NULL)
        abort(); /* out of memory */
    return mr_s3_hex(arena, digest);
}

static struct mr_slice authenticate(struct mr_arena *arena, struct mr_slice key, const char *text)
{
    unsigned char *code = mr_arena_allocate(arena, MR_SHA256_BYTES, 1);
    if (HMAC(EVP_sha256(), key.data, (int)key.size, (const unsigned char *)text, strlen(text), code,
             NULL) == NULL)
        abort(); /* out of memory */
    return (struct mr_slice){(const char *)code, MR_SHA256_BYTES};
}

static const char *signature_of(struct mr_arena *arena, const struct mr_s3_account *account,
                                const char *region, const char *day, const char *statement)
{
    const char *chain[] = {day, region, "s3", "aws4_request", statement};
    struct mr_slice key = mr_slice_of(mr_arena_format(arena, "AWS4%s", account->secret));
    for (size_t i = 0; i < MR_COUNT(chain); i++)
        key = authenticate(arena, key, chain[i]);
    return mr_s3_hex(arena, (const unsigned char *)key.data);
}

static struct mr_slice name_of(const char *header)
{
    return (struct mr_slice){header, strcspn(header, ":")};
}

static int compare_headers(const void *left, const void *right)
{
    return mr_slice_compare(name_of(*(const char *const *)left),
                            name_of(*(const char *const *)right));
}

static mr_texts headers_in_order(struct mr_arena *arena, const struct mr_s3_signed *request,
                                 const char *moment, const char *token)
{
    mr_texts headers = {0};
    MR_EACH(header, request->headers)
        *MR_PUSH(arena, headers) = *header;
    *MR_PUSH(arena, headers) = mr_arena_format(arena, "host:%s", request->host);
    *MR_PUSH(arena, headers) =
        mr_arena_format(arena, "x-amz-content-sha256:%s", request->body_hash);
    *MR_PUSH(arena, headers) = mr_arena_format(arena, "x-amz-date:%s", moment);
    if (token != NULL)
        *MR_PUSH(arena, headers) = mr_arena_format(arena, "x-amz-security-token:%s", token);
    qsort(headers.items, headers.count, sizeof *headers.items, compare_headers);
    return headers;
}

mr_texts mr_s3_sign(struct mr_arena *arena, const struct mr_s3_account *account,
                    const struct mr_s3_signed *request)
{
    char moment[sizeof "20000101T000000Z"] = "";
    struct tm calendar;
    if (gmtime_r(&request->time, &calendar) != NULL)
        (void)strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", &calendar); /* else S3 objects */
    mr_texts headers = headers_in_order(arena, request, moment, account->token), names = {0};
    MR_EACH(header, headers)
        *MR_PUSH(arena, names) = mr_arena_copy(arena, name_of(*header));
    const char *signed_names = mr_texts_join(arena, names, ";");
    const char *canonical = mr_arena_format(
        arena, "%s\n%s\n%s\n%s\n\n%s\n%s", request->method, request->path, request->query,
        mr_texts_join(arena, headers, "\n"), signed_names, request->body_hash);
    const char *day = mr_arena_format(arena, "%.8s", moment);
    const char *scope = mr_arena_format(arena, "%s/%s/s3/aws4_request", day, request->region);
    const char *statement = mr_arena_format(arena, ALGORITHM "\n%s\n%s\n%s", moment, scope,
                                            hash(arena, mr_slice_of(canonical)));
    *MR_PUSH(arena, headers) = mr_arena_format(
        arena, "authorization:" ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
        account->key_id, scope, signed_names,
        signature_of(arena, account, request->region, day, statement));
    return headers;
}
