/* The forms that evaluate an argument only for the rows that the earlier ones left undecided. */
#include "common/expression/steps.h"

MR_INLINE void copy_sized(void *to, const struct mr_operand from, mr_rows rows, size_t size)
{
    MR_EACH(row, rows)
        memcpy((char *)to + *row * size,
               (const char *)from.vector.values + (*row & from.mask) * size, size);
}

void mr_operand_copy(const struct mr_vector *to, const struct mr_operand *from, mr_rows rows)
{
    if (to->nulls != NULL)
        MR_EACH(row, rows)
            to->nulls[*row] = mr_is_null(&from->vector, *row & from->mask);
    if (to->form == MR_FORM_DECIMALS)
        MR_EACH(row, rows)
            to->decimals[*row] = mr_number_at(&from->vector, *row & from->mask);
    else if (to->form == MR_FORM_BOOLEANS)
        copy_sized(to->values, *from, rows, 1);
    else if (mr_form_size(to->form) == 8)
        copy_sized(to->values, *from, rows, 8);
    else
        copy_sized(to->values, *from, rows, 16);
}

/* Each of these takes the rows that the argument `i` decides, and leaves the others in `open`. */

static void decide_junction(const struct mr_step *step, size_t i, mr_rows *open,
                            struct mr_room *room)
{
    const struct mr_operand term = step->arguments.items[i]->value;
    const struct mr_vector result = step->value.vector;
    const mr_rows rows = *open;
    bool decisive = step->expression->kind == MR_OR;
    size_t count = 0;
    MR_EACH(at, rows) {
        size_t row = *at;
        bool is_null = mr_is_null(&term.vector, row & term.mask);
        bool decides = !is_null & (term.vector.booleans[row & term.mask] == decisive);
        result.booleans[row] = decides == decisive;
        result.nulls[row] = !decides && (is_null || (i > 0 && result.nulls[row]));
        room->rows[count] = (uint16_t)row;
        count += !decides;
    }
    *open = (mr_rows){room->rows, count};
}

static void decide_coalesce(const struct mr_step *step, size_t i, mr_rows *open,
                            struct mr_room *room)
{
    const struct mr_operand *value = &step->arguments.items[i]->value;
    const mr_rows rows = *open;
    size_t count = 0;
    mr_operand_copy(&step->value.vector, value, rows);
    MR_EACH(at, rows) {
        size_t row = *at;
        room->rows[count] = (uint16_t)row;
        count += room->nulls[row];
    }
    *open = (mr_rows){room->rows, count};
}

static int decide_case(struct mr_evaluator *evaluator, const struct mr_step *step, size_t i,
                       mr_rows *open, struct mr_room *room)
{
    const struct mr_operand when = step->arguments.items[i]->value;
    const mr_rows rows = *open;
    mr_rows taken = {room->other_rows, 0};
    size_t count = 0;
    MR_EACH(at, rows) {
        size_t row = *at;
        bool holds =
            !mr_is_null(&when.vector, row & when.mask) && when.vector.booleans[row & when.mask];
        room->rows[count] = room->other_rows[taken.count] = (uint16_t)row;
        count += !holds;
        taken.count += holds;
    }
    *open = (mr_rows){room->rows, count};
    if (taken.count == 0)
        return 0;
    struct mr_step *then = step->arguments.items[i + 1];
    const struct mr_step *last_known = evaluator->last_known;
    if (mr_step_evaluate(evaluator, then, taken) != 0)
        return -1;
    mr_operand_copy(&step->value.vector, &then->value, taken);
    mr_steps_forget(evaluator, last_known);
    return 0;
}

int mr_conditional_evaluate(struct mr_evaluator *evaluator, struct mr_step *step, mr_rows rows,
                            struct mr_room *room)
{
    enum mr_expression_kind kind = step->expression->kind;
    enum mr_vector_form form = mr_null_scalar(step->expression->type).form;
    step->value =
        (struct mr_operand){{form, .nulls = room->nulls, .values = room->values}, SIZE_MAX};
    const struct mr_step *last_known = evaluator->last_known;
    size_t rooms_used = evaluator->rooms_used;
    mr_rows open = rows;
    for (size_t i = 0; i < step->arguments.count && open.count > 0; i += kind == MR_CASE ? 2 : 1) {
        if (mr_step_evaluate(evaluator, step->arguments.items[i], open) != 0)
            return -1;
        if (open.count == rows.count)
            last_known = evaluator->last_known;
        if (kind == MR_AND || kind == MR_OR)
            decide_junction(step, i, &open, room);
        else if (kind == MR_COALESCE || i + 1 == step->arguments.count)
            decide_coalesce(step, i, &open, room);
        else if (decide_case(evaluator, step, i, &open, room) != 0)
            return -1;
        evaluator->rooms_used = rooms_used;
    }
    mr_steps_forget(evaluator, last_known);

    bool has_nulls = false;
    MR_EACH(row, rows)
        has_nulls |= room->nulls[*row];
    step->value.vector.nulls = has_nulls ? room->nulls : NULL;
    return 0;
}
