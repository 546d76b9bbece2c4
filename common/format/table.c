/* Opening a table: its format, its columns and their types, and a guess at its size. */
#include "common/format/table.h"

#include <inttypes.h>

#include "common/format/folders.h"
#include "common/format/result.h"
#include "common/format/survey.h"
#include "common/format/text/recorded_types.h"
#include "common/graph/splits.h"
#include "common/storage/prefetch.h"
#include "common/text/utf8.h"

/* Enough to guess most types right, and little enough to take about a millisecond. */
#define SAMPLE_BYTES (256 * MR_KIB)
/* More than most footers take. */
#define FOOTER_BYTES (32 * MR_KIB)

struct opening {
    struct mr_arena *arena, scratch;
    struct mr_table *table;
    struct mr_findings sample;
    mr_columns_facts facts;
    struct mr_layout result; /* that the files are parts of; zeroed if there is none */
    uint64_t sampled_rows, sampled_bytes;
    const char *bad_record; /* the sample's first */
    size_t files_read;      /* to their end */
};

static int sample_file(struct opening *opening, struct mr_table_file file, uint64_t limit,
                       struct mr_error *error)
{
    const struct mr_table_source *source = opening->table->source;
    struct mr_scan_request request = {
        opening->table, .listener = {.progress = source->progress, .owner = source->owner}};
    struct mr_file_survey survey = {&file, {0, file.stored.size}, limit};
    file.stored.checksum = 0;
    if (mr_survey_file(&request, &survey, &opening->sample, error) != 0)
        return survey.failed_line == 0
                   ? -1
                   : mr_fail_within(error, "%s:%" PRIu64, file.stored.path, survey.failed_line);
    if (survey.first_cause != NULL && opening->bad_record == NULL)
        opening->bad_record =
            mr_arena_format(&opening->scratch, "%s:%" PRIu64 ": %s", file.stored.path,
                            survey.first_bad_line, survey.first_cause);
    opening->sampled_rows += survey.rows;
    opening->sampled_bytes += survey.is_whole ? mr_file_weight(&file.stored) : survey.bytes;
    opening->files_read += survey.is_whole;
    return 0;
}

/* Where the read that a sample of the file begins with lies. */
static uint64_t sample_offset(const struct mr_table *table, const struct mr_stored_file *file)
{
    return table->format->is_read_from_end ? file->size - MR_MIN(file->size, FOOTER_BYTES) : 0;
}

/* Reads the starts of files that are spread over the table, or all of a small table. */
static int sample_files(struct opening *opening, mr_table_files files, struct mr_error *error)
{
    const struct mr_table *table = opening->table;
    bool is_small = table->bytes <= SAMPLE_BYTES;
    size_t count = is_small ? files.count : MR_MIN(files.count, table->format->files_sampled);
    struct mr_arena arena = {0};
    struct mr_prefetch *prefetch = mr_prefetch_new(&arena);
    for (size_t i = 0; i < count; i++) {
        const struct mr_stored_file *file = &files.items[i * files.count / count].stored;
        mr_prefetch_add(prefetch, file, sample_offset(table, file), MR_PREFETCH_BYTES);
    }
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        const struct mr_table_file *file = &files.items[i * files.count / count];
        struct mr_table_file fetched = *file;
        fetched.stored =
            *mr_prefetch_take(prefetch, &file->stored, sample_offset(table, &file->stored));
        result = sample_file(opening, fetched, SAMPLE_BYTES / (is_small ? 1 : count), error);
    }
    mr_arena_free(&arena);
    return result;
}

static int look_at_files(struct opening *opening, mr_table_files files, struct mr_error *error)
{
    struct mr_table *table = opening->table;
    struct mr_inspection inspection = {opening->arena,   table->source, files,
                                       &opening->sample, &table->notes, &table->model};
    mr_table_files filled = {0};
    if (table->format->inspect(&inspection, error) != 0)
        return -1;
    MR_EACH(file, files)
        if (!file->is_empty)
            *MR_PUSH(&opening->scratch, filled) = *file;
    opening->files_read += files.count - filled.count;
    if (sample_files(opening, filled, error) != 0)
        return -1;
    if (opening->sample.root.fields.count == 0 && opening->bad_record != NULL)
        return mr_fail(error, MR_ERROR_INPUT, "%s", opening->bad_record);
    return mr_findings_check(&opening->sample, error);
}

static void fetch_whole(struct mr_arena *arena, mr_table_files files)
{
    struct mr_prefetch *prefetch = mr_prefetch_new(arena);
    MR_EACH(file, files)
        mr_prefetch_add(prefetch, &file->stored, 0, file->stored.size);
    MR_EACH(file, files) {
        struct mr_slice bytes = mr_prefetch_take(prefetch, &file->stored, 0)->fetched;
        if (bytes.size > 0)
            file->stored.fetched = (struct mr_slice){mr_arena_copy(arena, bytes), bytes.size};
    }
}

