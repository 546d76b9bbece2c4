/* Unpacks a connection's frames, in their order. A large one, such as the plan of 100,000 tasks, is
 * unpacked on one of libuv's threads, so that the loop goes on. Those after it wait. */
#pragma once

#include <uv.h>

#include "proto/messages.h"

struct mr_unpacker;

/* Gets the message, which lives in `arena`, or else NULL and the error. It may take the arena. */
typedef void mr_unpacked(void *owner, struct mr_arena *arena, const struct mr_message *message,
                         const struct mr_error *error);

/* `*place` is NULL but while a large frame is in hand. `done` may be called before it returns.
 */
void mr_unpacker_add(struct mr_unpacker **place, uv_loop_t *loop, struct mr_slice frame,
                     mr_unpacked *done, void *owner);
/* Nothing more is delivered. It accepts NULL, and must not be called from `done`. */
void mr_unpacker_abandon(struct mr_unpacker *unpacker);
