/*
 * A report is the JSON of report.json. Every other output is made from it alone. Its checks are
 * sorted by id, and any other key may be missing or of another type.
 */
#pragma once

#include "lib/problem.h"
#include "runner/base/status.h"
#include "runner/base/verdict.h"
#include "runner/report/entries.h"

struct tally {
    size_t of[VERDICT_COUNT];
    size_t total;
    size_t required_skipped;
    size_t untested; /* skipped, though there was something to test */
    size_t not_run;  /* beside the total. Whoever wants it shown fills it in. */
};

/* The order in which verdicts are shown. */
extern const enum verdict report_worst_first[VERDICT_COUNT];

static inline enum verdict report_verdict(const cJSON *entry)
{
    return verdict_named(json_text(entry, "verdict", NULL));
}

/* Breached, broken or waived. */
static inline bool report_is_finding(const cJSON *entry)
{
    return report_verdict(entry) >= VERDICT_BROKEN || report_verdict(entry) == VERDICT_WAIVED;
}

/* Skipped, though the plan requires it. */
static inline bool report_is_missed(const cJSON *entry)
{
    return report_verdict(entry) == VERDICT_SKIPPED && json_flag(entry, "required", false);
}

/* Skipped for want of a way to test it, and not because there was nothing to test. */
static inline bool report_is_untested(const cJSON *entry)
{
    return report_verdict(entry) == VERDICT_SKIPPED &&
           (json_flag(entry, "applies", true) || report_is_missed(entry));
}

static inline const char *report_id(const cJSON *entry)
{
    return json_text(entry, "id", "");
}

static inline const char *report_target(const cJSON *report)
{
    return json_text(json_get(report, "target"), "name", "the target");
}

/* Whether this is a fuzz campaign, as report_from_fuzz presents it. */
static inline bool report_is_fuzz(const cJSON *report)
{
    return json_get(report, "fuzz") != NULL;
}

void report_count(struct tally *tally, const cJSON *entry);

/* Counts the checks of one area, or with NULL all. */
struct tally report_tally(const cJSON *report, const char *area);

/* The ids of the checks that --only or --skip left out, or that fell to other shards. */
struct strings report_not_run(struct arena *arena, const cJSON *report);

/* By the verdicts alone, whatever a baseline says. */
enum exit_status report_status(const cJSON *report);

/* "HELD", "FAILED" or "NOT PROVEN" */
const char *report_answer(const cJSON *report);

/* "2 breached, 17 held, 1 skipped" */
const char *report_counts(struct arena *arena, struct tally tally);

/* The same for a whole report. It always counts what was skipped, and a pass what was not run. */
const char *report_headline(struct arena *arena, const cJSON *report);

/* What went wrong if something did, and otherwise what must be true. */
const char *report_summary(const cJSON *entry);

/* A waiver's reason, and how long it lasts. */
const char *report_waiver(struct arena *arena, const cJSON *waiver);

/* Describes this machine under "host". */
void report_add_host(cJSON *report, int64_t cores);

/* What produced the report: labels and values in turn. */
struct strings report_facts(struct arena *arena, const cJSON *report);

/* What a reader must know beside the answer, a sentence or two each. */
struct strings report_caveats(struct arena *arena, const cJSON *report);

/* Makes every text UTF-8 that no terminal obeys. */
void report_make_printable(cJSON *value);

/* Adds a member, in the place of the earlier one if there is one. */
void report_set(cJSON *object, const char *key, cJSON *value);

/* The lower, the more harmful: by the verdict, and then by the severity. */
size_t report_urgency(const cJSON *entry);

/* What is breached or broken, in the order in which to fix it, and then what is waived. */
struct entries report_findings(struct arena *arena, const cJSON *report);

/* The checks with this verdict, in groups that share a reason. An empty group ends the array. */
struct entries *report_groups(struct arena *arena, const cJSON *report, enum verdict verdict);
