/* The view of a table. The evaluator fails for many rows at once, so to find a bad record it is
 * given ever fewer of them, until the one that fails is alone. */
#include "common/table/view.h"

#include "common/expression/evaluator.h"
#include "common/format/file_format.h"
#include "common/table/scope.h"

enum { BATCH_VALUES = 4096 };

struct table_view {
    struct mr_row_view view; /* first, so that a view leads back here */
    const struct mr_view_source *source;
    struct mr_bound_request bound;
    struct mr_scan_request request;
    struct mr_table_split split;
    struct mr_table_file file;
    struct mr_scan *scan;
    struct mr_slice **filled; /* for each of the scan's vectors, room for its texts */

    MR_LIST(struct mr_evaluator *) tests;
    struct mr_evaluator *evaluator; /* of each value's text and number, and then of the line */
    struct value_places {
        size_t text, number; /* among its results, or SIZE_MAX */
        bool may_lack_text;
    } * places;

    struct mr_chunk scanned, results, chunk;
    size_t evaluated, stride; /* of the scanned rows */
    size_t given;             /* of the results */
    uint16_t tried[MR_CHUNK_ROWS], kept[MR_CHUNK_ROWS];

    size_t capacity;
    struct mr_slice lines[MR_BATCH_ROWS];
    uint64_t line_numbers[MR_BATCH_ROWS];
};

/* ---- From the scan to vectors of values ---- */

/* To a table job, a text that is not there is an empty one. */
static void fill_nulls(struct table_view *self, size_t place)
{
    struct mr_row_scope *scope = self->bound.scope;
    struct mr_vector *vector = &self->scanned.vectors[place];
    struct mr_selection selection = self->scanned.selection;
    struct mr_slice **texts = &self->filled[place];
    if (*texts == NULL)
        *texts =
            MR_NEW_ARRAY(scope->arena, struct mr_slice, mr_batch_capacity(self->scanned.width));
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        (*texts)[row] = mr_is_null(vector, row) ? MR_EMPTY_TEXT : vector->texts[row];
    }
    *vector = (struct mr_vector){MR_FORM_TEXTS, .texts = *texts};
}

static int scan_more(struct table_view *self, struct mr_error *error)
{
    const struct mr_scan *scan = self->scan;
    struct mr_row_view *view = &self->view;
    uint64_t bytes = scan->bytes;
    int more = mr_scan_next(self->scan, error);
    view->extent = scan->extent;
    view->records = scan->rows;
    view->failed_line = scan->failed_line;
    view->has_misfit = scan->has_misfit;
    if (more != 1)
        return more;
    view->batch_bytes = scan->bytes - bytes;
    view->first_line = scan->line_numbers[mr_selected_row(scan->chunk.selection, 0)];
    self->scanned.selection = scan->chunk.selection;
    self->evaluated = 0;
    for (size_t i = 0; i < self->scanned.width; i++) {
        self->scanned.vectors[i] = scan->chunk.vectors[i];
        if (self->scanned.vectors[i].nulls != NULL &&
            self->bound.scope->vectors.items[i].type.kind == MR_TYPE_TEXT)
            fill_nulls(self, i);
    }
    return 1;
}

static uint64_t count_nulls(const struct mr_vector *vector, struct mr_selection selection)
{
    uint64_t count = 0;
    for (size_t i = 0; vector->nulls != NULL && i < selection.count; i++)
        count += vector->nulls[mr_selected_row(selection, i)];
    return count;
}

/* The result is in `room`, as `rows` may be. */
static struct mr_selection select_true(const struct mr_vector *truths, struct mr_selection rows,
                                       uint16_t *room)
{
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = mr_selected_row(rows, i);
        room[count] = (uint16_t)row;
        count += !mr_is_null(truths, row) && truths->booleans[row];
    }
    return (struct mr_selection){room, count};
}

static int evaluate(struct table_view *self, struct mr_selection rows, struct mr_error *error)
{
    struct mr_chunk input = {self->scanned.vectors, self->scanned.width, rows}, results;
    uint64_t missing = 0;
    self->bound.scope->has_misfit = false;
    for (size_t i = 0; i < self->tests.count && input.selection.count > 0; i++) {
        if (mr_evaluate(self->tests.items[i], &input, &results, error) != 0)
            return -1;
        missing += count_nulls(results.vectors, input.selection);
        input.selection = select_true(results.vectors, input.selection, self->kept);
    }
    results = (struct mr_chunk){0};
    if (input.selection.count > 0 && mr_evaluate(self->evaluator, &input, &results, error) != 0)
        return -1;
    for (size_t i = 0; i < self->bound.values.count && input.selection.count > 0; i++)
        if (self->places[i].number != SIZE_MAX && !self->bound.values.items[i].is_repeat)
            missing += count_nulls(&results.vectors[self->places[i].number], input.selection);
    self->view.missing_values += missing;
    self->results = results;
    self->given = 0;
    return 0;
}

