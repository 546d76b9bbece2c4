#include "jobs/sql/stages/explain.h"

#include <inttypes.h>

#include "common/text/size_text.h"
#include "jobs/operators/window/function.h"

enum { LISTED_MAX = 24, INDENT_MAX = 40 };

/* ---- Programs ---- */

struct printer {
    struct mr_cutter *cutter;
    struct mr_buffer line;
    size_t items; /* of the list that is being printed */
    mr_texts lines;
};

static const char *name_of(void *context, mr_column_id id)
{
    struct mr_plan *plan = context;
    const char *name = mr_statistics_of(plan, id)->name;
    return name != NULL ? name : mr_arena_format(plan->arena, "#%" PRIu32, id);
}

static const char *name(const struct printer *printer, mr_column_id id)
{
    return name_of(&printer->cutter->plan, id);
}

/* Starts an item, after `opening` if it is the list's first. False if the list is too long. */
static bool begin_item(struct printer *printer, const char *opening, const char *separator)
{
    if (printer->items <= LISTED_MAX)
        mr_buffer_append_text(&printer->line, printer->items == 0 ? opening : separator);
    if (printer->items == LISTED_MAX)
        mr_buffer_append_text(&printer->line, "...");
    return printer->items++ < LISTED_MAX;
}

static void print_ids(struct printer *printer, const char *opening, mr_column_ids ids)
{
    printer->items = 0;
    MR_EACH(id, ids)
        if (begin_item(printer, opening, ", "))
            mr_buffer_append_text(&printer->line, name(printer, *id));
}

static void print_order(struct printer *printer, const char *opening, mr_sort_keys keys)
{
    printer->items = 0;
    MR_EACH(key, keys)
        if (begin_item(printer, opening, ", "))
            mr_buffer_format(&printer->line, "%s%s%s", name(printer, key->column),
                             key->is_descending ? " DESC" : "",
                             key->has_nulls_first ? " NULLS FIRST" : "");
}

static void print_expression(struct printer *printer, const struct mr_expression *expression)
{
    mr_expression_print(&printer->line, expression, name_of, &printer->cutter->plan);
}

static void print_conditions(struct printer *printer, const char *opening,
                             mr_expressions conditions)
{
    MR_EACH(condition, conditions)
        if (begin_item(printer, opening, " AND ")) {
            bool needs_brackets =
                (*condition)->kind == MR_OR && (conditions.count > 1 || printer->items > 1);
            mr_buffer_append_text(&printer->line, needs_brackets ? "(" : "");
            print_expression(printer, *condition);
            mr_buffer_append_text(&printer->line, needs_brackets ? ")" : "");
        }
}

static void print_call(struct printer *printer, const char *function,
                       const struct mr_aggregate_call *call)
{
    size_t items = printer->items;
    mr_buffer_format(&printer->line, "%s = %s(%s", name(printer, call->result.id), function,
                     call->is_distinct ? "DISTINCT " : "");
    print_ids(printer, "", call->arguments);
    mr_buffer_append_byte(&printer->line, ')');
    if (call->filter != 0)
        mr_buffer_format(&printer->line, " FILTER %s", name(printer, call->filter));
    printer->items = items;
}

static void print_projection(struct printer *printer, const struct mr_relation *project)
{
    mr_buffer_append_text(&printer->line, "compute");
    for (size_t i = 0; i < project->columns.count; i++)
        if (project->projection.items[i]->kind != MR_COLUMN && begin_item(printer, " ", ", ")) {
            mr_buffer_format(&printer->line, "%s = ", name(printer, project->columns.items[i].id));
            print_expression(printer, project->projection.items[i]);
        }
}

static void print_aggregate(struct printer *printer, const struct mr_relation *aggregate)
{
    static const char *const phases[] = {"", "partial ", "final "};
    mr_buffer_format(&printer->line, "%saggregate", phases[aggregate->aggregate.phase]);
    MR_EACH(call, aggregate->aggregate.calls)
        if (begin_item(printer, " ", ", "))
            print_call(printer, call->function->name, call);
    print_ids(printer, " by ", aggregate->aggregate.keys);
}

static void print_join(struct printer *printer, const struct mr_relation *join)
{
    static const char *const kinds[] = {"inner", "left", "right", "full",
                                        "semi",  "anti", "mark",  "single"};
    mr_buffer_format(&printer->line, "%s join", kinds[join->join.kind]);
    MR_EACH(key, join->join.keys)
        if (begin_item(printer, " on ", " AND "))
            mr_buffer_format(&printer->line, "%s %s %s", name(printer, key->left),
                             key->is_membership  ? "IN"
                             : key->matches_null ? "IS NOT DISTINCT FROM"
                                                 : "=",
                             name(printer, key->right));
    print_conditions(printer, " on ", join->join.conditions);
    mr_buffer_format(&printer->line, ", building the %s",
                     join->join.builds_left ? "left" : "right");
}

static void print_window(struct printer *printer, const struct mr_relation *window)
{
    mr_buffer_append_text(&printer->line, "window");
    MR_EACH(call, window->window.calls)
        if (begin_item(printer, " ", ", "))
            print_call(printer,
                       call->function != NULL ? call->function->name : call->call.function->name,
                       &call->call);
    print_ids(printer, " for each ", window->window.partition);
    print_order(printer, " in order of ", window->window.order);
}

static void print_sort(struct printer *printer, const struct mr_relation *sort)
{
    if (sort->sort.limit == 0)
        mr_buffer_append_text(&printer->line, "sort");
    else
        mr_buffer_format(&printer->line, "top %" PRIu64 "%s", sort->sort.limit,
                         sort->sort.group_keys > 0 ? " of each group" : "");
    print_order(printer, " by ", sort->sort.keys);
}

