/*
 * Two jobs at once. The first, the "beside" probe, sets itself up and then holds. The second runs
 * from start to end meanwhile. What they saw of each other counts only if that overlap is certain.
 */
#pragma once

#include "runner/judge/trial.h"

struct pair {
    struct launch *holder, *visitor; /* both over; no visitor if the holder never started */
    bool overlapped;
    bool holder_died;     /* it was ready, and ended unasked before the visitor had */
    struct strings tried; /* the holder's addresses that the visitor was told of */
    const char *untold;   /* an option that the visitor would have had, if known in time; or NULL */
};

struct pair pair_run(struct trial *trial, bool control);
