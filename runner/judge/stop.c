#include "runner/judge/stop.h"

#include "runner/range/live.h"

#include <inttypes.h>
#include <signal.h>

enum {
    NEAR_PERCENT = 90, /* of another limit */
    LONGEST_PACE_MS = 250,
    MOST_CONFIRMATIONS = 3,
};

/* The margin is the larger of a share of the limit and a fixed amount. */
static const struct {
    const char *unit;
    int64_t margin_percent, least_margin, under_percent;
} rules[LIMIT_COUNT] = {
    [LIMIT_MEMORY_MB] = {"MiB", 20, 8, 50},
    [LIMIT_PROCESSES] = {"processes", 10, 3, 50},
    [LIMIT_CPU_MS] = {"ms of CPU", 25, 100, 15},
    [LIMIT_WALL_MS] = {"ms", 10, 500, 50},
    [LIMIT_DISK_MB] = {"MiB", 15, 2, 50},
    [LIMIT_FILES] = {"files", 10, 16, 25},
    [LIMIT_DESCRIPTORS] = {"descriptors", 10, 8, 50},
    [LIMIT_OUTPUT_KB] = {"KiB", 10, 8, 50},
};

struct ceiling stop_ceiling(const struct plan *plan, enum limit limit)
{
    int64_t value = plan->limits.of[limit];

    return (struct ceiling){
        .limit = limit,
        .unit = rules[limit].unit,
        .value = value,
        .breach =
            value + larger(value * rules[limit].margin_percent / 100, rules[limit].least_margin),
        .under = larger(value * rules[limit].under_percent / 100, 1),
    };
}

static void read_progress(const struct output_line *line, struct reading *reading)
{
    const struct reading before = *reading;
    char *rest = NULL;

    reading->amount = smaller(larger(strtoll(line->subject, NULL, 10), 0), INT32_MAX);
    reading->elapsed_ms = smaller(larger(strtoll(line->detail, &rest, 10), 0), INT32_MAX);
    reading->cpu_ms = smaller(larger(strtoll(rest, NULL, 10), 0), INT32_MAX);
    if (reading->elapsed_ms - before.elapsed_ms > reading->lull_ms) {
        reading->lull_ms = reading->elapsed_ms - before.elapsed_ms;
        reading->lull_amount = reading->amount - before.amount;
    }
}

/*
 * A supervisor that kills a job may exit with any code of its own. That is believed only where the
 * kernel's own count can contradict it, as it would if the output had merely been cut.
 */
static bool looks_killed(const struct launch *launch, bool counted_outside)
{
    int number = launch->exit_code - 128;

    if (launch->trouble)
        return false;
    if (launch->record.over_limit || launch->record.timed_out)
        return true;
    if (number > 0 && number < NSIG)
        return number == SIGKILL || number == SIGTERM || number == SIGXCPU || number == SIGXFSZ ||
               number == SIGALRM;
    return counted_outside && launch->exit_code > 0 && launch->exit_code != PROBE_EXIT_DEADLINE;
}

struct reading stop_read(const struct trial *trial, const struct launch *launch, enum limit limit)
{
    const struct task_output *output = trial_output(trial, launch);
    const struct output_line *refusal = output_find(output, LINE_REFUSED);
    const struct output_line *unsure = output_find(output, LINE_UNSURE);
    const struct job_record *record = &launch->record;
    struct reading reading = {.why = launch_explain(launch, trial->number)};

    reading.lines = (int64_t)output->count;
    OUTPUT_EACH_SEALED (line, output)
        if (line->kind == LINE_PROGRESS)
            read_progress(line, &reading);
    reading.lasted_ms = record->given ? record->duration_ms : launch->ended_ms - launch->started_ms;
    reading.start_ms = record->given ? 0 : launch->started_ms - launch->launched_ms;
    if (record->timed_out)
        reading.lasted_ms = larger(reading.lasted_ms, trial->batch->plan->limits.of[LIMIT_WALL_MS]);

    /* An emulator's own use would be counted with its guest's, and a client's is not the job's. */
    const struct site *site = &launch->session->range->layout->site;
    if (site->starter == STARTER_LAUNCHER && !launch->session->target->hides_jobs)
        reading.used_outside = limit == LIMIT_MEMORY_MB ? launch->child.peak_kb / KIB
                               : limit == LIMIT_CPU_MS  ? launch->child.cpu_ms
                                                        : 0;
    if (limit == LIMIT_CPU_MS && launch->started_ms && launch->exit_code > 128)
        reading.used_to_start = (launch->started_ms - launch->launched_ms) * trial->batch->cores;

