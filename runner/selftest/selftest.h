/*
 * Proof that every check can fail. A twin is a target with one flaw; its base is the same target
 * without it. A check must hold on the built-in broker and on the base, and catch the twin.
 */
#pragma once

#include "runner/campaign/campaign.h"

struct twin {
    struct target target;
    const cJSON *spec;  /* its "twin" object */
    const char *excuse; /* why it cannot run on this machine; or NULL */
    const cJSON *report, *base_report;
    struct strings unexplained; /* checks that it trips, its base passes, and it does not name */
    struct strings causes;      /* of all that it trips; one flaw must give one */
};

struct selftest {
    const struct campaign *model; /* the checks, the selection and the settings for every run */
    bool cross;                   /* run every check against every twin */
    struct twin *twins;
    size_t twin_count;
    const cJSON *broker_report;
    cJSON *base_reports; /* by base, plan and checks, so that none is run twice */
};

/* Adds the twins in a folder that catch a selected check. */
int selftest_add_twins(struct selftest *selftest, const char *folder, struct problem *problem);

int selftest_run(struct selftest *selftest, struct problem *problem);

/* Prints the matrix. Returns whether all is as it must be. */
bool selftest_print(const struct selftest *selftest);

/* A check's entry in a report, or NULL. */
const cJSON *selftest_entry(const cJSON *report, const char *id);

/* Whether the check caught something. */
bool selftest_is_tripped(const cJSON *entry);
