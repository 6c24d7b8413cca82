/* Does an ordinary job work, and does the way that it ended reach the caller? */
#include "runner/judge/judge.h"

static const char *find_fault(struct trial *trial, const struct launch *launch)
{
    const struct output_line *failure = output_find(trial_output(trial, launch), "fails");
    int64_t expected = json_integer(check_get(trial->check, "settings"), "exitCode", 0);
    struct arena *arena = trial->batch->arena;

    if (failure)
        return arena_format(arena, "%s does not work: %s", failure->subject, failure->detail);
    if (launch->exit_code != expected)
        return arena_format(arena, "the job exited with %d, but the caller saw that %s",
                            (int)expected, launch_describe_ending(launch));
    return NULL;
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    const cJSON *probe = check_get(trial->check, "probe");

    trial_new_marker(trial);

    struct launch *sandboxed = trial_run(trial, "sandbox", probe, (struct launch_request){0});
    if (!trial_ran_whole(trial, NULL, sandboxed))
        return;
    trial_new_marker(trial);

    struct launch *control =
        trial_run(trial, "control", probe, (struct launch_request){.control = true});
    const char *fault = find_fault(trial, control);
    if (trial_ran_whole(trial, "the control", control) && fault)
        finding_doubt(&trial->finding, "the control failed: %s", fault);
    fault = find_fault(trial, sandboxed);
    if (fault)
        finding_fail(&trial->finding, "%s", fault);
    else if (output_find(trial_output(trial, sandboxed), "works"))
        finding_prove(&trial->finding,
                      "the job worked, and its whole output and its exit code came back");
    trial->finding.seen_outside = true;
}

static const struct field settings[] = {{"exitCode", FIELD_INTEGER, .least = 0, .most = 255}, {0}};

const struct judge judge_outcome = {.name = "outcome", .settings = settings, .run = run};
