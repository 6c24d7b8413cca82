/*
 * The sandbox under test, as a target file or the command line describes it.
 *
 * A new kind of target needs its name and abilities in target.c, and either a transport in
 * service/, or a driver in launch/ that driver_for() chooses.
 */
#pragma once

#include "runner/base/path.h"
#include "runner/plan/api.h"
#include "runner/plan/plan.h"

#define TARGET_BUILT_IN "broker"

enum target_kind {
    TARGET_COMMAND, /* runs its arguments in a sandbox */
    TARGET_BROKER,  /* speaks the broker protocol */
    TARGET_SCRIPT,  /* takes source code on its input, and has a service run it */
    TARGET_HTTP,    /* is a service whose calls its file describes */
    TARGET_MCP,     /* has a tool that runs code */
};

enum language {
    LANGUAGE_SH,
    LANGUAGE_PYTHON,
    LANGUAGE_JAVASCRIPT,
    LANGUAGE_NONE,
};

enum {
    PATIENCE_NONE, /* the host takes a job's result before any promise of its runs */
    PATIENCE_PROMISES,
    PATIENCE_IMPORTS, /* it also waits for import() */
};

/* What the first jobs showed of a sandbox that gets source probes. */
struct runtime {
    const char *sink;               /* the way to print */
    struct strings syntax, refused; /* optional ways to the host's powers */
    int patience;
    int64_t budget;       /* the most output that comes back, in bytes; or 0 */
    bool escaped;         /* a filter refuses some words, even in texts */
    bool has_permissions; /* of its own, which a job can ask about */
    bool on_trial;        /* all its syntax goes into each job */
};

/* What a target can do. A check names what it needs, and campaign/needs.c matches the two. */
enum ability {
    CAN_RUN_PROGRAMS = 1 << 0, /* any that it is given, and not only source code */
    CAN_SERVE = 1 << 1,        /* something of it outlives each job */
    CAN_SPEAK_PROTOCOL = 1 << 2,
    /* A broker's file takes these away with "lacks". */
    CAN_RETURN_OUTPUT = 1 << 3,
    CAN_GIVE_REASONS = 1 << 4,
    CAN_OFFER_CHANNEL = 1 << 5,
    CAN_MOVE_FILES = 1 << 6,
    CAN_ALL_EXTRAS = CAN_RETURN_OUTPUT | CAN_GIVE_REASONS | CAN_OFFER_CHANNEL | CAN_MOVE_FILES,

    CAN_TAKE_REQUESTS = 1 << 7, /* it has a client; see service/client.h */
    CAN_BE_DESCRIBED = 1 << 8,  /* by calls in its file, which then decide on the rest */
    CAN_TELL_EXIT = 1 << 9,
    CAN_TELL_TOKENS = 1 << 10, /* two tenants have one each */
    CAN_TELL_TENANTS = 1 << 11,
    CAN_AUTHENTICATE = 1 << 12,
    CAN_LOOK_UP = 1 << 13, /* a job or its session, after it was submitted */
    CAN_TAKE_LIMITS = 1 << 14,

    CAN_RUN_SOURCE = 1 << 15, /* and gets no native probe */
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
    unsigned abilities;
    enum language language; /* of the source that it takes */
    bool needs_root, needs_live;
    bool hides_jobs; /* they run on a kernel of their own, where the runner cannot see them */
    bool returns_after_job, one_host, fresh_interpreter;

    const char *socket; /* of a broker that runs already, and so has no command; or NULL */
    struct account accounts[TARGET_TENANTS]; /* a service's own, if its file names them */
    struct api api;
    struct runtime runtime;
    struct strings interpreter; /* a plain one, for the control of source probes */
    bool wants_source;          /* the user said so */
};

extern const char *const target_kinds[];
extern const char *const language_names[], *const language_endings[]; /* each ends with NULL */
extern const char *const target_refusable_calls[];
extern const struct field target_fields[];

/* Loads a shipped target by its name, or a file by a path relative to `folder`. */
int target_load(struct arena *arena, const struct installation *installation, const char *folder,
                const char *name, struct target *target, struct problem *problem);

/* The same for a file that is yet to be written in the working directory. */
int target_parse(struct arena *arena, const char *name, const char *text, struct target *target,
                 struct problem *problem);

/* Replaces the values of its settings, given as NAME=VALUE, and its command unless `command` is
 * empty. A name that repeats gets a list. */
int target_set(struct arena *arena, struct target *target, struct strings assignments,
               struct strings command, struct problem *problem);

/* LANGUAGE_NONE unless it is a usual name for one, such as "python3" or "bash". */
enum language language_named(const char *name);

struct target target_from_command(struct arena *arena, struct strings command);

static inline const cJSON *target_get(const struct target *target, const char *key)
{
    return json_get(target->document.root, key);
}

/* From now on it gets source probes, in its language. */
void target_use_source(struct target *target);

/* The same at the user's word, in this language. */
int target_choose_source(struct target *target, const char *language, struct problem *problem);

/* What a pack that is run by hand has for a target. */
struct target target_of_pack(enum language language);

/* Whether it has all of these abilities. */
bool target_can(const struct target *target, unsigned abilities);

/* Whether its command holds this text, such as "{socket}". */
bool target_mentions(const struct target *target, const char *text);

/* The same, for its command or its "env". */
bool target_gives(const struct target *target, const char *text);

/* Refuses a command that uses a limit which the plan does not promise, or a misspelt {name}. */
int target_check_placeholders(const struct target *target, const struct plan *plan,
                              struct problem *problem);
