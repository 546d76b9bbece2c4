#include "common/format/xlsx/workbook.h"

#include <stdlib.h>

#include "common/base/file.h"
#include "common/format/name_index.h"
#include "common/storage/binary.h"
#include "common/storage/codec.h"
#include "common/storage/record_limit.h"
#include "common/text/utf8.h"

enum { SHEETS_MAX = 1000, ENTRIES_MAX = 100000 };

struct relationship {
    const char *id, *type, *target;
};

struct sheet {
    const char *name, *part;
    bool is_hidden;
};

struct loader {
    struct mr_arena *arena;
    const struct mr_stored_file *file;
    struct mr_workbook *workbook;
    struct mr_error *error;
    const char *folder; /* from which targets are seen, with its slash */
    MR_LIST(struct relationship) relationships;
    MR_LIST(struct sheet) sheets;
    struct mr_name_index format_ids;
    MR_LIST(struct mr_number_format) formats;
    bool is_in_styles, is_phonetic, has_data;
};

static int walk(struct loader *loader, const char *name, struct mr_xml_part part)
{
    part.owner = loader;
    int found = name != NULL ? mr_xml_part_walk(loader->file, name, part, loader->error) : 1;
    if (found == 0)
        return mr_fail(loader->error, MR_ERROR_INPUT,
                       "%s is not a workbook, or is damaged: it lacks %s", loader->file->path,
                       name);
    return MR_MIN(found, 0);
}

static const char *copy_attribute(struct loader *loader, const char **attributes, const char *name)
{
    return mr_arena_text(loader->arena, mr_xml_attribute(attributes, name));
}

static int note_relationship(struct mr_xml_part *part, const char *name, const char **attributes)
{
    struct loader *loader = part->owner;
    const char *target = mr_xml_attribute(attributes, "Target");
    if (strcmp(name, "Relationship") == 0)
        *MR_PUSH(loader->arena, loader->relationships) = (struct relationship){
            copy_attribute(loader, attributes, "Id"), copy_attribute(loader, attributes, "Type"),
            mr_arena_format(loader->arena, "%s%s", target[0] == '/' ? "" : loader->folder,
                            target + (target[0] == '/'))};
    return loader->relationships.count > ENTRIES_MAX
               ? mr_workbook_damaged(part, "there are too many parts")
               : 0;
}

/* With no id, the first of its type. NULL if there is none. */
static const char *find_part(const struct loader *loader, const char *type, const char *id)
{
    MR_EACH(known, loader->relationships)
        if ((id == NULL || strcmp(known->id, id) == 0) && mr_ends_with(known->type, type))
            return known->target;
    return NULL;
}

static int note_sheet(struct mr_xml_part *part, const char *name, const char **attributes)
{
    struct loader *loader = part->owner;
    const char *epoch = mr_xml_attribute(attributes, "date1904");
    loader->workbook->counts_from_1904 |= strcmp(epoch, "1") == 0 || strcmp(epoch, "true") == 0;
    if (strcmp(name, "sheet") != 0)
        return 0;
    if (loader->sheets.count == SHEETS_MAX)
        return mr_fail(part->error, MR_ERROR_INPUT, "%s has more sheets than the limit of %d",
                       part->file->path, SHEETS_MAX);
    *MR_PUSH(loader->arena, loader->sheets) =
        (struct sheet){copy_attribute(loader, attributes, "name"),
                       find_part(loader, "/worksheet", mr_xml_attribute(attributes, "id")),
                       strcasestr(mr_xml_attribute(attributes, "state"), "hidden") != NULL};
    return 0;
}

static int list_sheets(struct loader *loader)
{
    loader->folder = "";
    if (walk(loader, "_rels/.rels", (struct mr_xml_part){note_relationship}) != 0)
        return -1;
    const char *main = find_part(loader, "/officeDocument", NULL);
    if (main == NULL || !mr_ends_with(main, ".xml"))
        return mr_fail(loader->error, MR_ERROR_INPUT, "%s is not an .xlsx workbook; save it as one",
                       loader->file->path);
    loader->folder = mr_arena_copy(loader->arena, mr_slice_between(main, mr_path_name(main)));
    const char *related =
        mr_arena_format(loader->arena, "%s_rels/%s.rels", loader->folder, mr_path_name(main));
    return walk(loader, related, (struct mr_xml_part){note_relationship}) != 0
               ? -1
               : walk(loader, main, (struct mr_xml_part){note_sheet});
}

static int look_for_value(struct mr_xml_part *part, const char *name, const char **attributes)
{
    struct loader *loader = part->owner;
    loader->has_data |= strcmp(name, "v") == 0 || strcmp(name, "is") == 0;
    part->must_pause = loader->has_data;
    return 0;
}

static int choose_sheet(struct loader *loader, const char *wanted)
{
    mr_texts names = {0};
    const char **chosen = &loader->workbook->sheet_part;
    MR_EACH(sheet, loader->sheets) {
        loader->has_data = wanted[0] != '\0' && sheet->part != NULL;
        if (wanted[0] == '\0' && !sheet->is_hidden &&
            walk(loader, sheet->part, (struct mr_xml_part){look_for_value}) != 0)
            return -1;
        if (loader->has_data)
            *MR_PUSH(loader->arena, names) =
                mr_arena_text(loader->arena, MR_SHOW(mr_slice_of(sheet->name)));
        if (wanted[0] == '\0'
                ? loader->has_data
                : mr_utf8_equal_ignoring_case(mr_slice_of(wanted), mr_slice_of(sheet->name)))
            *chosen = sheet->part;
    }
    if (wanted[0] != '\0' && *chosen == NULL)
        return mr_fail(loader->error, MR_ERROR_USAGE, "%s has no sheet %s; it has %s",
                       loader->file->path, MR_SHOW(mr_slice_of(wanted)),
                       mr_texts_join(loader->arena, names, ", "));
    if (wanted[0] == '\0' && names.count > 1)
        return mr_fail(loader->error, MR_ERROR_USAGE,
                       "%s has several sheets; name one with --sheet: %s", loader->file->path,
                       mr_texts_join(loader->arena, names, ", "));
    return 0;
}

