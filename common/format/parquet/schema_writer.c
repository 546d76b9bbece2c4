#include "common/format/parquet/schema_writer.h"

static void put_decimal(struct mr_thrift_writer *element, const struct mr_leaf_writer *leaf)
{
    mr_thrift_put_i32(element, ELEMENT_CONVERTED, CONVERTED_DECIMAL);
    mr_thrift_put_i32(element, ELEMENT_SCALE, leaf->scale);
    mr_thrift_put_i32(element, ELEMENT_PRECISION, leaf->precision);
    struct mr_thrift_writer logical = mr_thrift_begin(element, ELEMENT_LOGICAL);
    struct mr_thrift_writer decimal = mr_thrift_begin(&logical, LOGICAL_DECIMAL);
    mr_thrift_put_i32(&decimal, DECIMAL_SCALE, leaf->scale);
    mr_thrift_put_i32(&decimal, DECIMAL_PRECISION, leaf->precision);
    mr_thrift_end(&decimal);
    mr_thrift_end(&logical);
}

static void put_timestamp(struct mr_thrift_writer *element, bool is_utc)
{
    mr_thrift_put_i32(element, ELEMENT_CONVERTED, CONVERTED_TIMESTAMP_MICROS);
    struct mr_thrift_writer logical = mr_thrift_begin(element, ELEMENT_LOGICAL);
    struct mr_thrift_writer clock = mr_thrift_begin(&logical, LOGICAL_TIMESTAMP);
    mr_thrift_put_boolean(&clock, CLOCK_IS_UTC, is_utc);
    struct mr_thrift_writer unit = mr_thrift_begin(&clock, CLOCK_UNIT);
    mr_thrift_put_empty(&unit, UNIT_MICROS);
    mr_thrift_end(&unit);
    mr_thrift_end(&clock);
    mr_thrift_end(&logical);
}

static void put_annotation(struct mr_thrift_writer *element, int converted, int logical_id)
{
    if (logical_id != LOGICAL_NULL)
        mr_thrift_put_i32(element, ELEMENT_CONVERTED, converted);
    struct mr_thrift_writer logical = mr_thrift_begin(element, ELEMENT_LOGICAL);
    mr_thrift_put_empty(&logical, logical_id);
    mr_thrift_end(&logical);
}

static void put_name(struct mr_thrift_writer *element, int repetition, const char *name,
                     size_t children)
{
    mr_thrift_put_i32(element, ELEMENT_REPETITION, repetition);
    mr_thrift_put_bytes(element, ELEMENT_NAME, mr_slice_of(name));
    if (children > 0)
        mr_thrift_put_i32(element, ELEMENT_CHILDREN, (int64_t)children);
}

static void put_leaf(struct mr_thrift_writer *element, const struct mr_shredded_field *field,
                     const struct mr_leaf_writer *leaf)
{
    mr_thrift_put_i32(element, ELEMENT_PHYSICAL, leaf->physical);
    if (leaf->physical == PHYSICAL_FIXED_BYTES)
        mr_thrift_put_i32(element, ELEMENT_WIDTH, (int64_t)leaf->width);
    put_name(element, field->is_required ? REQUIRED : OPTIONAL, field->name, 0);
    if (leaf->precision > 0)
        put_decimal(element, leaf);
    else if (leaf->physical == PHYSICAL_BYTES)
        put_annotation(element, CONVERTED_UTF8, LOGICAL_STRING);
    else if (field->type.kind == MR_TYPE_TIMESTAMP)
        put_timestamp(element, field->type.has_zone);
    else if (leaf->physical == PHYSICAL_INT32)
        put_annotation(element, CONVERTED_DATE,
                       field->type.kind == MR_TYPE_DATE ? LOGICAL_DATE : LOGICAL_NULL);
}

static bool has_items(const struct mr_shredded_field *field)
{
    return field->members.count > 0 && field->type.kind >= MR_TYPE_LIST &&
           field->type.kind != MR_TYPE_STRUCT;
}

static void put_field(struct mr_thrift_writer *list, const struct mr_shredded_field *field,
                      const struct mr_leaf_writer *leaves)
{
    struct mr_thrift_writer element = mr_thrift_begin(list, 0);
    bool is_map = field->type.kind == MR_TYPE_MAP;
    if (field->members.count == 0)
        put_leaf(&element, field, &leaves[field->first_leaf]);
    else
        put_name(&element, field->is_required ? REQUIRED : OPTIONAL, field->name,
                 has_items(field) ? 1 : field->members.count);
    if (has_items(field)) {
        put_annotation(&element, is_map ? CONVERTED_MAP : CONVERTED_LIST,
                       is_map ? LOGICAL_MAP : LOGICAL_LIST);
        mr_thrift_end(&element);
        element = mr_thrift_begin(list, 0);
        put_name(&element, REPEATED, is_map ? "key_value" : "list", field->members.count);
    }
    mr_thrift_end(&element);
    MR_EACH(member, field->members)
        put_field(list, member, leaves);
}

static size_t count_elements(const struct mr_shredded_field *field)
{
    size_t count = 1 + (size_t)has_items(field);
    MR_EACH(member, field->members)
        count += count_elements(member);
    return count;
}

void mr_parquet_schema_write(struct mr_thrift_writer *footer, const struct mr_shredded_field *root,
                             const struct mr_leaf_writer *leaves)
{
    mr_thrift_put_list(footer, FILE_SCHEMA, MR_THRIFT_STRUCT, count_elements(root));
    struct mr_thrift_writer element = mr_thrift_begin(footer, 0);
    put_name(&element, REQUIRED, "schema", root->members.count);
    mr_thrift_end(&element);
    MR_EACH(member, root->members)
        put_field(footer, member, leaves);
}
