#include "common/format/scan.h"

#include "common/column/builder.h"
#include "common/expression/evaluator.h"
#include "common/format/folders.h"
#include "common/format/survey.h"

struct table_scan {
    struct mr_scan scan; /* first, so that each is found from the other */
    struct mr_arena *arena;
    const struct mr_scan_request *request;
    const struct mr_table_split *split;
    size_t files_opened;
    uint64_t former_bytes;
    struct mr_evaluator *filter; /* for rows of totals, once there is one */

    struct mr_arena file_arena;
    struct mr_file_scan file;
    void *reader;                      /* NULL between files */
    struct mr_vector_builder *repeats; /* for each column that the path gives, its value */
    size_t next_row;                   /* of the file's batch */
    uint16_t rows[MR_CHUNK_ROWS];
};

struct mr_type mr_scan_column_type(const struct mr_table *table,
                                   const struct mr_scan_column *column)
{
    struct mr_type type = table->columns.items[column->field].type;
    MR_EACH(name, column->path) {
        const struct mr_column *member = type.members, *end = member + type.member_count;
        while (member < end && strcmp(member->name, *name) != 0)
            member++;
        type = member < end ? member->type : MR_TYPE(NULL);
    }
    bool is_inexact =
        type.kind == MR_TYPE_DOUBLE || table->facts[column->field].usual_kind == MR_TYPE_DOUBLE;
    if (column->reading == MR_READ_NUMBER)
        return is_inexact ? MR_TYPE(DOUBLE) : MR_TYPE(NUMBER);
    return column->reading == MR_READ_TEXT ? MR_TYPE(TEXT) : type;
}

static void close_file(void *object)
{
    struct table_scan *self = object;
    for (size_t i = 0; i < self->scan.chunk.width; i++)
        mr_vector_builder_free(&self->repeats[i]);
    mr_arena_free(&self->file.causes);
    mr_arena_free(&self->file_arena);
    self->former_bytes = self->scan.bytes;
    self->reader = NULL;
    self->file = (struct mr_file_scan){0};
    self->next_row = 0;
}

struct mr_scan *mr_scan_open(struct mr_arena *arena, const struct mr_scan_request *request,
                             const struct mr_table_split *split)
{
    struct table_scan *self = MR_NEW(arena, struct table_scan);
    size_t width = request->columns.count;
    self->scan.chunk = (struct mr_chunk){MR_NEW_ARRAY(arena, struct mr_vector, width), width};
    self->arena = arena;
    self->request = request;
    self->split = split;
    self->repeats = MR_NEW_ARRAY(arena, struct mr_vector_builder, width);
    for (size_t i = 0; i < width; i++)
        mr_vector_builder_init(&self->repeats[i],
                               mr_scan_column_type(request->table, &request->columns.items[i]));
    mr_arena_defer(arena, close_file, self);
    return &self->scan;
}

static bool is_from_file(const struct table_scan *self, size_t column)
{
    return self->request->table->facts[self->request->columns.items[column].field].origin ==
           MR_FROM_FILE;
}

static int want_column(struct table_scan *self, size_t place, struct mr_error *error)
{
    const struct mr_table *table = self->request->table;
    const struct mr_scan_column *wanted = &self->request->columns.items[place];
    const struct mr_column *column = &table->columns.items[wanted->field];
    if (is_from_file(self, place)) {
        *MR_PUSH(&self->file_arena, self->file.columns) =
            (struct mr_file_column){column->name, column->type, mr_scan_column_type(table, wanted),
                                    wanted, &table->facts[wanted->field]};
        return 0;
    }
    struct mr_scalar value;
    if (mr_path_value(&self->file_arena, table, wanted, self->file.file->stored.path, &value,
                      error) != 0)
        return -1;
    self->repeats[place].borrows_texts = true;
    for (size_t row = 0; row < self->file.capacity; row++)
        mr_vector_append_scalar(&self->repeats[place], value);
    self->scan.chunk.vectors[place] = self->repeats[place].vector;
    return 0;
}

static struct mr_range range_of(const struct mr_table_split *split,
                                const struct mr_table_file *file)
{
    return split->files.count == 1 ? split->range : (struct mr_range){0, file->stored.size};
}

static void take_progress(struct table_scan *self)
{
    const struct mr_scan_listener *listener = &self->request->listener;
    self->scan.extent = self->file.extent;
    self->scan.failed_line = self->file.failed_line;
    self->scan.bytes = self->former_bytes + self->file.bytes;
    if (listener->progress != NULL)
        listener->progress(listener->owner);
}

static int open_file(struct table_scan *self, struct mr_error *error)
{
    const struct mr_scan_request *request = self->request;
    const struct mr_table_file *file = self->scan.file =
        &self->split->files.items[self->files_opened++];
    mr_file_scan_init(&self->file, &self->file_arena, request, file, range_of(self->split, file));
    int result = 0;
    for (size_t i = 0; result == 0 && i < request->columns.count; i++)
        result = want_column(self, i, error);
    self->file.vectors =
        MR_NEW_ARRAY(&self->file_arena, struct mr_vector, self->file.columns.count);
    if (result == 0)
        result = request->table->format->open(&self->file, false, &self->reader, error);
    take_progress(self);
    return result;
}

