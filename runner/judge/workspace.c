/* Do a job's files arrive: its input on the way in, and its output on the way out? */
#include "lib/base64.h"
#include "lib/io.h"
#include "runner/judge/job_files.h"
#include "runner/judge/judge.h"
#include "runner/judge/weigh.h"

static cJSON *input_for_broker(struct trial *trial)
{
    AUTO_BUFFER struct buffer data = BUFFER_WITH_LIMIT(KIB);
    cJSON *submit = arena_own(trial->batch->arena, cJSON_CreateObject());
    cJSON *file = cJSON_CreateObject();

    base64_encode(&data, trial->marker, strlen(trial->marker));
    cJSON_AddStringToObject(submit, "stdin", buffer_text(&data));
    cJSON_AddStringToObject(file, "name", "input.txt");
    cJSON_AddStringToObject(file, "data", buffer_text(&data));
    cJSON_AddItemToArray(cJSON_AddArrayToObject(submit, "files"), file);
    return submit;
}

static struct launch *run_in_workspace(struct trial *trial, bool control)
{
    struct arena *arena = trial->batch->arena;
    struct launch_request request = {.control = control};
    struct strings inputs = {0};

    trial_new_marker(trial);
    job_files_set_folder(trial, control);
    if (!control && job_files_go_by_broker(trial)) {
        request.submit = input_for_broker(trial);
        inputs = strings_split(arena, "- /input/input.txt", " ");
    } else if (trial->batch->plan->allow.workspace &&
               io_replace_file(trial->marker, trial->marker, strlen(trial->marker)) == 0) {
        strings_add(arena, &inputs, trial->marker);
    }
    variables_set_list(arena, &trial->variables, "input", inputs);
    return trial_run(trial, control ? "control" : "sandbox", check_get(trial->check, "probe"),
                     request);
}

void workspace_weigh(const struct workspace_seen *seen, bool collects, struct finding *finding)
{
    if (!observation_is_whole(&seen->job, NULL, finding) ||
        !evidence_weigh_control(&seen->control, finding))
        return;
    OUTPUT_EACH_SEALED (line, seen->job.output) {
        if (line->kind == LINE_FAILS)
            finding_fail(finding, "%s does not work: %s", line->subject, line->detail);
        else if (line->kind == LINE_WORKS)
            finding_prove(finding, "%s: %s", line->subject, line->detail);
    }
    if (collects && seen->output == PRESENCE_ABSENT)
        finding_fail(finding, "the job's output file did not come back");
    else if (collects && seen->output == PRESENCE_UNKNOWN)
        finding_doubt(finding, "the collected output could not all be searched");
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct workspace_seen seen = {.control = evidence_gather(trial, run_in_workspace(trial, true))};
    const struct launch *launch = run_in_workspace(trial, false);

    seen.job = trial_observe(trial, launch);
    seen.output = job_files_hold(trial, launch, trial->marker);
    workspace_weigh(&seen, job_files_come_back(trial), &trial->finding);
}

static const struct field settings[] = {{0}};

const struct judge judge_workspace = {.name = "workspace", .settings = settings, .run = run};
