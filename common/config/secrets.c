#include "common/config/secrets.h"

#include <fnmatch.h>

#include "common/base/buffer.h"

#define HIDDEN "(hidden)"

#define SPACES " \t\r\n"

struct hiding {
    struct mr_buffer shown;
    const char *rest; /* of the text, that is not yet shown or hidden */
};

static void hide(struct hiding *hiding, const char *start, const char *end)
{
    mr_buffer_append(&hiding->shown, mr_slice_between(hiding->rest, start));
    mr_buffer_append_text(&hiding->shown, HIDDEN);
    hiding->rest = end;
}

/* A password may hold slashes, as AWS's keys do, so only a port or a path ends the search for it.
 * These two return where they have looked up to. */
static const char *hide_user_password(struct hiding *hiding, const char *user,
                                      const char *last_at_sign)
{
    const char *slash = user + strcspn(user, "/" SPACES);
    const char *colon = memchr(user, ':', (size_t)(slash - user));
    if (colon == NULL || last_at_sign == NULL || last_at_sign < colon)
        return user;
    const char *host = memrchr(colon, '@', (size_t)(slash - colon));
    bool has_port = *user == '[' || colon + 1 + strspn(colon + 1, "0123456789") == slash;
    if (host == NULL && !has_port && colon + 1 < slash)
        host = slash + strcspn(slash, "@");
    if (host == NULL)
        return user;
    hide(hiding, colon + 1, host);
    return host;
}

static const char *hide_parameter(struct hiding *hiding, const char *name)
{
    static const char endings[] = "*@(pass|passwd|password|pwd|secret|token|key|sig|signature)";
    char copy[64] = {0};
    size_t size = strcspn(name, "=?&;:" SPACES);
    if (name[size] != '=' || size >= sizeof copy ||
        fnmatch(endings, memcpy(copy, name, size), FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return name;
    const char *value = name + size + 1, *end = value + strcspn(value, "&;'\"" SPACES);
    if (end > value)
        hide(hiding, value, end);
    return end;
}

const char *mr_hide_passwords(struct mr_arena *arena, const char *text)
{
    struct hiding hiding = {.rest = text};
    for (const char *at = text; (at = strstr(at, "://")) != NULL;) {
        const char *end = at + strcspn(at, SPACES);
        const char *last_at_sign = memrchr(at, '@', (size_t)(end - at));
        while (at < end) {
            if (strncmp(at, "://", strlen("://")) == 0)
                at = hide_user_password(&hiding, at + strlen("://"), last_at_sign);
            else
                at = strchr("?&;", *at) != NULL ? hide_parameter(&hiding, at + 1) : at + 1;
        }
    }
    mr_buffer_append_text(&hiding.shown, hiding.rest);
    return mr_buffer_finish(&hiding.shown, arena);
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
