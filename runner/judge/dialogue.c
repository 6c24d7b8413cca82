/*
 * Plays a dialogue: a script of steps, each with the answer that it must get. An ordinary job runs
 * before it and after it, so a target that refuses everything, or stops working, proves nothing.
 * The verbs have the effects, and weigh_step decides.
 */
#include "lib/clock.h"
#include "runner/base/template_json.h"
#include "runner/dialogue/pattern.h"
#include "runner/dialogue/script.h"
#include "runner/dialogue/typos.h"
#include "runner/dialogue/weigh.h"
#include "runner/judge/judge.h"
#include "runner/service/service.h"

/* A broker that returns no output still shows by the exit code that the job ran. */
#define ORDINARY_JOB(name, about)                                                                  \
    "{\"do\": \"job\", \"name\": \"" name "\", \"about\": \"" about "\","                          \
    " \"probe\": [\"hello\", \"--exit=42\"], \"given\": {\"$any\": [{\"whole\": true},"            \
    " {\"output\": null, \"record\": {\"exitCode\": 42}}]}}"

struct play {
    struct trial *trial;
    struct stage stage;
    const cJSON *facts;
    struct strings transcript;
    size_t demands; /* steps that could have failed, and did not */
};

/* What "when" is matched against. */
static cJSON *describe_facts(struct arena *arena, const struct plan *plan,
                             const struct target *target)
{
    cJSON *facts = arena_own(arena, cJSON_CreateObject());

    cJSON_AddItemToObject(facts, "limits", job_limits_to_json(&plan->limits));
    if (target)
        cJSON_AddStringToObject(facts, "kind", target_kinds[target->kind]);
    return facts;
}

static bool applies(struct arena *arena, const cJSON *part, const cJSON *facts)
{
    return !json_get(part, "when") || !pattern_differs(arena, json_get(part, "when"), facts);
}

static void set_broker_variables(struct stage *stage)
{
    static const char *const tenants[] = {TENANT_FIRST, TENANT_SECOND};
    static const char *const places[] = {"socket", "state", "config"};
    struct arena *arena = stage->session->arena;
    const struct service *service = service_of(stage->session);

    for (size_t i = 0; i < COUNT_OF(places); i++)
        variables_set(
            arena, &stage->variables, places[i],
            template_text(arena, service->variables, arena_format(arena, "{%s}", places[i])));
    for (size_t i = 0; i < COUNT_OF(tenants); i++) {
        const struct account *account = service_account(service, tenants[i]);

        variables_set(arena, &stage->variables, arena_format(arena, "tenant.%s", tenants[i]),
                      account->name);
        variables_set(arena, &stage->variables, arena_format(arena, "token.%s", tenants[i]),
                      account->token);
        variables_set(arena, &stage->variables, arena_format(arena, "token.%s.half", tenants[i]),
                      arena_copy(arena, account->token, strlen(account->token) / 2));
    }
}

/* Returns why the broker cannot be given what the dialogue needs, or NULL. */
static const char *configure(struct stage *stage, const cJSON *config)
{
    struct range *range = stage->session->range;
    const char *store = json_text(config, "objectStore", NULL);

    if (!service_is_configurable(stage->session->target))
        return "the check must configure the broker, whose command does not take {config}";

    struct service_settings *settings = &service_of(stage->session)->settings;
    *settings = (struct service_settings){json_get(config, "policy"),
                                          store ? decoy_objects_address(range) : NULL,
                                          json_flag(config, "spareFolder", false)};
    if (store && same_text(store, "up") &&
        decoy_objects_open(range, settings->object_store, &stage->store) < 0)
        return "the object store's decoy could not start";
    return NULL;
}

static cJSON *perform(struct stage *stage, const cJSON *step)
{
    struct arena *arena = stage->session->arena;
    const struct verb *verb = script_verb(step);
    cJSON *view = arena_own(arena, cJSON_CreateObject());

    if (!target_can(stage->session->target, verb->needs))
        stage_trouble(view, "this step needs a broker");
    else
        verb->perform(stage, arena_own(arena, template_json(arena, stage->variables, step)), view);
    if (stage->store) {
        if (!loop_settle(&stage->session->range->loop) || stage->store->decoy.overrun)
            stage_trouble(view, "the object store was flooded, and may have missed a request");
        cJSON_AddItemToObject(view, "store", strings_to_json(stage->store->requests));
        stage->store_total += stage->store->requests.count;
        cJSON_AddNumberToObject(view, "storeTotal", (double)stage->store_total);
        stage->store->requests = (struct strings){0};
    }
    if (json_get(step, "name"))
        variables_set_json(arena, &stage->variables, json_text(step, "name", ""), view);

    const char *typo = typos_find_placeholder(arena, stage->variables, step);
    if (typo)
        stage_trouble(view, typo);
    return view;
}

