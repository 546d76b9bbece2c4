/* Removes files from the spool and the page's folder. Each removal waits for a write of the
 * journal, so the reason for it is durable, and a master that has been deposed removes nothing. */
#pragma once

#include "master/master.h"

void mr_remove_result(struct mr_master *master, const char *uid);
void mr_remove_upload(struct mr_master *master, const char *uid);
void mr_remove_page_files(struct mr_master *master, const char *uid);
/* Once the journal is replayed: what earlier masters have left of jobs that are over or unknown. */
void mr_remove_leftovers(struct mr_master *master);
