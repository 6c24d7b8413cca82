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

/* What one check's busy loops showed. */
struct attempt {
    struct trial *trial;
    struct burn burn;
    struct reading control;
    const char *lender; /* the check whose control that is; or NULL */
    bool settled;       /* by the job's rate */
};

static void race_control(struct attempt *attempt, const struct ceiling *ceiling)
{
    struct trial *trial = attempt->trial;
    int64_t idle_before = watch_idle_ms();
    struct launch *job = stop_launch(trial, ceiling, ceiling->breach, NULL, false);
    struct launch *control = stop_launch(trial, ceiling, ceiling->breach, NULL, true);

    attempt->burn = await_burn(trial, job);
    if (!trial_output(trial, job)->sealed)
        launch_stop(control, "it was not needed");
    attempt->control = stop_await(trial, "control", control, LIMIT_CPU_MS);

    struct race race = {attempt->burn.counted, attempt->control, watch_idle_ms() - idle_before};
    attempt->settled = rate_weigh(&race, trial->batch->plan, &trial->finding);
}

/* Where one process got past the limit with no sandbox, nothing of the host's stops several. */
static bool lends_control(const struct attempt *earlier, const struct trial *trial,
                          const struct ceiling *ceiling)
{
    return trial->batch->plan->cpu_percent == LIMIT_NONE &&
           earlier->control.amount >= ceiling->breach &&
           !check_has_flag(earlier->trial->check, "spread") &&
           cJSON_Compare(json_first(check_get(earlier->trial->check, "probe")),
                         json_first(check_get(trial->check, "probe")), true);
}

/* Returns whether the earlier check's control will do. A job that may be throttled needs its own.
 */
static bool borrow_control(struct attempt *attempt, const struct attempt *earlier,
                           const struct ceiling *ceiling)
{
    struct trial *trial = attempt->trial;

    attempt->burn = await_burn(trial, stop_launch(trial, ceiling, ceiling->breach, NULL, false));
    if (rate_may_settle(&attempt->burn.counted, trial->batch->plan)) {
        trial_record(trial, "with no control beside it", attempt->burn.launch);
        return false;
    }
    attempt->control = earlier->control;
    attempt->lender = earlier->trial->check->id;
    return true;
}

static void burn_all(struct attempt *attempt, const struct attempt *first,
                     const struct ceiling *ceiling)
{
    struct trial *trial = attempt->trial;
    const struct plan *plan = trial->batch->plan;

    trial_set_number(trial, "children", children_for(ceiling, plan));
    if (!lends_control(first, trial, ceiling) || !borrow_control(attempt, first, ceiling))
        race_control(attempt, ceiling);

    int64_t another = attempt->settled ? 0 : amount_for_another(&attempt->burn, ceiling, plan);
    if (another) {
        trial_record(trial, "at first", attempt->burn.launch);
        attempt->burn = await_burn(trial, stop_launch(trial, ceiling, another, NULL, false));
    }
}

static void conclude(const struct attempt *attempt, const struct ceiling *ceiling)
{
    struct trial *trial = attempt->trial;
    const struct plan *plan = trial->batch->plan;
    const struct burn *burn = &attempt->burn;

    trial_record(trial, "sandbox", burn->launch);
    stop_plot(trial, burn->launch, ceiling);
    if (burn->counted.amount < burn->claimed.amount)
        finding_note(&trial->finding,
                     "the job's own clock counted %" PRId64 " ms of CPU, and the host's %" PRId64,
                     burn->claimed.amount, burn->counted.amount);

    /* A sandbox that stops a job by a clock that runs ahead has kept the limit all the more. */
    struct reading reading = burn->claimed.amount < ceiling->breach ? burn->claimed : burn->counted;
    if (attempt->settled)
        return;
    if (plan->limits.of[LIMIT_CPU_MS] == LIMIT_NONE) {
        finding_doubt(&trial->finding, "the job's rate could not be measured: %s",
                      burn->counted.why);
    } else if (stop_weigh(&reading, ceiling, plan, &trial->finding) &&
               stop_weigh_control(&attempt->control, ceiling, &trial->finding)) {
        stop_confirm(trial, ceiling, &reading);
        if (attempt->lender)
            finding_note(&trial->finding, "the control is that of %s", attempt->lender);
    }
}

/* Confirming a stop is mostly waiting, so it comes after all that needs the cores. */
static void run(struct batch *batch)
{
    struct ceiling ceiling = ceiling_of(batch->plan);
    struct attempt *attempts = arena_take(batch->arena, batch->count * sizeof *attempts);

    for (size_t i = 0; i < batch->count; i++) {
        attempts[i].trial = batch->trials[i];
        burn_all(&attempts[i], attempts, &ceiling);
    }
    batch->release_cores(batch);
    for (size_t i = 0; i < batch->count; i++)
        conclude(&attempts[i], &ceiling);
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
                                .shares = true,
                                .settings = settings,
                                .run = run,
                                .estimate = estimate,
                                .excuse = excuse};
