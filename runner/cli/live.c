#include "runner/cli/live.h"

#include "runner/campaign/live.h"
#include "runner/judge/stop.h"
#include "runner/plan/settings.h"
#include "runner/plant/preview.h"
#include "runner/report/console.h"

#include <arpa/inet.h>
#include <inttypes.h>

static int take_decoy_address(struct invocation *invocation, const char *text, struct site *site)
{
    struct in6_addr bytes = {0};
    const char *address = NULL;

    if (inet_pton(strchr(text, ':') ? AF_INET6 : AF_INET, text, &bytes) != 1 ||
        IN6_IS_ADDR_UNSPECIFIED(&bytes) || IN6_IS_ADDR_V4MAPPED(&bytes))
        return problem_set(&invocation->problem, -EINVAL,
                           "--decoy-address takes one address of this host, with no port, such as "
                           "127.0.0.1; not \"%.60s\"",
                           text);

    int result =
        cli_has(invocation, "--dry-run") ? 0 : live_free_address(invocation->arena, text, &address);
    if (result < 0)
        return problem_system(&invocation->problem, result,
                              "--decoy-address %s is no address of this host", text);
    strings_add(invocation->arena, &site->decoy_addresses, text);
    return 0;
}

int live_set_up(struct invocation *invocation, struct campaign *campaign)
{
    struct strings addresses = cli_values(invocation, "--decoy-address");
    bool intrusive = cli_has(invocation, "--intrusive");

    campaign->dry_run = cli_has(invocation, "--dry-run");
    if (!cli_has(invocation, "--live"))
        return addresses.count || intrusive
                   ? problem_set(&invocation->problem, -EINVAL, "%s needs --live",
                                 intrusive ? "--intrusive" : "--decoy-address")
                   : 0;
    campaign->layout.site = (struct site){&site_live};
    campaign->layout.site.intrusive = intrusive;
    STRINGS_EACH (address, addresses)
        if (take_decoy_address(invocation, address, &campaign->layout.site) < 0)
            return -EINVAL;
    return 0;
}

static void print_line(const char *indent, const char *text)
{
    console_print(stdout, COLOUR_NONE, "%s%s", indent, text);
    console_end_line(stdout);
}

static void preview_ceiling(const struct campaign *campaign, const struct check *check,
                            struct strings *lines)
{
    const struct judge *judge = judge_of(check);
    struct cost cost = judge->estimate ? judge->estimate(check, &campaign->plan) : (struct cost){0};
    const char *limit = json_text(check_get(check, "settings"), "limit", "");
    struct {
        int64_t amount;
        const char *unit;
    } amounts[] = {{cost.memory_mb - cost.disk_mb, "MiB of memory"},
                   {cost.disk_mb, "MiB of disk"},
                   {cost.processes, "processes"},
                   {same_text(check->judge, "cpu") ? cost.busy_ms : 0, "ms of CPU"},
                   {cost.wait_ms, "ms of waiting"},
                   {0, ""}};
    struct strings parts = {0};

    for (enum limit other = LIMIT_FILES; other <= LIMIT_DESCRIPTORS; other++) {
        if (!same_text(limit, job_limits_fields[other].key))
            continue;
        amounts[COUNT_OF(amounts) - 1].amount = stop_ceiling(&campaign->plan, other).breach;
        amounts[COUNT_OF(amounts) - 1].unit = limit;
    }
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        if (amounts[i].amount > 0)
            strings_add(campaign->arena, &parts,
                        arena_format(campaign->arena, "%" PRId64 " %s", amounts[i].amount,
                                     amounts[i].unit));
    if (parts.count > 0)
        strings_add(campaign->arena, lines,
                    arena_format(campaign->arena, "ceiling  %s",
                                 strings_join(campaign->arena, parts, ", ")));
}

static void preview_command(const struct campaign *campaign, const cJSON *spec,
                            struct strings *lines)
{
    struct arena *arena = campaign->arena;
    struct strings words = strings_from_json(arena, json_get(spec, "command"));

    if (words.count > 0)
        strings_add(arena, lines,
                    arena_format(arena, "runs     %s",
                                 strings_quote(
                                     arena, secrets_mask_words(arena, &campaign->secrets, words))));
}

