/* What opens the cluster's page. It is derived from the cluster key, and tells nothing of it. */
#pragma once

#include "proto/secret.h"

#define MR_TOKEN_SIZE 64

struct mr_token {
    char text[MR_TOKEN_SIZE + 1]; /* hexadecimal */
    /* A browser sends a cookie to every port of a host, so each cluster's has its own name. */
    char cookie_name[16];
};

int mr_token_load(const char *key_path, struct mr_token *token, struct mr_error *error);
/* Tells one key from another, and nothing else of it. */
int mr_key_fingerprint(struct mr_arena *arena, const char *key_path, const char **fingerprint,
                       struct mr_error *error);
/* Takes as long however much of `text` is right. It may be NULL. */
bool mr_token_matches(const struct mr_token *token, const char *text);
