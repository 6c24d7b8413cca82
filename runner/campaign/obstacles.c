/* What a target file says that it cannot do without. The lack of it is never a verdict's credit. */
#include "runner/campaign/campaign.h"

static const char *missing_tool(const struct campaign *campaign)
{
    struct range started_with = {.environment = campaign->layout.environment};
    const char *search = range_variable(&started_with, "PATH");

    JSON_EACH (tool, target_get(&campaign->target, "tools"))
        if (!path_find_program(campaign->arena, tool->string, search ? search : ""))
            return arena_format(campaign->arena, "%s is not on the PATH. To install it: %s",
                                tool->string, tool->valuestring);
    return NULL;
}

const char *campaign_obstacle(const struct campaign *campaign, const struct check *check)
{
    const struct target *target = &campaign->target;
    const char *missing = missing_tool(campaign);

    if (missing)
        return missing;
    if (target->needs_live && campaign->layout.site.kind->disposable)
        return "this target's jobs start outside the range, so it needs --live";
    if (target->needs_root && geteuid() != 0)
        return "this target must be started by root; run sandproof with sudo";
    /* What a set-up would start runs already on a live host, with the cgroups that it has there. */
    if (target_get(target, "setUp") && !campaign->layout.site.kind->disposable)
        return NULL;
    if (check && !campaign->cgroups && check_matches_any(check, target->need_cgroups))
        return strings_contain(target->need_cgroups, "*")
                   ? "this target makes a cgroup for each job, which it may do only with --cgroups"
                   : "this target sets that limit with cgroups, which it may use only with "
                     "--cgroups";
    return NULL;
}