static void print_details(struct printer *printer, const struct mr_relation *relation)
{
    struct mr_buffer *line = &printer->line;
    struct mr_cutter *cutter = printer->cutter;
    printer->items = 0;
    switch (relation->kind) {
    case MR_SCAN:
        mr_buffer_format(line, "scan %s", cutter->inputs.items[relation->scan.input].name);
        print_ids(printer, ": ", mr_ids_of_columns(cutter->plan.arena, relation->columns));
        break;
    case MR_VALUES:
        mr_buffer_format(line, "values (%zu)", relation->values.rows);
        break;
    case MR_FILTER:
        print_conditions(printer, "filter ", relation->conditions);
        break;
    case MR_PROJECT:
        print_projection(printer, relation);
        break;
    case MR_UNNEST:
        print_ids(printer, "unnest ", relation->unnest.lists);
        break;
    case MR_AGGREGATE:
        print_aggregate(printer, relation);
        break;
    case MR_JOIN:
        print_join(printer, relation);
        break;
    case MR_WINDOW:
        print_window(printer, relation);
        break;
    case MR_SORT:
        print_sort(printer, relation);
        break;
    case MR_LIMIT:
        mr_buffer_append_text(line, "limit");
        if (relation->limit.count != MR_NO_LIMIT)
            mr_buffer_format(line, " %" PRIu64, relation->limit.count);
        if (relation->limit.offset > 0)
            mr_buffer_format(line, " after %" PRIu64, relation->limit.offset);
        break;
    case MR_EXCHANGE:
        mr_buffer_format(line, "read stage %" PRIu64 "%s",
                         cutter->stages.items[relation->exchange.stage].id + 1,
                         relation->exchange.is_broadcast ? ", broadcast" : "");
        break;
    case MR_BLOOM_FILTER:
        mr_buffer_format(line, "Bloom filter of stage %" PRIu64,
                         cutter->stages.items[relation->bloom.stage].id + 1);
        print_ids(printer, " on ", relation->bloom.keys);
        break;
    default:
        mr_buffer_append_text(line, "union");
    }
}

static void end_line(struct printer *printer)
{
    struct mr_arena *arena = printer->cutter->plan.arena;
    *MR_PUSH(arena, printer->lines) = mr_buffer_finish(&printer->line, arena);
    printer->line = (struct mr_buffer){0};
}

static bool computes_nothing(const struct mr_relation *relation)
{
    if (relation->kind != MR_PROJECT)
        return false;
    MR_EACH(value, relation->projection)
        if ((*value)->kind != MR_COLUMN)
            return false;
    return true;
}

static void print_tree(struct printer *printer, const struct mr_relation *relation, int depth)
{
    while (computes_nothing(relation))
        relation = mr_input_of(relation);
    mr_buffer_format(&printer->line, "%*s", 2 * MR_MIN(depth, INDENT_MAX), "");
    print_details(printer, relation);
    end_line(printer);
    MR_EACH(input, relation->inputs)
        print_tree(printer, *input, depth + 1);
}

mr_texts mr_lines_of_program(struct mr_cutter *cutter, const struct mr_program *program)
{
    struct printer printer = {cutter};
    const struct mr_output *output = &program->output;
    if (output->kind == MR_TO_BLOOM_FILTER)
        print_ids(&printer, "  make a Bloom filter of ", output->keys);
    else if (output->columns.count > 0)
        mr_buffer_append_text(&printer.line, "  write the result");
    else if (output->exchange == MR_HASHED)
        print_ids(&printer, "  shuffle by ", output->keys);
    else if (output->order.count > 0)
        print_order(&printer,
                    output->sample_size > 0 ? "  keep, and sample " : "  shuffle by ranges of ",
                    output->order);
    else
        mr_buffer_append_text(&printer.line,
                              output->exchange == MR_GATHERED ? "  gather" : "  keep");
    end_line(&printer);
    print_tree(&printer, program->relation, 2);
    return printer.lines;
}

/* ---- Stages ---- */

static const char *what_it_did(struct mr_arena *arena, const struct mr_cut_stage *stage)
{
    struct mr_buffer text = {0};
    mr_buffer_format(&text, "read %s, gave %" PRIu64 " rows in %s, took %" PRIu64 " ms",
                     mr_size_text(arena, stage->input_bytes), stage->rows,
                     mr_size_text(arena, stage->bytes), stage->elapsed_ms);
    if (stage->tasks > 1 && stage->elapsed_ms > 0)
        mr_buffer_format(&text, ", skew %.1f",
                         (double)(stage->slowest_ms * stage->tasks) / (double)stage->elapsed_ms);
    if (stage->spilled_bytes > 0)
        mr_buffer_format(&text, ", spilled %s", mr_size_text(arena, stage->spilled_bytes));
    return mr_buffer_finish(&text, arena);
}

mr_texts mr_lines_of_stages(const struct mr_cutter *cutter)
{
    struct mr_arena *arena = cutter->plan.arena;
    mr_texts lines = {0};
    MR_EACH(stage, cutter->stages) {
        const char *facts = cutter->purpose == MR_TO_ANALYZE
                                ? what_it_did(arena, stage)
                                : mr_arena_format(arena, "about %.0f rows", stage->estimated_rows);
        *MR_PUSH(arena, lines) =
            mr_arena_format(arena, "stage %" PRIu64 ": %" PRIu64 " task%s, %s", stage->id + 1,
                            stage->tasks, stage->tasks == 1 ? "" : "s", facts);
        MR_EACH(line, stage->lines)
            *MR_PUSH(arena, lines) = *line;
    }
    return lines;
}
