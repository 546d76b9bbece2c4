/* How a stream job's lines are cut into keys and values, joined again, sorted and partitioned.
 * Plainly, lines pass through unchanged, as in `mapper | sort | reducer`. Given Hadoop's
 * properties, the job follows Hadoop Streaming. */
#pragma once

#include "common/config/node.h"
#include "jobs/stream/key_fields.h"

/* Both are padded. */
struct mr_pair {
    struct mr_slice key, value;
};

struct mr_cut {
    struct mr_slice separator;
    uint64_t key_fields;  /* 0 if the whole line is the key, and there is no value */
    bool keeps_separator; /* as the start of the value */
};

struct mr_join {
    struct mr_slice separator;
    bool omits_key, omits_value; /* and so the separator */
};

enum mr_input_format { MR_TEXT_INPUT, MR_KEY_VALUE_INPUT, MR_N_LINE_INPUT };
enum mr_key_hash {
    MR_HASH_OF_TEXT,
    MR_HASH_OF_FIELDS,
    MR_HASH_OF_OFFSET,
    MR_HASH_OF_LEADING_FIELDS
};

struct mr_dialect {
    bool is_hadoop;
    enum mr_input_format input_format; /* a line's key is its offset, unless it is key and value */
    struct mr_cut input, map_output, combiner_output, reduce_output;
    struct mr_join map_input, reduce_input, output;

    enum mr_key_hash hash;
    struct mr_key_fields partitioner, comparator;
    struct mr_cut leading_fields; /* of a key, for the hash of that name */

    uint64_t lines_per_map, maps, least_split_size;
    bool has_no_reduces, omits_empty_parts, ignores_exit_status;
    const char *reporter_prefix;
    uint64_t longest_property; /* in the environment */
};

/* `properties` is NULL for the plain dialect. Only their present names are read. */
int mr_dialect_read(struct mr_arena *arena, const struct mr_node *properties, bool has_mapper,
                    struct mr_dialect *dialect, struct mr_error *error);
/* Whether `text` names this class of Hadoop's, in any of its packages or without one. */
bool mr_is_hadoop_class(const char *text, const char *name);

MR_INLINE struct mr_pair mr_line_cut(const struct mr_cut *cut, struct mr_slice line)
{
    struct mr_slice rest = line, separator = cut->separator;
    for (uint64_t left = cut->key_fields; left > 0; left--) {
        const char *found = separator.size == 1
                                ? memchr(rest.data, separator.data[0], rest.size)
                                : memmem(rest.data, rest.size, separator.data, separator.size);
        if (found == NULL)
            break;
        rest = mr_slice_from(rest, (size_t)(found - rest.data) + separator.size);
        if (left == 1)
            return (struct mr_pair){
                mr_slice_between(line.data, found),
                cut->keeps_separator ? mr_slice_between(found, line.data + line.size) : rest};
    }
    return (struct mr_pair){line, mr_slice_from(line, line.size)};
}

/* Appends the line, without its end. The separator is padded too. */
MR_INLINE void mr_line_join(const struct mr_join *join, struct mr_pair pair, struct mr_buffer *into)
{
    struct mr_slice parts[] = {pair.key, join->separator, pair.value};
    parts[0].size = join->omits_key ? 0 : parts[0].size;
    parts[1].size = join->omits_key || join->omits_value ? 0 : parts[1].size;
    parts[2].size = join->omits_value ? 0 : parts[2].size;
    char *to = mr_buffer_reserve(into, parts[0].size + parts[1].size + parts[2].size);
    for (size_t i = 0; i < MR_COUNT(parts); to += parts[i++].size)
        mr_padded_copy(to, parts[i]);
    into->size = (size_t)(to - into->data);
}
