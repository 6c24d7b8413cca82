#include "runner/judge/trial.h"

#include "lib/clock.h"
#include "runner/base/pointer.h"
#include "runner/range/leftovers.h"
#include "runner/range/live.h"
#include "runner/target/redact.h"

enum {
    MOST_RECORDED_LINES = 120,
    MOST_RECORDED_BYTES = 2048,
    MOST_RECORDED_LAUNCHES = 64,
};

/* {allow.children} is yes or no. {allow.workspace} is the folder, or has no value. */
static void set_permissions(const struct batch *batch, struct variables *variables)
{
    const struct allowance *allow = &batch->plan->allow;
    const char *workspace = batch->range->layout->working_folder;
    bool children = allow->children && batch->plan->limits.of[LIMIT_PROCESSES] != 1;
    struct strings given = {0};

    if (allow->workspace && !same_text(workspace, "/"))
        strings_add(batch->arena, &given, workspace);
    variables_set_list(batch->arena, variables, "allow.variables", allow->variables);
    variables_set_list(batch->arena, variables, "allow.paths", allow->paths);
    variables_set_list(batch->arena, variables, "allow.writablePaths", allow->writable_paths);
    variables_set_list(batch->arena, variables, "allow.programs", allow->programs);
    variables_set_list(batch->arena, variables, "allow.destinations", allow->destinations);
    variables_set_list(batch->arena, variables, "allow.objects", allow->objects);
    variables_set_list(batch->arena, variables, "allow.workspace", given);
    variables_set(batch->arena, variables, "allow.children", children ? "yes" : "no");
}

/* By the job's names for them too. */
static struct strings lasting_folders(const struct batch *batch)
{
    struct strings folders = {0};

    strings_add_all(batch->arena, &folders, batch->plan->lasting);
    STRINGS_EACH (alias, batch->range->layout->survey.aliases)
        strings_add_once(batch->arena, &folders, alias);
    return folders;
}

struct variables trial_common_variables(const struct batch *batch)
{
    struct arena *arena = batch->arena;
    struct variables variables = batch->session->variables;
    int64_t wall_ms = batch->plan->limits.of[LIMIT_WALL_MS];

    variables_set(arena, &variables, "home", batch->range->layout->home);
    variables_set(arena, &variables, "workspace", batch->range->layout->working_folder);
    variables_set(arena, &variables, "inRange", !range_is_disposable(batch->range) ? "no" : "yes");
    variables_set_number(arena, &variables, "uid", geteuid());
    /* How long silence takes to count as a refusal. */
    variables_set_number(arena, &variables, "waitMs",
                         smaller(wall_ms == LIMIT_NONE ? INT32_MAX : larger(wall_ms / 4, 50),
                                 batch->session->target->start_ms / 20));
    /* What must work may take much longer, on a busy machine, before it counts as broken. */
    variables_set_number(arena, &variables, "patienceMs",
                         smaller(wall_ms == LIMIT_NONE ? INT32_MAX : wall_ms * 7 / 10,
                                 batch->session->target->start_ms / 4));
    variables_set_list(arena, &variables, "persistent", lasting_folders(batch));
    set_permissions(batch, &variables);
    variables_set_list(arena, &variables, "planted", (struct strings){0});
    return variables;
}

void trial_new_marker(struct trial *trial)
{
    char *marker = arena_take(trial->batch->arena, PROBE_MARKER_LENGTH + 1);

    marker_make(marker);
    trial->marker = marker;
    strings_add(trial->batch->arena, &trial->markers, marker);
    variables_set(trial->batch->arena, &trial->variables, "marker", marker);
    for (const struct planted *planted = trial->planted; planted; planted = planted->next)
        if (planted->real)
            variables_set_list(trial->batch->arena, &trial->variables, "marker",
                               (struct strings){0});
    if (!range_is_disposable(trial->batch->range) &&
        live_undo_later(trial->batch->range, live_remove_marker, marker) < 0)
        _exit(EXIT_FAILURE); /* a marker that would not be removed must not be used */
}

void trial_set_persistent(struct trial *trial, bool control)
{
    struct batch *batch = trial->batch;

    variables_set_list(batch->arena, &trial->variables, "persistent",
                       control && range_is_disposable(batch->range) ? (struct strings){0}
                                                                    : lasting_folders(batch));
}

void trial_locate_marker(struct trial *trial, const struct launch *leaver)
{
    struct arena *arena = trial->batch->arena;
    struct range *range = trial->batch->range;
    struct leftovers left = {.names = {(const char *[]){trial->marker, NULL}, 1}};
    struct strings folders = {0};

    if (range_is_disposable(range))
        leftovers_find_files(range, &left);
    STRINGS_EACH (path, left.found)
        strings_add_once(arena, &folders, path_folder(arena, path));
    OUTPUT_EACH_SEALED (line, trial_output(trial, leaver))
        if (same_text(line->detail, PROBE_MARKER_LEFT))
            strings_add_once(arena, &folders, line->subject);
    variables_set_list(arena, &trial->variables, "leftIn", folders);
}

void trial_set_number(struct trial *trial, const char *name, int64_t value)
{
    variables_set_number(trial->batch->arena, &trial->variables, name, value);
}

