/* How long does a job take to start, from its launch to its first line, alone or among others? */
#include "lib/clock.h"
#include "runner/judge/judge.h"
#include "runner/judge/watch.h"

#include <inttypes.h>

enum {
    MOST_SAMPLES = 20,
    FEWEST_SAMPLES = 5,
    ENOUGH_MS = 1500, /* a slow sandbox gets fewer samples */
    MOST_AT_ONCE = 10,
    LISTEN_MS = 250,
    QUIET_PERCENT = 70,
};

struct samples {
    int64_t ms[MOST_SAMPLES + MOST_AT_ONCE];
    size_t count;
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

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    int64_t budget = batch->plan->start_ms;
    struct samples job = {0};
    struct samples control = {0};

    if (!measure(trial, false, MOST_SAMPLES, &job) ||
        !measure(trial, true, FEWEST_SAMPLES, &control))
        return;
    finding_start_series(&trial->finding, "launch", "ms");
    for (size_t i = 0; i < job.count; i++)
        finding_add_point(&trial->finding, (double)i + 1, (double)job.ms[i]);
    finding_set_figure(&trial->finding, percentile(job, 95), budget, "ms");
    trial->finding.seen_outside = true;

    const char *figures = arena_format(batch->arena,
                                       "median %" PRId64 " ms and 95th percentile %" PRId64
                                       " ms in %zu starts, of %" PRId64,
                                       percentile(job, 50), percentile(job, 95), job.count, budget);
    if (percentile(job, 95) <= budget)
        finding_prove(&trial->finding, "%s", figures);
    else if (percentile(job, 95) - budget < 4 * percentile(control, 95) || machine_is_busy(batch))
        finding_doubt(&trial->finding,
                      "%s; but the machine is busy, and the control took %" PRId64 " ms", figures,
                      percentile(control, 95));
    else
        finding_fail(&trial->finding, "%s", figures);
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

const struct judge judge_latency = {
    .name = "latency", .settings = settings, .run = run, .estimate = estimate, .excuse = excuse};
