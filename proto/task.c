#include "proto/task.h"

const char *const mr_task_kind_names[] = {"plan", "map", "reduce", "commit", "sweep", NULL};
static const char *const node_kinds[] = {"text", "list", "map", NULL};
static const char *const outcomes[] = {"succeeded", "failed",       "bad_input", "bad_usage",
                                       "refuted",   "fetch_failed", "killed",    NULL};

/* clang-format off */
#define MR_DESCRIBED struct mr_node
MR_SCHEMA(mr_node_schema,
    {MR_FIELD(kind, ENUM), .names = node_kinds},
    {MR_FIELD(place, OPTIONAL_TEXT)},
    {MR_FIELD(key, OPTIONAL_TEXT)},
    {MR_FIELD(text, TEXT)},
    {MR_FIELD(children, STRUCT), .is_list = true, .schema = &mr_node_schema},
    {MR_FIELD(is_secret, BOOL)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_counter
MR_SCHEMA(mr_counter_schema,
    {MR_FIELD(name, TEXT)},
    {MR_FIELD(value, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_attempt
MR_SCHEMA(mr_attempt_schema,
    {MR_FIELD(job, TEXT)},
    {MR_FIELD(step, NUMBER)},
    {MR_FIELD(generation, NUMBER)},
    {MR_FIELD(kind, ENUM), .names = mr_task_kind_names},
    {MR_FIELD(stage, NUMBER)},
    {MR_FIELD(index, NUMBER)},
    {MR_FIELD(serial, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_map_output
MR_SCHEMA(mr_map_output_schema,
    {MR_FIELD(map, NUMBER)},
    {MR_FIELD(serial, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_holder
static MR_SCHEMA(holder_schema,
    {MR_FIELD(name, TEXT)},
    {MR_FIELD(address, TEXT)},
    {MR_FIELD(is_local, BOOL)},
    {MR_FIELD(outputs, BYTES)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_feed
static MR_SCHEMA(feed_schema,
    {MR_FIELD(stage, NUMBER)},
    {MR_FIELD(share, STRUCT), .schema = &mr_share_schema},
    {MR_FIELD(holders, STRUCT), .is_list = true, .schema = &holder_schema});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_step_result
static MR_SCHEMA(step_result_schema,
    {MR_FIELD(step, NUMBER)},
    {MR_FIELD(name, OPTIONAL_TEXT)},
    {MR_FIELD(location, TEXT)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_plan_order
static MR_SCHEMA(plan_order_schema,
    {MR_FIELD(cluster_slots, NUMBER)},
    {MR_FIELD(memo, BYTES)},
    {MR_FIELD(results, STRUCT), .is_list = true, .schema = &step_result_schema},
    {MR_FIELD(refutations, NUMBER)},
    {MR_FIELD(steps, STRUCT), .schema = &mr_node_schema});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_work_order
static MR_SCHEMA(work_order_schema,
    {MR_FIELD(program, BYTES)},
    {MR_FIELD(argument, BYTES)},
    {MR_FIELD(files, STRUCT), .is_list = true, .schema = &mr_stage_file_schema},
    {MR_FIELD(layouts, BYTES), .is_list = true},
    {MR_FIELD(range, STRUCT), .schema = &mr_range_schema},
    {MR_FIELD(output, ENUM), .names = mr_stage_output_names},
    {MR_FIELD(task_count, NUMBER)},
    {MR_FIELD(partitions, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_commit_order
static MR_SCHEMA(commit_order_schema,
    {MR_FIELD(parts, STRUCT), .is_list = true, .schema = &mr_part_schema},
    {MR_FIELD(result, BYTES)},
    {MR_FIELD(steps, STRUCT), .schema = &mr_node_schema},
    {MR_FIELD(counters, STRUCT), .is_list = true, .schema = &mr_counter_schema},
    {MR_FIELD(wants_preview, BOOL)},
    {MR_FIELD(stages, STRUCT), .is_list = true, .schema = &mr_stage_status_schema});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_assignment
MR_SCHEMA(mr_assignment_schema,
    {MR_FIELD(attempt, STRUCT), .schema = &mr_attempt_schema},
    {MR_FIELD(spec, STRUCT), .schema = &mr_node_schema},
    {MR_FIELD(destination, STRUCT), .schema = &mr_destination_schema},
    {MR_FIELD(task_timeout, NUMBER)},
    {MR_FIELD(fetch_timeout, NUMBER)},
    {MR_FIELD(job_id, NUMBER)},
    {MR_FIELD(submitted_ms, NUMBER)},
    {MR_FIELD(earlier_attempts, NUMBER)},
    {MR_FIELD(feeds, STRUCT), .is_list = true, .schema = &feed_schema},
    {MR_FIELD(hosts, STRUCT), .is_list = true, .schema = &holder_schema},
    {MR_FIELD(plan, STRUCT), .schema = &plan_order_schema},
    {MR_FIELD(work, STRUCT), .schema = &work_order_schema},
    {MR_FIELD(commit, STRUCT), .schema = &commit_order_schema});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_remark
MR_SCHEMA(mr_remark_schema,
    {MR_FIELD(path, OPTIONAL_TEXT)},
    {MR_FIELD(line, NUMBER)},
    {MR_FIELD(text, TEXT)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_work_report
static MR_SCHEMA(work_report_schema,
    {MR_FIELD(begin, NUMBER)},
    {MR_FIELD(end, NUMBER)},
    {MR_FIELD(lines, NUMBER)},
    {MR_FIELD(result, STRUCT), .schema = &mr_task_result_schema},
    {MR_FIELD(bad_records, STRUCT), .is_list = true, .schema = &mr_remark_schema},
    {MR_FIELD(notes, STRUCT), .is_list = true, .schema = &mr_remark_schema},
    {MR_FIELD(parts, STRUCT), .is_list = true, .schema = &mr_part_schema});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_commit_report
static MR_SCHEMA(commit_report_schema,
    {MR_FIELD(location, TEXT)},
    {MR_FIELD(preview, BYTES)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_report
MR_SCHEMA(mr_report_schema,
    {MR_FIELD(attempt, STRUCT), .schema = &mr_attempt_schema},
    {MR_FIELD(outcome, ENUM), .names = outcomes},
    {MR_FIELD(cause, STRUCT), .schema = &mr_remark_schema},
    {MR_FIELD(counters, STRUCT), .is_list = true, .schema = &mr_counter_schema},
    {MR_FIELD(unfetched, STRUCT), .is_list = true, .schema = &mr_map_output_schema},
    {MR_FIELD(faulty_step, NUMBER)},
    {MR_FIELD(plan, STRUCT), .schema = &mr_step_plan_schema},
    {MR_FIELD(work, STRUCT), .schema = &work_report_schema},
    {MR_FIELD(commit, STRUCT), .schema = &commit_report_schema});
#undef MR_DESCRIBED
/* clang-format on */
