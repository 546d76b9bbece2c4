#include "common/format/text/recorded_types.h"

#include "common/column/nested.h"
#include "common/column/print.h"

enum { DEPTH_MAX = 128 };

static void print_nested(struct mr_arena *arena, struct mr_type type, struct mr_buffer *into)
{
    bool is_struct = type.kind == MR_TYPE_STRUCT;
    if (!mr_type_is_nested(type)) {
        mr_buffer_format(into, "\"%s\"", mr_type_name(arena, type));
        return;
    }
    mr_buffer_append_byte(into, is_struct ? '{' : '[');
    for (size_t i = 0; i < type.member_count; i++) {
        mr_buffer_append_text(into, i > 0 ? "," : "");
        if (is_struct) {
            mr_print_json_string(into, mr_slice_of(type.members[i].name));
            mr_buffer_append_byte(into, ':');
        }
        print_nested(arena, type.members[i].type, into);
    }
    mr_buffer_append_byte(into, is_struct ? '}' : ']');
}

const char *mr_record_type(struct mr_arena *arena, struct mr_type type)
{
    if (!mr_type_is_nested(type))
        return mr_type_name(arena, type);
    struct mr_buffer record = {0};
    print_nested(arena, type, &record);
    return mr_buffer_finish(&record, arena);
}

static struct mr_type plain_type(struct mr_arena *arena, struct mr_slice name)
{
    if (mr_slice_equal(name, mr_slice_of(MR_RECORDED_INSTANT)))
        return MR_INSTANT_TYPE;
    for (struct mr_type type = MR_TYPE(NULL); type.kind < MR_TYPE_TEXT; type.kind++)
        if (mr_slice_equal(name, mr_slice_of(mr_type_name(arena, type))))
            return type;
    return MR_TYPE(TEXT);
}

static struct mr_type parse(struct mr_arena *arena, struct mr_slice record,
                            struct mr_text_pool *pool, int depth)
{
    if (depth > DEPTH_MAX || (record.data[0] != '[' && record.data[0] != '{'))
        return plain_type(arena, mr_json_unquote(record, pool));
    struct mr_json_cursor cursor = mr_json_open(record);
    mr_columns members = {0};
    for (struct mr_slice key, value; mr_json_next(&cursor, &key, &value);) {
        const char *name = cursor.is_object     ? mr_arena_copy(arena, mr_json_unquote(key, pool))
                           : members.count == 0 ? "key"
                                                : "value";
        struct mr_type type = parse(arena, value, pool, depth + 1);
        *MR_PUSH(arena, members) = (struct mr_column){name, type};
    }
    if (!cursor.is_object && members.count != 2)
        return members.count == 1 ? mr_list_type(arena, members.items[0].type) : MR_TYPE(TEXT);
    return (struct mr_type){cursor.is_object ? MR_TYPE_STRUCT : MR_TYPE_MAP,
                            .members = members.items, .member_count = members.count};
}

struct mr_type mr_recorded_type(struct mr_arena *arena, const char *record)
{
    struct mr_text_pool pool = {0};
    struct mr_type type = parse(arena, mr_slice_of(record), &pool, 0);
    mr_text_pool_free(&pool);
    return type;
}
