#include "common/table/input.h"

#include "common/expression/evaluator.h"
#include "common/format/folders.h"
#include "common/format/text/layouts.h"
#include "common/format/text/recorded_types.h"
#include "common/table/syntax.h"
#include "common/text/decoder.h"
#include "common/text/utf8.h"

#define FILENAME "filename"

struct settling {
    struct mr_arena *arena;
    const struct mr_request *request;
    const struct mr_table_source *source;
    mr_texts path_columns;
};

/* ---- Plain lines ---- */

static int settle_lines(struct mr_arena *arena, const struct mr_table_source *source,
                        struct mr_settled_input *input, struct mr_error *error)
{
    struct mr_layout_search search = {
        {&source->format}, source->own_folder, source->progress, source->owner};
    if (mr_layouts_settle(arena, source->files, &search, error) != 0)
        return -1;
    input->model = search.model;
    for (size_t i = 0; i < source->files.count; i++) {
        const struct mr_stored_file *file = &source->files.items[i];
        const struct mr_layout *layout = &search.files[i].layout;
        *MR_PUSH(arena, input->files) = (struct mr_table_file){
            *file, layout,
            mr_compression_of(file->path) == MR_PLAIN && mr_encoding_can_be_cut(layout->encoding)};
    }
    return 0;
}

/* ---- Tables ---- */

static void add_path_columns(struct mr_arena *arena, mr_texts names, struct mr_table *table)
{
    mr_columns_facts facts = {0};
    for (size_t i = 0; i < table->columns.count; i++)
        *MR_PUSH(arena, facts) = table->facts[i];
    MR_EACH(name, names) {
        *MR_PUSH(arena, table->columns) = (struct mr_column){*name, MR_TYPE(TEXT)};
        *MR_PUSH(arena, facts) = (struct mr_column_facts){
            strcmp(*name, FILENAME) == 0 ? MR_FROM_FILENAME : MR_FROM_FOLDER};
    }
    table->facts = facts.items;
}

static const struct mr_table *table_of_paths(struct mr_arena *arena, mr_texts names)
{
    struct mr_table *table = MR_NEW(arena, struct mr_table);
    table->options.from = MR_INPUT_CSV;
    add_path_columns(arena, names, table);
    return table;
}

static int find_uses(const void *owner, const struct mr_layout *layout, unsigned char *uses,
                     struct mr_error *error)
{
    const struct settling *settling = owner;
    struct mr_arena arena = {0};
    struct mr_bound_request bound;
    int result = mr_request_bind(&arena, settling->request, layout,
                                 table_of_paths(&arena, settling->path_columns), &bound, error);
    memcpy(uses, bound.scope->uses, layout->width);
    mr_arena_free(&arena);
    return result;
}

/* A guessed type may be wrong for a later cell, since a table job passes cells on unread. */
static bool is_sure(const struct mr_table *table, struct mr_type type)
{
    enum mr_input_kind from = table->options.from;
    if (mr_type_is_nested(type) || (from == MR_INPUT_PARQUET && table->is_certain))
        return true;
    return type.kind == MR_TYPE_TEXT && from != MR_INPUT_CSV && from != MR_INPUT_XLSX;
}

/* Text files that are read as one have one mark only if all of theirs agree. */
static const char *marks_of(struct mr_arena *arena, const struct mr_table *table)
{
    const char *marks = table->model.marks;
    if (marks != NULL)
        return strlen(marks) == 1 ? marks : "?";
    if (table->options.decimal != MR_MARK_COMMA)
        return ".";
    if (table->options.from != MR_INPUT_PARQUET)
        return ",";
    char *each = mr_arena_allocate(arena, table->columns.count + 1, 1);
    for (size_t i = 0; i < table->columns.count; i++)
        each[i] = table->columns.items[i].type.kind == MR_TYPE_TEXT ? ',' : '.';
    return each;
}

