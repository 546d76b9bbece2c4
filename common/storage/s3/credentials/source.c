#include "common/storage/s3/credentials/source.h"

#include <ctype.h>
#include <jansson.h>

#include "common/value/moment.h"

#define TOKEN_SIZE_MAX (64 * MR_KIB)

int mr_source_ask(struct mr_credential_search *search, struct mr_http_request request,
                  struct mr_http_reply *reply)
{
    request.authorities = search->authorities;
    if (mr_http_exchange(search->arena, &request, reply, search->error) != 0) {
        reply->status = 0;
        search->may_be_passing = reply->may_be_passing;
        return reply->failure != NULL
                   ? mr_fail(search->error, MR_ERROR_SYSTEM, "no reply: %s", reply->failure)
                   : -1;
    }
    search->may_be_passing = reply->status == 429 || reply->status >= 500;
    if (reply->status != 200)
        return mr_fail(search->error, MR_ERROR_SYSTEM, "the service answered %ld", reply->status);
    return reply->is_too_long ? mr_fail(search->error, MR_ERROR_SYSTEM, "the reply is too long")
                              : 0;
}

int mr_source_load_token(struct mr_credential_search *search, const char *path, const char **token)
{
    struct mr_buffer *text = mr_buffer_new(search->arena);
    if (mr_file_load(path, TOKEN_SIZE_MAX, text, search->error) != 0)
        return -1;
    while (text->size > 0 && isspace((unsigned char)text->data[text->size - 1]))
        text->size--;
    *token = mr_buffer_finish(text, search->arena);
    return 0;
}

static const char *copy(struct mr_arena *arena, const char *text)
{
    return text != NULL && text[0] != '\0' ? mr_arena_text(arena, text) : NULL;
}

int mr_source_take(struct mr_credential_search *search, const char *key_id, const char *secret,
                   const char *token, const char *expiration)
{
    struct mr_arena *arena = search->arena;
    struct mr_moment end;
    search->found = (struct mr_credentials){copy(arena, key_id), copy(arena, secret),
                                            copy(arena, token), MR_NEVER};
    if (expiration == NULL || expiration[0] == '\0')
        return 1;
    if (mr_moment_parse(mr_slice_of(expiration), MR_DATE_ORDER_UNSET, &end) != MR_DATE_OK)
        return mr_fail(search->error, MR_ERROR_SYSTEM,
                       "Expiration is not a time such as 2030-01-31T08:00:00Z");
    int64_t end_ms = mr_moment_clock(&end) / 1000 - (end.has_offset ? end.offset : 0) * 1000L;
    search->found.expires_ms = (uint64_t)MR_MAX(end_ms, 0);
    return 1;
}

static void release(void *json)
{
    json_decref(json);
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* The parser's own message is left out, since it quotes the text. */
int mr_source_take_json(struct mr_credential_search *search, struct mr_slice document,
                        const char *token_key, int version)
{
    json_t *root = json_loadb(document.data, document.size, 0, NULL);
    mr_arena_defer(search->arena, release, root);
    if (!json_is_object(root))
        return mr_fail(search->error, MR_ERROR_SYSTEM, "the answer is not a JSON object");
    if (version != 0 && json_integer_value(json_object_get(root, "Version")) != version)
        return mr_fail(search->error, MR_ERROR_SYSTEM, "the answer lacks \"Version\": %d", version);
    const char *code = text_at(root, "Code"), *key_id = text_at(root, "AccessKeyId");
    if (key_id == NULL && code != NULL)
        return mr_fail(search->error, MR_ERROR_SYSTEM, "the service answered %s",
                       MR_SHOW(mr_slice_of(code)));
    return mr_source_take(search, key_id, text_at(root, "SecretAccessKey"),
                          text_at(root, token_key), text_at(root, "Expiration"));
}
