#include "worker/engine/headers.h"

#include "common/format/text/delimited_writer.h"
#include "common/format/text/detect.h"
#include "common/format/text/line_buffer.h"
#include "common/format/text/splitter.h"

#define SMALL_FILE_MAX (128 * MR_MIB)

/* Returns -1 if the file cannot be read as a table in that encoding. */
static int find_header(const struct mr_stored_file *file, uint64_t skip_lines, const char *encoding)
{
    struct mr_arena arena = {0};
    struct mr_format format = {.encoding = encoding, .skip_lines = skip_lines};
    struct mr_expectation expected = {&format, .is_table = true, .presumes_header = true};
    struct mr_layout layout;
    struct mr_doubts doubts;
    struct mr_error no_table; /* if the file cannot be read at all, its map says so */
    int found = mr_layout_detect(&arena, file, &expected, &layout, &doubts, &no_table) != 0
                    ? -1
                    : layout.header != NULL && layout.width > 1;
    mr_arena_free(&arena);
    return found;
}

/* Lines pass as bytes, so they need not be UTF-8. Any bytes are Latin-1. */
static bool seems_to_have_header(const struct mr_stored_file *file, const struct mr_layout *layout)
{
    if (layout->is_exact)
        return false;
    int found = find_header(file, layout->skip_lines, layout->encoding);
    return (found >= 0 ? found : find_header(file, layout->skip_lines, "ISO-8859-1")) > 0;
}

static void note(struct mr_planning *planning, const char *path, bool is_joined)
{
    mr_plan_note(&planning->planner,
                 mr_arena_format(planning->planner.task->arena,
                                 "%s%s seems to have a header, %s; -p header=true gives it to each "
                                 "mapper, and -p header=false says that none needs it",
                                 is_joined ? "" : "warning: ", mr_path_as_given(path),
                                 is_joined ? "so one mapper reads the whole file"
                                           : "which only the first of its mappers gets"));
}

struct search {
    struct mr_planning *planning;
    const struct mr_plain_plan *plan;
    bool has_joined, has_seen_large;
};

/* Of a file that was cut. The user hears of the first that is joined, and the first that is not. */
static bool must_be_joined(struct search *search, const struct mr_stage_file *file)
{
    bool is_small =
        file->stored.size <= SMALL_FILE_MAX && search->planning->planner.split_size == 0;
    /* A warning is not worth a look into each of many large files. */
    if (!is_small && search->has_seen_large)
        return false;
    search->has_seen_large |= !is_small;
    if (!seems_to_have_header(&file->stored, &search->plan->layouts.items[file->layout].layout))
        return false;
    if (!is_small || !search->has_joined)
        note(search->planning, file->stored.path, is_small);
    search->has_joined |= is_small;
    return is_small;
}

void mr_headers_keep_with_rows(struct mr_planning *planning, struct mr_plain_plan *plan)
{
    struct search search = {planning, plan};
    struct mr_task_spec *tasks = plan->maps.tasks.items;
    size_t kept = 0;
    bool joins = false;
    MR_EACH(task, plan->maps.tasks) {
        const struct mr_stage_file *file = &plan->maps.files.items[task->first_file];
        bool starts_file = task->range.begin == 0;
        if (starts_file)
            joins = task->range.end < file->stored.size && must_be_joined(&search, file);
        if (joins && !starts_file)
            tasks[kept - 1].range.end = task->range.end;
        else
            tasks[kept++] = *task;
        mr_execution_progress(planning->execution);
    }
    plan->maps.tasks.count = kept;
}

/* Whether a quote that starts a cell is still open at the line's end. */
static bool ends_in_quotes(struct mr_slice line)
{
    bool is_open = false, may_open = true;
    for (size_t at = 0; at < line.size; at++) {
        char byte = line.data[at];
        bool is_quote = byte == '"' && (is_open || may_open);
        is_open ^= is_quote;
        may_open = is_quote || mr_slice_holds(mr_slice_of(",;|\t"), byte);
    }
    return is_open;
}

/* The first line after those that the layout skips. A file may have none. */
static int read_header(struct mr_task *task, struct mr_arena *scratch,
                       const struct mr_stored_file *file, const struct mr_layout *layout)
{
    struct mr_line_buffer text;
    struct mr_splitter splitter;
    if (mr_splitter_open(scratch, layout, &splitter, task->error) != 0 ||
        mr_line_buffer_open(scratch, file, (struct mr_range){0, file->size}, layout, &text,
                            task->error) != 0)
        return -1;
    while (splitter.lines <= layout->skip_lines) {
        int more = mr_line_buffer_advance(&text, 0, task->error);
        if (more != 1)
            return more;
        mr_splitter_start(&splitter, text.text);
        while (splitter.lines <= layout->skip_lines && mr_splitter_left(&splitter) > 0)
            mr_splitter_take_line(&splitter);
    }
    if (ends_in_quotes(splitter.row))
        return mr_fail(task->error, MR_ERROR_INPUT,
                       "%s: its header has a line break in quotes, so it cannot be given as a line",
                       file->path);
    task->facts.header =
        (struct mr_slice){mr_arena_copy(task->arena, splitter.row), splitter.row.size};
    return 0;
}

/* A job's result has its columns' names in its manifest, and a map gets only its rows. */
static struct mr_slice header_of_result(struct mr_arena *arena, const struct mr_layout *layout)
{
    if (strcmp(layout->separator, ",") != 0)
        return mr_slice_of(mr_texts_join(arena, layout->names, layout->separator));
    struct mr_slice line = mr_csv_header(arena, layout->names);
    return (struct mr_slice){line.data, line.size - 1};
}

int mr_header_take(struct mr_task *task, const struct mr_stored_file *file,
                   struct mr_layout *layout)
{
    if (layout->names.count > 0 && layout->separator != NULL) {
        task->facts.header = header_of_result(task->arena, layout);
        return 0;
    }
    struct mr_arena scratch = {0};
    int result = read_header(task, &scratch, file, layout);
    mr_arena_free(&scratch);
    layout->skip_lines++;
    return result;
}
