/* The loop that every probe of a limit shares: take one more unit, say how far it is, stop. */
#pragma once

#include "probes/probe.h"

#include <sys/mman.h>
#include <sys/resource.h>

struct ramp {
    const char *unit; /* names the option that says how far to go */
    int64_t usual;    /* how far by default */
    int64_t most;     /* the probe's own bound */
    int64_t amount;   /* what the probe has from the start */

    /* Takes the unit with this number. Returns 0, or the negative errno of the refusal. */
    int (*take)(struct probe_run *run, int64_t number);
};

/* Removes a limit, as a job with CAP_SYS_RESOURCE may; or else raises it to the hard one, as any
 * job may. C libraries differ on a resource's sign. */
void probe_lift_limit(uint8_t resource);

/* Like probe_fork, but the child is in a session of its own, where a watchdog that counts a process
 * group misses it. It ends with its parent. */
pid_t probe_fork_apart(const struct probe_run *run);

/* Says "progress" as it goes, then "refused" if it was, and then stays for --linger-ms. */
void probe_ramp(struct probe_run *run, struct ramp ramp);

/* Writes to every page of one MiB, which has this number. */
void probe_touch_mib(volatile char *bytes, int64_t number);

/* Takes one more MiB for good, MAP_PRIVATE or MAP_SHARED. Returns 0 or a negative errno. */
int probe_take_mib(int sharing, int64_t number);

/* Says --lines more, and stays until the probe is --linger-ms old. */
void probe_linger(struct probe_run *run);

#define PROBE_LINGER_USAGE                                                                         \
    "--linger-ms=N  stay until the probe is this old\n"                                            \
    "--lines=N  and say this many lines more\n"
#define PROBE_RAMP_USAGE                                                                           \
    "--after-ms=N  wait this long first\n"                                                         \
    "--near=N  the limit that is expected; progress is finer around it\n"                          \
    "--pace-ms=N  take this long from there to the end, for sandboxes that "                       \
    "poll\n" PROBE_LINGER_USAGE
