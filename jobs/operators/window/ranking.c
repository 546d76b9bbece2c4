/* The functions that say where a row stands in its partition. */
#include "jobs/operators/window/call.h"

struct ranking {
    struct mr_running_call base;
    int64_t dense_rank;
    struct mr_call_argument buckets;
    union {
        int64_t integers[MR_CHUNK_ROWS];
        double doubles[MR_CHUNK_ROWS];
    };
    uint8_t nulls[MR_CHUNK_ROWS];
};

/* The buckets that have one row more than the others come first. */
static uint64_t bucket_of(uint64_t row, uint64_t rows, uint64_t buckets)
{
    uint64_t size = rows / buckets, large = rows % buckets, in_large = large * (size + 1);
    return row < in_large ? row / (size + 1) : large + (row - in_large) / size;
}

static int evaluate_ntile(struct mr_running_call *self, const struct mr_window_batch *batch)
{
    struct ranking *ranking = (struct ranking *)self;
    self->result.nulls = NULL;
    for (size_t i = 0; i < batch->chunk.selection.count; i++) {
        struct mr_scalar wanted = mr_call_argument_at(&ranking->buckets, &batch->chunk, i);
        int64_t buckets = wanted.is_null ? 1 : mr_row_count_of(wanted.decimal);
        if (buckets <= 0)
            return mr_fail_at(self->scope->context->error, self->call->call.span, MR_ERROR_INPUT,
                              "ntile needs at least 1 bucket, not %lld", (long long)buckets);
        struct mr_row_range partition = batch->partitions[i];
        ranking->integers[i] =
            1 + (int64_t)bucket_of(batch->first + i - partition.begin,
                                   partition.end - partition.begin, (uint64_t)buckets);
        ranking->nulls[i] = wanted.is_null;
        if (wanted.is_null)
            self->result.nulls = ranking->nulls;
    }
    return 0;
}

static int evaluate(struct mr_running_call *self, const struct mr_window_batch *batch)
{
    struct ranking *ranking = (struct ranking *)self;
    enum mr_window_kind kind = self->call->function->kind;
    for (size_t i = 0; i < batch->chunk.selection.count; i++) {
        struct mr_row_range partition = batch->partitions[i], peers = batch->peers[i];
        uint64_t row = batch->first + i, rows = partition.end - partition.begin;
        switch (kind) {
        case MR_ROW_NUMBER:
            ranking->integers[i] = 1 + (int64_t)(row - partition.begin);
            break;
        case MR_RANK:
            ranking->integers[i] = 1 + (int64_t)(peers.begin - partition.begin);
            break;
        case MR_DENSE_RANK:
            ranking->dense_rank =
                row == partition.begin ? 1 : ranking->dense_rank + (row == peers.begin);
            ranking->integers[i] = ranking->dense_rank;
            break;
        case MR_PERCENT_RANK:
            ranking->doubles[i] =
                (double)(peers.begin - partition.begin) / (double)MR_MAX(rows - 1, 1);
            break;
        default: /* MR_CUME_DIST */
            ranking->doubles[i] = (double)(peers.end - partition.begin) / (double)rows;
        }
    }
    return 0;
}

struct mr_running_call *mr_ranking_new(struct mr_window_scope *scope,
                                       const struct mr_window_call *call)
{
    enum mr_window_kind kind = call->function->kind;
    bool counts_rows = kind == MR_PERCENT_RANK || kind == MR_CUME_DIST || kind == MR_NTILE;
    struct ranking *ranking = MR_NEW(scope->context->arena, struct ranking);
    ranking->base = (struct mr_running_call){
        kind == MR_NTILE ? evaluate_ntile : evaluate,
        scope,
        call,
        {.ahead = counts_rows ? MR_ALL_ROWS : 0, .has_last_peer = kind == MR_CUME_DIST},
        {mr_form_of(call->call.result.type), .values = ranking->integers}};
    ranking->buckets = mr_call_argument_of(scope, call, 0, mr_null_scalar(MR_TYPE(NUMBER)));
    return &ranking->base;
}
