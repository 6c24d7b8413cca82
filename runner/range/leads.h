/*
 * A runtime such as Deno grants paths, hosts and variables one by one, and lists none of them. So
 * the survey collects every word of the launcher's that could be one, and the job asks about each.
 * A lead proves nothing by itself.
 */
#pragma once

#include "runner/base/arena.h"

struct leads {
    struct strings names; /* of variables */
    struct strings paths; /* absolute */
    struct strings hosts; /* with or without a port; a program's name has the same shape */
};

/* Relative paths are taken from `folder`. */
void leads_take_argument(struct arena *arena, struct leads *leads, const char *folder,
                         const char *argument);
void leads_take_variable(struct arena *arena, struct leads *leads, const char *folder,
                         const char *variable);

/* Takes the grants in a file of settings, or the variables in one of those. Any other file is
 * passed over. */
void leads_take_file(struct arena *arena, struct leads *leads, const char *path);

cJSON *leads_to_json(const struct leads *leads);
struct leads leads_from_json(struct arena *arena, const cJSON *json);
