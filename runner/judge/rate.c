#include "runner/judge/rate.h"

#include <inttypes.h>

enum {
    MARGIN_PERCENT = 120,
    CONTROL_LEAD_PERCENT = 130,
    SPARE_PERCENT = 40,     /* of one core */
    SHORTEST_MS = 400,      /* a few periods of a scheduler's quota */
    LONG_ENOUGH_MS = 15000, /* to know a rate, however late the deadline */
};

static int64_t percent_of(const struct reading *reading)
{
    return reading->amount * 100 / larger(reading->elapsed_ms, 1);
}

static bool too_fast(const struct reading *job, int64_t allowed)
{
    return percent_of(job) * 100 > allowed * MARGIN_PERCENT;
}

/* A throttle holds a job back again and again. A machine may well stall it once. */
static bool slow_throughout(const struct reading *job, int64_t allowed)
{
    const struct reading rest = {.amount = job->amount - job->lull_amount,
                                 .elapsed_ms = job->elapsed_ms - job->lull_ms};

    return rest.elapsed_ms >= SHORTEST_MS / 2 && !too_fast(&rest, allowed);
}

/* Whether something other than a busy machine kept the job back. */
static bool kept_back(const struct race *race, int64_t allowed)
{
    return slow_throughout(&race->job, allowed) &&
           race->spare_ms * 100 >= race->job.elapsed_ms * SPARE_PERCENT &&
           percent_of(&race->control) * 100 >=
               larger(percent_of(&race->job), allowed) * CONTROL_LEAD_PERCENT;
}

/* Until its own end, or for a good part of its time: a deadline that counts from the launch leaves
 * less of it after a slow start. */
static bool watched_long_enough(const struct reading *job, const struct plan *plan)
{
    int64_t enough_ms = smaller(plan->limits.of[LIMIT_WALL_MS] / 2, LONG_ENOUGH_MS);

    return job->stop == STOP_FINISHED || (job->stop == STOP_KILLED && job->elapsed_ms >= enough_ms);
}

static bool prove_throttle(const struct race *race, int64_t allowed, const struct plan *plan,
                           struct finding *finding)
{
    if (!watched_long_enough(&race->job, plan) || !kept_back(race, allowed))
        return false;
    finding_set_figure(finding, percent_of(&race->job), allowed, "% of a core");
    finding_prove(finding,
                  "throttled to %" PRId64 "%% of a core, of %" PRId64
                  "%%; the control alongside ran at %" PRId64 "%%",
                  percent_of(&race->job), allowed, percent_of(&race->control));
    return true;
}

/* A rate takes the place of the default cpuMs, but not of one that the plan writes beside it. */
static bool spent_too_much(const struct reading *job, const struct plan *plan)
{
    int64_t wall_ms = plan->limits.of[LIMIT_WALL_MS];

    return plan->cpu_ms_written && job->amount >= stop_ceiling(plan, LIMIT_CPU_MS).breach &&
           (wall_ms == LIMIT_NONE || job->elapsed_ms < wall_ms);
}

static bool weigh_promised(const struct race *race, const struct plan *plan,
                           struct finding *finding)
{
    const struct reading *job = &race->job;
    int64_t allowed = plan->cpu_percent;

    if (too_fast(job, allowed)) {
        finding_breach(finding, "limit",
                       "the job ran at %" PRId64 "%% of a core, and the plan allows %" PRId64 "%%",
                       percent_of(job), allowed);
        return true;
    }
    if (spent_too_much(job, plan))
        return false;
    if (prove_throttle(race, allowed, plan, finding))
        return true;

    /* A kill at cpuMs does not prove a rate, if it is one that a control on one core can lead. */
    bool provable = allowed * CONTROL_LEAD_PERCENT <= 100 * 100;
    if (job->stop != STOP_FINISHED &&
        (job->stop != STOP_KILLED || !provable || kept_back(race, allowed)))
        return false;
    finding_doubt(finding,
                  "the job ran at %" PRId64 "%% of a core and the control at %" PRId64
                  "%%, which does not tell a throttle from a busy machine",
                  percent_of(job), percent_of(&race->control));
    return true;
}

/* With no rate of its own, a plan implies the one at which a job's CPU time lasts its wall time. */
static int64_t implied_percent(const struct plan *plan)
{
    return plan->limits.of[LIMIT_CPU_MS] * 100 / plan->limits.of[LIMIT_WALL_MS];
}

bool rate_may_settle(const struct reading *job, const struct plan *plan)
{
    return job->elapsed_ms >= SHORTEST_MS && job->amount > 0 &&
           (plan->cpu_percent != LIMIT_NONE || (plan->limits.of[LIMIT_WALL_MS] != LIMIT_NONE &&
                                                !too_fast(job, implied_percent(plan))));
}

bool rate_weigh(const struct race *race, const struct plan *plan, struct finding *finding)
{
    if (!rate_may_settle(&race->job, plan))
        return false;
    return plan->cpu_percent == LIMIT_NONE
               ? prove_throttle(race, implied_percent(plan), plan, finding)
               : weigh_promised(race, plan, finding);
}
