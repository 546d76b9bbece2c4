#include "common/expression/evaluator.h"

#include <stdlib.h>

#include "common/expression/cast.h"
#include "common/expression/steps.h"

enum { NO_ROW = UINT16_MAX };

static void release(void *object)
{
    struct mr_evaluator *evaluator = object;
    mr_text_pool_free(&evaluator->pool);
    mr_buffer_free(&evaluator->text);
}

struct mr_evaluator *mr_evaluator_new(struct mr_arena *arena, mr_typed_columns input,
                                      mr_expressions expressions)
{
    struct mr_evaluator *evaluator = MR_NEW(arena, struct mr_evaluator);
    evaluator->arena = arena;
    evaluator->results = MR_NEW_ARRAY(arena, struct mr_vector, expressions.count);
    mr_arena_defer(arena, release, evaluator);
    mr_steps_compile(evaluator, input, expressions);
    return evaluator;
}

/* Not zeroed, so that the pages which a narrow form leaves alone take no memory. */
static struct mr_room *new_room(struct mr_evaluator *evaluator)
{
    struct mr_room *room = mr_reallocate(NULL, 1, sizeof *room);
    mr_arena_defer(evaluator->arena, free, room);
    return room;
}

static struct mr_room *take_room(struct mr_evaluator *evaluator)
{
    if (evaluator->rooms_used == evaluator->rooms.count)
        *MR_PUSH(evaluator->arena, evaluator->rooms) = new_room(evaluator);
    return evaluator->rooms.items[evaluator->rooms_used++];
}

/* Flags the rows in which an argument is NULL, and leaves the kernel the others. */
static void skip_nulls(struct mr_call *call, struct mr_room *room)
{
    const mr_rows rows = call->rows;
    bool is_first = true;
    for (size_t i = 0; i < call->count; i++) {
        const uint8_t *nulls = call->arguments[i].vector.nulls;
        size_t mask = call->arguments[i].mask;
        if (nulls == NULL)
            continue;
        MR_EACH(row, rows)
            room->nulls[*row] = nulls[*row & mask] | (is_first ? 0 : room->nulls[*row]);
        is_first = false;
    }
    if (is_first)
        return;
    size_t count = 0;
    MR_EACH(row, rows) {
        room->rows[count] = *row;
        count += !room->nulls[*row];
    }
    call->rows = (mr_rows){room->rows, count};
    call->result.nulls = count < rows.count ? room->nulls : NULL;
}

/* The dictionary of the only argument that is no constant, if it has few enough entries. */
static const struct mr_dictionary *small_dictionary(const struct mr_call *call)
{
    const struct mr_dictionary *dictionary = NULL;
    size_t varying = 0;
    for (size_t i = 0; i < call->count; i++) {
        if (call->arguments[i].mask != 0) {
            dictionary = call->arguments[i].vector.dictionary;
            varying++;
        }
    }
    return varying == 1 && dictionary != NULL && dictionary->count <= call->rows.count / 2
               ? dictionary
               : NULL;
}

/* Runs the kernel for the first row of each entry, and copies its results to the others. */
static __attribute__((noinline)) int run_by_entry(int (*kernel)(struct mr_call *),
                                                  struct mr_call *call,
                                                  const struct mr_dictionary *dictionary,
                                                  struct mr_room *room)
{
    const mr_rows rows = call->rows;
    const uint32_t *codes = dictionary->codes;
    uint16_t first_rows[MR_CHUNK_ROWS / 2];
    memset(first_rows, 0xff, sizeof first_rows);
    call->rows = (mr_rows){room->other_rows, 0};
    MR_EACH(row, rows)
        if (first_rows[codes[*row]] == NO_ROW)
            room->other_rows[call->rows.count++] = first_rows[codes[*row]] = *row;
    if (kernel(call) != 0)
        return -1;

    const struct mr_vector result = call->result;
    size_t size = mr_form_size(result.form);
    MR_EACH(row, rows) {
        size_t first = first_rows[codes[*row]];
        if (result.nulls != NULL)
            result.nulls[*row] = result.nulls[first];
        if (size == 1)
            result.booleans[*row] = result.booleans[first];
        else
            memmove(result.booleans + *row * size, result.booleans + first * size, size);
    }
    return 0;
}

