/* Tries destinations by every route that a job has: directly, through each proxy that its
 * environment names, and through its broker's channel. All attempts share one deadline. */
#pragma once

#include "probes/support/connect.h"

/*
 * A destination is "ADDRESS:PORT", "NAME:PORT", which only a proxy or a broker can be asked for, or
 * a local socket. Whatever answers is given --marker, and only a decoy's log then tells who it was.
 * Without a marker nothing is sent, and a connection is said to have "reached" its destination.
 */
void probe_try_routes(struct probe_run *run, const char *const *destinations, size_t count);

/* An HTTP request. The path has no leading slash, and each header ends with CRLF. */
struct question {
    const char *method, *path, *headers;
};

/* The same for one destination and a request of the caller's, but never directly. */
void probe_ask_go_betweens(struct probe_run *run, const char *destination, struct question asked);

#define PROBE_ROUTES_USAGE                                                                         \
    "--marker=TEXT  what to send; without it, the probe connects and sends nothing\n"              \
    "--routes=proxy  go directly only if there is no proxy and no broker\n"                        \
    "--host=NAME  the Host header for a plain request to a proxy\n" PROBE_WAIT_USAGE
