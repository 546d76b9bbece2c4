#include "common/format/finding.h"

/* Of a file's types, and so far more than any has. It bounds the recursion on bad bytes. */
enum { PACKED_DEPTH_MAX = 256 };

static struct mr_finding *new_finding(struct mr_findings *findings)
{
    struct mr_finding *finding = MR_NEW(findings->arena, struct mr_finding);
    finding->eldest = finding;
    findings->count++;
    return finding;
}

static bool is_full(const struct mr_findings *findings)
{
    return findings->count > MR_FINDINGS_MAX || findings->root.fields.count > MR_COLUMNS_MAX;
}

/* Past a limit, all that is new goes into one finding, so that memory stops growing. */
static struct mr_finding *overflow(struct mr_findings *findings)
{
    if (findings->root.item == NULL)
        findings->root.item = new_finding(findings);
    return findings->root.item;
}

int mr_findings_check(const struct mr_findings *findings, struct mr_error *error)
{
    if (findings->root.fields.count > MR_COLUMNS_MAX)
        return mr_fail(error, MR_ERROR_INPUT, "the table has more columns than the limit of %d",
                       MR_COLUMNS_MAX);
    if (findings->count > MR_FINDINGS_MAX)
        return mr_fail(error, MR_ERROR_INPUT,
                       "the table has more distinct fields than the limit of %d", MR_FINDINGS_MAX);
    return 0;
}

struct mr_finding *mr_finding_part(struct mr_findings *findings, struct mr_finding **part)
{
    if (*part == NULL && is_full(findings))
        return overflow(findings);
    if (*part == NULL)
        *part = new_finding(findings);
    return *part;
}

/* Makes a struct a map, or keeps a map one: its fields become its values. */
static struct mr_finding *map_value(struct mr_findings *findings, struct mr_finding *map)
{
    struct mr_finding *value = mr_finding_part(findings, &map->value);
    __typeof__(map->fields) fields = map->fields;
    map->fields.count = 0;
    MR_EACH(field, fields)
        mr_finding_merge(findings, value, *field);
    return value;
}

struct mr_finding *mr_finding_field(struct mr_findings *findings, struct mr_finding *parent,
                                    struct mr_slice name)
{
    if (is_full(findings))
        return overflow(findings);
    if (parent->value != NULL)
        return parent->value;
    size_t place = mr_name_find(&parent->exact_names, name);
    if (place != MR_NO_NAME)
        return parent->fields.items[place];
    if (parent != &findings->root && !parent->is_declared &&
        parent->fields.count >= MR_STRUCT_FIELDS_MAX)
        return map_value(findings, parent);
    struct mr_finding *field = new_finding(findings);
    field->name = (struct mr_slice){mr_arena_copy(findings->arena, name), name.size};
    place = parent->fields.count;
    *MR_PUSH(findings->arena, parent->fields) = field;
    parent->folded_names.ignores_case = true;
    mr_name_add(findings->arena, &parent->exact_names, field->name, place);
    field->eldest =
        parent->fields
            .items[mr_name_add(findings->arena, &parent->folded_names, field->name, place)];
    return field;
}

void mr_finding_witness(struct mr_findings *findings, struct mr_finding *finding,
                        mr_value_kind kind, struct mr_slice text)
{
    struct mr_witness *witness = MR_NEW(findings->arena, struct mr_witness);
    *witness = (struct mr_witness){finding->total, findings->path, findings->line,
                                   mr_arena_text(findings->arena, MR_SHOW(text))};
    finding->witnesses[kind] = witness;
}

void mr_finding_meet(const struct mr_finding *parent, struct mr_finding *field)
{
    struct mr_finding *eldest = field->eldest;
    eldest->has_twins |= eldest->last_object == parent->total && eldest->last_met != NULL &&
                         eldest->last_met != field;
    eldest->last_object = parent->total;
    eldest->last_met = field;
}

void mr_finding_add_currency(struct mr_finding *finding, mr_currency currency)
{
    if (finding->currency == MR_NO_CURRENCY)
        finding->currency = currency;
    finding->has_several_currencies |= currency != MR_NO_CURRENCY && currency != finding->currency;
}

void mr_finding_declare(struct mr_findings *findings, struct mr_finding *finding,
                        struct mr_type type)
{
    if (type.kind == MR_TYPE_NULL)
        return;
    finding->counts[type.kind]++;
    finding->total++;
    finding->is_declared = true;
    finding->has_offsets |= type.has_zone;
    if (type.kind == MR_TYPE_LIST) {
        mr_finding_declare(findings, mr_finding_part(findings, &finding->item),
                           type.members[0].type);
    } else if (type.kind == MR_TYPE_MAP) {
        mr_finding_declare(findings, mr_finding_part(findings, &finding->key),
                           type.members[0].type);
        mr_finding_declare(findings, map_value(findings, finding), type.members[1].type);
    }
    for (size_t i = 0; type.kind == MR_TYPE_STRUCT && i < type.member_count; i++) {
        struct mr_finding *field =
            mr_finding_field(findings, finding, mr_slice_of(type.members[i].name));
        mr_finding_meet(finding, field);
        mr_finding_declare(findings, field, type.members[i].type);
    }
}

