#include "common/format/parquet/runs.h"

#include "common/format/parquet/thrift.h"

enum { GROUP = 8 };

struct mr_runs_reader mr_runs_of_bits(struct mr_slice bits)
{
    return (struct mr_runs_reader){MR_EMPTY, 1, .left = 8 * bits.size, .packed = bits.data};
}

/* Some writers leave out the bytes that would fill up the last group. */
static bool start_run(struct mr_runs_reader *reader)
{
    uint64_t head;
    if (!mr_take_varint(&reader->rest, &head) || head > UINT32_MAX)
        return false;
    size_t size = (reader->width + 7) / 8;
    reader->left = head / 2;
    reader->position = 0;
    reader->packed = NULL;
    if (head % 2 == 1) {
        reader->packed = reader->rest.data;
        size = MR_MIN(reader->left * reader->width, reader->rest.size);
        reader->left = reader->width == 0 ? GROUP * reader->left : 8 * size / reader->width;
    } else if (size <= reader->rest.size) {
        reader->repeated = (uint32_t)mr_bits_at(reader->rest.data, 0, 8 * (unsigned)size);
    } else {
        return false;
    }
    reader->rest = mr_slice_from(reader->rest, size);
    return true;
}

MR_INLINE void unpack_groups(const char *restrict packed, uint32_t *restrict numbers, size_t groups,
                             unsigned width)
{
    for (; groups > 0; groups--, packed += width, numbers += GROUP)
#pragma GCC unroll 8
        for (unsigned i = 0; i < GROUP; i++)
            numbers[i] = (uint32_t)mr_bits_at(packed, i, width);
}

/* With a constant width, each number is a load, a shift and a mask. */
static void unpack_groups_of_width(const char *packed, uint32_t *numbers, size_t groups,
                                   unsigned width)
{
#define WIDTH(bits)                                                                                \
    case bits:                                                                                     \
        unpack_groups(packed, numbers, groups, bits);                                              \
        break;
    /* clang-format off */
    switch (width) {
    WIDTH(1) WIDTH(2) WIDTH(3) WIDTH(4) WIDTH(5) WIDTH(6) WIDTH(7) WIDTH(8) WIDTH(9)
    WIDTH(10) WIDTH(11) WIDTH(12) WIDTH(13) WIDTH(14) WIDTH(15) WIDTH(16) WIDTH(17)
    default:
        unpack_groups(packed, numbers, groups, width);
    }
    /* clang-format on */
}

static void unpack(struct mr_runs_reader *reader, uint32_t *numbers, size_t count)
{
    size_t done = 0;
    for (; done < count && reader->position % GROUP != 0; done++)
        numbers[done] = (uint32_t)mr_bits_at(reader->packed, reader->position++, reader->width);
    size_t groups = (count - done) / GROUP;
    unpack_groups_of_width(reader->packed + reader->position / GROUP * reader->width,
                           numbers + done, groups, reader->width);
    reader->position += groups * GROUP;
    for (done += groups * GROUP; done < count; done++)
        numbers[done] = (uint32_t)mr_bits_at(reader->packed, reader->position++, reader->width);
}

bool mr_runs_read(struct mr_runs_reader *reader, uint32_t *numbers, size_t count)
{
    while (count > 0) {
        if (reader->left == 0 && !start_run(reader))
            return false;
        size_t step = MR_MIN(count, reader->left);
        uint32_t repeated = reader->repeated;
        if (reader->packed != NULL)
            unpack(reader, numbers, step);
        else
            for (size_t i = 0; i < step; i++)
                numbers[i] = repeated;
        reader->left -= step;
        numbers += step;
        count -= step;
    }
    return true;
}

bool mr_runs_skip_repeats(struct mr_runs_reader *reader, uint32_t number, size_t count)
{
    struct mr_runs_reader moved = *reader;
    if ((moved.left == 0 && !start_run(&moved)) || moved.packed != NULL ||
        moved.repeated != number || moved.left < count)
        return false;
    moved.left -= count;
    *reader = moved;
    return true;
}

void mr_bits_write(struct mr_buffer *into, const uint32_t *numbers, size_t count, unsigned width)
{
    size_t size = (count + GROUP - 1) / GROUP * width;
    char *to = memset(mr_buffer_reserve(into, size), 0, size);
    uint64_t held = 0;
    for (size_t i = 0, bits = 0; i < count; i++) {
        held |= (uint64_t)numbers[i] << bits;
        bits += width;
        mr_store64(to, htole64(held));
        to += bits / 8;
        held >>= bits / 8 * 8;
        bits %= 8;
    }
    into->size += size;
}

static void put_packed(struct mr_buffer *into, const uint32_t *numbers, size_t count,
                       unsigned width)
{
    if (count == 0)
        return;
    mr_put_varint(into, (count + GROUP - 1) / GROUP * 2 + 1);
    mr_bits_write(into, numbers, count, width);
}

/* Packed numbers come in whole groups, so a run is looked for only where a group would start. */
void mr_runs_write(struct mr_buffer *into, const uint32_t *numbers, size_t count, unsigned width)
{
    size_t written = 0;
    for (size_t at = 0; at < count;) {
        size_t run = 1;
        while (at + run < count && numbers[at + run] == numbers[at])
            run++;
        if (run < (size_t)2 * GROUP) {
            at += GROUP;
            continue;
        }
        put_packed(into, numbers + written, at - written, width);
        mr_put_varint(into, 2 * run);
        mr_store32(mr_buffer_reserve(into, sizeof(uint32_t)), htole32(numbers[at]));
        into->size += (width + 7) / 8;
        written = at += run;
    }
    put_packed(into, numbers + written, count - written, width);
}
