/* A chunk is read on libuv's threads, and the next only when the last has left, so a slow reducer
 * holds neither a thread nor more than one chunk. */
#include "worker/shuffle/server.h"

#include <fcntl.h>
#include <stdlib.h>

#include "worker/engine/engine.h"

#define CHUNK_BYTES (256 * MR_KIB)
#define COPY_PIECE_BYTES MR_MIB
enum { PARTITIONS_IN_A_CHUNK_MAX = 256, IDLE_MS = 600000 };

struct transfer {
    uv_work_t work;
    const struct mr_shuffle_server *server;
    struct mr_connection *connection; /* NULL once it has closed */
    bool is_reading;

    struct mr_arena arena;
    const struct mr_fetch *request; /* NULL when idle */
    size_t opened;                  /* the request's partitions, of each of its outputs in turn */
    uint64_t output, partition;     /* the last of those */
    struct mr_arena runs_arena;
    mr_runs runs;
    size_t next_run;
    uint64_t sent; /* of the next run */

    struct mr_arena chunk_arena;
    struct mr_run_data chunk;
    struct mr_buffer bytes;

    const struct mr_copy_request *copy;
    bool is_last_piece;
    const char *copy_failure;
};

static int open_next_partition(struct transfer *transfer, struct mr_error *error)
{
    const struct mr_fetch *request = transfer->request;
    struct mr_arena *arena = &transfer->runs_arena;
    transfer->output = transfer->opened / request->partition_count;
    transfer->partition = request->first_partition + transfer->opened++ % request->partition_count;
    mr_arena_free(arena);
    transfer->runs = (mr_runs){0};
    transfer->next_run = 0;
    const char *path = mr_runs_path(arena, transfer->server->work_folder, request->job,
                                    request->outputs.items[transfer->output].serial);
    return mr_runs_find(arena, path, transfer->partition, NULL, &transfer->runs, error);
}

static int read_piece(struct transfer *transfer, struct mr_error *error)
{
    const struct mr_run *run = &transfer->runs.items[transfer->next_run];
    size_t size = MR_MIN(run->size - transfer->sent, CHUNK_BYTES - transfer->bytes.size);
    struct mr_file file;
    if (mr_file_open(&file, run->path, O_RDONLY, error) != 0)
        return -1;
    int result = mr_file_read(&file, run->offset + transfer->sent,
                              mr_buffer_reserve(&transfer->bytes, size), size, error);
    mr_file_close(&file);
    if (result != 0)
        return -1;
    if (transfer->sent == 0)
        *MR_PUSH(&transfer->chunk_arena, transfer->chunk.runs) =
            (struct mr_run_head){transfer->output, transfer->partition, run->place,
                                 run->size,        run->largest_block,  run->shared_size};
    transfer->bytes.size += size;
    transfer->sent = (transfer->sent + size) % run->size;
    transfer->next_run += transfer->sent == 0;
    return 0;
}

static void read_chunk(uv_work_t *work)
{
    struct transfer *transfer = work->data;
    struct mr_run_data *chunk = &transfer->chunk;
    size_t limit = transfer->opened + PARTITIONS_IN_A_CHUNK_MAX;
    size_t all = transfer->request->outputs.count * transfer->request->partition_count;
    struct mr_error error;
    while (!chunk->is_last && transfer->bytes.size < CHUNK_BYTES && transfer->opened < limit) {
        bool has_run = transfer->next_run < transfer->runs.count;
        chunk->is_last = !has_run && transfer->opened == all;
        if (!chunk->is_last &&
            (has_run ? read_piece : open_next_partition)(transfer, &error) != 0) {
            chunk->failure = mr_arena_text(&transfer->chunk_arena, error.message);
            chunk->failed_output = transfer->output;
            chunk->is_last = true;
        }
    }
    chunk->bytes = mr_buffer_slice(&transfer->bytes);
}

static void free_transfer(struct transfer *transfer)
{
    mr_arena_free(&transfer->arena);
    mr_arena_free(&transfer->runs_arena);
    mr_arena_free(&transfer->chunk_arena);
    mr_buffer_free(&transfer->bytes);
    free(transfer);
}

static void send_chunk(uv_work_t *work, int status)
{
    struct transfer *transfer = work->data;
    transfer->is_reading = false;
    if (transfer->connection == NULL) {
        free_transfer(transfer);
        return;
    }
    mr_connection_send(transfer->connection, MR_MESSAGE_RUNS, &transfer->chunk);
    mr_connection_set_patience(transfer->connection, IDLE_MS);
    if (transfer->chunk.is_last)
        transfer->request = NULL;
    mr_arena_free(&transfer->chunk_arena);
    transfer->chunk = (struct mr_run_data){0};
    transfer->bytes.size = 0;
}

static void on_drained(void *owner)
{
    struct transfer *transfer = owner;
    if (transfer->request == NULL || transfer->is_reading)
        return;
    transfer->is_reading =
        uv_queue_work(transfer->server->loop, &transfer->work, read_chunk, send_chunk) == 0;
    if (!transfer->is_reading)
        mr_connection_close(transfer->connection, NULL);
}

static void on_disk_read(void *owner, const struct mr_spool_reply *reply,
                         const struct mr_error *error)
{
    struct transfer *transfer = owner;
    transfer->is_reading = false;
    if (transfer->connection == NULL)
        free_transfer(transfer);
    else if (reply != NULL)
        mr_connection_send(transfer->connection, MR_MESSAGE_SPOOLED, reply);
    else
        mr_connection_refuse(transfer->connection, error);
}

