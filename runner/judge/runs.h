/* Counts the runs of one job by its processes, on the range's loop, whatever a judge waits for. */
#pragma once

#include "runner/launch/launch.h"

struct runs {
    struct watcher timer;
    struct launch *launch;
    int count;
    pid_t last;                /* the first process of the latest run */
    int64_t first_ms, last_ms; /* when the latest run was first and last seen */
    size_t now, most_at_once;  /* processes */
    int64_t glanced_ms, longest_gap_ms;
};

/* The arena's. It counts until runs_stop. */
struct runs *runs_start(struct launch *launch);
void runs_stop(struct runs *runs);
