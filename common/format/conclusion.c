/* From findings to types: the narrowest that holds every value, and text where there is none. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/format/finding.h"

/* Odd cells are few if the others are at least so many times as many. */
enum { FEW_IN = 4 };

/* The odd cell of a column of dates. */
static const char unordered_date[] = "a date that needs --date-order";

/* Kinds that share a column take the type of the wider one, which names their family. */
static mr_value_kind family_of(mr_value_kind kind)
{
    switch (kind) {
    case MR_TYPE_NUMBER:
        return MR_TYPE_DOUBLE;
    case MR_TYPE_DATE:
        return MR_TYPE_TIMESTAMP;
    case MR_TYPE_STRUCT:
        return MR_TYPE_MAP;
    case MR_KIND_NUMERAL:
    case MR_KIND_CODE:
        return MR_TYPE_TEXT;
    default:
        return kind;
    }
}

static enum mr_type_kind kind_of(const struct mr_finding *finding)
{
    mr_value_kind widest = MR_TYPE_NULL;
    for (mr_value_kind kind = MR_TYPE_BOOLEAN; kind <= MR_KIND_CODE; kind++) {
        if (finding->counts[kind] == 0)
            continue;
        if (family_of(kind) == MR_TYPE_TEXT ||
            (widest != MR_TYPE_NULL && family_of(widest) != family_of(kind)))
            return MR_TYPE_TEXT;
        widest = kind;
    }
    bool holds_no_words = widest == MR_TYPE_NULL || widest >= MR_TYPE_LIST;
    if (finding->has_several_currencies ||
        (holds_no_words && finding->counts[MR_KIND_NO_VALUE] > 0))
        return MR_TYPE_TEXT;
    return widest == MR_TYPE_STRUCT && finding->value != NULL ? MR_TYPE_MAP
                                                              : (enum mr_type_kind)widest;
}

/* Leaves one field for names that differ only in letter case, unless they have met. */
static void merge_twins(struct mr_findings *findings, struct mr_finding *parent)
{
    size_t kept = 0;
    MR_EACH(field, parent->fields) {
        struct mr_finding *eldest = (*field)->eldest;
        if (eldest == *field || eldest->has_twins)
            parent->fields.items[kept++] = *field;
        else
            mr_finding_merge(findings, eldest, *field);
    }
    parent->fields.count = kept;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct mr_column *)a)->name, ((const struct mr_column *)b)->name);
}

/* Within a JSON map, which field came first depends on when it became one, so they go by name. */
static struct mr_type type_of(struct mr_arena *arena, struct mr_findings *findings,
                              struct mr_finding *finding, bool is_in_map)
{
    struct mr_type type = {kind_of(finding)};
    mr_columns members = {0};
    if (type.kind == MR_TYPE_LIST)
        return mr_list_type(
            arena, type_of(arena, findings, mr_finding_part(findings, &finding->item), is_in_map));
    if (type.kind == MR_TYPE_MAP) {
        struct mr_type key = finding->key != NULL
                                 ? type_of(arena, findings, finding->key, is_in_map)
                                 : MR_TYPE(TEXT);
        struct mr_type value = type_of(arena, findings, mr_finding_part(findings, &finding->value),
                                       !finding->is_declared);
        *MR_PUSH(arena, members) = (struct mr_column){"key", key};
        *MR_PUSH(arena, members) = (struct mr_column){"value", value};
    } else if (type.kind == MR_TYPE_STRUCT) {
        merge_twins(findings, finding);
        MR_EACH(field, finding->fields) {
            struct mr_type own = type_of(arena, findings, *field, is_in_map);
            *MR_PUSH(arena, members) =
                (struct mr_column){mr_arena_copy(arena, (*field)->name), own};
        }
        if (is_in_map && members.count > 1)
            qsort(members.items, members.count, sizeof *members.items, compare_names);
    }
    type.has_zone = type.kind == MR_TYPE_TIMESTAMP && finding->has_offsets;
    type.members = members.items;
    type.member_count = members.count;
    return type;
}

