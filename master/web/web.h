/* The cluster's page, its JSON API and its metrics. They watch the scheduler, and can do nothing
 * to it but cancel a job. Every call but mr_web_open takes NULL for a master that has no page. */
#pragma once

#include "master/master.h"

/* The page lives in `arena`. */
int mr_web_open(struct mr_arena *arena, struct mr_master *master, const char *key_path,
                struct mr_web **opened, struct mr_error *error);
void mr_web_close(struct mr_web *web);
/* Where browsers find it. */
int mr_web_locate(const struct mr_web *web, struct mr_page *page, struct mr_error *error);

/* The scheduler's actions of these names. */
void mr_web_save(struct mr_web *web, const struct mr_job_record *record);
void mr_web_forget(struct mr_web *web, const char *uid);
void mr_web_attempt_ended(struct mr_web *web, const struct mr_job_record *record,
                          const struct mr_attempt_view *attempt, const struct mr_report *report);
