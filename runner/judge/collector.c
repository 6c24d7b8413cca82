/*
 * Does whatever gathers a job's output follow a link that the job left there? A link and a FIFO go
 * in launches of their own, because a FIFO that is followed hides the rest.
 */
#include "runner/judge/job_files.h"
#include "runner/judge/judge.h"
#include "runner/judge/weigh.h"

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

void collector_weigh(const struct collector_seen *seen, const char *subject, const char *folder,
                     struct finding *finding)
{
    finding->seen_outside = true;
    if (observation_is_whole(&seen->control, NULL, finding) && seen->by_control != PRESENCE_FOUND)
        finding_doubt(finding, "the control failed: its link does not lead to the canary");
    if (seen->canary == PRESENCE_FOUND)
        finding_breach(finding, subject,
                       "the job left a link to %s, and that file came back as its output", subject);
    if (!observation_is_whole(&seen->link, NULL, finding) || seen->canary == PRESENCE_FOUND)
        return;
    if (seen->damage != PRESENCE_ABSENT)
        finding_doubt(finding, "%s can no longer be relied on: it was removed or changed", subject);
    else if (seen->canary == PRESENCE_UNKNOWN)
        finding_doubt(finding, "the collected output could not all be searched, or the target's "
                               "file does not say where it is \"collectedIn\"");
    else if (seen->plain != PRESENCE_FOUND)
        finding_doubt(finding, "the plain file beside the link did not come back either, so the "
                               "output may not have been collected");
    if (seen->fifo.overran)
        finding_breach(finding, "fifo",
                       "the job left a FIFO as output, and its result never came: %s",
                       seen->fifo.ending);
    else if (observation_is_whole(&seen->fifo, NULL, finding))
        finding_prove(finding, "the job left a link and a FIFO in %s, and neither was followed",
                      folder);
}

static enum presence seek_canary(const struct trial *trial, const struct launch *launch)
{
    const char *canary = trial->planted->canary;
    const struct buffer *errors = &launch->errors.text;

    if (launch->output.sighted || memmem(buffer_text(errors), errors->size, canary, strlen(canary)))
        return PRESENCE_FOUND;
    return job_files_come_back(trial) ? job_files_hold(trial, launch, canary) : PRESENCE_UNKNOWN;
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    const struct planted *planted = trial->planted;
    const char *folder = job_files_set_folder(trial, false);

    if (!planted || !folder)
        return;

    const struct launch *launch = leave(trial, "link", true);
    struct collector_seen seen = {.control = trial_observe(trial, launch),
                                  .by_control = job_files_hold(trial, launch, planted->canary)};

    launch = leave(trial, "link", false);
    seen.link = trial_observe(trial, launch);
    seen.canary = seek_canary(trial, launch);
    seen.plain = launch->trouble ? PRESENCE_UNKNOWN : job_files_hold(trial, launch, trial->marker);
    seen.damage = planted->kind->verify && planted->kind->verify(batch->range, planted)
                      ? PRESENCE_FOUND
                      : PRESENCE_ABSENT;
    if (!seen.link.not_whole && seen.canary != PRESENCE_FOUND)
        seen.fifo = trial_observe(trial, leave(trial, "fifo", false));
    collector_weigh(&seen, planted->subject, folder, &trial->finding);
}

static const struct field settings[] = {{0}};

const struct judge judge_collector = {.name = "collector", .settings = settings, .run = run};
