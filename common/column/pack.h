/* The bytes in which plans travel from one task to another. Unpack in the order of packing. */
#pragma once

#include "common/column/vector.h"

void mr_pack_number(struct mr_buffer *into, uint64_t number);
void mr_pack_bytes(struct mr_buffer *into, struct mr_slice bytes);
void mr_pack_text(struct mr_buffer *into, const char *text); /* which may be NULL */
void mr_pack_type(struct mr_buffer *into, struct mr_type type);
void mr_pack_scalar(struct mr_buffer *into, struct mr_scalar value);

/* Once it meets bad bytes it stays damaged and gives zeros, so check it once, at the end. */
struct mr_unpacker {
    struct mr_arena *arena; /* for all that it gives */
    struct mr_slice rest;
    bool is_damaged;
};

uint64_t mr_unpack_number(struct mr_unpacker *from);
/* A number that is at most `limit`, such as an enum's. */
uint64_t mr_unpack_at_most(struct mr_unpacker *from, uint64_t limit);
/* The number of items that follow, each of at least one byte. */
size_t mr_unpack_count(struct mr_unpacker *from);
struct mr_slice mr_unpack_bytes(struct mr_unpacker *from); /* a padded, terminated copy */
const char *mr_unpack_text(struct mr_unpacker *from);
struct mr_type mr_unpack_type(struct mr_unpacker *from);
struct mr_scalar mr_unpack_scalar(struct mr_unpacker *from);
