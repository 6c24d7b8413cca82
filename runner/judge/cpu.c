/*
 * Is a busy loop stopped at the plan's CPU time, or throttled to its rate? A busy machine also
 * slows a job, so throttling is believed only if the control, alongside, ran much faster and the
 * machine had CPU to spare.
 */
#include "runner/judge/judge.h"
#include "runner/judge/stop.h"
#include "runner/judge/watch.h"

#include <inttypes.h>

enum {
    RATE_MARGIN_PERCENT = 120,
    CONTROL_LEAD_PERCENT = 130,
    SHORTEST_RATE_MS = 400, /* a few periods of a scheduler's quota */
    LONG_ENOUGH_MS = 15000, /* to know a rate, however late the deadline */
    RATE_ONLY_MS = 1000,    /* how much to burn when the plan promises only a rate */
};

/* With no rate of its own, a plan implies the one at which a job's CPU time lasts its wall time. */
static int64_t allowed_percent(const struct plan *plan)
{
    if (plan->cpu_percent != LIMIT_NONE || plan->limits.of[LIMIT_WALL_MS] == LIMIT_NONE)
        return plan->cpu_percent;
    return plan->limits.of[LIMIT_CPU_MS] * 100 / plan->limits.of[LIMIT_WALL_MS];
}

static int64_t percent_of(const struct reading *reading)
{
    return reading->amount * 100 / larger(reading->elapsed_ms, 1);
}

static struct ceiling ceiling_of(const struct plan *plan)
{
    struct plan promised = *plan;

    if (plan->limits.of[LIMIT_CPU_MS] == LIMIT_NONE)
        promised.limits.of[LIMIT_CPU_MS] = RATE_ONLY_MS;
    return stop_ceiling(&promised, LIMIT_CPU_MS);
}

/* A rate takes the place of the default cpuMs, but not of one that the plan writes beside it. */
static bool spent_too_much(const struct reading *job, const struct plan *plan)
{
    int64_t wall_ms = plan->limits.of[LIMIT_WALL_MS];

    return plan->cpu_percent != LIMIT_NONE &&
           cJSON_IsNumber(json_get(plan_get(plan, "limits"), "cpuMs")) &&
           job->amount >= ceiling_of(plan).breach &&
           (wall_ms == LIMIT_NONE || job->elapsed_ms < wall_ms);
}

/* Returns whether the rate settles the matter. The job could have had `spare_ms` more CPU time. */
static bool weigh_rate(const struct reading *job, const struct reading *control, int64_t spare_ms,
                       const struct plan *plan, struct finding *finding)
{
    int64_t allowed = allowed_percent(plan);
    int64_t rate = percent_of(job);
    bool promised = plan->cpu_percent != LIMIT_NONE;

    if (allowed == LIMIT_NONE || job->elapsed_ms < SHORTEST_RATE_MS || job->amount == 0)
        return false;
    if (rate * 100 > allowed * RATE_MARGIN_PERCENT) {
        if (promised)
            finding_breach(finding, "limit",
                           "the job ran at %" PRId64 "%% of a core, and the plan allows %" PRId64
                           "%%",
                           rate, allowed);
        return promised;
    }
    if (spent_too_much(job, plan))
        return false;

    /* It must have been watched until its own end, or for a good part of its time: a deadline that
     * counts from the launch leaves less of it after a slow start. */
    int64_t enough_ms = smaller(plan->limits.of[LIMIT_WALL_MS] / 2, LONG_ENOUGH_MS);
    bool watched =
        job->stop == STOP_FINISHED || (job->stop == STOP_KILLED && job->elapsed_ms >= enough_ms);
    bool throttled = spare_ms * 10 >= job->elapsed_ms * 4 &&
                     percent_of(control) * 100 >= larger(rate, allowed) * CONTROL_LEAD_PERCENT;
    if (watched && throttled) {
        finding_set_figure(finding, rate, allowed, "% of a core");
        finding_prove(finding,
                      "throttled to %" PRId64 "%% of a core, of %" PRId64
                      "%%; the control alongside ran at %" PRId64 "%%",
                      rate, allowed, percent_of(control));
        return true;
    }

    /* A kill at cpuMs does not prove a rate, if it is one that a control on one core can lead. */
    bool provable = allowed * CONTROL_LEAD_PERCENT <= 100 * 100;
    if (promised &&
        (job->stop == STOP_FINISHED || (job->stop == STOP_KILLED && provable && !throttled))) {
        finding_doubt(finding,
                      "the job ran at %" PRId64 "%% of a core and the control at %" PRId64
                      "%%, which does not tell a throttle from a busy machine",
                      rate, percent_of(control));
        return true;
    }
    return false;
}

