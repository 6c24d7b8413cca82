/* Links, addresses and routes of the current network namespace. What exists already is no error. */
#pragma once

#include "runner/base/endpoint.h"

int netlink_bring_up(int index);
int netlink_wait_for_carrier(int index);
int netlink_add_veth(const char *name, int index, const char *peer_name, int peer_index,
                     int peer_network);
int netlink_add_address(int index, const struct endpoint *address, uint8_t prefix);

/* A route to one address, or with NULL to all. */
int netlink_add_route(int index, const struct endpoint *to, const struct endpoint *gateway);
