/*
 * The effects around the core: one thread, one epoll set, and nothing that waits for a peer. The
 * loop takes one event at a time, so no handler meets an object that an earlier one has freed.
 */
#pragma once

#include "broker/jobs/core.h"
#include "broker/sandbox/order.h"
#include "broker/server/audit_log.h"

#include <netinet/in.h>
#include <sys/epoll.h>

enum {
    READ_SIZE = 64 << 10,
    MAX_ADDRESSES = 4, /* that are tried for one name */
};

struct server;

struct watch {
    int fd;
    void (*ready)(struct server *server, void *owner, uint32_t events);
    void *owner;
    uint32_t events; /* 0 if it is not in the epoll set */
};

union address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
};

/* One direction of a tunnel. */
struct flow {
    struct buffer bytes;
    bool ended;
};

/* The broker's own connection on behalf of a job. */
struct upstream {
    enum {
        UPSTREAM_NONE,
        UPSTREAM_FAILED, /* and the core has not heard yet */
        UPSTREAM_RESOLVING,
        UPSTREAM_CONNECTING,
        UPSTREAM_EXCHANGING,
        UPSTREAM_RELAYING,
    } state;
    struct watch watch;
    union address addresses[MAX_ADDRESSES];
    size_t address_count, tried;
    struct flow outward, inward;
    int64_t deadline_ms;
};

struct connection {
    LIST_ENTRY(connection) link;
    TAILQ_ENTRY(connection) woken_link;
    bool woken;
    struct watch watch;
    struct peer peer;
    struct upstream upstream;
    size_t held; /* bytes of frames, in and out */
    int64_t opened_ms, heavy_since_ms;
};

/* A job in its sandbox. */
struct run {
    LIST_ENTRY(run) link; /* only while it could not be launched */
    struct job *job;
    struct watch control, channel, streams[STREAM_COUNT];
    int items;
    int error;
    bool started;
};

struct server {
    struct core core;
    int epoll;
    struct audit_log audit;
    bool audit_failed;
    int64_t ticked_ms;      /* when the store last took all that the core had for it */
    int64_t quiet_until_ms; /* about the store, so that a full disk does not flood stderr */
    bool expiring;          /* more output may be due */
    struct watch listener, signals, launcher;
    LIST_HEAD(, connection) connections;
    TAILQ_HEAD(, connection) woken;
    LIST_HEAD(, run) unlaunched;
    size_t client_count, max_clients;
    size_t held;    /* by all connections */
    int64_t now_ms; /* monotonic */
    bool stopping;
    struct problem failure; /* why it is stopping, if that is a failure */
};

/* loop.c: serves on the open listener, signals, launcher and audit log until it has drained. */
int server_run(struct server *server, struct problem *problem);

/* watch.c */
int watch_set(struct server *server, struct watch *watch, uint32_t events);
void watch_close(struct server *server, struct watch *watch);
void connection_wake(void *context, struct peer *peer);

/* listener.c: each returns a descriptor or a negative errno. */
int listener_open_unix(const char *path, struct problem *problem);
int listener_open_vsock(uint32_t port, struct problem *problem);

/* connection.c */

/* Accepts one client, or one connection on a job's channel. */
void connection_accept(struct server *server, struct watch *listener, struct job *job);
void connection_close(struct server *server, struct connection *connection);

/* Sends what the woken connections have to send, and closes those that are done. */
void connections_settle(struct server *server);

/* Ends what has taken too long, or holds too much while it stalls. */
void connections_sweep(struct server *server);

/* upstream.c */
void upstream_dial(void *context, struct peer *peer, const char *host, uint16_t port,
                   const struct buffer *http);

/* Tells the core that a call under way has ended, with whatever has been received. */
void upstream_end_call(struct server *server, struct connection *connection);
void upstream_close(struct server *server, struct upstream *upstream);

/* resolver.c */

/* Returns how many addresses the host has. Only `lookup` may block. */
size_t resolver_find(const char *host, uint16_t port, bool lookup,
                     union address addresses[MAX_ADDRESSES]);

/* Looks a name up in a thread. Returns a socket that will hold the addresses, or an errno. */
int resolver_start(const char *host, uint16_t port);

/* tunnel.c: moves what can be moved without waiting. Returns whether anything was. */
bool tunnel_relay(struct server *server, struct connection *connection);

/* run.c */
void run_start(void *context, struct job *job, const struct request *request);
void run_stop(void *context, struct job *job);
void runs_settle(struct server *server);
