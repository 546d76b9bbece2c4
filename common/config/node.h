/* A tree of texts, lists and maps. YAML files, flags and the environment all become one, so they
 * can be laid over each other and checked by the same code, and each value remembers its place. */
#pragma once

#include <jansson.h>

#include "common/base/error.h"
#include "common/base/memory.h"

enum mr_node_kind { MR_NODE_TEXT, MR_NODE_LIST, MR_NODE_MAP };

struct mr_node {
    enum mr_node_kind kind;
    const char *place; /* "spec.yaml:3" or "--reducers"; may be NULL */
    const char *key;   /* of a map's child */
    const char *text;
    MR_LIST(struct mr_node) children;
    bool is_secret; /* see secrets.h */
};

/* NULL if `map` is NULL or lacks the key. */
struct mr_node *mr_node_find(const struct mr_node *map, const char *key);
/* Adds `child`, or replaces the one with its key. The result is good until the next put. */
struct mr_node *mr_node_put(struct mr_arena *arena, struct mr_node *map, struct mr_node child);
/* Puts each child of `upper` into `map`. Where both hold a map, these are merged too. */
void mr_node_overlay(struct mr_arena *arena, struct mr_node *map, const struct mr_node *upper);
json_t *mr_node_to_json(const struct mr_node *node);

/* Puts the node's place in front of the message, and makes it a usage error. */
void mr_node_blame(const struct mr_node *node, struct mr_error *error);
#define mr_node_fail(node, error, ...)                                                             \
    (mr_error_set(error, MR_ERROR_USAGE, __VA_ARGS__), mr_node_blame(node, error), -1)
