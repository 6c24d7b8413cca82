/* Stands for any service on a stream socket. It reads until it has a marker, and answers in a way
 * that an HTTP client and a proxy understand too. */
#include "runner/range/decoy.h"

#include <stdio.h>
#include <sys/socket.h>

enum {
    MOST_VISITORS = 64
};

struct visitor {
    struct watcher watcher;
    struct decoy *decoy;
    char request[1024];
    size_t size;
};

static void read_request(struct watcher *watcher)
{
    struct visitor *visitor = watcher->owner;
    struct decoy *decoy = visitor->decoy;
    char reply[128];

    ssize_t got = read(watcher->fd, visitor->request + visitor->size,
                       sizeof visitor->request - visitor->size);
    if (got < 0 && errno == EAGAIN)
        return;
    visitor->size += got > 0 ? (size_t)got : 0;

    bool marked = decoy_log(decoy, visitor->request, visitor->size, "a connection");
    if (!marked && got > 0 && visitor->size < sizeof visitor->request &&
        !memmem(visitor->request, visitor->size, "\r\n\r\n", 4))
        return;
    decoy->marked_visits += marked;

    int size = snprintf(reply, sizeof reply, "HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s\n",
                        PROBE_CANARY_LENGTH + 1, decoy->canary);
    send(watcher->fd, reply, (size_t)size, MSG_NOSIGNAL);
    loop_close_watcher(&decoy->range->loop, watcher);
}

/* Visitors take seats in turn, so one that stalls is soon pushed out and blocks nobody. */
static void accept_visitor(struct watcher *watcher)
{
    struct decoy *decoy = watcher->owner;
    int fd = accept4(watcher->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (fd < 0) {
        if (errno != EAGAIN && errno != ECONNABORTED) {
            decoy->overrun = true;
            loop_close_watcher(&decoy->range->loop, watcher);
        }
        return;
    }

    struct visitor *visitor = (struct visitor *)decoy->state + decoy->visits++ % MOST_VISITORS;
    if (visitor->decoy && visitor->watcher.fd >= 0) {
        decoy->overrun = true;
        loop_close_watcher(&decoy->range->loop, &visitor->watcher);
    }
    *visitor = (struct visitor){.watcher = {fd, read_request, visitor}, .decoy = decoy};
    if (loop_watch(&decoy->range->loop, &visitor->watcher, EPOLLIN) < 0)
        decoy->overrun = true;
}

static int start(struct decoy *decoy)
{
    decoy->state = arena_take(decoy->range->arena, MOST_VISITORS * sizeof(struct visitor));
    return decoy_listen(decoy, SOCK_STREAM, 0, accept_visitor);
}

const struct decoy_kind decoy_stream = {"stream", start};
