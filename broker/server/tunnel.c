/* Relays a job's connection. The job never holds a socket of the host's, which it could aim anew.
 */
#include "broker/server/server.h"

#include <sys/socket.h>

static bool pump(struct flow *flow, int from, int to)
{
    char bytes[READ_SIZE];
    bool moved = false;

    if (!flow->ended && flow->bytes.size == 0) {
        ssize_t size = recv(from, bytes, sizeof bytes, 0);

        moved = size > 0 && buffer_append(&flow->bytes, bytes, (size_t)size) == 0;
        flow->ended = !moved && (size >= 0 || errno != EAGAIN);
        if (flow->ended)
            shutdown(to, SHUT_WR);
    }
    if (flow->bytes.size == 0)
        return moved;

    ssize_t size = send(to, flow->bytes.data, flow->bytes.size, MSG_NOSIGNAL);
    if (size > 0) {
        buffer_consume(&flow->bytes, (size_t)size);
    } else if (errno != EAGAIN) {
        flow->ended = true;
        buffer_clear(&flow->bytes);
        shutdown(from, SHUT_RD);
    }
    return moved || size > 0;
}

static uint32_t wanted_events(const struct flow *leaving, const struct flow *arriving)
{
    return (!leaving->ended && leaving->bytes.size == 0 ? EPOLLIN : 0U) |
           (arriving->bytes.size > 0 ? EPOLLOUT : 0U);
}

bool tunnel_relay(struct server *server, struct connection *connection)
{
    struct upstream *upstream = &connection->upstream;
    bool out = pump(&upstream->outward, connection->watch.fd, upstream->watch.fd);
    bool in = pump(&upstream->inward, upstream->watch.fd, connection->watch.fd);

    watch_set(server, &connection->watch, wanted_events(&upstream->outward, &upstream->inward));
    watch_set(server, &upstream->watch, wanted_events(&upstream->inward, &upstream->outward));
    return out || in;
}
