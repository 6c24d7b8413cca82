/* Placeholders in JSON values. */
#pragma once

#include "runner/base/template.h"

/* A new copy with every text filled in. In an array, a text is repeated as by template_expand. */
cJSON *template_json(struct arena *arena, struct variables variables, const cJSON *value);

/* Sets a variable for each text and whole number in the objects of a value: {name.key.inner}. */
void variables_set_json(struct arena *arena, struct variables *variables, const char *name,
                        const cJSON *value);
