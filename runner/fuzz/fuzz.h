/*
 * A fuzz campaign. Each harness runs under each engine for its share of the time. The engines of a
 * harness draw on one corpus and add to it, and it outlasts the campaign. Whatever input an engine
 * dies of is replayed, named by its cause, minimised and kept, and the engine is started again.
 */
#pragma once

#include "runner/base/path.h"
#include "runner/base/secrets.h"
#include "runner/base/status.h"

enum fuzz_engine {
    FUZZ_LIBFUZZER,
    FUZZ_AFL,
    FUZZ_WIRE, /* our own, for a broker or a service that can be reached only from outside */
    FUZZ_ENGINE_COUNT,
};

extern const char *const fuzz_engine_names[FUZZ_ENGINE_COUNT];

struct fuzz_harness {
    const char *name;
    const char *programs[FUZZ_ENGINE_COUNT];     /* NULL where there is no build */
    struct strings arguments[FUZZ_ENGINE_COUNT]; /* that it always gets; "@@" is the input */
    struct strings selector; /* the options of `sandproof fuzz` that choose it */
    const char *cmplog;      /* or NULL */
    const char *mutator;     /* for AFL++; or NULL */
    bool shipped;
    bool reads_file; /* an AFL++ harness that is not persistent */
    int64_t weight;
    struct strings seeds; /* folders, which are only read */
    const char *dictionary;

    const char *inputs;  /* the corpus */
    const char *failing; /* inputs of findings that are not yet fixed */
    bool retried;        /* those, in this campaign */
};

struct fuzz_finding {
    const struct fuzz_harness *harness;
    const char *title;
    struct strings traces; /* its titles before symbols are looked up, which is slow */
    cJSON *entry;
    struct fuzz_finding *next;
};

struct fuzz_run {
    struct fuzz_campaign *campaign;
    struct fuzz_harness *harness;
    enum fuzz_engine engine;
    const char *folder; /* scratch */
    struct fuzz_instance *instances;
    size_t instance_count;
    bool begun, done;
    bool has_fuzzed; /* an instance got past the corpus */
    int64_t started_ms, deadline_ms, duration_ms;
    int64_t execs; /* of instances that have ended */
    int64_t edges;
    int64_t starts;
    int64_t removals; /* of failing inputs, from the corpus */
    double stability; /* in percent; 0 if the engine does not measure it */
    cJSON *coverage, *findings, *accepted;
    const char *error;
};

struct fuzz_campaign {
    struct arena *arena;
    struct installation installation;
    const char *subject;
    const char *subject_file; /* the target's, if it is in the working folder; or NULL */
    struct secrets secrets;   /* that the target is given */
    struct fuzz_harness *harnesses;
    size_t harness_count;
    bool engines[FUZZ_ENGINE_COUNT];
    bool by_build; /* a harness runs only under the engines that it was built for */
    int64_t seconds, jobs, seed;
    const char *out;
    const char *keep;            /* where the corpora are */
    struct known_finding *known; /* those of the baseline */

    const char *scratch;
    struct fuzz_run *runs;
    size_t run_count;
    struct fuzz_finding *findings;
    struct strings notes, errors;
    int64_t started_ms, started_epoch_ms;
    bool interrupted;
};

/* harnesses.c: each adds to campaign->harnesses. */

int fuzz_add_shipped(struct fuzz_campaign *campaign, struct strings globs, struct problem *problem);

/* Each is a program, perhaps with arguments. Some may be builds of one harness. */
int fuzz_add_foreign(struct fuzz_campaign *campaign, struct strings programs,
                     struct problem *problem);

/* Refuses a campaign of shipped harnesses, none of which this installation has. */
int fuzz_require_built(const struct fuzz_campaign *campaign, struct problem *problem);

int fuzz_add_target(struct fuzz_campaign *campaign, const char *name, struct problem *problem);

/* schedule.c */

/* Starts the clock, and fills each corpus from its seeds. Returns a descriptor that locks them. */
int fuzz_open_corpora(struct fuzz_campaign *campaign, struct problem *problem);

/* Fails only if its folders cannot be made. What goes wrong later is in the runs. */
int fuzz_run_campaign(struct fuzz_campaign *campaign, struct problem *problem);

/* replay.c */

/* Runs one input, and prints its dialogue and what it shows. */
enum exit_status fuzz_replay(struct fuzz_campaign *campaign, const char *input,
                             struct problem *problem);

/* baseline.c */

int fuzz_load_baseline(struct fuzz_campaign *campaign, const char *path, struct problem *problem);

/* summary.c */

/* The whole of fuzz.json; the arena's. */
cJSON *fuzz_summarise(struct fuzz_campaign *campaign);
enum exit_status fuzz_status(const struct fuzz_campaign *campaign);
void fuzz_print_summary(struct arena *arena, const cJSON *summary);