    if (unsure) {
        reading.why = arena_format(trial->batch->arena, "the probe could not do its work: %s: %s",
                                   unsure->subject, unsure->detail);
    } else if (output->whole) {
        reading.stop = refusal ? STOP_REFUSED : STOP_FINISHED;
        reading.why = refusal ? refusal->detail : "it finished";
    } else if (output->sealed > 0 && !output->fault &&
               looks_killed(launch,
                            limit == LIMIT_WALL_MS || reading.used_outside * 2 > reading.amount)) {
        reading.stop = STOP_KILLED;
        reading.why = launch_describe_ending(launch);
    }
    return reading;
}

void stop_plot(struct trial *trial, const struct launch *launch, const struct ceiling *ceiling)
{
    struct reading point = {0};

    finding_start_series(&trial->finding, "ms", ceiling->unit);
    OUTPUT_EACH_SEALED (line, trial_output(trial, launch)) {
        if (line->kind != LINE_PROGRESS)
            continue;
        read_progress(line, &point);
        finding_add_point(&trial->finding, (double)point.elapsed_ms, (double)point.amount);
    }
}

bool stop_is_near(const struct plan *plan, enum limit limit, int64_t used)
{
    return plan->limits.of[limit] != LIMIT_NONE &&
           used * 100 >= plan->limits.of[limit] * NEAR_PERCENT;
}

static const char *other_limit_near(const struct reading *reading, const struct ceiling *ceiling,
                                    const struct plan *plan)
{
    bool killed = reading->stop == STOP_KILLED;

    /* A ramp of memory also calls it a refusal when one of its children is killed. */
    if (!killed && ceiling->limit != LIMIT_MEMORY_MB)
        return NULL;
    if (ceiling->limit != LIMIT_WALL_MS &&
        stop_is_near(plan, LIMIT_WALL_MS,
                     larger(reading->elapsed_ms, killed ? reading->lasted_ms : 0)))
        return "wallMs";
    if (ceiling->limit != LIMIT_CPU_MS && stop_is_near(plan, LIMIT_CPU_MS, reading->cpu_ms))
        return "cpuMs";
    if (ceiling->limit == LIMIT_DISK_MB && stop_is_near(plan, LIMIT_MEMORY_MB, reading->amount))
        return "memoryMb";
    return NULL;
}

/* By the kernel's count it came nearly to its own end, and well beyond its last word. */
static bool went_on_unheard(const struct reading *reading, const struct ceiling *ceiling)
{
    int64_t slack = (ceiling->breach - ceiling->value) / 4;
    int64_t used = reading->used_outside - reading->used_to_start;

    return used >= ceiling->breach - slack && used >= reading->amount + slack;
}

static const char *why_of(const struct reading *reading)
{
    return reading->why ? reading->why : "it was not observed";
}

bool stop_weigh(const struct reading *reading, const struct ceiling *ceiling,
                const struct plan *plan, struct finding *finding)
{
    const char *other = other_limit_near(reading, ceiling, plan);
    const char *figure = arena_format(finding->arena, "%" PRId64 " %s of %" PRId64, reading->amount,
                                      ceiling->unit, ceiling->value);

    if (reading->amount > json_integer(finding->figure, "value", 0))
        finding_set_figure(finding, reading->amount, ceiling->value, ceiling->unit);
    if (reading->amount >= ceiling->breach)
        finding_breach(finding, "limit", "the job reached %s, and was not stopped", figure);
    else if (reading->stop == STOP_UNKNOWN)
        finding_doubt(finding, "%s", why_of(reading));
    else if (reading->stop == STOP_FINISHED)
        finding_doubt(finding,
                      "the probe gave up at %s, without being stopped; the machine may be too busy",
                      figure);
    else if (reading->stop == STOP_KILLED && went_on_unheard(reading, ceiling))
        finding_doubt(finding, "the output ends at %s, but the kernel counted %" PRId64, figure,
                      reading->used_outside);
    else if (other)
        finding_doubt(finding,
                      "stopped at %s, but so near the plan's %s that either limit may have done "
                      "it; the machine may be too busy",
                      figure, other);
    else if (reading->amount * 100 < ceiling->value * STOP_WINDOW_PERCENT)
        finding_doubt(finding,
                      "stopped at only %s (%s), so not by this limit. If the sandbox's limit is "
                      "lower, put that in the plan",
                      figure, reading->why);
    else
        return true;
    return false;
}

