/* Gives a job's whole result as one file, in any form and in bounded memory. Parts that are in that
 * form already are joined as they are. Others are read and written anew. */
#pragma once

#include "common/storage/manifest.h"

struct mr_export {
    /* With MR_AS_WRITTEN, a job's own text stays as it is, and any other form becomes TSV. */
    enum mr_output_form form;
    bool has_header;            /* for those two */
    const char *scratch_folder; /* for a workbook; it must exist */
    /* Takes the next bytes. To stop the export, it fills the error and returns -1. */
    int (*put)(void *owner, struct mr_slice bytes);
    void *owner;

    uint64_t guarded_cells; /* afterwards: as a writer's */
};

/* It blocks. A result of plain lines can only be given as it is, and a workbook's refusal of a long
 * result comes before any bytes. */
int mr_export_result(const struct mr_manifest *manifest, struct mr_export *export,
                     struct mr_error *error);