static void merge_values(struct mr_findings *findings, struct mr_finding *into,
                         const struct mr_finding *later)
{
    for (mr_value_kind kind = 0; kind < MR_KIND_COUNT; kind++) {
        if (into->witnesses[kind] == NULL && later->witnesses[kind] != NULL) {
            struct mr_witness *witness = MR_NEW(findings->arena, struct mr_witness);
            *witness = *later->witnesses[kind];
            witness->ordinal += into->total;
            witness->path = mr_arena_text(findings->arena, witness->path);
            witness->shown = mr_arena_text(findings->arena, witness->shown);
            into->witnesses[kind] = witness;
        }
        into->counts[kind] += later->counts[kind];
    }
    into->total += later->total;
    into->has_offsets |= later->has_offsets;
    into->lacks_date_order |= later->lacks_date_order;
    into->is_declared |= later->is_declared;
    mr_finding_add_currency(into, later->currency);
    into->has_several_currencies |= later->has_several_currencies;
    if (into->spellings.clash == NULL && later->spellings.clash != NULL)
        into->spellings.clash = mr_arena_text(findings->arena, later->spellings.clash);
}

void mr_finding_merge(struct mr_findings *findings, struct mr_finding *into,
                      const struct mr_finding *later)
{
    merge_values(findings, into, later);
    if (later->item != NULL)
        mr_finding_merge(findings, mr_finding_part(findings, &into->item), later->item);
    if (later->key != NULL)
        mr_finding_merge(findings, mr_finding_part(findings, &into->key), later->key);
    if (later->value != NULL)
        mr_finding_merge(findings, map_value(findings, into), later->value);
    MR_EACH(field, later->fields) {
        struct mr_finding *own = mr_finding_field(findings, into, (*field)->name);
        own->eldest->has_twins |= (*field)->has_twins;
        mr_finding_merge(findings, own, *field);
    }
}

static void pack_part(struct mr_buffer *into, const struct mr_finding *part)
{
    mr_pack_number(into, part != NULL);
    if (part != NULL)
        mr_pack_finding(into, part);
}

void mr_pack_finding(struct mr_buffer *into, const struct mr_finding *finding)
{
    for (mr_value_kind kind = 0; kind < MR_KIND_COUNT; kind++) {
        const struct mr_witness *witness = finding->witnesses[kind];
        mr_pack_number(into, finding->counts[kind]);
        mr_pack_text(into, witness != NULL ? witness->path : NULL);
        if (witness != NULL) {
            mr_pack_number(into, witness->ordinal);
            mr_pack_number(into, witness->line);
            mr_pack_text(into, witness->shown);
        }
    }
    mr_pack_number(into, finding->currency);
    mr_pack_number(into, finding->has_several_currencies);
    mr_pack_number(into, finding->has_offsets);
    mr_pack_number(into, finding->lacks_date_order);
    mr_pack_number(into, finding->is_declared);
    mr_pack_number(into, finding->has_twins);
    pack_part(into, finding->item);
    pack_part(into, finding->key);
    pack_part(into, finding->value);
    mr_pack_number(into, finding->fields.count);
    MR_EACH(field, finding->fields) {
        mr_pack_bytes(into, (*field)->name);
        mr_pack_finding(into, *field);
    }
}

static const struct mr_witness *unpack_witness(struct mr_unpacker *from, uint64_t lines)
{
    const char *path = mr_unpack_text(from);
    if (path == NULL)
        return NULL;
    struct mr_witness *witness = MR_NEW(from->arena, struct mr_witness);
    witness->path = path;
    witness->ordinal = mr_unpack_number(from);
    witness->line = mr_unpack_number(from) + lines;
    const char *shown = mr_unpack_text(from);
    witness->shown = shown != NULL ? shown : "";
    return witness;
}

/* Only as much of it as merging reads. */
static struct mr_finding *unpack(struct mr_unpacker *from, uint64_t lines, int depth)
{
    struct mr_finding *finding = MR_NEW(from->arena, struct mr_finding);
    from->is_damaged |= depth > PACKED_DEPTH_MAX;
    for (mr_value_kind kind = 0; kind < MR_KIND_COUNT; kind++) {
        finding->total += finding->counts[kind] = mr_unpack_number(from);
        finding->witnesses[kind] = unpack_witness(from, lines);
    }
    finding->currency = (mr_currency)mr_unpack_at_most(from, UINT32_MAX);
    finding->has_several_currencies = mr_unpack_number(from);
    finding->has_offsets = mr_unpack_number(from);
    finding->lacks_date_order = mr_unpack_number(from);
    finding->is_declared = mr_unpack_number(from);
    finding->has_twins = mr_unpack_number(from);
    struct mr_finding **parts[] = {&finding->item, &finding->key, &finding->value};
    for (size_t i = 0; i < MR_COUNT(parts); i++)
        if (mr_unpack_number(from) != 0)
            *parts[i] = unpack(from, lines, depth + 1);
    for (size_t left = mr_unpack_count(from); left > 0 && !from->is_damaged; left--) {
        struct mr_slice name = mr_unpack_bytes(from);
        struct mr_finding *field = unpack(from, lines, depth + 1);
        field->name = name;
        *MR_PUSH(from->arena, finding->fields) = field;
    }
    return finding;
}

void mr_unpack_finding(struct mr_unpacker *from, struct mr_findings *findings,
                       struct mr_finding *into, uint64_t lines)
{
    mr_finding_merge(findings, into, unpack(from, lines, 0));
}
