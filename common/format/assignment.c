/* How a table reaches its tasks: its files by way of a stage, and its columns packed. */
#include "common/format/survey.h"
#include "common/graph/splits.h"
#include "common/storage/schemas.h"

/* The files that may hold rows, with their layouts. */
static int filled_files(struct mr_arena *arena, const struct mr_table *table,
                        mr_table_files *filled, mr_texts *notes, struct mr_error *error)
{
    struct mr_inspection inspection = {arena, table->source, table->files, .notes = notes};
    if (!table->is_inspected) {
        inspection.files = (mr_table_files){0};
        MR_EACH(file, table->files)
            *MR_PUSH(arena, inspection.files) = *file;
        if (table->format->inspect(&inspection, error) != 0)
            return -1;
    }
    *filled = (mr_table_files){0};
    MR_EACH(file, inspection.files)
        if (!file->is_empty)
            *MR_PUSH(arena, *filled) = *file;
    return 0;
}

const struct mr_table *mr_table_to_survey(struct mr_arena *arena, const struct mr_table *table)
{
    if (table->is_inspected)
        return table;
    struct mr_table *readable = MR_NEW(arena, struct mr_table);
    *readable = *table;
    readable->files = (mr_table_files){0};
    readable->excuses_files = true;
    MR_EACH(file, table->files) {
        struct mr_arena scratch = {0};
        struct mr_table_file copy = *file;
        struct mr_inspection inspection = {
            &scratch, table->source, {&copy, 1}, .notes = &(mr_texts){0}};
        struct mr_error error;
        if (table->format->inspect(&inspection, &error) == 0 || !mr_blames_file(&error))
            *MR_PUSH(arena, readable->files) = *file;
        mr_arena_free(&scratch);
    }
    return readable;
}

static size_t add_layout(struct mr_arena *arena, const struct mr_layout *layout,
                         struct mr_name_index *known, mr_slices *layouts)
{
    struct mr_buffer buffer = {0};
    if (layout != NULL)
        mr_schema_pack("layout", &mr_layout_schema, layout, &buffer);
    struct mr_slice packed = mr_buffer_slice(&buffer);
    size_t place = mr_name_find(known, packed);
    if (place == MR_NO_NAME) {
        packed.data = mr_arena_copy(arena, packed);
        place = mr_name_add(arena, known, packed, layouts->count);
        *MR_PUSH(arena, *layouts) = packed;
    }
    mr_buffer_free(&buffer);
    return place;
}

int mr_table_assign(struct mr_arena *arena, const struct mr_table *table, struct mr_stage *stage,
                    mr_texts *notes, struct mr_error *error)
{
    mr_table_files files;
    struct mr_name_index known = {0};
    if (filled_files(arena, table, &files, notes, error) != 0)
        return -1;
    size_t layout = 0;
    MR_EACH(file, files) {
        if (file == files.items || file->layout != file[-1].layout)
            layout = add_layout(arena, file->layout, &known, &stage->layouts);
        *MR_PUSH(arena, stage->files) =
            (struct mr_stage_file){file->stored, layout, file->can_be_cut};
    }
    return 0;
}

int mr_table_split_of(struct mr_arena *arena, mr_stage_files files, mr_slices layouts,
                      struct mr_range range, struct mr_table_split *split, struct mr_error *error)
{
    struct mr_layout **unpacked = MR_NEW_ARRAY(arena, struct mr_layout *, layouts.count);
    *split = (struct mr_table_split){.range = range};
    MR_EACH(file, files) {
        if (file->layout >= layouts.count)
            return mr_fail(error, MR_ERROR_SYSTEM, "%s came without its layout", file->stored.path);
        struct mr_slice packed = layouts.items[file->layout];
        struct mr_layout **layout = &unpacked[file->layout];
        if (*layout == NULL && packed.size > 0) {
            *layout = MR_NEW(arena, struct mr_layout);
            if (mr_schema_unpack(arena, packed, &mr_layout_schema, *layout, error) != 0)
                return -1;
        }
        *MR_PUSH(arena, split->files) = (struct mr_table_file){file->stored, *layout};
    }
    return 0;
}

