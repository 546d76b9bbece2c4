/* Tables of files: those that the job names, paths, and read_csv and its kin. */
#include "jobs/sql/bind/block.h"

static const struct {
    const char *function, *format;
} readers[] = {
    {"read_csv", "csv"},      {"read_json", "json"},    {"read_parquet", "parquet"},
    {"read_xlsx", "xlsx"},    {"read_csv_auto", "csv"}, {"read_json_auto", "json"},
    {"read_ndjson", "jsonl"}, {"read_jsonl", "jsonl"},  {"read_ndjson_auto", "jsonl"},
};

/* DuckDB's names for our options. */
static const struct {
    const char *theirs, *ours;
} synonyms[] = {
    {"delim", "separator"},
    {"sep", "separator"},
    {"delimiter", "separator"},
    {"names", "columns"},
    {"column_names", "columns"},
    {"nullstr", "null"},
    {"skip", "skip_lines"},
    {"null_padding", "pad_rows"},
    {"dtypes", "types"},
    {"column_types", "types"},
    {"decimal_separator", "decimal"},
};

/* DuckDB's options, with the values that ask for what happens here anyway. */
static const struct {
    const char *option, *value;
} always_so[] = {
    {"auto_detect", "true"},
    {"hive_partitioning", "true"},
    {"sample_size", "-1"},
    {"quote", "\""},
    {"format", "auto"},
    {"format", "array"},
    {"format", "newline_delimited"},
};

struct reading {
    struct mr_binder *binder;
    struct mr_table_request request;
    bool shows_filename, is_all_text;
};

static bool is_operator(const struct mr_term *term, const char *name)
{
    return term->kind == MR_OPERATOR_TERM && strcmp(term->text, name) == 0;
}

static const char *text_of(struct mr_binder *binder, const struct mr_term *term)
{
    switch (term->kind) {
    case MR_STRING_TERM:
    case MR_NUMBER_TERM:
        return term->text;
    case MR_TRUE_TERM:
    case MR_FALSE_TERM:
        return term->kind == MR_TRUE_TERM ? "true" : "false";
    case MR_VARIABLE_TERM:
        return mr_bind_variable(binder, term);
    case MR_NAME_TERM: /* a bare word, as in header = yes */
        return mr_texts_join(binder->arena, term->path, ".");
    default:
        if (is_operator(term, "-") && term->arguments.count == 1)
            return mr_arena_format(binder->arena, "-%s", text_of(binder, term->arguments.items[0]));
        mr_bind_fail(binder, term->span, "expected text in quotes, a number, true or false");
        return "";
    }
}

static void add_paths(struct reading *reading, const struct mr_term *term)
{
    mr_terms paths = is_operator(term, "list_value") ? term->arguments : (mr_terms){&term, 1};
    MR_EACH(path, paths)
        if ((*path)->kind == MR_STRING_TERM || (*path)->kind == MR_VARIABLE_TERM)
            *MR_PUSH(reading->binder->arena, reading->request.paths) =
                text_of(reading->binder, *path);
    MR_EACH(path, reading->request.paths)
        if (**path == '\0')
            mr_bind_fail(reading->binder, term->span, "this path is empty");
    if (paths.count == 0 || reading->request.paths.count < paths.count)
        mr_bind_fail(reading->binder, term->span,
                     "expected a path in single quotes, or a list of them");
}

/* {'zip': 'text'}. Returns the names. */
static struct mr_node add_types(struct reading *reading, const struct mr_term *map)
{
    struct mr_binder *binder = reading->binder;
    struct mr_node names = {MR_NODE_LIST};
    if (!is_operator(map, "struct_pack")) {
        mr_bind_fail(binder, map->span, "expected columns with their types, as in {'zip': 'text'}");
        return names;
    }
    for (size_t i = 0; i < map->arguments.count; i += 2) {
        const struct mr_term *value = map->arguments.items[i + 1];
        char *spelt = mr_arena_text(binder->arena, text_of(binder, value));
        spelt[strcspn(spelt, "(")] = '\0'; /* cells are read with all the digits that they have */
        struct mr_type_syntax type = {spelt, .span = value->span};
        const char *name = map->arguments.items[i]->text;
        *MR_PUSH(binder->arena, reading->request.types) =
            (struct mr_column){name, mr_bind_type(binder, &type).type};
        *MR_PUSH(binder->arena, names.children) = (struct mr_node){MR_NODE_TEXT, .text = name};
    }
    return names;
}

