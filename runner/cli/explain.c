#include "runner/cli/setup.h"
#include "runner/report/console.h"

enum {
    TEXT_COLUMN = 12
};

static void print_field(const char *label, const char *text)
{
    if (!*text)
        return;
    console_print(stdout, COLOUR_FAINT, "%-*s", TEXT_COLUMN, label);
    console_wrap(stdout, TEXT_COLUMN, text);
}

static void print_check(struct arena *arena, const struct check *check)
{
    const cJSON *root = check->document.root;
    const cJSON *references = check_get(check, "references");
    struct strings plants = {0};

    JSON_EACH (spec, check_get(check, "plant"))
        strings_add_once(arena, &plants, json_text(spec, "kind", ""));
    console_print(stdout, COLOUR_BOLD, "%s  %s", check->id, json_text(root, "title", ""));
    fputs("\n\n", stdout);
    print_field("area", check->area);
    print_field("severity", json_text(root, "severity", ""));
    print_field("why", json_text(root, "why", ""));
    print_field("fix", json_text(root, "fix", ""));
    print_field("needs",
                strings_join(arena, strings_from_json(arena, check_get(check, "needs")), ", "));
    print_field("plants", strings_join(arena, plants, ", "));
    print_field("probe",
                strings_join(arena, strings_from_json(arena, check_get(check, "probe")), " "));
    print_field("judge", check->judge);
    print_field("NIST",
                strings_join(arena, strings_from_json(arena, json_get(references, "nist")), ", "));
    print_field(
        "ATT&CK",
        strings_join(arena, strings_from_json(arena, json_get(references, "attack")), ", "));
    print_field("file", check->document.name);
}

static enum exit_status run(struct invocation *invocation)
{
    const char *id = invocation->operands.items[0];
    const char *nearest = NULL;
    struct campaign campaign;
    size_t shown = 0;

    if (setup_checks(invocation, &campaign) < 0)
        return cli_fail(invocation, STATUS_USAGE);
    if (!catalogue_matches(&campaign.catalogue, id, &nearest)) {
        console_complain("explain: no check is called \"%.80s\"; did you mean \"%s\"?", id,
                         nearest);
        return STATUS_USAGE;
    }
    for (size_t i = 0; i < campaign.count; i++) {
        if (!check_matches(campaign.selected[i], id))
            continue;
        if (shown++)
            console_end_line(stdout);
        print_check(invocation->arena, campaign.selected[i]);
    }
    return STATUS_HELD;
}

static const struct option_spec options[] = {OPTION_CHECKS, {0}};

const struct command command_explain = {
    .name = "explain",
    .operands = "CHECK",
    .summary = "say what a check does, why it matters and how to pass it",
    .example = "sandproof explain env.proc",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
