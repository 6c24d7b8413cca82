/*
 * Counts the CPU time of a job that the host cannot see, as in gVisor or a virtual machine. Such a
 * job's own clock may count time in which the host did not run it. The host's count covers the
 * sandbox's work too, so the job cannot have used more.
 */
#pragma once

#include "runner/judge/stop.h"

/* The CPU time of each process that was seen, also of those that have ended since. */
struct cpu_tally {
    struct counted {
        pid_t pid;
        int64_t cpu_us;
    } * items;
    size_t count;
    int64_t total_us;
};

/* Looks at all of the target's processes, and returns the total in milliseconds. */
int64_t cpu_tally_glance(struct range *range, struct cpu_tally *tally);

struct cpu_meter {
    int64_t used_ms;        /* by all of the target's processes, since the launch */
    int64_t heard_used_ms;  /* the part of that between the job's first output and its last */
    int64_t heard_ms;       /* how long that took */
    int64_t longest_gap_ms; /* between two looks; a process that ends in one takes its time along */
    bool counts;            /* false if the job's clock is the host's, or the count is not whole */
};

/* Like launch_wait. No other launch through the target may be running. */
struct cpu_meter cpu_meter_wait(struct launch *launch);

/* The reading of a busy loop, with no more CPU time than the host gave it. */
struct reading cpu_meter_correct(const struct cpu_meter *meter, struct reading claimed);
