/* A table: files of one format, with their columns matched by name.
 *
 * A plan opens it, prunes it by the query's filters and assigns its files to a stage. A task gets
 * the packed table and one split, and scans that (scan.h).
 *
 * The types of text and JSON are guessed from a sample, and a scan checks each cell that it reads.
 * If one does not fit, or if a query cannot be bound to the guess, survey every split and open the
 * table again with the surveys. Its types then depend on the data alone. */
#pragma once

#include "common/config/format.h"
#include "common/expression/expression.h"
#include "common/graph/stage.h"
#include "common/storage/layout.h"
#include "common/value/currency.h"

struct mr_expectation;
struct mr_file_format;

/* What a table is opened from. */
struct mr_table_source {
    mr_stored_files files;
    struct mr_format format;
    mr_columns types;   /* that the user sets: a cell that does not fit one is a bad record */
    mr_texts mentioned; /* any names that may be columns'; they help to tell a header from data */
    mr_slices surveys;  /* none, or in order those of all splits that the query reads */
    const char *own_folder; /* of an earlier step's result, which no separator overrules; or NULL */
    void (*progress)(void *owner); /* called for each file that is opened; may be NULL */
    void *owner;
    const struct mr_expectation *expected; /* a table job's, in place of `mentioned`; or NULL */
    bool has_only_own_columns;             /* so none of folders, and no `filename` */
};

enum mr_column_origin {
    MR_FROM_FILE,
    MR_FROM_FOLDER,   /* one named `year=2023` */
    MR_FROM_FILENAME, /* `filename`, which `*` leaves out */
};

/* What is known of a column besides its name and type. */
struct mr_column_facts {
    enum mr_column_origin origin;
    bool is_declared; /* its type is one of the source's `types` */
    bool is_recorded; /* or a manifest's, so its cells are as they print */
    /* Of text that is so only for some odd cells: the type of the others, and the first odd one,
     * as in `a.csv:17: "C536379"`. Else MR_TYPE_NULL and NULL. If a query cannot be bound to the
     * text, declare the usual type, and the odd cells become bad records. */
    enum mr_type_kind usual_kind;
    const char *odd_cell;
    bool has_few_odd_cells;    /* so a query that orders the column should warn */
    bool has_codes;            /* such as 007, which can be read as numbers but then change */
    const char *two_spellings; /* of one number, as in "1.10 and 1.1", if the sample showed any */
    mr_currency currency;      /* the first that stood beside a number */
};

typedef MR_LIST(struct mr_column_facts) mr_columns_facts;

struct mr_table_file {
    struct mr_stored_file stored;
    const struct mr_layout *layout; /* of text, once it is known */
    bool can_be_cut, is_empty;      /* likewise, and only for the plan */
};

typedef MR_LIST(struct mr_table_file) mr_table_files;

struct mr_table {
    const struct mr_file_format *format;
    struct mr_format options;      /* a task gets only those that no layout holds */
    mr_columns columns;            /* those of the files, then of the folders, then `filename` */
    struct mr_column_facts *facts; /* one for each column */
    bool is_certain;               /* a survey would change nothing */
    bool excuses_files;            /* see mr_table_to_survey */

    /* The rest is only for the plan, and is not packed. */
    const struct mr_table_source *source;
    mr_table_files files;
    struct mr_layout model; /* of text: that which stands for the files that were opened */
    bool may_lack_columns;  /* a survey could find more, or more fields */
    bool is_inspected;      /* all files have been opened */
    uint64_t bytes, rows;   /* estimates that depend on the files alone; bytes are as expanded */
    mr_texts notes;         /* for the user; a warning starts with "warning: " */
};

/* The table borrows `source`. Where a filter on folders could spare files, only one is opened. */
int mr_table_open(struct mr_arena *arena, const struct mr_table_source *source,
                  struct mr_table **table, struct mr_error *error);

/* The table without the files whose folders or names fail a filter. `columns` are a scan's, and
 * `fields` tells which of the table's each is. Filters that name other columns are passed over. */
int mr_table_prune(struct mr_arena *arena, const struct mr_table *table, mr_typed_columns columns,
                   mr_numbers fields, mr_expressions filters, const struct mr_table **pruned,
                   struct mr_error *error);

/* Gives a stage the files that may hold rows, and their layouts, ready to be cut into splits. It
 * may add to `notes`. */
int mr_table_assign(struct mr_arena *arena, const struct mr_table *table, struct mr_stage *stage,
                    mr_texts *notes, struct mr_error *error);

/* The table to survey. Where a filter on folders may yet exclude a file, a fault in it is none of
 * the survey's concern: this table passes over it, and a scan that does read it will fail. */
const struct mr_table *mr_table_to_survey(struct mr_arena *arena, const struct mr_table *table);

/* A range of one file, or several whole files. */
struct mr_table_split {
    mr_table_files files;
    struct mr_range range; /* of a lone file */
};

typedef MR_LIST(struct mr_table_split) mr_table_splits;

/* The split of a task, from what it was sent of such a stage. */
int mr_table_split_of(struct mr_arena *arena, mr_stage_files files, mr_slices layouts,
                      struct mr_range range, struct mr_table_split *split, struct mr_error *error);
/* About `count` small splits, spread evenly. They depend on the files alone. Scan them with
 * `is_sampling`, and take as many rows of each as are wanted. */
int mr_table_sample(struct mr_arena *arena, const struct mr_table *table, size_t count,
                    mr_table_splits *splits, struct mr_error *error);

void mr_pack_table(struct mr_buffer *into, const struct mr_table *table);
/* Never NULL: bad bytes mark the unpacker. */
const struct mr_table *mr_unpack_table(struct mr_unpacker *from);
