/* The fields that a record still has are read as they are. Finished steps and a commit that had
 * begun become entries. A step that was in its maps or reduces is planned again: its runs went with
 * the workers of that version, and its plan was of another form. */
#include "master/journal/upgrade.h"

#include "common/config/spec.h"

struct former_plan {
    struct mr_shape shape;
};

struct former_record {
    uint64_t step;
    const char *previous_result;
    struct former_plan plan;
    mr_parts parts;
};

/* clang-format off */
#define MR_DESCRIBED struct former_plan
static MR_SCHEMA(former_plan_schema,
    {MR_FIELD(shape, STRUCT), .schema = &mr_shape_schema});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct former_record
static MR_SCHEMA(former_record_schema,
    {MR_FIELD(step, NUMBER)},
    {MR_FIELD(previous_result, TEXT)},
    {MR_FIELD(plan, STRUCT), .schema = &former_plan_schema},
    {MR_FIELD(parts, STRUCT), .is_list = true, .schema = &mr_part_schema});
#undef MR_DESCRIBED
/* clang-format on */

static void mark_secret(struct mr_node *node)
{
    if (node == NULL)
        return;
    node->is_secret = node->kind == MR_NODE_TEXT;
    MR_EACH(child, node->children)
        mark_secret(child);
}

/* Specs had no marks, and these were the only parameters that could hold a secret. */
static void mark_secrets(struct mr_node *steps)
{
    MR_EACH(step, steps->children) {
        mark_secret(mr_node_find(mr_node_find(step, "params"), "env"));
        mark_secret(mr_node_find(mr_node_find(step, "params"), "hadoop"));
    }
}

static struct mr_step_tally finished_work(struct mr_arena *arena, struct former_record *former)
{
    former->plan.shape.boundaries.count = 0;
    struct mr_step_tally tally = {.result =
                                      mr_packed(arena, &mr_shape_schema, &former->plan.shape)};
    MR_EACH(part, former->parts)
        if (part->attempt != 0) /* else its task had written no file */
            *MR_PUSH(arena, tally.parts) = *part;
    return tally;
}

int mr_journal_upgrade_job(struct mr_arena *arena, struct mr_slice packed,
                           struct mr_job_record *record, mr_entries *entries,
                           struct mr_error *error)
{
    struct former_record former;
    *entries = (mr_entries){0};
    if (mr_schema_unpack(arena, packed, &mr_job_record_schema, record, error) != 0 ||
        mr_schema_unpack(arena, packed, &former_record_schema, &former, error) != 0)
        return -1;
    if (former.step >= MR_STEPS_MAX)
        return mr_fail(error, MR_ERROR_SYSTEM, "its record is damaged");
    mark_secrets(&record->steps);
    record->status.priority = MR_PRIORITY_NORMAL;
    if (record->phase == MR_SWEEP)
        return 0;
    for (uint64_t step = 0; step < former.step; step++) {
        const char *location = step + 1 == former.step ? former.previous_result : "";
        *MR_PUSH(arena, *entries) = (struct mr_entry){MR_ENTRY_FINISHED, step};
        *MR_PUSH(arena, *entries) =
            (struct mr_entry){MR_ENTRY_COMMITTED, step, .location = location};
    }
    if (record->phase == MR_COMMIT) {
        struct mr_step_tally tally = finished_work(arena, &former);
        *MR_PUSH(arena, *entries) =
            (struct mr_entry){MR_ENTRY_FINISHED, former.step, .finished = tally};
    }
    return 0;
}
