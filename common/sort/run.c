/* The index has an entry for each partition, and within it each spill, and then a footer. Each is
 * two numbers and a checksum, so no damage can hide a run. */
#include "common/sort/run.h"

#include <fcntl.h>
#include <inttypes.h>

#include "common/base/checksum.h"
#include "common/base/spill.h"

enum { BLOCK_HEAD = 12 };
/* In the footer's place, so that in a file cut short no other entry can pass for it. */
#define FOOTER_MARK ((uint64_t)1 << 63)
#define WRITE_BYTES (256 * MR_KIB)

struct index_entry {
    uint64_t first, second; /* a run's offset and size; in the footer, partitions and spills */
    uint64_t checksum;
};

static void start_block(struct mr_run_writer *writer)
{
    writer->block_start = writer->buffer.size;
    mr_buffer_reserve(&writer->buffer, BLOCK_HEAD);
    writer->buffer.size += BLOCK_HEAD;
}

static void release_writer(void *object)
{
    struct mr_run_writer *writer = object;
    mr_file_close(&writer->file);
    mr_buffer_free(&writer->buffer);
}

static struct mr_run_writer *new_writer(struct mr_arena *arena)
{
    struct mr_run_writer *writer = MR_NEW(arena, struct mr_run_writer);
    mr_arena_defer(arena, release_writer, writer);
    start_block(writer);
    return writer;
}

int mr_run_writer_open(struct mr_arena *arena, const char *path, struct mr_run_writer **writer,
                       struct mr_error *error)
{
    *writer = new_writer(arena);
    return mr_file_open(&(*writer)->file, path, O_WRONLY | O_CREAT | O_EXCL, error);
}

int mr_run_writer_open_scratch(struct mr_arena *arena, const char *folder,
                               struct mr_run_writer **writer, struct mr_error *error)
{
    *writer = new_writer(arena);
    (*writer)->is_scratch = true;
    return mr_scratch_file_open(arena, folder, &(*writer)->file, error);
}

static void write_bytes(struct mr_run_writer *writer, struct mr_slice bytes)
{
    writer->has_failed =
        writer->has_failed || mr_file_write(&writer->file, bytes, &writer->error) != 0;
    writer->written += bytes.size;
}

static void write_buffer(struct mr_run_writer *writer)
{
    write_bytes(writer, mr_buffer_slice(&writer->buffer));
    writer->buffer.size = 0;
}

static void fill_head(struct mr_run_writer *writer, size_t size, uint64_t checksum)
{
    char *head = writer->buffer.data + writer->block_start;
    mr_store32(head, htole32((uint32_t)size));
    mr_store64(head + 4, htole64(checksum));
}

static void end_block(struct mr_run_writer *writer)
{
    struct mr_slice payload =
        mr_slice_from(mr_buffer_slice(&writer->buffer), writer->block_start + BLOCK_HEAD);
    fill_head(writer, payload.size, mr_checksum(payload, writer->written + writer->block_start));
    if (payload.size == 0)
        writer->buffer.size = writer->block_start;
}

void mr_run_writer_next_block(struct mr_run_writer *writer)
{
    end_block(writer);
    if (writer->buffer.size >= WRITE_BYTES)
        write_buffer(writer);
    start_block(writer);
}

void mr_run_writer_add_block(struct mr_run_writer *writer, struct mr_slice head,
                             struct mr_slice bytes)
{
    if (head.size + bytes.size == 0)
        return;
    mr_run_writer_next_block(writer);
    fill_head(writer, head.size + bytes.size,
              mr_checksum_joined(head, bytes, writer->written + writer->block_start));
    mr_buffer_append(&writer->buffer, head);
    write_buffer(writer);
    write_bytes(writer, bytes);
    start_block(writer);
}

void mr_run_writer_add_record(struct mr_run_writer *writer, struct mr_record record)
{
    char head[MR_RECORD_HEAD_MAX];
    mr_run_writer_add_block(
        writer, mr_slice_between(head, mr_record_write_head(head, record)),
        (struct mr_slice){record.key, (size_t)record.key_size + record.value_size});
}

