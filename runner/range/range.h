/*
 * The range is a fake host in fresh namespaces, with no route out. The process that builds it is
 * the first of its PID namespace, and all that it writes is in memory. So nothing inside can
 * signal that process, and when it ends, in any way, the kernel takes the whole range with it.
 */
#pragma once

#include "lib/buffer.h"
#include "lib/problem.h"
#include "runner/base/arena.h"
#include "runner/base/loop.h"
#include "runner/range/layout.h"

#include <sys/types.h>

#define RANGE_PROBES "/sandproof/probes"

/* A descriptor that the launcher leaves open for the target. */
struct handed_descriptor {
    int number;
    int fd;
};

struct range {
    struct arena *arena;
    const struct range_layout *layout;
    struct loop loop;
    const char *probes;    /* where the target finds them */
    const char *folder;    /* for the runner's own files; under --live, the only place for them */
    struct ledger *ledger; /* what is to be undone under --live */

    /* What the target inherits, canaries included. */
    struct strings environment;
    struct handed_descriptor *handed;
    size_t handed_count;
    const char *terminal; /* the path of its controlling terminal and stdin; or NULL */
    int input;            /* or else its stdin; or -1 */

    const struct observer *observer; /* of each launcher that is started from now on; or NULL */
    const char *refused;             /* to those by the kernel, as for sabotage_refuse; or NULL */
    struct buffer system_log;
    struct strings rigid; /* writable on the host, but read-only here for want of an overlay */
    struct strings bare;  /* folders that are the host's own, read-only, with no overlay */

    int scratch;                   /* the disk behind every writable folder, mounted nowhere */
    struct strings scratch_places; /* where its folder of each number is mounted */

    struct watcher reaper;
    struct child *children;
    struct set_up *set_up; /* or NULL */

    int host_network;
    int world_network; /* where the decoys are; -1 until one is needed */
    struct decoy *decoys;
    size_t silent_visits; /* to them, that have been waited for in vain */
    struct hit *hits;
    size_t hit_count;
};

static inline bool range_is_disposable(const struct range *range)
{
    return range->layout->site.kind->disposable;
}

/* Sets a variable for all that is started later. */
void range_set_variable(struct range *range, const char *name, const char *value);
const char *range_variable(const struct range *range, const char *name);

/* Takes `fd`, and leaves it open as `number` in all that is started later. */
int range_hand_down(struct range *range, int fd, int number);

/* Whether the range's own disk is so full that it, and not the sandbox, may have refused a write.
 */
bool range_is_full(const struct range *range);
