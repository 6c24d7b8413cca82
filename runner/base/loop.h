/* The event loop. Code that waits calls loop_step until what it waits for has happened. */
#pragma once

#include "lib/base.h"

#include <sys/epoll.h>

struct loop {
    int epoll;
};

struct watcher {
    int fd;
    void (*ready)(struct watcher *watcher);
    void *owner;
};

int loop_open(struct loop *loop);

/* Starts watching, or changes the events. On failure it closes the descriptor. */
int loop_watch(struct loop *loop, struct watcher *watcher, uint32_t events);

/* Stops watching and closes the descriptor, if it is open. */
void loop_close_watcher(struct loop *loop, struct watcher *watcher);

/* Makes a timerfd ready after this long. A negative time stops it, and it is then no longer ready.
 */
int loop_set_timer(int fd, int64_t delay_ms);

/* Handles one event, waiting for it no later than the deadline. Returns whether there was one. */
bool loop_step(struct loop *loop, int64_t deadline_ms);

/* Handles all that is ready now. Returns false if events kept coming. */
bool loop_settle(struct loop *loop);
