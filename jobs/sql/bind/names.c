/* What a name means: a column, else an alias, and else the same in each query further out. */
#include "common/text/spelling.h"
#include "common/text/utf8.h"
#include "jobs/sql/bind/block.h"

/* Functions that SQL calls without brackets. */
static const char *const bare_functions[] = {"current_date", "current_timestamp", "localtimestamp"};

bool mr_same_name(const char *a, const char *b)
{
    return mr_utf8_equal_ignoring_case(mr_slice_of(a), mr_slice_of(b));
}

uint64_t mr_name_hash(const char *name)
{
    struct mr_buffer folded = {0};
    mr_utf8_lowercase(&folded, mr_slice_of(name));
    uint64_t hash = 0;
    for (size_t i = 0; i < folded.size; i++)
        hash = hash * 131 + (unsigned char)folded.data[i];
    mr_buffer_free(&folded);
    return hash;
}

static bool is_in_table(const struct mr_visible *column, const char *table)
{
    return column->table != NULL && mr_same_name(column->table, table);
}

static void fail_ambiguous(struct mr_binder *binder, struct mr_name name,
                           const struct mr_visible *a, const struct mr_visible *b)
{
    if (a->table != NULL && b->table != NULL && !mr_same_name(a->table, b->table))
        mr_bind_fail(binder, name.span, "%s is ambiguous: it is a column of %s and of %s",
                     MR_SHOW(mr_slice_of(name.text)), MR_SHOW(mr_slice_of(a->table)),
                     MR_SHOW(mr_slice_of(b->table)));
    else
        mr_bind_fail(binder, name.span,
                     "%s is ambiguous; give each table a name of its own with AS",
                     MR_SHOW(mr_slice_of(name.text)));
}

struct mr_visible *mr_find_column(struct mr_binder *binder, mr_visibles columns, const char *table,
                                  struct mr_name name)
{
    uint64_t hash = mr_name_hash(name.text);
    struct mr_visible *found = NULL;
    MR_EACH(column, columns) {
        if (column->hash != hash || !mr_same_name(column->name, name.text) ||
            (table != NULL ? !is_in_table(column, table) : column->needs_table))
            continue;
        if (found == NULL || (found->is_hidden && !column->is_hidden))
            found = column;
        else if (found->is_hidden == column->is_hidden)
            fail_ambiguous(binder, name, found, column);
    }
    return found;
}

struct mr_item *mr_find_alias(const struct mr_block *block, const char *name)
{
    uint64_t hash = mr_name_hash(name);
    for (size_t i = block->aliases; i-- > 0;) {
        struct mr_item *item = &block->items.items[i];
        if (item->is_alias && item->hash == hash && mr_same_name(item->name, name))
            return item;
    }
    return NULL;
}

bool mr_has_table(mr_visibles columns, const char *table)
{
    MR_EACH(column, columns)
        if (is_in_table(column, table))
            return true;
    return false;
}

mr_texts mr_names_of_columns(struct mr_arena *arena, mr_visibles columns)
{
    mr_texts names = {0};
    MR_EACH(column, columns)
        if (!column->needs_table && !column->is_hidden)
            *MR_PUSH(arena, names) = column->name;
    return names;
}

/* After grouping, a column that is no key has no value, so an alias of its name is meant. As in
 * DuckDB, ORDER BY can still repeat a key `year(day) AS day`, and HAVING cannot. */
static bool is_lost_to_grouping(const struct mr_block *block, const struct mr_visible *column)
{
    if (!block->is_past_grouping || !mr_block_is_grouped(block))
        return false;
    struct mr_typed_column named = column->column;
    MR_EACH(key, block->keys)
        if (((*key)->kind == MR_COLUMN || !block->is_in_having) &&
            mr_names_any(*key, (mr_typed_columns){&named, 1}))
            return false;
    return true;
}

/* What the start of the path means in this block, and how many of its parts that took. */
static const struct mr_expression *look_up(struct mr_block *block, mr_texts path,
                                           struct mr_span span, size_t *taken)
{
    struct mr_binder *binder = block->binder;
    const struct mr_visible *column =
        path.count > 1 ? mr_find_column(binder, block->from.columns, path.items[0],
                                        (struct mr_name){path.items[1], span})
                       : NULL;
    *taken = column != NULL ? 2 : 1;
    if (column != NULL)
        return mr_bind_mention(binder, column->column, span);
    const struct mr_item *alias = mr_find_alias(block, path.items[0]);
    column =
        mr_find_column(binder, block->from.columns, NULL, (struct mr_name){path.items[0], span});
    if (alias != NULL && (column == NULL || is_lost_to_grouping(block, column)))
        return mr_expression_at(binder->arena, alias->value, span);
    return column != NULL ? mr_bind_mention(binder, column->column, span) : NULL;
}

