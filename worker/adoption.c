/* A piece is asked for when the one before has been written, which is done on libuv's threads. The
 * runs' own checksums guard the copy. */
#include "worker/adoption.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/base/log.h"
#include "worker/engine/engine.h"

struct mr_adoption {
    LIST_ENTRY(mr_adoption) link;
    struct mr_adoptions *adoptions;
    struct mr_arena arena;
    struct mr_copy_request next;
    uint64_t patience;
    const char *path;
    struct mr_connection *connection; /* NULL once it has closed */
    bool is_writing, is_whole, is_given_up;
    struct mr_error why_closed;

    uv_work_t work;
    struct mr_arena piece_arena;
    const struct mr_copy_piece *piece;
    int result;
    struct mr_error error;
};

static void conclude(struct mr_adoption *adoption)
{
    struct mr_adoptions *adoptions = adoption->adoptions;
    struct mr_report failure = {
        adoption->next.attempt, MR_FAILED, {.text = adoption->why_closed.message}};
    bool is_kept = adoption->is_whole && !adoption->is_given_up;
    struct mr_error leftover;
    LIST_REMOVE(adoption, link);
    if (is_kept)
        mr_holdings_add(adoptions->holdings, &adoption->piece->report);
    else if (mr_path_remove(adoption->path, &leftover) != 0) /* now, or it might hit the next try */
        mr_log("warning: %s", leftover.message);
    if (!adoption->is_given_up)
        adoptions->offer(adoptions->owner, is_kept ? &adoption->piece->report : &failure);
    mr_arena_free(&adoption->piece_arena);
    mr_arena_free(&adoption->arena);
    free(adoption);
}

static void ask_for_piece(void *owner)
{
    struct mr_adoption *adoption = owner;
    mr_connection_set_patience(adoption->connection, adoption->patience);
    mr_connection_send(adoption->connection, MR_MESSAGE_ASK_COPY, &adoption->next);
}

static void write_piece(uv_work_t *work)
{
    struct mr_adoption *adoption = work->data;
    int flags = O_WRONLY | (adoption->next.offset == 0 ? O_CREAT | O_TRUNC : O_APPEND);
    struct mr_file file = {0};
    adoption->result = mr_file_open(&file, adoption->path, flags, &adoption->error) == 0 &&
                               mr_file_write(&file, adoption->piece->bytes, &adoption->error) == 0
                           ? mr_file_finish(&file, &adoption->error)
                           : -1;
    mr_file_close(&file);
}

static void on_written(uv_work_t *work, int status)
{
    struct mr_adoption *adoption = work->data;
    adoption->is_writing = false;
    adoption->is_whole = adoption->result == 0 && adoption->piece->is_last;
    adoption->next.offset += adoption->piece->bytes.size;
    if (adoption->connection == NULL)
        conclude(adoption);
    else if (adoption->result != 0 || adoption->is_whole)
        mr_connection_close(adoption->connection, adoption->result != 0 ? &adoption->error : NULL);
    else
        ask_for_piece(adoption);
}

static bool is_same(const struct mr_attempt *a, const struct mr_attempt *b)
{
    return a->serial == b->serial && strcmp(a->job, b->job) == 0;
}

static int take_piece(struct mr_adoption *adoption, struct mr_slice frame, struct mr_error *error)
{
    struct mr_message message;
    if (adoption->is_writing)
        return mr_fail(error, MR_ERROR_NETWORK, "it answered twice");
    mr_arena_free(&adoption->piece_arena);
    if (mr_message_unpack(&adoption->piece_arena, frame, &message, error) != 0)
        return -1;
    if (message.type == MR_MESSAGE_REFUSAL)
        return mr_fail(error, MR_ERROR_SYSTEM, "%s", ((struct mr_refusal *)message.body)->text);
    const struct mr_copy_piece *piece = adoption->piece = message.body;
    if (message.type != MR_MESSAGE_COPY ||
        (piece->is_last && !is_same(&piece->report.attempt, &adoption->next.attempt)))
        return mr_fail(error, MR_ERROR_NETWORK, "its answer is malformed");
    int status = uv_queue_work(adoption->adoptions->holdings->loop, &adoption->work, write_piece,
                               on_written);
    adoption->is_writing = status == 0;
    return status == 0 ? 0 : mr_fail(error, MR_ERROR_SYSTEM, "%s", uv_strerror(status));
}

static void on_frame(void *owner, struct mr_slice frame)
{
    struct mr_adoption *adoption = owner;
    struct mr_error why;
    mr_connection_set_patience(adoption->connection, 0);
    if (take_piece(adoption, frame, &why) != 0)
        mr_connection_close(adoption->connection, &why);
}

static void on_closed(void *owner, const struct mr_error *why)
{
    struct mr_adoption *adoption = owner;
    adoption->connection = NULL;
    adoption->why_closed = *why;
    if (!adoption->is_writing)
        conclude(adoption);
}

/* A master that has lost track of a copy may order it again. */
static bool is_ordered_again(struct mr_adoptions *adoptions, const struct mr_attempt *attempt)
{
    struct mr_arena arena = {0};
    const struct mr_adoption *adoption;
    LIST_FOREACH(adoption, &adoptions->list, link)
        if (is_same(&adoption->next.attempt, attempt))
            return true;
    const struct mr_report *held = mr_holdings_find(adoptions->holdings, &arena, attempt);
    if (held != NULL)
        adoptions->offer(adoptions->owner, held);
    mr_arena_free(&arena);
    return held != NULL;
}

void mr_adoptions_start(struct mr_adoptions *adoptions, struct mr_tls_context *tls,
                        const struct mr_adoption_order *order)
{
    static const struct mr_connection_handlers handlers = {ask_for_piece, on_frame, NULL,
                                                           on_closed};
    if (!mr_uid_is_valid(order->attempt.job) || is_ordered_again(adoptions, &order->attempt))
        return;
    struct mr_adoption *adoption = mr_allocate(1, sizeof *adoption);
    struct mr_address address;
    struct mr_error why;
    *adoption = (struct mr_adoption){
        .adoptions = adoptions,
        .patience = order->patience,
        .connection = mr_connection_new(adoptions->holdings->loop, &handlers, adoption),
        .work.data = adoption};
    mr_schema_copy(&adoption->arena, &mr_attempt_schema, &order->attempt, &adoption->next.attempt);
    adoption->path = mr_runs_path(&adoption->arena, adoptions->holdings->work_folder,
                                  order->attempt.job, order->attempt.serial);
    LIST_INSERT_HEAD(&adoptions->list, adoption, link);
    if (mr_address_parse(order->address, MR_WORKER_PORT, &address, &why) != 0)
        mr_connection_close(adoption->connection, &why);
    else
        mr_connection_dial(adoption->connection, &address, tls);
}

void mr_adoptions_close(struct mr_adoptions *adoptions)
{
    struct mr_adoption *adoption;
    LIST_FOREACH(adoption, &adoptions->list, link) {
        adoption->is_given_up = true;
        if (adoption->connection != NULL)
            mr_connection_close(adoption->connection, NULL);
    }
}
