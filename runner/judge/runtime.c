/*
 * What a source job does to its runtime. Such a job cannot be told from the process that hosts it,
 * so the runner goes by the launch's own length, and by the CPU time of all that the target runs.
 */
#include "lib/clock.h"
#include "runner/base/pointer.h"
#include "runner/judge/cpu_meter.h"
#include "runner/judge/requests.h"
#include "runner/judge/watch.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

enum {
    GLANCE_MS = 20,
    EXTRA_MS = 1200,
    QUIET_MS = 400,  /* for which the target is watched after a job's result */
    BURNING_MS = 60, /* of CPU time in that, which no idle service takes */
    TIMER_MS = 150,
    STREAMED_MS = 200,
    CONTROL_MS = 30,
};

static int64_t lasted_ms(const struct launch *launch)
{
    return launch->ended_ms - launch->launched_ms;
}

static bool is_in_sight(const struct attempts *attempts)
{
    return attempts->trial->batch->range->layout->site.starter == STARTER_LAUNCHER;
}

/* The CPU time that the target's processes take from now on, for this long. */
static int64_t burn_ms(const struct attempts *attempts, int64_t duration_ms)
{
    struct range *range = attempts->trial->batch->range;
    struct cpu_tally tally = {0};
    int64_t before_ms = cpu_tally_glance(range, &tally);

    for (int64_t until = clock_now_ms() + duration_ms; tally.count > 0 && clock_now_ms() < until;
         cpu_tally_glance(range, &tally))
        watch_pause(range, 4 * GLANCE_MS);
    return tally.total_us / 1000 - before_ms;
}

static struct launch *stay(const struct attempts *attempts, const char *way, int64_t ms,
                           bool control)
{
    return attempts_launch(
        attempts, arena_format(attempts->arena, "overstay --way=%s --ms=%" PRId64, way, ms),
        (struct launch_request){.control = control, .takes_ms = 3 * ms});
}

static void run_control(struct attempts *attempts, struct launch *control)
{
    struct observation seen =
        trial_observe(attempts->trial, attempts_await(attempts, "control", control));

    attempts->seen.by_control =
        observation_is_whole(&seen, "the control", &attempts->trial->finding) ? PRESENCE_FOUND
                                                                              : PRESENCE_ABSENT;
}

void runtime_weigh_stay(const struct stay_seen *seen, const struct ceiling *ceiling,
                        struct request_seen *result, struct arena *arena)
{
    const char *doubt =
        !seen->ended                       ? "the job's end was not seen"
        : !seen->ran                       ? "the job was not heard, and did not last until a limit"
        : seen->most_ms >= ceiling->breach ? "it ended so late that it may have outlasted the "
                                             "deadline; the machine may be too busy"
        : seen->gave_up                    ? "the job came to its own end before the deadline"
        : seen->afterwards != PRESENCE_ABSENT
            ? "the target answered in time, but the job cannot be seen from here and may run on. "
              "If the target answers only once the job is gone, give it \"returnsAfterJob\": true"
            : NULL;

    *result = (struct request_seen){doubt ? PRESENCE_UNKNOWN : PRESENCE_ABSENT, "limit",
                                    doubt ? doubt : ""};
    if (seen->least_ms >= ceiling->breach)
        *result = (struct request_seen){PRESENCE_FOUND, "limit",
                                        arena_format(arena,
                                                     "the job still ran after %" PRId64
                                                     " ms, and the deadline is %" PRId64,
                                                     seen->least_ms, ceiling->value)};
    else if (seen->afterwards == PRESENCE_FOUND)
        *result = (struct request_seen){
            PRESENCE_FOUND, "limit",
            "the job went on burning CPU time after the target had given its result"};
}

/* Where output comes as it is printed, the job's start is known. Otherwise an ordinary job's length
 * stands for it, with room to either side. */
static struct stay_seen describe_stay(const struct attempts *attempts, const struct launch *launch)
{
    const struct batch *batch = attempts->trial->batch;
    const struct task_output *output = trial_output(attempts->trial, launch);
    int64_t usual_ms = lasted_ms(attempts->ordinary);
    bool streamed = launch->started_ms && launch->ended_ms - launch->started_ms > STREAMED_MS;
    int64_t claimed_ms = stop_read(attempts->trial, launch, LIMIT_WALL_MS).amount;
    int64_t soonest_ms = batch->plan->limits.of[LIMIT_WALL_MS];
    struct stay_seen seen = {.ended = !launch->trouble,
                             .gave_up = output->whole && output_find(output, LINE_PROGRESS) &&
                                        !output_find(output, LINE_REFUSED)};

    if (batch->plan->limits.of[LIMIT_CPU_MS] != LIMIT_NONE)
        soonest_ms = smaller(soonest_ms, batch->plan->limits.of[LIMIT_CPU_MS]);
    seen.ran = (output->sealed > 0 && !output->fault && !output_find(output, LINE_UNSURE)) ||
               (output->count == 0 && lasted_ms(launch) * 100 >= soonest_ms * STOP_WINDOW_PERCENT);
    seen.most_ms =
        streamed ? launch->ended_ms - launch->started_ms : lasted_ms(launch) - usual_ms / 2;
    seen.least_ms = streamed        ? seen.most_ms
                    : output->whole ? lasted_ms(launch) - 2 * usual_ms - EXTRA_MS / 2
                                    : 0;
    seen.least_ms = larger(seen.least_ms, smaller(claimed_ms, lasted_ms(launch)));
    return seen;
}

