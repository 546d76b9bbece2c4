/* What a master does about its lease in its dealings with others. While it does not hold one, it
 * gives workers no order and answers no client, but keeps both for when it does. */
#pragma once

#include "master/session.h"

/* Tells a peer whether this master leads. A master with a journal of its own says nothing. */
void mr_fence_greet(struct mr_session *session);
/* The same to all. It is the master's heartbeat. */
void mr_fence_announce(struct mr_master *master);

/* If so, the scheduler gets a tick when the lease is back. */
bool mr_fence_bars_tasks(struct mr_master *master);
/* Each returns false if the message can be sent or served now. */
bool mr_fence_withholds(struct mr_session *session, enum mr_message_type type, const void *body);
bool mr_fence_postpones(struct mr_session *session, struct mr_message request,
                        struct mr_slice frame);
/* After each renewal of the lease. */
void mr_fence_lift(struct mr_master *master);