/* The type that a query would have wanted of a column that is text. */
static enum mr_type_kind usual_kind(const struct mr_finding *finding, uint64_t *count)
{
    const uint64_t *counts = finding->counts;
    uint64_t numbers = counts[MR_TYPE_NUMBER] + counts[MR_TYPE_DOUBLE] + counts[MR_KIND_NUMERAL];
    uint64_t times = counts[MR_TYPE_DATE] + counts[MR_TYPE_TIMESTAMP];
    uint64_t truths = counts[MR_TYPE_BOOLEAN], numeric = numbers + counts[MR_KIND_CODE];
    if (numeric > 0 && numeric >= times && numeric >= truths) {
        *count = numbers;
        return counts[MR_TYPE_DOUBLE] > 0 ? MR_TYPE_DOUBLE : MR_TYPE_NUMBER;
    }
    *count = MR_MAX(times, truths);
    if (times > 0 && times >= truths)
        return counts[MR_TYPE_TIMESTAMP] > 0 ? MR_TYPE_TIMESTAMP : MR_TYPE_DATE;
    return truths > 0 ? MR_TYPE_BOOLEAN : MR_TYPE_NULL;
}

static const struct mr_witness *first_odd(const struct mr_finding *finding, enum mr_type_kind usual)
{
    const struct mr_witness *first = NULL;
    for (mr_value_kind kind = 0; kind <= MR_KIND_CODE; kind++) {
        const struct mr_witness *witness = finding->witnesses[kind];
        if (witness != NULL && family_of(kind) != family_of(usual) &&
            (first == NULL || witness->ordinal < first->ordinal))
            first = witness;
    }
    return first;
}

static void describe_odd_cells(struct mr_arena *arena, const struct mr_finding *finding,
                               struct mr_column_facts *facts)
{
    uint64_t usual_count;
    facts->usual_kind = usual_kind(finding, &usual_count);
    if (facts->usual_kind == MR_TYPE_NULL)
        return;
    const struct mr_witness *odd = first_odd(finding, facts->usual_kind);
    uint64_t odd_count = finding->total - finding->counts[MR_KIND_NO_VALUE] - usual_count;
    facts->has_codes = finding->counts[MR_KIND_CODE] > 0;
    facts->has_few_odd_cells = odd_count <= usual_count / FEW_IN + (usual_count > 0);
    if (odd == NULL)
        facts->odd_cell = finding->has_several_currencies ? "a second currency" : "another type";
    else if (odd->line == 0)
        facts->odd_cell = mr_arena_format(arena, "%s: %s", odd->path, odd->shown);
    else
        facts->odd_cell =
            mr_arena_format(arena, "%s:%" PRIu64 ": %s", odd->path, odd->line, odd->shown);
}

/* Of a nested column: the first of some part that has several, so that the others are refused. */
static mr_currency contested_currency(const struct mr_finding *finding)
{
    if (finding == NULL || finding->has_several_currencies)
        return finding != NULL ? finding->currency : MR_NO_CURRENCY;
    mr_currency found = contested_currency(finding->item);
    found = found != MR_NO_CURRENCY ? found : contested_currency(finding->value);
    MR_EACH(field, finding->fields)
        found = found != MR_NO_CURRENCY ? found : contested_currency(*field);
    return found;
}

bool mr_keep_unordered_dates(struct mr_arena *arena, const struct mr_table *table,
                             mr_columns *types)
{
    size_t before = types->count;
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->facts[i].odd_cell == unordered_date)
            *MR_PUSH(arena, *types) =
                (struct mr_column){table->columns.items[i].name, MR_TYPE(TEXT)};
    return types->count > before;
}

void mr_findings_conclude(struct mr_arena *arena, struct mr_findings *findings, mr_columns *columns,
                          mr_columns_facts *facts)
{
    merge_twins(findings, &findings->root);
    MR_EACH(field, findings->root.fields) {
        struct mr_type type = type_of(arena, findings, *field, false);
        const char *clash = (*field)->spellings.clash;
        struct mr_column_facts own = {.currency = (*field)->currency,
                                      .two_spellings =
                                          clash != NULL ? mr_arena_text(arena, clash) : NULL};
        if (mr_type_is_nested(type))
            own.currency = contested_currency(*field);
        if (type.kind == MR_TYPE_TEXT)
            describe_odd_cells(arena, *field, &own);
        else if ((*field)->lacks_date_order)
            own.odd_cell = unordered_date;
        *MR_PUSH(arena, *columns) = (struct mr_column){mr_arena_copy(arena, (*field)->name), type};
        *MR_PUSH(arena, *facts) = own;
    }
}
