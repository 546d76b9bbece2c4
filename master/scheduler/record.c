#include "master/scheduler/record.h"

#include "proto/spool.h"

bool mr_has_spooled_output(const struct mr_job_record *record)
{
    return record->status.output != NULL && mr_starts_with(record->status.output, MR_SPOOL_SCHEME);
}

static const char *const entry_kinds[] = {"planned",   "tallied",   "refuted",  "finished",
                                          "committed", "restarted", "priority", NULL};
static const char *const fates[] = {"untaken", "taken", "dropped", "removed", NULL};

/* clang-format off */
#define MR_DESCRIBED struct mr_job_record
MR_SCHEMA(mr_job_record_schema,
    {MR_FIELD(uid, TEXT)},
    {MR_FIELD(status, STRUCT), .schema = &mr_status_schema},
    {MR_FIELD(steps, STRUCT), .schema = &mr_node_schema},
    {MR_FIELD(needs, STRUCT), .is_list = true, .schema = &mr_step_needs_schema},
    {MR_FIELD(phase, ENUM), .names = mr_task_kind_names},
    {MR_FIELD(is_swept, BOOL)},
    {MR_FIELD(is_sweep_deferred, BOOL)},
    {MR_FIELD(log, TEXT), .is_list = true},
    {MR_FIELD(fate, ENUM), .names = fates},
    {MR_FIELD(fate_ms, NUMBER)},
    {MR_FIELD(result_bytes, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_note
static MR_SCHEMA(note_schema,
    {MR_FIELD(place, OPTIONAL_TEXT)},
    {MR_FIELD(text, TEXT)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_stage_tally
MR_SCHEMA(mr_stage_tally_schema,
    {MR_FIELD(status, STRUCT), .schema = &mr_stage_status_schema},
    {MR_FIELD(counters, STRUCT), .is_list = true, .schema = &mr_counter_schema},
    {MR_FIELD(bad_records, TEXT), .is_list = true},
    {MR_FIELD(notes, STRUCT), .is_list = true, .schema = &note_schema},
    {MR_FIELD(begins, NUMBER), .is_list = true});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_step_tally
static MR_SCHEMA(step_tally_schema,
    {MR_FIELD(stages, STRUCT), .is_list = true, .schema = &mr_stage_status_schema},
    {MR_FIELD(counters, STRUCT), .is_list = true, .schema = &mr_counter_schema},
    {MR_FIELD(notes, TEXT), .is_list = true},
    {MR_FIELD(parts, STRUCT), .is_list = true, .schema = &mr_part_schema},
    {MR_FIELD(result, BYTES)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_entry
MR_SCHEMA(mr_entry_schema,
    {MR_FIELD(kind, ENUM), .names = entry_kinds},
    {MR_FIELD(step, NUMBER)},
    {MR_FIELD(plan, STRUCT), .schema = &mr_step_plan_schema},
    {MR_FIELD(stage, STRUCT), .schema = &mr_stage_tally_schema},
    {MR_FIELD(finished, STRUCT), .schema = &step_tally_schema},
    {MR_FIELD(location, TEXT)},
    {MR_FIELD(build, TEXT)},
    {MR_FIELD(priority, ENUM), .names = mr_priority_names});
#undef MR_DESCRIBED
/* clang-format on */
