#include "common/column/type.h"

#include <strings.h>

#include "common/text/utf8.h"

struct mr_type mr_list_type(struct mr_arena *arena, struct mr_type item)
{
    struct mr_column *member = MR_NEW(arena, struct mr_column);
    *member = (struct mr_column){"item", item};
    return (struct mr_type){MR_TYPE_LIST, .members = member, .member_count = 1};
}

size_t mr_field_place(struct mr_type type, struct mr_slice name)
{
    size_t place = 0;
    while (place < type.member_count &&
           !mr_slice_equal(mr_slice_of(type.members[place].name), name))
        place++;
    for (size_t i = 0; i < type.member_count && place == type.member_count; i++)
        if (mr_utf8_equal_ignoring_case(mr_slice_of(type.members[i].name), name))
            place = i;
    return place;
}

bool mr_type_equal(struct mr_type a, struct mr_type b)
{
    if (a.kind != b.kind || a.is_quotient != b.is_quotient || a.has_zone != b.has_zone ||
        a.member_count != b.member_count)
        return false;
    for (size_t i = 0; a.members != b.members && i < a.member_count; i++)
        if (!mr_type_equal(a.members[i].type, b.members[i].type) ||
            (a.kind == MR_TYPE_STRUCT && strcmp(a.members[i].name, b.members[i].name) != 0))
            return false;
    return true;
}

static void print_type(struct mr_buffer *into, struct mr_type type)
{
    static const char *const names[] = {
        [MR_TYPE_NULL] = "null",         [MR_TYPE_BOOLEAN] = "boolean",
        [MR_TYPE_NUMBER] = "number",     [MR_TYPE_DOUBLE] = "double",
        [MR_TYPE_DATE] = "date",         [MR_TYPE_TIMESTAMP] = "timestamp",
        [MR_TYPE_INTERVAL] = "interval", [MR_TYPE_TEXT] = "text",
        [MR_TYPE_LIST] = "list",         [MR_TYPE_STRUCT] = "struct",
        [MR_TYPE_MAP] = "map",
    };
    if (type.kind == MR_TYPE_LIST && type.member_count == 1) {
        print_type(into, type.members[0].type);
        mr_buffer_append_text(into, "[]");
        return;
    }
    mr_buffer_append_text(into, names[type.kind]);
    for (size_t i = 0; i < type.member_count; i++) {
        mr_buffer_append_text(into, i == 0 ? "(" : ", ");
        if (type.kind == MR_TYPE_STRUCT)
            mr_buffer_format(into, "%s ", type.members[i].name);
        print_type(into, type.members[i].type);
    }
    mr_buffer_append_text(into, type.member_count > 0 ? ")" : "");
}

const char *mr_type_name(struct mr_arena *arena, struct mr_type type)
{
    struct mr_buffer name = {0};
    print_type(&name, type);
    return mr_buffer_finish(&name, arena);
}

static bool common_members(struct mr_arena *arena, struct mr_type a, struct mr_type b,
                           struct mr_type *common)
{
    if (a.member_count != b.member_count)
        return false;
    struct mr_column *members = MR_NEW_ARRAY(arena, struct mr_column, a.member_count);
    for (size_t i = 0; i < a.member_count; i++) {
        members[i].name = a.members[i].name;
        if ((a.kind == MR_TYPE_STRUCT && strcasecmp(a.members[i].name, b.members[i].name) != 0) ||
            !mr_type_common(arena, a.members[i].type, b.members[i].type, &members[i].type))
            return false;
    }
    *common = (struct mr_type){a.kind, .members = members, .member_count = a.member_count};
    return true;
}

bool mr_type_common(struct mr_arena *arena, struct mr_type a, struct mr_type b,
                    struct mr_type *common)
{
    if (a.kind > b.kind)
        return mr_type_common(arena, b, a, common);
    if (a.kind == b.kind && mr_type_is_nested(a))
        return common_members(arena, a, b, common);
    bool widens = a.kind == b.kind || a.kind == MR_TYPE_NULL ||
                  (a.kind < b.kind && b.kind <= MR_TYPE_DOUBLE) ||
                  (a.kind == MR_TYPE_DATE && b.kind == MR_TYPE_TIMESTAMP);
    if (!widens)
        return false;
    b.is_quotient |= a.is_quotient && b.kind == MR_TYPE_NUMBER;
    b.has_zone |= a.has_zone;
    *common = b;
    return true;
}
