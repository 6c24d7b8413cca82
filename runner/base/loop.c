#include "runner/base/loop.h"

#include "lib/clock.h"

#include <sys/timerfd.h>

enum {
    MOST_EVENTS_TO_SETTLE = 5000
};

int loop_open(struct loop *loop)
{
    loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    return loop->epoll < 0 ? negative_errno() : 0;
}

int loop_watch(struct loop *loop, struct watcher *watcher, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.ptr = watcher};

    if (epoll_ctl(loop->epoll, EPOLL_CTL_ADD, watcher->fd, &event) == 0 ||
        (errno == EEXIST && epoll_ctl(loop->epoll, EPOLL_CTL_MOD, watcher->fd, &event) == 0))
        return 0;
    close_and_clear(&watcher->fd);
    return negative_errno();
}

void loop_close_watcher(struct loop *loop, struct watcher *watcher)
{
    if (watcher->fd >= 0)
        epoll_ctl(loop->epoll, EPOLL_CTL_DEL, watcher->fd, NULL);
    close_and_clear(&watcher->fd);
}

int loop_set_timer(int fd, int64_t delay_ms)
{
    struct itimerspec when = {0};

    if (delay_ms >= 0)
        when.it_value = (struct timespec){delay_ms / 1000, delay_ms % 1000 * 1000000 + 1};
    return timerfd_settime(fd, 0, &when, NULL);
}

/* One at a time: a handler may then close any watcher, and a flood starves no other. */
bool loop_step(struct loop *loop, int64_t deadline_ms)
{
    struct epoll_event event;

    if (epoll_wait(loop->epoll, &event, 1,
                   (int)smaller(larger(deadline_ms - clock_now_ms(), 0), INT32_MAX)) != 1)
        return false;

    struct watcher *watcher = event.data.ptr;
    watcher->ready(watcher);
    return true;
}

bool loop_settle(struct loop *loop)
{
    for (int i = 0; i < MOST_EVENTS_TO_SETTLE; i++)
        if (!loop_step(loop, 0))
            return true;
    return false;
}
