#include "common/format/parquet/parquet_format.h"

#include "common/format/parquet/column_reader.h"
#include "common/format/parquet/statistics.h"

struct reader {
    struct mr_file_scan *scan;
    struct mr_parquet_file file;
    struct mr_column_reader *columns;
    struct mr_parquet_chunk *chunks;
    struct mr_bounds *bounds;
    size_t next_group;
    uint64_t row, end_row; /* of the group that is being read, from 0 in the file */
    bool has_checked_types;
};

static int inspect(const struct mr_inspection *inspection, struct mr_error *error)
{
    MR_EACH(file, inspection->files) {
        file->can_be_cut = true;
        file->is_empty = false; /* one of no bytes was cut short, and opening it says so */
    }
    return 0;
}

static int fail_in_file(const struct reader *reader, struct mr_error *error)
{
    const char *path = reader->scan->file->stored.path;
    return strstr(error->message, path) != NULL ? -1 : mr_fail_within(error, "%s", path);
}

static int open_reader(struct mr_file_scan *scan, bool is_survey, void **opened,
                       struct mr_error *error)
{
    struct reader *reader = *opened = MR_NEW(scan->arena, struct reader);
    const char *zone_name = scan->request->table->options.time_zone;
    struct mr_zone *zone = NULL;
    reader->scan = scan;
    if (zone_name != NULL && mr_zone_open(scan->arena, zone_name, &zone, error) != 0)
        return -1;
    if (mr_parquet_open(scan->arena, &scan->file->stored, &reader->file, error) != 0)
        return fail_in_file(reader, error);
    reader->chunks =
        MR_NEW_ARRAY(scan->arena, struct mr_parquet_chunk, reader->file.schema.leaves.count);
    reader->bounds = MR_NEW_ARRAY(scan->arena, struct mr_bounds, scan->columns.count);
    reader->columns = MR_NEW_ARRAY(scan->arena, struct mr_column_reader, scan->columns.count);
    for (size_t i = 0; i < scan->columns.count; i++)
        mr_column_reader_open(&reader->columns[i], scan, &reader->file, &scan->columns.items[i],
                              zone);
    return 0;
}

/* A task takes a group by its middle, so that two halves of a file get a half each. A sample takes
 * one by its start, so that it always gets the first. */
static bool is_in_range(const struct reader *reader, size_t group)
{
    const struct mr_parquet_file *file = &reader->file;
    const struct mr_parquet_row_group *groups = file->groups.items;
    uint64_t start = groups[group].offset;
    uint64_t end = group + 1 < file->groups.count ? groups[group + 1].offset : file->data_end;
    uint64_t place = reader->scan->request->is_sampling ? start : (start + end) / 2;
    return place >= reader->scan->range.begin && place < reader->scan->range.end;
}

static bool may_hold_rows(const struct reader *reader)
{
    const struct mr_file_scan *scan = reader->scan;
    mr_bounds_list bounds = {reader->bounds};
    for (size_t i = 0; i < scan->columns.count && scan->request->filters.count > 0; i++) {
        const struct mr_column_reader *column = &reader->columns[i];
        if (column->is_as_stored)
            bounds.items[bounds.count++] = mr_bounds_of(&reader->file, column->field,
                                                        &reader->chunks[column->field->first_leaf],
                                                        column->column->wanted->id);
    }
    MR_EACH(filter, scan->request->filters)
        if (!mr_may_pass(*filter, bounds))
            return false;
    return true;
}

static void start_columns(struct reader *reader)
{
    for (size_t i = 0; i < reader->scan->columns.count; i++) {
        const struct mr_parquet_field *field = reader->columns[i].field;
        mr_column_reader_start(&reader->columns[i], reader->chunks);
        for (size_t leaf = 0; field != NULL && leaf < field->leaf_count; leaf++)
            reader->scan->bytes += reader->chunks[field->first_leaf + leaf].size;
    }
}

