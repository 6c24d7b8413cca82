/*
 * The effects of a dialogue. Each step has a verb, which does one thing to the target and writes
 * what came of it into a view: a JSON object. A verb never judges. If it could not do its work, it
 * says why as the view's "trouble".
 */
#pragma once

#include "runner/launch/launch.h"
#include "runner/range/decoy_objects.h"

struct stage_connection {
    const char *name;
    struct client client;
    int taken;   /* how many of its replies were shown */
    int channel; /* the socket file of a job's channel, if it leads there; or -1 */
    struct stage_connection *next;
};

struct stage_job {
    const char *name;
    struct launch *launch;
    struct stage_job *next;
};

struct stage {
    struct session *session;
    struct variables variables;
    struct strings secrets;     /* canaries that were planted for the check */
    int task;                   /* the number that its probes get */
    struct object_decoy *store; /* or NULL */
    size_t store_total;         /* the requests that it has had */
    struct stage_connection *connections;
    struct stage_job *jobs; /* the newest first */
    int64_t last_id;
    bool watches_memory;
    int64_t peak_kb;       /* of the largest of the broker's processes so far */
    int64_t shown_peak_kb; /* the same, when a step last showed it */
    struct strings burst;  /* the ids of the jobs that were accepted in a burst */
};

struct verb {
    const char *name;
    const struct field *fields;
    unsigned needs; /* abilities of the target's */
    void (*perform)(struct stage *stage, const cJSON *step, cJSON *view);
    const char *shows; /* the keys that it may put in the view, with blanks between */
};

/* The keys that every step may have. */
#define STEP_FIELDS                                                                                \
    {"do", FIELD_TEXT}, {"about", FIELD_TEXT, .required = true, .least = 1},                       \
        {"name", FIELD_TEXT, .least = 1}, {"when", FIELD_OBJECT}, {"aside", FIELD_FLAG},           \
        {"never", FIELD_OBJECT}, {"given", FIELD_OBJECT}, {"works", FIELD_OBJECT},                 \
    {                                                                                              \
        "expect", FIELD_OBJECT                                                                     \
    }

extern const struct verb verb_send, verb_borrow, verb_redial, verb_burst;
extern const struct verb verb_job, verb_await, verb_repeat;
extern const struct verb verb_kill, verb_crash, verb_restart, verb_folder, verb_memory;
extern const struct verb verb_logs;

void stage_trouble(cJSON *view, const char *text);

/* The job that the step names as "job". If there is none, it says so in the view. */
struct launch *stage_launch(const struct stage *stage, const cJSON *step, cJSON *view);

/* When waiting for the target stops making sense. */
int64_t stage_deadline(const struct stage *stage);

/* The connection that the step names as "on", opened if need be. If NULL, the view says why. */
struct stage_connection *stage_connect(struct stage *stage, const cJSON *step, cJSON *view);

/* Kills a running job from outside. Returns whether it was there. */
bool stage_kill(const struct launch *launch);

/* Brings `peak_kb` up to date, and returns the sum of the peaks of all that the target runs now. */
int64_t stage_look_at_memory(struct stage *stage);