static struct mr_layout model_of(struct mr_arena *arena, const struct mr_table *table)
{
    const struct mr_layout *text = &table->model;
    if (mr_has_written_lines(table))
        return *text;
    struct mr_layout model = {.is_exact = true,
                              .separator = "\t",
                              .quotes = true,
                              .date_order = table->options.date_order,
                              .time_zone = table->options.time_zone,
                              .mixes_currencies = table->options.any_currency,
                              .is_mark_known = text->marks == NULL || text->is_mark_known};
    if (mr_is_bound_by_file(table)) {
        model.width = text->width;
        model.names = text->names;
        model.marks = text->marks;
        return model;
    }
    model.width = table->columns.count;
    model.marks = marks_of(arena, table);
    MR_EACH(column, table->columns) {
        *MR_PUSH(arena, model.names) = column->name;
        *MR_PUSH(arena, model.types) =
            is_sure(table, column->type) ? mr_record_type(arena, column->type) : MR_TYPE_UNRECORDED;
    }
    return model;
}

/* Under --union-by-name a file need not have the job's columns, so they do not tell its header. */
static int open_table(const struct settling *settling, mr_stored_files files,
                      struct mr_settled_input *input, struct mr_error *error)
{
    static const struct mr_layout none = {0};
    struct mr_arena *arena = settling->arena;
    const struct mr_request *request = settling->request;
    struct mr_expectation expected = {
        NULL, true, find_uses, settling, request->default_columns, request->synonyms};
    struct mr_table_source *source = MR_NEW(arena, struct mr_table_source);
    *source = *settling->source;
    source->files = files;
    source->has_only_own_columns = true;
    source->expected = source->format.union_by_name ? NULL : &expected;
    int result = mr_table_open(arena, source, &input->table, error);
    source->expected = NULL;
    if (result != 0)
        return -1;
    input->model = model_of(arena, input->table);
    input->files = input->table->files;
    input->notes = input->table->notes;
    MR_EACH(file, input->files)
        file->layout = file->layout != NULL ? file->layout : &none;
    add_path_columns(arena, settling->path_columns, input->table);
    return 0;
}

/* ---- The columns of paths ---- */

static bool mentions(const struct mr_request *request, const char *name)
{
    MR_EACH(wanted, request->wanted) {
        if (strcasestr(wanted->text, name) != NULL)
            return true;
        MR_EACH(operand, wanted->operands)
            if (strcasestr(*operand, name) != NULL)
                return true;
    }
    MR_EACH(condition, request->where)
        if (strcasestr(condition->text, name) != NULL)
            return true;
    return false;
}

static bool is_among(mr_texts names, struct mr_slice name)
{
    MR_EACH(other, names)
        if (mr_utf8_equal_ignoring_case(name, mr_slice_of(*other)))
            return true;
    return false;
}

static mr_texts mentioned_path_columns(const struct settling *settling)
{
    mr_texts names = {0};
    MR_EACH(file, settling->source->files) {
        struct mr_arena scratch = {0};
        mr_folder_columns folders = mr_folder_columns_of(&scratch, file->path);
        MR_EACH(folder, folders)
            if (!is_among(names, folder->name) && mentions(settling->request, folder->name.data) &&
                !mr_utf8_equal_ignoring_case(folder->name, mr_slice_of(FILENAME)))
                *MR_PUSH(settling->arena, names) = mr_arena_copy(settling->arena, folder->name);
        mr_arena_free(&scratch);
    }
    if (mentions(settling->request, FILENAME))
        *MR_PUSH(settling->arena, names) = FILENAME;
    return names;
}

static bool fits_first_file(const struct settling *settling, struct mr_settled_input *first)
{
    struct mr_table_source source = *settling->source;
    struct settling trial = *settling;
    struct mr_bound_request bound;
    struct mr_error ignored;
    mr_stored_files files = source.files;
    for (; files.count > 1 && files.items->size == 0; files.count--)
        files.items++;
    source.surveys.count = 0;
    trial.source = &source;
    return open_table(&trial, (mr_stored_files){files.items, 1}, first, &ignored) == 0 &&
           first->model.width > 0 &&
           mr_request_bind(settling->arena, settling->request, &first->model, first->table, &bound,
                           &ignored) == 0;
}

