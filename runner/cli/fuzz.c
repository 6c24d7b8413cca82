#include "runner/fuzz/fuzz.h"

#include "lib/io.h"
#include "runner/campaign/budget.h"
#include "runner/cli/setup.h"
#include "runner/fuzz_service/service.h"
#include "runner/report/console.h"
#include "runner/report/publish.h"

#include <inttypes.h>
#include <sys/stat.h>

static int choose_target(struct invocation *invocation, struct fuzz_campaign *campaign,
                         struct campaign *setting)
{
    struct arena *arena = invocation->arena;
    const char *name = cli_value(invocation, "--target", NULL);

    if (setup_checks(invocation, setting) < 0 || setup_plan_and_target(invocation, setting) < 0)
        return -EINVAL;
    campaign->subject_file = path_below_here(arena, setting->target.document.name);
    setting->cgroups = cli_has(invocation, "--cgroups");
    if (target_can(&setting->target, CAN_BE_DESCRIBED))
        return fuzz_add_service(campaign, setting, &invocation->problem);
    return fuzz_add_target(campaign, name ? name : setting->target.document.name,
                           &invocation->problem);
}

static int choose_harnesses(struct invocation *invocation, struct fuzz_campaign *campaign,
                            struct campaign *setting)
{
    struct strings lists = cli_values(invocation, "--harness");
    struct strings programs = cli_values(invocation, "--harness-bin");
    bool target = cli_has(invocation, "--target") || cli_has(invocation, "--plan");
    struct problem *problem = &invocation->problem;
    struct strings globs = {0};

    if ((lists.count > 0) + (programs.count > 0) + target > 1)
        return problem_set(problem, -EINVAL,
                           "give only one of --harness, --harness-bin and --target");
    if (target)
        return choose_target(invocation, campaign, setting);
    if (programs.count)
        return fuzz_add_foreign(campaign, programs, problem);
    STRINGS_EACH (list, lists)
        strings_add_all(invocation->arena, &globs, strings_split(invocation->arena, list, ", "));
    if (lists.count && !globs.count)
        return problem_set(problem, -EINVAL, "--harness names no harness");
    return fuzz_add_shipped(campaign, globs, problem);
}

static int choose_engines(struct invocation *invocation, struct fuzz_campaign *campaign)
{
    const char *name = cli_value(invocation, "--engine", NULL);
    bool of_target = cli_has(invocation, "--target") || cli_has(invocation, "--plan");
    bool any = false;

    campaign->by_build = !name && (of_target || cli_has(invocation, "--harness-bin"));
    if (name && of_target)
        return problem_set(&invocation->problem, -EINVAL, "--target has an engine of its own");
    for (enum fuzz_engine engine = 0; engine < FUZZ_ENGINE_COUNT; engine++) {
        bool named = !name || same_text(name, "both") || same_text(name, fuzz_engine_names[engine]);

        campaign->engines[engine] = !campaign->by_build && named && engine != FUZZ_WIRE;
        for (size_t i = 0; campaign->by_build && i < campaign->harness_count; i++)
            campaign->engines[engine] |= campaign->harnesses[i].programs[engine] != NULL;
        any = any || campaign->engines[engine];
    }
    return any ? 0
               : problem_set(&invocation->problem, -EINVAL,
                             "--engine takes libfuzzer, afl or both, not \"%.40s\"", name);
}

static int require_path(struct invocation *invocation, const char *option, const char *path,
                        bool folder)
{
    struct stat status;

    if (stat(path, &status) < 0 || access(path, R_OK) < 0)
        return problem_system(&invocation->problem, negative_errno(), "%s %s", option, path);
    if (folder ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode))
        return problem_set(&invocation->problem, -EINVAL, "%s %s is not a %s", option, path,
                           folder ? "folder" : "file");
    return 0;
}

