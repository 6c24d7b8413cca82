#include "runner/range/system_log.h"

#include "runner/range/network.h"

#include <sys/socket.h>

static void receive(struct watcher *watcher)
{
    struct range *range = watcher->owner;
    char message[65536];
    ssize_t size = recv(watcher->fd, message, sizeof message, 0);

    if (size > 0)
        buffer_append(&range->system_log, message, (size_t)size);
}

int system_log_open(struct range *range)
{
    static const char *const paths[] = {"/dev/log", "/run/systemd/journal/dev-log",
                                        "/run/systemd/journal/socket"};
    int result = 0;

    range->system_log = BUFFER_WITH_LIMIT(4 * MIB);
    for (size_t i = 0; result == 0 && i < COUNT_OF(paths); i++) {
        struct watcher *watcher = arena_take(range->arena, sizeof *watcher);

        *watcher = (struct watcher){network_listen(range, paths[i], SOCK_DGRAM, 0), receive, range};
        if (watcher->fd >= 0)
            result = loop_watch(&range->loop, watcher, EPOLLIN);
        else if (!range->layout->surveying) /* which has the host's /run, and may not write it */
            result = watcher->fd;
    }
    return result;
}