/* An error of usage, such as a date that needs --date-order, is not skipped as a bad record. */
static int meet_fault(struct table_view *self, size_t row, struct mr_error *fault,
                      struct mr_error *error)
{
    const struct mr_scan_listener *listener = &self->source->listener;
    const struct mr_row_scope *scope = self->bound.scope;
    uint64_t line = self->scan->line_numbers[row];
    if (fault->span.end != 0)
        mr_error_set(fault, MR_ERROR_INPUT, "%s is past " MR_DECIMAL_LIMITS,
                     MR_SHOW(mr_slice_of(scope->subjects.items[fault->span.begin])));
    if (fault->kind == MR_ERROR_INPUT && !scope->has_misfit) {
        self->view.records--;
        return listener->reject(listener->owner, self->file.stored.path, line, fault->message);
    }
    self->view.failed_line = line;
    self->view.has_misfit = scope->has_misfit;
    *error = *fault;
    return -1;
}

static int evaluate_more(struct table_view *self, struct mr_error *error)
{
    size_t count = MR_MIN(self->stride, self->scanned.selection.count - self->evaluated);
    struct mr_selection rows =
        mr_selection_part(self->scanned.selection, self->evaluated, count, self->tried);
    struct mr_error fault;
    if (evaluate(self, rows, &fault) == 0) {
        self->evaluated += count;
        self->stride = MR_MIN(2 * self->stride, MR_CHUNK_ROWS);
        return 0;
    }
    self->stride = MR_MAX(count / 2, 1);
    if (count > 1)
        return 0;
    self->evaluated++;
    return meet_fault(self, mr_selected_row(rows, 0), &fault, error);
}

/* ---- From vectors to a batch ---- */

static void give_chunk(struct table_view *self)
{
    for (size_t i = 0; i < self->chunk.width; i++) {
        const struct mr_bound_value *value = &self->bound.values.items[i];
        bool is_number = mr_value_in_chunk(value) == value->number;
        self->chunk.vectors[i] =
            self->results.vectors[is_number ? self->places[i].number : self->places[i].text];
    }
    self->chunk.selection = self->results.selection;
    self->view.batch.line_numbers = self->scan->line_numbers;
    self->view.batch.count = self->given = self->chunk.selection.count;
}

/* With `rows` NULL, they are those from `first` on. */
MR_INLINE void give_column(const struct table_view *self, size_t place, const uint16_t *rows,
                           size_t first)
{
    const struct value_places places = self->places[place];
    const size_t width = self->view.batch.width, count = self->view.batch.count;
    struct mr_value *values = self->view.batch.values + place;
    if (places.text != SIZE_MAX) {
        const struct mr_vector texts = self->results.vectors[places.text];
        for (size_t i = 0; i < count; i++)
            values[i * width].text = texts.texts[rows != NULL ? rows[i] : first + i];
        for (size_t i = 0; places.may_lack_text && i < count; i++) {
            struct mr_value *value = &values[i * width];
            value->is_missing = mr_is_null(&texts, rows != NULL ? rows[i] : first + i);
            value->text = value->is_missing ? MR_EMPTY_TEXT : value->text;
        }
    }
    if (places.number != SIZE_MAX) {
        const struct mr_vector numbers = self->results.vectors[places.number];
        for (size_t i = 0; i < count; i++) {
            size_t row = rows != NULL ? rows[i] : first + i;
            values[i * width].is_missing = mr_is_null(&numbers, row);
            values[i * width].number = mr_number_at(&numbers, row);
        }
    }
}

static void give_rows(struct table_view *self)
{
    struct mr_batch *batch = &self->view.batch;
    const struct mr_selection all = self->results.selection;
    const size_t first = self->given;
    const struct mr_slice *lines = self->request.wants_lines ? self->scan->lines : NULL;
    if (self->bound.line != NULL)
        lines = self->results.vectors[self->results.width - 1].texts;
    self->given += batch->count = MR_MIN(self->capacity, all.count - first);
    if (all.rows == NULL) {
        for (size_t place = 0; place < batch->width; place++)
            give_column(self, place, NULL, first);
        batch->lines = lines != NULL ? lines + first : self->lines;
        batch->line_numbers = self->scan->line_numbers + first;
        return;
    }
    for (size_t place = 0; place < batch->width; place++)
        give_column(self, place, all.rows + first, 0);
    for (size_t i = 0; i < batch->count; i++) {
        self->lines[i] = lines != NULL ? lines[all.rows[first + i]] : self->lines[i];
        self->line_numbers[i] = self->scan->line_numbers[all.rows[first + i]];
    }
    batch->lines = self->lines;
    batch->line_numbers = self->line_numbers;
}

