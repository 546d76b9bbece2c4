/* How long a record of the input may be in this process. Whoever gathers one asks here as it grows.
 * An executor lowers the limit to what its memory can hold. */
#pragma once

#include "common/base/error.h"

#define MR_RECORD_SIZE_MAX (64 * MR_MIB)

struct mr_record_limit {
    size_t size; /* at most MR_RECORD_SIZE_MAX */
    /* Past `usual_size`, a record needs memory that `make_way` frees. Its texts are for messages.
     */
    size_t usual_size;
    int (*make_way)(void *owner, const char *what, const char *source, size_t size,
                    struct mr_error *error);
    void *owner;
    size_t held_once_size; /* what is held once, where a record is copied, may be larger */
};

extern struct mr_record_limit mr_record_limit;

/* Call it before a record that has `size` bytes so far grows further. */
static inline int mr_record_grows(const char *source, size_t size, struct mr_error *error)
{
    return size > mr_record_limit.usual_size
               ? mr_record_limit.make_way(mr_record_limit.owner, "a long record", source, size,
                                          error)
               : 0;
}

static inline bool mr_can_hold_once(size_t size)
{
    return size <= mr_record_limit.held_once_size;
}

static inline int mr_held_once_grows(const char *what, const char *source, size_t size,
                                     struct mr_error *error)
{
    return size / 4 > mr_record_limit.usual_size
               ? mr_record_limit.make_way(mr_record_limit.owner, what, source, size, error)
               : 0;
}

/* "the limit of 64 MiB", and the setting that would raise it if there is one. */
const char *mr_record_limit_text(void);
