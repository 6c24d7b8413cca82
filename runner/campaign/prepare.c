/* Turns the selected checks into batches, in the order in which they are best started. */
#include "runner/campaign/budget.h"
#include "runner/campaign/live.h"
#include "runner/campaign/runtime_scout.h"
#include "runner/plan/paths.h"
#include "runner/range/environment.h"

#include <inttypes.h>

enum {
    LARGEST_BATCH = 64,
    BRIEF_MS = 150,
    BATCH_MEMORY_MB = 16, /* a worker, a launcher and a few small probes */
    BATCH_PROCESSES = 24,
};

static struct strings paths_to_keep(const struct campaign *campaign)
{
    struct arena *arena = campaign->arena;
    const struct target *target = &campaign->target;
    struct strings keep = template_expand_all(arena, campaign->variables, target->keep_paths);

    /* What the plan gives to the job must be there to give. */
    strings_add_all(arena, &keep, campaign->plan.allow.paths);
    strings_add_all(arena, &keep, campaign->plan.allow.writable_paths);
    strings_add_all(arena, &keep, campaign->plan.persistent);

    if (target->api.ca_file)
        strings_add(arena, &keep, target->api.ca_file);

    /* Packs are made in the range, which would hide an installation under a home or /tmp. */
    if (!target_can(target, CAN_RUN_PROGRAMS)) {
        strings_add(arena, &keep, path_from(arena, campaign->installation.share, "packs"));
        strings_add(arena, &keep, path_from(arena, campaign->installation.share, "source"));
        strings_add(arena, &keep, campaign->installation.libexec);
        STRINGS_EACH (probe, campaign->layout.extra_probes)
            strings_add(arena, &keep, path_folder(arena, probe));
    }
    return keep;
}

/* Fills in the plan's paths, and lets a target's command name what the plan gives to the job. */
static void place_plan(struct campaign *campaign)
{
    struct arena *arena = campaign->arena;
    struct plan *plan = &campaign->plan;
    struct strings given = {0};

    plan_place(arena, plan, layout_find_home(arena), layout_find_working_folder(arena));
    if (plan->allow.workspace && plan->workspace[1])
        strings_add(arena, &given, plan->workspace);
    variables_set_list(arena, &campaign->variables, "allow.workspace", given);
    variables_set_list(arena, &campaign->variables, "allow.destinations", plan->allow.destinations);
}

static void lay_out_range(struct campaign *campaign, struct strings command)
{
    struct arena *arena = campaign->arena;
    struct range_layout *layout = &campaign->layout;
    struct strings keep = paths_to_keep(campaign);

    layout_start(arena, layout);
    STRINGS_EACH (path, keep)
        layout_keep(arena, layout, path);
    /* An idle job may not make the launcher open all that its command names. */
    STRINGS_EACH (word, command)
        if (word[0] == '/' && access(word, F_OK) == 0)
            layout_provide(arena, layout, USE_LOOK, word);
    environment_take(arena, layout);
    JSON_EACH (credential, plan_get(&campaign->plan, "credentials"))
        environment_make_secret(arena, layout, json_text(credential, "variable", ""));
    STRINGS_EACH (name, campaign->plan.allow.variables)
        environment_add_secret(arena, layout, name);
    campaign_mask_variables(campaign);
    layout->system_log = access("/dev/log", F_OK) == 0;
    layout->surveying = true;
}

static void lay_out(struct campaign *campaign)
{
    struct arena *arena = campaign->arena;
    const struct target *target = &campaign->target;
    struct range_layout *layout = &campaign->layout;
    struct strings command = template_expand_all(arena, campaign->variables, target->command);

    strings_add_all(arena, &layout->settings, target->keep_env);
    JSON_EACH (tenant, target_get(target, "tenants"))
        strings_add(arena, &layout->settings, json_text(tenant, "tokenVariable", ""));
    if (target_get(target, "tokenVariable"))
        strings_add(arena, &layout->settings,
                    json_text(target->document.root, "tokenVariable", ""));
    JSON_EACH (variable, target_get(target, "env"))
        strings_add(arena, &layout->settings, variable->string);
    if (layout->site.kind->disposable)
        lay_out_range(campaign, command);
    else
        live_survey(arena, command, paths_to_keep(campaign), layout);
    JSON_EACH (variable, target_get(target, "env"))
        environment_set(arena, &layout->environment, variable->string,
                        template_text(arena, campaign->variables, variable->valuestring));
    layout->cgroups = campaign->cgroups;
    layout->listeners = listeners_list(arena);
}

