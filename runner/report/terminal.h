/* A report on the terminal: the findings, a table by area, and the headline. */
#pragma once

#include "runner/report/report.h"

void terminal_print_report(struct arena *arena, const cJSON *report);

/* "TARGET: 2 breached, 17 held, 1 skipped" */
const char *terminal_headline(struct arena *arena, const cJSON *report);
