/* The gate: what got worse and what got better since a baseline. */
#pragma once

#include "runner/report/report.h"

enum change {
    CHANGE_WORSE,
    CHANGE_UNCLEAR, /* no worse as far as is known, but what could be judged no longer can */
    CHANGE_BETTER,
    CHANGE_NEUTRAL,
    CHANGE_COUNT,
};

extern const char *const change_names[CHANGE_COUNT];

/* Of one item of "baseline"."changes". An unknown word is worse. */
enum change diff_change_of(const cJSON *item);

static inline const cJSON *diff_changes(const cJSON *report)
{
    return json_get(json_get(report, "baseline"), "changes");
}

/* The same items in the order in which they are shown. */
struct entries diff_worst_first(struct arena *arena, const cJSON *report);

/* Compares, and records the outcome in the report under "baseline". */
void diff_apply(struct arena *arena, const cJSON *baseline, cJSON *report);

/* An item's verdict now; with what changed, if the verdict did not. */
const char *diff_now(struct arena *arena, const cJSON *item);

size_t diff_count(const cJSON *report, enum change change);

/* The exit status: by the comparison if the report has one, and otherwise by its verdicts. */
enum exit_status diff_status(const cJSON *report);

/* "1 worse and 2 better than the baseline. The plan changed." */
const char *diff_summary(struct arena *arena, const cJSON *report);
