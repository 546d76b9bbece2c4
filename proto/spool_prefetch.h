/* Spares a round trip to the master for each of many small files that are read in order. */
#pragma once

#include "proto/spool.h"

/* Says that these may be read in their order, while `arena` lasts. It borrows them. */
void mr_spool_expect(struct mr_arena *arena, mr_stored_files files);
/* 1 with all of a small file that was expected, until the next call. 0 for any other file. */
int mr_spool_prefetch(struct mr_spool_client *spool, const struct mr_stored_file *file,
                      struct mr_slice *whole, struct mr_error *error);
