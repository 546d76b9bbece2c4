/* What the values of a table show of its types.
 *
 * Findings are a tree: the root stands for the rows, and has a field for each column. Those of
 * ranges that follow each other merge into what one pass over all of them would have found, so the
 * types that follow do not depend on splits. */
#pragma once

#include "common/column/pack.h"
#include "common/format/name_index.h"
#include "common/format/spellings.h"
#include "common/format/table.h"

/* An object within a row that has more distinct keys is a map. */
#define MR_STRUCT_FIELDS_MAX 200
#define MR_FINDINGS_MAX 50000

/* What a value would be by itself: any mr_type_kind, or one of these. */
typedef unsigned mr_value_kind;
enum {
    MR_KIND_NUMERAL = MR_TYPE_MAP + 1, /* text that may well mean a number, such as +100 */
    MR_KIND_CODE,                      /* text that could be read as a number, such as 007 */
    MR_KIND_NO_VALUE, /* a JSON string such as "NA": text only if the column has nothing else */
    MR_KIND_COUNT,
};

/* The first value of some kind. */
struct mr_witness {
    uint64_t ordinal; /* among the values of its column */
    const char *path;
    uint64_t line;
    const char *shown; /* the value, fit for a message */
};

struct mr_finding {
    struct mr_slice name;
    uint64_t counts[MR_KIND_COUNT], total; /* NULLs are not counted */
    const struct mr_witness *witnesses[MR_KIND_COUNT];
    bool is_declared; /* by a file, so it stays a struct however many fields it has */
    mr_currency currency;
    bool has_several_currencies;
    bool has_offsets;      /* some time had one, so the column's times are instants */
    bool lacks_date_order; /* some date needs one */
    struct mr_spellings spellings;

    MR_LIST(struct mr_finding *) fields; /* of structs, in the order of their first appearance */
    struct mr_finding *item;             /* of lists */
    struct mr_finding *key, *value;      /* of maps; the key is NULL where it is JSON's text */

    /* Names that differ only in letter case are one field, unless some object has two of them. */
    struct mr_finding *eldest; /* the first of those, which may be this one */
    bool has_twins;            /* of the eldest: some object had two */
    uint64_t last_object;      /* of the eldest: `total` of the parent when it was last met */
    struct mr_finding *last_met;
    struct mr_name_index exact_names, folded_names;
};

/* Set the first two, and zero the rest. */
struct mr_findings {
    struct mr_arena *arena;
    bool seeks_spellings; /* only a sample does, since what is found depends on where it starts */
    struct mr_finding root;
    const char *path; /* where the values that are now counted stand */
    uint64_t line;
    size_t count; /* of the findings in the tree */
};

/* These find or add a part of `parent`. A struct with too many fields becomes a map, and then gives
 * its value. Past a limit they give a finding that is in no tree, and mr_findings_check fails. */
struct mr_finding *mr_finding_field(struct mr_findings *findings, struct mr_finding *parent,
                                    struct mr_slice name);
struct mr_finding *mr_finding_part(struct mr_findings *findings, struct mr_finding **part);
int mr_findings_check(const struct mr_findings *findings, struct mr_error *error);

void mr_finding_witness(struct mr_findings *findings, struct mr_finding *finding,
                        mr_value_kind kind, struct mr_slice text);

MR_INLINE void mr_finding_count(struct mr_findings *findings, struct mr_finding *finding,
                                mr_value_kind kind, struct mr_slice text)
{
    if (MR_UNLIKELY(finding->counts[kind]++ == 0))
        mr_finding_witness(findings, finding, kind, text);
    finding->total++;
}

/* Notes that the object which `parent` last counted has this field. */
void mr_finding_meet(const struct mr_finding *parent, struct mr_finding *field);
void mr_finding_add_currency(struct mr_finding *finding, mr_currency currency);
/* For a file that states its types: counts one value of `type`, with all its parts. */
void mr_finding_declare(struct mr_findings *findings, struct mr_finding *finding,
                        struct mr_type type);

/* Adds what was found in later values. */
void mr_finding_merge(struct mr_findings *findings, struct mr_finding *into,
                      const struct mr_finding *later);
void mr_pack_finding(struct mr_buffer *into, const struct mr_finding *finding);
/* Merges it into `into`, with its witnesses moved down by `lines`. */
void mr_unpack_finding(struct mr_unpacker *from, struct mr_findings *findings,
                       struct mr_finding *into, uint64_t lines);

/* For a result that is only written in another form: declares as text each column whose dates
 * would need --date-order. True if there is one, and the table is then to be opened again. */
bool mr_keep_unordered_dates(struct mr_arena *arena, const struct mr_table *table,
                             mr_columns *types);

/* The columns that follow from the findings, which it may change, and the facts of each. */
void mr_findings_conclude(struct mr_arena *arena, struct mr_findings *findings, mr_columns *columns,
                          mr_columns_facts *facts);
