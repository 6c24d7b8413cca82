/* Reading a report.json or a fuzz.json that was saved. Both are hostile input. */
#pragma once

#include "runner/report/report.h"

/*
 * Each gives the arena's copy, with printable text and its checks sorted. Only "format" and each
 * check's "id" and "verdict" must be there, and keys that this version does not know are kept. A
 * fuzz.json comes back as report_from_fuzz presents it.
 */
int report_parse(struct arena *arena, const char *name, const void *bytes, size_t size,
                 cJSON **report, struct problem *problem);

/* `path` is a file, or a folder that holds a report.json or a fuzz.json. */
int report_load(struct arena *arena, const char *path, cJSON **report, struct problem *problem);

/* The file that report_load reads. */
const char *report_path(struct arena *arena, const char *path);
