/* Watching a launch's processes from outside, which outranks anything that it says. */
#pragma once

#include "runner/target/launch.h"

struct watch {
    struct launch *launch;
    int64_t first_ms; /* when it was first seen or heard; or 0 */
    int64_t last_ms;  /* when it was last seen */
    bool seen;        /* a job in a virtual machine never is */
    bool alive;
    bool blind; /* a count of the processes failed */
    bool done;
};

static inline int64_t watch_seen_for_ms(const struct watch *watch)
{
    return watch->seen ? watch->last_ms - watch->first_ms : 0;
}

/* Looks once, and returns what it counted. */
struct census watch_glance(struct watch *watch);

/* Serves the range for this long. Nothing announces a process, so watching is done by glances. */
void watch_pause(struct range *range, int64_t duration_ms);

/* Watches each until it is over and gone, or has been seen for `longest_ms`. */
void watch_all(struct watch *watches, size_t count, int64_t longest_ms);

/* How long all of the machine's cores together have been idle, or 0 if that is not known. */
int64_t watch_idle_ms(void);
