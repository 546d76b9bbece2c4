/* Values that are counted by kind go into the key's tie-break, so equal ones arrive together and
 * none need be remembered. */
#include "jobs/stream/aggregator.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "jobs/stream/java_text.h"

struct mr_value_aggregator {
    struct mr_record_form form;
    struct mr_group *group;
    struct mr_error *error;
    struct mr_buffer *key, *report, *scratch, *item, *counts;
};

static struct mr_slice current_value(const struct mr_value_aggregator *aggregator)
{
    return mr_record_pair(aggregator->form, aggregator->group).value;
}

static const char *value_as_text(struct mr_value_aggregator *aggregator)
{
    aggregator->scratch->size = 0;
    mr_buffer_append(aggregator->scratch, current_value(aggregator));
    mr_buffer_append_byte(aggregator->scratch, '\0');
    return aggregator->scratch->data;
}

static int refuse_value(const struct mr_value_aggregator *aggregator, const char *why)
{
    return mr_fail(aggregator->error, MR_ERROR_INPUT, "aggregate: the value %s of %s %s",
                   MR_SHOW(current_value(aggregator)), MR_SHOW(mr_buffer_slice(aggregator->key)),
                   why);
}

static int read_long(struct mr_value_aggregator *aggregator, int64_t *number)
{
    const char *text = value_as_text(aggregator);
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    if (errno != 0 || !mr_is_digit(text[text[0] == '-' || text[0] == '+']) ||
        end != text + aggregator->scratch->size - 1)
        return refuse_value(aggregator, "is not a whole number of 64 bits");
    return 0;
}

static int add_long(struct mr_value_aggregator *aggregator, int64_t *sum)
{
    int64_t number;
    if (read_long(aggregator, &number) != 0)
        return -1;
    return __builtin_add_overflow(*sum, number, sum)
               ? refuse_value(aggregator, "takes the sum past 64 bits")
               : 0;
}

/* Each of these reads a group from its current record on, and writes the report. `sign` is 1 for
 * the greatest, and -1 for the least. */

static int sum_longs(struct mr_value_aggregator *aggregator, int sign)
{
    int64_t sum = 0;
    do
        if (add_long(aggregator, &sum) != 0)
            return -1;
    while (mr_group_next(aggregator->group));
    mr_buffer_format(aggregator->report, "%" PRId64, sum);
    return 0;
}

static int pick_long(struct mr_value_aggregator *aggregator, int sign)
{
    int64_t best = sign > 0 ? INT64_MIN : INT64_MAX, number;
    do {
        if (read_long(aggregator, &number) != 0)
            return -1;
        best = sign > 0 ? MR_MAX(best, number) : MR_MIN(best, number);
    } while (mr_group_next(aggregator->group));
    mr_buffer_format(aggregator->report, "%" PRId64, best);
    return 0;
}

static int sum_doubles(struct mr_value_aggregator *aggregator, int sign)
{
    double sum = 0, number;
    do {
        if (!mr_java_double_parse(value_as_text(aggregator), &number))
            return refuse_value(aggregator, "is not a number");
        sum += number;
    } while (mr_group_next(aggregator->group));
    mr_java_double_print(aggregator->report, sum);
    return 0;
}

static int pick_string(struct mr_value_aggregator *aggregator, int sign)
{
    struct mr_buffer *best = aggregator->report;
    mr_buffer_append(best, current_value(aggregator));
    while (mr_group_next(aggregator->group)) {
        if (sign * mr_java_string_compare(current_value(aggregator), mr_buffer_slice(best)) > 0) {
            best->size = 0;
            mr_buffer_append(best, current_value(aggregator));
        }
    }
    return 0;
}

static bool starts_item(struct mr_value_aggregator *aggregator, bool is_first)
{
    if (!is_first && mr_slice_equal(aggregator->group->rest, mr_buffer_slice(aggregator->item)))
        return false;
    aggregator->item->size = 0;
    mr_buffer_append(aggregator->item, aggregator->group->rest);
    return true;
}

static int count_items(struct mr_value_aggregator *aggregator, int sign)
{
    uint64_t count = 0;
    do
        count += starts_item(aggregator, count == 0);
    while (mr_group_next(aggregator->group));
    mr_buffer_format(aggregator->report, "%" PRIu64, count);
    return 0;
}

