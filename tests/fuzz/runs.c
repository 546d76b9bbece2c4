/* Input: a line that says how to damage a map's file, then a record on each line; an empty line
 * ends a run. A partition must read back exactly or be refused, and only damage may refuse it. */
#include <fcntl.h>

#include "common/sort/run.h"
#include "tests/fuzz/fuzz.h"

enum { PARTITIONS = 3, RUNS_MAX = 30, LONG_RECORD_REPEATS = 400 };
enum damage { FLIP, CUT, DROP, COPY, APPEND, DAMAGES };

static void add_record(struct mr_run_writer *writer, struct mr_slice record,
                       struct mr_buffer *partition)
{
    /* The way from a short input to several blocks. */
    for (int left = record.data[0] == '*' ? LONG_RECORD_REPEATS : 1; left > 0; left--) {
        mr_run_writer_add(writer, record);
        mr_buffer_append(partition, record);
    }
}

static void write_runs(struct mr_arena *arena, const char *path, struct mr_slice lines,
                       struct mr_buffer *const *partitions)
{
    struct mr_run_writer *writer;
    struct mr_error error;
    REQUIRE(mr_run_writer_open(arena, path, &writer, &error) == 0);
    for (size_t run = 0; lines.size > 0 && run < RUNS_MAX; run++) {
        for (struct mr_slice record; (record = take_line(&lines)).size > 0;)
            add_record(writer, record, partitions[run % PARTITIONS]);
        REQUIRE(mr_run_writer_end_partition(writer, run % PARTITIONS, &error) == 0);
    }
    REQUIRE(mr_run_writer_finish(writer, PARTITIONS, &error) == 0);
}

/* Counted from the end, where the index is. */
static size_t take_place(struct mr_slice *script, size_t size)
{
    size_t distance = take_byte(script);
    distance |= (size_t)take_byte(script) << 8;
    return size - 1 - distance % size;
}

static void damage_once(struct mr_slice *script, struct mr_buffer *bytes)
{
    enum damage damage = take_byte(script) % DAMAGES;
    size_t at = take_place(script, bytes->size), other = take_place(script, bytes->size);
    size_t amount = take_byte(script), size = MR_MIN(amount, bytes->size - MR_MAX(at, other));
    if (damage == FLIP) {
        bytes->data[at] = (char)(bytes->data[at] ^ amount);
    } else if (damage == CUT) {
        bytes->size = at;
    } else if (damage == DROP) {
        memmove(bytes->data + at, bytes->data + at + size, bytes->size - at - size);
        bytes->size -= size;
    } else if (damage == COPY) {
        memmove(bytes->data + at, bytes->data + other, size);
    } else {
        char *end = mr_buffer_reserve(bytes, size);
        memcpy(end, bytes->data + at, size);
        bytes->size += size;
    }
}

static void damage_file(struct mr_arena *arena, const char *path, struct mr_slice script)
{
    struct mr_buffer *bytes = mr_buffer_new(arena);
    struct mr_file file;
    struct mr_error error;
    REQUIRE(mr_file_load(path, SIZE_MAX / 2, bytes, &error) == 0);
    while (script.size > 0 && bytes->size > 0)
        damage_once(&script, bytes);
    REQUIRE(mr_path_remove(path, &error) == 0 &&
            mr_file_open(&file, path, O_WRONLY | O_CREAT, &error) == 0 &&
            mr_file_write(&file, mr_buffer_slice(bytes), &error) == 0 &&
            mr_file_finish(&file, &error) == 0);
}

static bool is_readable(struct mr_arena *arena, const char *path, uint64_t partition,
                        const struct mr_buffer *written)
{
    struct mr_buffer *found = mr_buffer_new(arena);
    struct mr_error error = {0};
    mr_runs runs = {0};
    int result = mr_runs_find(arena, path, partition, NULL, &runs, &error);
    for (size_t i = 0; result == 0 && i < runs.count; i++) {
        struct mr_run_reader reader = {runs.items[i]};
        struct mr_slice records;
        while ((result = mr_run_reader_next(&reader, &records, &error)) > 0)
            mr_buffer_append(found, records);
        mr_run_reader_close(&reader);
    }
    REQUIRE(is_refused(result, &error) || buffers_equal(found, written));
    return result == 0;
}

void fuzz(struct mr_arena *arena, struct mr_slice input)
{
    struct mr_slice script = take_line(&input);
    struct mr_buffer *partitions[PARTITIONS];
    struct mr_error error;
    const char *folder, *prefix = mr_path_join(arena, mr_temporary_folder(), "minimr-fuzz-");
    REQUIRE(mr_folder_create_unique(arena, prefix, &folder, &error) == 0);
    const char *path = mr_path_join(arena, folder, "runs");
    for (size_t i = 0; i < PARTITIONS; i++)
        partitions[i] = mr_buffer_new(arena);
    write_runs(arena, path, input, partitions);
    for (size_t i = 0; i < PARTITIONS; i++)
        REQUIRE(is_readable(arena, path, i, partitions[i]));
    damage_file(arena, path, script);
    for (size_t i = 0; i < PARTITIONS; i++)
        (void)is_readable(arena, path, i, partitions[i]);
    REQUIRE(mr_path_remove(folder, &error) == 0);
}
