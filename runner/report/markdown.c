/* report.md, short enough for a pull request's summary. */
#include "runner/base/cut.h"
#include "runner/report/causes.h"
#include "runner/report/diff.h"
#include "runner/report/markup.h"
#include "runner/report/readiness.h"
#include "runner/report/waivers.h"

enum {
    MOST_IN_FULL = 15,
    MOST_ROWS = 150,
    MOST_EVIDENCE = 3,
};

static void write_changes(const struct markup *md, const cJSON *report)
{
    struct entries changes = diff_worst_first(md->arena, report);

    markup_write(md, "### Since the baseline\n\nThere are %s\n\n", diff_summary(md->arena, report));
    if (!changes.count)
        return;
    markup_write(md, "| Change | Check | Was | Is |\n| --- | --- | --- | --- |\n");
    for (size_t i = 0; i < changes.count && i < MOST_ROWS; i++) {
        const cJSON *item = changes.items[i];

        markup_write(md, "| %s | <code>%s</code> | %s | %s |\n", change_names[diff_change_of(item)],
                     report_id(item), json_text(item, "before", ""), diff_now(md->arena, item));
    }
    markup_write(md, "\n");
    if (changes.count > MOST_ROWS)
        markup_write(md, "And %zu more in report.html.\n\n", changes.count - MOST_ROWS);
}

static void write_causes(const struct markup *md, struct causes causes)
{
    if (causes.count)
        markup_write(md, "### Causes, the most harmful first\n\n");
    for (size_t i = 0; i < causes.count && i < MOST_ROWS; i++) {
        const struct cause *cause = &causes.items[i];

        markup_write(md, "- **%s** (%s)\n", cause->title,
                     json_text(cause_worst(cause), "severity", "unrated"));
        if (i >= MOST_IN_FULL)
            continue;
        markup_write(md, "  - Evidence: <code>%s</code>\n  - Fix: ", cause->evidence);
        markup_write_with_code(md, cause->fix);
        markup_write(md, "\n  - Explains %s\n", cause_extent(md->arena, cause));
    }
    if (causes.count > MOST_ROWS)
        markup_write(md, "- And %zu more in report.html.\n", causes.count - MOST_ROWS);
    if (causes.count)
        markup_write(md, "\n");
}

static void write_finding(const struct markup *md, const cJSON *entry, bool in_full)
{
    struct strings evidence = strings_from_json(md->arena, json_get(entry, "evidence"));
    const cJSON *waiver = json_get(entry, "waiver");

    markup_write(md, "- **%s** <code>%s</code> %s\n", verdict_names[report_verdict(entry)],
                 report_id(entry), report_summary(entry));
    if (!in_full)
        return;
    for (size_t i = 0; i < evidence.count && i < MOST_EVIDENCE; i++)
        markup_write(md, "  - Evidence: <code>%s</code>\n", evidence.items[i]);
    if (evidence.count > MOST_EVIDENCE)
        markup_write(md, "  - And %zu more in report.html.\n", cut_total(evidence) - MOST_EVIDENCE);
    if (report_verdict(entry) == VERDICT_WAIVED)
        markup_write(md, "  - Waiver: %s\n", report_waiver(md->arena, waiver));
    else if (json_text(entry, "fix", NULL))
        markup_write(md, "  - Fix: %s\n", json_text(entry, "fix", ""));
    if (json_text(entry, "again", NULL))
        markup_write(md, "  - Again: <code>%s</code>\n", json_text(entry, "again", ""));
}

static void write_findings(const struct markup *md, struct entries findings, bool functional)
{
    size_t count = 0;

    for (size_t i = 0; i < findings.count; i++) {
        if (json_flag(findings.items[i], "functional", false) != functional)
            continue;
        if (count++ == 0)
            markup_write(md, "### %s findings\n\n", functional ? "Functional" : "Security");
        if (count <= MOST_ROWS)
            write_finding(md, findings.items[i], count <= MOST_IN_FULL);
    }
    if (count > MOST_ROWS)
        markup_write(md, "- And %zu more in report.html.\n", count - MOST_ROWS);
    if (count)
        markup_write(md, "\n");
}

