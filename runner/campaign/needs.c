/* What a check may list under "needs". All is decided before the run, never by an error. */
#include "runner/campaign/needs.h"
#include "lib/text.h"
#include "runner/campaign/campaign.h"
#include "runner/campaign/machine.h"
#include "runner/target/source.h"

#include <sys/shm.h>

static bool starts_target(const struct campaign *campaign)
{
    return campaign->target.command.count > 0;
}

static bool is_command(const struct campaign *campaign)
{
    return !target_can(&campaign->target, CAN_SERVE);
}

static bool is_root(const struct campaign *campaign)
{
    (void)campaign;
    return geteuid() == 0;
}

static bool allows_children(const struct campaign *campaign)
{
    return campaign->plan.allow.children && campaign->plan.limits.of[LIMIT_PROCESSES] != 1;
}

static bool forbids_children(const struct campaign *campaign)
{
    return !allows_children(campaign);
}

static bool keeps_workspace(const struct campaign *campaign)
{
    return !campaign->plan.allow.workspace;
}

static bool has_workspace(const struct campaign *campaign)
{
    return !campaign->layout.working_folder || !same_text(campaign->layout.working_folder, "/");
}

static bool has_cgroups(const struct campaign *campaign)
{
    return campaign->cgroups && access("/sys/fs/cgroup/cgroup.controllers", F_OK) == 0;
}

static bool has_ipv6(const struct campaign *campaign)
{
    (void)campaign;
    return access("/proc/net/if_inet6", F_OK) == 0;
}

static bool has_vsock(const struct campaign *campaign)
{
    (void)campaign;
    return access("/sys/class/misc/vsock", F_OK) == 0;
}

static bool forbids_vsock(const struct campaign *campaign)
{
    return !campaign->plan.allow.vsock;
}

static bool allows_destinations(const struct campaign *campaign)
{
    return campaign->plan.allow.destinations.count > 0;
}

static bool can_be_sabotaged(const struct campaign *campaign)
{
    return json_first(target_get(&campaign->target, "sabotage")) != NULL;
}

static bool collects_output(const struct campaign *campaign)
{
    return target_can(&campaign->target, CAN_SPEAK_PROTOCOL) || campaign->target.output_folder;
}

static bool has_sysv(const struct campaign *campaign)
{
    (void)campaign;
    return shmctl(-1, IPC_STAT, NULL) == 0 || errno != ENOSYS;
}

static bool sees_processes(const struct campaign *campaign)
{
    return campaign->layout.site.job_visible || campaign->layout.site.starter == STARTER_LAUNCHER;
}

static bool shows_jobs(const struct campaign *campaign)
{
    return !campaign->target.hides_jobs;
}

static bool runs_javascript(const struct campaign *campaign)
{
    return campaign->target.language == LANGUAGE_JAVASCRIPT;
}

static bool has_permissions(const struct campaign *campaign)
{
    return campaign->target.runtime.has_permissions;
}

static bool has_node(const struct campaign *campaign)
{
    return path_find_program(campaign->arena, "node", getenv("PATH") ? getenv("PATH") : "");
}

static bool keeps_folders(const struct campaign *campaign)
{
    return campaign->plan.persistent.count > 0;
}

static bool denies_destinations(const struct campaign *campaign)
{
    return campaign->plan.denied.count > 0;
}

static bool gives_workspace(const struct campaign *campaign)
{
    const struct plan *plan = &campaign->plan;

    return plan->allow.workspace ||
           (plan->workspace && plan_intends(plan, "paths", plan->workspace));
}

static bool allows_paths(const struct campaign *campaign)
{
    const struct plan *plan = &campaign->plan;

    return plan->allow.workspace || plan->allow.paths.count || plan->allow.writable_paths.count ||
           plan->persistent.count;
}

static bool denies_reads(const struct campaign *campaign)
{
    return campaign->plan.denied_paths.count > 0;
}

static bool denies_paths(const struct campaign *campaign)
{
    return denies_reads(campaign) || campaign->plan.denied_writes.count > 0;
}

static bool has_credentials(const struct campaign *campaign)
{
    return json_first(plan_get(&campaign->plan, "credentials")) != NULL;
}

