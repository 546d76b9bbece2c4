/* Reads the journal's format 1, which had one record for all that is known of a job. */
#pragma once

#include "master/scheduler/record.h"

/* The record and entries that stand for a packed record of format 1. */
int mr_journal_upgrade_job(struct mr_arena *arena, struct mr_slice packed,
                           struct mr_job_record *record, mr_entries *entries,
                           struct mr_error *error);
