#include "common/table/scope.h"

#include <stdlib.h>

#include "common/format/result.h"
#include "common/format/text/cell.h"
#include "common/format/text/recorded_types.h"
#include "common/format/text/text_format.h"
#include "common/text/utf8.h"

/* The rules for a cell that no file's layout describes. */
static const struct mr_layout plain_layout = {.width = 1, .marks = ".", .is_mark_known = true};

static bool is_text(const struct mr_table *table)
{
    return table->options.from == MR_INPUT_CSV || table->options.from == MR_INPUT_XLSX;
}

bool mr_is_bound_by_file(const struct mr_table *table)
{
    return is_text(table) && !table->options.union_by_name;
}

bool mr_has_written_lines(const struct mr_table *table)
{
    return mr_is_bound_by_file(table) && table->options.from == MR_INPUT_CSV;
}

static size_t count_named(mr_texts names, struct mr_slice name, size_t *place)
{
    size_t found = 0;
    for (int is_exact = 1; is_exact >= 0 && found == 0 && name.size > 0; is_exact--) {
        for (size_t i = 0; i < names.count; i++) {
            struct mr_slice other = mr_slice_of(names.items[i]);
            if (is_exact ? mr_slice_equal(name, other) : mr_utf8_equal_ignoring_case(name, other)) {
                *place = i;
                found++;
            }
        }
    }
    return found;
}

size_t mr_count_columns_named(const struct mr_layout *layout, struct mr_slice name, size_t *column)
{
    return count_named(layout->names, name, column);
}

struct mr_row_scope *mr_row_scope_new(struct mr_arena *arena, const struct mr_request *request,
                                      const struct mr_layout *layout, const struct mr_table *table,
                                      struct mr_error *error)
{
    static const struct mr_table unknown = {
        &mr_text_format, {.from = MR_INPUT_CSV}, .is_certain = true};
    struct mr_row_scope *scope = MR_NEW(arena, struct mr_row_scope);
    *scope = (struct mr_row_scope){arena,
                                   error,
                                   {arena, error, .has_no_depth_limit = true},
                                   request,
                                   layout,
                                   table != NULL ? table : &unknown,
                                   mr_arena_allocate(arena, layout->width, 1)};
    for (size_t i = 0; i < scope->table->columns.count; i++)
        if (scope->table->facts[i].origin != MR_FROM_FILE)
            *MR_PUSH(arena, scope->path_columns) = scope->table->columns.items[i].name;
    scope->cells = MR_NEW_ARRAY(arena, struct mr_cell *, layout->width + scope->path_columns.count);
    return scope;
}

/* ---- Columns ---- */

static struct mr_type type_of_column(const struct mr_row_scope *scope, size_t column)
{
    if (column >= scope->layout->width)
        return MR_TYPE(TEXT);
    if (!mr_is_bound_by_file(scope->table))
        return scope->table->columns.items[column].type;
    return mr_recorded_type(scope->arena, mr_layout_recorded_type(scope->layout, column));
}

/* A layout in which the cell's column has the cell's name, for errors. */
static const struct mr_layout *renamed(struct mr_arena *arena, const struct mr_layout *layout,
                                       size_t place, const char *name)
{
    struct mr_layout *copy = MR_NEW(arena, struct mr_layout);
    *copy = *layout;
    copy->names = (mr_texts){MR_NEW_ARRAY(arena, const char *, layout->width), layout->width};
    copy->names.items[place] = name;
    return copy;
}

static struct mr_cell *outside_cell(struct mr_row_scope *scope, const char *name, size_t column)
{
    struct mr_layout rules = plain_layout;
    rules.date_order = scope->layout->date_order;
    rules.time_zone = scope->layout->time_zone;
    struct mr_cell *cell = MR_NEW(scope->arena, struct mr_cell);
    *cell = (struct mr_cell){name, column, .type = MR_TYPE(TEXT), MR_TYPE_UNRECORDED,
                             .layout = renamed(scope->arena, &rules, 0, name)};
    return cell;
}

struct mr_cell *mr_scope_column(struct mr_row_scope *scope, size_t column)
{
    const struct mr_layout *layout = scope->layout;
    struct mr_cell **cell = &scope->cells[column];
    if (*cell != NULL)
        return *cell;
    if (column >= layout->width)
        return *cell =
                   outside_cell(scope, scope->path_columns.items[column - layout->width], column);
    *cell = MR_NEW(scope->arena, struct mr_cell);
    **cell = (struct mr_cell){layout->names.count > 0 ? layout->names.items[column] : "",
                              column,
                              true,
                              .type = type_of_column(scope, column),
                              mr_layout_recorded_type(layout, column),
                              .layout = layout,
                              column};
    return *cell;
}

