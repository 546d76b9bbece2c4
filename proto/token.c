#include "proto/token.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <stdio.h>

static int derive(const struct mr_secret *secret, const char *purpose,
                  char digits[MR_TOKEN_SIZE + 1], struct mr_error *error)
{
    unsigned char digest[MR_TOKEN_SIZE / 2];
    if (HMAC(EVP_sha256(), secret->bytes, sizeof secret->bytes, (const unsigned char *)purpose,
             strlen(purpose), digest, NULL) == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM, "OpenSSL cannot compute HMAC-SHA-256");
    for (size_t i = 0; i < sizeof digest; i++)
        (void)snprintf(digits + 2 * i, 3, "%02x", digest[i]);
    return 0;
}

int mr_token_load(const char *key_path, struct mr_token *token, struct mr_error *error)
{
    struct mr_secret secret;
    char name[MR_TOKEN_SIZE + 1];
    if (mr_secret_load(key_path, &secret, error) != 0 ||
        derive(&secret, "minimr page token", token->text, error) != 0 ||
        derive(&secret, "minimr page cookie", name, error) != 0)
        return -1;
    (void)snprintf(token->cookie_name, sizeof token->cookie_name, "minimr_%.8s", name);
    return 0;
}

int mr_key_fingerprint(struct mr_arena *arena, const char *key_path, const char **fingerprint,
                       struct mr_error *error)
{
    struct mr_secret secret;
    char *digits = mr_arena_allocate(arena, MR_TOKEN_SIZE + 1, 1);
    *fingerprint = digits;
    if (mr_secret_load(key_path, &secret, error) != 0)
        return -1;
    return derive(&secret, "minimr key fingerprint", digits, error);
}

bool mr_token_matches(const struct mr_token *token, const char *text)
{
    return text != NULL && strlen(text) == MR_TOKEN_SIZE &&
           CRYPTO_memcmp(text, token->text, MR_TOKEN_SIZE) == 0;
}
