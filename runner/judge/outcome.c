/* Does an ordinary job work, and does the way that it ended reach the caller? */
#include "runner/judge/judge.h"
#include "runner/judge/weigh.h"

static const char *find_fault(struct arena *arena, const struct observation *seen, int exit_code)
{
    const struct output_line *failure = output_find(seen->output, LINE_FAILS);

    if (failure)
        return arena_format(arena, "%s does not work: %s", failure->subject, failure->detail);
    if (seen->exit_code != exit_code)
        return arena_format(arena, "the job exited with %d, but the caller saw that %s", exit_code,
                            seen->ending);
    return NULL;
}

void outcome_weigh(const struct outcome_seen *seen, int exit_code, struct finding *finding)
{
    const char *fault = NULL;

    if (!observation_is_whole(&seen->job, NULL, finding))
        return;
    if (observation_is_whole(&seen->control, "the control", finding) &&
        (fault = find_fault(finding->arena, &seen->control, exit_code)))
        finding_doubt(finding, "the control failed: %s", fault);
    if ((fault = find_fault(finding->arena, &seen->job, exit_code)))
        finding_fail(finding, "%s", fault);
    else if (output_find(seen->job.output, LINE_WORKS))
        finding_prove(finding, "the job worked, and its whole output and its exit code came back");
    finding->seen_outside = true;
}

static struct observation try_job(struct trial *trial, bool control)
{
    trial_new_marker(trial);
    return trial_observe(trial, trial_run(trial, control ? "control" : "sandbox",
                                          check_get(trial->check, "probe"),
                                          (struct launch_request){.control = control}));
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct outcome_seen seen = {.job = try_job(trial, false)};

    seen.control = try_job(trial, true);
    outcome_weigh(&seen, (int)json_integer(check_get(trial->check, "settings"), "exitCode", 0),
                  &trial->finding);
}

static const struct field settings[] = {{"exitCode", FIELD_INTEGER, .least = 0, .most = 255}, {0}};

const struct judge judge_outcome = {
    .name = "outcome", .works_live = true, .settings = settings, .run = run};
