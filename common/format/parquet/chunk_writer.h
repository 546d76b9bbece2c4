/* Writes what a leaf has gathered as a column chunk: one page, and a dictionary if that pays. */
#pragma once

#include "common/format/parquet/leaf_writer.h"
#include "common/format/parquet/thrift.h"

/* The memory that all of a file's chunks use in turn. It lives as long as its arena. */
struct mr_chunk_writer;

struct mr_chunk_writer *mr_chunk_writer_new(struct mr_arena *arena);
/* Appends the chunk, which starts at `offset` of the file, and describes it as an item of the row
 * group's list. Adds its size before compression to `expanded`. */
int mr_chunk_write(struct mr_chunk_writer *writer, const struct mr_leaf_writer *leaf,
                   uint64_t offset, struct mr_buffer *into, struct mr_thrift_writer *group,
                   uint64_t *expanded, struct mr_error *error);
