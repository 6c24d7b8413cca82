/*
 * A sandbox may keep a pool of folders or of warm workers, and give job A's place to a much later
 * job. This decides how many later jobs it takes to rule that out.
 */
#pragma once

#include "runner/judge/trial.h"

struct pool {
    struct trial *trial;
    int64_t began_ms; /* when the first later job was launched */
    int64_t jobs;     /* later ones that have found nothing */
    const struct launch *latest;
};

/* Call it after each later job that found nothing. Adds a doubt if it has to give up. */
bool pool_needs_another_job(struct pool *pool, const struct launch *latest);
