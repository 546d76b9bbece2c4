/* What a spec holds that only its tasks may see: the values that its job marks as secret, and the
 * passwords in URLs. */
#pragma once

#include "common/config/node.h"

/* The text with the passwords of its URLs hidden: that in scheme://user:password@host, and the
 * values of parameters such as ?password= or ;token=. */
const char *mr_hide_passwords(struct mr_arena *arena, const char *text);
bool mr_has_secrets(const struct mr_node *node);
/* A copy for others to read or to keep. Of a secret NAME=VALUE in a list, it has the name. */
struct mr_node mr_hide_secrets(struct mr_arena *arena, const struct mr_node *node);
/* The same, as JSON. */
json_t *mr_spec_to_public_json(const struct mr_node *spec);
