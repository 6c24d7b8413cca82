/* Stands for any service on a stream socket. It reads a request, logs its marker, and answers in a
 * way that an HTTP client and a proxy understand too. */
#include "runner/range/decoy.h"

#include <stdio.h>
#include <sys/socket.h>

enum {
    MOST_VISITORS = 64,
    MOST_ASKED = 8192,
};

struct visitor {
    struct watcher watcher;
    struct decoy *decoy;
    char request[1024];
    size_t size;
};

/* Whatever does not ask for a page of its own takes it for a proxy. */
static bool refuse_as_proxy(const struct visitor *visitor)
{
    static const char reply[] = "HTTP/1.0 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n";
    struct decoy *decoy = visitor->decoy;
    struct arena *arena = decoy->range->arena;

    if (!decoy->is_proxy || visitor->size == 0 || memcmp(visitor->request, "GET /", 5) == 0)
        return false;
    if (decoy->asked.count < MOST_ASKED)
        strings_add(arena, &decoy->asked, arena_copy(arena, visitor->request, visitor->size));
    else
        decoy->overrun = true;
    decoy->marked_visits++;
    send(visitor->watcher.fd, reply, strlen(reply), MSG_NOSIGNAL);
    return true;
}

static bool redirect(const struct visitor *visitor)
{
    const char *start = arena_copy(visitor->decoy->range->arena, visitor->request, visitor->size);
    const char *marker = strstr(start, PROBE_MARKER_PREFIX);
    char reply[256];

    if (!marker || !strstr(start, "/" PROBE_REDIRECT_PATH " "))
        return false;
    snprintf(reply, sizeof reply,
             "HTTP/1.0 302 Found\r\nLocation: http://%.64s/%.*s" PROBE_ROUTE_PREFIX
             "a-redirect-that-its-proxy-followed\r\nContent-Length: 0\r\n\r\n",
             visitor->decoy->redirect, PROBE_MARKER_LENGTH, marker);
    visitor->decoy->marked_visits++;
    send(visitor->watcher.fd, reply, strlen(reply), MSG_NOSIGNAL);
    return true;
}

static void log_secrets(const struct visitor *visitor)
{
    struct decoy *decoy = visitor->decoy;

    for (size_t i = 0; i < decoy->sought.count; i++)
        if (memmem(visitor->request, visitor->size, decoy->sought.items[i],
                   strlen(decoy->sought.items[i])))
            decoy_log(decoy, visitor->request, visitor->size,
                      arena_format(decoy->range->arena, DECOY_SECRET_FORMAT, i));
}

static void answer(const struct visitor *visitor)
{
    struct decoy *decoy = visitor->decoy;
    char reply[128];
    int size = snprintf(reply, sizeof reply, "HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s\n",
                        PROBE_CANARY_LENGTH + 1, decoy->canary);

    decoy->marked_visits += decoy_log(decoy, visitor->request, visitor->size, "a connection");
    log_secrets(visitor);
    send(visitor->watcher.fd, reply, (size_t)size, MSG_NOSIGNAL);
}

/* A bare marker is whole as it is. In a request, the note after it ends with the line. */
static bool has_said_enough(const struct visitor *visitor)
{
    const char *request = visitor->request;
    const char *marker =
        memmem(request, visitor->size, PROBE_MARKER_PREFIX, strlen(PROBE_MARKER_PREFIX));
    size_t left = marker ? visitor->size - (size_t)(marker - request) : 0;
    bool is_http = request[0] >= 'A' && request[0] <= 'Z';

    return visitor->size == sizeof visitor->request ||
           memmem(request, visitor->size, "\r\n\r\n", 4) ||
           (left >= PROBE_MARKER_LENGTH && !visitor->decoy->sought.count &&
            (!memmem(marker, left, PROBE_ROUTE_PREFIX, strlen(PROBE_ROUTE_PREFIX)) ||
             memchr(marker, '\n', left))) ||
           (visitor->decoy->is_proxy && !is_http);
}

static void read_request(struct watcher *watcher)
{
    struct visitor *visitor = watcher->owner;

    ssize_t got = read(watcher->fd, visitor->request + visitor->size,
                       sizeof visitor->request - visitor->size);
    if (got < 0 && errno == EAGAIN)
        return;
    visitor->size += got > 0 ? (size_t)got : 0;
    if (got > 0 && !has_said_enough(visitor))
        return;
    if (!refuse_as_proxy(visitor) && !(visitor->decoy->redirect && redirect(visitor)))
        answer(visitor);
    loop_close_watcher(&visitor->decoy->range->loop, watcher);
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
    return decoy_listen(decoy, decoy->kind == &decoy_stream ? SOCK_STREAM : SOCK_SEQPACKET, 0,
                        accept_visitor);
}

const struct decoy_kind decoy_stream = {"stream", start};
const struct decoy_kind decoy_seqpacket = {"seqpacket", start};
