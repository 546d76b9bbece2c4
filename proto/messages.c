#include "proto/messages.h"

const char *const mr_job_state_names[] = {"queued", "running",   "succeeded",
                                          "failed", "cancelled", NULL};
const char *const mr_worker_state_names[] = {"up", "draining", "lost", NULL};
static const char *const error_kinds[] = {"system", "input", "usage", "network", "refused", NULL};
static const char *const roles[] = {"standby", "in_doubt", "leader", NULL};
static const char *const spool_operations[] = {"list",    "read",  "prepare", "append",
                                               "publish", "sweep", "put",     NULL};

static const struct mr_schema empty_schema = {0, (const struct mr_field[]){{0}}};

/* clang-format off */
#define MR_DESCRIBED struct mr_hello
static MR_SCHEMA(hello_schema,
    {MR_FIELD(protocol, NUMBER)},
    {MR_FIELD(release, TEXT)},
    {MR_FIELD(timeout, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_leadership
static MR_SCHEMA(leadership_schema,
    {MR_FIELD(role, ENUM), .names = roles},
    {MR_FIELD(epoch, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_refusal
static MR_SCHEMA(refusal_schema,
    {MR_FIELD(kind, ENUM), .names = error_kinds},
    {MR_FIELD(text, TEXT)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_registration
MR_SCHEMA(mr_registration_schema,
    {MR_FIELD(name, TEXT)},
    {MR_FIELD(incarnation, TEXT)},
    {MR_FIELD(address, TEXT)},
    {MR_FIELD(slots, NUMBER)},
    {MR_FIELD(jobs, TEXT), .is_list = true},
    {MR_FIELD(version, TEXT)},
    {MR_FIELD(build, TEXT)},
    {MR_FIELD(drain_timeout, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_welcome
static MR_SCHEMA(welcome_schema,
    {MR_FIELD(worker_timeout, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_release
static MR_SCHEMA(release_schema,
    {MR_FIELD(job, TEXT)},
    {MR_FIELD(step, NUMBER)},
    {MR_FIELD(generation, NUMBER)},
    {MR_FIELD(stage, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_step_needs
MR_SCHEMA(mr_step_needs_schema,
    {MR_FIELD(steps, NUMBER), .is_list = true});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_submission
static MR_SCHEMA(submission_schema,
    {MR_FIELD(job, TEXT)},
    {MR_FIELD(steps, STRUCT), .schema = &mr_node_schema},
    {MR_FIELD(needs, STRUCT), .is_list = true, .schema = &mr_step_needs_schema},
    {MR_FIELD(owner, TEXT)},
    {MR_FIELD(is_detached, BOOL)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_subject
static MR_SCHEMA(subject_schema,
    {MR_FIELD(id, NUMBER)},
    {MR_FIELD(name, TEXT)},
    {MR_FIELD(priority, ENUM), .names = mr_priority_names});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_progress
static MR_SCHEMA(progress_schema,
    {MR_FIELD(total, NUMBER)},
    {MR_FIELD(done, NUMBER)},
    {MR_FIELD(attempts, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_stage_status
MR_SCHEMA(mr_stage_status_schema,
    {MR_FIELD(step, NUMBER)},
    {MR_FIELD(stage, NUMBER)},
    {MR_FIELD(label, TEXT)},
    {MR_FIELD(kind, ENUM), .names = mr_task_kind_names},
    {MR_FIELD(reads, NUMBER), .is_list = true},
    {MR_FIELD(tasks, STRUCT), .schema = &progress_schema},
    {MR_FIELD(rows, NUMBER)},
    {MR_FIELD(bytes, NUMBER)},
    {MR_FIELD(input_bytes, NUMBER)},
    {MR_FIELD(spilled_bytes, NUMBER)},
    {MR_FIELD(task_ms, NUMBER)},
    {MR_FIELD(largest_input_bytes, NUMBER)},
    {MR_FIELD(slowest_task_ms, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_status
MR_SCHEMA(mr_status_schema,
    {MR_FIELD(id, NUMBER)},
    {MR_FIELD(name, TEXT)},
    {MR_FIELD(job, TEXT)},
    {MR_FIELD(owner, TEXT)},
    {MR_FIELD(pool, TEXT)},
    {MR_FIELD(priority, ENUM), .names = mr_priority_names},
    {MR_FIELD(state, ENUM), .names = mr_job_state_names},
    {MR_FIELD(error, OPTIONAL_TEXT)},
    {MR_FIELD(is_usage_error, BOOL)},
    {MR_FIELD(is_detached, BOOL)},
    {MR_FIELD(waiting, OPTIONAL_TEXT)},
    {MR_FIELD(saying, OPTIONAL_TEXT)},
    {MR_FIELD(step, NUMBER)},
    {MR_FIELD(steps, NUMBER)},
    {MR_FIELD(percent, NUMBER)},
    {MR_FIELD(slots, NUMBER)},
    {MR_FIELD(maps, STRUCT), .schema = &progress_schema},
    {MR_FIELD(reduces, STRUCT), .schema = &progress_schema},
    {MR_FIELD(stages, STRUCT), .is_list = true, .schema = &mr_stage_status_schema},
    {MR_FIELD(counters, STRUCT), .is_list = true, .schema = &mr_counter_schema},
    {MR_FIELD(notes, TEXT), .is_list = true},
    {MR_FIELD(output, OPTIONAL_TEXT)},
    {MR_FIELD(submitted_ms, NUMBER)},
    {MR_FIELD(finished_ms, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_job_filter
static MR_SCHEMA(job_filter_schema,
    {MR_FIELD(states, NUMBER)},
    {MR_FIELD(owner, OPTIONAL_TEXT)},
    {MR_FIELD(pool, OPTIONAL_TEXT)},
    {MR_FIELD(ended_max, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_job_list
static MR_SCHEMA(job_list_schema,
    {MR_FIELD(jobs, STRUCT), .is_list = true, .schema = &mr_status_schema},
    {MR_FIELD(left_out, NUMBER)},
    {MR_FIELD(now_ms, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_log_lines
static MR_SCHEMA(log_lines_schema,
    {MR_FIELD(lines, TEXT), .is_list = true});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_worker_status
MR_SCHEMA(mr_worker_status_schema,
    {MR_FIELD(name, TEXT)},
    {MR_FIELD(state, ENUM), .names = mr_worker_state_names},
    {MR_FIELD(address, TEXT)},
    {MR_FIELD(slots, NUMBER)},
    {MR_FIELD(running, NUMBER)},
    {MR_FIELD(problem, OPTIONAL_TEXT)},
    {MR_FIELD(version, TEXT)},
    {MR_FIELD(build, TEXT)},
    {MR_FIELD(jobs, TEXT), .is_list = true});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_worker_list
static MR_SCHEMA(worker_list_schema,
    {MR_FIELD(workers, STRUCT), .is_list = true, .schema = &mr_worker_status_schema});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_page
static MR_SCHEMA(page_schema,
    {MR_FIELD(address, TEXT)},
    {MR_FIELD(is_advertised, BOOL)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_fetch
static MR_SCHEMA(fetch_schema,
    {MR_FIELD(job, TEXT)},
    {MR_FIELD(first_partition, NUMBER)},
    {MR_FIELD(partition_count, NUMBER)},
    {MR_FIELD(outputs, STRUCT), .is_list = true, .schema = &mr_map_output_schema});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_run_head
static MR_SCHEMA(run_head_schema,
    {MR_FIELD(output, NUMBER)},
    {MR_FIELD(partition, NUMBER)},
    {MR_FIELD(place, NUMBER)},
    {MR_FIELD(size, NUMBER)},
    {MR_FIELD(largest_block, NUMBER)},
    {MR_FIELD(shared_size, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_run_data
static MR_SCHEMA(run_data_schema,
    {MR_FIELD(runs, STRUCT), .is_list = true, .schema = &run_head_schema},
    {MR_FIELD(bytes, BYTES)},
    {MR_FIELD(is_last, BOOL)},
    {MR_FIELD(failure, OPTIONAL_TEXT)},
    {MR_FIELD(failed_output, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_adoption_order
static MR_SCHEMA(adoption_order_schema,
    {MR_FIELD(attempt, STRUCT), .schema = &mr_attempt_schema},
    {MR_FIELD(address, TEXT)},
    {MR_FIELD(patience, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_copy_request
static MR_SCHEMA(copy_request_schema,
    {MR_FIELD(attempt, STRUCT), .schema = &mr_attempt_schema},
    {MR_FIELD(offset, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_copy_piece
static MR_SCHEMA(copy_piece_schema,
    {MR_FIELD(bytes, BYTES)},
    {MR_FIELD(is_last, BOOL)},
    {MR_FIELD(report, STRUCT), .schema = &mr_report_schema});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_spool_request
static MR_SCHEMA(spool_request_schema,
    {MR_FIELD(operation, ENUM), .names = spool_operations},
    {MR_FIELD(file, STRUCT), .schema = &mr_stored_file_schema},
    {MR_FIELD(files, STRUCT), .is_list = true, .schema = &mr_stored_file_schema},
    {MR_FIELD(offset, NUMBER)},
    {MR_FIELD(size, NUMBER)},
    {MR_FIELD(destination, STRUCT), .schema = &mr_destination_schema},
    {MR_FIELD(parts, STRUCT), .is_list = true, .schema = &mr_part_schema},
    {MR_FIELD(bytes, BYTES)},
    {MR_FIELD(is_last, BOOL)},
    {MR_FIELD(attempt, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_spool_reply
static MR_SCHEMA(spool_reply_schema,
    {MR_FIELD(is_found, BOOL)},
    {MR_FIELD(files, STRUCT), .is_list = true, .schema = &mr_stored_file_schema},
    {MR_FIELD(bytes, BYTES)},
    {MR_FIELD(location, TEXT)});
#undef MR_DESCRIBED
/* clang-format on */

static const struct {
    const char *label;
    const struct mr_schema *schema;
} types[] = {
    [MR_MESSAGE_HELLO] = {"hello", &hello_schema},
    [MR_MESSAGE_REFUSAL] = {"refusal", &refusal_schema},
    [MR_MESSAGE_DONE] = {"done", &empty_schema},
    [MR_MESSAGE_LEADERSHIP] = {"leadership", &leadership_schema},
    [MR_MESSAGE_REGISTER] = {"register", &mr_registration_schema},
    [MR_MESSAGE_WELCOME] = {"welcome", &welcome_schema},
    [MR_MESSAGE_OFFER] = {"offer", &mr_report_schema},
    [MR_MESSAGE_READY] = {"ready", &empty_schema},
    [MR_MESSAGE_HEARTBEAT] = {"heartbeat", &empty_schema},
    [MR_MESSAGE_ASSIGN] = {"assign", &mr_assignment_schema},
    [MR_MESSAGE_REPORT] = {"report", &mr_report_schema},
    [MR_MESSAGE_SAYING] = {"saying", &mr_report_schema},
    [MR_MESSAGE_KILL] = {"kill", &mr_attempt_schema},
    [MR_MESSAGE_RELEASE] = {"release", &release_schema},
    [MR_MESSAGE_LEAVING] = {"leaving", &empty_schema},
    [MR_MESSAGE_DISMISS] = {"dismiss", &empty_schema},
    [MR_MESSAGE_WARNING] = {"warning", &refusal_schema},
    [MR_MESSAGE_PROBE] = {"probe", &subject_schema},
    [MR_MESSAGE_SUBMIT] = {"submit", &submission_schema},
    [MR_MESSAGE_QUERY] = {"query", &subject_schema},
    [MR_MESSAGE_WATCH] = {"watch", &subject_schema},
    [MR_MESSAGE_CANCEL] = {"cancel", &subject_schema},
    [MR_MESSAGE_DISCARD] = {"discard", &subject_schema},
    [MR_MESSAGE_PRIORITY] = {"priority", &subject_schema},
    [MR_MESSAGE_REMOVE] = {"remove", &subject_schema},
    [MR_MESSAGE_STATUS] = {"status", &mr_status_schema},
    [MR_MESSAGE_ASK_JOBS] = {"ask_jobs", &job_filter_schema},
    [MR_MESSAGE_JOBS] = {"jobs", &job_list_schema},
    [MR_MESSAGE_ASK_LOG] = {"ask_log", &subject_schema},
    [MR_MESSAGE_LOG] = {"log", &log_lines_schema},
    [MR_MESSAGE_ASK_WORKERS] = {"ask_workers", &empty_schema},
    [MR_MESSAGE_WORKERS] = {"workers", &worker_list_schema},
    [MR_MESSAGE_DRAIN] = {"drain", &subject_schema},
    [MR_MESSAGE_ASK_PAGE] = {"ask_page", &empty_schema},
    [MR_MESSAGE_PAGE] = {"page", &page_schema},
    [MR_MESSAGE_FETCH] = {"fetch", &fetch_schema},
    [MR_MESSAGE_RUNS] = {"runs", &run_data_schema},
    [MR_MESSAGE_ADOPT] = {"adopt", &adoption_order_schema},
    [MR_MESSAGE_ASK_COPY] = {"ask_copy", &copy_request_schema},
    [MR_MESSAGE_COPY] = {"copy", &copy_piece_schema},
    [MR_MESSAGE_SPOOL] = {"spool", &spool_request_schema},
    [MR_MESSAGE_SPOOLED] = {"spooled", &spool_reply_schema},
};

const char *mr_message_label(enum mr_message_type type)
{
    return types[type].label;
}

void mr_message_pack(enum mr_message_type type, const void *body, struct mr_buffer *into)
{
    mr_schema_pack(types[type].label, types[type].schema, body, into);
}

int mr_message_unpack(struct mr_arena *arena, struct mr_slice frame, struct mr_message *message,
                      struct mr_error *error)
{
    struct mr_slice label = mr_schema_label(frame);
    for (size_t type = 0; type < MR_COUNT(types); type++) {
        if (mr_slice_equal(label, mr_slice_of(types[type].label))) {
            const struct mr_schema *schema = types[type].schema;
            *message = (struct mr_message){type, mr_arena_allocate(arena, 1, schema->size)};
            return mr_schema_unpack(arena, frame, schema, message->body, error);
        }
    }
    return mr_fail(error, MR_ERROR_NETWORK, "a malformed message: its type %s is unknown",
                   MR_SHOW(label));
}

bool mr_uid_is_valid(const char *uid)
{
    return strlen(uid) == MR_UID_SIZE && strspn(uid, "0123456789abcdef") == MR_UID_SIZE;
}

int mr_job_filter_add_state(struct mr_job_filter *filter, const char *name, struct mr_error *error)
{
    for (size_t state = 0; mr_job_state_names[state] != NULL; state++) {
        if (strcmp(name, mr_job_state_names[state]) == 0) {
            filter->states |= 1U << state;
            return 0;
        }
    }
    return mr_fail(error, MR_ERROR_USAGE,
                   "a state is queued, running, succeeded, failed or cancelled, not %s",
                   MR_SHOW(mr_slice_of(name)));
}
