#include "common/storage/manifest.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "common/config/secrets.h"
#include "common/text/utf8.h"

#define MANIFEST_SIZE_MAX (32 * MR_MIB)

static const char *const date_orders[] = {"", "dmy", "mdy"};

static json_t *texts_to_json(mr_texts texts)
{
    json_t *list = json_array();
    MR_EACH(text, texts)
        json_array_append_new(list, mr_json_text(*text));
    return list;
}

static json_t *table_to_json(const struct mr_layout *layout)
{
    if (layout->width == 0)
        return json_null();
    json_t *table =
        json_pack("{s:I, s:s*, s:s*, s:b, s:b, s:s, s:s}", "width", (json_int_t)layout->width,
                  "separator", layout->separator, "pattern", layout->pattern, "quotes",
                  layout->quotes, "exact", layout->is_exact, "decimal_marks", layout->marks,
                  "date_order", date_orders[layout->date_order]);
    if (layout->types.count > 0)
        json_object_set_new(table, "types", texts_to_json(layout->types));
    if (layout->form != MR_AS_WRITTEN)
        json_object_set_new(table, "form", json_string(mr_form_names[layout->form]));
    if (layout->partitioned_by.count > 0)
        json_object_set_new(table, "partitioned_by", texts_to_json(layout->partitioned_by));
    if (!layout->is_exact) /* the rows are as the user's file had them */
        json_object_update_new(
            table, json_pack("{s:s*, s:s*, s:o, s:b, s:b}", "escape", layout->escape, "backticks",
                             layout->backticks, "null", texts_to_json(layout->nulls), "trim",
                             !layout->keeps_padding, "pad_rows", layout->pads_rows));
    return table;
}

static void add_parts(struct mr_arena *arena, json_t *json, mr_parts parts)
{
    json_t *names = json_array(), *sizes = json_array(), *checksums = json_array();
    MR_EACH(part, parts) {
        json_array_append_new(names, mr_json_text(part->name));
        json_array_append_new(sizes, json_integer((json_int_t)part->size));
        json_array_append_new(checksums,
                              json_string(mr_arena_format(arena, "%016" PRIx64, part->checksum)));
    }
    json_object_set_new(json, "parts", names);
    json_object_set_new(json, "part_sizes", sizes);
    json_object_set_new(json, "part_checksums", checksums);
}

struct mr_slice mr_manifest_write(struct mr_arena *arena, const struct mr_manifest *manifest,
                                  const struct mr_node *steps, mr_counters counters)
{
    json_t *totals = json_object();
    MR_EACH(counter, counters)
        json_object_set_new(totals, counter->name, json_integer((json_int_t)counter->value));
    json_t *spec = steps->children.count == 1
                       ? mr_spec_to_public_json(&steps->children.items[0])
                       : json_pack("{s:o}", "steps", mr_spec_to_public_json(steps));
    json_t *json =
        json_pack("{s:i, s:s, s:o, s:o, s:o}", "format_version", MR_MANIFEST_VERSION, "uid",
                  manifest->job, "spec", spec, "columns", texts_to_json(manifest->layout.names),
                  "table", table_to_json(&manifest->layout));
    add_parts(arena, json, manifest->parts);
    json_object_set_new(json, "counters", totals);
    json_object_update_new(json, json_pack("{s:O*, s:O*}", "presentation", manifest->presentation,
                                           "stages", manifest->stages));
    char *text = json_dumps(json, JSON_INDENT(2));
    struct mr_slice document = mr_slice_of(mr_arena_format(arena, "%s\n", text));
    free(text);
    json_decref(json);
    return document;
}

static bool read_texts(struct mr_arena *arena, const json_t *list, mr_texts *texts)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if ((*MR_PUSH(arena, *texts) = json_string_value(json_array_get(list, i))) == NULL)
            return false;
    return json_is_array(list);
}

static int compare_parts(const void *a, const void *b)
{
    return strcmp((*(const struct mr_part *const *)a)->name,
                  (*(const struct mr_part *const *)b)->name);
}