static void write_groups(const struct markup *md, const cJSON *report, enum verdict verdict,
                         const char *heading)
{
    const struct entries *groups = report_groups(md->arena, report, verdict);

    if (!groups->count)
        return;
    markup_write(md, "### %s\n\n", heading);
    for (const struct entries *group = groups; group->count; group++) {
        markup_write(md, "- **%s**", verdict_names[verdict]);
        for (size_t i = 0; i < group->count; i++)
            markup_write(md, " <code>%s</code>%s", report_id(group->items[i]),
                         json_flag(group->items[i], "required", false) ? " (required)" : "");
        markup_write(md, ": %s\n", json_text(group->items[0], "reason", ""));
    }
    markup_write(md, "\n");
}

static void write_readiness(const struct markup *md, const cJSON *report)
{
    const struct readiness *all = readiness_of(md->arena, report);

    markup_write(md, "### Readiness\n\n| Topic | Ready | Because |\n| --- | --- | --- |\n");
    for (size_t i = 0; i < READINESS_COUNT; i++)
        markup_write(md, "| %s | %s | %s |\n", all[i].topic, all[i].answer, all[i].because);
    markup_write(md, "\n");
}

static void write_runs(const struct markup *md, const cJSON *report)
{
    markup_write(md, "### Runs\n\n| Harness | Engine | Executions | Edges | Findings |\n"
                     "| --- | --- | ---: | ---: | ---: |\n");
    JSON_EACH (run, json_get(report, "fuzz"))
        markup_write(md, "| %s | %s | %.0f | %.0f | %d |\n", json_text(run, "harness", ""),
                     json_text(run, "engine", ""), (double)json_integer(run, "execs", 0),
                     (double)json_integer(run, "edges", 0),
                     cJSON_GetArraySize(json_get(run, "findings")));
    markup_write(md, "\n");
}

static void write_report(const struct markup *md, const cJSON *report)
{
    struct entries findings = report_findings(md->arena, report);
    struct causes causes = causes_of(md->arena, report);
    struct strings facts = report_facts(md->arena, report);
    struct strings caveats = report_caveats(md->arena, report);

    markup_write(md, "## Sandproof: %s\n\nTarget <code>%s</code>: %s.\n\n", report_answer(report),
                 report_target(report), report_headline(md->arena, report));
    STRINGS_EACH (caveat, caveats)
        markup_write(md, "Note: %s\n\n", caveat);
    if (json_get(report, "baseline"))
        write_changes(md, report);
    write_causes(md, causes);
    if (causes.count)
        markup_write(md, "<details><summary>Each check's findings</summary>\n\n");
    write_findings(md, findings, false);
    write_findings(md, findings, true);
    if (causes.count)
        markup_write(md, "</details>\n\n");
    write_groups(md, report, VERDICT_UNPROVEN, "Not proven either way");
    if (json_first(json_get(report, "unneededWaivers"))) {
        markup_write(md, "### Waivers that are no longer needed\n\n");
        JSON_EACH (waiver, json_get(report, "unneededWaivers"))
            markup_write(md, "- Remove <code>%s</code>: %s\n", waivers_name(md->arena, waiver),
                         json_text(waiver, "reason", ""));
        markup_write(md, "\n");
    }
    (report_is_fuzz(report) ? write_runs : write_readiness)(md, report);
    write_groups(md, report, VERDICT_SKIPPED, "Skipped");
    markup_write(md, "### This run\n\n");
    for (size_t i = 0; i < facts.count; i += 2)
        markup_write(md, "- %s: <code>%s</code>\n", facts.items[i], facts.items[i + 1]);
    markup_write(md, "\n");
}

void markdown_write(struct arena *arena, struct entries reports, struct buffer *out)
{
    struct markup md = {arena, out, MARKUP_MARKDOWN};

    if (reports.count > 1) {
        markup_write(&md, "| Target | Result | Checks |\n| --- | --- | --- |\n");
        for (size_t i = 0; i < reports.count; i++)
            markup_write(&md, "| <code>%s</code> | %s | %s |\n", report_target(reports.items[i]),
                         report_answer(reports.items[i]), report_headline(arena, reports.items[i]));
        markup_write(&md, "\n");
    }
    for (size_t i = 0; i < reports.count; i++)
        write_report(&md, reports.items[i]);
}
