#include "common/storage/s3/digest.h"

#include <openssl/evp.h>
#include <stdlib.h>

#include "common/storage/s3/signature.h"

#define BLOCK_SIZE (64 * MR_KIB)

static void release(void *context)
{
    EVP_MD_CTX_free(context);
}

/* NULL if OpenSSL does not offer it. */
static EVP_MD_CTX *begin(struct mr_arena *arena, const EVP_MD *algorithm)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    if (context == NULL)
        abort(); /* out of memory */
    mr_arena_defer(arena, release, context);
    return EVP_DigestInit_ex(context, algorithm, NULL) == 1 ? context : NULL;
}

static int check(bool is_done, struct mr_error *error)
{
    return is_done ? 0 : mr_fail(error, MR_ERROR_SYSTEM, "OpenSSL cannot compute a digest");
}

static int absorb(struct mr_http_body body, EVP_MD_CTX *sha256, EVP_MD_CTX *md5,
                  struct mr_error *error)
{
    char *block = body.file != NULL ? mr_allocate(BLOCK_SIZE, 1) : NULL;
    int result = 0;
    for (uint64_t at = 0; result == 0 && at < body.size; at += BLOCK_SIZE) {
        size_t size = MR_MIN(BLOCK_SIZE, body.size - at);
        const char *bytes = block != NULL ? block : body.bytes + at;
        if (block != NULL)
            result = mr_file_read(body.file, at, block, size, error);
        if (result == 0)
            result = check(EVP_DigestUpdate(sha256, bytes, size) == 1 &&
                               (md5 == NULL || EVP_DigestUpdate(md5, bytes, size) == 1),
                           error);
    }
    free(block);
    return result;
}

int mr_s3_digest(struct mr_arena *arena, struct mr_http_body body, bool wants_md5,
                 struct mr_s3_digests *digests, struct mr_error *error)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_MD_CTX *sha256 = begin(arena, EVP_sha256());
    EVP_MD_CTX *md5 = wants_md5 ? begin(arena, EVP_md5()) : NULL;
    if (check(sha256 != NULL, error) != 0 || absorb(body, sha256, md5, error) != 0 ||
        check(EVP_DigestFinal_ex(sha256, digest, NULL) == 1, error) != 0)
        return -1;
    *digests = (struct mr_s3_digests){mr_s3_hex(arena, digest)};
    if (md5 == NULL)
        return 0;
    if (check(EVP_DigestFinal_ex(md5, digest, &size) == 1, error) != 0)
        return -1;
    unsigned char *text = mr_arena_allocate(arena, size, 2);
    (void)EVP_EncodeBlock(text, digest, (int)size); /* returns only the length */
    digests->md5 = (const char *)text;
    return 0;
}
