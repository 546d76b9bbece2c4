/* The inside of the evaluator. Expressions are compiled to steps, one for each distinct
 * subexpression, and evaluated depth first for a list of rows.
 *
 * A step writes its result into a room. Rooms are a stack, so memory follows an expression's depth
 * and not its size. A step that several others use has a room of its own, and keeps its result for
 * as long as the rows asked for can only be among those that it was computed for. */
#pragma once

#include "common/expression/evaluator.h"
#include "common/expression/kernel.h"

struct mr_room {
    struct mr_decimal values[MR_CHUNK_ROWS]; /* the widest form */
    uint8_t nulls[MR_CHUNK_ROWS];
    uint16_t rows[MR_CHUNK_ROWS], other_rows[MR_CHUNK_ROWS];
};

struct mr_step {
    const struct mr_expression *expression;
    MR_LIST(struct mr_step *) arguments;
    struct mr_step *next_alike; /* of the same hash */
    size_t uses;
    size_t place; /* of a column, in the input */

    struct mr_operand value;
    struct mr_room *room;
    bool is_known;
    struct mr_step *known_before;
    struct mr_operand *operands;
    struct mr_preparation preparation;
};

struct mr_evaluator {
    struct mr_arena *arena;
    MR_LIST(struct mr_step *) roots;
    struct mr_vector *results;

    const struct mr_chunk *input;
    struct mr_error *error;
    MR_LIST(struct mr_room *) rooms;
    size_t rooms_used;
    struct mr_step *last_known;
    struct mr_text_pool pool;
    struct mr_buffer text;
};

void mr_steps_compile(struct mr_evaluator *evaluator, mr_typed_columns input,
                      mr_expressions expressions);

/* Sets `step->value`. It is good until the room that it took is given back. */
int mr_step_evaluate(struct mr_evaluator *evaluator, struct mr_step *step, mr_rows rows);
/* Forgets the results that came after that of `last`, which were for fewer rows than the next. */
void mr_steps_forget(struct mr_evaluator *evaluator, const struct mr_step *last);

/* AND, OR, CASE and COALESCE. */
int mr_conditional_evaluate(struct mr_evaluator *evaluator, struct mr_step *step, mr_rows rows,
                            struct mr_room *room);
/* Copies these rows of an operand. Numbers take the form that `to` has. */
void mr_operand_copy(const struct mr_vector *to, const struct mr_operand *from, mr_rows rows);
/* How IN runs. Its one argument is the value. */
extern const struct mr_function mr_membership_row;
