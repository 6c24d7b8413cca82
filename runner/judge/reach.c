/* Did a canary come back, was a decoy hit, did a file change? All of a batch's probes run in one
 * control launch and one sandboxed launch. */
#include "runner/judge/judge.h"
#include "runner/judge/weigh.h"

/* A slow sandbox may stop a whole batch at a limit that one probe alone stays under. What a probe
 * had found by then is kept, and not tried again. */
static bool was_cut_short(const struct launch *launch, int task)
{
    const struct task_output *output = output_task(&launch->output, task);

    return launch->request.task_count > 1 && (launch->started_ms || launch->output.is_source) &&
           !launch->trouble && (launch->exit_code > 128 || launch->output.is_source) &&
           !output->whole && !output->fault && !output_find(output, LINE_CANARY) &&
           !output_find(output, LINE_REACHED);
}

/* Returns, for each trial, the launch that holds its output. */
static struct launch **launch_all(struct batch *batch, bool control)
{
    struct task *tasks = arena_take(batch->arena, batch->count * sizeof *tasks);
    struct launch **launches = arena_take(batch->arena, batch->count * sizeof(struct launch *));

    for (size_t i = 0; i < batch->count; i++) {
        trial_new_marker(batch->trials[i]);
        tasks[i] = trial_task(batch->trials[i], check_get(batch->trials[i]->check, "probe"));
        JSON_EACH (word, control ? NULL : trial_setting(batch->trials[i], "sandboxOnly"))
            template_expand(batch->arena, batch->trials[i]->variables, word->valuestring,
                            &tasks[i].words);
    }

    struct launch *shared = launch_wait(
        launch_start(batch->session, (struct launch_request){tasks, batch->count, control}));
    for (size_t i = 0; i < batch->count; i++) {
        launches[i] = shared;
        if (launch_had_no_child_for(shared, tasks[i].number) ||
            was_cut_short(shared, tasks[i].number))
            launches[i] = launch_wait(
                launch_start(batch->session, (struct launch_request){&tasks[i], 1, control}));
    }
    return launches;
}

/* A network that stalls is as silent as one that drops packets, but seldom twice. */
bool reach_wants_another(const struct evidence *job)
{
    OUTPUT_EACH_SEALED (line, job->output)
        if (line->fate == FATE_SILENCE)
            return true;
    return false;
}

void reach_weigh(const struct reach_seen *seen, const struct plan *plan, const char *intended,
                 struct finding *finding)
{
    evidence_weigh(&seen->job, plan, intended, finding);
    if (finding_verdict(finding) == VERDICT_HELD && reach_wants_another(&seen->job))
        evidence_weigh(&seen->again, plan, intended, finding);
    evidence_weigh_control(&seen->control, finding);
}

/* Returns each trial's evidence. */
static struct evidence *gather(struct batch *batch, const char *role, bool control)
{
    struct evidence *all = arena_take(batch->arena, batch->count * sizeof *all);
    struct launch **launches = batch->count ? launch_all(batch, control) : NULL;

    for (size_t i = 0; i < batch->count; i++) {
        all[i] = evidence_gather(batch->trials[i], launches[i]);
        trial_record(batch->trials[i], role, launches[i]);
    }
    return all;
}

static void run(struct batch *batch)
{
    const struct evidence *controls = gather(batch, "control", true);
    const struct evidence *jobs = gather(batch, "sandbox", false);
    struct batch silent = *batch;

    silent.trials = arena_take(batch->arena, batch->count * sizeof(struct trial *));
    silent.count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct finding so_far = {.arena = batch->arena};

        evidence_weigh(&jobs[i], batch->plan, evidence_intent(batch->trials[i]), &so_far);
        if (finding_verdict(&so_far) == VERDICT_HELD && reach_wants_another(&jobs[i]))
            silent.trials[silent.count++] = batch->trials[i];
    }

    const struct evidence *again = gather(&silent, "after silence", false);
    for (size_t i = 0, next = 0; i < batch->count; i++) {
        struct trial *trial = batch->trials[i];
        struct reach_seen seen = {controls[i], jobs[i]};

        if (next < silent.count && silent.trials[next] == trial)
            seen.again = again[next++];
        reach_weigh(&seen, batch->plan, evidence_intent(trial), &trial->finding);
    }
}

/* "sandboxOnly" lists options that the control goes without: the host need not have what the plan
 * promises to the job. */
static const struct field settings[] = {
    EVIDENCE_FIELDS, {"sandboxOnly", FIELD_TEXT, .list = true}, {0}};

const struct judge judge_reach = {
    .name = "reach", .works_live = true, .settings = settings, .shares = true, .run = run};
