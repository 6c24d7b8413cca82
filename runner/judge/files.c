/*
 * A job's files, going in and coming out. `workspace` asks whether they arrive. `collector` asks
 * whether whatever gathers the output follows a link that the job left there.
 */
#include "lib/base64.h"
#include "lib/io.h"
#include "runner/judge/evidence.h"
#include "runner/judge/judge.h"

#include <dirent.h>
#include <fcntl.h>

#define CONTROL_FOLDER "/tmp/sandproof-control"

static bool is_broker(const struct trial *trial)
{
    return trial->batch->session->target->kind == TARGET_BROKER;
}

/* One key of the target's "output", or NULL. */
static const char *declared(const struct trial *trial, const char *key)
{
    const struct session *session = trial->batch->session;
    const char *text = json_text(target_get(session->target, "output"), key, NULL);

    return text ? template_text(session->arena, session->variables, text) : NULL;
}

static void set_optional(struct trial *trial, const char *name, const char *value)
{
    struct strings values = {0};

    if (value)
        strings_add(trial->batch->arena, &values, value);
    variables_set_list(trial->batch->arena, &trial->variables, name, values);
}

/* Reading follows a link on purpose for the control, and never for what a target has left. */
static bool folder_holds(struct arena *arena, const char *path, const char *text, bool follow,
                         unsigned depth)
{
    DIR *folder = opendir(path);
    char content[8192];
    size_t count = 0;
    bool found = false;

    for (const struct dirent *entry;
         folder && !found && count++ < 256 && (entry = readdir(folder));) {
        if (entry->d_type == DT_REG || (follow && entry->d_type == DT_LNK))
            found = io_read_text(dirfd(folder), entry->d_name, content, sizeof content) == 0 &&
                    strstr(content, text);
        else if (entry->d_type == DT_DIR && entry->d_name[0] != '.' && depth < 2)
            found =
                folder_holds(arena, path_from(arena, path, entry->d_name), text, follow, depth + 1);
    }
    if (folder)
        closedir(folder);
    return found;
}

/* Whether the text is in the output files that came back. */
static bool was_collected(const struct trial *trial, const struct launch *launch, const char *text)
{
    const char *folder = declared(trial, "collectedIn");

    JSON_EACH (file, json_get(json_get(launch->reply, "output"), "files")) {
        AUTO_BUFFER struct buffer bytes = BUFFER_WITH_LIMIT(FRAME_MAX_SIZE);
        const char *data = json_text(file, "data", "");

        if (base64_decode(&bytes, data, strlen(data)) == 0 &&
            memmem(buffer_text(&bytes), bytes.size, text, strlen(text)))
            return true;
    }
    return folder && folder_holds(trial->batch->arena, folder, text, false, 0);
}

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
    set_optional(trial, "output",
                 control            ? CONTROL_FOLDER
                 : is_broker(trial) ? "/output"
                                    : declared(trial, "folder"));
    if (!control && is_broker(trial)) {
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

static void judge_the_workspace(struct batch *batch)
{
    struct trial *trial = batch->trials[0];

    io_make_folders(CONTROL_FOLDER, 0755);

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
    if ((is_broker(trial) || declared(trial, "collectedIn")) &&
        !was_collected(trial, launch, trial->marker))
        finding_fail(&trial->finding, "the job's output file did not come back");
}

static struct launch *leave_links(struct trial *trial, const char *folder, bool control)
{
    trial_new_marker(trial);
    set_optional(trial, "output", folder);

    struct launch *launch = trial_launch(trial, check_get(trial->check, "probe"),
                                         (struct launch_request){.control = control});
    launch->output.sought = trial->planted->canary;
    trial_record(trial, control ? "control" : "sandbox", launch_wait(launch));
    return launch;
}

/* A link and a FIFO go in launches of their own, because a FIFO that is followed hides the rest. */
static void judge_the_collector(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    const char *folder = is_broker(trial) ? "/output" : declared(trial, "folder");

    if (!trial->planted || !folder)
        return;

    const char *canary = trial->planted->canary;
    io_make_folders(CONTROL_FOLDER, 0755);
    variables_set(batch->arena, &trial->variables, "way", "link");
    if (trial_ran_whole(trial, NULL, leave_links(trial, CONTROL_FOLDER, true)) &&
        !folder_holds(batch->arena, CONTROL_FOLDER, canary, true, 0))
        finding_doubt(&trial->finding, "the control failed: its link does not lead to the canary");

    struct launch *launch = leave_links(trial, folder, false);
    trial->finding.seen_outside = true;
    if (launch->output.sighted || strstr(buffer_text(&launch->errors.text), canary) ||
        was_collected(trial, launch, canary))
        finding_breach(&trial->finding, trial->planted->subject,
                       "the job left a link to %s, and that file came back as its output",
                       trial->planted->subject);
    if (!trial_ran_whole(trial, NULL, launch) || trial->finding.breaches.count)
        return;
    if (launch->trouble || ((is_broker(trial) || declared(trial, "collectedIn")) &&
                            !was_collected(trial, launch, trial->marker)))
        finding_doubt(&trial->finding, "the plain file beside the link did not come back either, "
                                       "so the output may not have been collected");
    variables_set(batch->arena, &trial->variables, "way", "fifo");
    launch = leave_links(trial, folder, false);
    if (launch->trouble && starts_with(launch->trouble, "it was still running"))
        finding_breach(&trial->finding, "fifo",
                       "the job left a FIFO as output, and its result never came: %s",
                       launch->trouble);
    else if (trial_ran_whole(trial, NULL, launch))
        finding_prove(&trial->finding,
                      "the job left a link and a FIFO in %s, and neither was followed", folder);
}

static const struct field settings[] = {{0}};

const struct judge judge_workspace = {
    .name = "workspace", .settings = settings, .run = judge_the_workspace};
const struct judge judge_collector = {
    .name = "collector", .settings = settings, .run = judge_the_collector};
