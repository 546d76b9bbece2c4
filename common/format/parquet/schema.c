#include "common/format/parquet/schema.h"

#include "common/format/parquet/annotation.h"
#include "common/text/utf8.h"

struct builder {
    struct mr_arena *arena;
    struct mr_slice elements;
    struct mr_parquet_schema *schema;
    struct mr_error *error;
    size_t count;
};

struct levels {
    unsigned definition, repetition, depth;
};

static int take_element(struct builder *builder, struct mr_thrift_struct *element)
{
    if (++builder->count > MR_PARQUET_FIELDS_MAX)
        return mr_fail(builder->error, MR_ERROR_INPUT, "it has more fields than the limit of %d",
                       MR_PARQUET_FIELDS_MAX);
    if (!mr_thrift_take(&builder->elements, element))
        return mr_parquet_damaged(builder->error, "its schema is cut short");
    struct mr_slice *name = &element->at[ELEMENT_NAME].bytes;
    *name = name->size > 0 ? *name : MR_EMPTY;
    if (!mr_utf8_is_valid(mr_slice_of(mr_arena_copy(builder->arena, *name))))
        return mr_parquet_damaged(builder->error, "a column's name is not UTF-8");
    return 0;
}

static int64_t children_of(const struct mr_thrift_struct *element)
{
    return element->at[ELEMENT_CHILDREN].integer;
}

static bool is_repeated(const struct mr_thrift_struct *element)
{
    return element->at[ELEMENT_REPETITION].integer == REPEATED;
}

static bool is_next_repeated(const struct builder *builder)
{
    struct mr_slice rest = builder->elements;
    struct mr_thrift_struct next;
    return mr_thrift_take(&rest, &next) && is_repeated(&next);
}

static void give_type(struct builder *builder, struct mr_parquet_field *field,
                      enum mr_type_kind kind)
{
    struct mr_column *members =
        MR_NEW_ARRAY(builder->arena, struct mr_column, field->members.count);
    for (size_t i = 0; i < field->members.count; i++)
        members[i] = (struct mr_column){field->members.items[i].name, field->members.items[i].type};
    field->type = (struct mr_type){kind, .members = members, .member_count = field->members.count};
}

static struct levels enter_items(struct mr_parquet_field *field, struct levels levels)
{
    field->item_definition = ++levels.definition;
    field->item_repetition = ++levels.repetition;
    return levels;
}

static int add_member(struct builder *builder, const struct mr_thrift_struct *element,
                      struct levels levels, bool is_item, struct mr_parquet_field *parent);

static int add_members(struct builder *builder, int64_t count, struct levels levels,
                       struct mr_parquet_field *parent)
{
    struct mr_thrift_struct element;
    for (; count > 0; count--)
        if (take_element(builder, &element) != 0 ||
            add_member(builder, &element, levels, false, parent) != 0)
            return -1;
    return 0;
}

/* Old writers left out the group between a list and its item, and these are the signs of that. */
static bool is_item_itself(const struct builder *builder, const struct mr_parquet_field *list,
                           const struct mr_thrift_struct *repeated)
{
    struct mr_slice name = repeated->at[ELEMENT_NAME].bytes;
    return children_of(repeated) != 1 || is_next_repeated(builder) ||
           mr_slice_equal(name, mr_slice_of("array")) ||
           (mr_slice_skip(&name, list->name) && mr_slice_equal(name, mr_slice_of("_tuple")));
}

/* A map with no values is a list of its keys. */
static int read_items(struct builder *builder, struct levels levels, enum mr_type_kind kind,
                      struct mr_parquet_field *field)
{
    struct mr_thrift_struct repeated;
    if (take_element(builder, &repeated) != 0)
        return -1;
    levels = enter_items(field, levels);
    kind = children_of(&repeated) == 2 ? kind : MR_TYPE_LIST;
    if ((kind == MR_TYPE_LIST && is_item_itself(builder, field, &repeated)
             ? add_member(builder, &repeated, levels, true, field)
             : add_members(builder, children_of(&repeated), levels, field)) != 0)
        return -1;
    give_type(builder, field, kind);
    return 0;
}

static int read_value(struct builder *builder, const struct mr_thrift_struct *element,
                      struct levels levels, struct mr_parquet_field *field)
{
    if (children_of(element) <= 0) {
        struct mr_parquet_leaf *leaf = MR_PUSH(builder->arena, builder->schema->leaves);
        *leaf = (struct mr_parquet_leaf){.definition = levels.definition,
                                         .repetition = levels.repetition};
        return mr_parquet_annotate(element, leaf, &field->type, builder->error) == 0
                   ? 0
                   : mr_fail_within(builder->error, "column %s", field->name);
    }
    enum mr_type_kind kind = mr_parquet_group_kind(element);
    if (kind != MR_TYPE_STRUCT && children_of(element) == 1 && is_next_repeated(builder))
        return read_items(builder, levels, kind, field);
    if (add_members(builder, children_of(element), levels, field) != 0)
        return -1;
    give_type(builder, field, MR_TYPE_STRUCT);
    return 0;
}

/* A repeated field is a list of itself, unless it `is_item` of one already. */
static int add_member(struct builder *builder, const struct mr_thrift_struct *element,
                      struct levels levels, bool is_item, struct mr_parquet_field *parent)
{
    if (++levels.depth > MR_PARQUET_DEPTH_MAX)
        return mr_fail(builder->error, MR_ERROR_INPUT,
                       "its columns are nested deeper than the limit of %d", MR_PARQUET_DEPTH_MAX);
    levels.definition += element->at[ELEMENT_REPETITION].integer == OPTIONAL;
    struct mr_parquet_field field = {mr_arena_copy(builder->arena, element->at[ELEMENT_NAME].bytes),
                                     .definition = levels.definition,
                                     .first_leaf = builder->schema->leaves.count};
    if (is_repeated(element) && !is_item) {
        if (add_member(builder, element, enter_items(&field, levels), true, &field) != 0)
            return -1;
        give_type(builder, &field, MR_TYPE_LIST);
    } else if (read_value(builder, element, levels, &field) != 0) {
        return -1;
    }
    field.leaf_count = builder->schema->leaves.count - field.first_leaf;
    *MR_PUSH(builder->arena, parent->members) = field;
    return 0;
}

int mr_parquet_schema_read(struct mr_arena *arena, struct mr_slice elements,
                           struct mr_parquet_schema *schema, struct mr_error *error)
{
    struct builder builder = {arena, elements, schema, error};
    struct mr_thrift_struct root;
    *schema = (struct mr_parquet_schema){0};
    if (take_element(&builder, &root) != 0 ||
        add_members(&builder, children_of(&root), (struct levels){0}, &schema->root) != 0)
        return -1;
    give_type(&builder, &schema->root, MR_TYPE_STRUCT);
    return 0;
}

const struct mr_parquet_field *mr_parquet_member(const struct mr_parquet_field *field,
                                                 const char *name)
{
    MR_EACH(member, field->members)
        if (strcmp(member->name, name) == 0)
            return member;
    MR_EACH(member, field->members)
        if (mr_utf8_equal_ignoring_case(mr_slice_of(member->name), mr_slice_of(name)))
            return member;
    return NULL;
}
