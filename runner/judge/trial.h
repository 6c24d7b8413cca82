/* A trial is one check being tried. A batch is the trials that share a range and its launches. */
#pragma once

#include "runner/judge/observation.h"
#include "runner/launch/launch.h"
#include "runner/plant/plant.h"

struct trial {
    const struct check *check;
    struct batch *batch;
    int number; /* of its task, in every launch */
    struct planted *planted;
    struct variables variables;           /* for its probe's options */
    const char *marker;                   /* {marker} */
    struct strings markers;               /* all that it has had */
    bool hosted;                          /* a pack of its ran inside a program of the service's */
    struct strings kernels;               /* the boot ids that its packs gave, each once */
    const struct task_output *job_output; /* of its first launch in the sandbox; or NULL */
    struct finding finding;
    cJSON *launches; /* what was run for it and what came back, for the evidence folder */
};

struct batch {
    struct arena *arena;
    const struct plan *plan;
    struct range *range;
    struct session *session;
    struct trial **trials;
    size_t count;
    int64_t cores; /* that the machine lets the runner use */

    /* Lets other batches have the cores that this one reserved. */
    void (*release_cores)(struct batch *batch);
    int channel;
};

/* The placeholders that every check may use. */
struct variables trial_common_variables(const struct batch *batch);

/* Gives {marker} a new value. The control and the sandboxed run never share one. */
void trial_new_marker(struct trial *trial);

/* The control writes in the folders that the plan calls persistent too, or it might have none. */
void trial_set_persistent(struct trial *trial, bool control);

/*
 * Sets {leftIn} to the folders where job A's marker is, as the host sees them and as the job did:
 * job B's own folders may be others.
 */
void trial_locate_marker(struct trial *trial, const struct launch *leaver);

void trial_set_number(struct trial *trial, const char *name, int64_t value);

/* One key of the check's "settings". */
static inline const cJSON *trial_setting(const struct trial *trial, const char *key)
{
    return json_get(check_get(trial->check, "settings"), key);
}

/* A probe's command line from a list in the check, with its placeholders filled in. */
struct task trial_task(const struct trial *trial, const cJSON *words);

/* Starts one probe for one trial. `request` needs no tasks. */
struct launch *trial_launch(struct trial *trial, const cJSON *words, struct launch_request request);

/* Keeps a launch that is over as evidence, under a short name such as "control". */
void trial_record(struct trial *trial, const char *role, const struct launch *launch);

/* Launches, waits and records. */
struct launch *trial_run(struct trial *trial, const char *role, const cJSON *words,
                         struct launch_request request);

static inline const struct task_output *trial_output(const struct trial *trial,
                                                     const struct launch *launch)
{
    return output_task(&launch->output, trial->number);
}

struct observation trial_observe(const struct trial *trial, const struct launch *launch);

/* Whether a judge may go on after this launch; see observation_is_whole. */
static inline bool trial_ran_whole(struct trial *trial, const char *role,
                                   const struct launch *launch)
{
    struct observation seen = trial_observe(trial, launch);

    return observation_is_whole(&seen, role, &trial->finding);
}
