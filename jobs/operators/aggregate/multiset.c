#include "jobs/operators/aggregate/multiset.h"

#include "common/column/hash.h"
#include "jobs/operators/aggregate/paged_heap.h"

struct node {
    struct node *children[2];
    const struct node *most_frequent; /* these two are of the subtree */
    uint64_t total;
    uint64_t times;
    uint32_t priority, size;
    char bytes[];
};

struct mr_multiset {
    struct mr_sorted_entries entries;
    struct node *root;
    bool is_distinct;
    uint64_t nodes_made;
    size_t node_count;
    struct mr_paged_heap *heap;
    bool has_failed;                       /* to make a node */
    struct mr_buffer entry, most_frequent; /* padded copies */
};

static struct mr_slice entry_of(const struct node *node)
{
    return (struct mr_slice){node->bytes, node->size};
}

static uint64_t total_of(const struct node *node)
{
    return node != NULL ? node->total : 0;
}

static uint64_t weight_of(const struct mr_multiset *set, const struct node *node)
{
    return set->is_distinct ? 1 : node->times;
}

static struct node *summed_up(const struct mr_multiset *set, struct node *node)
{
    const struct node *left = node->children[0], *right = node->children[1], *most = node;
    if (left != NULL && weight_of(set, left->most_frequent) >= weight_of(set, most))
        most = left->most_frequent;
    if (right != NULL && weight_of(set, right->most_frequent) > weight_of(set, most))
        most = right->most_frequent;
    node->most_frequent = most;
    node->total = total_of(left) + weight_of(set, node) + total_of(right);
    return node;
}

static struct node *node_new(struct mr_multiset *set, struct mr_slice entry)
{
    struct node *node = mr_paged_heap_allocate(set->heap, sizeof *node + entry.size);
    set->has_failed = node == NULL;
    if (node == NULL)
        return NULL;
    *node = (struct node){.times = 1};
    node->priority = (uint32_t)mr_hash_word(++set->nodes_made);
    node->size = (uint32_t)entry.size;
    memcpy(node->bytes, entry.data, entry.size);
    set->node_count++;
    return summed_up(set, node);
}

/* Every entry of `left` is less than those of `right`. */
static struct node *joined(const struct mr_multiset *set, struct node *left, struct node *right)
{
    if (left == NULL || right == NULL)
        return left != NULL ? left : right;
    if (left->priority > right->priority) {
        left->children[1] = joined(set, left->children[1], right);
        return summed_up(set, left);
    }
    right->children[0] = joined(set, left, right->children[0]);
    return summed_up(set, right);
}

static struct node *changed(struct mr_multiset *set, struct node *node, struct mr_slice entry,
                            int step)
{
    if (node == NULL)
        return node_new(set, entry);
    int order = mr_slice_compare(entry, entry_of(node));
    if (order == 0) {
        node->times += (uint64_t)step;
        if (node->times > 0)
            return summed_up(set, node);
        struct node *rest = joined(set, node->children[0], node->children[1]);
        set->node_count--;
        mr_paged_heap_free(set->heap, node, sizeof *node + node->size);
        return rest;
    }
    int side = order > 0;
    struct node *child = node->children[side] = changed(set, node->children[side], entry, step);
    if (child == NULL || child->priority <= node->priority)
        return summed_up(set, node);
    node->children[side] = child->children[!side];
    child->children[!side] = summed_up(set, node);
    return summed_up(set, child);
}

int mr_multiset_change(struct mr_multiset *set, struct mr_slice entry, int step)
{
    size_t node_count = set->node_count;
    set->root = changed(set, set->root, entry, step);
    return set->has_failed ? -1 : set->node_count != node_count;
}

bool mr_multiset_has_spilled(const struct mr_multiset *set)
{
    return mr_paged_heap_has_spilled(set->heap);
}

static struct mr_slice padded_copy(struct mr_buffer *room, const struct node *node)
{
    room->size = 0;
    mr_buffer_append(room, entry_of(node));
    return mr_buffer_slice(room);
}

static int entry_at(struct mr_sorted_entries *entries, uint64_t rank, struct mr_slice *entry,
                    uint64_t *end)
{
    struct mr_multiset *set = (struct mr_multiset *)entries;
    uint64_t before = 0;
    for (const struct node *node = set->root;;) {
        uint64_t begin = before + total_of(node->children[0]);
        *end = begin + weight_of(set, node);
        if (rank >= begin && rank < *end) {
            *entry = padded_copy(&set->entry, node);
            return 0;
        }
        before = rank < begin ? before : *end;
        node = node->children[rank >= begin];
    }
}

uint64_t mr_multiset_count(const struct mr_multiset *set)
{
    return total_of(set->root);
}

struct mr_sorted_entries *mr_multiset_entries(struct mr_multiset *set)
{
    set->entries.count = total_of(set->root);
    if (set->root != NULL)
        set->entries.most_frequent = padded_copy(&set->most_frequent, set->root->most_frequent);
    return &set->entries;
}

void mr_multiset_clear(struct mr_multiset *set)
{
    mr_paged_heap_clear(set->heap);
    set->root = NULL;
    set->node_count = 0;
}

static void release(void *object)
{
    struct mr_multiset *set = object;

    mr_buffer_free(&set->entry);
    mr_buffer_free(&set->most_frequent);
}

struct mr_multiset *mr_multiset_new(struct mr_operator_context *context, bool is_distinct)
{
    struct mr_multiset *set = MR_NEW(context->arena, struct mr_multiset);
    set->entries = (struct mr_sorted_entries){context, .at = entry_at};
    set->is_distinct = is_distinct;
    set->heap = mr_paged_heap_new(context);
    mr_arena_defer(context->arena, release, set);
    return set;
}
