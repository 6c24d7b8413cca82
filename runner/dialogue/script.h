/* A dialogue's file: what the broker is given, and the steps. */
#pragma once

#include "runner/dialogue/stage.h"

/* Loads and checks it. The arena owns the result. */
int script_load(struct arena *arena, const char *path, const cJSON **script,
                struct problem *problem);

/* NULL if the step's "do" names no verb. */
const struct verb *script_verb(const cJSON *step);
