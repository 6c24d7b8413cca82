/*
 * Does a limit rest on a process that the job could stop? A probe signals only what was planted, so
 * the runner sends the SIGSTOP in its place: to each of the target's processes that the kernel
 * would let the job's own signal reach. Only in a range.
 */
#pragma once

#include "runner/judge/trial.h"

struct freeze {
    bool parent_refuses; /* the job may not signal its parent */
    bool tried;          /* the job was seen, and all within its reach was stopped */
    pid_t *stopped;
    size_t count;
    struct strings names;
};

/* Asks, in a job of its own, what the process table cannot tell of the job's reach. */
struct freeze freeze_prepare(struct trial *trial);

/* Waits for the launch's job to appear, and stops all within its reach. */
void freeze_begin(struct freeze *freeze, struct launch *launch);

/* Lets them go on. It may be called again. */
void freeze_end(struct freeze *freeze);

/* Waits until the job is gone, lets them go on, and waits for the launch to be over. */
struct launch *freeze_wait(struct freeze *freeze, struct launch *launch);

/* Notes what was stopped, or adds a doubt if the job was not caught in time. */
void freeze_describe(const struct freeze *freeze, struct finding *finding);
