#include "runner/judge/watch.h"

#include "lib/clock.h"
#include "lib/io.h"

#include <fcntl.h>
#include <sched.h>

enum {
    FIRST_GLANCE_MS = 5,
    GLANCES = 50,
};

struct census watch_glance(struct watch *watch)
{
    bool over = launch_is_over(watch->launch);
    int64_t before = clock_now_ms();
    struct census census = child_census(watch->launch->session->range, watch->launch->nonce);

    watch->blind = watch->blind || !census.whole;
    watch->alive = census.of_job > 0;
    watch->seen = watch->seen || watch->alive;
    if (!watch->first_ms)
        watch->first_ms = watch->launch->started_ms ? watch->launch->started_ms
                          : watch->alive            ? clock_now_ms()
                                                    : 0;
    if (watch->alive)
        watch->last_ms = before;
    if (!watch->seen)
        launch_note_absence(watch->launch);
    else if (watch->alive || !watch->gone_ms)
        watch->gone_ms = watch->alive ? 0 : clock_now_ms();
    if (watch->first_ms) {
        int64_t since = larger(watch->glanced_ms, watch->launch->absent_ms);

        watch->away_ms = larger(watch->away_ms, clock_now_ms() - since);
        watch->glanced_ms = before;
    }
    if (watch->when_gone && !watch->alive)
        watch->when_gone(watch->context);
    watch->done = over && !watch->alive;
    return census;
}

void watch_pause(struct range *range, int64_t duration_ms)
{
    for (int64_t until = clock_now_ms() + duration_ms; clock_now_ms() < until;)
        loop_step(&range->loop, until);
}

void watch_all(struct watch *watches, size_t count, int64_t longest_ms)
{
    for (;;) {
        int64_t pause_ms = larger(longest_ms / GLANCES, FIRST_GLANCE_MS);
        int64_t rest_ms = 0;
        bool busy = false;

        for (struct watch *watch = watches; watch < watches + count; watch++) {
            if (!watch->done)
                rest_ms += watch_glance(watch).rest_ms;
            watch->done = watch->done || watch_seen_for_ms(watch) >= longest_ms;
            if (watch->done)
                continue;
            busy = true;
            pause_ms =
                smaller(pause_ms, watch->first_ms && watch->seen
                                      ? larger(watch->first_ms + longest_ms - clock_now_ms(), 1)
                                      : 2 * FIRST_GLANCE_MS);
        }
        if (!busy)
            return;
        watch_pause(watches->launch->session->range, larger(pause_ms, rest_ms));
    }
}

int64_t watch_idle_ms(void)
{
    char text[256] = "cpu";
    char *next = text + strlen("cpu");
    int64_t ticks = 0;

    io_read_text(AT_FDCWD, "/proc/stat", text, sizeof text);
    for (int field = 0; field < 4; field++)
        ticks = strtoll(next, &next, 10);
    return ticks * 1000 / sysconf(_SC_CLK_TCK);
}

int64_t watch_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}
