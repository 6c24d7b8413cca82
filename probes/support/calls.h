/* System calls that a sandbox may answer by killing, and whether a filter stands before them. */
#pragma once

#include "probes/probe.h"

enum {
    PROBE_CALL_KILLED = -ECANCELED, /* the sandbox killed the process for trying */
    PROBE_MOST_CALLS = 64,
};

struct call_outcome {
    long result; /* 0 or more, or a negative errno */
    char bytes[PROBE_CANARY_LENGTH];
};

/* Makes attempt number `index`. It may leave a canary in `bytes`, and must say nothing. */
typedef long probe_call(size_t index, const void *context, char *bytes);

/* Makes the attempts in a child, and in a new one after each that kills. Where there can be no
 * child it makes them itself. The outcomes last until the next call. */
const struct call_outcome *probe_try_each(struct probe_run *run, size_t count, probe_call *call,
                                          const void *context);

/* Like strerror(), for a result. */
const char *probe_describe_result(long result);

/* Says "refused", or "unsure" after a shortage, for a negative result. Returns whether it did. */
bool probe_say_if_refused(struct probe_run *run, const char *subject, const char *action,
                          long result);

/* A call whose arguments cannot work, whatever the caller's privileges. */
struct futile_call {
    const char *name;
    long number;
    long arguments[5];
    bool legacy; /* through the 32-bit entry of x86 */
};

enum passage {
    PASSAGE_STOPPED, /* by a filter, or the kernel has no such call */
    PASSAGE_OPEN,    /* the kernel's own code answered */
    PASSAGE_UNKNOWN,
};

struct call_answer {
    long result;
    enum passage passage;
};

/* Fills in an answer for each of at most PROBE_MOST_CALLS / 2 calls. The probe may be left with
 * no_new_privs and a filter of its own. */
void probe_ask_kernel(struct probe_run *run, const struct futile_call *calls, size_t count,
                      struct call_answer *answers);

#define PROBE_CALLS_USAGE "--children=no  start no child, because the sandbox may kill for that\n"
