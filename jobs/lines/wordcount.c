/* Counts words. The key is the word's own bytes, and the value a 64-bit count. */
#include "common/text/scanner.h"
#include "common/text/utf8.h"
#include "jobs/job.h"

struct wordcount {
    bool lowercase;
    struct mr_buffer *lowered;
};

static const struct mr_setting parameters[] = {
    {MR_PARAMETER(struct wordcount, lowercase, MR_SETTING_BOOL), "count words in lower case",
     "false"},
    {0},
};

static int setup(void *state, struct mr_setup *setup)
{
    ((struct wordcount *)state)->lowered = mr_buffer_new(setup->arena);
    setup->partitioning = MR_BY_BYTES;
    setup->output.quotes = false;
    mr_declare_column(setup, "word");
    mr_declare_column(setup, "count");
    return 0;
}

MR_INLINE void emit_words(struct mr_task *task, struct mr_slice text)
{
    const uint64_t one = htole64(1);
    const char *start = text.data;
    for (size_t block = 0; block <= text.size; block += MR_BLOCK) {
        uint64_t spaces = mr_mask_space(text.data + block);
        if (text.size - block <
            MR_BLOCK) { /* the end counts as a space, and nothing past it does */
            uint64_t end = (uint64_t)1 << (text.size - block);
            spaces = (spaces & (end - 1)) | end;
        }
        for (; spaces != 0; spaces &= spaces - 1) {
            const char *space = text.data + block + __builtin_ctzll(spaces);
            if (space > start)
                mr_emit(task, mr_slice_between(start, space),
                        (struct mr_slice){(const char *)&one, sizeof one});
            start = space + 1;
        }
    }
}

/* The lines from `*next` on that have only a line end between them. */
static struct mr_slice take_adjacent_lines(const struct mr_batch *batch, size_t *next)
{
    struct mr_slice text = batch->lines[*next];
    while (++*next < batch->count && batch->lines[*next].data == text.data + text.size + 1)
        text.size += 1 + batch->lines[*next].size;
    return text;
}

static int map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    struct wordcount *job = state;
    for (size_t next = 0; next < batch->count;) {
        struct mr_slice text = take_adjacent_lines(batch, &next);
        if (job->lowercase && text.size > 0) {
            job->lowered->size = 0;
            mr_utf8_lowercase(job->lowered, text);
            text = mr_buffer_slice(job->lowered);
        }
        emit_words(task, text);
    }
    return 0;
}

static void combine(void *state, char *into, const char *value, size_t size)
{
    mr_store64(into, htole64(le64toh(mr_load64(into)) + le64toh(mr_load64(value))));
}

static int reduce(void *state, struct mr_group *group, struct mr_task *task)
{
    uint64_t count = 0;
    while (mr_group_next(group))
        count += le64toh(mr_load64(group->value.data));
    mr_row_text(task, group->key);
    mr_integer_print(mr_row_cell(task), count);
    return mr_row_end(task);
}

const struct mr_job mr_wordcount_job = {
    .name = "wordcount",
    .summary = "how often each word occurs; words are split at ASCII white space",
    .example = "mrctl run wordcount -i books/ -p lowercase=true -o counts",
    .parameters = parameters,
    .state_size = sizeof(struct wordcount),
    .setup = setup,
    .map = map,
    .combine = combine,
    .reduce = reduce,
};
