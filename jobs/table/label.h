/* `label`: names each row after the first rule that matches any of some columns. */
#pragma once

#include "common/expression/function.h"
#include "common/text/matcher.h"
#include "jobs/job.h"

#define MR_RULES_MAX 1000

struct mr_labeller {
    struct mr_function function; /* first, so that a call leads back here */
    mr_slices names;             /* of each rule, then `otherwise` if there is one */
    size_t rule_count;
    mr_texts columns;
    struct mr_slice *texts;
    struct mr_matcher *matcher;
};

/* Asks for the label as the next value. It is NULL in a row that gets none. */
int mr_labeller_open(struct mr_labeller *labeller, const struct mr_node *label,
                     struct mr_setup *setup);