void mr_scope_use(struct mr_row_scope *scope, const struct mr_cell *cell, enum mr_column_use use)
{
    if (cell->column < scope->layout->width)
        scope->uses[cell->column] |= use;
}

/* `type` is that which expressions are to see. */
static const struct mr_expression *scan(struct mr_row_scope *scope, const struct mr_cell *cell,
                                        enum mr_column_reading reading, struct mr_type type)
{
    struct mr_typed_column vector = {(mr_column_id)scope->columns.count + 1, type};
    *MR_PUSH(scope->arena, scope->columns) =
        (struct mr_scan_column){cell->column, cell->path, reading, vector.id};
    *MR_PUSH(scope->arena, scope->vectors) = vector;
    return mr_column_expression(scope->arena, vector, (struct mr_span){0});
}

/* ---- Fields and items ---- */

/* A nested value is read with its type, so that the type that a result records for it holds. So is
 * a field that had no value in the sample, since it may yet nest. */
static bool is_read_typed(const struct mr_row_scope *scope, struct mr_type type)
{
    return mr_type_is_nested(type) || (type.kind == MR_TYPE_NULL && !is_text(scope->table));
}

/* The size of the longest start of `name` that names a nested column, or 0. */
static size_t find_root(const struct mr_row_scope *scope, struct mr_slice name, size_t *column)
{
    if (mr_is_bound_by_file(scope->table) && scope->layout->types.count == 0)
        return 0;
    for (size_t size = name.size; size-- > 1;)
        if ((name.data[size] == '.' || name.data[size] == '[') &&
            count_named(scope->layout->names, (struct mr_slice){name.data, size}, column) == 1 &&
            is_read_typed(scope, type_of_column(scope, *column)))
            return size;
    return 0;
}

/* Takes `.field`, `[2]` or `['key']` from the start of `rest`. False if none stands there. */
static bool take_step(struct mr_slice *rest, struct mr_slice *step, bool *is_index)
{
    *is_index = mr_slice_skip(rest, "[");
    if (!*is_index && !mr_slice_skip(rest, "."))
        return false;
    size_t size = 0;
    while (size < rest->size && strchr(*is_index ? "]" : ".[", rest->data[size]) == NULL)
        size++;
    *step = mr_slice_trim((struct mr_slice){rest->data, size});
    *rest = mr_slice_from(*rest, size);
    if (*is_index && !mr_slice_skip(rest, "]"))
        return false;
    if (*is_index && step->size > 1 && step->data[0] == '\'' &&
        step->data[step->size - 1] == '\'') {
        *step = (struct mr_slice){step->data + 1, step->size - 2};
        *is_index = false;
    }
    return step->size > 0;
}

static int refuse_step(struct mr_row_scope *scope, const struct mr_cell *cell, struct mr_slice step)
{
    return mr_fail(scope->error, MR_ERROR_USAGE, "%s: there is no %s in a value of the type %.600s",
                   cell->name, MR_SHOW(step), mr_type_name(scope->arena, cell->type));
}

static int follow_step(struct mr_row_scope *scope, struct mr_cell *cell, struct mr_slice step,
                       bool is_index)
{
    struct mr_type type = cell->type;
    if (type.kind == MR_TYPE_STRUCT && cell->item == NULL) {
        size_t field = mr_field_place(type, step);
        if (field == type.member_count)
            return refuse_step(scope, cell, step);
        *MR_PUSH(scope->arena, cell->path) = type.members[field].name;
        cell->type = type.members[field].type;
        return 0;
    }
    char *end, *digits = mr_arena_copy(scope->arena, step);
    long long index = strtoll(digits, &end, 10);
    bool is_list = type.kind == MR_TYPE_LIST;
    if (!mr_type_is_nested(type) || (is_list && (!is_index || *end != '\0')))
        return refuse_step(scope, cell, step);
    const struct mr_expression *whole =
        cell->item != NULL ? cell->item : scan(scope, cell, MR_READ_TYPED, type);
    const struct mr_expression *key =
        is_list ? mr_integer_constant(scope->arena, index) : mr_text_constant(scope->arena, step);
    cell->item = mr_build_call(&scope->builder, "[]", MR_ARGUMENTS(whole, key), whole->span);
    if (cell->item == NULL)
        return refuse_step(scope, cell, step);
    cell->type = cell->item->type;
    return 0;
}

