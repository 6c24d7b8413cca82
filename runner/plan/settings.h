/*
 * What a team changes in a target without rewriting it. A target file declares "settings", each a
 * text or a list, and uses them as {name} in its commands. Another file may name it as its "base".
 */
#pragma once

#include "runner/base/path.h"
#include "runner/base/template.h"

/* Checks a target's settings, and gives it what it lacks from its base, a file in `shipped`. */
int settings_inherit(struct arena *arena, const char *shipped, const struct field *fields,
                     struct document *target, struct problem *problem);

/* Takes NAME=VALUE words. `target` may be NULL, and then has no settings. */
int settings_assign(struct arena *arena, cJSON *target, struct strings assignments,
                    struct problem *problem);

struct variables settings_as_variables(struct arena *arena, const cJSON *target);

/* The list under `key`. A word with a setting in it comes once for each of that setting's values.
 */
struct strings settings_fill_in(struct arena *arena, const cJSON *target, const char *key);
