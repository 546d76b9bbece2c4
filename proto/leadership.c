#include "proto/leadership.h"

bool mr_leadership_is_outdated(struct mr_leadership leadership, uint64_t highest)
{
    return leadership.role != MR_ROLE_STANDBY && leadership.epoch < highest;
}

bool mr_leadership_is_followed(struct mr_leadership leadership, uint64_t highest)
{
    return leadership.role == MR_ROLE_LEADER && !mr_leadership_is_outdated(leadership, highest);
}
