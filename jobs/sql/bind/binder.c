/* The binder's entry, its errors and limits, and what it knows of each column. */
#include <stdarg.h>
#include <stdio.h>

#include "common/format/text/totals.h"
#include "common/text/spelling.h"
#include "jobs/sql/bind/block.h"

enum { SIZE_LIMIT = 1000000, NAMES_LISTED = 12 };

const struct mr_expression *mr_bind_fail(struct mr_binder *binder, struct mr_span span,
                                         const char *format, ...)
{
    if (!binder->has_failed) {
        va_list arguments;
        va_start(arguments, format);
        *binder->error = (struct mr_error){.kind = MR_ERROR_USAGE, .span = span};
        (void)vsnprintf(binder->error->message, sizeof binder->error->message, format, arguments);
        va_end(arguments);
    }
    binder->has_failed = true;
    return mr_null_constant(binder->arena, MR_TYPE(NULL));
}

void mr_bind_fail_unknown(struct mr_binder *binder, const char *what, struct mr_name name,
                          mr_texts known)
{
    if (binder->has_failed)
        return;
    mr_bind_fail(binder, name.span, "there is no %s %s", what, MR_SHOW(mr_slice_of(name.text)));
    if (mr_suggest_name(binder->error, known, name.text) || known.count > NAMES_LISTED)
        return;
    for (size_t i = 0; i < known.count; i++)
        mr_error_append(binder->error, "%s%s%s", i == 0 ? " (known: " : ", ",
                        MR_SHOW(mr_slice_of(known.items[i])), i + 1 == known.count ? ")" : "");
}

const struct mr_column_facts *mr_facts_of(struct mr_binder *binder,
                                          const struct mr_expression *value)
{
    static const struct mr_column_facts none;
    const struct mr_lineage *lineage =
        value->kind == MR_COLUMN ? mr_lineage_of(binder, value->column) : NULL;
    return lineage != NULL && lineage->table != NULL ? &lineage->table->facts[lineage->field]
                                                     : &none;
}

void mr_bind_note_misfit(struct mr_binder *binder, const struct mr_expression *column)
{
    if (binder->bound->misfit_table != NULL)
        return;
    binder->bound->misfit_table = mr_lineage_of(binder, column->column)->table;
    binder->bound->misfit_field = mr_lineage_of(binder, column->column)->field;
}

static bool seek_odd_column(void *binder, const struct mr_expression *node)
{
    if (node->type.kind != MR_TYPE_TEXT)
        return false;
    if (mr_facts_of(binder, node)->usual_kind != MR_TYPE_NULL)
        mr_bind_note_misfit(binder, node);
    return true;
}

/* Two ways in which a file's dates surprise: they are read as numbers, or a total stands among
 * them. */
static void advise_on_dates(struct mr_binder *binder, mr_expressions operands)
{
    struct mr_error *error = binder->builder.error;
    if (strstr(error->message, " date") == NULL && strstr(error->message, " timestamp") == NULL)
        return;
    MR_EACH(each, operands) {
        const struct mr_expression *operand = *each;
        const struct mr_lineage *lineage =
            operand->kind == MR_COLUMN ? mr_lineage_of(binder, operand->column) : NULL;
        if (lineage != NULL && lineage->table != NULL && operand->type.kind == MR_TYPE_NUMBER) {
            mr_error_append(error,
                            "; if it holds dates such as 20230512, read it with read_csv(PATH, "
                            "types = {'%.100s': 'date'})",
                            lineage->table->columns.items[lineage->field].name);
            return;
        }
        if (operand->kind == MR_CONSTANT && operand->type.kind == MR_TYPE_TEXT &&
            !operand->constant.is_null &&
            mr_row_label((mr_slices){
                &(struct mr_slice){operand->constant.text.data, operand->constant.text.size}, 1}) >=
                MR_LOOSE_LABEL) {
            mr_error_append(error, "; --drop-totals passes over rows of totals");
            return;
        }
    }
}

const struct mr_expression *mr_bind_fail_building(struct mr_binder *binder, struct mr_span span,
                                                  mr_expressions operands)
{
    const struct mr_error *error = binder->builder.error;
    if (!binder->has_failed) {
        advise_on_dates(binder, operands);
        binder->bound->has_type_error = true;
        binder->bound->misfit_table = NULL;
    }
    if (!binder->has_failed && binder->builder.misfit != NULL) {
        mr_expression_walk(binder->builder.misfit, seek_odd_column, binder);
        MR_EACH(operand, operands)
            mr_expression_walk(*operand, seek_odd_column, binder);
    }
    return mr_bind_fail(binder, error->span.end > 0 ? error->span : span, "%s", error->message);
}

