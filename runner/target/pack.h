/* A pack is one source file, for sh or Python, that holds the probes and runs some of them. */
#pragma once

#include "runner/base/path.h"

enum {
    PACK_MOST_BYTES = 300 * 1024 - 1
};

enum pack_language {
    PACK_SH,
    PACK_PYTHON,
};

/* In the same order, ending with NULL. */
extern const char *const pack_languages[];

struct pack_step {
    struct strings words; /* a probe's name and options; or none */
    const char *line;     /* then printed, with the probe's exit status after it; or NULL */
};

struct pack {
    enum pack_language language;
    const char *libexec, *share; /* of the installation */
    const struct pack_step *steps;
    size_t step_count;
    bool takes_over; /* the last probe may replace even a wrapper that runs the code */
};

/*
 * Returns the source, which ends with the last probe's exit status; or NULL and the problem. A last
 * probe with no line after it takes the interpreter's place where it can, so that a service's
 * signals and pipes meet the probe itself.
 */
const char *pack_source(struct arena *arena, const struct pack *pack, struct problem *problem);
