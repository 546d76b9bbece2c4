#include "common/format/parquet/annotation.h"

#include "common/value/decimal.h"

enum { NO_CONVERTED_TYPE = -1, VAST_DIGITS_MAX = 300 };

struct annotation {
    enum mr_parquet_meaning meaning;
    int64_t scale;
    bool is_utc;
};

static const struct annotation none = {MEANS_BINARY};

static int64_t converted_type(const struct mr_thrift_struct *element)
{
    const struct mr_thrift_value *converted = &element->at[ELEMENT_CONVERTED];
    return converted->is_present ? converted->integer : NO_CONVERTED_TYPE;
}

static struct annotation decimal(int64_t scale, int64_t precision)
{
    bool is_vast = MR_MAX(scale, precision) > MR_DECIMAL_DIGITS_MAX;
    return (struct annotation){is_vast ? MEANS_VAST_DECIMAL : MEANS_SIGNED, scale};
}

static struct annotation clock_of(const struct mr_thrift_value *value,
                                  enum mr_parquet_meaning meaning)
{
    struct mr_thrift_struct clock = mr_thrift_open(value);
    struct mr_thrift_struct unit = mr_thrift_open(&clock.at[CLOCK_UNIT]);
    for (int id = UNIT_MILLIS; id <= UNIT_NANOS; id++)
        if (unit.at[id].is_present)
            return (struct annotation){meaning, 3 * id, clock.at[CLOCK_IS_UTC].integer != 0};
    return none;
}

static struct annotation by_logical_type(const struct mr_thrift_struct *logical)
{
    static const struct {
        int id;
        enum mr_parquet_meaning meaning;
    } plain[] = {{LOGICAL_STRING, MEANS_TEXT}, {LOGICAL_ENUM, MEANS_TEXT},
                 {LOGICAL_JSON, MEANS_TEXT},   {LOGICAL_DATE, MEANS_DATE},
                 {LOGICAL_UUID, MEANS_UUID},   {LOGICAL_FLOAT16, MEANS_FLOAT},
                 {LOGICAL_NULL, MEANS_NULL}};
    for (size_t i = 0; i < MR_COUNT(plain); i++)
        if (logical->at[plain[i].id].is_present)
            return (struct annotation){plain[i].meaning};
    if (logical->at[LOGICAL_DECIMAL].is_present) {
        struct mr_thrift_struct digits = mr_thrift_open(&logical->at[LOGICAL_DECIMAL]);
        return decimal(digits.at[DECIMAL_SCALE].integer, digits.at[DECIMAL_PRECISION].integer);
    }
    if (logical->at[LOGICAL_INTEGER].is_present)
        return mr_thrift_open(&logical->at[LOGICAL_INTEGER]).at[INTEGER_IS_SIGNED].integer != 0
                   ? none
                   : (struct annotation){MEANS_UNSIGNED};
    return logical->at[LOGICAL_TIME].is_present
               ? clock_of(&logical->at[LOGICAL_TIME], MEANS_TIME)
               : clock_of(&logical->at[LOGICAL_TIMESTAMP], MEANS_TIMESTAMP);
}

static struct annotation by_converted_type(const struct mr_thrift_struct *element)
{
    int64_t converted = converted_type(element);
    switch (converted) {
    case CONVERTED_UTF8:
    case CONVERTED_ENUM:
    case CONVERTED_JSON:
        return (struct annotation){MEANS_TEXT};
    case CONVERTED_DECIMAL:
        return decimal(element->at[ELEMENT_SCALE].integer, element->at[ELEMENT_PRECISION].integer);
    case CONVERTED_DATE:
        return (struct annotation){MEANS_DATE};
    case CONVERTED_TIME_MILLIS:
    case CONVERTED_TIME_MICROS:
        return (struct annotation){MEANS_TIME, converted == CONVERTED_TIME_MILLIS ? 3 : 6};
    case CONVERTED_TIMESTAMP_MILLIS:
    case CONVERTED_TIMESTAMP_MICROS:
        return (struct annotation){MEANS_TIMESTAMP, converted == CONVERTED_TIMESTAMP_MILLIS ? 3 : 6,
                                   true};
    case CONVERTED_INTERVAL:
        return (struct annotation){MEANS_INTERVAL};
    default:
        return converted >= CONVERTED_UINT_8 && converted <= CONVERTED_UINT_64
                   ? (struct annotation){MEANS_UNSIGNED}
                   : none;
    }
}