/* The harness that a value is for, as NAME=PATH or as the only one; or NULL and the problem. */
static struct fuzz_harness *harness_of(struct invocation *invocation,
                                       const struct fuzz_campaign *campaign, const char **value)
{
    for (size_t i = 0; i < campaign->harness_count; i++) {
        const char *name = campaign->harnesses[i].name;

        if (starts_with(*value, name) && (*value)[strlen(name)] == '=') {
            *value += strlen(name) + 1;
            return &campaign->harnesses[i];
        }
    }
    if (campaign->harness_count == 1)
        return campaign->harnesses;
    problem_set(&invocation->problem, -EINVAL,
                "--corpus and --dict are for one harness; name it as in NAME=PATH, or choose it "
                "with --harness");
    return NULL;
}

static int add_seeds(struct invocation *invocation, struct fuzz_campaign *campaign)
{
    struct strings folders = cli_values(invocation, "--corpus");
    struct strings dictionaries = cli_values(invocation, "--dict");

    if (campaign->harness_count != 1 && cli_has(invocation, "--replay"))
        return problem_set(&invocation->problem, -EINVAL,
                           "--replay is for one harness; choose it with --harness, --harness-bin "
                           "or --target");
    STRINGS_EACH (folder, folders) {
        struct fuzz_harness *harness = harness_of(invocation, campaign, &folder);

        if (!harness || require_path(invocation, "--corpus", folder, true) < 0)
            return -EINVAL;
        strings_add(invocation->arena, &harness->seeds, folder);
    }
    STRINGS_EACH (file, dictionaries) {
        struct fuzz_harness *harness = harness_of(invocation, campaign, &file);

        if (!harness || require_path(invocation, "--dict", file, false) < 0)
            return -EINVAL;
        harness->dictionary = file;
    }
    return 0;
}

static bool is_service(const struct campaign *setting)
{
    return target_can(&setting->target, CAN_BE_DESCRIBED);
}

static int refuse_strays(struct invocation *invocation, const struct campaign *setting)
{
    static const char *const of_service[] = {"--set", "--cgroups", "--findings", NULL};
    static const char *const of_others[] = {"--engine", "--dict", NULL};

    for (const char *const *name = is_service(setting) ? of_others : of_service; *name; name++)
        if (cli_has(invocation, *name))
            return problem_set(&invocation->problem, -EINVAL, "%s is %s an HTTP or MCP service",
                               *name, is_service(setting) ? "not for" : "only for");
    return invocation->rest.count && !is_service(setting)
               ? problem_set(&invocation->problem, -EINVAL,
                             "a command after -- is only for an HTTP or MCP service")
               : 0;
}

static int set_up(struct invocation *invocation, struct fuzz_campaign *campaign,
                  struct campaign *setting)
{
    const char *out = cli_value(invocation, "--out", DEFAULT_OUT "/fuzz");
    const char *baseline = cli_value(invocation, "--baseline", NULL);
    char digits[8];

    io_random_hex(digits, sizeof digits - 1);
    *campaign = (struct fuzz_campaign){
        .arena = invocation->arena,
        .installation = invocation->installation,
        .seconds = 60,
        .jobs = budget_of_machine().cores,
        .seed = strtoll(digits, NULL, 16) + 1,
        .out = out,
        .keep = cli_value(invocation, "--keep", path_from(invocation->arena, out, "corpus")),
    };
    if (cli_number(invocation, "--seconds", 1, 7 * 86400, &campaign->seconds) < 0 ||
        cli_number(invocation, "--jobs", 1, 256, &campaign->jobs) < 0 ||
        cli_number(invocation, "--seed", 1, INT32_MAX, &campaign->seed) < 0 ||
        choose_harnesses(invocation, campaign, setting) < 0 ||
        refuse_strays(invocation, setting) < 0 ||
        (!is_service(setting) && choose_engines(invocation, campaign) < 0) ||
        add_seeds(invocation, campaign) < 0)
        return -EINVAL;
    if (baseline && fuzz_load_baseline(campaign, baseline, &invocation->problem) < 0)
        return -EINVAL;
    return fuzz_require_built(campaign, &invocation->problem);
}

static enum exit_status replay(struct invocation *invocation, struct fuzz_campaign *campaign,
                               struct campaign *setting)
{
    const char *input = cli_value(invocation, "--replay", NULL);

    if (require_path(invocation, "--replay", input, false) < 0)
        return cli_fail(invocation, STATUS_USAGE);

