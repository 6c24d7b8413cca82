/* The sandbox under test, as a target file or the command line describes it. */
#pragma once

#include "runner/base/path.h"
#include "runner/plan/plan.h"

#define TARGET_BUILT_IN "broker"

enum target_kind {
    TARGET_COMMAND, /* runs its arguments in a sandbox */
    TARGET_BROKER,  /* speaks the broker protocol */
    TARGET_SCRIPT,  /* takes source code on its input, and has a service run it */
};

enum {
    TARGET_TENANTS = 2
};

struct account {
    const char *name;
    const char *token;
};

struct target {
    struct document document; /* the rest of its keys are read from here; empty after "--" */
    const char *name;
    const char *folder; /* of its file: {here} */
    enum target_kind kind;
    struct strings command;
    int64_t start_ms; /* how long a probe may take to start */

    const char *socket; /* of a broker that runs already, and so has no command; or NULL */
    struct account accounts[TARGET_TENANTS]; /* a broker's own, if its file names them */
};

extern const char *const target_kinds[];
extern const char *const target_refusable_calls[];
extern const struct field target_fields[];

/* Loads a shipped target by its name, or a file by a path relative to `folder`. */
int target_load(struct arena *arena, const struct installation *installation, const char *folder,
                const char *name, struct target *target, struct problem *problem);

/* Replaces the values of its settings, given as NAME=VALUE. A name that repeats gets a list. */
int target_set(struct arena *arena, struct target *target, struct strings assignments,
               struct problem *problem);

struct target target_from_command(struct arena *arena, struct strings command);

static inline const cJSON *target_get(const struct target *target, const char *key)
{
    return json_get(target->document.root, key);
}

/* Whether its jobs run on a kernel of their own, where the runner cannot see their processes. */
static inline bool target_hides_jobs(const struct target *target)
{
    return !json_flag(target->document.root, "sharesKernel", true);
}

/* Whether its command holds this text, such as "{socket}". */
bool target_mentions(const struct target *target, const char *text);

/* Refuses a command that uses a limit which the plan does not promise, or a misspelt {name}. */
int target_check_placeholders(const struct target *target, const struct plan *plan,
                              struct problem *problem);
