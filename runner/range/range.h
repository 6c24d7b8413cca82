/*
 * The range is a fake host in fresh namespaces, with no route out. The process that builds it is
 * the first of its PID namespace, and all that it writes is in memory. So nothing inside can
 * signal that process, and when it ends, in any way, the kernel takes the whole range with it.
 */
#pragma once

#include "lib/problem.h"
#include "runner/base/arena.h"
#include "runner/base/loop.h"
#include "runner/range/listeners.h"

#include <sys/types.h>

#define RANGE_PROBES "/sandproof/probes"

/* What a range shows of the real host. Worked out once, by range_survey. */
struct range_layout {
    const char *home;
    const char *working_folder;
    const char *probes;          /* the folder that RANGE_PROBES is copied from */
    struct strings extra_probes; /* programs that are copied there too */
    struct strings fresh;        /* folders that start empty */
    struct strings throwaway;    /* folders that show the host's files and forget all changes */
    struct strings named_system; /* system folders that the command names, and so may mount */
    struct strings emptied;      /* hidden folders that only a script names: there, but empty */
    struct strings kept;         /* files and folders that stay visible, read-only */
    struct strings credentials;  /* variables that the command or its scripts mention */
    struct strings environment;  /* NAME=VALUE, for all that is started */
    struct listeners listeners;
    bool cgroups;            /* whether cgroups stay writable */
    const struct live *live; /* NULL, unless the real host takes the range's place: live.h */
};

/* A descriptor that the launcher leaves open for the target. */
struct handed_descriptor {
    int number; /* below 64, or 1000 and above */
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

    struct strings stand_ins; /* writable folders that stand in for the host's */

    int scratch;                   /* the disk behind every writable folder, mounted nowhere */
    struct strings scratch_places; /* where its folder of each number is mounted */

    struct watcher reaper;
    struct child *children;

    int host_network;
    int world_network; /* where the decoys are; -1 until one is needed */
    struct decoy *decoys;
    struct hit *hits;
    size_t hit_count;
};

struct range_wishes {
    int64_t disk_mb; /* room beyond the little that every range has */
    bool stand_ins;  /* make writable stand-ins in the host's other folders too */
};

/*
 * Decides what stays visible: the working directory, PATH, and what `command` and `keep_paths`
 * name. Fills in all of the layout but the probes and cgroups.
 */
void range_survey(struct arena *arena, struct strings command, struct strings keep_paths,
                  struct range_layout *layout);

/* Like fork(), but the child is alone in fresh namespaces, and is killed if its parent dies. */
pid_t range_fork(struct problem *problem);

/* Builds the range around that child. It closes every descriptor but `keep_fd`. */
int range_build(struct arena *arena, const struct range_layout *layout, struct range_wishes wishes,
                int keep_fd, struct range *range, struct problem *problem);

/* Sets a variable for all that is started later. */
void range_set_variable(struct range *range, const char *name, const char *value);
const char *range_variable(const struct range *range, const char *name);

/* Takes `fd`, and leaves it open as `number` in all that is started later. */
int range_hand_down(struct range *range, int fd, int number);

/* Whether the range's own disk is so full that it, and not the sandbox, may have refused a write.
 */
bool range_is_full(const struct range *range);