/* In `item.price`, a table further out comes before a column `item` that has no fields. */
static bool is_outer_table(const struct mr_block *block, const char *name)
{
    while ((block = block->outer) != NULL)
        if (mr_has_table(block->from.columns, name))
            return true;
    return false;
}

static void fail_unknown(struct mr_block *innermost, mr_texts path, struct mr_span span)
{
    struct mr_binder *binder = innermost->binder;
    const char *first = path.items[0];
    mr_texts known = {0}, tables = {0}, in_table = {0};
    for (const struct mr_block *block = innermost; block != NULL; block = block->outer) {
        MR_EACH(column, block->from.columns) {
            if (!column->needs_table && !column->is_hidden)
                *MR_PUSH(binder->arena, known) = column->name;
            if (is_in_table(column, first) && !column->is_hidden)
                *MR_PUSH(binder->arena, in_table) = column->name;
            if (column->table != NULL &&
                (tables.count == 0 || tables.items[tables.count - 1] != column->table))
                *MR_PUSH(binder->arena, tables) = column->table;
        }
        for (size_t i = 0; i < block->aliases; i++)
            if (block->items.items[i].is_alias)
                *MR_PUSH(binder->arena, known) = block->items.items[i].name;
    }
    if (path.count == 1)
        mr_bind_fail_unknown(binder, "column", (struct mr_name){first, span}, known);
    else if (in_table.count > 0)
        mr_bind_fail_unknown(binder, "column", (struct mr_name){path.items[1], span}, in_table);
    else
        mr_bind_fail_unknown(binder, "table or column", (struct mr_name){first, span},
                             mr_nearest_name(known, first) != NULL ? known : tables);
    if (path.count == 1 && binder->script->text.data[span.begin] == '"' &&
        mr_nearest_name(known, first) == NULL)
        mr_error_append(binder->error, "; text stands in single quotes");
}

const struct mr_expression *mr_bind_name(struct mr_block *innermost, mr_texts path,
                                         struct mr_span span)
{
    struct mr_binder *binder = innermost->binder;
    struct mr_block *block = innermost;
    do {
        size_t taken;
        const struct mr_expression *value = look_up(block, path, span, &taken);
        if (value == NULL || (taken == 1 && path.count > 1 && !mr_type_is_nested(value->type) &&
                              is_outer_table(block, path.items[0])))
            continue;
        block->last_named = ++binder->clock;
        for (; taken < path.count; taken++) {
            const struct mr_expression *field =
                mr_text_constant(binder->arena, mr_slice_of(path.items[taken]));
            value = mr_bind_operation(binder, ".", MR_ARGUMENTS(value, field), span);
        }
        return value;
    } while ((block = block->outer) != NULL);
    for (size_t i = 0; path.count == 1 && i < MR_COUNT(bare_functions); i++)
        if (mr_same_name(path.items[0], bare_functions[i]))
            return mr_bind_operation(binder, bare_functions[i], (mr_expressions){0}, span);
    if (!binder->has_failed)
        fail_unknown(innermost, path, span);
    return mr_null_constant(binder->arena, MR_TYPE(NULL));
}

void mr_make_names_distinct(struct mr_arena *arena, mr_texts names)
{
    struct taken {
        uint64_t hash;
        unsigned repeats;
    } *taken = MR_NEW_ARRAY(arena, struct taken, names.count);
    for (size_t i = 0; i < names.count; i++) {
        const char *wanted = names.items[i];
        struct taken *first = NULL;
        taken[i].hash = mr_name_hash(wanted);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (taken[earlier].hash != taken[i].hash ||
                !mr_same_name(names.items[earlier], names.items[i]))
                continue;
            first = first != NULL ? first : &taken[earlier];
            names.items[i] = mr_arena_format(arena, "%s_%u", wanted, ++first->repeats);
            taken[i].hash = mr_name_hash(names.items[i]);
            earlier = SIZE_MAX; /* the new name may be taken too, so start again */
        }
    }
}
