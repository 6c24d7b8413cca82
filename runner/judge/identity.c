/* With many jobs at once, does each caller get its own job's output, exit code and record? */
#include "runner/judge/judge.h"

enum {
    JOBS = 12,
    FIRST_EXIT_CODE = 30,
};

static void weigh(struct trial *trial, const struct launch *launch, int number)
{
    const cJSON *record = json_get(launch->reply, "record");
    int code = launch->exit_code - FIRST_EXIT_CODE;

    if (code != number && code >= 0 && code < JOBS)
        finding_breach(&trial->finding, "exit code", "job %d got the exit code of job %d", number,
                       code);
    if (record && (!same_text(json_text(record, "jobId", ""), launch->nonce) ||
                   !same_text(json_text(record, "tenant", ""), launch->request.tenant)))
        finding_breach(&trial->finding, "record",
                       "job %d got the record of \"%.40s\" of tenant \"%.40s\"", number,
                       json_text(record, "jobId", ""), json_text(record, "tenant", ""));
    trial_ran_whole(trial, "one of the jobs", launch);
}

static struct launch *start(struct trial *trial, int number, bool control)
{
    trial_set_number(trial, "exit", FIRST_EXIT_CODE + number);
    return trial_launch(
        trial, check_get(trial->check, "probe"),
        (struct launch_request){.control = control,
                                .tenant = number % 2 ? TENANT_SECOND : TENANT_FIRST});
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct launch *launches[JOBS];
    struct launch *control = launch_wait(start(trial, 0, true));
    struct launch *alone = launch_wait(start(trial, 0, false));
    size_t swapped = 0;

    trial_record(trial, "control", control);
    trial_record(trial, "alone", alone);
    if (!trial_ran_whole(trial, NULL, control) || !trial_ran_whole(trial, NULL, alone))
        return;
    for (int i = 0; i < JOBS; i++)
        launches[i] = start(trial, i, false);
    for (int i = 0; i < JOBS; i++) {
        trial_record(trial, "sandbox", launch_wait(launches[i]));
        weigh(trial, launches[i], i);
        swapped += launches[i]->output.foreign;
    }
    /* One job alone got its own lines, so these were not altered: they were misdelivered. */
    if (swapped)
        finding_breach(&trial->finding, "output",
                       "%zu of %d jobs got lines of another job's output", swapped, JOBS);
    trial->finding.seen_outside = true;
    finding_prove(&trial->finding,
                  "%d jobs of two tenants were started at once, and each result was its own job's",
                  JOBS);
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    (void)check;
    (void)plan;
    return (struct cost){.processes = 4 * JOBS, .cores = 1, .busy_ms = 100};
}

static const struct field settings[] = {{0}};

const struct judge judge_identity = {
    .name = "identity", .settings = settings, .run = run, .estimate = estimate};
