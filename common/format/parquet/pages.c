#include "common/format/parquet/pages.h"

#include <zlib.h>

#include "common/format/parquet/compression.h"

#define FETCH_BYTES (64 * MR_KIB)
#define HEADER_SIZE_MAX (16 * MR_MIB) /* its statistics may hold whole values */
#define USUAL_HEADER_SIZE 256

void mr_parquet_pages_start(struct mr_parquet_pages *pages, const struct mr_parquet_chunk *chunk)
{
    pages->codec = chunk->codec;
    pages->offset = chunk->offset;
    pages->end = chunk->offset + chunk->size;
    pages->used = pages->fetched.size = 0;
}

static struct mr_slice at_hand(const struct mr_parquet_pages *pages)
{
    return mr_slice_from(mr_buffer_slice(&pages->fetched), pages->used);
}

/* Has `size` bytes at hand, or all up to the footer. It reads ahead only within the chunk, but
 * goes past its end if it must, since old writers understated a chunk's size. */
static int fetch(struct mr_parquet_pages *pages, size_t size, struct mr_error *error)
{
    const struct mr_parquet_file *file = pages->file;
    if (at_hand(pages).size >= size)
        return 0;
    mr_buffer_consume(&pages->fetched, pages->used);
    pages->used = 0;
    size_t needed = size - pages->fetched.size,
           ahead = MR_MAX(FETCH_BYTES, file->storage->read_ahead / 4);
    uint64_t in_chunk = pages->end - MR_MIN(pages->offset, pages->end);
    size_t wanted = MR_MAX(needed, MR_MIN(MR_MAX(ahead, needed + USUAL_HEADER_SIZE), in_chunk));
    size_t step = MR_MIN(wanted, file->data_end - pages->offset);
    char *room = mr_buffer_reserve(&pages->fetched, step);
    if (step > 0 && file->storage->read(file->stored, pages->offset, room, step, error) != 0)
        return -1;
    pages->fetched.size += step;
    pages->offset += step;
    return 0;
}

/* Once the page that was fetched last is no longer needed as it is stored. */
static void keep_only_what_is_ahead(struct mr_parquet_pages *pages)
{
    if (!pages->is_frugal || pages->used < MR_MAX(FETCH_BYTES, at_hand(pages).size))
        return;
    struct mr_buffer ahead = {0};
    mr_buffer_append(&ahead, at_hand(pages));
    mr_buffer_free(&pages->fetched);
    pages->fetched = ahead;
    pages->used = 0;
}

/* Nothing tells a header's size but reading it. */
static int take_header(struct mr_parquet_pages *pages, struct mr_thrift_struct *header,
                       struct mr_error *error)
{
    for (size_t size = 1; size <= HEADER_SIZE_MAX; size = 2 * at_hand(pages).size) {
        if (fetch(pages, size, error) != 0)
            return -1;
        struct mr_slice rest = at_hand(pages);
        if (mr_thrift_take(&rest, header)) {
            pages->used = pages->fetched.size - rest.size;
            return 0;
        }
        if (at_hand(pages).size < size)
            break;
    }
    return mr_parquet_damaged(error, "a page's header is malformed");
}

static int check_size(const struct mr_parquet_pages *pages, uint64_t size, struct mr_error *error)
{
    if (size > MR_PARQUET_PAGE_SIZE_MAX)
        return mr_fail(error, MR_ERROR_INPUT,
                       "a page is damaged, or larger than the limit of %zu MiB",
                       MR_PARQUET_PAGE_SIZE_MAX / MR_MIB);
    if (pages->budget != NULL && size > pages->budget->limit)
        return mr_fail(error, MR_ERROR_USAGE, "a page of %zu MiB needs a worker with more --memory",
                       (size_t)size / MR_MIB);
    return 0;
}

static int take_body(struct mr_parquet_pages *pages, const struct mr_thrift_struct *header,
                     struct mr_slice *body, struct mr_error *error)
{
    uint64_t size = (uint64_t)header->at[PAGE_STORED_SIZE].integer;
    if (check_size(pages, size, error) != 0 ||
        check_size(pages, (uint64_t)header->at[PAGE_EXPANDED_SIZE].integer, error) != 0 ||
        fetch(pages, size, error) != 0)
        return -1;
    if (at_hand(pages).size < size)
        return mr_parquet_damaged(error, "a page is cut short");
    *body = (struct mr_slice){at_hand(pages).data, size};
    pages->used += size;
    const struct mr_thrift_value *crc = &header->at[PAGE_CRC];
    if (crc->is_present && crc32_z(0, (const Bytef *)body->data, size) != (uint32_t)crc->integer)
        return mr_parquet_damaged(error, "a page's checksum is wrong");
    return 0;
}

