#include "common/format/parquet/leaf_reader.h"

#include "common/format/parquet/encodings.h"

enum { CODE_BITS_MAX = 32 };

static void release(void *object)
{
    struct mr_leaf_reader *reader = object;
    if (reader->budget != NULL)
        mr_budget_release(reader->budget, reader->reserved);
    mr_parquet_pages_free(&reader->pages);
    mr_parquet_values_free(&reader->values);
    mr_parquet_values_free(&reader->entries);
    mr_buffer_free(&reader->rewritten);
    mr_buffer_free(&reader->dictionary_page);
    mr_buffer_free(&reader->gathered);
}

struct mr_leaf_reader *mr_leaf_reader_new(struct mr_arena *arena,
                                          const struct mr_parquet_file *file, size_t leaf,
                                          size_t capacity, struct mr_zone *zone,
                                          struct mr_budget *budget)
{
    struct mr_leaf_reader *reader = MR_NEW(arena, struct mr_leaf_reader);
    const struct mr_parquet_leaf *described = &file->schema.leaves.items[leaf];
    *reader = (struct mr_leaf_reader){
        .definitions = MR_NEW_ARRAY(arena, uint32_t, capacity),
        .repetitions = MR_NEW_ARRAY(arena, uint32_t, capacity),
        .leaf = described,
        .budget = budget,
        .capacity = capacity,
        .pages = {file, described, budget},
        .values = {described, zone},
        .entries = {described, zone},
        .codes = MR_NEW_ARRAY(arena, uint32_t, capacity),
        .nulls = MR_NEW_ARRAY(arena, uint8_t, capacity),
    };
    mr_arena_defer(arena, release, reader);
    return reader;
}

void mr_leaf_reader_start(struct mr_leaf_reader *reader, const struct mr_parquet_chunk *chunk)
{
    mr_parquet_pages_start(&reader->pages, chunk);
    reader->left_in_chunk = chunk->values;
    reader->left_in_page = 0;
    reader->dictionary.count = 0;
}

/* A page cannot be spilled, so it is the operators that must make room. */
static void charge(struct mr_leaf_reader *reader)
{
    if (reader->budget == NULL)
        return;
    mr_budget_release(reader->budget, reader->reserved);
    reader->reserved = reader->pages.fetched.capacity + reader->pages.expanded.capacity +
                       reader->rewritten.capacity + reader->dictionary_page.capacity +
                       mr_parquet_values_size(&reader->entries);
    mr_budget_overdraw(reader->budget, reader->reserved);
}

static int load_dictionary(struct mr_leaf_reader *reader, const struct mr_parquet_page *page,
                           struct mr_error *error)
{
    static uint64_t serial;
    if (reader->leaf->physical == PHYSICAL_BOOLEAN ||
        (page->encoding != ENCODING_PLAIN && page->encoding != ENCODING_PLAIN_DICTIONARY))
        return mr_parquet_damaged(error, "a dictionary's values are not PLAIN");
    struct mr_slice plain = page->values;
    if (reader->leaf->physical >= PHYSICAL_BYTES) { /* its texts must outlast the page */
        reader->dictionary_page.size = 0;
        mr_buffer_append(&reader->dictionary_page, plain);
        plain = mr_buffer_slice(&reader->dictionary_page);
    }
    if (mr_parquet_values_take(&reader->entries, &plain, page->count, page->count, error) != 0)
        return -1;
    reader->dictionary =
        (struct mr_dictionary){reader->entries.vector.texts, page->count, ++serial, reader->codes};
    mr_parquet_pages_drop(&reader->pages);
    return 0;
}

static int start_booleans(struct mr_leaf_reader *reader, const struct mr_parquet_page *page,
                          struct mr_error *error)
{
    struct mr_slice runs = mr_slice_from(page->values, MR_MIN(sizeof(uint32_t), page->values.size));
    if (page->encoding != ENCODING_PLAIN && page->encoding != ENCODING_RLE)
        return mr_parquet_damaged(error, "its booleans are neither PLAIN nor RLE");
    reader->code_runs = page->encoding == ENCODING_RLE ? (struct mr_runs_reader){runs, 1}
                                                       : mr_runs_of_bits(page->values);
    return 0;
}

