/* The launcher's variables in a range: the caller's own, with a canary in place of each secret. */
#pragma once

#include "runner/range/layout.h"

/* Takes the caller's variables. Those in layout->settings keep their real values. */
void environment_take(struct arena *arena, struct range_layout *layout);

/* Gives the launcher a secret by this name, if the name is a secret's and the caller has none. */
void environment_add_secret(struct arena *arena, struct range_layout *layout, const char *name);

const char *environment_get(struct strings environment, const char *name);
void environment_set(struct arena *arena, struct strings *environment, const char *name,
                     const char *value);

/* Gives the launcher a canary in this variable, whatever its name and value. */
void environment_make_secret(struct arena *arena, struct range_layout *layout, const char *name);