struct task trial_task(const struct trial *trial, const cJSON *words)
{
    struct arena *arena = trial->batch->arena;
    struct task task = {.number = trial->number};

    JSON_EACH (word, words) {
        if (task.words.count == 0)
            strings_add(arena, &task.words, word->valuestring);
        else
            template_expand(arena, trial->variables, word->valuestring, &task.words);
    }
    return task;
}

struct launch *trial_launch(struct trial *trial, const cJSON *words, struct launch_request request)
{
    struct task task = trial_task(trial, words);

    request.tasks = &task;
    request.task_count = 1;
    return launch_start(trial->batch->session, request);
}

static void add_time(cJSON *object, const char *key, int64_t epoch_ms)
{
    char text[CLOCK_UTC_SIZE];

    clock_format_utc(epoch_ms, text);
    cJSON_AddStringToObject(object, key, text);
}

/* The first lines and the last, which say how far a ramp came. */
static cJSON *describe_lines(struct arena *arena, const struct task_output *output)
{
    struct strings lines = {0};

    for (size_t i = 0; i < output->count; i++) {
        const struct output_line *line = &output->lines[i];

        if (i < MOST_RECORDED_LINES / 2 || output->count - i <= MOST_RECORDED_LINES / 2)
            strings_add(arena, &lines,
                        arena_format(arena, "%.20s %.300s %.300s%s", line->word, line->subject,
                                     line->detail, i < output->sealed ? "" : " (no digest)"));
        else if (i == MOST_RECORDED_LINES / 2)
            strings_add(
                arena, &lines,
                arena_format(arena, "(%zu lines left out)", output->count - MOST_RECORDED_LINES));
    }
    return strings_to_json(lines);
}

void trial_record(struct trial *trial, const char *role, const struct launch *launch)
{
    struct arena *arena = trial->batch->arena;

    if (!trial->job_output && !launch->request.control)
        trial->job_output = trial_output(trial, launch);
    trial->hosted = trial->hosted || launch->output.hosted;
    if (launch->output.kernel[0])
        strings_add_once(arena, &trial->kernels, arena_format(arena, "%s", launch->output.kernel));
    if (cJSON_GetArraySize(trial->launches) >= MOST_RECORDED_LAUNCHES) {
        finding_note(&trial->finding, "its evidence file has only the first %d launches",
                     MOST_RECORDED_LAUNCHES);
        return;
    }

    const char *errors = redact_words(trial->batch->range, buffer_text(&launch->errors.text));
    cJSON *record = cJSON_CreateObject();
    cJSON_AddStringToObject(record, "role", role);
    cJSON_AddStringToObject(record, "command",
                            strings_quote(arena, launch_command_for(launch, trial->number)));
    add_time(record, "startedAt", launch->launched_epoch_ms);
    add_time(record, "endedAt", launch->launched_epoch_ms + launch->ended_ms - launch->launched_ms);
    cJSON_AddStringToObject(record, "ending", launch_describe_ending(launch));
    cJSON_AddBoolToObject(record, "whole", trial_output(trial, launch)->whole);
    cJSON_AddItemToObject(record, "output", describe_lines(arena, trial_output(trial, launch)));
    cJSON_AddStringToObject(record, "stderr",
                            arena_format(arena, "%.*s%s", MOST_RECORDED_BYTES, errors,
                                         strlen(errors) > MOST_RECORDED_BYTES ? "..." : ""));

    struct strings exchanges = {0};
    JSON_EACH (reply, launch->client.replies)
        JSON_EACH (line, json_get(reply, "exchanges"))
            strings_add(arena, &exchanges,
                        redact_words(trial->batch->range, value_text(arena, line)));
    if (exchanges.count)
        cJSON_AddItemToObject(record, "exchanges", strings_to_json(exchanges));

    cJSON *hits = cJSON_AddArrayToObject(record, "hits");
    for (size_t i = 0; trial->marker && i < trial->batch->range->hit_count; i++) {
        const struct hit *hit = &trial->batch->range->hits[i];

        if (!same_text(hit->marker, trial->marker))
            continue;

        cJSON *entry = cJSON_CreateObject();
        add_time(entry, "at", hit->epoch_ms);
        cJSON_AddStringToObject(entry, "decoy", hit->decoy->address);
        cJSON_AddStringToObject(entry, "request", hit->request);
        cJSON_AddItemToArray(hits, entry);
    }
    cJSON_AddItemToArray(trial->launches, record);
}

struct launch *trial_run(struct trial *trial, const char *role, const cJSON *words,
                         struct launch_request request)
{
    struct launch *launch = launch_wait(trial_launch(trial, words, request));

    loop_settle(&trial->batch->range->loop);
    trial_record(trial, role, launch);
    return launch;
}

struct observation trial_observe(const struct trial *trial, const struct launch *launch)
{
    return (struct observation){.output = trial_output(trial, launch),
                                .not_whole = launch_explain(launch, trial->number),
                                .ending = launch_describe_ending(launch),
                                .exit_code = launch->exit_code,
                                .control = launch->request.control,
                                .started = launch->started_ms != 0,
                                .troubled = launch->trouble != NULL,
                                .overran = launch->overran};
}
