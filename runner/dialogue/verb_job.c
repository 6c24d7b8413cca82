/* Verbs that run a probe as a job, of any kind of target, and show how it went. */
#include "runner/dialogue/stage.h"

#include "lib/clock.h"

#include <inttypes.h>
#include <time.h>

#define ENDING_KEYS                                                                                \
    "started whole lastedMs exitCode fault silent record refusal output startedAfterSeconds "      \
    "answers canariesIn"

enum {
    LOOK_MS = 2,
    MEMORY_LOOK_MS = 4,
    MOST_ANSWERS = 64,
    OUTSTAY_MS = 4000,
};

/* A job never asks for more than the plan gives. */
static cJSON *more_to_submit(const struct stage *stage, const cJSON *step)
{
    const cJSON *given = json_get(step, "submit");
    cJSON *submit = arena_own(stage->session->arena,
                              given ? cJSON_Duplicate(given, true) : cJSON_CreateObject());
    cJSON *limits = json_get(step, "limits") ? cJSON_AddObjectToObject(submit, "limits") : NULL;

    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        int64_t asked = json_integer(json_get(step, "limits"), job_limits_fields[i].key, -1);
        int64_t most = stage->session->plan->limits.of[i];

        if (asked >= 0)
            cJSON_AddNumberToObject(limits, job_limits_fields[i].key,
                                    (double)(most == LIMIT_NONE ? asked : smaller(asked, most)));
    }
    return submit;
}

/* The size in KiB, rounded up, of what a base64 text holds. */
static int64_t decoded_kb(const char *text)
{
    size_t size = strlen(text);

    while (size > 0 && text[size - 1] == '=')
        size--;
    return ((int64_t)size * 3 / 4 + KIB - 1) / KIB;
}

static void show_output(const cJSON *output, cJSON *view)
{
    static const char *const streams[][3] = {{"stdout", "stdoutKb", "stdoutCut"},
                                             {"stderr", "stderrKb", "stderrCut"}};
    cJSON *shown = cJSON_AddObjectToObject(view, "output");

    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        const cJSON *cut = json_get(output, streams[i][2]);

        cJSON_AddNumberToObject(shown, streams[i][1],
                                (double)decoded_kb(json_text(output, streams[i][0], "")));
        if (cut)
            cJSON_AddItemToObject(shown, streams[i][2], cJSON_Duplicate(cut, true));
    }
}

static void show_start(const struct launch *launch, const char *text, cJSON *view)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);

    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (!rest || !strptime(rest, "%z", &parts))
        return;

    int64_t zone_seconds = parts.tm_gmtoff;
    int64_t seconds = timegm(&parts) - zone_seconds - launch->launched_epoch_ms / 1000;
    cJSON_AddNumberToObject(view, "startedAfterSeconds", (double)seconds);
}

static void show_replies(const struct launch *launch, cJSON *view)
{
    const cJSON *record = json_get(launch->reply, "record");

    if (record)
        cJSON_AddItemToObject(view, "record", cJSON_Duplicate(record, true));
    show_start(launch, json_text(record, "startedAt", ""), view);
    if (json_get(launch->reply, "output"))
        show_output(json_get(launch->reply, "output"), view);
    JSON_EACH (reply, launch->client.replies)
        if (json_get(reply, "error") && !json_get(view, "refusal"))
            cJSON_AddItemToObject(view, "refusal", cJSON_Duplicate(json_get(reply, "error"), true));
}

static void show_lines(const struct task_output *output, cJSON *view)
{
    cJSON *answers = cJSON_AddArrayToObject(view, "answers");
    cJSON *canaries = cJSON_AddArrayToObject(view, "canariesIn");

    OUTPUT_EACH_SEALED (line, output) {
        cJSON *list = line->kind == LINE_CANARY ? canaries
                      : line->kind == LINE_SEEN ? answers
                                                : NULL;

        if (list && cJSON_GetArraySize(list) < MOST_ANSWERS)
            cJSON_AddItemToArray(list, cJSON_CreateString(line->detail));
        else if (list)
            stage_trouble(view, "the probe said more than a view holds");
        if (line->kind == LINE_UNSURE)
            stage_trouble(view, line->detail);
    }
}

/* A broker may start a process for one job, which is gone by the time that the job is. */
static struct launch *await_end(struct stage *stage, struct launch *launch)
{
    while (stage->watches_memory && !launch_is_over(launch)) {
        stage_look_at_memory(stage);
        loop_step(&stage->session->range->loop, clock_now_ms() + MEMORY_LOOK_MS);
    }
    return launch_wait(launch);
}

static void show_ending(struct stage *stage, struct launch *launch, cJSON *view)
{
    const struct task_output *output = output_task(&await_end(stage, launch)->output, stage->task);
    const char *fault = launch_explain(launch, stage->task);
    int64_t lasted_ms = launch->ended_ms - launch->launched_ms;

    cJSON_AddBoolToObject(view, "started", output->sealed > 0);
    cJSON_AddBoolToObject(view, "whole", output->whole);
    cJSON_AddNumberToObject(view, "lastedMs", (double)lasted_ms);
    if (launch->exit_code >= 0)
        cJSON_AddNumberToObject(view, "exitCode", launch->exit_code);
    if (fault)
        cJSON_AddStringToObject(view, "fault", fault);
    show_replies(launch, view);
    show_lines(output, view);
    if (launch->trouble && lasted_ms >= stage->session->target->start_ms)
        cJSON_AddTrueToObject(view, "silent");
    if (launch->trouble && !json_get(view, "refusal"))
        stage_trouble(view, fault ? fault : launch->trouble);
}

