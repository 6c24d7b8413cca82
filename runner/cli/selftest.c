#include "runner/selftest/selftest.h"
#include "runner/cli/setup.h"

static enum exit_status run(struct invocation *invocation)
{
    struct campaign model;
    struct selftest selftest = {.model = &model, .cross = cli_has(invocation, "--cross")};
    struct strings folders = {0};

    if (setup_checks(invocation, &model) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    model.cgroups = cli_has(invocation, "--cgroups");
    strings_add(invocation->arena, &folders,
                path_from(invocation->arena, invocation->installation.share, "twins"));
    strings_add_all(invocation->arena, &folders, cli_values(invocation, "--twins"));
    STRINGS_EACH (folder, folders)
        if (selftest_add_twins(&selftest, folder, &invocation->problem) < 0)
            return cli_fail(invocation, STATUS_USAGE);

    int result = selftest_run(&selftest, &invocation->problem);
    if (result < 0)
        return cli_fail(invocation, result == -EINVAL ? STATUS_USAGE : STATUS_UNPROVEN);
    return selftest_print(&selftest) ? STATUS_HELD : STATUS_BREACHED;
}

static const struct option_spec options[] = {
    OPTION_ONLY,
    OPTION_SKIP,
    OPTION_CHECKS,
    {"--twins", "DIR", "also load the twins in this folder", true},
    {"--cross", NULL, "run every check on each twin, to see that it trips nothing else; slow"},
    {"--cgroups", NULL, "also run the twins that need writable cgroups"},
    {0},
};

const struct command command_selftest = {
    .name = "selftest",
    .operands = "",
    .summary = "show that every check catches a flawed sandbox, and passes a sound one",
    .example = "sandproof selftest --only 'env.*'",
    .options = options,
    .run = run,
};