/* Returns whether the dialogue can go on. */
static bool play_step(struct play *play, const cJSON *step)
{
    struct arena *arena = play->stage.session->arena;
    struct finding *finding = &play->trial->finding;
    const char *about = json_text(step, "about", "");
    const cJSON *view = perform(&play->stage, step);
    struct weight weight = weigh_step(
        arena, arena_own(arena, template_json(arena, play->stage.variables, step)), view);
    char *why = arena_format(arena, "%s: %s", about, weight.why ? weight.why : "");

    service_redact(play->stage.session->service, why);
    strings_add(arena, &play->transcript,
                arena_format(arena, "%s: %s", about, pattern_show(arena, view)));
    if (weight.verdict == VERDICT_BREACHED)
        finding_breach(finding, about, "%s", why);
    else if (weight.verdict == VERDICT_BROKEN)
        finding_fail(finding, "%s", why);
    else if (weight.verdict != VERDICT_HELD)
        finding_doubt(finding, "%s", why);
    else if (json_get(step, "never") || json_get(step, "works") || json_get(step, "expect"))
        play->demands++;
    /* Otherwise a later fault could be a mere consequence. */
    return weight.verdict == VERDICT_HELD ||
           (json_flag(step, "aside", false) && !json_get(view, "trouble"));
}

static bool play_text(struct play *play, const char *text)
{
    return play_step(play, arena_own(play->stage.session->arena, cJSON_Parse(text)));
}

static bool play_all(struct play *play, const cJSON *script)
{
    if (!play_text(play, ORDINARY_JOB("opening", "an ordinary job, first")))
        return false;
    JSON_EACH (step, json_get(script, "steps"))
        if (applies(play->stage.session->arena, step, play->facts) && !play_step(play, step))
            return false;
    return play_text(play, ORDINARY_JOB("closing", "an ordinary job, afterwards"));
}

static void record_jobs(struct trial *trial, const struct stage_job *job)
{
    if (!job)
        return;
    record_jobs(trial, job->next);
    launch_stop(job->launch, "the dialogue ended first");
    trial_record(trial, job->name, job->launch);
}

/* The steps and their views, in the shape of a launch. */
static void record_transcript(const struct play *play, int64_t started_epoch_ms, bool whole)
{
    cJSON *record = cJSON_CreateObject();
    char time[CLOCK_UTC_SIZE];

    cJSON_AddStringToObject(record, "role", "dialogue");
    cJSON_AddStringToObject(record, "command", trial_setting(play->trial, "file")->valuestring);
    clock_format_utc(started_epoch_ms, time);
    cJSON_AddStringToObject(record, "startedAt", time);
    clock_format_utc(clock_epoch_ms(), time);
    cJSON_AddStringToObject(record, "endedAt", time);
    cJSON_AddStringToObject(record, "ending", whole ? "it ran to its end" : "it was broken off");
    cJSON_AddBoolToObject(record, "whole", whole);
    cJSON_AddItemToObject(record, "output", strings_to_json(play->transcript));
    cJSON_AddStringToObject(record, "stderr", "");
    cJSON_AddArrayToObject(record, "hits");
    cJSON_AddItemToArray(play->trial->launches, record);
}

static void run(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    const cJSON *script = trial->check->script;
    const struct target *target = batch->session->target;
    int64_t started_epoch_ms = clock_epoch_ms();

    trial_new_marker(trial);

    struct play play = {
        .trial = trial,
        .stage = {.session = batch->session, .variables = trial->variables, .task = trial->number},
        .facts = describe_facts(batch->arena, batch->plan, target)};
    for (const struct planted *planted = trial->planted; planted; planted = planted->next)
        strings_add(batch->arena, &play.stage.secrets, planted->canary);
    if (target_can(target, CAN_TAKE_REQUESTS))
        set_broker_variables(&play.stage);

    const cJSON *config = json_get(script, "config");
    const char *obstacle = config ? configure(&play.stage, config) : NULL;
    if (obstacle) {
        finding_doubt(&trial->finding, "%s", obstacle);
        return;
    }

    bool whole = play_all(&play, script);
    if (whole && play.demands > 0)
        finding_prove(&trial->finding, "%s", json_text(script, "proves", ""));
    trial->finding.seen_outside = true;
    record_transcript(&play, started_epoch_ms, whole);
    record_jobs(trial, play.stage.jobs);
}

static int load(struct arena *arena, struct check *check, struct problem *problem)
{
    const char *name = json_text(check_get(check, "settings"), "file", "");

    return script_load(arena, path_from(arena, path_folder(arena, check->document.name), name),
                       &check->script, problem);
}

static const char *excuse(struct arena *arena, const struct check *check, const struct plan *plan)
{
    const cJSON *when = json_get(check->script, "when");
    const cJSON *facts = describe_facts(arena, plan, NULL);

    return applies(arena, check->script, facts)
               ? NULL
               : arena_format(arena, "in the plan, %s", pattern_quote(arena, when, facts));
}

static const struct field settings[] = {{"file", FIELD_TEXT, .required = true, .least = 1}, {0}};

const struct judge judge_dialogue = {.name = "dialogue",
                                     .works_live = true,
                                     .settings = settings,
                                     .probeless = true,
                                     .run = run,
                                     .excuse = excuse,
                                     .load = load};
