/* What the jobs that only tests use have in common. */
#pragma once

#include "jobs/registry.h"

extern const struct mr_job weave_job;

/* Notes the visit in the folder `stage`, and does what is scripted there. See puppet.c. */
int puppet_visit(const char *stage, struct mr_task *task, const char *phase, char letter);