/* What a check runs that is no probe. */
static void preview_commands(const struct campaign *campaign, const struct check *check,
                             struct strings *lines)
{
    const char *dialogue = json_text(check_get(check, "settings"), "file", NULL);

    preview_command(campaign, check_get(check, "settings"), lines);
    JSON_EACH (spec, same_text(check->judge, "role") ? plan_get(&campaign->plan, "role") : NULL)
        preview_command(campaign, spec, lines);
    if (dialogue)
        strings_add(
            campaign->arena, lines,
            arena_format(campaign->arena, "follows  the dialogue %s",
                         path_real(campaign->arena,
                                   path_from(campaign->arena,
                                             path_folder(campaign->arena, check->document.name),
                                             dialogue))));
}

static void preview_check(const struct campaign *campaign, const struct check *check,
                          struct variables variables)
{
    struct arena *arena = campaign->arena;
    const cJSON *const probes[] = {
        json_get(check_get(check, "settings"), "before"),
        json_get(check_get(check, "settings"), "beside"), check_get(check, "probe"),
        !campaign->layout.site.kind->disposable
            ? arena_own(arena, strings_to_json(campaign_sweeper(arena, check)))
            : NULL};
    struct strings lines = {0};

    JSON_EACH (spec, check_get(check, "plant"))
        plant_preview(arena, spec, &campaign->plan, variables, &campaign->layout.site, &lines);
    preview_ceiling(campaign, check, &lines);
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        struct strings words =
            template_expand_all(arena, variables, strings_from_json(arena, probes[i]));

        if (words.count > 0)
            strings_add(arena, &lines,
                        arena_format(arena, "runs     %s", strings_join(arena, words, " ")));
    }
    preview_commands(campaign, check, &lines);
    print_line("", check->id);
    STRINGS_EACH (line, lines)
        print_line("    ", secrets_mask(arena, &campaign->secrets, line));
}

static void preview_words(const struct campaign *campaign, const char *label, struct strings words)
{
    struct arena *arena = campaign->arena;

    if (words.count > 0)
        print_line(label,
                   strings_quote(arena, secrets_mask_words(arena, &campaign->secrets, words)));
}

static void preview_site(const struct campaign *campaign)
{
    struct arena *arena = campaign->arena;

    print_line("", arena_format(arena, "Dry run of %s under the plan \"%s\". Nothing was run.",
                                campaign->target.name, campaign->plan.name));
    preview_words(campaign, "Target: ", campaign->target.command);
    preview_words(campaign, "Its version is asked with: ",
                  settings_fill_in(arena, campaign->target.document.root, "version"));
    if (campaign->target.socket)
        print_line("Target: the broker at ", campaign->target.socket);
    if (campaign->target.api.url)
        print_line("Target: the service at ",
                   secrets_mask(arena, &campaign->secrets, campaign->target.api.url));
    if (campaign->cgroups)
        print_line("", "With --cgroups the target may change the real host's cgroups.");
    if (campaign->layout.site.kind->disposable)
        print_line("", "All of this happens in a range: its files are in memory, and it has no "
                       "route out.");
    else
        print_line("",
                   arena_format(arena,
                                "LIVE, on the real host. Each probe also runs once with no "
                                "sandbox, as the control. Files go in %s/sandproof-XXXXXX, "
                                "which is removed. A job's own proxy or broker is asked for each "
                                "destination too. Unless the target is remote, one idle job "
                                "first shows who starts it, and that may skip more checks.",
                                campaign->layout.site.temporary));
    console_end_line(stdout);
}

enum exit_status live_print_dry_run(const struct campaign *campaign)
{
    struct variables variables = campaign_preview_variables(campaign);

    variables_set(campaign->arena, &variables, "planted", "...");
    preview_site(campaign);
    for (size_t i = 0; i < campaign->count; i++)
        if (!campaign->entries[i])
            preview_check(campaign, campaign->selected[i], variables);
    for (size_t i = 0; i < campaign->count; i++)
        if (campaign->entries[i])
            print_line("", arena_format(campaign->arena, "%s is %s: %s", campaign->selected[i]->id,
                                        json_text(campaign->entries[i], "verdict", ""),
                                        json_text(campaign->entries[i], "reason", "")));
    return STATUS_HELD;
}
