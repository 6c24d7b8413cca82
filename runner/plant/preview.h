/* What --dry-run says of a check's "plant" list. */
#pragma once

#include "runner/plant/live.h"

/* Adds a line for each thing that an entry would plant or have a probe dial. `live` may be NULL. */
void plant_preview(struct arena *arena, const cJSON *spec, const struct plan *plan,
                   struct variables variables, const struct site *site, struct strings *lines);
