/* Stages in words. */
#pragma once

#include "jobs/sql/stages/cutter.h"

/* Gives each column whose name an earlier one has its id as well: `key#7`. */
void mr_tell_names_apart(struct mr_plan *plan);
/* For progress and the page: "scan orders, join, aggregate". */
const char *mr_label_of_program(struct mr_cutter *cutter, const struct mr_program *program);
/* Where its rows go, and then a line for each relation, above those of its inputs. */
mr_texts mr_lines_of_program(struct mr_cutter *cutter, const struct mr_program *program);
/* All of EXPLAIN's lines, with what each stage did if it was run. */
mr_texts mr_lines_of_stages(const struct mr_cutter *cutter);