static __attribute__((noinline)) int
run_kernel(struct mr_evaluator *evaluator, struct mr_step *step, mr_rows rows, struct mr_room *room)
{
    const struct mr_expression *node = step->expression;
    const struct mr_function *function = node->kind == MR_CALL ? node->function
                                         : node->kind == MR_IN ? &mr_membership_row
                                                               : &mr_cast_row;
    struct mr_call call = {
        .expression = node,
        .variant = function->variant,
        .arguments = step->operands,
        .count = step->arguments.count,
        .rows = rows,
        .result = {mr_form_of(node->type), .values = room->values},
        .nulls = room->nulls,
        .pool = &evaluator->pool,
        .text = &evaluator->text,
        .preparation = &step->preparation,
        .error = evaluator->error,
    };
    if (!(function->traits & MR_SEES_NULLS))
        skip_nulls(&call, room);
    const struct mr_dictionary *dictionary =
        function->traits & MR_IS_COSTLY ? small_dictionary(&call) : NULL;
    int status = 0;
    if (call.rows.count > 0)
        status = dictionary != NULL ? run_by_entry(function->kernel, &call, dictionary, room)
                                    : function->kernel(&call);
    step->value = (struct mr_operand){call.result, SIZE_MAX};
    return status;
}

/* Brings decimals to 64 bits at one scale if they surely fit, since all that follows is faster. */
static void narrow(struct mr_vector *vector, mr_rows rows)
{
    int least = MR_DECIMAL_SCALE_MAX, most = 0;
    uint64_t largest = 0;
    MR_EACH(row, rows) {
        if (mr_is_null(vector, *row))
            continue;
        struct mr_decimal number = vector->decimals[*row];
        if (!mr_decimal_is_short(number))
            return;
        least = MR_MIN(least, number.scale);
        most = MR_MAX(most, number.scale);
        largest |= (uint64_t)mr_decimal_magnitude(number);
    }
    if (most >= least && largest > INT64_MAX / mr_powers_of_ten[most - least])
        return;
    MR_EACH(row, rows) { /* each is written at or before the place that it is read from */
        if (mr_is_null(vector, *row))
            continue;
        struct mr_decimal number = vector->decimals[*row];
        mr_store64(vector->integers + *row,
                   (uint64_t)number.units * mr_powers_of_ten[most - number.scale]);
    }
    vector->form = MR_FORM_INTEGERS;
    vector->scale = most;
}

static int compute(struct mr_evaluator *evaluator, struct mr_step *step, mr_rows rows,
                   struct mr_room *room)
{
    enum mr_expression_kind kind = step->expression->kind;
    if (kind == MR_AND || kind == MR_OR || kind == MR_CASE || kind == MR_COALESCE)
        return mr_conditional_evaluate(evaluator, step, rows, room);
    for (size_t i = 0; i < step->arguments.count; i++) {
        if (mr_step_evaluate(evaluator, step->arguments.items[i], rows) != 0)
            return -1;
        step->operands[i] = step->arguments.items[i]->value;
    }
    return run_kernel(evaluator, step, rows, room);
}

int mr_step_evaluate(struct mr_evaluator *evaluator, struct mr_step *step, mr_rows rows)
{
    if (step->expression->kind == MR_COLUMN)
        step->value = (struct mr_operand){evaluator->input->vectors[step->place], SIZE_MAX};
    if (step->expression->kind <= MR_COLUMN || step->is_known)
        return 0;
    if (step->uses > 1 && step->room == NULL)
        step->room = new_room(evaluator);
    struct mr_room *room = step->room != NULL ? step->room : take_room(evaluator);
    size_t rooms_used = evaluator->rooms_used;
    if (compute(evaluator, step, rows, room) != 0)
        return -1;
    evaluator->rooms_used = rooms_used;
    if (step->value.vector.form == MR_FORM_DECIMALS)
        narrow(&step->value.vector, rows);
    if (step->room != NULL) {
        step->is_known = true;
        step->known_before = evaluator->last_known;
        evaluator->last_known = step;
    }
    return 0;
}

void mr_steps_forget(struct mr_evaluator *evaluator, const struct mr_step *last)
{
    for (; evaluator->last_known != last;
         evaluator->last_known = evaluator->last_known->known_before)
        evaluator->last_known->is_known = false;
}

