/* What the user says about the input's form. Zero, in any field, is "find out". */
#pragma once

#include "common/config/setting.h"
#include "common/value/date.h"

enum mr_decimal_mark { MR_MARK_UNSET, MR_MARK_POINT, MR_MARK_COMMA };
enum mr_input_kind {
    MR_INPUT_BY_NAME, /* each file's ending says */
    MR_INPUT_CSV,
    MR_INPUT_JSONL,
    MR_INPUT_JSON,
    MR_INPUT_PARQUET,
    MR_INPUT_XLSX,
};

struct mr_format {
    const char *encoding, *separator, *pattern;
    mr_texts columns;
    enum mr_answer header, quotes;
    enum mr_decimal_mark decimal;
    enum mr_date_order date_order;
    uint64_t skip_lines;
    bool keep_totals, drop_totals;
    enum mr_answer trim;
    mr_texts null;
    const char *escape, *time_zone, *sheet;
    uint64_t skip_footer;
    bool pad_rows, any_currency, union_by_name;
    enum mr_input_kind from;
};

extern const struct mr_setting mr_format_settings[];

/* `map` may be NULL. */
int mr_format_read(struct mr_arena *arena, const struct mr_node *map, struct mr_format *format,
                   struct mr_error *error);
/* The keys of `own`, and those of `shared` that they do not overrule. Either may be NULL. */
const struct mr_node *mr_format_merge(struct mr_arena *arena, const struct mr_node *shared,
                                      const struct mr_node *own);
