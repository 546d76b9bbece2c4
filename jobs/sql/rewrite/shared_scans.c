/* Text is read whole whichever columns are wanted. Where several scans of one large table want
 * little of it, one shared scan writes those columns, and the others read that. */
#include "common/format/file_format.h"
#include "jobs/sql/rewrite/estimate.h"
#include "jobs/sql/rewrite/rewrite.h"

/* Writing a byte as a block, or reading it back, costs about as much as reading this much text. */
#define WRITING_COST 2.0
#define READING_COST 0.7
#define TABLE_SIZE_MIN (32 * MR_MIB)

struct search {
    struct mr_arena *arena;
    mr_relations scans;
};

static void find_scan(void *context, struct mr_relation *relation)
{
    struct search *search = context;
    if (relation->kind == MR_SCAN && relation->scan.paths.count == 0 &&
        relation->scan.table->format != mr_file_format_of(MR_INPUT_PARQUET))
        *MR_PUSH(search->arena, search->scans) = relation;
}

/* The column of the shared scan for that of another, which it adds if need be. */
static mr_column_id origin_of(struct mr_plan *plan, struct mr_relation *shared,
                              const struct mr_relation *scan, size_t place)
{
    for (size_t i = 0; i < shared->columns.count; i++)
        if (shared->scan.fields.items[i] == scan->scan.fields.items[place])
            return shared->columns.items[i].id;
    struct mr_typed_column column = scan->columns.items[place];
    struct mr_column_statistics statistics = *mr_statistics_of(plan, column.id);
    column.id = ++plan->last_id;
    *mr_statistics_of(plan, column.id) = statistics;
    *MR_PUSH(plan->arena, shared->columns) = column;
    *MR_PUSH(plan->arena, shared->scan.fields) = scan->scan.fields.items[place];
    return column.id;
}

static void renumber(void *context, struct mr_relation *relation)
{
    if (relation->kind == MR_SHARED)
        relation->shared.number++;
}

static void put_first(struct mr_plan *plan, struct mr_relation *tree)
{
    mr_plan_walk(plan, renumber, NULL);
    mr_relations trees = {0};
    *MR_PUSH(plan->arena, trees) = tree;
    MR_EACH(other, plan->trees)
        *MR_PUSH(plan->arena, trees) = *other;
    plan->trees = trees;
}

static bool is_worth_sharing(struct mr_plan *plan, const struct mr_relation *scan, double uses)
{
    uint64_t text = scan->scan.table->bytes;
    double cost = mr_estimated_bytes(plan, scan) * (WRITING_COST + uses * READING_COST);
    return plan->strategy->stages == MR_MANY_STAGES ||
           (text >= TABLE_SIZE_MIN && cost < (uses - 1) * (double)text);
}

/* Leaves out the rows that no scan wants. A row of totals among those is then no error, as it is
 * none to the scans on their own. */
static struct mr_relation *rows_for_any(struct mr_plan *plan, struct mr_relation *shared,
                                        mr_relations scans, const mr_column_ids *origins)
{
    struct mr_arena *arena = plan->arena;
    mr_expressions wishes = {0};
    for (size_t i = 0; i < scans.count; i++) {
        const struct mr_relation *scan = scans.items[i];
        const struct mr_expression *wish = mr_junction(arena, MR_AND, scan->scan.filters);
        if (scan->scan.filters.count == 0 || wish->depth >= MR_EXPRESSION_DEPTH_MAX)
            return shared;
        mr_typed_columns own = mr_columns_with_ids(arena, shared->columns, origins[i]);
        *MR_PUSH(arena, wishes) = mr_expression_substitute(arena, wish, scan->columns,
                                                           mr_expressions_of_columns(arena, own));
    }
    *MR_PUSH(arena, shared->scan.filters) = mr_junction(arena, MR_OR, wishes);
    struct mr_relation *filter = mr_relation_filter(arena, shared, shared->scan.filters);
    filter->selectivity = 1; /* the filters above its uses count those rows out */
    return filter;
}

static void share(struct mr_plan *plan, mr_relations scans)
{
    struct mr_relation *shared = mr_relation_new(plan->arena, MR_SCAN, NULL, NULL);
    shared->scan.table = scans.items[0]->scan.table;
    shared->rows = scans.items[0]->rows;
    mr_column_ids *origins = MR_NEW_ARRAY(plan->arena, mr_column_ids, scans.count);
    for (size_t i = 0; i < scans.count; i++) {
        shared->scan.wants_all_fields |= scans.items[i]->scan.wants_all_fields;
        for (size_t place = 0; place < scans.items[i]->columns.count; place++)
            *MR_PUSH(plan->arena, origins[i]) = origin_of(plan, shared, scans.items[i], place);
    }
    if (!is_worth_sharing(plan, shared, (double)scans.count))
        return;
    put_first(plan, rows_for_any(plan, shared, scans, origins));
    for (size_t i = 0; i < scans.count; i++) {
        scans.items[i]->kind = MR_SHARED;
        scans.items[i]->shared.number = 0;
        scans.items[i]->shared.origins = origins[i];
    }
}

void mr_share_scans(struct mr_plan *plan)
{
    struct search search = {plan->arena};
    mr_plan_walk(plan, find_scan, &search);
    MR_EACH(first, search.scans) {
        if ((*first)->kind != MR_SCAN)
            continue;
        const struct mr_table *table = (*first)->scan.table;
        mr_relations same = {0};
        MR_EACH(scan, search.scans)
            if ((*scan)->kind == MR_SCAN && (*scan)->scan.table == table)
                *MR_PUSH(plan->arena, same) = *scan;
        if (same.count > 1 && same.items[0] == *first)
            share(plan, same);
    }
}
