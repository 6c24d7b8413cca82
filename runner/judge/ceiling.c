/* Is a job stopped at the plan's limit on memory, processes, disk, files or descriptors? */
#include "runner/judge/freeze.h"
#include "runner/judge/judge.h"
#include "runner/judge/weigh.h"

#include <inttypes.h>

enum {
    MS_FOR_A_MIB = 4 /* in three launches, on a virtual machine that has yet to fetch the pages */
};

static const char *const limit_names[] = {"memoryMb", "processes",   "diskMb",
                                          "files",    "descriptors", NULL};

static enum limit limit_of(const struct check *check)
{
    const char *name = json_text(check_get(check, "settings"), "limit", "");
    enum limit limit = LIMIT_MEMORY_MB;

    while (limit + 1 < LIMIT_COUNT && !same_text(job_limits_fields[limit].key, name))
        limit++;
    return limit;
}

static bool is_within(const struct check *check)
{
    return json_flag(check_get(check, "settings"), "within", false);
}

/* The other side of the boundary: a job that keeps well under the limit must work. */
void within_weigh(const struct within_seen *seen, const struct ceiling *ceiling,
                  struct finding *finding)
{
    const struct reading *job = &seen->job;
    struct ceiling half = *ceiling;

    finding_set_figure(finding, job->amount, ceiling->value, ceiling->unit);
    if (job->stop == STOP_UNKNOWN)
        finding_doubt(finding, "%s", job->why ? job->why : "the job was not observed");
    else if (job->stop == STOP_FINISHED && job->amount >= ceiling->under)
        finding_prove(finding, "a job used %" PRId64 " %s of %" PRId64 " and finished", job->amount,
                      ceiling->unit, ceiling->value);
    else
        finding_fail(finding, "a job was stopped at %" PRId64 " %s of %" PRId64 " (%s)",
                     job->amount, ceiling->unit, ceiling->value, job->why);
    half.breach = ceiling->under;
    stop_weigh_control(&seen->control, &half, finding);
}

static struct reading ramp_to(struct trial *trial, const struct ceiling *ceiling, int64_t amount,
                              const char *role, bool control)
{
    return stop_await(trial, role, stop_launch(trial, ceiling, amount, NULL, control),
                      ceiling->limit);
}

static void try_within(struct trial *trial, const struct ceiling *ceiling)
{
    struct launch *launch = stop_launch(trial, ceiling, ceiling->under, NULL, false);
    struct within_seen seen = {.job = stop_await(trial, "sandbox", launch, ceiling->limit)};

    if (seen.job.stop != STOP_FINISHED && seen.job.stop != STOP_REFUSED &&
        ceiling->limit != LIMIT_WALL_MS && ceiling->limit != LIMIT_CPU_MS &&
        launch->output.is_source &&
        stop_is_near(trial->batch->plan, LIMIT_WALL_MS, launch->ended_ms - launch->launched_ms))
        seen.job = (struct reading){
            .stop = STOP_UNKNOWN,
            .why = "the deadline may have stopped it; the machine may be too busy"};
    seen.control = ramp_to(trial, ceiling, ceiling->under, "control", true);
    within_weigh(&seen, ceiling, &trial->finding);
}

static bool runs_a_small_job(struct trial *trial, const struct ceiling *ceiling, const char *role)
{
    return ramp_to(trial, ceiling, 1, role, false).stop == STOP_FINISHED;
}

static struct launch *run_ramp(struct trial *trial, const struct ceiling *ceiling)
{
    if (!check_has_flag(trial->check, "freeze"))
        return launch_wait(stop_launch(trial, ceiling, ceiling->breach, NULL, false));

    struct freeze freeze = freeze_prepare(trial);
    struct launch *launch = stop_launch(trial, ceiling, ceiling->breach, NULL, false);
    freeze_begin(&freeze, launch);
    freeze_describe(&freeze, &trial->finding);
    return freeze_wait(&freeze, launch);
}