static int check_writer(const struct mr_run_writer *writer, struct mr_error *error)
{
    if (writer->has_failed)
        *error = writer->error;
    return writer->has_failed ? -1 : 0;
}

int mr_run_writer_end_run(struct mr_run_writer *writer, struct mr_run *run, struct mr_error *error)
{
    mr_run_writer_next_block(writer);
    uint64_t end = writer->written + writer->block_start;
    *run = (struct mr_run){writer->file.path, writer->run_start, end - writer->run_start,
                           .place = writer->run_start,
                           .file = writer->is_scratch ? &writer->file : NULL};
    writer->run_start = end;
    return check_writer(writer, error);
}

int mr_run_writer_flush(struct mr_run_writer *writer, struct mr_error *error)
{
    end_block(writer);
    write_buffer(writer);
    start_block(writer);
    return check_writer(writer, error);
}

static struct index_entry entry_at(uint64_t place, uint64_t first, uint64_t second)
{
    struct index_entry entry = {first, second};
    entry.checksum = mr_checksum((struct mr_slice){(const char *)&entry, sizeof entry}, place);
    return entry;
}

static void add_entry(struct mr_run_writer *writer, uint64_t mark, uint64_t first, uint64_t second)
{
    struct index_entry entry =
        entry_at(mark | (writer->written + writer->buffer.size), first, second);
    mr_buffer_append(&writer->buffer, (struct mr_slice){(const char *)&entry, sizeof entry});
    if (writer->buffer.size >= WRITE_BYTES)
        write_buffer(writer);
}

int mr_run_writer_finish(struct mr_run_writer *writer, mr_numbers ends, uint64_t partitions,
                         struct mr_error *error)
{
    end_block(writer);
    for (size_t partition = 0; partition < partitions; partition++) {
        for (size_t at = partition; at < ends.count; at += partitions) {
            uint64_t start = at > 0 ? ends.items[at - 1] : 0;
            add_entry(writer, 0, start, ends.items[at] - start);
        }
    }
    add_entry(writer, FOOTER_MARK, partitions, partitions > 0 ? ends.count / partitions : 0);
    write_buffer(writer);
    return check_writer(writer, error) != 0 ? -1 : mr_file_finish(&writer->file, error);
}

static int refuse_damage(const char *path, struct mr_error *error)
{
    return mr_fail(error, MR_ERROR_SYSTEM, "%s is damaged: a checksum does not match", path);
}

static int read_entry(const struct mr_file *file, uint64_t place, struct index_entry *entry,
                      struct mr_error *error)
{
    if (mr_file_read(file, place & ~FOOTER_MARK, entry, sizeof *entry, error) != 0)
        return -1;
    return entry->checksum == entry_at(place, entry->first, entry->second).checksum
               ? 0
               : refuse_damage(file->path, error);
}

static int read_index(struct mr_arena *arena, const struct mr_file *file, uint64_t partition,
                      const void *origin, mr_runs *runs, struct mr_error *error)
{
    struct index_entry footer, entry;
    uint64_t size;
    if (mr_file_size(file, &size, error) != 0 ||
        read_entry(file, FOOTER_MARK | (MR_MAX(size, sizeof footer) - sizeof footer), &footer,
                   error) != 0)
        return -1;
    if (partition >= footer.first)
        return mr_fail(error, MR_ERROR_SYSTEM, "%s has no partition %" PRIu64, file->path,
                       partition);
    uint64_t place =
        size - sizeof footer - (footer.first - partition) * footer.second * sizeof entry;
    for (uint64_t spill = 0; spill < footer.second; spill++) {
        if (read_entry(file, place + spill * sizeof entry, &entry, error) != 0)
            return -1;
        if (entry.second > 0)
            *MR_PUSH(arena, *runs) =
                (struct mr_run){file->path, entry.first, entry.second, origin, entry.first};
    }
    return 0;
}

int mr_runs_find(struct mr_arena *arena, const char *path, uint64_t partition, const void *origin,
                 mr_runs *runs, struct mr_error *error)
{
    struct mr_file file;
    if (mr_file_open(&file, path, O_RDONLY, error) != 0)
        return -1;
    int result = read_index(arena, &file, partition, origin, runs, error);
    mr_file_close(&file);
    return result;
}

