/* Thrift's compact protocol, in which Parquet writes its footer and its pages' headers. */
#pragma once

#include "common/base/buffer.h"

#define MR_THRIFT_FIELDS 18

/* Only the member of its own type is set, so a field of the wrong type reads as an empty one. */
struct mr_thrift_value {
    bool is_present;
    int64_t integer;         /* also a boolean */
    struct mr_slice bytes;   /* of a string */
    struct mr_slice fields;  /* of a struct, still encoded */
    struct mr_slice structs; /* of a list of them, still encoded */
};

/* By the fields' ids. Those with higher ids are passed over. */
struct mr_thrift_struct {
    struct mr_thrift_value at[MR_THRIFT_FIELDS];
};

/* Takes the struct that `from` starts with. False if there is none, or it is malformed. */
bool mr_thrift_take(struct mr_slice *from, struct mr_thrift_struct *taken);
/* The struct that a field holds. */
struct mr_thrift_struct mr_thrift_open(const struct mr_thrift_value *value);
/* Takes a struct from a list, without looking at its fields. */
bool mr_thrift_take_item(struct mr_slice *structs, struct mr_thrift_value *item);

/* Unsigned LEB128, which Parquet's encodings use too. */
bool mr_take_varint(struct mr_slice *from, uint64_t *number);
bool mr_take_zigzag(struct mr_slice *from, int64_t *number);
void mr_put_varint(struct mr_buffer *into, uint64_t number);

enum mr_thrift_type {
    MR_THRIFT_STOP,
    MR_THRIFT_TRUE,
    MR_THRIFT_FALSE,
    MR_THRIFT_I8,
    MR_THRIFT_I16,
    MR_THRIFT_I32,
    MR_THRIFT_I64,
    MR_THRIFT_DOUBLE,
    MR_THRIFT_BYTES,
    MR_THRIFT_LIST,
    MR_THRIFT_SET,
    MR_THRIFT_MAP,
    MR_THRIFT_STRUCT,
};

/* Writes one struct, whose fields come in rising order of id. The id 0 stands for a list's item. */
struct mr_thrift_writer {
    struct mr_buffer *into;
    int last_id;
};

void mr_thrift_put_i32(struct mr_thrift_writer *writer, int id, int64_t number);
void mr_thrift_put_i64(struct mr_thrift_writer *writer, int id, int64_t number);
void mr_thrift_put_boolean(struct mr_thrift_writer *writer, int id, bool truth);
void mr_thrift_put_bytes(struct mr_thrift_writer *writer, int id, struct mr_slice bytes);
/* Its items follow. */
void mr_thrift_put_list(struct mr_thrift_writer *writer, int id, enum mr_thrift_type items,
                        size_t count);
/* Copies a sound struct, and adds `shift` to those of its integers whose ids are among the bits of
 * `ids`. */
void mr_thrift_put_shifted(struct mr_thrift_writer *writer, int id, struct mr_slice fields,
                           uint32_t ids, int64_t shift);
void mr_thrift_put_empty(struct mr_thrift_writer *writer, int id);
struct mr_thrift_writer mr_thrift_begin(struct mr_thrift_writer *writer, int id);
void mr_thrift_end(struct mr_thrift_writer *writer);