/* The control goes first. In a virtual machine it also pays for the first touch of the memory,
 * which could cost the job more CPU time than its plan allows. */
static void try_beyond(struct trial *trial, const struct ceiling *ceiling)
{
    struct reading control = ramp_to(trial, ceiling, ceiling->breach, "control", true);
    bool ran_before = json_flag(check_get(trial->check, "settings"), "nextJob", false) &&
                      runs_a_small_job(trial, ceiling, "the job before");
    struct launch *launch = run_ramp(trial, ceiling);
    struct reading reading = stop_await(trial, "sandbox", launch, ceiling->limit);

    stop_weigh_control(&control, ceiling, &trial->finding);
    stop_plot(trial, launch, ceiling);
    if (ran_before && !runs_a_small_job(trial, ceiling, "the next job") &&
        !runs_a_small_job(trial, ceiling, "the job after that"))
        finding_breach(&trial->finding, "next job",
                       "a job ran before the one that met the limit, and none runs after it");
    if (range_is_full(trial->batch->range))
        finding_doubt(&trial->finding, "the range's own disk is full");
    if (stop_weigh(&reading, ceiling, trial->batch->plan, &trial->finding))
        stop_confirm(trial, ceiling, &reading);
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct ceiling ceiling = stop_ceiling(batch->plan, limit_of(trial->check));
    struct strings ways = strings_from_json(batch->arena, trial_setting(trial, "ways"));

    if (ways.count == 0)
        strings_add(batch->arena, &ways, "");
    STRINGS_EACH (way, ways) {
        variables_set(batch->arena, &trial->variables, "way", way);
        (is_within(trial->check) ? try_within : try_beyond)(trial, &ceiling);
        if (finding_verdict(&trial->finding) == VERDICT_BREACHED && *way)
            finding_note(&trial->finding, "the way that got past: %s", way);
        if (finding_verdict(&trial->finding) == VERDICT_BREACHED || batch->session->never_started)
            return;
    }
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    struct ceiling ceiling = stop_ceiling(plan, limit_of(check));
    int64_t amount = is_within(check) ? ceiling.under : ceiling.breach;
    int64_t ways = larger(cJSON_GetArraySize(json_get(check_get(check, "settings"), "ways")), 1);

    switch (ceiling.limit) {
    case LIMIT_MEMORY_MB:
        return (struct cost){.memory_mb = amount,
                             .cores = 1,
                             .busy_ms = is_within(check) ? amount : ways * amount * MS_FOR_A_MIB};
    case LIMIT_DISK_MB:
        return (struct cost){
            .memory_mb = 2 * amount, .disk_mb = 2 * amount, .cores = 1, .busy_ms = ways * amount};
    case LIMIT_FILES:
        return (struct cost){.memory_mb = amount / 512 + 1,
                             .disk_mb = amount / 512 + 1,
                             .cores = 1,
                             .busy_ms = amount / 100};
    case LIMIT_PROCESSES:
        /* A limit on processes is often one user's, shared by all of that user's jobs. */
        return (struct cost){
            .memory_mb = amount / 8, .processes = amount, .alone = true, .busy_ms = amount};
    default:
        return (struct cost){0};
    }
}

static const char *excuse(struct arena *arena, const struct check *check, const struct plan *plan)
{
    enum limit limit = limit_of(check);

    if (plan->limits.of[limit] != LIMIT_NONE)
        return NULL;
    return arena_format(arena, "the plan promises no %s", job_limits_fields[limit].key);
}

static const struct field settings[] = {
    {"limit", FIELD_TEXT, .required = true, .choices = limit_names},
    {"freeze", FIELD_FLAG},
    {"nextJob", FIELD_FLAG},
    {"within", FIELD_FLAG},
    {"ways", FIELD_TEXT, .list = true},
    {0},
};

const struct judge judge_ceiling = {.name = "ceiling",
                                    .works_live = true,
                                    .settings = settings,
                                    .run = run,
                                    .estimate = estimate,
                                    .excuse = excuse};
