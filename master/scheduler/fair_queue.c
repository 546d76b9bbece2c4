#include "master/scheduler/fair_queue.h"

enum { TAG_PER_MS = 1000 };
enum { TURN_MS_MIN = 100 }; /* so that slots count before any has been given back */

static void charge(struct mr_account *account, uint64_t slot_ms)
{
    uint64_t amount = slot_ms * TAG_PER_MS + account->remainder;
    account->tag += amount / account->weight;
    account->remainder = amount % account->weight;
}

static void charge_until(struct mr_account *account, uint64_t now)
{
    charge(account, account->slots * (now - account->charged_until));
    account->charged_until = now;
}

static uint64_t rank_of(const struct mr_account *account)
{
    return account->tag + account->expected_ms * TAG_PER_MS / account->weight;
}

static void put_in_line(struct mr_account *account)
{
    mr_heap_put(&account->queue->waiting, &account->waiting, rank_of(account), account->seniority);
}

void mr_account_set_waiting(struct mr_account *account, uint64_t now, bool wants_slot)
{
    if (!wants_slot) {
        mr_heap_remove(&account->queue->waiting, &account->waiting);
    } else if (account->waiting.place == 0) {
        /* A newcomer is not owed what running tasks have used before it came. */
        const struct mr_account *first =
            account->turn_ms == 0 ? mr_fair_queue_first(account->queue, now) : NULL;
        charge_until(account, now);
        account->tag = MR_MAX(account->tag, account->queue->clock);
        account->tag = MR_MAX(account->tag, first != NULL ? first->tag : 0);
        put_in_line(account);
    }
}

void mr_account_set_slots(struct mr_account *account, uint64_t now, uint64_t slots)
{
    charge_until(account, now);
    account->slots = slots;
    account->expected_ms = slots * MR_MAX(account->queue->turn_ms, TURN_MS_MIN) + account->turn_ms;
    if (account->waiting.place != 0)
        put_in_line(account);
}

void mr_account_serve(struct mr_account *account, uint64_t now)
{
    charge_until(account, now);
    account->queue->clock = MR_MAX(account->queue->clock, account->tag);
    charge(account, 1); /* a slot is never free, however soon it is given back */
    mr_account_set_slots(account, now, account->slots + 1);
}

static uint64_t fading_maximum(uint64_t so_far, uint64_t latest)
{
    return MR_MAX(so_far - so_far / 8, MR_MAX(latest, 1));
}

void mr_account_note_turn(struct mr_account *account, uint64_t held_ms)
{
    account->turn_ms = fading_maximum(account->turn_ms, held_ms);
    account->queue->turn_ms = fading_maximum(account->queue->turn_ms, held_ms);
}

/* Time only raises ranks, so only the first need be up to date. */
struct mr_account *mr_fair_queue_first(struct mr_fair_queue *queue, uint64_t now)
{
    for (struct mr_heap_link *first; (first = mr_heap_first(&queue->waiting)) != NULL;) {
        struct mr_account *account = MR_CONTAINER(first, struct mr_account, waiting);
        charge_until(account, now);
        if (rank_of(account) == first->rank)
            return account;
        put_in_line(account);
    }
    return NULL;
}
