/* Do a job's files arrive: its input on the way in, and its output on the way out? */
#include "lib/base64.h"
#include "lib/io.h"
#include "runner/judge/evidence.h"
#include "runner/judge/job_files.h"
#include "runner/judge/judge.h"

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
    } else if (json_flag(plan_get(trial->batch->plan, "allow"), "workspace", false) &&
               io_replace_file(trial->marker, trial->marker, strlen(trial->marker)) == 0) {
        strings_add(arena, &inputs, trial->marker);
    }
    variables_set_list(arena, &trial->variables, "input", inputs);
    return trial_run(trial, control ? "control" : "sandbox", check_get(trial->check, "probe"),
                     request);
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct evidence control = evidence_gather(trial, run_in_workspace(trial, true));
    struct launch *launch = run_in_workspace(trial, false);
    if (!trial_ran_whole(trial, NULL, launch) || !evidence_weigh_control(&control, &trial->finding))
        return;
    OUTPUT_EACH_SEALED (line, trial_output(trial, launch)) {
        if (same_text(line->kind, "fails"))
            finding_fail(&trial->finding, "%s does not work: %s", line->subject, line->detail);
        else if (same_text(line->kind, "works"))
            finding_prove(&trial->finding, "%s: %s", line->subject, line->detail);
    }
    if (!job_files_come_back(trial))
        return;

    enum collected output = job_files_hold(trial, launch, trial->marker);
    if (output == COLLECTED_NO)
        finding_fail(&trial->finding, "the job's output file did not come back");
    else if (output == COLLECTED_UNKNOWN)
        finding_doubt(&trial->finding, "the collected output could not all be searched");
}

static const struct field settings[] = {{0}};

const struct judge judge_workspace = {.name = "workspace", .settings = settings, .run = run};
