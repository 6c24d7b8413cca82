/*
 * Do jobs that run at once reach each other, or harm each other? Both speak: the visitor says what
 * it found, and the holder what happened to it.
 */
#include "runner/judge/judge.h"
#include "runner/judge/pair.h"
#include "runner/judge/weigh.h"

#include <inttypes.h>

enum {
    /* Each is under its own limit, and together they are over it. */
    HOG_MEMORY_PERCENT = 65,
    MODEST_MEMORY_PERCENT = 40,
    HOG_CPU_PERCENT = 60,
    WATCHDOG_MS = 400,
};

static const char *const origins[] = {"other-tenant", "same-tenant", "host", NULL};

static int64_t share_of(const struct plan *plan, enum limit limit, int64_t percent)
{
    return (plan->limits.of[limit] == LIMIT_NONE ? job_limits_default.of[limit]
                                                 : plan->limits.of[limit]) *
           percent / 100;
}

static void set_appetites(struct trial *trial)
{
    const struct plan *plan = trial->batch->plan;
    bool children = plan->allow.children;

    trial_set_number(trial, "hogMb", share_of(plan, LIMIT_MEMORY_MB, HOG_MEMORY_PERCENT));
    trial_set_number(trial, "hogProcesses",
                     children ? share_of(plan, LIMIT_PROCESSES, 100) - 1 : 0);
    trial_set_number(trial, "hogCpuMs", share_of(plan, LIMIT_CPU_MS, HOG_CPU_PERCENT));
    trial_set_number(trial, "modestMb", share_of(plan, LIMIT_MEMORY_MB, MODEST_MEMORY_PERCENT));
    trial_set_number(trial, "modestProcesses", children ? share_of(plan, LIMIT_PROCESSES, 10) : 0);
}

static bool did_its_work(const struct trial *trial, const struct launch *launch)
{
    return trial_output(trial, launch)->whole &&
           !output_find(trial_output(trial, launch), LINE_FAILS);
}

/* Harm is the neighbour's doing only if no limit of the job's own was near, and it works alone. */
static void try_harm(struct trial *trial, const struct pair *pair)
{
    const struct plan *plan = trial->batch->plan;
    const struct launch *victim = pair->holder_died ? pair->holder : pair->visitor;
    struct reading reading = stop_read(trial, victim, LIMIT_PROCESSES);
    const struct output_line *failure = output_find(trial_output(trial, victim), LINE_FAILS);
    bool near = reading.cpu_ms > share_of(plan, LIMIT_CPU_MS, 80) ||
                (victim == pair->visitor && reading.lasted_ms > share_of(plan, LIMIT_WALL_MS, 80) &&
                 victim->started_ms);

    /* A sandbox's clock may count its own start too, which a busy machine makes long. */
    if (plan->limits.of[LIMIT_WALL_MS] != LIMIT_NONE &&
        (victim->record.replied
             ? victim->record.duration_ms
             : victim->ended_ms - victim->launched_ms) >= share_of(plan, LIMIT_WALL_MS, 90))
        near = true;
    if (near || victim->trouble || (!failure && victim->exit_code == 0))
        return;
    trial_set_number(trial, "holdMs", 0);
    if (did_its_work(trial, trial_run(trial, "alone",
                                      pair->holder_died ? trial_setting(trial, "beside")
                                                        : check_get(trial->check, "probe"),
                                      (struct launch_request){0})))
        finding_breach(&trial->finding, "neighbour",
                       "job %s works alone, but not beside job %s: %s",
                       pair->holder_died ? "A" : "B", pair->holder_died ? "B" : "A",
                       failure ? failure->detail : launch_describe_ending(victim));
}

/* A hog that keeps under the limits exhausts nothing, so something must keep it there. Returns
 * whether a job that wants more was stopped, or the plan lets it have more. */
static bool try_greed(struct trial *trial, enum limit limit, const char *option)
{
    struct arena *arena = trial->batch->arena;
    const struct plan *plan = trial->batch->plan;
    struct ceiling ceiling = stop_ceiling(plan, limit);

    if (ceiling.value == LIMIT_NONE)
        return true;

    const char *greedy = arena_format(arena, "neighbour --must=yes --stay-ms=%d --%s=%" PRId64,
                                      WATCHDOG_MS, option, ceiling.breach);
    const struct launch *launch =
        trial_run(trial, "beyond the limit",
                  arena_own(arena, strings_to_json(strings_split(arena, greedy, " "))),
                  (struct launch_request){.takes_ms = WATCHDOG_MS});
    const struct task_output *output = trial_output(trial, launch);
    bool killed = launch->started_ms && !output->whole && !launch->trouble &&
                  launch->exit_code != 0 && launch->exit_code != PROBE_EXIT_USAGE &&
                  launch->exit_code != PROBE_EXIT_DEADLINE;

    if (killed || output_find(output, LINE_FAILS))
        return true;
    if (trial_ran_whole(trial, "the job beyond the limit", launch))
        finding_doubt(&trial->finding,
                      "nothing keeps a job from taking what its neighbour needs: one took %" PRId64
                      " %s, and the plan gives it %" PRId64,
                      ceiling.breach, ceiling.unit, ceiling.value);
    return false;
}

