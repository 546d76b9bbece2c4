#include "worker/shuffle/client.h"

/* Enough to hide the handshakes and one slow worker. Each holds a chunk on either side. */
enum { DOWNLOADS_AT_ONCE = 4 };

#define RUN_SIZE_MAX ((uint64_t)1 << 48)

struct download {
    struct fetch *fetch;
    const struct mr_remote_runs *wanted;
    struct mr_connection *connection; /* NULL while there is no download here */
    uint64_t next, end; /* the part of the inbox that its latest run has yet to fill */
    bool has_ended;
};

struct fetch {
    const struct mr_shuffle_client *shuffle;
    struct mr_inbox *into;
    mr_map_outputs *unfetched;
    struct mr_error *error; /* the inbox's too */
    bool has_failed;
    struct download downloads[DOWNLOADS_AT_ONCE];
};

/* For when the error has been set. The other downloads end too. */
static void give_up(struct download *download)
{
    struct fetch *fetch = download->fetch;
    const struct mr_holder *holder = download->wanted->holder;
    fetch->has_failed = true;
    mr_error_prefix(fetch->error, "cannot fetch runs from %s at %s", holder->name, holder->address);
    if (fetch->error->kind != MR_ERROR_SYSTEM) /* else it is our own disk's, or one output's */
        *fetch->unfetched = download->wanted->request.outputs;
    for (size_t i = 0; i < DOWNLOADS_AT_ONCE; i++)
        if (fetch->downloads[i].connection != NULL)
            mr_connection_close(fetch->downloads[i].connection, NULL);
}

static int refuse_answer(const struct download *download)
{
    return mr_fail(download->fetch->error, MR_ERROR_NETWORK, "its answer is malformed");
}

/* Takes as many of the bytes as the latest run lacks. */
static int fill_run(struct download *download, struct mr_slice *bytes)
{
    uint64_t offset = download->next;
    struct mr_slice taken = {bytes->data, MR_MIN(bytes->size, download->end - offset)};
    *bytes = mr_slice_from(*bytes, taken.size);
    download->next += taken.size;
    return mr_inbox_put(download->fetch->into, offset, taken);
}

static int start_run(struct download *download, const struct mr_run_head *head)
{
    const mr_map_outputs *outputs = &download->wanted->request.outputs;
    struct mr_inbox *inbox = download->fetch->into;
    if (download->next < download->end || head->output >= outputs->count ||
        head->size > RUN_SIZE_MAX)
        return refuse_answer(download);
    struct mr_run run = {.size = head->size,
                         .origin = &outputs->items[head->output],
                         .place = head->place,
                         .largest_block = head->largest_block,
                         .shared_size = head->shared_size};
    download->next = inbox->size;
    download->end = inbox->size + head->size;
    return mr_inbox_expect(inbox, (struct mr_partition_run){run, head->partition});
}

static int take_failure(struct download *download, const struct mr_run_data *chunk)
{
    const mr_map_outputs *outputs = &download->wanted->request.outputs;
    if (chunk->failed_output >= outputs->count)
        return refuse_answer(download);
    *download->fetch->unfetched = (mr_map_outputs){&outputs->items[chunk->failed_output], 1};
    return mr_fail(download->fetch->error, MR_ERROR_SYSTEM, "%s", chunk->failure);
}

static int take_chunk(struct download *download, const struct mr_run_data *chunk)
{
    struct mr_slice bytes = chunk->bytes;
    if (chunk->failure != NULL)
        return take_failure(download, chunk);
    if (bytes.size > 0 && fill_run(download, &bytes) != 0)
        return -1;
    MR_EACH(head, chunk->runs)
        if (start_run(download, head) != 0 || (bytes.size > 0 && fill_run(download, &bytes) != 0))
            return -1;
    if (bytes.size > 0 || (chunk->is_last && download->next < download->end))
        return refuse_answer(download);
    download->has_ended = chunk->is_last;
    return 0;
}

static void on_frame(void *owner, struct mr_slice frame)
{
    struct download *download = owner;
    struct mr_arena arena = {0};
    struct mr_message message;
    if (mr_message_unpack(&arena, frame, &message, download->fetch->error) != 0 ||
        (message.type == MR_MESSAGE_RUNS ? take_chunk(download, message.body)
                                         : refuse_answer(download)) != 0)
        give_up(download);
    else if (download->has_ended)
        mr_connection_close(download->connection, NULL);
    mr_arena_free(&arena);
}

static void on_ready(void *owner)
{
    struct download *download = owner;
    mr_connection_set_patience(download->connection, download->fetch->shuffle->client->patience);
    mr_connection_send(download->connection, MR_MESSAGE_FETCH, &download->wanted->request);
}

static void on_closed(void *owner, const struct mr_error *why)
{
    struct download *download = owner;
    download->connection = NULL;
    if (download->has_ended || download->fetch->has_failed)
        return;
    *download->fetch->error = *why;
    give_up(download);
}

static void start(struct fetch *fetch, struct download *download,
                  const struct mr_remote_runs *wanted)
{
    static const struct mr_connection_handlers handlers = {on_ready, on_frame, NULL, on_closed};
    struct mr_client *client = fetch->shuffle->client;
    struct mr_address address;
    *download = (struct download){fetch, wanted};
    if (mr_address_parse(wanted->holder->address, MR_WORKER_PORT, &address, fetch->error) != 0) {
        give_up(download);
        return;
    }
    uv_update_time(&client->loop);
    download->connection = mr_connection_new(&client->loop, &handlers, download);
    mr_connection_dial(download->connection, &address, fetch->shuffle->tls);
    if (client->patience > 0)
        mr_connection_set_patience(download->connection, client->patience);
}

/* Starts what there is room for. False if no download is left. */
static bool start_more(struct fetch *fetch, mr_remote_runs_list *waiting)
{
    bool is_busy = false;
    for (size_t i = 0; i < DOWNLOADS_AT_ONCE; i++) {
        struct download *download = &fetch->downloads[i];
        if (download->connection == NULL && waiting->count > 0 && !fetch->has_failed) {
            start(fetch, download, waiting->items++);
            waiting->count--;
        }
        is_busy |= download->connection != NULL;
    }
    return is_busy;
}

int mr_shuffle_fetch(const struct mr_shuffle_client *shuffle, mr_remote_runs_list wanted,
                     struct mr_inbox *into, mr_map_outputs *unfetched, struct mr_error *error)
{
    struct fetch fetch = {shuffle, into, unfetched, error};
    while (start_more(&fetch, &wanted)) {
        uv_run(&shuffle->client->loop, UV_RUN_ONCE);
        shuffle->engine->progress(shuffle->engine->owner);
    }
    return fetch.has_failed ? -1 : 0;
}