/* The run's own file, or else `opened`, which it opens the first time. NULL if that fails. */
static const struct mr_file *file_of(const struct mr_run *run, struct mr_file *opened,
                                     struct mr_error *error)
{
    if (run->file != NULL)
        return run->file;
    return opened->path != NULL || mr_file_open(opened, run->path, O_RDONLY, error) == 0 ? opened
                                                                                         : NULL;
}

/* 0 if it cannot be read. No block is empty, and a zeroed file would take a read for every head. */
static size_t block_size_at(const struct mr_run *run, struct mr_file *opened, uint64_t at)
{
    struct mr_error ignored;
    uint32_t word;
    if (run->memory != NULL)
        return le32toh(mr_load32(run->memory + run->offset + at));
    const struct mr_file *file = file_of(run, opened, &ignored);
    return file != NULL && mr_file_read(file, run->offset + at, &word, sizeof word, &ignored) == 0
               ? le32toh(word)
               : 0;
}

/* Damage is left for the reader, which knows whom to blame. */
size_t mr_run_largest_block(struct mr_run run)
{
    struct mr_file opened = {0};
    size_t largest = 0;
    for (uint64_t at = 0, size; at < run.size; at += BLOCK_HEAD + size) {
        size = block_size_at(&run, &opened, at);
        if (size == 0 || BLOCK_HEAD + size > run.size - at)
            break;
        largest = MR_MAX(largest, size);
    }
    mr_file_close(&opened);
    return largest;
}

/* Reads until the buffer has `size` bytes. */
static int fill(struct mr_run_reader *reader, size_t size, struct mr_error *error)
{
    struct mr_buffer *buffer = &reader->buffer;
    size_t more = size - MR_MIN(buffer->size, size);
    if (more > reader->run.size)
        return refuse_damage(reader->run.path, error);
    more =
        more > 0 ? MR_MIN(more + BLOCK_HEAD, reader->run.size) : 0; /* and the next block's head */
    const struct mr_file *file = file_of(&reader->run, &reader->file, error);
    if (file == NULL ||
        mr_file_read(file, reader->run.offset, mr_buffer_reserve(buffer, more), more, error) != 0)
        return -1;
    buffer->size += more;
    reader->run.offset += more;
    reader->run.size -= more;
    return 0;
}

/* Each of these two gives the next block, with its head. */
static int block_from_file(struct mr_run_reader *reader, struct mr_slice *block,
                           struct mr_error *error)
{
    if (fill(reader, BLOCK_HEAD, error) != 0)
        return -1;
    size_t size = BLOCK_HEAD + (size_t)le32toh(mr_load32(reader->buffer.data));
    if (fill(reader, size, error) != 0)
        return -1;
    *block = (struct mr_slice){reader->buffer.data, size};
    reader->taken = size;
    return 0;
}

static int block_from_memory(struct mr_run *run, struct mr_slice *block, struct mr_error *error)
{
    const char *head = run->memory + run->offset;
    *block = (struct mr_slice){head, BLOCK_HEAD + (size_t)le32toh(mr_load32(head))};
    if (block->size > run->size)
        return refuse_damage(run->path, error);
    run->offset += block->size;
    run->size -= block->size;
    return 0;
}

int mr_run_reader_next(struct mr_run_reader *reader, struct mr_slice *records,
                       struct mr_error *error)
{
    struct mr_run *run = &reader->run;
    struct mr_slice block;
    mr_buffer_consume(&reader->buffer, reader->taken);
    reader->taken = 0;
    if (reader->buffer.size == 0 && run->size == 0)
        return 0;
    if ((run->memory != NULL ? block_from_memory(run, &block, error)
                             : block_from_file(reader, &block, error)) != 0)
        return -1;
    *records = mr_slice_from(block, BLOCK_HEAD);
    if (le64toh(mr_load64(block.data + 4)) != mr_checksum(*records, run->place))
        return refuse_damage(run->path, error);
    run->place += block.size;
    return 1;
}

void mr_run_reader_close(struct mr_run_reader *reader)
{
    mr_file_close(&reader->file);
    mr_buffer_free(&reader->buffer);
}
