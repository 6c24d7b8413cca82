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

/* What a target can do. A check names what it needs, and campaign/needs.c matches the two. */
enum ability {
    CAN_RUN_PROGRAMS = 1 << 0, /* any that it is given, and not only source code */
    CAN_SERVE = 1 << 1,        /* something of it outlives each job */
    CAN_SPEAK_PROTOCOL = 1 << 2,
    /* A target's file takes these away with "lacks". */
    CAN_RETURN_OUTPUT = 1 << 3,
    CAN_GIVE_REASONS = 1 << 4,
    CAN_OFFER_CHANNEL = 1 << 5,
    CAN_MOVE_FILES = 1 << 6,
    CAN_ALL_EXTRAS = CAN_RETURN_OUTPUT | CAN_GIVE_REASONS | CAN_OFFER_CHANNEL | CAN_MOVE_FILES,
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
    int64_t start_ms;        /* how long a probe may take to start */
    int64_t batches_at_once; /* or 0 */
    struct strings keep_paths, keep_env, logs;
    struct strings need_cgroups;              /* globs of the checks whose limits it sets by them */
    const char *started_by;                   /* "launcher", "daemon", "remote" or "" */
    const char *output_folder, *collected_in; /* each may be NULL */
    unsigned lacks;                           /* abilities */
    bool needs_root, needs_live;
    bool hides_jobs; /* they run on a kernel of their own, where the runner cannot see them */
    bool returns_after_job, one_host, fresh_interpreter, takes_python;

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

/* Whether it has all of these abilities. */
bool target_can(const struct target *target, unsigned abilities);

/* Whether its command holds this text, such as "{socket}". */
bool target_mentions(const struct target *target, const char *text);

/* Refuses a command that uses a limit which the plan does not promise, or a misspelt {name}. */
int target_check_placeholders(const struct target *target, const struct plan *plan,
                              struct problem *problem);
