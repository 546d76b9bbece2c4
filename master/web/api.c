#include <inttypes.h>
#include <stdlib.h>

#include "common/text/utf8.h"
#include "common/view/json_text.h"
#include "master/session.h"
#include "master/web/state.h"
#include "proto/status_json.h"

enum { PAGE_SIZE = 50, PAGE_SIZE_MAX = 200, OFFSET_MAX = 1000000 };

/* A stretch of a list, which is offered every item and takes those that fall within it. */
struct stretch {
    uint64_t offset, limit, total;
    json_t *items;
};

static void send_json(struct mr_request *request, unsigned status, json_t *json)
{
    request->type = "application/json";
    mr_json_append(&request->body, json);
    mr_request_answer(request, status);
}

/* Leaves `number` alone if it is not given. Refuses the request if it is wrong. */
static int read_number(struct mr_request *request, const char *name, uint64_t most,
                       uint64_t *number)
{
    const char *text = mr_request_argument(request, name);
    char *rest;
    if (text == NULL)
        return 0;
    *number = strtoull(text, &rest, 10);
    if (mr_is_digit(text[0]) && *rest == '\0' && *number <= most)
        return 0;
    mr_request_refuse(request, 400, "%s must be a number from 0 to %" PRIu64 ", not %s", name, most,
                      MR_SHOW(mr_slice_of(text)));
    return -1;
}

/* A misspelt filter must not pass for a list that has been filtered. `filters` ends with NULL. */
static int refuse_other_arguments(struct mr_request *request, const char *const *filters)
{
    const char *listed = "";
    size_t known = (mr_request_argument(request, "offset") != NULL) +
                   (mr_request_argument(request, "limit") != NULL);
    for (; *filters != NULL; filters++) {
        known += mr_request_argument(request, *filters) != NULL;
        listed = mr_arena_format(&request->arena, "%s%s=, ", listed, *filters);
    }
    if (known == mr_request_argument_count(request))
        return 0;
    mr_request_refuse(request, 400, "this list takes only %soffset= and limit=, each once", listed);
    return -1;
}

static int open_stretch(struct mr_request *request, const char *const *filters,
                        struct stretch *stretch)
{
    *stretch = (struct stretch){.limit = PAGE_SIZE};
    if (refuse_other_arguments(request, filters) != 0 ||
        read_number(request, "offset", OFFSET_MAX, &stretch->offset) != 0 ||
        read_number(request, "limit", PAGE_SIZE_MAX, &stretch->limit) != 0)
        return -1;
    stretch->items = json_array();
    return 0;
}

static bool takes_next(struct stretch *stretch)
{
    return stretch->total++ >= stretch->offset && json_array_size(stretch->items) < stretch->limit;
}

static void send_stretch(struct mr_request *request, const char *name, struct stretch stretch)
{
    send_json(request, 200,
              json_pack("{s:I, s:I, s:I, s:o}", "total", (json_int_t)stretch.total, "offset",
                        (json_int_t)stretch.offset, "limit", (json_int_t)stretch.limit, name,
                        stretch.items));
}

static json_t *counts_to_json(const char *const *names, const uint64_t *counts)
{
    json_t *json = json_object();
    for (size_t i = 0; names[i] != NULL; i++)
        json_object_set_new(json, names[i], json_integer((json_int_t)counts[i]));
    return json;
}

void mr_api_cluster(const struct mr_call *call)
{
    const struct mr_master *master = call->web->master;
    struct mr_census census = mr_census_take(master, &call->request->arena);
    json_t *jobs = counts_to_json(mr_job_state_names, census.jobs_in),
           *workers = counts_to_json(mr_worker_state_names, census.workers_in);
    send_json(call->request, 200,
              json_pack("{s:s, s:I, s:I, s:o, s:o, s:I, s:I}", "version", MR_VERSION, "started_ms",
                        (json_int_t)master->started, "now_ms", (json_int_t)mr_master_now(master),
                        "jobs", jobs, "workers", workers, "slots", (json_int_t)census.slots,
                        "busy_slots", (json_int_t)census.busy_slots));
}

void mr_api_workers(const struct mr_call *call)
{
    struct stretch stretch;
    if (open_stretch(call->request, (const char *[]){NULL}, &stretch) != 0)
        return;
    struct mr_worker_list list = mr_worker_sessions_list(call->web->master, &call->request->arena);
    MR_EACH(worker, list.workers)
        if (takes_next(&stretch))
            json_array_append_new(stretch.items,
                                  mr_schema_to_json(&mr_worker_status_schema, worker));
    send_stretch(call->request, "workers", stretch);
}

