#include "jobs/stream/ordering.h"

#include <stdlib.h>
#include <strings.h>

#include "common/storage/layout.h"

static bool parse_item(struct mr_arena *arena, const char *item, struct mr_key_range *range)
{
    char *rest;
    unsigned long field = strtoul(mr_arena_text(arena, item), &rest, 10);
    if (field == 0 || field > MR_COLUMNS_MAX)
        return false;
    *range = (struct mr_key_range){{(uint32_t)field, 1}, {(uint32_t)field}};
    for (const char *word; (word = strsep(&rest, " ")) != NULL;) {
        if (strcasecmp(word, "numeric") == 0)
            range->is_numeric = range->is_strict = true;
        else if (strcasecmp(word, "desc") == 0)
            range->is_reversed = true;
        else if (word[0] != '\0' && strcasecmp(word, "asc") != 0)
            return false;
    }
    return true;
}

static int add_range(struct mr_arena *arena, const char *item, uint64_t key_fields,
                     struct mr_key_fields *comparator, struct mr_error *error)
{
    struct mr_key_range *range = MR_PUSH(arena, comparator->ranges);
    if (!parse_item(arena, item, range))
        return mr_fail(error, MR_ERROR_USAGE,
                       "order_by takes FIELD [numeric] [desc], with fields counted from 1, as in "
                       "\"2 numeric desc\"; not %s",
                       MR_SHOW(mr_slice_of(item)));
    if (range->first.field <= key_fields)
        return mr_fail(error, MR_ERROR_USAGE,
                       "order_by orders the lines of one key, and field %u is part of the key",
                       range->first.field);
    return 0;
}

/* A pair's key reaches to the last field that is compared. Only its first fields pick the part. */
int mr_ordering_apply(struct mr_arena *arena, uint64_t key_fields, mr_texts order_by,
                      struct mr_dialect *dialect, struct mr_error *error)
{
    struct mr_cut cut = dialect->map_output;
    cut.key_fields = key_fields;
    if (order_by.count > 0) {
        dialect->hash = MR_HASH_OF_LEADING_FIELDS;
        dialect->leading_fields = cut;
        dialect->comparator = (struct mr_key_fields){cut.separator};
        *MR_PUSH(arena, dialect->comparator.ranges) =
            (struct mr_key_range){{1, 1}, {(uint32_t)key_fields}};
    }
    MR_EACH(item, order_by)
        if (add_range(arena, *item, key_fields, &dialect->comparator, error) != 0)
            return -1;
    MR_EACH(range, dialect->comparator.ranges)
        cut.key_fields = MR_MAX(cut.key_fields, range->last.field);
    dialect->input = dialect->map_output = dialect->combiner_output = cut;
    return 0;
}
