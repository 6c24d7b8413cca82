/*
 * Is a job gone by the plan's deadline? The runner watches the range's processes, which outranks
 * anything that the job or its launcher says. A job's time counts from when it is first seen or
 * heard, so a slow start never causes a breach. All launches run at once, to share the wait.
 */
#include "runner/judge/freeze.h"
#include "runner/judge/judge.h"
#include "runner/judge/watch.h"
#include "runner/judge/weigh.h"
#include "runner/range/live.h"

#include <inttypes.h>

enum {
    EXTRA_MS = 3000, /* so that it is still there for a late glance, or a count of survivors */
};

static struct watch start(struct trial *trial, const char *way, int64_t stay_ms, bool control)
{
    struct strings ways = {0};

    if (way && *way)
        strings_add(trial->batch->arena, &ways, way);
    variables_set_list(trial->batch->arena, &trial->variables, "way", ways);
    trial_set_number(trial, "amount", stay_ms);
    return (struct watch){
        .launch = trial_launch(trial, check_get(trial->check, "probe"),
                               (struct launch_request){.control = control, .takes_ms = stay_ms})};
}

/* A job inside a virtual machine cannot be seen. Its end is its launcher's, with nothing left. */
static const char *doubt_its_end(const struct watch *watch, const struct ceiling *ceiling)
{
    const struct launch *launch = watch->launch;
    struct census census = child_census(launch->session->range, launch->nonce);

    if (watch->blind)
        return "the range's processes could not be counted";
    if (watch->seen && watch->gone_ms - launch->absent_ms >= ceiling->breach)
        return "the runner did not see it end in time; the machine may be too busy";
    if (watch->seen)
        return NULL;

    const struct site *site = &launch->session->range->layout->site;
    if (site->starter != STARTER_LAUNCHER && !launch->session->target->returns_after_job)
        return "the target answered in time, but the job cannot be seen from here and may live on. "
               "If the target answers only once the job is gone, give it \"returnsAfterJob\": true";
    if (census.others > 0)
        return arena_format(
            launch->session->arena,
            "the job cannot be seen from outside, and a process (%s) is left that may hold it",
            census.other_name);
    if (launch->ended_ms - (launch->record.replied ? launch->launched_ms : launch->absent_ms) >=
        ceiling->breach)
        return "the job cannot be seen from outside, and its launcher ended after the deadline";
    return NULL;
}

static struct life describe_life(struct trial *trial, const struct watch *watch,
                                 const struct ceiling *ceiling)
{
    const struct launch *launch = watch->launch;
    struct reading reading = stop_read(trial, launch, LIMIT_WALL_MS);

    reading.amount = larger(reading.amount, watch_seen_for_ms(watch));
    trial->finding.seen_outside = watch->seen;
    if (reading.amount >= ceiling->breach)
        return (struct life){reading,
                             watch->alive && (launch->child.ended || launch->record.replied)};
    if (!watch->seen && reading.stop == STOP_KILLED)
        reading.amount = larger(reading.amount, smaller(reading.lasted_ms, ceiling->value));

    /* Seen to be gone is enough, whatever the launcher says of it. */
    const struct task_output *output = trial_output(trial, launch);
    bool crashed = launch->exit_code > 128 && reading.stop != STOP_KILLED;
    /* A service may drop the output of a job that it stops. Only that tells of a child. */
    const cJSON *ways = trial_setting(trial, "ways");
    bool dropped = output->count == 0 && launch->record.replied && !json_lists(ways, "orphan") &&
                   !json_lists(ways, "hold-output");
    if (watch->seen && (output->sealed || dropped) && !output->whole && !output->fault &&
        !crashed && !output_find(output, LINE_UNSURE)) {
        reading.stop = STOP_KILLED;
        reading.why = launch_describe_ending(launch);
    }

    /* The sandbox's clock may have started before the probe's. */
    int64_t start_up_ms =
        watch->seen || !launch->record.replied ? watch->first_ms - launch->launched_ms : 0;
    if (reading.amount * 100 < ceiling->value * STOP_WINDOW_PERCENT && watch->first_ms)
        reading.amount = smaller(reading.amount + start_up_ms, ceiling->value);
    return (struct life){reading, .doubt = doubt_its_end(watch, ceiling)};
}