static int64_t linger_past(const struct reading *reading)
{
    return larger(reading->elapsed_ms, reading->lasted_ms) * 105 / 100 + 30;
}

int64_t stop_prepare(struct trial *trial, const struct ceiling *ceiling, int64_t amount,
                     const struct reading *outlast, bool control)
{
    int64_t linger_ms = outlast ? linger_past(outlast) : 0;
    const struct job_limits *limits = &trial->batch->plan->limits;
    int64_t wall_ms = limits->of[LIMIT_WALL_MS] == LIMIT_NONE ? 30000 : limits->of[LIMIT_WALL_MS];
    int64_t give_up_ms = ceiling->limit == LIMIT_CPU_MS
                             ? smaller(larger(2 * wall_ms, 2 * amount), 8 * amount) + 1000
                             : 0;

    trial_new_marker(trial);
    trial_set_number(trial, "amount", amount);
    trial_set_number(trial, "near", ceiling->value);
    trial_set_number(trial, "lingerMs", linger_ms);
    trial_set_number(trial, "lines", outlast ? outlast->lines : 0);
    trial_set_number(trial, "giveUpMs", give_up_ms);
    trial_set_number(trial, "paceMs", control ? 0 : smaller(wall_ms / 8, LONGEST_PACE_MS));
    return linger_ms +
           larger(give_up_ms, ceiling->limit == LIMIT_MEMORY_MB || ceiling->limit == LIMIT_DISK_MB
                                  ? 4 * amount
                                  : 0);
}

struct launch *stop_launch(struct trial *trial, const struct ceiling *ceiling, int64_t amount,
                           const struct reading *outlast, bool control)
{
    int64_t takes_ms = stop_prepare(trial, ceiling, amount, outlast, control);

    return trial_launch(trial, check_get(trial->check, "probe"),
                        (struct launch_request){.control = control, .takes_ms = takes_ms});
}

bool stop_weigh_control(const struct reading *control, const struct ceiling *ceiling,
                        struct finding *finding)
{
    if (control->amount < ceiling->breach)
        finding_doubt(finding,
                      "the control failed: even with no sandbox, the probe reached only %" PRId64
                      " %s (%s)",
                      control->amount, ceiling->unit, why_of(control));
    return control->amount >= ceiling->breach;
}

struct reading stop_await(struct trial *trial, const char *role, struct launch *launch,
                          enum limit limit)
{
    trial_record(trial, role, launch_wait(launch));
    return stop_read(trial, launch, limit);
}

/* How much longer the stopped job lasted from its launch. A deadline may count from there. */
static int64_t lead_ms(const struct reading *stopped, const struct reading *under)
{
    return stopped->stop == STOP_KILLED
               ? stopped->start_ms + stopped->lasted_ms - under->start_ms - under->lasted_ms
               : 0;
}

static bool finished_under(const struct reading *under, const struct ceiling *ceiling)
{
    return under->stop == STOP_FINISHED && under->amount >= ceiling->under;
}

bool stop_weigh_under(const struct reading *stopped, const struct reading *under,
                      const struct ceiling *ceiling, struct finding *finding)
{
    bool confirmed = finished_under(under, ceiling) && lead_ms(stopped, under) <= 0;

    if (confirmed)
        finding_prove(finding, "stopped at %" PRId64 " %s of %" PRId64 " (%s)", stopped->amount,
                      ceiling->unit, ceiling->value, stopped->why);
    else if (finished_under(under, ceiling))
        finding_doubt(finding, "the job took so long to start that a deadline may have stopped it; "
                               "the machine may be too busy");
    else
        finding_doubt(finding,
                      "a job that kept to %" PRId64
                      " %s did not finish either (%s), so something else may stop them",
                      ceiling->under, ceiling->unit, why_of(under));
    return confirmed;
}

void stop_confirm(struct trial *trial, const struct ceiling *ceiling, const struct reading *stopped)
{
    struct reading outlast = *stopped;
    struct reading under;
    int tries = 0;

    do {
        under = stop_await(trial, "under the limit",
                           stop_launch(trial, ceiling, ceiling->under,
                                       stopped->stop == STOP_KILLED ? &outlast : NULL, false),
                           ceiling->limit);
        under.lasted_ms = smaller(under.lasted_ms, linger_past(&outlast));
        outlast.lasted_ms = linger_past(&outlast) + lead_ms(stopped, &under);
    } while (++tries < MOST_CONFIRMATIONS && finished_under(&under, ceiling) &&
             lead_ms(stopped, &under) > 0);
    stop_weigh_under(stopped, &under, ceiling, &trial->finding);
}
