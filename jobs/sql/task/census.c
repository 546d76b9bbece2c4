/* A summary is the measure, and then a hash for each folder. */
#include "jobs/sql/task/census.h"

#include "common/column/hash.h"
#include "common/format/parquet/measure.h"

enum { SLOTS = 1 << 17 };

struct mr_census {
    struct mr_measurer *measurer; /* or NULL */
    size_t width;                 /* of the parts */
    mr_texts partitioned_by;
    uint64_t *slots; /* the folders' hashes, and 0 where there is none */
    size_t folders;
};

struct mr_census *mr_census_new(struct mr_arena *arena, const struct mr_output *output)
{
    struct mr_census *census = MR_NEW(arena, struct mr_census);
    census->width = output->columns.count;
    census->partitioned_by = output->writing.partitioned_by;
    if (output->writing.form == MR_AS_PARQUET)
        census->measurer = mr_measurer_new(arena, output->columns);
    if (census->partitioned_by.count > 0)
        census->slots = MR_NEW_ARRAY(arena, uint64_t, SLOTS);
    return census;
}

static int add_folder(struct mr_census *census, uint64_t hash, struct mr_error *error)
{
    hash = MR_MAX(hash, 1);
    size_t slot = (hash * 0x9e3779b97f4a7c15U >> 32) % SLOTS;
    while (census->slots[slot] != 0 && census->slots[slot] != hash)
        slot = (slot + 1) % SLOTS;
    census->folders += census->slots[slot] == 0;
    census->slots[slot] = hash;
    if (census->folders <= MR_FOLDERS_MAX)
        return 0;
    return mr_fail(error, MR_ERROR_USAGE,
                   "--partition-by would make more folders than the limit of %d; choose columns "
                   "with fewer values, such as a month in place of a time",
                   MR_FOLDERS_MAX);
}

int mr_census_add(struct mr_census *census, const struct mr_chunk *chunk, struct mr_error *error)
{
    uint64_t hashes[MR_CHUNK_ROWS];
    if (census->measurer != NULL)
        mr_measurer_add(census->measurer,
                        &(struct mr_chunk){chunk->vectors, census->width, chunk->selection});
    if (census->partitioned_by.count == 0)
        return 0;
    for (size_t i = 0; i < census->partitioned_by.count; i++)
        mr_hash_vector(&chunk->vectors[census->width + i], chunk->selection, i == 0, hashes);
    for (size_t i = 0; i < chunk->selection.count; i++)
        if (add_folder(census, hashes[i], error) != 0)
            return -1;
    return 0;
}

struct mr_slice mr_census_measure(const struct mr_census *census)
{
    return census->measurer != NULL ? mr_measurer_result(census->measurer) : MR_EMPTY;
}

int mr_census_merge(struct mr_census *census, struct mr_slice summary, struct mr_error *error)
{
    if (census->measurer != NULL)
        mr_measurer_merge(census->measurer, summary);
    for (size_t at = mr_census_measure(census).size;
         census->slots != NULL && at + sizeof(uint64_t) <= summary.size; at += sizeof(uint64_t))
        if (add_folder(census, mr_load64(summary.data + at), error) != 0)
            return -1;
    return 0;
}

struct taker {
    struct mr_operator base;
    struct mr_stage_run *run;
    struct mr_census *census;
};

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    if (mr_census_add(((struct taker *)self)->census, chunk, self->context->error) != 0)
        return -1;
    return mr_push_on(self, *chunk);
}

static int finish(struct mr_operator *self)
{
    const struct taker *taker = (struct taker *)self;
    const uint64_t *slots = taker->census->slots;
    struct mr_buffer summary = {0};
    mr_buffer_append(&summary, mr_census_measure(taker->census));
    for (size_t slot = 0; slots != NULL && slot < SLOTS; slot++)
        if (slots[slot] != 0)
            mr_buffer_append(&summary,
                             (struct mr_slice){(const char *)&slots[slot], sizeof *slots});
    mr_stage_summarize(taker->run, mr_buffer_slice(&summary));
    mr_buffer_free(&summary);
    return mr_finish_next(self);
}

struct mr_operator *mr_census_taker_new(struct mr_operator_context *context,
                                        struct mr_stage_run *run, const struct mr_output *output,
                                        struct mr_operator *next)
{
    struct taker *taker = MR_NEW(context->arena, struct taker);
    *taker =
        (struct taker){{push, finish, next, context}, run, mr_census_new(context->arena, output)};
    return &taker->base;
}
