#include "common/format/writer.h"

#include "common/format/html_writer.h"
#include "common/format/json/json_writer.h"
#include "common/format/parquet/parquet_writer.h"
#include "common/format/result.h"
#include "common/format/text/delimited_writer.h"
#include "common/format/xlsx/xlsx_writer.h"

static const struct {
    int (*open)(struct mr_arena *arena, const struct mr_writer_request *request,
                struct mr_writer **writer, struct mr_error *error);
    const char *part_ending;
    bool needs_distinct_names;
} writers[] = {
    [MR_AS_WRITTEN] = {mr_tsv_writer_open, ""},
    [MR_AS_TSV] = {mr_tsv_writer_open, ""},
    [MR_AS_CSV] = {mr_csv_writer_open, ".csv"},
    [MR_AS_JSONL] = {mr_json_writer_open, ".jsonl", true},
    [MR_AS_PARQUET] = {mr_parquet_writer_open, ".parquet", true},
    [MR_AS_SPREADSHEET_CSV] = {mr_spreadsheet_writer_open},
    [MR_AS_XLSX] = {mr_xlsx_writer_open},
    [MR_AS_HTML] = {mr_html_writer_open},
};

int mr_writer_open(struct mr_arena *arena, enum mr_output_form form,
                   const struct mr_writer_request *request, struct mr_writer **writer,
                   struct mr_error *error)
{
    struct mr_writer_request own = *request;
    if (writers[form].needs_distinct_names)
        own.columns = mr_with_distinct_names(arena, own.columns);
    return writers[form].open(arena, &own, writer, error);
}

const char *mr_part_ending(enum mr_output_form form)
{
    return writers[form].part_ending;
}
