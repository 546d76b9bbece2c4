#include "worker/shuffle/client.h"

struct download {
    struct mr_arena *arena;
    const struct mr_fetch *request;
    const struct mr_holder *holder;
    struct mr_inbox *into;
    mr_map_outputs *unfetched;
    bool has_ended;
};

static bool list_pieces(struct download *download, const struct mr_run_data *chunk)
{
    const mr_map_outputs *outputs = &download->request->outputs;
    uint64_t offset = download->into->size, end = offset + chunk->bytes.size;
    __typeof__(download->into->runs) *runs = &download->into->runs;
    MR_EACH(piece, chunk->pieces) {
        if (piece->output >= outputs->count || piece->size > end - offset ||
            (!piece->starts_run && runs->count == 0))
            return false;
        if (piece->starts_run)
            *MR_PUSH(download->arena, *runs) = (struct mr_partition_run){
                {NULL, offset, 0, &outputs->items[piece->output], piece->place}, piece->partition};
        runs->items[runs->count - 1].run.size += piece->size;
        offset += piece->size;
    }
    return offset == end && (chunk->failure == NULL || chunk->failed_output < outputs->count);
}

static int take_chunk(struct download *download, const struct mr_run_data *chunk,
                      struct mr_error *error)
{
    download->has_ended = chunk->is_last;
    if (!list_pieces(download, chunk))
        return mr_fail(error, MR_ERROR_NETWORK, "its answer is malformed");
    if (chunk->failure != NULL) {
        *MR_PUSH(download->arena, *download->unfetched) =
            download->request->outputs.items[chunk->failed_output];
        return mr_fail(error, MR_ERROR_SYSTEM, "%s", chunk->failure);
    }
    return mr_inbox_add(download->into, chunk->bytes);
}

static int download_all(const struct mr_shuffle_client *shuffle, struct download *download,
                        struct mr_error *error)
{
    struct mr_address address;
    if (mr_address_parse(download->holder->address, MR_WORKER_PORT, &address, error) != 0 ||
        mr_client_dial(shuffle->client, &address, shuffle->tls, error) != 0)
        return -1;
    int result = mr_client_send(shuffle->client, MR_MESSAGE_FETCH, download->request, error);
    while (result == 0 && !download->has_ended) {
        struct mr_arena arena = {0};
        struct mr_run_data *chunk;
        result =
            mr_client_receive(shuffle->client, &arena, MR_MESSAGE_RUNS, (void **)&chunk, error);
        if (result == 0)
            result = take_chunk(download, chunk, error);
        mr_arena_free(&arena);
        shuffle->engine->progress(shuffle->engine->owner);
    }
    return result;
}

int mr_shuffle_fetch(const struct mr_shuffle_client *shuffle, struct mr_arena *arena,
                     const struct mr_fetch *request, const struct mr_holder *holder,
                     struct mr_inbox *into, mr_map_outputs *unfetched, struct mr_error *error)
{
    struct download download = {arena, request, holder, into, unfetched};
    int result = download_all(shuffle, &download, error);
    mr_client_hang_up(shuffle->client);
    if (result == 0)
        return 0;
    if (error->kind != MR_ERROR_SYSTEM) /* else the fault is our own disk's, or one output's */
        *unfetched = request->outputs;
    return mr_fail_within(error, "cannot fetch runs from %s at %s", holder->name, holder->address);
}
