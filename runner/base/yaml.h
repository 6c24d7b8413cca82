/* A document in YAML or JSON, such as an OpenAPI description. */
#pragma once

#include "lib/problem.h"
#include "runner/base/arena.h"

/* Returns the arena's value; or NULL and the problem, which starts with `name`. */
const cJSON *yaml_read(struct arena *arena, const char *name, const struct buffer *saved,
                       struct problem *problem);
