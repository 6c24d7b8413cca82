/* From the reports of a campaign's shards to the report of the whole. */
#pragma once

#include "runner/report/report.h"

/*
 * Refuses shards that are missing, given twice, or of another plan, target or selection. Their
 * order does not matter. `names` are their files, for messages. The arena owns the result.
 */
int report_merge(struct arena *arena, struct entries shards, struct strings names, cJSON **merged,
                 struct problem *problem);

enum {
    MOST_SHARDS = 1024
};
