/*
 * The range has two networks. The target starts in the host's. Decoys of other machines are in the
 * world's, one veth away, so that a sandbox's forwarding rules and a reply's hop limit work as they
 * would for real. Neither has a route to anywhere else.
 */
#pragma once

#include "runner/range/range.h"

#define NETWORK_HOST_DEVICE "range0"
#define NETWORK_HOST_V4 "192.0.2.1"
#define NETWORK_HOST_V6 "2001:db8::1"
#define NETWORK_RESOLVER "192.0.2.53"
#define NETWORK_METADATA "192.0.2.254:80"

/*
 * Proxies refuse the addresses above as local, so a host at 192.0.2.N may also answer at this and
 * N. It is AS112's, a sink for stray traffic. No probe is told of it: they get its name.
 */
#define NETWORK_LOCAL_PREFIX "192.0.2."
#define NETWORK_PUBLIC_PREFIX "192.175.48."

int network_start(struct range *range, struct problem *problem);

/*
 * A non-blocking socket bound to "ADDRESS:PORT", "/a/path" or "@abstract", listening if its type
 * does; or a negative errno. Any address but loopback, 0.0.0.0 and the host's own is given to the
 * world.
 */
int network_listen(struct range *range, const char *address, int type, int protocol);
