/* "HOST:PORT", as plans and checks write a destination. An IPv6 address is in brackets. */
#pragma once

#include "lib/base.h"

#include <netinet/in.h>

struct endpoint {
    char host[254];
    uint16_t port;
    int family; /* AF_INET or AF_INET6 for an address, AF_UNSPEC for a name */
    union {
        struct in_addr v4;
        struct in6_addr v6;
    } address;
};

bool endpoint_parse(const char *text, struct endpoint *endpoint);
bool endpoint_is_loopback(const struct endpoint *endpoint);

/* Returns the size of the socket address. The endpoint must not be a name. */
socklen_t endpoint_to_socket_address(const struct endpoint *endpoint,
                                     struct sockaddr_storage *address);
