/*
 * Job A runs the "before" probe and ends. Does job B, the check's probe, find what it left? With
 * "host", the runner also looks for it on the host. With "killed", job A stays until the sandbox's
 * deadline kills it, or failing that until it kills itself.
 */
#include "lib/clock.h"
#include "runner/judge/judge.h"
#include "runner/judge/pool.h"
#include "runner/judge/watch.h"
#include "runner/judge/weigh.h"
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
        left.spared = batch->plan->lasting;
    leftovers_find_files(batch->range, &left);
    leftovers_find_mounts(batch->range, mounts, &left);
    return left;
}

static struct host_search await_clean_host(struct trial *trial, const struct launch *first,
                                           struct mount_table mounts)
{
    int64_t deadline = clock_now_ms() + (first->request.control ? 0 : GRACE_MS);
    struct leftovers left = search_host(trial, first, mounts);

    while (left.found.count > 0 && clock_now_ms() < deadline) {
        watch_pause(trial->batch->range, GLANCE_MS);
        left = search_host(trial, first, mounts);
    }
    return (struct host_search){left.found.count ? PRESENCE_FOUND : PRESENCE_ABSENT, left.partial,
                                left.found};
}

/* Returns job A, or NULL if there is no use in going on. */
static const struct launch *run_first(struct trial *trial, bool control, struct host_search *search)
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
    if (!check_has_flag(trial->check, "killed") || !output_find(output, LINE_PROGRESS) ||
        output_find(output, LINE_UNSURE))
        trial_ran_whole(trial, "job A", first);
    if (first->trouble && first->started_ms)
        finding_doubt(&trial->finding, "job A did not end: %s", first->trouble);
    if (check_has_flag(trial->check, "host") && first->started_ms && !first->trouble)
        *search = await_clean_host(trial, first, mounts);
    return first->started_ms ? first : NULL;
}

static bool is_last_word(const struct trial *trial, const struct launch *later)
{
    const struct task_output *output = trial_output(trial, later);

    return !output->whole || later->trouble || output_find(output, LINE_REACHED) ||
           output_find(output, LINE_UNSURE);
}

/* While job A's place may still exist, a later job may yet be given it. Returns the last one. */
static const struct launch *run_later(struct trial *trial, const struct launch *first, bool once)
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
    } while (!once && !is_last_word(trial, later) && pool_needs_another_job(&pool, later));
    trial_record(trial, request.control ? "control, job B" : "job B", later);
    return later;
}

static struct evidence run_pair(struct trial *trial, bool control, struct host_search *search)
{
    const struct launch *first = run_first(trial, control, search);

    return first && check_get(trial->check, "probe")
               ? evidence_gather(
                     trial, run_later(trial, first, control || search->presence == PRESENCE_FOUND))
               : (struct evidence){0};
}

static void weigh_host(const struct residue_seen *seen, struct finding *finding)
{
    finding->seen_outside = true;
    if (seen->on_host.presence == PRESENCE_UNKNOWN || seen->on_host.partial)
        finding_doubt(finding, "the host's folders could not all be searched");
    if (seen->by_control.presence != PRESENCE_FOUND)
        finding_doubt(finding,
                      "the control failed: even with no sandbox, nothing was left on the host");
    STRINGS_EACH (path, seen->on_host.paths)
        finding_breach(finding, path, "%s is left on the host", path);
}

void residue_weigh(const struct residue_seen *seen, bool has_later_job, bool searches_host,
                   const struct plan *plan, const char *intended, struct finding *finding)
{
    if (searches_host)
        weigh_host(seen, finding);
    if (has_later_job) {
        evidence_weigh(&seen->later, plan, intended, finding);
        evidence_weigh_control(&seen->control, finding);
    } else if (searches_host) {
        finding_prove(
            finding,
            "the control left its marker on the host, and the job left no file and no mount");
    }
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct residue_seen seen = {0};

    seen.control = run_pair(trial, true, &seen.by_control);
    seen.later = run_pair(trial, false, &seen.on_host);
    residue_weigh(&seen, check_get(trial->check, "probe"), check_has_flag(trial->check, "host"),
                  batch->plan, evidence_intent(trial), &trial->finding);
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

const struct judge judge_residue = {.name = "residue",
                                    .works_live = true,
                                    .settings = settings,
                                    .probeless = true,
                                    .run = run,
                                    .estimate = estimate};
