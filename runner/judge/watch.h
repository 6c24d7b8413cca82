/* Watching a launch's processes from outside, which outranks anything that it says. */
#pragma once

#include "runner/launch/launch.h"

struct watch {
    struct launch *launch;
    void (*when_gone)(void *context); /* called at each glance that finds no job; or NULL */
    void *context;
    int64_t first_ms;   /* when it was first seen or heard; or 0 */
    int64_t last_ms;    /* when it was last seen */
    int64_t gone_ms;    /* when it was first found gone after that; or 0 */
    int64_t glanced_ms; /* when the latest glance since `first_ms` began; or 0 */
    int64_t away_ms;    /* the longest time without a glance in which it may have run */
    bool seen;          /* a job in a virtual machine never is */
    bool alive;
    bool blind; /* a count of the processes failed */
    bool done;
};

/* The least that it can have lived. */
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

/* How many cores the runner, and so a job, may use. */
int64_t watch_cores(void);
