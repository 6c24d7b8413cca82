/* Carries out a call that the core has allowed: look up, connect, then exchange or relay. */
#include "broker/server/server.h"

#include <sys/socket.h>

enum {
    CALL_TIME_MS = 10000
};

void upstream_close(struct server *server, struct upstream *upstream)
{
    watch_close(server, &upstream->watch);
    buffer_release(&upstream->outward.bytes);
    buffer_release(&upstream->inward.bytes);
    upstream->state = UPSTREAM_NONE;
}

void upstream_end_call(struct server *server, struct connection *connection)
{
    struct upstream *upstream = &connection->upstream;

    if (upstream->state == UPSTREAM_NONE || upstream->state == UPSTREAM_RELAYING)
        return;
    /* Only the store's own close shows that a response without a length is whole. */
    if (!upstream->inward.ended)
        buffer_clear(&upstream->inward.bytes);
    core_call_ended(&server->core, &connection->peer, upstream->state == UPSTREAM_EXCHANGING,
                    &upstream->inward.bytes);
    upstream_close(server, upstream);
}

static void connect_next(struct server *server, struct upstream *upstream)
{
    upstream->state = UPSTREAM_CONNECTING;
    while (upstream->tried < upstream->address_count) {
        const union address *address = &upstream->addresses[upstream->tried++];

        watch_close(server, &upstream->watch);
        int fd = upstream->watch.fd =
            socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd >= 0 && (connect(fd, &address->any, sizeof *address) == 0 || errno == EINPROGRESS) &&
            watch_set(server, &upstream->watch, EPOLLOUT) == 0)
            return;
    }
    upstream->state = UPSTREAM_FAILED;
}

static void on_resolved(struct server *server, struct upstream *upstream)
{
    ssize_t size = recv(upstream->watch.fd, upstream->addresses, sizeof upstream->addresses, 0);

    upstream->address_count = size > 0 ? (size_t)size / sizeof(union address) : 0;
    connect_next(server, upstream);
}

static void on_connected(struct server *server, struct connection *connection)
{
    struct upstream *upstream = &connection->upstream;
    int error = 0;

    if (getsockopt(upstream->watch.fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) ||
        error) {
        connect_next(server, upstream);
    } else if (connection->peer.call.tunnel) {
        upstream->state = UPSTREAM_RELAYING;
        watch_set(server, &upstream->watch, 0);
        core_call_ended(&server->core, &connection->peer, true, &upstream->inward.bytes);
    } else {
        upstream->state = UPSTREAM_EXCHANGING;
    }
}

/* Returns whether there is more to do. */
static bool exchange(struct server *server, struct upstream *upstream)
{
    struct buffer *request = &upstream->outward.bytes;
    char bytes[READ_SIZE];
    ssize_t size;

    if (request->size > 0) {
        size = send(upstream->watch.fd, request->data, request->size, MSG_NOSIGNAL);
        if (size >= 0 || errno != EAGAIN) /* a store that stops reading may still answer */
            buffer_consume(request, size < 0 ? request->size : (size_t)size);
        return watch_set(server, &upstream->watch, request->size ? EPOLLOUT : EPOLLIN) == 0;
    }
    size = recv(upstream->watch.fd, bytes, sizeof bytes, 0);
    if (size < 0)
        return errno == EAGAIN;
    upstream->inward.ended =
        size == 0 || !buffer_append_capped(&upstream->inward.bytes, bytes, (size_t)size);
    return !upstream->inward.ended;
}

static void on_ready(struct server *server, void *owner, uint32_t events)
{
    struct connection *connection = owner;
    struct upstream *upstream = &connection->upstream;

    (void)events;
    if (upstream->state == UPSTREAM_RESOLVING)
        on_resolved(server, upstream);
    else if (upstream->state == UPSTREAM_CONNECTING)
        on_connected(server, connection);
    else if (upstream->state == UPSTREAM_EXCHANGING && !exchange(server, upstream))
        upstream_end_call(server, connection);
    connection_wake(server, &connection->peer);
}

void upstream_dial(void *context, struct peer *peer, const char *host, uint16_t port,
                   const struct buffer *http)
{
    struct server *server = context;
    struct connection *connection = peer->owner;
    struct upstream *upstream = &connection->upstream;

    *upstream = (struct upstream){
        .state = UPSTREAM_FAILED,
        .watch = {-1, on_ready, connection},
        .outward = {BUFFER_WITH_LIMIT(2 * FRAME_MAX_SIZE)},
        .inward = {BUFFER_WITH_LIMIT(OBJECT_MAX_RESPONSE)},
        .deadline_ms = server->now_ms + CALL_TIME_MS,
    };
    connection_wake(server, peer);
    if (http && buffer_append(&upstream->outward.bytes, http->data, http->size) < 0)
        return;
    upstream->address_count = resolver_find(host, port, false, upstream->addresses);
    if (upstream->address_count > 0) {
        connect_next(server, upstream);
        return;
    }
    upstream->watch.fd = resolver_start(host, port);
    if (upstream->watch.fd >= 0 && watch_set(server, &upstream->watch, EPOLLIN) == 0)
        upstream->state = UPSTREAM_RESOLVING;
}