bool mr_bind_descend(struct mr_binder *binder, struct mr_span span)
{
    if (++binder->depth > MR_EXPRESSION_DEPTH_MAX)
        mr_bind_fail(binder, span,
                     "with its views and WITH queries, this is nested deeper than the limit of %d",
                     MR_EXPRESSION_DEPTH_MAX);
    mr_bind_charge(binder, 1, span);
    return !binder->has_failed;
}

void mr_bind_charge(struct mr_binder *binder, size_t size, struct mr_span span)
{
    binder->size += size;
    if (binder->size > SIZE_LIMIT)
        mr_bind_fail(binder, span,
                     "with its views written out, the plan is larger than the limit of %d parts",
                     SIZE_LIMIT);
}

struct mr_typed_column mr_bind_new_column(struct mr_binder *binder, struct mr_type type)
{
    return (struct mr_typed_column){++binder->last_id, type};
}

struct mr_lineage *mr_lineage_of(struct mr_binder *binder, mr_column_id id)
{
    while (binder->lineages.count <= id)
        *MR_PUSH(binder->arena, binder->lineages) = (struct mr_lineage){0};
    return &binder->lineages.items[id];
}

void mr_bind_note_ordered(struct mr_binder *binder, const struct mr_expression *value)
{
    const struct mr_column_facts *facts = mr_facts_of(binder, value);
    if (!facts->has_few_odd_cells)
        return;
    struct mr_lineage lineage = *mr_lineage_of(binder, value->column);
    const char *warning = mr_arena_format(
        binder->arena,
        "the column %s is ordered as text, since some of its cells are no %s (the first is %s); "
        "set its type with read_csv(PATH, types = {...})",
        MR_SHOW(mr_slice_of(lineage.table->columns.items[lineage.field].name)),
        mr_type_name(binder->arena, (struct mr_type){facts->usual_kind}), facts->odd_cell);
    MR_EACH(given, binder->bound->warnings)
        if (strcmp(*given, warning) == 0)
            return;
    *MR_PUSH(binder->arena, binder->bound->warnings) = warning;
}

static const struct mr_statement *find_query(struct mr_binder *binder)
{
    const struct mr_statement *query = NULL;
    MR_EACH(statement, binder->script->statements) {
        bool changes_view =
            statement->view != NULL && mr_sql_find_view(binder->views, statement->view->name.text);
        if (query != NULL && (mr_statement_gives_rows(statement) || changes_view))
            mr_bind_fail(binder, statement->span,
                         "a job runs one query, with its views; mrctl sql runs longer scripts");
        else if (mr_statement_gives_rows(statement))
            query = statement;
        else if (mr_sql_define(binder->arena, &binder->views, statement, binder->error) != 0)
            binder->has_failed = true;
        if (binder->has_failed)
            return NULL;
    }
    if (query == NULL)
        mr_bind_fail(binder, (struct mr_span){0}, "there is no query to run");
    return query;
}

static bool is_limited_sort(const struct mr_relation *relation)
{
    return relation->kind == MR_LIMIT && mr_input_of(relation)->kind == MR_SORT;
}

int mr_sql_bind(struct mr_arena *arena, const struct mr_script *script,
                const struct mr_catalog *catalog, struct mr_bound_query *bound,
                struct mr_error *error)
{
    struct mr_error building = {0};
    struct mr_binder binder = {arena,
                               script,
                               catalog,
                               bound,
                               error,
                               .builder = {.arena = arena,
                                           .error = &building,
                                           .now = catalog->now,
                                           .time_zone = catalog->time_zone}};
    *bound = (struct mr_bound_query){0};
    const struct mr_statement *statement = find_query(&binder);
    struct mr_rows rows =
        statement != NULL ? mr_bind_query(&binder, NULL, statement->query) : (struct mr_rows){0};
    if (statement == NULL || binder.has_failed) {
        bound->misfit_table = bound->has_type_error ? bound->misfit_table : NULL;
        mr_sql_mark(script->text, error->span, error);
        return -1;
    }
    mr_note_unneeded_zeros(&binder);
    bound->is_sorted = rows.order.count > 0 || !mr_has_fixed_order(rows.relation, false);
    if (bound->is_sorted && !is_limited_sort(rows.relation))
        rows.relation = mr_bind_sort(&binder, rows);
    bound->kind = statement->kind;
    bound->plan = mr_relation_select(arena, rows.relation, rows.columns);
    bound->names = rows.names;
    bound->last_id = binder.last_id;
    return 0;
}
