#include "master/mrctl/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { BAR_WIDTH = 20 };

void mr_progress_clear(struct mr_progress_view *view)
{
    if (view->has_bar)
        (void)fputs("\r\033[K", stderr);
    view->has_bar = false;
}

static void draw_counts(const struct mr_status *status)
{
    size_t finished = 0, plain = 0;
    MR_EACH(stage, status->stages) {
        finished += stage->tasks.done >= stage->tasks.total;
        plain += mr_stage_is_plain(stage);
    }
    if (plain < status->stages.count)
        (void)fprintf(stderr, ", stages %zu/%zu, tasks %" PRIu64 "/%" PRIu64, finished,
                      status->stages.count, status->maps.done + status->reduces.done,
                      status->maps.total + status->reduces.total);
    else if (plain > 0)
        (void)fprintf(stderr, ", maps %" PRIu64 "/%" PRIu64 ", reduces %" PRIu64 "/%" PRIu64,
                      status->maps.done, status->maps.total, status->reduces.done,
                      status->reduces.total);
}

static void draw_bar(struct mr_progress_view *view, const struct mr_status *status)
{
    char bar[BAR_WIDTH + 1] = "";
    view->percent = MR_MAX(view->percent, MR_MIN(status->percent, 100));
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', view->percent * BAR_WIDTH / 100);
    (void)fprintf(stderr, "\r[%s] %" PRIu64 "%%", bar, view->percent);
    draw_counts(status);
    if (status->steps > 1)
        (void)fprintf(stderr, ", step %" PRIu64 "/%" PRIu64, status->step, status->steps);
    (void)fputs("\033[K", stderr);
    view->has_bar = true;
}

static void warn_of_counters(mr_counters counters)
{
    static const struct {
        const char *counter, *meaning;
    } warnings[] = {
        {MR_BAD_RECORDS, "bad records skipped"},
        {MR_MISSING_VALUES, "missing values (empty cells, NA and the like), left out of sums, "
                            "rankings and comparisons"},
        {MR_UNLABELLED_ROWS, "rows left out because no rule matched"},
        {MR_LEFTOVERS_KILLED,
         "commands that left a process holding their stdout, which was killed"},
        {MR_COUNTERS_MALFORMED, "counter lines that were not GROUP,NAME,INTEGER, and were ignored"},
        {MR_COUNTERS_DROPPED, "additions to counters that were dropped, past the limit of names"},
    };
    for (size_t i = 0; i < MR_COUNT(warnings); i++) {
        uint64_t count = mr_counters_get(counters, warnings[i].counter);
        if (count > 0)
            (void)fprintf(stderr, "warning: %s: %" PRIu64 "\n", warnings[i].meaning, count);
    }
}

static void tell_of_rows_left_out(mr_counters counters)
{
    uint64_t totals = mr_counters_get(counters, MR_TOTALS_DROPPED);
    uint64_t left = mr_counters_get(counters, MR_LEFT_UNMATCHED);
    uint64_t right = mr_counters_get(counters, MR_RIGHT_UNMATCHED);
    bool has_match = mr_counters_get(counters, MR_LEFT_MATCHED) > 0;
    if (totals > 0)
        (void)fprintf(stderr, "rows of totals passed over: %" PRIu64 "\n", totals);
    if (has_match || left + right > 0)
        (void)fprintf(
            stderr, "rows that found no match: %" PRIu64 " of the left, %" PRIu64 " of the right\n",
            left, right);
    if (!has_match && left + right > 0)
        (void)fputs("warning: the join matched no row; are the keys written alike on both sides?\n",
                    stderr);
}

static int compare_counters(const void *a, const void *b)
{
    return strcmp(((const struct mr_counter *)a)->name, ((const struct mr_counter *)b)->name);
}

/* The form is Hadoop's, which mrjob reads. */
static void list_reported(mr_counters counters)
{
    struct mr_arena arena = {0};
    mr_counters reported = {0};
    MR_EACH(counter, counters)
        if (mr_counter_is_reported(counter->name))
            *MR_PUSH(&arena, reported) = *counter;
    if (reported.count > 0) {
        qsort(reported.items, reported.count, sizeof *reported.items, compare_counters);
        (void)fprintf(stderr, "Counters: %zu\n", reported.count);
    }
    MR_EACH(counter, reported) {
        size_t size = strcspn(counter->name, ",");
        if (counter == reported.items || strncmp(counter->name, counter[-1].name, size + 1) != 0)
            (void)fprintf(stderr, "\t%.*s\n", (int)size, counter->name);
        (void)fprintf(stderr, "\t\t%s=%" PRId64 "\n", counter->name + size + 1,
                      (int64_t)counter->value);
    }
    mr_arena_free(&arena);
}

void mr_counters_show(mr_counters counters)
{
    tell_of_rows_left_out(counters);
    warn_of_counters(counters);
    list_reported(counters);
}

void mr_progress_show(struct mr_progress_view *view, const struct mr_status *status)
{
    struct mr_command *command = view->command;
    for (; view->notes_shown < status->notes.count; view->notes_shown++) {
        mr_progress_clear(view);
        (void)fprintf(stderr, "%s\n",
                      mr_command_shorten(command, status->notes.items[view->notes_shown]));
    }
    /* What follows a comma, such as the job that it waits behind, changes too often to be told. */
    if (status->waiting != NULL &&
        (view->waiting_shown == NULL ||
         strncmp(status->waiting, view->waiting_shown, strcspn(status->waiting, ",")) != 0)) {
        mr_progress_clear(view);
        (void)fprintf(stderr, "job %" PRIu64 " is waiting for %s\n", status->id, status->waiting);
        view->waiting_shown = mr_arena_text(&command->arena, status->waiting);
    }
    if (mr_status_is_final(status))
        mr_progress_clear(view);
    else if (isatty(STDERR_FILENO))
        draw_bar(view, status);
    if (status->state == MR_JOB_SUCCEEDED)
        mr_counters_show(status->counters);
}
