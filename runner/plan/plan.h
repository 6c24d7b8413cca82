/* The written threat model: a job's limits, what it may reach, and the risks that are accepted. */
#pragma once

#include "lib/job_limits.h"
#include "runner/plan/check.h"

/* What the job is meant to have. */
struct allowance {
    struct strings variables, paths, writable_paths, programs, destinations, objects;
    bool children, workspace, vsock;
};

struct plan {
    struct document document; /* the rest of its keys are read from here */
    const char *name;
    struct job_limits limits;
    int64_t cpu_percent; /* of one core, for sandboxes that throttle; or LIMIT_NONE */
    int64_t start_ms;    /* the budget for a job's start; or LIMIT_NONE */
    bool cpu_ms_written; /* and not only the default */
    struct allowance allow;
    struct strings persistent, denied;
    struct strings denied_paths, denied_writes; /* globs */
    struct strings lasting;        /* what is persistent, and the workspace if the job gets it */
    const char *home, *workspace;  /* NULL until plan_place */
    const char *target, *metadata; /* each may be NULL */
};

/* The keys of a plan. */
const struct field *plan_fields(void);

/* The keys of a command that must succeed or be refused: under "role", and as a check's settings.
 */
extern const struct field plan_command_fields[];

/* Checks the plan's ids against the catalogue. The arena owns the plan. */
int plan_parse(struct arena *arena, const char *name, const void *bytes, size_t size,
               const struct catalogue *catalogue, struct plan *plan, struct problem *problem);

/* The same for a file, by a path relative to `folder`, or else for a shipped plan by its name. */
int plan_load_named(struct arena *arena, const struct installation *installation,
                    const char *folder, const char *name, const struct catalogue *catalogue,
                    struct plan *plan, struct problem *problem);

static inline const cJSON *plan_get(const struct plan *plan, const char *key)
{
    return json_get(plan->document.root, key);
}

/* One key of "allow". */
static inline const cJSON *plan_allowed(const struct plan *plan, const char *key)
{
    return json_get(plan_get(plan, "allow"), key);
}

/*
 * Whether the plan intends a job to have something. `key` is a list under "allow", or
 * "persistent". A path covers what lies under it, and a writable path is also readable.
 */
bool plan_intends(const struct plan *plan, const char *key, const char *subject);

/* The line of a plan that would make it intend that; or NULL if none can. */
const char *plan_line_for(struct arena *arena, const char *key, const char *subject);

bool plan_requires(const struct plan *plan, const struct check *check);

/*
 * The waiver that accepts a check's breach of this subject, or NULL. One that is valid on `today`
 * (YYYY-MM-DD, in UTC) is preferred; *expired tells which kind was found.
 */
const cJSON *plan_find_waiver(const struct plan *plan, const struct check *check,
                              const char *subject, const char *today, bool *expired);