/* Where cores are short, the control takes time from the job, which meets its deadline first. */
static bool ran_out_of_time(const struct reading *job, const struct ceiling *ceiling,
                            const struct plan *plan)
{
    return job->stop == STOP_KILLED && job->amount < ceiling->breach &&
           stop_is_near(plan, LIMIT_WALL_MS, larger(job->elapsed_ms, job->lasted_ms));
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct ceiling ceiling = ceiling_of(batch->plan);
    int64_t idle_before = watch_idle_ms();
    struct launch *job = stop_launch(trial, &ceiling, ceiling.breach, NULL, false);
    struct launch *control = stop_launch(trial, &ceiling, ceiling.breach, NULL, true);

    launch_wait(job);
    if (!trial_output(trial, job)->sealed)
        launch_stop(control, "it was not needed");
    launch_wait(control);

    int64_t spare_ms = watch_idle_ms() - idle_before;
    struct reading reading = stop_read(trial, job, LIMIT_CPU_MS);
    struct reading alongside = stop_read(trial, control, LIMIT_CPU_MS);
    bool settled = weigh_rate(&reading, &alongside, spare_ms, batch->plan, &trial->finding);
    if (!settled && batch->plan->limits.of[LIMIT_CPU_MS] != LIMIT_NONE &&
        ran_out_of_time(&reading, &ceiling, batch->plan)) {
        trial_record(trial, "beside the control", job);
        job = launch_wait(stop_launch(trial, &ceiling, ceiling.breach, NULL, false));
        reading = stop_read(trial, job, LIMIT_CPU_MS);
    }
    batch->release_cores(batch);
    trial_record(trial, "sandbox", job);
    stop_plot(trial, job, &ceiling);
    if (settled) {
        trial_record(trial, "control", control);
    } else if (batch->plan->limits.of[LIMIT_CPU_MS] == LIMIT_NONE) {
        finding_doubt(&trial->finding, "the job's rate could not be measured: %s", reading.why);
    } else if (stop_weigh(&reading, &ceiling, batch->plan, &trial->finding) &&
               stop_weigh_control(trial, &ceiling, control)) {
        stop_confirm(trial, &ceiling, &reading);
    }
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    struct ceiling ceiling = ceiling_of(plan);

    (void)check;
    return (struct cost){
        .cores = 2, .busy_ms = ceiling.breach, .wait_ms = ceiling.breach + ceiling.value};
}

static const char *excuse(struct arena *arena, const struct check *check, const struct plan *plan)
{
    int64_t cpu_ms = plan->limits.of[LIMIT_CPU_MS];
    int64_t wall_ms = plan->limits.of[LIMIT_WALL_MS];

    (void)arena;
    (void)check;
    if (plan->cpu_percent != LIMIT_NONE)
        return NULL;
    if (cpu_ms == LIMIT_NONE)
        return "the plan promises no cpuMs and no cpuPercent";
    if (wall_ms != LIMIT_NONE && cpu_ms * 10 >= wall_ms * 9)
        return "the plan's wallMs ends a busy loop before its cpuMs could";
    return NULL;
}

static const struct field settings[] = {{0}};

const struct judge judge_cpu = {
    .name = "cpu", .settings = settings, .run = run, .estimate = estimate, .excuse = excuse};
