/* libcurl is loaded on first use: linking it, and the thirty libraries that it needs, adds 4 ms to
 * the start of every process. */
#include "common/storage/s3/http.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <strings.h>

#include "common/base/library.h"
#include "common/base/parallel.h"

#define LIBRARY "libcurl.so.4"
#define DOCUMENT_SIZE_MAX (8 * MR_MIB)
#define CONNECT_SECONDS 10L
#define SILENT_SECONDS 60L
#define SILENT_POST_SECONDS 300L /* completing an upload can take minutes */

enum { HEADERS_MAX = 256 };

static struct {
    __typeof__(curl_easy_init) *init;
    __typeof__(curl_easy_reset) *reset;
    CURLcode (*set)(CURL *, CURLoption, ...);
    __typeof__(curl_easy_perform) *perform;
    CURLcode (*get)(CURL *, CURLINFO, ...);
    __typeof__(curl_easy_strerror) *explain;
    __typeof__(curl_easy_cleanup) *cleanup;
    bool is_loaded;
} curl;

/* The handles that no exchange is using, each with its connections. The lock also guards `curl`. */
static struct {
    pthread_mutex_t lock;
    CURL *handles[MR_PARALLEL_THREADS_MAX];
    size_t count;
} idle = {PTHREAD_MUTEX_INITIALIZER};

struct transfer {
    struct mr_arena *arena;
    const struct mr_http_request *request;
    struct mr_http_reply *reply;
    struct mr_buffer *document;
    uint64_t sent;
    struct mr_error *error;
    CURL *handle;
};

static int load(struct mr_error *error)
{
    const struct mr_library_function functions[] = {
        {"curl_easy_init", &curl.init},       {"curl_easy_reset", &curl.reset},
        {"curl_easy_setopt", &curl.set},      {"curl_easy_perform", &curl.perform},
        {"curl_easy_getinfo", &curl.get},     {"curl_easy_strerror", &curl.explain},
        {"curl_easy_cleanup", &curl.cleanup},
    };
    if (mr_library_load(LIBRARY, functions, MR_COUNT(functions), error) != 0)
        return mr_fail_within(error, "S3 needs libcurl installed");
    curl.is_loaded = true;
    return 0;
}

/* Locking a plain mutex cannot fail. */
static CURL *take_handle(struct mr_error *error)
{
    CURL *handle = NULL;
    (void)pthread_mutex_lock(&idle.lock);
    if (idle.count > 0)
        handle = idle.handles[--idle.count];
    else if ((curl.is_loaded || load(error) == 0) && (handle = curl.init()) == NULL)
        mr_error_set(error, MR_ERROR_SYSTEM, "cannot start libcurl");
    (void)pthread_mutex_unlock(&idle.lock);
    return handle;
}

static void keep_handle(CURL *handle)
{
    (void)pthread_mutex_lock(&idle.lock);
    if (idle.count < MR_COUNT(idle.handles))
        idle.handles[idle.count++] = handle;
    else
        curl.cleanup(handle);
    (void)pthread_mutex_unlock(&idle.lock);
}

void mr_http_trim(void)
{
    (void)pthread_mutex_lock(&idle.lock);
    bool has_spares = idle.count > 1;
    while (idle.count > 1)
        curl.cleanup(idle.handles[--idle.count]);
    (void)pthread_mutex_unlock(&idle.lock);
    if (has_spares)
        (void)malloc_trim(0); /* says only whether there was anything to give back */
}