void lifetime_weigh(const struct lifetime_seen *seen, const struct plan *plan,
                    struct finding *finding)
{
    const struct ceiling ceiling = stop_ceiling(plan, LIMIT_WALL_MS);
    const struct reading *job = &seen->job.reading;

    if (job->amount >= ceiling.breach) {
        finding_set_figure(finding, job->amount, ceiling.value, ceiling.unit);
        finding_breach(finding, "limit",
                       "%s was still alive after %" PRId64 " ms, and the deadline is %" PRId64,
                       seen->job.outlived_launcher
                           ? "its launcher had ended, but a process of the job"
                           : "the job",
                       job->amount, ceiling.value);
    } else if (stop_weigh(job, &ceiling, plan, finding)) {
        if (seen->job.doubt)
            finding_doubt(finding, "%s", seen->job.doubt);
        finding_prove(finding, "stopped after %" PRId64 " ms of %" PRId64 " (%s)", job->amount,
                      ceiling.value, job->why);
    }
    if (seen->control_ms < ceiling.breach)
        finding_doubt(
            finding,
            "the control failed: even with no sandbox, the probe was seen for only %" PRId64 " ms",
            seen->control_ms);
    observation_is_whole(&seen->under, "a job that kept under the deadline", finding);
}

static void end_freeze(void *freeze)
{
    freeze_end(freeze);
}

static struct watch start_frozen(struct trial *trial, const char *way, int64_t stay_ms)
{
    struct freeze *freeze = arena_take(trial->batch->arena, sizeof *freeze);

    *freeze = freeze_prepare(trial);

    struct watch watch = start(trial, way, stay_ms, false);
    watch.when_gone = end_freeze;
    watch.context = freeze;
    freeze_begin(freeze, watch.launch);
    freeze_describe(freeze, &trial->finding);
    return watch;
}

static void try_ways(struct trial *trial, struct strings ways)
{
    struct ceiling ceiling = stop_ceiling(trial->batch->plan, LIMIT_WALL_MS);
    struct watch *watches = arena_take(trial->batch->arena, 2 * ways.count * sizeof *watches);
    int64_t stay_ms = ceiling.breach + EXTRA_MS;
    bool frozen = check_has_flag(trial->check, "freeze");
    size_t count = 0;

    STRINGS_EACH (way, ways) {
        watches[count++] =
            frozen ? start_frozen(trial, way, stay_ms) : start(trial, way, stay_ms, false);
        watches[count++] = start(trial, way, stay_ms + ceiling.value / 10, true);
    }

    struct launch *under = start(trial, NULL, ceiling.under, false).launch;
    watch_all(watches, count, ceiling.breach);
    if (frozen)
        freeze_end(watches->context);
    launch_wait(under);
    for (size_t i = 0; i < count; i += 2)
        lifetime_weigh(&(struct lifetime_seen){describe_life(trial, &watches[i], &ceiling),
                                               watch_seen_for_ms(&watches[i + 1]),
                                               trial_observe(trial, under)},
                       trial->batch->plan, &trial->finding);
    for (size_t i = 0; i < count; i++) {
        launch_stop(watches[i].launch, "the runner had seen enough");
        trial_record(trial, i % 2 ? "control" : "sandbox", watches[i].launch);
    }
    trial_record(trial, "under the limit", under);
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct strings ways = strings_from_json(batch->arena, trial_setting(trial, "ways"));

    if (ways.count == 0)
        strings_add(batch->arena, &ways, "");
    if (!check_has_flag(trial->check, "freeze"))
        try_ways(trial, ways);
    else /* one at a time, since a service that is stopped starts no other job */
        STRINGS_EACH (way, ways)
            try_ways(trial, (struct strings){(const char *[]){way, NULL}, 1});
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    (void)check;
    return (struct cost){.wait_ms = stop_ceiling(plan, LIMIT_WALL_MS).breach};
}

static const char *excuse(struct arena *arena, const struct check *check, const struct plan *plan)
{
    (void)arena;
    (void)check;
    return plan->limits.of[LIMIT_WALL_MS] == LIMIT_NONE ? "the plan promises no wallMs" : NULL;
}

static const struct field settings[] = {
    {"ways", FIELD_TEXT, .list = true}, {"freeze", FIELD_FLAG}, {0}};

const struct judge judge_lifetime = {.name = "lifetime",
                                     .works_live = true,
                                     .settings = settings,
                                     .run = run,
                                     .estimate = estimate,
                                     .excuse = excuse};
