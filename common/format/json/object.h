/* Takes apart the objects of one struct type, or the records of a table.
 *
 * A key is the member of its exact name, or else the only one that differs in letter case. Objects
 * mostly repeat their keys in one order, so each key is first compared, as bytes, with the one that
 * followed its predecessor last time. */
#pragma once

#include "common/column/text_pool.h"
#include "common/format/file_format.h"

struct mr_json_object {
    /* For each member, where its JSON is to go, by row; NULL if it is not wanted. Set these before
     * the first object. A row's slices must be empty before it is split. */
    struct mr_slice **values;

    /* Keys of the last object, with what stands round them; empty if there was none. */
    struct mr_slice unknown_key;
    struct mr_slice repeated_key; /* of a wanted member */

    struct mr_arena *arena;
    struct mr_name_index exact_names, folded_names, spellings;
    MR_LIST(struct mr_json_key *) keys; /* by spelling */
    struct mr_json_key *first, *unremembered;
    struct mr_text_pool pool;
};

/* It borrows the members' names, and lives as long as `arena`. */
struct mr_json_object *mr_json_object_new(struct mr_arena *arena, const struct mr_column *members,
                                          size_t count);
/* As mr_json_skip_value, for the object that opens at `at`. */
const char *mr_json_object_split(struct mr_json_object *object, const char *at, size_t row);
void mr_json_object_refuse(const struct mr_json_object *object, struct mr_file_scan *scan,
                           size_t row);

/* Marks the row if the last object had a wanted member twice or, if `wants_all`, an unknown one. */
MR_INLINE void mr_json_object_check(const struct mr_json_object *object, bool wants_all,
                                    struct mr_file_scan *scan, size_t row)
{
    if (MR_UNLIKELY(object->repeated_key.size > 0 || (wants_all && object->unknown_key.size > 0)))
        mr_json_object_refuse(object, scan, row);
}
