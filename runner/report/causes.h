/*
 * A cause is the one setting that explains a group of findings. causes.json lists them, the widest
 * first. Its "signs" and "explains" are lists of a glob for checks, then perhaps a blank and a glob
 * for subjects. A cause applies if a finding that nothing has explained yet is one of its signs,
 * and some finding is in its "with". It then takes all such findings, and those that it explains.
 * A finding that is left over has its own check as its cause. Causes are worked out from
 * report.json, so merged and stored reports get them too.
 *
 * Two words may stand for the glob. "(around)" is a folder that holds a sign's subject. "(allowed)"
 * is a check of containment that is broken, and no glob matches that.
 */
#pragma once

#include "runner/report/report.h"

/* A check that the fuzzer saved has the id of the shipped one that it stands for, then this. */
#define CAUSES_FUZZED ".fuzz-"

struct cause {
    const char *id, *title;
    const char *fix;       /* for the report's tool, where one is known */
    const cJSON *shown_by; /* the check that shows it best */
    int worth;             /* of that one's evidence */
    const char *evidence;  /* a line of that one's */
    struct entries checks; /* the most harmful first */
    size_t place;          /* in causes.json */
};

struct causes {
    struct cause *items; /* the most harmful first */
    size_t count;
};

static inline const cJSON *cause_worst(const struct cause *cause)
{
    return cause->checks.items[0];
}

/* Of all that is breached or broken. A fuzz campaign has none. */
struct causes causes_of(struct arena *arena, const cJSON *report);

cJSON *causes_to_json(struct arena *arena, struct causes causes);

/* "3 checks: env.inherit, env.proc and 1 more" */
const char *cause_extent(struct arena *arena, const struct cause *cause);