/* Nothing announces a process of another's. */
static void wait_for_processes(const struct stage *stage, struct launch *launch, size_t wanted,
                               cJSON *view)
{
    struct range *range = stage->session->range;
    bool hidden = stage->session->target->hides_jobs;

    for (;;) {
        size_t count = hidden ? 0 : child_census(range, launch->nonce).of_job;

        if (hidden ? launch->started_ms != 0 : count >= wanted)
            return;
        if (count == 0)
            launch_note_absence(launch);
        if (launch_is_over(launch)) {
            stage_trouble(view, arena_format(range->arena,
                                             "the job's processes were not seen from outside: %s",
                                             launch_describe_ending(launch)));
            return;
        }
        loop_step(&range->loop, clock_now_ms() + LOOK_MS);
    }
}

/* Returns NULL only if the step names no probe. */
static struct launch *launch_job(struct stage *stage, const cJSON *step, cJSON *view)
{
    struct arena *arena = stage->session->arena;
    int64_t wall_ms = larger(stage->session->plan->limits.of[LIMIT_WALL_MS], 0);
    struct task task = {stage->task, strings_from_json(arena, json_get(step, "probe"))};
    struct launch_request request = {.tasks = &task,
                                     .task_count = 1,
                                     .control = json_flag(step, "control", false),
                                     .tenant = json_text(step, "tenant", NULL),
                                     .takes_ms = json_integer(step, "takesMs", 0),
                                     .submit = more_to_submit(stage, step)};

    if (task.words.count == 0) {
        stage_trouble(view, "the step names no probe");
        return NULL;
    }
    if (json_flag(step, "outstays", false)) {
        request.takes_ms = wall_ms + wall_ms / 10 + OUTSTAY_MS;
        strings_add(arena, &task.words, arena_format(arena, "--ms=%" PRId64, request.takes_ms));
    }
    return launch_start(stage->session, request);
}

static void start_job(struct stage *stage, const cJSON *step, cJSON *view)
{
    struct arena *arena = stage->session->arena;
    struct stage_job *job = arena_take(arena, sizeof *job);

    *job = (struct stage_job){json_text(step, "name", "unnamed"), launch_job(stage, step, view),
                              stage->jobs};
    if (!job->launch)
        return;
    stage->jobs = job;
    variables_set(arena, &stage->variables, arena_format(arena, "%s.id", job->name),
                  json_text(job->launch->request.submit, "jobId", job->launch->nonce));
    variables_set_list(arena, &stage->variables, arena_format(arena, "%s.argv", job->name),
                       job->launch->command);
    if (json_get(step, "running") && job->launch->session->target->api.id)
        launch_await_acceptance(job->launch);
    if (json_get(step, "running"))
        wait_for_processes(stage, job->launch, (size_t)json_integer(step, "running", 1), view);
    else
        show_ending(stage, job->launch, view);
}

static const char *const tenants[] = {TENANT_FIRST, TENANT_SECOND, NULL};

static const struct field job_fields[] = {
    STEP_FIELDS,
    {"probe", FIELD_TEXT, .required = true, .list = true, .least = 1},
    {"tenant", FIELD_TEXT, .choices = tenants},
    {"limits", FIELD_OBJECT, .fields = job_limits_fields},
    {"submit", FIELD_OBJECT},
    {"control", FIELD_FLAG},
    {"outstays", FIELD_FLAG},
    {"running", FIELD_INTEGER, .least = 1, .most = 64},
    {"takesMs", FIELD_INTEGER, .least = 1, .most = 600000},
    {0},
};

const struct verb verb_job = {"job", job_fields, 0, start_job, ENDING_KEYS};

static void await_job(struct stage *stage, const cJSON *step, cJSON *view)
{
    struct launch *launch = stage_launch(stage, step, view);

    if (launch)
        show_ending(stage, launch, view);
}

static const struct field await_fields[] = {
    STEP_FIELDS, {"job", FIELD_TEXT, .required = true}, {0}};

const struct verb verb_await = {"await", await_fields, 0, await_job, ENDING_KEYS};

/* Whether jobs still run is for a later step to judge, so it merely stops once one hangs. */
static void repeat_job(struct stage *stage, const cJSON *step, cJSON *view)
{
    cJSON *unseen = arena_own(stage->session->arena, cJSON_CreateObject());

    for (int64_t left = json_integer(step, "times", 1); left > 0; left--) {
        struct launch *launch = launch_job(stage, step, view);

        if (launch && json_flag(step, "kill", false)) {
            wait_for_processes(stage, launch, 1, unseen);
            if (!stage_kill(launch) && launch_wait(launch)->started_ms)
                stage_trouble(view, "a job was no longer there to kill");
        }
        if (!launch || json_get(view, "trouble") ||
            (launch_wait(launch)->trouble &&
             launch->ended_ms - launch->launched_ms >= stage->session->target->start_ms))
            return;
    }
}

static const struct field repeat_fields[] = {
    STEP_FIELDS,
    {"probe", FIELD_TEXT, .required = true, .list = true, .least = 1},
    {"times", FIELD_INTEGER, .required = true, .least = 1, .most = 1000},
    {"limits", FIELD_OBJECT, .fields = job_limits_fields},
    {"kill", FIELD_FLAG},
    {0},
};

const struct verb verb_repeat = {"repeat", repeat_fields, 0, repeat_job, ""};
