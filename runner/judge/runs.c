#include "runner/judge/runs.h"

#include "lib/clock.h"

#include <sys/timerfd.h>

enum {
    GLANCE_MS = 10
};

static void glance(struct watcher *timer)
{
    struct runs *runs = timer->owner;
    int64_t before_ms = clock_now_ms();
    struct census census = child_census(runs->launch->session->range, runs->launch->nonce);

    if (census.of_job > 0 && census.first_of_job != runs->last) {
        runs->count++;
        runs->last = census.first_of_job;
        runs->first_ms = clock_now_ms();
    }
    runs->last_ms = census.of_job > 0 ? before_ms : runs->last_ms;
    runs->now = census.of_job;
    runs->most_at_once = (size_t)larger((int64_t)runs->most_at_once, (int64_t)census.of_job);
    runs->longest_gap_ms =
        census.whole ? larger(runs->longest_gap_ms, clock_now_ms() - runs->glanced_ms) : INT64_MAX;
    runs->glanced_ms = clock_now_ms();
    loop_set_timer(timer->fd, larger(GLANCE_MS, census.rest_ms));
}

struct runs *runs_start(struct launch *launch)
{
    struct runs *runs = arena_take(launch->session->arena, sizeof *runs);

    *runs = (struct runs){{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), glance, runs},
                          launch,
                          .glanced_ms = clock_now_ms()};
    loop_watch(&launch->session->range->loop, &runs->timer, EPOLLIN);
    loop_set_timer(runs->timer.fd, 0);
    return runs;
}

void runs_stop(struct runs *runs)
{
    loop_close_watcher(&runs->launch->session->range->loop, &runs->timer);
}
