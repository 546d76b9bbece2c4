#include "common/storage/s3/object.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/storage/s3/signature.h"

/* FNV-1a. Servers differ in whether they quote an ETag. */
uint64_t mr_s3_stamp(const char *etag)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *etag != '\0'; etag++)
        if (*etag != '"')
            hash = (hash ^ (unsigned char)*etag) * 0x100000001b3;
    return hash;
}

/* Encoded as in a form, with "+" for a space; but a server that ignores the wish says nothing. */
const char *mr_s3_listed_key(struct mr_arena *arena, const struct mr_xml *page, const char *text)
{
    if (strcmp(mr_xml_text(page, "EncodingType"), "url") != 0)
        return text;
    char *key = mr_arena_allocate(arena, strlen(text) + 1, 1);
    for (char *to = key; *text != '\0'; text++, to++) {
        *to = *text;
        if (*text == '+')
            *to = ' ';
        if (*text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            *to = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        }
    }
    return key;
}

int mr_s3_turn_page(struct mr_arena *arena, const struct mr_xml *page, const char *next,
                    const char **marker, struct mr_error *error)
{
    if (strcmp(mr_xml_text(page, "IsTruncated"), "true") != 0)
        return 0;
    if (next[0] == '\0' || strcmp(next, *marker) == 0)
        return mr_fail(error, MR_ERROR_SYSTEM, "S3 cut a listing short and gave no way to go on");
    *marker = mr_arena_text(arena, next);
    return 1;
}

static int fetch_page(struct mr_arena *arena, const char *prefix, const char *token,
                      struct mr_s3_reply *reply, struct mr_error *error)
{
    const char *query = mr_arena_format(arena, "encoding-type=url&list-type=2&prefix=%s",
                                        mr_s3_escape(arena, mr_s3_key(prefix), ""));
    if (token[0] != '\0')
        query = mr_arena_format(arena, "continuation-token=%s&%s", mr_s3_escape(arena, token, ""),
                                query);
    struct mr_s3_request request = {"GET", prefix, true, query, .root = "ListBucketResult"};
    return mr_s3_call(arena, &request, reply, error);
}

static int visit_page(struct mr_arena *arena, const char *prefix, const struct mr_xml *page,
                      mr_s3_visitor *visit, void *context, struct mr_error *error)
{
    int result = 0;
    const struct mr_xml *entry = NULL;
    while (result == 0 && (entry = mr_xml_next(page, "Contents", entry)) != NULL) {
        const char *key = mr_s3_listed_key(arena, page, mr_xml_text(entry, "Key"));
        struct mr_s3_object object = {
            {mr_s3_sibling(arena, prefix, key), strtoull(mr_xml_text(entry, "Size"), NULL, 10),
             mr_s3_stamp(mr_xml_text(entry, "ETag"))},
            mr_xml_text(entry, "LastModified"),
            mr_xml_text(entry, "ETag"),
        };
        if (mr_starts_with(object.file.path, prefix))
            result = visit(context, &object, error);
    }
    return result;
}

int mr_s3_walk(const char *prefix, mr_s3_visitor *visit, void *context, struct mr_error *error)
{
    struct mr_arena tokens = {0};
    const char *token = "";
    int result = 0, more = 1;
    while (result == 0 && more > 0) {
        struct mr_arena arena = {0};
        struct mr_s3_reply reply;
        result = fetch_page(&arena, prefix, token, &reply, error);
        if (result == 0)
            result = visit_page(&arena, prefix, reply.document, visit, context, error);
        if (result == 0)
            more = mr_s3_turn_page(&tokens, reply.document,
                                   mr_xml_text(reply.document, "NextContinuationToken"), &token,
                                   error);
        mr_arena_free(&arena);
    }
    mr_arena_free(&tokens);
    return more < 0 ? -1 : result;
}

static int stop(void *context, const struct mr_s3_object *object, struct mr_error *error)
{
    return 1;
}

int mr_s3_has_any(const char *prefix, struct mr_error *error)
{
    return mr_s3_walk(prefix, stop, NULL, error);
}

/* As mr_s3_examine, by HEAD alone. */
static int ask_head(struct mr_arena *arena, const char *path, struct mr_s3_object *object,
                    struct mr_s3_reply *reply, struct mr_error *error)
{
    if (mr_s3_call(arena, &(struct mr_s3_request){"HEAD", path}, reply, error) != 0)
        return reply->http.status == 404 ? 0 : -1;
    *object = (struct mr_s3_object){
        {path, strtoull(mr_http_header(&reply->http, "content-length"), NULL, 10),
         mr_s3_stamp(mr_http_header(&reply->http, "etag"))},
        .writer = mr_http_header(&reply->http, MR_S3_WRITER_HEADER),
    };
    return 1;
}

static bool is_refused(const struct mr_s3_reply *reply)
{
    return reply->http.status != 0 && !reply->http.may_be_passing;
}

static int is_at(void *path, const struct mr_s3_object *object, struct mr_error *error)
{
    return strcmp(object->file.path, path) == 0;
}

/* A key comes before all others that start with it, so the first page tells. */
static int is_listed(struct mr_arena *arena, const char *path, struct mr_s3_reply *reply,
                     struct mr_error *error)
{
    if (fetch_page(arena, path, "", reply, error) != 0)
        return -1;
    return visit_page(arena, path, reply->document, is_at, (void *)path, error);
}

/* The refusal of a HEAD has no body to say why. A listing's has, and may lead to another route or
 * to new credentials. Under a policy for a prefix, 403 is also the answer for a missing object. */
static int examine_by_listing(struct mr_arena *arena, const char *path, struct mr_s3_object *object,
                              struct mr_error *error)
{
    struct mr_s3_reply listing, head;
    struct mr_error of_listing;
    int listed = is_listed(arena, path, &listing, &of_listing);
    if (listed == 0)
        return 0;
    if (listed < 0 && strcmp(listing.code, "AccessDenied") != 0) {
        *error = of_listing;
        return -1;
    }
    int found = ask_head(arena, path, object, &head, error);
    if (found >= 0 || head.http.status != 403)
        return found;
    if (listed > 0) {
        mr_error_append(error, "; the credentials may list it, but not read it");
        return -1;
    }
    /* A policy for "orders/" shuts out the key "orders", so that name means the folder. */
    if (fetch_page(arena, mr_path_join(arena, path, ""), "", &listing, error) == 0)
        return 0;
    if (is_refused(&listing))
        *error = of_listing;
    return -1;
}

int mr_s3_examine(struct mr_arena *arena, const char *path, struct mr_s3_object *object,
                  struct mr_error *error)
{
    struct mr_s3_reply reply;
    int found = ask_head(arena, path, object, &reply, error);
    return found < 0 && is_refused(&reply) ? examine_by_listing(arena, path, object, error) : found;
}

static int call_for_effect(const struct mr_s3_request *request, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_s3_reply reply;
    int result = mr_s3_call(&arena, request, &reply, error);
    mr_arena_free(&arena);
    return reply.http.status == 404 && strcmp(request->method, "DELETE") == 0 ? 0 : result;
}

int mr_s3_put(const char *path, struct mr_slice bytes, const char *writer, struct mr_error *error)
{
    return call_for_effect(&(struct mr_s3_request){"PUT", path, .writer = writer,
                                                   .body = {bytes.data, .size = bytes.size}},
                           error);
}

int mr_s3_delete(const char *path, struct mr_error *error)
{
    return call_for_effect(&(struct mr_s3_request){"DELETE", path}, error);
}
