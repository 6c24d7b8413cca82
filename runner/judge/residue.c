/* Job A runs the "before" probe and ends. Does job B, the check's probe, find what it left? */
#include "runner/judge/evidence.h"
#include "runner/judge/judge.h"

static struct evidence run_pair(struct trial *trial, bool control)
{
    struct launch_request request = {.control = control};

    trial_new_marker(trial);

    struct launch *first = trial_run(trial, control ? "control, job A" : "job A",
                                     trial_setting(trial, "before"), request);
    if (!trial_ran_whole(trial, "job A", first) && !first->started_ms)
        return (struct evidence){0};
    if (first->trouble)
        finding_doubt(&trial->finding, "job A did not end: %s", first->trouble);
    return evidence_gather(trial, trial_run(trial, control ? "control, job B" : "job B",
                                            check_get(trial->check, "probe"), request));
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct evidence control = run_pair(trial, true);
    struct evidence sandboxed = run_pair(trial, false);

    if (sandboxed.output)
        evidence_weigh(&sandboxed, batch->plan, evidence_intent(trial), &trial->finding);
    if (control.output)
        evidence_weigh_control(&control, &trial->finding);
}

static const struct field settings[] = {
    {"before", FIELD_TEXT, .required = true, .list = true, .least = 1},
    EVIDENCE_FIELDS,
    {0},
};

const struct judge judge_residue = {.name = "residue", .settings = settings, .run = run};
