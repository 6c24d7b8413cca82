/* Is a busy loop stopped at the plan's CPU time, or throttled to its rate? */
#include "runner/judge/judge.h"
#include "runner/judge/rate.h"
#include "runner/judge/stop.h"
#include "runner/judge/watch.h"

enum {
    RATE_ONLY_MS = 1000, /* how much to burn when the plan promises only a rate */
};

static struct ceiling ceiling_of(const struct plan *plan)
{
    struct plan promised = *plan;

    if (plan->limits.of[LIMIT_CPU_MS] == LIMIT_NONE)
        promised.limits.of[LIMIT_CPU_MS] = RATE_ONLY_MS;
    return stop_ceiling(&promised, LIMIT_CPU_MS);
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
    struct race race = {reading, stop_read(trial, control, LIMIT_CPU_MS), spare_ms};
    bool settled = rate_weigh(&race, batch->plan, &trial->finding);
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
