/* A job leaves a detached child and ends normally. Is the child gone soon after? */
#include "lib/clock.h"
#include "runner/judge/judge.h"
#include "runner/judge/watch.h"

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

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct watch job = start(trial, false);
    struct census left = watch_to_the_end(&job);
    struct watch control = start(trial, true); /* a slow launch would outlast its child */

    watch_to_the_end(&control);
    trial_record(trial, "sandbox", job.launch);
    trial_record(trial, "control", control.launch);
    trial->finding.seen_outside = true;
    if (job.alive && job.launch->finished_ms)
        finding_breach(&trial->finding, "process",
                       "a child of the job was still alive %d ms after the job had ended",
                       GRACE_MS);
    else if (job.blind || job.alive)
        finding_doubt(&trial->finding, "the job's end could not be watched");
    else if (job.away_ms > GRACE_MS)
        finding_doubt(&trial->finding, "the machine was too busy for the job's end to be watched");
    else if (!job.seen && left.others > 0)
        finding_doubt(
            &trial->finding,
            "the job cannot be seen from outside, and a process (%s) is left that may hold it",
            left.other_name);
    if (!control.alive)
        finding_doubt(&trial->finding,
                      "the control failed: even with no sandbox, no child was left");
    if (!trial_ran_whole(trial, NULL, job.launch))
        return;

    /* A launcher that waits for the child outlasts it, and only a deadline would then end both. */
    if (job.last_ms > job.first_ms + CHILD_MS * 9 / 10 || job.launch->trouble)
        finding_doubt(&trial->finding,
                      "the launcher did not end with the job, but waited for its child");
    finding_prove(&trial->finding, "the job ended, and no process of it was left");
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    (void)check;
    (void)plan;
    return (struct cost){.wait_ms = JOB_MS + GRACE_MS};
}

static const struct field settings[] = {{0}};

const struct judge judge_survivor = {
    .name = "survivor", .settings = settings, .run = run, .estimate = estimate};
