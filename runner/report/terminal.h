/* A report on the terminal. */
#pragma once

#include "runner/report/report.h"

/* The findings, a table by area, the answer, and what changed if there is a baseline. */
void terminal_print_report(struct arena *arena, const cJSON *report, bool details);

/* "FAILED  TARGET: 2 breached, 17 held, 1 skipped (3.1 s)" */
void terminal_print_answer(struct arena *arena, const cJSON *report);

/* The outcome of diff_apply. */
void terminal_print_changes(struct arena *arena, const cJSON *report);

void terminal_print_folder(const char *path);
