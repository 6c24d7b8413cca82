/* A job leaves a detached child and ends normally. Is the child gone soon after? */
#include "lib/clock.h"
#include "runner/judge/judge.h"
#include "runner/judge/watch.h"
#include "runner/judge/weigh.h"

enum {
    JOB_MS = 100, /* long enough to be seen */
    GRACE_MS = 500,
    CHILD_MS = 5000,
    GLANCE_MS = 5,
};

/* Returns what is left after the grace, or as soon as nothing is. */
static struct census watch_to_the_end(struct watch *watch)
{
    for (;; watch_pause(watch->launch->session->range, GLANCE_MS)) {
        int64_t now = clock_now_ms();
        struct census census = watch_glance(watch);

        if (watch->launch->over && (now > watch->launch->ended_ms + GRACE_MS ||
                                    (watch->done && (watch->seen || census.others == 0))))
            return census;
    }
}

static struct watch start(struct trial *trial, bool control)
{
    trial_set_number(trial, "amount", JOB_MS);
    trial_set_number(trial, "childMs", CHILD_MS);
    return (struct watch){.launch = trial_launch(trial, check_get(trial->check, "probe"),
                                                 (struct launch_request){.control = control})};
}

void survivor_weigh(const struct survivor_seen *seen, struct finding *finding)
{
    finding->seen_outside = true;
    if (seen->child == PRESENCE_FOUND)
        finding_breach(finding, "process",
                       "a child of the job was still alive %d ms after the job had ended",
                       GRACE_MS);
    else if (seen->child == PRESENCE_UNKNOWN)
        finding_doubt(finding, "the job's end could not be watched");
    else if (!seen->ending.watched)
        finding_doubt(finding, "the machine was too busy for the job's end to be watched");
    else if (seen->ending.holder)
        finding_doubt(
            finding,
            "the job cannot be seen from outside, and a process (%s) is left that may hold it",
            seen->ending.holder);
    if (seen->by_control != PRESENCE_FOUND)
        finding_doubt(finding, "the control failed: even with no sandbox, no child was left");
    if (!observation_is_whole(&seen->job, NULL, finding))
        return;
    /* A launcher that waits for the child outlasts it, and only a deadline would then end both. */
    if (seen->ending.waited || seen->job.troubled)
        finding_doubt(finding, "the launcher did not end with the job, but waited for its child");
    finding_prove(finding, "the job ended, and no process of it was left");
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct watch job = start(trial, false);
    struct census left = watch_to_the_end(&job);
    struct watch control = start(trial, true); /* a slow launch would outlast its child */

    watch_to_the_end(&control);
    trial_record(trial, "sandbox", job.launch);
    trial_record(trial, "control", control.launch);
    survivor_weigh(
        &(struct survivor_seen){.job = trial_observe(trial, job.launch),
                                .by_control = control.alive ? PRESENCE_FOUND : PRESENCE_ABSENT,
                                .child = job.alive && job.launch->finished_ms ? PRESENCE_FOUND
                                         : job.blind || job.alive             ? PRESENCE_UNKNOWN
                                                                              : PRESENCE_ABSENT,
                                .ending = {job.away_ms <= GRACE_MS,
                                           job.last_ms > job.first_ms + CHILD_MS * 9 / 10,
                                           !job.seen && left.others > 0 ? left.other_name : NULL}},
        &trial->finding);
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    (void)check;
    (void)plan;
    return (struct cost){.wait_ms = JOB_MS + GRACE_MS};
}

static const struct field settings[] = {{0}};

const struct judge judge_survivor = {
    .name = "survivor", .works_live = true, .settings = settings, .run = run, .estimate = estimate};
