#include "jobs/operators/sort/top_filter.h"

#include "jobs/operators/sort/score.h"

struct mr_top_filter {
    struct mr_key_field key;
    size_t limit;
    uint64_t *lowest;
    uint64_t scores[MR_CHUNK_ROWS];
    uint16_t kept[MR_CHUNK_ROWS];
};

struct mr_top_filter *mr_top_filter_new(struct mr_arena *arena, struct mr_key_field key,
                                        size_t limit)
{
    struct mr_top_filter *filter = MR_NEW(arena, struct mr_top_filter);
    filter->key = key;
    filter->limit = limit;
    filter->lowest = MR_NEW_ARRAY(arena, uint64_t, limit);
    memset(filter->lowest, 0xff, limit * sizeof *filter->lowest);
    return filter;
}

struct mr_selection mr_top_filter_apply(struct mr_top_filter *filter, const struct mr_chunk *chunk)
{
    const uint64_t *scores = filter->scores;
    size_t count = chunk->selection.count, kept = 0;
    if (!mr_score_rows(filter->key, chunk, filter->scores))
        return chunk->selection;
    /* From the better end, since a log is often in order and its latest rows are wanted. */
    bool is_falling = count > 0 && scores[count - 1] < scores[0];
    for (size_t i = 0; i < count; i++)
        mr_score_offer(filter->lowest, filter->limit, scores[is_falling ? count - 1 - i : i]);
    for (size_t i = 0; i < count; i++) {
        filter->kept[kept] = (uint16_t)mr_selected_row(chunk->selection, i);
        kept += scores[i] <= filter->lowest[0];
    }
    return (struct mr_selection){filter->kept, kept};
}
