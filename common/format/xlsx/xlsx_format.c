#include "common/format/xlsx/xlsx_format.h"

#include "common/format/text/text_format.h"

static int inspect(const struct mr_inspection *inspection, struct mr_error *error)
{
    struct mr_table_source source = *inspection->source;
    struct mr_inspection as_text = *inspection;
    struct mr_format *format = &source.format;
    format->from = MR_INPUT_XLSX;
    format->encoding = format->pattern = format->escape = NULL;
    format->separator = ",";
    format->quotes = MR_YES;
    format->decimal = format->decimal == MR_MARK_COMMA ? MR_MARK_COMMA : MR_MARK_POINT;
    format->pad_rows = true;
    as_text.source = &source;
    if (mr_text_format.inspect(&as_text, error) != 0)
        return -1;
    MR_EACH(file, inspection->files)
        file->can_be_cut = false;
    return 0;
}

static int open_sheet(struct mr_file_scan *scan, bool is_survey, void **reader,
                      struct mr_error *error)
{
    return mr_text_format.open(scan, is_survey, reader, error);
}

static int read_sheet(void *reader, struct mr_error *error)
{
    return mr_text_format.read(reader, error);
}

static int survey_sheet(void *reader, struct mr_findings *findings, struct mr_error *error)
{
    return mr_text_format.survey(reader, findings, error);
}

const struct mr_file_format mr_xlsx_format = {
    .name = "a workbook",
    .endings = (const char *const[]){".xlsx", ".xlsm", NULL},
    .files_sampled = 2,
    .inspects_columns = true,
    .inspect = inspect,
    .open = open_sheet,
    .read = read_sheet,
    .survey = survey_sheet,
};
