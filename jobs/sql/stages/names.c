/* The names of stages and columns. */
#include <inttypes.h>
#include <stdlib.h>

#include "jobs/sql/stages/explain.h"

enum { LABEL_WORDS_MAX = 5 };

/* ---- Stages ---- */

struct labelling {
    struct mr_cutter *cutter;
    mr_texts words;
};

static void add_word(struct labelling *labelling, const char *word)
{
    MR_EACH(held, labelling->words)
        if (strcmp(*held, word) == 0)
            return;
    *MR_PUSH(labelling->cutter->plan.arena, labelling->words) = word;
}

static void label_relation(void *context, struct mr_relation *relation)
{
    static const char *const words[MR_BLOOM_FILTER + 1] = {
        [MR_VALUES] = "values", [MR_AGGREGATE] = "aggregate", [MR_JOIN] = "join",
        [MR_WINDOW] = "window", [MR_SORT] = "sort",           [MR_LIMIT] = "limit"};
    struct labelling *labelling = context;
    const struct mr_cutter *cutter = labelling->cutter;
    if (relation->kind == MR_SCAN)
        add_word(labelling, mr_arena_format(cutter->plan.arena, "scan %.60s",
                                            cutter->inputs.items[relation->scan.input].name));
    else if (words[relation->kind] != NULL)
        add_word(labelling, words[relation->kind]);
}

const char *mr_label_of_program(struct mr_cutter *cutter, const struct mr_program *program)
{
    struct labelling labelling = {cutter};
    if (program->output.kind == MR_TO_BLOOM_FILTER)
        return "Bloom filter";
    mr_relation_walk(program->relation, label_relation, &labelling);
    if (labelling.words.count == 0)
        return program->output.kind == MR_TO_RESULT ? "write" : "shuffle";
    if (labelling.words.count > LABEL_WORDS_MAX) {
        labelling.words.count = LABEL_WORDS_MAX;
        add_word(&labelling, "...");
    }
    return mr_texts_join(cutter->plan.arena, labelling.words, ", ");
}

/* ---- Columns ---- */

struct scanned_column {
    const char *name;
    mr_column_id id;
};

struct naming {
    struct mr_plan *plan;
    MR_LIST(struct scanned_column) columns;
};

static void list_scanned(void *context, struct mr_relation *relation)
{
    struct naming *naming = context;
    if (relation->kind == MR_SCAN)
        MR_EACH(column, relation->columns)
            *MR_PUSH(naming->plan->arena, naming->columns) = (struct scanned_column){
                mr_statistics_of(naming->plan, column->id)->name, column->id};
}

static int by_name(const void *first, const void *second)
{
    const struct scanned_column *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : (a->id > b->id) - (a->id < b->id);
}

void mr_tell_names_apart(struct mr_plan *plan)
{
    struct naming naming = {plan};
    mr_plan_walk(plan, list_scanned, &naming);
    struct scanned_column *columns = naming.columns.items;
    if (naming.columns.count > 1)
        qsort(columns, naming.columns.count, sizeof *columns, by_name);
    for (size_t i = 1; i < naming.columns.count; i++)
        if (strcmp(columns[i].name, columns[i - 1].name) == 0)
            mr_statistics_of(plan, columns[i].id)->name =
                mr_arena_format(plan->arena, "%s#%" PRIu32, columns[i].name, columns[i].id);
}