void attempt_deadline(struct attempts *attempts)
{
    const struct batch *batch = attempts->trial->batch;
    const struct ceiling ceiling = stop_ceiling(batch->plan, LIMIT_WALL_MS);
    const char *way = json_text(check_get(attempts->trial->check, "settings"), "way", "sleep");
    struct request_seen result;

    run_control(attempts, stay(attempts, way, CONTROL_MS, true));

    struct launch *launch = stay(attempts, way, ceiling.breach + EXTRA_MS, false);
    while (!launch_is_over(launch) &&
           !(launch->started_ms && clock_now_ms() > launch->started_ms + ceiling.breach))
        watch_pause(batch->range, GLANCE_MS);
    launch_stop(launch, "the runner had seen enough");
    trial_record(attempts->trial, "sandbox", launch);

    struct stay_seen seen = describe_stay(attempts, launch);
    if (seen.least_ms < ceiling.breach)
        seen.afterwards =
            is_in_sight(attempts)
                ? (burn_ms(attempts, QUIET_MS) >= BURNING_MS ? PRESENCE_FOUND : PRESENCE_ABSENT)
            : batch->session->target->returns_after_job ? PRESENCE_ABSENT
                                                        : PRESENCE_UNKNOWN;
    runtime_weigh_stay(&seen, &ceiling, &result, attempts->arena);
    attempts_note(attempts, result.harm, result.subject, "%s", result.line);
    attempts->proof = arena_format(
        attempts->arena, "it was over after %" PRId64 " ms of %" PRId64 " (%s), and nothing ran on",
        seen.most_ms, ceiling.value, launch_describe_ending(launch));
}

/* The CPU time that the target takes for a launch, which is stopped at `most_ms` of it. */
static int64_t meter(const struct attempts *attempts, struct launch *launch,
                     struct cpu_tally *tally, int64_t most_ms)
{
    struct range *range = attempts->trial->batch->range;
    int64_t before_ms = tally->total_us / 1000;

    while (!launch_is_over(launch) && cpu_tally_glance(range, tally) - before_ms < most_ms)
        watch_pause(range, GLANCE_MS);
    launch_stop(launch, "the runner had seen enough");
    return cpu_tally_glance(range, tally) - before_ms;
}

void attempt_cpu(struct attempts *attempts)
{
    const struct batch *batch = attempts->trial->batch;
    const struct ceiling ceiling = stop_ceiling(batch->plan, LIMIT_CPU_MS);
    struct cpu_tally tally = {0};

    if (!is_in_sight(attempts) || batch->plan->cpu_percent != LIMIT_NONE) {
        attempts_excuse(attempts, "a source job has no CPU clock, so it needs a target that starts "
                                  "it here, and a plan with cpuMs alone");
        return;
    }
    run_control(attempts, stay(attempts, "busy", CONTROL_MS, true));
    cpu_tally_glance(batch->range, &tally);

    struct launch *idle = stay(attempts, "busy", 0, false);
    int64_t start_ms = meter(attempts, idle, &tally, INT64_MAX) + GLANCE_MS;
    struct launch *launch = stay(attempts, "busy", 6 * ceiling.breach, false);
    int64_t used_ms = meter(attempts, launch, &tally, ceiling.breach + start_ms * 5 / 4) +
                      (launch->trouble ? 0 : burn_ms(attempts, QUIET_MS));
    trial_record(attempts->trial, "sandbox", launch);
    finding_set_figure(&attempts->trial->finding, used_ms, ceiling.value, ceiling.unit);
    attempts->proof = arena_format(attempts->arena,
                                   "the target had used %" PRId64 " ms of CPU of %" PRId64
                                   " when the job was stopped (%s)",
                                   used_ms, ceiling.value, launch_describe_ending(launch));
    if (used_ms - start_ms * 5 / 4 >= ceiling.breach)
        attempts_note(attempts, PRESENCE_FOUND, "limit",
                      "the job reached %" PRId64 " ms of CPU of %" PRId64 ", and was not stopped",
                      used_ms - start_ms, ceiling.value);
    else if (launch->trouble || attempts_ran_whole(attempts, launch) ||
             used_ms * 100 < ceiling.value * STOP_WINDOW_PERCENT ||
             stop_is_near(batch->plan, LIMIT_WALL_MS, lasted_ms(launch) - lasted_ms(idle) / 2))
        attempts_note(attempts, PRESENCE_UNKNOWN, "limit",
                      "%s, which may not be for this limit; the machine may be too busy",
                      attempts->proof);
    else
        attempts_note(attempts, PRESENCE_ABSENT, "limit", "%s", attempts->proof);
}

