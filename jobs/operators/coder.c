#include "jobs/operators/coder.h"

#include "common/format/table.h"
#include "jobs/operators/window/function.h"

uint64_t mr_code_number(struct mr_coder *coder, uint64_t number)
{
    if (mr_is_unpacking(coder))
        return mr_unpack_number(&coder->from);
    mr_pack_number(coder->into, number);
    return number;
}

size_t mr_code_count(struct mr_coder *coder, size_t count)
{
    return mr_is_unpacking(coder) ? mr_unpack_count(&coder->from) : mr_code_number(coder, count);
}

void mr_code_double(struct mr_coder *coder, double *number)
{
    mr_store64(number, mr_code_number(coder, mr_load64(number)));
}

void mr_code_bytes(struct mr_coder *coder, struct mr_slice *bytes)
{
    if (mr_is_unpacking(coder))
        *bytes = mr_unpack_bytes(&coder->from);
    else
        mr_pack_bytes(coder->into, bytes->size > 0 ? *bytes : MR_EMPTY);
}

void mr_code_text(struct mr_coder *coder, const char **text)
{
    if (mr_is_unpacking(coder))
        *text = mr_unpack_text(&coder->from);
    else
        mr_pack_text(coder->into, *text);
}

void mr_code_numbers(struct mr_coder *coder, mr_numbers *numbers)
{
    MR_CODE_LENGTH(coder, *numbers);
    MR_EACH(number, *numbers)
        MR_CODE(coder, *number);
}

void mr_code_slices(struct mr_coder *coder, mr_slices *slices)
{
    MR_CODE_LENGTH(coder, *slices);
    MR_EACH(slice, *slices)
        mr_code_bytes(coder, slice);
}

void mr_code_texts(struct mr_coder *coder, mr_texts *texts)
{
    MR_CODE_LENGTH(coder, *texts);
    MR_EACH(text, *texts)
        mr_code_text(coder, text);
}

void mr_code_ids(struct mr_coder *coder, mr_column_ids *ids)
{
    MR_CODE_LENGTH(coder, *ids);
    MR_EACH(id, *ids)
        MR_CODE(coder, *id);
}

void mr_code_sort_keys(struct mr_coder *coder, mr_sort_keys *keys)
{
    MR_CODE_LENGTH(coder, *keys);
    MR_EACH(key, *keys) {
        MR_CODE(coder, key->column);
        MR_CODE(coder, key->is_descending);
        MR_CODE(coder, key->has_nulls_first);
    }
}

static void code_type(struct mr_coder *coder, struct mr_type *type)
{
    if (mr_is_unpacking(coder))
        *type = mr_unpack_type(&coder->from);
    else
        mr_pack_type(coder->into, *type);
}

void mr_code_columns(struct mr_coder *coder, mr_columns *columns)
{
    MR_CODE_LENGTH(coder, *columns);
    MR_EACH(column, *columns) {
        mr_code_text(coder, &column->name);
        code_type(coder, &column->type);
    }
}

static void code_typed_column(struct mr_coder *coder, struct mr_typed_column *column)
{
    MR_CODE(coder, column->id);
    code_type(coder, &column->type);
}

static void code_typed_columns(struct mr_coder *coder, mr_typed_columns *columns)
{
    MR_CODE_LENGTH(coder, *columns);
    MR_EACH(column, *columns)
        code_typed_column(coder, column);
}

static void code_span(struct mr_coder *coder, struct mr_span *span)
{
    MR_CODE(coder, span->begin);
    MR_CODE(coder, span->end);
}

static void code_expression(struct mr_coder *coder, const struct mr_expression **expression)
{
    if (mr_is_unpacking(coder))
        *expression = mr_unpack_expression(&coder->from);
    else
        mr_pack_expression(coder->into, *expression);
}

static void code_expressions(struct mr_coder *coder, mr_expressions *expressions)
{
    MR_CODE_LENGTH(coder, *expressions);
    MR_EACH(expression, *expressions)
        code_expression(coder, expression);
}

/* A row of a table of functions, or NULL. */
static const void *code_function(struct mr_coder *coder, const void *row, const void *table,
                                 size_t count, size_t size)
{
    if (!mr_is_unpacking(coder)) {
        size_t offset = row != NULL ? (size_t)((const char *)row - (const char *)table) : 0;
        mr_pack_number(coder->into, row != NULL ? offset / size : count);
        return row;
    }
    size_t index = mr_unpack_at_most(&coder->from, count);
    return index < count ? (const char *)table + index * size : NULL;
}

static void code_call(struct mr_coder *coder, struct mr_aggregate_call *call)
{
    call->function = code_function(coder, call->function, mr_aggregate_functions,
                                   mr_aggregate_function_count, sizeof *call->function);
    mr_code_ids(coder, &call->arguments);
    code_expressions(coder, &call->constants);
    MR_CODE(coder, call->filter);
    mr_code_sort_keys(coder, &call->order);
    MR_CODE(coder, call->is_distinct);
    code_typed_column(coder, &call->result);
    code_span(coder, &call->span);
}

static void code_scan(struct mr_coder *coder, struct mr_relation *relation)
{
    if (mr_is_unpacking(coder))
        relation->scan.table = mr_unpack_table(&coder->from);
    else
        mr_pack_table(coder->into, relation->scan.table);
    mr_code_numbers(coder, &relation->scan.fields);
    MR_CODE_LENGTH(coder, relation->scan.paths);
    MR_EACH(path, relation->scan.paths)
        mr_code_texts(coder, path);
    code_expressions(coder, &relation->scan.filters);
    mr_code_ids(coder, &relation->scan.keys);
    MR_CODE(coder, relation->scan.wants_all_fields);
    MR_CODE(coder, relation->scan.input);
}

