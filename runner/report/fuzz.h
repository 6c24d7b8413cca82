/* A fuzz campaign in the shape of a report, so that every format can show it. */
#pragma once

#include "runner/report/report.h"

/*
 * Each run of a harness becomes a check, which is unproven if nothing was executed, and each
 * finding a breach. The campaign's own runs are kept under "fuzz". The arena owns the result.
 */
cJSON *report_from_fuzz(struct arena *arena, const cJSON *campaign);
