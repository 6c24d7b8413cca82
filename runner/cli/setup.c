#include "runner/cli/setup.h"

#include "runner/range/build.h"
#include "runner/report/evidence.h"

static int take_globs(struct invocation *invocation, const struct campaign *campaign,
                      const char *option, struct strings *globs)
{
    struct strings lists = cli_values(invocation, option);
    const char *nearest = NULL;

    *globs = strings_split(invocation->arena, strings_join(invocation->arena, lists, ","), ", ");
    if (lists.count && !globs->count)
        return problem_set(&invocation->problem, -EINVAL, "%s names no check", option);
    STRINGS_EACH (glob, *globs)
        if (!catalogue_matches(&campaign->catalogue, glob, &nearest))
            return problem_set(&invocation->problem, -ENOENT,
                               "%s: no check matches \"%.80s\"; did you mean \"%s\"?", option, glob,
                               nearest);
    return 0;
}

int setup_checks(struct invocation *invocation, struct campaign *campaign)
{
    struct strings only = {0};
    struct strings skip = {0};

    *campaign = (struct campaign){.arena = invocation->arena,
                                  .installation = invocation->installation,
                                  .repeat = 1,
                                  .layout.site = site_range};
    if (campaign_load_checks(campaign, cli_values(invocation, "--checks"), &invocation->problem) <
            0 ||
        take_globs(invocation, campaign, "--only", &only) < 0 ||
        take_globs(invocation, campaign, "--skip", &skip) < 0)
        return -EINVAL;
    campaign_select(campaign, only, skip);
    return campaign->count
               ? 0
               : problem_set(&invocation->problem, -EINVAL, "--skip leaves no check to run");
}

static int load_plan(struct invocation *invocation, struct campaign *campaign, const char *folder,
                     const char *name)
{
    return plan_load_named(invocation->arena, &invocation->installation, folder, name,
                           &campaign->catalogue, &campaign->plan, &invocation->problem);
}

static int load_target(struct invocation *invocation, struct campaign *campaign)
{
    const char *name = cli_value(invocation, "--target", NULL);
    const char *folder = ".";

    if (!name && invocation->rest.count) {
        campaign->target = target_from_command(invocation->arena, invocation->rest);
        return 0;
    }
    if (!name && campaign->plan.target) {
        name = campaign->plan.target;
        folder = path_folder(invocation->arena, campaign->plan.document.name);
    }
    return target_load(invocation->arena, &invocation->installation, folder,
                       name ? name : TARGET_BUILT_IN, &campaign->target, &invocation->problem);
}

static void remember_arguments(const struct invocation *invocation, struct campaign *campaign)
{
    static const char *const kept[] = {"--plan",      "--target",  "--set",   "--checks",
                                       "--repeat",    "--cgroups", "--live",  "--decoy-address",
                                       "--intrusive", "--seed",    "--source"};

    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        struct strings values = cli_values(invocation, kept[i]);

        STRINGS_EACH (value, values) {
            strings_add(invocation->arena, &campaign->again, kept[i]);
            if (*value)
                strings_add(invocation->arena, &campaign->again, value);
        }
    }
    if (invocation->rest.count)
        strings_add(invocation->arena, &campaign->again, "--");
    strings_add_all(invocation->arena, &campaign->again, invocation->rest);
}

int setup_plan(struct invocation *invocation, struct campaign *campaign)
{
    const char *shipped = path_from(invocation->arena, invocation->installation.share, "plans");

    campaign->plan_given = cli_has(invocation, "--plan");
    return load_plan(invocation, campaign, campaign->plan_given ? "." : shipped,
                     cli_value(invocation, "--plan", "default.json"));
}

int setup_plan_and_target(struct invocation *invocation, struct campaign *campaign)
{
    const char *plan = cli_value(invocation, "--plan", NULL);
    bool named = cli_has(invocation, "--target");

    campaign->plan_given = plan != NULL;
    remember_arguments(invocation, campaign);

    int result = plan ? load_plan(invocation, campaign, ".", plan) : 0;
    if (result == 0)
        result = load_target(invocation, campaign);
    if (result == 0 && named && invocation->rest.count &&
        !target_can(&campaign->target, CAN_BE_DESCRIBED))
        return problem_set(&invocation->problem, -EINVAL,
                           "give --target or a command after --, not both");
    if (result == 0)
        result = target_set(invocation->arena, &campaign->target, cli_values(invocation, "--set"),
                            named ? invocation->rest : (struct strings){0}, &invocation->problem);
    if (result == 0 && cli_has(invocation, "--source"))
        result = target_choose_source(&campaign->target, cli_value(invocation, "--source", ""),
                                      &invocation->problem);
    if (result < 0 || plan)
        return result;
    plan = json_text(campaign->target.document.root, "plan", NULL);
    return load_plan(invocation, campaign,
                     plan ? campaign->target.folder
                          : path_from(invocation->arena, invocation->installation.share, "plans"),
                     plan ? plan : "default.json");
}

static void keep_evidence(const struct campaign *campaign, const cJSON *entry,
                          const cJSON *launches)
{
    evidence_add_check(campaign->context, entry, launches);
}

void setup_keep_evidence(struct campaign *campaign, struct evidence *evidence)
{
    campaign->keep_evidence = keep_evidence;
    campaign->context = evidence;
}
