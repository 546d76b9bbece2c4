#include "jobs/operators/parts.h"

#define PART_TEXT_SIZE MR_MIB

static size_t text_size(const struct mr_chunk *chunk, size_t first, size_t end)
{
    const struct mr_selection selection = chunk->selection;
    size_t size = 0;
    for (size_t column = 0; column < chunk->width; column++) {
        const struct mr_vector vector = chunk->vectors[column];
        for (size_t i = first; vector.form == MR_FORM_TEXTS && i < end; i++) {
            size_t row = mr_selected_row(selection, i);
            size += mr_is_null(&vector, row) ? 0 : vector.texts[row].size;
        }
    }
    return size;
}

size_t mr_part_length(const struct mr_chunk *chunk, size_t first)
{
    size_t end = first, count = chunk->selection.count;
    if (first == 0 && text_size(chunk, 0, count) <= PART_TEXT_SIZE)
        return count;
    for (size_t size = 0; end < count && size < PART_TEXT_SIZE; end++)
        size += text_size(chunk, end, end + 1);
    return end - first;
}

int mr_push_in_parts(struct mr_operator *self, struct mr_chunk chunk)
{
    uint16_t room[MR_CHUNK_ROWS];
    struct mr_chunk part = chunk;
    int status = 0;
    for (size_t first = 0; status == 0 && first < chunk.selection.count;
         first += part.selection.count) {
        part.selection =
            mr_selection_part(chunk.selection, first, mr_part_length(&chunk, first), room);
        status = mr_push_on(self, part);
    }
    return status;
}
