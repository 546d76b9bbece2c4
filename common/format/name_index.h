/* Numbers by name, so that matching thousands of columns takes no search of a list. */
#pragma once

#include "common/base/memory.h"

#define MR_NO_NAME SIZE_MAX

/* Zeroed, it is empty and compares bytes. */
struct mr_name_index {
    bool ignores_case;
    struct mr_name_slot *slots;
    size_t count, capacity;
};

/* The name's number, or MR_NO_NAME. */
size_t mr_name_find(const struct mr_name_index *index, struct mr_slice name);
/* Borrows the name. If it is already there, it keeps its number. Returns the one that it has. */
size_t mr_name_add(struct mr_arena *arena, struct mr_name_index *index, struct mr_slice name,
                   size_t number);
