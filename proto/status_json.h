/* A job's status as `mrctl status --json` and the master's API both give it. */
#pragma once

#include "proto/messages.h"

json_t *mr_status_to_json(const struct mr_status *status);
/* As an item of a list of jobs, which has its duration too. */
json_t *mr_listed_job_to_json(const struct mr_job_list *list, const struct mr_status *status);
