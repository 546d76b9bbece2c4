/* Errors. A function that can fail returns -1 and fills an mr_error: the kind is for the program,
 * the message for the person. The layer that fails sets both, each caller adds what it alone
 * knows, and only the top prints. */
#pragma once

#include "common/base/slice.h"

enum mr_error_kind {
    MR_ERROR_SYSTEM,  /* another attempt may succeed */
    MR_ERROR_INPUT,   /* the data is at fault, so a retry is pointless */
    MR_ERROR_USAGE,   /* a flag, config or spec is at fault */
    MR_ERROR_NETWORK, /* a peer could not be reached, or went away */
    MR_ERROR_REFUSED, /* a peer has another key or protocol version */
};

/* The bytes of a query that something came from. Empty if it came from none. */
struct mr_span {
    uint32_t begin, end;
};

struct mr_error {
    enum mr_error_kind kind;
    char message[2048];
    struct mr_span span; /* setting a message empties it */
};

void mr_error_set(struct mr_error *error, enum mr_error_kind kind, const char *format, ...)
    MR_PRINTF(3);
/* A system error: the text, then what errno means. */
void mr_error_set_errno(struct mr_error *error, const char *format, ...) MR_PRINTF(2);
/* Puts the text and a colon in front of the message. */
void mr_error_prefix(struct mr_error *error, const char *format, ...) MR_PRINTF(2);
void mr_error_append(struct mr_error *error, const char *format, ...) MR_PRINTF(2);

/* The same as expressions worth -1, for `return mr_fail(...)`. */
#define mr_fail(...) (mr_error_set(__VA_ARGS__), -1)
#define mr_fail_at(error, place, ...)                                                              \
    (mr_error_set(error, __VA_ARGS__), (error)->span = (place), -1)
#define mr_fail_errno(...) (mr_error_set_errno(__VA_ARGS__), -1)
#define mr_fail_within(...) (mr_error_prefix(__VA_ARGS__), -1)

enum mr_exit_status { MR_EXIT_DONE, MR_EXIT_FAILED, MR_EXIT_USAGE, MR_EXIT_UNREACHABLE };

/* Prints the message to stderr and returns the exit status for its kind. */
int mr_error_report(const struct mr_error *error);

/* Users' bytes made fit for a message: quoted, cut short, with control bytes escaped. */
struct mr_excerpt {
    char text[272];
};
struct mr_excerpt mr_excerpt_of(struct mr_slice bytes);
#define MR_SHOW(bytes) (mr_excerpt_of(bytes).text)