static int note_style(struct mr_xml_part *part, const char *name, const char **attributes)
{
    struct loader *loader = part->owner;
    const char *id = mr_xml_attribute(attributes, "numFmtId");
    loader->is_in_styles |= strcmp(name, "cellXfs") == 0;
    if (strcmp(name, "numFmt") == 0) {
        mr_name_add(loader->arena, &loader->format_ids,
                    mr_slice_of(mr_arena_text(loader->arena, id)), loader->formats.count);
        *MR_PUSH(loader->arena, loader->formats) =
            mr_number_format_of_code(mr_xml_attribute(attributes, "formatCode"));
    } else if (strcmp(name, "xf") == 0 && loader->is_in_styles) {
        size_t own = mr_name_find(&loader->format_ids, mr_slice_of(id));
        *MR_PUSH(loader->arena, loader->workbook->styles) =
            own != MR_NO_NAME ? loader->formats.items[own]
                              : mr_number_format_built_in(strtoul(id, NULL, 10));
    }
    return MR_MAX(loader->formats.count, loader->workbook->styles.count) > ENTRIES_MAX
               ? mr_workbook_damaged(part, "there are too many styles")
               : 0;
}

static int start_string(struct mr_xml_part *part, const char *name, const char **attributes)
{
    ((struct loader *)part->owner)->is_phonetic |= strcmp(name, "rPh") == 0;
    return 0;
}

static int end_string(struct mr_xml_part *part, const char *name)
{
    struct loader *loader = part->owner;
    struct mr_workbook *workbook = loader->workbook;
    uint32_t end = (uint32_t)workbook->strings->size;
    loader->is_phonetic &= strcmp(name, "rPh") != 0;
    if (strcmp(name, "t") == 0 && !loader->is_phonetic)
        mr_xml_part_take_text(part, workbook->strings);
    else if (strcmp(name, "si") == 0)
        mr_buffer_append(workbook->string_ends, (struct mr_slice){(const char *)&end, sizeof end});
    size_t size = workbook->strings->size + workbook->string_ends->size;
    if (size > MR_XLSX_STRINGS_SIZE_MAX)
        return mr_fail(part->error, MR_ERROR_INPUT,
                       "%s has more distinct text than the limit of 1 GiB", part->file->path);
    if (!mr_can_hold_once(size))
        return mr_fail(part->error, MR_ERROR_INPUT,
                       "%s has more distinct text than the worker's --memory can hold; raise that, "
                       "or save the sheet as CSV",
                       part->file->path);
    return mr_held_once_grows("the texts", part->file->path, size, part->error);
}

/* An .xls, or a locked workbook, is named for what it is. */
static int check_start(const struct mr_stored_file *file, struct mr_error *error)
{
    const struct mr_storage *storage;
    char start[16];
    struct mr_slice bytes = {start, MR_MIN(sizeof start, file->size)};
    if (mr_compression_of(file->path) != MR_PLAIN && mr_compression_of(file->path) != MR_ZIP)
        return mr_fail(error, MR_ERROR_INPUT, "%s: a workbook must be unpacked first", file->path);
    if (file->size == 0)
        return mr_fail(error, MR_ERROR_INPUT, "%s has no bytes, so it is no workbook", file->path);
    if (mr_storage_find(file->path, &storage, error) != 0 ||
        storage->read(file, 0, start, bytes.size, error) != 0)
        return -1;
    if (mr_slice_skip(&bytes, "PK"))
        return 0;
    return mr_refuse_binary(file->path, bytes, error) != 0
               ? -1
               : mr_fail(error, MR_ERROR_INPUT,
                         "%s is not a workbook; if it is text, say --from csv", file->path);
}

int mr_workbook_open(struct mr_arena *arena, const struct mr_stored_file *file, const char *sheet,
                     struct mr_workbook *workbook, struct mr_error *error)
{
    struct loader loader = {arena, file, workbook, error};
    *workbook =
        (struct mr_workbook){.strings = mr_buffer_new(arena), .string_ends = mr_buffer_new(arena)};
    mr_buffer_reserve(workbook->strings, 0);
    if (check_start(file, error) != 0 || list_sheets(&loader) != 0 ||
        choose_sheet(&loader, sheet) != 0 ||
        walk(&loader, find_part(&loader, "/styles", NULL), (struct mr_xml_part){note_style}) != 0)
        return -1;
    return walk(&loader, find_part(&loader, "/sharedStrings", NULL),
                (struct mr_xml_part){start_string, end_string});
}

bool mr_workbook_string(const struct mr_workbook *workbook, uint64_t index, struct mr_slice *text)
{
    const uint32_t *ends = (const uint32_t *)workbook->string_ends->data;
    if (index >= workbook->string_ends->size / sizeof *ends)
        return false;
    const char *strings = workbook->strings->data;
    *text = mr_slice_between(strings + (index > 0 ? ends[index - 1] : 0), strings + ends[index]);
    return true;
}
