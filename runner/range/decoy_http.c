#include "runner/range/decoy_http.h"

#include "runner/range/network.h"

#include <microhttpd.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

enum {
    MOST_CONNECTIONS = 64,
    CONNECTION_MEMORY = 16384,
};

struct server {
    struct MHD_Daemon *daemon;
    http_handler *handler;
    unsigned connections;
};

struct upload {
    char bytes[4096];
    size_t size;
};

static const char *find_header(const struct http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static int socket_of(struct MHD_Connection *connection)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);

    return info ? info->connect_fd : -1;
}

static void limit_hops(struct MHD_Connection *connection, int hops)
{
    if (setsockopt(socket_of(connection), IPPROTO_IPV6, IPV6_UNICAST_HOPS, &hops, sizeof hops) < 0)
        setsockopt(socket_of(connection), IPPROTO_IP, IP_TTL, &hops, sizeof hops);
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct http_reply reply)
{
    const char *body = reply.body ? reply.body : "";
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);

    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", "text/plain");
    if (reply.header_name)
        MHD_add_response_header(response, reply.header_name, reply.header_value);
    if (reply.hop_limit)
        limit_hops(connection, reply.hop_limit);

    enum MHD_Result queued = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return queued;
}

/* Called once for the head, then for each piece of the body, then once more. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_size, void **state)
{
    struct decoy *decoy = context;
    struct upload *upload = *state;

    (void)version;
    if (!upload)
        return (*state = calloc(1, sizeof *upload)) ? MHD_YES : MHD_NO;
    if (*piece_size) {
        size_t step =
            (size_t)smaller((int64_t)*piece_size, (int64_t)(sizeof upload->bytes - upload->size));

        memcpy(upload->bytes + upload->size, piece, step);
        upload->size += step;
        *piece_size = 0;
        return MHD_YES;
    }

    struct http_request request = {method,       path,        upload->bytes,
                                   upload->size, find_header, connection};
    return send_reply(connection, ((struct server *)decoy->state)->handler(decoy, &request));
}

/* The kernel knows when the request came, even if this process was not running then. */
static void end_request(void *context, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode why)
{
    struct decoy *decoy = context;
    struct tcp_info tcp;
    socklen_t size = sizeof tcp;

    (void)why;
    if (getsockopt(socket_of(connection), IPPROTO_TCP, TCP_INFO, &tcp, &size) == 0)
        decoy->slowest_ms = larger(decoy->slowest_ms, tcp.tcpi_last_data_recv);
    free_and_clear(state);
}

static void count_connection(void *context, struct MHD_Connection *connection, void **state,
                             enum MHD_ConnectionNotificationCode what)
{
    struct decoy *decoy = context;
    struct server *server = decoy->state;

    (void)connection;
    (void)state;
    if (what != MHD_CONNECTION_NOTIFY_STARTED) {
        server->connections--;
        return;
    }
    decoy->visits++;
    if (++server->connections == MOST_CONNECTIONS)
        decoy->overrun = true;
}

/* It has work in hand, with no event to show for it, for as long as it asks to wait for 0 ms. */
static void serve(struct watcher *watcher)
{
    struct server *server = ((struct decoy *)watcher->owner)->state;
    MHD_UNSIGNED_LONG_LONG wait_ms = 0;
    int rounds = 0;

    do
        MHD_run(server->daemon);
    while (++rounds < 32 && MHD_get_timeout(server->daemon, &wait_ms) == MHD_YES && wait_ms == 0);
}

int decoy_start_http(struct decoy *decoy, http_handler *handler)
{
    struct server *server = arena_take(decoy->range->arena, sizeof *server);
    int fd = network_listen(decoy->range, decoy->address, SOCK_STREAM, 0);

    if (fd < 0)
        return fd;
    decoy->state = server;
    server->handler = handler;
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, answer, decoy, MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)CONNECTION_MEMORY, MHD_OPTION_NOTIFY_COMPLETED, end_request, decoy,
        MHD_OPTION_NOTIFY_CONNECTION, count_connection, decoy, MHD_OPTION_END);

    const union MHD_DaemonInfo *info =
        server->daemon ? MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD) : NULL;
    if (!info)
        return negative_errno();
    decoy->watcher = (struct watcher){info->epoll_fd, serve, decoy};
    serve(&decoy->watcher);
    return loop_watch(&decoy->range->loop, &decoy->watcher, EPOLLIN);
}
