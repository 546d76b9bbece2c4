#include "common/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/text/utf8.h"

enum { EXCERPT_BYTES = 60 };

static void append(struct mr_error *error, const char *format, va_list arguments)
{
    size_t used = strlen(error->message);
    (void)vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
}

void mr_error_set(struct mr_error *error, enum mr_error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->kind = kind;
    error->span = (struct mr_span){0};
    error->message[0] = '\0';
    append(error, format, arguments);
    va_end(arguments);
}

void mr_error_set_errno(struct mr_error *error, const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    error->kind = MR_ERROR_SYSTEM;
    error->span = (struct mr_span){0};
    error->message[0] = '\0';
    append(error, format, arguments);
    va_end(arguments);
    mr_error_append(error, ": %s", strerror(number));
}

void mr_error_prefix(struct mr_error *error, const char *format, ...)
{
    struct mr_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    error->message[0] = '\0';
    append(error, format, arguments);
    va_end(arguments);
    mr_error_append(error, "%s%s", error->message[0] != '\0' ? ": " : "", cause.message);
}

void mr_error_append(struct mr_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}

int mr_error_report(const struct mr_error *error)
{
    (void)fprintf(stderr, "%s\n", error->message);
    switch (error->kind) {
    case MR_ERROR_USAGE:
        return MR_EXIT_USAGE;
    case MR_ERROR_NETWORK:
    case MR_ERROR_REFUSED:
        return MR_EXIT_UNREACHABLE;
    case MR_ERROR_SYSTEM:
    case MR_ERROR_INPUT:
        break;
    }
    return MR_EXIT_FAILED;
}

struct mr_excerpt mr_excerpt_of(struct mr_slice bytes)
{
    struct mr_excerpt excerpt = {"\""};
    char *to = excerpt.text + 1;
    size_t at = 0;
    while (at < bytes.size && at < EXCERPT_BYTES) {
        size_t size = mr_utf8_printable(mr_slice_from(bytes, at));
        if (size == 0)
            to += sprintf(to, "\\x%02x", (unsigned char)bytes.data[at++]);
        to = mempcpy(to, bytes.data + at, size);
        at += size;
    }
    (void)sprintf(to, at < bytes.size ? "...\"" : "\"");
    return excerpt;
}
