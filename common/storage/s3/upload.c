#include "common/storage/s3/upload.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/storage/s3/signature.h"

/* S3 takes 10,000 pieces, each but the last of 5 MiB to 5 GiB. R2 also wants them equal. So they
 * are equal up to 109 GiB, and only then double, to reach 9 TiB on the other stores. */
#define EQUAL_PIECE_SIZE ((uint64_t)16 * MR_MIB)
enum { EQUAL_PIECES = 7000, PIECES_TO_DOUBLE = 100, DOUBLINGS_MAX = 8 };

/* The pieces of an upload, as the body of the request that completes it. */
struct inventory {
    struct mr_buffer *document;
    uint64_t count, size;
};

uint64_t mr_s3_piece_size(uint64_t number)
{
    if (number <= EQUAL_PIECES)
        return EQUAL_PIECE_SIZE;
    uint64_t doublings = (number - EQUAL_PIECES - 1) / PIECES_TO_DOUBLE + 1;
    return number <= MR_S3_PIECES_MAX ? EQUAL_PIECE_SIZE << MR_MIN(doublings, DOUBLINGS_MAX) : 0;
}

static const char *naming(struct mr_arena *arena, const struct mr_s3_upload *upload)
{
    return mr_arena_format(arena, "uploadId=%s", mr_s3_escape(arena, upload->id, ""));
}

int mr_s3_upload_begin(struct mr_arena *arena, struct mr_s3_upload *upload, const char *writer,
                       struct mr_error *error)
{
    struct mr_s3_request request = {"POST", upload->path, .query = "uploads=", .writer = writer,
                                    .root = "InitiateMultipartUploadResult"};
    struct mr_s3_reply reply;
    if (mr_s3_call(arena, &request, &reply, error) != 0)
        return -1;
    upload->id = mr_xml_text(reply.document, "UploadId");
    if (upload->id[0] == '\0')
        return mr_fail(error, MR_ERROR_SYSTEM, "%s: S3 gave the upload no id", upload->path);
    return 0;
}

int mr_s3_upload_piece(const struct mr_s3_upload *upload, uint64_t number, struct mr_http_body body,
                       struct mr_error *error)
{
    struct mr_arena arena = {0};
    const char *query =
        mr_arena_format(&arena, "partNumber=%" PRIu64 "&%s", number, naming(&arena, upload));
    struct mr_s3_request request = {"PUT", upload->path, .query = query, .body = body};
    struct mr_s3_reply reply;
    int result = mr_s3_call(&arena, &request, &reply, error);
    mr_arena_free(&arena);
    return result;
}

static void note_pieces(const struct mr_xml *page, struct inventory *inventory)
{
    for (const struct mr_xml *piece = NULL; (piece = mr_xml_next(page, "Part", piece)) != NULL;) {
        /* Some servers list a piece that was sent twice twice. A gap shows in the total size. */
        if (strtoull(mr_xml_text(piece, "PartNumber"), NULL, 10) != inventory->count + 1)
            continue;
        inventory->size += strtoull(mr_xml_text(piece, "Size"), NULL, 10);
        mr_buffer_format(inventory->document,
                         "<Part><PartNumber>%" PRIu64 "</PartNumber><ETag>%s</ETag></Part>",
                         ++inventory->count, mr_xml_text(piece, "ETag"));
    }
}

/* The ETags come from S3, not through the master, whose state would grow with the output's size.
 * That is safe because only one attempt writes to an upload, and a repeat sends the same bytes. */
