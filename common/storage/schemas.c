#include "common/storage/schemas.h"

static const char *const date_orders[] = {"unset", "dmy", "mdy", NULL};

const char *const mr_form_names[] = {"", "tsv", "csv", "jsonl", "parquet", NULL};

/* clang-format off */
#define MR_DESCRIBED struct mr_stored_file
MR_SCHEMA(mr_stored_file_schema,
    {MR_FIELD(path, TEXT)},
    {MR_FIELD(size, NUMBER)},
    {MR_FIELD(stamp, NUMBER)},
    {MR_FIELD(checksum, NUMBER)},
    {MR_FIELD(identity, NUMBER)},
    {MR_FIELD(is_hidden, BOOL)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_destination
MR_SCHEMA(mr_destination_schema,
    {MR_FIELD(output, TEXT)},
    {MR_FIELD(job, TEXT)},
    {MR_FIELD(step, NUMBER)},
    {MR_FIELD(is_final, BOOL)},
    {MR_FIELD(overwrite, BOOL)},
    {MR_FIELD(has_no_journal, BOOL)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_part
MR_SCHEMA(mr_part_schema,
    {MR_FIELD(name, TEXT)},
    {MR_FIELD(attempt, NUMBER)},
    {MR_FIELD(size, NUMBER)},
    {MR_FIELD(upload, TEXT)},
    {MR_FIELD(checksum, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_range
MR_SCHEMA(mr_range_schema,
    {MR_FIELD(begin, NUMBER)},
    {MR_FIELD(end, NUMBER)},
    {MR_FIELD(begins_at_record, BOOL)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_layout
MR_SCHEMA(mr_layout_schema,
    {MR_FIELD(encoding, OPTIONAL_TEXT)},
    {MR_FIELD(sheet, OPTIONAL_TEXT)},
    {MR_FIELD(skip_lines, NUMBER)},
    {MR_FIELD(is_exact, BOOL)},
    {MR_FIELD(width, NUMBER)},
    {MR_FIELD(names, TEXT), .is_list = true},
    {MR_FIELD(types, TEXT), .is_list = true},
    {MR_FIELD(separator, OPTIONAL_TEXT)},
    {MR_FIELD(pattern, OPTIONAL_TEXT)},
    {MR_FIELD(quotes, BOOL)},
    {MR_FIELD(header, OPTIONAL_TEXT)},
    {MR_FIELD(marks, TEXT)},
    {MR_FIELD(keeps_totals, BOOL)},
    {MR_FIELD(drops_totals, BOOL)},
    {MR_FIELD(escape, OPTIONAL_TEXT)},
    {MR_FIELD(backticks, OPTIONAL_TEXT)},
    {MR_FIELD(time_zone, OPTIONAL_TEXT)},
    {MR_FIELD(nulls, TEXT), .is_list = true},
    {MR_FIELD(currencies, NUMBER), .is_list = true},
    {MR_FIELD(skip_footer, NUMBER)},
    {MR_FIELD(keeps_padding, BOOL)},
    {MR_FIELD(pads_rows, BOOL)},
    {MR_FIELD(mixes_currencies, BOOL)},
    {MR_FIELD(doubts_quotes, BOOL)},
    {MR_FIELD(is_mark_known, BOOL)},
    {MR_FIELD(totals_evidence, NUMBER)},
    {MR_FIELD(form, ENUM), .names = mr_form_names},
    {MR_FIELD(partitioned_by, TEXT), .is_list = true},
    {MR_FIELD(date_order, ENUM), .names = date_orders});
#undef MR_DESCRIBED
/* clang-format on */