static bool read_parts(struct mr_arena *arena, const json_t *json, struct mr_manifest *manifest)
{
    const json_t *sizes = json_object_get(json, "part_sizes");
    const json_t *checksums = json_object_get(json, "part_checksums");
    mr_texts names = {0};
    if (!read_texts(arena, json_object_get(json, "parts"), &names))
        return false;
    manifest->parts = (mr_parts){MR_NEW_ARRAY(arena, struct mr_part, names.count), names.count};
    manifest->parts_by_name = MR_NEW_ARRAY(arena, const struct mr_part *, names.count);
    for (size_t i = 0; i < names.count; i++) {
        const char *checksum = json_string_value(json_array_get(checksums, i));
        if (!mr_name_is_of_result(names.items[i]))
            return false;
        manifest->parts.items[i] = (struct mr_part){
            names.items[i], .size = (uint64_t)json_integer_value(json_array_get(sizes, i)),
            .checksum = checksum != NULL ? strtoull(checksum, NULL, 16) : 0};
        manifest->parts_by_name[i] = &manifest->parts.items[i];
    }
    qsort((void *)manifest->parts_by_name, names.count, sizeof *manifest->parts_by_name,
          compare_parts);
    return true;
}

static bool read_cell_rules(struct mr_arena *arena, const json_t *table, struct mr_layout *layout)
{
    const json_t *nulls = json_object_get(table, "null"), *types = json_object_get(table, "types");
    layout->escape = json_string_value(json_object_get(table, "escape"));
    layout->backticks = json_string_value(json_object_get(table, "backticks"));
    layout->keeps_padding = json_is_false(json_object_get(table, "trim"));
    layout->pads_rows = json_is_true(json_object_get(table, "pad_rows"));
    layout->keeps_totals = true; /* the job that wrote the rows took them for data */
    return (types == NULL ||
            (read_texts(arena, types, &layout->types) && layout->types.count == layout->width)) &&
           (nulls == NULL || read_texts(arena, nulls, &layout->nulls)) &&
           (layout->escape == NULL || strlen(layout->escape) == 1) &&
           (layout->backticks == NULL || strlen(layout->backticks) == layout->width);
}

static bool read_form(struct mr_arena *arena, const json_t *table, struct mr_layout *layout)
{
    const json_t *columns = json_object_get(table, "partitioned_by");
    const char *form = json_string_value(json_object_get(table, "form"));
    if (columns != NULL && (!read_texts(arena, columns, &layout->partitioned_by) ||
                            layout->partitioned_by.count >= layout->names.count))
        return false;
    for (size_t i = MR_AS_CSV; form != NULL && mr_form_names[i] != NULL; i++)
        if (strcmp(form, mr_form_names[i]) == 0)
            layout->form = (enum mr_output_form)i;
    return form == NULL || layout->form != MR_AS_WRITTEN;
}

static bool read_table(json_t *table, struct mr_layout *layout)
{
    json_int_t width;
    int quotes, exact;
    const char *date_order;
    if (json_is_null(table))
        return layout->names.count == 0;
    if (json_unpack(table, "{s:I, s?s, s?s, s:b, s:b, s:s, s:s}", "width", &width, "separator",
                    &layout->separator, "pattern", &layout->pattern, "quotes", &quotes, "exact",
                    &exact, "decimal_marks", &layout->marks, "date_order", &date_order) != 0)
        return false;
    layout->width = (uint64_t)width;
    layout->quotes = quotes;
    layout->is_exact = exact;
    for (size_t i = 0; i < MR_COUNT(date_orders); i++)
        if (strcmp(date_order, date_orders[i]) == 0)
            layout->date_order = (enum mr_date_order)i;
    bool can_split =
        layout->separator != NULL ? layout->separator[0] != '\0' : layout->pattern != NULL;
    return width > 0 && can_split &&
           (layout->names.count == 0 || layout->names.count == layout->width) &&
           (strlen(layout->marks) == 1 || strlen(layout->marks) == layout->width);
}

static void release(void *json)
{
    json_decref(json);
}