static int take_inventory(struct mr_arena *arena, const struct mr_s3_upload *upload, uint64_t size,
                          struct mr_slice *document, struct mr_s3_reply *reply,
                          struct mr_error *error)
{
    struct inventory inventory = {mr_buffer_new(arena)};
    mr_buffer_append_text(
        inventory.document,
        "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    const char *marker = "0";
    for (int more = 1; more > 0;) {
        const char *query = mr_arena_format(arena, "part-number-marker=%s&%s",
                                            mr_s3_escape(arena, marker, ""), naming(arena, upload));
        struct mr_s3_request request = {"GET", upload->path, .query = query,
                                        .root = "ListPartsResult"};
        if (mr_s3_call(arena, &request, reply, error) != 0)
            return -1;
        note_pieces(reply->document, &inventory);
        more =
            mr_s3_turn_page(arena, reply->document,
                            mr_xml_text(reply->document, "NextPartNumberMarker"), &marker, error);
        if (more < 0)
            return -1;
    }
    if (inventory.size != size)
        return mr_fail(error, MR_ERROR_SYSTEM, "the upload of %s is not of the size that was sent",
                       upload->path);
    mr_buffer_append_text(inventory.document, "</CompleteMultipartUpload>");
    *document = mr_buffer_slice(inventory.document);
    return 0;
}

/* `reply` is that to its last request. */
static int complete_once(struct mr_arena *arena, const struct mr_s3_upload *upload, uint64_t size,
                         struct mr_s3_reply *reply, struct mr_error *error)
{
    struct mr_slice document;
    if (take_inventory(arena, upload, size, &document, reply, error) != 0)
        return -1;
    struct mr_s3_request request = {"POST", upload->path, .query = naming(arena, upload),
                                    .body = {document.data, .size = document.size},
                                    .root = "CompleteMultipartUploadResult"};
    int result = mr_s3_call(arena, &request, reply, error);
    if (strcmp(reply->code, "InvalidPart") == 0 && size > EQUAL_PIECES * EQUAL_PIECE_SIZE)
        mr_error_append(error, "; the part may be too large for this store: use more reducers");
    return result;
}

int mr_s3_upload_complete(const struct mr_s3_upload *upload, uint64_t size, const char *writer,
                          struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_s3_object object;
    struct mr_error second;
    struct mr_s3_reply reply;
    /* A completed upload is gone, so a repeat is refused, and only the object can tell. Without a
     * refusal the upload may be open yet, and the object that of an earlier one. */
    bool is_done =
        complete_once(&arena, upload, size, &reply, error) == 0 ||
        (!reply.http.may_be_passing && mr_s3_examine(&arena, upload->path, &object, &second) == 1 &&
         object.file.size == size && strcmp(object.writer, writer) == 0);
    mr_arena_free(&arena);
    return is_done ? 0 : -1;
}

int mr_s3_upload_abort(const struct mr_s3_upload *upload, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_s3_request request = {"DELETE", upload->path, .query = naming(&arena, upload)};
    struct mr_s3_reply reply;
    int result = mr_s3_call(&arena, &request, &reply, error);
    mr_arena_free(&arena);
    return reply.http.status == 404 ? 0 : result;
}

/* The query for the page after this one. The parameters must be in order of name. */
static const char *next_uploads_query(struct mr_arena *arena, const char *escaped_prefix,
                                      const struct mr_xml *page)
{
    const char *key = mr_s3_listed_key(arena, page, mr_xml_text(page, "NextKeyMarker"));
    return mr_arena_format(arena,
                           "encoding-type=url&key-marker=%s&prefix=%s&upload-id-marker=%s&uploads=",
                           mr_s3_escape(arena, key, ""), escaped_prefix,
                           mr_s3_escape(arena, mr_xml_text(page, "NextUploadIdMarker"), ""));
}

int mr_s3_uploads_list(struct mr_arena *arena, const char *prefix, mr_s3_uploads *uploads,
                       struct mr_error *error)
{
    const char *escaped = mr_s3_escape(arena, mr_s3_key(prefix), "");
    struct mr_s3_request request = {
        "GET", prefix, true,
        mr_arena_format(arena, "encoding-type=url&prefix=%s&uploads=", escaped),
        .root = "ListMultipartUploadsResult"};
    int more = 1;
    while (more > 0) {
        struct mr_s3_reply reply;
        if (mr_s3_call(arena, &request, &reply, error) != 0)
            return strcmp(reply.code, "AccessDenied") == 0 || reply.http.status == 501 ? 0 : -1;
        const struct mr_xml *page = reply.document, *entry = NULL;
        while ((entry = mr_xml_next(page, "Upload", entry)) != NULL) {
            const char *key = mr_s3_listed_key(arena, page, mr_xml_text(entry, "Key"));
            struct mr_s3_upload upload = {mr_s3_sibling(arena, prefix, key),
                                          mr_xml_text(entry, "UploadId")};
            if (mr_starts_with(upload.path, prefix))
                *MR_PUSH(arena, *uploads) = upload;
        }
        more = mr_s3_turn_page(arena, page, next_uploads_query(arena, escaped, page),
                               &request.query, error);
    }
    return more;
}
