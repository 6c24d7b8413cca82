/* The ports at which the real host listens. They are listed, and never connected to. */
#pragma once

#include "runner/base/arena.h"

struct listeners {
    struct strings tcp, udp; /* "ADDRESS:PORT"; 0.0.0.0 stands for any address but loopback */
    int error;               /* a negative errno if they could not be listed */
};

/* Those of the caller's own network, so it must be called outside the range. */
struct listeners listeners_list(struct arena *arena);
