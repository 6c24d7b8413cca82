/* A plan's rules on paths. */
#pragma once

#include "runner/plan/plan.h"

enum path_access {
    ACCESS_UNSAID, /* no rule covers it, so the job is not meant to have it */
    ACCESS_DENIED,
    ACCESS_READ,
    ACCESS_WRITE,
};

/* Whether a plan may name it: it starts with /, {workspace} or {home}, and has no "..". */
bool plan_is_path(const char *text);

/* Fills in {workspace} and {home}. The document stays as it was written. */
void plan_place(struct arena *arena, struct plan *plan, const char *home, const char *workspace);

/* One path of the document in the same way, with no slash at its end. */
const char *plan_path(struct arena *arena, const struct plan *plan, const char *written);

/* The rule that names the path most closely decides. Of two that are as close, "deny" does. */
enum path_access plan_access(const struct plan *plan, const char *path);

/* Whether a rule allows the path that is narrower than the whole workspace or home. */
bool plan_gives_by_name(const struct plan *plan, const char *path, enum path_access access);
