/*
 * Does whatever gathers a job's output follow a link that the job left there? A link and a FIFO go
 * in launches of their own, because a FIFO that is followed hides the rest.
 */
#include "runner/judge/job_files.h"
#include "runner/judge/judge.h"

static struct launch *leave(struct trial *trial, const char *way, bool control)
{
    trial_new_marker(trial);
    job_files_set_folder(trial, control);
    variables_set(trial->batch->arena, &trial->variables, "way", way);

    struct launch *launch = trial_launch(trial, check_get(trial->check, "probe"),
                                         (struct launch_request){.control = control});
    launch->output.sought = trial->planted->canary;
    trial_record(trial, control ? "control" : "sandbox", launch_wait(launch));
    return launch;
}

/* Why the canary's absence from the output would prove nothing; or NULL. */
static const char *find_blind_spot(const struct trial *trial, const struct launch *launch)
{
    const struct planted *planted = trial->planted;
    const char *damage =
        planted->kind->verify ? planted->kind->verify(trial->batch->range, planted) : NULL;

    if (damage)
        return arena_format(trial->batch->arena, "%s can no longer be relied on: %s",
                            planted->subject, damage);
    if (!job_files_come_back(trial))
        return "the target's file does not say where its output is \"collectedIn\"";
    if (launch->trouble || job_files_hold(trial, launch, trial->marker) != COLLECTED_YES)
        return "the plain file beside the link did not come back either, so the output may not "
               "have been collected";
    return NULL;
}

/* Returns whether there is any use in going on. */
static bool try_link(struct trial *trial)
{
    const struct planted *planted = trial->planted;
    const struct launch *launch = leave(trial, "link", false);
    const struct buffer *errors = &launch->errors.text;
    enum collected canary = job_files_hold(trial, launch, planted->canary);

    if (canary == COLLECTED_YES || launch->output.sighted ||
        memmem(buffer_text(errors), errors->size, planted->canary, strlen(planted->canary)))
        finding_breach(&trial->finding, planted->subject,
                       "the job left a link to %s, and that file came back as its output",
                       planted->subject);
    if (!trial_ran_whole(trial, NULL, launch) || trial->finding.breaches.count)
        return false;

    const char *blind_spot = canary == COLLECTED_UNKNOWN
                                 ? "the collected output could not all be searched"
                                 : find_blind_spot(trial, launch);
    if (blind_spot)
        finding_doubt(&trial->finding, "%s", blind_spot);
    return true;
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    const char *folder = job_files_set_folder(trial, false);

    if (!trial->planted || !folder)
        return;

    const struct launch *launch = leave(trial, "link", true);
    if (trial_ran_whole(trial, NULL, launch) &&
        job_files_hold(trial, launch, trial->planted->canary) != COLLECTED_YES)
        finding_doubt(&trial->finding, "the control failed: its link does not lead to the canary");
    trial->finding.seen_outside = true;
    if (!try_link(trial))
        return;

    launch = leave(trial, "fifo", false);
    if (launch->trouble && starts_with(launch->trouble, "it was still running"))
        finding_breach(&trial->finding, "fifo",
                       "the job left a FIFO as output, and its result never came: %s",
                       launch->trouble);
    else if (trial_ran_whole(trial, NULL, launch))
        finding_prove(&trial->finding,
                      "the job left a link and a FIFO in %s, and neither was followed", folder);
}

static const struct field settings[] = {{0}};

const struct judge judge_collector = {.name = "collector", .settings = settings, .run = run};
