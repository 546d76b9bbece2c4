#include "common/format/text/names.h"

#include "common/text/utf8.h"

#define NOWHERE SIZE_MAX

/* Some exporters put a backtick before every cell, the header's too. */
static struct mr_slice name_in(struct mr_slice cell)
{
    cell = mr_slice_trim(cell);
    if (cell.size > 0 && cell.data[cell.size - 1] != '`')
        mr_slice_skip(&cell, "`");
    return cell;
}

mr_texts mr_header_names(struct mr_arena *arena, const struct mr_sample_row *row, size_t width)
{
    mr_texts names = {0};
    for (size_t i = 0; i < width; i++)
        *MR_PUSH(arena, names) =
            mr_arena_copy(arena, i < row->cells.count ? name_in(row->cells.items[i]) : MR_EMPTY);
    return names;
}

mr_texts mr_given_names(const struct mr_expectation *expected)
{
    return expected->format->columns.count > 0 ? expected->format->columns
                                               : expected->default_columns;
}

static bool is_name(struct mr_slice cell, const char *name)
{
    return mr_utf8_equal_ignoring_case(name_in(cell), mr_slice_of(name));
}

static size_t position_of(const struct mr_sample_row *row, const char *name, size_t likely)
{
    if (likely < row->cells.count && is_name(row->cells.items[likely], name))
        return likely;
    for (size_t i = 0; i < row->cells.count; i++)
        if (is_name(row->cells.items[i], name))
            return i;
    return NOWHERE;
}

/* `Unit_Price (€)` is `unitprice`. */
static bool is_synonym(struct mr_slice cell, const char *synonyms)
{
    char plain[64];
    size_t size = 0;
    for (cell = name_in(cell); cell.size > 0 && size < sizeof plain;
         cell = mr_slice_from(cell, 1)) {
        if (mr_slice_skip(&cell, "(") || mr_slice_skip(&cell, "（"))
            break;
        char byte = cell.data[0];
        if (byte != ' ' && byte != '_' && byte != '-' && byte != '.' && byte != '#')
            plain[size++] = mr_ascii_lower(byte);
    }
    if (memmem(synonyms, strlen(synonyms), plain, size) == NULL)
        return false;
    for (const char *end = synonyms; *end != '\0'; synonyms = end + 1) {
        end = strchrnul(synonyms, '|');
        if (mr_slice_equal((struct mr_slice){plain, size}, mr_slice_between(synonyms, end)))
            return true;
    }
    return false;
}

/* Where the row has the given name itself, or else its only synonym. */
static size_t position_of_given(const struct mr_expectation *expected,
                                const struct mr_sample_row *row, size_t index)
{
    size_t position = position_of(row, mr_given_names(expected).items[index], index);
    if (position != NOWHERE || expected->format->columns.count > 0 || expected->synonyms.count == 0)
        return position;
    for (size_t i = 0; i < row->cells.count; i++) {
        if (!is_synonym(row->cells.items[i], expected->synonyms.items[index]))
            continue;
        if (position != NOWHERE)
            return NOWHERE;
        position = i;
    }
    return position;
}

bool mr_row_holds_given_names(const struct mr_expectation *expected,
                              const struct mr_sample_row *row, mr_texts *names)
{
    mr_texts given = mr_given_names(expected);
    for (size_t i = 0; i < given.count; i++) {
        size_t position = position_of_given(expected, row, i);
        if (position == NOWHERE)
            return false;
        if (names != NULL && position < names->count &&
            !is_name(row->cells.items[position], given.items[i]))
            names->items[position] = given.items[i];
    }
    return given.count > 0;
}

const char *mr_row_lacks_default_name(const struct mr_expectation *expected,
                                      const struct mr_sample_row *row)
{
    for (size_t i = 0; expected->format->columns.count == 0 && i < expected->default_columns.count;
         i++)
        if (position_of_given(expected, row, i) == NOWHERE)
            return expected->default_columns.items[i];
    return NULL;
}

/* A query's words are many, and any may be a value too: a row of numbers is not judged by them. */
static bool holds_mentioned_name(const struct mr_expectation *expected,
                                 const struct mr_sample_row *row)
{
    if (expected->format->columns.count > 0 || mr_row_holds_number(row))
        return false;
    MR_EACH(name, expected->mentioned)
        if (**name != '\0' && position_of(row, *name, 0) != NOWHERE)
            return true;
    return false;
}

bool mr_row_holds_used_names(const struct mr_expectation *expected, const struct mr_sample_row *row)
{
    if (expected->bind == NULL)
        return holds_mentioned_name(expected, row);
    struct mr_arena arena = {0};
    struct mr_layout layout = {.names = mr_given_names(expected),
                               .date_order = expected->format->date_order};
    unsigned char *uses;
    struct mr_error ignored;
    if (layout.names.count == 0)
        layout.names = mr_header_names(&arena, row, row->cells.count);
    layout.width = layout.names.count;
    bool holds = mr_expectation_bind(&arena, expected, &layout, &uses, &ignored) == 0;
    bool uses_names = false;
    for (size_t i = 0; holds && i < layout.width; i++) {
        if (!(uses[i] & MR_USED_BY_NAME))
            continue;
        uses_names = true;
        holds = i < row->cells.count && is_name(row->cells.items[i], layout.names.items[i]);
    }
    mr_arena_free(&arena);
    return holds && uses_names;
}
