/* What one cell would be by itself. A survey counts these, and a scan holds them against the
 * column's type, so the two always agree. */
#pragma once

#include "common/format/finding.h"
#include "common/format/text/cell.h"

struct mr_inferred {
    mr_value_kind kind;
    enum mr_cell_status status; /* of reading it as that; it may be ambiguous */
    struct mr_amount amount;    /* of a number or a double */
    struct mr_moment moment;    /* of a date or a timestamp */
    bool truth;
};

/* The cell is clean and padded. A word for no value is of the kind MR_TYPE_NULL. */
struct mr_inferred mr_infer(const struct mr_layout *layout, size_t column, struct mr_slice cell);
/* Counts the cell in its column's finding. */
void mr_survey_cell(struct mr_findings *findings, struct mr_finding *finding,
                    const struct mr_layout *layout, size_t column, struct mr_slice cell);
