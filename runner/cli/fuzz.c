#include "runner/fuzz/fuzz.h"

#include "lib/io.h"
#include "runner/campaign/budget.h"
#include "runner/cli/setup.h"
#include "runner/report/console.h"
#include "runner/report/publish.h"

#include <inttypes.h>
#include <sys/stat.h>

static int choose_harnesses(struct invocation *invocation, struct fuzz_campaign *campaign)
{
    struct strings lists = cli_values(invocation, "--harness");
    struct strings programs = cli_values(invocation, "--harness-bin");
    const char *target = cli_value(invocation, "--target", NULL);
    struct problem *problem = &invocation->problem;
    struct strings globs = {0};

    if ((lists.count > 0) + (programs.count > 0) + (target != NULL) > 1)
        return problem_set(problem, -EINVAL,
                           "give only one of --harness, --harness-bin and --target");
    if (target)
        return fuzz_add_target(campaign, target, problem);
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
    bool by_build = !name && !cli_has(invocation, "--harness") &&
                    (cli_has(invocation, "--harness-bin") || cli_has(invocation, "--target"));
    bool any = false;

    if (name && cli_has(invocation, "--target"))
        return problem_set(&invocation->problem, -EINVAL, "--target has an engine of its own");
    for (enum fuzz_engine engine = 0; engine < FUZZ_ENGINE_COUNT; engine++) {
        bool named = !name || same_text(name, "both") || same_text(name, fuzz_engine_names[engine]);

        campaign->engines[engine] =
            by_build ? campaign->harnesses->programs[engine] != NULL : named && engine != FUZZ_WIRE;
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

static int add_seeds(struct invocation *invocation, struct fuzz_campaign *campaign)
{
    struct strings folders = cli_values(invocation, "--corpus");
    const char *dictionary = cli_value(invocation, "--dict", NULL);

    if (campaign->harness_count != 1 &&
        (folders.count || dictionary || cli_has(invocation, "--replay")))
        return problem_set(&invocation->problem, -EINVAL,
                           "--corpus, --dict and --replay are for one harness; choose it with "
                           "--harness, --harness-bin or --target");
    STRINGS_EACH (folder, folders) {
        if (require_path(invocation, "--corpus", folder, true) < 0)
            return -EINVAL;
        strings_add(invocation->arena, &campaign->harnesses->seeds, folder);
    }
    if (!dictionary)
        return 0;
    campaign->harnesses->dictionary = dictionary;
    return require_path(invocation, "--dict", dictionary, false);
}

static int set_up(struct invocation *invocation, struct fuzz_campaign *campaign)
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
        choose_harnesses(invocation, campaign) < 0 || choose_engines(invocation, campaign) < 0 ||
        add_seeds(invocation, campaign) < 0)
        return -EINVAL;
    return baseline ? fuzz_load_baseline(campaign, baseline, &invocation->problem) : 0;
}

static enum exit_status replay(struct invocation *invocation, struct fuzz_campaign *campaign)
{
    const char *input = cli_value(invocation, "--replay", NULL);

    if (require_path(invocation, "--replay", input, false) < 0)
        return cli_fail(invocation, STATUS_USAGE);

    enum exit_status status =
        fuzz_replay(campaign, path_from(invocation->arena, ".", input), &invocation->problem);
    return status == STATUS_UNPROVEN ? cli_fail(invocation, status) : status;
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

    if (set_up(invocation, &campaign) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    if (cli_has(invocation, "--replay"))
        return replay(invocation, &campaign);
    if (report_prepare_folder(campaign.out, &invocation->problem) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    console_print(stdout, COLOUR_NONE,
                  "Fuzzing %s for %" PRId64 " s with --jobs %" PRId64 " --seed %" PRId64 ".",
                  campaign.subject, campaign.seconds, campaign.jobs, campaign.seed);
    fputs("\n\n", stdout);
    fflush(stdout);
    if (fuzz_run_campaign(&campaign, &invocation->problem) < 0)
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
    {"--harness-bin", "PATH", "your own libFuzzer or AFL++ harness; twice for both builds", true},
    {"--target", "NAME|FILE", "your own broker, through its socket, in a range"},
    {"--corpus", "DIR", "more inputs to start from; the folder is only read", true},
    {"--dict", "FILE", "a dictionary, as both engines read it"},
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
    .operands = "",
    .summary = "fuzz a broker's protocol, for wrong answers as well as crashes",
    .example = "sandproof fuzz --target my-broker.json --seconds 300",
    .options = options,
    .run = run,
};
