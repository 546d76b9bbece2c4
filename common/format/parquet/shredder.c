#include "common/format/parquet/shredder.h"

#include "common/column/nested.h"
#include "common/text/utf8.h"

struct place {
    mr_texts path;
    unsigned definition, repetition;
};

static mr_texts extend(struct mr_arena *arena, mr_texts path, const char *name)
{
    mr_texts longer = {0};
    MR_EACH(step, path)
        *MR_PUSH(arena, longer) = *step;
    *MR_PUSH(arena, longer) = name;
    return longer;
}

static struct mr_shredded_field make_field(struct mr_arena *arena, struct mr_shredder *shredder,
                                           struct mr_column column, bool is_required,
                                           struct place place)
{
    enum mr_type_kind kind = column.type.kind;
    place.path = extend(arena, place.path, column.name);
    place.definition += !is_required;
    struct mr_shredded_field field = {column.name,          column.type,
                                      is_required,          place.definition,
                                      place.repetition + 1, .first_leaf = shredder->leaves.count};
    if (column.type.member_count == 0)
        *MR_PUSH(arena, shredder->leaves) =
            (struct mr_shredded_leaf){column.type, place.path, place.definition, place.repetition,
                                      .is_nested = place.path.count > 1};
    if (kind == MR_TYPE_LIST || kind == MR_TYPE_MAP)
        place =
            (struct place){extend(arena, place.path, kind == MR_TYPE_MAP ? "key_value" : "list"),
                           place.definition + 1, place.repetition + 1};
    for (size_t i = 0; i < column.type.member_count; i++) {
        struct mr_column member = column.type.members[i];
        bool is_key = kind == MR_TYPE_MAP && i == 0;
        if (kind != MR_TYPE_STRUCT)
            member.name = kind == MR_TYPE_LIST ? "element" : is_key ? "key" : "value";
        struct mr_shredded_field made = make_field(arena, shredder, member, is_key, place);
        *MR_PUSH(arena, field.members) = made;
    }
    field.leaf_count = shredder->leaves.count - field.first_leaf;
    field.found = MR_NEW_ARRAY(arena, struct mr_slice, field.members.count);
    return field;
}

static void release(void *object)
{
    struct mr_shredder *shredder = object;
    MR_EACH(leaf, shredder->leaves) {
        mr_buffer_free(&leaf->definitions);
        mr_buffer_free(&leaf->repetitions);
        mr_vector_builder_free(&leaf->values);
    }
    mr_text_pool_free(&shredder->unquoted);
}

struct mr_shredder *mr_shredder_new(struct mr_arena *arena, mr_columns columns)
{
    struct mr_shredder *shredder = MR_NEW(arena, struct mr_shredder);
    MR_EACH(column, columns) {
        struct mr_shredded_field field =
            make_field(arena, shredder, *column, false, (struct place){0});
        *MR_PUSH(arena, shredder->root.members) = field;
    }
    MR_EACH(leaf, shredder->leaves)
        mr_vector_builder_init(&leaf->values, leaf->type);
    mr_arena_defer(arena, release, shredder);
    return shredder;
}

static void put_levels(struct mr_shredder *shredder, const struct mr_shredded_field *field,
                       uint32_t definition, uint32_t repetition)
{
    for (size_t i = 0; i < field->leaf_count; i++) {
        struct mr_shredded_leaf *leaf = &shredder->leaves.items[field->first_leaf + i];
        mr_buffer_append(&leaf->definitions,
                         (struct mr_slice){(const char *)&definition, sizeof definition});
        mr_buffer_append(&leaf->repetitions,
                         (struct mr_slice){(const char *)&repetition, sizeof repetition});
    }
}

static void shred_value(struct mr_shredder *shredder, const struct mr_shredded_field *field,
                        struct mr_slice json, uint32_t repetition);