static int next_rows(struct mr_row_view *view, struct mr_error *error)
{
    struct table_view *self = (struct table_view *)view;
    view->batch.count = 0;
    while (self->given == self->results.selection.count) {
        int more = self->evaluated < self->scanned.selection.count ? 1 : scan_more(self, error);
        if (more != 1)
            return more;
        if (evaluate_more(self, error) != 0)
            return -1;
    }
    (view->batch.chunk != NULL ? give_chunk : give_rows)(self);
    return 1;
}

/* ---- Opening ---- */

static size_t add_result(struct mr_arena *arena, const struct mr_expression *expression,
                         mr_expressions *results)
{
    if (expression == NULL)
        return SIZE_MAX;
    *MR_PUSH(arena, *results) = expression;
    return results->count - 1;
}

static void open_evaluators(struct mr_arena *arena, struct table_view *self)
{
    const struct mr_bound_request *bound = &self->bound;
    mr_typed_columns input = bound->scope->vectors;
    mr_expressions results = {0};
    MR_EACH(test, bound->where)
        *MR_PUSH(arena, self->tests) = mr_evaluator_new(arena, input, MR_ARGUMENTS(*test));
    self->places = MR_NEW_ARRAY(arena, struct value_places, bound->values.count);
    for (size_t i = 0; i < bound->values.count; i++) {
        self->places[i].number = add_result(arena, bound->values.items[i].number, &results);
        self->places[i].text = add_result(arena, bound->values.items[i].text, &results);
        self->places[i].may_lack_text = bound->values.items[i].type == MR_AS_KEY;
    }
    add_result(arena, bound->line, &results);
    self->evaluator = mr_evaluator_new(arena, input, results);
}

static void open_scan(struct mr_arena *arena, struct table_view *self)
{
    const struct mr_view_source *source = self->source;
    struct mr_row_scope *scope = self->bound.scope;
    bool is_parquet = scope->table->options.from == MR_INPUT_PARQUET;
    scope->checks_guesses = !scope->table->is_certain && !source->is_sampling;
    self->request = (struct mr_scan_request){
        mr_scope_scanned_table(scope),
        scope->columns,
        .wants_all_fields = source->request->wants_columns || self->bound.line != NULL,
        .wants_lines = !source->request->wants_chunks && !is_parquet,
        .is_sampling = source->is_sampling,
        .listener = source->listener};
    if (!is_parquet) /* for rows of totals; skipping row groups would hide missing values */
        self->request.filters = (mr_expressions){self->bound.where.items, self->bound.where.count};
    self->file = source->file;
    self->split = (struct mr_table_split){{&self->file, 1}, source->range};
    self->scan = mr_scan_open(arena, &self->request, &self->split);
    size_t width = scope->columns.count;
    self->scanned = (struct mr_chunk){MR_NEW_ARRAY(arena, struct mr_vector, width), width};
    self->filled = MR_NEW_ARRAY(arena, struct mr_slice *, width);
    self->stride = MR_CHUNK_ROWS;
}

static void open_batch(struct mr_arena *arena, struct table_view *self)
{
    struct mr_batch *batch = &self->view.batch;
    size_t width = batch->width = self->bound.values.count;
    if (self->source->request->wants_chunks) {
        self->chunk = (struct mr_chunk){MR_NEW_ARRAY(arena, struct mr_vector, width), width};
        batch->chunk = &self->chunk;
        return;
    }
    self->capacity = MR_MIN(MR_BATCH_ROWS, 1 + BATCH_VALUES / (1 + width));
    batch->values = MR_NEW_ARRAY(arena, struct mr_value, self->capacity * width);
    for (size_t i = 0; i < self->capacity * width; i++)
        batch->values[i].text = MR_EMPTY_TEXT;
    const struct mr_slice empty_line = {mr_arena_text(arena, "\n"), 0};
    for (size_t i = 0; i < self->capacity; i++)
        self->lines[i] = empty_line;
}

struct mr_row_view *mr_table_view_open(struct mr_arena *arena, const struct mr_view_source *source,
                                       struct mr_error *error)
{
    struct table_view *self = MR_NEW(arena, struct table_view);
    self->view.next = next_rows;
    self->source = source;
    if (mr_request_bind_file(arena, source->request, source->model, source->file.layout,
                             &self->bound, error) != 0)
        return NULL;
    open_evaluators(arena, self);
    open_scan(arena, self);
    open_batch(arena, self);
    return &self->view;
}
