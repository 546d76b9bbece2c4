/* Leaves out a table's files by their paths alone. */
#include "common/column/builder.h"
#include "common/expression/evaluator.h"
#include "common/format/folders.h"
#include "common/graph/splits.h"

struct pruning {
    const struct mr_table *table;
    mr_typed_columns columns; /* those that paths give */
    mr_numbers fields;
    struct mr_evaluator *evaluator;
};

static bool reads_only(struct mr_arena *arena, const struct mr_expression *filter,
                       mr_typed_columns columns)
{
    mr_typed_columns all = {0};
    MR_EACH(column, columns)
        *MR_PUSH(arena, all) = *column;
    mr_expression_columns(arena, filter, &all);
    return all.count == columns.count;
}

/* Where a value or a filter fails, the file stays, and its scan meets the error. */
static bool keeps(const struct pruning *pruning, const char *path)
{
    struct mr_arena arena = {0};
    struct mr_error ignored;
    size_t width = pruning->columns.count;
    struct mr_scalar *values = MR_NEW_ARRAY(&arena, struct mr_scalar, width);
    struct mr_chunk chunk = {MR_NEW_ARRAY(&arena, struct mr_vector, width), width, {NULL, 1}};
    struct mr_selection kept;
    int result = 0;
    for (size_t i = 0; result == 0 && i < width; i++) {
        struct mr_scan_column column = {pruning->fields.items[i]};
        result = mr_path_value(&arena, pruning->table, &column, path, &values[i], &ignored);
        chunk.vectors[i] = mr_scalar_vector(&values[i]);
    }
    if (result == 0)
        result = mr_evaluate_filter(pruning->evaluator, &chunk, &kept, &ignored);
    mr_arena_free(&arena);
    return result != 0 || kept.count > 0;
}

int mr_table_prune(struct mr_arena *arena, const struct mr_table *table, mr_typed_columns columns,
                   mr_numbers fields, mr_expressions filters, const struct mr_table **pruned,
                   struct mr_error *error)
{
    struct pruning pruning = {table};
    mr_expressions usable = {0};
    for (size_t i = 0; i < columns.count; i++) {
        if (table->facts[fields.items[i]].origin != MR_FROM_FILE) {
            *MR_PUSH(arena, pruning.columns) = columns.items[i];
            *MR_PUSH(arena, pruning.fields) = fields.items[i];
        }
    }
    MR_EACH(filter, filters)
        if (pruning.columns.count > 0 && reads_only(arena, *filter, pruning.columns))
            *MR_PUSH(arena, usable) = *filter;
    *pruned = table;
    if (usable.count == 0)
        return 0;
    pruning.evaluator = mr_evaluator_new(arena, pruning.columns, usable);
    struct mr_table *rest = MR_NEW(arena, struct mr_table);
    *rest = *table;
    rest->files = (mr_table_files){0};
    rest->bytes = 0;
    MR_EACH(file, table->files) {
        if (keeps(&pruning, file->stored.path)) {
            *MR_PUSH(arena, rest->files) = *file;
            rest->bytes += mr_file_weight(&file->stored);
        }
    }
    rest->rows = (uint64_t)((mr_uint128)table->rows * rest->bytes / MR_MAX(table->bytes, 1));
    *pruned = rest;
    return 0;
}
