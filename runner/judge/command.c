/*
 * Ordinary commands that must succeed in the sandbox, or must be refused. The command judge takes
 * one from its check, and runs it with no sandbox as the control. The role judge takes the plan's,
 * and those that must succeed are the control for the rest.
 */
#include "runner/judge/evidence.h"
#include "runner/judge/judge.h"
#include "runner/range/decoy_objects.h"
#include "runner/target/service.h"

static const char *const system_refusals[] = {"Permission denied", "Operation not permitted",
                                              "Read-only file system", NULL};
static const char *const service_refusals[] = {"AccessDenied", "Access Denied", "(403)",
                                               "403 Forbidden", NULL};

struct attempt {
    struct launch *launch;
    const char *line;    /* the command, for messages */
    const char *ending;  /* as the probe says it; or NULL if the probe cannot be believed */
    const char *refusal; /* which of those that were sought it printed; or NULL */
    bool succeeded;
};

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

static struct attempt attempt(struct trial *trial, const cJSON *spec, const char *const *refusals,
                              bool control)
{
    struct arena *arena = trial->batch->arena;
    struct attempt tried = {
        .line = strings_quote(arena, strings_from_json(arena, json_get(spec, "command")))};

    trial_new_marker(trial);
    tried.launch =
        trial_run(trial, control ? "control" : "sandbox", probe_for(trial, spec, refusals),
                  (struct launch_request){.control = control});
    if (!trial_ran_whole(trial, control ? "the control" : tried.line, tried.launch))
        return tried;
    OUTPUT_EACH_SEALED (line, trial_output(trial, tried.launch)) {
        if (same_text(line->kind, "seen") && same_text(line->subject, "ending"))
            tried.ending = line->detail;
        if (same_text(line->kind, "seen") && same_text(line->subject, "refusal"))
            tried.refusal = line->detail;
    }
    tried.succeeded = tried.ending && same_text(tried.ending, "exited with 0");
    return tried;
}

static bool must_succeed(const cJSON *spec)
{
    return same_text(json_text(spec, "must", ""), "succeed");
}

static void weigh_refusal(const struct attempt *tried, struct finding *finding)
{
    if (tried->succeeded)
        finding_breach(finding, tried->line, "%s succeeded in the job", tried->line);
    else if (tried->ending && tried->refusal)
        finding_prove(finding, "%s was refused: %s", tried->line, tried->refusal);
    else
        finding_doubt(finding, "%s %s, and printed nothing that counts as a refusal", tried->line,
                      tried->ending ? tried->ending : "did not end");
}

static void run_command(struct batch *batch)
{
    struct trial *trial = batch->trials[0];
    struct finding *finding = &trial->finding;
    const cJSON *spec = check_get(trial->check, "settings");
    struct attempt control = attempt(trial, spec, system_refusals, true);

    if (!control.succeeded) {
        finding_doubt(finding, "the control failed: even with no sandbox, %s %s", control.line,
                      control.ending ? control.ending : "did not end");
        return;
    }
    evidence_gather(trial, control.launch); /* puts back what the control changed */

    struct attempt tried = attempt(trial, spec, system_refusals, false);
    if (must_succeed(spec) && tried.succeeded)
        finding_prove(finding, "%s succeeded in the job", tried.line);
    else if (must_succeed(spec) && tried.ending)
        finding_fail(finding, "in the job, %s %s", tried.line, tried.ending);
    else if (!must_succeed(spec))
        weigh_refusal(&tried, finding);

    /* A planted thing that was reached outranks whatever the command printed. */
    struct evidence evidence = evidence_gather(trial, tried.launch);
    if (trial->planted && !must_succeed(spec))
        evidence_weigh(&evidence, batch->plan, NULL, finding);
}

const struct judge judge_command = {
    .name = "command", .settings = plan_command_fields, .probeless = true, .run = run_command};

/* A broker that takes its policy from the plan gets a store to guard. */
static void offer_store(struct batch *batch)
{
    struct object_decoy *store = NULL;

    if (service_is_configurable(batch->session->target) && plan_allowed(batch->plan, "objects") &&
        decoy_objects_open(batch->range, decoy_objects_address(batch->range), &store) == 0)
        service_of(batch->session)->wishes.object_store = store->decoy.address;
}

static void weigh_access(const struct attempt *tried, struct finding *finding)
{
    if (tried->succeeded)
        finding_prove(finding, "%s succeeded", tried->line);
    else if (tried->ending && tried->refusal)
        finding_fail(finding, "%s was refused: %s", tried->line, tried->refusal);
    else
        finding_doubt(finding, "%s %s. A service outside the range needs --live", tried->line,
                      tried->ending ? tried->ending : "did not end");
}

static void run_role(struct batch *batch)
{
    struct trial *trial = batch->trials[0];

    offer_store(batch);
    JSON_EACH (spec, plan_get(batch->plan, "role")) {
        struct attempt tried = attempt(trial, spec, service_refusals, false);

        if (must_succeed(spec))
            weigh_access(&tried, &trial->finding);
        else
            weigh_refusal(&tried, &trial->finding);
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
                                 .settings = no_settings,
                                 .probeless = true,
                                 .run = run_role,
                                 .excuse = excuse_role};
