#include "common/format/parquet/shape.h"

#include "common/format/name_index.h"

/* For each member of `type`, the field's own or NULL. It is NULL itself if one has no place. */
static const struct mr_parquet_field **
match_members(struct mr_arena *arena, const struct mr_parquet_field *field, struct mr_type type)
{
    const struct mr_parquet_field **matches =
        MR_NEW_ARRAY(arena, const struct mr_parquet_field *, type.member_count);
    struct mr_name_index exact = {0}, folded = {.ignores_case = true};
    for (size_t i = 0; i < type.member_count; i++) {
        mr_name_add(arena, &exact, mr_slice_of(type.members[i].name), i);
        mr_name_add(arena, &folded, mr_slice_of(type.members[i].name), i);
    }
    MR_EACH(member, field->members) {
        size_t place = mr_name_find(&exact, mr_slice_of(member->name));
        if (place == MR_NO_NAME)
            place = mr_name_find(&folded, mr_slice_of(member->name));
        if (place == MR_NO_NAME || matches[place] != NULL)
            return NULL;
        matches[place] = member;
    }
    return matches;
}

static bool take_members_of(struct mr_arena *arena, struct mr_parquet_shape *shape)
{
    const struct mr_parquet_field **matches = match_members(arena, shape->field, shape->type);
    for (size_t i = 0; matches != NULL && i < shape->type.member_count; i++) {
        struct mr_parquet_shape member = {0};
        if (matches[i] != NULL)
            member = mr_parquet_shape_of(arena, matches[i], shape->type.members[i].type);
        member.name = shape->type.members[i].name;
        *MR_PUSH(arena, shape->members) = member;
    }
    return matches != NULL;
}

struct mr_parquet_shape mr_parquet_shape_of(struct mr_arena *arena,
                                            const struct mr_parquet_field *field,
                                            struct mr_type type)
{
    struct mr_parquet_shape shape = {field, field->name, type};
    bool is_alike = type.kind == field->type.kind;
    if (is_alike && type.kind == MR_TYPE_STRUCT && take_members_of(arena, &shape))
        return shape;
    /* The parts of a list or a map go by their places. */
    const struct mr_column *parts =
        is_alike && type.kind != MR_TYPE_STRUCT ? type.members : field->type.members;
    for (size_t i = 0; i < field->members.count; i++) {
        struct mr_parquet_shape member =
            mr_parquet_shape_of(arena, &field->members.items[i], parts[i].type);
        *MR_PUSH(arena, shape.members) = member;
    }
    if (mr_type_is_nested(field->type) && type.kind != MR_TYPE_TEXT)
        shape.type = field->type;
    return shape;
}
