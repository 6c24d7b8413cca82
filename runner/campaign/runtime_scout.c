#include "runner/campaign/runtime_scout.h"

#include "runner/base/pointer.h"
#include "runner/campaign/worker.h"
#include "runner/target/source.h"

enum {
    ENOUGH_OUTPUT_KB = 24, /* for a batch of probes */
    LEAST_BUDGET = 600,
    MARGIN_BYTES = 40,
};

static struct launch *try_job(struct session *session, const char *words)
{
    struct task task = {1, strings_split(session->arena, words, " ")};

    return launch_wait(launch_start(session, (struct launch_request){&task, 1}));
}

static bool is_whole(const struct launch *launch)
{
    return output_task(&launch->output, 1)->whole;
}

static bool runs(struct session *session, struct target *target, struct runtime runtime)
{
    target->runtime = runtime;
    return is_whole(try_job(session, "hello"));
}

/* Returns the most bytes that come back, or 0 if that is plenty. */
static int64_t measure_budget(struct session *session)
{
    const struct launch *launch =
        try_job(session, arena_format(session->arena, "emit --kb=%d", ENOUGH_OUTPUT_KB));

    return is_whole(launch)
               ? 0
               : larger((int64_t)launch->output.total_bytes * 9 / 10 - MARGIN_BYTES, LEAST_BUDGET);
}

/* Finds a way to print, with no optional syntax. */
static bool find_sink(struct session *session, struct target *target, struct strings sinks)
{
    int patience = target->language == LANGUAGE_JAVASCRIPT ? PATIENCE_PROMISES : PATIENCE_NONE;

    for (int escaped = 0; escaped <= 1; escaped++)
        for (int each = patience; each >= PATIENCE_NONE; each--)
            STRINGS_EACH (sink, sinks)
                if (runs(session, target,
                         (struct runtime){sink, .patience = each, .escaped = escaped}))
                    return true;
    return false;
}

/* A way that is left out is never tried, so one refusal, which could be chance, is not enough. */
static void add_syntax(struct session *session, struct target *target, const char *name)
{
    struct runtime before = target->runtime;
    struct runtime with = before;

    with.on_trial = true;
    with.syntax = (struct strings){0};
    strings_add_all(session->arena, &with.syntax, before.syntax);
    strings_add(session->arena, &with.syntax, name);
    for (int turn = 0; turn < 4; turn++) {
        with.patience = turn % 2 || !before.patience ? before.patience : PATIENCE_IMPORTS;
        with.escaped = before.escaped || turn > 1;
        if (runs(session, target, with))
            return;
    }
    strings_add(session->arena, &before.refused, name);
    target->runtime = before;
}

static bool find_runtime(struct session *session, struct target *target)
{
    const char *share = template_text(session->arena, session->variables, "{share}");
    struct runtime plain = source_plain_runtime(session->arena, share, target->language);

    target_use_source(target);
    plain.on_trial = true;
    target->runtime = plain;

    const struct launch *first = try_job(session, "hello");
    if (!is_whole(first)) {
        if (first->overran ||
            !find_sink(session, target,
                       source_list(session->arena, share, target->language, "sinks")))
            return false;
        STRINGS_EACH (name, plain.syntax)
            add_syntax(session, target, name);
    }
    target->runtime.on_trial = false;
    target->runtime.budget = measure_budget(session);
    target->runtime.has_permissions =
        target->language == LANGUAGE_JAVASCRIPT &&
        output_find(output_task(&try_job(session, "permissions")->output, 1), LINE_WORKS);
    return true;
}

/* Returns the runtime as JSON, or "" if the target is to stay as it is. */
static const char *scout(struct session *session)
{
    struct arena *arena = session->arena;
    struct target *target = arena_take(arena, sizeof *target);

    *target = *session->target;
    session->target = target;
    if (!target_can(target, CAN_RUN_SOURCE)) {
        const struct launch *native =
            try_job(session, arena_format(arena, "emit --kb=%d", ENOUGH_OUTPUT_KB));

        /* Source would fare no better with a service that is silent, or never started. */
        if (is_whole(native) || native->overran ||
            (target_can(target, CAN_TAKE_REQUESTS) && !json_first(native->client.replies)))
            return "";
    }
    if (!find_runtime(session, target))
        return "";

    cJSON *found = arena_own(arena, cJSON_CreateObject());
    cJSON_AddStringToObject(found, "sink", target->runtime.sink);
    cJSON_AddItemToObject(found, "syntax", strings_to_json(target->runtime.syntax));
    cJSON_AddItemToObject(found, "refused", strings_to_json(target->runtime.refused));
    cJSON_AddNumberToObject(found, "patience", target->runtime.patience);
    cJSON_AddNumberToObject(found, "budget", (double)target->runtime.budget);
    cJSON_AddBoolToObject(found, "escaped", target->runtime.escaped);
    cJSON_AddBoolToObject(found, "permissions", target->runtime.has_permissions);
    return value_text(arena, found);
}

/* The system's own comes first, since another may be a wrapper that starts slowly. */
static struct strings find_interpreter(struct arena *arena, enum language language)
{
    static const char *const commands[][2] = {
        [LANGUAGE_PYTHON] = {"python3 -I", "python -I"},
        [LANGUAGE_JAVASCRIPT] = {"node", "deno run --quiet --allow-all"}};
    const char *search = arena_format(arena, "/usr/bin:%s", getenv("PATH") ? getenv("PATH") : "");

    for (size_t i = 0; i < COUNT_OF(commands[language]); i++) {
        struct strings words = strings_split(arena, commands[language][i], " ");
        const char *path = path_find_program(arena, words.items[0], search);

        if (path && (words.items[0] = path_real(arena, path)))
            return words;
    }
    return (struct strings){0};
}

void campaign_scout_runtime(struct campaign *campaign)
{
    struct arena *arena = campaign->arena;
    struct target *target = &campaign->target;
    struct problem problem;

    if (target_can(target, CAN_RUN_PROGRAMS) || target->language == LANGUAGE_SH)
        return;
    target->runtime = source_plain_runtime(arena, campaign->installation.share, target->language);

    const char *answer = campaign->dry_run || campaign_obstacle(campaign, NULL)
                             ? NULL
                             : worker_visit(campaign, scout, &problem);
    const cJSON *found = answer && *answer ? arena_own(arena, cJSON_Parse(answer)) : NULL;
    if (found) {
        target_use_source(target);
        target->runtime = (struct runtime){json_text(found, "sink", ""),
                                           strings_from_json(arena, json_get(found, "syntax")),
                                           strings_from_json(arena, json_get(found, "refused")),
                                           (int)json_integer(found, "patience", 0),
                                           json_integer(found, "budget", 0),
                                           json_flag(found, "escaped", false),
                                           json_flag(found, "permissions", false)};
    }
    if (!target_can(target, CAN_RUN_SOURCE))
        return;
    target->interpreter = find_interpreter(arena, target->language);
    if (target->interpreter.count && campaign->layout.site.kind->disposable)
        layout_provide(arena, &campaign->layout, USE_RUN, target->interpreter.items[0]);
}

const char *campaign_lacks_interpreter(const struct campaign *campaign)
{
    if (!target_can(&campaign->target, CAN_RUN_SOURCE) || campaign->target.interpreter.count)
        return NULL;
    return campaign->target.language == LANGUAGE_PYTHON
               ? "the control needs a plain interpreter, and python3 is not on the PATH. To "
                 "install it: apt install python3"
               : "the control needs a plain interpreter, and neither node nor deno is on the PATH. "
                 "To install one: apt install nodejs";
}