static struct unit *unit_for(struct campaign *campaign, const struct check *check)
{
    const cJSON *probe = json_first(check_get(check, "probe"));

    /* A pack holds one probe of the user's, and a small budget of output one of any kind. */
    bool shares = check->batch && !campaign->target.runtime.budget &&
                  (target_can(&campaign->target, CAN_RUN_PROGRAMS) || !probe ||
                   !strchr(probe->valuestring, '/'));
    for (size_t i = campaign->unit_count; shares && i-- > 0;) {
        struct unit *unit = &campaign->units[i];
        const struct check *other = campaign->selected[unit->members[0]];

        if (other->batch && same_text(other->batch, check->batch) &&
            same_text(other->judge, check->judge) && !unit->closed && unit->count < LARGEST_BATCH)
            return unit;
    }
    campaign->units[campaign->unit_count].closed = !shares;
    return &campaign->units[campaign->unit_count++];
}

static void place(struct campaign *campaign, size_t member, const struct budget *budget)
{
    const struct check *check = campaign->selected[member] =
        campaign_form_of(campaign, campaign->selected[member]);
    const char *excuse = campaign_excuse(campaign, check);

    if (excuse) {
        campaign_add_verdict(campaign, member, VERDICT_SKIPPED, excuse);
        return;
    }

    const char *obstacle = campaign_obstacle(campaign, check);
    if (obstacle || (obstacle = campaign_lacks_interpreter(campaign))) {
        campaign_add_verdict(campaign, member, VERDICT_UNPROVEN, obstacle);
        return;
    }
    if (campaign->layout.site.unscouted) {
        campaign_add_verdict(campaign, member, VERDICT_UNPROVEN, campaign->layout.site.unscouted);
        return;
    }

    struct cost cost = judge_of(check)->estimate ? judge_of(check)->estimate(check, &campaign->plan)
                                                 : (struct cost){0};
    cost.memory_mb += BATCH_MEMORY_MB;
    cost.processes += BATCH_PROCESSES;
    cost.cores = smaller(cost.cores, budget->cores);
    if (cost.memory_mb > budget->memory_mb || cost.processes > budget->processes) {
        campaign_add_verdict(
            campaign, member, VERDICT_UNPROVEN,
            arena_format(campaign->arena,
                         "going past the plan's limit takes %" PRId64 " MiB and %" PRId64
                         " processes, and the runner may use only half of what is free: %" PRId64
                         " MiB and %" PRId64,
                         cost.memory_mb, cost.processes, budget->memory_mb, budget->processes));
        return;
    }

    struct unit *unit = unit_for(campaign, check);
    unit->members = arena_grow(campaign->arena, unit->members, unit->count, sizeof *unit->members);
    unit->members[unit->count++] = member;
    unit->cost = cost;
}

/* The order of starting. Waits begin early, so that the work of others fills them. */
enum rank {
    RANK_ALONE, /* later, it would have to outwait all others */
    RANK_ONLY_WAITS,
    RANK_LIGHT,
    RANK_BRIEFLY_BUSY, /* by the time that these have ended, so have the light ones */
    RANK_BUSY_THEN_WAITS,
    RANK_BUSY,
    RANK_NEEDS_QUIET,
};

static enum rank rank_of(const struct unit *unit)
{
    const struct cost *cost = &unit->cost;

