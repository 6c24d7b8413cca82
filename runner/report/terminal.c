#include "runner/report/terminal.h"

#include "runner/base/cut.h"
#include "runner/plan/check.h"
#include "runner/report/causes.h"
#include "runner/report/console.h"
#include "runner/report/diff.h"
#include "runner/report/readiness.h"
#include "runner/report/waivers.h"

#include <inttypes.h>

enum {
    LABEL_COLUMN = 10,
    TEXT_COLUMN = 21,
    SHOWN_EVIDENCE = 4,
    FEW_CAUSES = 8, /* more leave no room on a screen for the command of each */
};

static void print_label(const char *label)
{
    console_print(stdout, COLOUR_FAINT, "%*s%-*s", LABEL_COLUMN, "", TEXT_COLUMN - LABEL_COLUMN,
                  label);
}

static void print_field(const char *label, const char *text)
{
    print_label(label);
    console_wrap(stdout, TEXT_COLUMN, text);
}

static void print_heading(struct arena *arena, enum colour colour, const char *word)
{
    char *name = arena_format(arena, "%-*s", LABEL_COLUMN, word);

    for (char *letter = name; *letter != ' '; letter++)
        *letter = (char)(*letter - 'a' + 'A');
    console_print(stdout, colour, "%s", name);
}

static void print_verdict(struct arena *arena, enum verdict verdict)
{
    print_heading(arena, console_colour_of(verdict), verdict_names[verdict]);
}

/* Never wrapped, so that it can be pasted. */
static void print_again(const cJSON *entry)
{
    print_label("again");
    console_print(stdout, COLOUR_NONE, "%s", json_text(entry, "again", ""));
    console_end_line(stdout);
}

static void print_evidence(struct arena *arena, const cJSON *entry)
{
    struct strings lines = strings_from_json(arena, json_get(entry, "evidence"));
    size_t shown = lines.count > SHOWN_EVIDENCE + 1 ? SHOWN_EVIDENCE : lines.count;

    for (size_t i = 0; i < shown; i++)
        print_field(i ? "" : "evidence", lines.items[i]);
    if (shown < lines.count)
        print_field("",
                    arena_format(arena, "and %zu more in the report", cut_total(lines) - shown));
}

static void print_runs(struct arena *arena, const cJSON *report, const cJSON *entry)
{
    int64_t repeat = json_integer(report, "repeat", 1);

    if (repeat > 1)
        print_field("seen", arena_format(arena, "in %" PRId64 " of %" PRId64 " runs",
                                         json_integer(json_get(entry, "runs"),
                                                      verdict_names[report_verdict(entry)], 0),
                                         repeat));
}

static void print_finding(struct arena *arena, const cJSON *report, const cJSON *entry)
{
    enum verdict verdict = report_verdict(entry);
    const cJSON *waiver = json_get(entry, "waiver");

    print_verdict(arena, verdict);
    console_print(stdout, COLOUR_BOLD, "%-10s", json_text(entry, "id", ""));
    console_print(stdout, COLOUR_NONE, " %s", json_text(entry, "finding", ""));
    console_end_line(stdout);
    print_evidence(arena, entry);
    print_runs(arena, report, entry);
    if (verdict == VERDICT_WAIVED)
        print_field("waiver", report_waiver(arena, waiver));
    else
        print_field("fix", json_text(entry, "fix", ""));
    print_again(entry);
    console_end_line(stdout);
}

static void print_cause(struct arena *arena, const cJSON *report, const struct cause *cause,
                        bool with_command)
{
    print_verdict(arena, report_verdict(cause_worst(cause)));
    console_print(stdout, COLOUR_BOLD, "%s", cause->title);
    console_print(stdout, COLOUR_FAINT, " (%s)", json_text(cause_worst(cause), "severity", ""));
    console_end_line(stdout);
    print_field("evidence", cause->evidence);
    print_runs(arena, report, cause_worst(cause));
    print_field("fix", cause->fix);
    print_field("explains", cause_extent(arena, cause));
    if (with_command)
        print_again(cause->shown_by);
    console_end_line(stdout);
}

/* One reason often leaves many checks unproven or skipped, and is told once. */
static void print_group(struct arena *arena, struct entries group)
{
    const cJSON *entry = group.items[0];
    struct strings ids = {0};

    for (size_t i = 0; i < group.count; i++) {
        bool missed = report_is_missed(group.items[i]);

        strings_add(
            arena, &ids,
            arena_format(arena, "%s%s", report_id(group.items[i]), missed ? " (required)" : ""));
    }
    print_verdict(arena, report_verdict(entry));
    console_wrap(stdout, LABEL_COLUMN, strings_join(arena, ids, ", "));
    print_field("because", json_text(entry, "reason", ""));
    if (report_verdict(entry) == VERDICT_UNPROVEN)
        print_again(entry);
    console_end_line(stdout);
}

/* In brief, the causes stand for the checks that they explain, and a skip is told only if it fails.
 */
