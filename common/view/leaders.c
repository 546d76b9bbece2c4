#include "common/view/leaders.h"

#include <stdlib.h>

#include "common/format/text/line_buffer.h"
#include "common/format/text/splitter.h"
#include "common/storage/prefetch.h"
#include "common/value/number_text.h"

/* PLACES is the number of bars in files/charts.js. Computed columns come last in a row. */
enum { PLACES = 20, LAST_COLUMNS = 8, ROW_SIZE_MAX = 4096 };

struct entry {
    struct mr_decimal value;
    uint64_t row_number;
    struct mr_buffer *row;
};

struct ranking {
    size_t column;
    char mark;
    size_t count;
    struct entry entries[PLACES]; /* largest first; of equals, the earlier */
};

struct search {
    const struct mr_layout *layout;
    struct mr_splitter splitter;
    struct ranking rankings[LAST_COLUMNS];
    size_t ranking_count;
    uint64_t rows, bytes_left;
};

static void open_rankings(struct mr_arena *arena, struct search *search)
{
    const struct mr_layout *layout = search->layout;
    size_t width = MR_MAX(layout->width, 1);
    search->ranking_count = MR_MIN(width, LAST_COLUMNS);
    for (size_t i = 0; i < search->ranking_count; i++) {
        struct ranking *ranking = &search->rankings[i];
        ranking->column = width - 1 - i;
        ranking->mark =
            layout->width > 0 && mr_layout_mark(layout, ranking->column) == ',' ? ',' : '.';
        for (size_t place = 0; place < PLACES; place++)
            ranking->entries[place].row = mr_buffer_new(arena);
    }
}

/* False if the column cannot be ranked after all. */
static bool rank(struct ranking *ranking, struct mr_slice cell, struct mr_slice row,
                 uint64_t row_number)
{
    struct entry *entries = ranking->entries;
    struct entry entry = {.row_number = row_number, .row = entries[PLACES - 1].row};
    if (cell.size == 0)
        return true;
    if (mr_number_parse(cell, ranking->mark, &entry.value) != MR_NUMBER_OK)
        return false;
    size_t place = ranking->count;
    while (place > 0 && mr_decimal_compare(entry.value, entries[place - 1].value) > 0)
        place--;
    if (place == PLACES)
        return true;
    if (row.size > ROW_SIZE_MAX)
        return false;
    entry.row->size = 0;
    mr_buffer_append(entry.row, row);
    memmove(entries + place + 1, entries + place, (PLACES - 1 - place) * sizeof entry);
    entries[place] = entry;
    ranking->count = MR_MIN(ranking->count + 1, PLACES);
    return true;
}

static struct mr_slice cell_of(const struct search *search, size_t column)
{
    const struct mr_splitter *splitter = &search->splitter;
    struct mr_slice row = splitter->row;
    if (search->layout->width > 0)
        return column < splitter->count ? splitter->cells[column] : MR_EMPTY;
    const char *tab = memrchr(row.data, '\t', row.size);
    return tab != NULL ? mr_slice_between(tab + 1, row.data + row.size) : row;
}

/* Stops before a row whose quotes are still open at the text's end. */
static void rank_rows(struct search *search)
{
    struct mr_splitter *splitter = &search->splitter;
    struct mr_error fault;
    while (mr_splitter_left(splitter) > 0) {
        enum mr_row_status status = MR_ROW_READ;
        if (search->layout->width == 0)
            mr_splitter_take_line(splitter);
        else if ((status = mr_splitter_take_row(splitter, &fault)) == MR_ROW_OPEN)
            return;
        search->rows++;
        for (size_t i = search->ranking_count; status == MR_ROW_READ && i-- > 0;) {
            struct ranking *ranking = &search->rankings[i];
            if (!rank(ranking, cell_of(search, ranking->column), splitter->row, search->rows))
                *ranking = search->rankings[--search->ranking_count];
        }
    }
}

/* Returns 1 if the search ends before the part does. */
static int search_part(struct search *search, const struct mr_stored_file *part,
                       struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_line_buffer line_buffer;
    struct mr_range whole = {0, part->size};
    size_t kept = 0;
    int more =
        mr_line_buffer_open(&arena, part, whole, search->layout, &line_buffer, error) == 0 ? 1 : -1;
    while (more > 0 && (more = mr_line_buffer_advance(&line_buffer, kept, error)) > 0 &&
           search->bytes_left > 0 && search->ranking_count > 0) {
        search->bytes_left -= MR_MIN(search->bytes_left, line_buffer.text.size - kept);
        mr_splitter_start(&search->splitter, line_buffer.text);
        rank_rows(search);
        kept = mr_splitter_left(&search->splitter);
    }
    mr_arena_free(&arena);
    return line_buffer.is_overlong || (more == 0 && kept > 0) ? 1 : more;
}

static int search_parts(struct search *search, mr_stored_files parts, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_prefetch *prefetch = mr_prefetch_new(&arena);
    MR_EACH(part, parts)
        mr_prefetch_add_start(prefetch, part);
    int more = 0;
    for (size_t i = 0; more == 0 && i < parts.count; i++)
        more = search_part(search, mr_prefetch_take(prefetch, &parts.items[i], 0), error);
    mr_arena_free(&arena);
    return more;
}

/* Likewise. */
static int search_text(void *owner, struct mr_slice text)
{
    struct search *search = owner;
    if (search->bytes_left == 0 || search->ranking_count == 0)
        return 1;
    search->bytes_left -= MR_MIN(search->bytes_left, text.size);
    mr_splitter_start(&search->splitter, text);
    rank_rows(search);
    return 0;
}

static int compare_row_numbers(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    return (a->row_number > b->row_number) - (a->row_number < b->row_number);
}

/* A row that leads in several columns comes once. */
static struct mr_slice join_rows(struct mr_arena *arena, const struct search *search)
{
    struct entry all[LAST_COLUMNS * PLACES];
    size_t count = 0;
    for (size_t i = 0; i < search->ranking_count; i++)
        for (size_t place = 0; place < search->rankings[i].count; place++)
            all[count++] = search->rankings[i].entries[place];
    qsort(all, count, sizeof *all, compare_row_numbers);
    struct mr_buffer *text = mr_buffer_new(arena);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && all[i].row_number == all[i - 1].row_number)
            continue;
        mr_buffer_append(text, mr_buffer_slice(all[i].row));
        mr_buffer_append_byte(text, '\n');
    }
    return mr_buffer_slice(text);
}

int mr_leaders_find(struct mr_arena *arena, mr_stored_files parts,
                    const struct mr_result_rows *rows, const struct mr_layout *layout,
                    uint64_t size_max, struct mr_leaders *leaders, struct mr_error *error)
{
    struct search search = {layout, .bytes_left = size_max};
    open_rankings(arena, &search);
    int more = mr_splitter_open(arena, layout, &search.splitter, error);
    if (more == 0 && rows != NULL)
        more = mr_result_rows_visit_text(rows, search_text, &search, error);
    if (more == 0 && rows == NULL)
        more = search_parts(&search, parts, error);
    *leaders =
        (struct mr_leaders){join_rows(arena, &search), .among = search.rows, .is_whole = more == 0};
    for (size_t i = 0; i < search.ranking_count; i++)
        *MR_PUSH(arena, leaders->ranked) = MR_MAX(layout->width, 1) - 1 - search.rankings[i].column;
    return more < 0 ? -1 : 0;
}
