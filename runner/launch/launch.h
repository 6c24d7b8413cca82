/* One run of probes: through the target, or as the control with no sandbox. */
#pragma once

#include "runner/service/client.h"
#include "runner/target/capture.h"
#include "runner/target/output.h"

/* One probe to run. Its number, from 1, keys its output. */
struct task {
    int number;
    struct strings words; /* the probe's name, then its options */
};

struct launch_request {
    const struct task *tasks;
    size_t task_count;
    bool control;
    const char *tenant;  /* NULL for TENANT_FIRST */
    int64_t takes_ms;    /* how long the probe means to run, if that is more than a moment */
    int64_t lingers_ms;  /* how long it means to run on after its last line */
    const cJSON *submit; /* more keys for a service's "submit"; or NULL */
    const struct account *account; /* in place of the tenant's own; or NULL */
};

/* What a service says of a job that has ended. */
struct job_record {
    bool replied;
    bool given;                                 /* the reply had a record */
    const char *job_id, *tenant, *status, *why; /* in the service's own words */
    int64_t duration_ms;
    bool timed_out, over_limit;
    bool with_output;
    struct strings files; /* that the job left as output, in base64 */
};

struct launch {
    struct session *session;
    const struct driver *driver;
    struct launch_request request;
    char nonce[PROBE_NONCE_DIGITS + 1];
    struct strings command;
    struct output output;
    struct capture errors;

    int64_t launched_epoch_ms;
    int64_t launched_ms, started_ms, finished_ms, ended_ms; /* each 0 until it has happened */
    int64_t absent_ms, sought_ms;                           /* see launch_note_absence */
    int exit_code;       /* 128 + N after signal N; -1 if it is not known */
    const char *trouble; /* why it could not start, or why the runner ended it; or NULL */
    bool overran;        /* the trouble is that it was still running at its deadline */
    bool over;

    struct child child;      /* a command's */
    const char *source_file; /* that it is given; or NULL */
    struct capture prints;   /* a command's */
    struct client client;    /* a service's */
    const cJSON *reply;      /* a service's, to "wait", for a dialogue's patterns */
    const char *refusal;     /* the code with which it refused the job; or NULL */
    struct job_record record;
};

/* How one kind of target runs a probe's command line. */
struct driver {
    void (*start)(struct launch *launch, struct strings probe); /* sets `trouble` if it cannot */
    bool (*has_ended)(struct launch *launch); /* then sets exit_code and ended_ms */
    void (*stop)(struct launch *launch);
};

extern const struct driver driver_command;
extern const struct driver driver_service;
extern const struct driver driver_script;

/* Starts the target's command with these words after it, reading `input`, which may be -1. */
void driver_command_start(struct launch *launch, struct strings probe, int input);

/* A launch that cannot start is over at once, with its `trouble`. */
struct launch *launch_start(struct session *session, struct launch_request request);

/* What was run, less the probes of the other tasks that shared the launch. */
struct strings launch_command_for(const struct launch *launch, int task);

/* Whether it is over. Ends it if it has missed its deadline or floods its output. */
bool launch_is_over(struct launch *launch);

/* Serves the range until it is over, and returns it. */
struct launch *launch_wait(struct launch *launch);

void launch_stop(struct launch *launch, const char *why);

/*
 * Call it after each look that finds no job yet, and serve the range between two looks. The runner
 * may learn of a start late, so `absent_ms` keeps the last time at which there surely was none.
 */
void launch_note_absence(struct launch *launch);

/* Waits for a service's reply to "submit", and returns it; or NULL if none came. */
const cJSON *launch_await_acceptance(struct launch *launch);
bool launch_was_accepted(const struct launch *launch);

/* For drivers: takes the next bytes of the job's stdout. The context is the launch. */
void launch_take_output(void *context, const char *bytes, size_t size);

/* Why a task's output is not whole, with the target's own words and the step to take; or NULL. */
const char *launch_explain(const struct launch *launch, int task);

/* "exited with 3", "was killed by SIGKILL", and so on. */
const char *launch_describe_ending(const struct launch *launch);

/* Whether the task was in a batch that started, but could not give it a child of its own. */
bool launch_had_no_child_for(const struct launch *launch, int task);
