#include "proto/task.h"

const char *const mr_task_kind_names[] = {"plan", "map", "reduce", "commit", "sweep", NULL};
static const char *const node_kinds[] = {"text", "list", "map", NULL};
static const char *const outcomes[] = {"succeeded",    "failed", "bad_input", "bad_usage",
                                       "fetch_failed", "killed", NULL};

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
    {MR_FIELD(kind, ENUM), .names = mr_task_kind_names},
    {MR_FIELD(index, NUMBER)},
    {MR_FIELD(serial, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_input_file
static MR_SCHEMA(input_file_schema,
    {MR_FIELD(stored, STRUCT), .schema = &mr_stored_file_schema},
    {MR_FIELD(input, NUMBER)},
    {MR_FIELD(layout, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_split
static MR_SCHEMA(split_schema,
    {MR_FIELD(first_file, NUMBER)},
    {MR_FIELD(file_count, NUMBER)},
    {MR_FIELD(range, STRUCT), .schema = &mr_range_schema});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_shape
static MR_SCHEMA(shape_schema,
    {MR_FIELD(reducers, NUMBER)},
    {MR_FIELD(models, STRUCT), .is_list = true, .schema = &mr_layout_schema},
    {MR_FIELD(boundaries, BYTES), .is_list = true},
    {MR_FIELD(is_nondeterministic, BOOL)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_plan
MR_SCHEMA(mr_plan_schema,
    {MR_FIELD(shape, STRUCT), .schema = &shape_schema},
    {MR_FIELD(files, STRUCT), .is_list = true, .schema = &input_file_schema},
    {MR_FIELD(layouts, STRUCT), .is_list = true, .schema = &mr_layout_schema},
    {MR_FIELD(splits, STRUCT), .is_list = true, .schema = &split_schema},
    {MR_FIELD(notes, TEXT), .is_list = true});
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
    {MR_FIELD(outputs, STRUCT), .is_list = true, .schema = &mr_map_output_schema},
    {MR_FIELD(packed_outputs, BYTES)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_assignment
MR_SCHEMA(mr_assignment_schema,
    {MR_FIELD(attempt, STRUCT), .schema = &mr_attempt_schema},
    {MR_FIELD(spec, STRUCT), .schema = &mr_node_schema},
    {MR_FIELD(destination, STRUCT), .schema = &mr_destination_schema},
    {MR_FIELD(task_timeout, NUMBER)},
    {MR_FIELD(fetch_timeout, NUMBER)},
    {MR_FIELD(shape, STRUCT), .schema = &shape_schema},
    {MR_FIELD(job_id, NUMBER)},
    {MR_FIELD(submitted_ms, NUMBER)},
    {MR_FIELD(maps, NUMBER)},
    {MR_FIELD(earlier_attempts, NUMBER)},
    {MR_FIELD(previous_result, OPTIONAL_TEXT)},
    {MR_FIELD(cluster_slots, NUMBER)},
    {MR_FIELD(files, STRUCT), .is_list = true, .schema = &input_file_schema},
    {MR_FIELD(layouts, STRUCT), .is_list = true, .schema = &mr_layout_schema},
    {MR_FIELD(range, STRUCT), .schema = &mr_range_schema},
    {MR_FIELD(holders, STRUCT), .is_list = true, .schema = &holder_schema},
    {MR_FIELD(hosts, STRUCT), .is_list = true, .schema = &holder_schema},
    {MR_FIELD(parts, STRUCT), .is_list = true, .schema = &mr_part_schema},
    {MR_FIELD(steps, STRUCT), .schema = &mr_node_schema},
    {MR_FIELD(counters, STRUCT), .is_list = true, .schema = &mr_counter_schema},
    {MR_FIELD(wants_preview, BOOL)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_remark
static MR_SCHEMA(remark_schema,
    {MR_FIELD(path, OPTIONAL_TEXT)},
    {MR_FIELD(line, NUMBER)},
    {MR_FIELD(text, TEXT)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_report
MR_SCHEMA(mr_report_schema,
    {MR_FIELD(attempt, STRUCT), .schema = &mr_attempt_schema},
    {MR_FIELD(outcome, ENUM), .names = outcomes},
    {MR_FIELD(cause, STRUCT), .schema = &remark_schema},
    {MR_FIELD(counters, STRUCT), .is_list = true, .schema = &mr_counter_schema},
    {MR_FIELD(plan, STRUCT), .schema = &mr_plan_schema},
    {MR_FIELD(begin, NUMBER)},
    {MR_FIELD(end, NUMBER)},
    {MR_FIELD(lines, NUMBER)},
    {MR_FIELD(bad_records, STRUCT), .is_list = true, .schema = &remark_schema},
    {MR_FIELD(unfetched, STRUCT), .is_list = true, .schema = &mr_map_output_schema},
    {MR_FIELD(part, STRUCT), .schema = &mr_part_schema},
    {MR_FIELD(location, TEXT)},
    {MR_FIELD(preview, BYTES)});
#undef MR_DESCRIBED
/* clang-format on */
