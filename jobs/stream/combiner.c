#include "jobs/stream/combiner.h"

#include <stdlib.h>

/* In `bytes`, a pair's key is followed by its value, and then by its compiled key, if any. */
struct entry {
    uint64_t first_bytes; /* of what it sorts by */
    uint32_t offset, key_size, value_size, compiled_size;
};

struct mr_stream_combiner {
    struct mr_record_form form;
    struct mr_script *script;
    struct mr_buffer *bytes, *entries;
};

struct mr_stream_combiner *mr_stream_combiner_new(struct mr_record_form form,
                                                  struct mr_script *script)
{
    struct mr_arena *arena = script->workplace->task->arena;
    struct mr_stream_combiner *combiner = MR_NEW(arena, struct mr_stream_combiner);
    *combiner =
        (struct mr_stream_combiner){form, script, mr_buffer_new(arena), mr_buffer_new(arena)};
    return combiner;
}

static struct mr_pair pair_of(const struct mr_buffer *bytes, const struct entry *entry)
{
    const char *key = bytes->data + entry->offset;
    return (struct mr_pair){{key, entry->key_size}, {key + entry->key_size, entry->value_size}};
}

static struct mr_slice sort_key_of(const struct mr_buffer *bytes, const struct entry *entry)
{
    struct mr_pair pair = pair_of(bytes, entry);
    return entry->compiled_size > 0
               ? (struct mr_slice){pair.value.data + pair.value.size, entry->compiled_size}
               : pair.key;
}

static int compare_entries(const void *left, const void *right, void *bytes)
{
    const struct entry *a = left, *b = right;
    if (a->first_bytes != b->first_bytes)
        return a->first_bytes > b->first_bytes ? 1 : -1;
    int order = mr_slice_compare(sort_key_of(bytes, a), sort_key_of(bytes, b));
    return order != 0 ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

int mr_stream_combiner_flush(struct mr_stream_combiner *combiner)
{
    struct entry *entries = (struct entry *)combiner->entries->data;
    size_t count = combiner->entries->size / sizeof *entries;
    if (count == 0)
        return 0;
    mr_count(combiner->script->workplace->task, "COMBINE_INPUT_RECORDS", count);
    qsort_r(entries, count, sizeof *entries, compare_entries, combiner->bytes);
    if (mr_script_start(combiner->script) != 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (mr_script_put(combiner->script, &combiner->form.dialect->reduce_input,
                          pair_of(combiner->bytes, &entries[i])) != 0)
            return -1;
    combiner->bytes->size = combiner->entries->size = 0;
    return mr_script_finish(combiner->script);
}

int mr_stream_combiner_add(struct mr_stream_combiner *combiner, struct mr_pair pair)
{
    struct mr_task *task = combiner->script->workplace->task;
    struct mr_buffer *bytes = combiner->bytes;
    struct entry entry = {0, (uint32_t)bytes->size, (uint32_t)pair.key.size,
                          (uint32_t)pair.value.size};
    mr_append_padded(bytes, pair.key);
    mr_append_padded(bytes, pair.value);
    size_t end = bytes->size;
    if (combiner->form.is_compiled &&
        mr_record_compile_key(combiner->form, pair.key, bytes, task->error) != 0)
        return -1;
    entry.compiled_size = (uint32_t)(bytes->size - end);
    entry.first_bytes = mr_padded_word(sort_key_of(bytes, &entry), 0);
    mr_buffer_append(combiner->entries, (struct mr_slice){(const char *)&entry, sizeof entry});
    /* Sorting takes as much again as the entries. */
    return bytes->size + 2 * combiner->entries->size < task->facts.spare_memory
               ? 0
               : mr_stream_combiner_flush(combiner);
}