static int read_copy_piece(struct transfer *transfer, const struct mr_file *file,
                           struct mr_error *error)
{
    uint64_t offset = transfer->copy->offset, end;
    if (mr_file_size(file, &end, error) != 0)
        return -1;
    size_t size = MR_MIN(end - MR_MIN(end, offset), COPY_PIECE_BYTES);
    transfer->is_last_piece = offset + size >= end;
    if (mr_file_read(file, offset, mr_buffer_reserve(&transfer->bytes, size), size, error) != 0)
        return -1;
    transfer->bytes.size = size;
    return 0;
}

static void read_for_copy(uv_work_t *work)
{
    struct transfer *transfer = work->data;
    const struct mr_attempt *attempt = &transfer->copy->attempt;
    const char *path = mr_runs_path(&transfer->arena, transfer->server->work_folder, attempt->job,
                                    attempt->serial);
    struct mr_file file = {0};
    struct mr_error error;
    bool is_read = mr_file_open(&file, path, O_RDONLY, &error) == 0 &&
                   read_copy_piece(transfer, &file, &error) == 0;
    transfer->copy_failure = is_read ? NULL : mr_arena_text(&transfer->arena, error.message);
    mr_file_close(&file);
}

static void send_copy_piece(uv_work_t *work, int status)
{
    struct transfer *transfer = work->data;
    transfer->is_reading = false;
    if (transfer->connection == NULL) {
        free_transfer(transfer);
        return;
    }
    struct mr_copy_piece piece = {mr_buffer_slice(&transfer->bytes), transfer->is_last_piece};
    const struct mr_report *report =
        piece.is_last ? mr_holdings_find(transfer->server->holdings, &transfer->arena,
                                         &transfer->copy->attempt)
                      : &piece.report;
    if (transfer->copy_failure == NULL && report != NULL) {
        piece.report = *report;
        mr_connection_send(transfer->connection, MR_MESSAGE_COPY, &piece);
    } else {
        const char *why =
            transfer->copy_failure != NULL ? transfer->copy_failure : "they were released";
        mr_connection_send(transfer->connection, MR_MESSAGE_REFUSAL,
                           &(struct mr_refusal){MR_ERROR_SYSTEM, why});
    }
    transfer->bytes.size = 0;
}

static void serve(struct transfer *transfer, struct mr_message message)
{
    if (message.type == MR_MESSAGE_FETCH &&
        mr_uid_is_valid(((struct mr_fetch *)message.body)->job)) {
        transfer->request = message.body;
        on_drained(transfer);
    } else if (message.type == MR_MESSAGE_ASK_COPY &&
               mr_uid_is_valid(((struct mr_copy_request *)message.body)->attempt.job)) {
        transfer->copy = message.body;
        transfer->is_reading = uv_queue_work(transfer->server->loop, &transfer->work, read_for_copy,
                                             send_copy_piece) == 0;
        if (!transfer->is_reading)
            mr_connection_close(transfer->connection, NULL);
    } else if (message.type == MR_MESSAGE_SPOOL) {
        transfer->is_reading = true;
        mr_spool_serve(&transfer->server->disk, transfer->arena, message.body, on_disk_read,
                       transfer);
        transfer->arena = (struct mr_arena){0};
    } else if (message.type == MR_MESSAGE_PROBE) {
        bool is_me =
            strcmp(((struct mr_subject *)message.body)->name, transfer->server->incarnation) == 0;
        mr_connection_send(transfer->connection, is_me ? MR_MESSAGE_DONE : MR_MESSAGE_REFUSAL,
                           &(struct mr_refusal){0});
    } else {
        mr_connection_reject(transfer->connection, message.type);
    }
}

/* One request at a time. */
static void on_frame(void *owner, struct mr_slice frame)
{
    struct transfer *transfer = owner;
    struct mr_message message;
    struct mr_error why;
    if (transfer->request != NULL || transfer->is_reading) {
        mr_connection_close(transfer->connection, NULL);
        return;
    }
    mr_arena_free(&transfer->arena);
    transfer->runs = (mr_runs){0};
    transfer->opened = transfer->next_run = transfer->sent = 0;
    if (mr_message_unpack(&transfer->arena, frame, &message, &why) != 0)
        mr_connection_close(transfer->connection, &why);
    else
        serve(transfer, message);
}

static void on_closed(void *owner, const struct mr_error *why)
{
    struct transfer *transfer = owner;
    transfer->connection = NULL;
    if (!transfer->is_reading)
        free_transfer(transfer);
}

static void *admit(void *server, struct mr_connection *connection)
{
    struct transfer *transfer = mr_allocate(1, sizeof *transfer);
    *transfer =
        (struct transfer){.work.data = transfer, .server = server, .connection = connection};
    mr_connection_set_patience(connection, IDLE_MS);
    return transfer;
}

int mr_shuffle_server_open(struct mr_shuffle_server *server, struct mr_tls_context *tls,
                           const struct mr_address *address, struct mr_error *error)
{
    static const struct mr_connection_handlers handlers = {NULL, on_frame, on_drained, on_closed};
    server->listener = (struct mr_listener){tls, &handlers, admit, server};
    server->disk = (struct mr_spool){server->loop, ""};
    return mr_listener_open(&server->listener, server->loop, address, error);
}
