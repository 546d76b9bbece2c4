#include "common/text/pattern.h"
#include "common/text/utf8.h"
#include "jobs/job.h"

struct grep {
    const char *pattern;
    bool invert;
    struct mr_pattern *compiled;
    bool needs_utf8;
};

static const struct mr_setting parameters[] = {
    {MR_PARAMETER(struct grep, pattern, MR_SETTING_TEXT), "a regular expression, as in Perl",
     .required = true, .placeholder = "RE"},
    {MR_PARAMETER(struct grep, invert, MR_SETTING_BOOL), "keep the lines that do not match",
     "false"},
    {0},
};

/* Whether it names a character outside ASCII, as itself, by number or by its kind. */
static bool is_past_ascii(const char *pattern)
{
    for (const char *at = pattern; *at != '\0'; at++)
        if ((unsigned char)*at >= 0x80 || mr_starts_with(at, "\\x{") || mr_starts_with(at, "\\p") ||
            mr_starts_with(at, "\\P"))
            return true;
    return false;
}

static int setup(void *state, struct mr_setup *setup)
{
    struct grep *job = state;
    setup->chart.kind = MR_CHART_NONE;
    job->needs_utf8 = is_past_ascii(job->pattern);
    return mr_pattern_compile(setup->arena, job->pattern, 0, &job->compiled, setup->error);
}

/* The lines of a job's table are still rows of it. */
static int describe(void *state, struct mr_setup *setup)
{
    setup->output = *setup->inputs[0].model.layout;
    return 0;
}

static int map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    const struct grep *job = state;
    for (size_t i = 0; i < batch->count; i++) {
        struct mr_error fault;
        int found = mr_pattern_search(job->compiled, batch->lines[i], &fault);
        if (found == 0 && job->needs_utf8 && !mr_utf8_is_valid(batch->lines[i]))
            found = mr_fail(&fault, MR_ERROR_INPUT,
                            "the line is not UTF-8, so the pattern cannot be looked for in it; "
                            "name the file's --encoding, such as gbk");
        if (found < 0 && mr_reject(task, batch, i, fault.message) != 0)
            return -1;
        if (found == !job->invert) {
            mr_append_padded(mr_row_cell(task), batch->lines[i]);
            mr_row_end(task);
        }
    }
    return 0;
}

const struct mr_job mr_grep_job = {
    .name = "grep",
    .summary = "the lines that match a pattern, in the input's order",
    .example = "mrctl run grep -i 'logs/*.gz' -p 'pattern=\" 5[0-9][0-9] '",
    .parameters = parameters,
    .question = "pattern,invert",
    .state_size = sizeof(struct grep),
    .setup = setup,
    .describe = describe,
    .map = map,
};
