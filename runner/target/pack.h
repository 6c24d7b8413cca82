/* A pack is one source file, for sh or Python, that holds the probes and runs some of them. */
#pragma once

#include "runner/target/session.h"

enum {
    PACK_MOST_BYTES = 300 * 1024 - 1
};

struct pack_step {
    struct strings words; /* a probe's name and options; or none */
    const char *line;     /* then printed, with the probe's exit status after it; or NULL */
};

struct pack {
    enum language language;
    const char *libexec, *share; /* of the installation */
    const struct pack_step *steps;
    size_t step_count;
    bool takes_over; /* the last probe may replace even a wrapper that runs the code */
    const struct range_layout *layout; /* for the user's own probes; or NULL */
    bool hides_status;                 /* it exits with 0 whatever the probes did */
    const char *name;                  /* of its file in the job; or NULL for a random one */
};

/*
 * Returns the source, which ends with the last probe's exit status; or NULL and the problem. A last
 * probe with no line after it takes the interpreter's place where it can, so that a service's
 * signals and pipes meet the probe itself.
 */
const char *pack_source(struct arena *arena, const struct pack *pack, struct problem *problem);

/* The pack for one launch of a probe's command line. It is the same each time. */
const char *pack_for_job(struct arena *arena, const struct session *session, struct strings probe,
                         struct problem *problem);
