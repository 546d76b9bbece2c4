#include "common/format/writer.h"

#include "common/format/parquet/parquet_writer.h"
#include "common/format/text/tsv_writer.h"
#include "common/format/xlsx/xlsx_writer.h"

static const struct {
    const char *name;
    int (*open)(struct mr_arena *arena, const struct mr_writer_request *request,
                struct mr_writer **writer, struct mr_error *error);
} writers[] = {
    {"parquet", mr_parquet_writer_open},
    {"tsv", mr_tsv_writer_open},
    {"xlsx", mr_xlsx_writer_open},
};

int mr_writer_open(struct mr_arena *arena, const char *format,
                   const struct mr_writer_request *request, struct mr_writer **writer,
                   struct mr_error *error)
{
    for (size_t i = 0; i < MR_COUNT(writers); i++)
        if (strcmp(format, writers[i].name) == 0)
            return writers[i].open(arena, request, writer, error);
    return mr_fail(error, MR_ERROR_USAGE, "no result can be written as %s",
                   MR_SHOW(mr_slice_of(format)));
}
