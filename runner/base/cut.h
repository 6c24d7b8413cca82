/* Lists of texts that are too long to keep or show. One that is cut ends with "and N more". */
#pragma once

#include "runner/base/arena.h"

const char *cut_notice(struct arena *arena, size_t count);

/* The N of such a notice, and 0 for any other text. */
size_t cut_count(const char *text);

/* How long a list was before it was cut. */
size_t cut_total(struct strings list);

/* Whether cut_list may have kept only the start of this text. */
bool cut_was_shortened(const char *text);

/* Keeps as much of a JSON list as fits. It may have been cut before, and may be NULL. */
void cut_list(struct arena *arena, cJSON *lines, size_t most_lines, size_t most_bytes);

/* "a, b, c and 4 more" */
const char *cut_join(struct arena *arena, struct strings list, size_t most);
