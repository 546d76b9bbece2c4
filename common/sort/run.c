/* A map's file ends with an entry for each partition's latest run, and a footer. Each entry leads
 * to that of the run before, which was written out among the runs. So a writer's memory does not
 * grow with its spills. Every entry has a checksum, so no damage can hide a run. */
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
    uint64_t offset, size; /* the footer's size is the number of partitions */
    uint64_t largest_block, shared_size;
    uint64_t previous; /* where the entry of the run before lies, or 0 */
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
    mr_buffer_free(&writer->index);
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
    writer->largest_block = MR_MAX(writer->largest_block, size);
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

static uint64_t position(const struct mr_run_writer *writer)
{
    return writer->written + writer->buffer.size;
}

static void start_run(struct mr_run_writer *writer)
{
    if (writer->buffer.size >= WRITE_BYTES)
        write_buffer(writer);
    writer->run_start = position(writer);
    writer->largest_block = writer->shared_size = 0;
    start_block(writer);
}

static struct index_entry end_run(struct mr_run_writer *writer)
{
    end_block(writer);
    return (struct index_entry){writer->run_start, position(writer) - writer->run_start,
                                writer->largest_block, writer->shared_size};
}

static struct mr_run run_of(const char *path, struct index_entry entry, const void *origin)
{
    return (struct mr_run){path,
                           entry.offset,
                           entry.size,
                           origin,
                           .place = entry.offset,
                           entry.largest_block,
                           entry.shared_size};
}

int mr_run_writer_end_run(struct mr_run_writer *writer, struct mr_run *run, struct mr_error *error)
{
    *run = run_of(writer->file.path, end_run(writer), NULL);
    run->file = &writer->file;
    start_run(writer);
    return check_writer(writer, error);
}

int mr_run_writer_flush(struct mr_run_writer *writer, struct mr_error *error)
{
    end_block(writer);
    write_buffer(writer);
    start_block(writer);
    return check_writer(writer, error);
}

static uint64_t checksum_of(const struct index_entry *entry, uint64_t place)
{
    return mr_checksum(
        (struct mr_slice){(const char *)entry, offsetof(struct index_entry, checksum)}, place);
}

static void add_entry(struct mr_run_writer *writer, uint64_t mark, struct index_entry entry)
{
    entry.checksum = checksum_of(&entry, mark | position(writer));
    mr_buffer_append(&writer->buffer, (struct mr_slice){(const char *)&entry, sizeof entry});
    if (writer->buffer.size >= WRITE_BYTES)
        write_buffer(writer);
}

static struct index_entry *latest_of(struct mr_run_writer *writer, uint64_t partition)
{
    static const struct index_entry none;
    while (writer->index.size <= partition * sizeof none)
        mr_buffer_append(&writer->index, (struct mr_slice){(const char *)&none, sizeof none});
    return (struct index_entry *)writer->index.data + partition;
}

int mr_run_writer_end_partition(struct mr_run_writer *writer, uint64_t partition,
                                struct mr_error *error)
{
    struct index_entry entry = end_run(writer), *latest = latest_of(writer, partition);
    if (entry.size > 0 && latest->size > 0) {
        entry.previous = position(writer);
        add_entry(writer, 0, *latest);
    }
    if (entry.size > 0)
        *latest = entry;
    start_run(writer);
    return check_writer(writer, error);
}

int mr_run_writer_finish(struct mr_run_writer *writer, uint64_t partitions, struct mr_error *error)
{
    end_block(writer);
    for (uint64_t partition = 0; partition < partitions; partition++)
        add_entry(writer, 0, *latest_of(writer, partition));
    add_entry(writer, FOOTER_MARK, (struct index_entry){.size = partitions});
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
    return entry->checksum == checksum_of(entry, place) ? 0 : refuse_damage(file->path, error);
}

static void reverse(mr_runs runs, size_t first)
{
    for (size_t end = runs.count; first + 1 < end; first++, end--) {
        struct mr_run run = runs.items[first];
        runs.items[first] = runs.items[end - 1];
        runs.items[end - 1] = run;
    }
}

static int read_index(struct mr_arena *arena, const struct mr_file *file, uint64_t partition,
                      const void *origin, mr_runs *runs, struct mr_error *error)
{
    struct index_entry footer, entry;
    uint64_t size;
    size_t first = runs->count;
    if (mr_file_size(file, &size, error) != 0 ||
        read_entry(file, FOOTER_MARK | (MR_MAX(size, sizeof footer) - sizeof footer), &footer,
                   error) != 0)
        return -1;
    if (partition >= footer.size)
        return mr_fail(error, MR_ERROR_SYSTEM, "%s has no partition %" PRIu64, file->path,
                       partition);
    uint64_t place = size - sizeof footer - (footer.size - partition) * sizeof entry;
    do {
        if (read_entry(file, place, &entry, error) != 0)
            return -1;
        if (entry.size > 0)
            *MR_PUSH(arena, *runs) = run_of(file->path, entry, origin);
    } while ((place = entry.previous) != 0);
    reverse(*runs, first);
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

/* The run's own file, or else one that it opens the first time. NULL if that fails. */
static const struct mr_file *file_of(struct mr_run_reader *reader, struct mr_error *error)
{
    if (reader->run.file != NULL)
        return reader->run.file;
    bool is_open = reader->file.path != NULL ||
                   mr_file_open(&reader->file, reader->run.path, O_RDONLY, error) == 0;
    return is_open ? &reader->file : NULL;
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
    const struct mr_file *file = file_of(reader, error);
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
    if (size > BLOCK_HEAD + reader->run.largest_block) /* or damage could take all memory */
        return refuse_damage(reader->run.path, error);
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
