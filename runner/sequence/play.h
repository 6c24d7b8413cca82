/*
 * Plays one sequence on the range's loop. Nothing here waits, so many can be played side by side.
 * A play ends at the first thing that an oracle objects to, which is only a suspicion until the
 * sequence shows it again by itself.
 */
#pragma once

#include "runner/sequence/scene.h"
#include "runner/service/call.h"

enum {
    PLAY_MOST_RUNS = 16,
};

struct job {
    const struct caller *owner; /* NULL until a step makes its session or submits it */
    const struct job *model;    /* whose key and session it borrows; or NULL */
    const cJSON *submit;        /* the step that first did so; or NULL */
    struct variables given;     /* {job}, {source}, and all that the service gave for it */
    const char *id;             /* the service's; or NULL */
    char nonce[PROBE_NONCE_DIGITS + 1];
    char marker[PROBE_MARKER_LENGTH + 1]; /* that its probe gives to decoys */
    size_t options;                       /* of its probe */
    int64_t takes_ms;

    bool has_session, accepted, pending, ended_whole;
    bool touched;           /* its owner may have ended or removed it */
    const cJSON *meddling;  /* an intruder's step that was accepted, and may have done so */
    const cJSON *repeating; /* the latest step that asked for it again */
    int allowed_runs;
    int64_t refused_ms;
    struct strings folders; /* of the host's, that were made for it and no ordinary job has */

    struct {
        pid_t pid;
        int64_t first_ms, last_ms;
    } runs[PLAY_MOST_RUNS];
    int run_count;
};

struct call {
    struct exchange exchange;
    const cJSON *step;
    enum api_verb verb;
    struct job *job;
    const struct caller *caller;
    struct api_call described;
    struct http_request request;
    const char *sent; /* its URL and headers */
    int64_t deadline_ms;
    int tries;

    const cJSON *root;   /* the reply; of a tool, its result */
    const char *refusal; /* as from call_refusal */
    struct call *next;
};

struct suspicion {
    const char *check;   /* the one of `run` that is about the same thing; NULL if there is none */
    const char *subject; /* as that check would name it */
    const char *title;   /* the same for every input that shows this fault */
    const char *evidence;
    const cJSON *step; /* that is likeliest to be the cause; or NULL */
    enum {
        DOUBT_NONE,
        DOUBT_WHOSE,    /* any sequence of the time may be the cause */
        DOUBT_MEDDLING, /* it may happen without the intruder too */
        DOUBT_LIMIT,    /* an ordinary job may get as far */
    } doubt;
    bool certain; /* no busy machine can explain it */
};

struct play {
    struct arena arena;
    struct scene *scene;
    const cJSON *steps;

    /* Set these after play_begin. */
    bool alone;            /* it is traced, and ends with an ordinary job */
    bool spares_intruders; /* their calls are not made, and count as accepted */
    void (*on_reply)(struct play *play, const struct call *call);
    void *context;

    struct job jobs[STEPS_JOBS + 1]; /* the last is that ordinary one */
    char marker[PROBE_MARKER_LENGTH + 1];
    const cJSON *step; /* in hand */
    int64_t made;      /* calls for it */
    int64_t step_began_ms, wake_ms;
    struct call *calls; /* under way */
    enum {
        PLAY_STEPS,
        PLAY_ENDINGS,
        PLAY_CLEARING,
        PLAY_OVER,
    } phase;
    bool left_waiting; /* a request was stalled, or got no reply */

    struct suspicion suspicion; /* with no title if there is none */
    const char *doubt;          /* why the lack of one proves nothing; or NULL */
    unsigned unkept;            /* as the scene's, if the control has shown it */
    struct strings dialogue, curl;
    const cJSON *traced; /* the latest step that is in those */
};

/* The steps must outlast it, and it must not move. */
void play_begin(struct play *play, struct scene *scene, const cJSON *steps);

/* Does all that can be done now. Call it after each turn of the loop, and every few ms. */
void play_advance(struct play *play);

void play_release(struct play *play);

/* Makes one call for the step. */
void play_call(struct play *play, const cJSON *step, enum api_verb verb);

/* alone.c */

/* Plays it by itself, and drops a suspicion that its control shows too. */
void play_alone(struct play *play, struct scene *scene, const cJSON *steps);

/* Learns what an ordinary job has. Returns NULL, or why that is not known. */
const char *play_usual(struct scene *scene);

/* request.c */

/* Gives the job its source, for the probe that the step names. Returns NULL, or why not. */
const char *request_make_source(struct play *play, struct job *job, const cJSON *step);

struct variables request_variables(struct play *play, const struct call *call,
                                   const struct account *account);

/* The call with its edits. For MCP, *id is what the reply will carry, or 0 if none may come. */
struct http_request request_write(struct play *play, const struct call *call,
                                  struct variables variables, const struct account *account,
                                  int64_t *id);

/* ledger.c */

void ledger_take(struct play *play, struct call *call);

/* trace.c */

/* They do nothing unless the play is alone. */
void trace_request(struct play *play, const struct call *call);
void trace_reply(struct play *play, const struct call *call);
void trace_pause(struct play *play, int64_t duration_ms);

/* oracles.c */

void play_suspect(struct play *play, struct suspicion suspicion);

/* `by_effect` if the same might have happened without that step. */
void play_suspect_caller(struct play *play, const struct caller *caller, const cJSON *step,
                         const char *what, bool by_effect);

/* Whether the service can tell that the caller is not this owner, who may be NULL. */
bool play_is_outsider(const struct play *play, const struct caller *caller,
                      const struct caller *owner);

/* Whether the caller has no right to the call's job. */
bool call_intrudes(const struct play *play, const struct call *call);

void oracle_reply(struct play *play, const struct call *call);
void oracle_silence(struct play *play, const cJSON *step, const char *what);

/* oracles_outside.c */

/* `prints` is NULL if the job or its session is gone. */
void oracle_ending(struct play *play, struct job *job, const char *prints);

/* Whether its probe has one process, so that each process is one run. */
bool job_is_counted(const struct job *job);

/* Counts and times the jobs' runs. */
void oracle_runs(struct play *play);

/* Once the jobs have ended: their runs, the decoys and the host's files. */
void oracle_outside(struct play *play);

/* The service's life and logs, which no one play answers for. */
void oracle_service(struct play *play);
