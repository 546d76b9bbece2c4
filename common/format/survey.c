#include "common/format/survey.h"

enum { FURTHER = 16 };

/* What follows a fatal row would be misread, and so would its types. */
static int check_batch(struct mr_file_scan *scan, struct mr_file_survey *survey,
                       const struct mr_findings *findings, struct mr_error *error)
{
    for (size_t row = 0; scan->fault_count > 0 && row < scan->count; row++) {
        const struct mr_row_fault *fault = &scan->faults[row];
        if (fault->kind != MR_NO_FAULT && survey->first_cause == NULL) {
            survey->first_cause = mr_arena_text(findings->arena, fault->cause);
            survey->first_bad_line = scan->line_numbers[row];
        }
        if (fault->kind == MR_FAULT_FATAL) {
            scan->failed_line = scan->line_numbers[row];
            return mr_fail(error, fault->error_kind, "%s", fault->cause);
        }
    }
    return mr_findings_check(findings, error) == 0 ? 0
                                                   : mr_fail_within(error, "%s", findings->path);
}

static int read_batches(struct mr_file_scan *scan, struct mr_file_survey *survey,
                        struct mr_findings *findings, struct mr_error *error)
{
    const struct mr_file_format *format = scan->request->table->format;
    const struct mr_scan_listener *listener = &scan->request->listener;
    void *reader;
    if (format->open(scan, true, &reader, error) != 0)
        return -1;
    for (bool is_enough = false; !is_enough;) {
        mr_file_scan_clear(scan);
        int more = format->survey(reader, findings, error);
        if (more < 0 || check_batch(scan, survey, findings, error) != 0)
            return -1;
        if (listener->progress != NULL)
            listener->progress(listener->owner);
        survey->rows += scan->count;
        survey->is_whole = more == 0;
        /* A sample of nothing but bad records gives no columns, so it looks further. */
        uint64_t looked = findings->root.fields.count > 0 ? scan->bytes : scan->bytes / FURTHER;
        is_enough = more == 0 || looked > survey->limit;
    }
    return 0;
}

int mr_survey_file(const struct mr_scan_request *request, struct mr_file_survey *survey,
                   struct mr_findings *findings, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_file_scan scan;
    struct mr_scan_request bare = {
        request->table, .budget = request->budget,
        .listener = {.progress = request->listener.progress, .owner = request->listener.owner}};
    mr_file_scan_init(&scan, &arena, &bare, survey->file, survey->range);
    findings->path = survey->file->stored.path;
    findings->line = 0;
    int result = read_batches(&scan, survey, findings, error);
    survey->extent = scan.extent;
    survey->bytes = scan.bytes;
    survey->failed_line = scan.failed_line;
    mr_arena_free(&scan.causes);
    mr_arena_free(&arena);
    return result;
}

void mr_pack_survey(struct mr_buffer *into, const struct mr_table_split *split,
                    struct mr_extent extent, const struct mr_findings *findings)
{
    mr_pack_number(into, split->files.count == 1 && split->range.begin > 0);
    mr_pack_number(into, extent.lines);
    mr_pack_finding(into, &findings->root);
}

int mr_merge_surveys(mr_slices surveys, struct mr_findings *findings, struct mr_error *error)
{
    uint64_t lines_before = 0;
    MR_EACH(survey, surveys) {
        struct mr_arena scratch = {0};
        struct mr_unpacker from = {&scratch, *survey};
        bool continues_file = mr_unpack_number(&from);
        uint64_t lines = mr_unpack_number(&from);
        lines_before = continues_file ? lines_before : 0;
        mr_unpack_finding(&from, findings, &findings->root, lines_before);
        lines_before += lines;
        mr_arena_free(&scratch);
        if (from.is_damaged)
            return mr_fail(error, MR_ERROR_SYSTEM, "a survey of the table's types is damaged");
    }
    return mr_findings_check(findings, error);
}