static int parse(struct mr_arena *arena, struct mr_slice text, struct mr_manifest *manifest,
                 struct mr_error *error)
{
    json_error_t fault;
    json_t *json = json_loadb(text.data, text.size, 0, &fault);
    if (json == NULL)
        return mr_fail(error, MR_ERROR_INPUT, "line %d: %s", fault.line, fault.text);
    mr_arena_defer(arena, release, json);
    json_int_t version = json_integer_value(json_object_get(json, "format_version"));
    if (version > MR_MANIFEST_VERSION)
        return mr_fail(error, MR_ERROR_INPUT,
                       "it has format version %lld, but this minimr reads up to %d; upgrade it",
                       version, MR_MANIFEST_VERSION);
    *manifest = (struct mr_manifest){json_string_value(json_object_get(json, "uid")), .text = text,
                                     .spec = json_object_get(json, "spec"),
                                     .presentation = json_object_get(json, "presentation"),
                                     .stages = json_object_get(json, "stages")};
    if (version < 1 || manifest->job == NULL || !read_parts(arena, json, manifest) ||
        !read_texts(arena, json_object_get(json, "columns"), &manifest->layout.names) ||
        !read_table(json_object_get(json, "table"), &manifest->layout) ||
        !read_form(arena, json_object_get(json, "table"), &manifest->layout) ||
        !read_cell_rules(arena, json_object_get(json, "table"), &manifest->layout))
        return mr_fail(error, MR_ERROR_INPUT, "it is damaged, or minimr did not write it");
    return 0;
}

int mr_manifest_load(struct mr_arena *arena, const char *folder, struct mr_manifest *manifest,
                     struct mr_error *error)
{
    const char *path = mr_path_join(arena, folder, MR_MANIFEST_NAME);
    const struct mr_storage *storage;
    mr_stored_files files = {0};
    if (mr_storage_find(path, &storage, error) != 0 ||
        storage->list(arena, path, &files, error) < 0)
        return -1;
    if (files.count != 1 || strcmp(files.items[0].path, path) != 0)
        return 0;
    size_t size = files.items[0].size;
    if (size > MANIFEST_SIZE_MAX)
        return mr_fail(error, MR_ERROR_INPUT, "%s is too large to be a manifest", path);
    char *text = mr_arena_allocate(arena, size, 1);
    if (storage->read(&files.items[0], 0, text, size, error) != 0)
        return -1;
    if (parse(arena, (struct mr_slice){text, size}, manifest, error) != 0)
        return mr_fail_within(error, "%s", path);
    manifest->file = files.items[0];
    return 1;
}

static const struct mr_part *find_part(const struct mr_manifest *manifest, const char *name)
{
    const struct mr_part *wanted = &(struct mr_part){name};
    const struct mr_part **found = (const struct mr_part **)bsearch(
        (const void *)&wanted, (const void *)manifest->parts_by_name, manifest->parts.count,
        sizeof wanted, compare_parts);
    return found != NULL ? *found : NULL;
}

bool mr_manifest_has_part(const struct mr_manifest *manifest, const char *name)
{
    return find_part(manifest, name) != NULL;
}

int mr_manifest_vouch(const struct mr_manifest *manifest, const char *name,
                      struct mr_stored_file *file, struct mr_error *error)
{
    const struct mr_part *part = find_part(manifest, name);
    if (part == NULL)
        return mr_fail(error, MR_ERROR_INPUT,
                       "%s is not one of the parts that the job wrote; " MR_IF_CHANGED, file->path);
    if (part->checksum != 0 && part->size != file->size)
        return mr_fail(error, MR_ERROR_INPUT,
                       "%s has %" PRIu64 " bytes, but the job wrote %" PRIu64 "; " MR_IF_CHANGED,
                       file->path, file->size, part->size);
    file->checksum = part->checksum;
    return 0;
}

/* The folder is listed once, since on a remote storage each listing is a request. */
int mr_manifest_list_parts(struct mr_arena *arena, const struct mr_manifest *manifest,
                           mr_stored_files *files, struct mr_error *error)
{
    const char *path = manifest->file.path;
    const char *folder = mr_arena_copy(arena, mr_slice_between(path, mr_path_name(path)));
    mr_stored_files listed = {0};
    if (mr_storage_list(arena, folder, &listed, error) < 0)
        return -1;
    size_t count = manifest->parts.count;
    *files = (mr_stored_files){mr_list_allocate(arena, count, sizeof *files->items), count};
    MR_EACH(file, listed) {
        const struct mr_part *part = find_part(manifest, file->path + strlen(folder));
        if (part != NULL && mr_manifest_vouch(manifest, part->name, file, error) != 0)
            return -1;
        if (part != NULL)
            files->items[part - manifest->parts.items] = *file;
    }
    for (size_t i = 0; i < count; i++)
        if (files->items[i].path == NULL)
            return mr_fail(error, MR_ERROR_INPUT, "the part %s%s is missing; " MR_IF_CHANGED,
                           folder, manifest->parts.items[i].name);
    return 0;
}
