/* A stream job's pairs as the engine's records. Where keys sort as bytes, a pair is a record as it
 * is. Otherwise the record is compiled:
 *
 *     key    the reducer's number, the comparator's bytes, and any tie-break
 *     value  the size of the pair's key, that key, and the pair's value
 */
#pragma once

#include "jobs/job.h"
#include "jobs/stream/dialect.h"

struct mr_record_form {
    const struct mr_dialect *dialect;
    bool is_compiled;
    bool groups_by_whole_key; /* though the comparator may find two keys equal */
};

/* Also tells `setup` how the records are partitioned. */
struct mr_record_form mr_record_form_choose(const struct mr_dialect *dialect, bool aggregates,
                                            struct mr_setup *setup);
/* For struct mr_job. */
uint64_t mr_record_partition(struct mr_record_form form, struct mr_slice partition_part,
                             uint64_t reducers);
int mr_record_emit_compiled(struct mr_record_form form, struct mr_pair pair,
                            struct mr_slice tie_break, struct mr_task *task);
/* Appends the bytes that the key sorts by. Fails if they could be more than a record may have. */
int mr_record_compile_key(struct mr_record_form form, struct mr_slice key, struct mr_buffer *into,
                          struct mr_error *error);

MR_INLINE int mr_record_emit(struct mr_record_form form, struct mr_pair pair, struct mr_task *task)
{
    if (form.is_compiled)
        return mr_record_emit_compiled(form, pair, MR_EMPTY, task);
    struct mr_buffer *record = mr_emit_begin(task);
    mr_append_padded(record, pair.key);
    mr_emit_end_key(task);
    mr_append_padded(record, pair.value);
    mr_emit_end(task);
    return 0;
}

/* Of the group's current record. */
MR_INLINE struct mr_pair mr_record_pair(struct mr_record_form form, const struct mr_group *group)
{
    if (!form.is_compiled)
        return (struct mr_pair){group->key, group->value};
    struct mr_slice both = mr_slice_from(group->value, sizeof(uint32_t));
    uint32_t key_size = le32toh(mr_load32(group->value.data));
    return (struct mr_pair){{both.data, key_size}, mr_slice_from(both, key_size)};
}