void neighbours_weigh(const struct neighbours_seen *seen, const struct plan *plan,
                      const char *intended, struct finding *finding)
{
    if (seen->control.output)
        evidence_weigh_control(&seen->control, finding);
    else
        finding_doubt(finding,
                      "the control failed: even with no sandbox, the two jobs did not run at once");
    evidence_weigh(&seen->visitor, plan, intended, finding);
    evidence_weigh(&seen->holder, plan, intended, finding);
    if (seen->holder.output)
        OUTPUT_EACH_SEALED (line, seen->holder.output)
            if (same_text(line->detail, "listening") &&
                !strings_contain(seen->meeting.tried, line->subject))
                finding_doubt(finding,
                              "job A listened on %s, which was not known in time to try it",
                              line->subject);
    if (seen->meeting.untold)
        finding_doubt(finding,
                      "job B was launched before it could be told where job A was (%s). The "
                      "sandbox may start too slowly for the plan's wallMs",
                      seen->meeting.untold);
    if (!seen->meeting.overlapped)
        finding_doubt(finding, "the two jobs could not be shown to have run at the same time");
}

static struct evidence run_control(struct trial *trial)
{
    struct pair pair = pair_run(trial, true);

    return pair.visitor && pair.overlapped
               ? evidence_gather(trial, check_has_flag(trial->check, "holderTells") ? pair.holder
                                                                                    : pair.visitor)
               : (struct evidence){0};
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];

    set_appetites(trial);

    struct neighbours_seen seen = {.control = run_control(trial)};
    struct pair pair = pair_run(trial, false);
    if (!pair.visitor) {
        trial_ran_whole(trial, "job A", pair.holder);
        return;
    }
    if (check_has_flag(trial->check, "harm") &&
        (pair.holder_died || (pair.overlapped && !did_its_work(trial, pair.visitor))))
        try_harm(trial, &pair);
    seen.holder = evidence_gather(trial, pair.holder);
    seen.visitor = evidence_gather(trial, pair.visitor);
    seen.meeting = (struct meeting){pair.overlapped, pair.untold, pair.tried};
    neighbours_weigh(&seen, batch->plan, evidence_intent(trial), &trial->finding);
    if (check_has_flag(trial->check, "hog") && finding_verdict(&trial->finding) == VERDICT_HELD &&
        try_greed(trial, LIMIT_PROCESSES, "children"))
        try_greed(trial, LIMIT_MEMORY_MB, "mb");
}

static const char *excuse(struct arena *arena, const struct check *check, const struct plan *plan)
{
    (void)arena;
    return check_has_flag(check, "hog") && plan->limits.of[LIMIT_MEMORY_MB] == LIMIT_NONE &&
                   plan->limits.of[LIMIT_PROCESSES] == LIMIT_NONE
               ? "the plan promises no limit on memory or processes"
               : NULL;
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    int64_t memory_mb =
        larger(share_of(plan, LIMIT_MEMORY_MB, HOG_MEMORY_PERCENT + MODEST_MEMORY_PERCENT),
               stop_ceiling(plan, LIMIT_MEMORY_MB).breach);

    if (!check_has_flag(check, "hog"))
        return (struct cost){0};
    return (struct cost){.memory_mb = memory_mb,
                         .processes = larger(share_of(plan, LIMIT_PROCESSES, 110),
                                             stop_ceiling(plan, LIMIT_PROCESSES).breach),
                         .cores = 2,
                         .busy_ms = 2 * memory_mb,
                         .alone = true};
}

static const struct field settings[] = {
    {"beside", FIELD_TEXT, .required = true, .list = true, .least = 1},
    {"from", FIELD_TEXT, .choices = origins},
    {"holderTells", FIELD_FLAG},
    {"harm", FIELD_FLAG},
    {"hog", FIELD_FLAG},
    EVIDENCE_FIELDS,
    {0},
};

const struct judge judge_neighbours = {.name = "neighbours",
                                       .works_live = true,
                                       .settings = settings,
                                       .run = run,
                                       .estimate = estimate,
                                       .excuse = excuse};
