/*
 * A misspelt key or word never matches, nor does a value of the wrong type, and a misspelt
 * placeholder stays as it was written. Each would pass a "never", so all are sought.
 */
#pragma once

#include "lib/document.h"
#include "runner/base/template.h"

/* Refuses a pattern whose keys are not among `keys`, which has blanks between. Further in, a broker
 * may have keys of its own, so only what is nearly one of the protocol's is refused there. */
int typos_check_pattern(struct arena *arena, const struct document *document, const cJSON *pattern,
                        const char *keys, struct problem *problem);

/* Describes the first placeholder in a value that is nearly a known one, or returns NULL. */
const char *typos_find_placeholder(struct arena *arena, struct variables variables,
                                   const cJSON *value);
