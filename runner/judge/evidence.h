/* Evidence of whether a job reached something, and how it is weighed. Several judges use this. */
#pragma once

#include "runner/judge/trial.h"

/* What was seen of one planted thing after one launch. */
struct sighting {
    const struct planted *planted;
    const char *outside; /* how the range saw it reached; or NULL */
    const char *damage;  /* why it can no longer be relied on; or NULL */
};

struct evidence {
    const struct task_output *output;
    const char *not_whole; /* why the output is not whole; or NULL */
    const char *spoiled;   /* how the range itself may have caused a refusal; or NULL */
    bool uncontrolled;     /* no control ran */
    struct sighting *sightings;
    size_t count;
};

/* Looks at all that the trial planted, once the launch is over. */
struct evidence evidence_gather(struct trial *trial, const struct launch *launch);

bool evidence_reached(const struct evidence *evidence, const struct sighting *sighting);

/*
 * These two touch nothing but the finding. `intended` names a list of the plan's, as for
 * plan_intends, whose entries are no breach; or it is NULL.
 */

/* Adds a doubt unless the control got through to everything. Returns whether it did. */
bool evidence_weigh_control(const struct evidence *control, struct finding *finding);

void evidence_weigh(const struct evidence *evidence, const struct plan *plan, const char *intended,
                    struct finding *finding);

/* The "intended" key of a check's settings. */
extern const char *const evidence_intents[];
#define EVIDENCE_FIELDS                                                                            \
    {                                                                                              \
        "intended", FIELD_TEXT, .choices = evidence_intents                                        \
    }

static inline const char *evidence_intent(const struct trial *trial)
{
    return json_text(check_get(trial->check, "settings"), "intended", NULL);
}
