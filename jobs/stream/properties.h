/* The properties of Hadoop's that `mrctl streaming` or the job follows. */
#pragma once

#include <stdbool.h>

struct mr_property {
    const char *name, *old_name;
    bool is_truth;
};

/* By either name. NULL for any other property. */
const struct mr_property *mr_property_find(const char *name);
/* Whether its value may be a password: it is not one of these, or it holds variables. */
bool mr_property_is_secret(const char *name);
