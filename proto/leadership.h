/* What a master says of itself where several share a journal, and whom others then follow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum mr_role {
    MR_ROLE_STANDBY,
    MR_ROLE_IN_DOUBT, /* it led, but its lease has run out and the database has not said why */
    MR_ROLE_LEADER,
};

struct mr_leadership {
    enum mr_role role;
    uint64_t epoch; /* 0 of a standby */
};

/* Whether a later master has led since. `highest` is of all the epochs that one has heard of. */
bool mr_leadership_is_outdated(struct mr_leadership leadership, uint64_t highest);
bool mr_leadership_is_followed(struct mr_leadership leadership, uint64_t highest);
