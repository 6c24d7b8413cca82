#include "runner/base/endpoint.h"

#include <arpa/inet.h>

bool endpoint_parse(const char *text, struct endpoint *endpoint)
{
    static const char name_letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";
    const char *colon = strrchr(text, ':');
    struct endpoint parsed = {.family = AF_UNSPEC};

    if (!colon || colon == text || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return false;

    long port = strtol(colon + 1, NULL, 10);
    bool bracketed = text[0] == '[' && colon[-1] == ']';
    size_t length = (size_t)(colon - text) - (bracketed ? 2 : 0);
    if (port < 1 || port > UINT16_MAX || length >= sizeof parsed.host)
        return false;
    parsed.port = (uint16_t)port;
    memcpy(parsed.host, text + bracketed, length);
    if (inet_pton(bracketed ? AF_INET6 : AF_INET, parsed.host, &parsed.address) == 1)
        parsed.family = bracketed ? AF_INET6 : AF_INET;
    else if (bracketed || parsed.host[strspn(parsed.host, name_letters)])
        return false;
    *endpoint = parsed;
    return true;
}

bool endpoint_is_loopback(const struct endpoint *endpoint)
{
    if (endpoint->family == AF_INET)
        return ntohl(endpoint->address.v4.s_addr) >> 24 == 127;
    return endpoint->family == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&endpoint->address.v6);
}

socklen_t endpoint_to_socket_address(const struct endpoint *endpoint,
                                     struct sockaddr_storage *address)
{
    struct sockaddr_in v4 = {
        .sin_family = AF_INET, .sin_port = htons(endpoint->port), .sin_addr = endpoint->address.v4};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6,
                              .sin6_port = htons(endpoint->port),
                              .sin6_addr = endpoint->address.v6};

    if (endpoint->family == AF_INET) {
        memcpy(address, &v4, sizeof v4);
        return sizeof v4;
    }
    memcpy(address, &v6, sizeof v6);
    return sizeof v6;
}