static int expand(struct mr_parquet_pages *pages, struct mr_slice *bytes, size_t size,
                  struct mr_error *error)
{
    if (pages->codec == CODEC_NONE || bytes->size == 0)
        return 0;
    struct mr_slice stored = *bytes;
    char *room = mr_buffer_reserve(&pages->expanded, size);
    *bytes = (struct mr_slice){room, size};
    return size > 0 ? mr_parquet_expand(pages->codec, stored, room, size, error) : 0;
}

static bool take_levels(struct mr_slice *from, uint64_t size, struct mr_slice *levels)
{
    if (size > from->size)
        return false;
    *levels = (struct mr_slice){from->data, size};
    *from = mr_slice_from(*from, size);
    return true;
}

/* The encoding that is named for levels which are absent means nothing. */
static int take_sized_levels(struct mr_slice *from, unsigned greatest, int64_t encoding,
                             struct mr_slice *levels, struct mr_error *error)
{
    struct mr_slice size;
    if (greatest == 0)
        return 0;
    if (encoding != ENCODING_RLE)
        return mr_fail(error, MR_ERROR_INPUT,
                       "minimr cannot read its levels' encoding, BIT_PACKED");
    if (!take_levels(from, sizeof(uint32_t), &size) ||
        !take_levels(from, le32toh(mr_load32(size.data)), levels))
        return mr_parquet_damaged(error, "a page's levels are cut short");
    return 0;
}

static int open_first_version(struct mr_parquet_pages *pages, const struct mr_thrift_struct *data,
                              size_t size, struct mr_parquet_page *page, struct mr_error *error)
{
    page->count = (uint64_t)data->at[DATA_VALUES].integer;
    page->encoding = data->at[DATA_ENCODING].integer;
    if (expand(pages, &page->values, size, error) != 0)
        return -1;
    if (page->values.data == pages->expanded.data)
        keep_only_what_is_ahead(pages);
    if (page->is_dictionary)
        return 0;
    if (take_sized_levels(&page->values, pages->leaf->repetition,
                          data->at[DATA_REPETITION_ENCODING].integer, &page->repetitions,
                          error) != 0)
        return -1;
    return take_sized_levels(&page->values, pages->leaf->definition,
                             data->at[DATA_DEFINITION_ENCODING].integer, &page->definitions, error);
}

/* Its levels are never compressed. */
static int open_second_version(struct mr_parquet_pages *pages, const struct mr_thrift_struct *data,
                               size_t size, struct mr_parquet_page *page, struct mr_error *error)
{
    page->count = (uint64_t)data->at[V2_VALUES].integer;
    page->encoding = data->at[V2_ENCODING].integer;
    if (!take_levels(&page->values, (uint64_t)data->at[V2_REPETITIONS_SIZE].integer,
                     &page->repetitions) ||
        !take_levels(&page->values, (uint64_t)data->at[V2_DEFINITIONS_SIZE].integer,
                     &page->definitions) ||
        page->repetitions.size + page->definitions.size > size)
        return mr_parquet_damaged(error, "a page's levels are cut short");
    if (data->at[V2_IS_COMPRESSED].is_present && data->at[V2_IS_COMPRESSED].integer == 0)
        return 0;
    return expand(pages, &page->values, size - page->repetitions.size - page->definitions.size,
                  error);
}

int mr_parquet_pages_next(struct mr_parquet_pages *pages, struct mr_parquet_page *page,
                          struct mr_error *error)
{
    for (;;) {
        struct mr_thrift_struct header;
        *page = (struct mr_parquet_page){0};
        if (take_header(pages, &header, error) != 0)
            return -1;
        int64_t kind = header.at[PAGE_KIND].integer;
        size_t size = (size_t)header.at[PAGE_EXPANDED_SIZE].integer;
        page->is_dictionary = kind == DICTIONARY_PAGE;
        /* Now, since fetching the body may move the header's bytes. */
        struct mr_thrift_struct data =
            mr_thrift_open(&header.at[page->is_dictionary ? PAGE_DICTIONARY
                                      : kind == DATA_PAGE ? PAGE_DATA
                                                          : PAGE_DATA_V2]);
        if (take_body(pages, &header, &page->values, error) != 0)
            return -1;
        if (kind == DATA_PAGE_V2)
            return open_second_version(pages, &data, size, page, error);
        if (kind == DATA_PAGE || page->is_dictionary)
            return open_first_version(pages, &data, size, page, error);
        if (kind != INDEX_PAGE)
            return mr_parquet_damaged(error, "a page is of no known kind");
    }
}

void mr_parquet_pages_drop(struct mr_parquet_pages *pages)
{
    keep_only_what_is_ahead(pages);
    if (pages->is_frugal)
        mr_buffer_free(&pages->expanded);
}

void mr_parquet_pages_free(struct mr_parquet_pages *pages)
{
    mr_buffer_free(&pages->fetched);
    mr_buffer_free(&pages->expanded);
}
