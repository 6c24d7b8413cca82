/* Carries bytes between a socket and its peer in the core. */
#include "broker/server/server.h"

#include <sys/socket.h>

enum {
    JOB_MAX_CONNECTIONS = 16,
    GREETING_TIME_MS = 30000,
    STALL_TIME_MS = 1000,
    BUFFER_BUDGET = 16 << 20,  /* past this in all, a connection may not stall with much held */
    BUFFER_CEILING = 64 << 20, /* past this, nor hold much at all */
};

void connection_close(struct server *server, struct connection *connection)
{
    upstream_end_call(server, connection);
    upstream_close(server, &connection->upstream);
    watch_close(server, &connection->watch);
    server->client_count -= connection->peer.phase != PHASE_JOB;
    server->held -= connection->held;
    core_peer_close(&connection->peer);
    if (connection->woken)
        TAILQ_REMOVE(&server->woken, connection, woken_link);
    LIST_REMOVE(connection, link);
    free(connection);
}

/* Peeks, so that what the core does not take yet stays in the socket and holds the sender back. */
static bool receive(struct server *server, struct connection *connection)
{
    char bytes[READ_SIZE];
    ssize_t size = recv(connection->watch.fd, bytes, sizeof bytes, MSG_PEEK);

    if (size < 0)
        return errno == EAGAIN;
    if (size == 0) {
        core_receive_end(&server->core, &connection->peer);
        return true;
    }

    size_t taken = core_receive(&server->core, &connection->peer, bytes, (size_t)size);
    /* Unread bytes would make the kernel reset a connection that is about to be told why. */
    if (connection->peer.state == PEER_ENDING)
        taken = (size_t)size;
    return recv(connection->watch.fd, bytes, taken, 0) == (ssize_t)taken;
}

static void on_ready(struct server *server, void *owner, uint32_t events)
{
    struct connection *connection = owner;
    bool alive = connection->peer.state == PEER_TUNNEL || !(events & (EPOLLHUP | EPOLLERR));

    if ((events & EPOLLIN) && core_peer_wants_input(&connection->peer))
        alive = receive(server, connection);
    if (alive)
        connection_wake(server, &connection->peer);
    else
        connection_close(server, connection);
}

/* Sends once, so that one reader of many replies takes turns with the rest. */
static bool transmit(struct server *server, struct connection *connection)
{
    struct peer *peer = &connection->peer;

    if (peer->out.size == 0 || peer->state == PEER_BROKEN)
        return true;

    ssize_t size = send(connection->watch.fd, peer->out.data, peer->out.size, MSG_NOSIGNAL);
    if (size < 0)
        return errno == EAGAIN;
    core_sent(&server->core, peer, (size_t)size);
    return true;
}

static bool settle(struct server *server, struct connection *connection)
{
    struct peer *peer = &connection->peer;

    if (connection->upstream.state == UPSTREAM_FAILED)
        upstream_end_call(server, connection);
    if (!transmit(server, connection) || core_peer_is_done(peer))
        return false;
    if (peer->state == PEER_TUNNEL && peer->out.size == 0) {
        tunnel_relay(server, connection);
        return connection->watch.events || connection->upstream.watch.events;
    }
    return watch_set(server, &connection->watch,
                     EPOLLHUP | (core_peer_wants_input(peer) ? EPOLLIN : 0U) |
                         (peer->out.size ? EPOLLOUT : 0U)) == 0;
}

static void count_held(struct server *server, struct connection *connection)
{
    size_t held = connection->peer.decoder.body.size + connection->peer.out.size;

    if (connection->held <= READ_SIZE)
        connection->heavy_since_ms = server->now_ms;
    server->held += held - connection->held;
    connection->held = held;
}

/* Closes those that have held a large frame longest, however slowly they keep it moving. */
static void shed(struct server *server, size_t budget, int64_t grace_ms)
{
    while (server->held > budget) {
        struct connection *connection, *oldest = NULL;

        LIST_FOREACH (connection, &server->connections, link)
            if (connection->held > READ_SIZE &&
                (!oldest || connection->heavy_since_ms <= oldest->heavy_since_ms))
                oldest = connection;
        if (!oldest || server->now_ms - oldest->heavy_since_ms < grace_ms)
            return;
        connection_close(server, oldest);
    }
}

void connections_settle(struct server *server)
{
    for (struct connection *connection; (connection = TAILQ_FIRST(&server->woken));) {
        if (!settle(server, connection)) {
            connection_close(server, connection);
            continue;
        }
        TAILQ_REMOVE(&server->woken, connection, woken_link);
        connection->woken = false;
        count_held(server, connection);
    }
    shed(server, BUFFER_CEILING, 0);
}

/* A full house turns out whoever has gone longest without saying hello. */
static bool make_room_for_client(struct server *server)
{
    struct connection *connection, *oldest = NULL;

    if (server->client_count < server->max_clients)
        return true;
    LIST_FOREACH (connection, &server->connections, link)
        if (connection->peer.phase == PHASE_GREETING)
            oldest = connection;
    if (oldest)
        connection_close(server, oldest);
    return oldest != NULL;
}

static bool has_room_for_channel(const struct job *job)
{
    size_t count = 0;

    for (const struct peer *peer = LIST_FIRST(&job->channels); peer; peer = LIST_NEXT(peer, of_job))
        count++;
    return count < JOB_MAX_CONNECTIONS;
}

void connection_accept(struct server *server, struct watch *listener, struct job *job)
{
    AUTO_CLOSE int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED)
        watch_set(server, listener, 0); /* out of descriptors: the next sweep tries again */
    if (fd < 0 || !(job ? has_room_for_channel(job) : make_room_for_client(server)))
        return;

    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection)
        return;
    connection->watch = (struct watch){take_fd(&fd), on_ready, connection};
    connection->upstream.watch.fd = -1;
    connection->opened_ms = server->now_ms;
    core_peer_open(&connection->peer, job, connection);
    LIST_INSERT_HEAD(&server->connections, connection, link);
    server->client_count += !job;
    connection_wake(server, &connection->peer);
}

void connections_sweep(struct server *server)
{
    for (struct connection *connection = LIST_FIRST(&server->connections), *next; connection;
         connection = next) {
        const struct peer *peer = &connection->peer;

        next = LIST_NEXT(connection, link);
        if (peer->phase == PHASE_GREETING &&
            server->now_ms - connection->opened_ms > GREETING_TIME_MS)
            connection_close(server, connection);
        else if (peer->state == PEER_CALLING && server->now_ms > connection->upstream.deadline_ms)
            upstream_end_call(server, connection);
    }
    shed(server, BUFFER_BUDGET, STALL_TIME_MS);
}
