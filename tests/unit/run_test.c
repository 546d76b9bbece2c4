#include "common/sort/run.h"

#include <fcntl.h>
#include <unistd.h>

#include "tests/unit/unit.h"

enum { SPILLS = 3, PARTITIONS = 3, EMPTY_PARTITION = 1 };

struct map_file {
    const char *path;
    struct mr_buffer *partitions[PARTITIONS]; /* what was written to each */
};

static void remove_folder(void *folder)
{
    struct mr_error error;
    assert_int_equal(mr_path_remove(folder, &error), 0);
}

static struct map_file write_map_file(size_t records_in_a_run, size_t longest_record)
{
    struct mr_error error;
    const char *folder, *prefix = mr_path_join(arena, mr_temporary_folder(), "minimr-test-");
    assert_int_equal(mr_folder_create_unique(arena, prefix, &folder, &error), 0);
    mr_arena_defer(arena, remove_folder, (void *)folder);
    struct map_file file = {mr_path_join(arena, folder, "runs")};
    for (int partition = 0; partition < PARTITIONS; partition++)
        file.partitions[partition] = mr_buffer_new(arena);

    struct mr_run_writer *writer;
    assert_int_equal(mr_run_writer_open(arena, file.path, &writer, &error), 0);
    for (int i = 0; i < SPILLS * PARTITIONS; i++) {
        for (size_t n = 0; i % PARTITIONS != EMPTY_PARTITION && n < records_in_a_run; n++) {
            struct mr_slice record = random_text(BYTES("\0abc"), longest_record);
            mr_run_writer_add(writer, record);
            mr_buffer_append(file.partitions[i % PARTITIONS], record);
        }
        assert_int_equal(mr_run_writer_end_partition(writer, (uint64_t)i % PARTITIONS, &error), 0);
    }
    assert_int_equal(mr_run_writer_finish(writer, PARTITIONS, &error), 0);
    return file;
}

/* `memory` is a copy of the file to read the runs from, or NULL. */
static int read_partition(const char *path, const char *memory, uint64_t partition,
                          struct mr_buffer *into)
{
    struct mr_error error;
    mr_runs runs = {0};
    int result = mr_runs_find(arena, path, partition, NULL, &runs, &error);
    for (size_t i = 0; result == 0 && i < runs.count; i++) {
        runs.items[i].memory = memory;
        struct mr_run_reader reader = {runs.items[i]};
        struct mr_slice records;
        while ((result = mr_run_reader_next(&reader, &records, &error)) > 0)
            mr_buffer_append(into, records);
        mr_run_reader_close(&reader);
    }
    return result;
}

/* Whether every partition can be read. One that can must be exactly what was written. */
static bool is_readable_from(const struct map_file *file, const char *memory)
{
    bool is_all_read = true;
    for (int partition = 0; partition < PARTITIONS; partition++) {
        struct mr_buffer *found = mr_buffer_new(arena);
        if (read_partition(file->path, memory, (uint64_t)partition, found) != 0)
            is_all_read = false;
        else
            assert_true(mr_slice_equal(mr_buffer_slice(found),
                                       mr_buffer_slice(file->partitions[partition])));
    }
    return is_all_read;
}

static bool is_readable(const struct map_file *file)
{
    struct mr_buffer *copy = mr_buffer_new(arena);
    struct mr_error error;
    assert_int_equal(mr_file_load(file->path, 100 * MR_MIB, copy, &error), 0);
    bool is_all_read = is_readable_from(file, NULL);
    assert_int_equal(is_readable_from(file, copy->data), is_all_read);
    return is_all_read;
}

TEST(each_partition_reads_back_in_the_order_of_its_spills)
{
    struct map_file many_blocks = write_map_file(3000, 200);
    struct map_file records_longer_than_a_block = write_map_file(4, 5 * MR_RUN_BLOCK_BYTES);
    assert_true(is_readable(&many_blocks));
    assert_true(is_readable(&records_longer_than_a_block));
    assert_int_equal(read_partition(many_blocks.path, NULL, PARTITIONS, mr_buffer_new(arena)), -1);
}

TEST(a_flipped_bit_in_any_byte_is_noticed)
{
    struct map_file file = write_map_file(5, 20);
    int descriptor = open(file.path, O_RDWR | O_CLOEXEC);
    assert_true(descriptor >= 0);
    unsigned char byte;
    for (off_t at = 0; pread(descriptor, &byte, 1, at) == 1; at++) {
        unsigned char flipped = byte ^ (1U << random_below(8));
        assert_int_equal(pwrite(descriptor, &flipped, 1, at), 1);
        assert_false(is_readable(&file));
        assert_int_equal(pwrite(descriptor, &byte, 1, at), 1);
    }
    assert_true(is_readable(&file));
    assert_int_equal(close(descriptor), 0);
}

TEST(a_file_cut_anywhere_is_noticed)
{
    struct map_file file = write_map_file(5, 20);
    struct mr_buffer *bytes = mr_buffer_new(arena);
    struct mr_error error;
    assert_int_equal(mr_file_load(file.path, MR_MIB, bytes, &error), 0);
    for (off_t size = (off_t)bytes->size - 1; size >= 0; size--) {
        assert_int_equal(truncate(file.path, size), 0);
        assert_false(is_readable(&file));
    }
}

TEST(the_index_knows_the_largest_block_of_each_run)
{
    struct map_file file = write_map_file(4, 5 * MR_RUN_BLOCK_BYTES);
    struct mr_error error;
    mr_runs runs = {0};
    assert_int_equal(mr_runs_find(arena, file.path, 0, NULL, &runs, &error), 0);
    assert_int_equal(runs.count, SPILLS);
    MR_EACH(run, runs) {
        struct mr_run_reader reader = {*run};
        size_t largest = 0;
        for (struct mr_slice block; mr_run_reader_next(&reader, &block, &error) == 1;)
            largest = MR_MAX(largest, block.size);
        mr_run_reader_close(&reader);
        assert_int_equal(run->largest_block, largest);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_partition_reads_back_in_the_order_of_its_spills),
        CASE(a_flipped_bit_in_any_byte_is_noticed),
        CASE(a_file_cut_anywhere_is_noticed),
        CASE(the_index_knows_the_largest_block_of_each_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
