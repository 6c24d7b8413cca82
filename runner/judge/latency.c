/* How long does a job take to start, from its launch to its first line, alone or among others? */
#include "lib/clock.h"
#include "runner/judge/judge.h"
#include "runner/judge/watch.h"
#include "runner/judge/weigh.h"

#include <inttypes.h>

enum {
    FEWEST_SAMPLES = 5,
    ENOUGH_MS = 1500, /* a slow sandbox gets fewer samples */
    MOST_AT_ONCE = 10,
    MOST_SAMPLES = LATENCY_MOST_SAMPLES - MOST_AT_ONCE,
    LISTEN_MS = 250,
    QUIET_PERCENT = 70,
};

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* By nearest rank. */
static int64_t percentile(struct samples samples, size_t percent)
{
    qsort(samples.ms, samples.count, sizeof *samples.ms, compare_times);
    return samples.ms[(samples.count * percent + 99) / 100 - 1];
}

static bool take_round(struct trial *trial, bool control, struct samples *samples)
{
    size_t width = (size_t)json_integer(check_get(trial->check, "settings"), "atOnce", 1);
    struct launch *launches[MOST_AT_ONCE];
    bool waiting = true;

    for (size_t i = 0; i < width; i++)
        launches[i] =
            trial_launch(trial, check_get(trial->check, "probe"),
                         (struct launch_request){.control = control,
                                                 .tenant = i % 2 ? TENANT_SECOND : TENANT_FIRST});

    /* All are looked at in turn, because a broker's answer is timed when it is looked at. */
    while (waiting) {
        waiting = false;
        for (size_t i = 0; i < width; i++)
            waiting = !launch_is_over(launches[i]) || waiting;
        if (waiting)
            loop_step(&trial->batch->range->loop, clock_now_ms() + 50);
    }
    for (size_t i = 0; i < width; i++) {
        if (samples->count == 0 || !trial_output(trial, launches[i])->whole)
            trial_record(trial, control ? "control" : "sandbox", launches[i]);
        if (!trial_ran_whole(trial, NULL, launches[i]))
            return false;
        samples->ms[samples->count++] = launches[i]->started_ms - launches[i]->launched_ms;
    }
    return true;
}

static bool measure(struct trial *trial, bool control, size_t most, struct samples *samples)
{
    int64_t enough = clock_now_ms() + ENOUGH_MS;

    while (samples->count < FEWEST_SAMPLES || (samples->count < most && clock_now_ms() < enough))
        if (!take_round(trial, control, samples))
            return false;
    return true;
}

/* Whether the cores are in use while the batch starts nothing. */
static bool machine_is_busy(struct batch *batch)
{
    int64_t before = watch_idle_ms();

    watch_pause(batch->range, LISTEN_MS);
    return (watch_idle_ms() - before) * 100 <
           smaller(batch->cores, MOST_AT_ONCE) * LISTEN_MS * QUIET_PERCENT;
}

void latency_weigh(const struct latency_seen *seen, int64_t budget_ms, struct finding *finding)
{
    const struct samples job = seen->job;

    if (job.count < FEWEST_SAMPLES || seen->control.count < FEWEST_SAMPLES) {
        finding_doubt(finding, "too few starts were timed");
        return;
    }
    finding_start_series(finding, "launch", "ms");
    for (size_t i = 0; i < job.count; i++)
        finding_add_point(finding, (double)i + 1, (double)job.ms[i]);
    finding_set_figure(finding, percentile(job, 95), budget_ms, "ms");
    finding->seen_outside = true;

    const char *figures = arena_format(
        finding->arena,
        "median %" PRId64 " ms and 95th percentile %" PRId64 " ms in %zu starts, of %" PRId64,
        percentile(job, 50), percentile(job, 95), job.count, budget_ms);
    if (percentile(job, 95) <= budget_ms)
        finding_prove(finding, "%s", figures);
    else if (percentile(job, 95) - budget_ms < 4 * percentile(seen->control, 95) || !seen->quiet)
        finding_doubt(finding, "%s; but the machine is busy, and the control took %" PRId64 " ms",
                      figures, percentile(seen->control, 95));
    else
        finding_fail(finding, "%s", figures);
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct latency_seen seen = {0};

    if (!measure(trial, false, MOST_SAMPLES, &seen.job) ||
        !measure(trial, true, FEWEST_SAMPLES, &seen.control))
        return;
    seen.quiet = percentile(seen.job, 95) > batch->plan->start_ms && !machine_is_busy(batch);
    latency_weigh(&seen, batch->plan->start_ms, &trial->finding);
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    (void)check;
    (void)plan;
    return (struct cost){.processes = 4 * MOST_AT_ONCE, .cores = 2, .busy_ms = 100};
}

static const char *excuse(struct arena *arena, const struct check *check, const struct plan *plan)
{
    (void)arena;
    (void)check;
    return plan->start_ms == LIMIT_NONE ? "the plan promises no startMs" : NULL;
}

static const struct field settings[] = {{"atOnce", FIELD_INTEGER, .least = 1, .most = MOST_AT_ONCE},
                                        {0}};

const struct judge judge_latency = {.name = "latency",
                                    .works_live = true,
                                    .settings = settings,
                                    .run = run,
                                    .estimate = estimate,
                                    .excuse = excuse};
