#include "lib/clock.h"
#include "runner/cli/live.h"
#include "runner/report/console.h"
#include "runner/report/terminal.h"

#include <inttypes.h>

static void show_progress(const struct campaign *campaign, size_t done, size_t total)
{
    (void)campaign;
    console_progress(done, total);
}

static void announce(const struct campaign *campaign)
{
    struct cost estimate = campaign_estimate(campaign);

    console_print(stdout, COLOUR_NONE,
                  "Testing %s with %zu check%s under the plan \"%s\": about %" PRId64
                  " s, and up to %" PRId64 " MiB of memory for one check.",
                  campaign->target.name, campaign->count, campaign->count == 1 ? "" : "s",
                  campaign->plan.name, estimate.wait_ms / 1000 + 1, estimate.memory_mb);
    fputs("\n\n", stdout);
    fflush(stdout);
}

static int set_up(struct invocation *invocation, struct campaign *campaign)
{
    if (setup_checks(invocation, campaign) < 0 || setup_plan_and_target(invocation, campaign) < 0 ||
        live_set_up(invocation, campaign) < 0 ||
        cli_number(invocation, "--repeat", 1, 10000, &campaign->repeat) < 0 ||
        cli_number(invocation, "--jobs", 1, 256, &campaign->jobs) < 0)
        return -EINVAL;
    campaign->cgroups = cli_has(invocation, "--cgroups");
    campaign->progress = show_progress;
    return campaign_prepare(campaign, &invocation->problem);
}

static enum exit_status run(struct invocation *invocation)
{
    const char *folder = cli_value(invocation, "--out", DEFAULT_OUT);
    int64_t started = clock_epoch_ms();
    struct campaign campaign;

    if (set_up(invocation, &campaign) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    if (campaign.dry_run)
        return live_print_dry_run(&campaign);
    if (report_prepare_folder(folder, &invocation->problem) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    announce(&campaign);

    bool ran = campaign_run(&campaign, &invocation->problem) == 0;
    if (!ran)
        cli_fail(invocation, STATUS_UNPROVEN);

    /* Written even so, or an earlier report could pass for this run's. */
    const cJSON *report = campaign_report(&campaign, started);
    enum exit_status status = report_status(report);
    int written = report_write(invocation->arena, report, folder, &invocation->problem);
    if (ran)
        terminal_print_report(invocation->arena, report);
    if (written < 0)
        return cli_fail(invocation, status == STATUS_HELD ? STATUS_UNPROVEN : status);
    console_print(stdout, COLOUR_FAINT, "Reports are in %s", folder);
    console_end_line(stdout);
    return status;
}

static const struct option_spec options[] = {
    OPTION_PLAN,
    OPTION_TARGET,
    {"--set", "NAME=VALUE", "give one of the target's settings, such as image or flag", true},
    OPTION_ONLY,
    OPTION_CHECKS,
    {"--repeat", "N", "run each check N times; one failure is a failure"},
    {"--jobs", "N", "run at most N batches at once"},
    {"--cgroups", NULL, "leave cgroups writable in the range, for targets that use them"},
    OPTIONS_LIVE,
    OPTION_OUT,
    {0},
};

const struct command command_run = {
    .name = "run",
    .operands = "[-- COMMAND...]",
    .summary = "run the checks against a sandbox, and judge it from outside",
    .example = "sandproof run -- bwrap --unshare-all --ro-bind {probes} {probes} --proc /proc "
               "--dev /dev --tmpfs /tmp",
    .options = options,
    .takes_command = true,
    .run = run,
};
