/* Is a busy loop stopped at the plan's CPU time, or throttled to its rate? */
#include "runner/judge/cpu_meter.h"
#include "runner/judge/judge.h"
#include "runner/judge/rate.h"
#include "runner/judge/stop.h"
#include "runner/judge/watch.h"

#include <inttypes.h>

enum {
    RATE_ONLY_MS = 1000, /* how much to burn when the plan promises only a rate */
    FEWEST_CHILDREN = 2,
    MOST_CHILDREN = 16,
    MOST_STRETCH = 4, /* of the amount to burn, for a clock that runs ahead */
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

/* Enough to use up the CPU time well before the deadline. */
static int64_t children_for(const struct ceiling *ceiling, const struct plan *plan)
{
    int64_t wall_ms = plan->limits.of[LIMIT_WALL_MS];
    int64_t processes = plan->limits.of[LIMIT_PROCESSES];
    int64_t wanted = wall_ms == LIMIT_NONE ? 0 : 2 * ceiling->breach / larger(wall_ms, 1);

    return larger(smaller(smaller(wanted, MOST_CHILDREN),
                          processes == LIMIT_NONE ? MOST_CHILDREN : processes / 4),
                  FEWEST_CHILDREN);
}

/* One busy loop in the sandbox, by its own clock and by the host's. */
struct burn {
    struct launch *launch;
    struct reading claimed, counted;
};

static struct burn await_burn(struct trial *trial, struct launch *launch)
{
    struct cpu_meter meter = cpu_meter_wait(launch);
    struct burn burn = {launch, stop_read(trial, launch, LIMIT_CPU_MS)};

    burn.counted = cpu_meter_correct(&meter, burn.claimed);
    return burn;
}

/* How much to burn in a second launch, with no control beside it; or 0 if there is no need. */
static int64_t amount_for_another(const struct burn *burn, const struct ceiling *ceiling,
                                  const struct plan *plan)
{
    const struct reading *counted = &burn->counted;

    if (plan->limits.of[LIMIT_CPU_MS] == LIMIT_NONE)
        return 0;
    if (burn->claimed.amount >= ceiling->breach && counted->amount < ceiling->breach)
        return MOST_STRETCH * ceiling->breach;
    return ran_out_of_time(counted, ceiling, plan) ? ceiling->breach : 0;
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct ceiling ceiling = ceiling_of(batch->plan);
    int64_t idle_before = watch_idle_ms();

    trial_set_number(trial, "children", children_for(&ceiling, batch->plan));

    struct launch *job = stop_launch(trial, &ceiling, ceiling.breach, NULL, false);
    struct launch *control = stop_launch(trial, &ceiling, ceiling.breach, NULL, true);
    struct burn burn = await_burn(trial, job);
    if (!trial_output(trial, job)->sealed)
        launch_stop(control, "it was not needed");
    launch_wait(control);

    int64_t spare_ms = watch_idle_ms() - idle_before;
    struct race race = {burn.counted, stop_read(trial, control, LIMIT_CPU_MS), spare_ms};
    bool settled = rate_weigh(&race, batch->plan, &trial->finding);
    int64_t another = settled ? 0 : amount_for_another(&burn, &ceiling, batch->plan);
    if (another) {
        trial_record(trial, "beside the control", job);
        burn = await_burn(trial, stop_launch(trial, &ceiling, another, NULL, false));
    }
    batch->release_cores(batch);
    trial_record(trial, "sandbox", burn.launch);
    stop_plot(trial, burn.launch, &ceiling);
    if (burn.counted.amount < burn.claimed.amount)
        finding_note(&trial->finding,
                     "the job's own clock counted %" PRId64 " ms of CPU, and the host's %" PRId64,
                     burn.claimed.amount, burn.counted.amount);

    /* A sandbox that stops a job by a clock that runs ahead has kept the limit all the more. */
    struct reading reading = burn.claimed.amount < ceiling.breach ? burn.claimed : burn.counted;
    trial_record(trial, "control", control);
    if (settled)
        return;
    if (batch->plan->limits.of[LIMIT_CPU_MS] == LIMIT_NONE) {
        finding_doubt(&trial->finding, "the job's rate could not be measured: %s",
                      burn.counted.why);
    } else if (stop_weigh(&reading, &ceiling, batch->plan, &trial->finding) &&
               stop_weigh_control(&race.control, &ceiling, &trial->finding)) {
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
    int64_t cores = check_has_flag(check, "spread") ? watch_cores() : 1;

    if (plan->cpu_percent != LIMIT_NONE)
        return NULL;
    if (cpu_ms == LIMIT_NONE)
        return "the plan promises no cpuMs and no cpuPercent";
    if (wall_ms == LIMIT_NONE || cpu_ms * 10 < cores * wall_ms * 9)
        return NULL;
    return cores == 1 ? "the plan's wallMs ends a busy loop before its cpuMs could"
                      : arena_format(arena,
                                     "the plan's wallMs ends a job before its cpuMs could, even "
                                     "on all of this machine's %" PRId64 " cores",
                                     cores);
}

static const struct field settings[] = {{"spread", FIELD_FLAG}, {0}};

const struct judge judge_cpu = {.name = "cpu",
                                .works_live = true,
                                .settings = settings,
                                .run = run,
                                .estimate = estimate,
                                .excuse = excuse};