static void code_aggregate(struct mr_coder *coder, struct mr_relation *relation)
{
    mr_code_ids(coder, &relation->aggregate.keys);
    MR_CODE_LENGTH(coder, relation->aggregate.calls);
    MR_EACH(call, relation->aggregate.calls)
        code_call(coder, call);
    MR_CODE(coder, relation->aggregate.phase);
    code_typed_columns(coder, &relation->aggregate.operands);
}

static void code_join(struct mr_coder *coder, struct mr_relation *relation)
{
    MR_CODE(coder, relation->join.kind);
    MR_CODE_LENGTH(coder, relation->join.keys);
    MR_EACH(key, relation->join.keys) {
        MR_CODE(coder, key->left);
        MR_CODE(coder, key->right);
        MR_CODE(coder, key->matches_null);
        MR_CODE(coder, key->is_membership);
    }
    code_expressions(coder, &relation->join.conditions);
    MR_CODE(coder, relation->join.mark);
    MR_CODE(coder, relation->join.builds_left);
    MR_CODE(coder, relation->join.has_bloom_filter);
}

static void code_offset(struct mr_coder *coder, const struct mr_expression **offset)
{
    if (mr_code_number(coder, *offset != NULL))
        code_expression(coder, offset);
}

static void code_window(struct mr_coder *coder, struct mr_relation *relation)
{
    mr_code_ids(coder, &relation->window.partition);
    mr_code_sort_keys(coder, &relation->window.order);
    mr_code_ids(coder, &relation->window.ties);
    MR_CODE_LENGTH(coder, relation->window.calls);
    MR_EACH(call, relation->window.calls) {
        call->function = code_function(coder, call->function, mr_window_functions,
                                       mr_window_function_count, sizeof *call->function);
        code_call(coder, &call->call);
        MR_CODE(coder, call->frame.is_range);
        MR_CODE(coder, call->frame.start.edge);
        code_offset(coder, &call->frame.start.offset);
        MR_CODE(coder, call->frame.end.edge);
        code_offset(coder, &call->frame.end.offset);
        MR_CODE(coder, call->ignores_nulls);
    }
}

static void code_details(struct mr_coder *coder, struct mr_relation *relation)
{
    switch (relation->kind) {
    case MR_SCAN:
        code_scan(coder, relation);
        break;
    case MR_VALUES:
        code_expressions(coder, &relation->values.cells);
        MR_CODE(coder, relation->values.rows);
        break;
    case MR_FILTER:
        code_expressions(coder, &relation->conditions);
        break;
    case MR_PROJECT:
        code_expressions(coder, &relation->projection);
        break;
    case MR_UNNEST:
        mr_code_ids(coder, &relation->unnest.lists);
        mr_code_ids(coder, &relation->unnest.items);
        break;
    case MR_AGGREGATE:
        code_aggregate(coder, relation);
        break;
    case MR_JOIN:
        code_join(coder, relation);
        break;
    case MR_WINDOW:
        code_window(coder, relation);
        break;
    case MR_SORT:
        mr_code_sort_keys(coder, &relation->sort.keys);
        MR_CODE(coder, relation->sort.group_keys);
        MR_CODE(coder, relation->sort.limit);
        MR_CODE(coder, relation->sort.is_unordered);
        MR_CODE(coder, relation->sort.is_partial);
        break;
    case MR_LIMIT:
        MR_CODE(coder, relation->limit.offset);
        MR_CODE(coder, relation->limit.count);
        break;
    case MR_UNION_ALL:
        break;
    case MR_SHARED:
        MR_CODE(coder, relation->shared.number);
        mr_code_ids(coder, &relation->shared.origins);
        break;
    case MR_EXCHANGE:
        MR_CODE(coder, relation->exchange.stage);
        MR_CODE(coder, relation->exchange.kind);
        mr_code_ids(coder, &relation->exchange.keys);
        mr_code_numbers(coder, &relation->exchange.places);
        MR_CODE(coder, relation->exchange.is_broadcast);
        break;
    case MR_BLOOM_FILTER:
        MR_CODE(coder, relation->bloom.stage);
        mr_code_ids(coder, &relation->bloom.keys);
        break;
    }
}

void mr_code_relation(struct mr_coder *coder, struct mr_relation **tree)
{
    if (!mr_code_number(coder, *tree != NULL))
        return;
    if (*tree == NULL)
        *tree = MR_NEW(coder->from.arena, struct mr_relation);
    struct mr_relation *relation = *tree;
    MR_CODE(coder, relation->kind);
    code_typed_columns(coder, &relation->columns);
    code_span(coder, &relation->span);
    mr_code_double(coder, &relation->rows);
    mr_code_double(coder, &relation->selectivity);
    MR_CODE(coder, relation->source);
    MR_CODE(coder, relation->edge);
    code_details(coder, relation);
    MR_CODE_LENGTH(coder, relation->inputs);
    MR_EACH(input, relation->inputs)
        mr_code_relation(coder, input);
}

int mr_coder_check(const struct mr_coder *coder, struct mr_error *error)
{
    if (coder->from.is_damaged || coder->from.rest.size > 0)
        return mr_fail(error, MR_ERROR_SYSTEM, "the query's plan is damaged, or of another build");
    return 0;
}