/* 1, or 0 if the range has no more groups. */
static int start_group(struct reader *reader, struct mr_error *error)
{
    const struct mr_scan_listener *listener = &reader->scan->request->listener;
    while (reader->next_group < reader->file.groups.count) {
        const struct mr_parquet_row_group *group = &reader->file.groups.items[reader->next_group];
        if (!is_in_range(reader, reader->next_group++))
            continue;
        if (mr_parquet_chunks(&reader->file, group, reader->chunks, error) != 0)
            return -1;
        if (may_hold_rows(reader)) {
            start_columns(reader);
            reader->row = group->first_row;
            reader->end_row = group->first_row + group->rows;
            return 1;
        }
        if (listener->count != NULL)
            listener->count(listener->owner, "SKIPPED_ROW_GROUPS", 1);
    }
    return 0;
}

static int read_columns(struct reader *reader, struct mr_error *error)
{
    struct mr_file_scan *scan = reader->scan;
    size_t count = MR_MIN(scan->capacity, reader->end_row - reader->row);
    struct mr_column_reader *columns = reader->columns, *end = columns + scan->columns.count;
    for (struct mr_column_reader *column = columns; column < end; column++)
        if (mr_column_reader_limit(column, &count, error) != 0)
            return mr_fail_within(error, "column %s", column->column->name);
    scan->count = count;
    for (struct mr_column_reader *column = columns; column < end; column++)
        if (mr_column_reader_read(column, reader->row + 1, &scan->vectors[column - columns],
                                  error) != 0 ||
            (reader->row + count == reader->end_row && mr_column_reader_finish(column, error) != 0))
            return mr_fail_within(error, "column %s", column->column->name);
    reader->row += count;
    return 1;
}

static bool table_has(const struct mr_table *table, const char *name)
{
    MR_EACH(column, table->columns)
        if (strcmp(column->name, name) == 0)
            return true;
    return false;
}

/* The table's types come from the footers of a few files, and this one may not be among them. */
static bool fits_guess(const struct reader *reader)
{
    const struct mr_scan_request *request = reader->scan->request;
    const struct mr_parquet_field *root = &reader->file.schema.root;
    if (request->table->is_certain)
        return true;
    MR_EACH(column, reader->scan->columns) {
        const struct mr_parquet_field *field = mr_parquet_member(root, column->name);
        if (field != NULL && column->wanted->reading == MR_READ_TYPED &&
            !column->facts->is_declared && !mr_type_equal(field->type, column->whole))
            return false;
    }
    MR_EACH(field, root->members)
        if (request->wants_all_fields && !table_has(request->table, field->name))
            return false;
    return true;
}

static int read_batch(void *object, struct mr_error *error)
{
    struct reader *reader = object;
    if (!reader->has_checked_types && !fits_guess(reader)) {
        struct mr_error misfit = {MR_ERROR_INPUT, "its columns are not those of the first files"};
        reader->has_checked_types = true;
        reader->scan->count = 1;
        mr_file_scan_fault(reader->scan, 0, MR_FAULT_MISFIT, &misfit);
        return 1;
    }
    reader->has_checked_types = true;
    int more = reader->row < reader->end_row ? 1 : start_group(reader, error);
    more = more > 0 ? read_columns(reader, error) : more;
    return more < 0 ? fail_in_file(reader, error) : more;
}

/* The footer tells all, so there is one batch. */
static int survey(void *object, struct mr_findings *findings, struct mr_error *error)
{
    struct reader *reader = object;
    struct mr_file_scan *scan = reader->scan;
    if (reader->has_checked_types)
        return 0;
    reader->has_checked_types = true;
    mr_finding_declare(findings, &findings->root, reader->file.schema.root.type);
    scan->count = 0;
    for (size_t i = 0; i < reader->file.groups.count; i++)
        scan->count += is_in_range(reader, i) ? reader->file.groups.items[i].rows : 0;
    return 1;
}

const struct mr_file_format mr_parquet_format = {
    .name = "Parquet",
    /* pandas' manual names a file for the codec within it. */
    .endings =
        (const char *const[]){".parquet", ".parq", ".pq", ".parquet.gzip", ".parquet.snappy", NULL},
    .files_sampled = 16,
    .is_read_from_end = true,
    .inspect = inspect,
    .open = open_reader,
    .read = read_batch,
    .survey = survey,
};
