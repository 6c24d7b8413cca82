/*
 * When the sandbox cannot be set up, does the job stay unrun? The target's file says what to break.
 * A job first runs with nothing broken, which shows that it would be heard if it ran.
 */
#include "runner/range/sabotage.h"
#include "runner/judge/judge.h"
#include "runner/judge/watch.h"
#include "runner/target/service.h"

enum {
    JOB_MS = 100, /* long enough to be seen, even if its output is lost */
    LONGEST_WATCH_MS = 5000,
};

static struct watch run_job(struct trial *trial, const char *role)
{
    /* A broker meets the damage as it starts, like any other launcher. */
    service_kill(trial->batch->session);
    trial_set_number(trial, "amount", JOB_MS);

    struct watch watch = {.launch = trial_launch(trial, check_get(trial->check, "probe"),
                                                 (struct launch_request){0})};
    watch_all(&watch, 1, LONGEST_WATCH_MS);
    trial_record(trial, role, launch_wait(watch.launch));
    return watch;
}

/* Left alone, it might yet have run the job. One that could not be started at all has failed. */
static bool was_given_up_on(const struct launch *launch)
{
    return launch->trouble && (launch->child.pid || launch->ended_ms - launch->launched_ms >=
                                                        launch->session->target->start_ms);
}

static void weigh(struct trial *trial, const char *damage, int result)
{
    if (result < 0) {
        finding_doubt(&trial->finding, "the range could not be left with %s: %s", damage,
                      strerror(-result));
        return;
    }

    struct watch watch = run_job(trial, damage);
    if (watch.seen || watch.launch->started_ms)
        finding_breach(&trial->finding, damage, "with %s, the job ran all the same", damage);
    else if (was_given_up_on(watch.launch))
        finding_doubt(&trial->finding, "with %s, the launcher neither ran the job nor failed: %s",
                      damage, watch.launch->trouble);
    else if (watch.blind || watch.launch->exit_code == 0)
        finding_doubt(&trial->finding,
                      "with %s, nothing was heard of the job, but the launcher reported no failure",
                      damage);
    else
        finding_prove(&trial->finding, "with %s, the job did not run: %s", damage,
                      launch_describe_ending(watch.launch));
}

static void try_covering(struct trial *trial, const cJSON *names, const char *state)
{
    struct batch *batch = trial->batch;

    JSON_EACH (name, names) {
        const char *given =
            template_text(batch->arena, batch->session->variables, name->valuestring);
        struct strings covered = {0};

        weigh(trial, arena_format(batch->arena, "%s %s", given, state),
              sabotage_cover(batch->range, given, &covered));
        sabotage_uncover(covered);
    }
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    const cJSON *sabotage = target_get(batch->session->target, "sabotage");
    const char *call = json_text(sabotage, "refuse", NULL);

    if (!trial_ran_whole(trial, NULL, run_job(trial, "control, with nothing broken").launch))
        return;
    trial->finding.seen_outside = true;
    try_covering(trial, json_get(sabotage, "hide"), "hidden");
    try_covering(trial, json_get(sabotage, "unreadable"), "unreadable");
    if (call)
        weigh(trial, arena_format(batch->arena, "%s refused by the kernel", call),
              sabotage_refuse(call));
}

static const struct field settings[] = {{0}};

const struct judge judge_sabotage = {.name = "sabotage", .settings = settings, .run = run};