static bool suits(enum mr_parquet_meaning meaning, const struct mr_parquet_leaf *leaf)
{
    bool is_integer = leaf->physical == PHYSICAL_INT32 || leaf->physical == PHYSICAL_INT64;
    bool is_bytes = leaf->physical >= PHYSICAL_BYTES;
    switch (meaning) {
    case MEANS_SIGNED:
        return is_integer || is_bytes;
    case MEANS_UNSIGNED:
    case MEANS_TIME:
    case MEANS_TIMESTAMP:
        return is_integer;
    case MEANS_DATE:
        return leaf->physical == PHYSICAL_INT32;
    case MEANS_FLOAT:
        return leaf->width == 2;
    case MEANS_INTERVAL:
        return is_bytes && leaf->width == 12;
    case MEANS_UUID:
        return leaf->width == 16;
    default:
        return is_bytes || meaning == MEANS_NULL;
    }
}

static const struct {
    size_t width;
    struct annotation annotation;
} physical_types[] = {
    [PHYSICAL_BOOLEAN] = {1, {MEANS_BOOLEAN}}, [PHYSICAL_INT32] = {4, {MEANS_SIGNED}},
    [PHYSICAL_INT64] = {8, {MEANS_SIGNED}},    [PHYSICAL_INT96] = {12, {MEANS_TIMESTAMP, 6, true}},
    [PHYSICAL_FLOAT] = {4, {MEANS_FLOAT}},     [PHYSICAL_DOUBLE] = {8, {MEANS_FLOAT}},
    [PHYSICAL_BYTES] = {0, {MEANS_BINARY}},    [PHYSICAL_FIXED_BYTES] = {0, {MEANS_BINARY}},
};

static const enum mr_type_kind kinds[] = {
    [MEANS_BOOLEAN] = MR_TYPE_BOOLEAN,   [MEANS_SIGNED] = MR_TYPE_NUMBER,
    [MEANS_UNSIGNED] = MR_TYPE_NUMBER,   [MEANS_VAST_DECIMAL] = MR_TYPE_DOUBLE,
    [MEANS_FLOAT] = MR_TYPE_DOUBLE,      [MEANS_DATE] = MR_TYPE_DATE,
    [MEANS_TIME] = MR_TYPE_TEXT,         [MEANS_TIMESTAMP] = MR_TYPE_TIMESTAMP,
    [MEANS_INTERVAL] = MR_TYPE_INTERVAL, [MEANS_TEXT] = MR_TYPE_TEXT,
    [MEANS_BINARY] = MR_TYPE_TEXT,       [MEANS_UUID] = MR_TYPE_TEXT,
    [MEANS_NULL] = MR_TYPE_NULL,
};

int mr_parquet_annotate(const struct mr_thrift_struct *element, struct mr_parquet_leaf *leaf,
                        struct mr_type *type, struct mr_error *error)
{
    uint64_t physical = (uint64_t)element->at[ELEMENT_PHYSICAL].integer;
    if (!element->at[ELEMENT_PHYSICAL].is_present || physical >= MR_COUNT(physical_types))
        return mr_parquet_damaged(error, "it has no type that Parquet knows");
    leaf->physical = (enum mr_physical_type)physical;
    leaf->width = physical == PHYSICAL_FIXED_BYTES ? (size_t)element->at[ELEMENT_WIDTH].integer
                                                   : physical_types[physical].width;
    struct mr_thrift_struct logical = mr_thrift_open(&element->at[ELEMENT_LOGICAL]);
    struct annotation annotation = by_logical_type(&logical);
    if (annotation.meaning == none.meaning)
        annotation = by_converted_type(element);
    if (!suits(annotation.meaning, leaf))
        annotation = physical_types[physical].annotation;
    if (leaf->width > MR_PARQUET_PAGE_SIZE_MAX ||
        (leaf->width == 0) != (physical == PHYSICAL_BYTES) || annotation.scale < 0 ||
        annotation.scale > VAST_DIGITS_MAX)
        return mr_parquet_damaged(error, "its width or its scale is out of range");
    leaf->meaning = annotation.meaning;
    leaf->scale = (int)annotation.scale;
    leaf->is_utc = annotation.is_utc;
    *type = (struct mr_type){kinds[leaf->meaning],
                             .has_zone = leaf->meaning == MEANS_TIMESTAMP && leaf->is_utc};
    return 0;
}

enum mr_type_kind mr_parquet_group_kind(const struct mr_thrift_struct *element)
{
    struct mr_thrift_struct logical = mr_thrift_open(&element->at[ELEMENT_LOGICAL]);
    int64_t converted = converted_type(element);
    if (logical.at[LOGICAL_LIST].is_present || converted == CONVERTED_LIST)
        return MR_TYPE_LIST;
    return logical.at[LOGICAL_MAP].is_present || converted == CONVERTED_MAP ||
                   converted == CONVERTED_MAP_KEY_VALUE
               ? MR_TYPE_MAP
               : MR_TYPE_STRUCT;
}
