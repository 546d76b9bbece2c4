#include "common/config/secrets.h"

#include "common/base/buffer.h"

#define HIDDEN "(hidden)"

const char *mr_hide_passwords(struct mr_arena *arena, const char *text)
{
    struct mr_buffer shown = {0};
    for (const char *at = text; (at = strstr(at, "://")) != NULL;) {
        at += strlen("://");
        size_t size = strcspn(at, "/ \t\r\n");
        const char *host = memrchr(at, '@', size);
        const char *colon = host != NULL ? memchr(at, ':', (size_t)(host - at)) : NULL;
        if (colon == NULL)
            continue;
        mr_buffer_append(&shown, mr_slice_between(text, colon + 1));
        mr_buffer_append_text(&shown, HIDDEN);
        text = at = host;
    }
    mr_buffer_append_text(&shown, text);
    return mr_buffer_finish(&shown, arena);
}

static const char *hide_text(struct mr_arena *arena, const struct mr_node *node)
{
    if (!node->is_secret)
        return mr_hide_passwords(arena, node->text);
    const char *equals = node->key == NULL ? strchr(node->text, '=') : NULL;
    int shown = equals != NULL ? (int)(equals + 1 - node->text) : 0;
    return mr_arena_format(arena, "%.*s" HIDDEN, shown, node->text);
}

bool mr_has_secrets(const struct mr_node *node)
{
    struct mr_arena arena = {0};
    bool has_any = node->kind == MR_NODE_TEXT && strcmp(hide_text(&arena, node), node->text) != 0;
    mr_arena_free(&arena);
    MR_EACH(child, node->children)
        has_any = has_any || mr_has_secrets(child);
    return has_any;
}

struct mr_node mr_hide_secrets(struct mr_arena *arena, const struct mr_node *node)
{
    struct mr_node copy = {node->kind, node->place};
    copy.key = node->key != NULL ? mr_hide_passwords(arena, node->key) : NULL;
    if (node->kind == MR_NODE_TEXT)
        copy.text = hide_text(arena, node);
    MR_EACH(child, node->children) {
        struct mr_node hidden = mr_hide_secrets(arena, child);
        *MR_PUSH(arena, copy.children) = hidden;
    }
    return copy;
}

json_t *mr_spec_to_public_json(const struct mr_node *spec)
{
    struct mr_arena arena = {0};
    struct mr_node hidden = mr_hide_secrets(&arena, spec);
    json_t *json = mr_node_to_json(&hidden);
    mr_arena_free(&arena);
    return json;
}