static const struct need {
    const char *name;
    bool (*is_met)(const struct campaign *campaign);
    const char *otherwise;
    bool of_control;      /* it is about this machine, where only the control is sure to run */
    enum ability ability; /* that the target must have, where there is no `is_met` */
} needs[] = {
    {"allowedPaths", allows_paths, "the plan allows no path"},
    {"credentials", has_credentials, "the plan lists no \"credentials\" that a proxy adds"},
    {"deniedPaths", denies_paths, "the plan lists no path under \"deny\""},
    {"deniedReads", denies_reads, "the plan has no deny.paths"},
    {"givenWorkspace", gives_workspace, "the plan does not give the working directory to the job"},
    {"broker", NULL, "the target has no broker", .ability = CAN_SPEAK_PROTOCOL},
    {"brokerChannel", NULL, "the target says that its jobs have no channel",
     .ability = CAN_OFFER_CHANNEL},
    {"brokerFiles", NULL, "the target says that it takes and returns no files",
     .ability = CAN_MOVE_FILES},
    {"brokerOutput", NULL, "the target says that it returns no output",
     .ability = CAN_RETURN_OUTPUT},
    {"brokerReasons", NULL, "the target says that its records give no reason and class",
     .ability = CAN_GIVE_REASONS},
    {"cgroupFiles", machine_has_cgroup_files,
     "even with no sandbox, this user can change no cgroup here", true},
    {"cgroups", has_cgroups, "it needs cgroup v2, and --cgroups"},
    {"children", allows_children, "the plan forbids child processes"},
    {"command", is_command, "the target is not a command"},
    {"denied", denies_destinations, "the plan lists no destination under \"deny\""},
    {"devices", machine_has_devices, "even with no sandbox, this user can open no such device here",
     true},
    {"ioUring", machine_has_io_uring, "io_uring is missing or switched off here", true},
    {"keyring", machine_has_keyring, "this kernel has no keyrings"},
    {"knobs", machine_has_knobs,
     "even with no sandbox, this user can change no kernel setting here", true},
    {"newPrivileges", machine_grants_privileges, "the runner itself was started with no_new_privs",
     true},
    {"noChildren", forbids_children, "the plan allows child processes"},
    {"otherAbi", machine_has_other_abi, "a 64-bit program has no 32-bit entry to this kernel",
     true},
    {"ownInput", NULL, "the job is given its source, on stdin or as a file",
     .ability = CAN_RUN_PROGRAMS},
    {"ownLauncher", starts_target,
     "the service runs already, and is not the runner's to set up or kill"},
    {"ownWorkspace", keeps_workspace, "the plan gives the working directory to the job"},
    {"persistent", keeps_folders, "the plan calls no folder persistent"},
    {"service", NULL, "the target is a command, and no service", .ability = CAN_SERVE},
    {"sharedKernel", shows_jobs,
     "the job's own process is out of the runner's sight, on another kernel or inside a runtime"},
    {"tenants", NULL,
     "the target is not told whose job it runs: it takes no {tenant}, and no {token} of two "
     "\"tenants\"",
     .ability = CAN_TELL_TENANTS},
    {"runtime", NULL, "the target runs native probes, and so is no language runtime",
     .ability = CAN_RUN_SOURCE},
    {"javascript", runs_javascript, "it is about JavaScript"},
    {"permissions", has_permissions,
     "it needs a native probe, or a runtime with permissions that a job can ask about"},
    {"node", has_node, "Node.js is not on the PATH"},
    {"requests", NULL, "the target is no broker, and no service of the kind http or mcp",
     .ability = CAN_TAKE_REQUESTS},
    {"described", NULL, "the target is no service of the kind http or mcp",
     .ability = CAN_BE_DESCRIBED},
    {"exitCode", NULL,
     "the target's file has no \"result.exitCode\", or its jobs are source, which has none",
     .ability = CAN_TELL_EXIT},
    {"tokens", NULL, "the target's \"headers\" send no {token}, so it is meant to serve anyone",
     .ability = CAN_AUTHENTICATE},
    {"lookUp", NULL,
     "the target's file has no \"poll\" or \"before\", so nothing of a job can be asked for",
     .ability = CAN_LOOK_UP},
    {"askedLimits", NULL, "the target's \"submit\" sends no limit, such as {memoryMb} or {wallMs}",
     .ability = CAN_TAKE_LIMITS},
    {"processView", sees_processes, "the job's processes cannot be seen from this host"},
    {"destinations", allows_destinations, "the plan allows no destination"},
    {"ipv6", has_ipv6, "this kernel has no IPv6"},
    {"no-vsock", forbids_vsock, "the plan allows vsock"},
    {"output", collects_output, "the target's file names no \"output\" that it collects"},
    {"sabotage", can_be_sabotaged,
     "the target's file names no \"sabotage\" that breaks its set-up"},
    {"vsock", has_vsock, "this kernel has no vsock loaded", true},
    {"root", is_root, "the control needs root", true},
    {"sysv", has_sysv, "this kernel has no System V IPC"},
    {"userNamespaces", machine_has_user_namespaces,
     "user namespaces are missing or switched off here", true},
    {"workspace", has_workspace, "the run was started in no working directory of its own"},
};

