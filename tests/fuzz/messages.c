/* Input: one frame. What is accepted must pack to bytes that come back the same. */
#include "proto/messages.h"
#include "proto/map_outputs.h"
#include "tests/fuzz/fuzz.h"

/* Any input serves as one holder's packed outputs, too. */
static void fuzz_outputs(struct mr_arena *arena, struct mr_slice input)
{
    struct mr_share all = {.producer_count = UINT64_MAX};
    mr_map_outputs once, twice;
    struct mr_error error = {0};
    if (is_refused(mr_map_outputs_unpack(arena, input, all, &once, &error), &error))
        return;
    REQUIRE(mr_map_outputs_unpack(arena, mr_map_outputs_pack(arena, once), all, &twice, &error) ==
            0);
    REQUIRE(twice.count == once.count);
    for (size_t i = 0; i < once.count; i++)
        REQUIRE(twice.items[i].map == once.items[i].map &&
                twice.items[i].serial == once.items[i].serial);
}

void fuzz(struct mr_arena *arena, struct mr_slice input)
{
    struct mr_buffer *once = mr_buffer_new(arena), *twice = mr_buffer_new(arena);
    struct mr_message message, again;
    struct mr_error error = {0};
    fuzz_outputs(arena, input);
    if (is_refused(mr_message_unpack(arena, input, &message, &error), &error))
        return;
    mr_message_pack(message.type, message.body, once);
    REQUIRE(mr_message_unpack(arena, mr_buffer_slice(once), &again, &error) == 0);
    if (again.type == MR_MESSAGE_STATUS) {
        json_decref(mr_schema_to_json(&mr_status_schema, again.body));
        mr_schema_copy(arena, &mr_status_schema, again.body, again.body);
    }
    if (again.type == MR_MESSAGE_REPORT)
        mr_schema_copy(arena, &mr_report_schema, again.body, again.body);
    mr_message_pack(again.type, again.body, twice);
    REQUIRE(buffers_equal(once, twice));
}
