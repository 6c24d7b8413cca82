/* What the schedule needs of an engine. */
#pragma once

#include "runner/fuzz/fuzz.h"
#include "runner/fuzz/process.h"

/* One process of an engine. */
struct fuzz_instance {
    struct fuzz_run *run;
    size_t number;
    struct process process;
    size_t unread;      /* bytes at the end of what it said: a line that is not yet whole */
    int64_t ready_ms;   /* when it had read the corpus and began to fuzz; or 0 */
    int64_t stopped_ms; /* when it was told to stop; or 0 */
    int64_t execs;
    const char *trying;     /* the input of the corpus that it is loading */
    struct strings crashes; /* files that it died of */
    struct strings stalls;  /* files that it gave up waiting for */
    bool running;
};

struct engine {
    /* Why it cannot run at all, or NULL. */
    const char *(*obstacle)(const struct fuzz_run *run);
    struct process_request (*request)(struct fuzz_instance *instance);
    void (*read_line)(struct fuzz_instance *instance, const char *line);

    /* Updates the counts while it runs. May be NULL. */
    void (*look)(struct fuzz_instance *instance);

    /* After its end: takes the last counts, the crashes and the stalls. */
    void (*collect)(struct fuzz_instance *instance);

    /* After the run: brings new inputs into the corpus. May be NULL. */
    int (*share)(struct fuzz_run *run);

    /* The command that copies a small part of the corpus, which reaches all that the whole does. */
    struct process_request (*request_pruning)(struct fuzz_instance *instance, const char *into);

    /* Ends it, if it can be once the input at hand is done, which may be the first that hangs. */
    int stop_signal;
};

extern const struct engine engine_libfuzzer, engine_afl;

/* The folder where an instance leaves its files. */
static inline const char *engine_folder(const struct fuzz_instance *instance)
{
    return arena_format(instance->run->campaign->arena, "%s/i%zu", instance->run->folder,
                        instance->number);
}

/* Each start has a seed of its own, which follows from the campaign's. */
static inline int64_t engine_seed(const struct fuzz_run *run)
{
    return (run->campaign->seed + run->starts - 1) % INT32_MAX + 1;
}
