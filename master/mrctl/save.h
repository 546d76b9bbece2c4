/* --save: a whole result as one file on this machine, in the form that its ending names. */
#pragma once

#include "common/storage/manifest.h"
#include "master/mrctl/command.h"

#define MR_SAVED_ENDINGS ".csv .tsv .jsonl .parquet .xlsx .html"

/* That of the file, or MR_AS_WRITTEN if there is none or its ending names none. */
enum mr_output_form mr_saved_form(const struct mr_command *command);
/* Tries now whether the file could be saved, if there is one. `printed` is a --to that would be for
 * the printed result, whose place the file takes. */
int mr_save_check(struct mr_command *command, enum mr_output_form printed);
/* The file appears whole, or not at all. */
int mr_save(struct mr_command *command, const struct mr_manifest *manifest);
