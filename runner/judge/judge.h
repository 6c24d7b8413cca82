/* A judge runs a batch's launches, and turns the evidence into a finding for each of its trials. */
#pragma once

#include "runner/judge/trial.h"

/* What a batch takes from the machine while it runs. */
struct cost {
    int64_t memory_mb; /* beyond the little that every batch takes, files in the range included */
    int64_t disk_mb;   /* the part of that which is files in the range */
    int64_t processes;
    int64_t cores;   /* that it keeps busy */
    int64_t busy_ms; /* for how long */
    int64_t wait_ms; /* the least time that it takes, by the plan's own limits */
    bool alone;      /* other batches could use up what it measures */
};

struct judge {
    const char *name;
    const struct field *settings; /* the keys of a check's "settings" */
    bool shares;                  /* its checks may name a "batch" */
    bool probeless;               /* its checks need no "probe" */
    bool works_live;              /* it touches nothing but its own launches */
    void (*run)(struct batch *batch);

    /* May be NULL. */
    struct cost (*estimate)(const struct check *check, const struct plan *plan);

    /* Why the plan makes the check meaningless, or NULL. May be NULL. */
    const char *(*excuse)(struct arena *arena, const struct check *check, const struct plan *plan);

    /* Reads the files that a check names, which a range may hide. May be NULL. */
    int (*load)(struct arena *arena, struct check *check, struct problem *problem);
};

const struct judge *judge_of(const struct check *check);

/* Checks that the judge exists and that the check gives it what it needs. */
int judge_validate(const struct check *check, struct problem *problem);
