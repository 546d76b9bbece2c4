/* Digests, and text in other alphabets. */
#include "common/expression/functions/text.h"

#include <ctype.h>
#include <openssl/evp.h>

#include "common/column/hash.h"
#include "common/text/utf8.h"

enum digest { MD5, SHA1, SHA256 };

static const char small_digits[] = "0123456789abcdef";
static const char capital_digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

static void append_hex(struct mr_buffer *into, struct mr_slice bytes, const char *digits)
{
    for (size_t at = 0; at < bytes.size; at++) {
        mr_buffer_append_byte(into, digits[(unsigned char)bytes.data[at] >> 4]);
        mr_buffer_append_byte(into, digits[bytes.data[at] & 0xf]);
    }
}

static void release_digest(void *method)
{
    EVP_MD_free(method);
}

static void *fetch_digest(struct mr_call *call, size_t row, struct mr_arena *arena)
{
    static const char *const names[] = {"MD5", "SHA1", "SHA256"};
    EVP_MD *method = EVP_MD_fetch(NULL, names[call->variant], NULL);
    mr_arena_defer(arena, release_digest, method);
    return method;
}

MR_ROW_KERNEL(digest)
{
    const EVP_MD *method = mr_prepared(call, row, 0, fetch_digest);
    struct mr_slice text = mr_text_argument(call, 0, row);
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned size;
    if (method == NULL || !EVP_Digest(text.data, text.size, bytes, &size, method, NULL))
        return mr_fail_in_row(call, row, "OpenSSL does not offer this digest");
    append_hex(call->text, (struct mr_slice){(const char *)bytes, size}, small_digits);
    return mr_give_made_text(call, row);
}

MR_ROW_KERNEL(hash)
{
    uint64_t all = 1;
    for (size_t i = 0; i < call->count; i++) {
        struct mr_scalar value = mr_scalar_argument(call, i, row);
        all = mr_hash_combine(all, mr_hash_scalar(&value));
    }
    return mr_give_integer(call, row, (int64_t)(all >> 1));
}

MR_ROW_KERNEL(text_in_hex)
{
    append_hex(call->text, mr_text_argument(call, 0, row), capital_digits);
    return mr_give_made_text(call, row);
}

/* The variant is the base, or 0 if that is an argument. */
MR_ROW_KERNEL(number_in_base)
{
    mr_int128 number = mr_decimal_round(mr_number_argument(call, 0, row), 0).units;
    int64_t base = call->variant != 0 ? call->variant : mr_whole_argument(call, 1, row);
    int64_t width = call->count > 2 ? mr_whole_argument(call, 2, row) : 1;
    char digits[128], *end = digits + sizeof digits, *at = end;
    if (number < 0 && call->variant != 0)
        number = (uint64_t)number;
    if (number < 0 || base < 2 || base > 36 || width > (int64_t)sizeof digits)
        return mr_fail_in_row(
            call, row, "it needs a number from 0 on, a base of 2 to 36, and at most 128 digits");
    do {
        *--at = capital_digits[number % base];
        number /= base;
    } while (number > 0 || end - at < width);
    return mr_give_text(call, row, mr_text_pool_copy(call->pool, mr_slice_between(at, end)));
}

MR_ROW_KERNEL(url_encode)
{
    struct mr_slice text = mr_text_argument(call, 0, row);
    for (const char *at = text.data; at < text.data + text.size; at++) {
        if (*at > 0 && (isalnum((unsigned char)*at) || strchr("-._~", *at) != NULL)) {
            mr_buffer_append_byte(call->text, *at);
        } else {
            mr_buffer_append_byte(call->text, '%');
            append_hex(call->text, (struct mr_slice){at, 1}, capital_digits);
        }
    }
    return mr_give_made_text(call, row);
}

static int hex_value(char digit)
{
    return mr_is_digit(digit) ? digit - '0' : mr_ascii_lower(digit) - 'a' + 10;
}

MR_ROW_KERNEL(url_decode)
{
    struct mr_slice text = mr_text_argument(call, 0, row);
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        bool is_escape = *at == '%' && end - at > 2 && isxdigit((unsigned char)at[1]) &&
                         isxdigit((unsigned char)at[2]);
        mr_buffer_append_byte(call->text,
                              (char)(is_escape ? hex_value(at[1]) * 16 + hex_value(at[2]) : *at));
        at += is_escape ? 3 : 1;
    }
    if (!mr_utf8_is_valid(mr_buffer_slice(call->text)))
        return mr_fail_in_row(call, row, "the decoded text is not UTF-8");
    return mr_give_made_text(call, row);
}

static const struct mr_function functions[] = {
    {"md5", "t:t", digest, MR_IS_COSTLY, MD5, "md5(text)", "Its MD5 digest, in hex."},
    {"sha1", "t:t", digest, MR_IS_COSTLY, SHA1, "sha1(text)", "Its SHA-1 digest, in hex."},
    {"sha256", "t:t", digest, MR_IS_COSTLY, SHA256, "sha256(text)", "Its SHA-256 digest, in hex."},
    {"hash", "a*:i", hash, MR_SEES_NULLS, 0, "hash(a, ...)",
     "A whole number below 2^63 that looks random, for samples. It is not DuckDB's."},
    {"hex,to_hex", "t:t", text_in_hex, MR_CAN_OVERFLOW, 0, "hex(a)",
     "A whole number, or the bytes of a text, in hex."},
    {"hex", "i:t", number_in_base, 0, 16},
    {"bin,to_binary", "i:t", number_in_base, 0, 2, "bin(number)", "A whole number in binary."},
    {"to_base", "ii|i:t", number_in_base, MR_CAN_FAIL, 0, "to_base(number, base[, length])",
     "A whole number in a base of 2 to 36."},
    {"url_encode", "t:t", url_encode, MR_IS_COSTLY | MR_CAN_OVERFLOW, 0, "url_encode(text)",
     "With %XX for the bytes that a URL cannot hold."},
    {"url_decode", "t:t", url_decode, MR_IS_COSTLY | MR_CAN_FAIL, 0, "url_decode(text)",
     "With each %XX as its byte."},
};
MR_FUNCTION_GROUP(mr_text_encodings, "Digests and encodings", functions);