/* In the setting's own words: true is yes, and a decimal ',' is comma. */
static const char *choice_of(const char *text)
{
    static const char *const pairs[][2] = {{"true", "yes"}, {"false", "no"}, {"1", "yes"},
                                           {"0", "no"},     {".", "point"},  {",", "comma"}};
    for (size_t i = 0; i < MR_COUNT(pairs); i++)
        if (strcmp(text, pairs[i][0]) == 0)
            return pairs[i][1];
    return text;
}

static struct mr_node value_of(struct reading *reading, const struct mr_setting *setting,
                               const struct mr_term *term)
{
    struct mr_binder *binder = reading->binder;
    if (is_operator(term, "struct_pack") && strcmp(setting->name, "columns") == 0)
        return add_types(reading, term);
    if (!is_operator(term, "list_value")) {
        const char *text = text_of(binder, term);
        return (struct mr_node){
            MR_NODE_TEXT, .text = setting->type == MR_SETTING_CHOICE ? choice_of(text) : text};
    }
    struct mr_node list = {MR_NODE_LIST};
    MR_EACH(item, term->arguments)
        *MR_PUSH(binder->arena, list.children) =
            (struct mr_node){MR_NODE_TEXT, .text = text_of(binder, *item)};
    return list;
}

static const struct mr_setting *find_setting(struct mr_binder *binder, struct mr_name name)
{
    mr_texts known = {0};
    for (const struct mr_setting *setting = mr_format_settings; setting->name != NULL; setting++) {
        if (mr_same_name(setting->name, name.text))
            return setting;
        *MR_PUSH(binder->arena, known) = setting->name;
    }
    *MR_PUSH(binder->arena, known) = "types";
    mr_bind_fail_unknown(binder, "option", name, known);
    return NULL;
}

static bool asks_for_what_we_do(struct mr_binder *binder, struct mr_named_term option)
{
    for (size_t i = 0; i < MR_COUNT(always_so); i++)
        if (mr_same_name(option.name.text, always_so[i].option) &&
            mr_same_name(text_of(binder, option.term), always_so[i].value))
            return true;
    return false;
}

static void add_option(struct reading *reading, struct mr_named_term option)
{
    struct mr_binder *binder = reading->binder;
    for (size_t i = 0; i < MR_COUNT(synonyms); i++)
        if (mr_same_name(option.name.text, synonyms[i].theirs))
            option.name.text = synonyms[i].ours;
    const char *name = option.name.text;
    bool is_true = option.term->kind == MR_TRUE_TERM;
    bool is_flag = is_true || option.term->kind == MR_FALSE_TERM;
    if (mr_same_name(name, "types")) {
        add_types(reading, option.term);
    } else if (mr_same_name(name, "filename") && is_flag) {
        reading->shows_filename = is_true;
    } else if (mr_same_name(name, "all_varchar") && is_flag) {
        reading->is_all_text = is_true;
    } else if (mr_same_name(name, "ignore_errors")) {
        mr_bind_fail(
            binder, option.name.span,
            "ignore_errors is not supported; --max-bad-records skips bad rows, and counts them");
    } else if (!asks_for_what_we_do(binder, option)) {
        const struct mr_setting *setting = find_setting(binder, option.name);
        if (setting == NULL)
            return;
        struct mr_node value = value_of(reading, setting, option.term);
        value.key = value.place = setting->name;
        mr_node_put(binder->arena, &reading->request.format, value);
    }
}

static void read_call(struct reading *reading, const struct mr_from *from)
{
    struct mr_binder *binder = reading->binder;
    mr_texts known = {0};
    for (size_t i = 0; from->name.text != NULL && i < MR_COUNT(readers); i++) {
        *MR_PUSH(binder->arena, known) = readers[i].function;
        if (mr_same_name(from->name.text, readers[i].function))
            mr_node_put(binder->arena, &reading->request.format,
                        (struct mr_node){MR_NODE_TEXT, .key = "from", .text = readers[i].format});
    }
    if (from->name.text != NULL && reading->request.format.children.count == 0)
        mr_bind_fail_unknown(binder, "table function", from->name, known);
    add_paths(reading, from->arguments.items[0].term);
    for (size_t i = 1; i < from->arguments.count; i++)
        if (from->arguments.items[i].name.text != NULL)
            add_option(reading, from->arguments.items[i]);
        else
            mr_bind_fail(binder, from->arguments.items[i].term->span,
                         "expected NAME = VALUE; several paths stand in a list, ['a', 'b']");
}