static void print_findings(struct arena *arena, const cJSON *report, bool brief)
{
    struct entries findings = report_findings(arena, report);
    bool with_skipped = !brief || report_tally(report, NULL).required_skipped;

    for (size_t i = 0; i < findings.count; i++)
        if (!brief || report_verdict(findings.items[i]) == VERDICT_WAIVED)
            print_finding(arena, report, findings.items[i]);
    for (const struct entries *group = report_groups(arena, report, VERDICT_UNPROVEN); group->count;
         group++)
        print_group(arena, *group);
    for (const struct entries *group = report_groups(arena, report, VERDICT_SKIPPED);
         with_skipped && group->count; group++)
        print_group(arena, *group);
    JSON_EACH (waiver, json_get(report, "unneededWaivers")) {
        print_heading(arena, COLOUR_YELLOW, "note");
        console_wrap(stdout, LABEL_COLUMN,
                     arena_format(arena,
                                  "The waiver of %s is no longer needed; remove it from the plan.",
                                  waivers_name(arena, waiver)));
        print_field("waiver", json_text(waiver, "reason", ""));
        console_end_line(stdout);
    }
}

/* Whoever chose checks with --only, --skip or --shard knows that the rest is missing. */
static void print_partly_ready(struct arena *arena, const cJSON *report)
{
    const struct readiness *all = readiness_of(arena, report);
    bool whole = report_not_run(arena, report).count == 0;

    for (size_t i = 0; whole && i < READINESS_COUNT; i++) {
        if (!same_text(all[i].answer, "partly") || !all[i].missing.count)
            continue;
        print_heading(arena, COLOUR_YELLOW, "partly");
        console_wrap(stdout, LABEL_COLUMN,
                     arena_format(arena, "%s: %s", all[i].topic, all[i].because));
        console_end_line(stdout);
    }
}

static void print_table(const cJSON *report)
{
    console_print(stdout, COLOUR_BOLD, "%-12s", "area");
    for (size_t i = 0; i < VERDICT_COUNT; i++)
        console_print(stdout, COLOUR_BOLD, "%10s", verdict_names[report_worst_first[i]]);
    console_end_line(stdout);
    for (const char *const *area = check_areas; *area; area++) {
        struct tally tally = report_tally(report, *area);

        if (tally.total == 0)
            continue;
        console_print(stdout, COLOUR_NONE, "%-12s", *area);
        for (size_t i = 0; i < VERDICT_COUNT; i++) {
            if (tally.of[report_worst_first[i]])
                console_print(stdout, console_colour_of(report_worst_first[i]), "%10zu",
                              tally.of[report_worst_first[i]]);
            else
                console_print(stdout, COLOUR_FAINT, "%10s", "-");
        }
        console_end_line(stdout);
    }
}

static enum colour colour_of_status(enum exit_status status)
{
    return status == STATUS_HELD       ? COLOUR_GREEN
           : status == STATUS_BREACHED ? COLOUR_RED
                                       : COLOUR_YELLOW;
}

void terminal_print_answer(struct arena *arena, const cJSON *report)
{
    console_print(stdout, colour_of_status(report_status(report)), "%s", report_answer(report));
    console_print(stdout, COLOUR_NONE, "  %s: %s (%.1f s)", report_target(report),
                  report_headline(arena, report),
                  (double)json_integer(report, "durationMs", 0) / 1000);
    console_end_line(stdout);
}

void terminal_print_changes(struct arena *arena, const cJSON *report)
{
    static const enum colour colours[CHANGE_COUNT] = {COLOUR_RED, COLOUR_YELLOW, COLOUR_GREEN,
                                                      COLOUR_FAINT};
    struct entries changes = diff_worst_first(arena, report);

    for (size_t i = 0; i < changes.count; i++) {
        const cJSON *item = changes.items[i];
        enum change change = diff_change_of(item);

        print_heading(arena, colours[change], change_names[change]);
        console_print(stdout, COLOUR_BOLD, "%-26s", report_id(item));
        console_print(stdout, COLOUR_NONE, " %s -> %s", json_text(item, "before", ""),
                      json_text(item, "after", ""));
        console_end_line(stdout);
        if ((change <= CHANGE_UNCLEAR ||
             same_text(json_text(item, "before", ""), json_text(item, "after", ""))) &&
            *json_text(item, "reason", ""))
            print_field("because", json_text(item, "reason", ""));
    }
    console_print(stdout, colour_of_status(diff_status(report)), "%s", diff_summary(arena, report));
    console_end_line(stdout);
}

void terminal_print_report(struct arena *arena, const cJSON *report, bool details)
{
    struct causes causes = causes_of(arena, report);
    bool brief = causes.count > 0 && !details;

    for (size_t i = 0; i < causes.count; i++)
        print_cause(arena, report, &causes.items[i], causes.count <= FEW_CAUSES);
    print_findings(arena, report, brief);
    if (brief) {
        console_print(stdout, COLOUR_FAINT,
                      "%zu cause%s. To see each check, add --details or open report.html.",
                      causes.count, causes.count == 1 ? "" : "s");
    } else {
        print_partly_ready(arena, report);
        print_table(report);
    }
    console_end_line(stdout);
    terminal_print_answer(arena, report);
    if (json_get(report, "baseline")) {
        console_end_line(stdout);
        terminal_print_changes(arena, report);
        if (diff_status(report) == STATUS_HELD) {
            console_print(stdout, COLOUR_GREEN, "Against the baseline, this run passes.");
            console_end_line(stdout);
        }
    }
}

void terminal_print_folder(const char *path)
{
    console_print(stdout, COLOUR_FAINT, "Reports are in %s", path);
    console_end_line(stdout);
}