/* The job's names help to find a header, so they stand for the path's only if the file lacks them.
 */
static void choose_path_columns(struct settling *settling)
{
    mr_texts mentioned = mentioned_path_columns(settling);
    struct mr_settled_input first = {0};
    if (mentioned.count == 0 || settling->source->files.count == 0 ||
        fits_first_file(settling, &first))
        return;
    settling->path_columns = mentioned;
    if (!fits_first_file(settling, &first))
        return;
    settling->path_columns = (mr_texts){0};
    MR_EACH(name, mentioned)
        if (!is_among(first.model.names, mr_slice_of(*name)))
            *MR_PUSH(settling->arena, settling->path_columns) = *name;
}

/* A comparison that reads nothing but the columns of a path. */
struct path_test {
    const struct mr_table *table;
    struct mr_row_scope *scope;
    struct mr_evaluator *evaluator;
};

static bool open_path_test(const struct settling *settling, const struct mr_condition *condition,
                           struct path_test *test)
{
    struct mr_arena *arena = settling->arena;
    struct mr_layout *nameless = MR_NEW(arena, struct mr_layout);
    *nameless = (struct mr_layout){.width = 1,
                                   .marks = ".",
                                   .date_order = settling->source->format.date_order,
                                   .time_zone = settling->source->format.time_zone};
    const struct mr_expression *holds;
    test->scope = mr_row_scope_new(arena, settling->request, nameless,
                                   table_of_paths(arena, settling->path_columns),
                                   MR_NEW(arena, struct mr_error));
    if (mr_condition_bind(test->scope, condition, &holds) != 0 || test->scope->uses[0] != 0)
        return false;
    test->table = mr_scope_scanned_table(test->scope);
    test->evaluator = mr_evaluator_new(arena, test->scope->vectors, MR_ARGUMENTS(holds));
    return true;
}

/* A fault is left for a map to tell. */
static bool excludes(const struct path_test *test, const char *path)
{
    struct mr_arena scratch = {0};
    mr_scan_columns columns = test->scope->columns;
    struct mr_chunk row = {
        MR_NEW_ARRAY(&scratch, struct mr_vector, columns.count), columns.count, {NULL, 1}};
    struct mr_selection kept;
    int result = 0;
    for (size_t i = 0; result == 0 && i < columns.count; i++) {
        struct mr_scalar *value = MR_NEW(&scratch, struct mr_scalar);
        result = mr_path_value(&scratch, test->table, &columns.items[i], path, value,
                               test->scope->error);
        row.vectors[i] = mr_scalar_vector(value);
    }
    bool is_excluded = result == 0 &&
                       mr_evaluate_filter(test->evaluator, &row, &kept, test->scope->error) == 0 &&
                       kept.count == 0;
    mr_arena_free(&scratch);
    return is_excluded;
}

/* If none is left, the first stays, for the sake of its columns. */
static mr_stored_files prune(const struct settling *settling)
{
    mr_stored_files all = settling->source->files, files = all;
    MR_EACH(condition, settling->request->where) {
        struct path_test test;
        mr_stored_files kept = {0};
        if (settling->path_columns.count == 0 || !open_path_test(settling, condition, &test))
            continue;
        MR_EACH(file, files)
            if (!excludes(&test, file->path))
                *MR_PUSH(settling->arena, kept) = *file;
        files = kept;
    }
    return files.count > 0 ? files : (mr_stored_files){all.items, MR_MIN(all.count, 1)};
}

int mr_input_settle(struct mr_arena *arena, const struct mr_request *request,
                    const struct mr_table_source *source, struct mr_settled_input *input,
                    struct mr_error *error)
{
    *input = (struct mr_settled_input){0};
    if (!request->is_table)
        return settle_lines(arena, source, input, error);
    struct settling settling = {arena, request, source};
    choose_path_columns(&settling);
    return open_table(&settling, prune(&settling), input, error);
}
