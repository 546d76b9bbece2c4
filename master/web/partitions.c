#include "master/web/partitions.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LARGEST_MAX = 100 };

struct size {
    uint64_t index, records, bytes;
    bool is_known;
};

static int compare_sizes(const void *first, const void *second)
{
    const struct size *a = first, *b = second;
    if (a->records != b->records)
        return a->records > b->records ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void summarise(size_t step, const struct mr_buffer *known, struct mr_buffer *into)
{
    struct size *sizes = mr_allocate(known->size, 1);
    size_t count = 0;
    uint64_t records = 0;
    for (size_t at = 0; at < known->size; at += sizeof *sizes) {
        memcpy(&sizes[count], known->data + at, sizeof *sizes);
        records += sizes[count].records;
        count += sizes[count].is_known;
    }
    qsort(sizes, count, sizeof *sizes, compare_sizes);
    mr_buffer_format(into,
                     "{\"step\":%" PRIu64 ",\"count\":%zu,\"records\":%" PRIu64
                     ",\"median_records\":%" PRIu64 ",\"largest\":[",
                     step + 1, count, records, sizes[count / 2].records);
    for (size_t i = 0; i < MR_MIN(count, LARGEST_MAX); i++)
        mr_buffer_format(into,
                         "%s{\"index\":%" PRIu64 ",\"records\":%" PRIu64 ",\"bytes\":%" PRIu64 "}",
                         i > 0 ? "," : "", sizes[i].index, sizes[i].records, sizes[i].bytes);
    mr_buffer_append_text(into, "]}");
    free(sizes);
}

static bool counts_records(mr_counters counters)
{
    MR_EACH(counter, counters)
        if (strcmp(counter->name, "REDUCE_INPUT_RECORDS") == 0)
            return true;
    return false;
}

void mr_partitions_add(struct mr_partitions *partitions, const struct mr_attempt *reduce,
                       mr_counters counters)
{
    struct mr_buffer *sizes = &partitions->sizes[reduce->step];
    struct size size = {reduce->index, mr_counters_get(counters, "REDUCE_INPUT_RECORDS"),
                        mr_counters_get(counters, "LOCAL_SHUFFLE_BYTES") +
                            mr_counters_get(counters, "REMOTE_SHUFFLE_BYTES"),
                        true};
    if (!counts_records(counters))
        return;
    while (sizes->size < (size.index + 1) * sizeof size)
        mr_buffer_append_byte(sizes, 0);
    memcpy(sizes->data + size.index * sizeof size, &size, sizeof size);
}

void mr_partitions_write(const struct mr_partitions *partitions, struct mr_buffer *into)
{
    mr_buffer_append_byte(into, '[');
    for (size_t step = 0, listed = 0; step < MR_COUNT(partitions->sizes); step++) {
        if (partitions->sizes[step].size == 0)
            continue;
        mr_buffer_append_text(into, listed++ > 0 ? "," : "");
        summarise(step, &partitions->sizes[step], into);
    }
    mr_buffer_append_byte(into, ']');
}

void mr_partitions_free(struct mr_partitions *partitions)
{
    for (size_t step = 0; step < MR_COUNT(partitions->sizes); step++)
        mr_buffer_free(&partitions->sizes[step]);
}