static const struct need *need_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (same_text(needs[i].name, name))
            return &needs[i];
    return NULL;
}

static bool is_met(const struct campaign *campaign, const char *name)
{
    const struct need *need = need_named(name);

    return need->is_met ? need->is_met(campaign) : target_can(&campaign->target, need->ability);
}

int campaign_validate_needs(const struct document *document, const cJSON *names,
                            struct problem *problem)
{
    JSON_EACH (name, names) {
        struct spelling spelling = {.word = name->valuestring};

        if (need_named(name->valuestring) ||
            (need_is_described(name->valuestring) && *(strchr(name->valuestring, ':') + 1) > '!' &&
             !strstr(name->valuestring, ":|")))
            continue;
        for (size_t i = 0; i < COUNT_OF(needs); i++)
            spelling_offer(&spelling, needs[i].name);
        return document_refuse(document, name, problem,
                               "a check cannot need \"%.60s\"; did you mean \"%s\"?", spelling.word,
                               spelling.nearest);
    }
    return 0;
}

const char *campaign_unmet_need(const struct campaign *campaign, const cJSON *names)
{
    const char *unmet = NULL;

    for (const cJSON *name = json_first(names); name && !unmet; name = name->next) {
        const struct need *need = need_named(name->valuestring);

        if (!need)
            unmet = need_lacks_description(campaign->arena, &campaign->target, name->valuestring);
        else if (!(need->of_control && !campaign->layout.site.kind->fork) &&
                 !is_met(campaign, need->name))
            unmet = need->otherwise;
    }
    return unmet;
}

const struct check *campaign_form_of(const struct campaign *campaign, const struct check *check)
{
    unsigned form = (target_can(&campaign->target, CAN_BE_DESCRIBED) ? FORM_API : 0U) |
                    (target_can(&campaign->target, CAN_RUN_SOURCE) ? FORM_SOURCE : 0U);

    return check->forms && form ? &check->forms[form] : check;
}

bool campaign_is_moot(const struct campaign *campaign, const struct check *check)
{
    /* The plan gives the thing to the job, or names none. */
    static const char *const of_plan[] = {
        "children",       "noChildren",   "denied",      "no-vsock",    "destinations",
        "ownWorkspace",   "allowedPaths", "credentials", "deniedPaths", "deniedReads",
        "givenWorkspace", "runtime",      "javascript"};
    /* This kernel lacks the thing, which says nothing of a job on another. */
    static const char *const of_kernel[] = {"ioUring", "ipv6",  "keyring",       "otherAbi",
                                            "sysv",    "vsock", "userNamespaces"};
    const cJSON *names = check_get(check, "needs");
    bool on_this_kernel =
        !campaign->target.hides_jobs && campaign->layout.site.starter != STARTER_REMOTE;

    for (size_t i = 0; i < COUNT_OF(of_plan); i++)
        if (json_lists(names, of_plan[i]) && !is_met(campaign, of_plan[i]))
            return true;
    for (size_t i = 0; on_this_kernel && i < COUNT_OF(of_kernel); i++)
        if (json_lists(names, of_kernel[i]) && !is_met(campaign, of_kernel[i]))
            return true;
    return false;
}

/* A shipped check says with "source" that its source probes do all that it needs. */
static const char *lacks_source(const struct campaign *campaign, const struct check *check)
{
    const cJSON *probe = json_first(check_get(check, "probe"));
    const char *language = language_names[campaign->target.language];
    bool is_own = probe && strchr(probe->valuestring, '/');

    if (!is_own && !json_get(check->document.root, "source"))
        return arena_format(campaign->arena, "it needs a native probe, and this target gets %s",
                            language);
    if (probe &&
        !source_find_probe(campaign->arena, campaign->installation.share, campaign->target.language,
                           campaign->layout.extra_probes, probe->valuestring))
        return arena_format(campaign->arena, "its probe has no form in %s", language);
    return NULL;
}

const char *campaign_excuse(const struct campaign *campaign, const struct check *check)
{
    const struct judge *judge = judge_of(check);
    const struct site_kind *site = campaign->layout.site.kind;
    const char *unmet = campaign_unmet_need(campaign, check_get(check, "needs"));

    if (check_matches_any(check, campaign->skip))
        return "--skip leaves it out";
    if (!unmet && target_can(&campaign->target, CAN_RUN_SOURCE))
        unmet = lacks_source(campaign, check);
    if (!unmet && judge->excuse)
        unmet = judge->excuse(campaign->arena, check, &campaign->plan);
    return unmet || !site->excuse ? unmet : site->excuse(campaign, check);
}
