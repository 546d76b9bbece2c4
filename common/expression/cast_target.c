/* The names of types, and which casts there are. */
#include "common/expression/cast.h"

#include "common/column/parse.h"
#include "common/expression/node.h"

#define WHOLE(bits, is_unsigned)                                                                   \
    {                                                                                              \
        {MR_TYPE_NUMBER},                                                                          \
        {                                                                                          \
            MR_DECIMAL_DIGITS_MAX, 0, bits, is_unsigned                                            \
        }                                                                                          \
    }

static const struct {
    const char *names;
    struct mr_cast_target target;
} targets[] = {
    {"text,varchar,string,char,bpchar,nvarchar,character,character varying,json,uuid",
     {{MR_TYPE_TEXT}}},
    {"boolean,bool,logical", {{MR_TYPE_BOOLEAN}}},
    {"tinyint,int1", WHOLE(8, false)},
    {"smallint,int2,int16,short", WHOLE(16, false)},
    {"int,integer,int4,int32,signed", WHOLE(32, false)},
    {"bigint,int8,int64,long", WHOLE(64, false)},
    {"hugeint,int128", WHOLE(128, false)},
    {"utinyint,uint8", WHOLE(8, true)},
    {"usmallint,uint16", WHOLE(16, true)},
    {"uinteger,uint32", WHOLE(32, true)},
    {"ubigint,uint64", WHOLE(64, true)},
    {"uhugeint,uint128", WHOLE(128, true)},
    {"decimal,numeric,dec", {{MR_TYPE_NUMBER}, {18, 3}}},
    {"number", {{MR_TYPE_NUMBER}}},
    {"double,double precision,float8,float,float4,real", {{MR_TYPE_DOUBLE}}},
    {"date", {{MR_TYPE_DATE}}},
    {"timestamp,datetime,timestamp without time zone,timestamp_us", {{MR_TYPE_TIMESTAMP}}},
    {"timestamptz,timestamp with time zone", {{MR_TYPE_TIMESTAMP, .has_zone = true}}},
    {"interval", {{MR_TYPE_INTERVAL}}},
};

static int set_digits(mr_numbers parameters, struct mr_span span, struct mr_number_bounds *bounds,
                      struct mr_error *error)
{
    uint64_t digits = parameters.items[0], places = parameters.count > 1 ? parameters.items[1] : 0;
    if (parameters.count > 2 || digits < 1 || digits > MR_DECIMAL_DIGITS_MAX || places > digits)
        return mr_fail_at(
            error, span, MR_ERROR_USAGE,
            "DECIMAL(digits, places) has 1 to %d digits, and no more places than digits",
            MR_DECIMAL_DIGITS_MAX);
    *bounds = (struct mr_number_bounds){(uint8_t)digits, (uint8_t)places};
    return 0;
}

int mr_cast_target_named(const char *name, mr_numbers parameters, struct mr_span span,
                         struct mr_cast_target *target, struct mr_error *error)
{
    size_t i = 0;
    while (i < MR_COUNT(targets) && !mr_is_among(mr_slice_of(name), targets[i].names))
        i++;
    if (i == MR_COUNT(targets))
        return mr_fail_at(
            error, span, MR_ERROR_USAGE,
            "the type %s is not supported; there are text, int, bigint, decimal(p,s), "
            "double, boolean, date, timestamp and interval",
            MR_SHOW(mr_slice_of(name)));
    *target = targets[i].target;
    /* As in DuckDB, the length of a VARCHAR means nothing. */
    if (parameters.count == 0 || target->type.kind == MR_TYPE_TEXT ||
        target->type.kind == MR_TYPE_DOUBLE)
        return 0;
    if (target->bounds.digits == 0 || target->bounds.bits != 0)
        return mr_fail_at(error, span, MR_ERROR_USAGE, "the type %s takes nothing in brackets",
                          name);
    return set_digits(parameters, span, &target->bounds, error);
}

const char *mr_cast_name(struct mr_arena *arena, const struct mr_expression *cast)
{
    struct mr_number_bounds bounds = cast->bounds;
    for (size_t i = 0; bounds.bits != 0 && i < MR_COUNT(targets); i++)
        if (memcmp(&targets[i].target.bounds, &bounds, sizeof bounds) == 0)
            return mr_arena_copy(
                arena, (struct mr_slice){targets[i].names, strcspn(targets[i].names, ",")});
    if (bounds.digits != 0)
        return mr_arena_format(arena, "decimal(%d,%d)", bounds.digits, bounds.places);
    return mr_type_name(arena, cast->type);
}

static bool is_time(enum mr_type_kind kind)
{
    return kind == MR_TYPE_DATE || kind == MR_TYPE_TIMESTAMP;
}

static bool cast_exists(struct mr_type from, struct mr_type to)
{
    if (from.kind == MR_TYPE_NULL || from.kind == MR_TYPE_TEXT || to.kind == MR_TYPE_TEXT)
        return true;
    if (from.kind != to.kind)
        return (from.kind <= MR_TYPE_DOUBLE && to.kind <= MR_TYPE_DOUBLE) ||
               (is_time(from.kind) && is_time(to.kind));
    for (size_t i = 0; i < from.member_count && from.member_count == to.member_count; i++)
        if (!cast_exists(from.members[i].type, to.members[i].type))
            return false;
    return from.member_count == to.member_count;
}

bool mr_cast_can_fail(const struct mr_expression *cast)
{
    enum mr_type_kind from = cast->arguments.items[0]->type.kind, to = cast->type.kind;
    return to != MR_TYPE_TEXT && (from >= MR_TYPE_TEXT || cast->bounds.digits != 0 ||
                                  (from == MR_TYPE_DOUBLE && to == MR_TYPE_NUMBER));
}

bool mr_cast_changes_nothing(const struct mr_expression *cast)
{
    struct mr_type from = cast->arguments.items[0]->type;
    if (cast->type.kind == MR_TYPE_TEXT)
        return from.kind >= MR_TYPE_TEXT;
    return from.kind == cast->type.kind && !mr_type_is_nested(from) && cast->bounds.digits == 0;
}

const struct mr_expression *mr_build_cast(struct mr_expression_builder *builder,
                                          enum mr_expression_kind kind,
                                          const struct mr_expression *value,
                                          struct mr_cast_target target, struct mr_span span)
{
    if (value == NULL || (mr_type_equal(value->type, target.type) && target.bounds.digits == 0))
        return value;
    if (!cast_exists(value->type, target.type))
        return mr_refuse(builder, value, span, "there is no cast from %s to %s%s",
                         mr_type_name(builder->arena, value->type),
                         mr_type_name(builder->arena, target.type),
                         value->type.kind == MR_TYPE_NUMBER && is_time(target.type.kind)
                             ? "; see to_timestamp, make_date and strptime"
                             : "");
    const struct mr_expression *arguments[2] = {value};
    if (builder->time_zone != NULL && value->type.kind == MR_TYPE_TEXT &&
        target.type.kind == MR_TYPE_TIMESTAMP)
        arguments[1] = mr_text_constant(builder->arena, mr_slice_of(builder->time_zone));
    return mr_build_node(builder, (struct mr_expression){kind,
                                                         target.type,
                                                         span,
                                                         {arguments, arguments[1] != NULL ? 2 : 1},
                                                         .bounds = target.bounds});
}
