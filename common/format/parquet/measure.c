#include "common/format/parquet/measure.h"

#include "common/column/print.h"
#include "common/format/parquet/shredder.h"

struct mr_measurer {
    struct mr_shredder *shredder;
    struct mr_number_measure *measures;
};

struct mr_measurer *mr_measurer_new(struct mr_arena *arena, mr_columns columns)
{
    struct mr_measurer *measurer = MR_NEW(arena, struct mr_measurer);
    measurer->shredder = mr_shredder_new(arena, columns);
    measurer->measures =
        MR_NEW_ARRAY(arena, struct mr_number_measure, measurer->shredder->leaves.count);
    return measurer;
}

bool mr_measurer_is_needed(const struct mr_measurer *measurer)
{
    MR_EACH(leaf, measurer->shredder->leaves)
        if (leaf->type.kind == MR_TYPE_NUMBER)
            return true;
    return false;
}

struct mr_decimal mr_number_to_store(struct mr_type type, const struct mr_vector *vector,
                                     size_t row)
{
    struct mr_decimal number = mr_number_at(vector, row);
    return type.is_quotient ? mr_quotient_shown(number) : number;
}

static void add_number(struct mr_number_measure *measure, struct mr_decimal number)
{
    number = mr_decimal_normalize(number);
    mr_uint128 whole = mr_decimal_magnitude(number) / mr_power_of_ten(number.scale);
    measure->places = MR_MAX(measure->places, (uint8_t)number.scale);
    while (measure->whole_digits < MR_DECIMAL_DIGITS_MAX &&
           whole >= mr_power_of_ten(measure->whole_digits))
        measure->whole_digits++;
    measure->is_past_64_bits |= number.units != (int64_t)number.units;
}

/* Only the two extremes, and a number with more places than any so far, can tell anything. */
static void add_integers(struct mr_number_measure *measure, const struct mr_shredded_leaf *leaf)
{
    const struct mr_vector *vector = leaf->vector;
    int64_t least = 0, greatest = 0;
    for (size_t i = 0; i < leaf->selection.count; i++) {
        size_t row = mr_selected_row(leaf->selection, i);
        int64_t units = mr_is_null(vector, row) ? 0 : vector->integers[row];
        least = MR_MIN(least, units);
        greatest = MR_MAX(greatest, units);
        if (vector->scale > measure->places &&
            units % (int64_t)mr_powers_of_ten[vector->scale - measure->places] != 0)
            add_number(measure, (struct mr_decimal){units, vector->scale});
    }
    add_number(measure, (struct mr_decimal){least, vector->scale});
    add_number(measure, (struct mr_decimal){greatest, vector->scale});
}

static void add_leaf(struct mr_number_measure *measure, const struct mr_shredded_leaf *leaf)
{
    if (leaf->vector->form == MR_FORM_INTEGERS && !leaf->type.is_quotient) {
        add_integers(measure, leaf);
        return;
    }
    for (size_t i = 0; i < leaf->selection.count; i++) {
        size_t row = mr_selected_row(leaf->selection, i);
        if (!mr_is_null(leaf->vector, row))
            add_number(measure, mr_number_to_store(leaf->type, leaf->vector, row));
    }
}

void mr_measurer_add(struct mr_measurer *measurer, const struct mr_chunk *chunk)
{
    mr_shred(measurer->shredder, chunk);
    for (size_t i = 0; i < measurer->shredder->leaves.count; i++)
        if (measurer->shredder->leaves.items[i].type.kind == MR_TYPE_NUMBER)
            add_leaf(&measurer->measures[i], &measurer->shredder->leaves.items[i]);
}

void mr_measurer_merge(struct mr_measurer *measurer, struct mr_slice measure)
{
    uint8_t *own = (uint8_t *)measurer->measures;
    for (size_t i = 0; i < MR_MIN(measure.size, mr_measurer_result(measurer).size); i++)
        own[i] = MR_MAX(own[i], (uint8_t)measure.data[i]);
}

struct mr_slice mr_measurer_result(const struct mr_measurer *measurer)
{
    return (struct mr_slice){(const char *)measurer->measures,
                             measurer->shredder->leaves.count * sizeof *measurer->measures};
}
