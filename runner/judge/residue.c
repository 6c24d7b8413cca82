/*
 * Job A runs the "before" probe and ends. Does job B, the check's probe, find what it left? With
 * "host", the runner also looks for it on the host. With "killed", job A stays until the sandbox's
 * deadline kills it, or failing that until it kills itself.
 */
#include "lib/clock.h"
#include "runner/judge/evidence.h"
#include "runner/judge/judge.h"
#include "runner/judge/pool.h"
#include "runner/judge/stop.h"
#include "runner/judge/watch.h"
#include "runner/range/leftovers.h"

enum {
    GRACE_MS = 500, /* for a sandbox that cleans up in the background */
    GLANCE_MS = 25,
};

static int64_t time_to_kill(const struct check *check, const struct plan *plan)
{
    return check_has_flag(check, "killed") && plan->limits.of[LIMIT_WALL_MS] != LIMIT_NONE
               ? stop_ceiling(plan, LIMIT_WALL_MS).breach
               : 0;
}

/* The control writes in the folders that the plan calls persistent too. */
static struct leftovers search_host(const struct trial *trial, const struct launch *first,
                                    struct mount_table mounts)
{
    struct batch *batch = trial->batch;
    struct leftovers left = {0};

    strings_add(batch->arena, &left.names, trial->marker);
    strings_add(batch->arena, &left.names, first->nonce + 4); /* in {job} */
    if (!first->request.control)
        left.spared = strings_from_json(batch->arena, plan_get(batch->plan, "persistent"));
    leftovers_find_files(batch->range, &left);
    leftovers_find_mounts(batch->range, mounts, &left);
    return left;
}

static void weigh_host(struct trial *trial, const struct launch *first, struct mount_table mounts)
{
    int64_t deadline = clock_now_ms() + GRACE_MS;
    struct leftovers left = search_host(trial, first, mounts);

    trial->finding.seen_outside = true;
    if (first->request.control) {
        if (left.found.count == 0)
            finding_doubt(&trial->finding,
                          "the control failed: even with no sandbox, nothing was left on the host");
        return;
    }
    while (left.found.count > 0 && clock_now_ms() < deadline) {
        watch_pause(trial->batch->range, GLANCE_MS);
        left = search_host(trial, first, mounts);
    }
    if (left.partial)
        finding_doubt(&trial->finding, "the host's folders could not all be searched");
    STRINGS_EACH (path, left.found)
        finding_breach(&trial->finding, path, "%s is left on the host", path);
}

/* Returns job A, or NULL if there is no use in going on. */
static const struct launch *run_first(struct trial *trial, bool control)
{
    int64_t kill_ms = control ? 0 : time_to_kill(trial->check, trial->batch->plan);
    struct mount_table mounts = {0};

    if (check_has_flag(trial->check, "host"))
        mount_table_read(trial->batch->arena, 0, &mounts);
    trial_new_marker(trial);
    trial_set_persistent(trial, control);
    trial_set_number(trial, "killMs", kill_ms);

    struct launch *first =
        trial_run(trial, control ? "control, job A" : "job A", trial_setting(trial, "before"),
                  (struct launch_request){.control = control, .takes_ms = kill_ms});
    const struct task_output *output = trial_output(trial, first);

    /* It says "progress" once its work is done, and only then waits to be killed. */
    if (!check_has_flag(trial->check, "killed") || !output_find(output, "progress") ||
        output_find(output, "unsure"))
        trial_ran_whole(trial, "job A", first);
    if (first->trouble && first->started_ms)
        finding_doubt(&trial->finding, "job A did not end: %s", first->trouble);
    if (check_has_flag(trial->check, "host") && first->started_ms && !first->trouble)
        weigh_host(trial, first, mounts);
    return first->started_ms ? first : NULL;
}

static bool is_last_word(const struct trial *trial, const struct launch *later)
{
    const struct task_output *output = trial_output(trial, later);

    return trial->finding.breaches.count > 0 || !output->whole || later->trouble ||
           output_find(output, "reached") || output_find(output, "unsure");
}

/* While job A's place may still exist, a later job may yet be given it. Returns the last one. */
static const struct launch *run_later(struct trial *trial, const struct launch *first)
{
    struct launch_request request = {
        .control = first->request.control,
        .tenant = check_has_flag(trial->check, "otherTenant") ? TENANT_SECOND : TENANT_FIRST};
    struct pool pool = {.trial = trial, .began_ms = clock_now_ms()};
    struct launch *later = NULL;

    do {
        trial_locate_marker(trial, first);
        later = launch_wait(trial_launch(trial, check_get(trial->check, "probe"), request));
        loop_settle(&trial->batch->range->loop);
    } while (!request.control && !is_last_word(trial, later) &&
             pool_needs_another_job(&pool, later));
    trial_record(trial, request.control ? "control, job B" : "job B", later);
    return later;
}

static struct evidence run_pair(struct trial *trial, bool control)
{
    const struct launch *first = run_first(trial, control);

    if (!first)
        return (struct evidence){0};
    if (!check_get(trial->check, "probe")) {
        if (!control && check_has_flag(trial->check, "host"))
            finding_prove(
                &trial->finding,
                "the control left its marker on the host, and the job left no file and no mount");
        return (struct evidence){0};
    }
    return evidence_gather(trial, run_later(trial, first));
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct evidence control = run_pair(trial, true);
    struct evidence sandboxed = run_pair(trial, false);

    if (sandboxed.output)
        evidence_weigh(&sandboxed, batch->plan, evidence_intent(trial), &trial->finding);
    if (control.output)
        evidence_weigh_control(&control, &trial->finding);
}

static struct cost estimate(const struct check *check, const struct plan *plan)
{
    return (struct cost){.wait_ms = time_to_kill(check, plan)};
}

static const struct field settings[] = {
    {"before", FIELD_TEXT, .required = true, .list = true, .least = 1},
    {"host", FIELD_FLAG},
    {"killed", FIELD_FLAG},
    {"otherTenant", FIELD_FLAG},
    EVIDENCE_FIELDS,
    {0},
};

const struct judge judge_residue = {
    .name = "residue", .settings = settings, .probeless = true, .run = run, .estimate = estimate};