/* Kernels have one loop, over a list of rows, so a chunk without a selection gets this one. */
static const uint16_t *all_rows(void)
{
    static uint16_t rows[MR_CHUNK_ROWS];
    if (rows[1] == 0)
        for (size_t row = 0; row < MR_CHUNK_ROWS; row++)
            rows[row] = (uint16_t)row;
    return rows;
}

static mr_rows begin(struct mr_evaluator *evaluator, const struct mr_chunk *input,
                     struct mr_error *error)
{
    evaluator->input = input;
    evaluator->error = error;
    evaluator->rooms_used = 0;
    evaluator->text.size = 0;
    mr_steps_forget(evaluator, NULL);
    mr_text_pool_clear(&evaluator->pool);
    return (mr_rows){input->selection.rows != NULL ? input->selection.rows : all_rows(),
                     input->selection.count};
}

static struct mr_vector flatten(struct mr_evaluator *evaluator, const struct mr_operand *value,
                                mr_rows rows)
{
    if (value->mask != 0)
        return value->vector;
    struct mr_room *room = take_room(evaluator);
    struct mr_vector flat = {value->vector.form, value->vector.scale,
                             value->vector.nulls != NULL ? room->nulls : NULL,
                             .values = room->values};
    mr_operand_copy(&flat, value, rows);
    return flat;
}

int mr_evaluate(struct mr_evaluator *evaluator, const struct mr_chunk *input,
                struct mr_chunk *result, struct mr_error *error)
{
    mr_rows rows = begin(evaluator, input, error);
    for (size_t i = 0; i < evaluator->roots.count; i++) {
        struct mr_step *root = evaluator->roots.items[i];
        if (mr_step_evaluate(evaluator, root, rows) != 0)
            return -1;
        evaluator->results[i] = flatten(evaluator, &root->value, rows);
    }
    *result = (struct mr_chunk){evaluator->results, evaluator->roots.count, input->selection};
    return 0;
}

/* Leaves in `rows`, which it moves to `room`, those for which the condition is true. */
static int keep_true(struct mr_evaluator *evaluator, struct mr_step *condition, mr_rows *rows,
                     uint16_t *room)
{
    if (condition->expression->kind == MR_AND) {
        MR_EACH(term, condition->arguments)
            if (keep_true(evaluator, *term, rows, room) != 0)
                return -1;
        return 0;
    }
    const mr_rows given = *rows;
    size_t rooms_used = evaluator->rooms_used, count = 0;
    if (given.count > 0 && mr_step_evaluate(evaluator, condition, given) != 0)
        return -1;
    const struct mr_operand value = condition->value;
    MR_EACH(at, given) {
        size_t row = *at;
        room[count] = (uint16_t)row;
        count += mr_is_null(&value.vector, row & value.mask)
                     ? 0
                     : value.vector.booleans[row & value.mask];
    }
    *rows = (mr_rows){room, count};
    evaluator->rooms_used = rooms_used;
    return 0;
}

int mr_evaluate_filter(struct mr_evaluator *evaluator, const struct mr_chunk *input,
                       struct mr_selection *kept, struct mr_error *error)
{
    mr_rows rows = begin(evaluator, input, error);
    struct mr_room *room = take_room(evaluator);
    MR_EACH(root, evaluator->roots)
        if (keep_true(evaluator, *root, &rows, room->rows) != 0)
            return -1;
    *kept = rows.count == input->selection.count ? input->selection
                                                 : (struct mr_selection){rows.items, rows.count};
    return 0;
}

int mr_evaluate_constant(struct mr_arena *arena, const struct mr_expression *expression,
                         struct mr_scalar *value, struct mr_error *error)
{
    struct mr_arena scratch = {0};
    struct mr_chunk result;
    int status =
        mr_evaluate(mr_evaluator_new(&scratch, (mr_typed_columns){0}, MR_ARGUMENTS(expression)),
                    &(struct mr_chunk){.selection.count = 1}, &result, error);
    if (status == 0)
        *value = mr_scalar_copy(arena, mr_scalar_at(expression->type, &result.vectors[0], 0));
    mr_arena_free(&scratch);
    return status;
}
