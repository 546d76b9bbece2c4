#include "proto/map_outputs.h"

enum { DIGIT_BITS = 7, MORE = 1 << DIGIT_BITS, NUMBER_BITS = 64 };

static void put_change(struct mr_buffer *packed, uint64_t change)
{
    uint64_t bits = change << 1 ^ -(change >> (NUMBER_BITS - 1));
    for (; bits >= MORE; bits >>= DIGIT_BITS)
        mr_buffer_append_byte(packed, (char)(bits | MORE));
    mr_buffer_append_byte(packed, (char)bits);
}

static bool apply_change(struct mr_slice *rest, uint64_t *number)
{
    uint64_t bits = 0;
    for (unsigned shift = 0; shift < NUMBER_BITS && rest->size > 0; shift += DIGIT_BITS) {
        uint64_t digit = (unsigned char)rest->data[0];
        *rest = mr_slice_from(*rest, 1);
        bits |= digit % MORE << shift;
        if (digit < MORE) {
            *number += bits >> 1 ^ -(bits & 1);
            return true;
        }
    }
    return false;
}

struct mr_slice mr_map_outputs_pack(struct mr_arena *arena, mr_map_outputs outputs)
{
    struct mr_buffer *packed = mr_buffer_new(arena);
    uint64_t map = 0, lead = 0;
    MR_EACH(output, outputs) {
        put_change(packed, output->map - map);
        put_change(packed, output->serial - output->map - lead);
        map = output->map;
        lead = output->serial - map;
    }
    return mr_buffer_slice(packed);
}

int mr_map_outputs_unpack(struct mr_arena *arena, struct mr_slice packed, struct mr_share share,
                          mr_map_outputs *outputs, struct mr_error *error)
{
    *outputs = (mr_map_outputs){0};
    for (uint64_t map = 0, lead = 0; packed.size > 0;) {
        if (!apply_change(&packed, &map) || !apply_change(&packed, &lead))
            return mr_fail(error, MR_ERROR_NETWORK, "a malformed message: its outputs are wrong");
        if (map >= share.first_producer && map - share.first_producer < share.producer_count)
            *MR_PUSH(arena, *outputs) = (struct mr_map_output){map, map + lead};
    }
    return 0;
}
