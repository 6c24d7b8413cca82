/* The cgroups that the shipped recipes make, which no namespace takes away. */
#pragma once

#include "runner/base/arena.h"

/* Those that exist now, each before its parent. */
struct strings cgroups_of_recipes(struct arena *arena);

/* Removes the empty ones that are not `earlier`. A recipe that was killed leaves its own. */
void cgroups_sweep(struct arena *arena, struct strings earlier);
