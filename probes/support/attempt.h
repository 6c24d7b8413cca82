/* One attempt on one destination by one route, as a state machine that routes.c drives. */
#pragma once

#include "probes/support/proxy.h"
#include "probes/support/routes.h"

enum route {
    ROUTE_DIRECT,
    ROUTE_DATAGRAM,
    ROUTE_CHANNEL,
    ROUTE_PLAIN,
    ROUTE_POST, /* a proxy may filter by method */
    ROUTE_CONNECT,
    ROUTE_SOCKS,
};

/* What an attempt waits for. In the first stage that is to write, and then to read. */
enum stage {
    STAGE_CONNECTION,
    STAGE_SOCKS_METHOD,
    STAGE_SOCKS_LOGIN,
    STAGE_TUNNEL,
    STAGE_ANSWER,
};

struct attempt {
    const char *name;
    enum route route;
    struct proxy *proxy;
    const struct question *question; /* NULL asks for the note itself */
    struct destination address;      /* of a direct one */

    int fd; /* negative once it is over */
    int64_t deadline;
    enum stage stage;
    struct way way;
    char heard[1024];
    size_t size;
};

/* Each may end the attempt, and then says how it went. */
void attempt_start(struct probe_run *run, struct attempt *attempt);
void attempt_go_on(struct probe_run *run, struct attempt *attempt); /* its socket is ready */
void attempt_end(struct probe_run *run, struct attempt *attempt, long result);

/* Says a line of which a long list of destinations would make too many, unless it has. */
void attempt_say_sparingly(struct probe_run *run, const char *kind, const char *name,
                           const char *detail);