/* 1 with a batch, which may be empty, or 0 after the last file. */
static int read_batch(struct table_scan *self, struct mr_error *error)
{
    if (self->reader == NULL && self->files_opened == self->split->files.count)
        return 0;
    if (self->reader == NULL && open_file(self, error) != 0)
        return -1;
    mr_file_scan_clear(&self->file);
    self->next_row = 0;
    int more = self->request->table->format->read(self->reader, error);
    take_progress(self);
    if (more != 1) {
        close_file(self);
        return more == 0 ? 1 : -1;
    }
    for (size_t i = 0, own = 0; i < self->scan.chunk.width; i++)
        if (is_from_file(self, i))
            self->scan.chunk.vectors[i] = self->file.vectors[own++];
    self->scan.lines = self->file.lines;
    self->scan.line_numbers = self->file.line_numbers;
    return 1;
}

static bool is_dropped_by_filter(struct table_scan *self, size_t row)
{
    const struct mr_scan_request *request = self->request;
    if (request->filters.count == 0)
        return false;
    if (self->filter == NULL) {
        mr_typed_columns columns = {0};
        MR_EACH(column, request->columns)
            *MR_PUSH(self->arena, columns) =
                (struct mr_typed_column){column->id, mr_scan_column_type(request->table, column)};
        self->filter = mr_evaluator_new(self->arena, columns, request->filters);
    }
    struct mr_chunk chunk = self->scan.chunk;
    struct mr_selection kept;
    struct mr_error ignored;
    chunk.selection = (struct mr_selection){&(uint16_t){(uint16_t)row}, 1};
    return mr_evaluate_filter(self->filter, &chunk, &kept, &ignored) == 0 && kept.count == 0;
}

static int meet_fault(struct table_scan *self, size_t row, struct mr_error *error)
{
    const struct mr_scan_request *request = self->request;
    const struct mr_row_fault *fault = &self->file.faults[row];
    uint64_t line = self->file.line_numbers[row];
    if (request->is_sampling || (fault->kind == MR_FAULT_TOTAL && is_dropped_by_filter(self, row)))
        return 0;
    self->scan.has_misfit = fault->kind == MR_FAULT_MISFIT && !request->table->is_certain;
    if (fault->kind != MR_FAULT_FATAL && !self->scan.has_misfit && request->listener.reject != NULL)
        return request->listener.reject(request->listener.owner, self->scan.file->stored.path, line,
                                        fault->cause);
    self->scan.failed_line = line;
    return mr_fail(error, fault->error_kind, "%s", fault->cause);
}

/* Selects the batch's next rows, up to a faulty one. */
static void select_rows(struct table_scan *self)
{
    struct mr_selection *selection = &self->scan.chunk.selection;
    if (self->file.fault_count == 0) {
        *selection = (struct mr_selection){NULL, self->file.count};
    } else {
        *selection = (struct mr_selection){self->rows};
        for (size_t row = self->next_row;
             row < self->file.count && self->file.faults[row].kind == MR_NO_FAULT; row++)
            self->rows[selection->count++] = (uint16_t)row;
    }
    self->next_row += selection->count;
    self->scan.rows += selection->count;
}

int mr_scan_next(struct mr_scan *scan, struct mr_error *error)
{
    struct table_scan *self = (struct table_scan *)scan;
    for (;;) {
        if (self->next_row == self->file.count) {
            int more = read_batch(self, error);
            if (more != 1)
                return more;
        } else if (self->file.faults[self->next_row].kind == MR_NO_FAULT) {
            select_rows(self);
            return 1;
        } else if (meet_fault(self, self->next_row++, error) != 0) {
            return -1;
        }
    }
}

int mr_scan_survey(struct mr_scan *scan, struct mr_buffer *survey, struct mr_error *error)
{
    struct table_scan *self = (struct table_scan *)scan;
    struct mr_findings findings = {self->arena};
    MR_EACH(file, self->split->files) {
        struct mr_file_survey done = {file, range_of(self->split, file), .limit = UINT64_MAX};
        int result = mr_survey_file(self->request, &done, &findings, error);
        scan->file = file;
        scan->extent = done.extent;
        scan->failed_line = done.failed_line;
        scan->rows += done.rows;
        scan->bytes += done.bytes;
        bool is_excused = result != 0 && self->request->table->excuses_files &&
                          mr_blames_file(error) && mr_findings_check(&findings, error) == 0;
        if (result != 0 && !is_excused)
            return -1;
    }
    mr_pack_survey(survey, self->split, scan->extent, &findings);
    return 0;
}
