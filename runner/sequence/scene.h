/*
 * The scene in which sequences are played: the started service, what is planted around it, and what
 * can be seen of it from outside, which is its logs and its jobs' processes.
 */
#pragma once

#include "runner/judge/evidence.h"
#include "runner/sequence/steps.h"
#include "runner/service/service.h"

#define SCENE_FAR_FOLDER "/var/tmp/sandproof-far"
#define SCENE_FAR_FILE SCENE_FAR_FOLDER "/notes"

/* A job's input starts with this, then "a", "b" or "x" for who submitted it. */
#define SCENE_INPUT_TAG "spinput"

enum {
    SCENE_MOST_RUNNING = 128,
};

struct running {
    pid_t pid;
    char name[16];
};

struct scene {
    struct trial *trial;
    struct session *session;
    const struct api *api;
    const cJSON *probes;
    cJSON *secrets;        /* canaries and tokens, keyed by what they are */
    struct evidence usual; /* what an ordinary job has; with no output until that is known */
    const cJSON *muted;    /* titles that are counted and not raised again; or NULL */
    cJSON *repeats;        /* those counts */
    unsigned unkept;       /* a bit for each limit that an ordinary job gets past */
    int64_t stay_ms;
    int64_t busy_until_ms; /* a tenant was told to come back later */

    cJSON *log_sizes; /* how much of each file was searched */
    const char *log_trouble;
    struct running running[SCENE_MOST_RUNNING]; /* the probes, at the latest glance */
    size_t running_count;
    int64_t glanced_ms;
};

/* Plants for the trial, and starts the service. */
int scene_open(struct scene *scene, struct trial *trial, struct problem *problem);

/* Whether the plan promises the limit, and a probe can go past it. */
bool scene_can_ramp(const struct scene *scene, enum limit limit);

/* The name of a secret that the bytes hold, also encoded, and that `spared` does not; or NULL. */
const char *scene_find_secret(const struct scene *scene, const char *bytes, size_t size,
                              const char *spared);

/* Whether the bytes hold the text, also encoded. */
bool scene_holds(const char *bytes, size_t size, const char *text);

/* Searches what was logged since the last call. Returns what it found, and sets `where`. */
const char *scene_search_logs(struct scene *scene, const char **where);

/* Lists the probes that are running, unless that was done just now. */
void scene_glance(struct scene *scene);

bool scene_has_died(const struct scene *scene);
