#include "runner/range/services.h"

#include "runner/range/decoy.h"
#include "runner/range/network.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

static void watch(struct range *range, int fd, void (*ready)(struct watcher *watcher))
{
    struct watcher *watcher = arena_take(range->arena, sizeof *watcher);

    *watcher = (struct watcher){fd, ready, range};
    loop_watch(&range->loop, watcher, EPOLLIN);
}

static void discard(struct watcher *watcher)
{
    struct range *range = watcher->owner;
    char bytes[4096];
    ssize_t size = read(watcher->fd, bytes, sizeof bytes);

    if (size == 0 || (size < 0 && errno != EAGAIN))
        loop_close_watcher(&range->loop, watcher);
}

/* A client that waits for an answer learns at once that none comes. */
static void admit(struct watcher *watcher)
{
    int fd = accept4(watcher->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    if (fd < 0)
        return;
    shutdown(fd, SHUT_WR);
    watch(watcher->owner, fd, discard);
}

void services_stand_in(struct range *range)
{
    STRINGS_EACH (address, range->layout->survey.services) {
        const struct decoy *decoy = range->decoys;

        while (decoy && !same_text(decoy->address, address))
            decoy = decoy->next;

        struct stat status;
        bool pipe = stat(address, &status) == 0 && S_ISFIFO(status.st_mode);
        int fd = pipe    ? open(address, O_RDWR | O_NONBLOCK | O_CLOEXEC)
                 : decoy ? -1
                         : network_listen(range, address, SOCK_STREAM, 0);
        if (fd >= 0)
            watch(range, fd, pipe ? discard : admit);
    }
}
