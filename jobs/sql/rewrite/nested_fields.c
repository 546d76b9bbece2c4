#include "jobs/sql/rewrite/rewrite.h"

struct reading {
    struct mr_plan *plan;
    struct mr_relation *scan;
    mr_expressions accesses; /* one for each column that was added to the scan */
};

static bool is_field_access(const struct mr_expression *node)
{
    if (!mr_expression_calls(node, "."))
        return false;
    const struct mr_expression *name = node->arguments.items[1];
    return node->arguments.items[0]->type.kind == MR_TYPE_STRUCT && name->kind == MR_CONSTANT &&
           name->type.kind == MR_TYPE_TEXT && !name->constant.is_null;
}

/* The place among the scan's columns at which a chain of accesses starts, or MR_NO_PLACE. */
static size_t follow(const struct reading *reading, const struct mr_expression *node,
                     mr_texts *path)
{
    struct mr_arena *arena = reading->plan->arena;
    if (node->kind == MR_COLUMN)
        return mr_column_place(reading->scan->columns, node->column);
    if (!is_field_access(node))
        return MR_NO_PLACE;
    size_t place = follow(reading, node->arguments.items[0], path);
    struct mr_type whole = node->arguments.items[0]->type;
    for (size_t i = 0; i < whole.member_count; i++)
        if (mr_slice_equal(mr_slice_of(whole.members[i].name),
                           node->arguments.items[1]->constant.text)) {
            *MR_PUSH(arena, *path) = whole.members[i].name;
            return place;
        }
    return MR_NO_PLACE;
}

static const struct mr_expression *read_field(void *context, const struct mr_expression *node)
{
    struct reading *reading = context;
    struct mr_arena *arena = reading->plan->arena;
    struct mr_relation *scan = reading->scan;
    size_t first_added = scan->columns.count - reading->accesses.count;
    mr_texts path = {0};
    size_t place = is_field_access(node) ? follow(reading, node, &path) : MR_NO_PLACE;
    if (place >= first_added)
        return NULL;
    size_t index = 0;
    while (index < reading->accesses.count &&
           !mr_expression_equal(reading->accesses.items[index], node))
        index++;
    if (index == reading->accesses.count) {
        uint64_t field = scan->scan.fields.items[place];
        *MR_PUSH(arena, reading->accesses) = node;
        *MR_PUSH(arena, scan->columns) =
            (struct mr_typed_column){++reading->plan->last_id, node->type};
        *MR_PUSH(arena, scan->scan.fields) = field;
        *MR_PUSH(arena, scan->scan.paths) = path;
    }
    return mr_column_expression(arena, scan->columns.items[first_added + index], node->span);
}

static mr_expressions with_fields_read(struct reading *reading, mr_expressions expressions)
{
    struct mr_arena *arena = reading->plan->arena;
    mr_expressions results = {0};
    MR_EACH(expression, expressions)
        *MR_PUSH(arena, results) = mr_expression_rewrite(arena, *expression, read_field, reading);
    return results;
}

static bool has_struct(const struct mr_relation *scan)
{
    MR_EACH(column, scan->columns)
        if (column->type.kind == MR_TYPE_STRUCT)
            return true;
    return false;
}

/* Gives the scan lists of its own, which can grow. */
static void open_lists(struct mr_arena *arena, struct mr_relation *scan)
{
    mr_typed_columns columns = {0};
    mr_numbers fields = {0};
    for (size_t i = 0; i < scan->columns.count; i++) {
        *MR_PUSH(arena, columns) = scan->columns.items[i];
        *MR_PUSH(arena, fields) = scan->scan.fields.items[i];
        *MR_PUSH(arena, scan->scan.paths) = (mr_texts){0};
    }
    scan->columns = columns;
    scan->scan.fields = fields;
}

/* Looks for a projection of a scan, with or without a filter between them. */
static void visit(void *context, struct mr_relation *project)
{
    if (project->kind != MR_PROJECT)
        return;
    struct mr_relation *below = mr_input_of(project);
    struct reading reading = {context, below->kind == MR_FILTER ? mr_input_of(below) : below};
    if (reading.scan->kind != MR_SCAN || reading.scan->scan.paths.count > 0 ||
        !has_struct(reading.scan))
        return;
    open_lists(reading.plan->arena, reading.scan);
    project->projection = with_fields_read(&reading, project->projection);
    if (below->kind == MR_FILTER) {
        below->conditions = with_fields_read(&reading, below->conditions);
        below->columns = reading.scan->columns;
    }
}

void mr_read_nested_fields(struct mr_plan *plan)
{
    mr_plan_walk(plan, visit, plan);
}
