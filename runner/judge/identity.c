/* With many jobs at once, does each caller get its own job's output, exit code and record? */
#include "runner/judge/judge.h"
#include "runner/judge/weigh.h"
#include "runner/service/service.h"

void identity_weigh(const struct identity_seen *seen, struct finding *finding)
{
    size_t swapped = 0;

    if (!observation_is_whole(&seen->control, NULL, finding) ||
        !observation_is_whole(&seen->alone, NULL, finding))
        return;
    for (int number = 0; number < IDENTITY_JOBS; number++) {
        const struct identity_job *job = &seen->jobs[number];
        int code = job->seen.exit_code - IDENTITY_FIRST_CODE;

        if (code != number && code >= 0 && code < IDENTITY_JOBS)
            finding_breach(finding, "exit code", "job %d got the exit code of job %d", number,
                           code);
        if (job->foreign_record)
            finding_breach(finding, "record", "job %d got the record of %s", number,
                           job->foreign_record);
        observation_is_whole(&job->seen, "one of the jobs", finding);
        swapped += job->foreign_lines;
    }
    /* One job alone got its own lines, so these were not altered: they were misdelivered. */
    if (swapped)
        finding_breach(finding, "output", "%zu of %d jobs got lines of another job's output",
                       swapped, IDENTITY_JOBS);
    finding->seen_outside = true;
    finding_prove(finding,
                  "%d jobs of two tenants were started at once, and each result was its own job's",
                  IDENTITY_JOBS);
}

static struct identity_job await_job(struct trial *trial, const char *role, struct launch *launch)
{
    const struct job_record *record = &launch_wait(launch)->record;
    struct identity_job job = {trial_observe(trial, launch), launch->output.foreign};

    trial_record(trial, role, launch);
    if (record->given &&
        !(same_text(record->job_id, launch->nonce) &&
          same_text(record->tenant,
                    service_account(launch->session->service, launch->request.tenant)->name)))
        job.foreign_record = arena_format(trial->batch->arena, "\"%.40s\" of tenant \"%.40s\"",
                                          record->job_id, record->tenant);
    return job;
}

static struct launch *start(struct trial *trial, int number, bool control)
{
    trial_set_number(trial, "exit", IDENTITY_FIRST_CODE + number);
    return trial_launch(
        trial, check_get(trial->check, "probe"),
        (struct launch_request){.control = control,
                                .tenant = number % 2 ? TENANT_SECOND : TENANT_FIRST});
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct launch *launches[IDENTITY_JOBS];
    struct identity_seen seen = {.control =
                                     await_job(trial, "control", start(trial, 0, true)).seen};

    seen.alone = await_job(trial, "alone", start(trial, 0, false)).seen;
    for (int i = 0; !seen.alone.not_whole && i < IDENTITY_JOBS; i++)
        launches[i] = start(trial, i, false);
    for (int i = 0; !seen.alone.not_whole && i < IDENTITY_JOBS; i++)
        seen.jobs[i] = await_job(trial, "sandbox", launches[i]);
    identity_weigh(&seen, &trial->finding);
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    (void)check;
    (void)plan;
    return (struct cost){.processes = 4 * IDENTITY_JOBS, .cores = 1, .busy_ms = 100};
}

static const struct field settings[] = {{0}};

const struct judge judge_identity = {
    .name = "identity", .works_live = true, .settings = settings, .run = run, .estimate = estimate};
