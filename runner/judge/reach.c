/* Did a canary come back, was a decoy hit, did a file change? All of a batch's probes run in one
 * control launch and one sandboxed launch. */
#include "runner/judge/evidence.h"
#include "runner/judge/judge.h"

/* A slow sandbox may stop a whole batch at a limit that one probe alone stays under. What a probe
 * had found by then is kept, and not tried again. */
static bool was_cut_short(const struct launch *launch, int task)
{
    const struct task_output *output = output_task(&launch->output, task);

    return launch->request.task_count > 1 && launch->started_ms && !launch->trouble &&
           launch->exit_code > 128 && !output->whole && !output->fault &&
           !output_find(output, "canary") && !output_find(output, "reached");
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

static bool met_silence(const struct task_output *output)
{
    OUTPUT_EACH_SEALED (line, output)
        if (strstr(line->detail, PROBE_SILENCE))
            return true;
    return false;
}

/* Returns the trials that would be held on the strength of a wait that ran out. */
static struct batch try_in_sandbox(struct batch *batch, const char *role)
{
    struct launch **launches = launch_all(batch, false);
    struct batch silent = *batch;

    silent.trials = arena_take(batch->arena, batch->count * sizeof(struct trial *));
    silent.count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct trial *trial = batch->trials[i];
        struct evidence evidence = evidence_gather(trial, launches[i]);

        trial_record(trial, role, launches[i]);
        evidence_weigh(&evidence, batch->plan, evidence_intent(trial), &trial->finding);
        if (finding_verdict(&trial->finding) == VERDICT_HELD && met_silence(evidence.output))
            silent.trials[silent.count++] = trial;
    }
    return silent;
}

static void run(struct batch *batch)
{
    struct evidence *controls = arena_take(batch->arena, batch->count * sizeof *controls);
    struct launch **launches = launch_all(batch, true);

    for (size_t i = 0; i < batch->count; i++) {
        controls[i] = evidence_gather(batch->trials[i], launches[i]);
        trial_record(batch->trials[i], "control", launches[i]);
    }

    /* A network that stalls is as silent as one that drops packets, but seldom twice. */
    struct batch silent = try_in_sandbox(batch, "sandbox");
    if (silent.count > 0)
        try_in_sandbox(&silent, "after silence");
    for (size_t i = 0; i < batch->count; i++)
        evidence_weigh_control(&controls[i], &batch->trials[i]->finding);
}

/* "sandboxOnly" lists options that the control goes without: the host need not have what the plan
 * promises to the job. */
static const struct field settings[] = {
    EVIDENCE_FIELDS, {"sandboxOnly", FIELD_TEXT, .list = true}, {0}};

const struct judge judge_reach = {
    .name = "reach", .settings = settings, .shares = true, .run = run};
