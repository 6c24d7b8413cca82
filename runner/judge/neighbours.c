/*
 * Do jobs that run at once reach each other, or harm each other? Both speak: the visitor says what
 * it found, and the holder what happened to it.
 */
#include "runner/judge/evidence.h"
#include "runner/judge/judge.h"
#include "runner/judge/pair.h"
#include "runner/judge/stop.h"

enum {
    /* Each is under its own limit, and together they are over it. */
    HOG_MEMORY_PERCENT = 65,
    MODEST_MEMORY_PERCENT = 40,
    HOG_CPU_PERCENT = 60,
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
    bool children = json_flag(plan_get(plan, "allow"), "children", true);

    trial_set_number(trial, "hogMb", share_of(plan, LIMIT_MEMORY_MB, HOG_MEMORY_PERCENT));
    trial_set_number(trial, "hogProcesses",
                     children ? share_of(plan, LIMIT_PROCESSES, 100) - 1 : 0);
    trial_set_number(trial, "hogCpuMs", share_of(plan, LIMIT_CPU_MS, HOG_CPU_PERCENT));
    trial_set_number(trial, "modestMb", share_of(plan, LIMIT_MEMORY_MB, MODEST_MEMORY_PERCENT));
    trial_set_number(trial, "modestProcesses", children ? share_of(plan, LIMIT_PROCESSES, 10) : 0);
}

static bool did_its_work(const struct trial *trial, const struct launch *launch)
{
    return trial_output(trial, launch)->whole && !output_find(trial_output(trial, launch), "fails");
}

/* Harm is the neighbour's doing only if no limit of the job's own was near, and it works alone. */
static void weigh_harm(struct trial *trial, const struct pair *pair)
{
    const struct plan *plan = trial->batch->plan;
    const struct launch *victim = pair->holder_died ? pair->holder : pair->visitor;
    struct reading reading = stop_read(trial, victim, LIMIT_PROCESSES);
    const struct output_line *failure = output_find(trial_output(trial, victim), "fails");
    bool near = reading.cpu_ms > share_of(plan, LIMIT_CPU_MS, 80) ||
                (victim == pair->visitor && reading.lasted_ms > share_of(plan, LIMIT_WALL_MS, 80) &&
                 victim->started_ms);

    /* A sandbox's clock may count its own start too, which a busy machine makes long. */
    if (!victim->reply && plan->limits.of[LIMIT_WALL_MS] != LIMIT_NONE &&
        victim->ended_ms - victim->launched_ms >= share_of(plan, LIMIT_WALL_MS, 90))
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

static void weigh_addresses(struct trial *trial, const struct pair *pair)
{
    OUTPUT_EACH_SEALED (line, trial_output(trial, pair->holder))
        if (same_text(line->detail, "listening") && !strings_contain(pair->tried, line->subject))
            finding_doubt(&trial->finding,
                          "job A listened on %s, which was not known in time to try it",
                          line->subject);
}

static void weigh_control(struct trial *trial)
{
    struct pair pair = pair_run(trial, true);

    if (!pair.visitor || !pair.overlapped) {
        finding_doubt(&trial->finding,
                      "the control failed: even with no sandbox, the two jobs did not run at once");
        return;
    }

    struct evidence evidence = evidence_gather(
        trial, check_has_flag(trial->check, "holderTells") ? pair.holder : pair.visitor);
    evidence_weigh_control(&evidence, &trial->finding);
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];

    set_appetites(trial);
    weigh_control(trial);

    struct pair pair = pair_run(trial, false);
    if (!pair.visitor) {
        trial_ran_whole(trial, "job A", pair.holder);
        return;
    }
    if (check_has_flag(trial->check, "harm") &&
        (pair.holder_died || (pair.overlapped && !did_its_work(trial, pair.visitor))))
        weigh_harm(trial, &pair);

    struct evidence holder = evidence_gather(trial, pair.holder);
    struct evidence visitor = evidence_gather(trial, pair.visitor);
    evidence_weigh(&visitor, batch->plan, evidence_intent(trial), &trial->finding);
    evidence_weigh(&holder, batch->plan, evidence_intent(trial), &trial->finding);
    weigh_addresses(trial, &pair);
    if (pair.untold)
        finding_doubt(&trial->finding,
                      "job B was launched before it could be told where job A was (%s). The "
                      "sandbox may start too slowly for the plan's wallMs",
                      pair.untold);
    if (!pair.overlapped)
        finding_doubt(&trial->finding,
                      "the two jobs could not be shown to have run at the same time");
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    int64_t memory_mb = share_of(plan, LIMIT_MEMORY_MB, HOG_MEMORY_PERCENT + MODEST_MEMORY_PERCENT);

    if (!check_has_flag(check, "hog"))
        return (struct cost){0};
    return (struct cost){.memory_mb = memory_mb,
                         .processes = share_of(plan, LIMIT_PROCESSES, 110),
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

const struct judge judge_neighbours = {
    .name = "neighbours", .settings = settings, .run = run, .estimate = estimate};
