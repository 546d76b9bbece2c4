#include "jobs/stream/records.h"

#include "common/config/spec.h"
#include "common/value/hadoop_hash.h"
#include "common/value/key.h"
#include "jobs/stream/java_text.h"

_Static_assert(MR_REDUCERS_MAX <= UINT16_MAX, "a reducer's number takes two bytes");

struct mr_record_form mr_record_form_choose(const struct mr_dialect *dialect, bool aggregates,
                                            struct mr_setup *setup)
{
    bool is_compiled = aggregates || dialect->comparator.ranges.count > 0;
    setup->partitioning =
        is_compiled || dialect->hash != MR_HASH_OF_TEXT ? MR_BY_FUNCTION : MR_BY_BYTES;
    return (struct mr_record_form){dialect, is_compiled,
                                   aggregates && dialect->comparator.ranges.count > 0};
}

/* LongWritable.hashCode is the number's low bits. */
static uint32_t hash_of_offset(struct mr_slice digits)
{
    uint32_t hash = 0;
    for (size_t at = 0; at < digits.size; at++)
        hash = hash * 10 + (uint32_t)(digits.data[at] - '0');
    return hash;
}

/* KeyFieldBasedPartitioner makes a String of the key before it looks for the fields. */
static uint32_t hash_of_fields(const struct mr_key_fields *fields, struct mr_slice key)
{
    if (MR_LIKELY(mr_utf8_is_valid(key)))
        return mr_key_fields_hash(fields, key);
    struct mr_buffer decoded = {0};
    mr_java_decode(&decoded, key);
    uint32_t hash = mr_key_fields_hash(fields, mr_buffer_slice(&decoded));
    mr_buffer_free(&decoded);
    return hash;
}

static uint32_t hash_of(const struct mr_dialect *dialect, struct mr_slice key)
{
    switch (dialect->hash) {
    case MR_HASH_OF_FIELDS:
        return hash_of_fields(&dialect->partitioner, key);
    case MR_HASH_OF_OFFSET:
        return hash_of_offset(key);
    case MR_HASH_OF_LEADING_FIELDS:
        key = mr_line_cut(&dialect->leading_fields, key).key;
        break;
    case MR_HASH_OF_TEXT:
        break;
    }
    return mr_hadoop_hash(MR_TEXT_HASH_START, key);
}

static uint32_t partition_of(const struct mr_dialect *dialect, struct mr_slice key,
                             uint64_t reducers)
{
    return mr_hadoop_partition(hash_of(dialect, key), (uint32_t)reducers);
}

uint64_t mr_record_partition(struct mr_record_form form, struct mr_slice partition_part,
                             uint64_t reducers)
{
    const unsigned char *number = (const unsigned char *)partition_part.data;
    return form.is_compiled ? (uint64_t)number[0] << 8 | number[1]
                            : partition_of(form.dialect, partition_part, reducers);
}

int mr_record_compile_key(struct mr_record_form form, struct mr_slice key, struct mr_buffer *into,
                          struct mr_error *error)
{
    size_t ranges = form.dialect->comparator.ranges.count;
    if (key.size * ranges <= MR_RECORD_SIZE_MAX)
        return mr_key_fields_compile(&form.dialect->comparator, key, into, error);
    return mr_fail(error, MR_ERROR_INPUT,
                   "with %zu -k options, a key may not be longer than the limit of %zu KiB: %s",
                   ranges, MR_RECORD_SIZE_MAX / ranges / MR_KIB, MR_SHOW(key));
}

int mr_record_emit_compiled(struct mr_record_form form, struct mr_pair pair,
                            struct mr_slice tie_break, struct mr_task *task)
{
    uint64_t reducers = task->facts.reducers;
    uint32_t partition = reducers > 1 ? partition_of(form.dialect, pair.key, reducers) : 0;
    struct mr_buffer *record = mr_emit_begin(task);
    mr_buffer_append_byte(record, (char)(partition >> 8));
    mr_buffer_append_byte(record, (char)partition);
    mr_emit_end_partition(task);
    if (mr_record_compile_key(form, pair.key, record, task->error) != 0)
        return -1;
    if (form.groups_by_whole_key)
        mr_key_put_text(record, pair.key, MR_ASCENDING);
    mr_emit_end_group(task);
    mr_buffer_append(record, tie_break);
    mr_emit_end_key(task);
    mr_store32(mr_buffer_reserve(record, sizeof(uint32_t)), htole32((uint32_t)pair.key.size));
    record->size += sizeof(uint32_t);
    mr_append_padded(record, pair.key);
    mr_append_padded(record, pair.value);
    mr_emit_end(task);
    return 0;
}