static struct mr_cell *part_of_column(struct mr_row_scope *scope, struct mr_slice name,
                                      size_t root_size, size_t column)
{
    struct mr_cell *cell = MR_NEW(scope->arena, struct mr_cell);
    *cell = (struct mr_cell){mr_arena_copy(scope->arena, name), column,
                             .type = type_of_column(scope, column), .place = column};
    struct mr_layout rules = *scope->layout;
    for (struct mr_slice rest = mr_slice_from(name, root_size), step; rest.size > 0;) {
        bool is_index;
        if (!take_step(&rest, &step, &is_index)) {
            mr_error_set(scope->error, MR_ERROR_USAGE,
                         "%s: write a field as user.city, and an item as tags[1]", cell->name);
            return NULL;
        }
        if (follow_step(scope, cell, step, is_index) != 0)
            return NULL;
    }
    bool is_printed = cell->item != NULL || scope->table->options.from != MR_INPUT_JSONL;
    if (is_printed && cell->type.kind != MR_TYPE_TEXT)
        rules.marks = ".";
    bool is_sure = mr_type_is_nested(cell->type) || cell->type.kind == MR_TYPE_TEXT;
    cell->recorded_type = is_sure ? mr_record_type(scope->arena, cell->type) : MR_TYPE_UNRECORDED;
    cell->layout = renamed(scope->arena, &rules, column, cell->name);
    return cell;
}

/* ---- Names ---- */

/* The files' own come first. */
static size_t count_columns(const struct mr_row_scope *scope, struct mr_slice name, size_t *column)
{
    size_t found = count_named(scope->layout->names, name, column);
    if (found == 0 && (found = count_named(scope->path_columns, name, column)) > 0)
        *column += scope->layout->width;
    return found;
}

bool mr_scope_has_name(const struct mr_row_scope *scope, struct mr_slice name)
{
    size_t column;
    if (count_columns(scope, name, &column) > 0)
        return true;
    size_t root_size = find_root(scope, name, &column);
    if (root_size == 0)
        return false;
    /* A field's name may hold a dash, but user.age-1 is a difference. */
    struct mr_row_scope trial = *scope;
    struct mr_error ignored;
    trial.error = trial.builder.error = &ignored;
    trial.columns = (mr_scan_columns){0};
    trial.vectors = (mr_typed_columns){0};
    const struct mr_cell *cell = part_of_column(&trial, name, root_size, column);
    return cell != NULL && cell->item == NULL;
}

static void refuse_name(const struct mr_row_scope *scope, struct mr_slice name, size_t found)
{
    if (found > 1)
        mr_error_set(scope->error, MR_ERROR_USAGE,
                     "%zu columns are named %s; use a column's number, or --columns", found,
                     MR_SHOW(name));
    else if (scope->layout->names.count == 0)
        mr_error_set(scope->error, MR_ERROR_USAGE,
                     "no column is named %s; without a header, --columns gives the names",
                     MR_SHOW(name));
    else
        mr_error_set(scope->error, MR_ERROR_USAGE, "no column is named %s; the columns are %.600s",
                     MR_SHOW(name), mr_texts_join(scope->arena, scope->layout->names, ", "));
}

struct mr_cell *mr_scope_named(struct mr_row_scope *scope, struct mr_slice name)
{
    if (scope->layout->width == 0)
        return outside_cell(scope, mr_arena_copy(scope->arena, name), SIZE_MAX);
    size_t column, found = count_columns(scope, name, &column);
    size_t root_size = found == 0 ? find_root(scope, name, &column) : 0;
    if (found != 1 && root_size == 0) {
        refuse_name(scope, name, found);
        return NULL;
    }
    struct mr_cell *cell = found == 1 ? mr_scope_column(scope, column)
                                      : part_of_column(scope, name, root_size, column);
    if (cell != NULL)
        mr_scope_use(scope, cell, MR_USED_BY_NAME);
    return cell;
}

struct mr_cell *mr_scope_numbered(struct mr_row_scope *scope, struct mr_slice digits)
{
    if (scope->layout->width == 0)
        return mr_scope_named(scope, digits);
    char *end, *copy = mr_arena_copy(scope->arena, digits);
    size_t column = strtoull(copy, &end, 10) - 1;
    if (!mr_is_digit(copy[0]) || *end != '\0' || column >= scope->layout->width) {
        mr_error_set(scope->error, MR_ERROR_USAGE,
                     "there is no column %s: they run from 1 to %zu; backticks quote a name",
                     MR_SHOW(digits), (size_t)scope->layout->width);
        return NULL;
    }
    scope->uses[column] |= MR_USED_BY_POSITION;
    return mr_scope_column(scope, column);
}