/* Keys mostly come in the members' order, so the search starts at `expected`. */
static size_t find_member(const struct mr_shredded_field *field, struct mr_slice key,
                          size_t expected)
{
    size_t count = field->members.count;
    for (size_t i = 0; i < count; i++)
        if (mr_slice_equal(key, mr_slice_of(field->members.items[(expected + i) % count].name)))
            return (expected + i) % count;
    size_t at = 0;
    while (at < count &&
           !mr_utf8_equal_ignoring_case(key, mr_slice_of(field->members.items[at].name)))
        at++;
    return at;
}

static void shred_struct(struct mr_shredder *shredder, const struct mr_shredded_field *field,
                         struct mr_slice json, uint32_t repetition)
{
    struct mr_json_cursor cursor = mr_json_open(json);
    struct mr_slice key, value;
    memset(field->found, 0, field->members.count * sizeof *field->found);
    for (size_t at = 0; mr_json_next(&cursor, &key, &value); at++) {
        at = find_member(field, mr_json_unquote(key, &shredder->unquoted), at);
        if (at < field->members.count)
            field->found[at] = value;
    }
    for (size_t i = 0; i < field->members.count; i++)
        shred_value(shredder, &field->members.items[i], field->found[i], repetition);
}

static void shred_items(struct mr_shredder *shredder, const struct mr_shredded_field *field,
                        struct mr_slice json, uint32_t repetition)
{
    struct mr_json_cursor cursor = mr_json_open(json);
    bool is_map = field->type.kind == MR_TYPE_MAP, is_empty = true;
    for (struct mr_slice key, value; mr_json_next(&cursor, &key, &value); is_empty = false) {
        const struct mr_shredded_field *first = field->members.items;
        uint32_t level = is_empty ? repetition : field->repetition;
        if (is_map)
            shred_value(shredder, first,
                        mr_type_is_nested(first->type) ? mr_json_unquote(key, &shredder->unquoted)
                                                       : key,
                        level);
        shred_value(shredder, first + is_map, value, level);
    }
    if (is_empty)
        put_levels(shredder, field, field->definition, repetition);
}

static void shred_value(struct mr_shredder *shredder, const struct mr_shredded_field *field,
                        struct mr_slice json, uint32_t repetition)
{
    struct mr_scalar value = mr_scalar_of_json(field->type, json, &shredder->unquoted);
    if (value.is_null) {
        put_levels(shredder, field, field->definition - 1, repetition);
    } else if (field->members.count == 0) {
        put_levels(shredder, field, field->definition, repetition);
        mr_vector_append_scalar(&shredder->leaves.items[field->first_leaf].values, value);
    } else {
        (field->type.kind == MR_TYPE_STRUCT ? shred_struct : shred_items)(shredder, field, json,
                                                                          repetition);
    }
}

static void shred_column(struct mr_shredder *shredder, const struct mr_shredded_field *field,
                         const struct mr_vector *vector, struct mr_selection selection)
{
    struct mr_shredded_leaf *leaves = &shredder->leaves.items[field->first_leaf];
    for (struct mr_shredded_leaf *leaf = leaves; leaf < leaves + field->leaf_count; leaf++) {
        leaf->definitions.size = leaf->repetitions.size = 0;
        mr_vector_builder_clear(&leaf->values);
    }
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        mr_text_pool_clear(&shredder->unquoted);
        shred_value(shredder, field, mr_is_null(vector, row) ? MR_EMPTY_TEXT : vector->texts[row],
                    0);
    }
    for (struct mr_shredded_leaf *leaf = leaves; leaf < leaves + field->leaf_count; leaf++) {
        leaf->vector = &leaf->values.vector;
        leaf->selection = (struct mr_selection){.count = leaf->values.count};
    }
}

void mr_shred(struct mr_shredder *shredder, const struct mr_chunk *chunk)
{
    for (size_t i = 0; i < chunk->width; i++) {
        const struct mr_shredded_field *field = &shredder->root.members.items[i];
        if (field->members.count > 0) {
            shred_column(shredder, field, &chunk->vectors[i], chunk->selection);
        } else {
            shredder->leaves.items[field->first_leaf].vector = &chunk->vectors[i];
            shredder->leaves.items[field->first_leaf].selection = chunk->selection;
        }
    }
}
