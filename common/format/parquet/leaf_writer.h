/* Gathers one leaf's values for a row group, in the PLAIN encoding. */
#pragma once

#include "common/format/parquet/definitions.h"
#include "common/format/parquet/measure.h"
#include "common/format/parquet/shredder.h"

struct mr_leaf_writer {
    const struct mr_shredded_leaf *leaf;
    enum mr_physical_type physical;
    size_t width;         /* 0 if it varies. A boolean has four bytes until it is written */
    int scale, precision; /* of a decimal; 0 for a plain integer */

    uint64_t count, present;
    struct mr_buffer plain;
    struct mr_buffer definitions, repetitions; /* of uint32_t; a column with no NULL has none */
};

int mr_leaf_writer_open(struct mr_leaf_writer *writer, const struct mr_shredded_leaf *leaf,
                        struct mr_number_measure measure, struct mr_error *error);
/* Adds what its leaf holds now. False if a number does not fit the measure. */
bool mr_leaf_writer_add(struct mr_leaf_writer *writer);
void mr_leaf_writer_clear(struct mr_leaf_writer *writer);
void mr_leaf_writer_free(struct mr_leaf_writer *writer);
