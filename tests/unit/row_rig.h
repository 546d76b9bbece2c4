/* Runs one operator over rows of scalars, which it cuts into chunks at random. */
#pragma once

#include "jobs/operators/operator.h"
#include "tests/unit/unit.h"

enum { ROW_WIDTH_MAX = 8 };

struct row {
    struct mr_scalar cells[ROW_WIDTH_MAX];
};

typedef MR_LIST(struct row) row_list;

struct row_rig {
    struct mr_operator sink; /* first, so that it leads back here */
    struct mr_operator_context context;
    struct mr_error error;
    struct mr_budget budget;
    struct mr_relation input, relation; /* a test fills in the relation's kind and columns */
    row_list given;
    size_t enough;        /* rows, after which the sink wants no more; 0 for no such number */
    size_t pushed;        /* rows that the operator was given */
    size_t most_reserved; /* while it gave rows */
    size_t finishes;
};

typedef struct mr_operator *operator_maker(struct mr_operator_context *context,
                                           const struct mr_relation *relation,
                                           struct mr_operator *next);

/* The input's columns have these types, and ids from 1. */
struct row_rig *row_rig_new(size_t memory, const enum mr_type_kind *kinds, size_t width);
/* Returns 0 or -1. On success it checks that the sink was finished and the memory given back. */
int row_rig_run(struct row_rig *rig, operator_maker *make, row_list rows);

struct mr_scalar whole_number(int64_t number);
/* In the order of the keys, whose columns are cells counted from 1. */
int compare_rows(const struct row *a, const struct row *b, mr_sort_keys keys);
/* A sorted copy. */
row_list sorted_rows(row_list rows, mr_sort_keys keys);
void assert_same_value(struct mr_scalar found, struct mr_scalar expected);
