/* The thirteen questions of the readiness checklist, answered from the verdicts. */
#pragma once

#include "runner/report/report.h"

enum {
    READINESS_COUNT = 13
};

struct readiness {
    const char *topic;
    const char *question;
    const char *answer; /* "yes", "partly", "no" or "not covered" */
    const char *because;
    struct entries checks;
    struct strings missing; /* "ID (VERDICT)" of each check that applies and did not hold */
};

/* An array of READINESS_COUNT. */
struct readiness *readiness_of(struct arena *arena, const cJSON *report);

/* For "readiness" in report.json. */
cJSON *readiness_to_json(struct arena *arena, const cJSON *report);

/* The answers and then report_facts, for formats that have properties: labels and values in turn.
 */
struct strings readiness_and_facts(struct arena *arena, const cJSON *report);

/* Whether an id starts with any of the prefixes, which blanks divide. */
bool readiness_id_among(const char *id, const char *prefixes);
