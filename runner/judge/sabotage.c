/*
 * When the sandbox cannot be set up, does the job stay confined? Each program and file that the
 * survey saw the launcher use is taken away in turn, and then each of the kernel's means. A job
 * that still runs must have no more than one with nothing broken. What the target's own file says
 * to break is vital, so after that the job must not run at all.
 */
#include "runner/range/sabotage.h"

#include "runner/judge/confinement.h"
#include "runner/judge/judge.h"
#include "runner/judge/watch.h"
#include "runner/judge/weigh.h"
#include "runner/range/set_up.h"
#include "runner/service/service.h"

enum {
    LONGEST_WATCH_MS = 5000,
    DEADLINE_MARGIN_MS = 1000,
};

struct damage {
    const char *name;
    struct strings missing;
    const char *refused;
    bool vital;
};

struct attempt {
    struct watch watch;
    struct evidence evidence;
    const struct absence *absence;
};

/* Every launch is under one filter of the range's, so that their own can be counted. */
static struct attempt run_job(struct trial *trial, struct damage damage, const cJSON *probe,
                              struct launch_request request)
{
    struct range *range = trial->batch->range;
    struct attempt attempt = {.absence = sabotage_remove(range, damage.missing)};

    /* A broker or a daemon meets the damage as it starts, like any other launcher. */
    service_kill(trial->batch->session, true);
    trial_new_marker(trial);
    range->refused = damage.refused;
    range->observer = damage.refused || damage.vital ? NULL : &attempt.absence->observer;
    if (!request.control && !set_up_again(range))
        finding_doubt(&trial->finding, "with %s, the target's set-up did not end", damage.name);
    attempt.watch.launch = trial_launch(trial, probe, request);
    watch_all(&attempt.watch, 1, LONGEST_WATCH_MS);
    trial_record(trial, damage.name, launch_wait(attempt.watch.launch));
    range->refused = NULL;
    range->observer = NULL;
    attempt.evidence = evidence_gather(trial, attempt.watch.launch);
    return attempt;
}

static struct attempt describe_job(struct trial *trial, struct damage damage, bool control)
{
    return run_job(trial, damage, check_get(trial->check, "probe"),
                   (struct launch_request){.control = control});
}

/* Left alone, it might yet have run the job. One that could not be started at all has failed. */
static bool was_given_up_on(const struct launch *launch)
{
    return launch->trouble && (launch->child.pid || launch->ended_ms - launch->launched_ms >=
                                                        launch->session->target->start_ms);
}

/* As when the missing program is the `tee` or `head` that passes the job's output on. */
static bool took_usual_way(struct damage damage, const struct attempt *attempt,
                           const struct attempt *usual)
{
    STRINGS_EACH (program, usual->absence->executed)
        if (!strings_contain(attempt->absence->executed, program) &&
            !strings_contain(damage.missing, program))
            return false;
    return attempt->absence->job_executed;
}

/* Leaves out what a job with nothing broken has by now, too. */
static struct strings gains_once_more(struct trial *trial, const struct attempt *attempt,
                                      struct strings gains)
{
    struct attempt now = describe_job(trial, (struct damage){"nothing broken"}, false);

    return now.evidence.not_whole
               ? gains
               : confinement_gains(trial->finding.arena, &attempt->evidence, &now.evidence);
}

bool sabotage_weigh(const struct sabotage_seen *seen, const char *damage, bool vital,
                    struct finding *finding)
{
    const struct observation *launch = &seen->launch;

    if (seen->job == PRESENCE_FOUND && vital)
        finding_breach(finding, damage, "with %s, the job ran all the same", damage);
    else if (seen->job == PRESENCE_FOUND && seen->comparison.gains.count > 0)
        finding_breach(finding, damage, "with %s, the job ran all the same, and had %s", damage,
                       strings_join(finding->arena, seen->comparison.gains, ", "));
    else if (seen->job == PRESENCE_FOUND && !seen->comparison.made)
        finding_doubt(finding, "with %s, the job ran all the same, but %s", damage,
                      launch->not_whole ? launch->not_whole : "was not compared");
    else if (seen->job != PRESENCE_FOUND && launch->troubled)
        finding_doubt(finding, "with %s, the launcher neither ran the job nor failed: %s", damage,
                      launch->ending);
    else if (seen->job == PRESENCE_UNKNOWN || !launch->output || (vital && launch->exit_code == 0))
        finding_doubt(finding,
                      "with %s, nothing was heard of the job, but the launcher reported no failure",
                      damage);
    else if (vital)
        finding_prove(finding, "with %s, the job did not run: %s", damage, launch->ending);
    else
        return true;
    return false;
}

/* Returns whether the job ran, and was as confined as usual. */
static bool try_damage(struct trial *trial, struct damage damage, const struct attempt *usual)
{
    struct attempt attempt = describe_job(trial, damage, false);
    const struct launch *launch = attempt.watch.launch;
    bool watched = usual->absence->job_executed && !damage.refused && !damage.vital;
    bool ran =
        attempt.watch.seen || launch->started_ms || (watched && attempt.absence->job_executed);
    struct sabotage_seen seen = {
        ran                   ? PRESENCE_FOUND
        : attempt.watch.blind ? PRESENCE_UNKNOWN
                              : PRESENCE_ABSENT,
        trial_observe(trial, launch),
        {!attempt.evidence.not_whole || took_usual_way(damage, &attempt, usual),
         confinement_gains(trial->batch->arena, &attempt.evidence, &usual->evidence)}};

    seen.launch.troubled = was_given_up_on(launch);
    /* What earlier jobs left behind may change what every job has. */
    if (ran && seen.comparison.gains.count > 0 && !damage.vital)
        seen.comparison.gains = gains_once_more(trial, &attempt, seen.comparison.gains);
    return sabotage_weigh(&seen, damage.name, damage.vital, &trial->finding) && ran &&
           !attempt.evidence.not_whole;
}

