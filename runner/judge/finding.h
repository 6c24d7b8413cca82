/*
 * What a judge has found for one check. The verdict follows from it in one place, and fails closed:
 * a breach outranks all, any doubt outranks a pass, and a judge that says nothing has proved
 * nothing.
 */
#pragma once

#include "runner/base/arena.h"
#include "runner/base/verdict.h"

struct finding {
    struct arena *arena;
    struct strings breaches;
    struct strings subjects; /* what was breached, for waivers and baselines; never cut */
    struct strings doubts;
    struct strings failures; /* of things that the plan allows */
    struct strings proofs;
    struct strings notes;
    size_t left_out;    /* lines that those lists had no room for */
    const char *excuse; /* why the check is skipped */
    bool moot;          /* with an excuse: there is nothing to test, as opposed to no way to */
    bool seen_outside;  /* the verdict rests on more than the probe's word */
    cJSON *figure;      /* {"value", "limit", "unit"}; the arena's; or NULL */
    cJSON *series;      /* {"x", "y", "points": [[x, y]...]}; the arena's; or NULL */
};

void finding_breach(struct finding *finding, const char *subject, const char *format, ...)
    PRINTF_LIKE(3);
void finding_doubt(struct finding *finding, const char *format, ...) PRINTF_LIKE(2);
void finding_fail(struct finding *finding, const char *format, ...) PRINTF_LIKE(2);
void finding_prove(struct finding *finding, const char *format, ...) PRINTF_LIKE(2);
void finding_note(struct finding *finding, const char *format, ...) PRINTF_LIKE(2);

void finding_set_figure(struct finding *finding, int64_t value, int64_t limit, const char *unit);

/* Starts the series anew, with these names for its axes. */
void finding_start_series(struct finding *finding, const char *x, const char *y);
void finding_add_point(struct finding *finding, double x, double y);

enum verdict finding_verdict(const struct finding *finding);

/* Adds "verdict", "reason", "evidence" and the rest to a check's entry in the report. */
void finding_describe(const struct finding *finding, cJSON *entry);
