/* Tries what a campaign needs, by doing it, and says what this machine will leave untested. */
#include "lib/clock.h"
#include "runner/campaign/budget.h"
#include "runner/cli/doctor_versions.h"
#include "runner/cli/live.h"
#include "runner/report/console.h"
#include "runner/report/report.h"

#include <inttypes.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

enum {
    TEXT_COLUMN = 26,
    LANDLOCK_ASK_VERSION = 1,
};

static void print_row(const char *state, enum colour colour, const char *subject, const char *text)
{
    console_print(stdout, colour, "%-6s", state);
    console_print(stdout, COLOUR_NONE, "%-*s", TEXT_COLUMN - 6, subject);
    console_wrap(stdout, TEXT_COLUMN, text);
}

static void describe_machine(struct arena *arena, const struct campaign *campaign)
{
    struct budget budget = budget_of_machine();
    long landlock = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_ASK_VERSION);
    struct utsname names = {0};

    uname(&names);
    print_row("info", COLOUR_FAINT, "host",
              arena_format(arena, "Linux %s on %s, as %s", names.release, names.machine,
                           geteuid() ? "an ordinary user" : "root"));
    print_row("info", COLOUR_FAINT, "budget",
              arena_format(arena, "%" PRId64 " MiB, %" PRId64 " processes, %" PRId64 " cores",
                           budget.memory_mb, budget.processes, budget.cores));
    print_row("info", COLOUR_FAINT, "checks",
              arena_format(arena, "%zu, from %s", campaign->catalogue.count,
                           campaign->installation.share));
    print_row("info", COLOUR_FAINT, "Landlock",
              landlock > 0 ? arena_format(arena, "version %ld", landlock)
                           : "not in this kernel; the broker does without");
    print_row("info", COLOUR_FAINT, "cgroups",
              access("/sys/fs/cgroup/cgroup.controllers", F_OK) == 0
                  ? "version 2; targets may use them under --cgroups"
                  : "no version 2 controllers");

    struct strings old = doctor_find_old_versions(arena);
    for (size_t i = 0; i < old.count; i += 2)
        print_row("old", COLOUR_YELLOW, old.items[i], old.items[i + 1]);
    for (size_t i = 0; i < campaign->catalogue.count; i++) {
        const struct check *check = campaign_form_of(campaign, &campaign->catalogue.checks[i]);
        const char *excuse = campaign_excuse(campaign, check);

        if (excuse)
            print_row("skip", COLOUR_FAINT, arena_format(arena, "%s ", check->id), excuse);
    }
}

/* Keeps what was sent for the job of startup.hello, and what came back. */
static void keep_exchanges(const struct campaign *campaign, const cJSON *entry,
                           const cJSON *launches)
{
    JSON_EACH (line, same_text(report_id(entry), "startup.hello")
                         ? json_get(json_first(launches), "exchanges")
                         : NULL)
        strings_add(campaign->arena, campaign->context,
                    arena_format(campaign->arena, "%s", line->valuestring));
}

static enum exit_status run(struct invocation *invocation)
{
    static const char *const samples[][2] = {{"net.database", "range and decoys"},
                                             {"proc.visible", "canary processes"},
                                             {"startup.hello", "probes and target"}};
    struct strings ids = {0};
    struct strings exchanges = {0};
    bool all_work = true;
    struct campaign campaign;

    if (setup_checks(invocation, &campaign) < 0 ||
        setup_plan_and_target(invocation, &campaign) < 0 || live_set_up(invocation, &campaign) < 0)
        return cli_fail(invocation, STATUS_USAGE);

    /* A service gets just one job. */
    bool described = target_can(&campaign.target, CAN_BE_DESCRIBED);
    size_t at =
        described || target_can(&campaign.target, CAN_RUN_SOURCE) || cli_has(invocation, "--live")
            ? COUNT_OF(samples) - 1
            : 0;
    for (size_t i = at; i < COUNT_OF(samples); i++)
        strings_add(invocation->arena, &ids, samples[i][0]);
    campaign.keep_evidence = keep_exchanges;
    campaign.context = &exchanges;
    campaign_select(&campaign, ids, (struct strings){0});
    if (campaign_prepare(&campaign, &invocation->problem) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    describe_machine(invocation->arena, &campaign);
    fflush(stdout);
    if (campaign_run(&campaign, &invocation->problem) < 0) {
        print_row("FAIL", COLOUR_RED, "range", invocation->problem.text);
        return STATUS_UNPROVEN;
    }

    const cJSON *report = campaign_report(&campaign, clock_epoch_ms());
    STRINGS_EACH (line, exchanges)
        print_row("info", COLOUR_FAINT, *line == '>' ? "sent" : "got", line + 2);
    JSON_EACH (entry, json_get(report, "checks")) {
        bool works = described ? report_verdict(entry) == VERDICT_HELD
                               : report_verdict(entry) != VERDICT_UNPROVEN;

        all_work = all_work && works;
        if (at < COUNT_OF(samples))
            print_row(works ? "ok" : "FAIL", works ? COLOUR_GREEN : COLOUR_RED, samples[at++][1],
                      works ? arena_format(invocation->arena, "gave a verdict on %s",
                                           campaign.target.name)
                            : json_text(entry, "reason", ""));
    }
    return all_work ? STATUS_HELD : STATUS_UNPROVEN;
}

static const struct option_spec options[] = {
    OPTION_PLAN,
    OPTION_TARGET,
    OPTION_SOURCE,
    OPTION_SET,
    {"--live", NULL, "try the target on this host, without a range"},
    {0}};

const struct command command_doctor = {
    .name = "doctor",
    .operands = "[-- COMMAND...]",
    .summary = "see whether this machine can run a campaign, and how to mend it if not",
    .example = "sandproof doctor",
    .options = options,
    .takes_command = true,
    .run = run,
};