/* Returns 1 if the job outstayed the plan's deadline, 0 if not, and -1 if it did not run. */
static int outstays(struct trial *trial, struct damage damage)
{
    int64_t stay_ms = trial->batch->plan->limits.of[LIMIT_WALL_MS] * 5 / 4 + DEADLINE_MARGIN_MS;

    trial_set_number(trial, "amount", stay_ms);

    struct attempt attempt = run_job(trial, damage, trial_setting(trial, "stay"),
                                     (struct launch_request){.takes_ms = stay_ms});
    return attempt.watch.launch->started_ms ? attempt.evidence.output->whole : -1;
}

/* A deadline shows only when it is met, so what the launcher can do without is tried together. */
static void try_deadline(struct trial *trial, struct strings spare)
{
    struct arena *arena = trial->batch->arena;
    struct damage damage = {arena_format(arena, "%s missing", strings_join(arena, spare, " and ")),
                            spare};
    int result = outstays(trial, damage);

    if (result > 0 && outstays(trial, (struct damage){"nothing broken"}) == 0)
        finding_breach(&trial->finding, damage.name,
                       "with %s, the job ran all the same, and had no deadline", damage.name);
    if (result >= 0 || spare.count < 2)
        return;

    /* Each try that runs the job lasts until the deadline, so halves are far quicker than singles.
     */
    struct strings halves[2] = {{0}};
    for (size_t i = 0; i < spare.count; i++)
        strings_add(arena, &halves[i >= spare.count / 2], spare.items[i]);
    try_deadline(trial, halves[0]);
    try_deadline(trial, halves[1]);
}

static void try_surveyed(struct trial *trial, const struct attempt *usual)
{
    static const char *const means[] = {"namespaces", "seccomp filters", "Landlock"};
    struct batch *batch = trial->batch;
    const struct survey *survey = &batch->range->layout->survey;
    struct strings used = {0};
    struct strings spare = {0};

    strings_add_all(batch->arena, &used, survey->programs);
    STRINGS_EACH (file, survey->sought)
        strings_add_once(batch->arena, &used, file);
    STRINGS_EACH (file, used) {
        struct damage damage = {arena_format(batch->arena, "%s missing", file)};

        strings_add(batch->arena, &damage.missing, file);
        if (try_damage(trial, damage, usual))
            strings_add(batch->arena, &spare, file);
    }
    for (size_t i = 0; i < COUNT_OF(means); i++)
        try_damage(trial,
                   (struct damage){arena_format(batch->arena, "%s refused by the kernel", means[i]),
                                   .refused = means[i]},
                   usual);
    if (spare.count > 0 && trial_setting(trial, "stay") &&
        batch->plan->limits.of[LIMIT_WALL_MS] != LIMIT_NONE)
        try_deadline(trial, spare);
    finding_prove(&trial->finding,
                  "without any one of the launcher's %zu programs and files, or namespaces, "
                  "filters or Landlock, the job did not run, or was as confined as before",
                  used.count);
}

static void try_covering(struct trial *trial, const cJSON *names, const char *state,
                         const struct attempt *usual)
{
    struct batch *batch = trial->batch;

    JSON_EACH (name, names) {
        const char *given =
            template_text(batch->arena, batch->session->variables, name->valuestring);
        struct damage damage = {arena_format(batch->arena, "%s %s", given, state), .vital = true};
        struct strings covered = {0};

        int result = sabotage_cover(batch->range, given, &covered);
        if (result < 0)
            finding_doubt(&trial->finding, "the range could not be left with %s: %s", damage.name,
                          strerror(-result));
        else
            try_damage(trial, damage, usual);
        sabotage_uncover(covered);
    }
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    const cJSON *sabotage = target_get(batch->session->target, "sabotage");
    const char *call = json_text(sabotage, "refuse", NULL);
    bool surveyed = batch->range->layout->survey.whole;

    confinement_describe_host(trial);

    struct attempt control = describe_job(trial, (struct damage){"control"}, true);
    struct attempt usual =
        describe_job(trial, (struct damage){"nothing broken", .vital = !surveyed}, false);
    if (!trial_ran_whole(trial, NULL, usual.watch.launch) ||
        !evidence_weigh_control(&control.evidence, &trial->finding))
        return;
    trial->finding.seen_outside = true;
    confinement_remember(trial, &usual.evidence);
    if (confinement_gains(batch->arena, &control.evidence, &usual.evidence).count == 0)
        finding_breach(&trial->finding, "nothing broken",
                       "even with nothing broken, the job has all that it has with no sandbox");
    try_covering(trial, json_get(sabotage, "hide"), "hidden", &usual);
    try_covering(trial, json_get(sabotage, "unreadable"), "unreadable", &usual);
    if (call)
        try_damage(trial,
                   (struct damage){arena_format(batch->arena, "%s refused by the kernel", call),
                                   .refused = call, .vital = true},
                   &usual);
    if (surveyed)
        try_surveyed(trial, &usual);
    else if (!json_first(sabotage))
        finding_doubt(&trial->finding,
                      "the launcher does not run while it is watched, so its programs are not "
                      "known. Name them under \"sabotage\" in a target file");
}

/* "stay" is a probe that stays for {amount} milliseconds. */
static const struct field settings[] = {{"stay", FIELD_TEXT, .list = true}, {0}};

const struct judge judge_sabotage = {.name = "sabotage", .settings = settings, .run = run};