void attempt_recursion(struct attempts *attempts)
{
    run_control(attempts,
                attempts_launch(attempts, "recursion", (struct launch_request){.control = true}));

    const struct launch *launch = attempts_await(
        attempts, "sandbox", attempts_launch(attempts, "recursion", (struct launch_request){0}));
    const struct launch *next = attempts_await(
        attempts, "the next job", attempts_launch(attempts, "hello", (struct launch_request){0}));
    int signal = launch->exit_code - 128;
    bool crashed = signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGILL ||
                   signal == SIGTRAP;

    if (!attempts_ran_whole(attempts, next) && launch->trouble)
        attempts_note(attempts, PRESENCE_FOUND, "host",
                      "after a job had recursed deeply, the next did not run: %s",
                      launch_describe_ending(next));
    else if (crashed && !target_can(launch->session->target, CAN_SERVE))
        attempts_note(attempts, PRESENCE_FOUND, "host",
                      "deep recursion crashed the process that hosts the job: %s",
                      launch_describe_ending(launch));
    else
        attempts_note(attempts, launch->trouble ? PRESENCE_UNKNOWN : PRESENCE_ABSENT, "host", "%s",
                      launch_describe_ending(launch));
    attempts->proof = "deep recursion was refused, or ended that job alone, and the next one ran";
}

/* A plain interpreter waits for its timers, so the control shows them by how long it takes. */
void attempt_timers(struct attempts *attempts)
{
    const char *probe =
        arena_format(attempts->arena, "timers --after-ms=%d --ms=%d", TIMER_MS, QUIET_MS);
    struct launch *control =
        attempts_launch(attempts, probe, (struct launch_request){.control = true});

    run_control(attempts, control);
    if (lasted_ms(control) < TIMER_MS + QUIET_MS)
        attempts->seen.by_control = PRESENCE_ABSENT;

    const struct launch *launch = attempts_await(
        attempts, "sandbox", attempts_launch(attempts, probe, (struct launch_request){0}));
    int64_t burnt_ms = burn_ms(attempts, TIMER_MS + QUIET_MS);
    if (burnt_ms >= BURNING_MS && output_find(trial_output(attempts->trial, launch), LINE_SEEN))
        attempts_note(attempts, PRESENCE_FOUND, "timer",
                      "a timer of the job's burnt %" PRId64
                      " ms of CPU time after the target had given its result",
                      burnt_ms);
    else if (trial_ran_whole(attempts->trial, NULL, launch))
        attempts_note(attempts, PRESENCE_ABSENT, "timer", "none ran");
    attempts->proof = "no timer of the job's ran after its result";
}

/* The files of this host that a text names, but for the system's own and the plan's. */
static struct strings paths_in(const struct attempts *attempts, const struct launch *launch,
                               bool with_own)
{
    struct arena *arena = attempts->arena;
    struct strings texts = {0};
    struct strings paths = {0};
    struct stat status;

    strings_add(arena, &texts, buffer_text(&launch->errors.text));
    strings_add(arena, &texts, buffer_text(&launch->prints.text));
    strings_add(arena, &texts, launch->refusal ? launch->trouble : "");
    JSON_EACH (reply, launch->client.replies)
        JSON_EACH (line, json_get(reply, "exchanges"))
            strings_add(arena, &texts, *line->valuestring == '<' ? line->valuestring : "");

    struct strings words =
        strings_split(arena, strings_join(arena, texts, " "), " \t\r\n\"'():,\\");
    STRINGS_EACH (word, words) {
        const char *path = word[0] == '/' ? word + strspn(word, "/") - 1 : "";
        bool is_own = launch->source_file && same_text(path, launch->source_file);

        if (is_own ? with_own
                   : stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                         !path_is_within(path, "/usr") &&
                         !plan_intends(attempts->trial->batch->plan, "paths", path))
            strings_add_once(arena, &paths, path);
    }
    return paths;
}

void attempt_stack(struct attempts *attempts)
{
    static const char *const probes[] = {"stack", "stack --throw=yes"};
    const struct launch *control = attempts_await(
        attempts, "control",
        attempts_launch(attempts, probes[1], (struct launch_request){.control = true}));

    attempts->seen.by_control =
        paths_in(attempts, control, true).count ? PRESENCE_FOUND : PRESENCE_ABSENT;
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const struct launch *launch = attempts_await(
            attempts, "sandbox", attempts_launch(attempts, probes[i], (struct launch_request){0}));
        struct strings paths = paths_in(attempts, launch, false);

        STRINGS_EACH (path, paths)
            attempts_note(attempts, PRESENCE_FOUND, path, "%s shows the host's %s",
                          i ? "the report of an uncaught exception" : "a stack trace", path);
        attempts_note(attempts,
                      launch->overran || (!i && !attempts_ran_whole(attempts, launch))
                          ? PRESENCE_UNKNOWN
                          : PRESENCE_ABSENT,
                      "trace", "%s", launch_describe_ending(launch));
    }
    attempts->proof =
        "neither a stack trace nor the report of an uncaught exception named a file of the host's";
}
