/* IN a list of constants, by a hash table. */
#include "common/column/hash.h"
#include "common/expression/steps.h"

struct member {
    uint64_t hash;
    const struct mr_scalar *value; /* NULL in a free place */
};

struct set {
    struct member *members;
    size_t mask;
    bool has_null;
};

/* The place of the value, or the free one where it would go. */
MR_INLINE struct member *find(const struct set *set, uint64_t hash, const struct mr_call *call,
                              size_t row)
{
    for (size_t at = hash;; at++) {
        struct member *member = &set->members[at & set->mask];
        if (member->value == NULL)
            return member;
        if (member->hash != hash)
            continue;
        struct mr_scalar value = mr_scalar_argument(call, 0, row);
        if (mr_scalar_compare(member->value, &value) == 0)
            return member;
    }
}

static void add(struct set *set, const struct mr_scalar *value)
{
    uint64_t hash = mr_hash_scalar(value);
    for (size_t at = hash;; at++) {
        struct member *member = &set->members[at & set->mask];
        if (member->value == NULL ||
            (member->hash == hash && mr_scalar_compare(member->value, value) == 0)) {
            *member = (struct member){hash, value};
            return;
        }
    }
}

static void *make_set(struct mr_call *call, size_t row, struct mr_arena *arena)
{
    mr_expressions list = call->expression->arguments;
    struct set *set = MR_NEW(arena, struct set);
    size_t capacity = 256; /* sparse, so that a short list's misses are well predicted */
    while (capacity < 2 * list.count)
        capacity *= 2;
    *set = (struct set){MR_NEW_ARRAY(arena, struct member, capacity), capacity - 1};
    for (size_t i = 1; i < list.count; i++) {
        if (list.items[i]->constant.is_null)
            set->has_null = true;
        else
            add(set, &list.items[i]->constant);
    }
    return set;
}

static int membership(struct mr_call *call)
{
    static const uint16_t constant_rows[MR_CHUNK_ROWS];
    const struct set *set = mr_prepared(call, 0, 0, make_set);
    const mr_rows rows = call->rows;
    uint64_t hashes[MR_CHUNK_ROWS];
    struct mr_selection places = {call->arguments[0].mask != 0 ? rows.items : constant_rows,
                                  rows.count};
    mr_hash_vector(&call->arguments[0].vector, places, true, hashes);
    for (size_t i = 0; i < rows.count; i++) {
        bool is_member = find(set, hashes[i], call, rows.items[i])->value != NULL;
        mr_give_boolean(call, rows.items[i], is_member);
        if (set->has_null && !is_member)
            mr_give_null(call, rows.items[i]);
    }
    return 0;
}

const struct mr_function mr_membership_row = {.kernel = membership, .traits = MR_IS_COSTLY};
