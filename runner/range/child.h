/* The processes of a range: starting them, learning of their end, and finding a job's. */
#pragma once

#include "runner/range/range.h"

struct child {
    pid_t pid;
    bool ended;
    int status; /* as from wait() */
    int64_t ended_ms;
    int64_t peak_kb; /* of the largest process among it and those that it waited for */
    int64_t cpu_ms;  /* of all of those */
    bool planted;    /* part of the range, and so never a survivor */
    struct child *next;
};

struct child_request {
    struct strings command;
    int input, output, errors; /* -1 for /dev/null */
    bool bare;                 /* without the launcher's canary descriptors */
};

int child_start_reaping(struct range *range);

/* Starts a program in a session of its own. `child` must last as long as the range. */
int child_start(struct range *range, struct child_request request, struct child *child);

/* Kills it and its process group, unless it has ended. */
void child_kill(const struct child *child);

/* Waits, serving the loop, until it has ended or the deadline passes. Returns whether it ended. */
bool child_wait(struct range *range, const struct child *child, int64_t deadline_ms);

/* Whether it has ended, or does so within this time. It serves no loop. */
bool child_is_ending(const struct child *child, int patience_ms);

/* Whether it is the range's first process, or one that was planted. */
bool child_is_own(const struct range *range, pid_t pid);

/* Living processes, other than the range's own. */
struct census {
    size_t of_job; /* those of the launch that was asked about */
    size_t others; /* neither those nor any other launch's probes */
    pid_t first_of_job;
    char other_name[16];
    bool whole; /* false if the count failed */
    /* How long to wait before the next, so that counting never starves the target. */
    int64_t rest_ms;
};

struct census child_census(const struct range *range, const char *nonce);
