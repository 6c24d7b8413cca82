#include "runner/report/diff.h"

#include "runner/cli/cli.h"
#include "runner/report/load.h"
#include "runner/report/retest.h"
#include "runner/report/terminal.h"

static enum exit_status run(struct invocation *invocation)
{
    const char *folder = cli_value(invocation, "--out", NULL);
    cJSON *reports[2];

    for (size_t i = 0; i < COUNT_OF(reports); i++)
        if (report_load(invocation->arena, invocation->operands.items[i], &reports[i],
                        &invocation->problem) < 0)
            return cli_fail(invocation, STATUS_USAGE);
    diff_apply(invocation->arena, reports[0], reports[1]);
    if (folder &&
        retest_publish(invocation->arena, reports[0], reports[1], folder, &invocation->problem) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    terminal_print_changes(invocation->arena, reports[1]);
    if (folder)
        terminal_print_folder(folder);
    return diff_status(reports[1]);
}

static const struct option_spec options[] = {
    {"--out", "DIR", "also write a retest document there: fixed, still open and new"}, {0}};

const struct command command_diff = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "show what got worse and what got better between two reports",
    .example = "sandproof diff baseline.json results/latest/report.json",
    .options = options,
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
