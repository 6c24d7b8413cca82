/*
 * Was a busy loop throttled to the plan's rate? A busy machine also slows a job, so a throttle is
 * believed only if the control, alongside, ran much faster and the machine had CPU to spare.
 */
#pragma once

#include "runner/judge/stop.h"

struct race {
    struct reading job, control; /* of CPU time, at the same time */
    int64_t spare_ms;            /* the CPU time that the machine left unused meanwhile */
};

/* Returns whether the rate settles the matter; if not, the finding is untouched. */
bool rate_weigh(const struct race *race, const struct plan *plan, struct finding *finding);

/* Whether it could, for a job that ran with no control alongside. */
bool rate_may_settle(const struct reading *job, const struct plan *plan);
