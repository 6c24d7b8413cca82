#include "lib/io.h"
#include "runner/cli/live.h"
#include "runner/report/console.h"
#include "runner/target/source.h"
#include "runner/transcript/transcript.h"

static int choose_language(struct invocation *invocation, struct pack *pack)
{
    const char *name = cli_value(invocation, "--as", "");

    for (size_t i = 0; language_names[i]; i++) {
        pack->language = (enum language)i;
        if (same_text(name, language_names[i]))
            return 0;
    }
    return problem_set(&invocation->problem, -EINVAL,
                       "pack: give --as sh, --as python or --as javascript");
}

static enum exit_status run(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *path = cli_value(invocation, "--out", NULL);
    const char *only = strings_join(arena, cli_values(invocation, "--only"), ",");
    struct pack pack = {.libexec = invocation->installation.libexec,
                        .share = invocation->installation.share};
    struct campaign campaign;

    if (choose_language(invocation, &pack) < 0 || setup_checks(invocation, &campaign) < 0 ||
        setup_plan(invocation, &campaign) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    pack.layout = &campaign.layout;
    transcript_set_up(&campaign, pack.language, cli_has(invocation, "--intrusive"));
    if (transcript_plan_pack(&campaign, strings_split(arena, only, ", "), &pack) == 0) {
        console_complain("pack: none of these checks can be in a pack. %s: %s",
                         campaign.selected[0]->id,
                         transcript_excuse(&campaign, campaign.selected[0]));
        return STATUS_USAGE;
    }

    /* Nothing is known of the runtime, so the pack waits for nothing that it need not. */
    struct runtime runtime = source_plain_runtime(arena, pack.share, LANGUAGE_JAVASCRIPT);
    runtime.patience = PATIENCE_PROMISES;

    const char *source =
        pack.language == LANGUAGE_JAVASCRIPT
            ? source_program(arena,
                             &(struct source_job){pack.language, pack.share, &runtime,
                                                  campaign.layout.extra_probes, pack.steps,
                                                  pack.step_count},
                             &invocation->problem)
            : pack_source(arena, &pack, &invocation->problem);
    if (!source)
        return cli_fail(invocation, STATUS_UNPROVEN);
    if (!path) {
        fputs(source, stdout);
        return STATUS_HELD;
    }

    int result = io_replace_file(path, source, strlen(source));
    if (result == 0)
        return STATUS_HELD;
    problem_system(&invocation->problem, result, "cannot write %s", path);
    return cli_fail(invocation, STATUS_USAGE);
}

static const struct option_spec options[] = {
    {"--as", "LANGUAGE", "what the service runs: sh, python or javascript"},
    OPTION_PLAN,
    OPTION_ONLY,
    OPTION_CHECKS,
    OPTION_INTRUSIVE,
    {"--out", "FILE", "where the pack goes (default: stdout)"},
    {0},
};

const struct command command_pack = {
    .name = "pack",
    .operands = "",
    .summary = "write the probes as one source file, for a service that takes only code",
    .example = "sandproof pack --as python > pack.py",
    .options = options,
    .run = run,
};
