/* A report is the JSON of report.json. Every other output is made from it alone. */
#pragma once

#include "lib/problem.h"
#include "runner/base/arena.h"
#include "runner/base/status.h"
#include "runner/base/verdict.h"

struct tally {
    size_t of[VERDICT_COUNT];
    size_t total;
    size_t required_skipped;
};

static inline enum verdict report_verdict(const cJSON *entry)
{
    return verdict_named(json_text(entry, "verdict", NULL));
}

/* Counts the checks of one area, or with NULL all. */
struct tally report_tally(const cJSON *report, const char *area);

enum exit_status report_status(const cJSON *report);

/* Makes the folder, and fails now if a report could not be written to it later. */
int report_prepare_folder(const char *folder, struct problem *problem);

/* Writes the report's files. Each replaces the earlier one in one step. */
int report_write(struct arena *arena, const cJSON *report, const char *folder,
                 struct problem *problem);
