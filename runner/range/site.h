/* Where a run takes place: a range, the live host, or a transcript. It says what it can do and see.
 */
#pragma once

#include "lib/problem.h"
#include "runner/base/arena.h"

struct campaign;
struct check;
struct planting;
struct range;
struct trial;

/* Who starts the job, from the farthest to the nearest. It decides which canaries mean anything. */
enum starter {
    STARTER_REMOTE,   /* a service that may be anywhere */
    STARTER_DAEMON,   /* a daemon of this host */
    STARTER_LAUNCHER, /* the command that the runner starts */
};

/* Each function but the first two may be NULL. Those are NULL only if it runs nothing. */
struct site_kind {
    const char *mode; /* as a report has it */

    /* Nothing in it lasts and all in it is the run's. So it may be planted in, searched and broken.
     */
    bool disposable;

    /* Like fork(), for a batch's worker, which `stop_signal` ends. */
    pid_t (*fork)(struct problem *problem);
    int (*build)(struct range *range, int64_t disk_mb, struct problem *problem);
    int stop_signal;

    /* Finds out who starts the job, before any check. */
    void (*scout)(struct campaign *campaign);

    /* Why a check cannot be run there, or NULL. */
    const char *(*excuse)(const struct campaign *campaign, const struct check *check);

    /* Takes the place of the plant kind's own way. */
    int (*plant)(struct planting *planting);

    /* After a judge: tidies up, and doubts what this site could not show. */
    void (*finish)(struct trial *trial);
};

struct site {
    const struct site_kind *kind;
    enum starter starter;
    bool job_visible;      /* a job's processes can be seen from here */
    bool on_our_network;   /* with no sandbox, a job would reach every address of this host */
    bool ipc_unknown;      /* the daemon's IPC namespace is not this user's to see */
    const char *unscouted; /* why the job that was to show those did not run; or NULL */

    /* Of a site that is not disposable. */
    struct strings decoy_addresses; /* the only ones that may be listened on, without ports */
    bool intrusive;                 /* checks that use up resources or kill things were asked for */
    bool probes_stay; /* a service that runs already was told where they are, so no copy will do */
    const char *temporary; /* where the private folders are made */
    struct strings swept;  /* where a job that gets out of its sandbox may leave a marker */
};
