#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include "common/text/utf8.h"
#include "common/view/json_text.h"
#include "master/web/state.h"

#define BEARER "Bearer "
#define JOB_PREFIX "/api/jobs/"

void mr_request_refuse(struct mr_request *request, unsigned status, const char *format, ...)
{
    struct mr_error error;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    request->type = "application/json";
    mr_json_append(&request->body, json_pack("{s:o}", "error", mr_json_text(error.message)));
    mr_request_answer(request, status);
}

static void send_document(struct mr_request *request, unsigned status,
                          const struct mr_served_document *document)
{
    request->type = "text/html; charset=utf-8";
    mr_request_add_header(
        request, "Content-Security-Policy",
        mr_arena_format(&request->arena, "%s; frame-ancestors 'none'", document->policy));
    mr_buffer_append(&request->body, document->html);
    mr_request_answer(request, status);
}

static void serve_page(const struct mr_call *call)
{
    send_document(call->request, 200, &call->web->page);
}

static const struct route {
    const char *method, *path;
    void (*serve)(const struct mr_call *call);
} routes[] = {
    {"GET", "/", serve_page},
    {"GET", "/metrics", mr_metrics_serve},
    {"GET", "/api/cluster", mr_api_cluster},
    {"GET", "/api/workers", mr_api_workers},
    {"GET", "/api/jobs", mr_api_jobs},
    {"GET", JOB_PREFIX "ID", mr_api_job},
    {"GET", JOB_PREFIX "ID/log", mr_api_log},
    {"GET", JOB_PREFIX "ID/spec", mr_api_spec},
    {"GET", JOB_PREFIX "ID/timeline", mr_api_timeline},
    {"GET", JOB_PREFIX "ID/result", mr_api_result},
    {"POST", JOB_PREFIX "ID/cancel", mr_api_cancel},
};

/* `id` is the job's id as the path has it, or NULL. */
static const struct route *find_route(struct mr_request *request, const char **id)
{
    const char *path = request->path;
    *id = NULL;
    if (mr_starts_with(path, JOB_PREFIX)) {
        struct mr_slice digits = {path + strlen(JOB_PREFIX)};
        digits.size = strspn(digits.data, "0123456789");
        if (digits.size == 0)
            return NULL;
        *id = mr_arena_copy(&request->arena, digits);
        path = mr_arena_format(&request->arena, JOB_PREFIX "ID%s", digits.data + digits.size);
    }
    for (size_t i = 0; i < MR_COUNT(routes); i++)
        if (strcmp(routes[i].path, path) == 0)
            return &routes[i];
    return NULL;
}

static bool find_job(struct mr_call *call, uint64_t id)
{
    const struct mr_scheduler *scheduler = call->web->master->scheduler;
    call->record = mr_scheduler_record(scheduler, id);
    return mr_scheduler_shows(scheduler, id) &&
           mr_scheduler_status(scheduler, &call->request->arena, id, &call->status);
}

static void dispatch(struct mr_web *web, struct mr_request *request)
{
    struct mr_call call = {web, request};
    const char *id;
    const struct route *route = find_route(request, &id);
    if (route == NULL) {
        mr_request_refuse(request, 404, "there is no route %s",
                          MR_SHOW(mr_slice_of(request->path)));
    } else if (strcmp(route->method, request->method) != 0) {
        mr_request_add_header(request, "Allow", route->method);
        mr_request_refuse(request, 405, "%s takes only %s", route->path, route->method);
    } else if (!mr_master_leads(web->master) && route->serve != serve_page &&
               route->serve != mr_metrics_serve) {
        mr_request_refuse(request, 503, "%s",
                          web->master->scheduler == NULL
                              ? "this master stands by; `mrctl web` prints the leader's page"
                              : "this master cannot reach its database");
    } else if (id != NULL && !find_job(&call, strtoull(id, NULL, 10))) {
        mr_request_refuse(
            request, 404,
            "there is no job %.20s, or it was removed; the master remembers the last %d that ended",
            id, MR_HISTORY_JOBS);
    } else {
        route->serve(&call);
    }
}

static bool bears_token(const struct mr_web *web, const struct mr_request *request)
{
    const char *value = mr_request_header(request, "Authorization");
    return value != NULL && strncasecmp(value, BEARER, strlen(BEARER)) == 0 &&
           mr_token_matches(&web->token, value + strlen(BEARER));
}

/* SameSite does not tell our port from the host's others. But a script of another origin can add
 * a header only with the server's leave, which this one never gives. */
static bool comes_from_page(const struct mr_request *request)
{
    const char *site = mr_request_header(request, "Sec-Fetch-Site");
    return mr_request_header(request, "X-Minimr-Page") != NULL &&
           (site == NULL || strcmp(site, "same-origin") == 0);
}

/* The token leaves the address bar, so that it is not passed on with a link. With Strict, the
 * cookie would be held back after a link from another site, such as a chat. */
static void sign_in(const struct mr_web *web, struct mr_request *request)
{
    mr_request_add_header(request, "Set-Cookie",
                          mr_arena_format(&request->arena, "%s=%s; Path=/; HttpOnly; SameSite=Lax",
                                          web->token.cookie_name, web->token.text));
    mr_request_add_header(request, "Location", "./");
    mr_request_answer(request, 303);
}

static void turn_away(const struct mr_web *web, struct mr_request *request)
{
    mr_request_add_header(request, "WWW-Authenticate", "Bearer");
    if (strcmp(request->path, "/") == 0)
        send_document(request, 401, &web->locked_page);
    else
        mr_request_refuse(request, 401,
                          "this needs the header `Authorization: Bearer TOKEN`; "
                          "`mrctl web` prints the token");
}

static void add_safeguards(struct mr_request *request)
{
    mr_request_add_header(request, "Cache-Control", "no-store");
    mr_request_add_header(request, "X-Content-Type-Options", "nosniff");
    mr_request_add_header(request, "Referrer-Policy", "no-referrer");
    mr_request_add_header(request, "Cross-Origin-Resource-Policy", "same-origin");
}

void mr_routes_serve(void *owner, struct mr_request *request)
{
    struct mr_web *web = owner;
    bool only_reads = strcmp(request->method, "GET") == 0, is_bearer = bears_token(web, request);
    bool has_token =
        is_bearer ||
        mr_token_matches(&web->token, mr_request_cookie(request, web->token.cookie_name));
    add_safeguards(request);
    if (!has_token) /* a stranger does not get to keep one of the few connections */
        mr_request_add_header(request, "Connection", "close");
    if (only_reads && strcmp(request->path, "/healthz") == 0) {
        mr_buffer_append_text(&request->body, "ok\n");
        mr_request_answer(request, 200);
    } else if (only_reads && strcmp(request->path, "/") == 0 &&
               mr_token_matches(&web->token, mr_request_argument(request, "token"))) {
        sign_in(web, request);
    } else if (!has_token) {
        turn_away(web, request);
    } else if (!only_reads && !is_bearer && !comes_from_page(request)) {
        mr_request_refuse(request, 403, "with the cookie, only the cluster's own page may do this");
    } else {
        dispatch(web, request);
    }
}