/* ---- Reading ---- */

const struct mr_expression *mr_cell_text(struct mr_row_scope *scope, struct mr_cell *cell)
{
    if (cell->text != NULL)
        return cell->text;
    if (cell->item != NULL)
        return cell->text = mr_known_call(scope->arena, "concat", MR_ARGUMENTS(cell->item));
    return cell->text =
               scan(scope, cell, is_read_typed(scope, cell->type) ? MR_READ_TYPED : MR_READ_TEXT,
                    MR_TYPE(TEXT));
}

const struct mr_expression *mr_cell_stored_number(struct mr_row_scope *scope,
                                                  const struct mr_cell *cell)
{
    if (cell->type.kind != MR_TYPE_NUMBER || cell->item != NULL)
        return cell->type.kind == MR_TYPE_NUMBER ? cell->item : NULL;
    return scope->table->options.from == MR_INPUT_PARQUET
               ? scan(scope, cell, MR_READ_NUMBER, MR_TYPE(NUMBER))
               : NULL;
}

/* As the text format knows the columns of this file. */
static mr_texts unique_names(struct mr_row_scope *scope)
{
    if (scope->unique_names.count == 0)
        scope->unique_names = mr_column_names(scope->arena, scope->layout, NULL);
    return scope->unique_names;
}

/* The place of a column among those of the whole input, or MR_NO_NAME. */
static size_t field_of(struct mr_row_scope *scope, size_t column)
{
    const struct mr_table *table = scope->table;
    if (column >= scope->layout->width || table->columns.count == 0)
        return MR_NO_NAME;
    if (!mr_is_bound_by_file(table))
        return column;
    struct mr_slice name = mr_slice_of(unique_names(scope).items[column]);
    for (size_t field = 0; field < table->columns.count; field++)
        if (mr_utf8_equal_ignoring_case(name, mr_slice_of(table->columns.items[field].name)))
            return field;
    return MR_NO_NAME;
}

struct mr_number_facts mr_cell_number_facts(struct mr_row_scope *scope, const struct mr_cell *cell)
{
    struct mr_number_facts known = {mr_layout_currency(cell->layout, cell->place),
                                    cell->type.kind == MR_TYPE_DOUBLE};
    size_t field = field_of(scope, cell->column);
    if (field == MR_NO_NAME)
        return known;
    const struct mr_column_facts *facts = &scope->table->facts[field];
    known.currency = known.currency != MR_NO_CURRENCY ? known.currency : facts->currency;
    known.is_inexact |= scope->table->columns.items[field].type.kind == MR_TYPE_DOUBLE ||
                        facts->usual_kind == MR_TYPE_DOUBLE;
    return known;
}

bool mr_scope_shows_text(struct mr_row_scope *scope, size_t column)
{
    size_t field = field_of(scope, column);
    return field != MR_NO_NAME && scope->table->columns.items[field].type.kind == MR_TYPE_TEXT;
}

struct mr_span mr_scope_span(struct mr_row_scope *scope, const char *subject)
{
    uint32_t begin = (uint32_t)scope->subjects.count;
    *MR_PUSH(scope->arena, scope->subjects) = subject;
    return (struct mr_span){begin, begin + 1};
}

const struct mr_table *mr_scope_scanned_table(struct mr_row_scope *scope)
{
    const struct mr_table *whole = scope->table;
    if (!mr_is_bound_by_file(whole))
        return whole;
    size_t width = scope->layout->width, paths = scope->path_columns.count;
    struct mr_table *own = MR_NEW(scope->arena, struct mr_table);
    *own = (struct mr_table){whole->format, whole->options,
                             .facts =
                                 MR_NEW_ARRAY(scope->arena, struct mr_column_facts, width + paths),
                             .is_certain = true};
    for (size_t column = 0; column < width; column++)
        *MR_PUSH(scope->arena, own->columns) =
            (struct mr_column){unique_names(scope).items[column], type_of_column(scope, column)};
    for (size_t field = whole->columns.count - paths; field < whole->columns.count; field++) {
        own->facts[own->columns.count] = whole->facts[field];
        *MR_PUSH(scope->arena, own->columns) = whole->columns.items[field];
    }
    return own;
}
