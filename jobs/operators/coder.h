/* Packs or unpacks a plan. One function lists a struct's fields and serves both directions, so the
 * two cannot disagree. Packing leaves the struct as it is; unpacking fills a zeroed one. */
#pragma once

#include "jobs/operators/relation.h"

struct mr_coder {
    struct mr_buffer *into; /* NULL to unpack */
    struct mr_unpacker from;
};

static inline bool mr_is_unpacking(const struct mr_coder *coder)
{
    return coder->into == NULL;
}

/* Both return `number` if they pack it, and else the one that they unpack. */
uint64_t mr_code_number(struct mr_coder *coder, uint64_t number);
size_t mr_code_count(struct mr_coder *coder, size_t count);

/* An integer, a bool or an enum. */
#define MR_CODE(coder, field) ((field) = (__typeof__(field))mr_code_number(coder, field))

/* The length of an MR_LIST. Its items are then coded one by one. */
#define MR_CODE_LENGTH(coder, list)                                                                \
    ((list).count = mr_code_count(coder, (list).count),                                            \
     (list).items = mr_is_unpacking(coder) ? mr_list_allocate((coder)->from.arena, (list).count,   \
                                                              sizeof *(list).items)                \
                                           : (list).items)

void mr_code_double(struct mr_coder *coder, double *number);
void mr_code_bytes(struct mr_coder *coder, struct mr_slice *bytes);
void mr_code_text(struct mr_coder *coder, const char **text); /* which may be NULL */
void mr_code_numbers(struct mr_coder *coder, mr_numbers *numbers);
void mr_code_slices(struct mr_coder *coder, mr_slices *slices);
void mr_code_texts(struct mr_coder *coder, mr_texts *texts);
void mr_code_ids(struct mr_coder *coder, mr_column_ids *ids);
void mr_code_sort_keys(struct mr_coder *coder, mr_sort_keys *keys);
void mr_code_columns(struct mr_coder *coder, mr_columns *columns);
/* A tree, or NULL. An input that two relations share comes out as two. */
void mr_code_relation(struct mr_coder *coder, struct mr_relation **tree);

/* Follows unpacking. Fails if the bytes were not those of a plan. */
int mr_coder_check(const struct mr_coder *coder, struct mr_error *error);