/* Each file of a small table is read twice, but fetched once. */
static int inspect_and_sample(struct opening *opening, mr_table_files files, struct mr_error *error)
{
    struct mr_arena arena = {0};
    if (opening->table->bytes <= SAMPLE_BYTES)
        fetch_whole(&arena, files);
    int result = look_at_files(opening, files, error);
    MR_EACH(file, files)
        file->stored.fetched = MR_EMPTY;
    mr_arena_free(&arena);
    return result;
}

/* A filter may yet exclude any file, so one that cannot be read is passed over for now. If no other
 * gives columns, the first error stands. */
static int sample_first_file(struct opening *opening, struct mr_error *error)
{
    int result = 0;
    MR_EACH(file, opening->table->files) {
        struct mr_table_file copy = *file;
        struct mr_error own;
        opening->sample = (struct mr_findings){&opening->scratch, true};
        opening->bad_record = NULL;
        if (inspect_and_sample(opening, (mr_table_files){&copy, 1}, &own) == 0) {
            if (opening->sample.root.fields.count > 0)
                return 0;
            continue;
        }
        if (result == 0 || !mr_blames_file(&own))
            *error = own;
        if (!mr_blames_file(&own)) /* the guess must not depend on a passing fault */
            return -1;
        result = -1;
    }
    return result;
}

/* That of exactly this name, or else the first in another letter case. */
static size_t find_column(const struct mr_table *table, const char *name)
{
    size_t found = MR_NO_NAME;
    for (size_t i = table->columns.count; i-- > 0;) {
        if (strcmp(table->columns.items[i].name, name) == 0)
            return i;
        if (mr_utf8_equal_ignoring_case(mr_slice_of(table->columns.items[i].name),
                                        mr_slice_of(name)))
            found = i;
    }
    return found;
}

static void add_column(struct opening *opening, struct mr_column column,
                       struct mr_column_facts facts)
{
    *MR_PUSH(opening->arena, opening->table->columns) = column;
    *MR_PUSH(opening->arena, opening->facts) = facts;
}

/* A folder that all files lie in may be anyone's, so it does not overrule their own column. And
 * where an earlier step's result happens to be kept gives it no columns. */
static void add_folder_columns(struct opening *opening, struct mr_findings *folders,
                               const bool *varies)
{
    mr_columns columns = {0};
    mr_columns_facts facts = {0};
    mr_findings_conclude(opening->arena, folders, &columns, &facts);
    for (size_t i = 0; i < columns.count; i++) {
        size_t own = find_column(opening->table, columns.items[i].name);
        facts.items[i].origin = MR_FROM_FOLDER;
        if (opening->table->source->own_folder != NULL &&
            !mr_is_partitioned_by(&opening->result, columns.items[i].name))
            continue;
        if (own == MR_NO_NAME) {
            add_column(opening, columns.items[i], facts.items[i]);
        } else if (varies[i]) {
            opening->table->columns.items[own].type = columns.items[i].type;
            opening->facts.items[own] = facts.items[i];
        }
    }
}

static int refuse_declared(const struct opening *opening, const char *name, struct mr_error *error)
{
    mr_texts names = {0};
    MR_EACH(column, opening->table->columns)
        *MR_PUSH(opening->arena, names) = column->name;
    return mr_fail(error, MR_ERROR_USAGE, "types names %s, but the table's columns are %.500s",
                   MR_SHOW(mr_slice_of(name)), mr_texts_join(opening->arena, names, ", "));
}

static int declare_types(struct opening *opening, struct mr_error *error)
{
    struct mr_table *table = opening->table;
    MR_EACH(declared, table->source->types) {
        size_t place = find_column(table, declared->name);
        if (place == MR_NO_NAME && !table->may_lack_columns)
            return refuse_declared(opening, declared->name, error);
        if (place == MR_NO_NAME) { /* it may come later than the sample */
            place = table->columns.count;
            add_column(opening, *declared, (struct mr_column_facts){0});
        }
        struct mr_column_facts *facts = &opening->facts.items[place];
        *facts = (struct mr_column_facts){facts->origin, .is_declared = true, facts->is_recorded,
                                          .currency = facts->currency};
        table->columns.items[place].type = declared->type;
    }
    return 0;
}

/* Surveys cover all that the query reads, so the sample adds only what files beyond that showed,
 * and the spellings that it alone looks for. */
static int conclude(struct opening *opening, struct mr_error *error)
{
    struct mr_table *table = opening->table;
    struct mr_findings surveyed = {&opening->scratch}, *findings = &opening->sample;
    if (table->source->surveys.count > 0) {
        if (table->is_inspected) {
            findings = &surveyed;
            MR_EACH(field, opening->sample.root.fields)
                mr_finding_field(findings, &findings->root, (*field)->name)->spellings =
                    (*field)->spellings;
        }
        if (mr_merge_surveys(table->source->surveys, findings, error) != 0)
            return -1;
    }
    table->is_certain = table->source->surveys.count > 0 ||
                        (table->is_inspected && opening->files_read == table->files.count);
    table->may_lack_columns =
        !table->is_certain && (!table->is_inspected || !table->format->inspects_columns);
    mr_findings_conclude(opening->arena, findings, &table->columns, &opening->facts);
    return 0;
}