static int compare_counts(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void report_histogram(int64_t *counts, size_t size, struct mr_buffer *report)
{
    mr_int128 total = 0;
    double squares = 0;
    qsort(counts, size, sizeof *counts, compare_counts);
    for (size_t i = 0; i < size; i++)
        total += counts[i];
    double mean = (double)total / (double)size;
    for (size_t i = 0; i < size; i++)
        squares += ((double)counts[i] - mean) * ((double)counts[i] - mean);
    mr_buffer_format(report, "%zu\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t", size, counts[0],
                     counts[size / 2], counts[size - 1]);
    mr_java_double_print(report, mean);
    mr_buffer_append_byte(report, '\t');
    mr_java_double_print(report, sqrt(squares / (double)size));
}

static int make_histogram(struct mr_value_aggregator *aggregator, int sign)
{
    struct mr_buffer *counts = aggregator->counts;
    size_t size = counts->size = 0;
    do {
        if (starts_item(aggregator, size == 0)) {
            mr_store64(mr_buffer_reserve(counts, sizeof(int64_t)), 0);
            counts->size = ++size * sizeof(int64_t);
        }
        if (add_long(aggregator, (int64_t *)counts->data + size - 1) != 0)
            return -1;
    } while (mr_group_next(aggregator->group));
    report_histogram((int64_t *)counts->data, size, aggregator->report);
    return 0;
}

static const struct type {
    const char *name;
    int (*reduce)(struct mr_value_aggregator *aggregator, int sign);
    int sign;
} types[] = {
    {"LongValueSum", sum_longs},        {"LongValueMax", pick_long, 1},
    {"LongValueMin", pick_long, -1},    {"DoubleValueSum", sum_doubles},
    {"StringValueMax", pick_string, 1}, {"StringValueMin", pick_string, -1},
    {"UniqValueCount", count_items},    {"ValueHistogram", make_histogram},
};

static int find_type(struct mr_slice key, const struct type **type, struct mr_error *error)
{
    for (*type = types; *type < types + MR_COUNT(types); ++*type) {
        size_t size = strlen((*type)->name);
        if (key.size > size && key.data[size] == ':' &&
            strncasecmp(key.data, (*type)->name, size) == 0)
            return 0;
    }
    mr_error_set(error, MR_ERROR_INPUT, "aggregate: the key %s must start with one of",
                 MR_SHOW(key));
    for (size_t i = 0; i < MR_COUNT(types); i++)
        mr_error_append(error, " %s:", types[i].name);
    return -1;
}

int mr_value_aggregator_emit(struct mr_record_form form, struct mr_pair pair, struct mr_task *task)
{
    static const char once[1 + MR_PADDING] = "1";
    const struct type *type;
    struct mr_slice item = MR_EMPTY;
    if (find_type(pair.key, &type, task->error) != 0)
        return -1;
    if (type->reduce == count_items || type->reduce == make_histogram) {
        const char *tab =
            type->reduce == make_histogram ? memrchr(pair.value.data, '\t', pair.value.size) : NULL;
        item = tab != NULL ? mr_slice_between(pair.value.data, tab) : pair.value;
        pair.value = tab != NULL ? mr_slice_from(pair.value, item.size + 1) : mr_slice_of(once);
    }
    return mr_record_emit_compiled(form, pair, item, task);
}

struct mr_value_aggregator *mr_value_aggregator_new(struct mr_arena *arena,
                                                    struct mr_record_form form)
{
    struct mr_value_aggregator *aggregator = MR_NEW(arena, struct mr_value_aggregator);
    *aggregator = (struct mr_value_aggregator){
        form,
        .key = mr_buffer_new(arena),
        .report = mr_buffer_new(arena),
        .scratch = mr_buffer_new(arena),
        .item = mr_buffer_new(arena),
        .counts = mr_buffer_new(arena),
    };
    return aggregator;
}

int mr_value_aggregator_reduce(struct mr_value_aggregator *aggregator, struct mr_group *group,
                               struct mr_pair *result, struct mr_error *error)
{
    const struct type *type;
    aggregator->group = group;
    aggregator->error = error;
    aggregator->key->size = aggregator->report->size = 0;
    (void)mr_group_next(group); /* no group is empty */
    mr_buffer_append(aggregator->key, mr_record_pair(aggregator->form, group).key);
    struct mr_slice key = mr_buffer_slice(aggregator->key);
    if (find_type(key, &type, error) != 0 || type->reduce(aggregator, type->sign) != 0)
        return -1;
    *result = (struct mr_pair){mr_slice_from(key, strlen(type->name) + 1),
                               mr_buffer_slice(aggregator->report)};
    return 0;
}
