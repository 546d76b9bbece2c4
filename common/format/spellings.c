#include "common/format/spellings.h"

#include "common/column/hash.h"
#include "common/value/number_text.h"

enum { SCALE_MASK = 0xff };

static uint64_t hash_of_value(struct mr_decimal number)
{
    int64_t small = (int64_t)number.units;
    if (number.scale > 0 && (small != number.units || small % 10 == 0))
        number = mr_decimal_normalize(number);
    uint64_t high = (uint64_t)((mr_uint128)number.units >> 64);
    return mr_hash_word(
        mr_hash_combine(mr_hash_combine(high, (uint64_t)number.scale + 1), (uint64_t)number.units));
}

void mr_spellings_add(struct mr_arena *arena, struct mr_spellings *spellings, size_t slot_count,
                      struct mr_decimal number)
{
    if (spellings->clash != NULL)
        return;
    if (spellings->slots == NULL)
        spellings->slots = MR_NEW_ARRAY(arena, uint64_t, slot_count);
    uint64_t hash = hash_of_value(number), *slot = &spellings->slots[hash & (slot_count - 1)];
    uint64_t own = (hash & ~(uint64_t)SCALE_MASK) | (uint64_t)number.scale;
    if (*slot != 0 && *slot != own && (*slot ^ own) <= SCALE_MASK) {
        struct mr_buffer text = {0};
        mr_number_print(&text, number, (int)(*slot & SCALE_MASK));
        mr_buffer_append_text(&text, " and ");
        mr_number_print(&text, number, number.scale);
        spellings->clash = mr_buffer_finish(&text, arena);
    }
    *slot = own;
}
