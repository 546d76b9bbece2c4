#include "common/format/parquet/column_reader.h"

#include <inttypes.h>
#include <math.h>

#include "common/column/nested.h"
#include "common/column/parse.h"
#include "common/column/print.h"
#include "common/text/utf8.h"

/* Nothing tells how large a nested value is before it is put together, so a batch ends with the
 * value that takes it past this size. */
#define ASSEMBLED_BYTES (64 * MR_KIB)
#define FEW_LEAVES 10

static void release(void *object)
{
    struct mr_column_reader *reader = object;
    mr_vector_builder_free(&reader->assembled);
    mr_vector_builder_free(&reader->converted);
    mr_text_pool_free(&reader->unquoted);
}

static void follow_path(struct mr_column_reader *reader, const struct mr_parquet_field *root)
{
    const struct mr_parquet_field *field = mr_parquet_member(root, reader->column->name);
    mr_texts path = reader->column->wanted->path;
    for (; field != NULL && field->type.kind == MR_TYPE_STRUCT && path.count > 0; path.count--)
        field = mr_parquet_member(field, *path.items++);
    bool leads_nowhere = field == NULL || field->type.kind == MR_TYPE_NULL ||
                         (path.count > 0 && field->type.kind != MR_TYPE_MAP);
    reader->field = leads_nowhere ? NULL : field;
    reader->keys = path;
    reader->type = leads_nowhere    ? MR_TYPE(NULL)
                   : path.count > 0 ? reader->column->type
                                    : field->type;
}

void mr_column_reader_open(struct mr_column_reader *reader, struct mr_file_scan *scan,
                           const struct mr_parquet_file *file, const struct mr_file_column *column,
                           struct mr_zone *zone)
{
    *reader = (struct mr_column_reader){column, .scan = scan, .text = mr_buffer_new(scan->arena)};
    follow_path(reader, &file->schema.root);
    const struct mr_parquet_field *field = reader->field;
    if (field == NULL) {
        reader->nulls = mr_file_scan_nulls(scan, column->type);
        return;
    }
    reader->leaves = MR_NEW_ARRAY(scan->arena, struct mr_leaf_reader *, field->leaf_count);
    for (size_t i = 0; i < field->leaf_count; i++) {
        reader->leaves[i] = mr_leaf_reader_new(scan->arena, file, field->first_leaf + i,
                                               scan->capacity, zone, scan->request->budget);
        reader->leaves[i]->pages.is_frugal = scan->columns.count + field->leaf_count > FEW_LEAVES;
    }
    bool is_wanted_nested = reader->keys.count == 0 && mr_type_is_nested(column->type);
    if (mr_type_is_nested(field->type))
        reader->assembly =
            mr_assembly_new(scan->arena, field, is_wanted_nested ? column->type : field->type,
                            reader->leaves, file->stored->path);
    reader->is_as_stored = reader->assembly == NULL && field->type.kind == column->type.kind &&
                           (zone == NULL || !reader->leaves[0]->leaf->is_utc);
    mr_vector_builder_init(&reader->assembled, reader->type);
    mr_vector_builder_init(&reader->converted, column->type);
    mr_arena_defer(scan->arena, release, reader);
}

void mr_column_reader_start(struct mr_column_reader *reader, const struct mr_parquet_chunk *chunks)
{
    for (size_t i = 0; reader->field != NULL && i < reader->field->leaf_count; i++)
        mr_leaf_reader_start(reader->leaves[i], &chunks[reader->field->first_leaf + i]);
}