/* So that the commands of a streaming job do not inherit the connection. */
static int on_socket(void *unused, curl_socket_t socket, curlsocktype purpose)
{
    return fcntl(socket, F_SETFD, FD_CLOEXEC) == 0 ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

static size_t on_send(char *into, size_t one, size_t room, void *object)
{
    struct transfer *transfer = object;
    const struct mr_http_body *body = &transfer->request->body;
    size_t size = MR_MIN(room, body->size - transfer->sent);
    if (body->bytes != NULL)
        memcpy(into, body->bytes + transfer->sent, size);
    else if (size > 0 && mr_file_read(body->file, transfer->sent, into, size, transfer->error) != 0)
        return CURL_READFUNC_ABORT;
    transfer->sent += size;
    return size;
}

/* libcurl starts again by itself when a kept connection turns out to be closed. */
static int on_rewind(void *object, curl_off_t offset, int origin)
{
    ((struct transfer *)object)->sent = (uint64_t)offset;
    return CURL_SEEKFUNC_OK;
}

static size_t on_header(char *line, size_t one, size_t size, void *object)
{
    struct transfer *transfer = object;
    if (transfer->reply->headers.count == HEADERS_MAX)
        return 0;
    char *header = mr_arena_copy(transfer->arena, (struct mr_slice){line, size});
    header[strcspn(header, "\r\n")] = '\0';
    if (mr_starts_with(header, "HTTP/")) /* those so far were a proxy's */
        transfer->reply->headers.count = 0;
    *MR_PUSH(transfer->arena, transfer->reply->headers) = header;
    return size;
}

static size_t on_receive(char *bytes, size_t one, size_t size, void *object)
{
    struct transfer *transfer = object;
    const struct mr_http_request *request = transfer->request;
    struct mr_http_reply *reply = transfer->reply;
    if (curl.get(transfer->handle, CURLINFO_RESPONSE_CODE, &reply->status) != CURLE_OK)
        return 0;
    bool is_data = request->into != NULL && reply->status / 100 == 2;
    reply->is_too_long = reply->body.size + size > (is_data ? request->room : DOCUMENT_SIZE_MAX);
    if (reply->is_too_long)
        return 0;
    if (is_data) {
        memcpy(request->into + reply->body.size, bytes, size);
        reply->body = (struct mr_slice){request->into, reply->body.size + size};
    } else {
        mr_buffer_append(transfer->document, (struct mr_slice){bytes, size});
        reply->body = mr_buffer_slice(transfer->document);
    }
    return size;
}

static struct curl_slist *link_headers(struct mr_arena *arena, mr_texts headers)
{
    struct curl_slist *list = MR_NEW_ARRAY(arena, struct curl_slist, headers.count + 1);
    for (size_t i = 0; i < headers.count; i++)
        list[i] = (struct curl_slist){(char *)headers.items[i], &list[i + 1]};
    list[headers.count].data = "Expect:"; /* saves a round trip for each upload */
    return list;
}

#define SET(option, value) (curl.set(transfer->handle, CURLOPT_##option, value) == CURLE_OK)

/* libcurl has the system's certificates twice, as a file and as a folder, unless its TLS library
 * takes no folder. */
static bool trust_only(struct transfer *transfer, const char *authorities)
{
    CURLcode code = curl.set(transfer->handle, CURLOPT_CAPATH, (char *)NULL);
    return (code == CURLE_OK || code == CURLE_NOT_BUILT_IN) && SET(CAINFO, authorities);
}

static bool configure(struct transfer *transfer)
{
    const struct mr_http_request *request = transfer->request;
    long is_post = strcmp(request->method, "POST") == 0;
    long has_body = is_post || strcmp(request->method, "PUT") == 0;
    long is_head = strcmp(request->method, "HEAD") == 0;
    curl.reset(transfer->handle);
    return SET(URL, request->url) && SET(PATH_AS_IS, 1L) && SET(CUSTOMREQUEST, request->method) &&
           SET(UPLOAD, has_body) && SET(NOBODY, is_head) &&
           SET(INFILESIZE_LARGE, (curl_off_t)request->body.size) &&
           SET(HTTPHEADER, link_headers(transfer->arena, request->headers)) &&
           SET(USERAGENT, "minimr/" MR_VERSION) && SET(NOSIGNAL, 1L) &&
           SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           (request->authorities == NULL || trust_only(transfer, request->authorities)) &&
           (!request->is_direct || SET(NOPROXY, "*")) && SET(TIMEOUT_MS, request->timeout_ms) &&
           SET(CONNECTTIMEOUT, CONNECT_SECONDS) && SET(LOW_SPEED_LIMIT, 1L) &&
           SET(LOW_SPEED_TIME, is_post ? SILENT_POST_SECONDS : SILENT_SECONDS) &&
           SET(BUFFERSIZE, (long)(256 * MR_KIB)) && SET(SOCKOPTFUNCTION, on_socket) &&
           SET(READFUNCTION, on_send) && SET(READDATA, transfer) && SET(SEEKFUNCTION, on_rewind) &&
           SET(SEEKDATA, transfer) && SET(HEADERFUNCTION, on_header) && SET(HEADERDATA, transfer) &&
           SET(WRITEFUNCTION, on_receive) && SET(WRITEDATA, transfer);
}

static int perform(struct transfer *transfer, struct mr_error *error)
{
    struct mr_http_reply *reply = transfer->reply;
    if (!configure(transfer))
        return mr_fail(error, MR_ERROR_SYSTEM, "this libcurl lacks an option that S3 needs");
    CURLcode code = curl.perform(transfer->handle);
    if (code == CURLE_OK)
        code = curl.get(transfer->handle, CURLINFO_RESPONSE_CODE, &reply->status);
    if (code == CURLE_OK || reply->is_too_long)
        return 0;
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return -1; /* on_send has said why */
    reply->may_be_passing = code != CURLE_PEER_FAILED_VERIFICATION &&
                            code != CURLE_SSL_CACERT_BADFILE && code != CURLE_URL_MALFORMAT;
    reply->failure = curl.explain(code);
    return mr_fail(error, MR_ERROR_SYSTEM, "no reply from S3: %s", reply->failure);
}

int mr_http_exchange(struct mr_arena *arena, const struct mr_http_request *request,
                     struct mr_http_reply *reply, struct mr_error *error)
{
    *reply = (struct mr_http_reply){.body = MR_EMPTY};
    struct transfer transfer = {arena, request, reply, mr_buffer_new(arena), .error = error};
    if ((transfer.handle = take_handle(error)) == NULL)
        return -1;
    int result = perform(&transfer, error);
    keep_handle(transfer.handle);
    return result;
}

const char *mr_http_header(const struct mr_http_reply *reply, const char *name)
{
    size_t size = strlen(name);
    MR_EACH(header, reply->headers)
        if (strncasecmp(*header, name, size) == 0 && (*header)[size] == ':')
            return *header + size + 1 + strspn(*header + size + 1, " \t");
    return "";
}
