#include "common/format/result.h"

#include "common/base/file.h"
#include "common/format/text/delimited_writer.h"
#include "common/format/text/recorded_types.h"

struct mr_layout mr_tsv_layout(struct mr_arena *arena, mr_columns columns)
{
    struct mr_layout layout = {
        .is_exact = true, .width = columns.count, .separator = "\t", .quotes = true, .marks = "."};
    MR_EACH(column, columns) {
        *MR_PUSH(arena, layout.names) = column->name;
        *MR_PUSH(arena, layout.types) = mr_record_type(arena, column->type);
    }
    return layout;
}

bool mr_is_partitioned_by(const struct mr_layout *result, const char *name)
{
    MR_EACH(known, result->partitioned_by)
        if (strcmp(*known, name) == 0)
            return true;
    return false;
}

static void drop_folder_columns(struct mr_arena *arena, struct mr_layout *part)
{
    const struct mr_layout result = *part;
    char *marks = mr_arena_allocate(arena, result.width + 1, 1);
    part->names = part->types = part->partitioned_by = (mr_texts){0};
    for (size_t i = 0; i < result.names.count; i++) {
        if (mr_is_partitioned_by(&result, result.names.items[i]))
            continue;
        marks[part->names.count] = mr_layout_mark(&result, i);
        *MR_PUSH(arena, part->names) = result.names.items[i];
        if (result.types.count > 0)
            *MR_PUSH(arena, part->types) = result.types.items[i];
    }
    part->width = part->names.count;
    part->marks = marks;
}

/* The text ends with LF. */
static uint64_t count_lines(struct mr_slice text)
{
    uint64_t count = 0;
    for (const char *at = text.data; at < text.data + text.size; at++)
        count += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return count;
}

struct mr_layout mr_layout_of_part(struct mr_arena *arena, const struct mr_layout *result)
{
    struct mr_layout part = *result;
    if (!mr_has_delimited_parts(result))
        return (struct mr_layout){.is_exact = true};
    if (result->partitioned_by.count > 0)
        drop_folder_columns(arena, &part);
    if (result->form == MR_AS_CSV)
        part.skip_lines = count_lines(mr_csv_header(arena, part.names));
    part.form = MR_AS_WRITTEN;
    return part;
}

mr_texts mr_column_names(struct mr_arena *arena, const struct mr_layout *layout,
                         struct mr_name_index *places)
{
    mr_texts names = {0};
    struct mr_name_index index = {.ignores_case = true};
    size_t *repeats = MR_NEW_ARRAY(arena, size_t, layout->width);
    int digits = 1;
    for (uint64_t last = layout->width - 1; layout->width > 0 && last >= 10; last /= 10)
        digits++;
    for (size_t place = 0; place < layout->width; place++) {
        const char *name = layout->names.count > 0 ? layout->names.items[place] : "";
        if (name[0] == '\0')
            name = mr_arena_format(arena, "column%0*zu", digits, place);
        for (size_t taken; (taken = mr_name_add(arena, &index, mr_slice_of(name), place)) != place;)
            name = mr_arena_format(arena, "%s_%zu", name, ++repeats[taken]);
        *MR_PUSH(arena, names) = name;
    }
    if (places != NULL)
        *places = index;
    return names;
}

mr_columns mr_with_distinct_names(struct mr_arena *arena, mr_columns columns)
{
    struct mr_layout layout = {.width = columns.count};
    MR_EACH(column, columns)
        *MR_PUSH(arena, layout.names) = column->name;
    mr_texts names = mr_column_names(arena, &layout, NULL);
    mr_columns renamed = {0};
    for (size_t i = 0; i < names.count; i++)
        *MR_PUSH(arena, renamed) = (struct mr_column){names.items[i], columns.items[i].type};
    return renamed;
}

mr_columns mr_recorded_columns(struct mr_arena *arena, const struct mr_layout *result)
{
    mr_texts names = mr_column_names(arena, result, NULL);
    mr_columns columns = {0};
    for (size_t i = 0; i < names.count; i++) {
        const char *record = mr_layout_records_type(result, i) ? result->types.items[i] : "text";
        *MR_PUSH(arena, columns) =
            (struct mr_column){names.items[i], mr_recorded_type(arena, record)};
    }
    return columns;
}

mr_columns mr_columns_as_spelt(struct mr_arena *arena, const struct mr_layout *result)
{
    struct mr_layout untyped = *result;
    untyped.types = (mr_texts){0};
    return mr_recorded_columns(arena, &untyped);
}

/* Only a file that a manifest has vouched for is worth a look above the folders of a partition. */
int mr_find_manifest(struct mr_arena *arena, const struct mr_stored_file *file,
                     struct mr_manifest_search *search, struct mr_error *error)
{
    const char *folder = file->path;
    if (!mr_starts_with(mr_path_name(file->path), "part-") ||
        (file->plain_folders > 0 && file->checksum == 0))
        return 0;
    size_t size = search->is_found ? strlen(search->folder) : 0;
    if (size > 0 && file->checksum != 0 && strncmp(file->path, search->folder, size) == 0 &&
        file->path[size] == '/' && mr_manifest_has_part(&search->manifest, file->path + size + 1))
        return 1;
    do {
        folder = mr_path_parent(arena, folder);
        if (search->folder != NULL && strcmp(folder, search->folder) == 0)
            continue;
        int found = mr_manifest_load(arena, folder, &search->manifest, error);
        if (found < 0)
            return -1;
        search->folder = folder;
        search->is_found = found;
    } while (!search->is_found && file->checksum != 0 &&
             mr_name_is_of_partition(mr_slice_of(mr_path_name(folder))));
    return search->is_found;
}

static bool record_same_columns(const struct mr_layout *a, const struct mr_layout *b)
{
    return a->names.items == b->names.items ||
           (a->form == b->form && mr_texts_equal(a->names, b->names) &&
            mr_texts_equal(a->types, b->types) &&
            mr_texts_equal(a->partitioned_by, b->partitioned_by));
}

int mr_find_recorded_layout(struct mr_arena *arena, mr_stored_files files, struct mr_layout *layout,
                            struct mr_error *error)
{
    struct mr_manifest_search search = {0};
    MR_EACH(file, files) {
        int found = file->checksum != 0 ? mr_find_manifest(arena, file, &search, error) : 0;
        if (found <= 0)
            return found;
        if (file > files.items && !record_same_columns(layout, &search.manifest.layout))
            return 0;
        *layout = search.manifest.layout;
    }
    return files.count > 0;
}