static int start_codes(struct mr_leaf_reader *reader, struct mr_slice runs, struct mr_error *error)
{
    unsigned width = runs.size > 0 ? (unsigned char)runs.data[0] : 0;
    reader->code_runs = (struct mr_runs_reader){mr_slice_from(runs, runs.size > 0), width};
    return width <= CODE_BITS_MAX ? 0 : mr_parquet_damaged(error, "a page's codes are too wide");
}

static int start_page(struct mr_leaf_reader *reader, const struct mr_parquet_page *page,
                      struct mr_error *error)
{
    const struct mr_parquet_leaf *leaf = reader->leaf;
    if (page->count > reader->left_in_chunk)
        return mr_parquet_damaged(error, "a page has more values than its column");
    reader->left_in_chunk -= page->count;
    reader->left_in_page = page->count;
    reader->definition_runs =
        (struct mr_runs_reader){page->definitions, mr_bits_needed(leaf->definition)};
    reader->repetition_runs =
        (struct mr_runs_reader){page->repetitions, mr_bits_needed(leaf->repetition)};
    reader->is_coded =
        page->encoding == ENCODING_PLAIN_DICTIONARY || page->encoding == ENCODING_RLE_DICTIONARY;
    reader->plain = page->values;
    if (leaf->physical == PHYSICAL_BOOLEAN)
        return start_booleans(reader, page, error);
    if (reader->is_coded)
        return start_codes(reader, page->values, error);
    if (page->encoding == ENCODING_PLAIN)
        return 0;
    if (mr_parquet_make_plain(page->encoding, leaf, page->values, page->count, &reader->rewritten,
                              error) != 0)
        return -1;
    reader->plain = mr_buffer_slice(&reader->rewritten);
    return 0;
}

int mr_leaf_reader_ready(struct mr_leaf_reader *reader, struct mr_error *error)
{
    while (reader->left_in_page == 0 && reader->left_in_chunk > 0) {
        struct mr_parquet_page page;
        if (mr_parquet_pages_next(&reader->pages, &page, error) != 0 ||
            (page.is_dictionary ? load_dictionary : start_page)(reader, &page, error) != 0)
            return -1;
        charge(reader);
    }
    return reader->left_in_page > 0;
}

/* Returns how many values are not NULL, or SIZE_MAX if the levels run out. */
static size_t read_levels(struct mr_leaf_reader *reader, size_t count)
{
    uint32_t greatest = reader->leaf->definition;
    if (reader->leaf->repetition > 0 &&
        !mr_runs_read(&reader->repetition_runs, reader->repetitions, count))
        return SIZE_MAX;
    if (greatest == 0 ||
        (!reader->needs_levels && mr_runs_skip_repeats(&reader->definition_runs, greatest, count)))
        return count;
    if (!mr_runs_read(&reader->definition_runs, reader->definitions, count))
        return SIZE_MAX;
    const uint32_t *restrict definitions = reader->definitions;
    uint8_t *restrict nulls = reader->nulls;
    uint32_t present = 0, is_too_deep = 0;
    for (size_t i = 0; i < count; i++) {
        nulls[i] = definitions[i] != greatest;
        present += definitions[i] == greatest;
        is_too_deep |= definitions[i] > greatest;
    }
    return is_too_deep ? SIZE_MAX : present;
}

/* Moves the values from the front to the rows that are not NULL, and zeroes those that are. */
MR_INLINE void spread(char *values, size_t size, const uint8_t *nulls, size_t present, size_t count)
{
    for (; count > present; count--) {
        if (nulls[count - 1])
            memset(values + (count - 1) * size, 0, size);
        else
            memcpy(values + (count - 1) * size, values + --present * size, size);
    }
}