    enum exit_status status =
        is_service(setting)
            ? fuzz_replay_service(campaign, setting, input, &invocation->problem)
            : fuzz_replay(campaign, path_from(invocation->arena, ".", input), &invocation->problem);
    return status == STATUS_UNPROVEN || status == STATUS_USAGE ? cli_fail(invocation, status)
                                                               : status;
}

/* The corpus, and the inputs of the findings. */
static struct strings files_of(const struct fuzz_campaign *campaign)
{
    struct arena *arena = campaign->arena;
    struct strings paths = {0};

    for (size_t i = 0; i < campaign->harness_count; i++)
        strings_add(arena, &paths, path_from(arena, campaign->keep, campaign->harnesses[i].name));
    for (const struct fuzz_finding *finding = campaign->findings; finding; finding = finding->next)
        strings_add(arena, &paths,
                    path_from(arena, campaign->out, json_text(finding->entry, "input", "")));
    return paths;
}

static enum exit_status run(struct invocation *invocation)
{
    struct fuzz_campaign campaign;
    struct campaign setting = {0};
    int64_t most_findings = 0;

    if (cli_number(invocation, "--findings", 1, 1000, &most_findings) < 0 ||
        set_up(invocation, &campaign, &setting) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    if (cli_has(invocation, "--replay"))
        return replay(invocation, &campaign, &setting);
    if (report_prepare_folder(campaign.out, &invocation->problem) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    console_print(stdout, COLOUR_NONE,
                  "Fuzzing %s for %" PRId64 " s with --jobs %" PRId64 " --seed %" PRId64 ".",
                  campaign.subject, campaign.seconds, campaign.jobs, campaign.seed);
    fputs("\n\n", stdout);
    fflush(stdout);
    if ((is_service(&setting)
             ? fuzz_run_service(&campaign, &setting, most_findings, &invocation->problem)
             : fuzz_run_campaign(&campaign, &invocation->problem)) < 0)
        return cli_fail(invocation, STATUS_USAGE);

    const cJSON *summary = fuzz_summarise(&campaign);
    enum exit_status status = fuzz_status(&campaign);
    int written = publish_fuzz(campaign.out, summary, files_of(&campaign), &invocation->problem);
    fuzz_print_summary(invocation->arena, summary);
    if (written < 0)
        return cli_fail(invocation, status == STATUS_HELD ? STATUS_UNPROVEN : status);
    console_print(stdout, COLOUR_FAINT, "Reports are in %s", campaign.out);
    console_end_line(stdout);
    return status;
}

static const struct option_spec options[] = {
    {"--seconds", "N", "the time for the whole campaign (default: 60)"},
    {"--engine", "NAME", "libfuzzer, afl or both (default: both)"},
    {"--harness", "GLOB,...", "only these of the shipped harnesses", true},
    {"--harness-bin", "PATH",
     "a libFuzzer or AFL++ harness of yours, with any arguments after blanks", true},
    {"--target", "NAME|FILE", "your own HTTP API, MCP server or broker, in a range"},
    OPTION_PLAN,
    OPTION_SET,
    {"--cgroups", NULL, "leave cgroups writable in the range, for a service that uses them"},
    {"--findings", "N", "stop fuzzing a service after N new findings"},
    {"--corpus", "DIR", "more inputs to start from; the folder is only read", true},
    {"--dict", "FILE", "a dictionary, as both engines read it", true},
    {"--baseline", "FILE", "an earlier fuzz.json; its findings do not fail the run"},
    {"--replay", "FILE", "run one input, and show what it does"},
    {"--jobs", "N", "use N cores (default: all)"},
    {"--seed", "N", "the seed of the engines' random choices"},
    {"--keep", "DIR", "where the corpus lasts between runs (default: corpus in --out)"},
    {"--out", "DIR", "where the reports go (default: " DEFAULT_OUT "/fuzz)"},
    {0},
};

const struct command command_fuzz = {
    .name = "fuzz",
    .operands = "[-- COMMAND...]",
    .summary = "fuzz a service or a broker's protocol, for wrong answers as well as crashes",
    .example = "sandproof fuzz --plan sandproof.json --seconds 300",
    .options = options,
    .takes_command = true,
    .run = run,
};
