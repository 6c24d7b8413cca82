#include "runner/cli/setup.h"
#include "runner/report/console.h"

static void print_json(const struct campaign *campaign)
{
    cJSON *listing = arena_own(campaign->arena, cJSON_CreateObject());
    AUTO_BUFFER struct buffer text = BUFFER_WITH_LIMIT(256 * MIB);

    cJSON_AddNumberToObject(listing, "format", 1);

    cJSON *checks = cJSON_AddArrayToObject(listing, "checks");
    for (size_t i = 0; i < campaign->count; i++)
        cJSON_AddItemToArray(checks, check_describe(campaign->selected[i]));
    if (json_append(&text, listing, true) < 0)
        arena_out_of_memory();
    fputs(text.data, stdout);
}

static void print_by_area(const struct campaign *campaign)
{
    for (const char *const *area = check_areas; *area; area++) {
        for (size_t i = 0; i < campaign->count; i++) {
            const struct check *check = campaign->selected[i];

            if (!same_text(check->area, *area))
                continue;
            console_print(stdout, COLOUR_BOLD, "%-26s", check->id);
            console_print(stdout, COLOUR_FAINT, " %-12s", check->area);
            console_wrap(stdout, 39, json_text(check->document.root, "title", ""));
        }
    }
}

static enum exit_status run(struct invocation *invocation)
{
    struct campaign campaign;

    if (setup_checks(invocation, &campaign) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    (cli_has(invocation, "--json") ? print_json : print_by_area)(&campaign);
    return STATUS_HELD;
}

static const struct option_spec options[] = {
    {"--json", NULL, "print them as report.json does, without verdicts"},
    OPTION_ONLY,
    OPTION_SKIP,
    OPTION_CHECKS,
    {0},
};

const struct command command_list = {
    .name = "list",
    .operands = "",
    .summary = "list the checks",
    .example = "sandproof list --only 'net.*'",
    .options = options,
    .run = run,
};