MR_INLINE void gather(char *restrict to, const char *restrict entries, size_t size,
                      const uint32_t *restrict codes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, entries + codes[i] * size, size);
}

static int read_coded(struct mr_leaf_reader *reader, size_t present, size_t count,
                      struct mr_error *error)
{
    uint32_t *codes = reader->codes, entries = (uint32_t)reader->dictionary.count, is_unknown = 0;
    if (!mr_runs_read(&reader->code_runs, codes, present))
        return mr_parquet_damaged(error, "a page has too few values");
    for (size_t i = 0; i < present; i++)
        is_unknown |= codes[i] >= entries;
    if (is_unknown)
        return mr_parquet_damaged(error, "a code is not in its dictionary");
    spread((char *)codes, sizeof *codes, reader->nulls, present, count);
    struct mr_vector vector = reader->entries.vector;
    size_t size = mr_form_size(vector.form);
    char *to = mr_buffer_reserve(&reader->gathered, count * size);
    if (size == sizeof(int64_t))
        gather(to, vector.values, sizeof(int64_t), codes, count);
    else if (size == sizeof(struct mr_slice))
        gather(to, vector.values, sizeof(struct mr_slice), codes, count);
    else
        gather(to, vector.values, size, codes, count);
    vector.values = to;
    vector.dictionary = vector.form == MR_FORM_TEXTS ? &reader->dictionary : NULL;
    reader->vector = vector;
    return 0;
}

static bool unpack_booleans(struct mr_leaf_reader *reader, size_t count)
{
    char *bytes = mr_buffer_reserve(&reader->rewritten, count);
    reader->plain = (struct mr_slice){bytes, count};
    bool are_there = mr_runs_read(&reader->code_runs, reader->codes, count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (char)(reader->codes[i] != 0);
    return are_there;
}

static int read_plain(struct mr_leaf_reader *reader, size_t present, size_t count,
                      struct mr_error *error)
{
    if (reader->leaf->physical == PHYSICAL_BOOLEAN && !unpack_booleans(reader, present))
        return mr_parquet_damaged(error, "a page has too few values");
    if (mr_parquet_values_take(&reader->values, &reader->plain, present, count, error) != 0)
        return -1;
    reader->vector = reader->values.vector;
    size_t size = mr_form_size(reader->vector.form);
    if (size == sizeof(int64_t))
        spread(reader->vector.values, sizeof(int64_t), reader->nulls, present, count);
    else
        spread(reader->vector.values, size, reader->nulls, present, count);
    return 0;
}

static void find_missing_times(struct mr_leaf_reader *reader, size_t count)
{
    const struct mr_vector *vector = &reader->vector;
    uint8_t any = 0;
    for (size_t i = 0; i < count; i++) {
        if (vector->form == MR_FORM_TEXTS)
            reader->nulls[i] = vector->texts[i].size == 0;
        else if ((reader->nulls[i] = vector->integers[i] == MR_NOT_A_TIME))
            vector->integers[i] = 0;
        any |= reader->nulls[i];
    }
    reader->vector.nulls = any ? reader->nulls : NULL;
}

int mr_leaf_reader_read(struct mr_leaf_reader *reader, size_t count, struct mr_error *error)
{
    size_t present = read_levels(reader, count);
    if (present == SIZE_MAX)
        return mr_parquet_damaged(error, "a page's levels are too few or too deep");
    reader->left_in_page -= count;
    /* A chunk of nothing but NULLs may have no dictionary to look in. */
    if ((reader->is_coded && present > 0 ? read_coded : read_plain)(reader, present, count,
                                                                    error) != 0)
        return -1;
    if (reader->leaf->meaning == MEANS_NULL)
        reader->vector.nulls = memset(reader->nulls, 1, count);
    else if (mr_may_hold_not_a_time(reader->leaf))
        find_missing_times(reader, count);
    else if (present < count)
        reader->vector.nulls = reader->nulls;
    return 0;
}