static void find_table(struct reading *reading, struct mr_name name)
{
    struct mr_binder *binder = reading->binder;
    mr_texts known = {0};
    MR_EACH(table, binder->catalog->names) {
        if (mr_same_name(*table, name.text)) {
            reading->request.name = *table;
            return;
        }
        *MR_PUSH(binder->arena, known) = *table;
    }
    MR_EACH(made, binder->views)
        *MR_PUSH(binder->arena, known) = (*made)->view->name.text;
    MR_EACH(instance, binder->withs)
        *MR_PUSH(binder->arena, known) = (*instance)->with->name.text;
    if (binder->has_failed)
        return;
    mr_bind_fail_unknown(binder, "table", name, known);
    if (known.count == 0)
        mr_error_append(binder->error,
                        "; put a path in single quotes, or name one with -t NAME=PATH");
}

/* A path's table is called after its file: `orders` for data/orders.csv.gz. */
static const char *stem_of(struct mr_arena *arena, const char *path)
{
    struct mr_slice name = mr_slice_of(path);
    while (name.size > 0 && name.data[name.size - 1] == '/')
        name.size--;
    const char *slash = memrchr(name.data, '/', name.size),
               *start = slash != NULL ? slash + 1 : path;
    return mr_arena_copy(arena, (struct mr_slice){start, strcspn(start, "./")});
}

static struct mr_scope scan_of(const struct reading *reading, const struct mr_table *table,
                               struct mr_span span)
{
    struct mr_binder *binder = reading->binder;
    struct mr_arena *arena = binder->arena;
    struct mr_relation *scan = mr_relation_new(arena, MR_SCAN, NULL, NULL);
    struct mr_rows rows = {scan};
    scan->scan.table = table;
    scan->span = span;
    for (size_t field = 0; field < table->columns.count; field++) {
        struct mr_typed_column column =
            mr_bind_new_column(binder, table->columns.items[field].type);
        *mr_lineage_of(binder, column.id) = (struct mr_lineage){NULL, table, field};
        *MR_PUSH(arena, scan->columns) = column;
        *MR_PUSH(arena, scan->scan.fields) = field;
        *MR_PUSH(arena, rows.names) = table->columns.items[field].name;
    }
    rows.columns = scan->columns;
    mr_make_names_distinct(arena, rows.names);
    const struct mr_table_request *request = &reading->request;
    struct mr_scope scope = mr_scope_of(
        binder, rows,
        request->name != NULL ? request->name : stem_of(arena, request->paths.items[0]));
    for (size_t field = 0; field < scope.columns.count; field++)
        scope.columns.items[field].is_hidden =
            table->facts[field].origin == MR_FROM_FILENAME && !reading->shows_filename;
    *MR_PUSH(arena, scope.scans) = scan;
    return scope;
}

/* NULL after any error. */
static const struct mr_table *open_table(const struct reading *reading, struct mr_span span)
{
    struct mr_binder *binder = reading->binder;
    const struct mr_catalog *catalog = binder->catalog;
    const struct mr_table *table = NULL;
    if (!binder->has_failed &&
        catalog->open(catalog->context, &reading->request, &table, binder->error) != 0) {
        binder->has_failed = true;
        /* A fault of the data has a place of its own, in a file. */
        binder->error->span = binder->error->kind == MR_ERROR_USAGE ? span : (struct mr_span){0};
    }
    return binder->has_failed ? NULL : table;
}

/* Each of the files' columns that the query gives no type. */
static void declare_as_text(struct reading *reading, const struct mr_table *table)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->facts[i].origin == MR_FROM_FILE && !table->facts[i].is_declared)
            *MR_PUSH(reading->binder->arena, reading->request.types) =
                (struct mr_column){table->columns.items[i].name, MR_TYPE(TEXT)};
}

struct mr_scope mr_bind_files(struct mr_binder *binder, const struct mr_from *from)
{
    struct reading reading = {binder, {.format.kind = MR_NODE_MAP}};
    if (from->kind == MR_NAMED_FROM)
        find_table(&reading, from->name);
    else
        read_call(&reading, from);
    const struct mr_table *table = open_table(&reading, from->span);
    if (table != NULL && reading.is_all_text) {
        declare_as_text(&reading, table);
        table = open_table(&reading, from->span);
    }
    return table != NULL ? scan_of(&reading, table, from->span)
                         : mr_scope_of(binder, mr_bind_no_rows(binder), NULL);
}
