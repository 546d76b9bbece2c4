#include "proto/address.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

int mr_address_parse(const char *text, unsigned default_port, struct mr_address *address,
                     struct mr_error *error)
{
    const char *colon = strrchr(text, ':'), *bracket = text[0] == '[' ? strchr(text, ']') : NULL;
    bool has_port =
        colon != NULL && (bracket != NULL ? colon == bracket + 1 : colon == strchr(text, ':'));
    struct mr_slice host = has_port ? mr_slice_between(text, colon) : mr_slice_of(text);
    if (bracket != NULL && bracket + 1 == host.data + host.size)
        host = mr_slice_between(text + 1, bracket);
    char *rest = "";
    unsigned long port = has_port ? strtoul(colon + 1, &rest, 10) : default_port;
    if ((has_port && !mr_is_digit(colon[1])) || *rest != '\0' || port > UINT16_MAX ||
        host.size >= sizeof address->host || strpbrk(text, "/ ,") != NULL)
        return mr_fail(error, MR_ERROR_USAGE, "%s is not an address of the form HOST:PORT",
                       MR_SHOW(mr_slice_of(text)));
    *address = (struct mr_address){"0.0.0.0", (unsigned)port};
    if (host.size > 0)
        *(char *)mempcpy(address->host, host.data, host.size) = '\0';
    return 0;
}

int mr_addresses_parse(struct mr_arena *arena, const char *text, mr_addresses *addresses,
                       struct mr_error *error)
{
    *addresses = (mr_addresses){0};
    for (const char *item = text, *end = text; end == text || *end == ','; item = end + 1) {
        end = strchrnul(item, ',');
        struct mr_slice word = mr_slice_trim(mr_slice_between(item, end));
        if (word.size == 0 || addresses->count == MR_MASTERS_MAX)
            return mr_fail(error, MR_ERROR_USAGE,
                           "%s is not a list of 1 to %d addresses, as in HOST:PORT,HOST:PORT",
                           MR_SHOW(mr_slice_of(text)), MR_MASTERS_MAX);
        if (mr_address_parse(mr_arena_copy(arena, word), MR_MASTER_PORT, MR_PUSH(arena, *addresses),
                             error) != 0)
            return -1;
    }
    return 0;
}

struct mr_address_text mr_address_text(const struct mr_address *address)
{
    struct mr_address_text out;
    (void)snprintf(out.text, sizeof out.text,
                   strchr(address->host, ':') != NULL ? "[%s]:%u" : "%s:%u", address->host,
                   address->port);
    return out;
}

struct mr_address mr_address_of(const struct sockaddr_storage *socket)
{
    struct mr_address address = {"unknown"};
    char port[16];
    if (getnameinfo((const struct sockaddr *)socket, sizeof *socket, address.host,
                    sizeof address.host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) == 0)
        address.port = (unsigned)strtoul(port, NULL, 10);
    return address;
}

bool mr_address_is_wildcard(const struct mr_address *address)
{
    return strcmp(address->host, "0.0.0.0") == 0 || strcmp(address->host, "::") == 0;
}

bool mr_host_is_loopback(const char *host)
{
    return mr_starts_with(host, "127.") || mr_starts_with(host, "::ffff:127.") ||
           strcmp(host, "::1") == 0 || mr_starts_with(host, "[::1]") ||
           strcmp(host, "localhost") == 0 || mr_starts_with(host, "localhost:");
}