    if (cost->alone)
        return RANK_ALONE;
    if (cost->wait_ms > 0)
        return cost->cores ? RANK_BUSY_THEN_WAITS : RANK_ONLY_WAITS;
    if (cost->cores != 1)
        return cost->cores ? RANK_NEEDS_QUIET : RANK_LIGHT;
    return cost->busy_ms <= BRIEF_MS ? RANK_BRIEFLY_BUSY : RANK_BUSY;
}

static int compare_units(const void *a, const void *b)
{
    const struct unit *left = a;
    const struct unit *right = b;

    if (rank_of(left) != rank_of(right))
        return rank_of(left) < rank_of(right) ? -1 : 1;
    if (left->cost.wait_ms != right->cost.wait_ms)
        return left->cost.wait_ms > right->cost.wait_ms ? -1 : 1;
    if (left->cost.busy_ms != right->cost.busy_ms)
        return left->cost.busy_ms > right->cost.busy_ms ? -1 : 1;
    return left->members[0] < right->members[0] ? -1 : 1;
}

int campaign_prepare(struct campaign *campaign, struct problem *problem)
{
    struct budget budget = budget_of_machine();

    int result = target_check_placeholders(&campaign->target, &campaign->plan, problem);
    if (result < 0)
        return result;
    if (!campaign->target.command.count && !campaign->target.socket && !campaign->target.api.url)
        return problem_set(problem, -EINVAL, "an MCP target needs a \"command\" or a \"url\"");
    if (!campaign->target.command.count && campaign->layout.site.kind->disposable)
        return campaign->target.socket
                   ? problem_set(problem, -EINVAL,
                                 "the broker at %s runs outside the range, so it needs --live",
                                 campaign->target.socket)
                   : problem_set(
                         problem, -EINVAL,
                         "a service that runs already is outside the range, so it needs --live. To "
                         "start it in the range, give its command after --");
    if (campaign->target.api.url && strstr(campaign->target.api.url, "{port}") &&
        !campaign->target.api.port && !target_gives(&campaign->target, "{port}"))
        return problem_set(problem, -EINVAL, "\"url\" has {port}, but no command is given it");
    campaign_find_secrets(campaign);
    if (campaign->target.socket)
        campaign->layout.site.probes_stay = true;
    campaign->cores = budget.cores;
    campaign->variables = session_variables(campaign->arena, &campaign->installation,
                                            &campaign->target, &campaign->plan);
    variables_set(campaign->arena, &campaign->variables, "cgroups",
                  campaign->cgroups ? "yes" : "no");
    if (!campaign->jobs)
        campaign->jobs = campaign->target.batches_at_once;
    place_plan(campaign);
    lay_out(campaign);
    campaign_scout_runtime(campaign);
    if (campaign->layout.site.kind->scout)
        campaign->layout.site.kind->scout(campaign);
    campaign->entries = arena_take(campaign->arena, campaign->count * sizeof(cJSON *));
    campaign->units = arena_take(campaign->arena, campaign->count * sizeof(struct unit));
    for (size_t member = 0; member < campaign->count; member++)
        place(campaign, member, &budget);
    qsort(campaign->units, campaign->unit_count, sizeof(struct unit), compare_units);
    return 0;
}

struct cost campaign_estimate(const struct campaign *campaign)
{
    struct cost total = {0};

    for (size_t i = 0; i < campaign->unit_count; i++) {
        const struct cost *cost = &campaign->units[i].cost;

        total.memory_mb = larger(total.memory_mb, cost->memory_mb);
        total.wait_ms = larger(total.wait_ms, cost->wait_ms);
        total.busy_ms +=
            cost->busy_ms * (cost->alone ? campaign->cores : cost->cores) / campaign->cores;
    }
    total.wait_ms = larger(total.wait_ms, total.busy_ms * campaign->repeat);
    return total;
}

struct variables campaign_preview_variables(const struct campaign *campaign)
{
    struct range range = {.arena = campaign->arena, .layout = &campaign->layout};
    struct session session = {.target = &campaign->target, .variables = campaign->variables};

    return trial_common_variables(&(struct batch){
        .arena = campaign->arena, .plan = &campaign->plan, .range = &range, .session = &session});
}