static int assemble(struct mr_column_reader *reader, size_t most, struct mr_error *error)
{
    mr_vector_builder_clear(&reader->assembled);
    mr_text_pool_clear(&reader->unquoted);
    reader->assembled_count = reader->given = 0;
    for (size_t size = 0; reader->assembled_count < most && size < ASSEMBLED_BYTES;
         reader->assembled_count++) {
        reader->text->size = 0;
        if (mr_assembly_next(reader->assembly, reader->text, error) != 0)
            return -1;
        struct mr_slice json = mr_buffer_slice(reader->text);
        size += json.size;
        MR_EACH(key, reader->keys)
            json = mr_json_member(json, mr_slice_of(*key), &reader->unquoted);
        mr_vector_append_scalar(&reader->assembled,
                                mr_scalar_of_json(reader->type, json, &reader->unquoted));
    }
    return 0;
}

int mr_column_reader_limit(struct mr_column_reader *reader, size_t *count, struct mr_error *error)
{
    if (reader->assembly != NULL) {
        if (reader->given == reader->assembled_count && assemble(reader, *count, error) != 0)
            return -1;
        *count = MR_MIN(*count, reader->assembled_count - reader->given);
    } else if (reader->field != NULL) {
        if (mr_leaf_reader_ready(reader->leaves[0], error) < 0)
            return -1;
        *count = MR_MIN(*count, reader->leaves[0]->left_in_page);
    }
    return 0;
}

/* A file of one table may have whole numbers where another has doubles, or text. */
static bool convert_value(struct mr_column_reader *reader, struct mr_scalar *value)
{
    struct mr_type type = reader->column->type;
    bool is_no_number = reader->column->wanted->reading == MR_READ_NUMBER && !value->is_null &&
                        value->form == MR_FORM_DOUBLES && isnan(value->real);
    reader->text->size = 0;
    mr_buffer_reserve(reader->text, 0);
    if (value->is_null || is_no_number) {
        *value = mr_null_scalar(type);
        return true;
    }
    mr_print_scalar(reader->text, reader->type, *value);
    *value = mr_text_scalar(mr_buffer_slice(reader->text));
    if (mr_type_is_nested(type))
        return type.kind != MR_TYPE_LIST && reader->type.kind > MR_TYPE_LIST;
    return type.kind == MR_TYPE_TEXT || mr_parse_scalar(type, mr_buffer_slice(reader->text), value);
}

static void convert(struct mr_column_reader *reader, uint64_t first_row, struct mr_vector *vector)
{
    struct mr_file_scan *scan = reader->scan;
    const struct mr_file_column *column = reader->column;
    mr_vector_builder_clear(&reader->converted);
    for (size_t row = 0; row < scan->count; row++) {
        struct mr_scalar value = mr_scalar_at(reader->type, vector, row);
        if (!convert_value(reader, &value)) {
            struct mr_error fault;
            mr_error_set(&fault, MR_ERROR_INPUT, "row %" PRIu64 ": %s in column %s is no %s",
                         first_row + row, MR_SHOW(mr_buffer_slice(reader->text)), column->name,
                         mr_type_name(&scan->causes, column->type));
            mr_file_scan_fault(scan, row, MR_FAULT_BAD_RECORD, &fault);
            value = mr_null_scalar(column->type);
        }
        mr_vector_append_scalar(&reader->converted, value);
    }
    *vector = reader->converted.vector;
}

int mr_column_reader_read(struct mr_column_reader *reader, uint64_t row, struct mr_vector *vector,
                          struct mr_error *error)
{
    if (reader->field == NULL) {
        *vector = reader->nulls;
        return 0;
    }
    if (reader->assembly != NULL) {
        *vector = mr_vector_from(&reader->assembled.vector, reader->given);
        reader->given += reader->scan->count;
    } else {
        if (mr_leaf_reader_read(reader->leaves[0], reader->scan->count, error) != 0)
            return -1;
        *vector = reader->leaves[0]->vector;
    }
    if (reader->type.kind != reader->column->type.kind)
        convert(reader, row, vector);
    return 0;
}

int mr_column_reader_finish(struct mr_column_reader *reader, struct mr_error *error)
{
    return reader->assembly != NULL ? mr_assembly_finish(reader->assembly, error) : 0;
}
