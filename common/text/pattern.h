/* Regular expressions, in PCRE2's syntax, over UTF-8 that may hold bad bytes. */
#pragma once

#include "common/base/error.h"
#include "common/base/memory.h"

/* With a strict end, `$` does not match before a last newline. */
enum { MR_PATTERN_IGNORE_CASE = 1, MR_PATTERN_LITERAL = 2, MR_PATTERN_STRICT_END = 4 };

/* It lives as long as its arena. */
struct mr_pattern;

int mr_pattern_compile(struct mr_arena *arena, const char *text, unsigned options,
                       struct mr_pattern **pattern, struct mr_error *error);
/* 1 if it matches anywhere in the subject, 0 if not, -1 if the search was too costly. */
int mr_pattern_search(struct mr_pattern *pattern, struct mr_slice subject, struct mr_error *error);
/* The same in valid UTF-8, for a match that starts at the character at `offset` or later. */
int mr_pattern_search_from(struct mr_pattern *pattern, struct mr_slice subject, size_t offset,
                           struct mr_error *error);
size_t mr_pattern_group_count(const struct mr_pattern *pattern);
/* What a group held in the search that has just matched; 0 is the whole match. Its data is NULL if
 * it took no part. */
struct mr_slice mr_pattern_group(const struct mr_pattern *pattern, struct mr_slice subject,
                                 size_t group);
/* The named groups, in the order in which they open. */
mr_texts mr_pattern_names(const struct mr_pattern *pattern);
/* What each of them held in the search of `subject` that has just matched. */
void mr_pattern_captures(const struct mr_pattern *pattern, struct mr_slice subject,
                         struct mr_slice *captures);