/* Parts that are text need none of this, since their layouts have the types. A Parquet file has no
 * intervals, but it does know which times are instants. */
static void take_recorded_columns(struct opening *opening)
{
    struct mr_table *table = opening->table;
    const struct mr_layout *result = &opening->result;
    bool is_json = result->form == MR_AS_JSONL && table->options.from == MR_INPUT_JSONL;
    bool is_parquet = result->form == MR_AS_PARQUET && table->options.from == MR_INPUT_PARQUET;
    if (result->types.count == 0 || (!is_json && !is_parquet))
        return;
    mr_columns found = table->columns, recorded = mr_recorded_columns(opening->arena, result);
    table->columns = (mr_columns){0};
    opening->facts = (mr_columns_facts){0};
    for (size_t i = 0; i < recorded.count; i++) {
        struct mr_column column = recorded.items[i];
        size_t place = table->columns.count;
        if (mr_is_partitioned_by(result, column.name))
            continue;
        if (is_parquet && place < found.count &&
            strcmp(mr_record_type(&opening->scratch, found.items[place].type),
                   result->types.items[i]) == 0)
            column.type = found.items[place].type;
        add_column(opening, column, (struct mr_column_facts){MR_FROM_FILE, true, true});
    }
    table->is_certain = true;
    table->may_lack_columns = false;
}

static void take_recorded_folders(struct opening *opening)
{
    const struct mr_layout *result = &opening->result;
    for (size_t i = 0; result->partitioned_by.count > 0 && i < result->names.count; i++) {
        const char *name = result->names.items[i];
        size_t place =
            mr_is_partitioned_by(result, name) ? find_column(opening->table, name) : MR_NO_NAME;
        if (place == MR_NO_NAME)
            continue;
        opening->facts.items[place].is_recorded = true;
        if (mr_layout_records_type(result, i)) {
            opening->table->columns.items[place].type =
                mr_recorded_type(opening->arena, result->types.items[i]);
            opening->facts.items[place] = (struct mr_column_facts){MR_FROM_FOLDER, true, true};
        }
    }
}

static int open_table(struct opening *opening, struct mr_error *error)
{
    struct mr_table *table = opening->table;
    struct mr_findings folders = {&opening->scratch};
    bool has_path_columns = !table->source->has_only_own_columns;
    const bool *varies = mr_survey_folders(
        &opening->scratch, has_path_columns ? table->files : (mr_table_files){0}, &folders);
    table->is_inspected = memchr(varies, true, folders.root.fields.count) == NULL;
    opening->sample = (struct mr_findings){&opening->scratch, true};
    if (mr_findings_check(&folders, error) != 0 ||
        (table->is_inspected ? inspect_and_sample(opening, table->files, error)
                             : sample_first_file(opening, error)) != 0 ||
        conclude(opening, error) != 0)
        return -1;
    int is_result =
        mr_find_recorded_layout(opening->arena, table->source->files, &opening->result, error);
    if (is_result < 0)
        return -1;
    if (!is_result)
        opening->result = (struct mr_layout){0};
    take_recorded_columns(opening);
    add_folder_columns(opening, &folders, varies);
    take_recorded_folders(opening);
    if (declare_types(opening, error) != 0)
        return -1;
    if (has_path_columns && find_column(table, "filename") == MR_NO_NAME)
        add_column(opening, (struct mr_column){"filename", MR_TYPE(TEXT)},
                   (struct mr_column_facts){MR_FROM_FILENAME});
    table->facts = opening->facts.items;
    table->rows = (uint64_t)((mr_uint128)table->bytes * opening->sampled_rows /
                             MR_MAX(opening->sampled_bytes, 1));
    return 0;
}

int mr_table_open(struct mr_arena *arena, const struct mr_table_source *source,
                  struct mr_table **table, struct mr_error *error)
{
    struct mr_table *opened = MR_NEW(arena, struct mr_table);
    *opened = (struct mr_table){.options = source->format, .source = source};
    if (mr_file_format_choose(source->files, &source->format, &opened->options.from, error) != 0)
        return -1;
    opened->format = mr_file_format_of(opened->options.from);
    MR_EACH(file, source->files) {
        *MR_PUSH(arena, opened->files) = (struct mr_table_file){*file};
        opened->bytes += mr_file_weight(file);
    }
    struct opening opening = {arena, .table = opened};
    int result = open_table(&opening, error);
    mr_arena_free(&opening.scratch);
    *table = result == 0 ? opened : NULL;
    return result;
}
