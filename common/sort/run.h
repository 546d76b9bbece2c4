/* Sorted runs on a worker's disk. They are never synced, and never outlive the worker.
 *
 * A run is a row of blocks: a 4-byte size, the XXH3 of the payload, and whole records. A map's
 * file holds any number of runs for each partition, and an index of them. */
#pragma once

#include "common/base/file.h"
#include "common/sort/record.h"

#define MR_RUN_BLOCK_BYTES (64 * MR_KIB)

struct mr_run {
    const char *path;
    uint64_t offset, size;
    const void *origin;     /* who is to blame if it is damaged; NULL if it was written here */
    uint64_t place;         /* its offset in the file that it was first written to */
    uint64_t largest_block; /* of the payloads, which tells how much memory its reader needs */
    uint64_t shared_size;   /* all its keys begin alike for at least so many bytes */
    /* If set, padded bytes that stand for the file, and `path` is only a name. */
    const char *memory;
    const struct mr_file *file; /* if set, it is read in place of opening `path` */
};

typedef MR_LIST(struct mr_run) mr_runs;

/* A failed write is remembered, and reported when the run ends. */
struct mr_run_writer {
    struct mr_file file;
    struct mr_buffer buffer;
    size_t block_start; /* in the buffer */
    uint64_t written, run_start, largest_block;
    uint64_t shared_size;   /* may be set for the current run */
    struct mr_buffer index; /* the entry of each partition's latest run */
    bool has_failed;
    struct mr_error error;
};

/* The file is closed with `arena`. */
int mr_run_writer_open(struct mr_arena *arena, const char *path, struct mr_run_writer **writer,
                       struct mr_error *error);
/* The same for a file without a name, whose runs can be read for as long as `arena` lasts. */
int mr_run_writer_open_scratch(struct mr_arena *arena, const char *folder,
                               struct mr_run_writer **writer, struct mr_error *error);
void mr_run_writer_next_block(struct mr_run_writer *writer);
/* Writes `head` and `bytes` as a block of their own, and makes no copy of `bytes`. */
void mr_run_writer_add_block(struct mr_run_writer *writer, struct mr_slice head,
                             struct mr_slice bytes);
/* For a record that is not yet laid out: it has no `start`. */
void mr_run_writer_add_record(struct mr_run_writer *writer, struct mr_record record);

MR_INLINE void mr_run_writer_add(struct mr_run_writer *writer, struct mr_slice record)
{
    if (MR_UNLIKELY(record.size >= MR_RUN_BLOCK_BYTES)) {
        mr_run_writer_add_block(writer, MR_EMPTY, record);
        return;
    }
    mr_padded_copy(mr_buffer_reserve(&writer->buffer, record.size), record);
    writer->buffer.size += record.size;
    if (MR_UNLIKELY(writer->buffer.size - writer->block_start >= MR_RUN_BLOCK_BYTES))
        mr_run_writer_next_block(writer);
}

/* In a scratch file: ends a run and starts the next. It can be read after a flush. */
int mr_run_writer_end_run(struct mr_run_writer *writer, struct mr_run *run, struct mr_error *error);
int mr_run_writer_flush(struct mr_run_writer *writer, struct mr_error *error);

/* In a map's file: ends a run, which becomes the partition's latest unless it is empty. */
int mr_run_writer_end_partition(struct mr_run_writer *writer, uint64_t partition,
                                struct mr_error *error);
int mr_run_writer_finish(struct mr_run_writer *writer, uint64_t partitions, struct mr_error *error);

/* Appends the runs that a map's file has for one partition, in the order of their writing. */
int mr_runs_find(struct mr_arena *arena, const char *path, uint64_t partition, const void *origin,
                 mr_runs *runs, struct mr_error *error);

/* Zero it, set `run`, and close it at the end. */
struct mr_run_reader {
    struct mr_run run; /* what is left of it */
    struct mr_file file;
    struct mr_buffer buffer;
    size_t taken;
};

/* 1 with the checked, padded records of the next block, or 0 at the end. */
int mr_run_reader_next(struct mr_run_reader *reader, struct mr_slice *records,
                       struct mr_error *error);
void mr_run_reader_close(struct mr_run_reader *reader);