/* The table's bytes are cut into equal steps, and a split starts at each step. */
int mr_table_sample(struct mr_arena *arena, const struct mr_table *table, size_t count,
                    mr_table_splits *splits, struct mr_error *error)
{
    mr_table_files files;
    mr_texts notes = {0};
    if (filled_files(arena, table, &files, &notes, error) != 0)
        return -1;
    uint64_t step = table->bytes / MR_MAX(count, 1) + 1, next = 0, passed = 0;
    *splits = (mr_table_splits){0};
    MR_EACH(file, files) {
        uint64_t size = file->stored.size, start = passed;
        file->stored.checksum = 0;
        passed += mr_file_weight(&file->stored);
        for (bool is_first = true; next < passed; next += step, is_first = false) {
            struct mr_range range = {next - start, MR_MIN(next - start + step, size)};
            if (is_first) /* a small file may have no record that starts after its first byte */
                range = (struct mr_range){0, file->can_be_cut ? range.end : size};
            if (is_first || file->can_be_cut)
                *MR_PUSH(arena, *splits) = (struct mr_table_split){{file, 1}, range};
        }
    }
    return 0;
}

void mr_pack_table(struct mr_buffer *into, const struct mr_table *table)
{
    mr_pack_number(into, table->options.from);
    mr_pack_number(into, table->options.date_order);
    mr_pack_number(into, table->options.union_by_name);
    mr_pack_text(into, table->options.time_zone);
    mr_pack_text(into, table->options.sheet);
    mr_pack_number(into, table->is_certain);
    mr_pack_number(into, table->excuses_files);
    mr_pack_number(into, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct mr_column_facts *facts = &table->facts[i];
        mr_pack_bytes(into, mr_slice_of(table->columns.items[i].name));
        mr_pack_type(into, table->columns.items[i].type);
        mr_pack_number(into, facts->origin);
        mr_pack_number(into, facts->is_declared);
        mr_pack_number(into, facts->is_recorded);
        mr_pack_number(into, facts->usual_kind);
        mr_pack_text(into, facts->two_spellings);
        mr_pack_number(into, facts->currency);
    }
}

const struct mr_table *mr_unpack_table(struct mr_unpacker *from)
{
    struct mr_table *table = MR_NEW(from->arena, struct mr_table);
    table->options.from = (enum mr_input_kind)mr_unpack_at_most(from, MR_INPUT_XLSX);
    table->options.date_order = (enum mr_date_order)mr_unpack_at_most(from, MR_MONTH_FIRST);
    table->options.union_by_name = mr_unpack_number(from);
    table->options.time_zone = mr_unpack_text(from);
    table->options.sheet = mr_unpack_text(from);
    table->is_certain = mr_unpack_number(from);
    table->excuses_files = mr_unpack_number(from);
    table->format = mr_file_format_of(table->options.from);
    from->is_damaged |= table->format == NULL;
    size_t count = mr_unpack_count(from);
    table->columns = (mr_columns){MR_NEW_ARRAY(from->arena, struct mr_column, count), count};
    table->facts = MR_NEW_ARRAY(from->arena, struct mr_column_facts, count);
    for (size_t i = 0; i < count; i++) {
        struct mr_column_facts *facts = &table->facts[i];
        table->columns.items[i].name = mr_unpack_bytes(from).data;
        table->columns.items[i].type = mr_unpack_type(from);
        facts->origin = (enum mr_column_origin)mr_unpack_at_most(from, MR_FROM_FILENAME);
        facts->is_declared = mr_unpack_number(from);
        facts->is_recorded = mr_unpack_number(from);
        facts->usual_kind = (enum mr_type_kind)mr_unpack_at_most(from, MR_TYPE_MAP);
        facts->two_spellings = mr_unpack_text(from);
        facts->currency = (mr_currency)mr_unpack_at_most(from, UINT32_MAX);
    }
    return table;
}
