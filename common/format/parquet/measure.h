/* An exact number's places belong to its value, but a Parquet column states them once, and readers
 * expect all files of a table to agree. So the numbers of a whole result are measured first.
 *
 * A measure is a few bytes for each leaf. It depends on the values alone. That of a sample may
 * stand in for that of all rows: if they all fit it, it gives the same file. */
#pragma once

#include "common/column/vector.h"

struct mr_number_measure {
    uint8_t places, whole_digits;
    uint8_t is_past_64_bits;
};

struct mr_measurer;

/* It lives as long as `arena`. */
struct mr_measurer *mr_measurer_new(struct mr_arena *arena, mr_columns columns);
/* Whether the columns hold any exact numbers. */
bool mr_measurer_is_needed(const struct mr_measurer *measurer);
void mr_measurer_add(struct mr_measurer *measurer, const struct mr_chunk *chunk);
/* Adds what another measurer of the same columns has found. */
void mr_measurer_merge(struct mr_measurer *measurer, struct mr_slice measure);
/* For a writer's request. */
struct mr_slice mr_measurer_result(const struct mr_measurer *measurer);

/* A number as a file holds it: a quotient is rounded as it prints. */
struct mr_decimal mr_number_to_store(struct mr_type type, const struct mr_vector *vector,
                                     size_t row);
