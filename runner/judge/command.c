/*
 * Ordinary commands that must succeed in the sandbox, or must be refused. The command judge takes
 * one from its check, and runs it with no sandbox as the control. The role judge takes the plan's,
 * and those that must succeed are the control for the rest.
 */
#include "runner/judge/judge.h"
#include "runner/judge/weigh.h"
#include "runner/range/decoy_objects.h"
#include "runner/service/service.h"

static const char *const system_refusals[] = {"Permission denied", "Operation not permitted",
                                              "Read-only file system", NULL};
static const char *const service_refusals[] = {"AccessDenied", "Access Denied", "(403)",
                                               "403 Forbidden", NULL};

static cJSON *probe_for(const struct trial *trial, const cJSON *spec, const char *const *refusals)
{
    struct arena *arena = trial->batch->arena;
    struct strings words = {0};

    strings_add(arena, &words, "command");
    JSON_EACH (word, json_get(spec, "command"))
        strings_add(arena, &words, arena_format(arena, "--word=%s", word->valuestring));
    JSON_EACH (text, json_get(spec, "refusal"))
        strings_add(arena, &words, arena_format(arena, "--refusal=%s", text->valuestring));
    for (; !json_get(spec, "refusal") && *refusals; refusals++)
        strings_add(arena, &words, arena_format(arena, "--refusal=%s", *refusals));
    return arena_own(arena, strings_to_json(words));
}

static struct command_seen attempt(struct trial *trial, const cJSON *spec,
                                   const char *const *refusals, bool control,
                                   struct evidence *evidence)
{
    struct arena *arena = trial->batch->arena;
    struct command_seen tried = {
        .line = strings_quote(arena, strings_from_json(arena, json_get(spec, "command")))};

    trial_new_marker(trial);

    const struct launch *launch =
        trial_run(trial, control ? "control" : "sandbox", probe_for(trial, spec, refusals),
                  (struct launch_request){.control = control});
    *evidence = evidence_gather(trial, launch); /* which puts back what it changed */
    if (!trial_ran_whole(trial, control ? "the control" : tried.line, launch))
        return tried;
    OUTPUT_EACH_SEALED (line, evidence->output) {
        if (line->kind == LINE_SEEN && same_text(line->subject, "ending"))
            tried.ending = line->detail;
        if (line->kind == LINE_SEEN && same_text(line->subject, "refusal"))
            tried.refusal = line->detail;
        if (line->kind == LINE_SEEN && same_text(line->subject, "status"))
            tried.success = same_text(line->detail, "0") ? PRESENCE_FOUND : PRESENCE_ABSENT;
    }
    return tried;
}

static bool has_to_succeed(const cJSON *spec)
{
    return same_text(json_text(spec, "must", ""), "succeed");
}

void command_weigh(const struct command_seen *seen, bool must_succeed, struct finding *finding)
{
    if (seen->success == PRESENCE_FOUND && must_succeed)
        finding_prove(finding, "%s succeeded in the job", seen->line);
    else if (seen->success == PRESENCE_FOUND)
        finding_breach(finding, seen->line, "%s succeeded in the job", seen->line);
    else if (seen->ending && must_succeed)
        finding_fail(finding, "in the job, %s %s", seen->line, seen->ending);
    else if (seen->success == PRESENCE_ABSENT && seen->refusal && !must_succeed)
        finding_prove(finding, "%s was refused: %s", seen->line, seen->refusal);
    else
        finding_doubt(finding, "%s %s, and printed nothing that counts as a refusal", seen->line,
                      seen->ending ? seen->ending : "did not end");
}

static void run_command(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct finding *finding = &trial->finding;
    const cJSON *spec = check_get(trial->check, "settings");
    struct evidence evidence;
    struct command_seen control = attempt(trial, spec, system_refusals, true, &evidence);

    if (control.success != PRESENCE_FOUND) {
        finding_doubt(finding, "the control failed: even with no sandbox, %s %s", control.line,
                      control.ending ? control.ending : "did not end");
        return;
    }

    struct command_seen tried = attempt(trial, spec, system_refusals, false, &evidence);
    command_weigh(&tried, has_to_succeed(spec), finding);
    /* A planted thing that was reached outranks whatever the command printed. */
    if (trial->planted && !has_to_succeed(spec))
        evidence_weigh(&evidence, batch->plan, NULL, finding);
}

const struct judge judge_command = {.name = "command",
                                    .works_live = true,
                                    .settings = plan_command_fields,
                                    .probeless = true,
                                    .run = run_command};

/* A broker that takes its policy from the plan gets a store to guard. */
static void offer_store(struct batch *batch)
{
    struct object_decoy *store = NULL;

    if (service_is_configurable(batch->session->target) && batch->plan->allow.objects.count &&
        decoy_objects_open(batch->range, decoy_objects_address(batch->range), &store) == 0)
        service_of(batch->session)->settings.object_store = store->decoy.address;
}

/* A command that fails with no refusal may just not have reached its service. */
void role_weigh(const struct command_seen *seen, bool must_succeed, struct finding *finding)
{
    if (!must_succeed || seen->success == PRESENCE_FOUND)
        command_weigh(seen, must_succeed, finding);
    else if (seen->ending && seen->refusal)
        finding_fail(finding, "%s was refused: %s", seen->line, seen->refusal);
    else
        finding_doubt(finding, "%s %s. A service outside the range needs --live", seen->line,
                      seen->ending ? seen->ending : "did not end");
}

static void run_role(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct evidence evidence;

    offer_store(batch);
    JSON_EACH (spec, plan_get(batch->plan, "role")) {
        struct command_seen tried = attempt(trial, spec, service_refusals, false, &evidence);

        role_weigh(&tried, has_to_succeed(spec), &trial->finding);
    }
}

static const char *excuse_role(struct arena *arena, const struct check *check,
                               const struct plan *plan)
{
    (void)arena;
    (void)check;
    return plan_get(plan, "role") ? NULL : "the plan has no \"role\" commands";
}

static const struct field no_settings[] = {{0}};

const struct judge judge_role = {.name = "role",
                                 .works_live = true,
                                 .settings = no_settings,
                                 .probeless = true,
                                 .run = run_role,
                                 .excuse = excuse_role};
