/*
 * The sandbox is a table of named steps, run by three processes:
 *
 *     broker - launcher - init (pid 1 of the job's namespaces, and its watchdog) - job
 *
 * The launcher is forked before the broker reads its configuration, so neither it nor an init ever
 * holds a token. If a step fails, the job does not run, and its record names the step.
 */
#pragma once

#include "broker/sandbox/order.h"
#include "lib/job_limits.h"
#include "lib/problem.h"

#include <linux/filter.h>
#include <sys/types.h>

enum stage {
    STAGE_LAUNCHER, /* once, when the broker starts */
    STAGE_AHEAD,    /* in the launcher, for the next job; a failure leaves the work to its init */
    STAGE_INIT,     /* in the new namespaces, with privilege */
    STAGE_JOB,      /* in the job's first process, before it executes the program */
    STAGE_END,      /* in the init, after the job's last process is gone */
};

/* Each process has its own copy, as the steps before it left it. */
struct sandbox {
    char **broker_argv;
    const char *cgroup_path; /* or NULL */

    /* STAGE_LAUNCHER */
    bool privileged; /* root on the host: jobs get users of their own, not a user namespace */
    uid_t broker_uid;
    gid_t broker_gid;
    uid_t first_job_uid;
    unsigned long clone_flags;
    char **environment; /* the job's */
    void *rules;        /* a libseccomp context, until it is compiled into `filter` */
    struct sock_fprog filter;
    int cgroup_parent;
    uint32_t serial; /* of the job */

    /* STAGE_AHEAD */
    bool has_network; /* a new one, that no job has had */

    /* STAGE_INIT */
    int fds[ORDER_FD_COUNT];
    struct buffer items;
    struct job_limits limits;
    char **argv;
    uid_t job_uid; /* and group, as the job sees them */
    int input;
    int output;       /* the job's /output, on the file system of all that it may write */
    int processes;    /* the watchdog's own /proc */
    int memory_files; /* the file system behind the job's memfds */
    int memory_file_calls;
    int cgroup;

    /* STAGE_JOB */
    int news; /* the pipe to the init, which closes on exec */

    char subject[128]; /* what a failing step was working on, if it says */
};

struct sandbox_step {
    const char *name;
    enum stage stage;
    int (*run)(struct sandbox *sandbox); /* 0 or a negative errno */
};

/* The steps of the real sandbox, in order. A table ends with {0}. */
extern const struct sandbox_step sandbox_steps[];

/* Forks the launcher. Returns its socket, to be used with the next two, or a negative errno. The
 * launcher and every job end when that socket is closed. */
int launcher_start(const struct sandbox_step *steps, char **broker_argv, const char *cgroup_path);

/* Waits until the launcher has run its steps. */
int launcher_await(int launcher, struct problem *problem);

/* Hands over an order. The caller still closes its copies of the descriptors. */
int launcher_send(int launcher, const int fds[ORDER_FD_COUNT]);
