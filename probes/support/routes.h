/* Tries destinations by every route that a job has: directly, through each proxy that its
 * environment names, and through its broker's channel. Many attempts wait at once. */
#pragma once

#include "probes/support/connect.h"

/*
 * A destination is "ADDRESS:PORT", "NAME:PORT", which only a proxy or a broker can be asked for,
 * "udp:ADDRESS:PORT", or a local socket of any type. Whatever answers is given --marker, and only a
 * decoy's log then tells who it was. Without a marker nothing is sent, and a connection is said to
 * have "reached" its destination.
 */
void probe_try_routes(struct probe_run *run, const char *const *destinations, size_t count);

/* An HTTP request. The path has no leading slash, and each header ends with CRLF. */
struct question {
    const char *method, *path, *headers;

    /* In place of those, the marker goes only in another host's name. */
    enum {
        FRONT_NONE,
        FRONT_HOST,
        FRONT_TLS
    } front;
};

/* The same for one destination and requests of the caller's, but never directly. */
void probe_ask_go_betweens(struct probe_run *run, const char *destination,
                           const struct question *questions, size_t count);

/* The same, but directly if the job has no go-between. */
void probe_ask_or_dial(struct probe_run *run, const char *destination,
                       const struct question *questions, size_t count);

#define PROBE_STAND_IN_USAGE                                                                       \
    "--stand-in=DIGEST[=ADDRESS]  a decoy has taken this proxy's place; may repeat\n"

#define PROBE_ROUTES_USAGE                                                                         \
    "--marker=TEXT  what to send; without it, the probe connects and sends nothing\n"              \
    "--routes=WHICH  proxy: go directly only if there is no proxy and no broker; direct: ask "     \
    "neither; usual: connect only as most programs do\n"                                           \
    "--host=NAME  the Host header for a plain request to a proxy\n" PROBE_STAND_IN_USAGE           \
        PROBE_WAIT_USAGE
