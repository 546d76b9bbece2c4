/* The page's insides, shared by the files of this folder.
 *
 *   web.c      opening and closing
 *   routes.c   who may ask, and what for
 *   api.c      the answers under /api/
 *   metrics.c  the answer to /metrics
 *   stories.c  what is noted of each job as it runs
 *   files/     what the browser runs
 */
#pragma once

#include "master/web/archive.h"
#include "master/web/http.h"
#include "master/web/web.h"
#include "proto/token.h"

enum { MR_STORY_BUCKETS = 256 };

struct mr_served_document {
    struct mr_slice html;
    const char *policy;
};

/* Since the master started. */
struct mr_totals {
    uint64_t jobs[MR_JOB_CANCELLED + 1];
    uint64_t attempts[MR_SWEEP + 1][MR_ENDING_LOST + 1], attempt_ms[MR_SWEEP + 1];
    uint64_t backups, preemptions;
    uint64_t job_ms[MR_JOB_CANCELLED + 1];
};

struct mr_web {
    struct mr_master *master;
    struct mr_http_server *server;
    struct mr_address_text address;
    struct mr_token token;
    struct mr_served_document page, locked_page;
    struct mr_web_archive archive;
    LIST_HEAD(mr_stories, mr_story) stories[MR_STORY_BUCKETS]; /* of live jobs, by id */
    struct mr_totals totals;
};

/* A request that has been let in. */
struct mr_call {
    struct mr_web *web;
    struct mr_request *request;
    /* Where the route names a job. */
    struct mr_status status;
    const struct mr_job_record *record;
};

/* The cluster at one moment. */
struct mr_census {
    struct mr_job_list job_list;
    struct mr_worker_list worker_list;
    uint64_t jobs_in[MR_JOB_CANCELLED + 1], workers_in[MR_WORKER_LOST + 1]; /* by state */
    uint64_t slots, busy_slots;
};

/* routes.c */
/* `owner` is the page. */
void mr_routes_serve(void *owner, struct mr_request *request);
/* Answers with `{"error": ...}`. */
void mr_request_refuse(struct mr_request *request, unsigned status, const char *format, ...)
    MR_PRINTF(3);

/* api.c and metrics.c: each answers its call, now or later. */
void mr_api_cluster(const struct mr_call *call);
void mr_api_workers(const struct mr_call *call);
void mr_api_jobs(const struct mr_call *call);
void mr_api_job(const struct mr_call *call);
void mr_api_log(const struct mr_call *call);
void mr_api_spec(const struct mr_call *call);
void mr_api_timeline(const struct mr_call *call);
void mr_api_result(const struct mr_call *call);
void mr_api_cancel(const struct mr_call *call);
void mr_metrics_serve(const struct mr_call *call);

/* metrics.c */
struct mr_census mr_census_take(const struct mr_master *master, struct mr_arena *arena);

/* stories.c */
/* Appends the timeline, as JSON, of a job that is not yet swept. */
void mr_story_write(struct mr_web *web, const struct mr_job_record *record, struct mr_buffer *into);
void mr_stories_free(void *web);