/* Refuses the request if a state in `?state=a,b` is wrong. */
static int read_filter(struct mr_request *request, struct mr_job_filter *filter)
{
    const char *states = mr_request_argument(request, "state");
    char *rest = states != NULL ? mr_arena_text(&request->arena, states) : NULL;
    struct mr_error error;
    *filter = (struct mr_job_filter){.owner = mr_request_argument(request, "owner"),
                                     .pool = mr_request_argument(request, "pool")};
    for (const char *name; (name = strsep(&rest, ",")) != NULL;) {
        if (mr_job_filter_add_state(filter, name, &error) != 0) {
            mr_request_refuse(request, 400, "%s", error.message);
            return -1;
        }
    }
    return 0;
}

void mr_api_jobs(const struct mr_call *call)
{
    const struct mr_master *master = call->web->master;
    struct stretch stretch;
    struct mr_job_filter filter;
    if (read_filter(call->request, &filter) != 0 ||
        open_stretch(call->request, (const char *[]){"state", "owner", "pool", NULL}, &stretch) !=
            0)
        return;
    struct mr_job_list list =
        mr_scheduler_jobs(master->scheduler, &call->request->arena, &filter, mr_master_now(master));
    for (size_t i = list.jobs.count; i-- > 0;)
        if (takes_next(&stretch))
            json_array_append_new(stretch.items, mr_listed_job_to_json(&list, &list.jobs.items[i]));
    send_stretch(call->request, "jobs", stretch);
}

void mr_api_job(const struct mr_call *call)
{
    send_json(call->request, 200, mr_status_to_json(&call->status));
}

void mr_api_log(const struct mr_call *call)
{
    json_t *json = json_array();
    mr_texts lines = {0};
    mr_scheduler_log(call->web->master->scheduler, &call->request->arena, call->status.id, &lines);
    MR_EACH(line, lines)
        json_array_append_new(json, mr_json_text(*line));
    send_json(call->request, 200, json);
}

static void on_fetched(void *owner, struct mr_buffer *bytes, const struct mr_error *error)
{
    struct mr_request *request = owner;
    if (error != NULL) {
        mr_request_refuse(request, 500, "%s", error->message);
    } else if (bytes == NULL) {
        mr_request_refuse(
            request, 404,
            "this was not kept: the job ran under --http off, or the master's log says why");
    } else {
        request->type = "application/json";
        request->body = *bytes;
        *bytes = (struct mr_buffer){0};
        mr_request_answer(request, 200);
    }
}

static void send_sheet(const struct mr_call *call, enum mr_sheet sheet)
{
    mr_web_archive_get(&call->web->archive, call->record->uid, sheet, on_fetched, call->request);
}

void mr_api_spec(const struct mr_call *call)
{
    send_sheet(call, MR_SHEET_SPEC);
}

void mr_api_timeline(const struct mr_call *call)
{
    if (call->record->is_swept) {
        send_sheet(call, MR_SHEET_TIMELINE);
        return;
    }
    call->request->type = "application/json";
    mr_story_write(call->web, call->record, &call->request->body);
    mr_request_answer(call->request, 200);
}

void mr_api_result(const struct mr_call *call)
{
    if (call->status.state == MR_JOB_SUCCEEDED)
        send_sheet(call, MR_SHEET_RESULT);
    else
        mr_request_refuse(call->request, 409, "job %" PRIu64 " has no result: its state is %s",
                          call->status.id, mr_job_state_names[call->status.state]);
}

/* The job's state follows when its attempts have stopped and the journal knows. */
void mr_api_cancel(const struct mr_call *call)
{
    struct mr_master *master = call->web->master;
    uint64_t id = call->status.id;
    mr_scheduler_cancel(master->scheduler, mr_master_now(master), id);
    const struct mr_job_record *record = mr_scheduler_record(master->scheduler, id);
    enum mr_job_state state = record != NULL ? record->status.state : call->status.state;
    if (state == MR_JOB_CANCELLED)
        send_json(call->request, 202, json_pack("{s:I}", "id", (json_int_t)id));
    else if (state >= MR_JOB_SUCCEEDED)
        mr_request_refuse(call->request, 409, "job %" PRIu64 " has %s already", id,
                          mr_job_state_names[state]);
    else
        mr_request_refuse(call->request, 409,
                          "job %" PRIu64 " is publishing its result, so it is too late", id);
}
