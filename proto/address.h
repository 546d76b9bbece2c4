/* Network addresses as users write them: HOST:PORT, or [IPV6]:PORT. */
#pragma once

#include <sys/socket.h>

#include "common/base/error.h"
#include "common/base/memory.h"

#define MR_DEFAULT_MASTER "127.0.0.1:7460"
#define MR_DEFAULT_PAGE "127.0.0.1:7461"
#define MR_MASTER_PORT 7460
#define MR_PAGE_PORT 7461
#define MR_WORKER_PORT 7462
#define MR_MASTERS_MAX 9

struct mr_address {
    char host[256];
    unsigned port;
};

typedef MR_LIST(struct mr_address) mr_addresses;

struct mr_address_text {
    char text[272];
};

/* A port that is left out is `default_port`; a host that is left out is every IPv4 address. */
int mr_address_parse(const char *text, unsigned default_port, struct mr_address *address,
                     struct mr_error *error);
/* The masters' addresses, with commas between them. */
int mr_addresses_parse(struct mr_arena *arena, const char *text, mr_addresses *addresses,
                       struct mr_error *error);
struct mr_address_text mr_address_text(const struct mr_address *address);
struct mr_address mr_address_of(const struct sockaddr_storage *socket);
bool mr_address_is_wildcard(const struct mr_address *address);
/* `host` may be followed by a port. */
bool mr_host_is_loopback(const char *host);
