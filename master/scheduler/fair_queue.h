/* Weighted fair queueing. Each account has a tag, which grows by the slot time that it uses over
 * its weight. The next slot goes to the account whose tag will be least once it has used that slot
 * and those it holds. Without that look ahead, long tasks would make all slots swing from one
 * account to another and back.
 *
 * The queue's clock is the highest tag that has got a slot. An account that starts to want one is
 * brought up to the clock, so nobody can save up. */
#pragma once

#include "common/base/heap.h"

/* A zeroed one is empty. */
struct mr_fair_queue {
    struct mr_heap waiting;
    uint64_t clock;
    uint64_t turn_ms; /* about the longest that a slot has been held of late */
};

struct mr_account {
    struct mr_fair_queue *queue;
    uint64_t weight;
    uint64_t seniority; /* of equals, the least goes first */
    uint64_t slots;     /* that it holds */
    uint64_t tag, remainder, charged_until;
    uint64_t turn_ms;     /* the same as the queue's, of its own slots; 0 while it is new */
    uint64_t expected_ms; /* for those that it holds and the next */
    struct mr_heap_link waiting;
};

/* An account must not be waiting when it is dropped. */
void mr_account_set_waiting(struct mr_account *account, uint64_t now, bool wants_slot);
void mr_account_set_slots(struct mr_account *account, uint64_t now, uint64_t slots);
/* It gets one more, by its turn or not. */
void mr_account_serve(struct mr_account *account, uint64_t now);
/* Call it before a slot that has been held so long is taken off its count. */
void mr_account_note_turn(struct mr_account *account, uint64_t held_ms);
/* NULL if none is waiting. */
struct mr_account *mr_fair_queue_first(struct mr_fair_queue *queue, uint64_t now);
