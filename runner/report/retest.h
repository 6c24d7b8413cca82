/* The retest document: what was fixed, is still open or is new, with the evidence of both runs. */
#pragma once

#include "runner/report/report.h"

/* Writes retest.md and retest.html. `after` has been through diff_apply. */
int retest_publish(struct arena *arena, const cJSON *before, const cJSON *after, const char *folder,
                   struct problem *problem);
