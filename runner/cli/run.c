#include "lib/clock.h"
#include "runner/cli/live.h"
#include "runner/report/console.h"
#include "runner/report/diff.h"
#include "runner/report/load.h"
#include "runner/report/merge.h"
#include "runner/report/publish.h"
#include "runner/report/terminal.h"

#include <inttypes.h>

static void show_progress(const struct campaign *campaign, size_t done, size_t total)
{
    (void)campaign;
    console_progress(done, total);
}

static void keep_probes(const struct campaign *campaign)
{
    evidence_add_program(campaign->context,
                         path_from(campaign->arena, campaign->layout.probes, "probe"));
    STRINGS_EACH (path, campaign->layout.extra_probes)
        evidence_add_program(campaign->context, path);
}

static void announce(const struct campaign *campaign)
{
    struct cost estimate = campaign_estimate(campaign);

    console_print(stdout, COLOUR_NONE, "Testing %s with %zu check%s under the plan \"%s\"",
                  campaign->target.name, campaign->count, campaign->count == 1 ? "" : "s",
                  campaign->plan.name);
    if (target_can(&campaign->target, CAN_RUN_SOURCE))
        printf(", with probes in %s", language_names[campaign->target.language]);
    if (campaign->unit_count > 0)
        printf(": about %" PRId64 " s, and up to %" PRId64 " MiB of memory for one check",
               estimate.wait_ms / 1000 + 1, estimate.memory_mb);
    fputs(".\n\n", stdout);
    fflush(stdout);
}

static int choose_shard(struct invocation *invocation, struct campaign *campaign)
{
    const char *text = cli_value(invocation, "--shard", NULL);
    char *end = NULL;

    if (!text)
        return 0;

    int64_t shard = strtoll(text, &end, 10);
    int64_t shards = *end == '/' ? strtoll(end + 1, &end, 10) : 0;
    if (*end || shard < 1 || shard > shards || shards > MOST_SHARDS)
        return problem_set(&invocation->problem, -EINVAL,
                           "--shard takes I/N, with I from 1 to N and N at most %d, not \"%.40s\"",
                           MOST_SHARDS, text);
    campaign_keep_shard(campaign, shard, shards);
    return 0;
}

static int choose_seed(struct invocation *invocation, struct campaign *campaign)
{
    campaign->seed = plant_random(0, UINT32_MAX);
    return cli_number(invocation, "--seed", 0, JSON_MAX_INTEGER, &campaign->seed);
}

static int set_up(struct invocation *invocation, struct campaign *campaign,
                  struct evidence *evidence)
{
    if (setup_checks(invocation, campaign) < 0 || setup_plan_and_target(invocation, campaign) < 0)
        return -EINVAL;
    campaign_select(campaign, campaign->only, campaign->skip); /* now that the plan is known */
    if (choose_shard(invocation, campaign) < 0 || choose_seed(invocation, campaign) < 0 ||
        live_set_up(invocation, campaign) < 0 ||
        cli_number(invocation, "--repeat", 1, 10000, &campaign->repeat) < 0 ||
        cli_number(invocation, "--jobs", 1, 256, &campaign->jobs) < 0)
        return -EINVAL;
    campaign->cgroups = cli_has(invocation, "--cgroups");
    campaign->progress = show_progress;
    setup_keep_evidence(campaign, evidence);
    return campaign_prepare(campaign, &invocation->problem);
}

static enum exit_status run(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct problem *problem = &invocation->problem;
    const char *baseline_path = cli_value(invocation, "--baseline", NULL);
    AUTO_EVIDENCE struct evidence evidence = EVIDENCE_IN(arena);
    AUTO_OUT_FOLDER struct out_folder out = OUT_FOLDER_CLOSED;
    int64_t started = clock_epoch_ms();
    struct campaign campaign;
    cJSON *baseline = NULL;

    /* The baseline is read first, since this run may replace it. */
    if ((baseline_path && report_load(arena, baseline_path, &baseline, problem) < 0) ||
        set_up(invocation, &campaign, &evidence) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    if (campaign.dry_run)
        return live_print_dry_run(&campaign);
    if (out_folder_open(&out, cli_value(invocation, "--out", DEFAULT_OUT), problem) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    keep_probes(&campaign);
    announce(&campaign);

    bool ran = campaign_run(&campaign, problem) == 0;
    if (!ran)
        console_complain("%s", secrets_mask(arena, &campaign.secrets, problem->text));

    /* Written even so, or an earlier report could pass for this run's. */
    cJSON *report = campaign_report(&campaign, started);
    if (baseline)
        diff_apply(arena, baseline, report);

    enum exit_status status = diff_status(report);
    int written = publish_report(&out, report, &evidence, problem);
    if (ran)
        terminal_print_report(arena, report, cli_has(invocation, "--details"));
    if (written < 0)
        return cli_fail(invocation, status == STATUS_HELD ? STATUS_UNPROVEN : status);
    terminal_print_folder(out.path);
    return status;
}

static const struct option_spec options[] = {
    OPTION_PLAN,
    OPTION_TARGET,
    OPTION_SOURCE,
    OPTION_SET,
    OPTION_ONLY,
    OPTION_SKIP,
    OPTION_CHECKS,
    {"--repeat", "N", "run each check N times; one failure is a failure"},
    {"--jobs", "N", "run at most N batches at once"},
    OPTION_BASELINE,
    {"--shard", "I/N", "run only the I-th of N shares of the checks; `merge` joins them"},
    {"--seed", "N", "plant the same names, keys and process ids as the report with this seed"},
    {"--cgroups", NULL, "leave cgroups writable in the range, for targets that use them"},
    OPTIONS_LIVE,
    OPTION_OUT,
    OPTION_DETAILS,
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
