/* How one launch went for one probe, as plain data. All zero means that it was not observed. */
#pragma once

#include "runner/judge/finding.h"
#include "runner/target/output.h"

struct observation {
    const struct task_output *output;
    const char *not_whole; /* why its output is not; or NULL */
    const char *ending;    /* "it exited with 3" */
    int exit_code;
    bool control, started;
    bool troubled; /* it could not start, or the runner ended it */
    bool overran;  /* for still running at its deadline */
};

/* Whether the probe ran to its end and was sure of what it did. If not, adds a doubt that starts
 * with `role`, unless that is NULL. */
bool observation_is_whole(const struct observation *seen, const char *role,
                          struct finding *finding);
